"""Functions of values that cannot fail.

twfgen works out the results that generated tests expect with these too, so they need
only the standard library.
"""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar
from uuid import UUID

T = TypeVar("T")


def unchanged(value: Any) -> Any:
    return value


def as_decimal(number: float) -> Decimal:
    return Decimal(str(number))


def alike(left: Any, right: Any) -> tuple[Any, Any]:
    """A float beside a decimal is read by its digits."""
    match left, right:
        case Decimal(), float():
            return left, as_decimal(right)
        case float(), Decimal():
            return as_decimal(left), right
    return left, right


def _content(value: Any, unpack: Callable[[Any], Any]) -> Any:
    if type(value) in (str, int):
        return value
    match value := unpack(value):
        case dict():
            entries = ((key, _content(item, unpack)) for key, item in value.items())
            return {key: item for key, item in entries if item is not False}
        case list() | tuple():
            return [_content(item, unpack) for item in value]
        case None:
            return False
    # Where no type is declared, these arrive as their text.
    return str(value) if type(value) in (UUID, date) else value


def same(left: Any, right: Any, unpack: Callable[[Any], Any] = unchanged) -> bool:
    """Null, false and absent are all the same. `unpack` makes a map of a record."""
    left, right = alike(_content(left, unpack), _content(right, unpack))
    return (type(left) is bool) == (type(right) is bool) and bool(left == right)


def any_result(results: object, depth: int = 1) -> bool:
    """Whether any pass of a fan-out gave something other than null or false."""
    if not isinstance(results, list):
        return bool(results)
    return any(
        (
            any_result(each, depth - 1)
            if depth > 1 and isinstance(each, list)
            else each is not None and each is not False
        )
        for each in results
    )


def chunks_of(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
