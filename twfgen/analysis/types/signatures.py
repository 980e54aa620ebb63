"""Types what stands outside any body: signatures, consts, defaults and schedules."""

from collections import Counter
from collections.abc import Mapping

from twfgen.analysis.design import Design, ScheduleSite
from twfgen.analysis.scopes.uses import callee_templates, ending_values
from twfgen.analysis.types.statements import Requirement, StatementTypes
from twfgen.analysis.types.typevars import (
    COMPUTED_WITH,
    ONLY_NULL,
    TypeVariable,
    capitalised,
    exactly,
    likely,
)
from twfgen.language import types as t
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def declare_routines(
    walker: StatementTypes, bodies: Mapping[s.Routine, s.Routine]
) -> None:
    """`bodies` has each routine that becomes code, and what a `close` in it ends."""
    design = walker.design
    routines = [each for each in design.parameters if each not in design.backing]
    counts = _result_counts(design, bodies)
    for routine in routines:
        _declare_parameters(walker, routine)
        _declare_results(walker, routine, counts.get(routine, 0))
    for operation, workflow in design.backing.items():
        walker.results[operation] = walker.results[workflow]
    called = {*bodies, *design.activities}
    for routine in filter(called.__contains__, routines):
        _bind_parameters(walker, routine)


def _result_counts(
    design: Design, bodies: Mapping[s.Routine, s.Routine]
) -> Counter[s.Routine]:
    """How many results a routine has, for those that declare none."""
    counts: Counter[s.Routine] = Counter()
    for routine, owner in bodies.items():
        for statement in statements(routine.body):
            if isinstance(statement, (s.Await, s.Case)) and statement.bindings:
                target = design.source(statement.target)
                if isinstance(target, s.Call):
                    called = design.implementation(design.calls[target].callee)
                    if not (called.results or called in bodies):
                        counts[called] = max(counts[called], len(statement.bindings))
            elif values := ending_values(statement):
                ended = owner if isinstance(statement, s.Close) else routine
                if not (isinstance(ended, s.Handler) and ended.kind == "signal"):
                    counts[ended] = max(counts[ended], len(values))
    return counts


def _declare_parameters(walker: StatementTypes, routine: s.Routine) -> None:
    design, solver = walker.design, walker.solver
    for parameter in design.parameters[routine]:
        if parameter.type:
            type_ = solver.declared(parameter.type, design.package_of[routine], True)
            typevar = TypeVariable(type_, declared=True)
        else:
            typevar = solver.open(routine.name + capitalised(parameter.name))
        if parameter in design.extra_parameters:
            solver.give(typevar, ONLY_NULL)
        if parameter.default:
            # `retries = 3` does not say that every value is whole.
            default = walker.expressions.of(parameter.default)
            solver.demand(default, likely(typevar.type.present()))
            type_ = default.type
            solver.give(typevar, t.NUMBER if type_.kind in t.NUMERIC else type_)
        typevar.from_outside = True
        walker.typevars[parameter] = typevar


def _declare_results(walker: StatementTypes, routine: s.Routine, count: int) -> None:
    solver, package = walker.solver, walker.design.package_of[routine]
    is_activity = isinstance(routine, s.Activity)
    walker.results[routine] = [
        TypeVariable(solver.declared(each, package, is_activity), declared=True)
        for each in routine.results
    ] or [solver.open(f"{routine.name}Result") for _ in range(count)]
    for typevar in walker.results[routine]:
        typevar.from_outside = True


def _bind_parameters(walker: StatementTypes, routine: s.Routine) -> None:
    design, solver = walker.design, walker.solver
    walker.expressions.package = design.package_of[routine]
    for parameter in design.parameters[routine]:
        if variable := walker.program.variables.get(parameter):
            given = walker.typevars[parameter]
            # What is assigned to a typed parameter goes by shape; a number widens.
            is_fixed = given.declared and given.type.kind not in t.NUMERIC
            is_fixed &= not variable.fan_out_depth
            is_filled = bool(parameter.empty_default) and (
                solver.is_declared(given.type)
                and solver.shape(given.type).kind == "record"
            )
            own = given.type.present() if is_filled else given.type
            kept = walker.typevars[variable] = TypeVariable(own, is_fixed)
            solver.flow(given, kept, is_local=True, refuses_null=is_filled)
    for template in callee_templates(design, routine):
        walker.expressions.of(template)


def add_inputs(walker: StatementTypes) -> None:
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


def is_computed_with(walker: StatementTypes, routine: s.Routine) -> bool:
    """Whether its callers cannot take null for its result."""
    solver, results = walker.solver, walker.results[routine]
    return len(results) > 1 or any(
        (COMPUTED_WITH in typevar.demands or solver.is_declared(typevar.type))
        and not typevar.type.null
        and solver.shape(typevar.type).kind != "any"
        for typevar in results
    )


def declare_values(walker: StatementTypes) -> None:
    design, solver = walker.design, walker.solver
    for each in (*design.constants, *design.configs.values()):
        package = design.package_of[each]
        written = each.type and solver.declared(each.type, package, inbound=True)
        walker.typevars[each] = exactly(written) if written else TypeVariable()
        _declare_value(walker, each, walker.typevars[each])
    for record in design.types.values():
        for each in record.fields if isinstance(record, s.RecordDeclaration) else ():
            _declare_value(walker, each, solver.field(record.name, each.name))


def _declare_value(
    walker: StatementTypes, named: s.FieldDeclaration, place: TypeVariable
) -> None:
    if value := named.value:
        walker.expressions.package = walker.design.package_of[named]
        walker.solver.flow(walker.expressions.of(value), place)
        code = "WRONG_TYPE" if named.kind == "const" else "BAD_DEFAULT"
        walker.requirements.append(Requirement(value, place, f"`{named.name}`", code))


def pass_scheduled(walker: StatementTypes, site: ScheduleSite) -> None:
    """No run is there to convert an argument, so it has to fit as it is."""
    walker.expressions.package = walker.design.package_of[site.workflow]
    for value, place, description in walker.arguments(site.arguments, site.workflow):
        if value:
            walker.requirements.append(Requirement(value, place, description))
