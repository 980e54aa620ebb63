"""`models.py`: a pydantic model per record, and an alias per other named type."""

from collections.abc import Iterator, Sequence

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.literals import string
from twfgen.emit.output import OutputFile
from twfgen.emit.python.expressions import LateFields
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
    text, follows_class = "", False
    for named in _in_dependency_order(types):
        is_class = named.aliased is None
        gap = "\n\n\n" if is_class or follows_class else "\n"
        text += gap + _definition(names, named, late)
        follows_class = is_class
    own = {names.model(named.name): source.DEFINED_HERE for named in types}
    for named in types:
        own |= {
            names.field(named.name, key): source.DEFINED_HERE for key in named.fields
        }
    return source.python_file(
        names, _SUMMARY, text, own, generated=False, lazy_annotations=True
    )


def _definition(names: Names, named: ir.TypeDef, late: LateFields) -> str:
    fields = []
    for key, type_ in named.fields.items():
        name = names.field(named.name, key)
        kind = names.annotation(type_.or_null(), in_json=True)
        kind = f"LateField[{kind}]" if (named.name, key) in late else kind
        fields.append(
            {
                "name": name,
                "type": kind,
                "wire_name": string(key),
                "is_renamed": name != key,
            }
        )
    aliased = named.aliased and names.annotation(named.aliased)
    values = {"name": names.model(named.name), "aliased": aliased, "fields": fields}
    return source.render(names.settings, "model.py.j2", **values).rstrip()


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

    for named in sorted(
        types, key=lambda each: each.aliased is None or any(held_by(each))
    ):
        place(named.name, ())
    return [*placed.values(), *(n for n in types if n.name not in placed)]
