"""What a piece of a function reads, writes and waits for."""

from typing import NamedTuple

from twfgen.ir import expressions as e
from twfgen.ir import statements as s
from twfgen.ir.definitions import HandlerDef, WorkflowDef, scopes_of
from twfgen.node import Node, children, find, walk

_WAITS = (
    *(s.Wait, s.Launch, s.Race, s.Parallel, s.FanOut, s.SendSignal),
    *(s.Configure, s.RunFinally, s.Hold, s.EndSetUp, s.FinishHandlers),
)


class Effects(NamedTuple):
    reads: set[e.Var]
    stores: set[e.Var]
    """The variables that get a new value."""
    changes: list[e.Expression]
    """The parts that are stored into, and the values that are changed in place."""
    waits: bool
    """Whether other tasks can run in the meantime."""


def effects_of(*nodes: Node) -> Effects:
    found, waits = Effects(set(), set(), [], False), False
    pending = list(nodes)
    while pending:
        node = pending.pop()
        waits |= isinstance(node, _WAITS)
        match node:
            case e.Load():
                found.reads.add(node.var)
            case s.Store(place=e.Load(var=var)) | s.Binding(place=e.Load(var=var)):
                found.stores.add(var)
                pending.append(node.value)
                continue
            case s.Store() | s.Binding() | s.Extend():
                found.changes.append(node.place)
            case s.Discard(value=e.CallHelper(arguments=arguments)):
                found.changes.extend(arguments)
            case e.CallBuiltIn() if node.function.changes_first:
                found.changes.append(node.arguments[0])
            case s.ContinueAsNew():
                found.reads.update(node.leaves_set)
        pending += children(node)
    return found._replace(waits=waits)


def can_fail(value: Node) -> bool:
    """Whether this node itself, apart from its operands, can fail the run."""
    match value:
        case e.Check() | e.CallHelper() | e.Convert(how="by_shape"):
            return True
        case e.Part():
            return value.kind in ("item", "dynamic")
        case e.Compare():
            return value.is_dynamic and value.operator not in ("==", "!=")
        case e.Arithmetic():
            return bool(value.label)
        case e.CallBuiltIn():
            return value.function.can_fail
    return False


def fails_through_the_body(workflow: WorkflowDef, handler: HandlerDef) -> bool:
    """A signal handler that failed the run by itself would skip the compensations."""
    if handler.signature.kind != "signal" or not workflow.compensates:
        return False
    return effects_of(handler.scope).waits or any(map(can_fail, walk(handler.scope)))


def can_be_interrupted(workflow: WorkflowDef) -> bool:
    """Whether a handler or a branch may stop the body, which is then a task of its own."""
    return any(each.interrupts for each in find(s.End, *scopes_of(workflow))) or any(
        fails_through_the_body(workflow, each) for each in workflow.handlers
    )


def falls_through(block: s.Block) -> bool:
    """Whether the statement after a block can be reached, as Python would see it."""
    match [each for each in block if not isinstance(each, s.Remark)][-1:]:
        case [s.Jump() | s.Leave() | s.Raise() | s.End()]:
            return False
        case [s.IfElse(arms=arms)]:
            return bool(arms[-1].tests) or any(falls_through(e.body) for e in arms)
    return True
