"""Which values a routine changes in place, and so must copy when it keeps them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.free_names import last_name, names_set, path_of, targets_of
from twfgen.analysis.scopes.uses import changed_in_place, sources_of
from twfgen.analysis.scopes.vocabulary import NEVER_HOLES
from twfgen.language.types import Type, family
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, statements

_CHANGEABLE = ("record", "list", "map", "any")


class Addition(NamedTuple):
    """One item of a new list, or with `is_list` all the items of a list."""

    value: s.Expression
    is_list: bool


def additions(program: Program, value: s.Expression) -> list[Addition] | None:
    """What a list literal, `list + x` or `append(list, x)` puts together."""
    if value in program.hole_calls:
        return None
    if isinstance(value, s.ListOf):
        return [Addition(item, False) for item in value.items]
    if isinstance(value, s.Binary) and value.operator == "+":
        right = value.right
        # Of a value of any type, only the run can tell whether it is a list or an item.
        if _kind(program, value.left) != "list" or _kind(program, right) == "any":
            return None
        is_list = _kind(program, right) == "list"
        more = _spread(program, right) if is_list else [Addition(right, False)]
        return _spread(program, value.left) + more
    if (known := program.built_ins.get(value)) and known.name == "append":
        items, *added = known.arguments
        return _spread(program, items) + [Addition(each, False) for each in added]
    return None


def _spread(program: Program, items: s.Expression) -> list[Addition]:
    inner = additions(program, items)
    return [Addition(items, True)] if inner is None else inner


def _kind(program: Program, value: s.Expression) -> str:
    return program.shape(program.types[value]).kind


class Aliasing:
    """Facts about the variables of one workflow, activity or operation."""

    def __init__(self, program: Program, bodies: Iterable[s.Block]) -> None:
        self._program = program
        self._changed: set[tuple[str, str]] = set()
        self._known: dict[Type, bool] = {}
        self._moved: set[s.Expression] = set()
        self.origins: dict[Variable, str] = {}
        """The field that a variable was first read from."""
        self.holders: set[s.Expression] = set()
        """Records, lists and maps, where a statement reads them to change them."""
        self.extensions: dict[s.Assign, list[Addition]] = {}
        """Each `xs = xs + [x]` that may repeat, and what it adds in place."""
        self._altered: set[str | None] = set()
        """The names of the lists and maps that a loop must not see change."""
        every = statements([line for body in bodies for line in body])
        loops = [each for each in every if isinstance(each, (s.Loop, s.ForEach))]
        self._looped = [each.items for each in loops if isinstance(each, s.ForEach)]
        self._borrowed = {
            program.variables.get(name)
            for statement in filter(_binds_what_is_kept_elsewhere, every)
            for name in names_set(statement)
        }
        repeated = {inner for loop in loops for inner in statements(loop.body)}
        for statement in every:
            if isinstance(statement, s.Assign) and statement.value in program.types:
                self._note_assignment(statement, statement in repeated)
            self._note_changes(statement)
        self.lent = set(self._lent(every)) if self._changed else set()
        """Reads of a const or a config to copy, even where the value is not kept."""

    def _lent(self, every: Sequence[s.Statement]) -> Iterator[s.Expression]:
        """A loop's variable is the item itself, and a helper may change its arguments."""
        program = self._program
        given = [each for line in every for each in _given_for_effect(program, line)]
        changed = [e for line in every for e in changed_in_place(program, line)]
        at_risk = dict.fromkeys((*given, *changed), self.needs_copy)
        at_risk |= dict.fromkeys(self._looped, self._items_need_copy)
        for value, is_at_risk in at_risk.items():
            for source in sources_of(program, value):
                variable = program.variable(source)
                is_fixed = source in program.constants or (variable and variable.config)
                if is_fixed and is_at_risk(program.types[source]):
                    yield source

    def _note_assignment(self, statement: s.Assign, is_in_a_loop: bool) -> None:
        program, target, value = self._program, statement.targets[0], statement.value
        variable, is_name = program.variable(target), isinstance(target, s.Name)
        if variable is None or statement.targets[1:]:
            return
        path = path_of(value) if isinstance(value, s.Field) else None
        if path and is_name:
            self.origins.setdefault(variable, path)
        kind = _kind(program, target)
        if kind not in (*_CHANGEABLE, "tuple"):
            return
        # The old value must be nobody else's, for the new one to be made of it.
        if variable.starts_as or variable.shows_in:
            return
        if is_name and variable in self._borrowed:
            return
        taken: list[s.Expression] = []
        for part in self._kept_parts(value):
            old, others = _sliced(part), map(_sliced, taken)
            overlaps = any(_is_in(old, e) or _is_in(e, old) for e in others)
            is_old = _is_in(old, target) and program.variable(old) is variable
            if is_old and not overlaps:
                taken.append(part)
        self._moved.update(taken)
        first, *added = additions(program, value) or [Addition(value, False)]
        is_extension = (
            first.is_list
            and first.value in taken
            and _is_same(first.value, target)
            and added
        )
        if is_extension and kind == "list" and (is_in_a_loop or variable.is_state):
            self.extensions[statement] = added

    def _kept_parts(self, value: s.Expression) -> Iterator[s.Expression]:
        parts: Sequence[s.Expression] = ()
        if (added := additions(self._program, value)) is not None:
            parts = [each.value for each in added]
        elif isinstance(value, (s.Construct, s.MapOf, s.Binary)):
            parts = operands(value)
        elif isinstance(value, s.Ternary):
            parts = value.then, value.otherwise
        else:
            yield value
        for part in parts:
            yield from self._kept_parts(part)

    def _note_changes(self, statement: s.Statement) -> None:
        program = self._program
        targets = targets_of(statement)
        changed: list[s.Expression] = []
        for target in targets:
            if isinstance(target, (s.Field, s.Index)):
                changed.append(target.base)
        if statement in self.extensions:
            changed = [*targets]
            self._altered.update(map(last_name, targets))
        if in_place := changed_in_place(program, statement):
            changed += in_place
            # A loop sees what is appended to its list, as in Python.
            if not _only_appends(program, statement):
                self._altered.update(map(last_name, in_place))
        for place in changed:
            while isinstance(place, (s.Field, s.Index)):
                self.holders.add(place)
                place = place.base
        changed += _given_for_effect(program, statement)
        for place in changed:
            if place in program.types:
                shape = program.shape(program.types[place])
                if shape.kind in _CHANGEABLE:
                    self._changed.add(self._sort_of(shape))

    def may_grow(self, items: s.Expression) -> bool:
        """Whether this list might be changed under a loop over it."""
        is_a_place = isinstance(items, (s.Name, s.Field, s.Index))
        return is_a_place and last_name(items) in self._altered

    def must_copy(self, value: s.Expression, type_: Type) -> bool:
        """Whether something of this type, taken from `value`, is kept as a copy."""
        if not self._changed:
            return False
        if value in self._program.hole_calls:
            # A helper may give back anything that it was given.
            return self.needs_copy(type_) or self._program.shape(type_).kind == "any"
        if value in self._moved:
            return False
        call = self._program.built_ins.get(value)
        if call and call.changes_first:
            # What was taken out is nobody else's, unless a loop is at it.
            holders = self._variables_under(call.arguments[:1])
            is_looped = not holders.isdisjoint(self._variables_under(self._looped))
            return is_looped and self.needs_copy(type_)
        if _is_new(self._program, value) and type_ == self._program.types[value]:
            return self._items_need_copy(type_)
        return self.needs_copy(type_)

    def _variables_under(self, values: Sequence[s.Expression]) -> set[Variable | None]:
        sources = (e for value in values for e in sources_of(self._program, value))
        return set(map(self._program.variable, sources))

    def _items_need_copy(self, type_: Type) -> bool:
        shape = self._program.shape(type_)
        return any(map(self.needs_copy, shape.items or [type_]))

    def needs_copy(self, type_: Type) -> bool:
        if not self._changed:
            return False
        if type_ not in self._known:
            self._known[type_] = self._holds_changed(type_, set())
        return self._known[type_]

    def _sort_of(self, shape: Type) -> tuple[str, str]:
        """Values of different sorts are converted, and so never one object."""
        item = self._program.shape(shape.item) if shape.items else shape
        return shape.kind, item.name or family(item)

    def _holds_changed(self, type_: Type, seen: set[str]) -> bool:
        shape = self._program.shape(type_)
        if shape.kind == "tuple":
            return any(self._holds_changed(each, seen) for each in shape.items)
        if shape.kind not in _CHANGEABLE or shape.name in seen:
            return False
        sorts = {self._sort_of(shape), (shape.kind, "any"), ("any", "any")}
        if sorts & self._changed:
            return True
        named = self._program.named.get(shape.name)
        seen.update(filter(None, [shape.name]))
        inner = named.fields.values() if named else shape.items
        return any(self._holds_changed(each, seen) for each in inner)


