"""Checks on what arrives from outside a run.

Left alone, the SDK retries a workflow task for ever over input that does not fit.
"""

import inspect
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from pydantic import ValidationError
from temporalio import workflow
from temporalio.exceptions import ApplicationError

from ._failures import reject
from ._records import complete_records
from ._values import convert

Method = TypeVar("Method", bound=Callable[..., Any])


class _RaisedWhileDecoding(type):
    def __instancecheck__(cls, error: object) -> bool:
        return isinstance(error, ValidationError) and any(
            frame.f_code.co_name == "from_payloads"
            for frame, _ in traceback.walk_tb(error.__traceback__)
        )


class BadPayload(Exception, metaclass=_RaisedWhileDecoding):
    """Matches a payload of the wrong type, which fails the run or the update.

    Any other ValidationError is a bug in the code, and only retries the task.
    """


def _fitted(method: Callable[..., Any], given: tuple[Any, ...]) -> tuple[Any, ...]:
    """The SDK checks no null, and decodes nothing if the count of arguments is off."""
    count = inspect.unwrap(method).__code__.co_argcount - 1
    if len(given) == count and not any(value is None for value in given):
        return given
    # Some SDKs send one null for no arguments.
    if any(value is not None for value in given[count:]):
        reject(f"{method.__qualname__} takes {count} argument(s), not {len(given)}")
    parameters = list(inspect.signature(method).parameters.values())[1:]
    fitted = []
    for parameter, value in zip(parameters, given + (None,) * count, strict=False):
        if value is None and parameter.annotation is bool:
            value = False
        elif value is None or len(given) != count:
            value = convert(value, parameter.annotation, parameter.name)
        fitted.append(value)
    return tuple(fitted)


def _guarded(
    method: Method, fit: Callable[[Method, tuple[Any, ...]], tuple[Any, ...] | None]
) -> Method:
    def plain(self: object, *given: Any) -> Any:
        arguments = fit(method, given)
        return None if arguments is None else method(self, *arguments)

    async def awaited(self: object, *given: Any) -> Any:
        running = plain(self, *given)
        return running and await running

    guard = awaited if inspect.iscoroutinefunction(method) else plain
    return cast(Method, wraps(method)(guard))


def checked(method: Method) -> Method:
    """Fail the run, or the update, if its arguments do not fit."""
    complete_records()
    return _guarded(method, _fitted)


def _fitted_or_dropped(
    method: Callable[..., Any], given: tuple[Any, ...]
) -> tuple[Any, ...] | None:
    try:
        return _fitted(method, given)
    except ApplicationError as error:
        workflow.logger.error("Dropping a signal to %s: %s", method.__name__, error)
        return None


def checked_signal(method: Method) -> Method:
    """Log and drop a signal whose arguments do not fit."""
    return _guarded(method, _fitted_or_dropped)
