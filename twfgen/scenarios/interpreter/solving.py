"""Makes a condition come out one way, by changing one input, or a set of like ones."""

import math
import operator
import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from twfgen.runtime.testing.conventions import START
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.likeness import made_alike
from twfgen.scenarios.interpreter.values import (
    Term,
    Unknown,
    Value,
    current,
    free_inputs,
    inputs_of,
    sample_uuid,
    without_not,
)

_MOST_ITEMS = 200
"""The longest list or text that a scenario supplies."""
_MOST_LEAVES_TRIED = 6
_LONG_STRIDE = 10_000
_MANY_CONSTRAINTS = 40
_INCLUSIVE = (ops.ORDERINGS["<="], ops.ORDERINGS[">="])
_COMPARISONS = {*ops.ORDERINGS.values(), ops.BINARY["=="]}
_EQUALITIES = (ops.BINARY["=="], ops.within)
_NUMBERING = re.compile(r"\d+")


def _holds(condition: Value, truth: bool) -> bool:
    try:
        return bool(current(condition)) is truth
    except ops.ERRORS:
        return False


def _gap(condition: Value) -> float | None:
    """How far the two sides of a comparison are apart."""
    condition, _ = without_not(condition, True)
    if type(condition) is not Term or condition.function not in _COMPARISONS:
        return None
    try:
        return ops.distance(*map(current, condition.operands))
    except ops.ERRORS:
        return None


def is_ordering(condition: Value) -> bool:
    return type(condition) is Term and condition.function in ops.ORDERINGS.values()


def is_at_boundary(condition: Term, truth: bool) -> bool:
    apart = _gap(condition)
    may_be_equal = (condition.function in _INCLUSIVE) is truth
    return apart is not None and abs(apart) <= (0 if may_be_equal else 1)


def keep(condition: Value, truth: bool) -> None:
    """From now on its inputs change only in ways that leave it so."""
    _constrain(inputs_of(condition), condition, truth)


def _constrain(inputs: list[Unknown], condition: Value, truth: bool) -> None:
    for each in inputs:
        each.constraints.append((condition, truth))
        each.is_used = True


def are_kept(inputs: list[Unknown]) -> bool:
    for each in inputs:
        for condition, truth in each.constraints:
            if not _holds(condition, truth):
                return False
    return True


def settled(condition: Value) -> bool:
    """Its truth as it stands, which then stays."""
    if type(condition) is bool:
        return condition
    inputs, truth = inputs_of(condition), bool(current(condition))
    chooser = inputs[0].source.chooser if inputs else None
    if chooser and chooser.turns(condition, truth):
        inputs, truth = inputs_of(condition), bool(current(condition))
    _constrain(inputs, condition, truth)
    return truth


def require(condition: Value, truth: bool = True) -> bool:
    """Whether the condition could be made so; either way it stays as it now is."""
    if type(condition) is bool:
        return condition is truth
    achieved = force(condition, truth)
    keep(condition, truth is achieved)
    for each in () if achieved else inputs_of(condition)[:1]:
        each.source.unmet = condition, truth
    return achieved


def force(condition: Value, truth: bool) -> bool:
    if _holds(condition, truth):
        return True
    if type(condition) is Term:
        function, operands = condition.function, condition.operands
        if function is operator.not_:
            return force(operands[0], not truth)
        if function is ops.both or function is ops.either:
            if (function is ops.both) is not truth:
                return any(force(operand, truth) for operand in operands)
            if all(force(o, truth) for o in operands) and _holds(condition, truth):
                return True
    return (
        _search(condition, truth, _free(condition))
        or (truth and _by_likeness(condition))
        or _search_together(condition, truth)
    )


def move_to_boundary(condition: Term, truth: bool, *, insist: bool) -> None:
    """An input that sits at another condition's boundary stays, unless `insist`."""
    free = _free(condition)
    if not is_at_boundary(condition, truth):
        _search(condition, truth, [f for f in free if insist or not f.at_boundary])
        if not is_at_boundary(condition, truth):
            return
    for leaf in free:
        leaf.at_boundary = True


