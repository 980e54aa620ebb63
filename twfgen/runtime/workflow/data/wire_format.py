"""Where JSON from other SDKs and pydantic's JSON differ.

What runs for each value uses `match`: the sandbox makes `isinstance` a slow function.
"""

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


def loosely(key: str) -> str:
    """What is left of a key when case and inner underscores are ignored."""
    inner = key.strip("_")
    return key.replace(inner, inner.replace("_", "")).lower()


def keeping_digits(given: Any, read: Any) -> Any:
    """`read`, in which each number that was given as a string remembers it."""
    if given is read:
        return read
    match given:
        case str() | NumberText() if type(read) in (int, float):
            number = _IntText(read) if type(read) is int else _FloatText(read)
            number.text = str(given)
            return number
        case list() if type(read) is list:
            return list(map(keeping_digits, given, read))
        case dict() if type(read) is dict:
            return {key: keeping_digits(given.get(key), read[key]) for key in read}
    return read


def for_json(value: Any) -> Any:
    """The value with its bytes as base64, where pydantic would try them as UTF-8."""
    match value:
        case bytes():
            return b64encode(value).decode()
        case list() | tuple() if type(value) in (list, tuple):
            return type(value)(map(for_json, value))
        case dict() if type(value) is dict:
            return {key: for_json(item) for key, item in value.items()}
    return value


def for_payload(value: T) -> T:
    """An argument or a result, ready to send. Bytes alone are a binary payload."""
    match value:
        case bytes():
            return value
    sent: T = for_json(value)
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
    match value:
        case list() if origin is list:
            return [with_empty_containers(item, items[0]) for item in value]
        case dict() if origin is dict:
            return {k: with_empty_containers(v, items[1]) for k, v in value.items()}
        case list() | tuple() if origin is tuple and len(value) == len(items):
            return list(map(with_empty_containers, value, items))
    return value
