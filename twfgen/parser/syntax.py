"""Syntax nodes. No node appears twice in a tree, so each can key a table of facts."""

from __future__ import annotations

from dataclasses import field
from datetime import timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from twfgen.diagnostics import Position
from twfgen.node import node

# Expressions


@node
class Expression:
    at: Position


@node
class Name(Expression):
    name: str


@node
class Constant(Expression):
    """A number with a point is a Decimal, so that it stays exact if it meets one."""

    value: str | bool | int | Decimal | timedelta | None


@node
class Field(Expression):
    base: Expression
    name: str


@node
class Index(Expression):
    base: Expression
    index: Expression


class Argument(NamedTuple):
    name: str | None
    value: Expression


@node
class Apply(Expression):
    """`f(x)`, or a method call if `function` is a Field."""

    function: Expression
    arguments: tuple[Argument, ...]


@node
class Construct(Expression):
    """`R{a: x}`. Bare entries have been given their field names."""

    type_name: str
    fields: dict[str, Expression]
    numbered: tuple[str, ...] = ()
    """The fields of bare entries whose own name another entry had taken."""


@node
class ListOf(Expression):
    items: tuple[Expression, ...]


@node
class MapOf(Expression):
    """A key written as a bare name, `{a: 1}`, is a string Constant."""

    entries: tuple[tuple[Expression, Expression], ...]


@node
class Unary(Expression):
    operator: Literal["-", "not"]
    operand: Expression


@node
class Binary(Expression):
    """`operator` is Python's: + - * / % == != < <= > >= and, or, in, not in."""

    operator: str
    left: Expression
    right: Expression


@node
class Prose(Expression):
    """Text that is no expression: a line, a condition, an argument or a right side."""

    text: str


@node
class Template(Expression):
    """A string with `{path}` holes. Each hole is a Name or a chain of Fields on one.

    In an expression, analysis makes text again of the holes that name no variable.
    """

    text: str
    parts: tuple[str | Expression, ...]


# Options and comments


@node
class Option:
    """`value` is a nested block, or a Constant, a Name, a ListOf or a Template."""

    at: Position
    key: str
    value: Expression | tuple[Option, ...]


class Notes(NamedTuple):
    """The comments of one line, without `#` and the blank that follows it."""

    above: tuple[str, ...] = ()
    beside: str | None = None
    below: tuple[str, ...] = ()
    """Comments that end the block which this line's statement ends."""
    gap: bool = False
    """Whether a blank line came first."""


@node
class Directive:
    """`# twfgen: compensate|catch|retry ...`; the parser itself applies `allow`.

    `value` is a Call for `compensate`, and a Name for the others.
    """

    at: Position
    kind: Literal["compensate", "catch", "retry"]
    value: Call | Name


# Things to wait for


@node
class Call:
    """A call of an activity, a workflow, or the operation `name` of a Nexus service."""

    at: Position
    kind: Literal["activity", "workflow", "nexus"]
    qualifier: str | None
    name: str
    arguments: tuple[Argument, ...]
    options: tuple[Option, ...] = ()
    detached: bool = False
    endpoint: Template | None = None
    service: str | None = None


@node
class Timer:
    at: Position
    duration: Expression


@node
class Arrival:
    at: Position
    kind: Literal["signal", "update"]
    name: str


# Statements


@node
class Statement:
    at: Position
    text: str
    """The statement's own logical line, without indentation or comment."""
    notes: Notes
    commits: bool = field(default=False, kw_only=True)
    """Whether `# twfgen: commit` stands above it."""


Block = tuple[Statement, ...]


@node
class AwaitAll(Statement):
    body: Block


Target = Call | Timer | Arrival | Name
"""A Name is a promise or a condition."""


@node
class Await(Statement):
    """A call, with or without `await` or `detach`, or any other single wait.

    A binding is a Name, or a Field or Index to write onto.
    """

    target: Target
    bindings: tuple[Expression, ...] = ()
    directives: tuple[Directive, ...] = ()


@node
class Promise(Statement):
    name: Name
    target: Call | Timer | Arrival
    directives: tuple[Directive, ...] = ()


@node
class Case(Statement):
    """A case of `await one`. A nested `await all:` is a target with no case body."""

    target: Target | AwaitAll
    bindings: tuple[Expression, ...]
    body: Block
    directives: tuple[Directive, ...] = ()


@node
class AwaitOne(Statement):
    cases: tuple[Case, ...]


