"""How a run ends: the outcome, the interruption of the body, and compensation."""

from collections.abc import Generator
from typing import assert_never

from twfgen import ir
from twfgen.language.types import PROBLEM
from twfgen.scenarios.interpreter import waits
from twfgen.scenarios.interpreter.expressions import Environment
from twfgen.scenarios.interpreter.run import RequestedEnd, Run
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.structures import kind_of
from twfgen.scenarios.interpreter.tasks import Running, Source, Suspension, Task
from twfgen.scenarios.interpreter.values import Failure, Record, Unknown, Value


class Interrupted(Exception):
    """Thrown into the body, where it waits."""


def outcome_of(run: Run, statement: ir.End, env: Environment) -> ScriptStep | Failure:
    evaluator = run.evaluator
    match outcome := statement.outcome:
        case ir.Complete():
            result = evaluator.value(outcome.result, env)
            return ScriptStep("completed", values=[result])
        case ir.ContinueAsNew():
            arguments = evaluator.values(outcome.arguments, env)
            return ScriptStep("continued", values=arguments)
        case ir.Fail():
            first = next(iter(evaluator.values(outcome.values, env)), None)
            return _failure(run, first, outcome.kind)
    assert_never(outcome)


def _failure(run: Run, value: Value, kind: str) -> Failure:
    if problem := _first_problem(value):
        fields = problem.fields
        return Failure(fields["type"], fields["message"], by_design=True)
    is_opaque = type(value) is Unknown and value.boxed
    if kind_of(value) in ("string", "any") and not is_opaque:
        return Failure(message=run.structures.need(value), by_design=True)
    return Failure(kind or None, detail=value, by_design=True)


def _first_problem(value: Value) -> Record | None:
    if type(value) is list:
        return next(filter(None, map(_first_problem, value)), None)
    return value if type(value) is Record and value.type_name == PROBLEM.name else None


def interrupt(run: Run, statement: ir.End, env: Environment) -> Running:
    """A handler goes on after it, and a branch does not."""
    request_end(run, RequestedEnd(statement, env))
    if env.outer:
        yield Suspension(None, Source("other"))


def request_end(run: Run, ending: RequestedEnd | Failure) -> None:
    if run.requested_end is None and not run.is_undoing and not run.outcome:
        run.requested_end = ending
        stop_body(run)


def stop_body(run: Run) -> None:
    """A body that has yet to start finds the request by itself."""
    if run.body and run.body.wait:
        _cancel_waits(run, run.body)
        run.scheduler.interrupt(run.body, Interrupted())


def _cancel_waits(run: Run, task: Task) -> None:
    for source in task.wait.sources if task.wait else ():
        if source.handler and not source.done:
            run.queues[source.handler].leave(source, won=False)
        run.requests.withdraw(source)
        for inner in source.tasks:
            _cancel_waits(run, inner)
            run.scheduler.drop(inner)


def after_interruption(run: Run) -> Generator[Suspension, None, ScriptStep | Failure]:
    request = run.requested_end
    if request is None:
        return ScriptStep("cancelled")
    outcome = None if isinstance(request, Failure) else request.statement.outcome
    yield from waits.end_set_up(run)
    yield from waits.finish_handlers(run, isinstance(outcome, ir.ContinueAsNew))
    if isinstance(request, Failure):
        return request
    try:
        return outcome_of(run, *request)
    except Failure as failure:
        run.note_failure(failure, request.statement.origin, request.env)
        return failure


def compensate(run: Run) -> Generator[Suspension, None, list[str]]:
    """Gives the names of the compensations that failed."""
    run.is_undoing = True
    stack, postponed, failed = run.compensations[::-1], [], []
    for _, undone in stack:
        if undone.call and not undone.call.is_detached:
            run.requests.withdraw(undone)
    for compensation, _ in stack:
        source = waits.start_call(run, compensation)
        yield from waits.wait_for(source)
        if source.is_retryable and compensation.invocation.persists:
            postponed.append(compensation)
        elif source.failure:
            failed.append(compensation.invocation.callee.name)
    # The driver is not told of these, so that they complete.
    for source in [run.requests.start_call(each) for each in postponed]:
        yield from waits.wait_for(source)
    return list(dict.fromkeys(failed))


def finish(
    run: Run, ending: ScriptStep | Failure, not_undone: list[str] | None = None
) -> None:
    if isinstance(ending, Failure):
        failure, ending = ending, ScriptStep("failed")
        ending.failed = not failure.by_design
        parts = {
            "type": failure.type,
            "message": failure.message,
            "detail": failure.detail,
        }
        ending.options = {key: part for key, part in parts.items() if part is not None}
    if not_undone:
        ending.kind = "failed"
        ending.options["not_undone"] = not_undone
    run.outcome = run.outcome or ending
