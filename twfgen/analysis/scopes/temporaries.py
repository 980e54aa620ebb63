"""Gives a branch of `await all` its own copy of each name that it keeps across a wait.

The passes before this one take such a name for one variable, which settles its type.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from twfgen.analysis.program import Collected, Program, Snapshot, Variable
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.uses import (
    WAITS,
    mentions_in,
    names_in,
    names_read,
    reachable,
    written_by,
)
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, root, statements


class _Branch(NamedTuple):
    statement: s.Statement
    block: s.AwaitAll
    rivals: Sequence[s.Statement]
    """The other branches that run at the same time."""
    around: s.Statement | None
    """The branch of an outer block that this one is in."""

    @property
    def body(self) -> s.Block:
        is_fan_out = isinstance(self.statement, s.ForEach)
        return blocks(self.statement)[0] if is_fan_out else (self.statement,)


def find_temporaries(program: Program, workflow: s.Workflow) -> None:
    for routine in workflow.routines:
        level = list(_branches(program, routine.body, None))
        # Outer blocks go first, so that an inner one finds its surroundings settled.
        while level:
            for branch in level:
                _keep_from_handlers(program, branch)
            _separate(program, workflow, routine, level)
            level = [e for b in level for e in _branches(program, b.body, b.statement)]


def _branches(
    program: Program, block: s.Block, around: s.Statement | None
) -> Iterator[_Branch]:
    """The branches of the outermost `await all`s in a block."""
    pending = list(reversed(block))
    while pending:
        statement = pending.pop()
        if statement in program.unreachable:
            continue
        together: list[s.AwaitAll] = []
        if isinstance(statement, s.AwaitAll):
            together = [statement]
        elif isinstance(statement, s.AwaitOne):
            targets = (case.target for case in statement.cases)
            together = [each for each in targets if isinstance(each, s.AwaitAll)]
            pending += (each for case in statement.cases for each in case.body)
        else:
            pending += (each for inner in blocks(statement) for each in inner)
        every = [branch for each in together for branch in each.body]
        for each in together:
            for branch in each.body:
                rivals = [other for other in every if other is not branch]
                yield _Branch(branch, each, rivals, around)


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
        if listed.is_state and len(branch.block.body) > 1:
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
    opening = workflow.state if routine is workflow else ()
    elsewhere = mentions_in(program, (*opening, *routine.body))
    outside = {program.variables[name] for name in elsewhere if name not in private}
    for collected in program.fan_outs.values():
        outside.update(variable for pair in collected for variable in pair)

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
    if any(variable.name == e.name for e in mentions_in(program, tuple(branch.rivals))):
        return True
    if not variable.is_state:
        return False
    # Several calls of one handler can be running.
    others = workflow.handlers if routine is workflow else workflow.routines
    setters = [each for each in others if variable in _changed(program, each.body)]
    # A branch that waits for a handler means to see what the handler did.
    return bool(setters) and not any(_awaits(program, branch, e) for e in setters)


def _conditions(workflow: s.Workflow) -> set[str]:
    bodies = (workflow.state, workflow.body, *(h.body for h in workflow.handlers))
    declared = (each for body in bodies for each in statements(body))
    return {each.name.name for each in declared if isinstance(each, s.DeclareCondition)}


def _changed(program: Program, block: s.Block) -> set[Variable]:
    places = (root(place) for each in statements(block) for place in written_by(each))
    variables = (program.variables[name] for name in names_in(program, places))
    return {one for each in variables for one in (each, each.stands_for or each)}


def _awaits(program: Program, branch: _Branch, routine: s.Routine) -> bool:
    for wait in reachable(program, branch.body):
        target = wait.target if isinstance(wait, (s.Await, s.Case, s.Promise)) else None
        if isinstance(target, s.Arrival):
            if program.design.arrivals[target] is routine:
                return True
        elif isinstance(target, s.Name) and (
            program.variables[target] in _changed(program, routine.body)
        ):
            return True
    return False


class _Point(NamedTuple):
    """What a branch has set, at some point in it."""

    surely: frozenset[Variable] = frozenset()
    maybe: frozenset[Variable] = frozenset()
    before_a_wait: frozenset[Variable] = frozenset()

    def after_setting(self, variables: frozenset[Variable]) -> "_Point":
        surely, maybe, stale = self
        return _Point(surely | variables, maybe | variables, stale - variables)

    def after_a_wait(self) -> "_Point":
        return self._replace(before_a_wait=self.maybe)


def _joined(points: Iterable[_Point]) -> _Point:
    surely, maybe, stale = zip(*points, strict=True)
    return _Point(
        frozenset.intersection(*surely),
        frozenset.union(*maybe),
        frozenset.union(*stale),
    )


class _Lifetimes:
    """Follows one branch, to see which variables it sets, waits, and then reads."""

    def __init__(self, program: Program, body: s.Block) -> None:
        self._program = program
        self.kept_across_a_wait: dict[Variable, None] = {}
        self.read_unset: set[Variable] = set()
        self._block(body, _Point())

    def _read(self, statement: s.Statement, point: _Point) -> None:
        for name in names_read(self._program, statement):
            variable = self._program.variables[name]
            if variable in point.before_a_wait:
                self.kept_across_a_wait[variable] = None
            if variable not in point.surely:
                self.read_unset.add(variable)

    def _set_by(self, statement: s.Statement) -> frozenset[Variable]:
        """`total += n` adds to what others have added, and does not count."""
        program = self._program
        targets = (p for p in targets_of(statement) if isinstance(p, s.Name))
        variables = {program.variables[name] for name in names_in(program, targets)}
        if isinstance(statement, s.Assign):
            read = names_in(program, [statement.value])
            variables -= {program.variables[name] for name in read}
        return frozenset(variables)

    def _block(self, block: s.Block, point: _Point) -> _Point:
        for statement in block:
            if statement not in self._program.unreachable:
                point = self._statement(statement, point)
        return point

    def _statement(self, statement: s.Statement, point: _Point) -> _Point:
        if isinstance(statement, s.Loop | s.ForEach | s.AwaitAll):
            return self._repeated(statement, point)
        self._read(statement, point)
        match statement:
            case s.If() | s.SwitchCase():
                return _joined(self._block(arm, point) for arm in blocks(statement))
            case s.Switch():
                ends = [self._statement(case, point) for case in statement.cases]
                return _joined([*ends, point] if statement.cases[-1].values else ends)
            case s.AwaitOne():
                return self._race(statement, point)
            case s.Await() | s.Send() | s.Promise():
                point = point.after_a_wait()
        assert not blocks(statement), "a statement with blocks needs a case above"
        return self._bound(statement, point)

    def _bound(self, statement: s.Statement, point: _Point) -> _Point:
        """`-> item.result` reads `item` once the wait is over."""
        for place in targets_of(statement):
            if not isinstance(place, s.Name):
                for name in names_in(self._program, [place]):
                    if self._program.variables[name] in point.before_a_wait:
                        self.kept_across_a_wait[self._program.variables[name]] = None
        return point.after_setting(self._set_by(statement))

    def _race(self, race: s.AwaitOne, point: _Point) -> _Point:
        for case in race.cases:
            self._read(case, point)
            if isinstance(case.target, s.AwaitAll):
                # A block that loses may have set nothing.
                after = self._repeated(case.target, point)
                point = after._replace(surely=point.surely)
        point = point.after_a_wait()
        return _joined(self._block(c.body, self._bound(c, point)) for c in race.cases)

    def _repeated(self, block: s.Loop | s.ForEach | s.AwaitAll, at: _Point) -> _Point:
        """Any part of a loop, or of an inner block, may come after any other."""
        inner = list(reachable(self._program, (block,)))
        if isinstance(block, s.ForEach):
            self._read(block, at)
        point = at._replace(maybe=at.maybe.union(*map(self._set_by, inner)))
        if any(isinstance(each, (*WAITS, s.Promise)) for each in inner):
            point = point.after_a_wait()
        if isinstance(block, s.AwaitAll):
            ends = [self._statement(branch, point).surely for branch in block.body]
            return point._replace(surely=point.surely.union(*ends))
        if isinstance(block, s.Loop):
            self._read(block, point)
        self._block(block.body, point.after_setting(self._set_by(block)))
        return point
