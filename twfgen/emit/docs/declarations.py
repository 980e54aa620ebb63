"""The declared types that a workflow's callers meet, as the rows of a table."""

from collections.abc import Iterator

from twfgen import ir
from twfgen.emit.docs.markup import code, prose_in_a_cell


def declared_types(system: ir.System, workflow: ir.WorkflowDef) -> list[list[str]]:
    routines = [workflow.signature, *(each.signature for each in workflow.handlers)]
    met = system.types.reached(
        type_
        for each in routines
        for type_ in (each.result, *(parameter.type for parameter in each.parameters))
    )
    named = (each for name, each in system.types.items() if name in met)
    return [row for each in named if each.is_declared for row in _rows(each)]


def _rows(named: ir.TypeDef) -> Iterator[list[str]]:
    def about(field: str) -> str:
        above, beside, *_ = named.comments.get(field, ir.Comments())
        return prose_in_a_cell(" ".join([*above, beside or ""]))

    if named.values:
        yield [code(named.name), ", ".join(map(code, named.values)), "", about("")]
    elif named.aliased:
        yield [code(named.name), code(str(named.aliased)), "", about("")]
    for field, type_ in named.fields.items():
        if_absent = "null" if type_.null else "refused"
        if field in named.defaults:
            if_absent = code(str(named.defaults[field]))
        elif type_.kind in ("list", "map") and not type_.null:
            if_absent = "empty"
        yield [code(f"{named.name}.{field}"), code(str(type_)), if_absent, about(field)]
