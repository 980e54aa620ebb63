"""`models.py`: a pydantic model per record, and an alias per other named type."""

from collections.abc import Iterator, Sequence

from twfgen.analysis.inference import names_in
from twfgen.analysis.program import NamedType
from twfgen.emit import source
from twfgen.emit.literals import string
from twfgen.emit.names import Names

_SUMMARY = (
    "The design's types. This file is yours: twfgen only adds what is missing.",
    "",
    "A field may be absent, and one that is not declared here is still passed on.",
    "`Any` stands where the design never looks inside; put your own type there.",
)


def models_module(names: Names, types: Sequence[NamedType]) -> str:
    text, follows_class = "", False
    for named in _in_dependency_order(types):
        is_class = named.aliased is None
        gap = "\n\n\n" if is_class or follows_class else "\n"
        text += gap + _definition(names, named)
        follows_class = is_class
    own = {names.model(named.name): source.DEFINED_HERE for named in types}
    for named in types:
        own |= {
            names.field(named.name, key): source.DEFINED_HERE for key in named.fields
        }
    return source.module(
        names, _SUMMARY, text, own, generated=False, lazy_annotations=True
    )


def _definition(names: Names, named: NamedType) -> str:
    model = names.model(named.name)
    if named.aliased is not None:
        return f"{model}: TypeAlias = {names.annotation(named.aliased)}"
    lines = [f"class {model}(Record):"]
    for wire_name, type_ in named.fields.items():
        name = names.field(named.name, wire_name)
        default = "None" if name == wire_name else f"wire({string(wire_name)})"
        annotation = names.annotation(type_.or_null(), in_json=True)
        if wire_name in named.late:
            annotation = f"LateField[{annotation}]"
        lines.append(f"    {name}: {annotation} = {default}")
    return "\n".join(lines if named.fields else [*lines, "    pass"])


def _in_dependency_order(types: Sequence[NamedType]) -> list[NamedType]:
    """An alias comes after what it names, which Python needs; a class where it can."""
    waiting = {named.name: named for named in types}
    placed: dict[str, NamedType] = {}

    def held_by(named: NamedType) -> Iterator[str]:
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
