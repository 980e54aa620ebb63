"""Decides which `{name}` in a string is a variable's text, and which stays as it is."""

from collections.abc import Iterator

from twfgen.analysis.design import Design
from twfgen.analysis.scopes.free_names import names_written, path_of, targets_of
from twfgen.analysis.scopes.uses import read_by
from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.walk import find, operands, root, statements


def settle_placeholders(design: Design, diagnostics: Diagnostics) -> None:
    """Afterwards each hole of a string reads a variable, or `workflow.id`."""
    for routine, paths in _scopes(design):
        state = routine.state if isinstance(routine, s.Workflow) else ()
        for statement in statements((*state, *routine.body)):
            for template in _strings_in(statement):
                unknown = _settle(template, paths)
                # Most of an activity's body is pseudocode, whose names mean nothing.
                if not isinstance(routine, s.Activity) or _returns(statement, template):
                    for hole in unknown:
                        _warn(hole, paths, diagnostics)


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


def _strings_in(statement: s.Statement) -> Iterator[s.Template]:
    directives = statement.directives if isinstance(statement, s.Wait) else ()
    return find(s.Template, *read_by(statement), *targets_of(statement), *directives)


def _settle(template: s.Template, paths: set[str]) -> list[s.Expression]:
    """Makes text of the holes that name nothing, and gives them."""
    unknown = [
        hole
        for hole in operands(template)
        if paths.isdisjoint([path_of(hole), path_of(root(hole))])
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
