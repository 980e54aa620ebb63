"""Values as they travel: written by a test, completed from the models, compared."""

from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any
from unittest.mock import ANY

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python
from temporalio.api.common.v1 import Payload
from temporalio.api.common.v1 import RetryPolicy as RetryPolicyMessage
from temporalio.api.failure.v1 import Failure
from temporalio.common import RetryPolicy
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.exceptions import ApplicationError

from .conventions import OPAQUE

Schema = dict[str, Any]

_SAMPLES_BY_FORMAT = {
    "date": "2030-01-01",
    "date-time": "2030-01-01T00:00:00Z",
    "duration": "PT1M",
    "email": "sample@example.com",
    "time": "12:00:00",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uuid4": "00000000-0000-4000-8000-000000000000",
}
_READERS: dict[type, TypeAdapter[Any]] = {
    kind: TypeAdapter(kind) for kind in (Decimal, timedelta, datetime)
}
_filled_in: set[str] = set()
"""Fields that the user requires, and that were given samples."""
_stood_in: list[Any] = []
"""Samples of the user's own types, where the design leaves a value open."""


def encoded(value: Any) -> Payload:
    return pydantic_data_converter.payload_converter.to_payload(value)


def deepest_cause(failure: Failure) -> Failure:
    while failure.HasField("cause"):
        failure = failure.cause
    return failure


def decoded(payload: Payload) -> Any:
    if not payload.metadata:
        return None
    return pydantic_data_converter.payload_converter.from_payload(payload)


def as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value
    return to_jsonable_python(value, by_alias=True, bytes_mode="base64")


def as_sent(policy: RetryPolicy) -> RetryPolicy:
    """With the defaults that the SDK fills in on the way to the server."""
    policy.apply_to_proto(message := RetryPolicyMessage())
    return RetryPolicy.from_proto(message)


def as_error(
    type: str, message: str, details: Any, *, is_final: bool
) -> ApplicationError:
    given = [] if details is None else [as_json(details)]
    return ApplicationError(message or type, *given, type=type, non_retryable=is_final)


@cache
def adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


@cache
def _schema(annotation: Any) -> Schema:
    return adapter(annotation).json_schema()


def completed(value: Any, *annotations: Any) -> Any:
    """`value` as JSON, with a sample for each required field that it leaves out."""
    value = as_json(value)
    for annotation in annotations:
        schema = _schema(annotation)
        value = _complete(value, schema, schema.get("$defs", {}))
    return value


def sample_of(annotation: Any) -> Any:
    schema = _schema(annotation)
    return _sample(schema, schema.get("$defs", {}))


def _resolved(schema: Schema, named: Schema) -> Schema:
    while "$ref" in schema or "anyOf" in schema or "oneOf" in schema:
        if "$ref" in schema:
            schema = named[schema["$ref"].rpartition("/")[2]]
        else:
            schema = (schema.get("anyOf") or schema["oneOf"])[0]
    return schema


def _complete(value: Any, schema: Schema, named: Schema) -> Any:
    schema = _resolved(schema, named)
    if isinstance(value, list):
        each = schema.get("prefixItems") or [schema.get("items", {})] * len(value)
        return [_complete(*pair, named) for pair in zip(value, each, strict=False)]
    if not isinstance(value, dict):
        return value
    if value.keys() == {OPAQUE} and schema.get("type", "object") != "object":
        _stood_in.append(_sample(schema, named))
        return _stood_in[-1]
    fields, others = schema.get("properties", {}), schema.get("additionalProperties")
    others = others if isinstance(others, dict) else {}
    whole = {k: _complete(v, fields.get(k, others), named) for k, v in value.items()}
    for name in schema.get("required", ()):
        if name not in whole:
            whole[name] = _sample(fields[name], named)
            _filled_in.add(name)
    return whole


def _sample(schema: Schema, named: Schema) -> Any:
    if {"type": "null"} in schema.get("anyOf", ()):
        return None
    schema = _resolved(schema, named) | {"examples": schema.get("examples")}
    if choices := schema["examples"] or schema.get("enum"):
        return choices[0]
    if "const" in schema:
        return schema["const"]
    kind = schema.get("type")
    if kind in ("integer", "number"):
        low = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
        return min(
            low, schema.get("maximum", schema.get("exclusiveMaximum", low + 1) - 1)
        )
    if kind == "string":
        text = "sample".ljust(schema.get("minLength", 0), "x")[
            : schema.get("maxLength")
        ]
        return _SAMPLES_BY_FORMAT.get(schema.get("format", ""), text)
    if kind == "array":
        each = [schema.get("items", {})] * schema.get("minItems", 0)
        return [_sample(item, named) for item in schema.get("prefixItems") or each]
    return False if kind == "boolean" else _complete({}, schema, named)


def _models(base: type[BaseModel]) -> Iterator[type[BaseModel]]:
    for model in base.__subclasses__():
        yield model
        yield from _models(model)


def _is_users_field(name: str) -> bool:
    """A scenario names each field of the design that cannot be left as None."""
    return name in _filled_in or any(
        name in (attribute, field.alias, field.serialization_alias)
        and field.default is not None
        for model in _models(BaseModel)
        for attribute, field in model.model_fields.items()
    )


def _has_users_type(actual: Any) -> bool:
    """Whether a value that the design leaves open went through a user's own type."""
    if isinstance(actual, dict):
        return OPAQUE not in actual and any(map(_is_users_field, actual))
    return actual in _stood_in


def matches(actual: Any, expected: Any) -> bool:
    """Whether JSON says what is expected. Null and absent fields are the same."""
    if expected is ANY:
        return True
    if isinstance(expected, BaseModel):
        expected = as_json(expected)
    if isinstance(expected, dict):
        if expected.keys() == {OPAQUE} and _has_users_type(actual):
            return True
        return (
            isinstance(actual, dict)
            and all(matches(actual.get(key), item) for key, item in expected.items())
            and all(
                key in expected or item is None or _is_users_field(key)
                for key, item in actual.items()
            )
        )
    if isinstance(expected, (list, tuple)):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(map(matches, actual, expected))
        )
    if type(expected) in _READERS:
        try:
            return bool(_READERS[type(expected)].validate_python(actual) == expected)
        except ValidationError:
            return False
    if isinstance(expected, bytes) and isinstance(actual, str):
        spellings = expected, b64encode(expected), urlsafe_b64encode(expected)
        return actual.encode() in spellings
    same_kind = isinstance(actual, bool) == isinstance(expected, bool)
    return same_kind and bool(actual == expected)


class Reply:
    """JSON from a workflow, in `value`. It equals whatever `matches` it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, expected: object) -> bool:
        return matches(self.value, expected)

    def __repr__(self) -> str:
        return repr(self.value)
