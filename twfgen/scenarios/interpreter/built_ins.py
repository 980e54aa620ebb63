"""Calls of built-in functions. One with `evaluate` in the table needs nothing here."""

from twfgen.language.built_ins import BuiltIn
from twfgen.language.types import BOOL, FLOAT
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.solving import keep
from twfgen.scenarios.interpreter.structures import as_list, length, truth
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    Value,
    binary,
    computed,
    kind_of,
    pinned,
)

VARYING = ("now", "random", "patched")
"""Those whose result a scenario has a say in."""

_UUID_LENGTH = 36
_LONGEST_RANGE = 5000


def call(script: Script, function: BuiltIn, given: list[Value]) -> Value:
    if function.evaluate:
        # A condition on the result should change a list's items, not its length.
        arguments = (as_list(e) if kind_of(e) == "list" else e for e in given)
        return computed(function.evaluate, *arguments)
    match function.name:
        case "len" | "dynamic_len":
            return length(given[0])
        case "list" | "dynamic_items":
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
    raise Abandoned(f"twfgen cannot work out the result of {function.name}")
