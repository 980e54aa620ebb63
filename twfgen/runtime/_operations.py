"""What the body of a sync Nexus operation does, as a client."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import nexusrpc
from pydantic import ValidationError
from temporalio import nexus
from temporalio.client import WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode
from typing_extensions import TypeForm

from ._calling import StartOptions
from ._failures import reject
from ._values import misfit

T = TypeVar("T")


class ClientOptions(StartOptions, total=False):
    id_conflict_policy: WorkflowIDConflictPolicy


def operation_failure(cause: BaseException) -> nexusrpc.OperationError:
    """An operation's own failure. Any other exception makes the server retry it."""
    error = nexusrpc.OperationError(
        str(cause), state=nexusrpc.OperationErrorState.FAILED
    )
    error.__cause__ = cause
    return error


class OperationRequest:
    """One attempt at a request. A retry finds the workflows that it has started."""

    def __init__(self, request_id: str) -> None:
        self._id = request_id
        self._starts = 0

    async def _start(
        self, name: str, arguments: Sequence[object], hint: Any, options: ClientOptions
    ) -> WorkflowHandle[Any, Any]:
        client = nexus.client()
        self._starts += 1
        keywords: dict[str, Any] = {"task_queue": nexus.info().task_queue, **options}
        if "id" in options:
            try:
                return await client.start_workflow(
                    name, args=arguments, result_type=hint, **keywords
                )
            except WorkflowAlreadyStartedError as error:
                raise operation_failure(error) from error
        own_id = keywords["id"] = f"{name}-{self._id}-{self._starts}"
        keywords["id_reuse_policy"] = WorkflowIDReusePolicy.REJECT_DUPLICATE
        keywords["id_conflict_policy"] = WorkflowIDConflictPolicy.FAIL
        with suppress(WorkflowAlreadyStartedError):
            await client.start_workflow(name, args=arguments, **keywords)
        return client.get_workflow_handle(own_id, result_type=hint)

    async def detach(
        self, name: str, arguments: Sequence[object], options: ClientOptions
    ) -> None:
        await self._start(name, arguments, None, options)

    async def execute(
        self,
        name: str,
        arguments: Sequence[object],
        result: TypeForm[T],
        options: ClientOptions,
    ) -> T:
        handle = await self._start(name, arguments, result, options)
        try:
            value: T = await handle.result()
        except WorkflowFailureError as error:
            raise operation_failure(error.cause) from error.cause
        except ValidationError as error:
            reject(misfit(f"the result of {name}", error))
        return value


async def send_signal(
    workflow_id: str, run_id: str | None, name: str, arguments: Sequence[object]
) -> None:
    handle = nexus.client().get_workflow_handle(workflow_id, run_id=run_id)
    try:
        await handle.signal(name, args=arguments)
    except RPCError as error:
        if error.status is not RPCStatusCode.NOT_FOUND:
            raise
        raise operation_failure(error) from error
