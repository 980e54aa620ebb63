"""When a workflow's state is set, its handlers are held, and its loop may continue."""

from collections.abc import Iterable
from itertools import takewhile

from twfgen.analysis.program import Program, Validator, Variable
from twfgen.analysis.scopes.compensations import pending_at_continuations
from twfgen.analysis.scopes.paths import PathsUntil
from twfgen.analysis.scopes.uses import (
    WAITS,
    continues_as_new,
    is_compensated,
    reachable,
    read_by,
    variables_read,
    variables_set,
    variables_written,
    wait_targets,
)
from twfgen.node import walk
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements, subexpressions


def find_opening(program: Program, workflow: s.Workflow) -> None:
    """Runs before inference, since state that opens a run never holds an empty value."""
    lifecycle = program.lifecycles[workflow]
    lifecycle.opening += workflow.state
    touched: set[Variable] = set()
    for statement in takewhile(lambda each: not each.commits, workflow.body):
        if isinstance(statement, (s.Pass, s.DeclareCondition)):
            continue
        if not isinstance(statement, (s.Assign, s.SetCondition)):
            break
        if not program.hole_calls.keys().isdisjoint(walk(*read_by(statement))):
            break
        read = variables_read(program, statement).difference(lifecycle.configs)
        written = variables_set(program, statement)
        if not read and all(each.is_state and each not in touched for each in written):
            lifecycle.opening.append(statement)
        else:
            touched |= read | written

    is_set = {each for each in lifecycle.state if each.parameter or each.config}
    read_first: set[Variable] = set()
    for statement in lifecycle.opening:
        read_first |= variables_read(program, statement) - is_set
        is_set |= variables_set(program, statement)
    for variable in lifecycle.state:
        variable.read_unassigned = variable not in is_set or variable in read_first
    if lifecycle.configs:
        _wait_for_configs(program, workflow)


def _wait_for_configs(program: Program, workflow: s.Workflow) -> None:
    """Puts off the opening lines that need a config, and those that must follow them."""
    lifecycle = program.lifecycles[workflow]
    written, used = set(lifecycle.configs), set(lifecycle.configs)
    for line in lifecycle.opening:
        reads = variables_read(program, line)
        writes = variables_written(program, (line,))
        if reads & written or writes & used:
            lifecycle.after_configs.append(line)
            written |= writes
            used |= reads | writes
    lifecycle.opening = [
        e for e in lifecycle.opening if e not in lifecycle.after_configs
    ]
    handlers = [each for each in workflow.handlers if each.kind != "query"]
    block = tuple(line for each in handlers for line in each.body)
    read = (variables_read(program, each) for each in reachable(program, block))
    if variables_written(program, block) & used or any(each & written for each in read):
        lifecycle.held_for_configs = handlers


def find_lifecycle(program: Program, workflow: s.Workflow) -> None:
    lifecycle = program.lifecycles[workflow]
    lines = statements([e for each in workflow.routines for e in each.body])
    lifecycle.compensates = any(is_compensated(program.design, e) for e in lines)
    lifecycle.continues_as_new = any(map(continues_as_new, lines))
    if workflow.handlers:
        _find_held(program, workflow)
        lifecycle.queued = _queues_taken(program, workflow, lines)
        lifecycle.serial = [e for e in workflow.handlers if s.directive(e, "serial")]
        _find_waited_for(program, workflow)
    if lifecycle.queued and lifecycle.continues_as_new:
        _find_put_off(program, workflow)
    for handler in workflow.handlers:
        if handler.kind == "update":
            _find_validator(program, workflow, handler)
    if lifecycle.compensates and lifecycle.continues_as_new:
        for close, pending in pending_at_continuations(program, workflow).items():
            if "finally" in pending.kinds and pending.is_orderly and not close.carries:
                lifecycle.runs_finally.add(close)


def _find_waited_for(program: Program, workflow: s.Workflow) -> None:
    lifecycle = program.lifecycles[workflow]
    delayed = {*lifecycle.held, *lifecycle.held_for_configs, *lifecycle.serial}
    for handler in workflow.handlers:
        if "unfinished_policy" not in program.design.options[handler] and (
            handler in delayed
            or any(isinstance(e, (*WAITS, s.Promise)) for e in statements(handler.body))
        ):
            lifecycle.waited_for.add(handler)


