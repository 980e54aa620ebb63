"""What takes the place of children, Nexus operations, parents and other SDKs' workers."""

from collections.abc import Sequence
from typing import Any, NoReturn

import nexusrpc
from nexusrpc.handler import service_handler
from temporalio import activity, nexus, workflow
from temporalio.bridge.proto.workflow_activation import WorkflowActivation
from temporalio.bridge.proto.workflow_commands import WorkflowCommand
from temporalio.bridge.proto.workflow_completion import WorkflowActivationCompletion
from temporalio.common import RawValue, WorkflowIDConflictPolicy
from temporalio.worker import (
    ActivityInboundInterceptor,
    ExecuteActivityInput,
    Interceptor,
)

QUEUE = "stand-ins"
OUTSIDER = "outsider"
"""A stand-in that receives signals sent by ID, and is the parent of a child under test."""
OBEY = "stand-in-obey"
"""A signal that carries a command for a stand-in to issue."""
ID_HEADER = "stand-in-id"


def endpoint(namespace_number: int) -> str:
    return f"{QUEUE}-{namespace_number}"


def obey(activation: WorkflowActivation) -> WorkflowActivationCompletion:
    """A whole workflow: it does what it is told by signal, and accepts cancellation."""
    done = WorkflowActivationCompletion(run_id=activation.run_id)
    done.successful.SetInParent()
    for job in activation.jobs:
        if job.signal_workflow.signal_name == OBEY:
            command = WorkflowCommand.FromString(job.signal_workflow.input[0].data)
            done.successful.commands.append(command)
        elif job.HasField("cancel_workflow"):
            done.successful.commands.add().cancel_workflow_execution.SetInParent()
    return done


@workflow.defn(dynamic=True)
class AnyWorkflow:
    """Makes a worker accept every workflow type. `obey` runs in its place."""

    @workflow.run
    async def run(self, arguments: Sequence[RawValue]) -> None:
        raise NotImplementedError


@activity.defn(dynamic=True)
async def any_activity(arguments: Sequence[RawValue]) -> None:
    """Makes a worker accept every activity type. `HandOver` runs in its place."""
    raise NotImplementedError


@nexusrpc.service
class StandIn:
    call: nexusrpc.Operation[Any, Any]


@service_handler(service=StandIn)
class StandInHandler:
    @nexus.workflow_run_operation
    async def call(
        self, ctx: nexus.WorkflowRunOperationContext, input: Any
    ) -> nexus.WorkflowHandle[Any]:
        return await ctx.start_workflow(
            "StandIn",
            id=ctx.headers[ID_HEADER],
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )


class HandOver(Interceptor):
    """Leaves each activity attempt for the test to finish, and never runs its body."""

    def __init__(self, on_attempt: Any) -> None:
        self._on_attempt = on_attempt

    def intercept_activity(
        self, next: ActivityInboundInterceptor
    ) -> ActivityInboundInterceptor:
        on_attempt = self._on_attempt

        class Inbound(ActivityInboundInterceptor):
            async def execute_activity(self, input: ExecuteActivityInput) -> NoReturn:
                on_attempt(activity.info())
                activity.raise_complete_async()

        return Inbound(next)
