"""When a workflow's state is set, its handlers are held, and its loop may continue."""

from collections.abc import Iterable
from itertools import takewhile

from twfgen.analysis.program import Lifecycle, Program, Variable
from twfgen.analysis.scopes.flow import is_endless
from twfgen.analysis.scopes.free_names import appended_to, targets_of
from twfgen.analysis.scopes.uses import continues_as_new, is_compensated
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, statements, subexpressions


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
        value = [statement.value] if isinstance(statement, s.Assign) else []
        if any(p in program.hole_calls for v in value for p in subexpressions(v)):
            break
        read = _mentioned(program, value)
        written = _written(program, statement)
        if (
            not read
            and all(isinstance(each, s.Name) for each in targets_of(statement))
            and all(each.is_state and each not in touched for each in written)
        ):
            lifecycle.opening.append(statement)
        else:
            touched |= read | _mentioned(program, targets_of(statement))

    is_set: set[Variable] = {each for each in lifecycle.state if each.parameter}
    read_first: set[Variable] = set()
    for statement in lifecycle.opening:
        if isinstance(statement, s.Assign):
            places = [t for t in statement.targets if not isinstance(t, s.Name)]
            read_first |= _mentioned(program, [statement.value, *places]) - is_set
        elif appended := appended_to(statement):
            read_first |= _mentioned(program, [appended]) - is_set
        is_set.update(_written(program, statement))
    for variable in lifecycle.state:
        variable.read_unassigned = variable not in is_set or variable in read_first


def _mentioned(program: Program, expressions: Iterable[s.Expression]) -> set[Variable]:
    return {
        program.variables[part]
        for expression in expressions
        for part in subexpressions(expression)
        if isinstance(part, s.Name) and part in program.variables
    }


def _written(program: Program, statement: s.Statement) -> list[Variable]:
    targets = targets_of(statement)
    return [program.variables[each] for each in targets if isinstance(each, s.Name)]


def wait_targets(statement: s.Statement) -> tuple[s.Target | s.AwaitAll, ...]:
    if isinstance(statement, s.AwaitOne):
        return tuple(case.target for case in statement.cases)
    return (statement.target,) if isinstance(statement, s.Await) else ()


def is_call(program: Program, target: s.Target | s.AwaitAll) -> bool:
    """Whether a wait is for a call, not for a message, a condition or a timer."""
    if isinstance(target, s.Name) and target in program.design.awaited:
        target = program.design.awaited[target].target
    return isinstance(target, (s.Call, s.AwaitAll))


class _SetUp:
    """Walks the body up to the waits that end its set-up."""

    def __init__(self, program: Program, lifecycle: Lifecycle) -> None:
        self._program, self._opening = program, set(lifecycle.opening)
        self.ends = lifecycle.ends_set_up
        self.assigned: set[Variable] = set()
        self._breaks = False

    def goes_past(self, block: s.Block) -> bool:
        """Whether the set-up may still be running after a block."""
        return all(map(self._goes_past, block))

    def _goes_past(self, statement: s.Statement) -> bool:
        program = self._program
        if statement in program.unreachable:
            return False
        if isinstance(statement, (s.Close, s.Return)) or not all(
            is_call(program, target) for target in wait_targets(statement)
        ):
            self.ends.add(statement)
            return False
        if statement not in self._opening:
            self.assigned.update(_written(program, statement))
        if isinstance(statement, s.ForEach):
            collected = program.fan_outs.get(statement, ())
            self.assigned.update(each.all for each in collected)
        if isinstance(statement, (s.Loop, s.ForEach)):
            outer, self._breaks = self._breaks, False
            self.goes_past(statement.body)
            breaks, self._breaks = self._breaks, outer
            return breaks or not is_endless(statement)
        self._breaks |= isinstance(statement, s.Break)
        if isinstance(statement, (s.Break, s.Continue)):
            return False
        if isinstance(statement, (s.AwaitOne, s.Switch)):
            passed = [self._goes_past(case) for case in statement.cases]
            return any(passed) or isinstance(statement, s.Switch)
        if isinstance(statement, s.AwaitAll):
            passed = [self._goes_past(branch) for branch in statement.body]
            return all(passed)
        passed = [self.goes_past(block) for block in blocks(statement)]
        return any(passed) or not passed


def find_lifecycle(program: Program, workflow: s.Workflow) -> None:
    lifecycle = program.lifecycles[workflow]
    routines = (workflow, *workflow.handlers)
    lines = [each for routine in routines for each in statements(routine.body)]
    lifecycle.compensates = any(is_compensated(program.design, e) for e in lines)
    lifecycle.continues_as_new = any(map(continues_as_new, lines))
    if not workflow.handlers:
        return
    set_up = _SetUp(program, lifecycle)
    lifecycle.set_up_may_last = set_up.goes_past(workflow.body)
    for handler in workflow.handlers:
        awaited = tuple(
            variable
            for variable in lifecycle.reads[handler]
            if variable in set_up.assigned
            and (variable.read_unassigned or may_be_null(program, variable))
        )
        if awaited and handler.kind != "query":
            lifecycle.held[handler] = awaited

    queued = {each for r in routines for each in _queues_taken(program, r.body)}
    lifecycle.queued = [handler for handler in workflow.handlers if handler in queued]
    if queued:
        _find_put_off(program, workflow, lifecycle)


def may_be_null(program: Program, variable: Variable) -> bool:
    type_ = program.types[variable]
    return bool(type_.null) or program.shape(type_).kind == "any"


def _queues_taken(program: Program, block: s.Block) -> set[s.Handler]:
    return {
        program.design.arrivals[statement.target]
        for statement in statements(block)
        if isinstance(statement, (s.Await, s.Case, s.Promise))
        and isinstance(statement.target, s.Arrival)
    }


def _find_put_off(program: Program, workflow: s.Workflow, lifecycle: Lifecycle) -> None:
    own = [parameter.name for parameter in program.design.parameters[workflow]]
    for loop in statements(workflow.body):
        last = loop.body[-1] if isinstance(loop, s.Loop) and loop.body else None
        if not (isinstance(loop, s.Loop) and isinstance(last, s.If)):
            continue
        taken = _queues_taken(program, loop.body)
        for close in _closes_under(last) if taken else ():
            arguments = program.design.continuations.get(close)
            if arguments is None or close.drops_arrivals:
                continue
            if own == [e.name if isinstance(e, s.Name) else None for e in arguments]:
                queues = (each for each in workflow.handlers if each in taken)
                lifecycle.put_off[close] = tuple(queues)


def _closes_under(branch: s.If) -> list[s.Close]:
    closes = []
    for statement in (*branch.then, *branch.otherwise):
        if isinstance(statement, s.Close):
            closes.append(statement)
        elif isinstance(statement, s.If):
            closes += _closes_under(statement)
    return closes
