"""Which way one run should go: to its aim, else to anything new, else to the end."""

import math
from collections import defaultdict
from typing import Any

from twfgen import ir
from twfgen.scenarios.interpreter.driver import TRUE, Event
from twfgen.scenarios.interpreter.values import Abandoned
from twfgen.scenarios.search.flow import AT_BOUNDARY, FlowGraph, Goal, Point, distances
from twfgen.scenarios.search.knowledge import Knowledge, RunPlan

_MOST_EFFORT = 25_000
_MOST_PASSES = 1200
"""The longest that a scenario goes round a loop to reach something."""
_PASSES_FOR_ANYTHING_NEW, _PASSES_FOR_THE_END = 12, 3
_PATIENCE_WITH_AN_AIM, _PATIENCE, _PATIENCE_FOR_THE_END = 8, 4, 2
_MOST_MISSES, _MISSES_BY_A_NUMBER = 2, 3
_COST_OF_REPEATING = 4


class Fruitless(Exception):
    """The plan did not work, and the run found nothing else."""


def _takes_a_message(point: Point, way: int) -> bool:
    race = point.subject
    return isinstance(race, ir.Race) and isinstance(
        race.contenders[way].target, ir.Message | ir.Until | ir.Promised
    )


class Unexplored:
    """The goals that a run had yet to try at some moment, and the ways to them."""

    def __init__(self, flow: FlowGraph, goals: set[Goal]) -> None:
        self._flow, self.goals = flow, frozenset(goals)
        self._distances: dict[ir.Signature, dict[Point, int]] = {}

    def distances_in(self, routine: ir.Signature) -> dict[Point, int]:
        """No way leads from one routine into another."""
        if routine not in self._distances:
            own = self._flow.goals_of[routine] & self.goals
            self._distances[routine] = distances([e[0] for e in own]) if own else {}
        return self._distances[routine]

    def lies_beyond(self, point: Point | None) -> bool:
        return point is not None and point in self.distances_in(point.routine)


