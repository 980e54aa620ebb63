"""What the lowering of one routine's statements works with."""

from collections.abc import Iterator
from typing import NamedTuple

from twfgen import ir
from twfgen.analysis.program import Lifecycle, Program
from twfgen.ir.lowering.storage import Storage
from twfgen.ir.lowering.values import Signatures, Values
from twfgen.parser import syntax as s

Lowered = Iterator[ir.Statement]


class Context(NamedTuple):
    origin: ir.Origin
    """The line that is being lowered, or else the routine itself."""
    program: Program
    signatures: Signatures
    storage: Storage
    values: Values
    promises: dict[s.Promise, ir.Invocation | ir.Sleep | ir.Message]
    routine: s.Routine
    workflow: s.Workflow | None
    """What a `close` ends."""
    lifecycle: Lifecycle
    in_branch: bool = False
    may_lose: bool = False
    """Whether it is in an `await all` that is a case of a race."""
    fan_out: s.ForEach | None = None
    """The one whose pass a `break` or `continue` here would end."""
    late_starter: s.Statement | None = None
    """A branch that starts only after its siblings have had a turn."""

    def at(self, line: s.Statement) -> "Context":
        return Context(ir.Origin(line.at, line.text, line.notes), *self[1:])
