"""Which reads a test or an assignment has shown not to be null. It needs no types."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.uses import (
    body_of,
    changed_in_place,
    evaluated_by,
    translated_routines,
    variables_written,
)
from twfgen.node import find
from twfgen.parser import syntax as s
from twfgen.parser.walk import is_null, operands, statements

Path = tuple[object, ...]
"""A variable, and then the names of fields, and keys."""
Doubts = frozenset[s.Expression | None]
"""The values that a place is null only if they are. None stands for a test that
another task may have outdated."""
Known = Mapping[Path, Doubts]

_SURE: Doubts = frozenset()
_UNSURE: Doubts = frozenset([None])
_KEYS = object()
"""The step from a map to its keys. An entry that is there may still hold null."""
_NEVER_NULL = (
    s.Construct,
    s.ListOf,
    s.MapOf,
    s.Template,
    s.Comprehension,
    s.Unary,
    s.Binary,
)


def declares_optionals(program: Program) -> bool:
    design = program.design
    if design.types or design.configs:
        return True
    given = [each.type for own in design.parameters.values() for each in own]
    results = [each for routine in design.parameters for each in routine.results]
    return any(each.optional for each in filter(None, (*given, *results)))


def find_tested(program: Program) -> None:
    filters = any(each.is_in_a_comprehension for each in program.variables.values())
    if not (filters or declares_optionals(program)):
        return
    routines = translated_routines(program)
    state = {each: _state_written(program, each) for each in routines}
    by_handlers = {
        workflow: set().union(*(state[each] for each in workflow.handlers))
        for workflow in program.design.workflows
    }
    for routine, workflow in routines.items():
        # Several calls of one handler can be running, but there is only one body.
        by_others = by_handlers[workflow] if workflow else set()
        if workflow and routine is not workflow:
            by_others = by_others | state[workflow]
        shared = _shared(program, routine, by_others)
        _Presence(program, shared).after(body_of(routine), {})
    for lifecycle in program.lifecycles.values():
        for test in lifecycle.standing_tests:
            _Presence(program, set()).read(test, {})
    program.tested.update(read for read, each in program.doubts.items() if not each)


def doubts_about(program: Program, value: s.Expression) -> Doubts:
    """A value that nothing is known of is its own doubt."""
    if value in program.doubts:
        return program.doubts[value]
    match value:
        case s.Constant() if value.value is not None:
            return _SURE
        case s.Binary(operator="??" | "or"):
            return doubts_about(program, value.right)
        case s.Binary(operator="and"):
            return frozenset([value])
        case s.Ternary(then=then, otherwise=otherwise):
            return doubts_about(program, then) | doubts_about(program, otherwise)
    is_sure = isinstance(value, _NEVER_NULL) or value in program.enum_values
    return _SURE if is_sure else frozenset([value])


def _state_written(program: Program, routine: s.Routine) -> set[Variable]:
    return {each for each in variables_written(program, routine.body) if each.is_state}


def _shared(
    program: Program, routine: s.Routine, by_others: set[Variable]
) -> set[Variable]:
    """What may change while the routine waits."""
    lines = statements(routine.body)
    blocks = tuple(each for each in lines if isinstance(each, s.AwaitAll))
    shared = by_others | variables_written(program, blocks)
    # A loop's variable is the item itself.
    loops = [each for each in lines if isinstance(each, s.ForEach)] if shared else ()
    items = (name for each in loops for name in targets_of(each))
    return shared.union(filter(None, map(program.variable, items)))


class _Presence(Paths[Known]):
    def __init__(self, program: Program, shared: set[Variable]) -> None:
        super().__init__()
        self._program, self._shared = program, shared
        self._subjects: dict[s.Statement, s.Expression] = {}
        """For each case that null cannot reach, the subject of its `switch`."""
        self._mentioning: dict[object, set[Path]] = defaultdict(set)
        """By variable, the paths ever known that begin with it, or have a key that does.
        A line then looks only at those that it concerns."""
        self._exposed: set[Path] = set()
        """Those among them that mention what is shared."""

    def _with(self, known: Known, learnt: Known) -> dict[Path, Doubts]:
        for path in learnt:
            for start, *_ in _with_keys(path):
                self._mentioning[start].add(path)
                if start in self._shared:
                    self._exposed.add(path)
        return {**known, **learnt}

    def _under(self, path: Path, known: Known) -> list[Path]:
        """What is known of a place and its parts, and of entries that it is a key of."""
        return [
            other
            for other in self._mentioning[path[0]]
            if other in known
            if any(each[: len(path)] == path for each in _with_keys(other))
        ]

    def _path(self, place: s.Expression) -> Path | None:
        match place:
            case _ if place in self._program.constants:
                return (self._program.constants[place],)
            case s.Name() if place in self._program.variables:
                return (self._program.variables[place],)
            case s.Field(base=base, name=name):
                holder = self._path(base)
                return holder and (*holder, name)
            case s.Index(base=base, index=index):
                return self._keyed(base, index)
        return None

    def _keyed(
        self, base: s.Expression, key: s.Expression, *via: object
    ) -> Path | None:
        key_path = (key.value,) if isinstance(key, s.Constant) else self._path(key)
        holder = self._path(base)
        return holder and key_path and (*holder, *via, key_path)

    def read(self, value: s.Expression, known: Known) -> None:
        """A loop's last visit knows the least, and so has the last word."""
        if path := self._path(value):
            self._program.doubts.pop(value, None)
            if path in known:
                self._program.doubts[value] = known[path]
        if isinstance(value, s.Index):
            self._program.found_entries.discard(value)
            key = self._keyed(value.base, value.index, _KEYS)
            if key and known.get(key) == _SURE:
                self._program.found_entries.add(value)
        match value:
            case s.Binary(operator="and" | "or"):
                self.read(value.left, known)
                goes_on = value.operator == "and"
                self.read(value.right, self.assume(value.left, goes_on, known))
            case s.Ternary():
                self.read(value.test, known)
                self.read(value.then, self.assume(value.test, True, known))
                self.read(value.otherwise, self.assume(value.test, False, known))
            case s.Comprehension():
                for clause in value.clauses:
                    self.read(clause.items, known)
                    for test in clause.tests:
                        self.read(test, known)
                        known = self.assume(test, True, known)
                for part in operands(value):
                    self.read(part, known)
            case _:
                for part in operands(value):
                    self.read(part, known)

    def join(self, facts: Sequence[Known]) -> Known:
        joined = dict(facts[0])
        for other in facts[1:]:
            for path, _ in joined.items() - other.items():
                if path in other:
                    joined[path] |= other[path]
                else:
                    del joined[path]
        return joined

    def evaluate(self, statement: s.Statement, known: Known) -> Known:
        program = self._program
        if isinstance(statement, s.Switch):
            self._note_cases(statement)
        elif isinstance(statement, s.Close):
            known = self.wait(known)
        for value in evaluated_by(program.design, statement):
            self.read(value, known)
        changed = changed_in_place(program, statement)
        if isinstance(statement, s.Evaluate) and statement.value in program.hole_calls:
            given = filter(None, program.hole_calls[statement.value].arguments)
            changed = [*changed, *given]
        if not changed:
            return known
        holders = set(map(program.variable, changed))
        # A map may be changed by another path than the one that was tested.
        keys = [path for path in known if _KEYS in path]
        inner = (path for path in known if path[1:] and path[0] in holders)
        return _unsure(known, (*inner, *keys))

    def wait(self, known: Known) -> Known:
        return _unsure(known, known.keys() & self._exposed)

    def bind(self, statement: s.Statement, known: Known) -> Known:
        if isinstance(statement, s.SwitchCase):
            subject = self._subjects.get(statement)
            return self._present(subject, known) if subject else known
        if isinstance(statement, (s.Await, s.Case)):
            condition = statement.target
            if isinstance(condition, s.Name):
                known = self.assume(condition, True, known)
        targets = targets_of(statement)
        for target in targets:
            for part in operands(target):
                self.read(part, known)
            is_plain = isinstance(statement, s.Assign) and not targets[1:]
            value = statement.value if isinstance(statement, s.Assign) else target
            known = self._stored(target, value if is_plain else target, known)
        return known

    def _stored(self, place: s.Expression, value: s.Expression, known: Known) -> Known:
        """A place that is given one of several results stands for that value itself."""
        path = self._path(place)
        if not isinstance(place, s.Name):
            # The same record or item may be known by another path.
            known = _unsure(known, (e for e in known if _may_overlap(e, place)))
        if path is None:
            return known
        learnt: Known = {path: frozenset([place])}
        if value is not place:
            learnt = self._copied(path, value, known)
        kept = self._with(known, learnt)
        for outdated in self._under(path, known):
            if outdated not in learnt:
                del kept[outdated]
        return kept

    def _copied(self, path: Path, value: s.Expression, known: Known) -> Known:
        """What is known of a place and its parts once it holds a value."""
        learnt = {}
        if source := self._path(value):
            for each in self._under(source, known):
                if each[: len(source)] == source:
                    learnt[*path, *each[len(source) :]] = known[each]
        if isinstance(value, s.Construct):
            for name, field in value.fields.items():
                learnt[*path, name] = doubts_about(self._program, field)
        return learnt | {path: doubts_about(self._program, value)}

    def _note_cases(self, switch: s.Switch) -> None:
        null_is_taken = False
        for case in switch.cases:
            has_only_values = case.values and all(map(self._is_a_value, case.values))
            if null_is_taken or has_only_values:
                self._subjects[case] = switch.subject
            null_is_taken |= any(map(is_null, case.values))

    def assume(self, test: s.Expression | None, holds: bool, known: Known) -> Known:
        match test:
            case None:
                return known
            case s.Unary(operator="not"):
                return self.assume(test.operand, not holds, known)
            case s.Binary(operator="and" | "or"):
                goes_on = test.operator == "and"
                after_left = self.assume(test.left, goes_on, known)
                both = self.assume(test.right, holds, after_left)
                if holds == goes_on:
                    return both
                return self.join([self.assume(test.left, holds, known), both])
            case s.Binary(operator="==" | "!="):
                are_equal = holds == (test.operator == "==")
                shows = self._is_a_value if are_equal else is_null
                for one, other in (test.left, test.right), (test.right, test.left):
                    known = self._present(one, known) if shows(other) else known
            case s.Binary(operator="in" | "not in", right=s.ListOf(items=items)):
                is_among = holds == (test.operator == "in")
                if is_among and all(map(self._is_a_value, items)):
                    known = self._present(test.left, known)
            case s.Binary(operator="in" | "not in"):
                key = self._keyed(test.right, test.left, _KEYS)
                if key and holds == (test.operator == "in"):
                    known = self._with(known, {key: _SURE})
            case s.Name() if (own := self._program.variable(test)) and own.when:
                return self.assume(own.when, holds, known)
            case _ if holds:
                known = self._present(test, known)
        # `(x ?? 0) > 5` is a test of `x`, though only the values can say what it shows.
        for each in find(s.Binary, test):
            path = self._path(each.left) if each.operator == "??" else None
            if path and path not in known:
                known = self._with(known, {path: _UNSURE})
        return known

    def _is_a_value(self, value: s.Expression) -> bool:
        """Whether null never equals it, as it does `false`."""
        if isinstance(value, s.Constant):
            return value.value is not None and value.value is not False
        return value in self._program.enum_values

    def _present(self, value: s.Expression, known: Known) -> Known:
        """If `a?.b` or `a?.f()` is there, so is `a`."""
        learnt = {}
        while True:
            if path := self._path(value):
                learnt[path] = _SURE
            if not isinstance(value, (s.Field, s.Index, s.Apply)):
                return self._with(known, learnt)
            value = value.function if isinstance(value, s.Apply) else value.base

    def together(self, block: s.AwaitAll, known: Known) -> Known | None:
        """What a branch has learnt or assigned stands once the block is over."""
        start = self.wait(known)
        ends = [self.step(branch, start) for branch in block.body]
        found = dict(start)
        learnt: dict[Path, Doubts] = {}
        for end in ends:
            if end is None:
                return None
            found = {path: found[path] for path in found if path in end}
            learnt |= {path: end[path] for path in end if end[path] != start.get(path)}
        return self.wait(found | learnt)


def _with_keys(path: Path) -> Iterator[Path]:
    """The path, and those of the keys in it."""
    yield path
    for step in path:
        if isinstance(step, tuple):
            yield from _with_keys(step)


def _may_overlap(path: Path, place: s.Expression) -> bool:
    if isinstance(place, s.Field) and place.name in path:
        return True
    return any(isinstance(step, tuple) for step in path)


def _unsure(known: Known, paths: Iterable[Path]) -> Known:
    doubted = {path: known[path] | _UNSURE for path in paths if None not in known[path]}
    return {**known, **doubted} if doubted else known
