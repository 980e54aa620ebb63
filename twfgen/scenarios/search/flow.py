"""A workflow as a graph of points, each with the ways on from it.

A Goal is one way on from one point. Conditions are split at `and` and `or`, so that
each comparison has to come out both ways. An expression that chooses a side is a test
too, just before its statement, and both its ways lead on to that.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from twfgen import ir
from twfgen.scenarios import traits
from twfgen.scenarios.interpreter.driver import (
    FAIL,
    CaughtKind,
    Condition,
    ForLoop,
    Location,
)

Kind = Literal[
    "step", "test", "items", "pass", "cases", "race", "call", "close", "handler"
]
Line = ir.Statement | ir.Arm | ir.Contender
"""What a line of the design was lowered to."""

SOME, NONE, OVER_THE_LIMIT = 0, 1, 2
"""The ways into a `for`. The last is for a fan-out whose limit is a small constant."""
PUT_OFF = 1
AT_BOUNDARY = 2
"""Added to a test's outcome: it came out so with nothing to spare."""

_STAYING_IN_A_LOOP = 10_000
_HIGHEST_LIMIT_TRIED = 25
_MOST_CASES_IN_TURN = 40
_CHOOSING = frozenset([ir.Conditional, ir.IfPresent, ir.Clause])
_OF_ANOTHER_LINE = frozenset([*get_args(ir.Statement), ir.Scope, ir.Until])


@dataclass(eq=False, repr=False, slots=True)
class Point:
    kind: Kind
    line: Line | None
    """Only a handler has none."""
    subject: object
    """The statement, test, call or handler."""
    routine: ir.Signature
    ways: list[Point | None] = field(default_factory=list)
    """None where a routine ends."""
    unprompted: int = 0
    """How many of the ways are taken without a scenario made for them."""
    ends: tuple[bool | None, ...] = ()
    """For a test, which ways decide the whole condition, and how."""
    sources: list[Point] = field(default_factory=list)
    depth: int = 0
    must_fail: bool = False

    @property
    def line_number(self) -> int:
        return (self.line.origin if self.line else self.routine).at.line

    def lead_to(self, *ways: Next) -> Point:
        self.ways, self.unprompted = list(ways), len(ways)
        self.must_fail = bool(ways)
        for way in ways:
            self.must_fail &= way is not None and way.must_fail
            if way:
                way.sources.append(self)
                self.depth = max(self.depth, way.depth + 1)
        return self


Next = Point | None
Goal = tuple[Point, int]


class CaseTable(NamedTuple):
    """A long `switch` on constants. It is one point, so that reaching a case does not
    take passing those before it. Its last way is for any other value."""

    ways: dict[int | str, int]
    values: list[int | str]
    arms: list[ir.Arm | None]


def _table_of(switch: ir.Match) -> CaseTable | None:
    table = CaseTable({}, [], [])
    for arm in switch.arms:
        for test in arm.tests:
            match test:
                case ir.Compare(
                    left=left, right=ir.Const(value=int() | str() as value)
                ):
                    if not isinstance(ir.unwrapped(left), ir.Received):
                        return None
                    table.ways.setdefault(value, len(table.values))
                    table.values.append(value)
                    table.arms.append(arm)
                case _:
                    return None
    table.arms.append(next((arm for arm in switch.arms if not arm.tests), None))
    is_plain = switch.subject.type.kind not in ("date", "time", "any")
    return table if is_plain and len(table.values) > _MOST_CASES_IN_TURN else None


class _Surroundings(NamedTuple):
    on_break: Next = None
    on_continue: Next = None
    on_leave: Next = None
    loops: int = 0


def _choices(node: ir.Node) -> Iterator[ir.Expression]:
    """Those in a line's own expressions, in the order that they are made."""
    for child in ir.children(node):
        if type(child) not in _OF_ANOTHER_LINE:
            if isinstance(child, ir.Conditional | ir.IfPresent):
                yield child
            yield from _choices(child)
    if isinstance(node, ir.Clause):
        yield from node.tests


def distances(targets: Iterable[Point]) -> dict[Point, int]:
    found = dict.fromkeys(targets, 0)
    waiting = deque(found)
    while waiting:
        point = waiting.popleft()
        for source in point.sources:
            if source not in found:
                found[source] = found[point] + 1
                waiting.append(source)
    return found