@node
class Send(Statement):
    """`signal head.Name(...)`. `address` is the `id:` line: a Template or a path."""

    qualifier: str | None
    head: Name
    name: str
    arguments: tuple[Argument, ...]
    address: Expression | Literal["parent"] | None = None
    run_id: Expression | None = None


@node
class DeclareCondition(Statement):
    name: Name


@node
class SetCondition(Statement):
    name: Name
    value: bool


@node
class If(Statement):
    """`elif` and `else if` are an If alone in `otherwise`."""

    condition: Expression
    then: Block
    otherwise: Block


@node
class SwitchCase(Statement):
    """`values` is empty for `else:`, which comes last."""

    values: tuple[Expression, ...]
    body: Block


@node
class Switch(Statement):
    subject: Expression
    cases: tuple[SwitchCase, ...]


@node
class Loop(Statement):
    """`for:` or `for (condition):`."""

    condition: Expression | None
    body: Block


@node
class ForEach(Statement):
    """`for (item in items):`; with `key`, `for (key, item in items):`."""

    item: Name
    items: Expression
    body: Block
    key: Name | None = None


@node
class Close(Statement):
    kind: Literal["complete", "fail", "continue_as_new"]
    arguments: tuple[Argument, ...]
    carries: bool = False
    """Whether `# twfgen: carry` stands above it."""
    drops_arrivals: bool = False
    """Whether `# twfgen: allow ARRIVALS_LOST` stands above it."""


@node
class Return(Statement):
    values: tuple[Expression, ...]


@node
class Break(Statement):
    pass


@node
class Continue(Statement):
    pass


@node
class Pass(Statement):
    """`pass` or `...`."""


@node
class Assign(Statement):
    """Each target is a Name, Field or Index. `x += 1` and `x++` are `x = x + 1`."""

    targets: tuple[Expression, ...]
    value: Expression


@node
class Evaluate(Statement):
    """An Apply made for its effect, or a line of Prose."""

    value: Expression


# Definitions


class TypeName(NamedTuple):
    """Every spelling of a list is `list` with one argument; of a map, `map` with its
    value type as the one argument."""

    name: str
    arguments: tuple[TypeName, ...] = ()
    optional: bool = False
    """Whether it may be null: `T?`, `Optional[T]`, `*T` or `T | null`."""


@node
class Parameter:
    at: Position
    name: str
    type: TypeName | None
    default: Constant | None = None
    """A default of null, `[]` or `{}` is a null Constant."""

    @property
    def may_be_omitted(self) -> bool:
        return bool(self.default or (self.type and self.type.optional))


@node
class Definition:
    at: Position
    name: str
    notes: Notes


@node
class Routine(Definition):
    """`options` are a handler's `options:` or a definition's `default_options:`."""

    parameters: tuple[Parameter, ...]
    results: tuple[TypeName, ...]
    options: tuple[Option, ...]
    body: Block


@node
class Handler(Routine):
    kind: Literal["signal", "query", "update"]


@node
class Workflow(Routine):
    id_scheme: Template | None = None
    state: Block = ()
    handlers: tuple[Handler, ...] = ()


@node
class Activity(Routine):
    pseudocode: tuple[str, ...] = ()
    """The body's lines and comments, four spaces to a level, without its options."""
    directives: tuple[Directive, ...] = ()


@node
class Reference:
    """A worker's entry. `nexus service A.B` has qualifier A and name B."""

    at: Position
    kind: Literal["activity", "workflow", "service"]
    qualifier: str | None
    name: str


@node
class Operation(Routine):
    """`async Op workflow W` has `workflow` and nothing else; `sync` has the rest."""

    workflow: Reference | None = None


@node
class Service(Definition):
    operations: tuple[Operation, ...]


class Sdk(NamedTuple):
    at: Position
    name: str
    entry: str | None


@node
class Worker(Definition):
    entries: tuple[Reference, ...]
    sdks: tuple[Sdk, ...] = ()


@node
class Instance:
    """A namespace's `worker name` or `nexus endpoint name`, `{param}` holes and all."""

    at: Position
    kind: Literal["worker", "endpoint"]
    qualifier: str | None
    name: str
    options: tuple[Option, ...]


@node
class Namespace(Definition):
    instances: tuple[Instance, ...]


@node
class Import:
    at: Position
    alias: str | None
    path: str


@node
class File:
    path: str
    package: Name | None
    imports: tuple[Import, ...]
    definitions: tuple[Definition, ...]
    broken: frozenset[str] = frozenset()
    """Names of definitions lost to a syntax error; using one is no further error."""
