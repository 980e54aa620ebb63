"""What arithmetic says about operands whose type is not yet known."""

import re

from twfgen.analysis.types.constraints import Demand, Evidence
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands

_AMOUNT = re.compile("price|amount|cost|fee|total|balance|rate", re.IGNORECASE)


def _is_amount(side: s.Expression) -> bool:
    """Only a model's readability depends on this: the product is exact either way."""
    if isinstance(side, (s.Binary, s.Unary)):
        return any(map(_is_amount, operands(side)))
    return isinstance(side, (s.Name, s.Field)) and bool(_AMOUNT.search(side.name))


def operand_demands(operator: str, left: Type, right: Type) -> list[tuple[int, Demand]]:
    """What each side, 0 or 1, says of the other."""
    used, hinted = Evidence.USED, Evidence.HINTED
    demands = []
    for side, other in ((0, right), (1, left)):
        if other.kind in t.NUMERIC:
            # What scales an amount is a count or a ratio, and travels as a number.
            is_amount = other.kind == "decimal" and operator in "+-"
            number = t.DECIMAL if is_amount else t.NUMBER
            may_be_duration = operator == "*" or (operator, side) == ("/", 0)
            demands.append((side, Demand(hinted if may_be_duration else used, number)))
        elif other.kind == "duration" and operator in "+-":
            demands.append((side, Demand(hinted, t.DURATION if side else t.TIME)))
        elif other.kind == "duration":
            demands.append((side, Demand(hinted, t.NUMBER)))
        elif other.kind == "time":
            is_time = operator == "-"
            strength = hinted if is_time and side else used
            demands.append((side, Demand(strength, t.TIME if is_time else t.DURATION)))
        elif operator != "+":
            demands.append((side, Demand(hinted, t.NUMBER)))
        elif other.kind == "string":
            demands.append((side, Demand(Evidence.LIKELY, t.STRING)))
        elif side == 0 and other.kind in ("list", "record"):
            listed = other if other.kind == "list" else t.list_of(other)
            demands.append((side, Demand(used if other.items else hinted, listed)))
    return demands


def result_demands(binary: s.Binary, demand: Demand) -> list[tuple[int, Demand]]:
    """What is demanded of a result says of its operands."""
    kind, operator = demand.type.kind, binary.operator
    if kind in t.NUMERIC and operator in "+-":
        return [(0, demand), (1, demand)]
    if kind == "decimal":
        # A count or a ratio stays a number, wherever else it goes.
        sides = [binary.left, binary.right][: 2 if operator == "*" else 1]
        return [(i, demand) for i, side in enumerate(sides) if _is_amount(side)][:1]
    if kind == "duration" and operator in "*/":
        return [
            (
                int(isinstance(binary.left, s.Constant)),
                Demand(Evidence.USED, demand.type),
            )
        ]
    if kind == "time" and operator in "+-":
        return [(0, demand)]
    if kind == "duration" and operator == "+":
        return [
            (0, Demand(Evidence.USED, demand.type)),
            (1, Demand(Evidence.USED, demand.type)),
        ]
    if kind == "list" and operator == "+":
        return [(0, demand)]
    return []