def _given_for_effect(program: Program, statement: s.Statement) -> list[s.Expression]:
    """A stub that is called for its effect may change what it is given."""
    if isinstance(statement, s.Evaluate) and statement.value in program.hole_calls:
        return [*filter(None, program.hole_calls[statement.value].arguments)]
    return []


def _only_appends(program: Program, statement: s.Statement) -> bool:
    if not isinstance(statement, s.Evaluate):
        return False
    call = program.built_ins.get(statement.value)
    is_alone = len(changed_in_place(program, statement)) == 1
    return is_alone and call is not None and call.name == "push"


def _is_new(program: Program, value: s.Expression) -> bool:
    """Whether evaluating it makes a list or map, whose items alone may be shared."""
    if call := program.built_ins.get(value):
        rows = call.function.overloads(len(call.arguments))
        makes_one = all(row.result.kind in ("list", "map") for row in rows)
        return makes_one and call.name not in NEVER_HOLES
    return isinstance(value, (s.Slice, s.Comprehension))


def _sliced(value: s.Expression) -> s.Expression:
    return value.base if isinstance(value, s.Slice) else value


def _binds_what_is_kept_elsewhere(statement: s.Statement) -> bool:
    """A loop's variable is the item itself, and a promise keeps its result."""
    if isinstance(statement, (s.Await, s.Case)):
        return isinstance(statement.target, s.Name)
    return isinstance(statement, s.ForEach)


def _is_same(one: s.Expression, other: s.Expression) -> bool:
    """Whether two expressions are sure to mean the same place or key."""
    if isinstance(one, s.Constant) and isinstance(other, s.Constant):
        return one.value == other.value
    if type(one) is not type(other) or not isinstance(one, (s.Name, s.Field, s.Index)):
        return False
    return last_name(one) == last_name(other) and all(
        map(_is_same, operands(one), operands(other))
    )


def _is_in(part: s.Expression, whole: s.Expression) -> bool:
    """Whether `part` is that place, or a field of it at any depth."""
    return _is_same(part, whole) or (
        isinstance(part, s.Field) and _is_in(part.base, whole)
    )
