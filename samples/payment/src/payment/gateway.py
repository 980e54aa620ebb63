"""A stand-in for a card gateway, with its books in SQLite.

Like a real one, it takes the money on every capture unless the key is a repeat. Three
cards misbehave: "empty" has no funds, "stolen" is declined, and with "flaky" the first
reply to a capture is lost.
"""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path

_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS payments (
    order_id TEXT PRIMARY KEY, card TEXT, amount TEXT, held INT, code TEXT
);
CREATE TABLE IF NOT EXISTS charges (key TEXT PRIMARY KEY, order_id TEXT, refunded INT);
CREATE TABLE IF NOT EXISTS requests (order_id TEXT, kind TEXT);
"""


class Declined(Exception):
    """Asking again would not help."""


class Gateway:
    def __init__(self, books: Path) -> None:
        self._books = books
        with closing(sqlite3.connect(books)) as database:
            database.executescript(_TABLES)

    @contextmanager
    def _request(self, order_id: str, kind: str) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._books, timeout=30)) as database:
            with database:
                database.execute("INSERT INTO requests VALUES (?, ?)", (order_id, kind))
            with database:
                yield database

    def _card(self, order_id: str) -> str:
        [card] = self._column("SELECT card FROM payments WHERE order_id = ?", order_id)
        return card

    def _column(self, query: str, *values: str) -> list[str]:
        with closing(sqlite3.connect(self._books, timeout=30)) as database:
            return [row[0] for row in database.execute(query, values)]

    def hold(self, order_id: str, card: str, amount: Decimal) -> None:
        with self._request(order_id, "hold") as database:
            if card == "empty":
                raise Declined("insufficient funds")
            database.execute(
                "INSERT OR IGNORE INTO payments VALUES (?, ?, ?, 1, NULL)",
                (order_id, card, str(amount)),
            )

    def authorise(self, order_id: str) -> str:
        code = f"auth-{order_id}"
        with self._request(order_id, "authorise") as database:
            if self._card(order_id) == "stolen":
                raise Declined("card reported stolen")
            database.execute(
                "UPDATE payments SET code = ? WHERE order_id = ?", (code, order_id)
            )
        return code

    def capture(self, order_id: str, code: str, key: str) -> str:
        """Turns the hold into a charge."""
        with self._request(order_id, "capture") as database:
            authorised = database.execute(
                "UPDATE payments SET held = 0 WHERE order_id = ? AND code = ?",
                (order_id, code),
            )
            if not authorised.rowcount:
                raise Declined("no such authorisation")
            database.execute(
                "INSERT OR IGNORE INTO charges VALUES (?, ?, 0)", (key, order_id)
            )
        is_first = self.requests(order_id).count("capture") == 1
        if is_first and self._card(order_id) == "flaky":
            raise ConnectionError("the reply was lost")
        return f"charge-{uuid.uuid5(uuid.NAMESPACE_OID, key).hex[:12]}"

    def refund(self, order_id: str) -> None:
        self._undo(order_id, "refund", "UPDATE charges SET refunded = 1")

    def void(self, order_id: str) -> None:
        self._undo(order_id, "void", "UPDATE payments SET code = NULL")

    def release(self, order_id: str) -> None:
        self._undo(order_id, "release", "UPDATE payments SET held = 0")

    def _undo(self, order_id: str, kind: str, update: str) -> None:
        with self._request(order_id, kind) as database:
            database.execute(f"{update} WHERE order_id = ?", (order_id,))

    def requests(self, order_id: str) -> list[str]:
        query = "SELECT kind FROM requests WHERE order_id = ? ORDER BY rowid"
        return self._column(query, order_id)

    def held(self) -> list[str]:
        """The orders whose money is still on hold."""
        return self._column("SELECT order_id FROM payments WHERE held")

    def charged(self, *, with_refunded: bool = False) -> list[str]:
        """An order's ID for each of its charges."""
        kept = "" if with_refunded else "WHERE NOT refunded"
        return self._column(f"SELECT order_id FROM charges {kept} ORDER BY order_id")
