"""Rewrites a function so that it checks each value for null once.

A value that a test has shown to be present loses its checks, but only where mypy sees
that too. One that would be checked again and again is put in a local first.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from twfgen import ir
from twfgen.emit.python.bodies.checked_paths import CheckedPaths, Path

_HOLDS_FIELDS = ("record", "alias", "any", "list", "map")
_PARTLY_EVALUATED = ir.Logical, ir.Conditional, ir.IfPresent, ir.Collect, ir.Clause
_NEVER_NULL = (
    *(ir.Const, ir.Named, ir.MakeRecord, ir.MakeMap, ir.MakeList, ir.Collect),
    *(ir.Format, ir.Check, ir.OrEmpty, ir.Arithmetic, ir.Negate, ir.CallBuiltIn),
)
"""Unless their type says so."""


class _Present(NamedTuple):
    """`local` holds the value. Without one, mypy has narrowed it under `spelling`."""

    spelling: Path | None
    local: ir.Var | None = None
    first_check: ir.Check | None = None


Known = Mapping[Path, _Present]


def checked_once(
    system: ir.System,
    scope: ir.Scope,
    signature: ir.Signature,
    stored: set[ir.Var],
    is_plain: Callable[[ir.Part], bool],
) -> ir.Scope:
    """`stored` has all that the scope assigns, and `is_plain` says whether a field is
    read as a bare attribute."""
    checks = CheckedPaths(scope, is_plain)
    if not checks.holders:
        return scope
    parameters = {each.var for each in signature.parameters}
    loops = (e for e in ir.walk(scope) if isinstance(e, (ir.Iterate, ir.FanOut)))
    items = ir.effects_of(*(each for loop in loops for each in loop.bindings)).stores
    own, fixed = scope.variables | parameters, parameters - stored
    rewriter = partial(_Rewriter, system, checks, own, fixed, items)
    # A local would make a function of such a branch, which would then register later.
    blocks = ir.find(ir.Parallel, scope)
    first = (e for block in blocks for e in ir.registering_first(block, may_lose=False))
    # A trial with a local for all that is checked twice shows which are worth having.
    trial = rewriter(checks.repeated().difference(ir.walk(*first)))
    body, _ = trial.block(scope.body, {})
    worthwhile = {check for check in trial.kept if trial.uses[check] > 1}
    if worthwhile != trial.kept:
        body, _ = rewriter(worthwhile).block(scope.body, {})
    return ir.Scope(scope.variables, scope.first_values, body)


def _evaluated_first(statement: ir.Statement) -> list[ir.Node]:
    match statement:
        case ir.Wait() | ir.Launch():
            return [statement.target]
        case ir.IfElse():
            return [*statement.arms[0].tests]
        case ir.Store() | ir.Extend() | ir.Discard() | ir.Leave() | ir.SendSignal():
            return ir.children(statement)
        case ir.Raise() | ir.Upsert():
            return ir.children(statement)
        case ir.End(interrupts=False):
            return [statement.outcome]
        case ir.Unpack(value=head) | ir.Match(subject=head) | ir.Iterate(items=head):
            return [head]
    return []


class _Rewriter:
    def __init__(
        self,
        system: ir.System,
        checks: CheckedPaths,
        own: frozenset[ir.Var],
        fixed: set[ir.Var],
        items: set[ir.Var],
        deserving: Container[ir.Node],
    ) -> None:
        """`fixed` are the parameters that nothing assigns, and `items` are loops'.
        `deserving` are the checks whose values may be put in a local."""
        self._system, self._own, self._fixed, self._items = system, own, fixed, items
        self._checks, self._path, self._deserving = checks, checks.path, deserving
        self._locals: dict[Path, ir.Var] = {}
        self.kept: set[ir.Check] = set()
        """The checks whose values were put in one."""
        self.uses: Counter[ir.Check | None] = Counter()

    def _always_checked(self, *nodes: ir.Node) -> Iterator[ir.Check]:
        """The null checks that evaluating these is sure to make, in their order."""
        for node in filter(self._checks.holders.__contains__, nodes):
            if isinstance(node, _PARTLY_EVALUATED):
                yield from self._always_checked(ir.children(node)[0])
            elif not isinstance(node, (ir.Until, ir.Named)):
                yield from self._always_checked(*ir.children(node))
            if isinstance(node, ir.Check) and node.that == "present":
                yield node

    def _rewritten(self, node: Any, known: Known) -> Any:
        if node not in self._checks.holders:
            return node
        match node:
            case ir.Check(that="present") | ir.OrEmpty():
                return self._check(node, known)
            case ir.Named() | ir.Until():
                return node
            case ir.Conditional():
                test = self._rewritten(node.test, known)
                then, otherwise = (
                    self._rewritten(side, self._learnt(node.test, test, holds, known))
                    for side, holds in ((node.then, True), (node.otherwise, False))
                )
                return ir.Conditional(node.type, test, then, otherwise)
            case ir.Collect():
                return self._comprehension(node, known)
            case ir.Logical():
                left = self._rewritten(node.left, known)
                known = self._learnt(node.left, left, node.operator == "and", known)
                right = self._rewritten(node.right, known)
                return replace(node, left=left, right=right)
        return ir.rebuilt(node, lambda child: self._rewritten(child, known))

    def _check(self, check: ir.Check | ir.OrEmpty, known: Known) -> ir.Expression:
        found = known.get(self._path(check.value, past_checks=True) or ())
        if found and found.local:
            self.uses[found.first_check] += 1
            return ir.load(found.local)
        value: ir.Expression = self._rewritten(check.value, known)
        if found and found.spelling == self._path(value, past_checks=False):
            self.uses[found.first_check] += 1
            return replace(value, type=check.type)
        return check if value is check.value else replace(check, value=value)

    def _comprehension(self, node: ir.Collect, known: Known) -> ir.Collect:
        clauses = []
        for clause in node.clauses:
            items, tests = self._rewritten(clause.items, known), []
            for test in clause.tests:
                tests.append(self._rewritten(test, known))
                known = self._learnt(test, tests[-1], True, known)
            clauses.append(ir.Clause(items, clause.variables, tuple(tests)))
        key = node.key and self._rewritten(node.key, known)
        value = self._rewritten(node.value, known)
        return ir.Collect(node.type, tuple(clauses), key, value)

    def _is_present(self, value: ir.Expression) -> bool:
        """Whether it is sure to be. A result may be null until something computes with it."""
        shape = self._system.shape(value.type)
        if shape.null or shape.kind == "any":
            return False
        match value:
            case ir.Load():
                named = self._system.types.get(value.type.name)
                return value.var in self._fixed or bool(named and named.is_declared)
            case ir.Part():
                return value.kind == "field"
            case ir.Copy() | ir.Convert():
                return self._is_present(value.value)
            case ir.IfPresent(then=ir.Load(var=var)) if var is value.var:
                return self._is_present(value.otherwise)
            case ir.IfPresent() | ir.Conditional():
                return all(map(self._is_present, (value.then, value.otherwise)))
        return isinstance(value, _NEVER_NULL)

    def _equals_something(self, test: Any, holds: bool) -> bool:
        return (
            isinstance(test, ir.Compare)
            and test.operator == ("==" if holds else "!=")
            and not test.is_dynamic
            and isinstance(test.right, ir.Const | ir.Named)
            and self._is_present(test.right)
        )

    def _learnt(self, test: Any, written: Any, holds: bool, known: Known) -> Known:
        """`written` is the test as it was rewritten."""
        match test:
            case ir.Not():
                return self._learnt(test.value, written.value, not holds, known)
            case ir.Logical() if holds == (test.operator == "and"):
                known = self._learnt(test.left, written.left, holds, known)
                return self._learnt(test.right, written.right, holds, known)
            case ir.Compare() if test.operator == ("is not" if holds else "is"):
                return self._learnt(test.left, written.left, True, known)
            case ir.Compare() if self._equals_something(test, holds):
                return self._learnt(test.left, written.left, True, known)
            case ir.Load() | ir.Part() if holds:
                path = self._path(test, past_checks=True)
                if path and (spelling := self._path(written, past_checks=False)):
                    return {path: _Present(spelling), **known}
        return known

    def _after(self, effects: ir.Effects, known: Known) -> Known:
        def is_harmless(change: ir.Expression, path: Path) -> bool:
            if isinstance(change, ir.Part) and change.kind == "field":
                return ir.field_name(change) not in path
            is_scalar = change.type.kind not in _HOLDS_FIELDS
            is_entry = isinstance(change, ir.Part) and change.kind != "dynamic"
            return len(path) == 1 or is_entry or is_scalar

        def lasts(path: Path) -> bool:
            # Other tasks run at a wait, and a loop's item may belong to one of theirs.
            is_in_an_item = len(path) > 1 and path[0] in self._items
            is_private = path[0] in self._own and not is_in_an_item
            return (
                path[0] not in effects.stores
                and (is_private or not effects.waits)
                and all(is_harmless(change, path) for change in effects.changes)
            )

        return {path: present for path, present in known.items() if lasts(path)}

    def block(self, block: ir.Block, known: Known) -> tuple[ir.Block, Known]:
        written: list[ir.Statement] = []
        for statement in block:
            # Remembering every value to the end would slow each statement down.
            known = {
                path: present
                for path, present in known.items()
                if self._checks.matters_at(statement, path)
            }
            first = _evaluated_first(statement)
            for check in self._always_checked(*first):
                path = self._path(check, past_checks=True)
                if path and path not in known and check in self._deserving:
                    store, present = self._kept(statement.origin, check, path, known)
                    written.append(store)
                    known = {**known, path: present}
            statement, known = self._statement(statement, first, known)
            written.append(statement)
        return tuple(written), known

    def _kept(
        self, origin: ir.Origin, check: ir.Check, path: Path, known: Known
    ) -> tuple[ir.Store, _Present]:
        self.kept.add(check)
        var, value = path[0], self._check(check, known)
        if len(path) == 1 and var in self._own:
            return ir.Store(origin, ir.load(var), value), _Present(path, None, check)
        if path not in self._locals:
            name = ".".join([var.name, *path[1:]])
            self._locals[path] = ir.Var(name, check.type, "temporary")
        local = self._locals[path]
        return ir.Store(origin, ir.load(local), value), _Present(None, local, check)

    def _statement(
        self, node: ir.Statement, first: list[ir.Node], known: Known
    ) -> tuple[ir.Statement, Known]:
        if isinstance(node, ir.IfElse):
            return self._if(node, known)
        after = self._after(ir.effects_of(node), known) if known else known
        if isinstance(node, ir.End) and node.interrupts:
            return node, after
        if isinstance(node, ir.Match):
            return self._match(node, known, after), after
        written = self._parts(node, first, known, after)
        if isinstance(node, ir.Store) and self._is_present(written.value):
            after = self._learnt(node.place, written.place, True, after)
        return written, after

    def _match(self, node: ir.Match, known: Known, after: Known) -> ir.Match:
        subject, arms = self._rewritten(node.subject, known), []
        for arm in node.arms:
            tests = tuple(self._rewritten(each, after) for each in arm.tests)
            inside = after
            if arm.tests and all(self._equals_something(e, True) for e in arm.tests):
                inside = self._learnt(node.subject, subject, True, after)
            arms.append(ir.Arm(arm.origin, tests, self.block(arm.body, inside)[0]))
        return ir.Match(node.origin, subject, tuple(arms))

    def _parts(
        self, node: Any, first: list[ir.Node], known: Known, after: Known
    ) -> Any:
        """Only the parts that come `first` can rely on what the statement may change."""
        if node not in self._checks.holders:
            return node

        def rewritten(part: Any) -> Any:
            if part in first:
                return self._rewritten(part, known)
            if isinstance(part, ir.Scope):
                return self._inner_function(part, after)
            if isinstance(part, (ir.Contender, ir.Branch)):
                return self._parts(part, [], after, after)
            return self._rewritten(part, after)

        if not hasattr(node, "body"):
            return ir.rebuilt(node, rewritten)
        head = ir.rebuilt(replace(node, body=()), rewritten)
        inside = after
        if isinstance(node, ir.While) and node.test:
            inside = self._learnt(node.test, head.test, True, after)
        return replace(head, body=self.block(node.body, inside)[0])

    def _inner_function(self, scope: ir.Scope, known: Known) -> ir.Scope:
        """mypy remembers there only what was tested of a name that nothing assigns."""
        known = {
            path: present
            for path, present in known.items()
            if len(path) == 1 and path[0] in self._fixed and not present.first_check
        }
        outer = self._own, self._locals
        self._own, self._locals = scope.variables | {e for (e,) in known}, {}
        body, _ = self.block(scope.body, known)
        self._own, self._locals = outer
        return replace(scope, body=body)

    def _if(self, node: ir.IfElse, known: Known) -> tuple[ir.Statement, Known]:
        arms, ends = [], []
        for arm in node.arms:
            tests, inside = tuple(self._rewritten(e, known) for e in arm.tests), known
            for test, written in zip(arm.tests, tests, strict=True):
                inside = self._learnt(test, written, True, known)
                known = self._learnt(test, written, False, known)
            body, end = self.block(arm.body, inside)
            arms.append(ir.Arm(arm.origin, tests, body))
            ends += [end] * ir.falls_through(body)
        ends += [known] * bool(node.arms[-1].tests)
        first = ends[0] if ends else {}
        common = {p: e for p, e in first.items() if all(k.get(p) == e for k in ends)}
        return ir.IfElse(node.origin, tuple(arms)), common
