"""Which workflows are searched together, and what the outside world may do to them."""

from collections.abc import Iterator
from typing import NamedTuple

from twfgen import ir
from twfgen.scenarios import traits
from twfgen.scenarios.interpreter.requests import Hosting
from twfgen.scenarios.verify.outline import CLOCK, Outline
from twfgen.scenarios.verify.relevance import Relevance

_DEADLINES = (
    "schedule_to_close_timeout",
    "workflow_execution_timeout",
    "workflow_run_timeout",
)


def option_of(call: ir.Invocation, key: str) -> object:
    return call.options.get(key, call.callee.options.get(key))


def deadline_of(call: ir.Invocation) -> object:
    """The longest that the server lets a call take, if it has such a limit."""
    for key in _DEADLINES:
        if deadline := option_of(call, key):
            return deadline
    return None


class Sending(NamedTuple):
    sender: ir.Signature
    statement: ir.SendSignal


class Relative:
    """A workflow, as the root of a family or as a child in it."""

    def __init__(
        self, outline: Outline, relevance: Relevance, messages: list[ir.Signature]
    ) -> None:
        self.workflow, self.outline = outline.workflow, outline
        self.relevance = relevance
        self.messages = messages
        """Those that can come from outside the family, at any time."""
        nodes = [node for line in outline.lines.values() for node in line.nodes]
        self.caught = traits.catches_in(self.workflow)
        self.queries = [
            each.signature
            for each in self.workflow.handlers
            if each.signature.kind == "query"
            and any(map(ir.can_fail, ir.walk(each.scope)))
        ]
        """Those that can fail. The others cannot matter, as no query changes anything."""
        self.bystanders = {
            e.signature for e in self.workflow.handlers if _only_calls(e)
        }
        """Handlers that can only delay the run's end, which one does as well as two."""
        self.reacts = any(e.signature.kind != "query" for e in self.workflow.handlers)
        self.signals_parent = traits.signals_parent(self.workflow)
        tests = [each.test for each in self.workflow.invariants]
        tests += (each.test for each in nodes if isinstance(each, ir.Until))
        self.asks_the_run = any(
            each.function.effect == "reads the run"
            for each in ir.find(ir.CallBuiltIn, *tests)
        )
        """Whether a condition or an invariant may turn though no variable changes."""


def _only_calls(handler: ir.HandlerDef) -> bool:
    effects, nodes = ir.effects_of(handler.scope), list(ir.walk(handler.scope))
    calls = [each for each in nodes if isinstance(each, ir.Invocation)]
    others = ir.Message | ir.Until | ir.Sleep | ir.Promised | ir.SendSignal | ir.End
    return not (
        handler.arrival
        or handler.is_serial
        or any(var.is_state for var in effects.stores)
        or any(var is None or var.is_state for var in map(ir.root_of, effects.changes))
        or any(isinstance(e, others | ir.Hold | ir.Commit | ir.Iterate) for e in nodes)
        or any(each.compensations or each.callee.kind == "workflow" for each in calls)
        or (any(map(ir.can_fail, nodes)) and any(var.is_state for var in effects.reads))
    )


class _Correspondence:
    """Who starts whom in a design, and who signals whom."""

    def __init__(self, system: ir.System) -> None:
        self.workflows = {e.signature: e for e in system.workflows if e.is_in_python}
        self.owners = {
            handler.signature: each.signature
            for each in system.workflows
            for handler in each.handlers
        }
        self.hosting = Hosting(system)
        self.children: dict[ir.Signature, list[ir.Signature]] = {}
        self.sendings: dict[ir.Signature, list[Sending]] = {}
        routines = [(e.signature, [*ir.scopes_of(e)]) for e in system.workflows]
        for service in system.services:
            routines += (
                (e.signature, [e.scope]) for e in service.operations if e.scope
            )
        for routine, scopes in routines:
            callees = (each.callee for each in ir.find(ir.Invocation, *scopes))
            self.children[routine] = [e for e in callees if e in self.workflows]
            for each in ir.find(ir.SendSignal, *scopes):
                self.sendings.setdefault(each.signal, []).append(Sending(routine, each))

    def descendants(self, workflow: ir.Signature) -> list[ir.Signature]:
        found = list(dict.fromkeys(self.children[workflow]))
        for each in found:
            found += (e for e in dict.fromkeys(self.children[each]) if e not in found)
        return found

    def children_that_talk(self, root: ir.Signature) -> list[ir.Signature]:
        """With those that start them."""
        if not (below := self.descendants(root)):
            return []
        talking = set(self._talking({root, *below}))
        return [e for e in below if not talking.isdisjoint([e, *self.descendants(e)])]

    def _talking(self, kin: set[ir.Signature]) -> Iterator[ir.Signature]:
        for signal, sendings in self.sendings.items():
            if (receiver := self.owners.get(signal)) is None:
                continue
            for sender, statement in sendings:
                if isinstance(statement.to, ir.Promised):
                    yield receiver
                elif statement.to is None:
                    yield sender
                elif sender in kin and receiver in kin and sender is not receiver:
                    yield from (sender, receiver)


