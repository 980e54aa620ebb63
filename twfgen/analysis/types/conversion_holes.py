"""Sends a value that could never fit its place through a hole."""

from contextlib import suppress
from copy import copy
from decimal import Decimal, InvalidOperation

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, HoleCall, Program
from twfgen.diagnostics import Diagnostics
from twfgen.language.types import Type, family
from twfgen.parser import syntax as s

_ANYTHING = ("any", "null", "flag", "promise")
_JSON = {"record": "object", "map": "object", "list": "array", "tuple": "array"}
# The other families that a scalar's JSON can be read as.
_READ_AS = {
    "string": ("number", "bool", "duration", "time", "bytes"),
    "number": ("bool", "duration", "time"),
    "bool": ("number",),
    "duration": ("string",),
    "time": ("string",),
    "bytes": ("string",),
}


def could_fit(program: Program, given: Type, wanted: Type) -> bool:
    """Whether some value could go by shape, an empty list or map aside."""
    given, wanted = program.shape(given), program.shape(wanted)
    if given.kind in _ANYTHING or wanted.kind in _ANYTHING or given[:3] == wanted[:3]:
        return True
    if given.kind in _JSON or wanted.kind in _JSON:
        if _JSON.get(given.kind) != _JSON.get(wanted.kind):
            return False
        if given.kind != wanted.kind:
            return True
        pairs = zip(given.items, wanted.items, strict=False)
        return all(could_fit(program, *pair) for pair in pairs)
    if (given.kind, wanted.kind) == ("decimal", "string"):
        return True
    return family(wanted) in (family(given), *_READ_AS[family(given)])


def literal_could_fit(value: object, wanted: Type) -> bool:
    """What a literal's own text rules out, beyond its type."""
    if isinstance(value, Decimal) and wanted.kind == "int":
        return value == value.to_integral_value()
    if isinstance(value, str) and family(wanted) == "number":
        with suppress(InvalidOperation):
            return literal_could_fit(Decimal(value), wanted)
        return False
    return True


class ConversionHoles:
    """One stub per package for each pair of types."""

    def __init__(self, program: Program, diagnostics: Diagnostics) -> None:
        self._program, self._diagnostics = program, diagnostics
        self._holes: dict[tuple[Package, str], Hole] = {}

    def is_needed(self, value: s.Expression, wanted: Type) -> bool:
        program = self._program
        literal = value.value if isinstance(value, s.Constant) else None
        return not (
            could_fit(program, program.types[value], wanted)
            and literal_could_fit(literal, program.shape(wanted))
        )

    def add(
        self, value: s.Expression, wanted: Type, place: str, owner: s.Routine
    ) -> None:
        program, given = self._program, self._program.types[value]
        name = f"{_words(wanted)} from {_words(given)}"
        key = program.design.package_of[owner], name
        if key not in self._holes:
            parameters = (s.Parameter(value.at, "value", None),)
            hole = self._holes[key] = Hole(name, "function", owner, value, parameters)
            program.holes.append(hole)
            program.types[hole] = wanted.present()
            program.types[parameters[0]] = given.present()
        hole = self._holes[key]
        if given.null and wanted.null:
            program.types[hole] = wanted
            program.types[hole.parameters[0]] = given
        program.hole_calls[value] = HoleCall(hole, (self._moved(value),))
        program.types[value] = program.types[hole]
        self._diagnostics.warning(
            value.at,
            "HOLE",
            f"{place} is `{wanted}`, which this `{given}` could never fit",
            "pass one that does, or write the conversion in helpers.py",
        )

    def _moved(self, value: s.Expression) -> s.Expression:
        """A node that means what `value` did, which now stands for the stub's call."""
        program, inner = self._program, copy(value)
        program.types[inner] = program.types[value]
        if value in program.built_ins:
            program.built_ins[inner] = program.built_ins.pop(value)
        if value in program.hole_calls:
            program.hole_calls[inner] = program.hole_calls[value]
        if isinstance(value, s.Name) and value in program.variables:
            assert isinstance(inner, s.Name)
            program.variables[inner] = program.variables.pop(value)
        return inner


def _words(type_: Type) -> str:
    items = "".join(f"{_words(item)} " for item in type_.items)
    return type_.name or items + type_.kind
