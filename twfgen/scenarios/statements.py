"""Runs assignments, branches and loops, asking the way wherever there is a choice."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import Any

from twfgen.analysis.program import Program
from twfgen.parser import syntax as s
from twfgen.scenarios import operators as ops
from twfgen.scenarios import solving
from twfgen.scenarios.expressions import Frame
from twfgen.scenarios.flow import (
    AT_BOUNDARY,
    FALSE,
    NONE,
    SOME,
    TRUE,
    Flow,
    Goal,
    Place,
)
from twfgen.scenarios.requests import Hosting, Requests
from twfgen.scenarios.steering import Steering
from twfgen.scenarios.structures import computed, kind_of
from twfgen.scenarios.tasks import Running, Source, Wait
from twfgen.scenarios.values import (
    Abandoned,
    Failure,
    Term,
    Unknown,
    Value,
    current,
    pinned,
)

Jump = type[s.Break] | type[s.Continue] | None
Stepping = Generator[Wait, None, Jump]

_MOST_EFFORT = 25_000
_DEEPEST_WITH_TWO_ITEMS = 4
_SHORT_LOOP = 40
_BELOW, _AT_LEAST = ops.ORDERINGS["<"], ops.ORDERINGS[">="]


class Statements(Requests):
    def __init__(
        self, program: Program, flow: Flow, hosting: Hosting, guide: Steering
    ) -> None:
        super().__init__(program, flow.workflow, hosting, guide.plan.presets)
        self.flow, self.guide = flow, guide
        self.lifecycle = program.lifecycles[flow.workflow]
        self.orderings: list[tuple[Goal, Term]] = []
        """Comparisons of inputs, which may have come out at their boundary."""
        self.effort = 0
        """Statements run, tests made and tasks started."""
        self.fault: s.Statement | None = None
        """The first statement to meet a bad value, outside a query."""
        self.last_ending: s.Statement | None = None
        self.is_set_up = False
        self.held: list[Source] = []
        self._tested: dict[Place, int] = {}

    def compound(self, statement: s.Statement, frame: Frame) -> Stepping:
        """A statement that has blocks under it, or that may wait."""
        return _COMPOUND[type(statement)](self, statement, frame)

    def _spend(self, effort: int) -> None:
        self.effort += effort
        if self.effort > _MOST_EFFORT + len(self.flow.places):
            raise Abandoned("it comes only after thousands of steps, if at all")

    def block(self, block: Sequence[s.Statement], frame: Frame) -> Stepping:
        for statement in block:
            self._spend(1)
            kind = type(statement)
            if kind is s.Close or kind is s.Return:
                self.last_ending = statement
            try:
                if kind in _SIMPLE:
                    place = self.flow.at[statement]
                    self.guide.arrive(place)
                    _SIMPLE[kind](self, statement, frame)
                    self.guide.take(place, 0)
                    if kind is s.Break or kind is s.Continue:
                        return kind
                    continue
                if statement in self.lifecycle.ends_set_up:
                    yield from self.end_set_up()
                if jump := (yield from self.compound(statement, frame)):
                    return jump
            except Failure as failure:
                if not failure.by_design:
                    self.guide.note_bad_value(statement)
                    if frame.routine not in self.guide.knowledge.queries:
                        self.fault = self.fault or statement
                raise
        return None

    def end_set_up(self) -> Running:
        self.is_set_up = True
        if self.held:
            yield Wait(None, Source("other", lambda: not self.held))

    def _assign(self, assign: s.Assign, frame: Frame) -> None:
        self.bind(assign.targets, self.value(assign.value, frame), frame)

    def _evaluate(self, evaluate: s.Evaluate, frame: Frame) -> None:
        self.value(evaluate.value, frame)

    def _set(
        self, statement: s.SetCondition | s.DeclareCondition, frame: Frame
    ) -> None:
        is_set = isinstance(statement, s.SetCondition) and statement.value
        self.assign(statement.name, is_set, frame)

    def _nothing(self, statement: s.Statement, frame: Frame) -> None:
        pass

    # Branches

    def _branch(self, place: Place, truth: Value, sides: Sequence[Value] = ()) -> bool:
        guide = self.guide
        guide.arrive(place)
        if type(truth) not in (Term, Unknown):
            way, wanted = TRUE if truth else FALSE, guide.prefer(place)
        else:
            wanted = guide.decide(place)
            insists, wanted = wanted >= AT_BOUNDARY, wanted % AT_BOUNDARY
            way = wanted if solving.force(truth, wanted == TRUE) else 1 - wanted
            self._spend(1 if way == wanted else 10)
            if way != wanted:
                guide.note_wishes((place, wanted), truth)
            times = self._tested[place] = self._tested.get(place, 0) + 1
            if (
                place.kind == "test"
                and solving.is_ordering(truth)
                and (insists or times < 4)
            ):
                solving.move_to_boundary(truth, way == TRUE, insist=insists)
                self.orderings.append(((place, way + AT_BOUNDARY), truth))
                guide.note_ordering((place, way + AT_BOUNDARY))
            self.constraints.keep(truth, way == TRUE)
        if way != wanted:
            guide.miss(
                (place, wanted), ops.distance(*map(current, sides)) if sides else None
            )
        guide.take(place, way)
        return way == TRUE

    def _test(
        self, test: s.Expression, frame: Frame, places: dict[object, Place]
    ) -> bool:
        if isinstance(test, s.Unary) and test.operator == "not":
            return not self._test(test.operand, frame, places)
        if isinstance(test, s.Binary):
            if test.operator in ("and", "or"):
                left = self._test(test.left, frame, places)
                goes_on = left is (test.operator == "and")
                return self._test(test.right, frame, places) if goes_on else left
            if test.operator in ops.ORDERINGS or test.operator in ("==", "!="):
                sides = self.value(test.left, frame), self.value(test.right, frame)
                return self._branch(places[test], self.compared(test, *sides), sides)
        return self._branch(places[test], self.truth_of(test, self.value(test, frame)))

    def _if(self, statement: s.If, frame: Frame) -> Stepping:
        holds = self._test(statement.condition, frame, self.flow.at)
        return self.block(statement.then if holds else statement.otherwise, frame)

    def _switch(self, switch: s.Switch, frame: Frame) -> Stepping:
        subject = self.value(switch.subject, frame)
        for case in switch.cases:
            for value in case.values:
                sides = subject, self.value(value, frame)
                if self._branch(self.flow.at[value], self.equal(*sides), sides):
                    return self.block(case.body, frame)
            if not case.values:
                return self.block(case.body, frame)
        return self.block((), frame)

    # Loops

    def _loop(self, loop: s.Loop, frame: Frame) -> Stepping:
        places, head = self.flow.first_tests, self.flow.at[loop]
        while loop.condition is None or self._test(loop.condition, frame, places):
            if loop.condition is None:
                self.guide.take(head, 0)
            self.guide.repeat(head)
            if (yield from self.block(loop.body, frame)) is s.Break:
                break
            places = self.flow.at
            self.guide.take(head, 0)
        return None

    def _items(
        self, loop: s.ForEach, frame: Frame
    ) -> tuple[Value, Callable[[int], tuple[Value, Value]]]:
        """How many passes there are, and each one's key and item."""
        counted = self.program.built_ins.get(loop.items)
        if counted and counted.name == "range" and len(counted.arguments) < 3:
            *low, high = (
                self.number(self.value(each, frame)) for each in counted.arguments
            )
            first = pinned(low[0]) if low else 0
            size = computed(ops.ARITHMETIC["-"], high, first)
            return size, lambda n: (n, first + n)
        items = self.iterable(self.value(loop.items, frame))
        if kind_of(items) == "map":
            entries = (
                list(self.as_map(items).items()) if self._may_fill(loop, items) else []
            )
            return len(entries), lambda n: (
                entries[n] if loop.key else (None, entries[n][0])
            )
        if type(items) is not Unknown:
            items = self.as_list(items)
        return self.length(items), lambda n: (
            n,
            items[n] if type(items) is list else items.part(n),
        )

    def _may_fill(self, loop: s.ForEach, entries: Value) -> bool:
        """Leaves a map that the scenario supplies empty, if that is wanted."""
        if self.guide.decide(self.flow.at[loop]) == NONE:
            return not self.constraints.require(self.truth(entries), False)
        return True

    def _enter(self, loop: s.ForEach, size: Value) -> None:
        place = self.flow.at[loop]
        self.guide.arrive(place)
        wanted = self.guide.decide(place)
        if type(size) in (Term, Unknown):
            least = (2, 1) if wanted == SOME else ()
            some = 1 if self.flow.loop_depth > _DEEPEST_WITH_TWO_ITEMS else 2
            few = computed(ops.equal, size, some if wanted == SOME else 0)
            if not solving.force(few, True):
                any(solving.force(computed(_AT_LEAST, size, n), True) for n in least)
        has_items = computed(_AT_LEAST, size, 2 if current(size) >= 2 else 1)
        way = SOME if self.settled(has_items) else NONE
        if way != wanted:
            self.guide.note_wishes((place, wanted), has_items)
            self.guide.miss((place, wanted), None)
        self.guide.take(place, way)

    def _begin_pass(
        self, loop: s.ForEach, key: Value, item: Value, frame: Frame
    ) -> None:
        if loop.key:
            self.assign(loop.key, key, frame)
        self.assign(loop.item, item, frame)
        variable = self.program.variables.get(loop.item)
        if variable and key is not None and self.is_place(loop.items):
            frame.holding(variable).items[variable] = loop.items, key

    def _for_each(self, loop: s.ForEach, frame: Frame) -> Stepping:
        size, nth = self._items(loop, frame)
        self._enter(loop, size)
        head, done = self.flow.passes[loop], 0
        is_short = type(size) is int and size <= _SHORT_LOOP
        while self._branch(head, computed(_BELOW, done, size), (done, size)):
            if not is_short:
                self.guide.repeat(head)
            self._begin_pass(loop, *nth(done), frame)
            done += 1
            if (yield from self.block(loop.body, frame)) is s.Break:
                break
        return None


_SIMPLE: dict[type, Callable[[Statements, Any, Frame], None]] = {
    s.Assign: Statements._assign,
    s.Evaluate: Statements._evaluate,
    s.SetCondition: Statements._set,
    s.DeclareCondition: Statements._set,
    s.Pass: Statements._nothing,
    s.Break: Statements._nothing,
    s.Continue: Statements._nothing,
}
_COMPOUND: dict[type, Callable[[Statements, Any, Frame], Stepping]] = {
    s.If: Statements._if,
    s.Switch: Statements._switch,
    s.Loop: Statements._loop,
    s.ForEach: Statements._for_each,
}
