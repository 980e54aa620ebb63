"""One run among those that are searched together, and the interpreter's Driver for it."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.scenarios.interpreter import lifecycle, solving
from twfgen.scenarios.interpreter.driver import Condition, ForLoop, Location
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.script import Script, ScriptStep
from twfgen.scenarios.interpreter.tasks import Source, Suspension, Task
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    BadValue,
    Samples,
    Value,
    current,
)
from twfgen.scenarios.verify.bounds import BoundHit, Bounds
from twfgen.scenarios.verify.choices import Choices
from twfgen.scenarios.verify.families import Family, Relative, option_of
from twfgen.scenarios.verify.outline import Line
from twfgen.scenarios.verify.readings import Readings

_MOST_STATEMENTS = 50_000

State = dict[ir.Var, Value]


class Faulted(Exception):
    """A line of a member's routine met a value that it cannot use."""

    def __init__(
        self, member: Member, routine: ir.Signature, origin: ir.Origin, fault: BadValue
    ) -> None:
        self.member, self.routine = member, routine
        self.origin, self.fault = origin, fault


class Letter(NamedTuple):
    """What the server has put in a run's history on behalf of another run: its start,
    a `signal`, or else the end of the `sender`, which is its child."""

    sender: Member
    origin: ir.Origin
    signal: ir.Signature | None = None
    values: Sequence[Value] = ()


class Progress:
    """Of a loop."""

    def __init__(self, over: list[Value]) -> None:
        self.over = over
        self.passes = self.seen = 0


