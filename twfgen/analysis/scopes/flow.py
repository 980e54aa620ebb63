"""Follows one routine, and notes what each name in it refers to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twfgen.analysis.program import BuiltInCall, Program
from twfgen.analysis.scopes.fan_outs import own_names
from twfgen.analysis.scopes.free_names import built_in, names_bound, path_of, targets_of
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.reaching_definitions import (
    Assignment,
    Origin,
    Reaching,
    merge_of,
    merged,
)
from twfgen.analysis.scopes.uses import WAITS, body_of, evaluated_by, is_endless
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, root, statements


class Read(NamedTuple):
    node: s.Name
    reaching: Assignment | None
    is_fresh: bool = False
    """Assigned by this routine, with no wait since."""

    @property
    def may_be_unset(self) -> bool:
        return self.reaching is None or self.reaching.may_be_unset


class HoleUse(NamedTuple):
    """A hole as it was found: a call, or a name or prose with what was in scope."""

    node: s.Expression
    name: str
    arguments: tuple[s.Argument, ...] = ()
    in_scope: Reaching | None = None


class Flow(Paths[Reaching]):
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
        self.collected: dict[s.ForEach, list[tuple[Assignment, Assignment]]] = {}
        self.inherited: list[tuple[s.Name, s.Name]] = []
        """Reads of a pass's name that it may not have bound, each with one from outside."""
        parameters = program.design.parameters[routine]
        self.names = written | elsewhere | {parameter.name for parameter in parameters}
        self._program, self._elsewhere = program, elsewhere
        self._pauses = 0
        self._own: dict[str, s.ForEach] = {}
        self._hidden: Reaching = {}
        """What a pass reads under a name of its own, until it has bound it."""

        start = {p.name: self._assign(p.name, "parameter", p) for p in parameters}
        if self.after(body_of(routine), start) is not None:
            program.falls_through.add(routine)
        program.unreachable.update(statements([*self.cut_off]))

    def join(self, facts: Sequence[Reaching]) -> Reaching:
        return merged(facts)

    def wait(self, now: Reaching) -> Reaching:
        self._pauses += 1
        return now

    def evaluate(self, statement: s.Statement, now: Reaching) -> Reaching:
        if isinstance(statement, s.Close):
            # Its arguments are evaluated once running handlers have finished.
            self._pauses += _close_may_wait(self.routine)
        self._read(evaluated_by(self._program.design, statement), now)
        if isinstance(statement, s.Evaluate):
            calls = self._program.built_ins
            match calls.get(statement.value):
                case ("append", arguments) if isinstance(root(arguments[0]), s.Name):
                    calls[statement.value] = BuiltInCall("push", arguments)
        return now

    def bind(self, statement: s.Statement, now: Reaching) -> Reaching:
        for target in targets_of(statement):
            if isinstance(target, s.Name):
                assignment = self._assign(target.name, _origin(statement), target)
                now = now | {target.name: assignment}
            else:
                self._read([target], now)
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

    def _read(self, expressions: Iterable[s.Expression], now: Reaching) -> None:
        in_workflow = isinstance(self.routine, (s.Workflow, s.Handler))
        for each in expressions:
            if isinstance(each, s.Name) and each.name in self.names:
                self._read_name(each, now)
            elif isinstance(each, (s.Name, s.Prose)):
                name = each.name if isinstance(each, s.Name) else each.text
                self.holes.append(HoleUse(each, name, in_scope=now))
            elif known := built_in(each, self.names, in_workflow):
                self._program.built_ins[each] = known
                self._read(known.arguments, now)
            elif isinstance(each, s.Apply):
                self.holes.append(use := _hole_called(each, self.names))
                self._read((value for _, value in use.arguments), now)
            elif not isinstance(each, s.Constant):
                self._read(operands(each), now)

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
        for name, last in (pair for end in ends for pair in end.items()):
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


def _close_may_wait(routine: s.Routine) -> bool:
    if not isinstance(routine, s.Workflow):
        return isinstance(routine, s.Handler)
    lines = (line for each in routine.handlers for line in statements(each.body))
    return any(isinstance(each, WAITS) for each in lines)


def _hole_called(call: s.Apply, assigned: set[str]) -> HoleUse:
    """`db.load(x)` is a function, unless `db` is a value; then that is passed too."""
    function, path = call.function, path_of(call.function)
    is_free = path is not None and path.partition(".")[0] not in assigned
    if path and (is_free or isinstance(function, s.Name)):
        return HoleUse(call, path, call.arguments)
    name, receiver = "call", function
    if isinstance(function, s.Field):
        name, receiver = function.name, function.base
    return HoleUse(call, name, (s.Argument(None, receiver), *call.arguments))
