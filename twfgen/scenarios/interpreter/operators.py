"""What the design's operators mean on plain values. A record is a dict here."""

import base64
import json
import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from twfgen.runtime.workflow.data.plain_values import alike, same

Operator = Callable[..., Any]

ERRORS = (ArithmeticError, TypeError, ValueError, LookupError)
"""What an operator raises on values that do not suit it."""
NUMBERS = (int, float, Decimal)
UNPREDICTABLE = "\0"
"""Any text that holds this was made from a `uuid()`, or from a whole record."""


def _iso_duration(value: timedelta) -> str:
    if value < timedelta(0):
        return "-" + _iso_duration(-value)
    years, days = divmod(value.days, 365)
    hours, rest = divmod(value.seconds, 3600)
    minutes, seconds = divmod(rest, 60)
    fraction = f"{seconds}.{value.microseconds:06}".rstrip("0").rstrip(".")

    def parts(*pairs: tuple[object, str]) -> str:
        return "".join(f"{size}{unit}" for size, unit in pairs if size not in (0, "0"))

    clock = parts((hours, "H"), (minutes, "M"), (fraction, "S"))
    calendar = parts((years, "Y"), (days, "D"))
    return f"P{calendar}{clock and 'T'}{clock}" if value else "PT0S"


def text(value: Any) -> str:
    """A value as it reads in JSON, without the quotes of a string."""
    if isinstance(value, (str, Decimal)):
        return str(value)
    if isinstance(value, timedelta):
        return _iso_duration(value)
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) for item in items):
        # The order of fields, and whether null ones show, is up to the user's models.
        return UNPREDICTABLE
    return json.dumps(value, default=text, ensure_ascii=False, separators=(",", ":"))


def joined(*parts: Any) -> str:
    return "".join(map(text, parts))


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, str) or isinstance(right, str):
        return joined(left, right)
    return operator.add(*alike(left, right))


def _as_uuid(value: Any) -> Any:
    return value if value is None or UNPREDICTABLE in value else str(UUID(value))


def _as_day(value: Any) -> Any:
    return value and date.fromisoformat(value)


def _as_moment(value: Any) -> Any:
    """A date is its midnight in UTC."""
    if type(value) is date:
        return datetime.combine(value, time(), UTC)
    if value is not None and not (value := datetime.fromisoformat(value)).tzinfo:
        raise ValueError
    return value


def works(function: Operator) -> Operator:
    """What tells whether the function can take some arguments."""

    def takes(*arguments: Any) -> bool:
        try:
            function(*arguments)
        except ERRORS:
            return False
        return True

    return takes


def within(item: Any, holder: Any) -> bool:
    if isinstance(holder, (str, dict)):
        return item is not None and text(item) in holder
    return any(same(each, item) for each in holder)


def both(left: Any, right: Any) -> Any:
    return left and right


def either(left: Any, right: Any) -> Any:
    return left or right


def distance(left: Any, right: Any) -> float | None:
    """`left - right` as a number, if the two have an order with steps in it."""
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return float(left) - float(right)
    if type(left) is type(right) and isinstance(left, (timedelta, datetime)):
        return float((left - right).total_seconds())
    if type(left) is type(right) is date:
        return float((left - right).days)
    return None


def _of_a_number(convert: Operator) -> Operator:
    return lambda value: convert(value) if type(value) in NUMBERS else value


def _of_alike(function: Operator) -> Operator:
    def applied(left: Any, right: Any) -> Any:
        if type(left) is not type(right):
            left, right = alike(left, right)
        return function(left, right)

    return applied


CONVERSIONS: dict[str, Operator] = {
    "decimal": _of_a_number(lambda number: Decimal(str(number))),
    "float": _of_a_number(float),
    "number": _of_a_number(lambda exact: float(exact) if exact % 1 else int(exact)),
    "seconds": _of_a_number(lambda number: timedelta(seconds=float(number))),
    "utf8": str.encode,
}
READERS: dict[str, Operator] = {"uuid": _as_uuid, "date": _as_day, "time": _as_moment}
"""By kind, what makes such a value of its text."""
ORDERINGS: dict[str, Operator] = {
    "<": _of_alike(operator.lt),
    "<=": _of_alike(operator.le),
    ">": _of_alike(operator.gt),
    ">=": _of_alike(operator.ge),
}
BINARY: dict[str, Operator] = ORDERINGS | {
    "==": same,
    "+": _add,
    "-": _of_alike(operator.sub),
    "*": _of_alike(operator.mul),
    "/": _of_alike(operator.truediv),
    "//": _of_alike(operator.floordiv),
    "**": _of_alike(operator.pow),
    "%": _of_alike(operator.mod),
}
