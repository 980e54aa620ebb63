"""Builds the nodes of expressions and types. Each method is an alias in grammar.lark."""

import re
from collections.abc import Sequence
from copy import deepcopy
from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from twfgen.diagnostics import Position
from twfgen.parser import limits, walk
from twfgen.parser import syntax as s
from twfgen.parser.lalr import Mismatch
from twfgen.parser.refusal import too_large
from twfgen.parser.strings import interpolated, unquote

T = TypeVar("T")
Entry = tuple[s.Expression, s.Expression | None]

_OPERATORS = {"&&": "and", "||": "or", "===": "==", "!==": "!="}
_DURATION_PART = re.compile(r"([0-9.]+)([a-z]+)")
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_LONGEST_DAYS = 3_650_000
_ANY = s.TypeName("any")
_LISTS = ("list", "array", "slice", "set", "sequence")
_MAPS = ("map", "dict", "record", "mapping")
_GO_TYPES = {
    "time.Time": "time",
    "time.Duration": "duration",
    "decimal.Decimal": "decimal",
    "interface": "any",
}


class ExpressionBuilder:
    def __init__(self) -> None:
        self._last_tuple: s.ListOf | None = None
        self.interpolates = False
        """Whether the line is one that runs, and so has variables."""

    # Lists of things

    def first(self, at: Position, item: T) -> list[T]:
        return [item]

    def more(self, at: Position, items: list[T], item: T) -> list[T]:
        items.append(item)
        return items

    def items(self, at: Position, items: Sequence[T] = ()) -> tuple[T, ...]:
        return tuple(items)

    def pair(self, at: Position, key: T, value: object = None) -> tuple[T, object]:
        return key, value

    def second(self, at: Position, _: object, item: T) -> T:
        return item

    def nothing(self, at: Position) -> None:
        return None

    # Atoms

    name = s.Name
    prose = s.Prose

    def string(self, at: Position, literal: str) -> s.Constant | s.Template:
        if self.interpolates and "{" in literal:
            return interpolated(at, literal)
        return s.Constant(at, unquote(literal))

    def number(self, at: Position, text: str) -> s.Constant:
        if len(text) > limits.NUMBER_DIGITS:
            raise too_large(
                at, "this number has too many digits", limits.NUMBER_DIGITS, "quote it"
            )
        whole = text.replace("_", "").isdigit()
        return s.Constant(at, int(text) if whole else Decimal(text))

    def negative_number(self, at: Position, text: str) -> s.Constant:
        value = self.number(at, text).value
        assert isinstance(value, (int, Decimal))
        return s.Constant(at, -value)

    def duration(self, at: Position, text: str) -> s.Constant:
        milliseconds = sum(
            Decimal(number) * _MILLISECONDS[unit]
            for number, unit in _DURATION_PART.findall(text)
        )
        if milliseconds > _LONGEST_DAYS * _MILLISECONDS["d"]:
            raise too_large(
                at, "this duration has too many days", _LONGEST_DAYS, "shorten it"
            )
        return s.Constant(at, timedelta(microseconds=round(milliseconds * 1000)))

    def true(self, at: Position) -> s.Constant:
        return s.Constant(at, True)

    def false(self, at: Position) -> s.Constant:
        return s.Constant(at, False)

    def null(self, at: Position) -> s.Constant:
        return s.Constant(at, None)

    # Collections and records

    def list_of(self, at: Position, items: Sequence[s.Expression] = ()) -> s.ListOf:
        return s.ListOf(at, tuple(items))

    def typed_list(
        self, at: Position, _: str, items: Sequence[s.Expression] = ()
    ) -> s.ListOf:
        return self.list_of(at, items)

    def tuple_of(
        self, at: Position, head: s.Expression, rest: list[s.Expression]
    ) -> s.ListOf:
        self._last_tuple = s.ListOf(at, (head, *rest))
        return self._last_tuple

    def _spread(self, items: Sequence[s.Expression]) -> tuple[s.Expression, ...]:
        """`a, b` whether or not it was written in parentheses."""
        if len(items) == 1 and self._last_tuple is items[0]:
            return self._last_tuple.items
        return tuple(items)

    def map_of(self, at: Position, entries: Sequence[Entry]) -> s.MapOf:
        pairs = []
        for key, value in entries:
            if value is None:
                if not isinstance(key, (s.Name, s.Field)):
                    raise Mismatch(key.at, "this entry of a map has no key")
                value = key
                key = s.Constant(key.at, key.name)
            elif isinstance(key, s.Name):
                key = s.Constant(key.at, key.name)
            pairs.append((key, value))
        return s.MapOf(at, tuple(pairs))

    def typed_map(
        self,
        at: Position,
        base: s.Expression,
        key_type: s.Expression,
        value_type: str,
        entries: Sequence[Entry],
    ) -> s.MapOf:
        if not (isinstance(base, s.Name) and base.name == "map"):
            raise Mismatch(at, f"unexpected `{value_type}`")
        return self.map_of(at, entries)

    def construct(
        self, at: Position, base: s.Expression, entries: Sequence[Entry]
    ) -> s.Construct:
        if not isinstance(base, (s.Name, s.Field)) or (
            isinstance(base, s.Field) and not isinstance(base.base, s.Name)
        ):
            raise Mismatch(at, "only the name of a type can stand before `{`")
        written = {_field_name(key) for key, value in entries if value is not None}
        fields: dict[str, s.Expression] = {}
        numbered = []
        for key, value in entries:
            if value is None:
                name, value = _unused(_implied_name(key), written), key
                written.add(name)
                numbered += [name] * (name != _implied_name(key))
            elif (name := _field_name(key)) in fields:
                raise Mismatch(key.at, f"the field `{name}` is given twice")
            fields[name] = value
        return s.Construct(at, base.name, fields, tuple(numbered))

    # Operations

    field = s.Field
    index = s.Index
    apply = s.Apply

    def positional(self, at: Position, value: s.Expression) -> s.Argument:
        return s.Argument(None, value)

    def by_name(self, at: Position, name: str, value: s.Expression) -> s.Argument:
        return s.Argument(name, value)

    def minus(self, at: Position, operand: s.Expression) -> s.Unary:
        return s.Unary(at, "-", operand)

    def not_(self, at: Position, operand: s.Expression) -> s.Unary:
        return s.Unary(at, "not", operand)

    def binary(
        self, at: Position, left: s.Expression, operator: str, right: s.Expression
    ) -> s.Binary:
        return s.Binary(at, _OPERATORS.get(operator, operator), left, right)

    def between(
        self,
        at: Position,
        low: s.Expression,
        below: str,
        middle: s.Expression,
        above: str,
        high: s.Expression,
    ) -> s.Binary:
        """`a < b < c` is `a < b and b < c`, if reading `b` twice does no harm."""
        parts = list(walk.subexpressions(middle))
        calls = [part.function for part in parts if isinstance(part, s.Apply)]
        if len(parts) > 12 or any(getattr(f, "name", "") != "len" for f in calls):
            raise Mismatch(at, "this chain of comparisons needs `and`")
        upper = self.binary(middle.at, copied(middle), above, high)
        return s.Binary(at, "and", self.binary(at, low, below, middle), upper)

    def not_in(self, at: Position, left: s.Expression, right: s.Expression) -> s.Binary:
        return s.Binary(at, "not in", left, right)

    def is_(self, at: Position, left: s.Expression, null: s.Constant) -> s.Binary:
        return s.Binary(at, "==", left, null)

    def is_not(self, at: Position, left: s.Expression, null: s.Constant) -> s.Binary:
        return s.Binary(at, "!=", left, null)

    # Types

    def named_type(self, at: Position, names: list[str]) -> s.TypeName:
        name = _GO_TYPES.get(".".join(names), names[-1])
        if name in ("list", "List"):
            return self.list_type(at, _ANY)
        return self.map_type(at) if name in ("dict", "Map") else s.TypeName(name)

    def unknown_type(self, at: Position, _: str) -> s.TypeName:
        return _ANY

    def optional_type(self, at: Position, type: s.TypeName) -> s.TypeName:
        return type._replace(optional=True)

    def list_type(self, at: Position, item: s.TypeName) -> s.TypeName:
        return s.TypeName("bytes") if item.name == "byte" else _of(at, "list", item)

    def list_of_named_type(self, at: Position, names: list[str]) -> s.TypeName:
        return self.list_type(at, self.named_type(at, names))

    def map_type(
        self, at: Position, key: s.TypeName = _ANY, value: s.TypeName = _ANY
    ) -> s.TypeName:
        return _of(at, "map", value)

    def generic_type(
        self, at: Position, names: list[str], arguments: list[s.TypeName]
    ) -> s.TypeName:
        family = names[-1].lower()
        if family in _LISTS and len(arguments) == 1:
            return self.list_type(at, arguments[0])
        if family in _MAPS and len(arguments) == 2:
            return self.map_type(at, *arguments)
        if family in ("optional", "option") and len(arguments) == 1:
            return self.optional_type(at, arguments[0])
        return _ANY if family == "tuple" else s.TypeName(names[-1])


