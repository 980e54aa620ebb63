"""Gathers the uses of each hole into one stub, and works out its parameters."""

import re
from collections.abc import Sequence

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, HoleCall, Program
from twfgen.analysis.scopes.flow import HoleUse, Read, RoutineFlow
from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.language.built_ins import BUILT_INS, function_spelled
from twfgen.parser import syntax as s

_FEW_PARAMETERS = 4


def parameters_needed(program: Program, hole: Hole) -> tuple[int, ...]:
    """The positions of those that a hole is likely to depend on."""
    offered = [each.name for each in hole.parameters]
    if hole.kind == "name" and hole.name.isupper():
        return ()
    if hole.kind == "function" or len(offered) <= _FEW_PARAMETERS:
        return tuple(range(len(offered)))
    mentioned = {name for name in offered if _words(name) & _words(hole.name)}
    given = [each.name for each in program.design.parameters[hole.owner]]
    wanted = mentioned or given[:_FEW_PARAMETERS]
    return tuple(n for n, name in enumerate(offered) if name in wanted)


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)}


class Holes:
    def __init__(self, program: Program, diagnostics: Diagnostics) -> None:
        self._program, self._diagnostics = program, diagnostics
        self._functions: dict[tuple[Package, str], Hole] = {}
        self._activities = {
            (package, each.name.lower()): each
            for package in program.design.packages
            for each in package.activities
        }
        self._calls: dict[s.Expression, tuple[Hole, dict[int, s.Expression]]] = {}

    def gather(
        self, flows: Sequence[RoutineFlow], state: Sequence[str], promises: set[str]
    ) -> None:
        """Takes one workflow's or operation's holes. `state` is in scope throughout.

        A stub for a name or for prose is offered what is in scope wherever it is used. Those
        reads are added to the flows.
        """
        scoped: dict[str, list[tuple[RoutineFlow, HoleUse]]] = {}
        for flow in flows:
            for use in flow.holes:
                if not self._refuse(flow, use):
                    self._warn(flow, use)
                if use.in_scope is None:
                    self._call(flow.routine, use)
                else:
                    scoped.setdefault(use.name, []).append((flow, use))
        for uses in scoped.values():
            self._scoped(uses, state, promises)

    def finish(self) -> None:
        for call, (hole, given) in self._calls.items():
            arguments = tuple(map(given.get, range(len(hole.parameters))))
            self._program.hole_calls[call] = HoleCall(hole, arguments)

    def _refuse(self, flow: RoutineFlow, use: HoleUse) -> bool:
        """Reports a hole that no helper could stand for."""
        design, at = self._program.design, use.node.at
        if config := design.value_named(design.package_of[flow.routine], use.node):
            if isinstance(flow.routine, s.Operation):
                fault = "is read here outside any workflow"
                remedy = "read it in a workflow that this operation starts"
            else:
                fault, remedy = "belongs to no one package", f"write `{config.name}`"
            message = f"the config `{config.name}` {fault}"
            self._diagnostics.error(at, "CONFIG_MISPLACED", message, remedy)
            return True
        kind = use.directive.kind if use.directive else None
        if kind is None or (kind == "when" and isinstance(use.node, s.Apply)):
            return False
        self._diagnostics.error(
            at,
            "BAD_STATE_TEST",
            f"this `{kind}` uses `{use.name}`, which the workflow does not define",
            did_you_mean(use.name, self._values(flow))
            or "use the workflow's variables, consts and built-in functions",
        )
        return True

    def _values(self, flow: RoutineFlow) -> set[str]:
        design = self._program.design
        constants = design.package_of[flow.routine].constants
        return {*flow.names, *constants, *design.configs}

    def _warn(self, flow: RoutineFlow, use: HoleUse) -> None:
        if isinstance(use.node, s.Prose):
            message, close = "this is prose, not an expression", ""
        elif isinstance(use.node, s.Name):
            message = f"nothing assigns `{use.name}`"
            close = did_you_mean(use.name, self._values(flow))
            for enum in self._program.design.types.values():
                if isinstance(enum, s.EnumDeclaration) and enum.value_of(use.name):
                    close = f"did you mean `{enum.name}.{use.name}`?"
        elif row := function_spelled(use.name):
            message, close = f"this call does not fit the built-in `{row.usage}`", ""
        else:
            message = f"`{use.name}` is not a built-in function"
            package = self._program.design.package_of[flow.routine]
            if activity := self._activities.get((package, use.name.lower())):
                close = f"did you mean `activity {activity.name}(...)`?"
            else:
                close = did_you_mean(use.name, BUILT_INS)
        remedy = close or "write it in helpers.py, or spell it out in the design"
        self._diagnostics.warning(use.node.at, "HOLE", message, remedy)

    def _new(self, use: HoleUse, owner: s.Routine) -> Hole:
        hole = Hole(use.name, "function", owner, use.node)
        self._program.holes.append(hole)
        return hole

    def _call(self, owner: s.Routine, use: HoleUse) -> None:
        key = self._program.design.package_of[owner], use.name
        if key not in self._functions:
            self._functions[key] = self._new(use, owner)
        hole = self._functions[key]
        given: dict[int, s.Expression] = {}
        for position, (keyword, value) in enumerate(use.arguments):
            known = [parameter.name for parameter in hole.parameters]
            if keyword:
                position = known.index(keyword) if keyword in known else len(known)
            if position >= len(known) or position in given:
                position = len(known)
                name = value.name if isinstance(value, (s.Name, s.Field)) else "value"
                hole.parameters += (s.Parameter(value.at, keyword or name, None),)
            given[position] = value
        self._calls[use.node] = hole, given

    def _scoped(
        self,
        uses: list[tuple[RoutineFlow, HoleUse]],
        state: Sequence[str],
        promises: set[str],
    ) -> None:
        flow, first = uses[0]
        hole = self._new(first, flow.routine)
        hole.kind = "prose" if isinstance(first.node, s.Prose) else "name"
        scopes = [_in_scope(use, state) for _, use in uses]
        common = [
            name
            for name in scopes[0]
            if name not in promises and all(name in each for each in scopes)
        ]
        hole.parameters = tuple(s.Parameter(first.node.at, n, None) for n in common)
        for flow, use in uses:
            names = [s.Name(use.node.at, name) for name in common]
            reaching = use.in_scope or {}
            flow.reads += [Read(n, reaching.get(n.name)) for n in names]
            self._calls[use.node] = hole, dict(enumerate(names))


def _in_scope(use: HoleUse, state: Sequence[str]) -> dict[str, None]:
    assigned = (use.in_scope or {}).items()
    names = [name for name, each in assigned if not each.may_be_unset]
    return dict.fromkeys([*names, *state])
