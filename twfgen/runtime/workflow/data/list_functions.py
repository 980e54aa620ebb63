"""Built-ins on lists, maps and text, which fail the run by name and quote no value."""

from contextlib import suppress
from typing import Any, TypeVar, overload

from .dynamic import comparable, equal
from .failures import reject
from .values import as_text, need, position_in

T = TypeVar("T")


def must_be_list(value: object, name: str) -> list[Any]:
    """The list itself, to change."""
    if not isinstance(value, list):
        need(value, name)
        reject(f"{name} is not a list")
    return value


def must_be_map(value: object, name: str) -> dict[str, Any]:
    """The map itself. Null is the empty one, since no built-in adds to a map."""
    if not isinstance(value, dict | None):
        reject(f"{name} is not a map")
    return {} if value is None else value


def must_be_sliceable(value: object, name: str) -> Any:
    if not isinstance(value, list | tuple | str | bytes):
        need(value, name)
        reject(f"{name} is neither a list nor text")
    return value


def index_if_any(holder: object, sought: object, name: str) -> int:
    if isinstance(holder, str):
        if not isinstance(sought, str):
            reject(f"{name} is text, in which only text can be looked for")
        return holder.find(sought)
    items = must_be_list(holder, name)
    return next((n for n, each in enumerate(items) if equal(each, sought)), -1)


def index_of(holder: object, sought: object, name: str) -> int:
    if (position := index_if_any(holder, sought, name)) < 0:
        reject(f"index: {name} does not hold what is looked for")
    return position


def remove_first_equal(items: list[Any], unwanted: object, name: str) -> None:
    if (position := index_if_any(items, unwanted, name)) < 0:
        reject(f"remove: {name} has no such item")
    del items[position]


@overload
def popped_from(holder: list[T], key: object, name: str) -> T: ...
@overload
def popped_from(holder: dict[str, T], key: object, name: str) -> T: ...
def popped_from(holder: object, key: object, name: str) -> Any:
    if isinstance(holder, dict):
        if as_text(key) not in holder:
            reject(f"pop: {name} has no such key")
        return holder.pop(as_text(key))
    items = must_be_list(holder, name)
    if not isinstance(key, int):
        reject(f"pop: {name} is a list, and takes a position")
    return items.pop(position_in(items, key, name))


def sorted_if_alike(items: list[T], name: str) -> list[T]:
    present: list[Any] = [need(each, f"an item of {name}") for each in items]
    with suppress(TypeError, ArithmeticError):
        return sorted(present)
    reject(f"sorted: the items of {name} have no order")


def sorted_by_value(items: list[T], name: str) -> list[T]:
    """For items of unknown type, which keep their own spelling."""
    keys = comparable(items, f"an item of {name}")
    ranked = sorted_if_alike([(key, n) for n, key in enumerate(keys)], name)
    return [items[n] for _, n in ranked]


def join_either(one: object, other: object, name: str) -> str:
    """Python puts the separator first, and JavaScript and Go the list."""
    separator, items = (one, other) if isinstance(one, str) else (other, one)
    if not (isinstance(separator, str) and isinstance(items, list | None)):
        reject(f"join: {name} and its argument are not a list and a separator")
    texts = (as_text(need(each, f"join: an item of {name}")) for each in items or [])
    return separator.join(texts)


def replace_at_most(text: str, old: str, new: str, count: int) -> str:
    """Python refuses a count that no machine word holds."""
    return text.replace(old, new, count if 0 <= count <= len(text) else -1)
