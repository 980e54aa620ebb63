"""Statements. Whatever a run does is one of these; nothing is implied."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from twfgen.diagnostics import Position
from twfgen.ir.expressions import (
    Entry,
    Expression,
    Item,
    Named,
    Options,
    Place,
    Signature,
    Var,
    unwrapped,
)
from twfgen.language.comments import Comments
from twfgen.language.types import ANY, NULL, Type, together
from twfgen.node import LINK, FinishedTree, Node, node


@node
class Origin:
    """A line of the design. Every statement that it was lowered to shares this."""

    at: Position
    text: str
    """Empty for what no line says, such as the end of a body."""
    comments: Comments = Comments()


class _FromLine(Node):
    origin: Origin


class Binding(Node):
    """Stores a value, which is usually made from a `Received`."""

    place: Place
    value: Expression


Bindings = tuple[Binding, ...]


class Scope(FinishedTree):
    """A function, a branch or a pass: the variables that each run of it has afresh."""

    variables: frozenset[Var]
    first_values: Bindings
    """For those that may be read before the body stores into them."""
    body: Block


# What can be waited for


class Invocation(Node):
    """A call of an activity, a child or a Nexus operation."""

    callee: Signature
    arguments: tuple[Expression, ...]
    options: Options
    """The call's own, which replace the callee's key by key."""
    endpoint: Expression | None = None
    is_detached: bool = False
    compensations: tuple[Invocation, ...] = ()
    """Registered in this order before the call starts. Of two, the first is a `finally`."""
    persists: bool = False
    """For a compensation: its retries are twfgen's, and end in retries without limit."""
    has_retry_profile: bool = False
    is_finally: bool = False
    """For a compensation: it runs however the run ends, and `Commit` keeps it."""
    is_local: bool = False


class Sleep(Node):
    duration: Expression


class Message(Node):
    """The next arrival of a signal or an update."""

    handler: Signature


class Until(Node):
    test: Expression

    @property
    def is_computed(self) -> bool:
        """Whether its condition has a `when`."""
        return isinstance(unwrapped(self.test), Named)

    def is_tested_once(self, may_lose: bool) -> bool:
        """A plain condition releases all who wait, even if the first to wake unsets it.
        A `when` may fail, or stop holding before the task that it woke runs."""
        return not (self.is_computed or may_lose)


class Promised(Node):
    promise: Expression
    target: Invocation | Sleep | Message | None = field(default=None, metadata=LINK)
    """The same node as in the `Launch` that made it."""


class Branch(_FromLine):
    scope: Scope


# Statements


class Store(_FromLine):
    place: Place
    value: Expression


class Unpack(_FromLine):
    value: Expression
    bindings: Bindings


class Extend(_FromLine):
    """Adds to a list in place."""

    place: Expression
    items: tuple[Item, ...]


class Discard(_FromLine):
    """Evaluates for the effect, which for a helper may be to change its arguments."""

    value: Expression


class Remark(_FromLine):
    """Does nothing: a `pass` with its comments, or lines that no path reaches."""

    unreachable: tuple[str, ...] = ()


class Arm(_FromLine):
    """Taken if any of its tests holds, or if it has none."""

    tests: tuple[Expression, ...]
    body: Block


class IfElse(_FromLine):
    """An arm for the `if` and each `elif`, and one with no test for an `else`."""

    arms: tuple[Arm, ...]


class Match(_FromLine):
    """The tests of its arms read the subject as `Received`."""

    subject: Expression
    arms: tuple[Arm, ...]


class While(_FromLine):
    test: Expression | None
    body: Block


class Iterate(_FromLine):
    """`items` is a list, or a call of a lazy built-in. A variable that is bound to an item
    is that item."""

    items: Expression
    bindings: Bindings
    body: Block


class Jump(_FromLine):
    kind: Literal["break", "continue"]


class Leave(_FromLine):
    """Ends a handler, an activity, an operation or a fan-out's pass with a value."""

    value: Expression


class Catch(Node):
    """`on_failure` receives the problem. `on_success` follows the wait's bindings."""

    name: str
    on_success: Bindings
    on_failure: Bindings
    kinds: tuple[str, ...] = ()
    """If any, the only error types that it takes. The call's options do not retry them."""


