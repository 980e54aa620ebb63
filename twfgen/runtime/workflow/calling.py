"""Calls of activities, children and Nexus operations, under the typed wrappers."""

import asyncio
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import Priority, RawValue, RetryPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import (
    ActivityError,
    CancelledError,
    FailureError,
    NexusOperationError,
    RetryState,
    is_cancelled_exception,
)
from typing_extensions import TypedDict, TypeForm

from .data.failures import COMPENSATION_FAILED, raised_by_callee
from .data.values import need, read_payload
from .data.wire_format import for_payload
from .limits import Kind, check_history, check_name, checked_size, room
from .waiting import Running
from .work import (
    A_CALL,
    Work,
    despite_cancellation,
    end_if_stopped,
    is_not_an_older_history,
    park,
    pinned_version,
    spawn,
    waiting_for,
)

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

PARENT_KEY = "twfgen-parent"
"""In a memo: the ID of the run that this one was started for."""


step_being_made: ContextVar[bool] = ContextVar("step", default=False)
"""Whether the current call has a compensation."""


class ActivityOptions(TypedDict, total=False):
    task_queue: str
    schedule_to_close_timeout: timedelta
    schedule_to_start_timeout: timedelta
    start_to_close_timeout: timedelta | None
    heartbeat_timeout: timedelta
    retry_policy: RetryPolicy
    priority: Priority
    is_local: bool


_NOT_FOR_LOCAL = "task_queue", "heartbeat_timeout", "priority"


class StartOptions(TypedDict, total=False):
    id: str
    task_queue: str
    execution_timeout: timedelta
    run_timeout: timedelta
    task_timeout: timedelta
    id_reuse_policy: WorkflowIDReusePolicy
    retry_policy: RetryPolicy
    priority: Priority


class ChildOptions(StartOptions, total=False):
    parent_close_policy: workflow.ParentClosePolicy
    cancellation_type: workflow.ChildWorkflowCancellationType
    memo: dict[str, Any]


class NexusOptions(TypedDict, total=False):
    schedule_to_close_timeout: timedelta
    schedule_to_start_timeout: timedelta
    start_to_close_timeout: timedelta
    cancellation_type: workflow.NexusOperationCancellationType


@contextmanager
def _making_a_call() -> Iterator[None]:
    """A callee can finish, or fail, after it was asked to cancel. The SDK then lets
    the caller go on as if it had never been cancelled."""
    task = asyncio.current_task()
    assert task is not None
    with waiting_for(A_CALL):
        try:
            yield
        except FailureError as error:
            is_news = (
                getattr(raised_by_callee(error), "type", "") == COMPENSATION_FAILED
            )
            if is_news or is_cancelled_exception(error) or not task.cancelling():
                raise
        if task.cancelling():
            raise CancelledError


async def _take_turn(
    kind: Kind, name: str, arguments: Sequence[object], options: Mapping[str, object]
) -> list[object]:
    """The arguments to send, once the server can take them. `room().leave` must follow."""
    for key, what in (("id", "ID"), ("task_queue", "task queue")):
        if text := options.get(key):
            check_name(str(text), f"the {what} of {name}")
    left, size = room(), checked_size(arguments, name)
    if left.is_busy(kind, size):
        # Another branch may change them in the meantime.
        arguments = deepcopy(arguments)
    await left.enter(kind, size)
    try:
        end_if_stopped()
        if kind != "compensations":
            check_history()
    except BaseException:
        left.leave(kind)
        raise
    if left.is_undoing and kind != "compensations" and is_not_an_older_history():
        left.leave(kind)
        await park()
    return list(map(for_payload, arguments))


def _decoded(raw: RawValue | None, kind: TypeForm[T], callee: str) -> T:
    """Were the SDK to decode, a wrong result would end the run past every handler."""
    result: Any = None
    if kind is not None and raw is not None:
        converter = workflow.payload_converter()
        result = read_payload(raw.payload, kind, f"the result of {callee}", converter)
    typed: T = result
    return typed


async def run_activity(
    name: str,
    arguments: Sequence[object],
    result: TypeForm[T],
    options: ActivityOptions,
    kind: Kind = "activities",
) -> T:
    left = room()
    with _making_a_call():
        arguments = await _take_turn(kind, name, arguments, options)
        try:
            if step_being_made.get():
                raw = await _run_to_its_end(name, arguments, options)
            else:
                raw = await _start_activity(name, arguments, {**options})
        except FailureError as error:
            if isinstance(error, ActivityError) or is_cancelled_exception(error):
                raise
            raise _failure_of_local(name, options, error) from error
        finally:
            left.leave(kind)
    return _decoded(raw, result, name)


def _failure_of_local(
    name: str, options: ActivityOptions, error: FailureError
) -> ActivityError:
    """The SDK raises a local activity's error bare, as if it were the workflow's own."""
    policy = options.get("retry_policy", RetryPolicy())
    is_final = getattr(error, "type", None) in (policy.non_retryable_error_types or ())
    return ActivityError(
        "Local activity failed",
        scheduled_event_id=0,
        started_event_id=0,
        identity="",
        activity_type=name,
        activity_id="",
        retry_state=RetryState.NON_RETRYABLE_FAILURE if is_final else None,
    )