def wishes(condition: Value, truth: bool) -> dict[str, Value]:
    """Inputs that would make it so, had earlier conditions not ruled them out."""
    saved = [(f, f.value, f.constraints, f.fixed) for f in inputs_of(condition)]
    for leaf, *_ in saved:
        leaf.constraints, leaf.fixed = [], False
    achieved = force(condition, truth)
    wished = {leaf.key: leaf.value for leaf, old, *_ in saved if leaf.value != old}
    for leaf, value, constraints, fixed in saved:
        leaf.value, leaf.constraints, leaf.fixed = value, constraints, fixed
    return wished if achieved else {}


def _free(condition: Value) -> list[Unknown]:
    """The newest first, since fewer conditions have had their say in it."""
    found = free_inputs(condition)[::-1]
    found.sort(key=lambda leaf: (leaf.at_boundary, len(leaf.constraints)))
    return found[:_MOST_LEAVES_TRIED]


def _search(condition: Value, truth: bool, free: list[Unknown]) -> bool:
    """A negative value is the last resort, since few real inputs are."""
    fallback = None
    for leaf in free:
        before = leaf.value
        for candidate in _candidates(leaf, condition):
            leaf.value = candidate
            if _holds(condition, truth) and are_kept([leaf]):
                if not _is_negative(candidate):
                    return True
                fallback = fallback or (leaf, leaf.value)
                break
        leaf.value = before
    if fallback:
        fallback[0].value = fallback[1]
    return bool(fallback)


def _by_likeness(condition: Value) -> bool:
    """Two records are equal only if all their fields are."""
    if type(condition) is not Term or condition.function not in _EQUALITIES:
        return False
    one, other = condition.operands
    if condition.function is ops.within:
        if type(other) is Unknown and other.kind == "list":
            other = list(other.entries().values())
        other = other[-1] if type(other) is list and other else None

    def is_sound(moved: list[Unknown]) -> bool:
        return _holds(condition, True) and are_kept(moved)

    return made_alike(other, one, is_sound) or made_alike(one, other, is_sound)


def _search_together(condition: Value, truth: bool) -> bool:
    """Gives one value to all the items of a list, as `all` or `not any` needs."""
    siblings: dict[str, list[Unknown]] = {}
    for leaf in free_inputs(condition):
        siblings.setdefault(_NUMBERING.sub("", leaf.key), []).append(leaf)
    for leaves in (each for each in siblings.values() if each[1:]):
        before = [leaf.value for leaf in leaves]
        for candidate in list(_candidates(leaves[0], condition)):
            for leaf in leaves:
                leaf.value = candidate
            if _holds(condition, truth) and are_kept(leaves):
                return True
        for leaf, value in zip(leaves, before, strict=True):
            leaf.value = value
    return False


def _is_negative(value: Any) -> bool:
    return bool(type(value) in (*ops.NUMBERS, timedelta) and value < value * 0)


def _candidates(leaf: Unknown, condition: Value) -> Iterator[Any]:
    """Values to try, those at the condition's boundary first."""
    start = leaf.value
    if type(start) is bool:
        yield not start
    elif leaf.choices:
        yield from leaf.choices
    elif leaf.type.kind == "uuid":
        texts = (*_constants(condition, leaf), sample_uuid(1), sample_uuid(2))
        yield from (each for each in texts if _is_a_uuid(each))
    elif isinstance(start, str):
        yield from _texts(leaf, condition)
    elif isinstance(start, bytes):
        yield from (b"", b"other")
    elif start is not None:
        tried = set()
        for number in _numbers(leaf, start, condition):
            if number not in tried and (not leaf.is_size or 0 <= number <= _MOST_ITEMS):
                tried.add(number)
                yield number


def _is_a_uuid(value: Any) -> bool:
    is_known = isinstance(value, str) and ops.UNPREDICTABLE not in value
    return is_known and bool(ops.works(ops.READERS["uuid"])(value))


