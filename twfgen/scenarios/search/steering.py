"""Which way one run should go: to its aim, else to anything new, else to the end."""

from __future__ import annotations

import math

from twfgen import ir
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.values import Abandoned, Value
from twfgen.scenarios.search.flow import AT_BOUNDARY, Goal, Point, distances
from twfgen.scenarios.search.knowledge import Choice, Knowledge, RunPlan, Witness

MOST_PASSES = 1200
"""The longest that a scenario goes round a loop to reach something."""
_PASSES_FOR_ANYTHING_NEW, _PASSES_FOR_THE_END = 12, 3
_PATIENCE_WITH_AN_AIM, _PATIENCE, _PATIENCE_FOR_THE_END = 8, 4, 2
_MISSES_BY_A_NUMBER = 3
_COST_OF_REPEATING = 4


class Fruitless(Abandoned):
    """The plan did not work, and the run found nothing else."""


def _takes_a_message(point: Point, way: int) -> bool:
    race = point.subject
    return isinstance(race, ir.Race) and isinstance(
        race.contenders[way].target, ir.Message | ir.Until | ir.Promised
    )


class Steering:
    """Records the ways that one run takes, and ranks those ahead of it."""

    def __init__(self, knowledge: Knowledge, plan: RunPlan) -> None:
        self.knowledge, self.plan, self.flow = knowledge, plan, knowledge.flow
        self.choices: list[Choice] = []
        self.made_when_last_idle = 0
        self.taken: dict[Goal, Witness] = {}
        self.arrivals: dict[Point, Witness] = {}
        self.orderings: dict[Goal, Witness] = {}
        self.missed: dict[Goal, int] = {}
        self.found: list[Goal] = []
        """What no earlier run has reached."""
        self.aims = list(plan.aims)
        self.errand: Goal | None = None
        """What a handler has to do so that a wait can end."""
        self.is_leaving = self.is_stopping = False
        self._given_up: set[Goal] = set()
        self._gaps: dict[Goal, float] = {}
        self._repeats: dict[object, int] = {}
        self._uses: dict[Goal, int] = {}
        self._to_new: dict[Point, int] | None = None
        self._is_stale = False
        self._last_point: Point | None = None
        self._this_pass: dict[Point, int] = {}
        self._good_pass: dict[Point, int] = {}
        """The ways of the last pass that came closer to the aim."""
        self.last_decision: Goal | None = None
        self.is_nearly_there = False
        """A long loop is about to reach the aim."""

    @property
    def is_replaying(self) -> bool:
        return len(self.choices) < len(self.plan.prefix)

    def witness(self) -> Witness:
        return Witness(
            self.choices, len(self.choices), self.made_when_last_idle, self.plan.presets
        )

    def is_new(self, goal: Goal) -> bool:
        return goal not in self.taken and goal not in self.knowledge.reached

    # What the run reports

    def arrive(self, point: Point) -> None:
        self._last_point = point
        if point not in self.arrivals:
            self.arrivals[point] = self.witness()

    def take(self, point: Point, way: int) -> None:
        goal = point, way
        if goal not in self.taken:
            self.taken[goal] = self.witness()
            if goal not in self.knowledge.reached:
                self.found.append(goal)
                self._is_stale = True
                self._make_progress()
        if len(point.ways) > 1:
            self.count_use(goal)
            self._this_pass[point] = way
            if way or point.kind != "call":
                self.last_decision = goal
        if goal == self.errand:
            self.errand = None
        if self.aims and not self.is_replaying:
            last = self.plan.aims[-1]
            if goal == last or (
                point.kind == "test" and (point, way + AT_BOUNDARY) == last
            ):
                self.aims.clear()
            elif goal == self.aims[0]:
                del self.aims[0]

    def miss(self, goal: Goal, gap: float | None) -> None:
        """The run could not go this way. `gap` is by how much, if that is a number."""
        if self.is_replaying:
            return
        misses = self.missed[goal] = self.missed.get(goal, 0) + 1
        is_closer = gap is not None and self._closes_in(goal, abs(gap))
        if self.aims and goal == self.plan.aims[-1]:
            self.aims = list(self.plan.aims)
            self._good_pass, self._this_pass = self._this_pass if is_closer else {}, {}
            self._good_pass.pop(goal[0], None)
            if gap is not None and not is_closer and misses > _MISSES_BY_A_NUMBER:
                self.drop_aims()
        if is_closer:
            self.missed[goal] = 1
            self._make_progress()
        elif misses > 1 and goal not in self._given_up:
            self._given_up.add(goal)
            self._is_stale = True

    def _closes_in(self, goal: Goal, gap: float) -> bool:
        before = self._gaps.get(goal)
        self.knowledge.gaps.setdefault(goal, gap)
        if before is not None and gap >= before:
            return False
        self._gaps[goal] = gap
        if before is None:
            return False
        passes = math.ceil(gap / (before - gap))
        if passes > MOST_PASSES and goal[0].kind != "race":
            about = round(passes + 2, 2 - len(str(passes)))
            self.knowledge.reasons[goal] = f"it comes only after about {about:,} passes"
        if self.aims and self.aims[-1][1] < len(self.aims[-1][0].ways):
            self.is_nearly_there = passes <= 2
            return passes <= MOST_PASSES
        is_for_more = not self.is_leaving and goal[0] in self.to_new()
        return passes <= (
            _PASSES_FOR_ANYTHING_NEW if is_for_more else _PASSES_FOR_THE_END
        )

    def repeat(self, what: object) -> None:
        """Another pass of a loop, or another message to a handler."""
        if self._is_stale and (what in self._repeats or isinstance(what, ir.Signature)):
            self._to_new = None
        times = self._repeats[what] = self._repeats.get(what, 0) + 1
        if self.is_replaying:
            self._repeats[what] = 0
            self._uses.clear()
        elif self.aims:
            if times > _PATIENCE_WITH_AN_AIM + len(self.plan.aims):
                self.drop_aims()
        elif times > (_PATIENCE_FOR_THE_END if self.is_leaving else _PATIENCE):
            self.is_stopping, self.is_leaving = self.is_leaving, True
            self._repeats = dict.fromkeys(self._repeats, 0)
        elif times > 1 and not self.is_leaving and not self.to_new():
            self.is_leaving = True

    def count_use(self, goal: Goal) -> int:
        """A way that has been taken, or tried, is less attractive the next time."""
        self._uses[goal] = self._uses.get(goal, 0) + 1
        return self._uses[goal]

    def drop_aims(self) -> None:
        if not self.found:
            raise Fruitless
        self.aims.clear()
        self._make_progress()

    def _make_progress(self) -> None:
        self._repeats = dict.fromkeys(self._repeats, 0)
        self._uses.clear()
        self.is_leaving = self.is_stopping = False

    def note_ordering(self, goal: Goal) -> None:
        if goal not in self.orderings:
            self.orderings[goal] = self.witness()._replace(made=len(self.choices) - 1)

    def note_wishes(self, goal: Goal, condition: Value) -> None:
        if self.is_replaying or goal in self.missed:
            return
        if wished := solving.wishes(condition, goal[1] == 0):
            self.knowledge.wishes[goal] = {**self.plan.presets, **wished}

    def note_dead_end(self, reason: str) -> None:
        """Whatever the run was about to reach has this reason, if it is never reached."""
        point, self._last_point = self._last_point, None
        if point is None:
            return
        taken = [
            point.ways[way]
            for way in range(len(point.ways))
            if (point, way) in self.taken
        ]
        for blocked in filter(None, taken) if taken else [point]:
            for way in range(len(blocked.ways)):
                self.knowledge.reasons.setdefault((blocked, way), reason)

    # What the run asks

    def decide(self, point: Point) -> int:
        """A choice that inputs can bring about, and that a later run can repeat."""
        if self.is_replaying:
            way = self.plan.prefix[len(self.choices)]
            assert isinstance(way, int)
        else:
            way = self.prefer(point)
        self.choices.append(way)
        return way

    def prefer(self, point: Point) -> int:
        if self.aims and self.aims[0][0] is point:
            return self.aims[0][1]
        return 0 if self.is_replaying else self.ranked(point)[0]

    def to_new(self) -> dict[Point, int]:
        if self._to_new is None:
            seen = (p for p in self.arrivals if p not in self.knowledge.arrivals)
            goals = [
                *self.knowledge.frontier,
                *((p, w) for p in seen for w in range(p.unprompted)),
            ]
            self._to_new = distances(
                goal[0]
                for goal in goals
                if goal not in self.taken and goal not in self._given_up
            )
            self._is_stale = False
        return self._to_new

    def has_news(self, handler: ir.Signature) -> bool:
        """Whether a message to it may lead to something new."""
        if self._is_stale:
            self._to_new = None
        return not self.is_leaving and self.flow.at[handler] in self.to_new()

    def ranked(self, point: Point) -> list[int]:
        """The ways on from a point, best first."""
        ways = range(point.unprompted)
        if (
            self.aims
            and point.kind == "race"
            and point in self._good_pass
            and self.aims[-1][0] is not point
        ):
            return [self._good_pass[point], *ways]
        if self.plan.is_quiet and point.kind == "call":
            return [0]
        for target in (*self.aims[:1], self.errand):
            if target and point in (towards := self.knowledge.distances_to(target[0])):
                return self._nearest(
                    point, towards, [target[1]] if target[0] is point else []
                )
        if not self.is_leaving:
            new = [way for way in ways if self._is_worth_trying((point, way))]
            if new or point in self.to_new():
                return self._nearest(point, self.to_new(), new)
        ending = [way for way in ways if point.ways[way] is None]
        return self._nearest(point, self.flow.to_the_end, ending)

    def _is_worth_trying(self, goal: Goal) -> bool:
        if not self.is_new(goal) or goal in self._given_up:
            return False
        point, known = goal[0], self.knowledge
        return (
            point.kind != "race"
            or goal in known.frontier
            or point not in known.arrivals
        )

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
            distance += _COST_OF_REPEATING * self._uses.get((point, way), 0)
            return distance, *merit

        return sorted(dict.fromkeys([*range(point.unprompted), *best]), key=cost)
