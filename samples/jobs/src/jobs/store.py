"""The job store, the executor's inbox and the board that shows results, in SQLite."""

import sqlite3
from pathlib import Path
from typing import Self

_TABLES = """
CREATE TABLE IF NOT EXISTS jobs (job_id TEXT PRIMARY KEY, token TEXT, output TEXT);
CREATE TABLE IF NOT EXISTS inbox (token TEXT PRIMARY KEY, job_id TEXT);
CREATE TABLE IF NOT EXISTS board (job_id TEXT PRIMARY KEY, output TEXT);
"""


class Store:
    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(_TABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _column(self, query: str, *values: str) -> list[str]:
        return [row[0] for row in self._database.execute(query, values)]

    def claim(self, job_id: str, token: str) -> str:
        """The first token that was offered for the job, or "" once it is complete."""
        self._column("INSERT OR IGNORE INTO jobs VALUES (?, ?, NULL)", job_id, token)
        query = "SELECT token FROM jobs WHERE job_id = ? AND output IS NULL"
        return "".join(self._column(query, job_id))

    def submit(self, job_id: str, token: str) -> None:
        self._column("INSERT OR IGNORE INTO inbox VALUES (?, ?)", token, job_id)

    def submitted(self, job_id: str) -> list[str]:
        """The tokens under which the executor was given the job."""
        return self._column("SELECT token FROM inbox WHERE job_id = ?", job_id)

    def complete(self, job_id: str, token: str, output: str) -> None:
        """The first output stands."""
        query = "UPDATE jobs SET output = ? WHERE job_id = ? AND token = ?"
        self._column(f"{query} AND output IS NULL", output, job_id, token)

    def output(self, job_id: str) -> str:
        [output] = self._column("SELECT output FROM jobs WHERE job_id = ?", job_id)
        return output

    def project(self, job_id: str) -> None:
        output = self.output(job_id)
        self._column("INSERT OR REPLACE INTO board VALUES (?, ?)", job_id, output)

    def board(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT job_id, output FROM board"))