def _find_validator(program: Program, workflow: s.Workflow, update: s.Handler) -> None:
    lifecycle = program.lifecycles[workflow]
    unset, pending = {*lifecycle.held.get(update, ())}, {*lifecycle.configs}
    pending |= variables_written(program, tuple(lifecycle.after_configs))
    # A message that came before this one may be held too, and have yet to take effect.
    for handler in lifecycle.held_for_configs:
        pending |= {v for v in variables_written(program, handler.body) if v.is_state}

    def count_before(unready: set[Variable]) -> int:
        """How many checks come before the first to read one of these."""
        for count, check in enumerate(checks):
            lines = reachable(program, (check,))
            if any(variables_read(program, each) & unready for each in lines):
                return count
        return len(checks)

    leading = takewhile(lambda each: _only_checks(program, each), update.body)
    checks = tuple(each for each in leading if isinstance(each, s.If))
    if checks:
        first, second = count_before(pending | unset), count_before(unset)
        parts = checks[:first], checks[first:second], checks[second:]
        lifecycle.validators[update] = Validator(*parts)


def _only_checks(program: Program, statement: s.Statement) -> bool:
    """Whether it is an `if` that can do nothing but raise."""
    if not isinstance(statement, s.If) or statement in program.unreachable:
        return False
    lines = statements((statement,))
    if not all(isinstance(e, (s.If, s.RaiseError)) and not e.commits for e in lines):
        return False
    calls = map(program.built_ins.get, subexpressions(statement))
    return not any(call.changes_anything for call in filter(None, calls))


def _find_held(program: Program, workflow: s.Workflow) -> None:
    def ends_set_up(statement: s.Statement) -> bool:
        for target in wait_targets(statement):
            if not isinstance(program.design.source(target), (s.Call, s.AwaitAll)):
                return True
        return isinstance(statement, (s.Close, s.Return))

    lifecycle, set_up = program.lifecycles[workflow], PathsUntil(ends_set_up)
    lifecycle.set_up_may_last = bool(set_up.after(workflow.body, True))
    lifecycle.ends_set_up = set_up.stopped_at
    assigned: set[Variable] = set()
    for statement in set_up.passed.difference(
        lifecycle.opening, lifecycle.after_configs
    ):
        assigned |= variables_set(program, statement)
        if isinstance(statement, s.ForEach):
            assigned.update(each.all for each in program.fan_outs.get(statement, ()))
    unready = {v for v in assigned if v.read_unassigned or may_be_null(program, v)}
    for handler in workflow.handlers:
        awaited = tuple(each for each in lifecycle.reads[handler] if each in unready)
        if awaited and handler.kind != "query":
            lifecycle.held[handler] = awaited


def may_be_null(program: Program, variable: Variable) -> bool:
    return program.named.takes_null(program.types[variable])


def _queues_taken(
    program: Program, workflow: s.Workflow, lines: Iterable[s.Statement]
) -> list[s.Handler]:
    targets = (each.target for each in lines if isinstance(each, s.Wait))
    taken = {program.design.arrivals[e] for e in targets if isinstance(e, s.Arrival)}
    return [handler for handler in workflow.handlers if handler in taken]


def _find_put_off(program: Program, workflow: s.Workflow) -> None:
    own = [parameter.name for parameter in program.design.parameters[workflow]]
    for loop in statements(workflow.body):
        match loop:
            case s.Loop(body=[*_, s.If() as last]):
                taken = tuple(_queues_taken(program, workflow, statements(loop.body)))
                for close in _closes_under(last) if taken else ():
                    given = program.design.continuations.get(close)
                    if given is None or close.drops_arrivals:
                        continue
                    names = [e.name if isinstance(e, s.Name) else None for e in given]
                    if names == own:
                        program.lifecycles[workflow].put_off[close] = taken


def _closes_under(branch: s.If) -> list[s.Close]:
    closes = []
    for statement in (*branch.then, *branch.otherwise):
        if isinstance(statement, s.Close):
            closes.append(statement)
        elif isinstance(statement, s.If):
            closes += _closes_under(statement)
    return closes
