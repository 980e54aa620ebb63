"""What a piece of a function reads, writes and waits for."""

from typing import NamedTuple

from twfgen.ir import expressions as e
from twfgen.ir import statements as s
from twfgen.ir.definitions import HandlerDef, WorkflowDef, scopes_of
from twfgen.node import Node, find, walk

_WAITS = {s.Wait, s.Launch, s.Race, s.Parallel, s.FanOut, s.SendSignal}
_WAITS |= {s.Configure, s.RunFinally, s.Hold, s.EndSetUp, s.FinishHandlers}
_WITH_EFFECTS = {e.Load, e.CallBuiltIn, s.Store, s.Binding, s.Extend, s.Discard}
_WITH_EFFECTS |= {s.ContinueAsNew}


class Effects(NamedTuple):
    reads: set[e.Var]
    stores: set[e.Var]
    """The variables that get a new value."""
    changes: list[e.Expression]
    """The parts that are stored into, and the values that are changed in place."""
    waits: bool
    """Whether other tasks can run in the meantime."""


def effects_of(*nodes: Node) -> Effects:
    every = list(walk(*nodes))
    found = Effects(set(), set(), [], not _WAITS.isdisjoint(map(type, every)))
    assigned = None
    for node in [each for each in every if type(each) in _WITH_EFFECTS]:
        match node:
            case e.Load() if node is not assigned:
                found.reads.add(node.var)
            case e.Load():
                # It is the first child of what stores into it, so it comes right after.
                found.stores.add(node.var)
                assigned = None
            case s.Store() | s.Binding() if isinstance(node.place, e.Load):
                assigned = node.place
            case s.Store() | s.Binding() | s.Extend():
                found.changes.append(node.place)
            case s.Discard(value=e.CallHelper(arguments=arguments)):
                found.changes.extend(arguments)
            case e.CallBuiltIn() if node.function.changes_first:
                found.changes.append(node.arguments[0])
            case s.ContinueAsNew():
                found.reads.update(node.leaves_set)
    return found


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
