"""Builds the nodes of expressions and types. Each function is an alias in grammar.lark."""

from copy import deepcopy
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeVar

from twfgen.diagnostics import Position
from twfgen.language.durations import MILLISECONDS, milliseconds_in
from twfgen.node import find
from twfgen.parser import limits, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax
from twfgen.parser.strings import unquote

T = TypeVar("T")
Expressions = tuple[s.Expression, ...]
Clauses = tuple[s.ForClause, ...]
Entries = tuple[tuple[s.Expression, s.Expression | None], ...]

_OPERATORS = {"&&": "and", "||": "or", "===": "==", "!==": "!="}
_OPERATORS |= {"is": "==", "is not": "!="}
_LISTS = ("list", "array", "slice", "set", "sequence")
_MAPS = ("map", "dict", "record", "mapping")
_GO_TYPES = {
    "time.Time": "time",
    "time.Duration": "duration",
    "decimal.Decimal": "decimal",
    "interface": "any",
}
BUILT_IN_TYPES = ("list", "List", "map", "Map", "dict", "interface", "byte")
"""Names that the parser itself gives a meaning."""


def items(at: Position, *items: T) -> tuple[T, ...]:
    return items


# Atoms


def string(at: Position, literal: str) -> s.Constant:
    return s.Constant(at, unquote(literal))


def number(at: Position, *sign_and_digits: str) -> s.Constant:
    text = "".join(sign_and_digits)
    limits.NUMBER_DIGITS.check(len(text), at)
    whole = text.lstrip("-").replace("_", "").isdigit()
    return s.Constant(at, int(text) if whole else Decimal(text))


def duration(at: Position, text: str) -> s.Constant:
    milliseconds = milliseconds_in(text)
    limits.DURATION_DAYS.check(milliseconds / MILLISECONDS["d"], at)
    return s.Constant(at, timedelta(microseconds=round(milliseconds * 1000)))


def boolean(at: Position, word: str) -> s.Constant:
    return s.Constant(at, word.lower() == "true")


def null(at: Position) -> s.Constant:
    return s.Constant(at, None)


# Collections and records


def typed_list(at: Position, _: str, items: Expressions = ()) -> s.ListOf:
    return s.ListOf(at, items)


def tuple_of(at: Position, head: s.Expression, rest: Expressions) -> s.ListOf:
    return s.ListOf(at, (head, *rest), in_parentheses=True)


def values(at: Position, *items: s.Expression) -> Expressions:
    """`a, b` whether or not it was written in parentheses."""
    match items:
        case [s.ListOf(in_parentheses=True) as listed]:
            return listed.items
    return items


def map_of(at: Position, entries: Entries) -> s.MapOf:
    pairs = []
    for key, value in entries:
        if isinstance(key, s.Name) or (isinstance(key, s.Field) and value is None):
            key, value = s.Constant(key.at, key.name), value or key
        elif value is None:
            raise BadSyntax(key.at, "this entry of a map has no key")
        pairs.append((key, value))
    return s.MapOf(at, tuple(pairs))


def typed_map(
    at: Position, base: s.Expression, _: s.Expression, item: str, entries: Entries
) -> s.MapOf:
    if not (isinstance(base, s.Name) and base.name == "map"):
        raise BadSyntax(at, f"unexpected `{item}`")
    return map_of(at, entries)


def construct(at: Position, base: s.Expression, entries: Entries) -> s.Construct:
    package = base.base if isinstance(base, s.Field) else base
    if not (isinstance(base, (s.Name, s.Field)) and isinstance(package, s.Name)):
        raise BadSyntax(at, "only the name of a type can stand before `{`")
    written = {_field_name(key) for key, value in entries if value is not None}
    fields: dict[str, s.Expression] = {}
    numbered = []
    for key, value in entries:
        if value is None:
            name, value = _unused(_implied_name(key), written), key
            written.add(name)
            numbered += [name] * (name != _implied_name(key))
        elif (name := _field_name(key)) in fields:
            raise BadSyntax(key.at, f"the field `{name}` is given twice")
        fields[name] = value
    return s.Construct(at, base.name, fields, tuple(numbered))


def for_clause(
    at: Position, names: tuple[s.Name, ...], items: s.Expression, *tests: s.Expression
) -> s.ForClause:
    limits.CHAINED_OPERATORS.check(len(tests), at)
    return s.ForClause(at, names, items, tests)


def map_comprehension(
    at: Position, key: s.Expression | None, value: s.Expression, clauses: Clauses
) -> s.Comprehension:
    limits.LOOPS.check(len(clauses), at)
    return s.Comprehension(at, clauses, key, value)


