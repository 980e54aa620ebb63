"""Bringing a value from its own type to the one that its place wants."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

from twfgen import ir
from twfgen.analysis.program import Program
from twfgen.language import types as t
from twfgen.language.built_ins import BUILT_INS, INTRINSICS, Requirement
from twfgen.language.types import EMPTY_IF_NULL, NUMERIC, Type

NULL = ir.Const(t.NULL, None)

_HELD_BY = {
    "int": ("number", "float"),
    "number": ("float",),
    "float": ("number",),
    "bool": ("flag",),
    "flag": ("bool",),
    "enum": ("string",),
}
_EMPTY: dict[str, ir.Scalar] = {
    "string": "",
    "bool": False,
    "flag": False,
    "int": 0,
    "number": 0,
    "float": 0.0,
    "decimal": Decimal(0),
    "duration": timedelta(0),
    "bytes": b"",
}


def intrinsic(
    name: str, type_: Type, *arguments: ir.Expression, label: str = ""
) -> ir.Expression:
    return ir.CallBuiltIn(type_, INTRINSICS[name], arguments, label)


def without(name: str, value: ir.Expression) -> ir.Expression:
    """Takes off an intrinsic that the value's place has no need of."""
    if isinstance(value, ir.CallBuiltIn) and value.function is INTRINSICS[name]:
        return value.arguments[0]
    return value


def as_view(value: ir.Expression) -> ir.Expression:
    """Without the list that `keys`, `zip` and the like make of other lists and maps.

    That is safe only where it is looped over at once, while nothing changes those.
    """
    inner = without("list", value)
    given = inner.function.parameters if isinstance(inner, ir.CallBuiltIn) else ()
    return inner if any(each.items for each in given) else value


def _undisguised(program: Program, type_: Type) -> Type:
    """A declared alias is only another name for what it stands for."""
    while type_.kind == "alias" and (named := program.named[type_.name]).is_declared:
        type_ = (named.aliased or t.ANY).or_null(type_.null)
    return type_


def _is_same(program: Program, given: Type, wanted: Type) -> bool:
    """Whether mypy and the run both take one type for the other, inside a list."""
    given, wanted = _undisguised(program, given), _undisguised(program, wanted)
    if wanted.kind == "any" or given == wanted:
        return True
    if given.name and wanted.name and given.name != wanted.name:
        return False
    given, wanted = program.shape(given), program.shape(wanted)
    if wanted.kind == "any":
        return True
    return (
        (given.kind == wanted.kind or {given.kind, wanted.kind} == {"bool", "flag"})
        and (given.kind != "enum" or given.name == wanted.name)
        and bool(given.null) == bool(wanted.null)
        and len(given.items) == len(wanted.items)
        and all(map(_is_same, [program] * len(given.items), given.items, wanted.items))
    )


def fits(program: Program, given: Type, wanted: Type) -> bool:
    """Whether a value can go where another type is wanted, as it is."""
    if given == wanted or wanted.kind == "any" or wanted.kind == "promise":
        return True
    if given.kind == "null":
        return program.named.takes_null(wanted)
    if given.null and not wanted.null and program.shape(wanted).kind != "any":
        return False
    held_by = _HELD_BY.get(program.shape(given).kind, ())
    return program.shape(wanted).kind in held_by or _is_same(
        program, given.present(), wanted.present()
    )


def together(parts: Sequence[ir.Expression]) -> ir.Expression:
    """Several values as one."""
    if len(parts) > 1:
        return ir.MakeTuple(t.together([each.type for each in parts]), tuple(parts))
    return parts[0] if parts else NULL


def empty_value(program: Program, type_: Type) -> ir.Expression:
    kind = program.shape(type_).kind
    if kind == "list":
        return ir.MakeList(type_.present(), ())
    if kind == "map":
        return ir.MakeMap(type_.present(), ())
    return ir.Const(type_.present(), _EMPTY[kind]) if kind in _EMPTY else NULL


