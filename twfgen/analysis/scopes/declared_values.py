"""Reads the values of consts, and refuses what would change or misspell a declaration."""

from collections.abc import Iterable, Sequence

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.flow import RoutineFlow
from twfgen.analysis.scopes.free_names import path_of
from twfgen.analysis.scopes.vocabulary import Vocabulary
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import syntax as s


def read_constants(program: Program, diagnostics: Diagnostics) -> bool:
    """Whether every part of every value is known."""
    is_whole = True
    for constant in program.design.constants:
        vocabulary = Vocabulary(program, constant, set())
        pending = [constant.value] if constant.value else []
        for part in pending:
            inner, call = vocabulary.note(part), program.built_ins.get(part)
            if inner is None or (call and call.has_an_effect):
                is_whole = False
                _report_unknowable(constant, part, diagnostics)
            pending += inner or ()
    return is_whole


def _report_unknowable(
    constant: s.FieldDeclaration, part: s.Expression, diagnostics: Diagnostics
) -> None:
    path = path_of(part.function if isinstance(part, s.Apply) else part)
    diagnostics.error(
        part.at,
        "BAD_CONSTANT",
        f"`{constant.name}` is a const, but {f'`{path}`' if path else 'this'} has no "
        "fixed value",
        "use literals, other consts and built-ins such as `len`, or assign it in the "
        "workflow",
    )


def check_declared_uses(program: Program, diagnostics: Diagnostics) -> None:
    for field, (enum, value) in program.enum_values.items():
        if value not in enum.values:
            diagnostics.error(
                field.at,
                "UNKNOWN_ENUM_VALUE",
                f"the enum `{enum.name}` has no value `{value}`",
                did_you_mean(value, enum.values) or f"it has {', '.join(enum.values)}",
            )
    for places in program.changed_in_place.values():
        for declared in filter(None, (_holder(program, each) for each in places)):
            _report_change(places[0].at, declared, "this would change it", diagnostics)


def _holder(program: Program, place: s.Expression) -> s.FieldDeclaration | None:
    while place not in program.constants and isinstance(place, (s.Field, s.Index)):
        place = place.base
    variable = program.variable(place)
    return variable.config if variable else program.constants.get(place)


def check_hidden_values(
    program: Program, flows: Sequence[RoutineFlow], diagnostics: Diagnostics
) -> None:
    """A variable that hides a const or a config starts empty, not as that value.

    The first flow is a body's, and the rest are its handlers'.
    """
    design, body = program.design, flows[0]
    package = design.package_of[body.routine]
    if not (package.constants or design.configs):
        return
    assigned = {each.name for each in body.assignments}

    def unset(flow: RoutineFlow) -> Iterable[s.Name]:
        for read in flow.reads:
            is_in_the_body = flow is body and not read.is_standing
            if read.may_be_unset and (is_in_the_body or read.node.name not in assigned):
                yield read.node

    names = sorted((e for flow in flows for e in unset(flow)), key=lambda e: e.at)
    for name in {each.name: each for each in reversed(names)}.values():
        if declared := design.value_named(package, name):
            fault = f"`{body.routine.name}` assigns or changes it"
            _report_change(name.at, declared, fault, diagnostics)


def _report_change(
    at: Position, declared: s.FieldDeclaration, fault: str, diagnostics: Diagnostics
) -> None:
    diagnostics.error(
        at,
        "CONSTANT_CHANGED",
        f"`{declared.name}` is a {declared.kind}, but {fault}",
        f"work on a variable of another name: `current = {declared.name}`",
    )
