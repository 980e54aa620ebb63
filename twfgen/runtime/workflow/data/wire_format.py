"""Where JSON from other SDKs and pydantic's JSON differ."""

from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic_core import SchemaSerializer, core_schema

T = TypeVar("T")


class NumberText:
    """A number that arrived as a string. It computes as one, and leaves as the other."""

    text: str
    __pydantic_serializer__ = SchemaSerializer(
        core_schema.any_schema(
            serialization=core_schema.to_string_ser_schema(when_used="always")
        )
    )

    def __str__(self) -> str:
        return self.text


class _IntText(NumberText, int):
    pass


class _FloatText(NumberText, float):
    pass


def keeping_digits(given: Any, read: Any) -> Any:
    """`read`, in which each number that was given as a string remembers it."""
    if isinstance(given, str | NumberText) and type(read) in (int, float):
        number = _IntText(read) if type(read) is int else _FloatText(read)
        number.text = str(given)
        return number
    if isinstance(given, list) and type(read) is list:
        return list(map(keeping_digits, given, read))
    if isinstance(given, dict) and type(read) is dict:
        return {key: keeping_digits(given.get(key), read[key]) for key in read}
    return read


def for_json(value: Any) -> Any:
    """The value with its bytes as base64, where pydantic would try them as UTF-8."""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if type(value) in (list, tuple):
        return type(value)(map(for_json, value))
    if type(value) is dict:
        return {key: for_json(item) for key, item in value.items()}
    return value


def for_payload(value: T) -> T:
    """An argument or a result, ready to send. Bytes alone are a binary payload."""
    sent: T = value if isinstance(value, bytes) else for_json(value)
    return sent


def alternatives(kind: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type, without `Annotated`."""
    if get_origin(kind) is Annotated:
        return alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return tuple(each for part in get_args(kind) for each in alternatives(part))
    return (kind,)


def parts_of(kind: Any) -> Iterator[Any]:
    """A type's alternatives, and those of its items at any depth."""
    for each in alternatives(kind):
        yield each
        for item in get_args(each):
            yield from parts_of(item)


@cache
def is_any_number(kind: Any) -> bool:
    """Whether a type is, or holds, the `int | float` that a comparison suggests."""
    parts = list(parts_of(kind))
    return int in parts and float in parts


@cache
def has_nested_containers(kind: Any) -> bool:
    return sum(get_origin(each) in (list, dict, tuple) for each in parts_of(kind)) > 1


def with_empty_containers(value: Any, kind: Any) -> Any:
    """Go writes an empty list or map as null. Where null is allowed, it stays."""
    if value is not None and not has_nested_containers(kind):
        return value
    kinds = alternatives(kind)
    origin, items = get_origin(kinds[0]), get_args(kinds[0])
    if value is None:
        return origin() if origin in (list, dict) and len(kinds) == 1 else None
    if origin is list and isinstance(value, list):
        return [with_empty_containers(item, items[0]) for item in value]
    if origin is dict and isinstance(value, dict):
        return {k: with_empty_containers(v, items[1]) for k, v in value.items()}
    if origin is tuple and isinstance(value, list | tuple) and len(value) == len(items):
        return list(map(with_empty_containers, value, items))
    return value
