"""A workflow as a graph of places, each with the ways on from it.

A Goal is one way on from one place. Conditions are split at `and` and `or`, so that
each comparison has to come out both ways.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from twfgen.analysis.program import Program
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

Kind = Literal["step", "test", "items", "pass", "race", "call", "close", "handler"]

TRUE, FALSE = 0, 1
SOME, NONE = 0, 1
COMPLETE, FAIL, CANCEL = 0, 1, 2
PUT_OFF = 1
AT_BOUNDARY = 2
"""Added to a test's outcome: it came out so with nothing to spare."""

_STAYING_IN_A_LOOP = 10_000


class Place:
    """`ways` leads to None where a routine ends.

    `ends` tells, for a test, which ways decide the whole condition, and how.
    `unprompted` is how many of the ways are taken without a scenario made for them.
    """

    __slots__ = (
        *("kind", "statement", "subject", "routine", "ways", "sources"),
        *("depth", "ends", "unprompted", "must_fail"),
    )

    def __init__(
        self,
        kind: Kind,
        statement: s.Statement | None,
        subject: object,
        routine: s.Routine,
    ) -> None:
        self.kind, self.statement, self.subject = kind, statement, subject
        self.routine = routine
        self.ways: list[Place | None] = []
        self.sources: list[Place] = []
        self.depth = 0
        self.ends: list[bool | None] = []
        self.unprompted = 0
        self.must_fail = False


Goal = tuple[Place, int]


class _Exits(NamedTuple):
    on_break: Place | None = None
    on_continue: Place | None = None


def caught_as(line: s.Await | s.Case) -> s.Name | None:
    names = (each.value for each in line.directives if each.kind == "catch")
    return next((name for name in names if isinstance(name, s.Name)), None)


def distances(targets: Iterable[Place]) -> dict[Place, int]:
    found = dict.fromkeys(targets, 0)
    waiting = deque(found)
    while waiting:
        place = waiting.popleft()
        further = found[place] + 1
        for source in place.sources:
            if source not in found:
                found[source] = further
                waiting.append(source)
    return found


