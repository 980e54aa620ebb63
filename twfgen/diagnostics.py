"""Positions in a design, and the one collector of what is wrong with it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "hint"]


class Position(NamedTuple):
    """Lines and columns count from 1; `file` is spelled as the user would type it."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    at: Position
    severity: Severity
    code: str
    message: str
    remedy: str = ""


class Diagnostics:
    def __init__(self) -> None:
        self.sources: dict[str, list[str]] = {}
        """The lines of each file that was read, for quoting."""
        self._found: set[Diagnostic] = set()
        self._allowed: set[tuple[str, int, str]] = set()

    def error(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        self._found.add(Diagnostic(at, "error", code, message, remedy))

    def warning(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        self._found.add(Diagnostic(at, "warning", code, message, remedy))

    def hint(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        self._found.add(Diagnostic(at, "hint", code, message, remedy))

    def allow(self, file: str, line: int, code: str) -> None:
        """Silence a warning or hint on one line. Errors cannot be silenced."""
        self._allowed.add((file, line, code))

    def is_allowed(self, at: Position, code: str) -> bool:
        return (at.file, at.line, code) in self._allowed

    @property
    def has_errors(self) -> bool:
        return any(found.severity == "error" for found in self._found)

    def in_order(self) -> list[Diagnostic]:
        return sorted(
            found
            for found in self._found
            if found.severity == "error" or not self.is_allowed(found.at, found.code)
        )


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A remedy that names the closest known name, or "" if none is close."""
    spellings = {other.lower(): other for other in sorted(known) if other != name}
    close = get_close_matches(name.lower(), spellings, n=1, cutoff=0.75)
    return f"did you mean `{spellings[close[0]]}`?" if close else ""


def listed(names: Iterable[str], conjunction: str = "and", most: int = 0) -> str:
    """The names as a message gives them. Beyond `most`, the rest are "others"."""
    *others, last = [f"`{name}`" for name in names] or [""]
    if 0 < most <= len(others):
        others, last = others[: most - 1], "others"
    return f"{', '.join(others)} {conjunction} {last}" if others else last
