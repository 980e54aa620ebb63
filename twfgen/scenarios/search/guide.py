"""The interpreter's Driver: bends inputs and picks events, as the steering wants."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence

from twfgen import ir
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.driver import (
    FALSE,
    QUEUED,
    TRUE,
    Ending,
    Event,
    ForLoop,
    Location,
)
from twfgen.scenarios.interpreter.operators import distance, within
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.tasks import Source, Suspension, Task
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    BadValue,
    Term,
    Unknown,
    Value,
    binary,
    computed,
    current,
    pinned,
)
from twfgen.scenarios.search.flow import (
    AT_BOUNDARY,
    NONE,
    OVER_THE_LIMIT,
    PUT_OFF,
    SOME,
    Goal,
    Point,
)
from twfgen.scenarios.search.knowledge import RunPlan
from twfgen.scenarios.search.steering import Steering

_DEEPEST_WITH_TWO_ITEMS = 4
_MOST_MOVES_TO_A_BOUNDARY = 3
_SHORT_LOOP = 40
_EFFORT_OF_A_FAILED_SEARCH = 10
_MOST_ASKS = 4
"""How often one scenario asks one query for no other reason than a new answer."""
_LONGEST_RUN_TO_ASK_AFTERWARDS = 100
"""A query of a closed run replays it."""


class Guide:
    def __init__(self, steering: Steering) -> None:
        self._steering, self._flow = steering, steering.flow
        self._knowledge = steering.knowledge
        self.orderings: list[tuple[Goal, Term, RunPlan]] = []
        """Comparisons of inputs, which may have come out at their boundary."""
        self._tested: dict[Point, int] = defaultdict(int)
        self._wanted: dict[Suspension, int] = {}
        """The case of a race that the scenario is working on."""
        self._answered: dict[ir.Signature, list[list[Value]]] = {}
        self._errands: dict[Goal, int] = defaultdict(int)
        self._worked_on: tuple[ir.Until, Goal] | None = None
        """The condition that the last message was sent for, and what it should reach."""
        self._has_begun = False
        self._is_parked = False
        """Whether the body now waits for a message, a condition or a timer."""

    # What the run tells

    def arrive(self, location: Location) -> None:
        if point := self._flow.at.get(location):
            self._steering.arrive(point)
            # A call need never end, unless the design tells its endings apart.
            if point.kind == "call" and point.unprompted == 1:
                self._steering.take(point, 0)

    def leave(self, location: Location, way: int = 0) -> None:
        if point := self._flow.at.get(location):
            self._steering.take(point, way)
            if isinstance(point.line, ir.While):
                self._steering.repeat(point)

    def race_ended(self, race: Suspension, winner: int, now: Value) -> None:
        wanted, point = self._wanted.get(race, winner), self._point_of(race)
        if point and wanted != winner:
            lateness = distance(current(race.sources[wanted].due), current(now))
            self._steering.miss((point, wanted), lateness)

    def bad_value(self, origin: ir.Origin, fault: BadValue) -> None:
        self._steering.note_dead_end(
            f"line {origin.at.line} always fails, on a null or a value of the wrong type"
        )

    # Inputs

    def branch(
        self, location: Location, truth: Value, sides: Sequence[Value] = ()
    ) -> bool:
        if isinstance(location, ir.Until):
            return self._is_met(location, truth, sides)
        steering, point = self._steering, self._flow.at.get(location)
        if point is None:
            return solving.settled(truth)
        steering.arrive(point)
        if type(truth) in (Term, Unknown):
            insists, wanted = divmod(steering.decide(point), AT_BOUNDARY)
            way = self._force(point, truth, wanted, bool(insists))
        else:
            way, wanted = TRUE if truth else FALSE, steering.prefer(point)
        if way != wanted:
            gap = distance(*map(current, sides)) if sides else None
            steering.miss((point, wanted), gap)
        steering.take(point, way)
        if (
            point.kind == "pass"
            and way == TRUE
            and (type(sides[1]) is not int or sides[1] > _SHORT_LOOP)
        ):
            steering.repeat(point)
        return way == TRUE

    def _is_met(self, until: ir.Until, truth: Value, sides: Sequence[Value]) -> bool:
        """A computed condition is kept false until a message is sent to make it true."""
        worked_on, errand = self._worked_on or (None, None)
        if type(truth) in (Term, Unknown):
            is_wanted = worked_on is until or not self._knowledge.setters(until)
            way = self._steering.repeatable(TRUE if is_wanted else FALSE)
            if solving.force(truth, way == TRUE) and solving.is_ordering(truth):
                solving.move_to_boundary(truth, way == TRUE, insist=False)
        gap = distance(*map(current, sides)) if sides else None
        if gap is not None and self._steering.nears(until, abs(gap)) and errand:
            # What helped is tried again before anything else.
            self._errands[errand] -= 1
        return solving.settled(truth)

    def _force(self, point: Point, truth: Value, wanted: int, insists: bool) -> int:
        """Gives the way that the inputs allow. `insists` is on a value at the boundary."""
        way = wanted if solving.force(truth, wanted == TRUE) else 1 - wanted
        if way != wanted:
            self._steering.effort += _EFFORT_OF_A_FAILED_SEARCH
            self._note_wishes((point, wanted), truth)
        self._tested[point] += 1
        may_move = insists or self._tested[point] <= _MOST_MOVES_TO_A_BOUNDARY
        if point.kind == "test" and solving.is_ordering(truth) and may_move:
            solving.move_to_boundary(truth, way == TRUE, insist=insists)
            before = self._steering.plan_to_here(back=1)
            self.orderings.append(((point, way + AT_BOUNDARY), truth, before))
        solving.keep(truth, way == TRUE)
        return way

    def _note_wishes(self, goal: Goal, condition: Value) -> None:
        steering = self._steering
        is_news = not steering.is_replaying and goal not in steering.missed
        if is_news and (wished := solving.wishes(condition, goal[1] == TRUE)):
            self._knowledge.wishes[goal] = {**steering.plan.presets, **wished}

    def choose_case(self, switch: ir.Match, subject: Value) -> ir.Block | None:
        if not (table := self._flow.tables.get(switch)):
            return None
        steering, point = self._steering, self._flow.at[switch]
        is_open, other = type(subject) in (Term, Unknown), len(table.values)
        wanted = steering.decide(point) if is_open else steering.prefer(point)
        if wanted == other:
            condition, truth = computed(within, subject, table.values), False
        else:
            condition, truth = binary(subject, "==", table.values[wanted]), True
        if not solving.force(condition, truth):
            if wished := solving.wishes(condition, truth):
                self._knowledge.wishes[point, wanted] = {
                    **steering.plan.presets,
                    **wished,
                }
            steering.miss((point, wanted))
        steering.take(point, way := table.ways.get(pinned(subject), other))
        arm = table.arms[way]
        return arm.body if arm else ()

    def enter_loop(self, loop: ForLoop, size: Value) -> None:
        steering, point = self._steering, self._flow.at[loop]
        wanted = steering.decide(point)
        some = 1 if self._flow.loop_depth > _DEEPEST_WITH_TWO_ITEMS else 2
        tries = [("==", some), (">=", 2), (">=", 1)] if wanted == SOME else [("==", 0)]
        if wanted == OVER_THE_LIMIT:
            if solving.require(binary(size, "==", self._flow.limits[loop] + 1)):
                steering.take(point, wanted)
            else:
                steering.miss((point, wanted))
            return
        any(solving.force(binary(size, *each), True) for each in tries)
        has_items = binary(size, ">=", 2 if current(size) >= 2 else 1)
        way = SOME if solving.settled(has_items) else NONE
        if way != wanted:
            self._note_wishes((point, wanted), has_items)
            steering.miss((point, wanted))
        steering.take(point, way)

    # Events

    def next_event(self, run: Run) -> Event | None:
        steering = self._steering
        if not self._has_begun:
            self._has_begun = True
            _start_within_invariants(run)
        # A handler may wait for a call before it changes what the condition follows.
        if not steering.errand:
            self._worked_on = None
        steering.is_settling &= len(steering.choices) < steering.plan.replayed
        event: Event | None
        if steering.is_replaying:
            event = steering.replayed()
        else:
            self._is_parked = _is_parked(run)
            event = self._query(run) or self._move(run)
        if event is None:
            if steering.aims:
                steering.drop_aims()
            return None
        steering.choices.append(event)
        if isinstance(event, Ending):
            if call := run.requests.pending[event.serial].call:
                self.leave(call, event.way)
        elif event.kind == "query":
            self._answered.setdefault(event, []).append(self._state_for(event, run))
        return event

    def _send(self, handler: ir.Signature) -> Event:
        self._steering.repeat(handler)
        return handler

    def _ending(self, source: Source) -> Event:
        point = source.call and self._flow.at.get(source.call)
        way = self._steering.prefer(point) if point else 0
        return Ending(source.serial, way, source.call in self._flow.catches)

    def _point_of(self, wait: Suspension | None) -> Point | None:
        return self._flow.at.get(wait.statement) if wait and wait.statement else None

    def _state_for(self, query: ir.Signature, run: Run) -> list[Value]:
        return list(map(run.state.variables.get, self._knowledge.queries[query]))

    def _query(self, run: Run) -> Event | None:
        if run.outcome and run.script.actions > _LONGEST_RUN_TO_ASK_AFTERWARDS:
            return None
        steering = self._steering
        for query in self._knowledge.queries:
            if steering.aims and steering.aims[0][0].routine is query:
                return self._send(query)
            earlier = self._answered.get(query, ())
            if len(earlier) >= _MOST_ASKS + bool(run.outcome):
                continue
            # A query that comes too early would mostly show nulls.
            is_set = self._is_parked or not self._reads_unset_state(query, run)
            is_different = is_set
            if earlier:
                now = self._state_for(query, run)
                is_different = any(map(operator.is_not, now, earlier[-1]))
            is_worth_asking = is_different or steering.has_news(query)
            if is_worth_asking and (is_set or run.outcome):
                return query
        return None

    def _reads_unset_state(self, query: ir.Signature, run: Run) -> bool:
        unset, values = self._knowledge.unset_at_first, run.state.variables
        for var in self._knowledge.queries[query]:
            if var in unset and values.get(var) is None:
                return True
        return False

    def _move(self, run: Run) -> Event | None:
        if run.outcome or self._steering.is_stopping:
            return None
        for aim, _ in self._steering.aims[:1]:
            for source in run.requests.pending.values():
                if source.call and source.call is aim.subject:
                    return self._ending(source)
        if handler := self._rival(run):
            return self._send(handler)
        if event := self._advance([task for task in run.handlers if task.is_busy()]):
            return event
        if handler := self._wanted_handler(run):
            return self._send(handler)
        with_a_purpose = filter(self._has_a_purpose, run.handlers)
        return self._advance([*with_a_purpose, run.body, *run.handlers])

    def _rival(self, run: Run) -> ir.Signature | None:
        """A serial handler to send a message to while another has the turn."""
        steering = self._steering
        if run.turns.free or run.turns.waiting or steering.plan.is_quiet:
            return None
        for handler in (e.signature for e in run.workflow.handlers if e.is_serial):
            queued = self._flow.at[handler], QUEUED
            aim = next(iter(steering.aims), None)
            if aim is None and steering.is_new(queued) and not steering.is_leaving:
                return handler
            # A check that is made again can only fail after such a wait.
            if (
                aim
                and aim[0].routine is handler
                and (aim == queued or aim in steering.missed)
            ):
                return handler
        return None

    def _wanted_handler(self, run: Run) -> ir.Signature | None:
        steering, running = self._steering, [e.frame.routine for e in run.handlers]
        if steering.aims:
            if steering.is_nearly_there and (handler := self._backlog(run)):
                return handler
            routine = steering.aims[0][0].routine
            return None if routine.kind == "workflow" or routine in running else routine
        if steering.plan.is_quiet or (self._flow.parks and not self._is_parked):
            return None
        for handler in run.definitions:
            # The first of its messages is best left to a wait that takes it.
            is_first = steering.is_new((self._flow.at[handler], 0))
            is_awaited = is_first and handler in run.queues
            is_free = handler.kind != "query" and handler not in running
            if is_free and not is_awaited and steering.has_news(handler):
                return handler
        return None

    def _backlog(self, run: Run) -> ir.Signature | None:
        """An arrival that puts continue-as-new off, which saves a second long run."""
        for point in () if run.handlers or self._is_parked else self._flow.points:
            queues = point.line.queues if isinstance(point.line, ir.PutOff) else ()
            if queues and not any(run.queues[each].untaken for each in queues):
                return queues[0] if self._steering.is_new((point, PUT_OFF)) else None
        return None

    def _has_a_purpose(self, task: Task) -> bool:
        steering, point = self._steering, self._point_of(task.wait)
        if point is None or steering.target_beyond(point):
            return True
        return not steering.is_leaving and any(
            steering.is_new((point, way))
            or steering.unexplored().lies_beyond(point.ways[way])
            for way in range(point.unprompted)
        )

    def _advance(self, tasks: Iterable[Task | None]) -> Event | None:
        """What moves on the first of them that anything can."""
        for task in tasks:
            if not (wait := task and task.wait):
                continue
            race = self._point_of(wait) if isinstance(wait.statement, ir.Race) else None
            for way in self._steering.ranked(race) if race else [0]:
                event = self._bring_about(wait.sources[way])
                if race and event:
                    self._want(race, wait, way)
                elif race:
                    self._steering.miss((race, way))
                if event:
                    return event
        return None

    def _want(self, race: Point, wait: Suspension, way: int) -> None:
        if wait in self._wanted and len(wait.sources) > 1:
            # The last try did not end the wait, so another way gets its turn.
            tried, uses = (race, self._wanted[wait]), self._steering.uses
            uses[tried] += 1
            if wait.sources[tried[1]].kind == "condition" and uses[tried] > 1:
                self._steering.miss(tried)
        self._wanted[wait] = way

    def _bring_about(self, source: Source) -> Event | None:
        if source.step:
            return self._ending(source)
        if source.queue:
            return self._send(source.queue.handler)
        if source.until and (setters := self._knowledge.setters(source.until)):
            doubts = (
                self._errands.__getitem__
                if source.until.is_computed
                else self._doubts_about
            )
            errand = self._steering.errand = min(setters, key=doubts)
            self._worked_on = source.until, errand
            self._errands[errand] += 1
            return self._send(errand[0].routine)
        # Ending branches out of order shows that results keep their own.
        return self._advance(reversed(source.tasks))

    def _doubts_about(self, setter: Goal) -> int:
        return 0 if setter in self._steering.taken else self._errands[setter]


def _start_within_invariants(run: Run) -> None:
    """At a run's first wait, an invariant says what its arguments may be. Any later
    breach is the design's own, and its test fails."""
    for invariant in run.workflow.invariants:
        truth = run.truth_of(invariant)
        if not solving.force(truth, True) and solving.wishes(truth, True):
            text = invariant.origin.text
            raise Abandoned(f"it comes only with arguments that break `{text}`")
        solving.settled(truth)


def _is_parked(run: Run) -> bool:
    body = run.body
    if body and body.wait and isinstance(body.wait.statement, ir.Race):
        return True
    return body is not None and not body.is_busy()