class Flow:
    def __init__(self, program: Program, workflow: s.Workflow) -> None:
        self.program, self.workflow = program, workflow
        self.places: list[Place] = []
        self.at: dict[object, Place] = {}
        """By statement, test, call or handler."""
        self.first_tests: dict[object, Place] = {}
        """A loop's condition has a second set of places, for its first pass."""
        self.passes: dict[s.ForEach, Place] = {}
        self.subjects: dict[s.SwitchCase, s.Expression] = {}
        self.signals_parent = self.compensates = False
        self.loop_depth = self._loops_around = 0
        self.parks = False
        """Whether the body ever waits for a message, a condition or a timer."""
        self._calls: list[tuple[s.Call, s.Statement, Place]] = []
        self._routine: s.Routine = workflow
        self.catches = dict(self._catches())
        """The variable that a call's failure becomes."""
        self.entry = self._block([*workflow.state, *workflow.body], None, _Exits())
        self._add_failures()
        for handler in workflow.handlers:
            self._routine = handler
            body = self._block(handler.body, None, _Exits())
            self._place("handler", None, handler, [body])
        self.places.sort(key=_position)
        self.to_the_end = distances(
            p for p in self.places if None in p.ways[: p.unprompted]
        )

    def _catches(self) -> Iterator[tuple[s.Call, s.Name]]:
        promises = self.program.design.awaited
        for routine in (self.workflow, *self.workflow.handlers):
            for line in statements(routine.body):
                if isinstance(line, (s.Await, s.Case)) and (name := caught_as(line)):
                    target = line.target
                    if isinstance(target, s.Name) and target in promises:
                        target = promises[target].target
                    if isinstance(target, s.Call) and not target.detached:
                        yield target, name

    def goals(self) -> Iterator[Goal]:
        for place in self.places:
            for way in range(len(place.ways)):
                yield place, way

    def _place(
        self,
        kind: Kind,
        statement: s.Statement | None,
        subject: object,
        ways: Sequence[Place | None],
        table: dict[object, Place] | None = None,
    ) -> Place:
        place = Place(kind, statement, subject, self._routine)
        self.places.append(place)
        (self.at if table is None else table)[subject] = place
        self._link(place, ways)
        return place

    @staticmethod
    def _link(place: Place, ways: Sequence[Place | None]) -> None:
        place.ways += ways
        place.unprompted = len(place.ways)
        place.must_fail = bool(ways) and all(way and way.must_fail for way in ways)
        for way in ways:
            if way is not None:
                way.sources.append(place)
                place.depth = max(place.depth, way.depth + 1)

    def _block(
        self, block: Sequence[s.Statement], after: Place | None, exits: _Exits
    ) -> Place | None:
        for statement in reversed(block):
            if statement not in self.program.unreachable:
                after = self._statement(statement, after, exits)
        return after

    def _statement(
        self, statement: s.Statement, after: Place | None, exits: _Exits
    ) -> Place | None:
        if isinstance(statement, s.If):
            then = self._block(statement.then, after, exits)
            otherwise = self._block(statement.otherwise, after, exits)
            return self._condition(
                statement.condition, statement, then, otherwise, self.at
            )
        if isinstance(statement, s.Switch):
            return self._switch(statement, after, exits)
        if isinstance(statement, (s.Loop, s.ForEach)):
            self._loops_around += 1
            self.loop_depth = max(self.loop_depth, self._loops_around)
            entry = self._loop(statement, after)
            self._loops_around -= 1
            return entry
        if isinstance(statement, s.AwaitOne):
            return self._race(statement, after, exits)
        if isinstance(statement, s.AwaitAll):
            return self._block(statement.body, after, exits)
        if isinstance(statement, s.Close):
            put_off = statement in self.program.lifecycles[self.workflow].put_off
            ways = [None, exits.on_continue] if put_off else [None]
            place = self._place("close", statement, statement, ways)
            place.must_fail = statement.kind == "fail"
            return place
        if isinstance(statement, s.Return):
            after = None
        elif isinstance(statement, (s.Break, s.Continue)):
            after = (
                exits.on_break if isinstance(statement, s.Break) else exits.on_continue
            )
        elif isinstance(statement, s.Send):
            self.signals_parent |= statement.address == "parent"
        place = self._place("step", statement, statement, [after])
        if isinstance(statement, (s.Await, s.Promise)):
            return self._target(statement, place)
        return place

    def _target(self, statement: s.Await | s.Promise | s.Case, after: Place) -> Place:
        call = statement.target
        if not isinstance(call, s.Call):
            self.parks |= self._routine is self.workflow and self._parks_on(statement)
            return after
        site = self.program.design.calls[call]
        self.compensates |= site.compensation is not None
        ways = [after, after] if call in self.catches else [after]
        place = self._place("call", statement, call, ways)
        self._calls.append((call, statement, place))
        return place

    def _parks_on(self, statement: s.Await | s.Promise | s.Case) -> bool:
        target, promises = statement.target, self.program.design.awaited
        if isinstance(target, s.Name) and target in promises:
            target = promises[target].target
        return not isinstance(target, (s.Call, s.AwaitAll))

    def _add_failures(self) -> None:
        """One call fails; so does each that has a retry profile or follows a
        compensation, and then one compensation does, and one saga is cancelled."""
        sites = self.program.design.calls
        calls = sorted(self._calls, key=lambda each: each[0].at)
        awaited = [each for each in calls if not each[0].detached]
        plain = [each for each in awaited if each[0] not in self.catches]
        failing = [each for each in plain if isinstance(each[1], s.Await)][:1]
        first_undo = next((c.at for c, _, _ in calls if sites[c].compensation), None)
        saga = [each for each in plain if first_undo and each[0].at >= first_undo]
        retried = {
            sites[each[0]].callee: each
            for each in plain
            if self._has_profile(*each[:2])
        }
        for _, _, place in (*failing, *saga, *retried.values()):
            place.ways[FAIL:] = [None]
        last = [place for _, line, place in saga if isinstance(line, s.Await)][-1:]
        for place in last:
            place.ways.append(None)
        undone = [
            (sites[c].compensation, line)
            for c, line, _ in calls
            if sites[c].compensation
        ]
        for compensation, statement in undone[1:2] or undone[:1]:
            place = self._place("call", statement, compensation, [None, None])
            place.unprompted = 1

    def _has_profile(self, call: s.Call, statement: s.Statement) -> bool:
        callee = self.program.design.calls[call].callee
        directives = (
            *getattr(statement, "directives", ()),
            *getattr(callee, "directives", ()),
        )
        return any(directive.kind == "retry" for directive in directives)

    def _condition(
        self,
        condition: s.Expression,
        statement: s.Statement,
        if_true: Place | None,
        if_false: Place | None,
        table: dict[object, Place],
        ends: tuple[bool | None, bool | None] = (True, False),
    ) -> Place:
        if isinstance(condition, s.Unary) and condition.operator == "not":
            inner = condition.operand
            return self._condition(
                inner, statement, if_false, if_true, table, ends[::-1]
            )
        if isinstance(condition, s.Binary) and condition.operator in ("and", "or"):
            right = self._condition(
                condition.right, statement, if_true, if_false, table, ends
            )
            if condition.operator == "and":
                if_true, ends = right, (None, ends[1])
            else:
                if_false, ends = right, (ends[0], None)
            return self._condition(
                condition.left, statement, if_true, if_false, table, ends
            )
        place = self._place("test", statement, condition, [if_true, if_false], table)
        place.ends = list(ends)
        return place

    def _switch(
        self, switch: s.Switch, after: Place | None, exits: _Exits
    ) -> Place | None:
        onward, is_last = after, True
        for case in reversed(switch.cases):
            self.subjects[case] = switch.subject
            body = self._block(case.body, after, exits)
            if not case.values:
                onward = body
            for value in reversed(case.values):
                onward = self._place("test", case, value, [body, onward])
                onward.ends = [True, False if is_last else None]
                is_last = False
        return onward

    def _loop(self, loop: s.Loop | s.ForEach, after: Place | None) -> Place:
        head = self._place(
            "pass" if isinstance(loop, s.ForEach) else "step", loop, loop, []
        )
        head.depth = _STAYING_IN_A_LOOP + (after.depth if after else 0)
        if isinstance(loop, s.ForEach):
            fans_out = loop in self.program.fan_outs
            exits = _Exits(head if fans_out else after, head)
            self._link(head, [self._block(loop.body, head, exits), after])
            self.passes[loop] = head
            return self._place("items", loop, loop, [head, after])
        body = self._block(loop.body, head, _Exits(after, head))
        if loop.condition is None:
            self._link(head, [body])
            return head
        self._link(head, [self._condition(loop.condition, loop, body, after, self.at)])
        return self._condition(loop.condition, loop, body, after, self.first_tests)

    def _race(
        self, race: s.AwaitOne, after: Place | None, exits: _Exits
    ) -> Place | None:
        ways = []
        for case in race.cases:
            body = self._block(case.body, after, exits)
            if isinstance(case.target, s.AwaitAll):
                body = self._block(case.target.body, body, exits)
            ways.append(body)
        place = self._place("race", race, race, ways)
        for case in reversed(race.cases):
            place = self._target(case, place)
        return place


def _position(place: Place) -> tuple[int, int]:
    at = place.statement.at if place.statement else place.routine.at
    return at.line, -place.depth
