"""One whole run of a workflow: its start, the events that it gets, and its end."""

from collections.abc import Callable
from typing import assert_never

from twfgen import ir
from twfgen.scenarios.interpreter import endings
from twfgen.scenarios.interpreter.driver import STOP, Event
from twfgen.scenarios.interpreter.expressions import Environment, given_to
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.statements import block, scope
from twfgen.scenarios.interpreter.tasks import Running
from twfgen.scenarios.interpreter.values import Abandoned, Failure, Value

_MOST_ACTIONS = 4000


def play(
    run: Run, start_signal: ir.Signature | None, next_event: Callable[[Run], Event]
) -> None:
    """Fills in the run's script. `next_event` is asked whenever the run is idle, and
    for queries once it has ended, until it gives STOP."""
    _begin(run, start_signal)
    while True:
        run.scheduler.settle(lambda: run.outcome)
        run.handlers = [task for task in run.handlers if not task.done]
        if run.outcome:
            break
        if run.script.actions > _MOST_ACTIONS:
            raise Abandoned(f"it comes only after {_MOST_ACTIONS:,} steps")
        if (event := next_event(run)) is STOP:
            run.script.add(ScriptStep("waiting"))
            return
        _apply(run, event)
    for timer in list(run.requests.timers.values()):
        run.requests.withdraw(timer)
    run.script.add(run.outcome)
    while (event := next_event(run)) is not STOP:
        _apply(run, event)


def _inputs(run: Run, routine: ir.Signature) -> list[Value]:
    return [run.samples.new(each.name, each.type) for each in routine.parameters]


def _begin(run: Run, signal: ir.Signature | None) -> None:
    start, workflow = run.script.start, run.workflow.signature
    start.values = _inputs(run, workflow)
    try:
        for _ in scope(run, run.workflow.opening, given_to(workflow, start.values)):
            raise AssertionError("an opening never waits")
    except Failure as failure:
        endings.finish(run, failure)
        return
    if signal:
        message = ScriptStep("signal", signal.name, _inputs(run, signal))
        start.options["signal"] = [signal.name, *message.values]
        _deliver(run, message, signal)
    body = _body(run, given_to(workflow, start.values))

    def spawning() -> Running:
        run.body = run.scheduler.spawn(workflow, body)
        yield from ()

    # Such a body starts a turn later, so after the branches of that signal's handler.
    if signal and ir.can_be_interrupted(run.workflow):
        run.scheduler.spawn(workflow, spawning())
    else:
        run.body = run.scheduler.spawn(workflow, body)


def _apply(run: Run, event: Event) -> None:
    requests = run.requests
    match event.kind:
        case "send":
            handler = event.handler
            assert handler and handler.kind in ("signal", "update", "query")
            message = ScriptStep(handler.kind, handler.name, _inputs(run, handler))
            _deliver(run, run.script.act(message), handler)
        case "fire":
            requests.fire_first(requests.timers[event.serial])
        case "complete":
            requests.complete(requests.calls[event.serial])
        case "fail":
            requests.fail(requests.calls[event.serial], is_caught=event.is_caught)
        case "cancel":
            if run.handlers or run.requested_end or run.is_undoing:
                raise Abandoned("other work is always running then")
            run.script.act(ScriptStep("cancel"))
            run.is_cancelled = True
            endings.stop_body(run)
        case "stop":
            pass
        case _:
            assert_never(event.kind)


def _body(run: Run, env: Environment) -> Running:
    ending: ScriptStep | Failure
    try:
        if run.requested_end:
            raise endings.Interrupted
        yield from scope(run, run.workflow.scope, env)
        ending = env.result
    except endings.Interrupted:
        ending = yield from endings.after_interruption(run)
    except Failure as failure:
        ending = failure
    not_undone = []
    if isinstance(ending, Failure) or run.is_cancelled:
        not_undone = yield from endings.compensate(run)
    endings.finish(run, ending, not_undone)


def _deliver(run: Run, message: ScriptStep, handler: ir.Signature) -> None:
    running = _handle(run, message, run.definitions[handler])
    if handler.kind == "query":
        for _ in running:
            raise Abandoned(f"query {handler.name} waits")
    else:
        run.handlers.append(run.scheduler.spawn(handler, running))


def _handle(run: Run, message: ScriptStep, handler: ir.HandlerDef) -> Running:
    signature, body = handler.signature, handler.scope.body
    is_query, env = signature.kind == "query", given_to(signature, message.values)
    reply = message if is_query else ScriptStep("reply", subject=message)
    holds = [each for each in body[:1] if isinstance(each, ir.Hold)]
    try:
        run.evaluator.bind(handler.scope.first_values, None, env)
        yield from block(run, holds, env)
        run.driver.leave(signature)
        arrival = handler.arrival and run.evaluator.value(handler.arrival, env)
        yield from block(run, body[len(holds) :], env)
        reply.result = env.result
        if handler.arrival:
            run.queues[signature].add(arrival)
    except Failure as failure:
        reply.failed = True
        if signature.kind == "signal" and run.workflow.compensates:
            endings.request_end(run, failure)
        elif signature.kind == "signal":
            endings.finish(run, failure)
    if signature.kind == "update":
        run.script.add(reply)
