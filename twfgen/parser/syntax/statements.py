"""The syntax of statements, with their options and directives."""

from __future__ import annotations

from dataclasses import KW_ONLY, field
from typing import Any, Literal

from twfgen.language.comments import Comments
from twfgen.parser.syntax.expressions import (
    Argument,
    Expression,
    Name,
    Syntax,
    Template,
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


def _block() -> Any:
    """A field of statements, which walk.py descends into."""
    return field(default=(), metadata={"block": True})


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
