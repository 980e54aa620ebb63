"""Fits a record's rules into the schema that pydantic makes of its class."""

from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler
from pydantic_core import core_schema

from .as_it_came import (
    after_reading,
    before_reading,
    has_own_serializers,
    noting_absence,
    write_record,
    write_records,
)
from .plain_json import IS_FLAT, NeverPlain, PlainFields, resolved


def record_schema(
    record: type[BaseModel],
    schema: Any,
    handler: GetCoreSchemaHandler,
    has_usual_config: bool,
) -> Any:
    metadata = schema.get("metadata", {})
    # pydantic asks again, with the finished schema, for each field that holds the record.
    if metadata.get("is_record"):
        return schema
    model = _inside(schema, "model")
    inner = _inside(model, "model-fields")
    fields = dict(inner)
    inner.clear()
    inner.update(_reading(record, fields))
    has_own_writer = "serialization" in model
    model.setdefault("serialization", _writing(model, fields, handler))
    has_own_validators = schema is not model or model["schema"] is not inner
    has_own_init = model.get("custom_init") or model.get("post_init")
    if has_usual_config and not (has_own_validators or has_own_init or has_own_writer):
        with suppress(NeverPlain):
            plain = PlainFields(fields, handler)
            schema = _trying_first(plain.schema, model)
            metadata = {**metadata, IS_FLAT: plain.is_flat}
    schema["metadata"] = {**metadata, "is_record": True}
    return schema


def as_declared(schema: Any) -> Any:
    """Without the parts that a JSON schema would describe in place of the fields."""
    declared = dict(schema.get("python_schema", schema))
    if declared.get("serialization", {}).get("function") is write_record:
        del declared["serialization"]
    elif declared["type"] != "model":
        declared["schema"] = as_declared(declared["schema"])
    return declared


def _inside(schema: Any, kind: str) -> Any:
    """A model's own validators lie around it, and around its fields."""
    return schema if schema["type"] == kind else _inside(schema["schema"], kind)


def _reading(record: type[BaseModel], fields: Any) -> Any:
    is_open = record.model_config["extra"] == "allow"
    before = partial(before_reading, record, is_open and "extras_schema" not in fields)
    return core_schema.no_info_after_validator_function(
        after_reading, core_schema.with_info_before_validator_function(before, fields)
    )


def _writing(model: Any, fields: Any, handler: GetCoreSchemaHandler) -> Any:
    """With a schema for what Python returns, pydantic writes it without a copy."""
    if has_own_serializers(model["cls"]):
        fields = core_schema.model_fields_schema({})
    each = {name: _in_bulk(field, handler) for name, field in fields["fields"].items()}
    fields = {**fields, "fields": each}
    config = model["config"] | {"extra_fields_behavior": "allow"}
    # By the record's own class, pydantic would call `write_record` again.
    config.pop("polymorphic_serialization", None)
    written = core_schema.model_schema(object, fields, config=config)
    return core_schema.wrap_serializer_function_ser_schema(
        write_record,
        info_arg=True,
        return_schema=written,
        when_used="json",
    )


def _in_bulk(schema: Any, handler: GetCoreSchemaHandler) -> Any:
    """A field, in which a list or a map of records is written in one call."""
    if "serialization" in schema:
        return schema
    if schema["type"] in ("model-field", "default", "nullable"):
        return {**schema, "schema": _in_bulk(schema["schema"], handler)}
    key = {"list": "items_schema", "dict": "values_schema"}.get(schema["type"], "")
    if key not in schema or "serialization" in schema[key]:
        return schema
    if not (written := _written_if_plain(schema[key], handler)):
        return schema
    bulk = core_schema.wrap_serializer_function_ser_schema(
        write_records, schema=written, return_schema={**schema, key: written}
    )
    return core_schema.any_schema(serialization=bulk)


def _written_if_plain(schema: Any, handler: GetCoreSchemaHandler) -> Any:
    """Those hold little, so the schemas do not grow with each level of records."""
    model = resolved(schema, handler).get("python_schema", {})
    writing = model.get("serialization", {})
    if writing.get("function") is not write_record or has_own_serializers(model["cls"]):
        return None
    return writing["return_schema"]


def _trying_first(plain_fields: Any, model: Any) -> Any:
    """JSON that is not plain goes on to the model, which alone reports errors.

    A record that the attempt has made passes through the model untouched.
    """
    ref = model.pop("ref", None)
    if any(e["schema"]["type"] == "default" for e in plain_fields["fields"].values()):
        note = partial(noting_absence, model["cls"])
        plain_fields = core_schema.no_info_after_validator_function(note, plain_fields)
    config = {**model["config"], "validate_by_name": False}
    plain = {**model, "schema": plain_fields, "config": config}
    attempt = core_schema.union_schema(
        [plain, core_schema.any_schema()], mode="left_to_right"
    )
    # `serialize_as_any` loops unless the outermost schema does the writing.
    bare = {key: model[key] for key in model if key != "serialization"}
    writing = model["serialization"] | {"schema": bare}
    return core_schema.json_or_python_schema(
        core_schema.chain_schema([attempt, model]),
        model,
        ref=ref,
        serialization=writing,
    )
