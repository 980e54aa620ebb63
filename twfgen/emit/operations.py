"""Python for arithmetic and comparisons."""

from __future__ import annotations

from typing import TYPE_CHECKING

from twfgen.analysis import operators
from twfgen.analysis import types as t
from twfgen.analysis.mismatches import family
from twfgen.analysis.vague import tests_results
from twfgen.emit import code as c
from twfgen.emit.code import Code, call, infix
from twfgen.parser import syntax as s

if TYPE_CHECKING:
    from twfgen.emit.expressions import Expressions

_BINDS = {"+": c.SUM, "-": c.SUM, "*": c.PRODUCT, "/": c.PRODUCT, "%": c.PRODUCT}


_SCALARS = ("string", "number", "duration", "time", "bytes")


def operation(values: Expressions, binary: s.Binary, keep: bool) -> Code:
    left, operator, right = binary.left, binary.operator, binary.right
    if operator in operators.EQUALITIES:
        return equality(values, left, right, operator == "==")
    if operator in ("in", "not in"):
        return _membership(values, binary)
    shapes = values.shape(left), values.shape(right)
    if operator in operators.ORDERINGS:
        first, second = operators.ordering(*shapes)
        if first.kind == "any":
            order = _at_run_time(values, "compare", binary)
            return infix(order, operator, Code("0"), c.COMPARISON)
        sides = values.to(left, first), values.to(right, second)
        return infix(sides[0], operator, sides[1], c.COMPARISON)
    first, second, result = operators.arithmetic(
        operator, *shapes, is_exact=values.shape(binary).kind == "decimal"
    )
    if result.kind == "any" or (
        first is t.STRING and values.shape(binary).kind == "any"
    ):
        return _at_run_time(values, "plus", binary, keep)
    if result.kind == "string":
        return infix(values.text(left), "+", values.text(right), c.SUM)
    divisor = values.to(right, second)
    if operator in "/%" and not (isinstance(right, s.Constant) and right.value):
        divisor = call("nonzero", divisor.text, values.named(right))
    return infix(values.to(left, first), operator, divisor, _BINDS[operator])


def _at_run_time(
    values: Expressions, function: str, binary: s.Binary, keep: bool = False
) -> Code:
    sides = (values.value(each, keep).text for each in (binary.left, binary.right))
    return call(function, *sides, values.named(binary))


def _membership(values: Expressions, binary: s.Binary) -> Code:
    item, holder = values.shape(binary.left), values.shape(binary.right)
    held = holder.item if holder.kind == "list" else t.STRING
    if (
        holder.kind in ("list", "map", "string")
        and item.kind == held.kind in ("string", "int")
        and not (holder.kind == "string" and values.types[binary.left].null)
    ):
        sides = values.value(binary.left), values.present(binary.right)
        return infix(sides[0], binary.operator, sides[1], c.COMPARISON)
    both = values.value(binary.right).text, values.value(binary.left).text
    found = call("contains", *both, values.named(binary.right))
    return found if binary.operator == "in" else Code(f"not {found.text}", c.NOT)


def equality(
    values: Expressions,
    left: s.Expression,
    right: s.Expression,
    is_equal: bool,
    as_condition: bool = False,
) -> Code:
    if isinstance(left, s.Constant) and not isinstance(right, s.Constant):
        left, right = right, left
    shapes = values.shape(left), values.shape(right)
    families = family(shapes[0]), family(shapes[1])
    is_literal = _is_literal(left)
    if isinstance(right, s.Constant) and not is_literal:
        variable = values.presence.variable(left)
        if (families[0] == "bool" and families[1] in ("bool", "null")) or (
            variable and tests_results(variable, right)
        ):
            truth = values.condition(left)
            if bool(right.value) != is_equal:
                return Code(f"not {truth.at_least(c.SIGN)}", c.NOT)
            return truth if as_condition else call("bool", truth.text)
        if right.value is None:
            operator = "is" if is_equal else "is not"
            return infix(values.value(left), operator, Code("None"), c.COMPARISON)
    kinds = {shape.kind for shape in shapes}
    is_inexact = "decimal" in kinds and bool(kinds & {"float", "number"})
    is_comparable = families[0] == families[1] in _SCALARS and not is_literal
    if is_comparable and (not is_inexact or isinstance(right, s.Constant)):
        other = values.to(right, t.DECIMAL) if is_inexact else values.value(right)
        operator = "==" if is_equal else "!="
        return infix(values.value(left), operator, other, c.COMPARISON)
    same = call("equal", values.value(left).text, values.value(right).text)
    return same if is_equal else Code(f"not {same.text}", c.NOT)


def _is_literal(expression: s.Expression) -> bool:
    if isinstance(expression, s.Unary):
        return _is_literal(expression.operand)
    return isinstance(expression, (s.Constant, s.ListOf, s.MapOf))
