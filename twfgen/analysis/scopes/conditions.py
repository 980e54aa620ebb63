"""Which conditions a continue-as-new must leave set for the next run.

A handler may set one just before the run ends. If the body cannot have seen it set,
that is as if the message had come with the next run's start.
"""

from collections.abc import Iterable
from typing import NamedTuple

from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.flow import is_endless
from twfgen.analysis.scopes.uses import (
    WAITS,
    continues_as_new,
    names_in,
    names_read,
    reachable,
)
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks


class _Knowledge(NamedTuple):
    """Conditions that may be true, by whether the body has seen them so."""

    unseen: frozenset[Variable] = frozenset()
    seen: frozenset[Variable] = frozenset()

    def after_reading(self, conditions: frozenset[Variable]) -> "_Knowledge":
        return _Knowledge(self.unseen - conditions, self.seen | conditions)

    def without(self, conditions: frozenset[Variable]) -> "_Knowledge":
        return _Knowledge(self.unseen - conditions, self.seen - conditions)


def _joined(paths: Iterable[_Knowledge]) -> _Knowledge:
    unseen, seen = zip(_Knowledge(), *paths, strict=True)
    return _Knowledge(frozenset().union(*unseen), frozenset().union(*seen))


def find_conditions_left_set(program: Program, workflow: s.Workflow) -> None:
    lifecycle = program.lifecycles[workflow]
    if not lifecycle.continues_as_new:
        return
    in_handlers = [e for h in workflow.handlers for e in reachable(program, h.body)]
    set_by_handlers = [
        program.variables[each.name]
        for each in in_handlers
        if isinstance(each, s.SetCondition) and each.value
    ]
    watched = [c for c in dict.fromkeys(set_by_handlers) if c.is_read and c.is_state]
    if not watched:
        return
    body = _Body(program, frozenset(watched))
    body.after(workflow.body, _Knowledge(frozenset(watched)))
    handlers_wait = any(isinstance(each, WAITS) for each in in_handlers)
    for close, (unseen, seen) in body.at_continuations.items():
        # The `close` itself waits for handlers, and then reads its arguments.
        unseen = frozenset(watched) if handlers_wait else unseen
        news = [c for c in watched if c in unseen and c not in body.read_by(close)]
        left_set = [c for c in news if c in body.ever_read and c not in seen]
        lifecycle.left_set[close] = left_set
        lifecycle.maybe_lost[close] = [c for c in news if c not in left_set]


class _Body:
    def __init__(self, program: Program, watched: frozenset[Variable]) -> None:
        self.at_continuations: dict[s.Statement, _Knowledge] = {}
        self.ever_read: set[Variable] = set()
        self._program, self._watched = program, watched
        self._jumps: dict[type, list[_Knowledge]] = {}

    def _among(self, names: Iterable[s.Name]) -> frozenset[Variable]:
        return self._watched.intersection(self._program.variables[n] for n in names)

    def read_by(self, statement: s.Statement) -> frozenset[Variable]:
        read = self._among(names_read(self._program, statement))
        self.ever_read |= read
        return read

    def _false_if(self, test: s.Expression | None, holds: bool) -> frozenset[Variable]:
        if isinstance(test, s.Unary) and test.operator == "not":
            return self._false_if(test.operand, not holds)
        if isinstance(test, s.Binary) and test.operator == ("and" if holds else "or"):
            return self._false_if(test.left, holds) | self._false_if(test.right, holds)
        is_false = isinstance(test, s.Name) and not holds
        return self._among(names_in(self._program, [test] * is_false))

    def after(self, block: s.Block, now: _Knowledge) -> _Knowledge:
        """A block that cannot reach its end leaves no condition true."""
        for statement in block:
            if statement not in self._program.unreachable:
                now = self._after(statement, now)
        return now

    def _after(self, statement: s.Statement, now: _Knowledge) -> _Knowledge:
        if continues_as_new(statement):
            earlier = self.at_continuations.get(statement, now)
            self.at_continuations[statement] = _joined([earlier, now])
        match statement:
            case s.Break() | s.Continue():
                self._jumps[type(statement)].append(now)
                return _Knowledge()
            case s.Close() | s.Return():
                return _Knowledge()
            case s.Loop() | s.ForEach():
                return self._after_loop(statement, now)
            case s.AwaitOne():
                return self._after_race(statement, now)
        read = self.read_by(statement)
        now = now.after_reading(read)
        match statement:
            case s.SetCondition(value=True):
                return now.after_reading(self._among([statement.name]))
            case s.SetCondition():
                return now.without(self._among([statement.name]))
            case s.If(condition=test):
                arms = (statement.then, True), (statement.otherwise, False)
                return _joined(
                    self.after(arm, now.without(self._false_if(test, holds)))
                    for arm, holds in arms
                )
            case s.Switch():
                return _joined(
                    [now, *(self.after(c.body, now) for c in statement.cases)]
                )
            case s.AwaitAll():
                now = _joined(self.after((each,), now) for each in statement.body)
                return now._replace(unseen=self._watched)
            case s.Await(target=s.Name()):
                return now._replace(unseen=self._watched - read)
            case s.Await() | s.Send() | s.Promise():
                return now._replace(unseen=self._watched)
        assert not blocks(statement), "a statement with blocks needs a case above"
        return now

    def _after_race(self, race: s.AwaitOne, now: _Knowledge) -> _Knowledge:
        for case in race.cases:
            if isinstance(case.target, s.AwaitAll):
                now = self._after(case.target, now)
            elif not isinstance(case.target, s.Name):
                now = now.after_reading(self.read_by(case))
        now, ends = now._replace(unseen=self._watched), []
        for case in race.cases:
            won = self.read_by(case) if isinstance(case.target, s.Name) else frozenset()
            ends.append(self.after(case.body, now.after_reading(won)))
            # Had it been true, it would have beaten the cases below it.
            now = now.without(won)
        return _joined(ends)

    def _after_loop(self, loop: s.Loop | s.ForEach, now: _Knowledge) -> _Knowledge:
        outer, self._jumps = self._jumps, {s.Break: [], s.Continue: []}
        test = loop.condition if isinstance(loop, s.Loop) else None
        before = None
        while now != before:
            before, tested = now, now.after_reading(self.read_by(loop))
            end = self.after(loop.body, tested.without(self._false_if(test, True)))
            now = _joined([now, end, *self._jumps[s.Continue]])
        jumps, self._jumps = self._jumps, outer
        ran_out = tested.without(self._false_if(test, False))
        return _joined([*jumps[s.Break], *[ran_out] * (not is_endless(loop))])
