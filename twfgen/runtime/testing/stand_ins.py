"""What takes the place of children, Nexus operations, parents and other SDKs' workers."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import nexusrpc
from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
    StartOperationResultSync,
    operation_handler,
    service_handler,
)
from temporalio import activity, workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError
from temporalio.worker import (
    ActivityInboundInterceptor,
    ExecuteActivityInput,
    Interceptor,
)

from .sdk_internals import (
    WorkflowActivation,
    WorkflowActivationCompletion,
    WorkflowCommand,
)

QUEUE = "stand-ins"
OUTSIDER = "outsider"
"""A stand-in that receives signals sent by ID, and is the parent of a child under test."""
OBEY = "stand-in-obey"
"""A signal that carries a command for a stand-in to issue."""
CONFIGURATION = "twfgen-config"
"""The local activity by which a run learns its worker's `config` values."""
ID_HEADER = "stand-in-id"
CANCELLED = object()
"""The outcome of an operation that its caller cancels, or that outlasts its test."""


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


@activity.defn(name=CONFIGURATION)
async def configuration(names: list[str]) -> list[Any]:
    """Lets a worker start without its configuration. `HandOver` runs in its place."""
    raise NotImplementedError


@nexusrpc.service
class StandIn:
    call: nexusrpc.Operation[Any, Any]


class _HeldOperation(OperationHandler[Any, Any]):
    """Answers the start only when the test has, with the outcome itself. The test
    server loses the completion of an asynchronous operation late in a history."""

    def __init__(self, outcome_of: Callable[[str], Awaitable[Any]]) -> None:
        self._outcome_of = outcome_of

    async def start(
        self, ctx: StartOperationContext, input: Any
    ) -> StartOperationResultSync[Any] | StartOperationResultAsync:
        if ID_HEADER not in ctx.headers:
            return StartOperationResultAsync("detached")
        outcome = await asyncio.shield(self._outcome_of(ctx.headers[ID_HEADER]))
        if isinstance(outcome, ApplicationError):
            failed = nexusrpc.OperationErrorState.FAILED
            raise nexusrpc.OperationError(outcome.message, state=failed) from outcome
        if outcome is CANCELLED:
            cancelled = nexusrpc.OperationErrorState.CANCELED
            raise nexusrpc.OperationError("cancelled", state=cancelled)
        return StartOperationResultSync(outcome)

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        pass


@service_handler(service=StandIn)
class StandInHandler:
    def __init__(self, outcome_of: Callable[[str], Awaitable[Any]]) -> None:
        self._outcome_of = outcome_of

    @operation_handler
    def call(self) -> OperationHandler[Any, Any]:
        return _HeldOperation(self._outcome_of)


class HandOver(Interceptor):
    """Leaves each activity attempt for the test to finish, and never runs its body."""

    def __init__(
        self,
        on_attempt: Callable[[activity.Info], None],
        configured: Callable[[activity.Info, list[str]], list[Any]],
    ) -> None:
        self.on_attempt, self.configured = on_attempt, configured

    def intercept_activity(
        self, next: ActivityInboundInterceptor
    ) -> ActivityInboundInterceptor:
        return _HandingOver(next, self)


class _HandingOver(ActivityInboundInterceptor):
    def __init__(self, next: ActivityInboundInterceptor, to: HandOver) -> None:
        super().__init__(next)
        self._to = to

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        if activity.info().activity_type == CONFIGURATION:
            return self._to.configured(activity.info(), *input.args)
        self._to.on_attempt(activity.info())
        activity.raise_complete_async()
