"""What the lowering of one routine's statements works with."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from twfgen import ir
from twfgen.analysis.program import Lifecycle, Program
from twfgen.ir.lowering.signatures import Signatures
from twfgen.ir.lowering.storage import Storage
from twfgen.ir.lowering.values import Values
from twfgen.parser import syntax as s

Lowered = Iterator[ir.Statement]


def origin_of(statement: s.Statement) -> ir.Origin:
    return ir.Origin(statement.at, statement.text, ir.Comments(*statement.notes))


@dataclass(frozen=True)
class Context:
    storage: Storage
    signatures: Signatures
    routine: s.Routine
    workflow: s.Workflow | None
    """What a `close` ends."""
    promises: dict[s.Promise, ir.Invocation | ir.Sleep | ir.Message]
    line: Callable[[Context, s.Statement], Lowered]
    in_branch: bool = False
    may_lose: bool = False
    """Whether it is in an `await all` that is a case of a race."""
    fan_out: s.ForEach | None = None
    """The one whose pass a `break` or `continue` here would end."""
    late_starter: s.Statement | None = None
    """A branch that starts only after its siblings have had a turn."""

    @property
    def program(self) -> Program:
        return self.storage.program

    @property
    def values(self) -> Values:
        return self.storage.values

    @property
    def lifecycle(self) -> Lifecycle:
        return self.program.lifecycles[self.workflow] if self.workflow else Lifecycle()

    def block(self, block: Sequence[s.Statement]) -> ir.Block:
        return tuple(each for line in block for each in self.line(self, line))
