"""Goes through a family's states breadth first, so that each trace is a shortest one."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.scenarios.interpreter.values import Abandoned, BadValue
from twfgen.scenarios.verify import findings
from twfgen.scenarios.verify.bounds import BoundHit, BoundName, Bounds
from twfgen.scenarios.verify.choices import Impossible
from twfgen.scenarios.verify.deadlocks import Prospects, bits, spread
from twfgen.scenarios.verify.families import Family, families_of
from twfgen.scenarios.verify.findings import Finding, Suspicion
from twfgen.scenarios.verify.hazards import has_hazards
from twfgen.scenarios.verify.identity import identity_of
from twfgen.scenarios.verify.member import Faulted
from twfgen.scenarios.verify.prodding import story_of_deadlock
from twfgen.scenarios.verify.stepping import STOPS, Path, Step, Stepper
from twfgen.scenarios.verify.world import Event, World

IsAllowed = Callable[[Position, str], bool]

_STEPS_IN_A_TURN = 50


class Coverage(NamedTuple):
    """How far the search of one workflow, with the children that it talks to, went."""

    workflows: Sequence[str]
    states: int
    """None are tried if the text shows that there is nothing to find."""
    depth: int
    """Every order of so many events was tried, within the bounds."""
    bounds_hit: Sequence[BoundName]
    gaps: Sequence[str]
    """Why some orders could not be followed to their end."""

    @property
    def is_complete(self) -> bool:
        return not (self.bounds_hit or self.gaps)


def search(
    system: ir.System,
    bounds: Bounds,
    is_allowed: IsAllowed,
    progress: Callable[[str], None],
) -> tuple[list[Finding], list[Coverage]]:
    """The families take turns, so that a large one cannot use up the others' time."""
    end = time.process_time() + bounds.seconds
    searches = [_Search(each, bounds, is_allowed) for each in families_of(system)]
    with_work = [each for each in searches if each.has_work]
    turns = deque(each.steps() for each in with_work)
    while turns and time.process_time() < end:
        steps = turns.popleft()
        for number, _ in enumerate(steps, 1):
            if number == _STEPS_IN_A_TURN or time.process_time() >= end:
                turns.append(steps)
                break
        states = sum(len(each.states) for each in with_work)
        progress(
            f"{states:,} states tried, {len(turns)} of {len(searches)} searches on"
        )
    found: dict[tuple[Position, str], Finding] = {}
    for each in searches:
        each.find_deadlocks()
        found = each.found | found
    return [found[key] for key in sorted(found)], [e.coverage() for e in searches]


class _State:
    __slots__ = ("events", "path", "prospects")

    def __init__(self, world: World, path: Path) -> None:
        self.path, self.events = path, list(world.events())
        self.prospects = Prospects(world) if path else None


