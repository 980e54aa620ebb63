"""Warns of values that do not suit where they go, or what is done with them.

One that could never fit its place is sent through a hole.
"""

from collections.abc import Container
from contextlib import suppress
from copy import copy
from decimal import Decimal, InvalidOperation
from typing import Any

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, HoleCall, Program
from twfgen.analysis.scopes.free_names import tests_results
from twfgen.analysis.types.differences import subtracts_unknowns
from twfgen.analysis.types.literals import stands_for_something
from twfgen.analysis.types.statements import StatementTypes
from twfgen.diagnostics import Diagnostics
from twfgen.language import operators
from twfgen.language.types import NUMERIC, TEXTUAL, Type, as_text, family
from twfgen.parser import syntax as s

_AGREES_WITH_ANYTHING = ("any", "null", "unknown", "flag")
_BECOMES = (("map", "record"), ("uuid", "string"), ("date", "time"))
_FITS_ANYTHING = ("any", "null", "flag", "promise")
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


def needs_opaque_value(program: Program, parameter: Type) -> bool:
    """A type that nothing looks into takes any JSON, but an absent field is none."""
    is_named = parameter.kind == "alias" and not parameter.null
    return is_named and program.shape(parameter).kind == "any"


def agree(program: Program, given: Type, wanted: Type) -> bool:
    """Whether one is the same sort of thing as the other, or is sure to become it."""
    if given == wanted:
        return True
    if given.kind in ("record", "alias") and wanted.kind in ("record", "alias"):
        names = (each.name for each in (given, wanted) if each.kind == "alias")
        if not any(program.named[name].is_declared for name in names):
            return given.name == wanted.name
    given, wanted = program.shape(given), program.shape(wanted)
    if given.kind in _AGREES_WITH_ANYTHING or wanted.kind in _AGREES_WITH_ANYTHING:
        return True
    if (given.kind, wanted.kind) in _BECOMES:
        return True
    if wanted.kind in ("record", "enum"):
        return given[:3] == wanted[:3]
    return family(given) == family(wanted) and all(
        agree(program, *pair) for pair in zip(given.items, wanted.items, strict=False)
    )


def warn_by_shape(value: s.Syntax, message: str, diagnostics: Diagnostics) -> None:
    remedy = "it goes by shape, and fails the run if it does not fit"
    diagnostics.warning(value.at, "TYPE_MISMATCH", message, remedy)


def report_mismatches(
    walker: StatementTypes, refused: Container[object], diagnostics: Diagnostics
) -> None:
    """The `refused` values have an error already."""
    program = walker.program
    _report_expressions(walker, refused, diagnostics)
    holes: dict[tuple[Package, str], Hole] = {}
    for value, place, description, routine in walker.coercions:
        if value in refused:
            continue
        given, wanted = program.types[value], walker.finished[place]
        fits = _could_fit(program, given, wanted) and _literal_could_fit(
            value.value if isinstance(value, s.Constant) else None,
            program.shape(wanted),
        )
        if not fits and isinstance(routine, s.Activity):
            # Its body is pseudocode after all.
            program.computable.discard(routine)
        elif not fits:
            _convert_by_hole(program, holes, value, wanted, routine)
            message = (
                f"{description} is `{wanted}`, which this `{given}` could never fit"
            )
            remedy = "pass one that does, or write the conversion in helpers.py"
            diagnostics.warning(value.at, "HOLE", message, remedy)
            continue
        is_seconds = wanted.kind == "duration" and subtracts_unknowns(program, value)
        if not (is_seconds or agree(program, given, wanted)):
            message = f"{description} is `{wanted}`, but this is `{given}`"
            warn_by_shape(value, message, diagnostics)
    for value, routine in walker.surplus:
        message = f"`{routine.name}` has no result for this value, so it is left out"
        remedy = "remove it, or declare a result for it"
        diagnostics.warning(value.at, "ARGUMENT_COUNT", message, remedy)


def _report_expressions(
    walker: StatementTypes, refused: Container[object], diagnostics: Diagnostics
) -> None:
    for construct in walker.every(s.Construct):
        for name in construct.numbered:
            message = f"another entry has this one's name, so its field is `{name}`"
            at, remedy = construct.fields[name].at, "write `name: value`"
            diagnostics.warning(at, "FIELD_NUMBERED", message, remedy)
    parts: list[s.Binary | s.Field] = [
        each
        for each in walker.every(s.Binary)
        if each.left not in refused and each.right not in refused
    ]
    for part in parts + walker.every(s.Field):
        if misuse := _misuse(walker.program, part):
            remedy = "change the declared type, or the expression"
            diagnostics.warning(part.at, "TYPE_MISMATCH", misuse, remedy)


def _misuse(program: Program, expression: s.Binary | s.Field) -> str | None:
    if stands_for_something(program, expression):
        return None
    if isinstance(expression, s.Field):
        base = program.shape(program.types[expression.base])
        has_fields = base.kind in ("record", "map", "any")
        return None if has_fields else f"`{base}` has no field `{expression.name}`"
    operator = expression.operator
    sides = (program.types[each] for each in (expression.left, expression.right))
    left, right = (program.shape(side).present() for side in sides)
    if operator in operators.EQUALITIES:
        wanted = (as_text(right),) * 2 if left.kind != right.kind else (right, right)
        name = expression.left
        variable = program.variables.get(name) if isinstance(name, s.Name) else None
        is_test = variable and tests_results(variable, expression.right)
        if is_test or left.kind == "record" == right.kind:
            return None
    elif operator in (*operators.ORDERINGS, *operators.ARITHMETIC):
        if operator == "+" and (
            left.kind == "list" or {left.kind, right.kind} & {*TEXTUAL}
        ):
            return None
        wanted = operators.operand_types(operator, left, right)[:2]
    else:
        return None
    for given, needed in zip((left, right), wanted, strict=True):
        is_seconds = needed.kind == "duration" and given.kind in NUMERIC
        if not (is_seconds or agree(program, given, needed)):
            return f"`{operator}` does not apply to `{left}` and `{right}`"
    return None


def _could_fit(program: Program, given: Type, wanted: Type) -> bool:
    """Whether some value could go by shape, an empty list or map aside."""
    given, wanted = program.shape(given), program.shape(wanted)
    if (
        given.kind in _FITS_ANYTHING
        or wanted.kind in _FITS_ANYTHING
        or given[:3] == wanted[:3]
    ):
        return True
    if given.kind in _JSON or wanted.kind in _JSON:
        if _JSON.get(given.kind) != _JSON.get(wanted.kind):
            return False
        if given.kind != wanted.kind:
            return True
        pairs = zip(given.items, wanted.items, strict=False)
        return all(_could_fit(program, *pair) for pair in pairs)
    if (given.kind, wanted.kind) == ("decimal", "string"):
        return True
    return family(wanted) in (family(given), *_READ_AS[family(given)])


def _literal_could_fit(value: object, wanted: Type) -> bool:
    """What a literal's own text rules out, beyond its type."""
    if isinstance(value, Decimal) and wanted.kind == "int":
        return value == value.to_integral_value()
    if isinstance(value, str) and family(wanted) == "number":
        with suppress(InvalidOperation):
            return _literal_could_fit(Decimal(value), wanted)
        return False
    return True


def _convert_by_hole(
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
