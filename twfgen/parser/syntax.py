"""Syntax nodes. No node appears twice in a tree, so each can key a table of facts.

`Expression`, `Statement` and `Definition` are closed unions. A node's first line gives
the fields that have no default; the lines under it fill in the rest.
"""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, field
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from twfgen.diagnostics import Position
from twfgen.language.comments import Comments
from twfgen.node import Node, node


class Syntax(Node):
    at: Position


def _block() -> Any:
    """A field of statements, which walk.py descends into."""
    return field(default=(), metadata={"block": True})


# Expressions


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

# Options and directives


class Option(Syntax):
    """`value` is a nested block, or a Constant, a Name, a ListOf or a Template."""

    key: str
    value: Expression | tuple[Option, ...]


class Caught(Syntax):
    """`catch problem Declined, Expired`. With no `kinds` it catches every failure."""

    name: Name
    kinds: tuple[str, ...] = ()


class Schedule(Syntax):
    """`schedule nightly "0 3 * * *" Sweep("eu") zone: "Europe/Oslo" overlap: skip`."""

    name: str
    cron: str
    call: Call
    options: tuple[Option, ...] = ()


class Directive(Syntax):
    """`# twfgen: KIND VALUE`, for a kind in directives.py that sets no flag."""

    kind: str
    value: Call | Caught | Schedule | Expression | None
    text: str = ""
    """The value as it is written."""


def directive(owner: Statement | Definition, kind: str) -> Directive | None:
    """The first of that kind above a line."""
    return next((each for each in owner.directives if each.kind == kind), None)


# Things to wait for


class Call(Syntax):
    """A call of an activity, a workflow, or the operation `name` of a Nexus service."""

    kind: Literal["activity", "workflow", "nexus"]
    qualifier: str | None
    name: str
    arguments: tuple[Argument, ...]
    options: tuple[Option, ...] = ()
    detached: bool = False
    endpoint: Template | None = None
    service: str | None = None


class Timer(Syntax):
    duration: Expression


class Arrival(Syntax):
    kind: Literal["signal", "update"]
    name: str


# Statements


class _Statement(Syntax):
    _: KW_ONLY
    text: str = ""
    """The statement's own logical line, without indentation or comment."""
    notes: Comments = Comments()
    directives: tuple[Directive, ...] = ()
    commits: bool = False
    """Whether `# twfgen: commit` stands above it."""


class AwaitAll(_Statement):
    body: Block = _block()


Target = Call | Timer | Arrival | Name
"""A Name is a promise or a condition."""


class Await(_Statement):
    """A call, with or without `await` or `detach`, or any other single wait.

    A binding is a Name, or a Field or Index to write onto.
    """

    target: Target
    bindings: tuple[Expression, ...] = ()


class Promise(_Statement):
    name: Name
    target: Call | Timer | Arrival


class Case(_Statement):
    """A case of `await one`. A nested `await all:` is a target with no case body."""

    target: Target | AwaitAll
    bindings: tuple[Expression, ...]
    body: Block = _block()


class AwaitOne(_Statement):
    cases: tuple[Case, ...] = _block()


class Send(_Statement):
    """`signal head.Name(...)`. `address` is the `id:` line: a Template or a path."""

    qualifier: str | None
    head: Name
    name: str
    arguments: tuple[Argument, ...]
    address: Expression | Literal["parent"] | None = None
    run_id: Expression | None = None


class DeclareCondition(_Statement):
    name: Name


class SetCondition(_Statement):
    name: Name
    value: bool


class If(_Statement):
    """`elif` and `else if` are an If alone in `otherwise`."""

    condition: Expression
    then: Block = _block()
    otherwise: Block = _block()


class SwitchCase(_Statement):
    """`values` is empty for `else:`, which comes last."""

    values: tuple[Expression, ...] = ()
    body: Block = _block()


class Switch(_Statement):
    subject: Expression
    cases: tuple[SwitchCase, ...] = _block()
    is_exhaustive: bool = False
    """Set by analysis, if its last case takes whatever value of an enum is left."""


class Loop(_Statement):
    """`for:` or `for (condition):`."""

    condition: Expression | None
    body: Block = _block()


class ForEach(_Statement):
    """`for (item in items):`; with `key`, `for (key, item in items):`."""

    item: Name
    items: Expression
    body: Block = _block()
    key: Name | None = None
    middle: Name | None = None
    """The second of three names."""


class Close(_Statement):
    kind: Literal["complete", "fail", "continue_as_new"]
    arguments: tuple[Argument, ...] = ()
    carries: bool = False
    """Whether `# twfgen: carry` stands above it."""
    drops_arrivals: bool = False
    """Whether `# twfgen: allow ARRIVALS_LOST` stands above it."""


class Return(_Statement):
    values: tuple[Expression, ...] = ()


class RaiseError(_Statement):
    """Fails one update, query or activity. In a workflow's body it is a Close."""

    arguments: tuple[Argument, ...] = ()


class Break(_Statement):
    pass


class Continue(_Statement):
    pass


