"""Infers every type in a design, and which records and aliases it needs."""

from collections import Counter
from collections.abc import Iterator

from twfgen.analysis.design import Design, Package
from twfgen.analysis.program import BuiltInCall, NamedType, Program, Variable
from twfgen.analysis.types.constraints import COMPUTED_WITH, RECORD, may_be_null
from twfgen.analysis.types.conversion_holes import Adapters
from twfgen.analysis.types.decimals import make_exact
from twfgen.analysis.types.evidence import capitalised
from twfgen.analysis.types.mismatches import report_mismatches
from twfgen.analysis.types.statements import StatementTypes, ending_values
from twfgen.diagnostics import Diagnostics
from twfgen.language import types as t
from twfgen.language.types import Null, Type, names_in, together
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_HAVE_NO_EMPTY_VALUE = ("record", "time", "any", "promise", "tuple", "unknown")


def infer_types(program: Program, diagnostics: Diagnostics) -> None:
    design = program.design
    walker = StatementTypes(program)
    routines = [each for each in design.parameters if each not in design.backing]
    bodies = list(_bodies(program))
    counts = _result_counts(design, bodies)
    for routine in routines:
        walker.declare(routine, counts[routine])
    for operation, workflow in design.backing.items():
        walker.results[operation] = walker.results[workflow]
    translated = {routine for routine, _ in bodies}.union(design.activities)
    for routine in filter(translated.__contains__, routines):
        walker.package = design.package_of[routine]
        walker.bind_parameters(routine)
    for routine, owner in bodies:
        walker.define(routine, owner)
    for activity in design.activities:
        if activity not in program.computable:
            walker.read_pseudocode(activity)
    _add_inputs(walker)
    walker.solver.solve()
    _add_nulls(walker)
    make_exact(walker)
    _read_null_as_empty(walker)
    _record(walker)
    _check_passings(walker, diagnostics)
    report_mismatches(program, walker, diagnostics)


def _bodies(program: Program) -> Iterator[tuple[s.Routine, s.Routine]]:
    """Each routine that is translated, and what a `close` in it ends."""
    design = program.design
    for workflow in design.workflows:
        for routine in (workflow, *workflow.handlers):
            yield routine, workflow
    for service in design.services:
        for operation in service.operations:
            if operation not in design.backing:
                yield operation, operation
    for activity in design.activities:
        if activity in program.computable:
            yield activity, activity


def _result_counts(
    design: Design, bodies: list[tuple[s.Routine, s.Routine]]
) -> Counter[s.Routine]:
    """How many results a routine has, for those that declare none."""
    counts: Counter[s.Routine] = Counter()
    translated = {routine for routine, _ in bodies}
    for routine, owner in bodies:
        for statement in statements(routine.body):
            if values := ending_values(statement):
                ended = owner if isinstance(statement, s.Close) else routine
                if not (isinstance(ended, s.Handler) and ended.kind == "signal"):
                    counts[ended] = max(counts[ended], len(values))
            elif isinstance(statement, (s.Await, s.Case)) and statement.bindings:
                target = statement.target
                if isinstance(target, s.Name) and target in design.awaited:
                    target = design.awaited[target].target
                if isinstance(target, s.Call):
                    called = design.calls[target].callee
                    if isinstance(called, s.Operation):
                        called = design.backing.get(called, called)
                    if called not in translated:
                        counts[called] = max(counts[called], len(statement.bindings))
    return counts


def _add_inputs(walker: StatementTypes) -> None:
    """A Nexus operation with several parameters takes one record."""
    program, solver = walker.program, walker.solver
    for operation, service in program.design.service_of.items():
        parameters = program.design.parameters[operation]
        if len(parameters) > 1:
            name = f"{capitalised(service.name)}{capitalised(operation.name)}Input"
            record = program.inputs[operation] = solver.new_record(name)
            solver.users[record.name].add(program.design.package_of[service])
            for parameter in parameters:
                solver.fields[record.name][parameter.name] = walker.cells[parameter]


def _add_nulls(walker: StatementTypes) -> None:
    """Nulls that depend on the types: what is tested, and what is read unassigned."""
    solver = walker.solver
    for cell in walker.tested:
        kind = solver.shape(cell.type).kind
        if kind not in ("flag", *t.EMPTY_IF_NULL):
            null = Null.BY_DESIGN if kind == "record" else Null.IF_ABSENT
            solver.want(cell, may_be_null(null))
    solver.settle()
    for variable, cell in walker.cells.items():
        if isinstance(variable, Variable) and variable.read_unassigned:
            is_compared = may_be_null(Null.BY_DESIGN) in cell.wants
            if is_compared or solver.shape(cell.type).kind in _HAVE_NO_EMPTY_VALUE:
                variable.starts_null = True
            if variable.starts_null:
                null = Null.BY_DESIGN if is_compared else Null.IF_ABSENT
                solver.give(cell, t.UNKNOWN.or_null(null))
    solver.settle()


