"""Types the values that stand outside any routine: consts, defaults and schedules."""

from twfgen.analysis.design import ScheduleSite
from twfgen.analysis.types.constraints import TypeVariable, exactly
from twfgen.analysis.types.statements import Requirement, StatementTypes
from twfgen.parser import syntax as s


def declare_values(walker: StatementTypes) -> None:
    design, solver = walker.design, walker.solver
    for each in (*design.constants, *design.configs.values()):
        package = design.package_of[each]
        written = each.type and solver.declared(each.type, package, inbound=True)
        walker.typevars[each] = exactly(written) if written else TypeVariable()
        _declare(walker, each, walker.typevars[each])
    for record in design.types.values():
        for each in record.fields if isinstance(record, s.RecordDeclaration) else ():
            _declare(walker, each, solver.field(record.name, each.name))


def _declare(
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
