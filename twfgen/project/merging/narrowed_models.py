"""Finds where models.py admits less than the design, and says what to declare instead.

Workflow code and its tests are made from the design's types, so they cannot honour a
narrower type that only Python knows of.
"""

import ast
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from twfgen import ir
from twfgen.diagnostics import Diagnostics
from twfgen.emit.declarations import declaration
from twfgen.emit.python.names import Names, pascal
from twfgen.hashing import digest
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.project.disk import lock
from twfgen.project.merging import signatures
from twfgen.project.merging.entries import untouched_start
from twfgen.project.merging.python_file import PyDefinition, is_enum, is_text, last_name
from twfgen.project.merging.user_code import Located, UserCode

_NUMBERS = {"Decimal": t.DECIMAL, "int": t.INT}
_NARROWER = {
    "string": {
        "UUID": t.UUID,
        "date": t.DATE,
        "datetime": t.TIME,
        "AwareDatetime": t.TIME,
        "timedelta": t.DURATION,
        "Decimal": t.DECIMAL,
    },
    "number": _NUMBERS,
    "float": _NUMBERS,
}


def report_narrowed_models(
    names: Names, code: UserCode, diagnostics: Diagnostics
) -> None:
    models, homes = _Models(names, code), dict[str | None, str | None]()
    for named in names.system.types.values():
        path = names.path(names.module(named.package, "models"))
        recorded = code.recorded.parts(path)
        if named.package not in homes:
            homes[named.package] = _if_edited(path, code)
        home = homes[named.package]
        if mine := home and code.resolve(home, names.model(named.name)):
            for narrowed, lines in models.narrowings(named, mine, recorded):
                diagnostics.warning(
                    code.position(narrowed, diagnostics),
                    "MODEL_NARROWED",
                    f"`{narrowed.definition.key}` admits less than the design's type, so "
                    "the generated code may not type-check, nor its tests pass",
                    "\n".join(
                        ["declare it in the design, or in a `.types` file:", *lines]
                    ),
                )


def _if_edited(path: str, code: UserCode) -> str | None:
    home = code.settle(path)
    written = [words[0] for words in code.recorded.hashes(path, lock.MERGED) if words]
    text = code.folder.text(home)
    return home if text and digest(text) not in written else None


