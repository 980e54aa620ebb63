"""Checks that fail the run, by name, where Python would only retry its task."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python
from typing_extensions import TypeForm

from ._failures import reject

T = TypeVar("T")

adapter_for: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def need(value: T | None, name: str) -> T:
    """A value to compute with."""
    if value is None:
        reject(f"{name} is null or absent", "MissingValue")
    return value


def nonzero(value: T, name: str) -> T:
    """A value to divide by."""
    if not value:
        reject(f"division by {name}, which is zero")
    return value


def nonempty(items: list[T], name: str) -> list[T]:
    if not items:
        reject(f"{name} is empty")
    return items


def position_in(items: Sequence[object], index: int, name: str) -> int:
    if not -len(items) <= index < len(items):
        reject(f"{name}: there is no item {index} among {len(items)}")
    return index


def item_at(items: Sequence[T], index: int, name: str) -> T:
    return items[position_in(items, index, name)]


def misfit(name: str, error: ValidationError) -> str:
    """Why a value does not fit, without the value, which may be a secret."""
    first = error.errors(include_input=False)[0]
    path = "".join(f".{step}" for step in first["loc"])
    return f"{name}{path} has the wrong type: {first['msg']}"


def convert(value: object, kind: TypeForm[T], name: str) -> T:
    """The value as another type, by shape, as if it had crossed the wire."""
    adapter: TypeAdapter[T] = adapter_for(kind)
    try:
        return adapter.validate_json(to_json(value))
    except ValidationError as error:
        need(value, name)
        reject(misfit(name, error))


def as_decimal(number: float) -> Decimal:
    return Decimal(str(number))


def as_text(value: Any) -> str:
    """A value as it reads in JSON, without the quotes of a string."""
    plain = to_jsonable_python(value, bytes_mode="base64")
    return plain if isinstance(plain, str) else to_json(plain).decode()
