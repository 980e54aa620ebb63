"""A stand-in for a card gateway, with its books in SQLite.

It takes the money on every charge unless the key is a repeat. The card "tok_empty" has
no funds, and "tok_expired" has expired.
"""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path


class Declined(Exception):
    """The card may work in a few days."""


class CardExpired(Exception):
    """The card will never work again."""


class Gateway:
    def __init__(self, books: Path) -> None:
        self._books = books
        columns = "key TEXT PRIMARY KEY, customer TEXT, amount TEXT"
        self._execute(f"CREATE TABLE IF NOT EXISTS charges ({columns})")

    def _execute(self, query: str, *values: str) -> list[str]:
        with closing(sqlite3.connect(self._books, timeout=30)) as database, database:
            return [row[0] for row in database.execute(query, values)]

    def check(self, card: str) -> None:
        if card == "tok_expired":
            raise CardExpired("the card has expired")

    def charge(self, customer: str, card: str, amount: Decimal, key: str) -> None:
        self.check(card)
        if card == "tok_empty":
            raise Declined("insufficient funds")
        query = "INSERT OR IGNORE INTO charges VALUES (?, ?, ?)"
        self._execute(query, key, customer, str(amount))

    def charges(self, customer: str) -> list[Decimal]:
        query = "SELECT amount FROM charges WHERE customer = ? ORDER BY rowid"
        return [Decimal(amount) for amount in self._execute(query, customer)]