def _read_null_as_empty(walker: StatementTypes) -> None:
    """A null list or map is the empty one, unless the design compares it with null.

    What takes its value from these may still allow null, which does no harm.
    """
    compared = may_be_null(Null.BY_DESIGN)
    places = {place for cell, place in walker.lookups if compared in cell.wants}
    stay_null = {cell for cell, place in walker.lookups if place in places}
    cells = [cell for cell, _ in walker.lookups if cell not in stay_null]
    for variable, cell in walker.cells.items():
        if isinstance(variable, Variable) and not variable.starts_null:
            is_optional = cell.type.null is Null.BY_DESIGN
            if (
                is_optional
                and COMPUTED_WITH in cell.wants
                and compared not in cell.wants
            ):
                cells.append(cell)
    for cell in cells:
        if walker.solver.shape(cell.type).kind in ("list", "map"):
            cell.type = cell.type.present()


def _check_passings(walker: StatementTypes, diagnostics: Diagnostics) -> None:
    program = walker.program
    adapters = Adapters(program, diagnostics)
    for value, place, description, routine in walker.passings:
        if not adapters.is_needed(value, place.type):
            continue
        if isinstance(routine, s.Activity):
            # Its body is pseudocode after all.
            program.computable.discard(routine)
        else:
            adapters.add(value, place.type, description, routine)


def _record(walker: StatementTypes) -> None:
    """Move the solved types into the program."""
    program, solver = walker.program, walker.solver
    aliases = {name for name, body in solver.bodies.items() if body.type is not RECORD}
    finished: dict[Type, Type] = {}

    def finish(type_: Type) -> Type:
        if type_ not in finished:
            kind = "any" if type_.kind == "unknown" else type_.kind
            if kind == "record" and type_.name in aliases:
                kind = "alias"
            finished[type_] = Type(kind, tuple(map(finish, type_.items)), *type_[2:])
        return finished[type_]

    program.types = {key: finish(cell.type) for key, cell in walker.cells.items()}
    for passing in walker.passings:
        passing.place.type = finish(passing.place.type)
    for key in walker.cells:
        if isinstance(key, s.Constant) and key.value is None:
            program.types[key] = t.NULL
    used = {
        call.hole
        for expression, call in program.hole_calls.items()
        if expression not in walker.unused_results
    }
    program.types.update((hole, t.NULL) for hole in program.holes if hole not in used)
    for routine, cells in walker.results.items():
        program.results[routine] = together([finish(cell.type) for cell in cells])
        if walker.is_computed_with(routine):
            program.computed_with.add(routine)
    for operation in program.design.service_of:
        if operation not in program.inputs:
            parameters = program.design.parameters[operation]
            program.inputs[operation] = together([program.types[p] for p in parameters])
    for name, body in solver.bodies.items():
        fields = {
            key: finish(c.type).present() for key, c in solver.fields[name].items()
        }
        aliased = finish(body.type).present() if name in aliases else None
        program.named[name] = NamedType(name, None, fields, aliased)
    for operation, whole in program.inputs.items():
        # The SDK decodes this itself, and must let Go's null list or map through.
        if program.shape(whole).kind in ("list", "map"):
            program.inputs[operation] = whole.or_null(Null.IF_ABSENT)
    for length in walker.lengths:
        if program.shape(program.types[length.base]).kind != "record":
            program.built_ins[length] = BuiltInCall("len", (length.base,))
    _find_homes(program, solver.users)


def _find_homes(program: Program, users: dict[str, set[Package]]) -> None:
    """A type that several packages hold lives at the top, so models never form a cycle."""
    design = program.design
    if len(design.packages) == 1:
        for named in program.named.values():
            named.package = design.packages[0]
        return
    for routine, parameters in design.parameters.items():
        for type_ in (
            program.results[routine],
            *(program.types[p] for p in parameters),
        ):
            for name in names_in(type_):
                if not users[name]:
                    users[name].add(design.package_of[routine])
    pending = list(program.named.values())
    while pending:
        named = pending.pop()
        for type_ in filter(None, (*named.fields.values(), named.aliased)):
            for name in names_in(type_):
                if not users[named.name] <= users[name]:
                    users[name] |= users[named.name]
                    pending.append(program.named[name])
    top = next((package for package in design.packages if not package.name), None)
    for name, named in program.named.items():
        named.package = next(iter(users[name])) if len(users[name]) == 1 else top
    _lift_dependencies(program, top)


def _lift_dependencies(program: Program, top: Package | None) -> None:
    pending = [named for named in program.named.values() if named.package is top]
    while pending:
        named = pending.pop()
        for type_ in filter(None, (*named.fields.values(), named.aliased)):
            for held in map(program.named.__getitem__, names_in(type_)):
                if held.package is not top:
                    held.package = top
                    pending.append(held)
