"""Calls of activities, children and Nexus operations, under the typed wrappers."""

import asyncio
from collections.abc import Awaitable, Sequence
from datetime import timedelta
from typing import Any, TypedDict, TypeVar

from pydantic import ValidationError
from temporalio import workflow
from temporalio.common import Priority, RawValue, RetryPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import NexusOperationError, is_cancelled_exception
from typing_extensions import TypeForm

from ._failures import reject
from ._values import adapter_for, misfit, need
from ._waiting import Pending
from ._work import A_CALL, Work, of_this_run, spawn, waiting_for

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# A server refuses a run more than 2,000 pending activities or children, or 30 Nexus
# operations. Calls beyond these numbers wait their turn.
MOST_PENDING = {"activities": 1000, "children": 2000, "operations": 30}


class ActivityOptions(TypedDict, total=False):
    task_queue: str
    schedule_to_close_timeout: timedelta
    schedule_to_start_timeout: timedelta
    start_to_close_timeout: timedelta | None
    heartbeat_timeout: timedelta
    retry_policy: RetryPolicy
    priority: Priority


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


class NexusOptions(TypedDict, total=False):
    schedule_to_close_timeout: timedelta
    schedule_to_start_timeout: timedelta
    start_to_close_timeout: timedelta
    cancellation_type: workflow.NexusOperationCancellationType


def _slots(kind: str) -> asyncio.Semaphore:
    return of_this_run(f"_{kind}_slots", lambda: asyncio.Semaphore(MOST_PENDING[kind]))


def _decoded(raw: RawValue | None, kind: TypeForm[T], callee: str) -> T:
    """Were the SDK to decode, a wrong result would end the run past every handler."""
    hint: Any = kind
    result: Any = None
    if hint is not None and raw is not None:
        try:
            if raw.payload.metadata["encoding"] == b"json/plain":
                # As pydantic's converter does, but it builds its adapters for each run.
                result = adapter_for(hint).validate_json(raw.payload.data)
            else:
                result = workflow.payload_converter().from_payload(raw.payload, hint)
        except ValidationError as error:
            reject(misfit(f"the result of {callee}", error))
    typed: T = result
    return typed


async def run_activity(
    name: str,
    arguments: Sequence[object],
    result: TypeForm[T],
    options: ActivityOptions,
) -> T:
    with waiting_for(A_CALL):
        async with _slots("activities"):
            raw = await workflow.execute_activity(
                name, args=arguments, result_type=RawValue, **options
            )
    return _decoded(raw, result, name)


class ChildRun(Pending[T_co]):
    """A child that has started: await it for its result, or send it signals."""

    def __init__(
        self, handle: workflow.ChildWorkflowHandle[Any, Any], result: Awaitable[T_co]
    ) -> None:
        work = Work()
        super().__init__(spawn(result, work), work)
        self.handle = handle


async def _started(
    name: str, arguments: Sequence[object], options: ChildOptions
) -> workflow.ChildWorkflowHandle[Any, RawValue]:
    slots = _slots("children")
    with waiting_for(A_CALL):
        await slots.acquire()
        try:
            handle = await workflow.start_child_workflow(
                name, args=arguments, result_type=RawValue, **options
            )
        except BaseException:
            slots.release()
            raise
    handle.add_done_callback(lambda _: slots.release())
    return handle


async def _finished(
    handle: Awaitable[RawValue], result: TypeForm[T], name: str, needed: bool = False
) -> T:
    with waiting_for(A_CALL):
        value = _decoded(await handle, result, name)
    return need(value, f"the result of {name}") if needed else value


async def run_child(
    name: str, arguments: Sequence[object], result: TypeForm[T], options: ChildOptions
) -> T:
    return await _finished(await _started(name, arguments, options), result, name)


async def start_child(
    name: str,
    arguments: Sequence[object],
    result: TypeForm[T],
    options: ChildOptions,
    *,
    needed: bool = False,
) -> ChildRun[T]:
    handle = await _started(name, arguments, options)
    return ChildRun(handle, _finished(handle, result, name, needed))


async def detach_child(
    name: str, arguments: Sequence[object], options: ChildOptions
) -> None:
    options["parent_close_policy"] = workflow.ParentClosePolicy.ABANDON
    options["cancellation_type"] = workflow.ChildWorkflowCancellationType.ABANDON
    await _started(name, arguments, options)


async def run_operation(
    endpoint: str,
    service: str,
    name: str,
    argument: object,
    result: TypeForm[T],
    options: NexusOptions,
) -> T:
    client = workflow.create_nexus_client(service=service, endpoint=endpoint)
    with waiting_for(A_CALL):
        async with _slots("operations"):
            raw = await client.execute_operation(
                name, argument, output_type=RawValue, **options
            )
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
    slots = _slots("operations")
    with waiting_for(A_CALL):
        await slots.acquire()
        try:
            handle: Awaitable[RawValue] = await client.start_operation(
                name, argument, output_type=RawValue, **options
            )
        except BaseException as error:
            slots.release()
            # The start of a sync operation brings its outcome, which is not ours to see.
            failed = isinstance(error, NexusOperationError)
            if not (is_sync and failed) or is_cancelled_exception(error):
                raise
            workflow.logger.warning("Detached operation %s failed: %s", name, error)
        else:
            spawn(handle, Work()).add_done_callback(lambda _: slots.release())


SignalTarget = ChildRun[Any] | workflow.ExternalWorkflowHandle[Any] | None


def parent_workflow() -> SignalTarget:
    parent = workflow.info().parent
    if parent is None:
        return None
    return workflow.get_external_workflow_handle(parent.workflow_id)


async def signal_workflow(
    target: SignalTarget, name: str, arguments: Sequence[object]
) -> None:
    if target is None:
        workflow.logger.warning("Not sending %s: this run has no parent", name)
        return
    handle = target.handle if isinstance(target, ChildRun) else target
    with waiting_for(A_CALL):
        await handle.signal(name, args=arguments)