class Wait(_FromLine):
    """For a detached call, it waits only for the start."""

    target: Target
    bindings: Bindings = ()
    catch: Catch | None = None


class Launch(_FromLine):
    """Binds a promise. A child is waited for until it has started; a message is not
    taken until the promise is waited for."""

    target: Invocation | Sleep | Message
    bindings: Bindings


class Contender(_FromLine):
    """A case of a race. An `await all` is a Branch whose last statement is Parallel."""

    target: Target | Branch
    bindings: Bindings
    body: Block


class Race(_FromLine):
    contenders: tuple[Contender, ...]


class Parallel(_FromLine):
    branches: tuple[Branch, ...]
    limit: Expression | None = None
    """The most branches to run at once, a positive int. A branch that is a FanOut counts
    its passes instead."""


class FanOut(_FromLine):
    """A pass per item, all at once. Each ends in a `Leave`, or at the end of its body
    if nothing is collected. `collected` receives the list of what they left with, or by
    position the list of each part of that."""

    items: Expression
    name: str
    """Of the item."""
    bindings: Bindings
    scope: Scope
    pass_result: Type
    collected: Bindings


class Address(Node):
    workflow_id: Expression
    run_id: Expression | None


class SendSignal(_FromLine):
    """`to` is None for the run's parent."""

    signal: Signature
    to: Promised | Address | None
    arguments: tuple[Expression, ...]


class Upsert(_FromLine):
    """Each key is a Const. A null value removes its entry."""

    kind: Literal["search_attributes", "memo"]
    entries: tuple[Entry, ...]


class Configure(_FromLine):
    """Waits for the worker's values of these `config`s, which the history then records.
    Each binding receives its own by position, from a tuple even if there is one."""

    names: tuple[str, ...]
    bindings: Bindings


class Commit(_FromLine):
    """Forgets the compensations registered so far."""


class RunFinally(_FromLine):
    """Runs the `finally` calls registered so far, newest first, and forgets them. Only a
    continue-as-new that does not carry them needs it: any other ending runs them."""


class Hold(_FromLine):
    """Holds a handler until the test holds or the set-up ends, in order of arrival."""

    test: Expression


class EndSetUp(_FromLine):
    """Lets held handlers go first."""


class FinishHandlers(_FromLine):
    """Waits for handlers that are in a call. Before continue-as-new it also waits for
    those on a timer, and for calls whose compensations are registered."""

    is_continuing: bool


class PutOff(_FromLine):
    """Goes round the loop again for as long as each pass takes a waiting arrival."""

    queues: tuple[Signature, ...]


class Complete(Node):
    result: Expression


class Fail(Node):
    values: tuple[Expression, ...]
    kind: str = ""
    """The error's type, if the first value's type has a name in the design."""


class Raise(_FromLine):
    """Fails an update, a query or an activity, and leaves the run going."""

    failure: Fail


class ContinueAsNew(Node):
    arguments: tuple[Expression, ...]
    hands_over_arrivals: bool
    carries_compensations: bool
    leaves_set: tuple[Var, ...]


class End(_FromLine):
    """Ends the run. In a handler or a branch it `interrupts`: it stops the body, which
    ends the set-up, lets handlers finish, and only then evaluates the outcome. A branch
    goes no further; a handler goes on to its `Leave`."""

    outcome: Complete | Fail | ContinueAsNew
    interrupts: bool = False


Target = Invocation | Sleep | Message | Until | Promised

Statement = (
    Store
    | Unpack
    | Extend
    | Discard
    | Remark
    | IfElse
    | Match
    | While
    | Iterate
    | Jump
    | Leave
    | Wait
    | Launch
    | Race
    | Parallel
    | FanOut
    | SendSignal
    | Upsert
    | Configure
    | Commit
    | RunFinally
    | Hold
    | EndSetUp
    | FinishHandlers
    | PutOff
    | Raise
    | End
)

Block = tuple[Statement, ...]


def result_of(target: Target | Branch) -> Type:
    """The type of what a wait receives."""
    match target:
        case Invocation(is_detached=False):
            return target.callee.result
        case Message():
            return together([each.type for each in target.handler.parameters])
        case Promised(promise=promise):
            return promise.type.item if promise.type.kind == "promise" else ANY
    return NULL
