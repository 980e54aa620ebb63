"""Executes statements. Those that wait are in `waits` and `concurrency`."""

from collections.abc import Generator, Iterator, Sequence
from typing import assert_never

from twfgen import ir
from twfgen.language.types import PROBLEM
from twfgen.scenarios.interpreter import concurrency, structures, waits
from twfgen.scenarios.interpreter.driver import FALSE, TRUE, Condition
from twfgen.scenarios.interpreter.expressions import CallFrame, compared
from twfgen.scenarios.interpreter.loops import LoopItems
from twfgen.scenarios.interpreter.run import RequestedEnd, Run
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.solving import force, require
from twfgen.scenarios.interpreter.tasks import (
    Failure,
    Running,
    Source,
    Suspension,
    Turns,
    wait_for,
)
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    BadValue,
    Record,
    Unknown,
    Value,
    binary,
    kind_of,
    pinned,
)

Executing = Generator[Suspension, None, ir.Jump | ir.Leave | ir.End | None]
"""Gives the statement that cut a block short, if one did."""


def scope(run: Run, node: ir.Scope, frame: CallFrame) -> Executing:
    frame.bind(node.first_values)
    return (yield from block(run, node.body, frame))


def block(run: Run, statements: Sequence[ir.Statement], frame: CallFrame) -> Executing:
    for statement in statements:
        try:
            if exit := (yield from _execute(run, statement, frame)):
                return exit
        except BadValue as fault:
            if not fault.origin:
                fault.origin = statement.origin
                run.driver.bad_value(fault.origin, fault)
            raise
    return None


def _execute(run: Run, statement: ir.Statement, frame: CallFrame) -> Executing:
    """A statement with several ways on tells the driver itself which one it takes.
    The commonest kinds come first, since each test of a kind takes time."""
    run.driver.arrive(statement)
    match statement:
        case ir.Store():
            frame.store(statement.place, frame.value(statement.value))
        case ir.Wait():
            yield from waits.wait(run, statement, frame)
        case ir.IfElse() | ir.Match():
            body = _chosen(run, statement, frame)
            return (yield from block(run, body, frame)) if body else None
        case ir.Leave() | ir.End() | ir.Jump():
            run.driver.leave(statement)
            return (yield from _exit(run, statement, frame))
        case ir.Race():
            return (yield from _race(run, statement, frame))
        case ir.Unpack():
            frame.bind(statement.bindings, frame.value(statement.value))
        case ir.Extend():
            items = structures.as_list(frame.value(statement.place))
            frame.change(statement.place, items + frame.items(statement.items))
        case ir.Discard(
            value=ir.CallBuiltIn(function=function, arguments=[promise])
        ) if (function.name == "cancel"):
            waits.cancel(run, promise, frame)
        case ir.Discard():
            frame.value(statement.value)
        case ir.Remark():
            pass
        case ir.Launch():
            yield from waits.launch(run, statement, frame)
        case ir.SendSignal():
            yield from waits.send(run, statement, frame)
        case ir.Upsert():
            entries = frame.entries(statement.entries)
            run.script.add(ScriptStep("upsert", statement.kind, [entries]))
        case ir.Configure():
            yield from waits.configure(run, statement, frame)
        case ir.Commit():
            run.compensations = waits.always_run(run)
        case ir.RunFinally():
            yield from waits.run_finally(run, is_continuing=True)
            if run.is_stop_due and run.scheduler.current is run.body:
                raise concurrency.Interrupted
            if run.is_stop_due:
                concurrency.stop_body(run)
        case ir.Hold():
            yield from waits.hold(run, statement, frame)
        case ir.EndSetUp():
            yield from waits.end_set_up(run)
        case ir.FinishHandlers():
            yield from waits.finish_handlers(run, statement.is_continuing)
        case ir.While() | ir.Iterate():
            for _ in _passes(run, statement, frame):
                exit = yield from block(run, statement.body, frame)
                if exit and not isinstance(exit, ir.Jump):
                    return exit
                if isinstance(exit, ir.Jump) and exit.kind == "break":
                    break
            return None
        case ir.Parallel():
            if _is_sequential(statement):
                return (yield from block(run, _lines_of(statement), frame))
            yield from _in_parallel(run, statement, frame)
        case ir.FanOut():
            return (yield from _fan_out(run, statement, frame))
        case ir.PutOff():
            goes_on = run.driver.branch(statement, not waits.puts_off(run, statement))
            return None if goes_on else ir.Jump(statement.origin, "continue")
        case ir.Raise():
            run.driver.leave(statement)
            failure = _failure(statement.failure, frame)
            failure.is_raised = True
            raise failure
        case _:
            assert_never(statement)
    run.driver.leave(statement)
    return None


