"""Makes a condition come out one way where that takes a change of several inputs."""

from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.values import (
    Term,
    Unknown,
    Value,
    current,
    free_inputs,
    without_not,
)

_DEEPEST_REPAIR = 2
_MOST_LEAVES = 4


def solve(condition: Value, truth: bool) -> bool:
    """Earlier conditions stay as they are, whether or not it succeeds."""
    if solving.force(condition, truth):
        return True
    bare, wanted = without_not(condition, truth)
    if type(bare) is Term and bare.function in (ops.both, ops.either):
        if (bare.function is ops.both) is not wanted:
            return any(solve(each, wanted) for each in bare.operands)
        is_solved = all(solve(each, wanted) for each in bare.operands)
        return is_solved and _holds(condition, truth)
    return _by_extremes(bare, wanted) or _by_repair(bare, wanted, _DEEPEST_REPAIR)


def tied_to(condition: Value) -> list[Unknown]:
    """Its inputs that can still change, and those that share a condition with them."""
    found = dict.fromkeys(free_inputs(condition))
    pending = list(found)
    while pending:
        for kept, _ in pending.pop().constraints:
            new = [each for each in free_inputs(kept) if each not in found]
            found |= dict.fromkeys(new)
            pending += new
    return list(found)


def _by_extremes(condition: Value, truth: bool) -> bool:
    """For a sum that no one input can carry far enough: takes each to its limit."""
    leaves = free_inputs(condition)
    if not (leaves[1:] and solving.is_ordering(condition)):
        return False
    for leaf in leaves[-_MOST_LEAVES:]:
        for limit, side in [without_not(*each) for each in leaf.constraints]:
            if solving.is_ordering(limit):
                before = [(each, each.value) for each in free_inputs(limit)]
                gap = _gap(condition)
                solving.move_to_boundary(limit, side, insist=True)
                if _gap(condition) >= gap and not _holds(condition, truth):
                    _restore(before)
                elif solving.force(condition, truth):
                    return True
    return False


def _gap(ordering: Term) -> float:
    return abs(ops.distance(*map(current, ordering.operands)) or 0)


def _by_repair(condition: Value, truth: bool, depth: int) -> bool:
    """Moves an input regardless of the others, and then moves those to suit."""
    for leaf in free_inputs(condition)[-_MOST_LEAVES:] if depth else ():
        every = leaf.constraints
        own = [each for each in every if free_inputs(each[0]) == [leaf]]
        if len(own) == len(every):
            continue
        before = [(each, each.value) for each in tied_to(condition)]
        leaf.constraints = own
        is_moved = solving.force(condition, truth)
        leaf.constraints, leaf.fixed = every, True
        is_repaired = is_moved and all(
            solving.force(*each) or _by_repair(*each, depth - 1) for each in every
        )
        leaf.fixed = False
        moved = [each for each, _ in before]
        if is_repaired and _holds(condition, truth) and solving.are_kept(moved):
            return True
        _restore(before)
    return False


def _restore(values: list[tuple[Unknown, Value]]) -> None:
    for leaf, value in values:
        leaf.value = value


def _holds(condition: Value, truth: bool) -> bool:
    return bool(current(condition)) is truth