def _start_activity(
    name: str, arguments: Sequence[object], options: dict[str, Any]
) -> asyncio.Task[RawValue]:
    if not options.pop("is_local", False):
        return workflow.start_activity(
            name, args=arguments, result_type=RawValue, **options
        )
    own = {key: options[key] for key in options if key not in _NOT_FOR_LOCAL}
    return workflow.start_local_activity(
        name, args=arguments, result_type=RawValue, **own
    )


async def _run_to_its_end(
    name: str, arguments: Sequence[object], options: ActivityOptions
) -> RawValue:
    """If it is cancelled, wait until it has stopped, since its undo comes next."""
    waits = workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
    handle = _start_activity(name, arguments, {**options, "cancellation_type": waits})
    try:
        return await asyncio.shield(handle)
    except asyncio.CancelledError:
        handle.cancel()
        handle.add_done_callback(lambda done: done.cancelled() or done.exception())
        if not handle.done() and is_not_an_older_history():
            await despite_cancellation(handle.done)
        raise CancelledError from None


class ChildRun(Running[T_co]):
    """A child that has started: await it for its result, or send it signals."""

    def __init__(
        self, handle: workflow.ChildWorkflowHandle[Any, Any], result: Awaitable[T_co]
    ) -> None:
        super().__init__(result)
        self.handle = handle


def ask_for_its_version(name: str, options: ChildOptions) -> None:
    """A released run starts the children of its own release."""
    if (pinned := pinned_version()) and (memo := pinned.memo_for_child(name)):
        options["memo"] = {**options.get("memo", {}), **memo}


async def _started(
    name: str, arguments: Sequence[object], options: ChildOptions
) -> workflow.ChildWorkflowHandle[Any, RawValue]:
    ask_for_its_version(name, options)
    left = room()
    arguments = await _take_turn("children", name, arguments, options)
    try:
        handle = await workflow.start_child_workflow(
            name, args=arguments, result_type=RawValue, **options
        )
    except BaseException:
        left.leave("children")
        raise
    handle.add_done_callback(lambda _: left.leave("children"))
    return handle


async def started_child(
    name: str, arguments: Sequence[object], options: ChildOptions
) -> workflow.ChildWorkflowHandle[Any, RawValue]:
    with _making_a_call():
        return await _started(name, arguments, options)


async def run_child(
    name: str, arguments: Sequence[object], result: TypeForm[T], options: ChildOptions
) -> T:
    with _making_a_call():
        raw = await (await _started(name, arguments, options))
    return _decoded(raw, result, name)


async def start_child(
    name: str,
    arguments: Sequence[object],
    result: TypeForm[T],
    options: ChildOptions,
    *,
    needed: bool = False,
) -> ChildRun[T]:
    handle = await started_child(name, arguments, options)

    async def finished() -> T:
        with _making_a_call():
            raw = await handle
        value = _decoded(raw, result, name)
        return need(value, f"the result of {name}") if needed else value

    return ChildRun(handle, finished())


async def run_operation(
    endpoint: str,
    service: str,
    name: str,
    argument: object,
    result: TypeForm[T],
    options: NexusOptions,
) -> T:
    client = workflow.create_nexus_client(service=service, endpoint=endpoint)
    left = room()
    with _making_a_call():
        (argument,) = await _take_turn("operations", name, [argument], options)
        try:
            raw = await client.execute_operation(
                name, argument, output_type=RawValue, **options
            )
        finally:
            left.leave("operations")
    return _decoded(raw, result, name)


async def detach_operation(
    endpoint: str,
    service: str,
    name: str,
    argument: object,
    options: NexusOptions,
    *,
    is_sync: bool = False,
) -> None:
    client = workflow.create_nexus_client(service=service, endpoint=endpoint)
    options["cancellation_type"] = workflow.NexusOperationCancellationType.ABANDON
    left = room()
    with _making_a_call():
        (argument,) = await _take_turn("operations", name, [argument], options)
        try:
            handle: Awaitable[RawValue] = await client.start_operation(
                name, argument, output_type=RawValue, **options
            )
        except BaseException as error:
            left.leave("operations")
            # The start of a sync operation brings its outcome, which is not ours to see.
            failed = isinstance(error, NexusOperationError)
            if not (is_sync and failed) or is_cancelled_exception(error):
                raise
            workflow.logger.warning("Detached operation %s failed", name)
        else:
            spawn(handle, Work()).add_done_callback(lambda _: left.leave("operations"))


SignalTarget = ChildRun[Any] | workflow.ExternalWorkflowHandle[Any] | None


def workflow_with_id(id: str, *, run_id: str | None = None) -> SignalTarget:
    check_name(id, "the ID that a signal is sent to")
    return workflow.get_external_workflow_handle(id, run_id=run_id)


def parent_workflow() -> SignalTarget:
    parent = workflow.info().parent
    if parent is None:
        return None
    return workflow_with_id(workflow.memo_value(PARENT_KEY, parent.workflow_id))


async def signal_workflow(
    target: SignalTarget, name: str, arguments: Sequence[object]
) -> None:
    if target is None:
        workflow.logger.warning("Not sending %s: this run has no parent", name)
        return
    handle = target.handle if isinstance(target, ChildRun) else target
    left = room()
    with _making_a_call():
        arguments = await _take_turn("signals", name, arguments, {})
        try:
            await handle.signal(name, args=arguments)
        finally:
            left.leave("signals")
