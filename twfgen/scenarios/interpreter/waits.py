"""Executes the statements that wait for one thing."""

from collections.abc import Generator
from typing import assert_never

from twfgen import ir
from twfgen.language.types import PROBLEM
from twfgen.scenarios.interpreter.expressions import Environment
from twfgen.scenarios.interpreter.requests import PreparedCall
from twfgen.scenarios.interpreter.run import Run, Undo
from twfgen.scenarios.interpreter.script import PARENT, ScriptStep
from twfgen.scenarios.interpreter.tasks import CALLS, Running, Source, Suspension
from twfgen.scenarios.interpreter.values import Abandoned, Record


def suspend(suspension: Suspension) -> Generator[Suspension, None, int]:
    while (winner := suspension.winner()) is None:
        yield suspension
    return winner


def wait_for(source: Source) -> Running:
    yield from suspend(Suspension(None, source))


# Starting


def start(
    run: Run,
    line: ir.Wait | ir.Launch | ir.Contender,
    target: ir.Target,
    env: Environment,
) -> Source:
    evaluator, is_case = run.evaluator, isinstance(line, ir.Contender)
    match target:
        case ir.Invocation():
            return _call(run, target, _result_label(line.bindings), env)
        case ir.Sleep():
            duration = evaluator.value(target.duration, env)
            timer = run.requests.start_timer(duration, line.origin)
            source = timer or run.scheduler.instant()
            source.is_inline = is_case
            return source
        case ir.Message():
            queue = run.queues[target.handler]
            return queue.waiter(is_case=is_case, blocks=run.scheduler.blocks)
        case ir.Promised():
            source = _promise(run, target, env)
            if not source.handler:
                return source
            return run.queues[source.handler].waiter(
                is_case=True, promised=source, blocks=run.scheduler.blocks
            )
        case ir.Until():
            source = Source("condition", lambda: evaluator.holds(target.test, env))
            source.variable = ir.root_of(target.test)
            return source
    assert_never(target)


def _call(run: Run, made: ir.Invocation, label: str, env: Environment) -> Source:
    prepare = run.requests.prepare
    compensation = prepare(made.compensation, env) if made.compensation else None
    call = prepare(made, env)
    if run.is_undoing:
        return Source("other")
    source = start_call(run, call)
    source.label = label
    if compensation:
        run.compensations.append(Undo(compensation, source))
    return source


def start_call(run: Run, call: PreparedCall) -> Source:
    source = run.requests.start_call(call)
    run.driver.call_started(source)
    return source


def _result_label(bindings: ir.Bindings) -> str:
    """A result is named after what the design binds it to."""
    match bindings[0].place if bindings else None:
        case ir.Load(var=var):
            return var.name
        case ir.Part(key=ir.Const(value=str(name))):
            return name
    return "result"


def _promise(run: Run, promised: ir.Promised, env: Environment) -> Source:
    source = run.evaluator.value(promised.promise, env)
    if not isinstance(source, Source):
        var = ir.root_of(promised.promise)
        raise Abandoned(f"`{var and var.name}` is not always a promise there")
    return source


def _round_trip(run: Run) -> Running:
    """The server starts a child or takes a signal, unless the run is being undone."""
    return wait_for(Source("other") if run.is_undoing else run.scheduler.instant())


# Calls, timers and messages


def wait(run: Run, statement: ir.Wait, env: Environment) -> Running:
    target, catch, bind = statement.target, statement.catch, run.evaluator.bind
    source = start(run, statement, target, env)
    if isinstance(target, ir.Invocation) and target.is_detached:
        yield from _round_trip(run)
        failure = value = None
    else:
        yield from suspend(Suspension(statement, source, is_race=source.is_inline))
        if source.handler:
            take_arrival(run, source)
        failure, value = source.failure, source.value
    if not failure:
        bind(statement.bindings + (catch.on_success if catch else ()), value, env)
    elif catch:
        problem = {"type": failure.type, "message": failure.message}
        bind(catch.on_failure, Record(PROBLEM.name, problem), env)
    else:
        raise failure


def take_arrival(run: Run, source: Source) -> None:
    """A wait for a message has won."""
    assert source.handler is not None
    is_new = not (source.promised and source.promised.done)
    if source.is_inline:
        run.queues[source.handler].leave(source, won=True)
    if is_new and (taken := run.scheduler.taken) is not None:
        taken.append(source.promised or source)


def launch(run: Run, statement: ir.Launch, env: Environment) -> Running:
    target = statement.target
    if isinstance(target, ir.Message):
        source = run.queues[target.handler].promise()
    else:
        source = start(run, statement, target, env)
    source.is_a_promise = True
    if isinstance(target, ir.Invocation) and target.callee.kind == "workflow":
        yield from _round_trip(run)
    run.evaluator.bind(statement.bindings, source, env)


def send(run: Run, statement: ir.SendSignal, env: Environment) -> Running:
    if not run.is_undoing:
        run.script.add(_signal(run, statement, env))
    yield from _round_trip(run)


def _signal(run: Run, statement: ir.SendSignal, env: Environment) -> ScriptStep:
    evaluator, step = run.evaluator, ScriptStep("send", statement.signal.name)
    match to := statement.to:
        case ir.Promised():
            child = _promise(run, to, env)
            if child.done:
                line = statement.origin.at.line
                raise Abandoned(f"line {line} signals a child that has finished")
            step.subject = child.step
        case ir.Address():
            step.options["to"] = evaluator.value(to.workflow_id, env)
            if to.run_id:
                step.options["run_id"] = evaluator.value(to.run_id, env)
        case None:
            step.options["to"] = PARENT
    step.values = evaluator.values(statement.arguments, env)
    return step


# The body and the handlers, waiting for each other


def hold(run: Run, statement: ir.Hold, env: Environment) -> Running:
    own = Source(
        "other", lambda: run.is_set_up or run.evaluator.holds(statement.test, env)
    )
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
            and run.definitions[task.routine].is_waited_for
            for task in run.handlers
        )

    for call in [each.undone for each in run.compensations if is_continuing]:
        if (
            call.call
            and not call.call.is_detached
            and call.serial in run.requests.calls
        ):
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
