"""Executes the statements that wait for one thing."""

import operator
from collections.abc import Callable, Generator
from typing import assert_never

from twfgen import ir
from twfgen.language.types import PROBLEM
from twfgen.scenarios.interpreter.driver import CaughtKind
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.requests import prepared
from twfgen.scenarios.interpreter.run import Run, UndoStack
from twfgen.scenarios.interpreter.script import PARENT, ScriptStep
from twfgen.scenarios.interpreter.tasks import (
    CALLS,
    Failure,
    Running,
    Source,
    Suspension,
    wait_for,
)
from twfgen.scenarios.interpreter.values import Abandoned, Record, Value, binary


def start(
    run: Run,
    line: ir.Wait | ir.Launch | ir.Contender,
    target: ir.Target,
    frame: CallFrame,
) -> Source:
    is_case = isinstance(line, ir.Contender)
    match target:
        case ir.Invocation():
            source = _start_call(run, target, frame)
            source.label = _result_label(line.bindings)
        case ir.Sleep():
            timer = run.requests.start_timer(frame.value(target.duration), line.origin)
            source = timer or run.scheduler.instant()
            source.is_inline = is_case
        case ir.Message() if isinstance(line, ir.Launch):
            source = Source("arrival", queue=run.queues[target.handler])
        case ir.Message():
            source = run.queues[target.handler].waiter(run.scheduler.current, is_case)
        case ir.Promised():
            source = _promise(target.promise, frame)
            if source.queue:
                source = source.queue.waiter(run.scheduler.current, True, source)
        case ir.Until():
            source = Source("condition", _condition(run, target, frame), until=target)
        case _:
            assert_never(target)
    return source


def _start_call(run: Run, invocation: ir.Invocation, frame: CallFrame) -> Source:
    undos = []
    for compensation in invocation.compensations:
        undos.append(prepared(compensation, frame))
    call = prepared(invocation, frame)
    if run.is_undoing:
        return Source("other")
    source = run.requests.start_call(call)
    run.driver.arrive(invocation)
    for undo in undos:
        run.compensations.append((undo, source))
    return source


def _condition(run: Run, until: ir.Until, frame: CallFrame) -> Callable[[], bool]:
    """A computed one is put to the driver whenever what it reads has changed."""
    if not isinstance(test := ir.unwrapped(until.test), ir.Named):
        return lambda: frame.holds(until.test)
    reads, compare = list(ir.find(ir.Load, test)), ir.unwrapped(test.value)
    asks_the_run = any(
        e.function.effect != "none" for e in ir.find(ir.CallBuiltIn, test)
    )
    operands = (compare.left, compare.right) if isinstance(compare, ir.Compare) else ()
    seen: list[Value] = []
    outcome = False

    def holds() -> bool:
        nonlocal seen, outcome
        now = [asks_the_run and run.script.action, *frame.values(reads)]
        if not seen or any(map(operator.is_not, now, seen)):
            sides = frame.values(operands)
            seen, outcome = now, run.driver.branch(until, frame.truth(test), sides)
        return outcome

    return holds


def _result_label(bindings: ir.Bindings) -> str:
    """A result is named after what the design binds it to."""
    place = bindings[0].place if bindings else None
    if isinstance(place, ir.Load):
        return place.var.name
    match place:
        case ir.Part(key=ir.Const(value=str(name))):
            return name
    return "result"


def _promise(promise: ir.Expression, frame: CallFrame) -> Source:
    source = frame.value(promise)
    if not isinstance(source, Source):
        var = ir.root_of(promise)
        raise Abandoned(f"`{var and var.name}` is not always a promise there")
    return source


def _round_trip(run: Run) -> Running:
    """The server starts a child or takes a signal, unless the run is being undone."""
    return wait_for(Source("other") if run.is_undoing else run.scheduler.instant())


def wait(run: Run, statement: ir.Wait, frame: CallFrame) -> Running:
    target, catch = statement.target, statement.catch
    source = start(run, statement, target, frame)
    is_detached = isinstance(target, ir.Invocation) and target.is_detached
    may_lose = run.scheduler.current.may_lose
    if is_detached:
        yield from _round_trip(run)
    elif not (isinstance(target, ir.Until) and target.is_tested_once(may_lose)):
        yield from wait_for(source, statement)
    else:
        # The SDK lets other tasks run first, even if the condition is already set.
        yield Suspension(statement, source)
    if source.queue:
        source.queue.take(source, run.scheduler.current)
    if not source.failure:
        frame.bind(
            statement.bindings + (catch.on_success if catch else ()), source.value
        )
    elif catch and _takes(run, catch, failure := source.failure):
        frame.bind(
            catch.on_failure, Record(PROBLEM.name, failure.parts, failure.problem)
        )
    else:
        raise source.failure


def _takes(run: Run, catch: ir.Catch, failure: Failure) -> bool:
    return not catch.kinds or any(
        run.driver.branch(CaughtKind(catch, e), binary(failure.parts["type"], "==", e))
        for e in catch.kinds
    )


