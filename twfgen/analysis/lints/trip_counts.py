"""How many times a loop can come round, and how fast it fills the history."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from math import inf
from typing import NamedTuple

from twfgen.analysis.lints.bounds import ValueRanges
from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.program import Variable
from twfgen.analysis.scopes.paths import Paths, PathsUntil
from twfgen.analysis.scopes.uses import changed_in_place
from twfgen.parser import syntax as s
from twfgen.parser.walk import subexpressions

# A loop that needs longer than this to fill a history is left alone.
_LIFETIME = timedelta(days=5 * 365)
_TIMEOUTS = ("workflow_run_timeout", "workflow_execution_timeout")
# The events of a step, with those of the workflow task that follows it.
_TIMER_EVENTS, _CALL_EVENTS = 5, 6
_SHORTEST_PASS = 0.1
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_ABOUT_THE_HISTORY = re.compile("history|continue_?as_?new", re.IGNORECASE)


class _Pause(NamedTuple):
    """The quickest way through some steps that makes a call or sets a timer, and
    whether there is also a way that does neither."""

    seconds: float
    may_idle: bool


class _Pace(Paths[_Pause]):
    """`seconds` gives how long a step takes, or None for one that adds no events."""

    def __init__(self, seconds: Callable[[s.Statement], float | None]) -> None:
        super().__init__()
        self._seconds = seconds

    def join(self, pauses: Sequence[_Pause]) -> _Pause:
        seconds, may_idle = zip(*pauses, strict=True)
        return _Pause(min(seconds), any(may_idle))

    def step(self, statement: s.Statement, pause: _Pause) -> _Pause | None:
        if (seconds := self._seconds(statement)) is not None:
            pause = _Pause(seconds + (0 if pause.may_idle else pause.seconds), False)
        return super().step(statement, pause)

    def together(self, block: s.AwaitAll, pause: _Pause) -> _Pause | None:
        return self.after(block.body, pause)


class TripCount:
    """A limit whose value the design does not give, such as a parameter, counts as
    small. So does the number of messages that a run gets."""

    def __init__(
        self, survey: Survey, bounds: ValueRanges, loop: s.Loop | s.ForEach
    ) -> None:
        self._survey, self._bounds, self._loop = survey, bounds, loop
        self._body = dict.fromkeys(survey.within(loop.body))

    def events(self) -> int:
        """What one pass adds to the history."""
        targets = [each.target for each in self._body if isinstance(each, s.Wait)]
        timers = sum(isinstance(each, s.Timer) for each in targets)
        calls = sum(isinstance(each, s.Call) for each in targets)
        return timers * _TIMER_EVENTS + calls * _CALL_EVENTS

    def most(self) -> float:
        loop = self._loop
        counted = [*self._counted_by_exits()]
        if isinstance(loop, s.ForEach):
            counted.append(self._length(loop.items))
        elif loop.condition:
            counted.append(self._counted(loop.condition, leaves_if=False))
        return min([*counted, self._seconds() / self._pace()])

    def _pace(self) -> float:
        """Even a pass with no timer takes a moment."""
        in_passing = set(self._passing_states())

        def seconds(step: s.Statement) -> float | None:
            if self._waits_for_others(step):
                return inf
            if not isinstance(step, (s.Await, s.Case)):
                return None
            return self._duration(step.target) or (None if step in in_passing else 0)

        rounds = _Pace(seconds).one_pass(self._loop.body, _Pause(inf, True)).rounds
        return max(min((each.seconds for each in rounds), default=inf), _SHORTEST_PASS)

    def _passing_states(self) -> Iterator[s.Statement]:
        """A state of a state machine that moves on at once is not one that polls."""
        for switch in self._body:
            if isinstance(switch, s.Switch):
                moves = self._writes(self._survey.variable(switch.subject))
                for case in switch.cases:
                    if self._always(case.body, moves.__contains__):
                        yield from self._survey.within(case.body)

    def _always(self, block: s.Block, holds: Callable[[s.Statement], bool]) -> bool:
        """Whether each path through a block leaves the loop, or meets such a step."""
        paths = PathsUntil(
            lambda each: holds(each) or self._survey.leaves(each, self._loop)
        )
        exits = paths.one_pass(block, True)
        return not (exits.rounds or exits.breaks)

    def _ends(self, block: s.Block) -> bool:
        return self._always(block, lambda _: False)

    def _waits_for_others(self, statement: s.Statement) -> bool:
        """Whether only a message, or a promise from outside the loop, lets it by."""
        if not isinstance(statement, (s.Await, s.Case)):
            return False
        target = statement.target
        if isinstance(target, s.Name):
            promise = self._survey.program.design.awaited.get(target)
            return promise not in self._body or isinstance(promise.target, s.Arrival)
        return isinstance(target, s.Arrival)

    def _duration(self, target: s.Target | s.AwaitAll) -> float:
        """A timer's seconds once they have settled; infinite if they keep growing."""
        target = self._survey.program.design.source(target)
        if not isinstance(target, s.Timer):
            return 0
        least, most = self._bounds.of(target.duration)
        if most < inf:
            return least if least > 0 else max(most, 0)
        variables = self._survey.mentioned(target.duration)
        grows = any(self._steps(each, ("*",)) for each in variables)
        is_capped = bool(self._survey.built_ins(target.duration))
        return inf if grows and not is_capped else max(least, 0)

    def _seconds(self) -> float:
        """How long the loop can last."""
        design = self._survey.program.design
        options = design.options[self._survey.workflow]
        limits = [_LIFETIME, *(options.get(key) for key in _TIMEOUTS)]
        seconds = [t.total_seconds() for t in limits if isinstance(t, timedelta) and t]
        for case in self._body:
            if isinstance(case, s.Case) and isinstance(case.target, s.Name):
                promise = design.awaited.get(case.target)
                timer = (
                    promise.target if promise and promise not in self._body else None
                )
                if isinstance(timer, s.Timer) and self._ends(case.body):
                    seconds.append(self._size(timer.duration))
        return min(seconds)

    def _size(self, expression: s.Expression) -> float:
        most = self._bounds.of(expression).most
        return most if most < inf else 0

    def _length(self, items: s.Expression) -> float:
        built_in = self._survey.program.built_ins.get(items)
        if not (built_in and built_in.name == "range"):
            return 0
        sizes = [*map(self._size, built_in.arguments)]
        start, stop, step = [0, *sizes, 1] if len(sizes) == 1 else [*sizes, 1][:3]
        return (stop - start) / (step or 1)

    def _counted_by_exits(self) -> Iterator[float]:
        exits = (each for each in self._body if self._survey.leaves(each, self._loop))
        above_exits = {outer for each in exits for outer in self._survey.around(each)}
        for check in above_exits.intersection(self._body):
            if isinstance(check, s.If) and self._is_on_every_pass([check]):
                for block, leaves_if in ((check.then, True), (check.otherwise, False)):
                    if self._ends(block):
                        yield self._counted(check.condition, leaves_if)
            elif isinstance(check, s.Case) and isinstance(check.target, s.Name):
                test = self._survey.program.spelled_out(check.target)
                if test is not check.target and self._ends(check.body):
                    yield self._counted(test, leaves_if=True)

    def _is_on_every_pass(self, steps: list[s.Statement]) -> bool:
        """Every pass that no message has prompted, that is."""
        return self._always(
            self._loop.body, lambda each: each in steps or self._waits_for_others(each)
        )

    def _counted(self, test: s.Expression, leaves_if: bool) -> float:
        """The passes after which a test is sure to have the value that ends the loop."""
        program = self._survey.program
        test = program.spelled_out(test)
        if isinstance(test, s.Unary) and test.operator == "not":
            return self._counted(test.operand, not leaves_if)
        if isinstance(test, s.Binary) and test.operator in ("and", "or"):
            either_will_do = leaves_if == (test.operator == "or")
            sides = (self._counted(each, leaves_if) for each in (test.left, test.right))
            return min(sides) if either_will_do else max(sides)
        if self._asks_about_the_history(test):
            return 0
        if isinstance(test, s.Binary) and test.operator in _COMPARISONS:
            return min(
                self._until(test.left, test.right), self._until(test.right, test.left)
            )
        return self._until(test, None)

    def _asks_about_the_history(self, test: s.Expression) -> bool:
        """It may ask through a variable that the loop assigns."""
        program = self._survey.program
        writes = (w for each in program.mentioned(test) for w in self._writes(each))
        values = (each.value for each in writes if isinstance(each, s.Assign))
        for part in subexpressions(test, *values):
            hole, built_in = program.hole_calls.get(part), program.built_ins.get(part)
            name = hole.hole.name if hole else built_in.name if built_in else ""
            if _ABOUT_THE_HISTORY.search(name):
                return True
        return False

    def _drains(self, variable: Variable) -> bool:
        """Whether each pass takes from this list or map, which counts as small."""
        program, steps = self._survey.program, []
        for write in self._writes(variable):
            value = write.value if isinstance(write, (s.Assign, s.Evaluate)) else None
            call = program.built_ins.get(value) if value else None
            is_cut = (
                isinstance(value, s.Slice) and program.variable(value.base) is variable
            )
            changed = map(program.variable, changed_in_place(program, write))
            if is_cut or (variable in changed and not (call and call.function.adds)):
                steps.append(write)
        return bool(steps) and self._is_on_every_pass(steps)

    def _until(self, moving: s.Expression, limit: s.Expression | None) -> float:
        if any(map(self._is_unforeseen, self._survey.mentioned(limit))):
            return inf
        size = self._size(limit) if limit else 0
        if any(each.name == "now" for each in self._survey.built_ins(moving).values()):
            return (size or self._allowance(limit)) / self._pace()
        for variable in self._survey.mentioned(moving):
            if self._drains(variable):
                return 0
            steps = self._steps(variable, ("+", "-", "*", "/", "//"))
            if steps and self._is_on_every_pass([*steps]):
                return min(self._count(variable, step, size) for step in steps)
        return inf

    def _allowance(self, deadline: s.Expression | None) -> float:
        """The seconds of a deadline that was set as `now() + ...`, else 0."""
        for variable in self._survey.mentioned(deadline):
            for statement, _ in self._survey.writes.get(variable, ()):
                value = statement.value if isinstance(statement, s.Assign) else None
                if isinstance(value, s.Binary):
                    return self._size(value.right)
        return 0

    def _count(self, counter: Variable, step: s.Assign, limit: float) -> float:
        assert isinstance(step.value, s.Binary)
        stride = self._size(step.value.right)
        if step.value.operator not in ("+", "-") or not stride:
            return 0
        starts = [
            self._size(each.value)
            for each, _ in self._survey.writes[counter]
            if isinstance(each, s.Assign) and each not in self._body
        ]
        return max(abs(limit - start) for start in starts or [0]) / abs(stride)

    def _writes(self, variable: Variable | None) -> list[s.Statement]:
        """Those of the loop itself."""
        writes = self._survey.writes.get(variable, []) if variable else []
        return [statement for statement, _ in writes if statement in self._body]

    def _is_unforeseen(self, variable: Variable) -> bool:
        """Whether a call or a message gives it new values as the loop goes on."""
        return any(isinstance(e, (s.Await, s.Case)) for e in self._writes(variable))

    def _steps(self, variable: Variable, operators: tuple[str, ...]) -> list[s.Assign]:
        """The loop's `x = x + stride` lines, unless it also sets `x` in other ways."""
        steps = []
        for write in self._writes(variable):
            if not (
                isinstance(write, s.Assign)
                and isinstance(write.value, s.Binary)
                and write.value.operator in operators
                and self._survey.variable(write.value.left) is variable
            ):
                return []
            strides = self._survey.mentioned(write.value.right)
            if any(map(self._is_unforeseen, strides)):
                return []
            steps.append(write)
        return steps
