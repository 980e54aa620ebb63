"""Which way one run should go: to its aim, else to anything new, else to the end."""

from __future__ import annotations

import math

from twfgen.parser import syntax as s
from twfgen.scenarios import solving
from twfgen.scenarios.flow import AT_BOUNDARY, Goal, Place, distances
from twfgen.scenarios.knowledge import Choice, Knowledge, Plan, Witness
from twfgen.scenarios.values import Abandoned, Value

MOST_PASSES = 1200
"""The longest that a scenario goes round a loop to reach something."""
_PASSES_FOR_ANYTHING_NEW, _PASSES_FOR_THE_END = 12, 3
_PATIENCE_WITH_AN_AIM, _PATIENCE, _PATIENCE_FOR_THE_END = 8, 4, 2
_MISSES_BY_A_NUMBER = 3
_COST_OF_REPEATING = 4


class Fruitless(Abandoned):
    """The plan did not work, and the run found nothing else."""


def _takes_a_message(place: Place, way: int) -> bool:
    race = place.subject
    return isinstance(race, s.AwaitOne) and isinstance(
        race.cases[way].target, (s.Arrival, s.Name)
    )


class Steering:
    def __init__(self, knowledge: Knowledge, plan: Plan) -> None:
        self.knowledge, self.plan, self.flow = knowledge, plan, knowledge.flow
        self.choices: list[Choice] = []
        self.made_when_last_idle = 0
        self.taken: dict[Goal, Witness] = {}
        self.arrivals: dict[Place, Witness] = {}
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
        self._to_new: dict[Place, int] | None = None
        self._is_stale = False
        self._last_place: Place | None = None
        self._this_pass: dict[Place, int] = {}
        self._good_pass: dict[Place, int] = {}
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

    def arrive(self, place: Place) -> None:
        self._last_place = place
        if place not in self.arrivals:
            self.arrivals[place] = self.witness()

    def take(self, place: Place, way: int) -> None:
        goal = place, way
        if goal not in self.taken:
            self.taken[goal] = self.witness()
            if goal not in self.knowledge.reached:
                self.found.append(goal)
                self._is_stale = True
                self._make_progress()
        if len(place.ways) > 1:
            self._uses[goal] = self._uses.get(goal, 0) + 1
            self._this_pass[place] = way
            if way or place.kind != "call":
                self.last_decision = goal
        if goal == self.errand:
            self.errand = None
        if self.aims and not self.is_replaying:
            last = self.plan.aims[-1]
            if goal == last or (
                place.kind == "test" and (place, way + AT_BOUNDARY) == last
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
        if self._is_stale and (what in self._repeats or isinstance(what, s.Handler)):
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

    def note_bad_value(self, statement: s.Statement) -> None:
        reason = f"line {statement.at.line} always fails, on a null or a value of the wrong type"
        self.note_dead_end(reason)

    def note_dead_end(self, reason: str) -> None:
        """Whatever the run was about to reach has this reason, if it is never reached."""
        place, self._last_place = self._last_place, None
        if place is None:
            return
        taken = [
            place.ways[way]
            for way in range(len(place.ways))
            if (place, way) in self.taken
        ]
        for blocked in filter(None, taken) if taken else [place]:
            for way in range(len(blocked.ways)):
                self.knowledge.reasons.setdefault((blocked, way), reason)

    # What the run asks

    def decide(self, place: Place) -> int:
        """A choice that inputs can bring about, and that a later run can repeat."""
        if self.is_replaying:
            way = self.plan.prefix[len(self.choices)]
            assert isinstance(way, int)
        else:
            way = self.prefer(place)
        self.choices.append(way)
        return way

    def prefer(self, place: Place) -> int:
        if self.aims and self.aims[0][0] is place:
            return self.aims[0][1]
        return 0 if self.is_replaying else self.ranked(place)[0]

    def to_new(self) -> dict[Place, int]:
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

    def ranked(self, place: Place) -> list[int]:
        """The ways on from a place, best first."""
        ways = range(place.unprompted)
        if (
            self.aims
            and place.kind == "race"
            and place in self._good_pass
            and self.aims[-1][0] is not place
        ):
            return [self._good_pass[place], *ways]
        if self.plan.is_quiet and place.kind == "call":
            return [0]
        for target in (*self.aims[:1], self.errand):
            if target and place in (towards := self.knowledge.distances_to(target[0])):
                return self._nearest(
                    place, towards, [target[1]] if target[0] is place else []
                )
        if not self.is_leaving:
            new = [way for way in ways if self._is_worth_trying((place, way))]
            if new or place in self.to_new():
                return self._nearest(place, self.to_new(), new)
        ending = [way for way in ways if place.ways[way] is None]
        return self._nearest(place, self.flow.to_the_end, ending)

    def _is_worth_trying(self, goal: Goal) -> bool:
        if not self.is_new(goal) or goal in self._given_up:
            return False
        place, known = goal[0], self.knowledge
        return (
            place.kind != "race"
            or goal in known.frontier
            or place not in known.arrivals
        )

    def _nearest(
        self, place: Place, towards: dict[Place, int], best: list[int]
    ) -> list[int]:
        def cost(way: int) -> tuple[float, bool, int]:
            """Of equals, the way that does most without failing."""
            onward = place.ways[way]
            merit = (onward.must_fail, -onward.depth) if onward else (False, 1)
            if way in best:
                return -1, *merit
            distance = towards.get(onward, math.inf) if onward else math.inf
            if self.plan.is_quiet and self.aims and _takes_a_message(place, way):
                distance += len(self.flow.places)
            distance += _COST_OF_REPEATING * self._uses.get((place, way), 0)
            return distance, *merit

        return sorted(dict.fromkeys([*range(place.unprompted), *best]), key=cost)
