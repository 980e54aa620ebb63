"""Statements. Whatever a run does is one of these; nothing is implied."""

from __future__ import annotations

from typing import Literal

from twfgen.ir.expressions import Expression, Item, Options, Place, Signature, Var
from twfgen.ir.node import Node, Origin, frozen
from twfgen.language.types import ANY, NULL, Type, together


@frozen
class Binding(Node):
    """Stores a value, which is usually made from a `Received`."""

    place: Place
    value: Expression


Bindings = tuple[Binding, ...]


@frozen
class Scope(Node):
    """A function, a branch or a pass: the variables that each run of it has afresh."""

    variables: frozenset[Var]
    first_values: Bindings
    """For those that may be read before the body stores into them."""
    body: Block


# What can be waited for


@frozen
class Invocation(Node):
    """A call of an activity, a child or a Nexus operation."""

    callee: Signature
    arguments: tuple[Expression, ...]
    options: Options
    """The call's own, which replace the callee's key by key."""
    endpoint: Expression | None = None
    is_detached: bool = False
    compensation: Invocation | None = None
    """Registered before the call starts."""
    persists: bool = False
    """For a compensation: its retries are twfgen's, and end in retries without limit."""
    has_retry_profile: bool = False


@frozen
class Sleep(Node):
    duration: Expression


@frozen
class Message(Node):
    """The next arrival of a signal or an update."""

    handler: Signature


@frozen
class Until(Node):
    test: Expression


@frozen
class Promised(Node):
    promise: Expression
    target: Invocation | Sleep | Message | None = None
    """The same node as in the `Launch` that made it. `walk` does not go into it."""


@frozen
class Branch(Node):
    origin: Origin
    scope: Scope


# Statements


@frozen
class Store(Node):
    origin: Origin
    place: Place
    value: Expression


@frozen
class Unpack(Node):
    origin: Origin
    value: Expression
    bindings: Bindings


@frozen
class Extend(Node):
    """Adds to a list in place."""

    origin: Origin
    place: Expression
    items: tuple[Item, ...]


@frozen
class Discard(Node):
    """Evaluates for the effect, which for a helper may be to change its arguments."""

    origin: Origin
    value: Expression


@frozen
class Remark(Node):
    """Does nothing: a `pass` with its comments, or lines that no path reaches."""

    origin: Origin
    unreachable: tuple[str, ...] = ()


@frozen
class Arm(Node):
    """Taken if any of its tests holds, or if it has none."""

    origin: Origin
    tests: tuple[Expression, ...]
    body: Block


@frozen
class IfElse(Node):
    """An arm for the `if` and each `elif`, and one with no test for an `else`."""

    origin: Origin
    arms: tuple[Arm, ...]


@frozen
class Match(Node):
    """The tests of its arms read the subject as `Received`."""

    origin: Origin
    subject: Expression
    arms: tuple[Arm, ...]


@frozen
class While(Node):
    origin: Origin
    test: Expression | None
    body: Block


@frozen
class Iterate(Node):
    """`items` is a list or a range. A variable that is bound to an item is that item."""

    origin: Origin
    items: Expression
    bindings: Bindings
    body: Block


@frozen
class Jump(Node):
    origin: Origin
    kind: Literal["break", "continue"]


@frozen
class Leave(Node):
    """Ends a handler, an activity, an operation or a fan-out's pass with a value."""

    origin: Origin
    value: Expression


@frozen
class Catch(Node):
    """`on_failure` receives the problem. `on_success` follows the wait's bindings."""

    name: str
    on_success: Bindings
    on_failure: Bindings


@frozen
class Wait(Node):
    """For a detached call, it waits only for the start."""

    origin: Origin
    target: Target
    bindings: Bindings = ()
    catch: Catch | None = None


@frozen
class Launch(Node):
    """Binds a promise. A child is waited for until it has started; a message is not
    taken until the promise is waited for."""

    origin: Origin
    target: Invocation | Sleep | Message
    bindings: Bindings


@frozen
class Contender(Node):
    """A case of a race. An `await all` is a Branch whose last statement is Parallel."""

    origin: Origin
    target: Target | Branch
    bindings: Bindings
    body: Block


@frozen
class Race(Node):
    origin: Origin
    contenders: tuple[Contender, ...]


@frozen
class Parallel(Node):
    origin: Origin
    branches: tuple[Branch, ...]


@frozen
class FanOut(Node):
    """A pass per item, all at once. Each ends in a `Leave`, or at the end of its body
    if nothing is collected. `collected` receives the list of what they left with, or by
    position the list of each part of that."""

    origin: Origin
    items: Expression
    name: str
    """Of the item."""
    bindings: Bindings
    scope: Scope
    pass_result: Type
    collected: Bindings


@frozen
class Address(Node):
    workflow_id: Expression
    run_id: Expression | None


@frozen
class SendSignal(Node):
    """`to` is None for the run's parent."""

    origin: Origin
    signal: Signature
    to: Promised | Address | None
    arguments: tuple[Expression, ...]


@frozen
class Commit(Node):
    """Forgets the compensations registered so far."""

    origin: Origin


@frozen
class Hold(Node):
    """Holds a handler until the test holds or the set-up ends, in order of arrival."""

    origin: Origin
    test: Expression


@frozen
class EndSetUp(Node):
    """Lets held handlers go first."""

    origin: Origin


@frozen
class FinishHandlers(Node):
    """Waits for handlers that are in a call. Before continue-as-new it also waits for
    those on a timer, and for calls whose compensations are registered."""

    origin: Origin
    is_continuing: bool


@frozen
class PutOff(Node):
    """Goes round the loop again for as long as each pass takes a waiting arrival."""

    origin: Origin
    queues: tuple[Signature, ...]


@frozen
class Complete(Node):
    result: Expression


@frozen
class Fail(Node):
    values: tuple[Expression, ...]
    kind: str = ""
    """The error's type, if the first value's type has a name in the design."""


@frozen
class ContinueAsNew(Node):
    arguments: tuple[Expression, ...]
    hands_over_arrivals: bool
    carries_compensations: bool
    leaves_set: tuple[Var, ...]


@frozen
class End(Node):
    """Ends the run. In a handler or a branch it `interrupts`: it stops the body, which
    ends the set-up, lets handlers finish, and only then evaluates the outcome. A branch
    goes no further; a handler goes on to its `Leave`."""

    origin: Origin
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
    | Commit
    | Hold
    | EndSetUp
    | FinishHandlers
    | PutOff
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
