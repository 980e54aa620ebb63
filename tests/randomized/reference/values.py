"""Expressions. A record is a dict, and every value is copied when it is stored."""

import operator
import re
from decimal import Decimal

from twfgen.parser import syntax as s

HOLE = re.compile(r"(?<![{\\]){(\w+(?:\.\w+)*)}(?!})")

_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
FUNCTIONS = {
    "abs": abs,
    "append": lambda items, item: [*items, item],
    "len": len,
    "max": max,
    "min": min,
    "range": lambda *bounds: list(range(*bounds)),
    "sum": sum,
}


class Unspecified(Exception):
    """The language leaves open what happens from here on."""


class Failure(Exception):
    """What a call or a run fails with, and the value that `catch` binds."""

    def __init__(self, type, message=None, detail=None):
        self.type, self.message, self.detail = type, message, detail


class Results(list):
    """What a name that the passes of a fan-out bind holds after it."""

    routine = None
    """The only one that may read it."""
    is_of_catch = False


def copy(value):
    if isinstance(value, list):
        return [copy(item) for item in value]
    if isinstance(value, dict):
        return {name: copy(field) for name, field in value.items()}
    return value


def received(value, declared):
    """The value of a payload that has a declared type."""
    if declared.name == "decimal":
        return Decimal(value)
    if declared.name == "list":
        return [received(item, declared.arguments[0]) for item in value or []]
    return copy(value)


def is_true(value):
    if isinstance(value, Results):
        return any(
            (
                is_true(item)
                if isinstance(item, Results)
                else item is not None and item is not False
            )
            for item in value
        )
    return bool(value)


def evaluate(expression, scope):
    match expression:
        case s.Constant(value=str(text)) | s.Template(text=text):
            filled = HOLE.sub(lambda hole: _text(_path(hole[1], scope)), text)
            return filled.replace("\\{", "{")
        case s.Constant():
            return expression.value
        case s.Name():
            return scope.get(expression.name)
        case s.Field():
            return _field(evaluate(expression.base, scope), expression.name)
        case s.Index():
            items, at = evaluate(expression.base, scope), evaluate(
                expression.index, scope
            )
            if at >= len(items):
                raise Unspecified("the error that an index out of range gives")
            return items[at]
        case s.ListOf():
            return [evaluate(item, scope) for item in expression.items]
        case s.Construct():
            return {n: evaluate(e, scope) for n, e in expression.fields.items()}
        case s.Unary(operator="not"):
            return not is_true(evaluate(expression.operand, scope))
        case s.Binary(operator="and" | "or"):
            left = is_true(evaluate(expression.left, scope))
            if left == (expression.operator == "or"):
                return left
            return is_true(evaluate(expression.right, scope))
        case s.Binary():
            left = evaluate(expression.left, scope)
            return _binary(expression.operator, left, evaluate(expression.right, scope))
        case s.Apply(function=s.Name(name=name)):
            return FUNCTIONS[name](*arguments(expression.arguments, scope))
    raise NotImplementedError(expression)


def arguments(given, scope):
    values = [copy(evaluate(each.value, scope)) for each in given]
    if None in values:
        raise Unspecified("the error that a null argument gives")
    return values


def _path(path, scope):
    name, *fields = path.split(".")
    value = scope.get(name)
    for field in fields:
        value = _field(value, field)
    return value


def _field(base, name):
    if isinstance(base, dict):
        return base.get(name)
    if isinstance(base, Failure) and getattr(base, name) is not None:
        return getattr(base, name)
    raise Unspecified(f"the {name} of {base!r}")


def _text(value):
    if type(value) not in (str, int, Decimal):
        raise Unspecified(f"the text of {value!r}")
    return str(value)


def _binary(sign, left, right):
    if sign in ("==", "!="):
        if isinstance(left, Results) and left.is_of_catch and not is_true(left):
            left = None
        return (left == right) == (sign == "==")
    if left is None or right is None:
        raise Unspecified("the error that computing with null gives")
    if sign == "in":
        return left in right
    if sign == "+" and isinstance(left, str):
        return left + _text(right)
    if sign == "+" and isinstance(left, list):
        return left + (right if isinstance(right, list) else [right])
    return _OPERATORS[sign](_number(left), _number(right))


def _number(value):
    """A decimal in a record is still the string that it travelled as."""
    return Decimal(value) if isinstance(value, str) else value
