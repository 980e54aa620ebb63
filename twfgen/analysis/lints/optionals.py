"""Declared optionals that are computed with before anything has tested them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.free_names import path_of, targets_of
from twfgen.analysis.scopes.presence import declares_optionals, doubts_about
from twfgen.analysis.scopes.uses import (
    body_of,
    call_in,
    evaluated_by,
    reachable,
    translated_routines,
)
from twfgen.diagnostics import Diagnostics
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins import MAY_BE_NULL
from twfgen.parser import syntax as s
from twfgen.parser.walk import chain_of, operands, optional_links, subexpressions


def untested_optionals(program: Program, diagnostics: Diagnostics) -> None:
    if not declares_optionals(program):
        return
    routines = translated_routines(program)
    lines = {each: list(reachable(program, body_of(each))) for each in routines}
    optionals = _Optionals(program, [line for own in lines.values() for line in own])
    for routine, workflow in routines.items():
        needed = [e for line in lines[routine] for e in _needed_by(program, line)]
        held: Sequence[Variable] = ()
        if workflow and isinstance(routine, s.Handler):
            held = program.lifecycles[workflow].held.get(routine, ())
        elif workflow:
            needed += _needed_in(program, program.lifecycles[workflow].standing_tests)
        # One warning will do for each value: the run would not get past the first use.
        untested: dict[object, s.Expression] = {}
        for value in sorted(filter(optionals.may_be_null, needed), key=lambda e: e.at):
            if not (isinstance(value, s.Name) and program.variable(value) in held):
                untested.setdefault(path_of(value) or value, value)
        for value in untested.values():
            _report(value, diagnostics)


def _report(value: s.Expression, diagnostics: Diagnostics) -> None:
    path = None if optional_links(value) else path_of(value)
    diagnostics.warning(
        value.at,
        "UNTESTED_OPTIONAL",
        f"{f'`{path}`' if path else 'this value'} is optional, and this line fails if "
        "it is null",
        f"test it first with `if ({path or '...'} != null):`, or give it a default "
        "with `??`",
    )


class _Optionals:
    """Which values can be null because a declaration says so."""

    def __init__(self, program: Program, lines: Sequence[s.Statement]) -> None:
        self._program, self._lines = program, lines
        self._sources: dict[Variable, list[s.Expression]] = {}
        self._bound: dict[s.Expression, bool] = {}
        """Each place that takes one of a line's results, and whether that is optional."""
        for line in lines:
            targets, optional = targets_of(line), self._optional_results(line)
            for position, place in enumerate(targets):
                value = place
                if isinstance(line, s.Assign) and not targets[1:]:
                    value = line.value
                else:
                    self._bound[place] = position in optional
                if isinstance(place, s.Name):
                    self._sources.setdefault(program.variables[place], []).append(value)

    @cached_property
    def _links(self) -> set[s.Expression]:
        """The expressions that a longer chain goes on from."""
        parts = subexpressions(*self._lines)
        return {link for each in parts for link in chain_of(each)[1:2]}

    def _optional_results(self, line: s.Statement) -> set[int]:
        design = self._program.design
        if not isinstance(line, (s.Await, s.Case)):
            return set()
        source = design.source(line.target)
        if isinstance(source, s.Call):
            results = design.implementation(design.calls[source].callee).results
            return {n for n, each in enumerate(results) if each.optional}
        if isinstance(source, s.Arrival):
            given = design.parameters[design.arrivals[source]]
            return {n for n, each in enumerate(given) if _is_optional(each)}
        return set()

    def may_be_null(self, value: s.Expression) -> bool:
        if not self._program.types.get(value, t.ANY).null:
            return False
        pending = [value]
        seen: set[s.Expression | None] = set()
        for each in pending:
            for doubt in doubts_about(self._program, each) - seen:
                seen.add(doubt)
                if doubt and self._is_declared_optional(doubt, pending):
                    return True
        return False

    def _is_declared_optional(
        self, value: s.Expression, pending: list[s.Expression]
    ) -> bool:
        """Adds to `pending` the values that it may have been taken from."""
        program = self._program
        if value in self._bound:
            return self._bound[value]
        if isinstance(value, s.Name) and (variable := program.variable(value)):
            pending += self._sources.get(variable, ())
            config = variable.config
            is_optional = bool(config and config.type and config.type.optional)
            parameter = variable.parameter
            return is_optional or bool(parameter and _is_optional(parameter))
        # Only the end of a chain is null when a `?.` in it is taken.
        if (links := optional_links(value)) and value not in self._links:
            pending += (each.base for each in links)
        field = _declared_field(program, value)
        return bool(field and field.null)


