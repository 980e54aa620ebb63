"""Decides which `{name}` in a string is a variable's text, and which stays as it is."""

from collections.abc import Iterator

from twfgen.analysis.design import Design, Package
from twfgen.analysis.scopes.free_names import names_written, path_of, targets_of
from twfgen.analysis.scopes.uses import read_by
from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.walk import find, operands, root, statements, subexpressions, walk


def settle_placeholders(design: Design, diagnostics: Diagnostics) -> None:
    """Afterwards each hole of a string reads a variable, or `workflow.id`."""
    declared = {package: _declared(design, package) for package in design.packages}

    def settle(
        template: s.Template, line: s.Syntax, paths: set[str], warns: bool
    ) -> None:
        around = [e for e in find(s.Comprehension, line) if template in walk(e)]
        looped = {n.name for e in around for clause in e.clauses for n in clause.names}
        known = paths | looped if looped else paths
        for hole in _settle(template, known):
            if warns:
                _warn(hole, known, diagnostics)

    for const in design.constants:
        for template in find(s.Template, const):
            settle(template, const, declared[design.package_of[const]], warns=True)
    for routine, own in _scopes(design):
        paths = own | declared[design.package_of[routine]]
        state = routine.state if isinstance(routine, s.Workflow) else ()
        for invariant in (e for e in routine.directives if e.kind == "invariant"):
            for template in find(s.Template, invariant):
                settle(template, invariant, paths, warns=True)
        # Most of an activity's body is pseudocode, whose names mean nothing.
        is_code = not isinstance(routine, s.Activity)
        for statement in statements((*state, *routine.body)):
            for part in _parts(statement):
                for template in find(s.Template, part):
                    settle(
                        template, part, paths, is_code or _returns(statement, template)
                    )


def _declared(design: Design, package: Package) -> set[str]:
    """How a package can name consts, configs and enums."""
    enums = [
        n for n, each in design.types.items() if isinstance(each, s.EnumDeclaration)
    ]
    paths = {*package.constants, *design.configs, *enums}
    for qualifier in (package.clause, *package.imports):
        if home := package.qualified_by(qualifier):
            configs = (
                n
                for n, each in design.configs.items()
                if design.package_of[each] is home
            )
            paths |= {
                f"{qualifier}.{name}" for name in (*home.constants, *configs, *enums)
            }
    return paths


def _returns(statement: s.Statement, template: s.Template) -> bool:
    return isinstance(statement, s.Return) and template in statement.values


def _scopes(design: Design) -> Iterator[tuple[s.Routine, set[str]]]:
    for workflow in design.workflows:
        shared = {"workflow.id", *_parameters(workflow)}
        shared |= _values_written((*workflow.state, *workflow.body))
        for handler in workflow.handlers:
            shared |= _values_written(handler.body) - _parameters(handler)
        yield workflow, shared
        yield from ((each, shared | _parameters(each)) for each in workflow.handlers)
    operations = [each for each in design.service_of if each not in design.backing]
    routines: list[s.Routine] = [*operations, *design.activities]
    for routine in routines:
        yield routine, _parameters(routine) | _values_written(routine.body)


def _parameters(routine: s.Routine) -> set[str]:
    return {parameter.name for parameter in routine.parameters}


def _values_written(block: s.Block) -> set[str]:
    """A promise has no text."""
    promises = {e.name.name for e in statements(block) if isinstance(e, s.Promise)}
    return names_written(block) - promises


def _parts(statement: s.Statement) -> tuple[s.Syntax, ...]:
    return *read_by(statement), *targets_of(statement), *statement.directives


def _settle(template: s.Template, paths: set[str]) -> list[s.Expression]:
    """Makes text of the holes that name nothing, and gives them."""
    unknown = [
        hole
        for hole in operands(template)
        if paths.isdisjoint(map(path_of, subexpressions(hole)))
    ]
    parts: list[str | s.Expression] = []
    for part in template.parts:
        if not isinstance(part, str) and part in unknown:
            part = f"{{{path_of(part)}}}"
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    template.parts = tuple(parts)
    return unknown


def _warn(hole: s.Expression, paths: set[str], diagnostics: Diagnostics) -> None:
    name, path = str(path_of(root(hole))), path_of(hole)
    diagnostics.warning(
        hole.at,
        "UNKNOWN_PLACEHOLDER",
        f"`{name}` is no variable, so `{{{path}}}` stays in the text",
        did_you_mean(name, paths) or f"write `\\{{{path}}}` if that is meant",
    )