# Endings


def _exit(
    run: Run, statement: ir.Jump | ir.Leave | ir.End, frame: CallFrame
) -> Executing:
    if isinstance(statement, ir.Leave):
        frame.result = frame.value(statement.value)
    elif isinstance(statement, ir.End):
        if statement.interrupts:
            concurrency.request_end(run, RequestedEnd(statement, frame))
            # A handler goes on after it, and a branch does not.
            if frame.own is not None:
                yield Suspension(None, Source("other"))
            return None
        frame.result = _outcome(statement.outcome, frame)
    return statement


def _outcome(
    outcome: ir.Complete | ir.ContinueAsNew | ir.Fail, frame: CallFrame
) -> ScriptStep:
    match outcome:
        case ir.Complete():
            return ScriptStep("completed", values=[frame.value(outcome.result)])
        case ir.ContinueAsNew():
            return ScriptStep("continued", values=frame.values(outcome.arguments))
        case ir.Fail():
            raise _failure(outcome, frame)
    assert_never(outcome)


def _failure(fail: ir.Fail, frame: CallFrame) -> Failure:
    value, kind = next(iter(frame.values(fail.values)), None), fail.kind
    if problem := _first_problem(value):
        return Failure(
            type=problem.fields["type"],
            message=problem.fields.get("message"),
            detail=problem.base and problem.base.parts.get("details"),
        )
    is_opaque = type(value) is Unknown and value.boxed
    if kind_of(value) in ("string", "any") and not is_opaque:
        return Failure(message=structures.need(value))
    return Failure(type=kind or None, detail=value)


def _first_problem(value: Value) -> Record | None:
    if type(value) is list:
        return next(filter(None, map(_first_problem, value)), None)
    return value if type(value) is Record and value.type_name == PROBLEM.name else None


# Conditions and loops


def _chosen(run: Run, statement: ir.IfElse | ir.Match, frame: CallFrame) -> ir.Block:
    decide = _holds
    if isinstance(statement, ir.Match):
        frame.received, decide = frame.value(statement.subject), _holds_whole
        if (body := run.driver.choose_case(statement, frame.received)) is not None:
            return body
    for arm in statement.arms:
        if not arm.tests:
            return arm.body
        for test in arm.tests:
            if decide(run, Condition(arm, test), frame):
                return arm.body
    return ()


def _holds(run: Run, at: Condition, frame: CallFrame) -> bool:
    """Branches on each operand of `and`, `or` and `not`, so that each goes both ways."""
    match test := at.test:
        case ir.Not():
            return not _holds(run, at.on(test.value), frame)
        case ir.Logical():
            left = _holds(run, at.on(test.left), frame)
            is_decided = left is (test.operator == "or")
            return left if is_decided else _holds(run, at.on(test.right), frame)
    return _holds_whole(run, at, frame)


def _holds_whole(run: Run, at: Condition, frame: CallFrame) -> bool:
    test = at.test
    assert test is not None
    if isinstance(test, ir.Compare) and test.operator not in ("in", "not in"):
        sides = frame.value(test.left), frame.value(test.right)
        return run.driver.branch(at, compared(test, *sides), sides)
    return run.driver.branch(at, frame.truth(test))


def _passes(run: Run, loop: ir.While | ir.Iterate, frame: CallFrame) -> Iterator[None]:
    """Begins each pass that the loop makes."""
    another, done = Condition(loop), 0
    if isinstance(loop, ir.While):
        at, later = Condition(loop, loop.test, True), Condition(loop, loop.test)
        while not loop.test or _holds(run, at, frame):
            run.driver.leave(another, TRUE)
            at = later
            yield
        return
    items = LoopItems(loop, frame, run.driver)
    while run.driver.branch(another, binary(done, "<", items.size), (done, items.size)):
        items.bind(done, frame)
        done += 1
        yield


