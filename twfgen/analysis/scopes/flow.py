"""Follows one routine, and notes what each name in it refers to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.fan_outs import own_names
from twfgen.analysis.scopes.free_names import names_bound, path_of, targets_of
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.reaching_definitions import (
    Assignment,
    Origin,
    Reaching,
    merge_of,
    merged,
)
from twfgen.analysis.scopes.uses import WAITS, body_of, evaluated_by, is_endless
from twfgen.analysis.scopes.vocabulary import Vocabulary
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


class Read(NamedTuple):
    node: s.Name
    reaching: Assignment | None
    is_fresh: bool = False
    """Assigned by this routine, with no wait since."""
    is_standing: bool = False
    """In a `when` or an invariant, which may be evaluated at any time."""

    @property
    def may_be_unset(self) -> bool:
        return self.reaching is None or self.reaching.may_be_unset


class HoleUse(NamedTuple):
    """A hole as it was found: a call, or a name or prose with what was in scope."""

    node: s.Expression
    name: str
    arguments: tuple[s.Argument, ...] = ()
    in_scope: Reaching | None = None
    directive: s.Directive | None = None
    """The `when` or invariant that it stands in."""


class RoutineFlow(Paths[Reaching]):
    """`written` holds the names that the routine writes; `elsewhere`, those that its
    workflow's other routines do. Each statement is visited once."""

    def __init__(
        self,
        program: Program,
        routine: s.Routine,
        written: set[str],
        elsewhere: set[str],
    ) -> None:
        super().__init__()
        self.routine = routine
        self.assignments: list[Assignment] = []
        self.reads: list[Read] = []
        self.holes: list[HoleUse] = []
        self.configs: dict[s.Name, s.FieldDeclaration] = {}
        self.collected: dict[s.ForEach, list[tuple[Assignment, Assignment]]] = {}
        self.inherited: list[tuple[s.Name, s.Name]] = []
        """Reads of a pass's name that it may not have bound, each with one from outside."""
        parameters = program.design.parameters[routine]
        self.names = written | elsewhere | {parameter.name for parameter in parameters}
        self._program, self._elsewhere = program, elsewhere
        self._vocabulary = Vocabulary(program, routine, self.names)
        self._pauses = 0
        self._own: dict[str, s.ForEach] = {}
        self._hidden: Reaching = {}
        """What a pass reads under a name of its own, until it has bound it."""

        start = {p.name: self._assign(p.name, "parameter", p) for p in parameters}
        if self.after(body_of(routine), start) is not None:
            program.falls_through.add(routine)
        program.unreachable.update(statements([*self.cut_off]))

    @cached_property
    def _close_may_wait(self) -> bool:
        routine = self.routine
        if not isinstance(routine, s.Workflow):
            return isinstance(routine, s.Handler)
        handled = statements([line for each in routine.handlers for line in each.body])
        if any(isinstance(each, WAITS) for each in handled):
            return True
        lines = statements(routine.body) if routine.handlers else ()
        return any(e.kind == "finally" for line in lines for e in line.directives)

    def join(self, facts: Sequence[Reaching]) -> Reaching:
        return merged(facts)

    def wait(self, now: Reaching) -> Reaching:
        self._pauses += 1
        return now

    def evaluate(self, statement: s.Statement, now: Reaching) -> Reaching:
        if isinstance(statement, s.Close):
            # Its arguments are evaluated once running handlers have finished.
            self._pauses += self._close_may_wait
        if name := self._error_name(statement):
            self._program.error_names[statement] = name
        else:
            self._read(evaluated_by(self._program.design, statement), now, statement)
        return now

    def _error_name(self, statement: s.Statement) -> str | None:
        match statement:
            case s.RaiseError(arguments=[(None, s.Name() as name)]) | s.Close(
                kind="fail", arguments=[(None, s.Name() as name)]
            ) if name.name[0].isupper() and self._vocabulary.is_free(name):
                return name.name
        return None

    def stand_by(self, directive: s.Directive, test: s.Expression) -> None:
        """Reads the expression of a `when` or an invariant, apart from any path."""
        reads, holes = len(self.reads), len(self.holes)
        self._read([test], {}, None)
        self.reads[reads:] = [e._replace(is_standing=True) for e in self.reads[reads:]]
        self.holes[holes:] = [
            e._replace(directive=directive) for e in self.holes[holes:]
        ]

    def bind(self, statement: s.Statement, now: Reaching) -> Reaching:
        for target in targets_of(statement):
            if isinstance(target, s.Name):
                assignment = self._assign(target.name, _origin(statement), target)
                now = now | {target.name: assignment}
            else:
                self._read([target], now, statement)
        return now

    def _assign(
        self, name: str, origin: Origin, node: s.Name | s.Parameter | None
    ) -> Assignment:
        loop = self._own.get(name)
        assignment = Assignment(
            name, "pass" if loop else origin, node, self._pauses, loop
        )
        self.assignments.append(assignment)
        return assignment

    def _read(
        self,
        expressions: Iterable[s.Expression],
        now: Reaching,
        statement: s.Statement | None,
    ) -> None:
        program = self._program
        for_effect = statement.value if isinstance(statement, s.Evaluate) else None
        for each in expressions:
            inner = self._vocabulary.note(each, each is for_effect)
            call = program.built_ins.get(each)
            if statement and call and call.changes_first:
                changed = program.changed_in_place.setdefault(statement, [])
                changed.append(call.arguments[0])
            if inner is None:
                inner = self._read_variable_or_hole(each, now)
            if inner:
                self._read(inner, now, statement)

    def _read_variable_or_hole(
        self, value: s.Expression, now: Reaching
    ) -> Sequence[s.Expression]:
        """Gives the arguments, if it is a call."""
        if isinstance(value, s.Name) and value.name in self.names:
            self._read_name(value, now)
            return ()
        if isinstance(value, s.Apply):
            self.holes.append(use := _hole_called(value, self._vocabulary))
            return [argument for _, argument in use.arguments]
        config = self._vocabulary.declared_value(value)
        in_workflow = isinstance(self.routine, (s.Workflow, s.Handler))
        if isinstance(value, s.Name) and config and in_workflow:
            self.configs[value] = config
        else:
            name = value.text if isinstance(value, s.Prose) else str(path_of(value))
            self.holes.append(HoleUse(value, name, in_scope=now))
        return ()

    def _read_name(self, name: s.Name, now: Reaching) -> None:
        own, outer = now.get(name.name), self._hidden.get(name.name)
        found = own or outer
        is_fresh = found is not None and found.pauses == self._pauses
        # A signal that comes with the start is handled after the body's opening.
        is_opening = not self._pauses and isinstance(self.routine, s.Workflow)
        self.reads.append(Read(name, found, is_fresh and not is_opening))
        lives_outside = outer or name.name in self._elsewhere
        if name.name in self._own and own and own.may_be_unset and lives_outside:
            outside = s.Name(name.at, name.name)
            self.reads.append(Read(outside, outer))
            self.inherited.append((name, outside))

    def loop(self, loop: s.Loop | s.ForEach, now: Reaching) -> Reaching | None:
        if isinstance(loop, s.ForEach):
            self.evaluate(loop, now)
        heads = _heads(names_bound((loop,)), now)
        self._pauses += 1
        start = now | heads
        if isinstance(loop, s.Loop):
            self.evaluate(loop, start)
        exits = self.one_pass(loop.body, self.bind(loop, start))
        _close_cycle(heads, exits.rounds)
        self._pauses += 1
        return self.meet(*exits.breaks, None if is_endless(loop) else start)

    def together(self, block: s.AwaitAll, now: Reaching) -> Reaching | None:
        start, ends = self._interleave(block, now, may_lose=False)
        # A lone branch is written in line, where Python too sees whether it ends.
        is_alone = sum(not isinstance(each, s.Pass) for each in block.body) == 1
        if is_alone and len(ends) < len(block.body):
            return None
        changed: Reaching = {}
        for end in ends:
            for name, last in end.items():
                if last is not start.get(name):
                    other = changed.get(name)
                    changed[name] = merge_of(name, [other, last]) if other else last
        return start | changed

    def contend(self, block: s.AwaitAll, now: Reaching) -> Reaching:
        start, ends = self._interleave(block, now, may_lose=True)
        return merged([start, *ends])

    def _interleave(
        self, block: s.AwaitAll, now: Reaching, may_lose: bool
    ) -> tuple[Reaching, list[Reaching]]:
        """What every branch starts from, and what each has if it reaches its end."""

        def is_new(name: str) -> bool:
            earlier = now.get(name) or self._hidden.get(name)
            return not (name in self._elsewhere or (earlier and earlier.is_ever_set))

        own = {
            branch: own_names(branch, is_new) if isinstance(branch, s.ForEach) else {}
            for branch in block.body
        }
        shared = (n for each in own for n in names_bound((each,)) if n not in own[each])
        heads = _heads(shared, now)
        start, ends, made = now | heads, [], []
        readers: dict[str, set[s.Statement]] = defaultdict(set)
        for branch in block.body:
            self._pauses += 1
            assignments, reads = len(self.assignments), len(self.reads)
            if isinstance(branch, s.ForEach):
                ends.append(self._fan_out(branch, own[branch], start))
            elif (end := self.step(branch, start)) is not None:
                ends.append(end)
            made += [(branch, each) for each in self.assignments[assignments:]]
            for read in self.reads[reads:]:
                readers[read.node.name].add(branch)
        _close_cycle(heads, ends)
        # Another branch, or the winner of the race, may look while one is half done.
        for branch, each in made:
            is_shared = each.name in heads and each.pass_of is self._own.get(each.name)
            if is_shared and (may_lose or readers[each.name] - {branch}):
                heads[each.name].merged.append(each)
        self._pauses += 1
        return start, ends

    def _fan_out(
        self, loop: s.ForEach, own: dict[str, bool], now: Reaching
    ) -> Reaching:
        self.evaluate(loop, now)
        outer = self._own, self._hidden
        self._own = self._own | dict.fromkeys(own, loop)
        self._hidden = self._hidden | {name: now[name] for name in own if name in now}
        heads = _heads(
            (name for name in names_bound(loop.body) if name not in own), now
        )
        self._pauses += 1
        start = {name: each for name, each in now.items() if name not in own} | heads
        exits = self.one_pass(loop.body, self.bind(loop, start))
        if exits.falls_through:
            self._program.falls_through.add(loop)
        end = self.meet(*exits.breaks, *exits.rounds) or {}
        _close_cycle(heads, [end])
        self._own, self._hidden = outer
        collected = (name for name in own if own[name] and name in end)
        lists = {name: self._assign(name, "bound", None) for name in collected}
        for listed in lists.values():
            # A later fan-out may use the name afresh.
            listed.is_ever_set = False
        self.collected[loop] = [(end[name], lists[name]) for name in lists]
        return now | heads | lists


def _heads(names: Iterable[str], now: Reaching) -> Reaching:
    """Merges for the head of a block that may see its own assignments."""
    return {name: merge_of(name, [now.get(name)]) for name in names}


def _close_cycle(heads: Reaching, ends: Sequence[Reaching]) -> None:
    for name, head in heads.items():
        head.merged += (end[name] for end in ends if name in end)


def _origin(statement: s.Statement) -> Origin:
    match statement:
        case s.Await() | s.Case() | s.Assign(value=s.Construct()):
            return "bound"
        case s.Promise():
            return "promise"
    return "loop" if isinstance(statement, s.ForEach) else "plain"


def _hole_called(call: s.Apply, vocabulary: Vocabulary) -> HoleUse:
    """`db.load(x)` is a function, unless `db` is a value; then that is passed too."""
    function, path = call.function, path_of(call.function)
    is_a_method = isinstance(function, s.Field) and not vocabulary.is_free(
        function.base
    )
    if path and not is_a_method:
        return HoleUse(call, path, call.arguments)
    name, receiver = "call", function
    if isinstance(function, s.Field):
        name, receiver = function.name, function.base
    return HoleUse(call, name, (s.Argument(None, receiver), *call.arguments))
