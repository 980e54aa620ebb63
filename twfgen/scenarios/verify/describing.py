"""Values in a form that is equal wherever they allow the same things.

An open input is described by its type and by the conditions that it has to meet, never
by its sample. Inputs are numbered in the order met, so their names do not count, while
it does count that two variables hold the same one.
"""

import operator
from collections.abc import Callable, Hashable

from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.values import (
    Record,
    Term,
    Unknown,
    Value,
    without_not,
)

_SOMETHING = "something"
_WITH_AN_ORDER = ("int", "number", "float", "decimal", "duration", "time", "date")


class Describer:
    """`other` describes a promise, and gives any other value back as it is."""

    def __init__(self, other: Callable[[Value], Hashable] = lambda same: same) -> None:
        self._other = other
        self._numbers: dict[Unknown, int] = {}
        self._unfollowed: list[Unknown] = []

    def value(self, value: Value) -> Hashable:
        kind = type(value)
        if kind is Unknown:
            return self._input(value)
        if kind is Term:
            return value.function, *map(self.value, value.operands)
        if kind is list:
            return list, *map(self.value, value)
        if kind is Record:
            fields = sorted(value.fields.items(), key=operator.itemgetter(0))
            return self.value(value.base), *((n, self.value(v)) for n, v in fields)
        if isinstance(value, dict):
            return dict, *((key, self.value(each)) for key, each in value.items())
        return kind.__name__, self._other(value)

    def shape(self, value: Value) -> Hashable:
        """Only where it is null or empty."""
        kind = type(value)
        if kind is Unknown:
            if value.presence and not value.presence.value:
                return "absent"
            return self._shapes(value.parts, is_whole=True)
        if kind is Record:
            base = value.base.parts if value.base else {}
            return self._shapes(base | value.fields, is_whole=bool(value.base))
        if kind is list or isinstance(value, dict):
            items = value if kind is list else value.values()
            shapes = frozenset(map(self.shape, items))
            return _SOMETHING if shapes == {_SOMETHING} else shapes
        if value is None:
            return None
        described = self._other(value)
        return _SOMETHING if described is value else described

    def _shapes(self, parts: dict[str, Value], is_whole: bool) -> Hashable:
        """A part that is not listed is there if the value `is_whole`, and else null."""
        usual = _SOMETHING if is_whole else None
        shapes = ((name, self.shape(each)) for name, each in parts.items())
        unusual = frozenset(each for each in shapes if each[1] != usual)
        return _SOMETHING if is_whole and not unusual else (is_whole, unusual)

    def _input(self, leaf: Unknown) -> Hashable:
        if leaf in self._numbers:
            return self._numbers[leaf]
        presence = leaf.presence and self._input(leaf.presence)
        if leaf.fixed and not leaf.is_structure:
            return "fixed", leaf.kind, leaf.value, presence
        self._numbers[leaf] = len(self._numbers)
        self._unfollowed.append(leaf)
        is_open_in_type = leaf.kind == "any" and not leaf.is_used
        traits = leaf.type, leaf.nullable, leaf.fixed, leaf.boxed, is_open_in_type
        parts = sorted(leaf.parts.items(), key=lambda each: str(each[0]))
        length = leaf.length and self._input(leaf.length)
        return traits, presence, length, *((n, self._input(e)) for n, e in parts)

    def conditions(self) -> frozenset[tuple[Hashable, bool]]:
        """Those on the inputs met so far, and on whatever these are tied to."""
        found, seen = set(), set()
        while self._unfollowed:
            for condition, truth in self._unfollowed.pop().constraints:
                if id(condition) not in seen:
                    seen.add(id(condition))
                    condition, truth = without_not(condition, truth)
                    if not self._says_nothing(condition, truth):
                        found.add((self.value(condition), truth))
        return frozenset(found)

    def _says_nothing(self, condition: Value, truth: bool) -> bool:
        """Whether one side is an input that is gone, and can always be made to suit."""
        if type(condition) is not Term:
            return False
        is_unequal = condition.function is ops.BINARY["=="] and not truth
        if not is_unequal and condition.function not in ops.ORDERINGS.values():
            return False
        return any(
            type(side) is Unknown
            and side not in self._numbers
            and not (side.fixed or side.is_size or side.choices or side.constraints[1:])
            and (side.kind in _WITH_AN_ORDER or (is_unequal and side.kind == "string"))
            for side in condition.operands
        )
