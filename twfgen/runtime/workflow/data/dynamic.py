"""Operators for values whose type the design does not show."""

from collections.abc import Sized
from datetime import timedelta
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from .failures import reject
from .plain_values import alike, order_keys, same
from .values import adapter_for, as_text, convert, item_at, need, position_in
from .wire_format import for_json, loosely


def _parts(holder: dict[str, Any] | BaseModel) -> dict[str, Any]:
    """A map, or a record's fields under the keys that they travel by."""
    if isinstance(holder, dict):
        return holder
    fields = type(holder).model_fields.items()
    declared = {each.alias or name: getattr(holder, name) for name, each in fields}
    return declared | (holder.model_extra or {})


def _key_in(parts: dict[str, Any], wanted: str) -> str:
    if wanted in parts:
        return wanted
    return next((key for key in parts if loosely(key) == loosely(wanted)), wanted)


def part_of(holder: object, key: object, name: str) -> Any:
    """A field, entry or item; `name` is the holder's."""
    if isinstance(holder, list | tuple | str) and isinstance(key, int):
        return item_at(holder, key, name)
    if not isinstance(holder, dict | BaseModel):
        need(holder, name)
        reject(f"{name} has no such part")
    parts = _parts(holder)
    return parts.get(_key_in(parts, as_text(key)))


def set_part(holder: object, key: object, value: object, name: str) -> None:
    if isinstance(holder, list) and isinstance(key, int):
        holder[position_in(holder, key, name)] = value
    elif isinstance(holder, dict):
        holder[_key_in(holder, as_text(key))] = value
    elif isinstance(holder, BaseModel):
        _set_field(holder, _key_in(_parts(holder), as_text(key)), value)
    else:
        need(holder, name)
        reject(f"{name} has no such part")


def _set_field(record: BaseModel, key: str, value: object) -> None:
    for name, each in type(record).model_fields.items():
        if key == (each.alias or name):
            setattr(record, name, value)
            return
    if record.model_extra is None:
        reject(f"{type(record).__name__} has no such field")
    record.model_extra[key] = value


def items_of(value: object, name: str) -> list[Any]:
    """The list itself, so that a loop's variable is the item and not a copy."""
    if isinstance(value, list):
        return value
    return list(value) if isinstance(value, dict) else convert(value, list[Any], name)


def entries_of(value: object, name: str) -> list[tuple[Any, Any]]:
    """A map's keys or a list's positions, each with its value."""
    if isinstance(value, dict | BaseModel):
        return list(_parts(value).items())
    return list(enumerate(items_of(value, name)))


def length_of(value: object, name: str) -> int:
    if not isinstance(value, Sized):
        need(value, name)
        reject(f"{name} has no length")
    return len(value)


def plus(left: Any, right: Any, name: str) -> Any:
    if isinstance(left, list):
        return [*left, *right] if isinstance(right, list) else [*left, right]
    left, right = alike(need(left, name), need(right, name))
    if isinstance(left, str) or isinstance(right, str):
        return as_text(left) + as_text(right)
    try:
        return left + right
    except TypeError:
        reject(f"{name} adds {type(right).__name__} to {type(left).__name__}")


def comparable(values: list[Any], name: str) -> list[Any]:
    """As text, "9.50" would be above "19.90", and "PT9M" above "PT10M"."""
    present = [need(each, name) for each in values]
    return order_keys(present, adapter_for(timedelta).validate_python)


def compare(left: Any, right: Any, name: str) -> int:
    """Negative, zero or positive, as `left` is below, at or above `right`."""
    left, right = alike(*comparable([left, right], name))
    try:
        return int(left > right) - int(left < right)
    except TypeError:
        reject(f"{name} orders {type(left).__name__} and {type(right).__name__}")


def _unpacked(value: Any) -> Any:
    is_record = isinstance(value, BaseModel)
    return to_jsonable_python(for_json(_parts(value))) if is_record else value


def equal(left: object, right: object) -> bool:
    return same(left, right, _unpacked)


def contains(holder: object, item: object, name: str) -> bool:
    if isinstance(holder, str | dict):
        return item is not None and as_text(item) in holder
    return any(equal(each, item) for each in items_of(holder, name))