class Member:
    """`call` is the parent's request that started it."""

    def __init__(
        self,
        family: Family,
        relative: Relative,
        samples: Samples,
        choices: Choices,
        bounds: Bounds,
        parent: Member | None = None,
        call: Source | None = None,
    ) -> None:
        self.relative, self.parent, self.call = relative, parent, call
        self._choices, self._bounds = choices, bounds
        self._lines = relative.outline.lines
        self.signature = relative.workflow.signature
        self.run = Run(relative.workflow, family.hosting, Script(samples), self)
        racy = relative.relevance.racy
        self.readings = Readings(self.run.state, racy) if racy else None
        self.inbox: deque[Letter] = deque()
        """A run takes its history in order, so nothing else gets ahead of these."""
        self.is_stopped = False
        """Its parent has cancelled or terminated it, or its time has run out."""
        self.close: ir.Origin | None = None
        """The line by which the design has ended the run."""
        self.positions: dict[Task, Line] = {}
        self.loops: dict[tuple[Task | None, ir.Node], Progress] = {}
        self.messages: dict[Task, ScriptStep] = {}
        self.origins: dict[int, ir.Origin] = {}
        """Of each request, by its place in the script."""
        self.final_calls: list[ir.Invocation] = []
        self.steps_seen = self.undone = 0
        self.ways_taken: list[Hashable] = []
        """By the conditions of this step."""
        self.passing_states: list[State] = []
        """Those of this step in which it waited, if only for the server."""
        self.has_moved = False
        """Whether its body has got anywhere in this step."""
        self.has_read_the_clock = False
        self._is_in_a_task, self._statements = False, 0
        self._last_line: Line | None = None

    @property
    def is_live(self) -> bool:
        return not (self.run.outcome or self.is_stopped)

    @property
    def is_winding_up(self) -> bool:
        """Whether its body is at its compensations, or at its `finally` calls."""
        return self.run.is_undoing or self.run.is_tidying

    @property
    def close_policy(self) -> object:
        """What the server does with it when its parent ends."""
        if not (self.call and self.call.call) or self.call.call.is_detached:
            return "ABANDON"
        return option_of(self.call.call, "parent_close_policy") or "TERMINATE"

    @property
    def is_closed(self) -> bool:
        """Whether it has ended as the design says, not by a failure that nothing took."""
        return bool(self.run.outcome and self.close and not self.run.is_cancelled)

    @property
    def place(self) -> Position:
        """Where its body waits."""
        line = self.positions.get(self.run.body) if self.run.body else None
        is_written = line and line.statement.origin.text
        return line.statement.origin.at if line and is_written else self.signature.at

    def deliver(self, handler: ir.Signature, values: Sequence[Value]) -> None:
        assert handler.kind in ("signal", "update", "query")
        run, message = self.run, ScriptStep(handler.kind, handler.name, list(values))
        lifecycle.deliver(run, run.script.act(message), handler)
        if handler.kind != "query":
            self.messages[run.handlers[-1]] = message

    def settle(self) -> None:
        run, self._is_in_a_task, self._statements = self.run, True, 0
        try:
            run.settle(self._waits_for_the_server)
        except BadValue as fault:
            # A condition is worked out between statements.
            waits = (e for e in run.scheduler.waiting.items() if e[1].statement)
            for task, wait in waits:
                if wait.statement and any(each.until for each in wait.sources):
                    origin = wait.statement.origin
                    raise Faulted(self, task.frame.routine, origin, fault) from None
            raise
        self._is_in_a_task = False

    def _waits_for_the_server(self) -> object:
        run = self.run
        line = self.positions.get(run.body) if run.body else None
        is_configuring = line and isinstance(line.statement, ir.Configure)
        if run.workflow.invariants and not is_configuring:
            self.passing_states.append(dict(run.state.variables))
        return run.outcome

    @property
    def _task(self) -> Task | None:
        """The opening and queries run in none."""
        return self.run.scheduler.current if self._is_in_a_task else None

    # What the run tells

    def arrive(self, location: Location) -> None:
        if not isinstance(location, ir.Node):
            return
        line, task = self._lines.get(location), self._task
        if line is None:
            if isinstance(location, ir.Invocation):
                self._note_call(location)
            return
        self._last_line = line
        self.has_read_the_clock |= line.reads_the_clock
        self._statements += 1
        if self._statements > _MOST_STATEMENTS:
            at = line.statement.origin.at
            raise Abandoned(f"the loop around line {at.line} goes on without waiting")
        self._note_requests(line.statement)
        if isinstance(location, ir.While):
            self.loops[task, location] = Progress([])
        if task:
            self.positions[task] = line
            self.has_moved |= line.routine is self.signature
        if self.readings:
            self.readings.before(line, task.frame if task else self.run.state)

    def _note_call(self, call: ir.Invocation) -> None:
        if final := [each for each in call.compensations if each.is_finally]:
            self.final_calls += final
        elif self.is_winding_up and self._task is self.run.body:
            self.undone += 1
            self.origins[len(self.run.script.steps) - 1] = ir.Origin(call.callee.at, "")

    def _note_requests(self, statement: ir.Statement) -> None:
        first = len(self.run.script.steps)
        self.origins[first] = statement.origin
        if isinstance(statement, ir.Race):
            kinds = ir.Invocation, ir.Sleep
            cases = (e for e in statement.contenders if isinstance(e.target, kinds))
            self.origins.update(enumerate((each.origin for each in cases), first))

    @property
    def _frame(self) -> CallFrame:
        return task.frame if (task := self._task) else self.run.state

    def leave(self, location: Location, way: int = 0) -> None:
        task = self._task
        if isinstance(location, Condition):
            if isinstance(location.owner, ir.While):
                self._count_pass(self.loops[task, location.owner])
        elif isinstance(location, ir.Node):
            self.has_moved |= bool(task and task.frame.routine is self.signature)
            if isinstance(location, ir.End) and not location.interrupts:
                self.close = location.origin
            if self.readings and location in self._lines:
                self.readings.after(self._lines[location], self._frame, way)

    def _count_pass(self, progress: Progress) -> None:
        """One that neither waits nor depends on an input costs next to nothing."""
        if progress.seen != self._choices.count:
            progress.seen = self._choices.count
            progress.passes += 1
        if progress.passes > self._bounds.passes:
            raise BoundHit("passes")

    def branch(
        self, location: Location, truth: Value, sides: Sequence[Value] = ()
    ) -> bool:
        if isinstance(location, Condition) and location.test is None:
            self.loops[self._task, location.owner].passes = sides[0]
            return bool(current(truth))
        outcome = solving.settled(truth)
        self.ways_taken.append((location, outcome))
        return outcome

    def choose_case(self, switch: ir.Match, subject: Value) -> None:
        """Each case is a branch of its own."""

    def enter_loop(self, loop: ForLoop, size: Value) -> None:
        over = self._frame.values(ir.find(ir.Load, loop.items))
        self.loops[self._task, loop] = Progress([size, *over])
        self._choices.fix_size(size)

    def race_ended(self, race: Suspension, winner: int, now: Value) -> None:
        pass

    def bad_value(self, origin: ir.Origin, fault: BadValue) -> None:
        task, last = self._task, self._last_line
        routine = task.frame.routine if task else last and last.routine
        raise Faulted(self, routine or self.signature, origin, fault)
