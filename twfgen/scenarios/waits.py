"""Runs the statements that wait, run side by side, or end a routine."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

from twfgen.analysis.program import Program, Variable
from twfgen.parser import syntax as s
from twfgen.scenarios.expressions import Frame
from twfgen.scenarios.flow import (
    FALSE,
    PUT_OFF,
    TRUE,
    Flow,
    caught_as,
)
from twfgen.scenarios.requests import Hosting
from twfgen.scenarios.statements import Statements, Stepping
from twfgen.scenarios.steering import Steering
from twfgen.scenarios.tasks import Arrivals, Running, Source, Task, Wait
from twfgen.scenarios.values import (
    Abandoned,
    Failure,
    Value,
    pinned,
)

_MOST_TASKS = 300


class Leaving(Exception):
    """A `close` or a `return`, whose values are read later."""

    def __init__(self, statement: s.Close | s.Return, frame: Frame) -> None:
        self.statement, self.frame = statement, frame


class Compensation(NamedTuple):
    call: s.Call
    arguments: list[Value]
    frame: Frame
    step: Source
    """The call that it undoes."""


class Waits(Statements):
    def __init__(
        self, program: Program, flow: Flow, hosting: Hosting, guide: Steering
    ) -> None:
        super().__init__(program, flow, hosting, guide)
        self.queues = {handler: Arrivals(handler) for handler in self.lifecycle.queued}
        self.compensations: list[Compensation] = []
        self.is_undoing = False
        self._taken_when_put_off: int | None = None

    def request_ending(self, ending: Leaving | Failure) -> None:
        raise NotImplementedError

    def block(self, block: Sequence[s.Statement], frame: Frame) -> Stepping:
        for statement in block:
            if statement.commits:
                self.compensations.clear()
            if jump := (yield from super().block((statement,), frame)):
                return jump
        return None

    def read(self, variable: Variable, frame: Frame) -> Value:
        if variable.starts_as and variable not in frame.holding(variable).values:
            first = self.read(variable.starts_as, frame)
            return self.coerced(first, self.program.types[variable])
        return super().read(variable, frame)

    def write(self, variable: Variable, value: Value, frame: Frame) -> None:
        super().write(variable, value, frame)
        if variable.shows_in:
            self.write(variable.shows_in, value, frame)

    def compound(self, statement: s.Statement, frame: Frame) -> Stepping:
        if isinstance(statement, s.ForEach) and statement in self.program.fan_outs:
            return self._fan_out(statement, frame)
        if run := _WAITING.get(type(statement)):
            return run(self, statement, frame)
        return super().compound(statement, frame)

    # Concurrency

    def _fan_out(self, loop: s.ForEach, frame: Frame) -> Stepping:
        size, nth = self._items(loop, frame)
        self._enter(loop, size)
        if (size := pinned(size)) > _MOST_TASKS:
            raise Abandoned(f"it comes only after a fan-out of {size:,} passes")
        collected, head = self.program.fan_outs[loop], self.flow.passes[loop]
        frames = [Frame(frame.routine, frame, loop) for _ in range(size)]
        for number, own in enumerate(frames):
            self._begin_pass(loop, *nth(number), own)
            self.guide.take(head, TRUE)
        yield from self._joined(self._together([(loop.body, own) for own in frames]))
        self.guide.take(head, FALSE)
        for each, whole in collected:
            self.write(whole, [self.read(each, own) for own in frames], frame)
        return None

    def _together(
        self,
        branches: Sequence[tuple[Sequence[s.Statement], Frame]],
        may_lose: bool = False,
    ) -> Source:
        def branch(block: Sequence[s.Statement], frame: Frame) -> Running:
            try:
                yield from self.block(block, frame)
            except Leaving as leaving:
                self.request_ending(leaving)
                yield Wait(None, Source("other"))

        def is_over() -> bool:
            source.failure = next((t.failure for t in source.tasks if t.failure), None)
            return bool(source.failure) or all(task.done for task in source.tasks)

        self._spend(len(branches))
        if self.scheduler.size + len(branches) > _MOST_TASKS:
            raise Abandoned("it comes only with hundreds of calls at once")
        source = Source("tasks", is_over)
        spawn = self.scheduler.spawn
        source.tasks = tuple(
            spawn(f.routine, branch(block, f)) for block, f in branches
        )
        taken = [] if may_lose else self._taken()
        for task in source.tasks:
            task.taken, task.blocks = taken, {source, *self._blocks()}
        return source

    def _taken(self) -> list[Source] | None:
        return self.scheduler.current.taken if self.scheduler.current else None

    def _blocks(self) -> set[Source]:
        return self.scheduler.current.blocks if self.scheduler.current else set()

    def _branches(
        self, block: s.AwaitAll, frame: Frame, may_lose: bool = False
    ) -> Source:
        for copy, original in self.program.snapshots.get(block, ()):
            self.write(copy, self.read(original, frame), frame)
        branches = []
        for each in block.body:
            # A fan-out makes a frame for each of its passes instead.
            has_own = each in self.program.own_scopes and type(each) is not s.ForEach
            if each not in self.program.unreachable:
                own = Frame(frame.routine, frame, each) if has_own else frame
                branches.append(((each,), own))
        return self._together(branches, may_lose)

    def _lose(self, block: Source) -> None:
        """Its calls run on. Its other waits end, and then its arrivals go back."""
        tasks = list(block.tasks)
        for task in tasks:
            for source in task.wait.sources if task.wait and not task.done else ():
                tasks += source.tasks
                if source.handler:
                    self.queues[source.handler].leave(source, won=False)
                elif source.kind == "timer" and not source.is_a_promise:
                    self.withdraw(source)
            self.scheduler.drop(task)
        for task in tasks:
            while task.taken:
                taker = task.taken.pop()
                assert taker.handler is not None
                self.queues[taker.handler].give_back(taker)

    def _take(self, source: Source) -> None:
        """A wait for a message has won."""
        assert source.handler is not None
        taker = source.promised or source
        is_new = not (source.promised and source.promised.done)
        if source.is_inline:
            self.queues[source.handler].leave(source, won=True)
        if is_new and (taken := self._taken()) is not None:
            taken.append(taker)

    def _joined(self, source: Source) -> Stepping:
        yield from self.wait(Wait(None, source))
        if source.failure:
            raise source.failure
        return None

    def _all(self, block: s.AwaitAll, frame: Frame) -> Stepping:
        return self._joined(self._branches(block, frame))

    @staticmethod
    def wait(wait: Wait) -> Generator[Wait, None, int]:
        while (winner := wait.winner()) is None:
            yield wait
        return winner

    def stop(self, task: Task) -> None:
        """Cancels whatever a task is waiting for."""
        for source in task.wait.sources if task.wait else ():
            if source.kind == "arrival" and source.handler and not source.done:
                self.queues[source.handler].leave(source, won=False)
            self.withdraw(source)
            for inner in source.tasks:
                self.stop(inner)
                self.scheduler.drop(inner)

    # Waiting

    def _start(
        self, target: s.Target | s.AwaitAll, frame: Frame, *, is_case: bool = False
    ) -> Source:
        if isinstance(target, s.Call):
            undo = self.design.calls[target].compensation
            undoing = self.call_arguments(undo, frame) if undo else []
            arguments = self.call_arguments(target, frame)
            if self.is_undoing:
                return Source("other")
            source = self.guided_call(target, arguments, frame)
            if undo:
                self.compensations.append(Compensation(undo, undoing, frame, source))
            return source
        if isinstance(target, s.Timer):
            source = self.start_timer(target, frame)
            source.is_inline = is_case
            return source
        if isinstance(target, s.Arrival):
            return self.queues[self.design.arrivals[target]].waiter(
                is_case=is_case, blocks=self._blocks()
            )
        if isinstance(target, s.AwaitAll):
            return self._branches(target, frame, may_lose=True)
        if target in self.design.awaited:
            source = self.promise(target, frame)
            if source.handler:
                return self.queues[source.handler].waiter(
                    is_case=True, promised=source, blocks=self._blocks()
                )
            return source
        variable = self.program.variables[target]
        source = Source(
            "condition", lambda: self.settled(self.truth(self.read(variable, frame)))
        )
        source.variable = variable
        return source

    def _until_bound(self, target: object, frame: Frame) -> Running:
        """A handler may come to one of the body's promises before the body does."""
        if isinstance(target, s.Name) and target in self.design.awaited:
            variable = self.program.variables[target]
            if variable.is_state and frame.routine is not self.workflow:
                is_bound = Source("other", lambda: self.state.get(variable) is not None)
                yield from self.wait(Wait(None, is_bound))

    def guided_call(self, call: s.Call, arguments: list[Value], frame: Frame) -> Source:
        source = self.start_call(call, arguments, frame)
        if place := self.flow.at.get(call):
            self.guide.arrive(place)
            source.place = place
            source.fate = self.guide.decide(place) if len(place.ways) > 1 else 0
            if not source.fate:
                self.guide.take(place, 0)
        return source

    def _receive(self, source: Source, line: s.Await | s.Case, frame: Frame) -> None:
        catch, places = caught_as(line), line.bindings
        if source.failure and not catch:
            raise source.failure
        if catch:
            self.assign(catch, source.failure and self.problem(source.failure), frame)
        value = source.value
        if source.handler:
            padded = [*value, *[None] * len(places)]
            value = padded[0] if len(places) == 1 else padded
        self.bind(places, value, frame)

    def _await(self, statement: s.Await, frame: Frame) -> Stepping:
        target, place = statement.target, self.flow.at[statement]
        self.guide.arrive(place)
        yield from self._until_bound(target, frame)
        source = self._start(target, frame)
        if isinstance(target, s.Call) and target.detached:
            yield from self._round_trip()
            if catch := caught_as(statement):
                self.assign(catch, None, frame)
        else:
            yield from self.wait(Wait(place, source, is_race=source.is_inline))
            if source.handler:
                self._take(source)
            self._receive(source, statement, frame)
        self.guide.take(place, 0)
        return None

    def _round_trip(self) -> Running:
        """The server starts a child or takes a signal, unless the run is being undone."""
        answer = Source("other") if self.is_undoing else self.scheduler.instant()
        yield from self.wait(Wait(None, answer))

    def _promise(self, promise: s.Promise, frame: Frame) -> Stepping:
        target = promise.target
        if isinstance(target, s.Arrival):
            source = self.queues[self.design.arrivals[target]].promise()
        else:
            source = self._start(target, frame)
        source.is_a_promise = True
        if isinstance(target, s.Call) and target.kind == "workflow":
            yield from self._round_trip()
        self.assign(promise.name, source, frame)
        self.guide.take(self.flow.at[promise], 0)
        return None

    def _send(self, send: s.Send, frame: Frame) -> Stepping:
        self.guide.arrive(self.flow.at[send])
        yield from self._until_bound(send.head, frame)
        if not self.is_undoing:
            self.send(send, frame)
        yield from self._round_trip()
        self.guide.take(self.flow.at[send], 0)
        return None

    def _race(self, race: s.AwaitOne, frame: Frame) -> Stepping:
        place = self.flow.at[race]
        sources: list[Source] = []
        for case in race.cases:
            yield from self._until_bound(case.target, frame)
            sources.append(self._start(case.target, frame, is_case=True))
            sources[-1].blocks_above = tuple(
                each for each in sources[:-1] if each.tasks
            )
        self._spend(len(sources))
        self.guide.arrive(place)
        wait = Wait(place, *sources, is_race=True)
        way = yield from self._winner(wait)
        if wait.wanted is not None and wait.wanted != way:
            lost = sources[wait.wanted]
            lateness = self.lateness(lost) if lost.kind == "timer" else None
            self.guide.miss((place, wait.wanted), lateness)
        for source in sources:
            if source is not sources[way] and source.kind == "tasks":
                self._lose(source)
        if sources[way].handler:
            self._take(sources[way])
        elif sources[way].tasks and (taken := self._taken()) is not None:
            taken += sources[way].tasks[0].taken or ()
        for source in sources:
            if source is not sources[way] and source.handler:
                self.queues[source.handler].leave(source, won=False)
            elif source.kind == "timer" and source.is_inline:
                self.withdraw(source)
        case = race.cases[way]
        self._receive(sources[way], case, frame)
        self.guide.take(place, way)
        return (yield from self.block(case.body, frame))

    def _winner(self, race: Wait) -> Generator[Wait, None, int]:
        """Every `await all` among the cases first goes as far as it can."""
        tasks = tuple(task for source in race.sources for task in source.tasks)
        settled = Source("tasks", lambda: all(task.is_settled() for task in tasks))
        settled.tasks = tasks
        while True:
            yield from self.wait(Wait(None, settled))
            if (winner := race.winner()) is not None:
                return winner
            yield race

    def _leave(self, statement: s.Close | s.Return, frame: Frame) -> Stepping:
        place = self.flow.at[statement]
        self.guide.arrive(place)
        if isinstance(statement, s.Close) and statement in self.lifecycle.put_off:
            yield from self.handlers_finished(statement)
            if self._puts_off(
                [self.queues[h] for h in self.lifecycle.put_off[statement]]
            ):
                self.guide.take(place, PUT_OFF)
                return s.Continue
            if self.guide.prefer(place) == PUT_OFF:
                self.guide.miss((place, PUT_OFF), None)
        self.guide.take(place, 0)
        raise Leaving(statement, frame)

    def handlers_finished(self, ending: s.Statement | None = None) -> Running:
        raise NotImplementedError

    def _puts_off(self, queues: list[Arrivals]) -> bool:
        taken = sum(queue.taken for queue in queues)
        last_pass_took_one = taken != self._taken_when_put_off
        self._taken_when_put_off = taken
        return last_pass_took_one and any(queue.untaken for queue in queues)


_WAITING: dict[type, Callable[[Waits, Any, Frame], Stepping]] = {
    s.AwaitAll: Waits._all,
    s.Await: Waits._await,
    s.Promise: Waits._promise,
    s.Send: Waits._send,
    s.AwaitOne: Waits._race,
    s.Close: Waits._leave,
    s.Return: Waits._leave,
}
