"""Which values a routine changes in place, and so must copy when it keeps them."""

from collections.abc import Iterable

from twfgen.analysis import vague
from twfgen.analysis.program import Program, Variable
from twfgen.analysis.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


class Sharing:
    """Facts about the variables of one workflow, activity or operation."""

    def __init__(self, program: Program, blocks: Iterable[s.Block]) -> None:
        self._program = program
        self._changed: set[str] = set()
        self._known: dict[Type, bool] = {}
        self.origins: dict[Variable, str] = {}
        """The field that a variable was first read from."""
        for block in blocks:
            for statement in statements(block):
                if isinstance(statement, (s.Assign, s.Await, s.Case, s.Evaluate)):
                    self._note(statement)

    def _note(self, statement: s.Statement) -> None:
        program = self._program
        targets = vague.targets_of(statement)
        changed = [
            each.base for each in targets if isinstance(each, (s.Field, s.Index))
        ]
        if isinstance(statement, s.Evaluate):
            if appended := vague.appended_to(statement):
                changed.append(appended)
            elif statement.value in program.hole_calls:
                # A stub that is called for its effect may change what it is given.
                changed += filter(None, program.hole_calls[statement.value].arguments)
        for place in changed:
            if place in program.types:
                shape = program.shape(program.types[place])
                if shape.kind in ("record", "list", "map", "any"):
                    self._changed.add(shape.name or shape.kind)
        if isinstance(statement, s.Assign) and isinstance(statement.value, s.Field):
            target, path = targets[0], vague.path_of(statement.value)
            if path and isinstance(target, s.Name) and target in program.variables:
                self.origins.setdefault(program.variables[target], path)

    def needs_copy(self, type_: Type) -> bool:
        if not self._changed:
            return False
        if type_ not in self._known:
            self._known[type_] = self._holds_changed(type_, set())
        return self._known[type_]

    def _holds_changed(self, type_: Type, seen: set[str]) -> bool:
        shape = self._program.shape(type_)
        if shape.kind not in ("record", "list", "map", "any") or shape.name in seen:
            return False
        if {shape.name or shape.kind, "any"} & self._changed or shape.kind == "any":
            return True
        named = self._program.named.get(shape.name)
        seen.update(filter(None, [shape.name]))
        inner = named.fields.values() if named else shape.items
        return any(self._holds_changed(each, seen) for each in inner)
