"""What operators do to types. Inference and emitting both go by these rules.

Every type here is a shape: present, and with its outermost alias spelled out.
"""

from typing import NamedTuple

from twfgen.language.types import (
    ANY,
    BOOL,
    DATE,
    DECIMAL,
    DURATION,
    FLOAT,
    INT,
    NUMBER,
    NUMERIC,
    STRING,
    TIME,
    Type,
    as_text,
)

ORDERINGS = ("<", "<=", ">", ">=")
EQUALITIES = ("==", "!=")
ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**")
DIVISIONS = ("/", "//", "%")
MOMENTS = ("time", "date")


class OperandTypes(NamedTuple):
    """The types that the operands are brought to, and that of the result."""

    left: Type
    right: Type
    result: Type


def as_number(shape: Type) -> Type:
    return shape if shape.kind in NUMERIC else NUMBER


def operand_types(
    operator: str, left: Type, right: Type, is_exact: bool = False
) -> OperandTypes:
    """Of an ordering, or of arithmetic but for `list + x`. `any` is left to run time.

    `is_exact` asks for a decimal result, whatever kinds of number the operands are.
    """
    left, right = as_text(left), as_text(right)
    kinds = left.kind, right.kind
    if operator in ORDERINGS:
        for common in (TIME, DATE, DURATION):
            if common.kind in kinds:
                return OperandTypes(common, common, BOOL)
        if {*kinds} & {*NUMERIC}:
            return operand_types("-", left, right)._replace(result=BOOL)
        common = STRING if "string" in kinds else ANY
        return OperandTypes(common, common, BOOL)
    if operator == "+":
        if "string" in kinds:
            return OperandTypes(STRING, STRING, STRING)
        if not {*kinds} & {*NUMERIC, "duration", *MOMENTS}:
            return OperandTypes(ANY, ANY, ANY)
        if right.kind in MOMENTS:
            return OperandTypes(DURATION, right, right)
    if operator == "-" and right.kind in MOMENTS:
        # Beside a time, a date is its midnight in UTC.
        common = TIME if "time" in kinds else DATE
        return OperandTypes(common, common, DURATION)
    if operator in ("+", "-") and left.kind in MOMENTS:
        return OperandTypes(left, DURATION, left)
    if "duration" in kinds and operator != "**":
        return _with_a_duration(operator, left, right)
    return _of_numbers(operator, as_number(left), as_number(right), is_exact)


def _with_a_duration(operator: str, left: Type, right: Type) -> OperandTypes:
    match operator, right.kind:
        case "*", "duration":
            return OperandTypes(_factor(left), DURATION, DURATION)
        case "/" | "//", "duration":
            return OperandTypes(DURATION, DURATION, FLOAT if operator == "/" else INT)
        case "*" | "/", _:
            return OperandTypes(DURATION, _factor(right), DURATION)
        case "//", _:
            return OperandTypes(DURATION, INT, DURATION)
    return OperandTypes(DURATION, DURATION, DURATION)


def _of_numbers(operator: str, left: Type, right: Type, is_exact: bool) -> OperandTypes:
    are_whole = left.kind == right.kind == "int"
    if is_exact and are_whole:
        return OperandTypes(DECIMAL, right, DECIMAL)
    if is_exact or "decimal" in (left.kind, right.kind):
        # Python mixes a Decimal with an int, but not with a float.
        left, right = (t if t.kind == "int" else DECIMAL for t in (left, right))
        return OperandTypes(left, right, DECIMAL)
    if operator == "**" and are_whole:
        # A negative exponent gives a fraction.
        return OperandTypes(left, right, NUMBER)
    widest = max(left, right, key=lambda shape: NUMERIC.index(shape.kind))
    return OperandTypes(left, right, FLOAT if operator == "/" else widest)


def _factor(shape: Type) -> Type:
    return FLOAT if shape.kind == "decimal" else as_number(shape)
