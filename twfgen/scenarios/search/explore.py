"""Finds a few scenarios that between them take every way through a workflow.

The first runs take whatever is new. What they leave is then tried goal by goal: by
repeating an earlier run up to that point, by presetting inputs, and by passing through
whatever assigns the variables that stand in the way.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.driver import FALSE, Ending
from twfgen.scenarios.interpreter.lifecycle import play
from twfgen.scenarios.interpreter.operators import ERRORS
from twfgen.scenarios.interpreter.requests import Hosting, as_one_input
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.script import Script, ScriptStep
from twfgen.scenarios.interpreter.values import ANY_LENGTH, Abandoned, BadValue, Samples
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
_OTHER_LENGTHS = (0, 1, 4)


class Scenario(NamedTuple):
    """`purposes` are the goals that no other scenario reaches, in the order met."""

    steps: list[ScriptStep]
    purposes: list[Goal]
    last_decision: Goal | None

    @property
    def starts_set(self) -> bool:
        """Whether it starts with conditions that the run before it left set."""
        return "left_set" in self.steps[0].options


class Exploration(NamedTuple):
    scenarios: list[Scenario]
    knowledge: Knowledge
    faults: list[Position]
    """The lines that some valid input brings a value which they cannot use."""


def explore(
    system: ir.System, workflow: ir.WorkflowDef, hosting: Hosting
) -> Exploration:
    return _Explorer(system, FlowGraph(workflow), hosting).explore()


class _Explorer:
    def __init__(self, system: ir.System, flow: FlowGraph, hosting: Hosting) -> None:
        self.system, self.flow, self.hosting = system, flow, hosting
        self.known = Knowledge(flow)
        self.runs: list[Scenario] = []
        """Those that found something new, each with all the goals that it reaches."""
        self.boundaries: dict[Goal, RunPlan] = {}
        self.faults: dict[Position, None] = {}
        self.size = len(flow.points)
        self.effort_left = _EFFORT + _EFFORT_PER_POINT * self.size
        self.effort_wasted = 0

    def explore(self) -> Exploration:
        known = self.known
        self._try(RunPlan(is_quiet=True))
        if not self.runs and known.makes_lists:
            # It may take an item that a list of two does not have.
            self._try(RunPlan(presets={ANY_LENGTH: max(_OTHER_LENGTHS)}, is_quiet=True))
        while known.frontier and self.effort_left > 0 and self._try(RunPlan()):
            pass
        tried: dict[Goal, list[Goal]] = {}
        for _ in range(_ROUNDS):
            reached = len(known.reached)
            for goal in self.flow.goals:
                is_seen = goal[0] in known.arrivals or goal[0].kind == "handler"
                if goal in known.reached or not is_seen:
                    continue
                if known.is_constant(goal[0]):
                    known.reasons[goal] = "nothing in it can vary"
                elif self.effort_left <= 0:
                    known.reasons.setdefault(
                        goal, "the workflow has too many paths to try them all"
                    )
                # A second try is only worth it with a new way to change the outcome.
                elif tried.get(goal) != (writers := self._writers(goal)):
                    self._pursue(goal)
                    tried[goal] = writers
            if len(known.reached) == reached:
                break
        for goal, plan in list(self.boundaries.items()):
            if goal not in known.reached and self.effort_left > 0:
                self._try(plan.then(goal))
        if self.runs and self.flow.workflow.may_start_set:
            self._try(RunPlan(starts_set=True, is_quiet=True))
        return Exploration(self._fewest(), known, list(self.faults))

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
            yield RunPlan([goal], is_quiet=is_far)
        if arrival and point.kind != "close":
            yield arrival.then(goal)
        for _ in range(3):
            if wished := known.wishes.pop(goal, None):
                yield RunPlan([goal], presets=wished)
        yield from self._with_the_start([goal])
        for route in self._routes(goal):
            aims, first = [*route, goal], route[0]
            if arrival and first[0].routine is not point.routine:
                yield from _from_last_idle(arrival.then(*aims))
            yield RunPlan(aims)
            if first in known.reached:
                yield known.reached[first].then(*aims[1:])
            if 1 <= known.gaps.get(goal, 0) <= _MOST_REPEATS:
                yield RunPlan([*route * math.ceil(known.gaps[goal] + 1), goal])
            yield from self._with_the_start(aims)
        for repeated in known.repeated_before(goal):
            yield RunPlan([repeated, goal], always=repeated)
        for length in _OTHER_LENGTHS if known.makes_lists else ():
            yield RunPlan([goal], presets={ANY_LENGTH: length})

    def _with_the_start(self, aims: list[Goal]) -> Iterator[RunPlan]:
        handler = aims[0][0].routine
        if handler.kind == "signal" and not self.flow.signals_parent:
            yield RunPlan(aims, start_signal=handler)

    def _routes(self, goal: Goal) -> Iterator[list[Goal]]:
        """What to pass through first, so that a goal's variables are different."""
        if isinstance(put_off := goal[0].line, ir.PutOff):
            yield from ([(self.flow.at[handler], 0)] for handler in put_off.queues)
        writers = self._writers(goal)
        yield from ([writer] for writer in writers)
        for writer in writers[:2]:
            yield from ([earlier, writer] for earlier in self._writers(writer)[:2])

    def _writers(self, goal: Goal) -> list[Goal]:
        """Those in handlers first, then the nearest."""

        def remoteness(writer: Goal) -> tuple[bool, int]:
            lines_apart = abs(writer[0].line_number - goal[0].line_number)
            return writer[0].routine.kind == "workflow", lines_apart

        known = self.known
        found = {w: None for v in known.read_by(goal) for w in known.writers.get(v, ())}
        usable = (each for each in found if each in known.reached and each != goal)
        return sorted(usable, key=remoteness)[:_MOST_WRITERS]

    def _try(self, plan: RunPlan) -> bool:
        """Plays one run, and keeps it if it reaches something new."""
        known, steering = self.known, Steering(self.known, plan)
        script = Script(Samples(self.system, plan.presets))
        if self.flow.signals_parent:
            script.start.options["as_child"] = True
        if plan.starts_set:
            conditions = self.flow.workflow.may_start_set
            script.start.options["left_set"] = [each.name for each in conditions]
        is_kept, second_try = False, None
        try:
            is_kept = self._play(script, steering)
        except Fruitless:
            pass
        except (Abandoned, BadValue, *ERRORS, RecursionError) as error:
            # Values of types that an operator never meant to meet can raise anything.
            reason = "twfgen cannot work out the values on the way there"
            if isinstance(error, Abandoned):
                reason = str(error)
            elif isinstance(error, BadValue) and error.origin:
                reason = (
                    f"line {error.origin.at.line} fails on a value that it cannot use"
                )
                if solving.are_kept(script.samples.structures):
                    self.faults[error.origin.at] = None
                second_try = self._around_the_fault(steering, script.samples)
            steering.note_dead_end(reason)
            if plan.starts_set:
                known.why_none_starts_set = reason
            for goal in (*plan.aims[-1:], *steering.found):
                known.reasons.setdefault(goal, reason)
        if is_kept or not plan.aims:
            known.arrivals |= steering.arrivals
            known.frontier |= steering.opened
        known.frontier -= {*steering.missed, *(steering.found if is_kept else ())}
        spent = steering.effort + 10
        # One long loop must not use up what the rest of the workflow needs.
        capped = min(spent, 2 * self.size + 200)
        self.effort_left -= capped if is_kept else max(capped, spent // 8)
        self.effort_wasted += 0 if is_kept else spent
        return self._try(second_try) if second_try else is_kept

    def _around_the_fault(self, steering: Steering, samples: Samples) -> RunPlan | None:
        """The plan again, without the early choice that spoilt a value for a later line."""
        plan, suspects = steering.plan, self.known.suspects
        for point, way in reversed(steering.found):
            is_free = point not in suspects and (point, way) not in plan.aims
            if point in self.flow.choices and way == FALSE and is_free:
                suspects.add(point)
                return plan
        if samples.unmet and not (plan.replayed or plan.presets):
            sounder = solving.wishes(*samples.unmet)
            return plan._replace(presets=sounder) if sounder else None
        return None

    def _play(self, script: Script, steering: Steering) -> bool:
        guide, reached = Guide(steering), self.known.reached
        run = Run(self.flow.workflow, self.hosting, script, guide)
        play(run, steering.plan.start_signal, guide.next_event)
        if (routine := self.flow.workflow.signature).kind == "operation":
            start = script.start
            start.kind, start.values = "call", as_one_input(routine, start.values)
        at_boundary = {
            goal: plan
            for goal, term, plan in guide.orderings
            if solving.is_at_boundary(term, goal[1] == AT_BOUNDARY)
        }
        is_needed = not self.runs or steering.plan.starts_set
        is_news = steering.found or at_boundary.keys() - reached.keys()
        # A part of an input that came into being after a constraint does not know of it.
        if not ((is_needed or is_news) and solving.are_kept(script.samples.structures)):
            return False
        goals = [*steering.taken, *at_boundary]
        if steering.plan.starts_set:
            # It must not take the place of a scenario in which a handler sets them.
            goals = [goal for goal in goals if goal not in reached]
        self.runs.append(Scenario(script.read_out(), goals, steering.last_decision))
        reached |= steering.found | at_boundary
        for goal, _, plan in guide.orderings:
            self.boundaries.setdefault(goal, plan)
        return True

    def _fewest(self) -> list[Scenario]:
        """Leaves out each run that others have made redundant, the longest first."""
        reaching = Counter(goal for run in self.runs for goal in run.purposes)
        kept = list(self.runs)
        # The first run is the plainest, and the one to copy.
        for run in sorted(kept[1:], key=lambda run: -len(run.steps)):
            if not run.starts_set and all(reaching[e] > 1 for e in run.purposes):
                kept.remove(run)
                reaching.subtract(run.purposes)
        branching = {p.routine.name for p in self.flow.points if len(p.ways) > 1}
        asked: set[str] = set()
        for run in kept:
            run.steps[:] = _without_old_news(run.steps, branching, asked)
            run.purposes[:] = [goal for goal in run.purposes if reaching[goal] == 1]
        return kept


def _from_last_idle(plan: RunPlan) -> Iterator[RunPlan]:
    """The plan, cut off before its last event that was not a query."""
    for made in reversed(range(plan.replayed)):
        choice = plan.choices[made]
        if not isinstance(choice, int) and (
            isinstance(choice, Ending) or choice.kind != "query"
        ):
            yield plan._replace(replayed=made, until_idle=True)
            return


def _without_old_news(
    steps: list[ScriptStep], branching: set[str], asked: set[str]
) -> list[ScriptStep]:
    """Drops queries that an earlier scenario makes after the same steps."""
    kept: list[ScriptStep] = []
    for step in steps:
        if step.kind == "query" and step.name not in branching:
            before = [(e.kind, e.name) for e in kept[-2:] if e.kind != "query"]
            if (news := repr((step.name, step.result, before))) in asked:
                continue
            asked.add(news)
        kept.append(step)
    return kept
