"""What a literal spells: a number, a text, or a valid enum's value, UUID or date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from twfgen.analysis.program import Program
from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.typevars import CHECKED_TEXT, Evidence, TypeVariable
from twfgen.language.types import Type
from twfgen.parser import syntax as s

EXAMPLES = {
    "uuid": "6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11",
    "date": "2030-01-31",
    "time": "2030-01-31T09:00:00Z",
}
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
# Python reads more forms than other SDKs do.
_FORMS = {
    "uuid": "(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "date": _DAY,
    "time": _DAY + r"T[0-9:]{5,8}(\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})",
}


def stands_for_something(program: Program, expression: s.Expression) -> bool:
    """Whether it is a hole, a built-in, a const or an enum's value, whatever it looks like."""
    return (
        expression in program.hole_calls
        or expression in program.built_ins
        or expression in program.constants
        or expression in program.enum_values
    )


def number_in(expression: s.Expression) -> int | Decimal | None:
    """The number that it spells, sign included."""
    match expression:
        case s.Constant(value=bool()):
            return None
        case s.Constant(value=int() | Decimal() as number):
            return number
        case s.Unary(operator="-") if (
            inner := number_in(expression.operand)
        ) is not None:
            return -inner
    return None


def tuple_position(index: s.Index, shape: Type) -> int | None:
    """Which part of a tuple it is, if the design says so outright."""
    position, count = number_in(index.index), len(shape.items)
    if isinstance(position, int) and -count <= position < count:
        return position % count
    return None


def text_in(expression: s.Expression) -> str | None:
    match expression:
        case s.Constant(value=str(text)):
            return text
    return None


def values_of(program: Program, enum: Type) -> tuple[str, ...]:
    declaration = program.design.types[enum.name]
    assert isinstance(declaration, s.EnumDeclaration)
    return declaration.values


def is_valid(program: Program, text: str, shape: Type) -> bool:
    if shape.kind == "enum":
        return text in values_of(program, shape)
    if re.fullmatch(_FORMS[shape.kind], text):
        with suppress(ValueError):
            if shape.kind != "uuid":
                (date if shape.kind == "date" else datetime).fromisoformat(text)
            return True
    return False


def wanted_as(
    solver: Solver, typevar: TypeVariable, *evidence: Evidence
) -> Iterator[Type]:
    """The types narrower than a string that its uses ask of a value."""
    for demand in typevar.demands:
        shape = solver.shape(demand.type)
        if demand.evidence in evidence and shape.kind in (*CHECKED_TEXT, "time"):
            yield shape