class Pass(_Statement):
    """`pass` or `...`."""


class Assign(_Statement):
    """Each target is a Name, Field or Index. `x += 1` and `x++` are `x = x + 1`."""

    targets: tuple[Expression, ...]
    value: Expression


class Evaluate(_Statement):
    """An Apply made for its effect, or a line of Prose."""

    value: Expression


Statement = (
    AwaitAll
    | Await
    | Promise
    | Case
    | AwaitOne
    | Send
    | DeclareCondition
    | SetCondition
    | If
    | SwitchCase
    | Switch
    | Loop
    | ForEach
    | Close
    | Return
    | RaiseError
    | Break
    | Continue
    | Pass
    | Assign
    | Evaluate
)
Block = tuple[Statement, ...]
Wait = Await | Case | Promise
"""The statements that have a target."""

# Definitions


class TypeName(NamedTuple):
    """Every spelling of a list is `list` with one argument; of a map, `map` with its
    value type as the one argument."""

    name: str
    arguments: tuple[TypeName, ...] = ()
    optional: bool = False
    """Whether it may be null: `T?`, `Optional[T]`, `*T` or `T | null`."""
    key: str = ""
    """The name of a map's key type, unless that is text."""


class Parameter(Syntax):
    name: str
    type: TypeName | None = None
    default: Constant | None = None
    """A default of null, `[]` or `{}` is a null Constant."""
    named_default: Expression | None = None
    """A const or an enum's value, until analysis has made it the `default`."""
    default_is_empty: bool = False
    """Whether that null is written `[]` or `{}`."""

    @property
    def may_be_omitted(self) -> bool:
        return bool(self.default or (self.type and self.type.optional))


class _Definition(Syntax):
    name: str
    _: KW_ONLY
    notes: Comments = Comments()
    directives: tuple[Directive, ...] = ()


class _Routine(_Definition):
    """`options` are a handler's `options:` or a definition's `default_options:`."""

    parameters: tuple[Parameter, ...] = ()
    results: tuple[TypeName, ...] = ()
    options: tuple[Option, ...] = ()
    body: Block = _block()


class Handler(_Routine):
    kind: Literal["signal", "query", "update"] = field(kw_only=True)


class Workflow(_Routine):
    id_scheme: Template | None = None
    state: Block = ()
    handlers: tuple[Handler, ...] = ()

    @property
    def routines(self) -> tuple[Routine, ...]:
        return self, *self.handlers


class Activity(_Routine):
    pseudocode: tuple[str, ...] = ()
    """The body's lines and comments, four spaces to a level, without its options."""


class Reference(Syntax):
    """A worker's entry. `nexus service A.B` has qualifier A and name B."""

    kind: Literal["activity", "workflow", "service"]
    qualifier: str | None
    name: str


class Operation(_Routine):
    """`async Op workflow W` has `workflow` and nothing else; `sync` has the rest."""

    workflow: Reference | None = None


class Service(_Definition):
    operations: tuple[Operation, ...] = ()


class Sdk(NamedTuple):
    at: Position
    name: str
    entry: str | None


class Worker(_Definition):
    entries: tuple[Reference, ...] = ()
    sdks: tuple[Sdk, ...] = ()


class Instance(Syntax):
    """A namespace's `worker name` or `nexus endpoint name`, `{param}` holes and all."""

    kind: Literal["worker", "endpoint"]
    qualifier: str | None
    name: str
    options: tuple[Option, ...] = ()


class Namespace(_Definition):
    instances: tuple[Instance, ...] = ()


class FieldDeclaration(_Definition):
    """A record's field, a `const` or a `config`. The first and last have a type."""

    kind: Literal["field", "const", "config"]
    type: TypeName | None
    value: Expression | None
    """The value of a `const`, and else the default. Analysis makes a default a literal:
    a Constant, or a list, map or record of literals."""


class RecordDeclaration(_Definition):
    fields: tuple[FieldDeclaration, ...] = ()


class EnumDeclaration(_Definition):
    values: tuple[str, ...] = ()

    def value_of(self, member: str) -> str | None:
        """What `Status.member` is. `on_hold` stands for "on-hold"."""
        if member in self.values:
            return member
        alike = [each for each in self.values if re.sub(r"\W", "_", each) == member]
        return alike[0] if len(alike) == 1 else None


class AliasDeclaration(_Definition):
    type: TypeName


Routine = Workflow | Activity | Handler | Operation
TypeDeclaration = RecordDeclaration | EnumDeclaration | AliasDeclaration
Declaration = TypeDeclaration | FieldDeclaration
Definition = Routine | Service | Worker | Namespace | Declaration


class Import(Syntax):
    alias: str | None
    path: str


@node
class File:
    path: str
    package: Name | None = None
    imports: list[Import] = field(default_factory=list)
    definitions: tuple[Definition, ...] = ()
    is_types: bool = False
    """A `.types` file holds only declarations, and needs no package clause."""
    broken: set[str] = field(default_factory=set)
    """Names of definitions lost to a syntax error; using one is no further error."""
