"""What the body of a sync Nexus operation does, as a client."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any, TypeVar
from uuid import NAMESPACE_OID, uuid5

import nexusrpc
from temporalio import nexus
from temporalio.api.workflowservice.v1 import (
    SignalWorkflowExecutionRequest,
    SignalWorkflowExecutionResponse,
    StartWorkflowExecutionRequest,
    StartWorkflowExecutionResponse,
)
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import RawValue, WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode, ServiceClient, WorkflowService
from typing_extensions import TypeForm

from ..workflow.calling import StartOptions
from ..workflow.data.values import read_payload
from ..workflow.data.wire_format import for_payload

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


class _Repeatable(WorkflowService):
    """The SDK gives each call a new request ID. Given one again, the server knows the
    call for a repeat, and answers it without doing it twice."""

    def __init__(self, client: ServiceClient, request_id: str) -> None:
        super().__init__(client)
        self._request_id = request_id

    async def start_workflow_execution(
        self, req: StartWorkflowExecutionRequest, *more: Any, **named: Any
    ) -> StartWorkflowExecutionResponse:
        req.request_id = self._request_id
        if req.workflow_id_conflict_policy == int(
            WorkflowIDConflictPolicy.USE_EXISTING
        ):
            req.on_conflict_options.attach_request_id = True
        return await super().start_workflow_execution(req, *more, **named)

    async def signal_workflow_execution(
        self, req: SignalWorkflowExecutionRequest, *more: Any, **named: Any
    ) -> SignalWorkflowExecutionResponse:
        req.request_id = self._request_id
        return await super().signal_workflow_execution(req, *more, **named)


class OperationRequest:
    """One attempt at a request. A retry repeats none of its starts and signals."""

    def __init__(self, request_id: str) -> None:
        self._id = request_id
        self._steps = 0

    def _next_step(self) -> tuple[Client, str]:
        """A client for one call, and an ID that is the same in every attempt."""
        self._steps += 1
        step = f"{self._id}-{self._steps}"
        config = nexus.client().config(active_config=True)
        service = config["service_client"] = copy(config["service_client"])
        service.workflow_service = _Repeatable(service, str(uuid5(NAMESPACE_OID, step)))
        # Plugins have had their effect on this configuration already.
        config["plugins"] = []
        return Client(**config), step

    async def _start(
        self, name: str, arguments: Sequence[object], options: ClientOptions
    ) -> WorkflowHandle[Any, RawValue]:
        client, step = self._next_step()
        arguments = [*map(for_payload, arguments)]
        keywords: dict[str, Any] = {"task_queue": nexus.info().task_queue, **options}
        if "id" in options:
            try:
                return await client.start_workflow(
                    name, args=arguments, result_type=RawValue, **keywords
                )
            except WorkflowAlreadyStartedError as error:
                raise operation_failure(error) from error
        own_id = keywords["id"] = f"{name}-{step}"
        keywords["id_reuse_policy"] = WorkflowIDReusePolicy.REJECT_DUPLICATE
        keywords["id_conflict_policy"] = WorkflowIDConflictPolicy.FAIL
        with suppress(WorkflowAlreadyStartedError):
            await client.start_workflow(name, args=arguments, **keywords)
        return client.get_workflow_handle(own_id, result_type=RawValue)

    async def detach(
        self, name: str, arguments: Sequence[object], options: ClientOptions
    ) -> None:
        await self._start(name, arguments, options)

    async def execute(
        self,
        name: str,
        arguments: Sequence[object],
        result: TypeForm[T],
        options: ClientOptions,
    ) -> T:
        handle = await self._start(name, arguments, options)
        try:
            raw = await handle.result()
        except WorkflowFailureError as error:
            raise operation_failure(error.cause) from error.cause
        converter = nexus.client().data_converter.payload_converter
        return read_payload(raw.payload, result, f"the result of {name}", converter)

    async def signal(
        self,
        workflow_id: str,
        run_id: str | None,
        name: str,
        arguments: Sequence[object],
    ) -> None:
        client, _ = self._next_step()
        handle = client.get_workflow_handle(workflow_id, run_id=run_id)
        try:
            await handle.signal(name, args=[*map(for_payload, arguments)])
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:
                raise
            raise operation_failure(error) from error
