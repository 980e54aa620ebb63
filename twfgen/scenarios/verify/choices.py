"""The ways that one step can go for different inputs.

A step is played once for each. It follows a plan as far as that goes, takes the first
way from there on, and leaves a plan for each way that it passed over.
"""

import operator
from collections.abc import Hashable
from typing import Any

from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.values import (
    Term,
    Unknown,
    Value,
    binary,
    current,
    without_not,
)
from twfgen.scenarios.verify.bounds import BoundName, Bounds
from twfgen.scenarios.verify.describing import Describer
from twfgen.scenarios.verify.repairing import solve, tied_to

Plan = tuple[int, ...]

_MOST_KEYS_CHOSEN = 2
_EARLIER_KEYS_TRIED = 2
_PLAIN = {*ops.ORDERINGS.values(), ops.BINARY["=="], operator.not_}


class Impossible(Exception):
    """No inputs were found that take the planned way."""


class Choices:
    """`unsolved` is shared by a whole search. For each question that no inputs were
    found for, it says whether there surely are none."""

    def __init__(self, bounds: Bounds, unsolved: dict[Hashable, bool]) -> None:
        self._bounds, self._unsolved = bounds, unsolved
        self._keys: dict[str, list[Any]] = {}
        """By their kind, the values that inputs have been pinned to."""
        self.count = 0
        """It grows with each step and each choice."""
        self.begin(())

    def begin(self, plan: Plan) -> None:
        self._plan, self._keys_chosen = plan, 0
        self.count += 1
        self.made: list[int] = []
        self.others: list[Plan] = []
        self.is_doubtful = False
        """Whether some inputs might take the step in a way that is not tried."""
        self.bounds_hit: set[BoundName] = set()

    @property
    def is_planned(self) -> bool:
        return len(self.made) < len(self._plan)

    def pick(self, ways: int) -> int:
        if self.is_planned:
            way = self._plan[len(self.made)]
        else:
            way = 0
            self.others += [(*self.made, other) for other in range(1, ways)]
        self.made.append(way)
        self.count += 1
        return way

    # Conditions

    def turns(self, condition: Value, truth: bool) -> bool:
        if type(condition) not in (Term, Unknown):
            return False
        if not self.is_planned:
            self.pick(1 if self._is_ruled_out(_question(condition, not truth)) else 2)
            return False
        is_turned = bool(self.pick(2))
        if is_turned and not self.can_make(condition, not truth):
            raise Impossible
        return is_turned

    def can_make(self, condition: Value, truth: bool) -> bool:
        """Changes inputs so that it comes out so, if there are such."""
        if bool(current(condition)) is truth:
            return True
        if type(condition) not in (Term, Unknown):
            return False
        if solve(condition, truth):
            return True
        is_sure = self._unsolved[_question(condition, truth)] = _is_plain(condition)
        self.is_doubtful |= not is_sure
        return False

    def can_break(self, invariant: Value) -> bool:
        """Spares the solver what it has failed at before."""
        is_known = self._unsolved and _question(invariant, False) in self._unsolved
        if is_known and current(invariant):
            return False
        return self.can_make(invariant, False)

    def insist(self, condition: Value) -> None:
        if not self.can_make(condition, True):
            raise Impossible
        solving.keep(condition, True)

    def _is_ruled_out(self, question: Hashable) -> bool:
        is_sure = self._unsolved.get(question)
        self.is_doubtful |= is_sure is False
        return is_sure is not None

    # Sizes and keys

    def fix_size(self, size: Value) -> None:
        """Of the list that a loop goes over."""
        if type(size) not in (Term, Unknown) or not tied_to(size):
            return
        for count in range(self._bounds.items):
            if solving.settled(binary(size, "<=", count)):
                return
        solving.force(binary(size, "==", self._bounds.items), True)
        solving.keep(binary(size, "==", current(size)), True)
        self._cut_short()

    def pinning(self, leaf: Unknown) -> None:
        if leaf.fixed or leaf.is_structure:
            return
        first, suitable = leaf.value, []
        for value in dict.fromkeys([first, *self._others_for(leaf)]):
            leaf.value = value
            if value == first or solving.are_kept([leaf]):
                suitable.append(value)
        leaf.value = suitable[self.pick(len(suitable))]
        earlier = self._keys.setdefault(leaf.type.kind, [])
        if not (leaf.is_size or leaf.value in earlier):
            earlier.append(leaf.value)

    def _others_for(self, leaf: Unknown) -> list[Any]:
        """A key is tried as a new one, and as each of the last few."""
        if leaf.is_size:
            self._cut_short()
            return list(range(1, self._bounds.items + 1))
        if type(leaf.value) is bool or leaf.choices:
            return list(leaf.choices or (True, False))
        self.is_doubtful = True
        self._keys_chosen += 1
        if self._keys_chosen > _MOST_KEYS_CHOSEN:
            return []
        alike = self._keys.get(leaf.type.kind, [])
        new = leaf.source.sample(leaf.label, leaf.type.kind)
        is_new_alike = type(new) is type(leaf.value)
        return [*alike[-_EARLIER_KEYS_TRIED:], *[new] * is_new_alike]

    def _cut_short(self) -> None:
        self.bounds_hit.add("items")
        self.is_doubtful = True


def _question(condition: Value, truth: bool) -> Hashable:
    describer = Describer()
    condition, truth = without_not(condition, truth)
    return describer.value(condition), truth, describer.conditions()


def _is_plain(condition: Value) -> bool:
    """Whether one input at most is only ever compared with constants. The solver then
    tries every value that could matter."""

    def compares(value: Value) -> bool:
        if type(value) is Term:
            return value.function in _PLAIN and all(map(compares, value.operands))
        if type(value) is Unknown:
            return not value.is_structure
        return not isinstance(value, list | dict) and (
            ops.UNPREDICTABLE not in str(value)
        )

    leaves = tied_to(condition)
    kept = [each for leaf in leaves for each, _ in leaf.constraints]
    return not leaves or (not leaves[1:] and all(map(compares, [condition, *kept])))
