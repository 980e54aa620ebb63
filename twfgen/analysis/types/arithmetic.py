"""The type of arithmetic, and what it says of operands whose type is not yet known."""

import re
from collections.abc import Sequence

from twfgen.analysis.types import differences, rules
from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.literals import number_in
from twfgen.analysis.types.typevars import (
    COMPUTED_WITH,
    Demand,
    Evidence,
    TypeVariable,
    hinted,
    is_known,
    likely,
    used,
)
from twfgen.language import types as t
from twfgen.language.operators import DIVISIONS, MOMENTS, operand_types
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import is_string, operands

_AMOUNT = re.compile("price|amount|cost|fee|total|balance|rate", re.IGNORECASE)


def arithmetic(
    solver: Solver, binary: s.Binary, left: TypeVariable, right: TypeVariable
) -> TypeVariable:
    operator, typevar = binary.operator, TypeVariable(sources=[left, right])
    is_extended = False

    def extend(second: Type) -> None:
        """`left` is a list, and `right` is another or an item."""
        nonlocal is_extended
        if is_known(second) and not is_extended:
            is_extended = True
            if second.kind == "list":
                added = rules.derived(solver, lambda shape: shape, right)
                solver.pass_back(added, right, is_local=True)
                solver.demand(right, COMPUTED_WITH)
            else:
                added = rules.container(solver, "list", [right])
            solver.flow(added, typevar, is_local=True)
            solver.pass_back(typevar, left, is_local=True)

    def result(first: Type, second: Type) -> Type:
        if operator == "+" and first.kind == "list":
            extend(second)
            return first
        if is_known(first):
            solver.demand(right, COMPUTED_WITH)
        # What has had text joined to it is no number, whatever is added next.
        demand = _beside(operator, second, is_left=True)
        if demand and not _has_text_joined(binary.left):
            solver.demand(left, demand)
        if operator in DIVISIONS and second.kind == "duration":
            solver.demand(left, differences.divided_by_a_duration(binary.left))
        demand = _beside(operator, first, is_left=False)
        if demand and not differences.may_be_seconds(binary.left, left):
            solver.demand(right, demand)
        joins_text = first.kind in t.TEXTUAL or is_string(binary.right)
        if operator == "+" and joins_text and is_known(first):
            return t.STRING
        if not (is_known(first) and is_known(second)):
            return t.UNKNOWN
        if operator == "+" and first.kind == "any" and second.kind in t.TEXTUAL:
            return t.ANY
        if (operator, first.kind, second.kind) == ("**", "int", "int"):
            exponent = number_in(binary.right)
            if exponent is not None and exponent >= 0:
                return t.INT
        return operand_types(operator, first, second).result

    def pass_back(demand: Demand) -> None:
        if demand.evidence <= Evidence.HINTED:
            kind = demand.type.kind
            for side in _sides_like_the_result(binary, kind):
                passed_on = used(demand.type) if kind == "duration" else demand
                solver.demand((left, right)[side], passed_on)

    solver.calculations.add(typevar)
    solver.follow(typevar, rules.derived(solver, result, left, right))
    solver.on_demand(typevar, pass_back)
    if operator == "-":
        differences.tie_operands(solver, binary, typevar, left, right)
    return typevar


def _has_text_joined(value: s.Expression) -> bool:
    while isinstance(value, s.Binary) and value.operator == "+":
        if is_string(value.right):
            return True
        value = value.left
    return False


def _beside(operator: str, other: Type, is_left: bool) -> Demand | None:
    """What an operand is, to judge by the other."""
    if other.kind in t.NUMERIC:
        # What scales an amount is a count or a ratio, and travels as a number.
        number = t.DECIMAL if other.kind == "decimal" and operator in "+-" else t.NUMBER
        may_be_duration = operator == "*" or (operator in ("/", "//") and is_left)
        return hinted(number) if may_be_duration else used(number)
    if other.kind == "duration" and operator in "+-":
        return hinted(t.TIME if is_left else t.DURATION)
    if other.kind in MOMENTS and operator == "-":
        return used(other) if is_left else hinted(other)
    if other.kind in MOMENTS:
        return used(t.DURATION)
    if operator != "+":
        return hinted(t.NUMBER)
    if other.kind in t.TEXTUAL:
        return likely(t.STRING)
    if is_left and other.kind in ("list", "record"):
        return used(other) if other.items else hinted(t.list_of(other))
    return None


def _sides_like_the_result(binary: s.Binary, kind: str) -> Sequence[int]:
    """The operands, 0 or 1, that are of this kind if the result is."""
    match kind, binary.operator:
        case "int" | "number" | "float" | "decimal", "+" | "-":
            return 0, 1
        case "decimal", operator:
            # A count or a ratio stays a number, wherever else it goes.
            sides = [binary.left, binary.right][: 2 if operator == "*" else 1]
            return [n for n, side in enumerate(sides) if _is_amount(side)][:1]
        case "duration", "+":
            return 0, 1
        case "duration", "*" | "/":
            return [int(isinstance(binary.left, s.Constant))]
        case ("time" | "date", "+" | "-") | ("list", "+"):
            return [0]
    return ()


def _is_amount(side: s.Expression) -> bool:
    """Only a model's readability depends on this: the product is exact either way."""
    if isinstance(side, (s.Binary, s.Unary)):
        return any(map(_is_amount, operands(side)))
    return isinstance(side, (s.Name, s.Field)) and bool(_AMOUNT.search(side.name))