def cancel(run: Run, promise: ir.Expression, frame: CallFrame) -> None:
    """Whatever is cancelled agrees to that at once."""
    if run.requests.cancel(source := _promise(promise, frame)):
        run.scheduler.instant(source, is_local=not source.call)
        source.failure = Failure(
            type="CancelledError", message="the call was cancelled"
        )


def configure(run: Run, statement: ir.Configure, frame: CallFrame) -> Running:
    samples, given = run.script.samples, run.script.start.options
    types = {each.name: each.type for each in samples.system.configs}
    given["config"] = {
        name: samples.config(name, types[name]) for name in statement.names
    }
    yield from wait_for(run.scheduler.instant(is_local=True))
    frame.bind(statement.bindings, list(given["config"].values()))


def launch(run: Run, statement: ir.Launch, frame: CallFrame) -> Running:
    source = start(run, statement, statement.target, frame)
    source.is_a_promise = True
    if (
        isinstance(call := statement.target, ir.Invocation)
        and call.callee.kind == "workflow"
    ):
        yield from _round_trip(run)
    elif not source.queue and run.scheduler.ready:
        # Generated code lets the call begin, and with it whatever else can run.
        yield Suspension(None, Source("instant", done=True))
    frame.bind(statement.bindings, source)


def send(run: Run, statement: ir.SendSignal, frame: CallFrame) -> Running:
    if not run.is_undoing:
        step = run.script.add(ScriptStep("send", statement.signal.name))
        match to := statement.to:
            case ir.Promised():
                if (child := _promise(to.promise, frame)).done:
                    line = statement.origin.at.line
                    raise Abandoned(f"line {line} signals a child that has finished")
                step.subject = child.step
            case ir.Address():
                step.options["to"] = frame.value(to.workflow_id)
                if to.run_id:
                    step.options["run_id"] = frame.value(to.run_id)
            case None:
                step.options["to"] = PARENT
        step.values = frame.values(statement.arguments)
    yield from _round_trip(run)


# The body and the handlers, waiting for each other


def hold(run: Run, statement: ir.Hold, frame: CallFrame) -> Running:
    own = Source("other", lambda: run.is_set_up or frame.holds(statement.test))
    run.held.append(own)
    yield from wait_for(
        Source("other", lambda: next(filter(Source.is_ready, run.held), None) is own)
    )
    run.held.remove(own)


def end_set_up(run: Run) -> Running:
    run.is_set_up = True
    if run.held:
        yield Suspension(None, Source("other", lambda: not run.held))


def finish_handlers(run: Run, is_continuing: bool) -> Running:
    def are_idle() -> bool:
        return not any(
            task.is_busy((*CALLS, "timer") if is_continuing else CALLS)
            and run.definitions[task.frame.routine].is_waited_for
            for task in run.handlers
        )

    for call in _undone_calls(run.compensations) if is_continuing else ():
        if call.serial in run.requests.pending:
            yield from wait_for(call)
    while run.handlers:
        # Whatever woke at the same moment runs first.
        yield Suspension(None, Source("other", are_idle))
        if are_idle():
            return


def puts_off(run: Run, statement: ir.PutOff) -> bool:
    queues = [run.queues[handler] for handler in statement.queues]
    taken = sum(queue.taken for queue in queues)
    last_pass_took_one = taken != run.taken_when_put_off
    run.taken_when_put_off = taken
    return last_pass_took_one and any(queue.untaken for queue in queues)


# Compensations


def _undone_calls(compensations: UndoStack) -> list[Source]:
    """Those that end with the run."""
    return [e for _, e in compensations if e.call and not e.call.is_detached]


def always_run(run: Run) -> UndoStack:
    """Those that `finally` registered."""
    return [each for each in run.compensations if each[0].invocation.is_finally]


def undo(run: Run) -> Generator[Suspension, None, list[str]]:
    """Gives the names of the compensations that failed."""
    run.is_undoing = True
    return _compensate(run, run.compensations)


def run_finally(run: Run, is_continuing: bool) -> Running:
    """Handlers go on meanwhile, and may register more. A run that completes waits for
    all of that even after one has failed, and only then undoes its steps."""
    not_undone: list[str] = []
    while last := always_run(run):
        run.compensations = [each for each in run.compensations if each not in last]
        run.is_tidying = True
        not_undone += yield from _compensate(run, last)
        run.is_tidying = False
        if not_undone and is_continuing:
            break
        if not run.is_stop_due:
            yield from finish_handlers(run, is_continuing)
    if not_undone:
        raise Failure(not_undone=list(dict.fromkeys(not_undone)))


def _compensate(run: Run, stack: UndoStack) -> Generator[Suspension, None, list[str]]:
    postponed, failed = [], []
    for undone in _undone_calls(stack):
        run.requests.withdraw(undone)
    for compensation, _ in stack[::-1]:
        source = run.requests.start_call(compensation)
        run.driver.arrive(compensation.invocation)
        yield from wait_for(source)
        if source.is_retryable and compensation.invocation.persists:
            postponed.append(compensation)
        elif source.failure:
            failed.append(compensation.invocation.callee.name)
    for source in [run.requests.start_call(each) for each in postponed]:
        yield from wait_for(source)
    return failed
