"""Rounding, powers, differences and reading, with no result that JSON cannot carry.

Each raises one of `FAULTS` on a value that does not suit it. twfgen works out the results
that generated tests expect with these too, so they need only the standard library.
"""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from typing import Any, TypeVar

Real = int | float | Decimal
N = TypeVar("N", int, float, Decimal)

FAULTS = (ArithmeticError, TypeError, ValueError)

# Python refuses to write an int of 4,300 digits, and is slow to work out a far longer one.
_MOST_DIGITS = 4000
# By default, quantizing fails beyond 28 digits.
_HALVES_AWAY_FROM_ZERO = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


def _exact(number: Real) -> Decimal:
    exact = Decimal(number)
    if not exact.is_finite() or exact.adjusted() >= _MOST_DIGITS:
        raise OverflowError
    return exact


def _quantized(exact: Decimal, places: int) -> Decimal:
    if abs(places) > _MOST_DIGITS:
        raise OverflowError
    return _HALVES_AWAY_FROM_ZERO.quantize(exact, Decimal(f"1e{-places}"))


def nearest_int(number: Real) -> int:
    return int(_quantized(_exact(number), 0))


def rounded(number: N, places: int) -> N:
    """A float is rounded by its digits, so 2.675 gives 2.68."""
    near = _quantized(read_decimal(number), places)
    if isinstance(number, Decimal):
        # Neither 1.2E+3 nor -0.00 is how anyone writes an amount.
        return _quantized(near or near.copy_abs(), max(places, 0))
    return int(near) if isinstance(number, int) else read_float(near)


def floor(number: Real) -> int:
    return math.floor(_exact(number))


def ceil(number: Real) -> int:
    return math.ceil(_exact(number))


def _numeral(value: object) -> Real | str:
    if not isinstance(value, Real | str):
        raise TypeError
    return value


def read_int(value: object) -> int:
    numeral = _numeral(value)
    return int(numeral if isinstance(numeral, str) else _exact(numeral))


def read_float(value: object) -> float:
    if not math.isfinite(number := float(_numeral(value))):
        raise OverflowError
    return number


def read_decimal(value: object) -> Decimal:
    numeral = _numeral(value)
    return _exact(Decimal(str(numeral) if isinstance(numeral, float) else numeral))


def power(base: Any, exponent: Any) -> Any:
    if exponent == 0:
        # Python's decimals alone refuse 0 ** 0.
        return (base or base + 1) ** exponent
    is_whole = isinstance(base, int) and isinstance(exponent, int)
    if is_whole and abs(base) > 1 and exponent * math.log10(abs(base)) > _MOST_DIGITS:
        raise OverflowError
    result = base**exponent
    _exact(result)
    return result


def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError
    return int(power(base, exponent))


def _in_seconds(value: Any) -> Any:
    if not isinstance(value, timedelta):
        return value
    return value.total_seconds() if value.microseconds else int(value.total_seconds())


def _as_time(value: Any) -> Any:
    return datetime.combine(value, time.min, UTC) if type(value) is date else value


def difference(left: Any, right: Any) -> Any:
    """Of two numbers; or, in seconds, of two durations or two times or dates."""
    return _in_seconds(_in_seconds(_as_time(left)) - _in_seconds(_as_time(right)))
