"""The interpreter's Driver: bends inputs so that a run goes the way that is wanted."""

from collections.abc import Sequence

from twfgen import ir
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.driver import FALSE, TRUE, ForLoop, Location
from twfgen.scenarios.interpreter.structures import computed
from twfgen.scenarios.interpreter.tasks import Source, Suspension
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    Term,
    Unknown,
    Value,
    current,
)
from twfgen.scenarios.search.events import EventChooser
from twfgen.scenarios.search.flow import AT_BOUNDARY, NONE, SOME, Goal, Point
from twfgen.scenarios.search.steering import Steering

_MOST_EFFORT = 25_000
_DEEPEST_WITH_TWO_ITEMS = 4
_MOST_MOVES_TO_A_BOUNDARY = 3
_AT_LEAST = ops.ORDERINGS[">="]


class Guide:
    def __init__(self, steering: Steering, constraints: solving.Constraints) -> None:
        self._steering, self._flow = steering, steering.flow
        self._constraints = constraints
        self.events = EventChooser(steering)
        self.orderings: list[tuple[Goal, Term]] = []
        """Comparisons of inputs, which may have come out at their boundary."""
        self.effort = 0
        """Statements run, tests made and tasks started."""
        self._tested: dict[Point, int] = {}

    def spend(self, effort: int) -> None:
        self.effort += effort
        if self.effort > _MOST_EFFORT + len(self._flow.points):
            raise Abandoned("it comes only after thousands of steps, if at all")

    def arrive(self, location: Location) -> None:
        if point := self._flow.at.get(location):
            self._steering.arrive(point)

    def leave(self, location: Location, way: int = 0) -> None:
        if point := self._flow.at.get(location):
            self._steering.take(point, way)

    def repeat(self, loop: ir.While | ir.Iterate) -> None:
        self._steering.repeat(loop)

    def call_started(self, call: Source) -> None:
        self.events.call_started(call)

    def race_ended(self, race: Suspension, winner: int, now: Value) -> None:
        self.events.race_ended(race, winner, now)

    def bad_value(self, origin: ir.Origin) -> None:
        self._steering.note_dead_end(
            f"line {origin.at.line} always fails, on a null or a value of the wrong type"
        )

    def branch(
        self, location: Location, truth: Value, sides: Sequence[Value] = ()
    ) -> bool:
        steering, point = self._steering, self._flow.at[location]
        steering.arrive(point)
        if type(truth) in (Term, Unknown):
            choice = steering.decide(point)
            wanted = choice % AT_BOUNDARY
            way = self._force(point, truth, wanted, insists=choice >= AT_BOUNDARY)
        else:
            way, wanted = TRUE if truth else FALSE, steering.prefer(point)
        if way != wanted:
            gap = ops.distance(*map(current, sides)) if sides else None
            steering.miss((point, wanted), gap)
        steering.take(point, way)
        return way == TRUE

    def _force(self, point: Point, truth: Value, wanted: int, insists: bool) -> int:
        """Gives the way that the inputs allow. `insists` is on a value at the boundary."""
        way = wanted if solving.force(truth, wanted == TRUE) else 1 - wanted
        self.spend(1 if way == wanted else 10)
        if way != wanted:
            self._steering.note_wishes((point, wanted), truth)
        times = self._tested[point] = self._tested.get(point, 0) + 1
        may_move = insists or times <= _MOST_MOVES_TO_A_BOUNDARY
        if point.kind == "test" and solving.is_ordering(truth) and may_move:
            solving.move_to_boundary(truth, way == TRUE, insist=insists)
            self.orderings.append(((point, way + AT_BOUNDARY), truth))
            self._steering.note_ordering((point, way + AT_BOUNDARY))
        self._constraints.keep(truth, way == TRUE)
        return way

    def wants_items(self, loop: ForLoop) -> bool:
        return self._steering.decide(self._flow.at[loop]) != NONE

    def enter_loop(self, loop: ForLoop, size: Value) -> None:
        steering, point = self._steering, self._flow.at[loop]
        steering.arrive(point)
        wanted = steering.decide(point)
        if type(size) in (Term, Unknown):
            least = (2, 1) if wanted == SOME else ()
            some = 1 if self._flow.loop_depth > _DEEPEST_WITH_TWO_ITEMS else 2
            few = computed(ops.equal, size, some if wanted == SOME else 0)
            if not solving.force(few, True):
                any(solving.force(computed(_AT_LEAST, size, n), True) for n in least)
        has_items = computed(_AT_LEAST, size, 2 if current(size) >= 2 else 1)
        way = SOME if self._constraints.settled(has_items) else NONE
        if way != wanted:
            steering.note_wishes((point, wanted), has_items)
            steering.miss((point, wanted), None)
        steering.take(point, way)
