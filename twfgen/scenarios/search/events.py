"""What a scenario does next, each time that the workflow has nothing left to do."""

import operator
from datetime import datetime

from twfgen import ir
from twfgen.scenarios.interpreter.driver import STOP, Event
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.tasks import Source, Suspension, Task
from twfgen.scenarios.interpreter.values import Value, current
from twfgen.scenarios.search.flow import CANCEL, FAIL, PUT_OFF, Goal, Point
from twfgen.scenarios.search.steering import Steering

_MOST_ASKS = 4
"""How often one scenario asks one query for no other reason than a new answer."""
_LONGEST_RUN_TO_ASK_AFTERWARDS = 100
"""A query of a closed run replays it."""


class EventChooser:
    def __init__(self, steering: Steering) -> None:
        self._steering, self._flow = steering, steering.flow
        self._knowledge = steering.knowledge
        self._fates: dict[int, Goal] = {}
        """By serial number, the calls that are not to complete."""
        self._wanted: dict[Suspension, int] = {}
        """The source that the scenario is working on."""
        self._answered: dict[ir.Signature, list[list[Value]]] = {}
        self._errands: dict[Goal, int] = {}

    def start_signal(self) -> ir.Signature | None:
        """Only a plan's prefix asks for a signal that arrives with the start."""
        event = self._replayed() if self._steering.is_replaying else STOP
        self._steering.choices.append(event)
        return event.handler

    def _replayed(self) -> Event:
        event = self._steering.plan.prefix[len(self._steering.choices)]
        assert isinstance(event, Event)
        return event

    def next_event(self, run: Run) -> Event:
        if self._steering.is_replaying:
            event = self._replayed()
        else:
            event = self._query(run) or self._move(run)
            if event is STOP and self._steering.aims:
                self._steering.drop_aims()
        handler = event.handler
        if handler and handler.kind == "query":
            self._answered.setdefault(handler, []).append(self._state_for(handler, run))
        elif not run.outcome:
            self._steering.made_when_last_idle = len(self._steering.choices)
        self._steering.choices.append(event)
        if event.kind in ("fail", "cancel"):
            self._steering.take(*self._fates[event.serial])
        return event

    def call_started(self, call: Source) -> None:
        """Decides how it is to end."""
        steering = self._steering
        if call.call and (point := self._flow.at.get(call.call)):
            steering.arrive(point)
            if fate := steering.decide(point) if len(point.ways) > 1 else 0:
                self._fates[call.serial] = point, fate
            else:
                steering.take(point, 0)

    def race_ended(self, race: Suspension, winner: int, now: Value) -> None:
        wanted, point = self._wanted.get(race, winner), self._point_of(race)
        if point and wanted != winner:
            lost, lateness = race.sources[wanted], None
            if lost.kind == "timer":
                due: datetime = current(lost.due)
                lateness = (due - current(now)).total_seconds()
            self._steering.miss((point, wanted), lateness)

    def _point_of(self, wait: Suspension | None) -> Point | None:
        return self._flow.at.get(wait.statement) if wait and wait.statement else None

    def _ending(self, call: Source) -> Event:
        _, fate = self._fates.get(call.serial, (None, 0))
        if fate == FAIL:
            return Event("fail", call.serial, is_caught=call.call in self._flow.catches)
        return Event("cancel" if fate == CANCEL else "complete", call.serial)

    def _send(self, handler: ir.Signature) -> Event:
        self._steering.repeat(handler)
        return Event("send", handler=handler)

    # Queries

    def _state_for(self, query: ir.Signature, run: Run) -> list[Value]:
        state = run.evaluator.state.values
        return [state.get(var) for var in self._knowledge.queries[query]]

    def _query(self, run: Run) -> Event | None:
        if run.outcome and (
            run.script.actions > _LONGEST_RUN_TO_ASK_AFTERWARDS or run.outcome.failed
        ):
            return None
        for query in self._knowledge.queries:
            if self._steering.aims and self._steering.aims[0][0].routine is query:
                return self._send(query)
            earlier = self._answered.get(query, [])
            if len(earlier) >= _MOST_ASKS + bool(run.outcome):
                continue
            is_set = self._state_is_set(query, run)
            if earlier:
                now = self._state_for(query, run)
                is_different = any(map(operator.is_not, now, earlier[-1]))
            else:
                is_different = is_set
            is_worth_asking = is_different or self._steering.has_news(query)
            if is_worth_asking and (is_set or run.outcome):
                return Event("send", handler=query)
        return None

    def _state_is_set(self, query: ir.Signature, run: Run) -> bool:
        """A query that comes too early would mostly show nulls."""
        state, known = run.evaluator.state.values, self._knowledge
        return _is_parked(run) or not any(
            var in known.unset_at_first and state.get(var) is None
            for var in known.queries[query]
        )

    # Everything else

    def _move(self, run: Run) -> Event:
        if run.outcome or self._steering.is_stopping:
            return STOP
        for serial, call in run.requests.calls.items():
            if self._fates.get(serial) in self._steering.aims[:1]:
                return self._ending(call)
        for task in run.handlers:
            if task.is_busy() and (event := self._advance(task)):
                return event
        if handler := self._wanted_handler(run):
            return self._send(handler)
        with_a_purpose = [task for task in run.handlers if self._has_a_purpose(task)]
        body = [run.body] if run.body else []
        for task in (*with_a_purpose, *body, *run.handlers):
            if event := self._advance(task):
                return event
        return STOP

    def _wanted_handler(self, run: Run) -> ir.Signature | None:
        steering, running = self._steering, [task.routine for task in run.handlers]
        if steering.aims:
            if steering.is_nearly_there and (handler := self._backlog(run)):
                return handler
            routine = steering.aims[0][0].routine
            return None if routine.kind == "workflow" or routine in running else routine
        if steering.plan.is_quiet or (self._flow.parks and not _is_parked(run)):
            return None
        for handler in self._flow.handlers:
            # The first of its messages is best left to a wait that takes it.
            is_first = steering.is_new((self._flow.at[handler], 0))
            is_awaited = is_first and handler in run.queues
            is_free = handler.kind != "query" and handler not in running
            if is_free and not is_awaited and steering.has_news(handler):
                return handler
        return None

    def _backlog(self, run: Run) -> ir.Signature | None:
        """An arrival that puts continue-as-new off, which saves a second long run."""
        for put_off in self._flow.put_offs:
            is_empty = not any(run.queues[each].untaken for each in put_off.queues)
            if is_empty and not run.handlers and not _is_parked(run):
                is_new = self._steering.is_new((self._flow.at[put_off], PUT_OFF))
                return put_off.queues[0] if is_new else None
        return None

    def _has_a_purpose(self, task: Task) -> bool:
        point = self._point_of(task.wait)
        if point is None:
            return True
        for target in (*self._steering.aims[:1], self._steering.errand):
            if target and point in self._knowledge.distances_to(target[0]):
                return True
        return not self._steering.is_leaving and any(
            self._steering.is_new((point, way))
            or point.ways[way] in self._steering.to_new()
            for way in range(point.unprompted)
        )

    def _advance(self, task: Task) -> Event | None:
        wait = task.wait
        if wait is None or task.done:
            return None
        race = self._point_of(wait) if isinstance(wait.statement, ir.Race) else None
        for way in self._steering.ranked(race) if race else [0]:
            if event := self._bring_about(wait.sources[way]):
                if race:
                    self._want(race, wait, way)
                return event
            if race:
                self._steering.miss((race, way), None)
        return None

    def _want(self, race: Point, wait: Suspension, way: int) -> None:
        if wait in self._wanted and len(wait.sources) > 1:
            # The last try did not end the wait, so another way gets its turn.
            tried = race, self._wanted[wait]
            uses = self._steering.count_use(tried)
            if wait.sources[tried[1]].kind == "condition" and uses > 1:
                self._steering.miss(tried, None)
        self._wanted[wait] = way

    def _bring_about(self, source: Source) -> Event | None:
        if source.kind == "call":
            return self._ending(source)
        if source.kind == "timer":
            return Event("fire", source.serial)
        if source.kind == "arrival" and source.handler:
            return self._send(source.handler)
        if source.kind == "tasks":
            # Ending branches out of order shows that results keep their own.
            return next(filter(None, map(self._advance, reversed(source.tasks))), None)
        if source.variable and (setters := self._knowledge.setters(source.variable)):
            errand = self._steering.errand = min(setters, key=self._doubts_about)
            self._errands[errand] = self._errands.get(errand, 0) + 1
            return self._send(errand[0].routine)
        return None

    def _doubts_about(self, setter: Goal) -> int:
        return 0 if setter in self._steering.taken else self._errands.get(setter, 0)


def _is_parked(run: Run) -> bool:
    body = run.body
    if body and body.wait and isinstance(body.wait.statement, ir.Race):
        return True
    return body is not None and not body.is_busy()
