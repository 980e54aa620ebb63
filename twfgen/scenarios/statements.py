"""Runs a design's statements, asking a guide wherever there is a choice."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any

from twfgen.analysis.program import Program
from twfgen.parser import syntax as s
from twfgen.scenarios import operators as ops
from twfgen.scenarios import solving
from twfgen.scenarios.expressions import Frame
from twfgen.scenarios.flow import (
    AT_BOUNDARY,
    FALSE,
    NONE,
    PUT_OFF,
    SOME,
    TRUE,
    Flow,
    Goal,
    Place,
    caught_as,
)
from twfgen.scenarios.requests import Hosting, Requests
from twfgen.scenarios.structures import computed, kind_of
from twfgen.scenarios.tasks import Arrivals, Running, Source, Task, Wait
from twfgen.scenarios.values import (
    Abandoned,
    Failure,
    Term,
    Unknown,
    Value,
    current,
    pinned,
)

if TYPE_CHECKING:
    from twfgen.scenarios.guide import Guide

Jump = type[s.Break] | type[s.Continue] | None
Stepping = Generator[Wait, None, Jump]

_MOST_STATEMENTS = 20_000
_SHORT_LOOP = 40
_BELOW, _AT_LEAST = ops.ORDERINGS["<"], ops.ORDERINGS[">="]


class Leaving(Exception):
    """A `close` or a `return`, whose values are read later."""

    def __init__(self, statement: s.Close | s.Return, frame: Frame) -> None:
        self.statement, self.frame = statement, frame


class Statements(Requests):
    def __init__(
        self, program: Program, flow: Flow, hosting: Hosting, guide: Guide
    ) -> None:
        super().__init__(program, flow.workflow, hosting, guide.plan.presets)
        self.flow, self.guide = flow, guide
        self.lifecycle = program.lifecycles[flow.workflow]
        self.queues = {handler: Arrivals(handler) for handler in self.lifecycle.queued}
        self.compensations: list[tuple[s.Call, list[Value], Frame]] = []
        self.orderings: list[tuple[Goal, Term]] = []
        """Comparisons of inputs, which may have come out at their boundary."""
        self.executed = 0
        self.is_set_up = False
        self.held: list[Source] = []
        self._tested: dict[Place, int] = {}
        self._taken_when_put_off: int | None = None

    def request_ending(self, ending: Leaving | Failure) -> None:
        raise NotImplementedError

    def block(self, block: Sequence[s.Statement], frame: Frame) -> Stepping:
        for statement in block:
            self.executed += 1
            if self.executed > _MOST_STATEMENTS:
                raise Abandoned(f"it comes only after {_MOST_STATEMENTS:,} statements")
            kind = type(statement)
            try:
                if kind in _SIMPLE:
                    place = self.flow.at[statement]
                    self.guide.arrive(place)
                    _SIMPLE[kind](self, statement, frame)
                    self.guide.take(place, 0)
                    if kind is s.Break or kind is s.Continue:
                        return kind
                    continue
                if statement in self.lifecycle.ends_set_up:
                    yield from self.end_set_up()
                if jump := (yield from _COMPOUND[kind](self, statement, frame)):
                    return jump
            except Failure as failure:
                if not failure.by_design:
                    self.guide.note_bad_value(statement)
                raise
        return None

    def end_set_up(self) -> Running:
        self.is_set_up = True
        if self.held:
            yield Wait(None, Source("other", lambda: not self.held))

    def _assign(self, assign: s.Assign, frame: Frame) -> None:
        self.bind(assign.targets, self.value(assign.value, frame), frame)

    def _evaluate(self, evaluate: s.Evaluate, frame: Frame) -> None:
        self.value(evaluate.value, frame)

    def _set(
        self, statement: s.SetCondition | s.DeclareCondition, frame: Frame
    ) -> None:
        is_set = isinstance(statement, s.SetCondition) and statement.value
        self.assign(statement.name, is_set, frame)

    def _nothing(self, statement: s.Statement, frame: Frame) -> None:
        pass

    # Branches

    def _branch(self, place: Place, truth: Value, sides: Sequence[Value] = ()) -> bool:
        guide = self.guide
        guide.arrive(place)
        if type(truth) not in (Term, Unknown):
            way, wanted = TRUE if truth else FALSE, guide.prefer(place)
        else:
            wanted = guide.decide(place)
            insists, wanted = wanted >= AT_BOUNDARY, wanted % AT_BOUNDARY
            way = wanted if solving.force(truth, wanted == TRUE) else 1 - wanted
            if way != wanted:
                guide.note_wishes((place, wanted), truth)
            times = self._tested[place] = self._tested.get(place, 0) + 1
            if (
                place.kind == "test"
                and solving.is_ordering(truth)
                and (insists or times < 4)
            ):
                solving.move_to_boundary(truth, way == TRUE, insist=insists)
                self.orderings.append(((place, way + AT_BOUNDARY), truth))
                guide.note_ordering((place, way + AT_BOUNDARY))
            self.constraints.keep(truth, way == TRUE)
        if way != wanted:
            guide.miss(
                (place, wanted), ops.distance(*map(current, sides)) if sides else None
            )
        guide.take(place, way)
        return way == TRUE

    def _test(
        self, test: s.Expression, frame: Frame, places: dict[object, Place]
    ) -> bool:
        if isinstance(test, s.Unary) and test.operator == "not":
            return not self._test(test.operand, frame, places)
        if isinstance(test, s.Binary):
            if test.operator in ("and", "or"):
                left = self._test(test.left, frame, places)
                goes_on = left is (test.operator == "and")
                return self._test(test.right, frame, places) if goes_on else left
            if test.operator in ops.ORDERINGS or test.operator in ("==", "!="):
                sides = self.value(test.left, frame), self.value(test.right, frame)
                return self._branch(
                    places[test], self.operate(test.operator, *sides), sides
                )
        return self._branch(places[test], self.truth(self.value(test, frame)))

    def _if(self, statement: s.If, frame: Frame) -> Stepping:
        holds = self._test(statement.condition, frame, self.flow.at)
        return self.block(statement.then if holds else statement.otherwise, frame)

    def _switch(self, switch: s.Switch, frame: Frame) -> Stepping:
        subject = self.value(switch.subject, frame)
        for case in switch.cases:
            for value in case.values:
                sides = subject, self.value(value, frame)
                if self._branch(self.flow.at[value], self.equal(*sides), sides):
                    return self.block(case.body, frame)
            if not case.values:
                return self.block(case.body, frame)
        return self.block((), frame)

    # Loops

    def _loop(self, loop: s.Loop, frame: Frame) -> Stepping:
        places, head = self.flow.first_tests, self.flow.at[loop]
        while loop.condition is None or self._test(loop.condition, frame, places):
            if loop.condition is None:
                self.guide.take(head, 0)
            self.guide.repeat(head)
            if (yield from self.block(loop.body, frame)) is s.Break:
                break
            places = self.flow.at
            self.guide.take(head, 0)
        return None

    def _items(
        self, loop: s.ForEach, frame: Frame
    ) -> tuple[Value, Callable[[int], tuple[Value, Value]]]:
        """How many passes there are, and each one's key and item."""
        counted = self.program.built_ins.get(loop.items)
        if counted and counted.name == "range" and len(counted.arguments) < 3:
            *low, high = (
                self.number(self.value(each, frame)) for each in counted.arguments
            )
            first = pinned(low[0]) if low else 0
            size = computed(ops.ARITHMETIC["-"], high, first)
            return size, lambda n: (n, first + n)
        items = self.iterable(self.value(loop.items, frame))
        if kind_of(items) == "map":
            entries = (
                list(self.as_map(items).items()) if self._may_fill(loop, items) else []
            )
            return len(entries), lambda n: (
                entries[n] if loop.key else (None, entries[n][0])
            )
        if type(items) is not Unknown:
            items = self.as_list(items)
        return self.length(items), lambda n: (
            n,
            items[n] if type(items) is list else items.part(n),
        )

    def _may_fill(self, loop: s.ForEach, entries: Value) -> bool:
        """Leaves a map that the scenario supplies empty, if that is wanted."""
        if self.guide.decide(self.flow.at[loop]) == NONE:
            return not self.constraints.require(self.truth(entries), False)
        return True

    def _enter(self, loop: s.ForEach, size: Value) -> None:
        place = self.flow.at[loop]
        self.guide.arrive(place)
        wanted = self.guide.decide(place)
        if type(size) in (Term, Unknown):
            least = (2, 1) if wanted == SOME else ()
            few = computed(ops.equal, size, 2 if wanted == SOME else 0)
            if not solving.force(few, True):
                any(solving.force(computed(_AT_LEAST, size, n), True) for n in least)
        has_items = computed(_AT_LEAST, size, 2 if current(size) >= 2 else 1)
        way = SOME if self.settled(has_items) else NONE
        if way != wanted:
            self.guide.note_wishes((place, wanted), has_items)
            self.guide.miss((place, wanted), None)
        self.guide.take(place, way)

    def _begin_pass(
        self, loop: s.ForEach, key: Value, item: Value, frame: Frame
    ) -> None:
        if loop.key:
            self.assign(loop.key, key, frame)
        self.assign(loop.item, item, frame)
        variable = self.program.variables.get(loop.item)
        if variable and key is not None and self.is_place(loop.items):
            frame.holding(variable).items[variable] = loop.items, key

    def _for_each(self, loop: s.ForEach, frame: Frame) -> Stepping:
        size, nth = self._items(loop, frame)
        self._enter(loop, size)
        head, done = self.flow.passes[loop], 0
        is_short = type(size) is int and size <= _SHORT_LOOP
        while self._branch(head, computed(_BELOW, done, size), (done, size)):
            if not is_short:
                self.guide.repeat(head)
            self._begin_pass(loop, *nth(done), frame)
            done += 1
            if (yield from self.block(loop.body, frame)) is s.Break:
                break
        return None

    def _fan_out(self, loop: s.ForEach, frame: Frame) -> Stepping:
        size, nth = self._items(loop, frame)
        self._enter(loop, size)
        if (size := pinned(size)) > 5 * _SHORT_LOOP:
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

    def _for(self, loop: s.ForEach, frame: Frame) -> Stepping:
        fans_out = loop in self.program.fan_outs
        return self._fan_out(loop, frame) if fans_out else self._for_each(loop, frame)

    # Concurrency

    def _together(
        self, branches: Sequence[tuple[Sequence[s.Statement], Frame]]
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

        source = Source("tasks", is_over)
        spawn = self.scheduler.spawn
        source.tasks = tuple(
            spawn(f.routine, branch(block, f)) for block, f in branches
        )
        return source

    def _branches(self, block: s.AwaitAll, frame: Frame) -> Source:
        reachable = [
            each for each in block.body if each not in self.program.unreachable
        ]
        return self._together([((statement,), frame) for statement in reachable])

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
            if compensation := self.design.calls[target].compensation:
                arguments = self.call_arguments(compensation, frame)
                self.compensations.append((compensation, arguments, frame))
            return self.guided_call(target, self.call_arguments(target, frame), frame)
        if isinstance(target, s.Timer):
            source = self.start_timer(target, frame)
            source.is_inline = is_case
            return source
        if isinstance(target, s.Arrival):
            return self.queues[self.design.arrivals[target]].waiter(is_case=is_case)
        if isinstance(target, s.AwaitAll):
            return self._branches(target, frame)
        if target in self.design.awaited:
            promise: Source = self.need(self.value(target, frame))
            return promise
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
                is_bound = Source("other", lambda: variable in self.state)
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
            yield from self.wait(Wait(None, self.scheduler.instant()))
            if catch := caught_as(statement):
                self.assign(catch, None, frame)
        else:
            yield from self.wait(Wait(place, source))
            self._receive(source, statement, frame)
        self.guide.take(place, 0)
        return None

    def _promise(self, promise: s.Promise, frame: Frame) -> Stepping:
        source = self._start(promise.target, frame)
        if isinstance(promise.target, s.Call) and promise.target.kind == "workflow":
            yield from self.wait(Wait(None, self.scheduler.instant()))
        self.assign(promise.name, source, frame)
        self.guide.take(self.flow.at[promise], 0)
        return None

    def _send(self, send: s.Send, frame: Frame) -> Stepping:
        self.guide.arrive(self.flow.at[send])
        yield from self._until_bound(send.head, frame)
        self.send(send, frame)
        yield from self.wait(Wait(None, self.scheduler.instant()))
        self.guide.take(self.flow.at[send], 0)
        return None

    def _race(self, race: s.AwaitOne, frame: Frame) -> Stepping:
        place = self.flow.at[race]
        sources = []
        for case in race.cases:
            yield from self._until_bound(case.target, frame)
            sources.append(self._start(case.target, frame, is_case=True))
        self.guide.arrive(place)
        wait = Wait(place, *sources, is_race=True)
        way = yield from self.wait(wait)
        if wait.wanted is not None and wait.wanted != way:
            lost = sources[wait.wanted]
            lateness = self.lateness(lost) if lost.kind == "timer" else None
            self.guide.miss((place, wait.wanted), lateness)
        for source in sources:
            if source.is_inline and source.handler:
                self.queues[source.handler].leave(source, won=source is sources[way])
            elif source.is_inline:
                self.withdraw(source)
        case = race.cases[way]
        self._receive(sources[way], case, frame)
        self.guide.take(place, way)
        return (yield from self.block(case.body, frame))

    def _leave(self, statement: s.Close | s.Return, frame: Frame) -> Stepping:
        place = self.flow.at[statement]
        self.guide.arrive(place)
        if isinstance(statement, s.Close) and statement in self.lifecycle.put_off:
            yield from self.handlers_finished()
            if self._puts_off(
                [self.queues[h] for h in self.lifecycle.put_off[statement]]
            ):
                self.guide.take(place, PUT_OFF)
                return s.Continue
            if self.guide.prefer(place) == PUT_OFF:
                self.guide.miss((place, PUT_OFF), None)
        self.guide.take(place, 0)
        raise Leaving(statement, frame)

    def handlers_finished(self) -> Running:
        raise NotImplementedError

    def _puts_off(self, queues: list[Arrivals]) -> bool:
        taken = sum(queue.taken for queue in queues)
        last_pass_took_one = taken != self._taken_when_put_off
        self._taken_when_put_off = taken
        return last_pass_took_one and any(queue.untaken for queue in queues)


_SIMPLE: dict[type, Callable[[Statements, Any, Frame], None]] = {
    s.Assign: Statements._assign,
    s.Evaluate: Statements._evaluate,
    s.SetCondition: Statements._set,
    s.DeclareCondition: Statements._set,
    s.Pass: Statements._nothing,
    s.Break: Statements._nothing,
    s.Continue: Statements._nothing,
}
_COMPOUND: dict[type, Callable[[Statements, Any, Frame], Stepping]] = {
    s.If: Statements._if,
    s.Switch: Statements._switch,
    s.Loop: Statements._loop,
    s.ForEach: Statements._for,
    s.AwaitAll: Statements._all,
    s.Await: Statements._await,
    s.Promise: Statements._promise,
    s.Send: Statements._send,
    s.AwaitOne: Statements._race,
    s.Close: Statements._leave,
    s.Return: Statements._leave,
}
