"""Tells from a workflow's text that no order of events can lead to a finding.

Most workflows are of that kind, and many have far too many orders to try.
"""

from collections.abc import Iterable, Set

from twfgen import ir
from twfgen.scenarios.verify.families import Family, Relative

_NEVER_NULL = ir.Format | ir.Compare | ir.Not | ir.Negate


def has_hazards(family: Family) -> bool:
    root = family.root
    return bool(
        family.children
        or root.workflow.invariants
        or root.relevance.racy
        or _may_wait_for_good(root)
        or _may_fault(family)
    )


def _may_wait_for_good(root: Relative) -> bool:
    """A handler that only makes calls is waited for, unless the run is being undone."""
    can_be_undone = root.workflow.compensates and any(
        ir.find(ir.Fail, *ir.scopes_of(root.workflow))
    )
    for handler in root.workflow.handlers:
        nodes = list(ir.walk(*filter(None, (handler.validator, handler.scope))))
        parks = ir.Until | ir.Message | ir.Sleep | ir.Promised | ir.While
        is_waited_for = handler.is_waited_for and not can_be_undone
        is_left = ir.effects_of(handler.scope).waits and not is_waited_for
        may_refuse = handler.arrival and any(isinstance(e, ir.Raise) for e in nodes)
        if is_left or may_refuse or any(isinstance(each, parks) for each in nodes):
            return True

    def can_end(target: ir.Target | ir.Branch | None) -> bool:
        match target:
            case ir.Promised():
                return can_end(target.target)
            case ir.Message():
                return target.handler in root.messages
        return isinstance(target, ir.Invocation | ir.Sleep)

    return any(
        (isinstance(each, ir.Wait) and not can_end(each.target))
        or (
            isinstance(each, ir.Race)
            and not any(can_end(e.target) for e in each.contenders)
        )
        for each in ir.walk(root.workflow.scope)
    )


def _may_fault(family: Family) -> bool:
    """Only a null check of what came from outside, or is never null, is harmless."""
    workflow = family.root.workflow
    nodes = list(ir.walk(*ir.scopes_of(workflow)))
    fallible = [e for e in nodes if ir.can_fail(e) and not isinstance(e, ir.CallHelper)]
    if any(family.sent_by_others(each.signature) for each in workflow.handlers):
        return bool(fallible)
    doubtful = {var for node in nodes for var in _given_parts(node)}
    stores = [each for each in nodes if isinstance(each, ir.Store | ir.Binding)]
    while more := {
        ir.root_of(each.place) for each in stores if not _is_sound(each.value, doubtful)
    }.difference(doubtful):
        doubtful |= more
    return not all(_is_harmless(each, doubtful) for each in fallible)


def _given_parts(node: ir.Node) -> Iterable[ir.Var | None]:
    """The variables in which it puts what the design may have made, or left null."""
    match node:
        case ir.Clause():
            return node.variables
        case ir.IfPresent():
            return [node.var]
        case ir.Catch():
            bindings = node.on_failure
        case ir.Unpack() | ir.Iterate():
            bindings = node.bindings
        case ir.FanOut():
            bindings = node.bindings + node.collected
        case _:
            return []
    return [ir.root_of(each.place) for each in bindings]


def _is_sound(value: ir.Expression, doubtful: Set[ir.Var | None]) -> bool:
    """Whether any null in it came from outside."""
    match value:
        case ir.Const():
            return value.value is not None
        case ir.Load():
            return value.var not in doubtful
        case ir.Part(kind="field"):
            return _is_sound(value.holder, doubtful)
        case ir.Check() | ir.Convert() | ir.Copy():
            return _is_sound(value.value, doubtful)
        case ir.Arithmetic():
            return not value.is_dynamic
    return isinstance(value, _NEVER_NULL | ir.Received | ir.CallHelper)


def _is_harmless(node: ir.Node, doubtful: Set[ir.Var | None]) -> bool:
    match node:
        case ir.Check(that="present") | ir.Convert():
            return _is_sound(node.value, doubtful)
        case ir.Compare() | ir.Arithmetic():
            return _is_sound(node.left, doubtful) and _is_sound(node.right, doubtful)
    return False
