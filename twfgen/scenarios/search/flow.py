"""A workflow as a graph of points, each with the ways on from it.

A Goal is one way on from one point. Conditions are split at `and` and `or`, so that
each comparison has to come out both ways.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, assert_never

from twfgen import ir
from twfgen.scenarios.interpreter.driver import Condition, ForLoop, Location

Kind = Literal["step", "test", "items", "pass", "race", "call", "close", "handler"]
Line = ir.Statement | ir.Arm | ir.Contender
"""What a line of the design was lowered to."""

SOME, NONE = 0, 1
COMPLETE, FAIL, CANCEL = 0, 1, 2
PUT_OFF = 1
AT_BOUNDARY = 2
"""Added to a test's outcome: it came out so with nothing to spare."""

_STAYING_IN_A_LOOP = 10_000


class Point:
    """`ways` leads to None where a routine ends.

    `subject` is the statement, test, call or handler. Only a handler has no `line`.
    `ends` tells, for a test, which ways decide the whole condition, and how.
    `unprompted` is how many of the ways are taken without a scenario made for them.
    """

    __slots__ = (
        *("kind", "line", "subject", "routine", "ways", "sources"),
        *("depth", "ends", "unprompted", "must_fail"),
    )

    def __init__(
        self,
        kind: Kind,
        line: Line | None,
        subject: object,
        routine: ir.Signature,
    ) -> None:
        self.kind, self.line, self.subject = kind, line, subject
        self.routine = routine
        self.ways: list[Point | None] = []
        self.sources: list[Point] = []
        self.depth = 0
        self.ends: list[bool | None] = []
        self.unprompted = 0
        self.must_fail = False

    @property
    def line_number(self) -> int:
        return (self.line.origin if self.line else self.routine).at.line


Goal = tuple[Point, int]


class _JumpTargets(NamedTuple):
    on_break: Point | None = None
    on_continue: Point | None = None
    on_leave: Point | None = None


def waited_for(target: ir.Target | ir.Branch) -> ir.Target | ir.Branch:
    """What a promise stands for, or else the target itself."""
    return (target.target or target) if isinstance(target, ir.Promised) else target


def distances(targets: Iterable[Point]) -> dict[Point, int]:
    found = dict.fromkeys(targets, 0)
    waiting = deque(found)
    while waiting:
        point = waiting.popleft()
        further = found[point] + 1
        for source in point.sources:
            if source not in found:
                found[source] = further
                waiting.append(source)
    return found


