"""Which conditions a continue-as-new must leave set for the next run.

A handler may set one just before the run ends. If the body cannot have seen it set,
that is as if the message had come with the next run's start.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.uses import (
    WAITS,
    continues_as_new,
    reachable,
    variables_read,
)
from twfgen.parser import syntax as s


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
    body = _Body(program, set(watched))
    body.after(workflow.body, _MayBeTrue(set(watched), set()))
    handlers_wait = any(isinstance(each, WAITS) for each in in_handlers)
    for close, (unseen, seen) in body.at_continuations.items():
        # The `close` itself waits for handlers, and then reads its arguments.
        passed_on = body.read_by(close)
        waits = handlers_wait or close in lifecycle.runs_finally
        news = [c for c in watched if (waits or c in unseen) and c not in passed_on]
        left_set = [c for c in news if c in body.ever_read and c not in seen]
        lifecycle.left_set[close] = left_set
        lifecycle.maybe_lost[close] = [c for c in news if c not in left_set]


class _MayBeTrue(NamedTuple):
    """Conditions, by whether the body has seen them true."""

    unseen: set[Variable]
    seen: set[Variable]

    def after_reading(self, conditions: set[Variable]) -> "_MayBeTrue":
        return _MayBeTrue(self.unseen - conditions, self.seen | conditions)

    def without(self, conditions: set[Variable]) -> "_MayBeTrue":
        return _MayBeTrue(self.unseen - conditions, self.seen - conditions)


class _Body(Paths[_MayBeTrue]):
    def __init__(self, program: Program, watched: set[Variable]) -> None:
        super().__init__()
        self.at_continuations: dict[s.Statement, _MayBeTrue] = {}
        self.ever_read: set[Variable] = set()
        self._program, self._watched = program, watched

    def _among(self, names: Iterable[s.Name]) -> set[Variable]:
        return self._watched.intersection(map(self._program.variable, names))

    def read_by(self, statement: s.Statement) -> set[Variable]:
        read = self._watched & variables_read(self._program, statement)
        self.ever_read |= read
        return read

    def join(self, facts: Sequence[_MayBeTrue]) -> _MayBeTrue:
        unseen, seen = zip(*facts, strict=True)
        return _MayBeTrue(set.union(*unseen), set.union(*seen))

    def evaluate(self, statement: s.Statement, now: _MayBeTrue) -> _MayBeTrue:
        if continues_as_new(statement):
            # A loop's last visit knows all that the earlier ones did.
            self.at_continuations[statement] = now
        elif isinstance(statement, (s.Close, s.Return)) or _awaits_a_name(statement):
            return now
        return now.after_reading(self.read_by(statement))

    def wait(self, now: _MayBeTrue) -> _MayBeTrue:
        return now._replace(unseen=self._watched)

    def bind(self, statement: s.Statement, now: _MayBeTrue) -> _MayBeTrue:
        if _awaits_a_name(statement):
            return now.after_reading(self.read_by(statement))
        if isinstance(statement, s.SetCondition):
            changed = self._among([statement.name])
            return (
                now.after_reading(changed) if statement.value else now.without(changed)
            )
        return now

    def assume(
        self, test: s.Expression | None, holds: bool, now: _MayBeTrue
    ) -> _MayBeTrue:
        match test:
            case s.Unary(operator="not"):
                return self.assume(test.operand, not holds, now)
            case s.Binary() if test.operator == ("and" if holds else "or"):
                return self.assume(
                    test.right, holds, self.assume(test.left, holds, now)
                )
            case s.Name() if not holds:
                return now.without(self._among([test]))
        return now


def _awaits_a_name(statement: s.Statement) -> bool:
    """Such a wait sees its condition when it is over, not when it starts."""
    return isinstance(statement, s.Wait) and isinstance(statement.target, s.Name)
