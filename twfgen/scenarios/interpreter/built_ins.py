"""Calls of built-in functions, on values whose inputs may still be open.

One with `evaluate` in the table needs nothing of its own here: its signature says how to
run it. A result that is made of its arguments' parts keeps those very parts, and any
other is a Term.
"""

from __future__ import annotations

from typing import Any

from twfgen.language.built_ins import COMPARED, SORTABLE, BuiltIn, T, U, V
from twfgen.language.types import ANY, BOOL, FLOAT, INT, Type, list_of, map_of
from twfgen.runtime.workflow.data.plain_values import any_result
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter import structures
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.solving import keep, require, settled
from twfgen.scenarios.interpreter.values import (
    Abandoned,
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

HISTORY = {
    "history_length": ("length", INT, 10),
    "history_size": ("size", INT, 1000),
    "continue_as_new_suggested": ("suggests_continuing", BOOL, False),
}
"""For each: what a test calls it, its type, and its first sample."""
VARYING = ("now", "random", "patched", *HISTORY)
"""Those whose result a scenario has a say in."""

_UUID_LENGTH = 36
_LONGEST_RANGE = 5000
_MOVED = (T, U, V)
_WEIGHED = (COMPARED, SORTABLE)
_CONTAINERS = ("list", "tuple", "map")


def call(script: Script, function: BuiltIn, given: list[Value]) -> Value:
    """Of one that has no `evaluate`."""
    match function.name:
        case "len" | "dynamic_len":
            return structures.length(given[0])
        case "list" | "keys" | "dynamic_items":
            return structures.as_list(given[0])
        case "any_result" if kind_of(given[0]) == "list":
            return computed(any_result, *given)
        case "truth" | "any_result":
            return computed(bool, structures.truth(given[0]))
        case "text":
            return computed(ops.text, given[0])
        case "range":
            if not all(type(bound) is int for bound in pinned(given)):
                raise Abandoned("a range is given something other than whole numbers")
            numbers = range(*pinned(given))
            if len(numbers) > _LONGEST_RANGE:
                raise Abandoned(
                    f"it comes only after {len(numbers):,} passes of a loop"
                )
            return list(numbers)
        case "now":
            return script.now
        case "workflow.id":
            return script.start.options.setdefault("id", "run-under-test")
        case "uuid":
            script.uuids += 1
            return f"{ops.UNPREDICTABLE}{script.uuids}".ljust(_UUID_LENGTH, "-")
        case "random":
            chance = script.samples.new("random", FLOAT)
            chance.suggest(0.5)
            keep(binary(chance, ">=", 0), True)
            keep(binary(chance, "<", 1), True)
            script.answer(None, [], chance)
            return chance
        case "patched":
            if (patch := pinned(given[0])) not in script.patches:
                script.patches[patch] = script.samples.new(f"patched {patch}", BOOL)
            return script.patches[patch]
        case "deprecated_patch":
            return True
        case name if name in HISTORY:
            return _of_the_history(script, name)
    raise Abandoned(f"twfgen cannot work out the result of {function.name}")


def _of_the_history(script: Script, function: str) -> Value:
    """It changes only when the scenario acts, and never goes down."""
    name, type_, first = HISTORY[function]
    if name not in script.action.history:
        before = script.history.get(name)
        value = script.samples.new(function, type_)
        value.suggest(first if before is None else current(before))
        keep(binary(value, ">=", type(first)() if before is None else before), True)
        script.history[name] = script.action.history[name] = value
    return script.action.history[name]


# Those that have `evaluate`


class _Weighed:
    """A value that the function compares with others, which settles how they compare."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __eq__(self, other: Any) -> bool:
        return require(structures.equal(self.value, other.value))

    def __lt__(self, other: _Weighed) -> bool:
        is_untyped = "any" in (kind_of(self.value), kind_of(other.value))
        order = structures.by_value if is_untyped else binary
        return settled(order(self.value, "<", other.value))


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
