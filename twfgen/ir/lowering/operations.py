"""Lowers operators, and hands on the other expressions that compute."""

from twfgen import ir
from twfgen.analysis.scopes.free_names import tests_results
from twfgen.analysis.types.differences import subtracts_unknowns
from twfgen.ir.lowering import choices
from twfgen.ir.lowering.built_in_calls import built_in_call, sliced
from twfgen.ir.lowering.coercion import NULL, intrinsic, required
from twfgen.ir.lowering.loops import comprehension
from twfgen.ir.lowering.values import Values
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.types import Type, family
from twfgen.node import find, walk
from twfgen.parser import syntax as s

_SCALARS = ("string", "number", "duration", "time", "date", "uuid", "bytes")
_SAFE_EXPONENTS = range(1, 10)
"""Python's own `**` cannot fail with these on an int or a decimal."""


def operation(
    values: Values, expression: s.Expression, type_: Type, keep: bool
) -> ir.Expression:
    if link := values.optional_link(expression):
        return choices.optional_chain(values, expression, link, keep)
    if call := values.program.built_ins.get(expression):
        if call.function.is_membership:
            return _membership(values, call.arguments[1], "in", call.arguments[0])
        return built_in_call(values, call, type_)
    match expression:
        case s.Slice():
            return sliced(values, expression, type_)
        case s.Comprehension():
            return comprehension(values, expression, type_, keep)
        case s.Ternary():
            return choices.ternary(values, expression, type_, keep)
        case s.Unary(operator="not"):
            return ir.Not(type_, values.condition(expression.operand))
        case s.Unary(operand=s.Unary(operator="-", operand=twice_negated)):
            return values.to(twice_negated, values.computable(type_))
        case s.Unary(operand=operand):
            return ir.Negate(type_, values.to(operand, values.computable(type_)))
    assert isinstance(expression, s.Binary)
    left, operator, right = expression.left, expression.operator, expression.right
    if operator == "??":
        return choices.or_else(values, expression, type_, keep)
    if operator in operators.EQUALITIES:
        return equality(values, left, right, operator == "==")
    if operator in ("in", "not in"):
        return _membership(values, left, operator, right)
    return _arithmetic_or_ordering(values, expression, type_, keep)


def _arithmetic_or_ordering(
    values: Values, binary: s.Binary, type_: Type, keep: bool
) -> ir.Expression:
    left, operator, right = binary.left, binary.operator, binary.right
    own, label = values.shape(binary).kind, values.label(binary)
    first, second, result = operators.operand_types(
        operator, values.shape(left), values.shape(right), own == "decimal"
    )
    node = ir.Compare if operator in operators.ORDERINGS else ir.Arithmetic
    is_dynamic = first.kind == "any" or (result.kind, own) == ("string", "any")
    if is_dynamic or subtracts_unknowns(values.program, binary):
        keep &= operator == "+"
        sides = values.value(left, keep), values.value(right, keep)
        return node(type_, operator, *sides, True, label)
    if result.kind == "string":
        return node(type_, operator, values.text(left), values.text(right))
    one, other = values.to(left, first), values.to(right, second)
    if operator in operators.DIVISIONS:
        other = required(other, "nonzero", values.label(right))
    if operator == "//" and result.kind == "decimal":
        return intrinsic("quotient", type_, one, other, label=label)
    if (operator, result.kind) == ("*", "duration") and _holds_a_power(binary):
        return intrinsic("scaled_duration", type_, one, other, label=label)
    if operator == "**":
        exponent = other.value if isinstance(other, ir.Const) else None
        is_exact = first.kind in ("int", "decimal") and second.kind == "int"
        is_exact &= not _holds_a_power(left)
        if not (is_exact and exponent in _SAFE_EXPONENTS):
            name = "whole_power" if own == "int" else "power"
            return intrinsic(name, type_, one, other, label=label)
    is_from_data = any(
        isinstance(e, (ir.Load, ir.CallHelper)) for e in walk(one, other)
    )
    if result.kind == "date" or (result.kind == "time" and is_from_data):
        day = left if first.kind == result.kind else right
        return node(type_, operator, one, other, label=values.label(day))
    return node(type_, operator, one, other)


def _holds_a_power(expression: s.Expression) -> bool:
    return any(each.operator == "**" for each in find(s.Binary, expression))


def _are_alike(one: Type, other: Type) -> bool:
    """Whether Python and mypy both compare values of these shapes as the design does."""
    if one.kind == other.kind == "enum":
        return one.name == other.name
    return family(one) == family(other) in _SCALARS


def _membership(
    values: Values, sought: s.Expression, operator: str, among: s.Expression
) -> ir.Expression:
    item, holder = values.shape(sought), values.shape(among)
    held = values.program.shape(holder.item) if holder.kind == "list" else t.STRING
    may_be_null = values.program.types[sought].null
    is_text = item.kind == "uuid" and held.kind == "string" and not may_be_null
    left = values.text(sought) if is_text else values.value(sought)
    is_exact = family(item) != "number" or item.kind == held.kind == "int"
    if (
        holder.kind in ("list", "map", "string")
        and (is_text or (_are_alike(item, held) and is_exact))
        and not (holder.kind == "string" and may_be_null)
    ):
        return ir.Compare(t.BOOL, operator, left, values.present(among))
    right = values.value(among)
    return ir.Compare(t.BOOL, operator, left, right, True, values.label(among))


def equality(
    values: Values, left: s.Expression, right: s.Expression, is_equal: bool
) -> ir.Expression:
    if isinstance(left, s.Constant) and not isinstance(right, s.Constant):
        left, right = right, left
    shapes = values.shape(left), values.shape(right)
    families = family(shapes[0]), family(shapes[1])
    is_literal = _is_literal(left)
    if isinstance(right, s.Constant) and not is_literal:
        variable = values.variable(left)
        if (families[0] == "bool" and families[1] in ("bool", "null")) or (
            variable and tests_results(variable, right)
        ):
            truth = values.condition(left)
            if bool(right.value) != is_equal:
                return ir.Not(t.BOOL, truth)
            return intrinsic("truth", t.BOOL, truth)
        if right.value is None:
            operator = "is" if is_equal else "is not"
            return ir.Compare(t.BOOL, operator, values.value(left), NULL)
    kinds = {shape.kind for shape in shapes}
    if kinds == {"date", "time"}:
        sides = (values.to(each, t.TIME.or_null()) for each in (left, right))
        return ir.Compare(t.BOOL, "==" if is_equal else "!=", next(sides), next(sides))
    is_inexact = "decimal" in kinds and bool(kinds & {"float", "number"})
    is_comparable = _are_alike(*shapes) and not is_literal
    is_native = is_comparable and (not is_inexact or isinstance(right, s.Constant))
    first = values.value(left)
    second = (
        values.to(right, t.DECIMAL) if is_native and is_inexact else values.value(right)
    )
    return ir.Compare(t.BOOL, "==" if is_equal else "!=", first, second, not is_native)


def _is_literal(expression: s.Expression) -> bool:
    if isinstance(expression, s.Unary):
        return _is_literal(expression.operand)
    return isinstance(expression, (s.Constant, s.ListOf, s.MapOf))
