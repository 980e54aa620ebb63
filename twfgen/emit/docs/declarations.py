"""The declared types that a workflow's callers meet, as the rows of a table."""

from collections.abc import Iterator
from functools import cache

from twfgen import ir
from twfgen.emit.docs.markup import code, prose_in_a_cell
from twfgen.emit.docs.values import default_text
from twfgen.language.types import REQUIRED, TypeTable


class DeclaredTypes:
    def __init__(self, types: TypeTable) -> None:
        self._types = types
        declared = (name for name, each in types.items() if each.is_declared)
        self._order = {name: position for position, name in enumerate(declared)}
        self._rows_of = cache(lambda name: list(_rows(types, types[name])))

    def met_by(self, workflow: ir.WorkflowDef) -> list[list[str]]:
        routines = [workflow.signature, *(each.signature for each in workflow.handlers)]
        given = (each.type for routine in routines for each in routine.parameters)
        met = self._types.reached([*given, *(each.result for each in routines)])
        names = sorted(self._order.keys() & met, key=self._order.__getitem__)
        return [row for name in names for row in self._rows_of(name)]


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
            is_member = types.shape(type_).kind == "enum" and isinstance(default, str)
            if_absent = code(default if is_member else default_text(default))
        elif default is REQUIRED:
            if_absent = "refused"
        yield [code(f"{named.name}.{field}"), code(str(type_)), if_absent, about(field)]
