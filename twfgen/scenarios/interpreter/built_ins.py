"""Calls of built-in functions. One with `evaluate` in the table needs nothing here."""

from twfgen.language.built_ins import BuiltIn
from twfgen.language.types import BOOL, FLOAT
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.script import RUN_ID, Script
from twfgen.scenarios.interpreter.structures import Structures, computed, kind_of
from twfgen.scenarios.interpreter.values import Abandoned, Samples, Term, Value, pinned

VARYING = ("now", "random", "patched")
"""Those whose result a scenario has a say in."""

_UUID_LENGTH = 36
_LONGEST_RANGE = 5000


class BuiltInCaller:
    def __init__(
        self, structures: Structures, samples: Samples, script: Script
    ) -> None:
        self._structures, self._samples, self._script = structures, samples, script
        self._uuids = 0

    def call(self, function: BuiltIn, given: list[Value]) -> Value:
        structures = self._structures
        if function.evaluate:
            # A condition on the result should change a list's items, not its length.
            arguments = (
                structures.as_list(each) if kind_of(each) == "list" else each
                for each in given
            )
            return computed(function.evaluate, *arguments)
        match function.name:
            case "len" | "dynamic_len":
                return structures.length(given[0])
            case "list" | "dynamic_items":
                return structures.as_list(given[0])
            case "any_result" if kind_of(given[0]) == "list":
                return computed(ops.any_result, *given)
            case "any_result":
                return structures.truth(given[0])
            case "truth":
                return computed(bool, structures.truth(given[0]))
            case "text":
                return computed(ops.text, given[0])
            case "range":
                return _range([pinned(bound) for bound in given])
            case "now":
                return self._script.now
            case "workflow.id":
                self._script.reads_id = True
                return RUN_ID
            case "uuid":
                self._uuids += 1
                return f"{ops.UNPREDICTABLE}{self._uuids}".ljust(_UUID_LENGTH, "-")
            case "random":
                return self._random()
            case "patched":
                return self._patched(pinned(given[0]))
            case "deprecated_patch":
                return True
        raise Abandoned(f"twfgen cannot work out the result of {function.name}")

    def _random(self) -> Value:
        chance = self._samples.new("random", FLOAT)
        chance.value = chance.value if chance.fixed else 0.5
        constraints = self._structures.constraints
        constraints.keep(Term(ops.ORDERINGS[">="], chance, 0), True)
        constraints.keep(Term(ops.ORDERINGS["<"], chance, 1), True)
        self._script.answer(None, [], chance)
        return chance

    def _patched(self, patch: str) -> Value:
        patches = self._script.patches
        if patch not in patches:
            patches[patch] = self._samples.new(f"patched {patch}", BOOL)
        return patches[patch]


def _range(bounds: list[Value]) -> list[int]:
    if not all(type(bound) is int for bound in bounds):
        raise Abandoned("a range is given something other than whole numbers")
    numbers = range(*bounds)
    if len(numbers) > _LONGEST_RANGE:
        raise Abandoned(f"it comes only after {len(numbers):,} passes of a loop")
    return list(numbers)