class Family:
    """A workflow, and the children that it exchanges signals with."""

    def __init__(
        self, system: ir.System, design: _Correspondence, root: ir.Signature
    ) -> None:
        self.system, self.hosting, self._design = system, design.hosting, design
        self._root, self._children = root, design.children_that_talk(root)
        self._kin = {root, *self._children} if self._children else set()
        self.root = self._relative(root, is_child=False)
        self.children = {e: self._relative(e, is_child=True) for e in self._children}
        self.relatives = [self.root, *self.children.values()]
        self.reads_the_clock = any(
            CLOCK in e.relevance.deciding for e in self.relatives
        )
        self.minds_time = self.reads_the_clock or self._has_staggered_timers()

    def owner_of(self, signal: ir.Signature) -> ir.Signature | None:
        return self._design.owners.get(signal)

    def sent_by_others(self, signal: ir.Signature) -> list[ir.SendSignal]:
        """The lines that send it from runs that are not searched along."""
        owner = self.owner_of(signal)
        is_to_the_root = owner not in self._children or owner is self._root
        return [
            statement
            for sender, statement in self._design.sendings.get(signal, ())
            if (isinstance(statement.to, ir.Promised) and is_to_the_root)
            or (statement.to is None and sender not in self._design.workflows)
            or (
                isinstance(statement.to, ir.Address)
                and (sender is owner or sender not in self._kin)
            )
        ]

    def _relative(self, workflow: ir.Signature, is_child: bool) -> Relative:
        outline = Outline(self._design.workflows[workflow])
        messages = [
            signature
            for signature in (each.signature for each in outline.workflow.handlers)
            if signature.kind != "query"
            and (
                signature not in self._design.sendings or self.sent_by_others(signature)
            )
        ]
        return Relative(outline, Relevance(outline, self._kin, is_child), messages)

    def _has_staggered_timers(self) -> bool:
        """Whether one timer can start while another runs."""
        alone = beside = 0
        for relative in self.relatives:
            lines = relative.outline.lines.values()
            forks = (e for e in lines if isinstance(e.statement, ir.Parallel))
            in_branches = 0
            for fork in forks:
                in_branches |= fork.within
            for line in filter(lambda each: any(map(_is_timed, each.nodes)), lines):
                is_in_body = line.routine is self._root
                is_promised = isinstance(line.statement, ir.Launch)
                if is_in_body and not (is_promised or line.bit & in_branches):
                    alone = 1
                else:
                    beside += 1 if is_in_body and not line.loops else 2
        return alone + beside > 1


def _is_timed(node: ir.Node) -> bool:
    is_limited = isinstance(node, ir.Invocation) and deadline_of(node)
    return bool(is_limited) or isinstance(node, ir.Sleep)


def families_of(system: ir.System) -> list[Family]:
    """A child that talks is searched with each parent, and never alone."""
    design = _Correspondence(system)
    below = {each: design.children_that_talk(each) for each in design.workflows}
    children = {child for each in below.values() for child in each}
    roots = [each for each in below if each not in children]
    # Workflows that start each other have no parent outside their ring.
    searched = {each for root in roots for each in (root, *below[root])}
    for each in below:
        if each not in searched:
            roots.append(each)
            searched.update(below[each])
    return [Family(system, design, root) for root in roots]
