"""What the runs of one workflow have shown so far, and what its design implies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from twfgen import ir
from twfgen.language.built_ins import BuiltIn
from twfgen.scenarios import traits
from twfgen.scenarios.interpreter.built_ins import VARYING
from twfgen.scenarios.interpreter.driver import FAIL, Event
from twfgen.scenarios.interpreter.expressions import same_object
from twfgen.scenarios.interpreter.values import Value
from twfgen.scenarios.search.flow import FlowGraph, Goal, Point, distances


class RunPlan(NamedTuple):
    """Repeat the first `replayed` of an earlier run's `choices`, then go for each of
    `aims` in turn, and again if the last fails."""

    aims: Sequence[Goal] = ()
    choices: Sequence[int | Event] = ()
    """The way chosen at a point, or the event chosen when the run was idle."""
    replayed: int = 0
    presets: Mapping[str, Value] = {}
    start_signal: ir.Signature | None = None
    starts_set: bool = False
    """Whether the run before it left set each condition that it can."""
    is_quiet: bool = False
    """Whether to send no message, and fail no call, that the run can do without."""
    always: Goal | None = None
    """A way to take each time that the run comes to its point."""
    until_idle: bool = False
    """Whether all that the last replayed choice leads to is part of the replay."""

    def then(self, *aims: Goal) -> RunPlan:
        return self._replace(aims=aims)


class Knowledge:
    """`reached` and `arrivals` hold the plan that leads there again."""

    def __init__(self, flow: FlowGraph) -> None:
        self.flow = flow
        self.reached: dict[Goal, RunPlan] = {}
        self.arrivals: dict[Point, RunPlan] = {}
        self.frontier = {
            goal for goal in flow.goals if goal[0].kind == "handler" and not goal[1]
        }
        """Goals at points that have been seen, which no run has yet tried for."""
        self.suspects: set[Point] = set()
        """Choices whose null or false side came before a fault. Only an aim takes it."""
        self.wishes: dict[Goal, dict[str, Value]] = {}
        self.gaps: dict[Goal, float] = {}
        self.reasons: dict[Goal, str] = {}
        self.why_none_starts_set: str | None = None
        """What stopped the run whose conditions start set."""
        self.distances_to = cache(lambda point: distances([point]))

    def _inputs_of(self, goal: Goal) -> list[ir.Node]:
        """What decides whether a goal is reached, or what it stores."""
        point, way = goal
        match line := point.line:
            case ir.Node() if point in self.flow.choices and isinstance(
                point.subject, ir.Node
            ):
                clauses = ir.find(ir.Clause, line)
                own = (e.items for e in clauses if point.subject in e.tests)
                return [point.subject, *own]
            case ir.Match():
                return [line.subject]
            case _ if isinstance(point.subject, ir.Expression):
                return [self.flow.subjects.get(line, point.subject), point.subject]
            case ir.Iterate() | ir.FanOut():
                return [line.items]
            case ir.Store() | ir.Unpack():
                return [line.value]
            case ir.Extend():
                return [line.place, *line.items]
            case ir.Race() | ir.Wait():
                waits = (
                    [line]
                    if isinstance(line, ir.Wait)
                    else [line.contenders[way], *line.contenders]
                )
                targets = (each.target for each in waits)
                return [
                    e for e in targets if not isinstance(e, ir.Invocation | ir.Branch)
                ]
        return []

    def read_by(self, goal: Goal) -> list[ir.Var]:
        return _loaded(*self._inputs_of(goal))

    def is_constant(self, point: Point) -> bool:
        return isinstance(point.subject, ir.Expression) and not any(
            isinstance(node, ir.Load | ir.CallHelper)
            or (isinstance(node, ir.CallBuiltIn) and node.function.name in VARYING)
            for node in ir.walk(*self._inputs_of((point, 0)))
        )

    @cached_property
    def writers(self) -> dict[ir.Var | None, list[Goal]]:
        found: dict[ir.Var | None, list[Goal]] = {}
        opening = set(self.flow.workflow.opening.body)
        for goal in self.flow.goals:
            is_fixed = goal[0].line in opening and goal[0] not in self.flow.choices
            for place in () if is_fixed else self._places_of(goal):
                found.setdefault(ir.root_of(same_object(place)), []).append(goal)
        for point in self.flow.points:
            if isinstance(loop := point.subject, ir.FanOut):
                # What a pass is left with ends up in the list that it is collected in.
                for leave in ir.find(ir.Leave, loop.scope):
                    for var, binding in zip(
                        _loaded(leave), loop.collected, strict=False
                    ):
                        whole = found.setdefault(ir.root_of(binding.place), [])
                        whole += found.get(var, [])
        return found

    def _places_of(self, goal: Goal) -> list[ir.Expression]:
        """Those that a goal stores into, or changes."""
        places = [each.place for each in self._stores_of(goal)]
        if isinstance(line := goal[0].subject, ir.Store | ir.Discard):
            calls = ir.find(ir.CallBuiltIn, line)
            places += (e.arguments[0] for e in calls if e.function.changes_first)
        return places

    def _stores_of(self, goal: Goal) -> Sequence[ir.Store | ir.Extend | ir.Binding]:
        point = goal[0]
        if point in self.flow.choices:
            return [point.line] if isinstance(point.line, ir.Store | ir.Extend) else ()
        match subject := point.subject:
            case ir.Store() | ir.Extend():
                return [subject]
            case ir.Unpack() | ir.Wait() | ir.Iterate() | ir.FanOut() if goal[1] == 0:
                return subject.bindings
            case ir.Race():
                return subject.contenders[goal[1]].bindings
            case ir.Invocation() if catch := self.flow.catches.get(subject):
                return catch.on_failure[:1]
        return ()

    def repeated_before(self, goal: Goal) -> list[Goal]:
        """The ways that may decide a goal only if every item of a list takes them: a
        side of a choice, or the failure of a fan-out's call."""
        inner = map(self.flow.at.get, ir.walk(*self._inputs_of(goal)))
        writing = (w[0] for v in self.read_by(goal) for w in self.writers.get(v, ()))
        points = dict.fromkeys(p for p in (*inner, *writing) if p and p is not goal[0])
        sides = [(p, way) for p in points if p in self.flow.choices for way in (0, 1)]
        if any(var.role == "results" for var in self.read_by(goal)):
            waits = (p.subject for p in points if isinstance(p.subject, ir.Wait))
            sides += [
                (self.flow.at[e.target], FAIL)
                for e in waits
                if e.target in self.flow.catches
            ]
        return sides

    def setters(self, until: ir.Until) -> list[Goal]:
        """Where handlers set a condition, or change what it follows."""
        return [
            goal
            for var in _loaded(until)
            for goal in self.writers.get(var, ())
            if goal[0].routine.kind in ("signal", "update")
            and (until.is_computed or not traits.stores(goal[0].subject, False))
        ]

    @cached_property
    def makes_lists(self) -> bool:
        """Whether it makes lists whose lengths follow from those of others."""
        return any(
            isinstance(each, ir.Collect)
            or (isinstance(each, ir.CallBuiltIn) and _reshapes(each.function))
            for each in ir.walk(*ir.scopes_of(self.flow.workflow))
        )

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
            if traits.stores(store, None) and not store.origin.text
        }


def _reshapes(function: BuiltIn) -> bool:
    return bool(function.evaluate and (function.result.items or function.changes_first))


def _loaded(*nodes: ir.Node) -> list[ir.Var]:
    return list(dict.fromkeys(load.var for load in ir.find(ir.Load, *nodes)))
