"""What the lints look up about one workflow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.uses import written_by
from twfgen.language.built_ins import BuiltIn
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, statements, subexpressions


class Site(NamedTuple):
    """Where a statement is: `block[position]`, under `parent`."""

    routine: s.Routine
    parent: s.Statement | None
    block: s.Block
    position: int


class PlaceWritten(NamedTuple):
    statement: s.Statement
    place: s.Expression


class Survey:
    def __init__(self, program: Program, workflow: s.Workflow) -> None:
        self.program = program
        self.workflow = workflow
        self.variable, self.mentioned = program.variable, program.mentioned
        self.sites: dict[s.Statement, Site] = {}
        """Every statement that can be reached, in source order."""
        self.writes: dict[Variable, list[PlaceWritten]] = {}
        self.unreachable: list[s.Statement] = []
        """The first of each run of statements that cannot be reached."""
        self._visit(workflow, None, workflow.state)
        for handler in workflow.handlers:
            self._visit(handler, None, handler.body)
        self._visit(workflow, None, workflow.body)

    def _visit(
        self, routine: s.Routine, parent: s.Statement | None, block: s.Block
    ) -> None:
        for index, statement in enumerate(block):
            if statement in self.program.unreachable:
                self.unreachable.append(statement)
                return
            self.sites[statement] = Site(routine, parent, block, index)
            for place in written_by(self.program, statement):
                if variable := self.variable(place):
                    self.writes.setdefault(variable, []).append(
                        PlaceWritten(statement, place)
                    )
            for inner in blocks(statement):
                self._visit(routine, statement, inner)

    def within(self, block: Sequence[s.Statement]) -> Iterator[s.Statement]:
        """The statements of a block, at any depth, that can be reached."""
        return (each for each in statements(block) if each in self.sites)

    def built_ins(self, *expressions: s.Expression) -> dict[s.Expression, BuiltIn]:
        """The calls of built-ins in some expressions."""
        calls = self.program.built_ins
        return {
            e: calls[e].function for e in subexpressions(*expressions) if e in calls
        }

    def leaves(self, statement: s.Statement, loop: s.Statement) -> bool:
        """Whether a statement in a loop ends the loop."""
        if isinstance(statement, s.Break):
            return self.loop_around(statement) is loop
        return isinstance(statement, (s.Close, s.Return, s.RaiseError))

    def around(self, statement: s.Statement) -> Iterator[s.Statement]:
        """The statements that enclose one, from the inside out."""
        while parent := self.sites[statement].parent:
            yield parent
            statement = parent

    def loop_around(self, statement: s.Statement) -> s.Loop | s.ForEach | None:
        loops = (s.Loop, s.ForEach)
        return next((e for e in self.around(statement) if isinstance(e, loops)), None)
