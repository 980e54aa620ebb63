"""One whole run of a workflow: its start, the events that it gets, and its end."""

from collections.abc import Callable

from twfgen import ir
from twfgen.scenarios.interpreter import waits
from twfgen.scenarios.interpreter.concurrency import Interrupted, request_end, stop_body
from twfgen.scenarios.interpreter.driver import CANCEL, FAIL, QUEUED, Ending, Event
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.statements import block, scope
from twfgen.scenarios.interpreter.tasks import Failure, Running
from twfgen.scenarios.interpreter.values import Abandoned, BadValue, Value

_MOST_ACTIONS = 4000


def play(
    run: Run,
    start_signal: ir.Signature | None,
    next_event: Callable[[Run], Event | None],
) -> None:
    """Fills in the run's script, or raises BadValue. `next_event` is asked whenever the
    run is idle, and for queries once it has ended, until it has none."""
    arguments = inputs(run, run.workflow.signature)
    begin(
        run, arguments, start_signal, inputs(run, start_signal) if start_signal else []
    )
    while True:
        run.settle(lambda: run.outcome)
        if run.script.actions > _MOST_ACTIONS:
            raise Abandoned(f"it comes only after {_MOST_ACTIONS:,} steps")
        if run.outcome or not (event := next_event(run)):
            break
        _apply(run, event)
    run.script.add(run.outcome or ScriptStep("waiting"))
    for source in list(run.requests.pending.values()) if run.outcome else ():
        run.requests.withdraw(source)
    while run.outcome and (event := next_event(run)):
        _apply(run, event)


def inputs(run: Run, routine: ir.Signature) -> list[Value]:
    return [run.script.samples.new(each.name, each.type) for each in routine.parameters]


def begin(
    run: Run, arguments: list[Value], signal: ir.Signature | None, sent: list[Value]
) -> None:
    """`signal` comes with the start, and with the values `sent`."""
    start, workflow = run.script.start, run.workflow.signature
    start.values = arguments
    for _ in scope(run, run.workflow.opening, run.state.call(workflow, start.values)):
        raise AssertionError("an opening never waits")
    if "left_set" in start.options:
        run.state.variables.update(dict.fromkeys(run.workflow.may_start_set, True))
    if signal:
        message = ScriptStep("signal", signal.name, sent)
        start.options["signal"] = [signal.name, *message.values]
        deliver(run, message, signal)
    frame = run.state.call(workflow, start.values)

    def spawning() -> Running:
        run.body = run.scheduler.spawn(frame, _body(run, frame))
        yield from ()

    # Such a body starts a turn later, so after the branches of that signal's handler.
    if signal and ir.can_be_interrupted(run.workflow):
        run.scheduler.spawn(frame, spawning())
    else:
        run.body = run.scheduler.spawn(frame, _body(run, frame))


def _apply(run: Run, event: Event) -> None:
    if not isinstance(event, Ending):
        assert event.kind in ("signal", "update", "query")
        message = ScriptStep(event.kind, event.name, inputs(run, event))
        deliver(run, run.script.act(message), event)
    elif event.way == CANCEL:
        if run.handlers or run.requested_end or run.is_undoing:
            raise Abandoned("other work is always running then")
        cancel(run)
    elif not (source := run.requests.pending[event.serial]).call:
        run.requests.fire(source)
    elif event.way == FAIL:
        run.requests.fail(source, source.call, event.is_caught)
    else:
        run.requests.complete(source, source.call.callee)


def cancel(run: Run) -> None:
    run.script.act(ScriptStep("cancel"))
    run.is_cancelled = True
    stop_body(run)


# Handlers


def deliver(run: Run, message: ScriptStep, handler: ir.Signature) -> None:
    frame = run.state.call(handler, message.values)
    running = _handle(run, message, run.definitions[handler], frame)
    if handler.kind != "query":
        run.handlers.append(run.scheduler.spawn(frame, running))
        return
    try:
        for _ in running:
            raise Abandoned(f"query {handler.name} waits")
    except BadValue:
        # A test must not make a bad value's failure look like what was designed.
        message.dropped = True


def _handle(
    run: Run, message: ScriptStep, handler: ir.HandlerDef, frame: CallFrame
) -> Running:
    signature, body = handler.signature, handler.scope.body
    reply = (
        message if signature.kind == "query" else ScriptStep("reply", subject=message)
    )
    holds = body[:1] if body and isinstance(body[0], ir.Hold) else ()
    has_the_turn = False
    try:
        if handler.validator:
            run.driver.leave(signature)
            reply.is_rejected = True
            checking = run.state.call(signature, message.values)
            yield from scope(run, handler.validator, checking)
            reply.is_rejected = False
        frame.bind(handler.scope.first_values)
        if holds:
            yield from block(run, holds, frame)
        if handler.is_serial:
            if (yield from run.turns.take()):
                run.driver.leave(signature, QUEUED)
            has_the_turn = True
        if not handler.validator:
            run.driver.leave(signature)
        arrival = handler.arrival and frame.value(handler.arrival)
        yield from block(run, body[len(holds) :], frame)
        reply.result = frame.result
        if handler.arrival:
            run.queues[signature].add(arrival)
    except Failure as failure:
        reply.failed = True
        if failure.is_raised and signature.kind == "update":
            reply.options = dict(failure.parts)
        if signature.kind == "signal" and run.workflow.compensates:
            request_end(run, failure)
        elif signature.kind == "signal":
            run.outcome = run.outcome or ScriptStep("failed", options=failure.parts)
    if has_the_turn:
        run.turns.give_back()
    if signature.kind == "update":
        run.script.add(reply)


# The body


def _body(run: Run, frame: CallFrame) -> Running:
    try:
        try:
            if run.requested_end:
                raise Interrupted
            exit = yield from scope(run, run.workflow.scope, frame)
            ending = frame.result
            if not isinstance(exit, ir.End):
                ending = ScriptStep("completed", values=[frame.result])
        except Interrupted:
            ending = yield from _after_interruption(run)
        is_undone = run.is_cancelled
        if ending.kind == "completed" and not is_undone:
            run.is_complete = True
            yield from waits.run_finally(run, is_continuing=False)
    except Failure as failure:
        ending = ScriptStep("failed", options=dict(failure.parts))
        is_undone = True
    if is_undone and (failed := (yield from waits.undo(run))):
        names = dict.fromkeys([*ending.options.get("not_undone", ()), *failed])
        ending.kind, ending.options["not_undone"] = "failed", list(names)
    run.outcome = run.outcome or ending


def _after_interruption(run: Run) -> Running:
    request = run.requested_end
    if request is None:
        return ScriptStep("cancelled")
    yield from waits.end_set_up(run)
    if isinstance(request, Failure):
        yield from waits.finish_handlers(run, is_continuing=False)
        raise request
    end, frame = request.statement, request.frame.branch(frozenset())
    yield from waits.finish_handlers(run, isinstance(end.outcome, ir.ContinueAsNew))
    yield from block(run, [ir.End(end.origin, end.outcome)], frame)
    return frame.result
