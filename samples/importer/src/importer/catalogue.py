"""The products, and the rows that were set aside, in SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel, Field

_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, name TEXT, price TEXT);
CREATE TABLE IF NOT EXISTS rejects (
    file TEXT, offset INT, reason TEXT, PRIMARY KEY (file, offset)
);
"""


class Product(BaseModel):
    """One line of a file, as JSON. Batches run in any order, so a file has a SKU once."""

    sku: str = Field(min_length=1)
    name: str
    price: Decimal = Field(ge=0, decimal_places=2)


class Catalogue:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._transaction() as database:
            database.executescript(_TABLES)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            yield database

    def save(
        self, file: str, products: Sequence[Product], rejects: dict[int, str]
    ) -> None:
        """All or nothing. `rejects` has the reason for each bad row, by its offset."""
        with self._transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO products VALUES (?, ?, ?)",
                [(each.sku, each.name, str(each.price)) for each in products],
            )
            database.executemany(
                "INSERT OR REPLACE INTO rejects VALUES (?, ?, ?)",
                [(file, offset, reason) for offset, reason in rejects.items()],
            )

    def prices(self) -> dict[str, Decimal]:
        with self._transaction() as database:
            rows = database.execute("SELECT sku, price FROM products")
            return {sku: Decimal(price) for sku, price in rows}

    def rejects(self, file: str) -> dict[int, str]:
        with self._transaction() as database:
            query = "SELECT offset, reason FROM rejects WHERE file = ?"
            return dict(database.execute(query, (file,)))
