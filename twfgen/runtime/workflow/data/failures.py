"""The ways a run fails, and failures as values."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from nexusrpc import HandlerError
from pydantic import BaseModel, PrivateAttr, model_serializer
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    ChildWorkflowError,
    FailureError,
    NexusOperationError,
    is_cancelled_exception,
)

from .wire_format import for_json, for_payload

COMPENSATION_FAILED = "CompensationFailed"

_WRAPPERS = (ActivityError, ChildWorkflowError, NexusOperationError, HandlerError)


def unfilled(name: str) -> ApplicationError:
    """What a stub raises until someone writes it."""
    message = f"{name} is not implemented yet"
    return ApplicationError(message, type="NotImplemented", non_retryable=True)


def reject(message: str, kind: str = "InvalidValue") -> NoReturn:
    """Fail on data that no retry could mend, without a cause that might quote it."""
    raise ApplicationError(message, type=kind, non_retryable=True) from None


class CallCancelled(ApplicationError):
    """What awaiting a promise gives after `cancel`. The run itself is not cancelled."""

    def __init__(self) -> None:
        super().__init__("the call was cancelled", type="CancelledError")


def as_failure(
    *values: object, kind: str | None = None, non_retryable: bool = False
) -> ApplicationError:
    """`close fail` and `raise`: a string is the message, anything else a detail."""
    error = partial(ApplicationError, non_retryable=non_retryable)
    if not values:
        return error(kind or "the workflow failed", type=kind)
    first, *others = values = tuple(map(for_payload, values))
    if first is None:
        return error("the workflow failed", *others, type=kind)
    if problem := _first_problem(first):
        return problem.raised_again(*others, non_retryable=non_retryable)
    if isinstance(first, str):
        return error(str(first), *others, type=kind)
    if isinstance(first, BaseModel):
        kind = kind or type(first).__name__
    # Other fields stay out of the message, which codecs do not encrypt.
    message = getattr(first, "message", None)
    if not isinstance(message, str):
        message = kind or "the workflow failed"
    return error(message, *values, type=kind)


class CaughtFailure(BaseModel):
    """The error that a callee raised."""

    type: str
    message: str
    details: Any = None
    """The error's first detail."""
    _details: Sequence[object] = PrivateAttr(())
    _is_final: bool = PrivateAttr(False)

    @model_serializer(when_used="json")
    def _as_sent(self) -> dict[str, Any]:
        details = {} if self.details is None else {"details": for_json(self.details)}
        return {"type": self.type, "message": self.message, **details}

    def raised_again(self, *more: object, non_retryable: bool) -> ApplicationError:
        # One that came in a payload has only its fields.
        details = self._details or ([] if self.details is None else [self.details])
        is_final = non_retryable or self._is_final
        return ApplicationError(
            self.message, *details, *more, type=self.type, non_retryable=is_final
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


def is_being_cancelled() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def caught(error: FailureError, *kinds: str) -> CaughtFailure:
    """Describe a call's failure, if it is of one of any `kinds` that are given.

    Cancellation and the run's own faults go on.
    """
    is_own = isinstance(error, ApplicationError) and not isinstance(
        error, CallCancelled
    )
    if is_own or is_cancelled_exception(error) or is_being_cancelled():
        raise error
    raised = raised_by_callee(error)
    message = raised.message if isinstance(raised, FailureError) else str(raised)
    problem = CaughtFailure(type=type(raised).__name__, message=message)
    if isinstance(raised, ApplicationError):
        problem.type = raised.type or problem.type
        problem._details, problem._is_final = raised.details, raised.non_retryable
        problem.details = next(iter(raised.details), None)
    if kinds and problem.type not in kinds:
        raise error
    return problem
