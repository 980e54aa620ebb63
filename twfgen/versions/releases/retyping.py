"""Gives a design's values the types that only its releases still know them by."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any

from twfgen import ir
from twfgen.language.types import Type


class Retyping:
    """Copies the IR of a design in which some untyped values have a type again.

    `records` were aliases, and `narrowed` has the types of fields that took anything.
    """

    def __init__(
        self, records: Collection[str], narrowed: dict[tuple[str, str], Type]
    ) -> None:
        self._records, self._narrowed = records, narrowed
        self._copies: dict[object, object] = {}

    def copy(self, value: Any) -> Any:
        if isinstance(value, Type):
            is_record = value.kind == "alias" and value.name in self._records
            kind = "record" if is_record else value.kind
            return value._replace(kind=kind, items=self.copy(value.items))
        if type(value) in (tuple, frozenset):
            return type(value)(map(self.copy, value))
        if isinstance(value, dict):
            return type(value)({key: self.copy(each) for key, each in value.items()})
        if not is_dataclass(value):
            return value
        if value not in self._copies:
            node = self._with_conversions(value)
            parts = {f.name: self.copy(getattr(node, f.name)) for f in fields(node)}
            self._copies[value] = replace(node, **parts)
        return self._copies[value]

    def _with_conversions(self, node: Any) -> Any:
        match node:
            case ir.MakeRecord():
                entries = (self._converted(x, node.type, x) for x in node.entries)
                return replace(node, entries=tuple(entries))
            case ir.Store(place=ir.Part() as part) | ir.Binding(
                place=ir.Part() as part
            ):
                if part.kind == "field":
                    return self._converted(node, part.holder.type, part)
        return node

    def _converted(self, node: Any, record: Type, field: ir.Entry | ir.Part) -> Any:
        """`node` puts its `value` into that field."""
        key, given = ir.field_name(field), node.value.type
        wanted = self._narrowed.get((record.name, key))
        if not wanted or given.kind == "null" or given.present() == wanted.present():
            return node
        value = ir.Convert(wanted.or_null(), node.value, "by_shape", key)
        return replace(node, value=value)