def _is_optional(parameter: s.Parameter) -> bool:
    has_a_value = parameter.default and parameter.default.value is not None
    return bool(parameter.type and parameter.type.optional and not has_a_value)


def _declared_field(program: Program, place: s.Expression) -> t.Type | None:
    if isinstance(place, s.Field) and place.base in program.types:
        return _field_of(program, place.base, place.name)
    return None


def _field_of(program: Program, record: s.Expression, name: str) -> t.Type | None:
    named = program.named.get(program.shape(program.types[record]).name)
    return named.fields.get(name) if named and named.is_declared else None


def _refuses_null(program: Program, wanted: t.Type | None) -> bool:
    if wanted is None or wanted.null:
        return False
    return program.shape(wanted).kind not in ("any", *t.EMPTY_IF_NULL)


def _needed_by(program: Program, line: s.Statement) -> Iterator[s.Expression]:
    """The values that a line cannot do without."""
    design = program.design
    yield from _needed_in(program, [*evaluated_by(design, line), *targets_of(line)])
    match line:
        case s.Assign(targets=[place]):
            if _refuses_null(program, _declared_field(program, place)):
                yield line.value
        case s.ForEach():
            yield line.items
        case s.AwaitAll():
            yield from evaluated_by(design, line)
        case s.Await() | s.Case() | s.Promise() if isinstance(line.target, s.Timer):
            yield line.target.duration
        case s.Send():
            site = design.sends[line]
            yield from _required(program, site.signal, site.arguments)
            if isinstance(line.address, s.Expression):
                yield line.address
    if call := call_in(line):
        for each in (call, *design.calls[call].compensations):
            called = design.calls[each]
            yield from _required(program, called.callee, called.arguments)


def _required(
    program: Program, callee: s.Routine, given: Sequence[s.Expression | None]
) -> Iterator[s.Expression]:
    for value, parameter in zip(given, program.design.parameters[callee], strict=True):
        if (
            value
            and parameter.type
            and _refuses_null(program, program.types[parameter])
        ):
            yield value


def _needed_in(
    program: Program, values: Sequence[s.Expression]
) -> Iterator[s.Expression]:
    for each in subexpressions(*values):
        if each in program.types and each not in program.hole_calls:
            yield from _operands_needed(program, each)


def _operands_needed(program: Program, value: s.Expression) -> Iterator[s.Expression]:
    match value:
        case s.Apply(function=function) if call := program.built_ins.get(value):
            is_skipped = isinstance(function, s.Field) and function.is_optional
            shapes = [program.shape(program.types[each]) for each in call.arguments]
            row = call.function.overload_for([*map(t.as_text, shapes)])
            for position, wanted in enumerate(row.parameters_for(len(shapes))):
                takes_null = wanted.null or wanted in MAY_BE_NULL
                if not (takes_null or (is_skipped and position == 0)):
                    yield call.arguments[position]
        case s.Field(is_optional=False) | s.Slice():
            yield value.base
        case s.Index() | s.Template() | s.Unary(operator="-"):
            yield from operands(value)
        case s.Comprehension():
            yield from (clause.items for clause in value.clauses)
        case s.Construct():
            for name, field in value.fields.items():
                if _refuses_null(program, _field_of(program, value, name)):
                    yield field
        case s.Binary(operator="in" | "not in"):
            yield value.right
        case s.Binary() if value.operator not in ("and", "or", "??"):
            if value.operator not in operators.EQUALITIES:
                yield value.left
                # A list may hold null.
                if program.shape(program.types[value.left]).kind != "list":
                    yield value.right