class Steering:
    """Records the ways that one run takes, and ranks those ahead of it."""

    def __init__(self, knowledge: Knowledge, plan: RunPlan) -> None:
        self.knowledge, self.plan, self.flow = knowledge, plan, knowledge.flow
        self.choices: list[int | Event] = []
        self.taken: dict[Goal, None] = {}
        self.found: dict[Goal, RunPlan] = {}
        self.arrivals: dict[Point, RunPlan] = {}
        """Like `found`, it has only what no earlier run has come to."""
        self.opened: set[Goal] = set()
        """The ways on from the points that this run was the first to come to."""
        self.missed: dict[Goal, int] = {}
        self.uses: dict[Goal, int] = defaultdict(int)
        """A way that has been taken, or tried, is less attractive the next time."""
        self.effort, self._most_effort = 0, _MOST_EFFORT + len(self.flow.points)
        self.is_settling = plan.until_idle
        self.aims = list(plan.aims)
        self.errand: Goal | None = None
        """What a handler has to do so that a wait can end."""
        self.last_decision: Goal | None = None
        self.is_leaving = self.is_stopping = False
        self.is_nearly_there = False
        """A long loop is about to reach the aim."""
        self._ahead: Point | None = None
        self._gaps: dict[Goal, float] = {}
        self._distances: dict[object, float] = {}
        self._repeats: dict[object, int] = {}
        self._untried = set(knowledge.frontier)
        self._unexplored: Unexplored | None = None
        """It lags behind `_untried`, so that its distances serve for many steps."""
        self._is_stale = False
        self._this_pass: dict[Point, int] = {}
        self._good_pass: dict[Point, int] = {}
        """The ways of the last pass that came closer to the aim."""

    @property
    def is_replaying(self) -> bool:
        return self.is_settling or len(self.choices) < self.plan.replayed

    def plan_to_here(self, back: int = 0) -> RunPlan:
        plan, made = self.plan, len(self.choices) - back
        start = plan.presets, plan.start_signal, plan.starts_set
        return RunPlan((), self.choices, made, *start)

    def is_new(self, goal: Goal) -> bool:
        return goal not in self.taken and goal not in self.knowledge.reached

    # What the run reports

    def arrive(self, point: Point) -> None:
        self._ahead = point
        if point not in self.knowledge.arrivals and point not in self.arrivals:
            self.arrivals[point] = self.plan_to_here()
            # A check that is made again seldom fails, so only an aim tries for that.
            if point.line not in self.flow.rechecks:
                for way in range(point.unprompted):
                    self.opened.add((point, way))
                    self._review((point, way))

    def _review(self, goal: Goal) -> None:
        """Keeps `_untried` up to date with what is known of this goal."""
        if goal in self.taken or self._is_given_up(goal):
            self._untried.discard(goal)
        elif goal in self.opened or goal in self.knowledge.frontier:
            self._untried.add(goal)

    def _is_given_up(self, goal: Goal) -> bool:
        return self.missed.get(goal, 0) >= _MOST_MISSES

    def take(self, point: Point, way: int) -> None:
        goal, self._ahead = (point, way), point.ways[way]
        self.effort += point.kind != "call"
        if self.effort > self._most_effort:
            raise Abandoned("it comes only after thousands of steps, if at all")
        if goal not in self.taken:
            self.taken[goal] = None
            self._untried.discard(goal)
            if goal not in self.knowledge.reached:
                self.found[goal], self._is_stale = self.plan_to_here(), True
                self._make_progress()
        if len(point.ways) > 1:
            self.uses[goal] += 1
            self._this_pass[point] = way
            if way or point.kind != "call":
                self.last_decision = goal
        if goal == self.errand:
            self.errand = None
        if self.aims and not self.is_replaying:
            is_test, last = point.kind == "test", self.plan.aims[-1]
            if goal == last or (is_test and (point, way + AT_BOUNDARY) == last):
                self.aims.clear()
            elif goal == self.aims[0]:
                del self.aims[0]

    def miss(self, goal: Goal, gap: float | None = None) -> None:
        """The run could not go this way. `gap` is by how much, if that is a number."""
        if self.is_replaying:
            return
        is_closer = gap is not None and self._closes_in(goal, abs(gap))
        misses = self.missed[goal] = 1 if is_closer else self.missed.get(goal, 0) + 1
        self._review(goal)
        if self.aims and goal == self.plan.aims[-1]:
            self.aims = list(self.plan.aims)
            self._good_pass, self._this_pass = self._this_pass if is_closer else {}, {}
            self._good_pass.pop(goal[0], None)
            if gap is not None and misses > _MISSES_BY_A_NUMBER:
                self.drop_aims()
        if is_closer:
            self._make_progress()
        self._is_stale |= misses == _MOST_MISSES

    def _closes_in(self, goal: Goal, gap: float) -> bool:
        self.knowledge.gaps.setdefault(goal, gap)
        before = self._gaps.get(goal, gap)
        self._gaps[goal] = min(gap, before)
        if gap >= before:
            return False
        passes = math.ceil(gap / (before - gap))
        if passes > _MOST_PASSES and goal[0].kind != "race":
            about = round(passes + 2, 2 - len(str(passes)))
            self.knowledge.reasons[goal] = f"it comes only after about {about:,} passes"
        if self.aims and self.aims[-1][1] < len(self.aims[-1][0].ways):
            self.is_nearly_there = passes <= 2
            return passes <= _MOST_PASSES
        is_for_more = not self.is_leaving and self.unexplored().lies_beyond(goal[0])
        return passes <= (
            _PASSES_FOR_ANYTHING_NEW if is_for_more else _PASSES_FOR_THE_END
        )

    def nears(self, what: object, gap: float) -> bool:
        """Whether something that is no goal, and is waited for, has come closer."""
        before = self._distances.get(what, gap)
        self._distances[what] = min(gap, before)
        is_nearer = gap < before and gap / (before - gap) <= _MOST_PASSES
        if is_nearer:
            self._make_progress()
        return is_nearer

    def repeat(self, what: Point | ir.Signature) -> None:
        """Another pass of a loop, or another message to a handler."""
        if self._is_stale and (what in self._repeats or isinstance(what, ir.Signature)):
            self._unexplored = None
        times = self._repeats[what] = self._repeats.get(what, 0) + 1
        if self.is_replaying:
            self._make_progress()
        elif self.aims:
            if times > _PATIENCE_WITH_AN_AIM + len(self.plan.aims):
                self.drop_aims()
        elif times > (_PATIENCE_FOR_THE_END if self.is_leaving else _PATIENCE):
            self.is_stopping, self.is_leaving = self.is_leaving, True
            self._repeats = dict.fromkeys(self._repeats, 0)
        elif times > 1 and not self.is_leaving and not self.unexplored().goals:
            self.is_leaving = True

    def drop_aims(self) -> None:
        if not self.found:
            raise Fruitless
        self.aims.clear()
        self._make_progress()

    def _make_progress(self) -> None:
        if self._repeats:
            self._repeats = dict.fromkeys(self._repeats, 0)
        self.uses.clear()
        self.is_leaving = self.is_stopping = False

    def note_dead_end(self, reason: str) -> None:
        """Whatever the run was about to reach has this reason, if it is never reached."""
        if point := self._ahead:
            for way in range(len(point.ways)):
                self.knowledge.reasons.setdefault((point, way), reason)

    # What the run asks

    def replayed(self) -> Any:
        return self.plan.choices[len(self.choices)]

    def decide(self, point: Point) -> int:
        """A choice that inputs can bring about, and that a later run can repeat."""
        way: int = self.replayed() if self.is_replaying else self.prefer(point)
        self.choices.append(way)
        return way

    def repeatable(self, way: int) -> int:
        """The same for a choice that is at no point, and is not the steering's."""
        way = self.replayed() if self.is_replaying else way
        self.choices.append(way)
        return way

    def prefer(self, point: Point) -> int:
        if self.aims and self.aims[0][0] is point:
            return self.aims[0][1]
        if self.plan.always and self.plan.always[0] is point:
            return self.plan.always[1]
        if point in self.knowledge.suspects:
            return TRUE
        is_plain = point.unprompted == 1 or (
            self.plan.is_quiet and point.kind == "call"
        )
        return 0 if self.is_replaying or is_plain else self.ranked(point)[0]

    def unexplored(self) -> Unexplored:
        if self._unexplored is None:
            self._unexplored = Unexplored(self.flow, self._untried)
            self._is_stale = False
        return self._unexplored

    def has_news(self, handler: ir.Signature) -> bool:
        """Whether a message to it may lead to something new."""
        if self._is_stale:
            self._unexplored = None
        entry = self.flow.at[handler]
        return not self.is_leaving and self.unexplored().lies_beyond(entry)

    def target_beyond(self, point: Point) -> Goal | None:
        """The next aim or the errand, if the point leads to it."""
        for target in (*self.aims[:1], self.errand):
            if target and point in self.knowledge.distances_to(target[0]):
                return target
        return None

    def ranked(self, point: Point) -> list[int]:
        """The ways on from a point, best first."""
        ways = range(point.unprompted)
        is_on_the_way = self.aims and self.aims[-1][0] is not point
        if is_on_the_way and point.kind == "race" and point in self._good_pass:
            return [self._good_pass[point], *ways]
        if target := self.target_beyond(point):
            best = [target[1]] if target[0] is point else []
            return self._nearest(point, self.knowledge.distances_to(target[0]), best)
        if not self.is_leaving:
            goals = ((point, way) for way in ways)
            new = [g[1] for g in goals if self.is_new(g) and not self._is_given_up(g)]
            unexplored = self.unexplored()
            if new and len(new) >= len(ways) - 1:
                # One way at most is left to rank, so no distances are needed.
                return self._nearest(point, {}, new)
            if new or unexplored.lies_beyond(point):
                return self._nearest(point, unexplored.distances_in(point.routine), new)
        ending = [way for way in ways if point.ways[way] is None]
        return self._nearest(point, self.flow.to_the_end, ending)

    def _nearest(
        self, point: Point, towards: dict[Point, int], best: list[int]
    ) -> list[int]:
        def cost(way: int) -> tuple[float, bool, int]:
            """Of equals, the way that does most without failing."""
            onward = point.ways[way]
            merit = (onward.must_fail, -onward.depth) if onward else (False, 1)
            if way in best:
                return -1, *merit
            distance = towards.get(onward, math.inf) if onward else math.inf
            if self.plan.is_quiet and self.aims and _takes_a_message(point, way):
                distance += len(self.flow.points)
            return distance + _COST_OF_REPEATING * self.uses[point, way], *merit

        return sorted(range(point.unprompted), key=cost)