class FlowGraph:
    def __init__(self, workflow: ir.WorkflowDef) -> None:
        self.workflow = workflow
        self.at: dict[Location, Point] = {}
        """A statement that no line of the design says has no point."""
        self.subjects: dict[Line | None, ir.Expression] = {}
        """For each case of a `switch`, what it switches on."""
        self.unreachable: list[ir.Origin] = []
        """The first line of each stretch that no path leads to."""
        self.choices: set[Point] = set()
        """The tests that are inside expressions."""
        self.rechecks: set[Line | None] = set()
        """The checks of a validator, where its handler makes them again after a wait."""
        self.limits: dict[ForLoop, int] = {}
        self.tables: dict[object, CaseTable] = {}
        self.signals_parent = traits.signals_parent(workflow)
        self.loop_depth = 0
        self.parks = False
        """Whether the body ever waits for a message, a condition or a timer."""
        self.catches = traits.catches_in(workflow)
        kinds = map(type, ir.walk(*ir.scopes_of(workflow)))
        self._has_choices = not _CHOOSING.isdisjoint(kinds)
        self._routine = workflow.signature
        body = workflow.opening.body + workflow.scope.body
        self.entry = self._block(body, None, _Surroundings())
        self._add_failures()
        for handler in workflow.handlers:
            self._routine = handler.signature
            first = self._block(handler.scope.body, None, _Surroundings())
            if handler.validator:
                checked = {e.origin.at for e in ir.find(ir.Arm, handler.validator)}
                again = ir.find(ir.Arm, handler.scope)
                self.rechecks.update(e for e in again if e.origin.at in checked)
                first = self._block(handler.validator.body, first, _Surroundings())
            ways = [first, first] if handler.is_serial else [first]
            self._point("handler", None, handler.signature, *ways).unprompted = 1
        self.points = sorted(self.at.values(), key=lambda p: (p.line_number, -p.depth))
        self.goals = [(p, way) for p in self.points for way in range(len(p.ways))]
        self.goals_of: dict[ir.Signature, set[Goal]] = defaultdict(set)
        for goal in self.goals:
            self.goals_of[goal[0].routine].add(goal)
        self.to_the_end = distances(
            p for p in self.points if None in p.ways[: p.unprompted]
        )

    def _point(self, kind: Kind, line: Line | None, at: Location, *ways: Next) -> Point:
        subject = at.test if isinstance(at, Condition) else at
        point = self.at[at] = Point(kind, line, subject, self._routine)
        return point.lead_to(*ways)

    def _block(self, block: ir.Block, after: Next, around: _Surroundings) -> Next:
        """Gives the block's first point. The graph is built from the end."""
        dead = [e for e in block if isinstance(e, ir.Remark) and e.unreachable]
        self.unreachable += (each.origin for each in dead[:1])
        for statement in reversed(block):
            if statement not in dead:
                after = self._statement(statement, after, around)
                if self._has_choices and statement.origin.text:
                    for choice in reversed(dict.fromkeys(_choices(statement))):
                        after = self._point("test", statement, choice, after, after)
                        self.choices.add(after)
        return after

    def _statement(
        self, line: ir.Statement, after: Next, around: _Surroundings
    ) -> Next:
        """A statement that has no case here is a step to the next."""
        match line:
            case ir.Store():
                pass
            case ir.Wait() | ir.Launch():
                return self._target(line, self._step(line, after))
            case ir.Commit() | ir.Hold() | ir.EndSetUp() | ir.FinishHandlers():
                return after
            case ir.Match() if table := _table_of(line):
                self.tables[line] = table
                firsts = {e: self._block(e.body, after, around) for e in line.arms}
                ways = (firsts[arm] if arm else after for arm in table.arms)
                point = self._point("cases", line, line, *ways)
                point.unprompted = 1
                return point
            case ir.IfElse() | ir.Match():
                return self._arms(line, after, around)
            case ir.While() | ir.Iterate() | ir.FanOut():
                return self._loop(line, after, around)
            case ir.Race():
                return self._race(line, after, around)
            case ir.Parallel():
                for branch in reversed(line.branches):
                    after = self._block(branch.scope.body, after, around)
                self._note_limit(line)
                return after
            case ir.PutOff():
                return self._point("close", line, line, after, around.on_continue)
            case ir.End() if line.origin.text:
                point = self._point("close", line, line, None)
                point.must_fail = isinstance(line.outcome, ir.Fail)
                return point
            case ir.End():
                return None
            case ir.Raise():
                point = self._point("close", line, line, None)
                point.must_fail = True
                return point
            case ir.Configure() | ir.RunFinally():
                return after
            case ir.Jump():
                after = around.on_break if line.kind == "break" else around.on_continue
            case ir.Leave():
                after = around.on_leave
        return self._step(line, after)

    def _step(self, line: ir.Statement, after: Next) -> Next:
        return self._point("step", line, line, after) if line.origin.text else after

    def _note_limit(self, block: ir.Parallel) -> None:
        limit = block.limit and ir.unwrapped(block.limit)
        match limit.value if isinstance(limit, ir.Named) else limit:
            case ir.Const(value=int(most)) if 1 < most <= _HIGHEST_LIMIT_TRIED:
                for line in (e for branch in block.branches for e in branch.scope.body):
                    if isinstance(line, ir.FanOut):
                        self.limits[line], ways = most, self.at[line].ways
                        ways.append(ways[SOME])

    def _target(self, line: ir.Wait | ir.Launch | ir.Contender, after: Next) -> Next:
        if isinstance(call := line.target, ir.Invocation):
            catch = self.catches.get(call)
            ways = [after, self._kinds(line, catch, after)] if catch else [after]
            return self._point("call", line, call, *ways)
        is_work = isinstance(traits.waited_for(call), ir.Invocation | ir.Branch)
        self.parks |= self._routine.kind == "workflow" and not is_work
        return after

    def _kinds(self, line: Line, catch: ir.Catch, after: Next) -> Next:
        """A failure is of each type that is caught, and of one that is not."""
        onward = None if catch.kinds else after
        for kind in reversed(catch.kinds):
            onward = self._point("test", line, CaughtKind(catch, kind), after, onward)
        return onward

    def _add_failures(self) -> None:
        """One call fails; so does each that has a retry profile or follows a
        compensation, and then one compensation does, and one saga is cancelled."""
        calls = [(c, p) for c, p in self.at.items() if isinstance(c, ir.Invocation)]
        calls.sort(key=lambda each: each[1].line_number)
        undone = [(undo, point) for c, point in calls for undo in c.compensations]
        plain = {c: p for c, p in calls if not c.is_detached and c not in self.catches}
        awaited = [p for p in plain.values() if isinstance(p.line, ir.Wait)]
        saga = [
            p
            for p in plain.values()
            if undone and p.line_number >= undone[0][1].line_number
        ]
        retried = {c.callee: point for c, point in plain.items() if c.has_retry_profile}
        for point in (*awaited[:1], *saga, *retried.values()):
            point.ways[FAIL:] = [None]
        for point in [each for each in saga if isinstance(each.line, ir.Wait)][-1:]:
            point.ways.append(None)
        tidied = [each for each in undone if each[0].is_finally]
        for compensation, point in dict(
            (undone[1:2] or undone[:1]) + tidied[:1]
        ).items():
            self._point("call", point.line, compensation, None, None).unprompted = 1

    def _condition(
        self,
        at: Condition,
        if_true: Next,
        if_false: Next,
        ends: tuple[bool | None, ...] = (True, False),
    ) -> Point:
        match None if at.owner in self.subjects else at.test:
            case ir.Not(value=value):
                return self._condition(at.on(value), if_false, if_true, ends[::-1])
            case ir.Logical() as test:
                left, right = at.on(test.left), at.on(test.right)
                second = self._condition(right, if_true, if_false, ends)
                if test.operator == "and":
                    return self._condition(left, second, if_false, (None, ends[1]))
                return self._condition(left, if_true, second, (ends[0], None))
        point = self._point("test", at.owner, at, if_true, if_false)
        point.ends = ends
        return point

    def _arms(
        self, line: ir.IfElse | ir.Match, after: Next, around: _Surroundings
    ) -> Next:
        onward = after
        ends: tuple[bool | None, ...] = (True, False)
        for arm in reversed(line.arms):
            body = self._block(arm.body, after, around)
            if isinstance(line, ir.Match):
                self.subjects[arm] = line.subject
            for test in reversed(arm.tests):
                onward = self._condition(Condition(arm, test), body, onward, ends)
                if isinstance(line, ir.Match):
                    # Only the last case of a `switch` decides anything by not matching.
                    ends = (True, None)
            onward = onward if arm.tests else body
        return onward

    def _loop(
        self, loop: ir.While | ForLoop, after: Next, around: _Surroundings
    ) -> Point:
        """The test of a `while` has a second set of points, for the first pass."""
        again = head = self._point("pass", loop, Condition(loop))
        head.depth = _STAYING_IN_A_LOOP + (after.depth if after else 0)
        if isinstance(loop, ir.While) and loop.test:
            again = self._condition(Condition(loop, loop.test), head, after)
        inside = _Surroundings(after, again, around.on_leave, around.loops + 1)
        self.loop_depth = max(self.loop_depth, inside.loops)
        if isinstance(loop, ir.FanOut):
            body = self._block(loop.scope.body, head, inside._replace(on_leave=head))
        else:
            body = self._block(loop.body, again, inside)
        if not isinstance(loop, ir.While):
            return self._point("items", loop, loop, head.lead_to(body, after), after)
        head.lead_to(body)
        if loop.test:
            return self._condition(Condition(loop, loop.test, True), head, after)
        return head

    def _race(self, race: ir.Race, after: Next, around: _Surroundings) -> Next:
        ways = []
        for case in race.contenders:
            waited = (
                case.target.scope.body if isinstance(case.target, ir.Branch) else ()
            )
            ways.append(self._block(waited + case.body, after, around))
        entry: Next = self._point("race", race, race, *ways)
        for case in reversed(race.contenders):
            entry = self._target(case, entry)
        return entry
