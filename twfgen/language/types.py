"""The types of a design's values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from enum import IntEnum
from typing import Any, NamedTuple

from twfgen.diagnostics import Position
from twfgen.language.comments import Comments
from twfgen.node import node


class Null(IntEnum):
    """Whether, and why, a value may be null."""

    NEVER = 0
    IF_ABSENT = 1
    """It was read from a field or a map, which may lack it."""
    BY_DESIGN = 2
    """The design passes null for it, or tests it for null."""
    OPTIONAL = 3
    """A declaration says so. It leaves inference as `BY_DESIGN`."""


class Type(NamedTuple):
    """`kind` is one of:

    - string, bool, int, float, decimal, duration, time, date, uuid, bytes, any
    - number: an int or a float, whichever arrives
    - flag: only ever tested for truth, so any JSON value is valid
    - null: nothing but null; also the result of a routine that has none
    - list, map: of `items[0]`
    - tuple: several results, in `items`
    - record, alias, enum: see `name` in the `TypeTable`
    - promise: of `items[0]`; `name` is "child" if it can be signalled
    - unknown: no evidence yet; it never leaves inference
    - generic: only in the signature of a built-in
    """

    kind: str
    items: tuple[Type, ...] = ()
    name: str = ""
    null: Null = Null.NEVER
    key: Type | None = None
    """What a map's keys are read as, if an int or an enum. They are kept as text."""

    @property
    def item(self) -> Type:
        return self.items[0]

    def or_null(self, null: Null = Null.BY_DESIGN) -> Type:
        if self.null >= null:
            return self
        return Type(self.kind, self.items, self.name, null, self.key)

    def present(self) -> Type:
        if not self.null:
            return self
        return Type(self.kind, self.items, self.name, Null.NEVER, self.key)

    def __str__(self) -> str:
        if self.kind == "map":
            return f"map[string, {self.item}]"
        if self.items:
            return f"{self.kind}[{', '.join(map(str, self.items))}]"
        return self.name or ("bool" if self.kind == "flag" else self.kind)


STRING, BOOL, INT, FLOAT = Type("string"), Type("bool"), Type("int"), Type("float")
NUMBER, DECIMAL, BYTES = Type("number"), Type("decimal"), Type("bytes")
DURATION, TIME, FLAG = Type("duration"), Type("time"), Type("flag")
DATE, UUID = Type("date"), Type("uuid")
ANY, UNKNOWN = Type("any"), Type("unknown")
NULL = Type("null", null=Null.BY_DESIGN)

PROBLEM = Type("record", name="twfgen.Problem")
"""What a `catch` directive binds."""
PROBLEM_FIELDS = {"type": STRING, "message": STRING, "details": ANY}

NUMERIC = ("int", "number", "float", "decimal")
"""Each of these holds those before it."""

SCALARS = {
    **{each.kind: each for each in (STRING, BOOL, INT, FLOAT, NUMBER, DECIMAL)},
    **{each.kind: each for each in (DURATION, TIME, DATE, UUID, BYTES, ANY)},
    "truthy": FLAG,
    **dict.fromkeys(("int32", "int64", "uint", "uint32", "uint64", "integer"), INT),
    **dict.fromkeys(("float32", "float64", "double"), FLOAT),
    "str": STRING,
    "boolean": BOOL,
    "datetime": TIME,
}
"""The built-in types, by the names that a design may give them."""

TEXTUAL = ("string", "enum", "uuid")
"""The kinds that may go wherever a string is wanted."""

EMPTY_IF_NULL = ("bool", "list", "map")
"""Where one of these is wanted, null is its empty value, as Go means it."""

REQUIRED = ("(required)",)
"""In place of the default of a field that has none. No default is a tuple."""


def list_of(item: Type) -> Type:
    return Type("list", (item,))


def map_of(value: Type) -> Type:
    return Type("map", (value,))


def together(types: Sequence[Type]) -> Type:
    """Several results or arguments as the one value that they travel as."""
    if len(types) > 1:
        return Type("tuple", tuple(types))
    return types[0] if types else NULL


def as_text(shape: Type) -> Type:
    """An enum or a UUID as the string that operators and built-ins take it for."""
    return STRING.or_null(shape.null) if shape.kind in TEXTUAL else shape


def family(shape: Type) -> str:
    """The kind of a type, where all numbers are one kind, and an enum is a string."""
    if shape.kind == "enum":
        return "string"
    if shape.kind in NUMERIC:
        return "number"
    return "bool" if shape.kind == "flag" else shape.kind


def names_in(type_: Type) -> Iterator[str]:
    if type_.kind in ("record", "alias", "enum") and type_.name != PROBLEM.name:
        yield type_.name
    for item in type_.items:
        yield from names_in(item)


@node
class TypeDef:
    """A record with `fields` under their wire names, an alias of `aliased`, or an enum.

    An alias that nothing looks into is of `any`.
    """

    name: str
    package: str | None
    """None if several packages use it."""
    fields: Mapping[str, Type]
    aliased: Type | None
    values: tuple[str, ...] = ()
    """An enum's."""
    is_declared: bool = False
    """Its fields may be null only where their types say so. Inferred ones always may."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """What an absent field is, as plain data: a Const's value, or a list or map of them."""
    comments: Mapping[str, Comments] = field(default_factory=dict)
    """By field, and the type's own under ""."""
    positions: Mapping[str, Position] = field(default_factory=dict)
    """Where it is declared, keyed like `comments`."""
    optional: tuple[str, ...] = ()
    """The inferred fields that the design itself tests, leaves out or sets to null."""

    def held_in(self, name: str) -> Type:
        """The type of what a field can hold."""
        return self.fields[name] if self.is_declared else self.fields[name].or_null()


class TypeTable(dict[str, TypeDef]):
    """The named types of a design. A name means one type throughout."""

    def shape(self, type_: Type) -> Type:
        """The type with an outermost alias spelled out."""
        while type_.kind == "alias" and (aliased := self[type_.name].aliased):
            type_ = aliased.or_null(type_.null)
        return type_

    def takes_null(self, type_: Type) -> bool:
        return bool(type_.null) or self.shape(type_).kind == "any"

    def if_absent(self, record: TypeDef, key: str) -> Any:
        """What a field is when a payload lacks it, as plain data, or REQUIRED."""
        if key in record.defaults:
            return record.defaults[key]
        shape = self.shape(record.held_in(key))
        empty: dict[str, object] = {"list": [], "map": {}}
        return None if shape.null else empty.get(shape.kind, REQUIRED)

    def reached(self, types: Iterable[Type]) -> set[str]:
        """The named types among these, and all that they hold at any depth."""
        pending, found = list(types), set[str]()
        while pending:
            for name in names_in(pending.pop()):
                if name in self and name not in found:
                    found.add(name)
                    named = self[name]
                    pending += filter(None, (*named.fields.values(), named.aliased))
        return found
