"""Infers every type in a design, and which records and aliases it needs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from twfgen.analysis.design import Package
from twfgen.analysis.program import BuiltInCall, Program, Variable
from twfgen.analysis.scopes.uses import translated_routines
from twfgen.analysis.types.decimals import make_exact
from twfgen.analysis.types.declarations import add_what_is_declared
from twfgen.analysis.types.enum_literals import narrower_literals
from twfgen.analysis.types.evidence import solve
from twfgen.analysis.types.mismatches import report_mismatches
from twfgen.analysis.types.optional_fields import find_optional_fields
from twfgen.analysis.types.pseudocode import add_fields_shown
from twfgen.analysis.types.search_attributes import type_search_attributes
from twfgen.analysis.types.signatures import (
    add_inputs,
    declare_routines,
    declare_values,
    is_computed_with,
    pass_scheduled,
)
from twfgen.analysis.types.statements import StatementTypes
from twfgen.analysis.types.typevars import (
    CHECKED_TEXT,
    COMPUTED_WITH,
    RECORD,
    TypeVariable,
    may_be_null,
)
from twfgen.analysis.types.violations import report_violations
from twfgen.diagnostics import Diagnostics
from twfgen.language import types as t
from twfgen.language.types import Null, Type, TypeDef, names_in, together
from twfgen.parser import syntax as s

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
    while found := narrower_literals(walker):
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
    bodies = {
        each: owner or each for each, owner in translated_routines(program).items()
    }
    declare_routines(walker, bodies)
    for routine, owner in bodies.items():
        walker.define(routine, owner)
    for site in design.schedules:
        pass_scheduled(walker, site)
    for activity in design.activities:
        if activity not in program.computable:
            add_fields_shown(walker.expressions, activity)
    add_inputs(walker)
    solve(walker.solver)
    return walker


def _add_nulls(walker: StatementTypes) -> None:
    """Nulls that depend on the types: what is tested, and what is read unassigned."""
    solver = walker.solver
    for typevar in walker.expressions.tested:
        kind = solver.shape(typevar.type).kind
        if kind not in ("flag", *t.EMPTY_IF_NULL):
            null = Null.BY_DESIGN if kind == "record" else Null.IF_ABSENT
            solver.demand(typevar, may_be_null(null))
    solver.settle()
    for variable in walker.every(Variable):
        if variable.read_unassigned:
            typevar = walker.typevars[variable]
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
    for variable in walker.every(Variable):
        typevar = walker.typevars[variable]
        if (
            typevar.type.null >= Null.BY_DESIGN
            and not (variable.starts_null or variable.config)
            and COMPUTED_WITH in typevar.demands
            and compared not in typevar.demands
        ):
            typevars.add(typevar)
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
    types = program.types
    types |= {key: finish(typevar.type) for key, typevar in walker.typevars.items()}
    types |= {each: t.NULL for each in walker.every(s.Constant) if each.value is None}
    for field in walker.every(s.Field):
        # `x.length` is `len(x)`, unless `x` has turned out to be a record.
        if field.name == "length" and field not in program.hole_calls:
            base = types.get(field.base)
            if base and program.shape(base).kind != "record":
                program.built_ins[field] = BuiltInCall("len", (field.base,))
    results = (value for _, value in walker.stores if isinstance(value, TypeVariable))
    places = [each.place for each in walker.coercions]
    places += (each.place for each in walker.requirements)
    walker.finished = {each: finish(each.type) for each in (*places, *results)}
    calls = program.hole_calls.items()
    read = {call.hole for each, call in calls if each not in walker.unused_results}
    program.types.update((hole, t.NULL) for hole in program.holes if hole not in read)
    for routine, typevars in walker.results.items():
        program.results[routine] = together([finish(each.type) for each in typevars])
        if is_computed_with(walker, routine):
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
    packages = [each.name for each in design.packages]
    if len(packages) == 1:
        for each in named.values():
            each.package = packages[0]
        return
    for routine, parameters in design.parameters.items():
        types = program.results[routine], *(program.types[p] for p in parameters)
        for name in names_in(together(types)):
            users[name] = users[name] or {design.package_of[routine]}
    homes: dict[str, set[str | None]] = {name: set() for name in named}

    def settle_in(package: str | None, names: Iterable[str]) -> None:
        for name in named.reached(Type("record", name=each) for each in names):
            homes[name].add(package)

    used: dict[str, list[str]] = defaultdict(list)
    for name in named:
        for package in users[name]:
            used[package.name].append(name)
    for package_name, names in used.items():
        settle_in(package_name, names)
    # What no package uses is at the top, and takes what it holds there.
    top = "" if "" in packages else None
    settle_in(top, [name for name in named if not homes[name]])
    for name, each in named.items():
        each.package = homes[name].pop() if len(homes[name]) == 1 else top
