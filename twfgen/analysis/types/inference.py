"""Infers every type in a design, and which records and aliases it needs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from twfgen.analysis.design import Design, Package
from twfgen.analysis.program import BuiltInCall, Program, Variable
from twfgen.analysis.scopes.uses import translated_routines
from twfgen.analysis.types.constraints import (
    CHECKED_TEXT,
    COMPUTED_WITH,
    RECORD,
    TypeVariable,
    capitalised,
    may_be_null,
)
from twfgen.analysis.types.decimals import make_exact
from twfgen.analysis.types.declarations import add_what_is_declared
from twfgen.analysis.types.evidence import solve
from twfgen.analysis.types.fixed_values import declare_values, pass_scheduled
from twfgen.analysis.types.literals import narrower_literals
from twfgen.analysis.types.mismatches import report_mismatches
from twfgen.analysis.types.optional_fields import find_optional_fields
from twfgen.analysis.types.pseudocode import add_fields_shown
from twfgen.analysis.types.search_attributes import type_search_attributes
from twfgen.analysis.types.statements import StatementTypes, ending_values
from twfgen.analysis.types.violations import report_violations
from twfgen.diagnostics import Diagnostics
from twfgen.language import types as t
from twfgen.language.types import Null, Type, TypeDef, names_in, together
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_HAVE_NO_EMPTY_VALUE = (
    "record",
    "time",
    "any",
    "promise",
    "tuple",
    "unknown",
    *CHECKED_TEXT,
)


def infer_types(program: Program, diagnostics: Diagnostics) -> None:
    retyped: dict[s.Expression, Type] = {}
    walker = _solved(program, retyped)
    # Types only widen, so a string that proves to be an enum's value means a new start.
    while found := narrower_literals(program, walker.solver, walker.typevars):
        retyped |= found
        walker = _solved(program, retyped)
    _add_nulls(walker)
    make_exact(walker)
    _read_null_as_empty(walker)
    _store_solution(walker)
    type_search_attributes(program, diagnostics)
    refused = report_violations(walker, diagnostics)
    report_mismatches(walker, refused, diagnostics)
    find_optional_fields(walker)


def _solved(program: Program, retyped: Mapping[s.Expression, Type]) -> StatementTypes:
    design = program.design
    walker = StatementTypes(program, retyped)
    declare_values(walker)
    routines = [each for each in design.parameters if each not in design.backing]
    bodies = {
        each: owner or each for each, owner in translated_routines(program).items()
    }
    counts = _result_counts(design, bodies)
    for routine in routines:
        walker.declare(routine, counts[routine])
    for operation, workflow in design.backing.items():
        walker.results[operation] = walker.results[workflow]
    called = {*bodies, *design.activities}
    for routine in filter(called.__contains__, routines):
        walker.bind_parameters(routine)
    for routine, owner in bodies.items():
        walker.define(routine, owner)
    for site in design.schedules:
        pass_scheduled(walker, site)
    for activity in design.activities:
        if activity not in program.computable:
            add_fields_shown(walker.expressions, activity)
    _add_inputs(walker)
    solve(walker.solver)
    return walker


def _result_counts(
    design: Design, bodies: dict[s.Routine, s.Routine]
) -> Counter[s.Routine]:
    """How many results a routine has, for those that declare none."""
    counts: Counter[s.Routine] = Counter()
    for routine, owner in bodies.items():
        for statement in statements(routine.body):
            if values := ending_values(statement):
                ended = owner if isinstance(statement, s.Close) else routine
                if not (isinstance(ended, s.Handler) and ended.kind == "signal"):
                    counts[ended] = max(counts[ended], len(values))
            elif isinstance(statement, (s.Await, s.Case)) and statement.bindings:
                target = design.source(statement.target)
                if isinstance(target, s.Call):
                    called = design.implementation(design.calls[target].callee)
                    if called not in bodies:
                        counts[called] = max(counts[called], len(statement.bindings))
    return counts


def _add_inputs(walker: StatementTypes) -> None:
    """A Nexus operation with several parameters takes one record."""
    design, solver = walker.design, walker.solver
    for operation, service in design.service_of.items():
        fields = {p.name: walker.typevars[p] for p in design.parameters[operation]}
        if len(fields) > 1:
            name = f"{capitalised(service.name)}{capitalised(operation.name)}Input"
            solver.unclaimed.discard(name)
            record = solver.new_record(name, design.package_of[service])
            walker.program.inputs[operation] = record
            solver.fields[record.name] = fields


def _add_nulls(walker: StatementTypes) -> None:
    """Nulls that depend on the types: what is tested, and what is read unassigned."""
    solver = walker.solver
    for typevar in walker.expressions.tested:
        kind = solver.shape(typevar.type).kind
        if kind not in ("flag", *t.EMPTY_IF_NULL):
            null = Null.BY_DESIGN if kind == "record" else Null.IF_ABSENT
            solver.demand(typevar, may_be_null(null))
    solver.settle()
    for variable, typevar in walker.typevars.items():
        if isinstance(variable, Variable) and variable.read_unassigned:
            is_compared = may_be_null(Null.BY_DESIGN) in typevar.demands
            has_none = solver.shape(typevar.type).kind in _HAVE_NO_EMPTY_VALUE
            variable.starts_null |= is_compared or has_none
            if variable.starts_null:
                null = Null.BY_DESIGN if is_compared else Null.IF_ABSENT
                solver.give(typevar, t.UNKNOWN.or_null(null))
    solver.settle()
    records = (
        e for e in walker.expressions.tested if solver.shape(e.type).kind == "record"
    )
    for typevar in (*walker.expressions.compared_with_null, *records):
        if not typevar.type.null:
            solver.demand(typevar, may_be_null(Null.BY_DESIGN, typevar))
    solver.settle()


def _read_null_as_empty(walker: StatementTypes) -> None:
    """A null list or map is the empty one, unless the design compares it with null.

    What takes its value from these may still allow null, which does no harm.
    """
    compared, lookups = may_be_null(Null.BY_DESIGN), walker.expressions.lookups
    places = {place for typevar, place in lookups if compared in typevar.demands}
    typevars = {typevar for typevar, _ in lookups}
    typevars -= {typevar for typevar, place in lookups if place in places}
    typevars |= {
        typevar
        for variable, typevar in walker.typevars.items()
        if isinstance(variable, Variable)
        and not (variable.starts_null or variable.config)
        if typevar.type.null >= Null.BY_DESIGN
        if COMPUTED_WITH in typevar.demands and compared not in typevar.demands
    }
    for typevar in typevars:
        if walker.solver.shape(typevar.type).kind in ("list", "map"):
            typevar.type = typevar.type.present()


def _store_solution(walker: StatementTypes) -> None:
    """Move the solved types into the program."""
    program, solver = walker.program, walker.solver
    aliases = {name for name, body in solver.bodies.items() if body.type is not RECORD}

    @cache
    def finish(type_: Type) -> Type:
        kind = "any" if type_.kind == "unknown" else type_.kind
        if kind == "record" and type_.name in aliases:
            kind = "alias"
        null = min(type_.null, Null.BY_DESIGN)
        return Type(kind, tuple(map(finish, type_.items)), type_.name, null, type_.key)

    def of_part(typevar: TypeVariable) -> Type:
        return finish(typevar.type if typevar.is_exact else typevar.type.present())

    for name, body in solver.bodies.items():
        fields = {key: of_part(each) for key, each in solver.fields[name].items()}
        aliased = of_part(body) if name in aliases else None
        program.named[name] = TypeDef(name, None, fields, aliased)
    add_what_is_declared(program)
    for key, typevar in walker.typevars.items():
        is_null = isinstance(key, s.Constant) and key.value is None
        program.types[key] = t.NULL if is_null else finish(typevar.type)
        # `x.length` is `len(x)`, unless `x` has turned out to be a record.
        if isinstance(key, s.Field) and key.name == "length":
            base = program.types.get(key.base)
            if (
                base
                and key not in program.hole_calls
                and program.shape(base).kind != "record"
            ):
                program.built_ins[key] = BuiltInCall("len", (key.base,))
    results = (value for _, value in walker.stores if isinstance(value, TypeVariable))
    places = [each.place for each in walker.coercions]
    places += (each.place for each in walker.requirements)
    walker.finished = {each: finish(each.type) for each in (*places, *results)}
    calls = program.hole_calls.items()
    read = {call.hole for each, call in calls if each not in walker.unused_results}
    program.types.update((hole, t.NULL) for hole in program.holes if hole not in read)
    for routine, typevars in walker.results.items():
        program.results[routine] = together([finish(each.type) for each in typevars])
        if walker.is_computed_with(routine):
            program.computed_with.add(routine)
    for operation in program.design.service_of:
        whole = together(
            [program.types[p] for p in program.design.parameters[operation]]
        )
        # The SDK decodes this itself, and must let Go's null list or map through.
        if program.shape(whole).kind in ("list", "map"):
            whole = whole.or_null(Null.IF_ABSENT)
        program.inputs.setdefault(operation, whole)
    _assign_packages(program, solver.users)


def _assign_packages(program: Program, users: dict[str, set[Package]]) -> None:
    """A type that several packages hold lives at the top, so models never form a cycle."""
    design, named = program.design, program.named
    for routine, parameters in design.parameters.items():
        types = program.results[routine], *(program.types[p] for p in parameters)
        for name in names_in(together(types)):
            users[name] = users[name] or {design.package_of[routine]}
    homes: dict[str, set[str | None]] = {name: set() for name in named}

    def settle_in(package: str | None, names: Iterable[str]) -> None:
        for name in named.reached(Type("record", name=each) for each in names):
            homes[name].add(package)

    for package in design.packages:
        settle_in(package.name, (name for name in named if package in users[name]))
    # What no package uses is at the top, and takes what it holds there.
    packages = [each.name for each in design.packages]
    top = packages[0] if len(packages) == 1 else "" if "" in packages else None
    settle_in(top, [name for name in named if not homes[name]])
    for name, each in named.items():
        each.package = homes[name].pop() if len(homes[name]) == 1 else top
