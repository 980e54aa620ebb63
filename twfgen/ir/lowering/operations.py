"""Lowers operators and built-in functions."""

from twfgen import ir
from twfgen.analysis.program import BuiltInCall
from twfgen.analysis.scopes.free_names import tests_results
from twfgen.ir.lowering.coercion import NULL, empty_value
from twfgen.ir.lowering.values import Use, Values, intrinsic
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins import BUILT_INS
from twfgen.language.types import Type, family
from twfgen.parser import syntax as s

_SCALARS = ("string", "number", "duration", "time", "bytes")


def _computable(values: Values, type_: Type) -> Type:
    shape = values.program.shape(type_).present()
    return t.NUMBER if shape.kind == "any" else shape


def _nonzero(values: Values, expression: s.Expression, wanted: Type) -> ir.Expression:
    value = values.to(expression, wanted)
    if isinstance(expression, s.Constant) and expression.value:
        return value
    return ir.Check(value.type, value, "nonzero", values.label(expression))


def operation(values: Values, expression: s.Expression, use: Use) -> ir.Expression:
    if known := values.program.built_ins.get(expression):
        return _built_in(values, known, values.types[expression], use != "items")
    assert isinstance(expression, s.Unary | s.Binary)
    if isinstance(expression, s.Unary):
        return _unary(values, expression)
    left, operator, right = expression.left, expression.operator, expression.right
    if operator in operators.EQUALITIES:
        return equality(values, left, right, operator == "==", use == "truth")
    if operator in ("in", "not in"):
        return _membership(values, expression)
    type_, label = values.types[expression], values.label(expression)
    shapes, own = (values.shape(left), values.shape(right)), values.shape(expression)
    if operator in operators.ORDERINGS:
        first, second = operators.ordering(*shapes)
        if first.kind == "any":
            sides = values.value(left), values.value(right)
            return ir.Compare(type_, operator, *sides, True, label)
        return ir.Compare(
            type_, operator, values.to(left, first), values.to(right, second)
        )
    first, second, result = operators.arithmetic(
        operator, *shapes, own.kind == "decimal"
    )
    if result.kind == "any" or (first is t.STRING and own.kind == "any"):
        sides = values.value(left, use == "kept"), values.value(right, use == "kept")
        return ir.Arithmetic(type_, "+", *sides, True, label)
    if result.kind == "string":
        return ir.Arithmetic(type_, "+", values.text(left), values.text(right))
    first_value = values.to(left, first)
    divides = operator in "/%"
    last = _nonzero(values, right, second) if divides else values.to(right, second)
    return ir.Arithmetic(type_, operator, first_value, last)


def _unary(values: Values, unary: s.Unary) -> ir.Expression:
    type_, inner = values.types[unary], unary.operand
    if unary.operator == "not":
        return ir.Not(type_, values.condition(inner))
    wanted = _computable(values, type_)
    if isinstance(inner, s.Unary) and inner.operator == "-":
        return values.to(inner.operand, wanted)
    return ir.Negate(type_, values.to(inner, wanted))


def _membership(values: Values, binary: s.Binary) -> ir.Expression:
    item, holder = values.shape(binary.left), values.shape(binary.right)
    held = holder.item if holder.kind == "list" else t.STRING
    left, label = values.value(binary.left), values.label(binary.right)
    if (
        holder.kind in ("list", "map", "string")
        and item.kind == held.kind in ("string", "int")
        and not (holder.kind == "string" and values.types[binary.left].null)
    ):
        return ir.Compare(t.BOOL, binary.operator, left, values.present(binary.right))
    right = values.value(binary.right)
    return ir.Compare(t.BOOL, binary.operator, left, right, True, label)


def equality(
    values: Values,
    left: s.Expression,
    right: s.Expression,
    is_equal: bool,
    as_condition: bool = False,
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
            return truth if as_condition else intrinsic("truth", t.BOOL, truth)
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


def _built_in(
    values: Values, call: BuiltInCall, type_: Type, as_list: bool
) -> ir.Expression:
    name, given = call
    function = BUILT_INS["workflow.id" if name == "workflow_id" else name]
    arguments: list[ir.Expression]
    if function.result:
        pairs = zip(given, function.parameters, strict=True)
        arguments = [
            values.text(each) if wanted == t.STRING else values.to(each, wanted)
            for each, wanted in pairs
        ]
    elif name == "len":
        if values.shape(given[0]).kind not in ("list", "map", "string", "bytes"):
            value, label = values.value(given[0]), values.label(given[0])
            return intrinsic("dynamic_len", type_, value, label=label)
        arguments = [values.present(given[0])]
    elif name == "range":
        arguments = [values.to(each, t.INT) for each in given[:2]]
        arguments += (_nonzero(values, step, t.INT) for step in given[2:])
        numbers = ir.CallBuiltIn(type_, function, tuple(arguments))
        return intrinsic("list", type_, numbers) if as_list else numbers
    elif name == "abs" or len(given) > 1:
        arguments = [values.to(each, _computable(values, type_)) for each in given]
    else:
        item = _computable(values, type_)
        arguments = [values.to(given[0], t.list_of(item))]
        if name != "sum":
            items, label = arguments[0], values.label(given[0])
            arguments = [ir.Check(items.type, items, "nonempty", label)]
        elif item.kind in ("decimal", "duration"):
            arguments.append(empty_value(values.program, item))
    return ir.CallBuiltIn(type_, function, tuple(arguments))
