"""Tells holes from what a design may use without assigning it: built-ins and declarations."""

from collections.abc import Iterator, Sequence

from twfgen.analysis.program import BuiltInCall, EnumValue, Program, Variable
from twfgen.analysis.scopes.free_names import clause_uses, last_name, path_of
from twfgen.language import types as t
from twfgen.language.built_ins import function_spelled, method_spelled
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, root

NEVER_HOLES = frozenset({"len", "abs", "sum", "min", "max", "range", "append"})
"""These take whatever they are given. Any other name is a hole where it does not fit,
since a design may have a helper of that name."""


class Vocabulary:
    """Fills the program's tables for the expressions of one routine or const.

    `names` are those of the variables there, which hide any declaration.
    """

    def __init__(
        self, program: Program, owner: s.Routine | s.FieldDeclaration, names: set[str]
    ) -> None:
        self._program, self._design = program, program.design
        self._owner, self._names = owner, names
        self._package = self._design.package_of[owner]
        self._in_workflow = isinstance(owner, (s.Workflow, s.Handler))

    def note(
        self, expression: s.Expression, is_a_statement: bool = False
    ) -> Sequence[s.Expression] | None:
        """What is left to read in an expression. None if it is a variable or a hole."""
        match expression:
            case s.Name() if expression in self._program.variables:
                return ()
            case s.Name() | s.Field():
                return self._note_path(expression)
            case s.Apply():
                return self._note_built_in(expression, is_a_statement)
            case s.Comprehension():
                return self._note_clauses(expression)
            case s.Prose():
                return None
        return operands(expression)

    def _note_path(self, path: s.Name | s.Field) -> Sequence[s.Expression] | None:
        if declared := self.declared_value(path):
            if declared.kind == "config":
                return None
            self._program.constants[path] = declared
            return ()
        if isinstance(path, s.Name):
            return None
        if value := self._enum_value(path):
            self._program.enum_values[path] = value
            return ()
        arguments = self._note_built_in(path, False)
        return (path.base,) if arguments is None else arguments

    def _note_built_in(
        self, expression: s.Apply | s.Field, is_a_statement: bool
    ) -> Sequence[s.Expression] | None:
        if call := self._built_in(expression, is_a_statement):
            self._program.built_ins[expression] = call
            return call.arguments
        return None

    def declared_value(self, expression: s.Expression) -> s.FieldDeclaration | None:
        if self._is_a_variable(root(expression)):
            return None
        return self._design.value_named(self._package, expression)

    def is_free(self, expression: s.Expression) -> bool:
        """Whether it is a name that nothing defines, or a field or item of one."""
        while not (self.declared_value(expression) or self._enum_value(expression)):
            if not isinstance(expression, (s.Field, s.Index)):
                is_a_name = isinstance(expression, s.Name)
                return is_a_name and not self._is_a_variable(expression)
            expression = expression.base
        return False

    def _is_a_variable(self, expression: s.Expression) -> bool:
        if not isinstance(expression, s.Name):
            return False
        return expression.name in self._names or expression in self._program.variables

    def _note_clauses(self, comprehension: s.Comprehension) -> list[s.Expression]:
        """An inner comprehension is noted later, and so takes back the names it hides."""
        for bound, uses in clause_uses(comprehension):
            variable = Variable(bound.name, self._owner, is_in_a_comprehension=True)
            variable.is_read = bool(uses)
            self._program.variables.update(dict.fromkeys([bound, *uses], variable))
        parts = [e for c in comprehension.clauses for e in (c.items, *c.tests)]
        return [*parts, *operands(comprehension)]

    def _enum_value(self, field: s.Expression) -> EnumValue | None:
        if not isinstance(field, s.Field) or self._is_a_variable(root(field)):
            return None
        enum = self._design.enum_named(self._package, field.base)
        return (
            EnumValue(enum, enum.value_of(field.name) or field.name) if enum else None
        )

    def _built_in(
        self, expression: s.Expression, is_a_statement: bool
    ) -> BuiltInCall | None:
        if isinstance(expression, s.Field):
            is_id = expression.name == "id" and path_of(expression.base) == "workflow"
            is_id &= self._in_workflow
            return BuiltInCall("workflow_id", ()) if is_id else None
        if not isinstance(expression, s.Apply) or expression in self._program.misfits:
            return None
        if any(argument.name for argument in expression.arguments):
            return None
        call = self._spelled(expression)
        if not (call and self._fits(call)):
            return None
        if is_a_statement:
            return self._as_a_statement(call)
        return None if call.function.is_statement else call

    def _spelled(self, call: s.Apply) -> BuiltInCall | None:
        function, given = call.function, tuple(value for _, value in call.arguments)
        if isinstance(function, s.Field) and self._is_a_value(function.base):
            row, given = method_spelled(function.name), (function.base, *given)
        else:
            row = function_spelled(path_of(function) or "")
        return row and BuiltInCall(row.name, given)

    def _is_a_value(self, value: s.Expression) -> bool:
        return not self.is_free(value) or bool(self._built_in(value, False))

    def _fits(self, call: BuiltInCall) -> bool:
        row, given = call.function, call.arguments
        if not row.takes(len(given)) or (row.outside is None and not self._in_workflow):
            return False
        if not given or call.name in NEVER_HOLES:
            return True
        first = given[0]
        if row.parameters[0].kind == "promise":
            return first in self._design.awaited
        if row.upserts:
            return isinstance(first, s.MapOf) and all(
                isinstance(key, s.Constant) and isinstance(key.value, str)
                for key, _ in first.entries
            )
        return not (row.changes_first and self.is_free(first))

    def _as_a_statement(self, call: BuiltInCall) -> BuiltInCall | None:
        """A line that would do nothing as a built-in is meant for a helper."""
        row = call.function
        if call.name == "append" or row.changes_first:
            place = call.arguments[0]
            if not isinstance(root(place), s.Name) or self.is_free(place):
                return None
            return call._replace(name="push") if call.name == "append" else call
        is_idle = row.effect == "none" and not row.is_statement
        return None if is_idle and call.name not in NEVER_HOLES else call