def copied(expression: s.Expression) -> s.Expression:
    if isinstance(expression, s.Name):
        return s.Name(expression.at, expression.name)
    return deepcopy(expression)


class DepthGauge:
    """Refuses an expression as soon as it is too deep for the passes that recurse."""

    _STEP = limits.CHAINED_OPERATORS // limits.EXPRESSION_DEPTH

    def __init__(self) -> None:
        self._depths: dict[s.Expression, int] = {}

    def __call__(self, built: object) -> None:
        if not isinstance(built, s.Expression):
            return
        chained = isinstance(built, s.Binary)
        below = [self._depths.get(operand, 0) for operand in walk.operands(built)]
        if chained:
            depth = max(below[0] + 1, below[1] and below[1] + self._STEP)
        else:
            depth = max(below) + self._STEP if below else 0
        self._depths[built] = depth
        if depth > limits.CHAINED_OPERATORS:
            what, limit = (
                ("chains too many operators", limits.CHAINED_OPERATORS)
                if chained
                else ("is nested too deeply", limits.EXPRESSION_DEPTH)
            )
            remedy = "assign a part to a variable first"
            raise too_large(built.at, f"this expression {what}", limit, remedy)


def _of(at: Position, container: str, item: s.TypeName) -> s.TypeName:
    inner, depth = item, 1
    while inner.arguments:
        inner, depth = inner.arguments[0], depth + 1
    if depth > limits.BRACKETS:
        raise too_large(
            at, "this type is nested too deeply", limits.BRACKETS, "name a part of it"
        )
    return s.TypeName(container, (item,))


def _field_name(key: s.Expression) -> str:
    if isinstance(key, s.Name):
        return key.name
    if isinstance(key, s.Constant) and isinstance(key.value, str) and key.value:
        return key.value
    raise Mismatch(key.at, "a field needs a plain name")


def _implied_name(entry: s.Expression) -> str:
    if isinstance(entry, (s.Name, s.Field)):
        return entry.name
    return "message" if _is_text(entry) else "value"


def _unused(name: str, taken: set[str]) -> str:
    """`R{a.id, b.id}` has the fields `id` and `id2`, so that neither value is lost."""
    candidate, number = name, 1
    while candidate in taken:
        number = number + 1 if number < 9 else max(number + 1, len(taken))
        candidate = f"{name}{number}"
    return candidate


def _is_text(value: s.Expression) -> bool:
    if isinstance(value, s.Binary) and value.operator == "+":
        return _is_text(value.right) or _is_text(value.left)
    return walk.is_string(value)
