"""What the runs of one workflow have shown so far, and what its design implies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from twfgen.analysis.program import Variable
from twfgen.parser import syntax as s
from twfgen.parser.walk import root, subexpressions
from twfgen.scenarios.flow import FAIL, Flow, Goal, Place, distances
from twfgen.scenarios.values import Value

_VARYING = ("now", "random", "patched")

Choice = object
"""The way chosen at a place, or the Event chosen when the run was idle."""


class Plan(NamedTuple):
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

    def then(self, *aims: Goal) -> Plan:
        return Plan(self.choices[: self.made], aims, self.presets)

    def from_last_idle(self, *aims: Goal) -> Plan:
        return Plan(self.choices[: self.made_when_last_idle], aims, self.presets)


class Knowledge:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.reached: dict[Goal, Witness] = {}
        self.arrivals: dict[Place, Witness] = {}
        self.frontier: dict[Goal, None] = {
            (flow.at[h], 0): None for h in flow.workflow.handlers
        }
        """Goals at places that have been seen, which no run has yet tried for."""
        self.orderings: dict[Goal, Witness] = {}
        self.wishes: dict[Goal, dict[str, Value]] = {}
        self.gaps: dict[Goal, float] = {}
        self.reasons: dict[Goal, str] = {}
        self._distances: dict[Place, dict[Place, int]] = {}

    def distances_to(self, place: Place) -> dict[Place, int]:
        if place not in self._distances:
            self._distances[place] = distances([place])
        return self._distances[place]

    def variables_in(self, *expressions: s.Expression | None) -> list[Variable]:
        variables = self.flow.program.variables
        found = (
            variables.get(part) if isinstance(part, s.Name) else None
            for expression in expressions
            if expression
            for part in subexpressions(expression)
        )
        return list(dict.fromkeys(filter(None, found)))

    def read_by(self, goal: Goal) -> list[Variable]:
        """The variables that decide whether a goal is reached, or what it assigns."""
        place, way = goal
        statement = place.statement
        if isinstance(statement, s.SwitchCase):
            return self.variables_in(self.flow.subjects[statement], *statement.values)
        if place.kind == "test" and isinstance(place.subject, s.Expression):
            return self.variables_in(place.subject)
        if isinstance(statement, s.ForEach):
            return self.variables_in(statement.items)
        if isinstance(statement, s.Assign):
            return self.variables_in(statement.value)
        if isinstance(statement, s.AwaitOne):
            cases = [statement.cases[way], *statement.cases]
            return self.variables_in(*(_waited_on(case.target) for case in cases))
        if isinstance(statement, s.Await):
            return self.variables_in(_waited_on(statement.target))
        return []

    def is_constant(self, place: Place) -> bool:
        if place.kind != "test" or not isinstance(place.subject, s.Expression):
            return False
        program, case = self.flow.program, place.statement
        tested = [place.subject]
        tested += [self.flow.subjects[case]] if isinstance(case, s.SwitchCase) else []
        return not any(
            part in program.variables
            or part in program.hole_calls
            or (part in program.built_ins and program.built_ins[part].name in _VARYING)
            for expression in tested
            for part in subexpressions(expression)
        )

    @cached_property
    def writers(self) -> dict[Variable, list[Goal]]:
        found: dict[Variable, list[Goal]] = {}
        program = self.flow.program
        opening = set(program.lifecycles[self.flow.workflow].opening)
        for place in self.flow.places:
            if place.statement not in opening:
                for way, target in self._written(place):
                    for variable in self.variables_in(root(target)):
                        found.setdefault(variable, []).append((place, way))
        for loop in self.flow.passes:
            for each, whole in program.fan_outs.get(loop, ()):
                found.setdefault(whole, []).extend(found.get(each, ()))
        return found

    def _written(self, place: Place) -> Iterator[tuple[int, s.Expression]]:
        program, subject = self.flow.program, place.subject
        if isinstance(subject, s.Assign):
            yield from ((0, target) for target in subject.targets)
        elif isinstance(subject, s.Await):
            yield from ((0, target) for target in subject.bindings)
        elif isinstance(subject, s.SetCondition):
            yield 0, subject.name
        elif isinstance(subject, s.ForEach) and place.kind == "items":
            yield 0, subject.item
        elif isinstance(subject, s.AwaitOne):
            for way, case in enumerate(subject.cases):
                yield from ((way, target) for target in case.bindings)
        elif isinstance(subject, s.Call) and len(place.ways) > FAIL:
            if catch := self.flow.catches.get(subject):
                yield from ((way, catch) for way in (FAIL, 0))
        elif isinstance(subject, s.Evaluate) and subject.value in program.built_ins:
            yield from (
                (0, each) for each in program.built_ins[subject.value].arguments[:1]
            )

    def setters(self, condition: Variable) -> list[Goal]:
        """Where handlers set a condition."""
        return [
            goal
            for goal in self.writers.get(condition, ())
            if isinstance(goal[0].routine, s.Handler)
            and goal[0].routine.kind != "query"
            and getattr(goal[0].subject, "value", True)
        ]

    @cached_property
    def queries(self) -> dict[s.Handler, list[Variable]]:
        """The state that each query reads."""
        found: dict[s.Handler, list[Variable]] = {
            handler: []
            for handler in self.flow.workflow.handlers
            if handler.kind == "query"
        }
        for place in self.flow.places if found else ():
            if isinstance(place.routine, s.Handler) and place.routine in found:
                returned = (
                    place.subject.values if isinstance(place.subject, s.Return) else ()
                )
                read = [*self.read_by((place, 0)), *self.variables_in(*returned)]
                found[place.routine] += [each for each in read if each.is_state]
        return found


def _waited_on(target: s.Target | s.AwaitAll) -> s.Expression | None:
    if isinstance(target, s.Timer):
        return target.duration
    return target if isinstance(target, s.Name) else None