def constant(value: ir.Scalar, type_: Type, kind: str) -> ir.Const:
    """A design's literal, where a value of that kind is wanted."""
    if isinstance(value, (int, Decimal)) and not isinstance(value, bool):
        if kind == "decimal":
            return ir.Const(t.DECIMAL, Decimal(value))
        if kind == "duration":
            return ir.Const(t.DURATION, timedelta(seconds=float(value)))
    return ir.Const(type_, float(value) if isinstance(value, Decimal) else value)


def literal_in(value: ir.Expression) -> ir.Const | None:
    """The literal that a value is, perhaps by the name of a const."""
    while isinstance(value, (ir.Named, ir.Convert)):
        value = value.value
    return value if isinstance(value, ir.Const) else None


def required(
    value: ir.Expression, that: Requirement | None, label: str
) -> ir.Expression:
    """The value, with a check that it is so unless that can be seen."""
    known = (literal_in(value) or NULL).value
    is_negative = isinstance(known, int) and known < 0
    if not that or (known and not (that == "positive" and is_negative)):
        return value
    return ir.Check(value.type, value, that, label)


def as_text(program: Program, value: ir.Expression) -> ir.Expression:
    """As it reads in JSON, without the quotes of a string."""
    kind = "null" if value.type.null else program.shape(value.type).kind
    if kind == "string":
        return value
    if kind in t.TEXTUAL and isinstance(value, ir.Const):
        return ir.Const(t.STRING, value.value)
    is_plain = kind in (*NUMERIC, *t.TEXTUAL)
    return intrinsic("number_text" if is_plain else "text", t.STRING, value)


def without_null(program: Program, value: ir.Expression, label: str) -> ir.Expression:
    """Null is false, and the empty list or map. Anything else it fails the run."""
    if program.shape(value.type).kind in EMPTY_IF_NULL:
        return ir.OrEmpty(value.type.present(), value)
    return ir.Check(value.type.present(), value, "present", label)


def _lists_enums_for_strings(program: Program, given: Type, wanted: Type) -> bool:
    own, item = program.shape(given), program.shape(wanted).item
    is_of_enums = own.kind == "list" and program.shape(own.item).kind == "enum"
    return is_of_enums and fits(program, own.item, item)


def _is_a_new_uuid(value: ir.Expression) -> bool:
    return isinstance(value, ir.CallBuiltIn) and value.function is BUILT_INS["uuid"]


def coerced(
    program: Program, value: ir.Expression, wanted: Type, label: str
) -> ir.Expression:
    if fits(program, value.type, wanted):
        return value
    given, kind = program.shape(value.type).kind, program.shape(wanted).kind
    if given == "null" and kind in EMPTY_IF_NULL:
        return empty_value(program, wanted)
    if value.type.null and not wanted.null and value.type.kind not in ("any", "null"):
        value = without_null(program, value, label)
        if fits(program, value.type, wanted):
            return value
    if (given, kind) in (("uuid", "string"), ("date", "time")) and value.type.null:
        var = ir.Var("value", value.type.present(), "temporary")
        then = coerced(program, ir.load(var), wanted.present(), label)
        return ir.IfPresent(wanted, value, var, then, NULL)
    if not value.type.null:
        match kind:
            case "string" if given == "uuid":
                return as_text(program, value)
            case "list" if _lists_enums_for_strings(program, value.type, wanted):
                # Each member is its string, but mypy wants a list of their own.
                return ir.Copy(wanted.present(), value, is_deep=False)
            case "uuid" if _is_a_new_uuid(value):
                return intrinsic("uuid", wanted.present())
            case "time" if given == "date":
                return intrinsic("midnight", wanted.present(), value)
            case "decimal" | "float" | "number" if given in NUMERIC:
                return ir.Convert(wanted.present(), value, kind)
            case "duration" if given in NUMERIC:
                return ir.Convert(wanted.present(), value, "seconds")
            case "bytes" if given == "string":
                return ir.Convert(wanted.present(), value, "utf8")
    return ir.Convert(wanted, value, "by_shape", label)
