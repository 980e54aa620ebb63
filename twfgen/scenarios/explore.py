"""Finds a few scenarios that between them take every way through a workflow.

The first runs take whatever is new. What they leave is then tried goal by goal: by
repeating an earlier run up to that place, by presetting inputs, and by passing through
whatever assigns the variables that stand in the way.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from twfgen.analysis.program import Program
from twfgen.parser import syntax as s
from twfgen.scenarios import solving
from twfgen.scenarios.flow import AT_BOUNDARY, Flow, Goal
from twfgen.scenarios.guide import Guide
from twfgen.scenarios.knowledge import Knowledge, Plan
from twfgen.scenarios.machine import Event, Machine
from twfgen.scenarios.requests import Hosting
from twfgen.scenarios.script import Step
from twfgen.scenarios.steering import Fruitless
from twfgen.scenarios.values import Abandoned

_EFFORT = 6000
_EFFORT_PER_PLACE = 12
"""Statements that may be run in all, so that exploring grows as the workflow does."""
_MOST_WRITERS = 5
_MOST_REPEATS = 50
_LONG_WAY = 8


class Scenario(NamedTuple):
    """`purposes` are the goals that no other scenario reaches, in the order met."""

    steps: list[Step]
    purposes: list[Goal]
    last_decision: Goal | None


class Exploration(NamedTuple):
    scenarios: list[Scenario]
    knowledge: Knowledge
    gave_up: bool


def explore(program: Program, workflow: s.Workflow, hosting: Hosting) -> Exploration:
    return _Explorer(program, workflow, hosting).explore()


class _Run(NamedTuple):
    machine: Machine
    goals: list[Goal]


class _Explorer:
    def __init__(
        self, program: Program, workflow: s.Workflow, hosting: Hosting
    ) -> None:
        self.program, self.hosting = program, hosting
        self.flow = Flow(program, workflow)
        self.known = Knowledge(self.flow)
        self.runs: list[_Run] = []
        self.effort_left = _EFFORT + _EFFORT_PER_PLACE * len(self.flow.places)

    def explore(self) -> Exploration:
        known = self.known
        self._try(Plan(is_quiet=True))
        while known.frontier and self.effort_left > 0 and self._try(Plan()):
            pass
        tried: dict[Goal, int] = {}
        for _ in range(3):
            reached = len(known.reached)
            for goal in self._open_goals():
                # A second try is only worth it once more is known.
                if tried.get(goal) != len(known.reached):
                    self._pursue(goal)
                    tried[goal] = len(known.reached)
            if len(known.reached) == reached:
                break
        for goal, witness in list(known.orderings.items()):
            if goal not in known.reached and self.effort_left > 0:
                self._try(witness.then(goal))
        return Exploration(self._fewest(), known, self.effort_left <= 0)

    def _open_goals(self) -> Iterator[Goal]:
        for goal in self.flow.goals():
            is_seen = goal[0] in self.known.arrivals or goal[0].kind == "handler"
            if is_seen and goal not in self.known.reached:
                yield goal

    def _pursue(self, goal: Goal) -> None:
        for plan in self._plans(goal):
            if goal in self.known.reached or self.effort_left <= 0:
                return
            self._try(plan)

    def _plans(self, goal: Goal) -> Iterator[Plan]:
        known, place = self.known, goal[0]
        arrival = known.arrivals.get(place)
        is_far = known.gaps.get(goal, 0) > _LONG_WAY
        if is_far or not arrival:
            yield Plan((), [goal], is_quiet=is_far)
        if arrival and place.kind != "close":
            yield arrival.then(goal)
        for _ in range(3):
            if wished := known.wishes.pop(goal, None):
                yield Plan((), [goal], wished)
        yield from self._with_the_start(goal, [goal])
        for route in self._routes(goal):
            aims, first = [*route, goal], route[0]
            if (
                arrival
                and arrival.made_when_last_idle
                and first[0].routine is not place.routine
            ):
                yield arrival.from_last_idle(*aims)
            yield Plan((), aims)
            if first in known.reached:
                yield known.reached[first].then(*aims[1:])
            if 1 <= known.gaps.get(goal, 0) <= _MOST_REPEATS:
                yield Plan((), [*route * math.ceil(known.gaps[goal] + 1), goal])
            yield from self._with_the_start(first, aims)
        if arrival and not is_far and place.kind != "close":
            yield Plan((), [goal], is_quiet=True)

    def _with_the_start(self, first: Goal, aims: list[Goal]) -> Iterator[Plan]:
        handler = first[0].routine
        if not isinstance(handler, s.Handler) or self.flow.signals_parent:
            return
        if handler.kind == "signal":
            yield Plan([Event("send", handler=handler)], aims)

    def _routes(self, goal: Goal) -> Iterator[list[Goal]]:
        """What to pass through first, so that a goal's variables are different."""
        place = goal[0]
        if isinstance(place.subject, s.Close):
            waiting = self.program.lifecycles[self.flow.workflow].put_off.get(
                place.subject, ()
            )
            yield from ([(self.flow.at[handler], 0)] for handler in waiting)
            return
        writers = self._writers(goal)
        yield from ([writer] for writer in writers)
        for writer in writers[:2]:
            for earlier in self._writers(writer)[:2]:
                if earlier != writer:
                    yield [earlier, writer]

    def _writers(self, goal: Goal) -> list[Goal]:
        """Those in handlers first, then the nearest."""
        known, workflow = self.known, self.flow.workflow
        line = goal[0].statement.at.line if goal[0].statement else 0

        def remoteness(writer: Goal) -> tuple[bool, int]:
            at = writer[0].statement.at.line if writer[0].statement else 0
            return writer[0].routine is workflow, abs(at - line)

        found = {w: None for v in known.read_by(goal) for w in known.writers.get(v, ())}
        usable = (
            writer for writer in found if writer in known.reached and writer != goal
        )
        return sorted(usable, key=remoteness)[:_MOST_WRITERS]

    def _try(self, plan: Plan) -> bool:
        """Plays one run, and keeps it if it reaches something new."""
        known = self.known
        guide = Guide(known, plan)
        machine = Machine(self.program, self.flow, self.hosting, guide)
        is_sound = False
        try:
            machine.play()
            is_sound = machine.constraints.all_hold()
        except Fruitless:
            pass
        except Abandoned as abandoned:
            guide.note_dead_end(str(abandoned))
            for goal in (*plan.aims[-1:], *guide.found):
                known.reasons.setdefault(goal, str(abandoned))
        for goal in guide.missed:
            known.frontier.pop(goal, None)
        at_boundary = [
            goal
            for goal, term in machine.orderings
            if is_sound and solving.is_at_boundary(term, goal[1] == AT_BOUNDARY)
        ]
        is_kept = is_sound and (
            not self.runs
            or any(goal not in known.reached for goal in (*guide.found, *at_boundary))
        )
        # A long loop that paid off is not held against what is left.
        self.effort_left -= (
            min(machine.executed, len(self.flow.places) + 50)
            if is_kept
            else machine.executed + 10
        )
        if is_kept:
            self._learn(guide, at_boundary)
            self.runs.append(_Run(machine, [*guide.taken, *at_boundary]))
        elif not is_sound and not plan.aims:
            self._learn_of_places(guide)
        return is_kept

    def _learn(self, guide: Guide, at_boundary: list[Goal]) -> None:
        known = self.known
        for goal, witness in guide.taken.items():
            known.reached.setdefault(goal, witness)
            known.frontier.pop(goal, None)
        for goal in at_boundary:
            known.reached.setdefault(goal, guide.orderings[goal])
        for goal, witness in guide.orderings.items():
            known.orderings.setdefault(goal, witness)
        self._learn_of_places(guide)

    def _learn_of_places(self, guide: Guide) -> None:
        known = self.known
        for place, witness in guide.arrivals.items():
            if place not in known.arrivals:
                known.arrivals[place] = witness
                for way in range(place.unprompted):
                    if (place, way) not in known.reached and (
                        place,
                        way,
                    ) not in guide.missed:
                        known.frontier[place, way] = None

    def _without_old_news(self, steps: list[Step], asked: set[str]) -> list[Step]:
        """Drops queries that an earlier scenario makes after the same steps."""
        branching = (
            {p.routine.name for p in self.flow.places if len(p.ways) > 1}
            if self.known.queries
            else ()
        )
        kept: list[Step] = []
        for step in steps:
            if step.kind == "query" and step.name not in branching:
                before = [
                    (each.kind, each.name) for each in kept[-2:] if each.kind != "query"
                ]
                news = repr((step.name, step.result, step.failed, before))
                if news in asked:
                    continue
                asked.add(news)
            kept.append(step)
        return kept

    def _fewest(self) -> list[Scenario]:
        """Leaves out each run that others have made redundant, the longest first."""
        runs_reaching: dict[Goal, int] = {}
        for run in self.runs:
            for goal in dict.fromkeys(run.goals):
                runs_reaching[goal] = runs_reaching.get(goal, 0) + 1
        kept = dict(enumerate(self.runs))
        # The first run is the plainest, and the one to copy.
        for number in sorted(
            list(kept)[1:], key=lambda n: -len(kept[n].machine.script.steps)
        ):
            goals = dict.fromkeys(kept[number].goals)
            if all(runs_reaching[goal] > 1 for goal in goals):
                del kept[number]
                for goal in goals:
                    runs_reaching[goal] -= 1
        asked: set[str] = set()
        return [
            Scenario(
                self._without_old_news(run.machine.script.read_out(), asked),
                [goal for goal in run.goals if runs_reaching[goal] == 1],
                run.machine.guide.last_decision,
            )
            for run in kept.values()
        ]
