"""Expressions. A record is a dict, and every value is copied when it is stored."""

import operator
import re
from contextlib import suppress
from decimal import Decimal

from randomized.reference import built_ins
from randomized.reference.traces import failure_label
from twfgen.parser import syntax as s
from twfgen.parser import walk

HOLE = re.compile(r"(?<![{\\]){(\w+(?:\.\w+)*)}(?!})")

_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CHAINS = s.Field | s.Index | s.Slice | s.Apply


class Unspecified(Exception):
    """The language leaves open what happens from here on."""


class Failure(Exception):
    """What a call or a run fails with, and the value that `catch` binds."""

    def __init__(self, type, message=None, details=None):
        self.type, self.message, self.details = type, message, details

    def seen(self):
        return failure_label(self.type, self.message, self.details)


class _NullChain(Exception):
    """A `?.` has met null."""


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
            value = scope.get(expression.name)
            return value.holds() if hasattr(value, "holds") else value
        case s.ListOf():
            return [evaluate(item, scope) for item in expression.items]
        case s.MapOf():
            return {
                evaluate(k, scope): evaluate(v, scope) for k, v in expression.entries
            }
        case s.Construct():
            fields = {n: evaluate(e, scope) for n, e in expression.fields.items()}
            return scope.run.declared.typed(fields, s.TypeName(expression.type_name))
        case s.Comprehension():
            scopes = list(_passes(expression.clauses, scope))
            values = [evaluate(expression.value, each) for each in scopes]
            if not expression.key:
                return values
            keys = [evaluate(expression.key, each) for each in scopes]
            return dict(zip(keys, values, strict=True))
        case s.Ternary():
            holds = is_true(evaluate(expression.test, scope))
            return evaluate(expression.then if holds else expression.otherwise, scope)
        case s.Unary(operator="not"):
            return not is_true(evaluate(expression.operand, scope))
        case s.Unary():
            return -evaluate(expression.operand, scope)
        case s.Binary(operator="and" | "or"):
            left = is_true(evaluate(expression.left, scope))
            if left == (expression.operator == "or"):
                return left
            return is_true(evaluate(expression.right, scope))
        case s.Binary(operator="??"):
            left = evaluate(expression.left, scope)
            return evaluate(expression.right, scope) if left is None else left
        case s.Binary():
            left = evaluate(expression.left, scope)
            return _binary(expression.operator, left, evaluate(expression.right, scope))
    try:
        return _link(expression, scope)
    except _NullChain:
        return None


def _link(link, scope):
    """The value of a chain of fields, items and calls, up to this link."""
    match link:
        case s.Field():
            return _field(_base(link, scope), link.name)
        case s.Index():
            items, at = _base(link, scope), evaluate(link.index, scope)
            if not -len(items) <= at < len(items):
                raise Failure("InvalidValue")
            return items[at]
        case s.Slice():
            items, bounds = _base(link, scope), (link.start, link.stop, link.step)
            return items[slice(*(each and evaluate(each, scope) for each in bounds))]
        case s.Apply():
            return apply(link, scope)
    raise NotImplementedError(link)


def _base(link, scope):
    base = (_link if isinstance(link.base, _CHAINS) else evaluate)(link.base, scope)
    if base is None and getattr(link, "is_optional", False):
        raise _NullChain
    return base


def called(call):
    """The built-in that a call names, and its operands. A method's own comes first."""
    function, operands = call.function, [each.value for each in call.arguments]
    if isinstance(function, s.Field):
        owner = getattr(function.base, "name", None)
        is_qualifier = isinstance(function.base, s.Name) and (
            owner in built_ins.QUALIFIERS or function.name == "Println"
        )
        operands = operands if is_qualifier else [function.base, *operands]
    return built_ins.meant_by(function.name), operands


def apply(call, scope, is_statement=False):
    name, operands = called(call)
    if scope.run.knows(name):
        return scope.run.built_in(name, operands, scope)
    given = [_base(call.function, scope)] if len(operands) > len(call.arguments) else []
    given += [evaluate(each.value, scope) for each in call.arguments]
    if None in given and name != "log":
        raise Unspecified("the error that a null argument gives")
    function = built_ins.FUNCTIONS[name]
    is_change = name in built_ins.CHANGERS and (is_statement or name != "append")
    if is_change:
        given[1:] = map(copy, given[1:])
        function = list.append if name == "append" else function
    try:
        result = function(*given)
    except built_ins.BAD_VALUE:
        raise Failure("InvalidValue") from None
    if is_change:
        scope.changed(walk.root(operands[0]).name)
    return result


def perform(call, scope):
    with suppress(_NullChain):
        apply(call, scope, is_statement=True)


def rows(items, names):
    """The values of a loop's one or two variables, for each pass."""
    if len(names) == 1:
        return [{names[0]: item} for item in items]
    if isinstance(items, dict):
        items = items.items()
    elif not all(isinstance(item, tuple) for item in items):
        items = enumerate(items)
    return [dict(zip(names, pair, strict=True)) for pair in items]


def _passes(clauses, scope):
    if not clauses:
        yield scope
        return
    first, *others = clauses
    for row in rows(evaluate(first.items, scope), [each.name for each in first.names]):
        inner = scope.with_own(row)
        if all(is_true(evaluate(test, inner)) for test in first.tests):
            yield from _passes(others, inner)


def arguments(given, parameters, scope):
    values = [copy(evaluate(each.value, scope)) for each in given]
    for value, parameter in zip(values, parameters, strict=True):
        if value is None and not parameter.type.optional:
            raise Unspecified("the error that a null argument gives")
    return values


def as_failure(given, scope):
    """What `close fail` or `raise` fails with."""
    [reason] = [each.value for each in given]
    name = reason.name if isinstance(reason, s.Name) else ""
    if name[:1].isupper() and name not in scope.run.definitions:
        return Failure(name, name)
    value = evaluate(reason, scope)
    if isinstance(reason, s.Construct):
        return Failure(reason.type_name, value.get("message", reason.type_name), value)
    if isinstance(value, list):
        value = next(filter(None, value), None)
    if isinstance(value, Failure):
        return value
    if isinstance(value, str):
        return Failure("", value)
    raise Unspecified(f"failing with {value!r}")


def _path(path, scope):
    name, *fields = path.split(".")
    value = scope.get(name)
    for field in fields:
        value = _field(value, field)
    return value


def _field(base, name):
    if isinstance(base, dict):
        return base.get(name)
    if isinstance(base, list) and name == "length":
        return len(base)
    if isinstance(base, Failure) and (name, base.message) != ("message", None):
        return getattr(base, name)
    raise Unspecified(f"the {name} of {base!r}")


def _text(value):
    try:
        return built_ins.text_of(value)
    except NotImplementedError as reason:
        raise Unspecified(reason) from None


def _binary(sign, left, right):
    if sign in ("==", "!="):
        if isinstance(left, Results) and left.is_of_catch and not is_true(left):
            left = None
        return (left == right) == (sign == "==")
    if left is None or right is None:
        raise Unspecified("the error that computing with null gives")
    if sign in ("in", "not in"):
        return (left in right) == (sign == "in")
    if sign == "+" and isinstance(left, str):
        return left + _text(right)
    if sign == "+" and isinstance(left, list):
        return left + (right if isinstance(right, list) else [right])
    return _OPERATORS[sign](_number(left), _number(right))


def _number(value):
    """A decimal in a record is still the string that it travelled as."""
    return Decimal(value) if isinstance(value, str) else value
