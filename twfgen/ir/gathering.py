"""Which branches of `await all` are evaluated before any branch starts.

It decides the order of their compensations, so generated code and its tests must agree.
"""

from collections import Counter

from twfgen.ir import expressions as e
from twfgen.ir import statements as s
from twfgen.ir.effects import effects_of
from twfgen.node import find

_MOST_TYPED_BY_GATHER = 6


def is_kept(binding: s.Binding) -> bool:
    """Whether anything can see what is bound."""
    place = binding.place
    return isinstance(place, e.Part) or place.var.is_read or place.var.is_state


def working_branches(block: s.Parallel) -> list[s.Branch]:
    return [
        branch
        for branch in block.branches
        if not all(isinstance(each, s.Remark) for each in branch.scope.body)
    ]


def lone_waits(block: s.Parallel, may_lose: bool) -> dict[s.Branch, s.Wait]:
    """The branches that need no function, since each is one argument of `gather`."""
    branches = working_branches(block)
    used = ({v.name for v in x.reads | x.stores} for x in map(effects_of, branches))
    users = Counter(name for names in used for name in names)
    may_bind = len(branches) <= _MOST_TYPED_BY_GATHER and not may_lose

    def can_wait_for_the_rest(binding: s.Binding) -> bool:
        """Whether nothing would miss a result that is bound after the whole block."""
        match binding:
            case s.Binding(e.Load(var=var), e.Received(position=None)) if may_bind:
                return not var.is_state and users[var.name] == 1
        return False

    found = {}
    changed: set[e.Var | None] = set()
    for branch in branches:
        match branch.scope.body:
            case [s.Wait(catch=None) as wait] if (
                not branch.scope.variables
                and all(map(can_wait_for_the_rest, filter(is_kept, wait.bindings)))
                # An argument of `gather` is evaluated before the branches above it start.
                and changed.isdisjoint(effects_of(wait.target).reads)
            ):
                found[branch] = wait
            case _:
                changed |= _changed_at_once(branch)
    return found


def registering_first(block: s.Parallel, may_lose: bool) -> list[s.Branch]:
    """The lone waits whose compensations are registered ahead of other branches'."""
    undone = [
        branch
        for branch in block.branches
        if any(call.compensations for call in find(s.Invocation, branch.scope))
    ]
    if block.limit or len(undone) < 2:
        return []
    return [branch for branch in lone_waits(block, may_lose) if branch in undone]


def _changed_at_once(branch: s.Branch) -> set[e.Var | None]:
    """What the branch can set or change before any other has started."""
    changed: set[e.Var | None] = set()
    for statement in branch.scope.body:
        effects = effects_of(statement)
        if not isinstance(statement, s.Wait):
            changed.update(effects.stores, map(e.root_of, effects.changes))
        if effects.waits:
            break
    return changed
