"""`models.py`: a pydantic model per record, a StrEnum per enum, and the aliases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twfgen import ir
from twfgen.emit.literals import call, string
from twfgen.emit.output import OutputFile, Ownership
from twfgen.emit.python.expressions import (
    EMPTY_VALUES,
    LateFields,
    is_optional_only_if_late,
)
from twfgen.emit.python.lines import docstring_in, documentation
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names
from twfgen.language.types import names_in

_SUMMARY = (
    "The design's types. This file is yours: twfgen only adds what is missing.",
    "",
)
_IF_INFERRED = (
    "A field may be absent, and one that is not declared here is still passed on.",
    "`Any` stands where the design never looks inside; put your own type there.",
)
_IF_MIXED = (
    "A field of an inferred record may be absent. One that is not here is still passed on.",
    "`Any` stands where the design never looks inside; declare a type for it there.",
)
_IF_DECLARED = ("A field that is not declared here is still passed on.",)


class _ModelField(NamedTuple):
    name: str
    type: str
    default: str
    docstring: str = ""


def models_module(
    names: Names, types: Sequence[ir.TypeDef], late: LateFields
) -> OutputFile:
    own = [names.model(each.name) for each in types]
    own += (names.field(each.name, key) for each in types for key in each.fields)
    module = PythonModule(names, dict.fromkeys(own))
    definitions = (_model(module, each, late) for each in _in_dependency_order(types))
    text = "".join(f"{each.rstrip()}\n" for each in definitions)
    declared = [each.is_declared for each in types]
    notes = _IF_DECLARED if all(declared) else _IF_MIXED
    summary = [*_SUMMARY, *(notes if any(declared) else _IF_INFERRED)]
    return module.file(summary, text, Ownership.MERGED, lazy_annotations=True)


def _model(module: PythonModule, named: ir.TypeDef, late: LateFields) -> str:
    names = module.names
    fields = [_field(names, named, key, late) for key in named.fields]
    return module.render(
        "model.py.j2",
        name=names.model(named.name),
        aliased=named.aliased and names.annotation(named.aliased),
        docstring=_docstring(named, "", 0 if named.aliased else 1),
        members=_members(names, named),
        fields=fields,
        is_described=any(each.docstring for each in fields),
    )


def _docstring(named: ir.TypeDef, key: str, depth: int) -> str:
    comments = named.comments.get(key)
    return docstring_in(documentation(comments), depth) if comments else ""


def _members(names: Names, enum: ir.TypeDef) -> dict[str, str]:
    members = names.members(enum.name) if enum.values else {}
    return {name: string(value) for value, name in members.items()}


def _field(names: Names, record: ir.TypeDef, key: str, late: LateFields) -> _ModelField:
    name, type_ = names.field(record.name, key), record.held_in(key)
    is_late = (record.name, key) in late
    if is_late and is_optional_only_if_late(names.system, type_):
        type_ = type_.or_null()
    kind = names.annotation(type_, in_json=True)
    kind = f"LateField[{kind}]" if is_late else kind
    if not record.is_declared:
        default = call("wire", string(key)) if name != key else "None"
        return _ModelField(name, kind, default)
    if name != key:
        alias = call(names.use("Field"), f"alias={string(key)}")
        # As a default, `Field` would make mypy want the alias in the constructor.
        kind = f"{names.use('Annotated')}[{kind}, {alias}]"
    if key in record.defaults:
        default = names.literal(record.defaults[key], type_)
    elif type_.null:
        default = "None"
    else:
        default = EMPTY_VALUES.get(names.system.shape(type_).kind, "None" * is_late)
    return _ModelField(name, kind, default, _docstring(record, key, 1))


def _in_dependency_order(types: Sequence[ir.TypeDef]) -> list[ir.TypeDef]:
    """An alias comes after what it names, which Python needs; a class where it can."""
    waiting = {named.name: named for named in types}
    placed: dict[str, ir.TypeDef] = {}
    open_: set[str] = set()

    def held_by(named: ir.TypeDef) -> Iterator[str]:
        for type_ in filter(None, (*named.fields.values(), named.aliased)):
            yield from names_in(type_)

    def place(name: str) -> bool:
        """False if the type is an alias that has to wait for one of the open ones."""
        if name not in waiting or name in placed:
            return True
        if name in open_:
            return False
        named = waiting[name]
        open_.add(name)
        ready = [place(held) for held in held_by(named)]
        open_.remove(name)
        if named.aliased is None or all(ready):
            placed[name] = named
        return name in placed

    for named in sorted(types, key=lambda e: e.aliased is None or any(held_by(e))):
        place(named.name)
    return [*placed.values(), *(n for n in types if n.name not in placed)]
