"""Decides which `{name}` in a string is a variable's text, and which stays as it is."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain

from twfgen.analysis.design import Design, Package
from twfgen.analysis.scopes.free_names import names_written, path_of, targets_of
from twfgen.analysis.scopes.uses import body_of, read_by
from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.node import find, walk
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, root, statements, subexpressions


def settle_placeholders(design: Design, diagnostics: Diagnostics) -> None:
    """Afterwards each hole of a string reads a variable, or `workflow.id`."""
    declared = cache(partial(_declared, design))
    shared_in = cache(_shared_in)

    def settle(template: s.Template, known: list[set[str]], warns: bool) -> None:
        for hole in _settle(template, known):
            if warns:
                _warn(hole, chain(*known), diagnostics)

    for const in design.constants:
        for template, looped in _templates(const):
            settle(template, [looped, declared(design.package_of[const])], warns=True)
    for routine, workflow in _routines(design):
        if not (found := list(_templates_in(routine))):
            continue
        own = shared_in(workflow) if workflow else _values_written(routine.body)
        known = [own, _parameters(routine), declared(design.package_of[routine])]
        for template, looped, warns in found:
            settle(template, [looped, *known], warns)


def _templates_in(routine: s.Routine) -> Iterator[tuple[s.Template, set[str], bool]]:
    """What `_templates` gives, and whether a hole that names nothing is a likely slip."""
    for directive in routine.directives:
        if directive.kind == "invariant":
            yield from ((*each, True) for each in _templates(directive))
    # Most of an activity's body is pseudocode, whose names mean nothing.
    is_code = not isinstance(routine, s.Activity)
    for statement in statements(body_of(routine)):
        if "{" in statement.text or statement.directives:
            for template, looped in _templates(*_parts(statement)):
                yield template, looped, is_code or _returns(statement, template)


def _templates(*parts: s.Syntax) -> Iterator[tuple[s.Template, set[str]]]:
    """Each template, with the names that the comprehensions around it bind."""
    looped: dict[s.Template, set[str]] = {}
    for each in walk(*parts):
        if isinstance(each, s.Comprehension):
            names = {name.name for clause in each.clauses for name in clause.names}
            for template in find(s.Template, each):
                looped.setdefault(template, set()).update(names)
        elif isinstance(each, s.Template):
            yield each, looped.get(each, set())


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


def _routines(design: Design) -> Iterator[tuple[s.Routine, s.Workflow | None]]:
    """Each routine with statements of its own, and the workflow that it is part of."""
    for workflow in design.workflows:
        yield from ((each, workflow) for each in workflow.routines)
    yield from ((e, None) for e in design.service_of if e not in design.backing)
    yield from ((each, None) for each in design.activities)


def _shared_in(workflow: s.Workflow) -> set[str]:
    """What its body and all of its handlers can read."""
    shared = {"workflow.id", *_parameters(workflow)}
    shared |= _values_written(body_of(workflow))
    for handler in workflow.handlers:
        shared |= _values_written(handler.body) - _parameters(handler)
    return shared


def _parameters(routine: s.Routine) -> set[str]:
    return {parameter.name for parameter in routine.parameters}


def _values_written(block: s.Block) -> set[str]:
    """A promise has no text."""
    promises = {e.name.name for e in statements(block) if isinstance(e, s.Promise)}
    return names_written(block) - promises


def _parts(statement: s.Statement) -> tuple[s.Syntax, ...]:
    return *read_by(statement), *targets_of(statement), *statement.directives


def _settle(template: s.Template, known: list[set[str]]) -> list[s.Expression]:
    """Makes text of the holes that name nothing, and gives them."""
    unknown = [
        hole
        for hole in operands(template)
        if all(paths.isdisjoint(map(path_of, subexpressions(hole))) for paths in known)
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


def _warn(hole: s.Expression, paths: Iterable[str], diagnostics: Diagnostics) -> None:
    name, path = str(path_of(root(hole))), path_of(hole)
    diagnostics.warning(
        hole.at,
        "UNKNOWN_PLACEHOLDER",
        f"`{name}` is no variable, so `{{{path}}}` stays in the text",
        did_you_mean(name, paths) or f"write `\\{{{path}}}` if that is meant",
    )
