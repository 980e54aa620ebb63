"""Gives a branch of `await all` its own copy of each name that it keeps across a wait.

The passes before this one take such a name for one variable, which settles its type.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from twfgen.analysis.program import Collected, Program, Snapshot, Variable
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.uses import (
    body_of,
    mentions_in,
    names_in,
    names_read,
    reachable,
    variables_set,
    variables_written,
    wait_targets,
)
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


class _Branch(NamedTuple):
    statement: s.Statement
    block: s.AwaitAll
    rivals: s.Block
    """The other branches that run at the same time."""
    around: s.Statement | None
    """The branch of an outer block that this one is in."""
    may_lose: bool
    """Its block, or one around that, is a case of a race."""

    @property
    def body(self) -> s.Block:
        line = self.statement
        return line.body if isinstance(line, s.ForEach) else (line,)


def find_temporaries(program: Program, workflow: s.Workflow) -> None:
    for routine in workflow.routines:
        level = list(_branches(program, routine.body, None))
        # Outer blocks go first, so that an inner one finds its surroundings settled.
        while level:
            for branch in level:
                _keep_from_handlers(program, branch)
            _separate(program, workflow, routine, level)
            level = [e for b in level for e in _branches(program, b.body, b)]


def _branches(
    program: Program, block: s.Block, outer: _Branch | None
) -> Iterator[_Branch]:
    """The branches of the outermost `await all`s in a block."""
    around, is_in_a_race = (outer.statement, outer.may_lose) if outer else (None, False)
    inner: set[s.Statement] = set()
    for statement in reachable(program, block):
        if statement in inner or not isinstance(statement, (s.AwaitAll, s.AwaitOne)):
            continue
        started = statement, *wait_targets(statement)
        together = [each for each in started if isinstance(each, s.AwaitAll)]
        inner.update(statements(together))
        every = [branch for each in together for branch in each.body]
        may_lose = is_in_a_race or isinstance(statement, s.AwaitOne)
        for each in together:
            for branch in each.body:
                rivals = tuple(other for other in every if other is not branch)
                yield _Branch(branch, each, rivals, around, may_lose)


def _keep_from_handlers(program: Program, branch: _Branch) -> None:
    """A fan-out reads state as its block began, and stores its lists as that ends."""
    loop = branch.statement
    if not isinstance(loop, s.ForEach):
        return
    mentioned = {e: program.variables[e] for e in mentions_in(program, loop.body)}
    bound = {each.name for each in mentioned.values() if each.pass_of is loop}
    changed = _changed(program, loop.body)
    for name, variable in mentioned.items():
        first = variable.starts_as if variable.pass_of is loop else None
        if first and first.is_state:
            variable.starts_as = _snapshot(program, branch, first)
        elif variable.is_state and variable.name in bound and variable not in changed:
            program.variables[name] = _snapshot(program, branch, variable)
    collected = list(program.fan_outs[loop])
    for position, (each, listed) in enumerate(collected):
        # Only a handler, or a lost race, could show that a list was stored early.
        if (listed.is_state or branch.may_lose) and len(branch.block.body) > 1:
            held = _like(program, listed, branch.around)
            held.shows_in, held.is_read, held.read_unassigned = listed, True, True
            collected[position] = Collected(each, held)
    program.fan_outs[loop] = tuple(collected)


def _snapshot(program: Program, branch: _Branch, shared: Variable) -> Variable:
    """A variable for the value that `shared` has when the branch's block begins."""
    snapshots = program.snapshots.setdefault(branch.block, [])
    for before, original in snapshots:
        if original is shared:
            return before
    before = _like(program, shared, branch.around)
    before.name, before.is_read = f"{shared.name}_before", True
    snapshots.append(Snapshot(before, shared))
    return before


def _separate(
    program: Program, workflow: s.Workflow, routine: s.Routine, level: list[_Branch]
) -> None:
    lifetimes = {each.statement: _Lifetimes(program, each.body) for each in level}
    temporaries = {
        branch.statement: [
            variable
            for variable in lifetimes[branch.statement].kept_across_a_wait
            if _is_contested(program, workflow, routine, branch, variable)
        ]
        for branch in level
    }
    found = []
    for branch in level:
        read_unset = lifetimes[branch.statement].read_unset
        # A branch that only reads another's temporary has the value from before it.
        others = (each for rival in branch.rivals for each in temporaries[rival])
        only_read = read_unset - _changed(program, branch.body)
        wanted = [
            *temporaries[branch.statement],
            *filter(only_read.__contains__, others),
        ]
        for variable in dict.fromkeys(wanted):
            mentions = mentions_in(program, branch.body)
            names = [name for name in mentions if program.variables[name] is variable]
            found.append((branch, variable, names, variable in read_unset))
    if not found:
        return
    private = {name for _, _, names, _ in found for name in names}
    elsewhere = mentions_in(program, body_of(routine))
    outside = {program.variables[name] for name in elsewhere if name not in private}
    for loop in (line for each in workflow.routines for line in statements(each.body)):
        if isinstance(loop, s.ForEach):
            outside.update(*program.fan_outs.get(loop, ()))

    for branch, shared, names, is_read_unset in found:
        own = _like(program, shared, branch.statement)
        program.variables.update(dict.fromkeys(names, own))
        is_linked = shared.parameter or shared.starts_as or shared.shows_in
        if not (shared.is_state or is_linked or shared in outside):
            own.read_unassigned = is_read_unset
            continue
        own.shows_in = shared
        if is_read_unset:
            own.starts_as = _snapshot(program, branch, shared)