class _Models:
    def __init__(self, names: Names, code: UserCode) -> None:
        self._names, self._code, self._system = names, code, names.system
        self._enums: dict[str, list[str]] = {}
        """The values of each enum that the type in hand would need declared."""

    def narrowings(
        self, named: ir.TypeDef, mine: Located, recorded: lock.Entries
    ) -> Iterator[tuple[Located, list[str]]]:
        """A narrowed definition of the type, and the declarations that would match."""
        self._enums = {}
        if named.aliased:
            is_edited = self._is_edited(mine, recorded)
            if narrow := is_edited and self._retyped(named.aliased, mine, named.name):
                alias = declaration(replace(named, aliased=narrow))
                yield mine, self._enum_lines() + alias * (narrow.name != named.name)
            return
        members = mine.definition.members
        narrowed = {}
        for key in named.fields:
            attribute = self._names.field(named.name, key)
            member = members.get(f"{mine.definition.name}.{attribute}")
            located = member and Located(mine.path, member)
            if not (located and self._is_edited(located, recorded)):
                continue
            if narrow := self._field(named, key, located):
                narrowed[key] = located, narrow
        if narrowed:
            fields = {key: type_ for key, (_, type_) in narrowed.items()}
            # A declaration needs all of a record's fields.
            fields = fields if named.is_declared else {**named.fields, **fields}
            optional = tuple(key for key in named.optional if key not in narrowed)
            lines = declaration(replace(named, fields=fields, optional=optional))
            if len(fields) < len(named.fields):
                lines.append("    # and its other fields, as they are")
            yield next(iter(narrowed.values()))[0], self._enum_lines() + lines

    def _is_edited(self, mine: Located, recorded: lock.Entries) -> bool:
        """One that is not is about to follow the design."""
        file, entries = self._code.parsed(mine.path), recorded.get(mine.definition.key)
        return untouched_start(file, mine.definition, entries or []) is None

    def _enum_lines(self) -> list[str]:
        return [
            f"enum {name}: "
            + ", ".join(x if x.isidentifier() else json.dumps(x) for x in values)
            for name, values in self._enums.items()
        ]

    def _field(self, record: ir.TypeDef, key: str, mine: Located) -> Type | None:
        """The type to declare, unless the user's works as it is."""
        given = self._given.get((record.name, key), [])
        narrow = self._retyped(record.fields[key], mine, pascal(key))
        if narrow == t.INT and all(each.kind == "int" for each in given):
            narrow = None
        if signatures.takes_none(mine.definition):
            return narrow and narrow.or_null()
        has_default = signatures.default_of(mine.definition) is not None
        is_optional = record.is_declared and bool(record.fields[key].null)
        is_absent = is_optional or key in record.optional
        is_given_null = record.held_in(key).null and any(each.null for each in given)
        if narrow or is_given_null or (is_absent and not has_default):
            return (narrow or record.fields[key]).present()
        return None

    def _retyped(self, designed: Type, mine: Located, name: str) -> Type | None:
        """`name` is for an enum that has none in Python."""
        if designed.kind in ("list", "map"):
            item = self._retyped(designed.item, mine, name)
            return item and designed._replace(items=(item,))
        spelled_types = signatures.type_names(mine.definition)
        # A narrower alias is reported where it is defined.
        if (
            designed.kind == "alias"
            and self._names.model(designed.name) in spelled_types
        ):
            return None
        kind = self._system.shape(designed).kind
        if kind == "string" and (found := self._enum(mine, name)):
            self._enums[found[0]] = found[1]
            return Type("enum", name=found[0])
        if "float" in spelled_types:
            return None
        narrower = _NARROWER.get(kind, {})
        return next((narrower[x] for x in sorted(spelled_types) if x in narrower), None)

    def _enum(
        self, mine: Located, name: str, depth: int = 0
    ) -> tuple[str, list[str]] | None:
        """The name and the values of an enum or a `Literal` of strings that it is or names."""
        definition = mine.definition
        if is_enum(definition):
            values = [
                _value_of(each)
                for each in definition.members.values()
                if each.kind == "field"
            ]
            return (definition.name, values) if values and all(values) else None
        for node in signatures.nodes_of_type(definition) if depth < 5 else ():
            if isinstance(node, ast.Subscript) and last_name(node.value) == "Literal":
                texts = [
                    str(each.value) for each in ast.walk(node.slice) if is_text(each)
                ]
                return (name, texts) if texts else None
            if isinstance(node, ast.Name | ast.Attribute):
                other = self._code.resolve(mine.path, ast.unparse(node))
                found = other and self._enum(other, other.definition.name, depth + 1)
                if found:
                    return found
        return None

    @cached_property
    def _given(self) -> dict[tuple[str, str], list[Type]]:
        """By record and field, the types of what the design puts there."""
        system = self._system
        given: dict[tuple[str, str], list[Type]] = {}
        for node in ir.walk(*system.scopes):
            match node:
                case ir.MakeRecord():
                    for entry in node.entries:
                        field = system.shape(node.type).name, ir.field_name(entry)
                        given.setdefault(field, []).append(entry.value.type)
                case ir.Store(place=ir.Part(kind="field") as part) | ir.Binding(
                    place=ir.Part(kind="field") as part
                ):
                    field = system.shape(part.holder.type).name, ir.field_name(part)
                    given.setdefault(field, []).append(node.value.type)
        return given


def _value_of(member: PyDefinition) -> str:
    """Empty unless it is a string. A `StrEnum` makes `auto()` the name in lower case."""
    value = signatures.default_of(member)
    if isinstance(value, ast.Call) and last_name(value.func) == "auto":
        return member.name.lower()
    return str(value.value) if is_text(value) else ""
