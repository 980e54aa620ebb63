"""Decides which variable each name means, and which variables are workflow state."""

from collections.abc import Container, Sequence
from graphlib import CycleError, TopologicalSorter

from twfgen.analysis.program import Collected, Lifecycle, Program, Variable
from twfgen.analysis.scopes.declared_values import (
    check_declared_uses,
    check_hidden_values,
    read_constants,
)
from twfgen.analysis.scopes.fan_outs import mark_collected
from twfgen.analysis.scopes.flow import RoutineFlow
from twfgen.analysis.scopes.free_names import names_bound, names_written
from twfgen.analysis.scopes.holes import Holes
from twfgen.analysis.scopes.reaching_definitions import Assignment
from twfgen.analysis.scopes.uses import body_of, callee_templates
from twfgen.diagnostics import Diagnostics
from twfgen.node import find
from twfgen.parser import limits
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, statements

_PASSING = ("loop", "pass")


def find_scopes(program: Program, diagnostics: Diagnostics) -> bool:
    """Whether every expression has a meaning, so that analysis can go on."""
    design = program.design
    is_whole, holes = read_constants(program, diagnostics), Holes(program, diagnostics)
    for workflow in design.workflows:
        is_whole &= _workflow(program, workflow, holes, diagnostics)
        _check_returns(workflow, diagnostics)
    for service in design.services:
        for operation in service.operations:
            if operation not in design.backing:
                flow = _lone_flow(program, operation)
                holes.gather([flow], (), set())
                _bind(program, flow, {})
                check_hidden_values(program, [flow], diagnostics)
    for activity in design.activities:
        _activity(program, activity)
    for callee in design.marked_external:
        _bind_templates(program, callee)
    holes.finish()
    check_declared_uses(program, diagnostics)
    return is_whole


def _check_returns(workflow: s.Workflow, diagnostics: Diagnostics) -> None:
    lines = (line for each in workflow.handlers for line in statements(each.body))
    for block in (each for each in lines if isinstance(each, s.AwaitAll)):
        for inner in find(s.Return, block):
            diagnostics.error(
                inner.at,
                "LOOP_CONTROL_MISPLACED",
                "one branch of `await all` cannot return for the handler",
                "bind a value in the branch, and return after the block",
            )


def _lone_flow(program: Program, routine: s.Routine) -> RoutineFlow:
    return RoutineFlow(program, routine, names_written(routine.body), set())


def _activity(program: Program, activity: s.Activity) -> None:
    """Only a body with nothing vague in it is translated."""
    body = statements(activity.body)
    texts = {each.text for each in body}
    returns = any(isinstance(each, s.Return) and each.values for each in body)
    is_whole = (
        returns or texts == {"pass"} or any(isinstance(e, s.RaiseError) for e in body)
    )
    if is_whole and "..." not in texts:
        flow = _lone_flow(program, activity)
        runs_off = activity in program.falls_through and (returns or activity.results)
        if not (flow.holes or runs_off) and all(read.reaching for read in flow.reads):
            program.computable.add(activity)
            _bind(program, flow, {})
    _bind_templates(program, activity)


def _bind_templates(program: Program, callee: s.Activity | s.Workflow) -> None:
    """An ID scheme and a default task queue are filled from the callee's parameters."""
    for template in callee_templates(program.design, callee):
        parameters = {each.name: each for each in program.design.parameters[callee]}
        for name in find(s.Name, template):
            parameter = parameters[name.name]
            variable = Variable(name.name, callee, parameter=parameter)
            program.variables[name] = program.variables.setdefault(parameter, variable)


