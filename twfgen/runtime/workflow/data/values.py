"""Checks that fail the run, by name, where Python would only retry its task."""

from collections.abc import Sequence, Sized
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import from_json, to_json, to_jsonable_python
from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadConverter
from typing_extensions import TypeForm

from .failures import reject
from .wire_format import (
    for_json,
    for_payload,
    is_any_number,
    keeping_digits,
    parts_of,
    with_empty_containers,
)

T = TypeVar("T")
S = TypeVar("S", bound=Sized)


@cache
def adapter_for(kind: Any) -> TypeAdapter[Any]:
    # pydantic imports some of its modules only when it first needs them.
    with workflow.unsafe.imports_passed_through():
        try:
            return TypeAdapter(kind, config=ConfigDict(val_json_bytes="base64"))
        except PydanticUserError:
            # A model has its own configuration.
            return TypeAdapter(kind)


def need(value: T | None, name: str) -> T:
    """A value to compute with."""
    if value is None:
        reject(f"{name} is null or absent", "MissingValue")
    return value


def nonzero(value: T, name: str) -> T:
    if not value:
        reject(f"{name} is zero, and cannot be a divisor or a step")
    return value


def nonempty(items: S, name: str) -> S:
    if not items:
        reject(f"{name} is empty")
    return items


def position_in(items: Sequence[object], index: int, name: str) -> int:
    if not -len(items) <= index < len(items):
        reject(f"{name} has no item at that index")
    return index


def item_at(items: Sequence[T], index: int, name: str) -> T:
    return items[position_in(items, index, name)]


def _stored_in(holder: BaseModel | dict[str, Any], key: str, empty: object) -> Any:
    if isinstance(holder, dict):
        if holder.get(key) is None:
            holder[key] = empty
        return holder[key]
    if getattr(holder, key) is None:
        setattr(holder, key, empty)
    return getattr(holder, key)


def list_in(holder: BaseModel | dict[str, Any], key: str) -> list[Any]:
    """A field's or an entry's list, to change. A missing one is first made empty."""
    items: list[Any] = _stored_in(holder, key, [])
    return items


def map_in(holder: BaseModel | dict[str, Any], key: str) -> dict[str, Any]:
    entries: dict[str, Any] = _stored_in(holder, key, {})
    return entries


def _field_keys(kind: Any, seen: set[type]) -> set[str]:
    """The keys of every record that a value of this type can hold."""
    keys = set()
    for part in parts_of(kind):
        if isinstance(part, type) and issubclass(part, BaseModel) and part not in seen:
            seen.add(part)
            for name, each in part.model_fields.items():
                keys |= {name, each.alias or name} | _field_keys(each.annotation, seen)
    return keys


def misfit(name: str, error: ValidationError, kind: Any = None) -> str:
    """Why a value does not fit, without any of it, since codecs do not encrypt this.

    A map's keys are data too, so the path shows only the fields of `kind`.
    """
    first, keys = error.errors(include_input=False)[0], _field_keys(kind, set())
    path = "".join(f".{step}" for step in first["loc"] if step in keys)
    if first["type"] == "missing":
        return f"{name}{path} is required, but absent"
    if first["type"] == "model_type":
        return f"{name}{path} has the wrong type: Input should be an object"
    # A message with a context may quote a part of the value. An enum's lists its own.
    is_safe = "ctx" not in first or first["type"] == "enum"
    why = first["msg"] if is_safe else first["type"].replace("_", " ")
    return f"{name}{path} has the wrong type: {why}"


def convert(value: object, kind: TypeForm[T], name: str) -> T:
    """The value as another type, by shape, as if it had crossed the wire."""
    typed: T = convert_json(for_payload(value), kind, name)
    return typed


def convert_json(value: object, kind: Any, name: str) -> Any:
    """The same, for a value that has no bytes inside."""
    value, adapter = with_empty_containers(value, kind), adapter_for(kind)
    try:
        match value:
            case bytes():
                read = adapter.validate_python(value)
            case _:
                read = adapter.validate_json(to_json(value))
    except ValidationError as error:
        why = misfit(name, error, kind)
    else:
        return keeping_digits(value, read) if is_any_number(kind) else read
    # Out here, the failure has no context that holds the value.
    need(value, name)
    reject(why)


def read_payload(
    payload: Payload, kind: TypeForm[T], name: str, converter: PayloadConverter
) -> T:
    """A result. Null is the empty list or map where one belongs, and else stays."""
    hint: Any = kind
    if payload.metadata.get("encoding") == b"json/plain":
        value = _read_json(payload.data, hint, name)
    else:
        value = converter.from_payload(payload, hint)
    typed: T = fit_non_json(value, hint, name)
    return typed


def _read_json(text: bytes, kind: Any, name: str) -> Any:
    """Most text is parsed once. The rest needs a look at its nulls, digits or faults."""
    if not is_any_number(kind) and text.strip() != b"null":
        try:
            return adapter_for(kind).validate_json(text)
        except ValidationError:
            pass
    try:
        value = from_json(text)
    except ValueError:
        reject(f"{name} is not valid JSON")
    return None if value is None else convert_json(value, kind, name)


def fit_non_json(value: Any, kind: Any, name: str) -> Any:
    """The SDK passes on a null or a binary payload, whatever type is wanted."""
    match value:
        case None:
            return with_empty_containers(None, kind)
        case bytes():
            return convert_json(value, kind, name)
    return value


def as_number(exact: Decimal) -> int | float:
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def as_text(value: Any) -> str:
    """A value as it reads in JSON, without the quotes of a string."""
    plain = to_jsonable_python(for_json(value))
    return plain if isinstance(plain, str) else to_json(plain).decode()