def _constants(value: Value, leaf: Unknown) -> Iterator[Any]:
    """The other values that a condition mentions."""
    if type(value) is Term:
        for operand in value.operands:
            yield from _constants(operand, leaf)
        if leaf not in inputs_of(value):
            yield current(value)
    elif value is not leaf:
        plain = current(value)
        yield from plain if isinstance(plain, (list, dict)) else [plain]
        for item in value if type(value) is list else ():
            yield from _constants(item, leaf) if type(item) is Term else ()


def _texts(leaf: Unknown, condition: Value) -> Iterator[Any]:
    mentioned = [
        value
        for each in (condition, *(c for c, _ in leaf.constraints[:4]))
        for value in _constants(each, leaf)
        if not isinstance(value, (list, dict))
    ]
    texts = [v for v in mentioned if isinstance(v, str) and ops.UNPREDICTABLE not in v]
    if leaf.kind == "any":
        yield from (v for v in mentioned if type(v) in (bool, int, float))
    yield from texts
    yield from (leaf.label.replace(".", "-"), "other", "", "~")
    for whole in texts:
        for part in texts:
            if part != whole and part in whole:
                yield from (whole.removeprefix(part), whole.removesuffix(part))
    for size in mentioned:
        if type(size) is int and 0 <= size <= _MOST_ITEMS:
            yield from ("x" * size, "x" * (size + 1), "x" * (size - 1))
    # These suit a text that is split, or is read as a value of another type.
    yield from (text.join("abcde"[:count]) for text in texts for count in (2, 3, 5))
    for value in mentioned:
        if type(value) in ops.NUMBERS:
            yield from (str(value + step) for step in (0, 1, -1))
        elif isinstance(value, date):
            yield from (ops.text(value + timedelta(step)) for step in (0, 1, -1))
    yield from ("7", sample_uuid(1), ops.text(START.date()), ops.text(START))
    # A second text that begins or ends as it must.
    yield from (text * 2 for text in texts)


def _numbers(leaf: Unknown, start: Any, condition: Value) -> Iterator[Any]:
    is_time = isinstance(start, (timedelta, date))
    tick = timedelta(days=1) if type(start) is date else timedelta(seconds=1)
    unit: Any = tick if is_time else type(start)(1)
    is_equality = type(condition) is Term and condition.function in _EQUALITIES
    if is_equality and len(leaf.constraints) > _MANY_CONSTRAINTS:
        # In a long chain of cases, a step of one would only land on the next of them.
        yield start + unit * _LONG_STRIDE
    yield from _near_boundary(leaf, start, unit, condition)
    for other, _ in leaf.constraints[-4:]:
        yield from _near_boundary(leaf, start, unit, other)
    for constant in _constants(condition, leaf):
        if ops.distance(constant, start) is not None:
            near = constant if is_time else _like(start, constant)
            yield from (near, near + unit, near - unit)
    if not isinstance(start, date):
        yield from (unit * number for number in range(13))
    yield from (start + unit * step for step in (1, -1, 100, -100, 10**4, -(10**4)))


def _like(sample: Any, number: Any) -> Any:
    if type(sample) is Decimal:
        return Decimal(str(number).removesuffix(".0"))
    return type(sample)(number)


def _near_boundary(leaf: Unknown, start: Any, unit: Any, condition: Value) -> list[Any]:
    """Where the two sides would meet, if they were linear in the leaf."""
    leaf.value = start
    here = _gap(condition)
    # A value that is rounded may not move for a step of one.
    for stride in (1, _LONG_STRIDE):
        leaf.value = start + unit * stride
        if (there := _gap(condition)) != here or leaf.is_size:
            break
    if here is None or there is None or here == there:
        return []
    steps = round(stride * here / (here - there), 4)
    if not math.isfinite(steps) or abs(steps) > 1e9:
        return []
    if not isinstance(start, (float, Decimal)):
        low = math.floor(steps)
        nearest = sorted(range(low - 1, low + 3), key=lambda step: abs(step - steps))
        return [start + unit * step for step in nearest]
    root = round(float(start) + steps, 4)
    step = 1 if root == int(root) else 0.01
    offsets = (0, step, -step, 0.01, -0.01)
    return [_like(start, round(root + offset, 4)) for offset in offsets]
