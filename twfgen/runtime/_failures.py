"""The ways a run fails, and failures as values."""

from typing import NoReturn

from pydantic import BaseModel
from temporalio.exceptions import (
    ApplicationError,
    FailureError,
    is_cancelled_exception,
)


def unfilled(name: str) -> ApplicationError:
    """What a stub raises until someone writes it."""
    message = f"{name} is not implemented yet"
    return ApplicationError(message, type="NotImplemented", non_retryable=True)


def reject(message: str, kind: str = "InvalidValue") -> NoReturn:
    """Fail on data that no retry could mend, without a cause that might quote it."""
    raise ApplicationError(message, type=kind, non_retryable=True) from None


def as_failure(*values: object, kind: str | None = None) -> ApplicationError:
    """`close fail`: a string is the message, anything else a detail."""
    if not values or values[0] is None:
        return ApplicationError("the workflow failed", *values[1:], type=kind)
    first = values[0]
    if isinstance(first, str):
        return ApplicationError(first, *values[1:], type=kind)
    if isinstance(first, BaseModel):
        kind = kind or type(first).__name__
    # Other fields stay out of the message, which codecs do not encrypt.
    message = getattr(first, "message", None)
    if not isinstance(message, str):
        message = kind or "the workflow failed"
    return ApplicationError(message, *values, type=kind)


class CaughtFailure(BaseModel):
    """The root cause of a failed call."""

    type: str
    message: str


def caught(error: FailureError) -> CaughtFailure:
    """Describe a call's failure. Cancellation and the run's own faults go on."""
    if isinstance(error, ApplicationError) or is_cancelled_exception(error):
        raise error
    while isinstance(error.cause, FailureError):
        error = error.cause
    kind = error.type if isinstance(error, ApplicationError) else None
    return CaughtFailure(type=kind or type(error).__name__, message=error.message)
