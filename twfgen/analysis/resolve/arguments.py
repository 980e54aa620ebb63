"""Binds arguments to parameters, by position and by name."""

import re
from collections.abc import Callable, Sequence

from twfgen.analysis.design import Design
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.packages import unused_name
from twfgen.diagnostics import Position, did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.walk import walk

Bound = tuple[s.Expression | None, ...]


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


class Binder:
    """A later call may give a callee another parameter, so results come at the end."""

    def __init__(self, resolution: Resolution) -> None:
        self._resolution = resolution
        self._extras: dict[s.Routine, dict[str, s.Parameter]] = {}
        self._words: dict[s.Routine, set[str]] = {}
        self._pending: list[
            tuple[s.Routine, dict[s.Parameter, s.Expression], Callable[[Bound], None]]
        ] = []

    def bind(
        self,
        callee: s.Routine,
        arguments: Sequence[s.Argument],
        at: Position,
        deliver: Callable[[Bound], None],
    ) -> None:
        name = callee.name
        callee = self._resolution.design.implementation(callee)
        extras = self._extras.setdefault(callee, {})
        declared = {parameter.name: parameter for parameter in callee.parameters}
        given: dict[s.Parameter, s.Expression] = {}
        unknown = []
        for label, value in arguments:
            if label is None:
                continue
            if label not in declared:
                unknown.append(label)
            parameter = declared.get(label) or extras.get(label)
            parameter = parameter or self._add(callee, label, value)
            if given.setdefault(parameter, value) is not value:
                self._resolution.diagnostics.error(
                    value.at,
                    "DUPLICATE_ARGUMENT",
                    f"`{label}` is given twice",
                    "keep one of them",
                )
        free = iter(
            [
                each
                for each in (*callee.parameters, *extras.values())
                if each not in given
            ]
        )
        for label, value in arguments:
            if label is None:
                parameter = next(free, None) or self._add(callee, None, value)
                given[parameter] = value
        self._pending.append((callee, given, deliver))
        omitted = [each for each in callee.parameters if each not in given]
        surplus = len(given) > len(callee.parameters) - len(omitted)
        missing = [each.name for each in omitted if not each.may_be_omitted]
        for parameter in omitted:
            if parameter.default and parameter.default.value is not None:
                given[parameter] = s.Constant(at, parameter.default.value)
        if (missing or surplus) and self._is_checked(callee):
            self._report(name, callee, len(arguments), missing, unknown, at)

    def finish(self) -> None:
        design = self._resolution.design
        for routine, extras in self._extras.items():
            if self._resolution.is_external(routine):
                routine.parameters = tuple(extras.values())
            else:
                design.extra_parameters.update(extras.values())
                design.parameters[routine] = (*routine.parameters, *extras.values())
        for routine in design.options:
            owner = design.implementation(routine)
            parameters = design.parameters.setdefault(owner, owner.parameters)
            design.parameters[routine] = parameters
        for callee, given, deliver in self._pending:
            deliver(tuple(given.get(each) for each in design.parameters[callee]))

    def _is_checked(self, callee: s.Routine) -> bool:
        lost_its_workflow = isinstance(callee, s.Operation) and callee.workflow
        return not (lost_its_workflow or self._resolution.is_external(callee))

    def _add(
        self, callee: s.Routine, label: str | None, value: s.Expression
    ) -> s.Parameter:
        if callee not in self._words:
            self._words[callee] = _words_in(callee)
        # A name that the callee already uses would change what its body means.
        taken = self._words[callee]
        own_name = value.name if isinstance(value, (s.Name, s.Field)) else None
        fallback = "value" if self._resolution.is_external(callee) else "extra"
        name = unused_name(label or own_name or fallback, taken)
        taken.add(name)
        extras = self._extras[callee]
        parameter = s.Parameter(value.at, name, None)
        extras[label or unused_name(name, extras)] = parameter
        return parameter

    def _report(
        self,
        name: str,
        callee: s.Routine,
        given: int,
        missing: list[str],
        unknown: list[str],
        at: Position,
    ) -> None:
        takes = f"`{name}` takes {count(len(callee.parameters), 'argument')}"
        nulls = f"null is passed for {', '.join(f'`{each}`' for each in missing)}"
        remedy = "declare it, or leave it out"
        if unknown:
            message = f"`{name}` has no parameter `{unknown[0]}`, so it gains one"
            message += f", and {nulls}" if missing else ""
            remedy = did_you_mean(unknown[0], missing) or remedy
        elif missing:
            message = f"{takes} and is given {given or 'none'}, so {nulls}"
            remedy = "pass a value, or `null` if that is meant"
        else:
            message = f"{takes} and is given {given}, so it gains an optional parameter"
        self._resolution.diagnostics.warning(at, "ARGUMENT_COUNT", message, remedy)


def _words_in(routine: s.Routine) -> set[str]:
    nodes = list(walk(routine))
    text = " ".join(each.text for each in nodes if isinstance(each, s.Statement))
    names = {each.name for each in nodes if isinstance(each, s.Parameter)}
    return names | set(re.findall(r"\w+", text))
