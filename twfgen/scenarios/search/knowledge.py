"""What the runs of one workflow have shown so far, and what its design implies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from twfgen import ir
from twfgen.scenarios.interpreter.built_ins import VARYING
from twfgen.scenarios.interpreter.expressions import same_object
from twfgen.scenarios.interpreter.values import Value
from twfgen.scenarios.search.flow import FAIL, FlowGraph, Goal, Point, distances

Choice = object
"""The way chosen at a point, or the Event chosen when the run was idle."""


class RunPlan(NamedTuple):
    """Repeat `prefix`, then go for each of `aims` in turn, and again if the last fails."""

    prefix: Sequence[Choice] = ()
    aims: Sequence[Goal] = ()
    presets: Mapping[str, Value] = {}
    is_quiet: bool = False
    """Whether to send no message, and fail no call, that the run can do without."""


class Witness(NamedTuple):
    """A moment of an earlier run, which the same choices lead to again."""

    choices: Sequence[Choice]
    made: int
    made_when_last_idle: int
    presets: Mapping[str, Value]

    def then(self, *aims: Goal) -> RunPlan:
        return RunPlan(self.choices[: self.made], aims, self.presets)

    def from_last_idle(self, *aims: Goal) -> RunPlan:
        return RunPlan(self.choices[: self.made_when_last_idle], aims, self.presets)


class Knowledge:
    def __init__(self, flow: FlowGraph) -> None:
        self.flow = flow
        self.reached: dict[Goal, Witness] = {}
        self.arrivals: dict[Point, Witness] = {}
        self.frontier: dict[Goal, None] = {(flow.at[h], 0): None for h in flow.handlers}
        """Goals at points that have been seen, which no run has yet tried for."""
        self.orderings: dict[Goal, Witness] = {}
        self.wishes: dict[Goal, dict[str, Value]] = {}
        self.gaps: dict[Goal, float] = {}
        self.reasons: dict[Goal, str] = {}
        self._distances: dict[Point, dict[Point, int]] = {}

    def distances_to(self, point: Point) -> dict[Point, int]:
        if point not in self._distances:
            self._distances[point] = distances([point])
        return self._distances[point]

    def _inputs_of(self, goal: Goal) -> list[ir.Node]:
        """What decides whether a goal is reached, or what it stores."""
        point, way = goal
        match line := point.line:
            case ir.Arm() if line in self.flow.subjects:
                return [self.flow.subjects[line], *line.tests]
            case ir.Arm() | ir.While() if point.kind == "test":
                assert isinstance(point.subject, ir.Node)
                return [point.subject]
            case ir.Iterate() | ir.FanOut():
                return [line.items]
            case ir.Store() | ir.Unpack():
                return [line.value]
            case ir.Extend():
                return [line.place, *line.items]
            case ir.Race():
                return _waited_on(line.contenders[way], *line.contenders)
            case ir.Wait():
                return _waited_on(line)
        return []

    def read_by(self, goal: Goal) -> list[ir.Var]:
        return _loaded(*self._inputs_of(goal))

    def is_constant(self, point: Point) -> bool:
        return point.kind == "test" and not any(
            isinstance(node, ir.Load | ir.CallHelper)
            or (isinstance(node, ir.CallBuiltIn) and node.function.name in VARYING)
            for node in ir.walk(*self._inputs_of((point, 0)))
        )

    @cached_property
    def writers(self) -> dict[ir.Var, list[Goal]]:
        found: dict[ir.Var, list[Goal]] = {}
        opening = set(self.flow.workflow.opening.body)
        for point in self.flow.points:
            if point.line not in opening:
                for way, place in self._written(point):
                    if var := ir.root_of(same_object(place)):
                        found.setdefault(var, []).append((point, way))
        for point in self.flow.points:
            if isinstance(point.subject, ir.FanOut):
                for each, whole in dict(_collected(point.subject)).items():
                    found[whole] = [*found.get(whole, ()), *found.get(each, ())]
        return found

    def _written(self, point: Point) -> Iterator[tuple[int, ir.Expression]]:
        match subject := point.subject:
            case ir.Store() | ir.Extend():
                yield 0, subject.place
            case ir.Unpack() | ir.Wait():
                yield from ((0, each.place) for each in subject.bindings)
            case ir.Iterate() | ir.FanOut():
                yield 0, subject.bindings[-1].place
            case ir.Race():
                for way, case in enumerate(subject.contenders):
                    yield from ((way, each.place) for each in case.bindings)
            case ir.Invocation() if catch := self.flow.catches.get(subject):
                yield from ((way, catch.on_failure[0].place) for way in (FAIL, 0))

    def setters(self, condition: ir.Var) -> list[Goal]:
        """Where handlers set a condition."""
        return [
            goal
            for goal in self.writers.get(condition, ())
            if goal[0].routine.kind in ("signal", "update")
            and not _stores(goal[0].subject, False)
        ]

    @cached_property
    def queries(self) -> dict[ir.Signature, list[ir.Var]]:
        """The state that each query reads."""
        return {
            each.signature: [var for var in _loaded(each.scope) if var.is_state]
            for each in self.flow.workflow.handlers
            if each.signature.kind == "query"
        }

    @cached_property
    def unset_at_first(self) -> set[ir.Var | None]:
        """The state that starts as null, for want of a first value in the design."""
        stores = ir.find(ir.Store, self.flow.workflow.opening)
        last = {ir.root_of(store.place): store for store in stores}
        return {
            var
            for var, store in last.items()
            if _stores(store, None) and not store.origin.text
        }


def _loaded(*nodes: ir.Node) -> list[ir.Var]:
    return list(dict.fromkeys(load.var for load in ir.find(ir.Load, *nodes)))


def _stores(subject: object, constant: bool | None) -> bool:
    match subject:
        case ir.Store(value=ir.Const(value=value)):
            return value is constant
    return False


def _waited_on(*lines: ir.Wait | ir.Contender) -> list[ir.Node]:
    targets = (line.target for line in lines)
    return [e for e in targets if isinstance(e, ir.Sleep | ir.Until | ir.Promised)]


def _collected(loop: ir.FanOut) -> Iterator[tuple[ir.Var, ir.Var]]:
    """Each variable that a pass is left with, and the list that it is collected in."""
    for leave in ir.find(ir.Leave, loop.scope):
        for each, binding in zip(_loaded(leave), loop.collected, strict=False):
            if each in loop.scope.variables and (whole := ir.root_of(binding.place)):
                yield each, whole
