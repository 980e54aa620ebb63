"""Lowers operators and built-in functions."""

from twfgen import ir
from twfgen.analysis.program import BuiltInCall
from twfgen.analysis.scopes.free_names import tests_results
from twfgen.ir.lowering.coercion import NULL, empty_value
from twfgen.ir.lowering.values import Values, intrinsic
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins import SIZED, Requirement, T
from twfgen.language.types import Type, family
from twfgen.parser import syntax as s

_SCALARS = ("string", "number", "duration", "time", "bytes")


def _computable(values: Values, type_: Type) -> Type:
    shape = values.program.shape(type_).present()
    return t.NUMBER if shape.kind == "any" else shape


def _checked(
    values: Values,
    operand: s.Expression,
    wanted: Type,
    that: Requirement | None,
) -> ir.Expression:
    value = values.to(operand, wanted)
    if not that or (isinstance(operand, s.Constant) and operand.value):
        return value
    return ir.Check(value.type, value, that, values.label(operand))


def operation(values: Values, expression: s.Expression, keep: bool) -> ir.Expression:
    type_ = values.program.types[expression]
    if known := values.program.built_ins.get(expression):
        return _built_in(values, known, type_)
    match expression:
        case s.Unary(operator="not"):
            return ir.Not(type_, values.condition(expression.operand))
        case s.Unary(operand=s.Unary(operator="-", operand=twice_negated)):
            return values.to(twice_negated, _computable(values, type_))
        case s.Unary(operand=operand):
            return ir.Negate(type_, values.to(operand, _computable(values, type_)))
    assert isinstance(expression, s.Binary)
    left, operator, right = expression.left, expression.operator, expression.right
    if operator in operators.EQUALITIES:
        return equality(values, left, right, operator == "==")
    if operator in ("in", "not in"):
        return _membership(values, expression)
    own = values.shape(expression).kind
    first, second, result = operators.operand_types(
        operator, values.shape(left), values.shape(right), own == "decimal"
    )
    node = ir.Compare if operator in operators.ORDERINGS else ir.Arithmetic
    if first.kind == "any" or (result.kind, own) == ("string", "any"):
        keep &= node is ir.Arithmetic
        sides = values.value(left, keep), values.value(right, keep)
        return node(type_, operator, *sides, True, values.label(expression))
    if result.kind == "string":
        return node(type_, operator, values.text(left), values.text(right))
    return node(
        type_,
        operator,
        values.to(left, first),
        _checked(values, right, second, "nonzero" if operator in "/%" else None),
    )


def _membership(values: Values, binary: s.Binary) -> ir.Expression:
    item, holder = values.shape(binary.left), values.shape(binary.right)
    held = holder.item if holder.kind == "list" else t.STRING
    left, label = values.value(binary.left), values.label(binary.right)
    if (
        holder.kind in ("list", "map", "string")
        and item.kind == held.kind in ("string", "int")
        and not (holder.kind == "string" and values.program.types[binary.left].null)
    ):
        return ir.Compare(t.BOOL, binary.operator, left, values.present(binary.right))
    right = values.value(binary.right)
    return ir.Compare(t.BOOL, binary.operator, left, right, True, label)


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
    is_inexact = "decimal" in kinds and bool(kinds & {"float", "number"})
    is_comparable = families[0] == families[1] in _SCALARS and not is_literal
    is_native = is_comparable and (not is_inexact or isinstance(right, s.Constant))
    first = values.value(left)
    second = (
        values.to(right, t.DECIMAL) if is_native and is_inexact else values.value(right)
    )
    return ir.Compare(t.BOOL, "==" if is_equal else "!=", first, second, not is_native)


def _is_literal(expression: s.Expression) -> bool:
    if isinstance(expression, s.Unary):
        return _is_literal(expression.operand)
    return isinstance(expression, s.Constant | s.ListOf | s.MapOf)


def _built_in(values: Values, call: BuiltInCall, type_: Type) -> ir.Expression:
    shapes = [values.shape(each) for each in call.arguments]
    function = call.function.overload_for(shapes)
    parameters = function.parameters_for(len(shapes))
    generics: dict[Type, Type] = {}

    def note(pattern: Type, actual: Type) -> None:
        if pattern.kind == "generic":
            generics.setdefault(pattern, actual)
        for pair in zip(
            pattern.items, values.program.shape(actual).items, strict=False
        ):
            note(*pair)

    def filled(pattern: Type) -> Type:
        if pattern.kind != "generic":
            return pattern._replace(items=tuple(map(filled, pattern.items)))
        actual = generics.get(pattern, t.ANY)
        return actual if pattern == T else _computable(values, actual)

    def argument(position: int, given: s.Expression) -> ir.Expression:
        wanted = parameters[position]
        if wanted == t.STRING:
            return values.text(given)
        if wanted == SIZED:
            return values.present(given)
        return _checked(values, given, filled(wanted), function.checks.get(position))

    # The result comes first, since its type holds those of all the arguments.
    for pair in zip((function.result, *parameters), (type_, *shapes), strict=True):
        note(*pair)
    arguments = [argument(*each) for each in enumerate(call.arguments)]
    if function.adds_up and filled(function.result).kind in ("decimal", "duration"):
        arguments.append(empty_value(values.program, filled(function.result)))
    label = values.label(call.arguments[0]) if function.can_fail else ""
    result = ir.CallBuiltIn(type_, function, tuple(arguments), label)
    return intrinsic("list", type_, result) if function.is_lazy else result
