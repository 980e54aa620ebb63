"""The syntax of expressions."""

from __future__ import annotations

from datetime import timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from twfgen.diagnostics import Position
from twfgen.node import Node


class Syntax(Node):
    at: Position


class Name(Syntax):
    name: str


class Constant(Syntax):
    """A number with a point is a Decimal, so that it stays exact if it meets one."""

    value: str | bool | int | Decimal | timedelta | None


class Field(Syntax):
    base: Expression
    name: str
    is_optional: bool = False
    """`a?.b`. If the base is null, so is the whole chain of fields, items and calls."""


class Index(Syntax):
    base: Expression
    index: Expression


class Slice(Syntax):
    base: Expression
    start: Expression | None
    stop: Expression | None
    step: Expression | None = None


class Argument(NamedTuple):
    name: str | None
    value: Expression


class Apply(Syntax):
    """`f(x)`, or a method call if `function` is a Field."""

    function: Expression
    arguments: tuple[Argument, ...]


class Construct(Syntax):
    """`R{a: x}`. Bare entries have been given their field names."""

    type_name: str
    fields: dict[str, Expression]
    numbered: tuple[str, ...] = ()
    """The fields of bare entries whose own name another entry had taken."""


class ListOf(Syntax):
    items: tuple[Expression, ...] = ()
    in_parentheses: bool = False


class MapOf(Syntax):
    """A key written as a bare name, `{a: 1}`, is a string Constant."""

    entries: tuple[tuple[Expression, Expression], ...]


class ForClause(Syntax):
    """`for a, b in items if test`. Its names are seen only in its comprehension."""

    names: tuple[Name, ...]
    items: Expression
    tests: tuple[Expression, ...] = ()


class Comprehension(Syntax):
    """Of a map if it has a `key`. One without brackets, as in `all(...)`, is of a list."""

    clauses: tuple[ForClause, ...]
    key: Expression | None
    value: Expression


class Ternary(Syntax):
    """`a if c else b` or `c ? a : b`."""

    test: Expression
    then: Expression
    otherwise: Expression


class Unary(Syntax):
    operator: Literal["-", "not"]
    operand: Expression


class Binary(Syntax):
    """`operator` is `??`, or Python's: + - * / // % ** == != < <= > >= and or in, not in."""

    operator: str
    left: Expression
    right: Expression


class Prose(Syntax):
    """Text that is no expression: a line, a condition, an argument or a right side."""

    text: str


class Template(Syntax):
    """A string with `{path}` holes. Each hole is a Name or a chain of Fields on one.

    In an expression, analysis makes text again of the holes that name no variable.
    """

    text: str
    parts: tuple[str | Expression, ...]


Expression = (
    Name
    | Constant
    | Field
    | Index
    | Slice
    | Apply
    | Construct
    | ListOf
    | MapOf
    | Comprehension
    | Ternary
    | Unary
    | Binary
    | Prose
    | Template
)
