"""What a scenario does next, each time that the workflow has nothing left to do."""

from __future__ import annotations

from twfgen.parser import syntax as s
from twfgen.scenarios.flow import PUT_OFF, Goal
from twfgen.scenarios.knowledge import Knowledge, Plan
from twfgen.scenarios.machine import STOP, Event, Machine
from twfgen.scenarios.steering import Steering
from twfgen.scenarios.tasks import Source, Task, Wait
from twfgen.scenarios.values import Value

_MOST_ASKS = 4
"""How often one scenario asks one query for no other reason than a new answer."""
_LONGEST_RUN_TO_ASK_AFTERWARDS = 100
"""A query of a closed run replays it."""


class Guide(Steering):
    def __init__(self, knowledge: Knowledge, plan: Plan) -> None:
        super().__init__(knowledge, plan)
        self._answered: dict[s.Handler, list[list[Value]]] = {}
        self._errands: dict[Goal, int] = {}

    def start_signal(self) -> s.Handler | None:
        """Only a plan's prefix asks for a signal that arrives with the start."""
        event = self._replayed() if self.is_replaying else STOP
        self.choices.append(event)
        return event.handler

    def _replayed(self) -> Event:
        event = self.plan.prefix[len(self.choices)]
        assert isinstance(event, Event)
        return event

    def next_event(self, machine: Machine) -> Event:
        if self.is_replaying:
            event = self._replayed()
        else:
            event = self._query(machine) or self._move(machine)
            if event is STOP and self.aims:
                self.drop_aims()
        handler = event.handler
        if handler and handler.kind == "query":
            self._answered.setdefault(handler, []).append(
                self._state_for(handler, machine)
            )
        elif not machine.outcome:
            self.made_when_last_idle = len(self.choices)
        self.choices.append(event)
        return event

    def _send(self, handler: s.Handler) -> Event:
        self.repeat(handler)
        return Event("send", handler=handler)

    # Queries

    def _state_for(self, query: s.Handler, machine: Machine) -> list[Value]:
        return [
            machine.state.get(variable) for variable in self.knowledge.queries[query]
        ]

    def _query(self, machine: Machine) -> Event | None:
        if machine.outcome and (
            machine.script.actions > _LONGEST_RUN_TO_ASK_AFTERWARDS
            or machine.outcome.failed
        ):
            return None
        for query in self.knowledge.queries:
            if self.aims and self.aims[0][0].routine is query:
                return self._send(query)
            earlier = self._answered.get(query, [])
            if len(earlier) >= _MOST_ASKS + bool(machine.outcome):
                continue
            if not earlier:
                is_worth_asking = self._has_news(query) or self._state_is_set(
                    query, machine
                )
            else:
                now = self._state_for(query, machine)
                has_changed = any(
                    a is not b for a, b in zip(now, earlier[-1], strict=True)
                )
                is_worth_asking = has_changed or self._has_news(query)
            if is_worth_asking and (
                self._state_is_set(query, machine) or machine.outcome
            ):
                return Event("send", handler=query)
        return None

    def _state_is_set(self, query: s.Handler, machine: Machine) -> bool:
        """A query that comes too early would mostly show nulls."""
        unset = (v for v in self.knowledge.queries[query] if v not in machine.state)
        return not any(variable.starts_null for variable in unset) or self._is_parked(
            machine
        )

    def _has_news(self, handler: s.Handler) -> bool:
        if self._is_stale:
            self._to_new = None
        return not self.is_leaving and self.flow.at[handler] in self.to_new()

    # Everything else

    @staticmethod
    def _is_parked(machine: Machine) -> bool:
        wait = machine.main.wait
        if wait and wait.place and wait.place.kind == "race":
            return True
        return not machine.main.is_busy()

    def _move(self, machine: Machine) -> Event:
        if machine.outcome or self.is_stopping:
            return STOP
        for call in machine.calls.values():
            if call.fate and self.aims and self.aims[0] == (call.place, call.fate):
                return Event("end", call.serial)
        for task in machine.handlers:
            if task.is_busy() and (event := self._advance(task)):
                return event
        if handler := self._wanted_handler(machine):
            return self._send(handler)
        with_a_purpose = [
            task for task in machine.handlers if self._has_a_purpose(task)
        ]
        for task in (*with_a_purpose, machine.main, *machine.handlers):
            if event := self._advance(task):
                return event
        return STOP

    def _wanted_handler(self, machine: Machine) -> s.Handler | None:
        running = [task.routine for task in machine.handlers]
        if self.is_nearly_there and self.aims and (handler := self._backlog(machine)):
            return handler
        if self.aims:
            routine = self.aims[0][0].routine
            return (
                routine
                if isinstance(routine, s.Handler) and routine not in running
                else None
            )
        if self.plan.is_quiet or (self.flow.parks and not self._is_parked(machine)):
            return None
        for handler in self.flow.workflow.handlers:
            # The first of its messages is best left to a wait that takes it.
            is_awaited = handler in machine.queues and self.is_new(
                (self.flow.at[handler], 0)
            )
            is_free = handler.kind != "query" and handler not in running
            if is_free and not is_awaited and self._has_news(handler):
                return handler
        return None

    def _backlog(self, machine: Machine) -> s.Handler | None:
        """An arrival that puts continue-as-new off, which saves a second long run."""
        for close, handlers in machine.lifecycle.put_off.items():
            is_empty = not any(machine.queues[handler].untaken for handler in handlers)
            if is_empty and not machine.handlers and not self._is_parked(machine):
                return (
                    handlers[0] if self.is_new((self.flow.at[close], PUT_OFF)) else None
                )
        return None

    def _has_a_purpose(self, task: Task) -> bool:
        place = task.wait.place if task.wait else None
        if place is None:
            return True
        for target in (*self.aims[:1], self.errand):
            if target and place in self.knowledge.distances_to(target[0]):
                return True
        return not self.is_leaving and any(
            self.is_new((place, way)) or place.ways[way] in self.to_new()
            for way in range(place.unprompted)
        )

    def _advance(self, task: Task) -> Event | None:
        wait = task.wait
        if wait is None or task.done:
            return None
        is_race = wait.place is not None and wait.place.kind == "race"
        for way in self.ranked(wait.place) if wait.place and is_race else [0]:
            if event := self._bring_about(wait.sources[way]):
                self._want(wait, way)
                return event
            if wait.place and is_race:
                self.miss((wait.place, way), None)
        return None

    def _want(self, wait: Wait, way: int) -> None:
        if wait.place and wait.wanted is not None and len(wait.sources) > 1:
            # The last try did not end the wait, so another way gets its turn.
            tried = wait.place, wait.wanted
            self._uses[tried] = self._uses.get(tried, 0) + 1
            if wait.sources[wait.wanted].kind == "condition" and self._uses[tried] > 1:
                self.miss(tried, None)
        wait.wanted = way

    def _bring_about(self, source: Source) -> Event | None:
        if source.kind == "call":
            return Event("end", source.serial)
        if source.kind == "timer":
            return Event("fire", source.serial)
        if source.kind == "arrival" and source.handler:
            return self._send(source.handler)
        if source.kind == "tasks":
            # Ending branches out of order shows that results keep their own.
            return next(filter(None, map(self._advance, reversed(source.tasks))), None)
        if source.variable and (setters := self.knowledge.setters(source.variable)):
            self.errand = min(setters, key=self._doubts_about)
            self._errands[self.errand] = self._errands.get(self.errand, 0) + 1
            handler = self.errand[0].routine
            assert isinstance(handler, s.Handler)
            return self._send(handler)
        return None

    def _doubts_about(self, setter: Goal) -> int:
        return 0 if setter in self.taken else self._errands.get(setter, 0)
