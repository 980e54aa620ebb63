"""`models.py`: a pydantic model per record, and an alias per other named type."""

from collections.abc import Iterator, Sequence

from twfgen import ir
from twfgen.emit.literals import string
from twfgen.emit.output import OutputFile, Ownership
from twfgen.emit.python.expressions import LateFields
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names
from twfgen.language.types import names_in

_SUMMARY = (
    "The design's types. This file is yours: twfgen only adds what is missing.",
    "",
    "A field may be absent, and one that is not declared here is still passed on.",
    "`Any` stands where the design never looks inside; put your own type there.",
)


def models_module(
    names: Names, types: Sequence[ir.TypeDef], late: LateFields
) -> OutputFile:
    own = [names.model(each.name) for each in types]
    own += (names.field(each.name, key) for each in types for key in each.fields)
    module = PythonModule(names, dict.fromkeys(own))
    definitions = (
        module.render(
            "model.py.j2",
            name=names.model(each.name),
            aliased=each.aliased and names.annotation(each.aliased),
            fields=[_field(names, each, key, late) for key in each.fields],
        )
        for each in _in_dependency_order(types)
    )
    text = "".join(f"{each.rstrip()}\n" for each in definitions)
    return module.file(_SUMMARY, text, Ownership.MERGED, lazy_annotations=True)


def _field(
    names: Names, record: ir.TypeDef, key: str, late: LateFields
) -> dict[str, object]:
    name = names.field(record.name, key)
    kind = names.annotation(record.fields[key].or_null(), in_json=True)
    kind = f"LateField[{kind}]" if (record.name, key) in late else kind
    return {
        "name": name,
        "type": kind,
        "wire_name": string(key),
        "is_renamed": name != key,
    }


def _in_dependency_order(types: Sequence[ir.TypeDef]) -> list[ir.TypeDef]:
    """An alias comes after what it names, which Python needs; a class where it can."""
    waiting = {named.name: named for named in types}
    placed: dict[str, ir.TypeDef] = {}

    def held_by(named: ir.TypeDef) -> Iterator[str]:
        for type_ in filter(None, (*named.fields.values(), named.aliased)):
            yield from names_in(type_)

    def place(name: str, open_: tuple[str, ...]) -> bool:
        """False if the type is an alias that has to wait for one of the open ones."""
        if name not in waiting or name in placed:
            return True
        if name in open_:
            return False
        named = waiting[name]
        ready = [place(held, (*open_, name)) for held in held_by(named)]
        if named.aliased is None or all(ready):
            placed[name] = named
        return name in placed

    for named in sorted(types, key=lambda e: e.aliased is None or any(held_by(e))):
        place(named.name, ())
    return [*placed.values(), *(n for n in types if n.name not in placed)]
