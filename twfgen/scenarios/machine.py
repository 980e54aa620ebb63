"""One whole run of a workflow: its start, its messages and its end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.uses import continues_as_new
from twfgen.language.types import PROBLEM
from twfgen.parser import syntax as s
from twfgen.scenarios.expressions import Frame
from twfgen.scenarios.flow import CANCEL, FAIL, Flow
from twfgen.scenarios.requests import Hosting
from twfgen.scenarios.script import Step
from twfgen.scenarios.structures import kind_of
from twfgen.scenarios.tasks import CALLS, Running, Source, Task, Wait
from twfgen.scenarios.values import Abandoned, Failure, Record, Unknown, Value
from twfgen.scenarios.waits import Leaving, Waits

if TYPE_CHECKING:
    from twfgen.scenarios.guide import Guide

_MOST_ACTIONS = 4000


class Event(NamedTuple):
    """What a scenario does next: end a call or fire a timer by its serial number,
    send a message to a handler, or stop."""

    kind: Literal["end", "fire", "send", "stop"]
    serial: int = 0
    handler: s.Handler | None = None


STOP = Event("stop")


class _Interrupted(Exception):
    pass


class Machine(Waits):
    def __init__(
        self, program: Program, flow: Flow, hosting: Hosting, guide: Guide
    ) -> None:
        super().__init__(program, flow, hosting, guide)
        self.guide: Guide = guide
        self.handlers: list[Task] = []
        self.outcome: Step | None = None
        self._request: Leaving | Failure | None = None
        self._is_cancelled = False
        self._not_undone: dict[str, None] = {}
        self._frame = Frame(flow.workflow)
        self.main = Task(flow.workflow, self._main())

    def play(self) -> None:
        self._begin()
        while True:
            self.scheduler.settle(lambda: self.outcome)
            self.handlers = [task for task in self.handlers if not task.done]
            if self.outcome:
                break
            if self.script.actions > _MOST_ACTIONS:
                raise Abandoned(f"it comes only after {_MOST_ACTIONS:,} steps")
            event = self.guide.next_event(self)
            if event is STOP:
                self.script.add(Step("waiting"))
                return
            self._apply(event)
        for timer in list(self.timers.values()):
            self.withdraw(timer)
        self.script.add(self.outcome)
        while (event := self.guide.next_event(self)) is not STOP:
            self._apply(event)

    def _begin(self) -> None:
        start = self.script.start
        start.values = self._inputs(self.workflow, self._frame)
        if self.flow.signals_parent:
            start.options["as_child"] = True
        signal = self.guide.start_signal()
        try:
            for _ in self.block(self.lifecycle.opening, self._frame):
                pass
        except Failure as failure:
            self._finish(failure)
            return
        if signal:
            frame = Frame(signal)
            arguments = self._inputs(signal, frame)
            start.options["signal"] = [signal.name, *arguments]
            self._spawn_handler(Step("signal", signal.name, arguments), signal, frame)
        self.main = self.scheduler.spawn(self.workflow, self.main.running)

    def _inputs(self, routine: s.Routine, frame: Frame) -> list[Value]:
        values = []
        for parameter in self.design.parameters[routine]:
            values.append(
                self.samples.new(parameter.name, self.program.types[parameter])
            )
            if variable := self.program.variables.get(parameter):
                self.write(variable, values[-1], frame)
        return values

    def _apply(self, event: Event) -> None:
        if event.handler:
            frame = Frame(event.handler)
            step = Step(
                event.handler.kind,
                event.handler.name,
                self._inputs(event.handler, frame),
            )
            self._spawn_handler(self.script.act(step), event.handler, frame)
        elif event.kind == "fire":
            self.fire_first(self.timers[event.serial])
        else:
            self._end_call(self.calls[event.serial])

    def _end_call(self, source: Source) -> None:
        if source.fate == CANCEL:
            if self.handlers or self._request or self.is_undoing:
                raise Abandoned("other work is always running then")
            self.script.act(Step("cancel"))
            self._is_cancelled = True
            self._interrupt()
        elif source.fate == FAIL:
            self.fail(source, is_caught=source.call in self.flow.catches)
        else:
            self.complete(source, _result_label(source))
        if source.place and source.fate:
            self.guide.take(source.place, source.fate)

    # Handlers

    def _spawn_handler(self, step: Step, handler: s.Handler, frame: Frame) -> None:
        running = self._handle(step, handler, frame)
        if handler.kind == "query":
            for _ in running:
                raise Abandoned(f"query {handler.name} waits")
        else:
            self.handlers.append(self.scheduler.spawn(handler, running))

    def _handle(self, message: Step, handler: s.Handler, frame: Frame) -> Running:
        arguments = list(message.values)
        reply = message if handler.kind == "query" else Step("reply", subject=message)
        yield from self._hold(handler)
        self.guide.take(self.flow.at[handler], 0)
        returned: Sequence[s.Expression] = ()
        try:
            try:
                yield from self.block(handler.body, frame)
            except Leaving as leaving:
                if isinstance(leaving.statement, s.Close):
                    self.request_ending(leaving)
                else:
                    returned = leaving.statement.values
            reply.result = self._result(returned, frame)
            if handler in self.queues:
                self.queues[handler].add(arguments)
        except Failure as failure:
            reply.failed = True
            if handler.kind == "signal":
                self._signal_failed(failure)
        if handler.kind == "update":
            self.script.add(reply)

    def _hold(self, handler: s.Handler) -> Running:
        needed = self.lifecycle.held.get(handler)
        if not needed or handler.kind == "query":
            return

        def may_go() -> bool:
            return self.is_set_up or all(
                self.settled(self.is_present(self.state.get(each))) for each in needed
            )

        hold = Source("other", may_go)
        self.held.append(hold)
        first = Source(
            "other", lambda: next(filter(Source.is_ready, self.held), None) is hold
        )
        yield from self.wait(Wait(None, first))
        self.held.remove(hold)

    def _signal_failed(self, failure: Failure) -> None:
        if self.flow.compensates:
            self.request_ending(failure)
        else:
            self._finish(failure)

    def handlers_finished(self, ending: s.Statement | None = None) -> Running:
        is_continuing = ending is not None and continues_as_new(ending)

        def are_idle() -> bool:
            return not any(
                task.is_busy((*CALLS, "timer") if is_continuing else CALLS)
                and "unfinished_policy" not in self.design.options[task.routine]
                for task in self.handlers
            )

        yield from self.end_set_up()
        for step in [each.step for each in self.compensations if is_continuing]:
            if step.call and step.call.kind == "activity" and step.serial in self.calls:
                yield from self.wait(Wait(None, step))
        while self.handlers:
            # Whatever woke at the same moment runs first.
            yield Wait(None, Source("other", are_idle))
            if are_idle():
                return

    # Endings

    def request_ending(self, ending: Leaving | Failure) -> None:
        if self._request is None and not self.is_undoing and not self.outcome:
            self._request = ending
            if self.main.wait:
                self._interrupt()

    def _interrupt(self) -> None:
        self.stop(self.main)
        self.scheduler.interrupt(self.main, _Interrupted())

    def _main(self) -> Running:
        ending: Step | Failure
        try:
            try:
                ending = yield from self._body()
            except _Interrupted:
                ending = (
                    Step("cancelled")
                    if self._is_cancelled
                    else (yield from self._requested())
                )
        except Failure as failure:
            ending = failure
        if isinstance(ending, Failure) or self._is_cancelled:
            yield from self._undo()
        self._finish(ending)

    def _body(self) -> Running:
        opening = set(self.lifecycle.opening)
        leaving = None
        try:
            if self._request is None:
                rest = [each for each in self.workflow.body if each not in opening]
                yield from self.block(rest, self._frame)
        except Leaving as left:
            leaving = left
        if self._request:
            raise _Interrupted
        yield from self.handlers_finished(leaving.statement if leaving else None)
        if leaving:
            return self._closing(leaving)
        return Step("completed", values=[self._result((), self._frame)])

    def _requested(self) -> Running:
        request = self._request
        if not isinstance(request, Leaving):
            yield from self.handlers_finished()
            return request
        yield from self.handlers_finished(request.statement)
        return self._closing(request)

    def _undo(self) -> Running:
        self.is_undoing = True
        stack, postponed = self.compensations[::-1], []
        for each in stack:
            if each.step.call and not each.step.call.detached:
                self.withdraw(each.step)
        for call, arguments, frame, _ in stack:
            source = self.guided_call(call, arguments, frame)
            yield from self.wait(Wait(None, source))
            persists = "retry_policy" in self.design.calls[call].options
            if source.is_retryable and persists:
                postponed.append((call, arguments, frame))
            elif source.failure:
                self._not_undone[call.name] = None
        for source in [self.start_call(*each) for each in postponed]:
            yield from self.wait(Wait(None, source))

    def _closing(self, leaving: Leaving) -> Step | Failure:
        statement, frame = leaving.statement, leaving.frame
        if isinstance(statement, s.Return):
            return Step("completed", values=[self._result(statement.values, frame)])
        values = [value for _, value in statement.arguments]
        if statement.kind == "complete":
            return Step(
                "completed", values=[self._result(values, frame, self.workflow)]
            )
        if statement.kind == "continue_as_new":
            given, parameters = (
                self.design.continuations[statement],
                self.design.parameters[self.workflow],
            )
            return Step("continued", values=self.arguments(given, parameters, frame))
        value = [self.value(each, frame) for each in values][0] if values else None
        if problem := _first_problem(value):
            fields = problem.fields
            return Failure(fields["type"], fields["message"], by_design=True)
        if kind_of(value) in ("string", "any") and not (
            type(value) is Unknown and value.boxed
        ):
            return Failure(message=self.need(value), by_design=True)
        name = self.type_of(values[0]).name if values else ""
        kind = name if name in self.program.named else None
        return Failure(kind, detail=value, by_design=True)

    def _result(
        self,
        expressions: Sequence[s.Expression],
        frame: Frame,
        of: s.Routine | None = None,
    ) -> Value:
        wanted = self.program.results[of or frame.routine]
        if wanted.kind == "null":
            return None
        parts = wanted.items if wanted.kind == "tuple" else (wanted,)
        padded = zip(parts, [*expressions, *[None] * len(parts)], strict=False)
        values = [
            each and self.coerced(self.value(each, frame), part)
            for part, each in padded
        ]
        return values if wanted.kind == "tuple" else values[0]

    def _finish(self, ending: Step | Failure) -> None:
        if isinstance(ending, Failure):
            failure, ending = ending, Step("failed")
            ending.failed = not failure.by_design
            parts = {
                "type": failure.type,
                "message": failure.message,
                "detail": failure.detail,
            }
            ending.options = {
                key: part for key, part in parts.items() if part is not None
            }
        if self._not_undone:
            ending.kind = "failed"
            ending.options["not_undone"] = list(self._not_undone)
        self.outcome = self.outcome or ending


def _first_problem(value: Value) -> Record | None:
    if type(value) is list:
        return next(filter(None, map(_first_problem, value)), None)
    return value if type(value) is Record and value.type_name == PROBLEM.name else None


def _result_label(source: Source) -> str:
    """A result is named after what the design binds it to."""
    statement = source.place.statement if source.place else None
    if isinstance(statement, s.Promise):
        return statement.name.name
    if isinstance(statement, (s.Await, s.Case)) and statement.target is source.call:
        for binding in statement.bindings[:1]:
            if isinstance(binding, (s.Name, s.Field)):
                return binding.name
    return "result"
