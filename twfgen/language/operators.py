"""What operators do to types. Inference and emitting both go by these rules.

Every type here is a shape: present, and with its outermost alias spelled out.
"""

from typing import NamedTuple

from twfgen.language.types import (
    ANY,
    BOOL,
    DECIMAL,
    DURATION,
    FLOAT,
    NUMBER,
    NUMERIC,
    STRING,
    TIME,
    Type,
)

ORDERINGS = ("<", "<=", ">", ">=")
EQUALITIES = ("==", "!=")
ARITHMETIC = ("+", "-", "*", "/", "%")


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
    kinds = left.kind, right.kind
    if operator in ORDERINGS:
        for common in (TIME, DURATION):
            if common.kind in kinds:
                return OperandTypes(common, common, BOOL)
        if {*kinds} & {*NUMERIC}:
            return operand_types("-", left, right)._replace(result=BOOL)
        common = STRING if "string" in kinds else ANY
        return OperandTypes(common, common, BOOL)
    if operator == "+":
        if "string" in kinds:
            return OperandTypes(STRING, STRING, STRING)
        if not {*kinds} & {*NUMERIC, "duration", "time"}:
            return OperandTypes(ANY, ANY, ANY)
        if kinds[1] == "time":
            return OperandTypes(DURATION, TIME, TIME)
    if operator == "-" and kinds[1] == "time":
        return OperandTypes(TIME, TIME, DURATION)
    if operator in "+-" and kinds[0] == "time":
        return OperandTypes(TIME, DURATION, TIME)
    if "duration" in kinds:
        if operator == "*" and kinds[1] == "duration":
            return OperandTypes(_factor(left), DURATION, DURATION)
        if operator == "/" and kinds[1] == "duration":
            return OperandTypes(DURATION, DURATION, FLOAT)
        if operator in "*/":
            return OperandTypes(DURATION, _factor(right), DURATION)
        return OperandTypes(DURATION, DURATION, DURATION)
    left, right = as_number(left), as_number(right)
    if is_exact and (left.kind, right.kind) == ("int", "int"):
        return OperandTypes(DECIMAL, right, DECIMAL)
    if is_exact or "decimal" in kinds:
        # Python mixes a Decimal with an int, but not with a float.
        left, right = (t if t.kind == "int" else DECIMAL for t in (left, right))
        return OperandTypes(left, right, DECIMAL)
    widest = max(left, right, key=lambda shape: NUMERIC.index(shape.kind))
    return OperandTypes(left, right, FLOAT if operator == "/" else widest)


def _factor(shape: Type) -> Type:
    return FLOAT if shape.kind == "decimal" else as_number(shape)
