"""Calls of built-in functions. One with `evaluate` in the table needs nothing here."""

from twfgen.language.built_ins import BuiltIn
from twfgen.language.types import BOOL, FLOAT, INT
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.solving import keep
from twfgen.scenarios.interpreter.structures import as_list, length, truth
from twfgen.scenarios.interpreter.values import (
    Abandoned,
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


def call(script: Script, function: BuiltIn, given: list[Value]) -> Value:
    """Of one that has no `evaluate`."""
    match function.name:
        case "len" | "dynamic_len":
            return length(given[0])
        case "list" | "keys" | "dynamic_items":
            return as_list(given[0])
        case "any_result" if kind_of(given[0]) == "list":
            return computed(ops.any_result, *given)
        case "truth" | "any_result":
            return computed(bool, truth(given[0]))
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
