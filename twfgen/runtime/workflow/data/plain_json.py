"""Schemas that take only the JSON which pydantic would write back unchanged.

A record that fits one needs nothing respelled or remembered, so no Python runs for it.
"""

from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from .plain_values import unchanged

IS_FLAT = "is_flat"
"""In the metadata of a record that has a plain schema, and holds no records."""

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_AS_PYDANTIC_WRITES = {
    "date": _DATE,
    "datetime": _DATE + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{5}[1-9])?Z",
    # A smaller one gets an exponent.
    "decimal": r"-?(0(\.[0-9]{1,6})?|[1-9][0-9]*(\.[0-9]+)?)",
    "uuid": "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
}


class NeverPlain(Exception):
    """The type runs code, has no one spelling, or holds records too deeply."""


class PlainFields:
    """The schema for a record's fields. Raises `NeverPlain` if there is none.

    What does not fit it is read again, with all that it holds. So it holds only records
    that hold no others, and only beside fields that nearly always fit.
    """

    def __init__(self, fields: Any, handler: GetCoreSchemaHandler) -> None:
        self._handler = handler
        self.is_flat, self._often_misfits = True, False
        each = {name: self._plain(field) for name, field in fields["fields"].items()}
        self.schema = {**fields, "fields": each}
        if self._often_misfits and not self.is_flat:
            raise NeverPlain

    def _plain(self, schema: Any) -> Any:
        def with_plain(key: str, **more: object) -> Any:
            return {**schema, key: self._plain(schema[key]), **more}

        match schema:
            case {"function": {"function": function}} if function is unchanged:
                return core_schema.any_schema()
            case {"serialization": _}:
                pass
            case {"type": "definition-ref"}:
                return self._named(schema)
            case {"type": "model-field"}:
                if schema.get("validation_alias") == schema.get("serialization_alias"):
                    return with_plain("schema")
            case {"type": "default" | "nullable"} if "on_error" not in schema:
                return with_plain("schema")
            case {"type": "list", "items_schema": _}:
                return with_plain("items_schema", strict=True, fail_fast=True)
            case {"type": "dict", "keys_schema": {"type": "str"}, "values_schema": _}:
                return with_plain("values_schema", strict=True)
            case {"type": "union", "choices": [{"type": "int"}, {"type": "float"}]}:
                whole, fraction = schema["choices"]
                choices = [self._plain(whole), _with_a_point(fraction)]
                return {**schema, "choices": choices, "mode": "left_to_right"}
            case {"type": "any"}:
                return schema
            case {"type": "bool" | "int" | "str"}:
                return {**schema, "strict": True}
            case {"type": "enum", "sub_type": "str"} if not schema.get("missing"):
                return _from_text(schema)
            case {"type": "float"}:
                self._often_misfits = True
                return _with_a_point(schema)
            case {"type": kind} if kind in _AS_PYDANTIC_WRITES:
                self._often_misfits |= kind in ("datetime", "decimal")
                return _from_text(schema, f"^{_AS_PYDANTIC_WRITES[kind]}$")
        raise NeverPlain

    def _named(self, reference: Any) -> Any:
        named = resolved(reference, self._handler)
        if named.get("metadata", {}).get(IS_FLAT):
            self.is_flat = False
            return reference
        # An alias of a list or a map may hold itself.
        if named.get("type") not in ("enum", "function-plain"):
            raise NeverPlain
        return self._plain({key: named[key] for key in named if key != "ref"})


def resolved(schema: Any, handler: GetCoreSchemaHandler) -> Any:
    """Empty for a type that holds itself, and so is still being made."""
    try:
        return handler.resolve_ref_schema(schema)
    except LookupError:
        return {}


def _with_a_point(schema: Any) -> Any:
    """Even a strict float takes a whole number."""
    is_float = core_schema.is_instance_schema(float)
    return core_schema.chain_schema([core_schema.any_schema(), is_float, schema])


def _from_text(schema: Any, pattern: str | None = None) -> Any:
    text = core_schema.str_schema(strict=True, pattern=pattern)
    return core_schema.chain_schema([text, schema])