class _Search:
    def __init__(self, family: Family, bounds: Bounds, is_allowed: IsAllowed) -> None:
        self._family, self._bounds, self._is_allowed = family, bounds, is_allowed
        self._stepper = Stepper(family, bounds)
        self.states: dict[Hashable, _State] = {}
        self.found: dict[tuple[Position, str], Finding] = {}
        self._queue: deque[_State] = deque()
        if has_hazards(family):
            self._queue.append(_State(self._stepper.world_after(()), ()))
        self._depth = 0
        self._bounds_hit: set[BoundName] = set()
        self._gaps: dict[str, None] = {}
        self._is_open = False
        """Whether the state in hand has a way on that was not followed."""
        self._is_timeless: dict[Event, bool] = {}
        """For each event tried there, whether it would go the same at any other time."""

    @property
    def has_work(self) -> bool:
        return bool(self._queue)

    def coverage(self) -> Coverage:
        hit = set(self._bounds_hit)
        if self.has_work and "states" not in hit:
            hit.add("seconds")
        names = [each.workflow.signature.name for each in self._family.relatives]
        return Coverage(
            names, len(self.states), self._depth, sorted(hit), [*self._gaps]
        )

    def steps(self) -> Iterator[None]:
        while self._queue:
            state, self._is_open = self._queue[0], False
            self._depth, self._is_timeless = len(state.path), {}
            for event in state.events:
                is_beyond = self._is_beyond(state.path, event)
                # Else the step is taken, since it may lead only to where we have been.
                if is_beyond and "messages" in self._bounds_hit:
                    self._is_open = True
                    continue
                for step in self._stepper.steps(state.path, event):
                    self._note_timing(event, step)
                    try:
                        self._follow(state, step, is_beyond)
                    except STOPS as stop:
                        self._note_stop(step.world, stop, is_beyond)
                    choices = step.world.choices
                    self._bounds_hit |= choices.bounds_hit
                    self._is_open |= choices.is_doubtful
                    if "states" in self._bounds_hit:
                        return
                    yield
            if state.prospects:
                is_fickle = any(each.asks_the_run for each in self._family.relatives)
                is_fickle |= self._family.reads_the_clock
                state.prospects.is_open = self._is_open or is_fickle
            self._queue.popleft().events.clear()

    def _note_timing(self, event: Event, step: Step) -> None:
        if not isinstance(step.stop, Impossible):
            is_timeless = not (step.stop or step.world.happenings[-1].is_timed)
            self._is_timeless[event] = (
                self._is_timeless.get(event, True) and is_timeless
            )

    def _is_beyond(self, path: Path, event: Event) -> bool:
        if event.kind not in ("message", "pause"):
            return False
        alike = (
            each.event
            for each in path
            if (each.event.member, each.event.handler) == (event.member, event.handler)
        )
        count = sum(bool(each.handler) or each.kind == "pause" for each in alike)
        return count >= self._bounds.messages

    def _follow(self, state: _State, step: Step, is_beyond: bool) -> None:
        world, event = step.world, step.path[-1].event
        if step.stop:
            raise step.stop
        if event.handler and event.handler.kind == "query":
            return
        # A pause is worth trying only just before a step that minds the time.
        is_after_a_pause = state.path and state.path[-1].event.kind == "pause"
        if is_after_a_pause and not world.happenings[-1].is_timed:
            return
        member, identity = world.members[event.member], identity_of(world)
        later = self.states.get(identity)
        lost = member.readings.lost if member.readings else []
        suspicions = [
            *(findings.lost_update(world, member, each) for each in lost),
            *findings.unanswered_updates(world, member),
        ]
        if is_beyond and (suspicions or not later):
            raise BoundHit("messages")
        is_new = later is None
        later = later or _State(world, step.path)
        is_judged = not is_new and member.is_live and not member.passing_states
        if world.choices.is_planned or not is_judged:
            for invariant in member.run.workflow.invariants:
                suspicion = findings.broken_invariant(world, member, invariant)
                places = suspicion.at, member.signature.at
                is_waived = any(self._is_allowed(e, suspicion.code) for e in places)
                if not is_waived and findings.can_break(world, member, invariant):
                    self._is_open = True
                    self._report([suspicion])
                    return
        if is_new:
            if len(self.states) >= self._bounds.states:
                raise BoundHit("states")
            self.states[identity] = later
            self._queue.append(later)
            # A pause is the last event to be tried, so the others have shown their kind.
            if world.has_paused:
                later.events = [e for e in later.events if not self._is_timeless.get(e)]
        # A run that fails or is cancelled has not been moved on.
        if state.prospects and later.prospects and world.happenings[-1].is_foreseen:
            moved = bits(world, (each for each in world.members if each.has_moved))
            state.prospects.leads_to(later.prospects, moved)
            if world.has_paused:
                later.prospects.leads_to(state.prospects, 0)
        self._report(suspicions)

    def _note_stop(self, world: World, stop: Exception, is_beyond: bool) -> None:
        if isinstance(stop, Impossible):
            return
        self._is_open = True
        if isinstance(stop, BoundHit):
            self._bounds_hit.add(stop.name)
        elif isinstance(stop, Faulted):
            if suspicion := findings.run_fault(world, stop):
                if is_beyond:
                    self._bounds_hit.add("messages")
                else:
                    self._report([suspicion])
        elif isinstance(stop, Abandoned):
            self._gaps[str(stop)] = None
        elif not isinstance(stop, BadValue):
            self._gaps["twfgen cannot work out some of its values"] = None

    def _report(self, suspicions: Sequence[Suspicion]) -> None:
        for code, at, tell in suspicions:
            is_news = (at, code) not in self.found and not self._is_allowed(at, code)
            if is_news and (finding := tell()):
                self.found[at, code] = finding

    # Deadlocks

    def find_deadlocks(self) -> None:
        """Where all runs stand still comes first, since that tells the whole story."""
        states = [(e, e.prospects) for e in self.states.values() if e.prospects]
        spread([prospects for _, prospects in states])
        stuck = [each for each in states if each[1].is_quiet and each[1].stuck()]
        stuck.sort(key=lambda each: not each[1].is_at_a_standstill())
        told: set[Position] = set()
        for state, prospects in stuck:
            roles = [n for n in prospects.places if prospects.stuck() >> n & 1]
            places = [prospects.places[each] for each in roles]
            if told.isdisjoint(places):
                told.update(places)
                if not any(self._is_allowed(each, "DEADLOCK") for each in places):
                    world = self._stepper.world_after(state.path)
                    runs = [world.members[each] for each in roles]
                    diagnostic, trace = findings.deadlock(world, runs)
                    story = story_of_deadlock(self._stepper, state.path, roles)
                    self.found[places[0], "DEADLOCK"] = Finding(
                        diagnostic, trace, story
                    )