def generator(at: Position, value: s.Expression, clauses: Clauses) -> s.Comprehension:
    return map_comprehension(at, None, value, clauses)


# Operations


def optional_field(at: Position, base: s.Expression, name: str) -> s.Field:
    return s.Field(at, base, name, is_optional=True)


def value_if(
    at: Position, then: s.Expression, test: s.Expression, otherwise: s.Expression
) -> s.Ternary:
    return s.Ternary(at, test, then, otherwise)


def lone_argument(at: Position, value: s.Expression) -> tuple[s.Argument]:
    return (s.Argument(None, value),)


def argument(at: Position, name: str | None, value: s.Expression) -> s.Argument:
    return s.Argument(name, value)


def words(at: Position, *parts: str) -> str:
    return " ".join(parts)


def unary(at: Position, operator: str, operand: s.Expression) -> s.Unary:
    return s.Unary(at, "-" if operator == "-" else "not", operand)


def binary(
    at: Position, left: s.Expression, operator: str, right: s.Expression
) -> s.Binary:
    return s.Binary(at, _OPERATORS.get(operator, operator), left, right)


def between(at: Position, *parts: Any) -> s.Binary:
    """`a < b < c` is `a < b and b < c`, if reading `b` twice does no harm."""
    low, below, middle, above, high = parts
    called = {getattr(call.function, "name", "") for call in find(s.Apply, middle)}
    if len([*find(s.Syntax, middle)]) > 12 or called - {"len"}:
        raise BadSyntax(at, "this chain of comparisons needs `and`")
    upper = binary(middle.at, deepcopy(middle), above, high)
    return s.Binary(at, "and", binary(at, low, below, middle), upper)


# Types


def named_type(at: Position, *names: str) -> s.TypeName:
    name = _GO_TYPES.get(".".join(names), names[-1])
    if name in ("list", "List"):
        return list_type(at, s.ANY_TYPE)
    return map_type(at) if name in ("dict", "Map") else s.TypeName(name)


def named_result(at: Position, _: str, type: s.TypeName) -> s.TypeName:
    return type


def unknown_type(at: Position, _: str) -> s.TypeName:
    return s.ANY_TYPE


def optional_type(at: Position, type: s.TypeName) -> s.TypeName:
    return type._replace(optional=True)


def list_type(at: Position, item: s.TypeName) -> s.TypeName:
    return s.TypeName("bytes") if item.name == "byte" else _of(at, "list", item)


def map_type(
    at: Position, key: s.TypeName = s.ANY_TYPE, value: s.TypeName = s.ANY_TYPE
) -> s.TypeName:
    is_text = key.name in ("string", "str", "any")
    return _of(at, "map", value)._replace(key="" if is_text else key.name)


def generic_type(
    at: Position, named: s.TypeName, arguments: tuple[s.TypeName, ...]
) -> s.TypeName:
    family = named.name.lower()
    if family in _LISTS and len(arguments) == 1:
        return list_type(at, arguments[0])
    if family in _MAPS and len(arguments) == 2:
        return map_type(at, *arguments)
    if family in ("optional", "option") and len(arguments) == 1:
        return optional_type(at, arguments[0])
    return s.ANY_TYPE if family == "tuple" else named


def _of(at: Position, container: str, item: s.TypeName) -> s.TypeName:
    inner, depth = item, 1
    while inner.arguments:
        inner, depth = inner.arguments[0], depth + 1
    limits.TYPE_DEPTH.check(depth, at)
    return s.TypeName(container, (item,))


def _field_name(key: s.Expression) -> str:
    if isinstance(key, s.Name):
        return key.name
    if isinstance(key, s.Constant) and isinstance(key.value, str) and key.value:
        return key.value
    raise BadSyntax(key.at, "a field needs a plain name")


def _implied_name(entry: s.Expression) -> str:
    if isinstance(entry, (s.Name, s.Field)):
        return entry.name
    return "message" if is_text(entry) else "value"


def _unused(name: str, taken: set[str]) -> str:
    """`R{a.id, b.id}` has the fields `id` and `id2`, so that neither value is lost."""
    candidate, number = name, 1
    while candidate in taken:
        number = number + 1 if number < 9 else max(number + 1, len(taken))
        candidate = f"{name}{number}"
    return candidate


def is_text(value: s.Expression) -> bool:
    if isinstance(value, s.Binary) and value.operator == "+":
        return is_text(value.right) or is_text(value.left)
    return walk.is_string(value)