def _workflow(
    program: Program, workflow: s.Workflow, holes: Holes, diagnostics: Diagnostics
) -> bool:
    flows = _flows(program, workflow)
    declarations = find(s.DeclareCondition, *workflow.state)
    whens = {e.name.name: test for e in declarations for test in _tests(e, "when")}
    invariants = _tests(workflow, "invariant")
    for directive, test in (*whens.values(), *invariants):
        flows[0].stand_by(directive, test)
    check_hidden_values(program, flows, diagnostics)

    state = _state_names(flows)
    if any(flow.holes for flow in flows):
        if any(use.in_scope is not None for f in flows[1:] for use in f.holes):
            given = program.design.parameters[workflow]
            state = {each.name: False for each in given} | state
        promises = {
            a.name for f in flows for a in f.assignments if a.origin == "promise"
        }
        holes.gather(flows, list(state), promises)

    variables = {name: Variable(name, workflow, is_state=True) for name in state}
    with_loops = {name for name in state if state[name]}
    for flow in flows:
        _bind(program, flow, variables, with_loops)
    _bind_templates(program, workflow)
    if fan_outs := [loop for flow in flows for loop in flow.collected]:
        lines = tuple(line for each in workflow.routines for line in each.body)
        mark_collected(program, fan_outs, lines)
    stored = [each for each in variables.values() if each.name not in whens]
    lifecycle = program.lifecycles[workflow] = Lifecycle(
        [*stored], invariants=invariants
    )
    lifecycle.configs = _bind_configs(program, workflow, flows)
    lifecycle.state += lifecycle.configs
    conditions = {variables[name]: test for name, (_, test) in whens.items()}
    in_order = _bind_conditions(program, conditions, diagnostics)
    lifecycle.conditions = in_order or []
    for handler, flow in zip(workflow.handlers, flows[1:], strict=True):
        read = [program.variables[r.node] for r in flow.reads if r.may_be_unset]
        read += filter(program.behind(read).__contains__, stored)
        lifecycle.reads[handler] = tuple(
            v for v in dict.fromkeys(read) if v.is_state and not v.when
        )
    return in_order is not None


def _flows(program: Program, workflow: s.Workflow) -> list[RoutineFlow]:
    """The body's, and then each handler's."""
    written: dict[s.Routine, set[str]] = {}
    for routine in workflow.routines:
        given = {each.name for each in program.design.parameters[routine]}
        own = names_written(body_of(routine))
        written[routine] = own | given if routine is workflow else own - given
    by_any: set[str] = set()
    by_several: set[str] = set()
    for own in written.values():
        by_several |= by_any & own
        by_any |= own
    return [
        RoutineFlow(program, routine, own, (by_any - own) | by_several)
        for routine, own in written.items()
    ]


def _tests(
    owner: s.Workflow | s.DeclareCondition, kind: str
) -> list[tuple[s.Directive, s.Expression]]:
    above = (each for each in owner.directives if each.kind == kind)
    return [(each, test) for each in above for test in operands(each)]


def _bind_configs(
    program: Program, workflow: s.Workflow, flows: Sequence[RoutineFlow]
) -> list[Variable]:
    """In the order of their names, so that moving a line changes no history."""
    reads = {name: config for flow in flows for name, config in flow.configs.items()}
    variables = {
        each: Variable(each.name, workflow, is_state=True, is_read=True, config=each)
        for each in sorted(set(reads.values()), key=lambda each: each.name)
    }
    program.variables.update((name, variables[each]) for name, each in reads.items())
    return list(variables.values())


def _bind_conditions(
    program: Program, tests: dict[Variable, s.Expression], diagnostics: Diagnostics
) -> list[Variable] | None:
    """Gives each condition its `when`, and lists each after those that it reads."""
    if not tests:
        return []
    mentioned = {each: program.mentioned(test) for each, test in tests.items()}
    reads = {each: [*filter(mentioned[each].__contains__, tests)] for each in tests}
    try:
        conditions = list(TopologicalSorter(reads).static_order())
    except CycleError as error:
        first, *_ = error.args[1]
        diagnostics.error(
            tests[first].at,
            "BAD_STATE_TEST",
            f"the condition `{first.name}` depends on itself",
            "write it in terms of variables",
        )
        return None
    parts: dict[Variable | None, int] = {}
    for each in conditions:
        named = map(program.variable, find(s.Name, tests[each]))
        parts[each] = sum(parts.get(variable, 1) for variable in named)
        if parts[each] > limits.WRITTEN_OUT.most:
            diagnostics.error(*limits.WRITTEN_OUT.error(tests[each].at).args)
            return None
    for condition, test in tests.items():
        condition.when, condition.read_unassigned = test, False
    return conditions


def _private_names(flow: RoutineFlow) -> set[str]:
    """A handler's parameters, and a query's own working names."""
    if not isinstance(flow.routine, s.Handler):
        return set()
    names = {each.name for each in flow.assignments if each.origin == "parameter"}
    if flow.routine.kind == "query":
        read = {read.node.name for read in flow.reads}
        names |= read - {read.node.name for read in flow.reads if read.may_be_unset}
    return names


