"""Binds arguments to parameters, by position and by name."""

import re
from functools import cache

from twfgen.analysis.design import Design
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.declarations import spelled_out
from twfgen.analysis.resolve.packages import unused_name
from twfgen.diagnostics import Position, did_you_mean
from twfgen.node import walk
from twfgen.parser import syntax as s

Caller = s.Call | s.Send | s.Close


def count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def required_count(design: Design, routine: s.Routine) -> int:
    """How many arguments a caller must send. It may leave out the rest."""
    parameters = list(design.parameters[routine])
    while parameters and (
        parameters[-1].may_be_omitted or parameters[-1] in design.extra_parameters
    ):
        parameters.pop()
    return len(parameters)


def default_of(parameter: s.Parameter, at: Position) -> s.Constant | None:
    """The argument of a call that leaves it out."""
    value = parameter.default.value if parameter.default else None
    return None if value is None else s.Constant(at, value)


class Binder:
    """An argument that no parameter takes gives its callee a new one."""

    def __init__(self, resolution: Resolution) -> None:
        self._design, self._diagnostics = resolution.design, resolution.diagnostics
        self._stand_ins = resolution.stand_ins
        self._labels: dict[s.Parameter, str] = {}
        """What callers name a new parameter, which may have had to take another name."""
        self._words_in = cache(_words_in)
        self._bound: dict[Caller, tuple[s.Routine, dict[s.Parameter, s.Expression]]] = (
            {}
        )

    def bind(self, caller: Caller, callee: s.Routine) -> None:
        owner = self._design.implementation(callee)
        given: dict[s.Parameter, s.Expression] = {}
        self._bound[caller] = owner, given
        for label, value in sorted(caller.arguments, key=lambda each: not each.name):
            fitting = (
                p
                for p in self._design.parameters[owner]
                if (self._labels.get(p, p.name) == label if label else p not in given)
            )
            parameter = next(fitting, None) or self._add(owner, label, value)
            if given.setdefault(parameter, value) is not value:
                self._diagnostics.error(
                    value.at,
                    "DUPLICATE_ARGUMENT",
                    f"`{label}` is given twice",
                    "keep one of them",
                )
        omitted = [each for each in owner.parameters if each not in given]
        missing = [each.name for each in omitted if not each.may_be_omitted]
        lost_its_workflow = isinstance(owner, s.Operation) and owner.workflow
        is_checked = not (lost_its_workflow or owner in self._stand_ins)
        if is_checked and (missing or given.keys() - owner.parameters):
            self._report(caller, callee.name, owner, missing)
        for parameter in omitted:
            if default := default_of(parameter, caller.at):
                given[parameter] = default
            elif parameter.empty_default and (
                empty := self._empty(owner, parameter, caller.at)
            ):
                given[parameter] = empty

    def _empty(
        self, callee: s.Routine, parameter: s.Parameter, at: Position
    ) -> s.Expression | None:
        """Null does for a list or a map, unless the callee's code is not twfgen's."""
        name = spelled_out(self._design, parameter.type).name
        if isinstance(self._design.types.get(name), s.RecordDeclaration):
            return s.Construct(at, name, {}, ())
        if not any(each.kind == "external" for each in callee.directives):
            return None
        kind = name if name in ("list", "map") else parameter.empty_default
        return s.ListOf(at, ()) if kind == "list" else s.MapOf(at, ())

    def finish(self) -> None:
        """Only now is each callee's list of parameters complete."""
        design = self._design
        # The models come in this order: what is called first has its types first.
        called = (o for o, _ in self._bound.values() if o not in self._stand_ins)
        design.parameters = dict.fromkeys(called, ()) | design.parameters
        for operation, workflow in design.backing.items():
            design.parameters[operation] = design.parameters[workflow]
        for caller, (owner, given) in self._bound.items():
            arguments = tuple(map(given.get, design.parameters[owner]))
            match caller:
                case s.Call():
                    design.calls[caller].arguments = arguments
                case s.Send():
                    design.sends[caller].arguments = arguments
                case s.Close():
                    design.continuations[caller] = arguments

    def _add(
        self, owner: s.Routine, label: str | None, value: s.Expression
    ) -> s.Parameter:
        design, is_external = self._design, owner in self._stand_ins
        # A name that the callee already uses would change what its body means.
        taken = self._words_in(owner) | {each.name for each in design.parameters[owner]}
        own_name = value.name if isinstance(value, (s.Name, s.Field)) else None
        wanted = label or own_name or ("value" if is_external else "extra")
        parameter = s.Parameter(value.at, unused_name(wanted, taken))
        self._labels[parameter] = label or parameter.name
        design.parameters[owner] += (parameter,)
        if is_external:
            owner.parameters += (parameter,)
        else:
            design.extra_parameters.add(parameter)
        return parameter

    def _report(
        self, caller: Caller, name: str, owner: s.Routine, missing: list[str]
    ) -> None:
        known = (None, *(each.name for each in owner.parameters))
        unknown = next((a.name for a in caller.arguments if a.name not in known), None)
        takes = f"`{name}` takes {count(len(owner.parameters), 'argument')}"
        mismatch = f"{takes} and is given {len(caller.arguments) or 'none'}"
        nulls = f"null is passed for {', '.join(f'`{each}`' for each in missing)}"
        remedy = "declare it, or leave it out"
        if unknown:
            message = f"`{name}` has no parameter `{unknown}`, so it gains one"
            message += f", and {nulls}" if missing else ""
            remedy = did_you_mean(unknown, missing) or remedy
        elif missing:
            message = f"{mismatch}, so {nulls}"
            remedy = "pass a value, or `null` if that is meant"
        else:
            message = f"{mismatch}, so it gains an optional parameter"
        self._diagnostics.warning(caller.at, "ARGUMENT_COUNT", message, remedy)


def _words_in(routine: s.Routine) -> set[str]:
    nodes = list(walk(routine))
    text = " ".join(each.text for each in nodes if isinstance(each, s.Statement))
    names = {each.name for each in nodes if isinstance(each, s.Parameter)}
    return names | set(re.findall(r"\w+", text))