def misfits(program: Program) -> Iterator[s.Expression]:
    """The calls that were taken for built-ins, and that the types show to be none."""
    if not program.built_ins:
        return
    mistyped = set(_mistyped_records(program))
    # A conversion's argument is a copy of the call, which the next analysis will not meet.
    originals = {
        inner: outer
        for outer, call in program.hole_calls.items()
        for inner in call.arguments
        if isinstance(inner, s.Apply)
        and isinstance(outer, s.Apply)
        and inner.function is outer.function
    }
    for expression, call in program.built_ins.items():
        if not (isinstance(expression, s.Apply) and call.arguments):
            continue
        function, first, row = expression.function, call.arguments[0], call.function
        is_a_method = isinstance(function, s.Field) and function.base is first
        spelling = function.name if isinstance(function, (s.Name, s.Field)) else ""
        is_certain = spelling == "append" if is_a_method else spelling in NEVER_HOLES
        if is_certain or row.effect != "none" or first not in program.types:
            continue
        shape = program.shape(program.types[first])
        item = program.shape(shape.item) if shape.items else t.ANY
        applies = row.applies_to(shape, len(call.arguments), item)
        is_a_record = is_a_method and shape.kind == "record"
        if (
            not applies
            or is_a_record
            or (shape.kind == "any" and last_name(first) in mistyped)
        ):
            yield originals.get(expression, expression)


def _mistyped_records(program: Program) -> Iterator[str]:
    """The names of values whose fields are read, yet that are inferred as `any`.

    That is what comes of taking a record for a list or a string as well.
    """
    for field in program.types:
        if isinstance(field, s.Field) and field not in program.built_ins:
            name, holder = last_name(field.base), program.types.get(field.base)
            is_any = holder and program.shape(holder).kind == "any"
            if name and is_any and _is_inferred(program, field.base):
                yield name


def _is_inferred(program: Program, value: s.Expression) -> bool:
    if isinstance(value, s.Field):
        holder = program.named.get(program.shape(program.types[value.base]).name)
        return bool(holder and not holder.is_declared)
    variable = program.variable(value)
    written = variable.parameter.type if variable and variable.parameter else None
    return written is None or written.name != "any"
