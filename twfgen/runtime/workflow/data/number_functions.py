"""Built-ins and operators on numbers and dates. They fail the run by name and quote no value."""

import operator
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar, overload

from pydantic import AwareDatetime
from pydantic_core import to_json

from .exact_numbers import (
    FAULTS,
    N,
    Real,
    ceil,
    difference,
    floor,
    nearest_int,
    power,
    read_decimal,
    read_float,
    read_int,
    rounded,
    whole_power,
)
from .failures import reject
from .values import adapter_for, need
from .wire_format import for_json

T = TypeVar("T")
D = TypeVar("D", bound=date)


def _or_fail(why: str, function: Callable[..., T], *arguments: object) -> T:
    with suppress(*FAULTS):
        return function(*arguments)
    # Out here, the failure has no context that holds the value.
    reject(why)


def above_zero(count: int, name: str) -> int:
    if count < 1:
        reject(f"{name} must be at least 1")
    return count


def round_to_int(number: Real, name: str) -> int:
    return _or_fail(f"round: {name} is out of range", nearest_int, number)


def round_to_places(number: N, places: int, name: str) -> N:
    why = f"round: {name}, or the number of places, is out of range"
    near: N = _or_fail(why, rounded, number, places)
    return near


def floor_of(number: Real, name: str) -> int:
    return _or_fail(f"floor: {name} is out of range", floor, number)


def ceil_of(number: Real, name: str) -> int:
    return _or_fail(f"ceil: {name} is out of range", ceil, number)


def to_int(value: object, name: str) -> int:
    return _or_fail(f"int: {name} cannot be read as a whole number", read_int, value)


def to_float(value: object, name: str) -> float:
    why = f"float: {name} cannot be read as a finite number"
    return _or_fail(why, read_float, value)


def to_decimal(value: object, name: str) -> Decimal:
    why = f"decimal: {name} cannot be read as a finite number"
    return _or_fail(why, read_decimal, value)


def to_date(value: object, name: str) -> date:
    text = str(value) if isinstance(value, date) else value
    why = f"date: {name} cannot be read as a date"
    return _or_fail(why, datetime.fromisoformat, text).date()


@overload
def power_of(base: Decimal, exponent: Decimal | int, name: str) -> Decimal: ...
@overload
def power_of(base: int, exponent: Decimal, name: str) -> Decimal: ...
@overload
def power_of(base: float, exponent: float, name: str) -> float: ...
def power_of(base: Real, exponent: Real, name: str) -> Any:
    return _or_fail(f"{name} is undefined or out of range", power, base, exponent)


def whole_power_of(base: int, exponent: int, name: str) -> int:
    why = f"{name} is not a whole number, or is out of range"
    return _or_fail(why, whole_power, base, exponent)


def scaled_duration_of(
    one: timedelta | float, other: timedelta | float, name: str
) -> timedelta:
    """A back-off that doubles soon outgrows the longest duration."""
    scaled: timedelta = _or_fail(f"{name} is out of range", operator.mul, one, other)
    return scaled


def date_plus(one: D | timedelta, other: D | timedelta, name: str) -> D:
    """Data often says "never" by the last date or time that there is."""
    day: D = _or_fail(f"{name} cannot move that far", operator.add, one, other)
    return day


def date_minus(start: D, span: timedelta, name: str) -> D:
    day: D = _or_fail(f"{name} cannot move that far", operator.sub, start, span)
    return day


def _measure(value: object) -> object:
    """A number, time, date or duration, which may still be the text that it came as."""
    text = to_json(for_json(value))
    for kind in (int | float, AwareDatetime, date, timedelta):
        with suppress(ValueError):
            return adapter_for(kind).validate_json(text)
    return None


def minus(left: object, right: object, name: str) -> int | float:
    """For values whose type the design does not show. Time is counted in seconds."""
    why = f"{name} needs two numbers, two times or two durations"
    sides = (_measure(need(each, name)) for each in (left, right))
    gap: int | float = _or_fail(why, difference, *sides)
    return gap


def quotient_of(dividend: Decimal | int, divisor: Decimal | int, name: str) -> Decimal:
    """Python refuses a quotient with more digits than a decimal keeps."""
    why = f"{name} is out of range"
    return Decimal(_or_fail(why, operator.floordiv, dividend, divisor))
