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
_ROUNDS = 3
_MOST_WRITERS = 5
_MOST_REPEATS = 50
_LONG_WAY = 8
_TOO_MANY = "the workflow has too many paths to try them all"
CANNOT_EVALUATE = "twfgen cannot work out the values on the way there"


class Scenario(NamedTuple):
    """`purposes` are the goals that no other scenario reaches, in the order met."""

    steps: list[Step]
    purposes: list[Goal]
    last_decision: Goal | None


class Exploration(NamedTuple):
    scenarios: list[Scenario]
    knowledge: Knowledge
    faults: list[s.Statement]
    """Those that some valid input brings a value which they cannot use."""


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
        self.faults: dict[s.Statement, None] = {}
        self.size = len(self.flow.places)
        self.effort_left = _EFFORT + _EFFORT_PER_PLACE * self.size
        self.effort_wasted = 0

    def explore(self) -> Exploration:
        known = self.known
        self._try(Plan(is_quiet=True))
        while known.frontier and self.effort_left > 0 and self._try(Plan()):
            pass
        tried: dict[Goal, object] = {}
        for _ in range(_ROUNDS):
            reached = len(known.reached)
            for goal in self._open_goals():
                if self.effort_left <= 0:
                    known.reasons.setdefault(goal, _TOO_MANY)
                # A second try is only worth it with a new way to change the outcome.
                elif tried.get(goal) != (writers := self._writers(goal)):
                    self._pursue(goal)
                    tried[goal] = writers
            if len(known.reached) == reached:
                break
        for goal, witness in list(known.orderings.items()):
            if goal not in known.reached and self.effort_left > 0:
                self._try(witness.then(goal))
        return Exploration(self._fewest(), known, list(self.faults))

    def _open_goals(self) -> Iterator[Goal]:
        known = self.known
        for goal in self.flow.goals():
            is_seen = goal[0] in known.arrivals or goal[0].kind == "handler"
            if is_seen and goal not in known.reached:
                if known.is_constant(goal[0]):
                    known.reasons[goal] = "nothing in it can vary"
                else:
                    yield goal

    def _pursue(self, goal: Goal) -> None:
        """Once much effort has gone on what cannot be reached, each goal gets less."""
        is_thrifty = self.effort_wasted > _EFFORT // 4
        limit = self.effort_wasted + (1 if is_thrifty else 6) * (self.size + 40)
        for plan in self._plans(goal):
            self._try(plan)
            if goal in self.known.reached or self.effort_wasted > limit:
                return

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
            if machine.constraints.all_hold():
                self._refuse_faults(machine)
                machine.script.read_out()
                is_sound = True
        except Fruitless:
            pass
        except (Abandoned, *solving.ERRORS, RecursionError) as error:
            # Values of types that an operator never meant to meet can raise anything.
            reason = str(error) if isinstance(error, Abandoned) else CANNOT_EVALUATE
            guide.note_dead_end(reason)
            for goal in (*plan.aims[-1:], *guide.found):
                known.reasons.setdefault(goal, reason)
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
        # One long loop must not use up what the rest of the workflow needs.
        effort = min(machine.effort + 10, 2 * self.size + 200)
        self.effort_left -= effort if is_kept else max(effort, machine.effort // 8)
        self.effort_wasted += 0 if is_kept else machine.effort + 10
        if is_kept:
            self._learn(guide, at_boundary)
            self.runs.append(_Run(machine, [*guide.taken, *at_boundary]))
        elif not is_sound and not plan.aims:
            self._learn_of_places(guide)
        return is_kept

    def _refuse_faults(self, machine: Machine) -> None:
        """A test must not make a bad value's failure look like what was designed."""
        steps = machine.script.steps
        for step in steps:
            step.dropped |= step.kind == "query" and step.failed
        # An update fails by design only when a call that it makes does.
        may_fail = (
            ("query", "reply") if any(e.kind == "fail" for e in steps) else ("query",)
        )
        ends_badly = any(step.failed and step.kind not in may_fail for step in steps)
        if fault := machine.fault or (machine.last_ending if ends_badly else None):
            self.faults[fault] = None
            raise Abandoned(f"line {fault.at.line} fails on a value that it cannot use")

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
                    goal = place, way
                    if goal not in known.reached and goal not in guide.missed:
                        known.frontier[goal] = None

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
                self._without_old_news(run.machine.script.steps, asked),
                [goal for goal in run.goals if runs_reaching[goal] == 1],
                run.machine.guide.last_decision,
            )
            for run in kept.values()
        ]
