"""Python expressions as text, and bringing one from a type to another."""

from typing import NamedTuple

from twfgen.analysis.program import Program
from twfgen.analysis.types import EMPTY_IF_NULL, NUMERIC, Type
from twfgen.emit.literals import string
from twfgen.emit.names import Names

CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, ATOM = range(9)

_HELD_BY = {
    "int": ("number", "float"),
    "number": ("float",),
    "float": ("number",),
    "bool": ("flag",),
    "flag": ("bool",),
}


class Code(NamedTuple):
    text: str
    binds: int = ATOM
    """How tightly its outermost operator binds."""

    def at_least(self, binds: int) -> str:
        return self.text if self.binds >= binds else f"({self.text})"


def call(function: str, *arguments: str) -> Code:
    return Code(f"{function}({', '.join(arguments)})")


def infix(left: Code, operator: str, right: Code, binds: int) -> Code:
    """Comparisons do not chain, and nothing groups to the right."""
    first = left.at_least(binds + (binds == COMPARISON))
    return Code(f"{first} {operator} {right.at_least(binds + 1)}", binds)


def _is_same(program: Program, given: Type, wanted: Type) -> bool:
    """Whether mypy and the run both take one type for the other, inside a list."""
    if wanted.kind == "any" or given == wanted:
        return True
    if given.name and wanted.name and given.name != wanted.name:
        return False
    given, wanted = program.shape(given), program.shape(wanted)
    if wanted.kind == "any":
        return True
    return (
        (given.kind == wanted.kind or {given.kind, wanted.kind} == {"bool", "flag"})
        and bool(given.null) == bool(wanted.null)
        and len(given.items) == len(wanted.items)
        and all(map(_is_same, [program] * len(given.items), given.items, wanted.items))
    )


def fits(program: Program, given: Type, wanted: Type) -> bool:
    """Whether a value can go where another type is wanted, as it is."""
    if given == wanted or wanted.kind == "any" or wanted.kind == "promise":
        return True
    if given.kind == "null":
        return bool(wanted.null) or program.shape(wanted).kind == "any"
    if given.null and not wanted.null and program.shape(wanted).kind != "any":
        return False
    held_by = _HELD_BY.get(program.shape(given).kind, ())
    return program.shape(wanted).kind in held_by or _is_same(
        program, given.present(), wanted.present()
    )


def has_bytes_inside(program: Program, type_: Type) -> bool:
    """Whether a value needs `for_payload`, as bytes in a list, a map or a tuple do."""
    return any(
        program.shape(item).kind == "bytes" or has_bytes_inside(program, item)
        for item in program.shape(type_).items
    )


def without_null(code: Code, shape: Type, label: str) -> Code:
    """Null is false, and the empty list or map. Anything else it fails the run."""
    if shape.kind in EMPTY_IF_NULL:
        return infix(code, "or", Code(empty_value(shape)), OR)
    return call("need", code.text, string(label))


def coerced(names: Names, code: Code, given: Type, wanted: Type, label: str) -> Code:
    """`label` names the value in the failure that a misfit causes."""
    program = names.program
    if fits(program, given, wanted):
        return code
    kinds = program.shape(given).kind, program.shape(wanted).kind
    if kinds[0] == "null" and kinds[1] in EMPTY_IF_NULL:
        return Code(empty_value(program.shape(wanted)))
    if given.null and not wanted.null and given.kind not in ("any", "null"):
        code, given = without_null(code, program.shape(given), label), given.present()
        if fits(program, given, wanted):
            return code
    if not given.null and kinds[0] in NUMERIC:
        if kinds[1] == "decimal":
            return call("Decimal" if kinds[0] == "int" else "as_decimal", code.text)
        if kinds[1] == "float":
            return call("float", code.text)
        if kinds[1] == "number":
            return call("as_number", code.text)
        if kinds[1] == "duration":
            seconds = call("float", code.text) if kinds[0] == "decimal" else code
            return call("timedelta", f"seconds={seconds.text}")
    if not given.null and kinds == ("string", "bytes"):
        return call(f"{code.at_least(ATOM)}.encode")
    return call("convert", code.text, names.annotation(wanted), string(label))


def empty_value(shape: Type) -> str:
    return {
        "string": '""',
        "bool": "False",
        "flag": "False",
        "int": "0",
        "number": "0",
        "float": "0.0",
        "decimal": "Decimal(0)",
        "duration": "timedelta(0)",
        "bytes": 'b""',
        "list": "[]",
        "map": "{}",
    }.get(shape.kind, "None")
