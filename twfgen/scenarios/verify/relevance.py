"""Which of a workflow's values can have a say in what a search finds.

States that differ only in the others are merged. Of those, all that counts is where they
hold a null or an empty list.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping

from twfgen import ir
from twfgen.scenarios.verify.outline import CLOCK, Outline

PASS_RESULTS = "results"
"""Stands for what the passes of a fan-out are left with, as a message's signature does
for its arrivals."""

_Graph = Mapping[Hashable, set[Hashable]]


class Relevance:
    """`relatives` are the workflows that are run along with this one."""

    def __init__(
        self, outline: Outline, relatives: Collection[ir.Signature], is_child: bool
    ) -> None:
        workflow, lines = outline.workflow, outline.lines.values()
        made_from: dict[Hashable, set[Hashable]] = {
            each.signature: _used(each.arrival)
            for each in workflow.handlers
            if each.arrival
        }
        carried: dict[Hashable, set[Hashable]] = {}
        for flow in (flow for line in lines for flow in line.flows):
            target = flow.var
            calls = [e for e in flow.sources if isinstance(e, ir.Invocation)]
            at_once = _used(*(each for each in flow.sources if each not in calls))
            given = _used(*(argument for each in calls for argument in each.arguments))
            made_from.setdefault(target, set()).update(at_once)
            carried.setdefault(target, set()).update(at_once - {target}, given)
        in_handlers = {
            ir.root_of(place)
            for line in lines
            if line.routine is not workflow.signature
            for place in line.places
        }
        self.racy = [
            var
            for var in workflow.state
            if var in in_handlers and var in _reached(carried, carried.get(var, ()))
        ]
        """The state that may be written from a reading that was kept for a while."""
        nodes = [node for line in lines for node in line.nodes]
        decisive = [e for node in nodes for e in _decisive(node, relatives, is_child)]
        decisive += (each.test for each in workflow.invariants)
        self.deciding = _reached(made_from, {*_used(*decisive), *self.racy})
        self._takers = _takers(outline)

    def room_in(self, queue: ir.Signature, ahead: int) -> float:
        """How many more arrivals can be taken, with those lines ahead of the body."""
        takers = self._takers.get(queue, ())
        return sum(most for bit, most in takers if not bit or bit & ahead)


def _decisive(
    node: ir.Node, relatives: Collection[ir.Signature], is_child: bool
) -> Iterable[ir.Node]:
    """The parts of a node whose values choose a way on, or can make it fail."""
    match node:
        case ir.Arm():
            return node.tests
        case ir.While() | ir.Until() | ir.Hold() | ir.Conditional():
            return [node.test] if node.test else []
        case ir.Match() | ir.IfPresent():
            return [node.subject]
        case ir.Iterate() | ir.FanOut():
            return node.items, *node.bindings
        case ir.Parallel():
            return [node.limit] if node.limit else []
        case ir.Logical():
            return [node.left]
        case ir.Sleep() | ir.Clause():
            return [node]
        case ir.Check():
            return [] if node.that == "present" else [node]
        case ir.Part():
            return [] if node.kind == "field" else [node]
        case ir.CallBuiltIn():
            is_weighty = node.function.can_fail or node.function.changes_first
            return [node] if is_weighty else []
        case ir.Invocation():
            return node.arguments if node.callee in relatives else []
        case ir.SendSignal():
            return [node] if relatives else []
        case ir.End():
            return [node] if is_child else []
    return []


def _used(*nodes: ir.Node) -> set[Hashable]:
    found: set[Hashable] = set()
    for node in ir.walk(*nodes):
        match node:
            case ir.Load():
                found.add(node.var)
            case ir.Message():
                found.add(node.handler)
            case ir.CallBuiltIn() if node.function.name == CLOCK:
                found.add(CLOCK)
            case ir.Leave():
                found.add(PASS_RESULTS)
    return found


def _reached(graph: _Graph, starts: Iterable[Hashable]) -> set[Hashable]:
    found, pending = set(), list(starts)
    while pending:
        if (each := pending.pop()) not in found:
            found.add(each)
            pending += graph.get(each, ())
    return found


def _takers(outline: Outline) -> dict[ir.Signature, list[tuple[int, float]]]:
    """For each queue, the lines that take from it and how often. A line that can do so
    wherever the body is has no bit."""
    found: dict[ir.Signature, list[tuple[int, float]]] = {}
    for line in outline.lines.values():
        is_in_body = line.routine is outline.workflow.signature
        has_a_place = is_in_body and not isinstance(line.statement, ir.Launch)
        most = 1 if is_in_body and not line.loops else math.inf
        for queue in _queues_of(line.nodes):
            found.setdefault(queue, []).append((line.bit * has_a_place, most))
    return found


def _queues_of(nodes: Iterable[ir.Node]) -> Iterator[ir.Signature]:
    for node in nodes:
        if isinstance(node, ir.Message):
            yield node.handler
        elif isinstance(node, ir.PutOff):
            yield from node.queues
