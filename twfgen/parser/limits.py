"""How large a design may be.

Sizes bound twfgen's time and memory. Depths keep the output within Python's own limits:
100 levels of indentation, where one block can become two; 20 nested loops, `with` and
`try` blocks; 200 brackets, to which null checks add; and a compiler that recurses on
each `elif` and operator.
"""

from decimal import Decimal
from typing import NamedTuple

from twfgen.diagnostics import Position
from twfgen.parser.errors import ParseError


class Limit(NamedTuple):
    most: int
    problem: str
    remedy: str

    def error(self, at: Position) -> ParseError:
        message = f"{self.problem}: the limit is {self.most:,}"
        return ParseError(at, "LIMIT_EXCEEDED", message, self.remedy)

    def check(self, amount: float | Decimal, at: Position) -> None:
        if amount > self.most:
            raise self.error(at)


_SPLIT = "split the design into several files"
_ASSIGN = "assign a part to a variable first"

FILE_BYTES = Limit(8 * 1024 * 1024, "this file has too many bytes", _SPLIT)
FILE_LINES = Limit(250_000, "this file has too many lines", _SPLIT)
LINE_CHARACTERS = Limit(
    100_000, "this line has too many characters", "have an activity load large data"
)
BRACKETS = Limit(32, "brackets are nested too deeply", _ASSIGN)
BLOCKS = Limit(40, "blocks are nested too deeply", "move a part into a child workflow")
LOOPS = Limit(
    12, "loops are nested too deeply", "move the inner loops into a child workflow"
)
BRANCHES = Limit(500, "there are too many branches here", "look the value up in a map")
"""`elif`s and cases, summed over the enclosing statements: Python nests each one."""
EXPRESSION_DEPTH = Limit(32, "this expression is nested too deeply", _ASSIGN)
CHAINED_OPERATORS = Limit(160, "this expression chains too many operators", _ASSIGN)
"""A level of nesting counts as five."""
WRITTEN_OUT = Limit(
    10_000,
    "with all that it names written out, this has too many parts",
    "have an activity compute it",
)
"""Of a const or a `when`. Each that names the one before twice would double the work."""
TYPE_DEPTH = Limit(32, "this type is nested too deeply", "name a part of it")
NUMBER_DIGITS = Limit(100, "this number has too many digits", "quote it")
"""Python refuses to convert very long ones."""
DURATION_DAYS = Limit(3_650_000, "this duration has too many days", "shorten it")
"""Temporal's durations end at 10,000 years."""
