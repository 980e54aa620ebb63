"""Runs a built-in's `evaluate` on values whose inputs are still open.

Its signature says how. A result that is made of its arguments' parts keeps those very
parts, and any other is a Term.
"""

from __future__ import annotations

from typing import Any

from twfgen.language.built_ins import COMPARED, SORTABLE, BuiltIn, T, U, V
from twfgen.language.types import ANY, Type, list_of, map_of
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter import structures
from twfgen.scenarios.interpreter.solving import require, settled
from twfgen.scenarios.interpreter.values import (
    BadValue,
    Term,
    Unknown,
    Value,
    binary,
    computed,
    current,
    kind_of,
    pinned,
)

_MOVED = (T, U, V)
_WEIGHED = (COMPARED, SORTABLE)
_CONTAINERS = ("list", "tuple", "map")


class _Weighed:
    """A value that the function compares with others, which settles how they compare."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __eq__(self, other: Any) -> bool:
        return require(structures.equal(self.value, other.value))

    def __lt__(self, other: _Weighed) -> bool:
        return settled(binary(self.value, "<", other.value))


def evaluated(function: BuiltIn, given: list[Value]) -> tuple[Value, Value]:
    """Its result, and its first argument as that is afterwards."""
    evaluate = function.evaluate
    assert evaluate is not None
    if function.gives_first:
        return _of_a_kind_for(evaluate, given[0]), given[0]
    if evaluate is dict.get:
        return _looked_up(*given), given[0]
    takes_parts = bool(given) and kind_of(given[0]) in _CONTAINERS
    gives_parts = function.result.items or function.result.present() in _MOVED
    if not (function.changes_first or (takes_parts and gives_parts)):
        return _term(function, evaluate, given), None
    _offer_the_key(given)
    patterns = function.parameters_for(len(given))
    arguments = list(map(_opened, patterns, given))
    try:
        result = evaluate(*arguments)
    except ops.ERRORS:
        raise BadValue(*given[:1]) from None
    return _closed(result), _closed(arguments[0])


def _term(function: BuiltIn, evaluate: ops.Operator, given: list[Value]) -> Value:
    if function.is_statement:
        return None
    # A condition on the result should change a list's items, not its length.
    arguments = [structures.as_list(e) if kind_of(e) == "list" else e for e in given]
    if function.can_fail and not require(Term(ops.works(evaluate), *arguments)):
        raise BadValue
    return computed(evaluate, *arguments)


def _of_a_kind_for(check: ops.Operator, value: Value) -> Value:
    takes = ops.works(check)
    if type(value) is Unknown:
        value.become(list_of(ANY) if takes([]) else map_of(ANY))
    if not takes(current(structures.used_as_a_map(structures.need(value)))):
        raise BadValue
    return value


def _looked_up(entries: Value, key: Value, default: Value = None) -> Value:
    """Whether a given map has the key stays open for as long as it can."""
    found = structures.item(entries, key)
    if default is None or type(entries) is Unknown:
        is_there = default is None or settled(structures.is_present(found))
    else:
        is_there = pinned(key) in structures.as_map(entries)
    return found if is_there else default


def _offer_the_key(given: list[Value]) -> None:
    """A given map is more telling if it has the key that goes with it."""
    if type(holder := given[0]) is Unknown:
        has_key = bool(given[1:]) and kind_of(given[1]) == "string"
        holder.become(map_of(ANY) if has_key else list_of(ANY))
        if has_key and holder.kind == "map":
            structures.item(holder, given[1])


def _opened(pattern: Type, value: Value) -> Any:
    """A new list or map of the same parts, or else the plain value."""
    if pattern in _MOVED or pattern in _WEIGHED:
        return value if pattern in _MOVED else _Weighed(value)
    item = pattern.item if pattern.items else T
    if kind_of(value) == "map":
        entries = structures.as_map(structures.need(value))
        return {key: _opened(item, each) for key, each in entries.items()}
    if kind_of(value) in _CONTAINERS:
        return [_opened(item, each) for each in structures.as_list(value)]
    return pinned(value)


def _closed(value: Any) -> Value:
    if type(value) is list and any(type(each) is _Weighed for each in value):
        return [each.value for each in value]
    return value