def _like(program: Program, shared: Variable, owner: s.Statement | None) -> Variable:
    variable = replace(
        shared,
        is_state=False,
        parameter=None,
        pass_of=owner,
        read_unassigned=False,
        starts_as=None,
        shows_in=None,
        stands_for=shared.stands_for or shared,
    )
    program.types[variable] = program.types[shared]
    if owner:
        program.own_scopes.add(owner)
    return variable


def _is_contested(
    program: Program,
    workflow: s.Workflow,
    routine: s.Routine,
    branch: _Branch,
    variable: Variable,
) -> bool:
    """Whether anything else could use the name while the branch waits."""
    # A pass within the branch has its own already, and must keep it.
    is_own = any(variable.pass_of is e for e in statements((branch.statement,)))
    if is_own or variable.name in _conditions(workflow):
        return False
    if isinstance(branch.statement, s.ForEach):
        return True
    if any(variable.name == e.name for e in mentions_in(program, branch.rivals)):
        return True
    if not variable.is_state:
        return False
    # Several calls of one handler can be running.
    others = workflow.handlers if routine is workflow else workflow.routines
    setters = [each for each in others if variable in _changed(program, each.body)]
    # A branch that waits for a handler means to see what the handler did.
    return bool(setters) and not any(_awaits(program, branch, e) for e in setters)


def _conditions(workflow: s.Workflow) -> set[str]:
    lines = (line for each in workflow.routines for line in statements(body_of(each)))
    return {each.name.name for each in lines if isinstance(each, s.DeclareCondition)}


def _changed(program: Program, block: s.Block) -> set[Variable]:
    variables = variables_written(program, block)
    return {one for each in variables for one in (each, each.stands_for or each)}


def _awaits(program: Program, branch: _Branch, routine: s.Routine) -> bool:
    for wait in reachable(program, branch.body):
        target = wait.target if isinstance(wait, s.Wait) else None
        if isinstance(target, s.Arrival):
            if program.design.arrivals[target] is routine:
                return True
        elif isinstance(target, s.Name) and (
            program.mentioned(target) & _changed(program, routine.body)
        ):
            return True
    return False


class _Point(NamedTuple):
    """What a branch has set, at some point in it."""

    surely: set[Variable]
    maybe: set[Variable]
    before_a_wait: set[Variable]


class _Lifetimes(Paths[_Point]):
    """Follows one branch, to see which variables it sets, waits, and then reads."""

    def __init__(self, program: Program, body: s.Block) -> None:
        super().__init__()
        self._program = program
        self.kept_across_a_wait: dict[Variable, None] = {}
        self.read_unset: set[Variable] = set()
        self.one_pass(body, _Point(set(), set(), set()))

    def _read(self, names: Iterable[s.Name], point: _Point) -> None:
        for variable in (self._program.variables[name] for name in names):
            if variable in point.before_a_wait:
                self.kept_across_a_wait[variable] = None
            if variable not in point.surely:
                self.read_unset.add(variable)

    def _set_by(self, statement: s.Statement) -> set[Variable]:
        """`total += n` adds to what others have added, and does not count."""
        program = self._program
        value = statement.value if isinstance(statement, s.Assign) else None
        read = {program.variables[name] for name in names_in(program, [value])}
        return variables_set(program, statement) - read

    def join(self, points: Sequence[_Point]) -> _Point:
        surely, maybe, stale = zip(*points, strict=True)
        return _Point(set.intersection(*surely), set.union(*maybe), set.union(*stale))

    def evaluate(self, statement: s.Statement, point: _Point) -> _Point:
        self._read(names_read(self._program, statement), point)
        return point

    def wait(self, point: _Point) -> _Point:
        return point._replace(before_a_wait=point.maybe)

    def bind(self, statement: s.Statement, point: _Point) -> _Point:
        """`-> item.result` reads `item` once the wait is over."""
        parts = (each for each in targets_of(statement) if not isinstance(each, s.Name))
        self._read(names_in(self._program, parts), point)
        new = self._set_by(statement)
        return _Point(point.surely | new, point.maybe | new, point.before_a_wait - new)

    def together(self, block: s.AwaitAll, point: _Point) -> _Point:
        """A branch or pass of an inner block may come after any other."""
        sets = {
            branch: set().union(*map(self._set_by, reachable(self._program, (branch,))))
            for branch in block.body
        }
        setters = Counter(variable for each in sets.values() for variable in each)
        after = self.wait(point._replace(maybe=point.maybe.union(setters)))
        surely = set(point.surely)
        for branch, own in sets.items():
            start = after
            if not isinstance(branch, s.ForEach):
                alone = {each for each in own if setters[each] == 1} - point.maybe
                start = self.wait(after._replace(maybe=after.maybe - alone))
            surely |= (self.step(branch, start) or start).surely
        return after._replace(surely=surely)