# Branches


def _branch(run: Run, branch: ir.Branch, frame: CallFrame) -> tuple[CallFrame, Running]:
    own = frame.branch(branch.scope.variables)
    return own, scope(run, branch.scope, own)


def _is_sequential(statement: ir.Parallel) -> bool:
    """Whether it has one branch at most to run, which needs no task of its own."""
    has_variables = any(branch.scope.variables for branch in statement.branches)
    is_alone = len(ir.working_branches(statement)) < 2
    return is_alone and not (has_variables or statement.limit)


def _lines_of(statement: ir.Parallel) -> list[ir.Statement]:
    return [line for each in statement.branches for line in each.scope.body]


def _in_parallel(run: Run, statement: ir.Parallel, frame: CallFrame) -> Running:
    if statement.limit:
        return _limited(run, statement, frame.value(statement.limit), frame)
    first = ir.registering_first(statement, run.scheduler.current.may_lose)
    in_order = dict.fromkeys((*first, *statement.branches))
    return concurrency.join(run, [_branch(run, each, frame) for each in in_order])


def _limited(run: Run, block: ir.Parallel, limit: Value, frame: CallFrame) -> Running:
    # With two items to a list, only a limit of 1 holds anything back.
    force(binary(limit, "==", 1), True)
    if not require(binary(limit, ">=", 1)):
        raise BadValue
    slots, branches = Turns("slot", pinned(limit)), []
    for branch in block.branches:
        own, running = _branch(run, branch, frame)
        if any(isinstance(each, ir.FanOut) for each in branch.scope.body):
            run.slots[own] = slots
        else:
            running = _as_one_pass(run, slots, own, running)
        branches.append((own, running))
    yield from concurrency.join(run, branches)


def _as_one_pass(run: Run, slots: Turns, own: CallFrame, running: Running) -> Running:
    """In a task of its own, so that it starts after the passes written above it."""
    yield from concurrency.join(run, [(own, _in_a_slot(slots, running))])


def _in_a_slot(slots: Turns | None, running: Running) -> Running:
    """It lines up now, in the order written, though it starts only later."""

    def in_its_turn(slots: Turns, place: Source) -> Running:
        yield from wait_for(place)
        yield from running
        # One that fails keeps its slot, so that no more start.
        slots.give_back()

    return in_its_turn(slots, slots.line_up()) if slots else running


def _race(run: Run, race: ir.Race, frame: CallFrame) -> Executing:
    sources = []
    for case in race.contenders:
        if isinstance(case.target, ir.Branch):
            branch = _branch(run, case.target, frame)
            sources.append(concurrency.together(run, [branch], may_lose=True))
        else:
            sources.append(waits.start(run, case, case.target, frame))
    way = yield from concurrency.race(run, race, sources)
    frame.bind(race.contenders[way].bindings, sources[way].value)
    run.driver.leave(race, way)
    return (yield from block(run, race.contenders[way].body, frame))


def _fan_out(run: Run, loop: ir.FanOut, frame: CallFrame) -> Executing:
    def one_pass(number: int, own: CallFrame) -> Running:
        own.bind(loop.scope.first_values)
        items.bind(number, own)
        yield from block(run, loop.scope.body, own)

    items = LoopItems(loop, frame, run.driver)
    if (size := pinned(items.size)) > concurrency.MOST_TASKS:
        raise Abandoned(f"it comes only after a fan-out of {size:,} passes")
    slots = run.slots.pop(frame, None)
    passes = [frame.branch(loop.scope.variables) for _ in range(size)]
    for _ in passes:
        run.driver.leave(Condition(loop), TRUE)
    yield from concurrency.join(
        run,
        [(own, _in_a_slot(slots, one_pass(n, own))) for n, own in enumerate(passes)],
    )
    run.driver.leave(Condition(loop), FALSE)
    results = [own.result for own in passes]
    if (parts := len(loop.collected)) > 1:
        results = [[result[n] for result in results] for n in range(parts)]
    frame.bind(loop.collected, results)
    return None
