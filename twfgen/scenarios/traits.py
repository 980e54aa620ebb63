"""What both the scenario search and `verify` read off a workflow's text."""

from twfgen import ir


def waited_for(target: ir.Target | ir.Branch) -> ir.Target | ir.Branch:
    """What a promise stands for, or else the target itself."""
    return (target.target or target) if isinstance(target, ir.Promised) else target


def catches_in(workflow: ir.WorkflowDef) -> dict[ir.Invocation, ir.Catch]:
    """The calls whose failure the design takes."""
    return {
        call: wait.catch
        for wait in ir.find(ir.Wait, *ir.scopes_of(workflow))
        if wait.catch
        and isinstance(call := waited_for(wait.target), ir.Invocation)
        and not call.is_detached
    }


def signals_parent(workflow: ir.WorkflowDef) -> bool:
    """Such a workflow can only be started as a child."""
    sendings = ir.find(ir.SendSignal, *ir.scopes_of(workflow))
    return any(each.to is None for each in sendings)


def stores(line: object, constant: bool | None) -> bool:
    """Whether it is a statement that assigns this constant."""
    if not isinstance(line, ir.Store):
        return False
    return isinstance(line.value, ir.Const) and line.value.value is constant
