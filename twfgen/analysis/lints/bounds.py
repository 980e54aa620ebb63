"""The least and the most that a number or a duration can be, on any path."""

from datetime import timedelta
from decimal import Decimal
from math import inf, isnan
from typing import NamedTuple

from twfgen.analysis.lints.survey import PlaceWritten, Survey
from twfgen.analysis.program import Variable
from twfgen.parser import syntax as s

_LONGEST_CHAIN = 12


class Range(NamedTuple):
    """Durations are in seconds."""

    least: float = -inf
    most: float = inf


def _spanning(values: list[float]) -> Range:
    return Range() if any(map(isnan, values)) else Range(min(values), max(values))


class ValueRanges:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._known: dict[Variable, Range] = {}
        self._depth = 0

    def of(self, expression: s.Expression) -> Range:
        expression = self._survey.program.spelled_out(expression)
        call = self._survey.program.built_ins.get(expression)
        if call and call.name in ("min", "max") and len(call.arguments) > 1:
            pick = min if call.name == "min" else max
            leasts, mosts = zip(*map(self.of, call.arguments), strict=True)
            return Range(pick(leasts), pick(mosts))
        match expression:
            case s.Constant(value=timedelta() as duration):
                return _spanning([duration.total_seconds()])
            case s.Constant(value=int() | Decimal() as number):
                return _spanning([float(number)])
            case s.Ternary():
                return _spanning(
                    [*self.of(expression.then), *self.of(expression.otherwise)]
                )
            case s.Binary():
                return self._arithmetic(expression)
            case s.Name() if variable := self._survey.variable(expression):
                return self._variable(variable)
        return Range()

    def _arithmetic(self, expression: s.Binary) -> Range:
        if expression.operator not in ("+", "-", "*", "/", "//"):
            return Range()
        left, right = self.of(expression.left), self.of(expression.right)
        if expression.operator == "+":
            return _spanning([left.least + right.least, left.most + right.most])
        if expression.operator == "-":
            return _spanning([left.least - right.most, left.most - right.least])
        if expression.operator == "*":
            return _spanning([a * b for a in left for b in right])
        if right.least <= 0:
            return Range()
        least, most = _spanning([a / b for a in left for b in right])
        return Range(least - (expression.operator == "//"), most)

    def _variable(self, variable: Variable) -> Range:
        writes = self._survey.writes.get(variable)
        if variable.parameter or not writes or self._depth > _LONGEST_CHAIN:
            return Range()
        if variable not in self._known:
            # A variable that feeds itself may be anything, until something caps it.
            self._known[variable] = Range()
            self._depth += 1
            values = [value for write in writes for value in self._written(write)]
            self._depth -= 1
            self._known[variable] = _spanning(values + [0.0] * variable.read_unassigned)
        return self._known[variable]

    def _written(self, write: PlaceWritten) -> Range:
        statement, place = write
        if not (isinstance(statement, s.Assign) and statement.targets == (place,)):
            return Range()
        if not isinstance(place, s.Name):
            return Range()
        least, most = self.of(statement.value)
        return Range(least, min(most, self._cap(statement, place.name)))

    def _cap(self, statement: s.Assign, name: str) -> float:
        """The limit in an `if (x > limit): x = ...` that directly follows."""
        _, _, block, index = self._survey.sites[statement]
        check = block[index + 1] if index + 1 < len(block) else None
        if not (isinstance(check, s.If) and check.then and not check.otherwise):
            return inf
        test, reset = check.condition, check.then[0]
        if not (isinstance(test, s.Binary) and isinstance(reset, s.Assign)):
            return inf
        sides = (test.left, reset.targets[0])
        if test.operator in (">", ">=") and all(
            isinstance(side, s.Name) and side.name == name for side in sides
        ):
            return self.of(test.right).most
        return inf
