"""Warns of values that do not suit where they go, or what is done with them."""

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program
from twfgen.analysis.scopes.free_names import tests_results
from twfgen.analysis.types.conversion_holes import (
    convert_by_hole,
    could_fit,
    literal_could_fit,
)
from twfgen.analysis.types.statements import StatementTypes
from twfgen.diagnostics import Diagnostics
from twfgen.language import operators
from twfgen.language.types import NUMERIC, Type, family
from twfgen.parser import syntax as s

_ANYTHING = ("any", "null", "unknown", "flag")
_DEFAULT_FOR = {"int": ("number", "float", "decimal"), "float": ("number", "decimal")}


def needs_opaque_value(program: Program, parameter: Type) -> bool:
    """A type that nothing looks into takes any JSON, but an absent field is none."""
    is_named = parameter.kind == "alias" and not parameter.null
    return is_named and program.shape(parameter).kind == "any"


def _agree(program: Program, given: Type, wanted: Type) -> bool:
    if given.kind in ("record", "alias") and wanted.kind in ("record", "alias"):
        return given.name == wanted.name
    given, wanted = program.shape(given), program.shape(wanted)
    if given.kind in _ANYTHING or wanted.kind in _ANYTHING:
        return True
    if given.kind == "map" and wanted.kind == "record":
        return True
    return family(given) == family(wanted) and all(
        _agree(program, *pair) for pair in zip(given.items, wanted.items, strict=False)
    )


def report_mismatches(walker: StatementTypes, diagnostics: Diagnostics) -> None:
    program = walker.program
    holes: dict[tuple[Package, str], Hole] = {}
    for value, place, description, routine in walker.coercions:
        given, wanted = program.types[value], place.type
        fits = could_fit(program, given, wanted) and literal_could_fit(
            value.value if isinstance(value, s.Constant) else None,
            program.shape(wanted),
        )
        if not fits and isinstance(routine, s.Activity):
            # Its body is pseudocode after all.
            program.computable.discard(routine)
        elif not fits:
            convert_by_hole(program, holes, value, wanted, routine)
            message = (
                f"{description} is `{wanted}`, which this `{given}` could never fit"
            )
            remedy = "pass one that does, or write the conversion in helpers.py"
            diagnostics.warning(value.at, "HOLE", message, remedy)
            continue
        if not _agree(program, given, wanted):
            message = f"{description} is `{wanted}`, but this is `{given}`"
            remedy = "it goes by shape, and fails the run if it does not fit"
            diagnostics.warning(value.at, "TYPE_MISMATCH", message, remedy)
    for value, routine in walker.surplus:
        message = f"`{routine.name}` has no result for this value, so it is left out"
        remedy = "remove it, or declare a result for it"
        diagnostics.warning(value.at, "ARGUMENT_COUNT", message, remedy)
    for expression in program.types:
        match expression:
            case s.Parameter():
                _check_default(program, expression, diagnostics)
            case s.Construct():
                for name in expression.numbered:
                    message = (
                        f"another entry has this one's name, so its field is `{name}`"
                    )
                    at, remedy = expression.fields[name].at, "write `name: value`"
                    diagnostics.warning(at, "FIELD_NUMBERED", message, remedy)
            case s.Binary() | s.Field() if misuse := _misuse(program, expression):
                remedy = "change the declared type, or the expression"
                diagnostics.warning(expression.at, "TYPE_MISMATCH", misuse, remedy)


def _check_default(
    program: Program, parameter: s.Parameter, diagnostics: Diagnostics
) -> None:
    default, wanted = parameter.default, program.types[parameter]
    if default is None or default.value is None:
        return
    given, kind = program.types[default], program.shape(wanted).kind
    if kind not in ("any", "flag", given.kind, *_DEFAULT_FOR.get(given.kind, ())):
        diagnostics.error(
            default.at,
            "BAD_DEFAULT",
            f"`{parameter.name}` is `{wanted}`, but its default is `{given}`",
            "change one of them",
        )


def _misuse(program: Program, expression: s.Binary | s.Field) -> str | None:
    if expression in program.hole_calls:
        return None
    if isinstance(expression, s.Field):
        if expression in program.built_ins:
            return None
        base = program.shape(program.types[expression.base])
        has_fields = base.kind in ("record", "map", "any")
        return None if has_fields else f"`{base}` has no field `{expression.name}`"
    operator = expression.operator
    sides = (program.types[each] for each in (expression.left, expression.right))
    left, right = (program.shape(side).present() for side in sides)
    if operator in operators.EQUALITIES:
        wanted = (right, right)
        name = expression.left
        variable = program.variables.get(name) if isinstance(name, s.Name) else None
        is_test = variable and tests_results(variable, expression.right)
        if is_test or left.kind == "record" == right.kind:
            return None
    elif operator in (*operators.ORDERINGS, *operators.ARITHMETIC):
        if operator == "+" and (left.kind == "list" or "string" in (left[0], right[0])):
            return None
        wanted = operators.operand_types(operator, left, right)[:2]
    else:
        return None
    for given, needed in zip((left, right), wanted, strict=True):
        is_seconds = needed.kind == "duration" and given.kind in NUMERIC
        if not (is_seconds or _agree(program, given, needed)):
            return f"`{operator}` does not apply to `{left}` and `{right}`"
    return None
