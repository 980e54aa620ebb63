"""Sends a value that could never fit its place through a hole."""

from contextlib import suppress
from copy import copy
from decimal import Decimal, InvalidOperation
from typing import Any

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, HoleCall, Program
from twfgen.language.types import Type, family
from twfgen.parser import syntax as s

_ANYTHING = ("any", "null", "flag", "promise")
_JSON = {"record": "object", "map": "object", "list": "array", "tuple": "array"}
# The other families that a scalar's JSON can be read as.
_READ_AS = {
    "string": ("number", "bool", "duration", "time", "date", "uuid", "bytes"),
    "number": ("bool", "duration", "time"),
    "bool": ("number",),
    "duration": ("string",),
    "time": ("string",),
    "date": ("string", "time"),
    "uuid": ("string",),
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


def convert_by_hole(
    program: Program,
    holes: dict[tuple[Package, str], Hole],
    value: s.Expression,
    wanted: Type,
    owner: s.Routine,
) -> None:
    """`holes` has one stub per package for each pair of types."""
    given = program.types[value]
    name = f"{_words(wanted)} from {_words(given)}"
    key = program.design.package_of[owner], name
    if key not in holes:
        parameters = (s.Parameter(value.at, "value", None),)
        holes[key] = Hole(
            name, "function", owner, value, parameters, is_conversion=True
        )
        program.holes.append(holes[key])
        program.types[holes[key]] = wanted.present()
        program.types[parameters[0]] = given.present()
    hole = holes[key]
    if given.null and wanted.null:
        program.types[hole], program.types[hole.parameters[0]] = wanted, given
    # A copy means what `value` did, which now stands for the stub's call.
    inner = copy(value)
    tables: list[dict[Any, Any]]
    tables = [program.types, program.built_ins, program.hole_calls, program.variables]
    tables += program.constants, program.enum_values
    for table in tables:
        if value in table:
            table[inner] = table.pop(value)
    program.hole_calls[value] = HoleCall(hole, (inner,))
    program.types[value] = program.types[hole]


def _words(type_: Type) -> str:
    items = "".join(f"{_words(item)} " for item in type_.items)
    return type_.name or items + type_.kind
