"""Carries a deadlock's story on, with each thing that might have moved the run.

A design is often mended in a handler, on one of its branches. Only a test that goes
there can see that the run is no longer stuck.
"""

from collections import deque
from collections.abc import Hashable, Sequence

from twfgen.scenarios.interpreter.script import REQUESTS
from twfgen.scenarios.verify import stories
from twfgen.scenarios.verify.findings import can_break
from twfgen.scenarios.verify.stepping import STOPS, Path, Step, Stepper
from twfgen.scenarios.verify.world import Event, World

_MOST_STEPS, _MOST_STEPS_FOR_NEWS = 600, 120


def story_of_deadlock(
    stepper: Stepper, path: Path, stuck: Sequence[int]
) -> stories.Story:
    stalled = stepper.world_after(path)
    played = {each.call for each in stalled.members}
    pending = [
        [n for n, source in each.run.requests.pending.items() if source not in played]
        for each in stalled.members
    ]
    made = [len(each.run.script.steps) for each in stalled.members]
    world = stepper.world_after(_Tour(stepper, stuck, len(path)).carried_on(path))
    busy_with = {}
    for role, member in enumerate(world.members):
        steps = member.run.script.steps
        if role < len(made):
            steps = [*(steps[serial] for serial in pending[role]), *steps[made[role] :]]
        requests = (e for e in steps if e.kind in REQUESTS and e.kind != "upsert")
        busy_with[role] = sorted({each.name or each.kind for each in requests})
    return stories.story_of(world, stories.MovesOn(stuck, len(path), busy_with))


class _Tour:
    def __init__(self, stepper: Stepper, stuck: Sequence[int], start: int) -> None:
        self._stepper, self._stuck, self._start = stepper, stuck, start
        self._steps_left = _MOST_STEPS

    def carried_on(self, path: Path) -> Path:
        while (step := self._nearest_news(path)) is not None:
            path = step.path
        return path

    def _covered(self, world: World) -> set[Hashable]:
        found: set[Hashable] = set()
        for happening in world.happenings[self._start :]:
            event, source = happening.event, happening.source
            request = source and happening.member.origins[source.serial]
            found.add((event.kind, event.member, event.handler, request))
            found |= {(event.member, way) for way in happening.ways_taken}
        return found

    def _nearest_news(self, path: Path) -> Step | None:
        world = self._stepper.world_after(path)
        covered, last = self._covered(world), self._steps_left - _MOST_STEPS_FOR_NEWS
        queue = deque((path, event) for event in _prods(world))
        while queue:
            for step in self._stepper.steps(*queue.popleft()):
                self._steps_left -= 1
                if self._steps_left < max(last, 0):
                    return None
                if (
                    step.stop
                    or not self._is_still_stuck(step.world)
                    or _breaks(step.world)
                ):
                    continue
                is_quiet = not any(e.inbox for e in step.world.members if e.is_live)
                if is_quiet and self._covered(step.world) - covered:
                    return step
                queue += ((step.path, event) for event in _prods(step.world))
        return None

    def _is_still_stuck(self, world: World) -> bool:
        runs = [world.members[each] for each in self._stuck]
        return all(e.is_live and not (e.run.requested_end or e.has_moved) for e in runs)


def _breaks(world: World) -> bool:
    """A test that broke an invariant on its way would fail for another reason."""
    member = world.happenings[-1].member
    try:
        return any(can_break(world, member, e) for e in member.run.workflow.invariants)
    except STOPS:
        return True


def _prods(world: World) -> list[Event]:
    """The ends of requests come first, so that little is left running."""
    events = (each for each in world.events() if world.is_foreseen(each))
    useful = (e for e in events if not (e.handler and e.handler.kind == "query"))
    return sorted(useful, key=lambda each: each.kind == "message")
