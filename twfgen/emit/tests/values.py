"""A scenario's values as Python, in pieces that a test's lines are made of."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

from twfgen.emit.literals import constant, string
from twfgen.emit.python.names import NameSupply, snake
from twfgen.emit.tests.folding import Line
from twfgen.scenarios.interpreter.operators import UNPREDICTABLE
from twfgen.scenarios.interpreter.script import PARENT
from twfgen.scenarios.interpreter.values import Labelled
from twfgen.settings import Settings

_SHORTEST_SHARED = 30


@dataclass(eq=False, slots=True)
class _SuppliedRecord:
    """A piece of a line. It gets a variable if it shows up again."""

    label: str
    pieces: Line
    variable: str = ""

    def __str__(self) -> str:
        return self.variable or text_of(self.pieces)


class ValueWriter:
    """Writes the values of one test."""

    def __init__(self, settings: Settings) -> None:
        self._in_nanoseconds = settings.durations == "nanoseconds"
        self._records: dict[Line, _SuppliedRecord] = {}
        self._has_repeats = False

    def pieces(self, value: Any) -> Line:
        """Whole numbers stay numbers, so that a loop can step them."""
        kind = type(value)
        if kind is int:
            return (value,)
        if kind is list:
            return listed("[", map(self.pieces, value), "]")
        if kind is timedelta and self._in_nanoseconds:
            return (value // timedelta(microseconds=1) * 1000,)
        if isinstance(value, dict) and UNPREDICTABLE not in "".join(value):
            return self._record(value)
        return (scalar(value),)

    def _record(self, value: dict[str, Any]) -> Line:
        entries = [(f"{string(key)}: ", *self.pieces(value[key])) for key in value]
        pieces = listed("{", entries, "}")
        if type(value) is not Labelled or _width(pieces) < _SHORTEST_SHARED:
            return pieces
        self._has_repeats |= pieces in self._records
        return (self._records.setdefault(pieces, _SuppliedRecord(value.label, pieces)),)

    def share(self, lines: list[Line], variables: NameSupply) -> list[str]:
        """Names each record that these lines use again, and gives the assignments."""
        if not self._has_repeats:
            return []
        uses = Counter(chain(*lines, *self._records))
        assignments = []
        for record in self._records.values():
            if uses[record] > 1:
                record.variable = variables.claim(_variable_for(record.label))
                assignments.append(f"{record.variable} = {text_of(record.pieces)}")
        return assignments


def listed(opening: str, items: Iterable[Line], closing: str) -> Line:
    pieces = [opening]
    for item in items:
        pieces += item
        pieces.append(", ")
    if len(pieces) > 1:
        pieces.pop()
    return (*pieces, closing)


def text_of(line: Line) -> str:
    return "".join(map(str, line))


def _width(pieces: Line) -> int:
    """A number, or a record inside, is taken to be short."""
    return sum([len(each) if type(each) is str else 4 for each in pieces])


def _variable_for(label: str) -> str:
    *whole, last = label.split(".")
    return snake(f"{whole[-1]} item" if whole and last.isdigit() else last)


def scalar(value: Any) -> str:
    match value:
        case str() if UNPREDICTABLE not in value:
            return string(value)
        case None | bool() | float() | Decimal() | timedelta() | bytes():
            return constant(value)
        case datetime():
            parts = [*value.timetuple()[:6], value.microsecond]
            while len(parts) > 3 and not parts[-1]:
                parts.pop()
            return f"datetime({', '.join(map(str, parts))}, tzinfo=UTC)"
        case date():
            return string(value.isoformat())
    # What cannot be foreseen has no spelling, nor has a promise that is passed on.
    return "run.PARENT" if value is PARENT else "ANY"
