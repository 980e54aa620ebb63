"""Which compensations may be registered when a run continues as new."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from twfgen.analysis.design import Design
from twfgen.analysis.program import Program
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.uses import call_in, continues_as_new, reachable
from twfgen.parser import syntax as s

Kinds = frozenset[Literal["compensate", "finally"]]
_NONE: Kinds = frozenset()


class Pending(NamedTuple):
    kinds: Kinds
    """Those that may be registered as the `close` is reached, or while it waits."""
    is_orderly: bool
    """Whether the body can run them there, with nothing left to register another."""


def pending_at_continuations(
    program: Program, workflow: s.Workflow
) -> dict[s.Close, Pending]:
    design = program.design
    in_body = list(reachable(program, workflow.body))
    in_handlers = [e for h in workflow.handlers for e in reachable(program, h.body)]
    lines = [*in_body, *in_handlers]
    closes = [e for e in lines if isinstance(e, s.Close) and continues_as_new(e)]
    every = _registered_by(design, lines)
    body, handlers = _Registered(program), _Registered(program)
    carried = every if any(close.carries for close in closes) else _NONE
    body.after(workflow.body, carried)
    # A handler can register one at any time, even while the `close` waits for it.
    ends = [handlers.after(each.body, _NONE) or _NONE for each in workflow.handlers]
    from_handlers = _NONE.union(*ends, *handlers.at_exits.values())
    blocks = tuple(each for each in in_body if isinstance(each, s.AwaitAll))
    interrupting = {*in_handlers, *reachable(program, blocks)}
    found = {}
    for close in closes:
        kinds = every if close in interrupting else body.at_exits.get(close, _NONE)
        kinds |= from_handlers
        is_orderly = close not in interrupting and "finally" not in from_handlers
        found[close] = Pending(_after_commit(close, kinds), is_orderly)
    return found


def _registered_by(design: Design, lines: Sequence[s.Statement]) -> Kinds:
    calls = filter(None, map(call_in, lines))
    return frozenset(
        "finally" if design.calls[undo].is_finally else "compensate"
        for call in calls
        for undo in design.calls[call].compensations
    )


def _after_commit(statement: s.Statement, kinds: Kinds) -> Kinds:
    return kinds.difference(["compensate"]) if statement.commits else kinds


class _Registered(Paths[Kinds]):
    def __init__(self, program: Program) -> None:
        super().__init__()
        self.at_exits: dict[s.Statement, Kinds] = {}
        self._program = program

    def join(self, facts: Sequence[Kinds]) -> Kinds:
        return _NONE.union(*facts)

    def step(self, statement: s.Statement, kinds: Kinds) -> Kinds | None:
        return super().step(statement, _after_commit(statement, kinds))

    def evaluate(self, statement: s.Statement, kinds: Kinds) -> Kinds:
        if isinstance(statement, (s.Close, s.Return, s.RaiseError)):
            self.at_exits[statement] = kinds
        return kinds | _registered_by(self._program.design, [statement])

    def contend(self, block: s.AwaitAll, kinds: Kinds) -> Kinds:
        """A block that loses may stop anywhere."""
        lines = list(reachable(self._program, block.body))
        return kinds | _registered_by(self._program.design, lines)
