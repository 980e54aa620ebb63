"""Functions of values that cannot fail.

twfgen works out the results that generated tests expect with these too, so they need
only the standard library.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, TypeVar
from uuid import UUID

T = TypeVar("T")

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-][0-9]{1,3})?")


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


def _read_amount(value: object) -> Decimal:
    if not _NUMERAL.fullmatch(str(value)):
        raise ValueError
    return Decimal(str(value))


def _read_time(value: object) -> datetime:
    read = datetime.fromisoformat(str(value))
    return read if read.tzinfo else read.replace(tzinfo=UTC)


def order_keys(values: list[Any], *readers: Callable[[Any], Any]) -> list[Any]:
    """What to order values of unknown type by. Decimals and times arrive as text, and
    are read as those if all can be. `readers` are for further types."""
    if any(isinstance(each, str) for each in values):
        for read in (_read_amount, _read_time, *readers):
            with suppress(ValueError):
                return [read(each) for each in values]
    return values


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
