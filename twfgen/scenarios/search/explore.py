"""Finds a few scenarios that between them take every way through a workflow.

The first runs take whatever is new. What they leave is then tried goal by goal: by
repeating an earlier run up to that point, by presetting inputs, and by passing through
whatever assigns the variables that stand in the way.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.driver import Event
from twfgen.scenarios.interpreter.lifecycle import play
from twfgen.scenarios.interpreter.requests import Hosting
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.values import Abandoned
from twfgen.scenarios.search.flow import AT_BOUNDARY, FlowGraph, Goal
from twfgen.scenarios.search.guide import Guide
from twfgen.scenarios.search.knowledge import Knowledge, RunPlan
from twfgen.scenarios.search.steering import Fruitless, Steering

_EFFORT = 6000
_EFFORT_PER_POINT = 12
"""Statements that may be run in all, so that exploring grows as the workflow does."""
_ROUNDS = 3
_MOST_WRITERS = 5
_MOST_REPEATS = 50
_LONG_WAY = 8
_TOO_MANY = "the workflow has too many paths to try them all"
CANNOT_EVALUATE = "twfgen cannot work out the values on the way there"


class Scenario(NamedTuple):
    """`purposes` are the goals that no other scenario reaches, in the order met."""

    steps: list[ScriptStep]
    purposes: list[Goal]
    last_decision: Goal | None


class Exploration(NamedTuple):
    scenarios: list[Scenario]
    knowledge: Knowledge
    faults: list[Position]
    """The lines that some valid input brings a value which they cannot use."""


def explore(
    system: ir.System, workflow: ir.WorkflowDef, hosting: Hosting
) -> Exploration:
    return _Explorer(system, workflow, hosting).explore()


class _Explorer:
    def __init__(
        self, system: ir.System, workflow: ir.WorkflowDef, hosting: Hosting
    ) -> None:
        self.system, self.hosting = system, hosting
        self.flow = FlowGraph(workflow)
        self.known = Knowledge(self.flow)
        self.runs: list[Scenario] = []
        """Those that found something new, each with all the goals that it reaches."""
        self.faults: dict[Position, None] = {}
        self.size = len(self.flow.points)
        self.effort_left = _EFFORT + _EFFORT_PER_POINT * self.size
        self.effort_wasted = 0

    def explore(self) -> Exploration:
        known = self.known
        self._try(RunPlan(is_quiet=True))
        while known.frontier and self.effort_left > 0 and self._try(RunPlan()):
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

    def _plans(self, goal: Goal) -> Iterator[RunPlan]:
        known, point = self.known, goal[0]
        arrival = known.arrivals.get(point)
        is_far = known.gaps.get(goal, 0) > _LONG_WAY
        if is_far or not arrival:
            yield RunPlan((), [goal], is_quiet=is_far)
        if arrival and point.kind != "close":
            yield arrival.then(goal)
        for _ in range(3):
            if wished := known.wishes.pop(goal, None):
                yield RunPlan((), [goal], wished)
        yield from self._with_the_start(goal, [goal])
        for route in self._routes(goal):
            aims, first = [*route, goal], route[0]
            if (
                arrival
                and arrival.made_when_last_idle
                and first[0].routine is not point.routine
            ):
                yield arrival.from_last_idle(*aims)
            yield RunPlan((), aims)
            if first in known.reached:
                yield known.reached[first].then(*aims[1:])
            if 1 <= known.gaps.get(goal, 0) <= _MOST_REPEATS:
                yield RunPlan((), [*route * math.ceil(known.gaps[goal] + 1), goal])
            yield from self._with_the_start(first, aims)
        if arrival and not is_far and point.kind != "close":
            yield RunPlan((), [goal], is_quiet=True)

    def _with_the_start(self, first: Goal, aims: list[Goal]) -> Iterator[RunPlan]:
        handler = first[0].routine
        if handler.kind == "signal" and not self.flow.signals_parent:
            yield RunPlan([Event("send", handler=handler)], aims)

    def _routes(self, goal: Goal) -> Iterator[list[Goal]]:
        """What to pass through first, so that a goal's variables are different."""
        point = goal[0]
        if point.kind == "close":
            waiting = point.line.queues if isinstance(point.line, ir.PutOff) else ()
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
        known = self.known

        def remoteness(writer: Goal) -> tuple[bool, int]:
            lines_apart = abs(writer[0].line_number - goal[0].line_number)
            return writer[0].routine.kind == "workflow", lines_apart

        found = {w: None for v in known.read_by(goal) for w in known.writers.get(v, ())}
        usable = (
            writer for writer in found if writer in known.reached and writer != goal
        )
        return sorted(usable, key=remoteness)[:_MOST_WRITERS]

    def _try(self, plan: RunPlan) -> bool:
        """Plays one run, and keeps it if it reaches something new."""
        known = self.known
        steering, constraints = Steering(known, plan), solving.Constraints()
        driver, workflow = Guide(steering, constraints), self.flow.workflow
        run = Run(
            self.system, workflow, self.hosting, driver, constraints, plan.presets
        )
        if self.flow.signals_parent:
            run.script.start.options["as_child"] = True
        is_sound = False
        try:
            play(run, driver.events.start_signal(), driver.events.next_event)
            if constraints.all_hold():
                self._refuse_faults(run)
                run.script.read_out()
                is_sound = True
        except Fruitless:
            pass
        except (Abandoned, *solving.ERRORS, RecursionError) as error:
            # Values of types that an operator never meant to meet can raise anything.
            reason = str(error) if isinstance(error, Abandoned) else CANNOT_EVALUATE
            steering.note_dead_end(reason)
            for goal in (*plan.aims[-1:], *steering.found):
                known.reasons.setdefault(goal, reason)
        for goal in steering.missed:
            known.frontier.pop(goal, None)
        at_boundary = [
            goal
            for goal, term in driver.orderings
            if is_sound and solving.is_at_boundary(term, goal[1] == AT_BOUNDARY)
        ]
        is_kept = is_sound and (
            not self.runs
            or any(
                goal not in known.reached for goal in (*steering.found, *at_boundary)
            )
        )
        # One long loop must not use up what the rest of the workflow needs.
        effort = min(driver.effort + 10, 2 * self.size + 200)
        self.effort_left -= effort if is_kept else max(effort, driver.effort // 8)
        self.effort_wasted += 0 if is_kept else driver.effort + 10
        if is_kept:
            self._learn(steering, at_boundary)
            goals = [*steering.taken, *at_boundary]
            self.runs.append(Scenario(run.script.steps, goals, steering.last_decision))
        elif not is_sound and not plan.aims:
            self._learn_of_points(steering)
        return is_kept

    def _refuse_faults(self, run: Run) -> None:
        """A test must not make a bad value's failure look like what was designed."""
        for step in run.script.steps:
            step.dropped |= step.kind == "query" and step.failed
        if fault := run.fault:
            self.faults[fault.at] = None
            raise Abandoned(f"line {fault.at.line} fails on a value that it cannot use")
        if run.outcome and run.outcome.failed:
            raise Abandoned(CANNOT_EVALUATE)

    def _learn(self, steering: Steering, at_boundary: list[Goal]) -> None:
        known = self.known
        for goal, witness in steering.taken.items():
            known.reached.setdefault(goal, witness)
            known.frontier.pop(goal, None)
        for goal in at_boundary:
            known.reached.setdefault(goal, steering.orderings[goal])
        for goal, witness in steering.orderings.items():
            known.orderings.setdefault(goal, witness)
        self._learn_of_points(steering)

    def _learn_of_points(self, steering: Steering) -> None:
        known = self.known
        for point, witness in steering.arrivals.items():
            if point not in known.arrivals:
                known.arrivals[point] = witness
                for way in range(point.unprompted):
                    goal = point, way
                    if goal not in known.reached and goal not in steering.missed:
                        known.frontier[goal] = None

    def _without_old_news(
        self, steps: list[ScriptStep], asked: set[str]
    ) -> list[ScriptStep]:
        """Drops queries that an earlier scenario makes after the same steps."""
        branching = (
            {p.routine.name for p in self.flow.points if len(p.ways) > 1}
            if self.known.queries
            else ()
        )
        kept: list[ScriptStep] = []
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
            for goal in dict.fromkeys(run.purposes):
                runs_reaching[goal] = runs_reaching.get(goal, 0) + 1
        kept = dict(enumerate(self.runs))
        # The first run is the plainest, and the one to copy.
        for number in sorted(list(kept)[1:], key=lambda n: -len(kept[n].steps)):
            goals = dict.fromkeys(kept[number].purposes)
            if all(runs_reaching[goal] > 1 for goal in goals):
                del kept[number]
                for goal in goals:
                    runs_reaching[goal] -= 1
        asked: set[str] = set()
        return [
            Scenario(
                self._without_old_news(run.steps, asked),
                [goal for goal in run.purposes if runs_reaching[goal] == 1],
                run.last_decision,
            )
            for run in kept.values()
        ]