class FlowGraph:
    def __init__(self, workflow: ir.WorkflowDef) -> None:
        self.workflow = workflow
        self.handlers = [each.signature for each in workflow.handlers]
        self.points: list[Point] = []
        self.at: dict[Location, Point] = {}
        """A statement that no line of the design says has no point."""
        self.subjects: dict[Line | None, ir.Expression] = {}
        """For each case of a `switch`, what it switches on."""
        self.unreachable: list[ir.Origin] = []
        """The first line of each stretch that no path leads to."""
        self.put_offs: list[ir.PutOff] = []
        self.signals_parent = False
        self.loop_depth = self._loops_around = 0
        self.parks = False
        """Whether the body ever waits for a message, a condition or a timer."""
        self.catches = {
            target: wait.catch
            for wait in ir.find(ir.Wait, *ir.scopes_of(workflow))
            if wait.catch
            and isinstance(target := waited_for(wait.target), ir.Invocation)
            and not target.is_detached
        }
        self._calls: list[tuple[ir.Invocation, Line, Point]] = []
        self._routine = workflow.signature
        body = workflow.opening.body + workflow.scope.body
        self.entry = self._block(body, None, _JumpTargets())
        self._add_failures()
        for handler in workflow.handlers:
            self._routine = handler.signature
            first = self._block(handler.scope.body, None, _JumpTargets())
            self._point("handler", None, handler.signature, [first])
        self.points.sort(key=lambda point: (point.line_number, -point.depth))
        self.to_the_end = distances(
            p for p in self.points if None in p.ways[: p.unprompted]
        )

    def goals(self) -> Iterator[Goal]:
        for point in self.points:
            for way in range(len(point.ways)):
                yield point, way

    def _point(
        self,
        kind: Kind,
        line: Line | None,
        location: Location,
        ways: Sequence[Point | None],
    ) -> Point:
        subject = location.test if isinstance(location, Condition) else location
        point = self.at[location] = Point(kind, line, subject, self._routine)
        self.points.append(point)
        self._link(point, ways)
        return point

    @staticmethod
    def _link(point: Point, ways: Sequence[Point | None]) -> None:
        point.ways += ways
        point.unprompted = len(point.ways)
        point.must_fail = bool(ways) and all(way and way.must_fail for way in ways)
        for way in ways:
            if way is not None:
                way.sources.append(point)
                point.depth = max(point.depth, way.depth + 1)

    def _block(
        self, block: ir.Block, after: Point | None, jumps: _JumpTargets
    ) -> Point | None:
        """Gives the block's first point. The graph is built from the end."""
        dead = [e for e in block if isinstance(e, ir.Remark) and e.unreachable]
        self.unreachable += (each.origin for each in dead[:1])
        for statement in reversed(block):
            if statement not in dead:
                after = self._statement(statement, after, jumps)
        return after

    def _statement(
        self, statement: ir.Statement, after: Point | None, jumps: _JumpTargets
    ) -> Point | None:
        match statement:
            case ir.Store() | ir.Unpack() | ir.Extend() | ir.Discard() | ir.Remark():
                return self._step(statement, after)
            case ir.Commit() | ir.Hold() | ir.EndSetUp() | ir.FinishHandlers():
                return after
            case ir.SendSignal():
                self.signals_parent |= statement.to is None
                return self._step(statement, after)
            case ir.Wait() | ir.Launch():
                return self._target(statement, self._step(statement, after))
            case ir.IfElse():
                return self._if(statement, after, jumps)
            case ir.Match():
                return self._match(statement, after, jumps)
            case ir.While() | ir.Iterate() | ir.FanOut():
                self._loops_around += 1
                self.loop_depth = max(self.loop_depth, self._loops_around)
                if isinstance(statement, ir.While):
                    entry = self._while(statement, after, jumps)
                else:
                    entry = self._for(statement, after, jumps)
                self._loops_around -= 1
                return entry
            case ir.Race():
                return self._race(statement, after, jumps)
            case ir.Parallel():
                for branch in reversed(statement.branches):
                    after = self._block(branch.scope.body, after, jumps)
                return after
            case ir.Jump(kind="break"):
                return self._step(statement, jumps.on_break)
            case ir.Jump():
                return self._step(statement, jumps.on_continue)
            case ir.Leave():
                return self._step(statement, jumps.on_leave)
            case ir.PutOff():
                self.put_offs.insert(0, statement)
                ways = [after, jumps.on_continue]
                return self._point("close", statement, statement, ways)
            case ir.End():
                if not statement.origin.text:
                    return None
                point = self._point("close", statement, statement, [None])
                point.must_fail = isinstance(statement.outcome, ir.Fail)
                return point
        assert_never(statement)

    def _step(self, statement: ir.Statement, after: Point | None) -> Point | None:
        if not statement.origin.text:
            return after
        return self._point("step", statement, statement, [after])

    def _target(
        self, line: ir.Wait | ir.Launch | ir.Contender, after: Point | None
    ) -> Point | None:
        call = line.target
        if not isinstance(call, ir.Invocation):
            is_work = isinstance(waited_for(call), ir.Invocation | ir.Branch)
            self.parks |= self._routine.kind == "workflow" and not is_work
            return after
        ways = [after, after] if call in self.catches else [after]
        point = self._point("call", line, call, ways)
        self._calls.append((call, line, point))
        return point

    def _add_failures(self) -> None:
        """One call fails; so does each that has a retry profile or follows a
        compensation, and then one compensation does, and one saga is cancelled."""
        calls = sorted(self._calls, key=lambda each: each[1].origin.at)
        undone = [(c.compensation, line) for c, line, _ in calls if c.compensation]
        plain = {
            call: point
            for call, _, point in calls
            if not call.is_detached and call not in self.catches
        }
        awaited = [p for p in plain.values() if isinstance(p.line, ir.Wait)]
        saga = [
            point
            for point in plain.values()
            if undone and point.line_number >= undone[0][1].origin.at.line
        ]
        retried = {c.callee: point for c, point in plain.items() if c.has_retry_profile}
        for point in (*awaited[:1], *saga, *retried.values()):
            point.ways[FAIL:] = [None]
        for point in [each for each in saga if isinstance(each.line, ir.Wait)][-1:]:
            point.ways.append(None)
        for compensation, line in undone[1:2] or undone[:1]:
            self._point("call", line, compensation, [None, None]).unprompted = 1

    def _condition(
        self,
        condition: Condition,
        if_true: Point | None,
        if_false: Point | None,
        ends: tuple[bool | None, bool | None] = (True, False),
    ) -> Point:
        match test := condition.test:
            case ir.Not():
                inner = condition._replace(test=test.value)
                return self._condition(inner, if_false, if_true, ends[::-1])
            case ir.Logical():
                left, right = (
                    condition._replace(test=e) for e in (test.left, test.right)
                )
                second = self._condition(right, if_true, if_false, ends)
                if test.operator == "and":
                    return self._condition(left, second, if_false, (None, ends[1]))
                return self._condition(left, if_true, second, (ends[0], None))
        point = self._point("test", condition.owner, condition, [if_true, if_false])
        point.ends = list(ends)
        return point

    def _if(
        self, statement: ir.IfElse, after: Point | None, jumps: _JumpTargets
    ) -> Point | None:
        onward = after
        for arm in reversed(statement.arms):
            body = self._block(arm.body, after, jumps)
            for test in reversed(arm.tests):
                onward = self._condition(Condition(arm, test), body, onward)
            onward = onward if arm.tests else body
        return onward

    def _match(
        self, statement: ir.Match, after: Point | None, jumps: _JumpTargets
    ) -> Point | None:
        onward, is_last = after, True
        for arm in reversed(statement.arms):
            self.subjects[arm] = statement.subject
            body = self._block(arm.body, after, jumps)
            for test in reversed(arm.tests):
                onward = self._point("test", arm, Condition(arm, test), [body, onward])
                onward.ends = [True, False if is_last else None]
                is_last = False
            onward = onward if arm.tests else body
        return onward

    def _while(self, loop: ir.While, after: Point | None, jumps: _JumpTargets) -> Point:
        """The test has a second set of points, for the first pass."""
        head = self._point("step", loop, loop, [])
        head.depth = _STAYING_IN_A_LOOP + (after.depth if after else 0)
        body = self._block(loop.body, head, _JumpTargets(after, head, jumps.on_leave))
        if loop.test is None:
            self._link(head, [body])
            return head
        self._link(head, [self._condition(Condition(loop, loop.test), body, after)])
        return self._condition(Condition(loop, loop.test, True), body, after)

    def _for(self, loop: ForLoop, after: Point | None, jumps: _JumpTargets) -> Point:
        head = self._point("pass", loop, Condition(loop, loop.items), [])
        head.depth = _STAYING_IN_A_LOOP + (after.depth if after else 0)
        if isinstance(loop, ir.FanOut):
            body = self._block(loop.scope.body, head, _JumpTargets(on_leave=head))
        else:
            body = self._block(
                loop.body, head, _JumpTargets(after, head, jumps.on_leave)
            )
        self._link(head, [body, after])
        return self._point("items", loop, loop, [head, after])

    def _race(
        self, race: ir.Race, after: Point | None, jumps: _JumpTargets
    ) -> Point | None:
        ways = []
        for case in race.contenders:
            body = self._block(case.body, after, jumps)
            if isinstance(case.target, ir.Branch):
                body = self._block(case.target.scope.body, body, jumps)
            ways.append(body)
        entry: Point | None = self._point("race", race, race, ways)
        for case in reversed(race.contenders):
            entry = self._target(case, entry)
        return entry
