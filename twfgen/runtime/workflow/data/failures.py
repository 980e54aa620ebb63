"""The ways a run fails, and failures as values."""

import asyncio
from collections.abc import Sequence
from typing import NoReturn

from nexusrpc import HandlerError
from pydantic import BaseModel, PrivateAttr
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    ChildWorkflowError,
    FailureError,
    NexusOperationError,
    is_cancelled_exception,
)

from .wire_format import for_payload

COMPENSATION_FAILED = "CompensationFailed"

_WRAPPERS = (ActivityError, ChildWorkflowError, NexusOperationError, HandlerError)


def unfilled(name: str) -> ApplicationError:
    """What a stub raises until someone writes it."""
    message = f"{name} is not implemented yet"
    return ApplicationError(message, type="NotImplemented", non_retryable=True)


def reject(message: str, kind: str = "InvalidValue") -> NoReturn:
    """Fail on data that no retry could mend, without a cause that might quote it."""
    raise ApplicationError(message, type=kind, non_retryable=True) from None


def as_failure(*values: object, kind: str | None = None) -> ApplicationError:
    """`close fail`: a string is the message, anything else a detail."""
    values = tuple(map(for_payload, values))
    if not values or values[0] is None:
        return ApplicationError("the workflow failed", *values[1:], type=kind)
    first = values[0]
    if problem := _first_problem(first):
        return problem.raised_again(*values[1:])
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
    """The error that a callee raised."""

    type: str
    message: str
    _details: Sequence[object] = PrivateAttr(())
    _is_final: bool = PrivateAttr(False)

    def raised_again(self, *more: object) -> ApplicationError:
        details = *self._details, *more
        return ApplicationError(
            self.message, *details, type=self.type, non_retryable=self._is_final
        )


def _first_problem(value: object) -> CaughtFailure | None:
    """After a fan-out, what was caught is a list with a place for each pass."""
    if isinstance(value, list):
        return next(filter(None, map(_first_problem, value)), None)
    return value if isinstance(value, CaughtFailure) else None


def raised_by_callee(error: BaseException) -> BaseException:
    """Skips the errors that only say which call failed."""
    while error.__cause__ and (
        isinstance(error, _WRAPPERS) or getattr(error, "type", "") == "OperationError"
    ):
        error = error.__cause__
    return error


def caught(error: FailureError) -> CaughtFailure:
    """Describe a call's failure. Cancellation and the run's own faults go on."""
    task = asyncio.current_task()
    is_cancelled = is_cancelled_exception(error) or (task and task.cancelling())
    if is_cancelled or isinstance(error, ApplicationError):
        raise error
    raised = raised_by_callee(error)
    message = raised.message if isinstance(raised, FailureError) else str(raised)
    problem = CaughtFailure(type=type(raised).__name__, message=message)
    if isinstance(raised, ApplicationError):
        problem.type = raised.type or problem.type
        problem._details, problem._is_final = raised.details, raised.non_retryable
    return problem
