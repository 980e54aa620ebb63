"""The declared types that a workflow's callers meet, as the rows of a table."""

from collections.abc import Iterator

from twfgen import ir
from twfgen.emit.docs.markup import code, prose_in_a_cell
from twfgen.language.types import REQUIRED, TypeTable


def declared_types(system: ir.System, workflow: ir.WorkflowDef) -> list[list[str]]:
    routines = [workflow.signature, *(each.signature for each in workflow.handlers)]
    met = system.types.reached(
        type_
        for each in routines
        for type_ in (each.result, *(parameter.type for parameter in each.parameters))
    )
    named = (each for name, each in system.types.items() if name in met)
    return [
        row for each in named if each.is_declared for row in _rows(system.types, each)
    ]


def _rows(types: TypeTable, named: ir.TypeDef) -> Iterator[list[str]]:
    def about(field: str) -> str:
        above, beside, *_ = named.comments.get(field, ir.Comments())
        return prose_in_a_cell(" ".join([*above, beside or ""]))

    if named.values:
        yield [code(named.name), ", ".join(map(code, named.values)), "", about("")]
    elif named.aliased:
        yield [code(named.name), code(str(named.aliased)), "", about("")]
    for field, type_ in named.fields.items():
        default = types.if_absent(named, field)
        if_absent = "null" if default is None else "empty"
        if field in named.defaults:
            if_absent = code(str(default))
        elif default is REQUIRED:
            if_absent = "refused"
        yield [code(f"{named.name}.{field}"), code(str(type_)), if_absent, about(field)]
