"""Schemas that take only the JSON which pydantic would write back unchanged.

A record that fits one needs nothing respelled or remembered, so no Python runs for it.
"""

from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from .plain_values import unchanged

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_AS_PYDANTIC_WRITES = {
    "date": _DATE,
    "datetime": _DATE + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{5}[1-9])?Z",
    # A smaller one gets an exponent.
    "decimal": r"-?(0(\.[0-9]{1,6})?|[1-9][0-9]*(\.[0-9]+)?)",
    "uuid": "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
}


class NeverPlain(Exception):
    """The type holds a record or code, or has no one spelling."""


def plain_schema(schema: Any, handler: GetCoreSchemaHandler) -> Any:
    """It holds no records, or what does not fit would be read twice at every depth."""

    def with_plain(key: str, **more: object) -> Any:
        return {**schema, key: plain_schema(schema[key], handler), **more}

    match schema:
        case {"type": "definition-ref"}:
            try:
                named = dict(handler.resolve_ref_schema(schema))
            except LookupError:
                raise NeverPlain from None
            # An alias of a list or a map may hold itself.
            if named["type"] in ("enum", "function-plain") and len(schema) == 2:
                del named["ref"]
                return plain_schema(named, handler)
        case {"function": {"function": function}} if function is unchanged:
            return core_schema.any_schema()
        case {"serialization": _}:
            pass
        case {"type": "model-fields", "fields": fields}:
            plain = {name: plain_schema(fields[name], handler) for name in fields}
            return {**schema, "fields": plain}
        case {"type": "model-field"}:
            if schema.get("validation_alias") == schema.get("serialization_alias"):
                return with_plain("schema")
        case {"type": "default" | "nullable"} if "on_error" not in schema:
            return with_plain("schema")
        case {"type": "list", "items_schema": _}:
            return with_plain("items_schema", strict=True, fail_fast=True)
        case {"type": "dict", "keys_schema": {"type": "str"}, "values_schema": _}:
            return with_plain("values_schema", strict=True)
        case {"type": "union", "choices": [{"type": "int"}, {"type": "float"}] as both}:
            choices = [plain_schema(each, handler) for each in both]
            return {**schema, "choices": choices, "mode": "left_to_right"}
        case {"type": "any"}:
            return schema
        case {"type": "bool" | "int" | "str"}:
            return {**schema, "strict": True}
        case {"type": "float"}:
            # Even a strict float takes a whole number.
            is_float = core_schema.is_instance_schema(float)
            return core_schema.chain_schema(
                [core_schema.any_schema(), is_float, schema]
            )
        case {"type": "enum", "sub_type": "str"} if not schema.get("missing"):
            return _from_text(schema)
        case {"type": kind} if kind in _AS_PYDANTIC_WRITES:
            return _from_text(schema, f"^{_AS_PYDANTIC_WRITES[kind]}$")
    raise NeverPlain


def _from_text(schema: Any, pattern: str | None = None) -> Any:
    text = core_schema.str_schema(strict=True, pattern=pattern)
    return core_schema.chain_schema([text, schema])