def _state_names(flows: Sequence[RoutineFlow]) -> dict[str, bool]:
    """Each name of state, in order, and whether it takes in loop variables too."""
    workflow = flows[0].routine
    assert isinstance(workflow, s.Workflow)
    declared = names_bound(workflow.state)
    users: dict[str, set[RoutineFlow]] = {}
    outlives_a_wait: set[str] = set()
    read_from_others: set[str] = set()
    read_at_all: set[str] = set()
    for flow in flows:
        private = _private_names(flow)
        for assignment in flow.assignments:
            if not (assignment.name in private or assignment.origin in _PASSING):
                users.setdefault(assignment.name, set()).add(flow)
        for read in flow.reads:
            name = read.node.name
            origin = read.reaching.origin if read.reaching else None
            read_at_all.add(name)
            if name in private or origin in _PASSING:
                continue
            users.setdefault(name, set()).add(flow)
            if not read.is_fresh:
                outlives_a_wait.add(name)
            if read.is_standing or (read.may_be_unset and flow is not flows[0]):
                read_from_others.add(name)
    # A flag that a handler sets and nothing reads is state to the eye, if to no one else.
    flags = {
        assignment.name
        for flow in flows[1:]
        for assignment in flow.assignments
        if assignment.origin == "plain" and assignment.name not in read_at_all
        if isinstance(flow.routine, s.Handler) and flow.routine.kind != "query"
    }
    return {
        name: name in read_from_others
        for name, flows_using in users.items()
        if name in declared
        or name in read_from_others
        or name in flags
        or (len(flows_using) > 1 and name in outlives_a_wait)
    }


def _collected_and_read(
    flow: RoutineFlow, state: dict[str, Variable]
) -> dict[s.ForEach, list[tuple[Assignment, Assignment]]]:
    """Outer fan-outs come first, since collecting a list is a read of it."""
    collected = {}
    for loop, pairs in reversed(flow.collected.items()):
        collected[loop] = [
            (each, listed)
            for each, listed in pairs
            if listed.is_read or listed.name in state
        ]
        for each, _ in collected[loop]:
            each.mark_read()
    return collected


def _bind(
    program: Program,
    flow: RoutineFlow,
    state: dict[str, Variable],
    with_loops: Container[str] = (),
) -> None:
    """Make a Variable of each set of assignments that reach the same reads."""
    for read in flow.reads:
        if read.reaching:
            read.reaching.mark_read()
    collected = _collected_and_read(flow, state)
    # Plain assignments of one name stay one variable, as their reader sees them.
    plain: dict[str, Assignment] = {}
    for assignment in flow.assignments:
        if assignment.origin in ("plain", "parameter"):
            plain.setdefault(assignment.name, assignment).join(assignment)

    private = _private_names(flow)
    local_sets = {
        assignment.leader
        for assignment in flow.assignments
        if assignment.origin == "pass"
        or (assignment.origin == "loop" and assignment.name not in with_loops)
    }
    made: dict[Assignment | str, Variable] = {}

    def variable_for(name: str, assignment: Assignment | None) -> Variable:
        # Reads that nothing reaches go with the plain assignments.
        found = assignment or plain.get(name)
        key = found.leader if found else name
        is_local = assignment is not None and key in local_sets
        if name in state and name not in private and not is_local:
            return state[name]
        if key not in made:
            made[key] = Variable(name, flow.routine)
        return made[key]

    for assignment in flow.assignments:
        variable = variable_for(assignment.name, assignment)
        variable.pass_of = variable.pass_of or assignment.pass_of
        if assignment.node:
            program.variables[assignment.node] = variable
        if isinstance(assignment.node, s.Parameter):
            variable.parameter = assignment.node
    for read in flow.reads:
        variable = variable_for(read.node.name, read.reaching)
        program.variables[read.node] = variable
        variable.is_read = True
        variable.read_unassigned |= read.may_be_unset
    for name, outside in flow.inherited:
        own = program.variables[name]
        if own.pass_of:
            own.starts_as, own.read_unassigned = program.variables[outside], False
    for loop, pairs in collected.items():
        program.fan_outs[loop] = tuple(
            Collected(
                _result_of_a_pass(variable_for(each.name, each), each.may_be_unset),
                variable_for(listed.name, listed),
            )
            for each, listed in pairs
        )


def _result_of_a_pass(own: Variable, may_be_unset: bool) -> Variable:
    """It is null unless the pass binds it, whatever the pass's variable began as."""
    if own.starts_as and may_be_unset:
        own.shows_in = Variable(f"{own.name}_bound", own.owner, pass_of=own.pass_of)
        own = own.shows_in
    own.is_read = True
    own.read_unassigned |= may_be_unset
    own.starts_null = may_be_unset
    return own
