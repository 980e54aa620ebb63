"""What the typed client is made of: a start not yet made, and a run."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, Generic, TypedDict, TypeVar, Unpack

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleHandle,
    SchedulePolicy,
    ScheduleSpec,
    WithStartWorkflowOperation,
    WorkflowHandle,
)
from temporalio.common import (
    Priority,
    RetryPolicy,
    TypedSearchAttributes,
    WorkflowIDConflictPolicy,
    WorkflowIDReusePolicy,
)

from ..workflow.data.wire_format import for_payload
from .deploying import parameters_of

T = TypeVar("T")
Result = TypeVar("Result", covariant=True)
RunType = TypeVar("RunType", bound="Run[Any]", covariant=True)

_ATTACH = WorkflowIDConflictPolicy.USE_EXISTING


class StartOptions(TypedDict, total=False):
    """Keywords of `Client.start_workflow`."""

    id: str
    task_queue: str
    execution_timeout: timedelta | None
    run_timeout: timedelta | None
    task_timeout: timedelta | None
    id_reuse_policy: WorkflowIDReusePolicy
    id_conflict_policy: WorkflowIDConflictPolicy
    retry_policy: RetryPolicy | None
    priority: Priority
    memo: Mapping[str, Any]
    search_attributes: TypedSearchAttributes
    static_summary: str
    static_details: str
    start_delay: timedelta


class Run(Generic[Result]):
    """A workflow's run. Its subclass has a method for each signal, query and update.

    It follows continue-as-new, unless it is given a run ID. A message named like one of
    the members below gets a trailing underscore.
    """

    _result_type: Any = None

    def __init__(
        self, client: Client, workflow_id: str, run_id: str | None = None
    ) -> None:
        self.handle: WorkflowHandle[Any, Result] = client.get_workflow_handle(
            workflow_id, run_id=run_id, result_type=self._result_type
        )
        """The SDK's handle: cancel, terminate, describe, fetch the history."""
        self._client = client
        self._start: dict[str, Any] | None = None

    @property
    def id(self) -> str:
        """The workflow ID."""
        return self.handle.id

    async def result(self) -> Result:
        """Wait for the run to end."""
        return await self.handle.result()

    async def _of_whole_chain(
        self, started: WorkflowHandle[Any, Result]
    ) -> WorkflowHandle[Any, Result]:
        """The SDK takes the run that a start has found for the first of its chain. If
        that run was continued as new, the server then refuses updates and cancels."""
        found = self._client.get_workflow_handle(self.id, run_id=started.result_run_id)
        first = (await found.describe()).raw_info.first_run_id
        if first == started.first_execution_run_id:
            return started
        return self._naming(started, first)

    def _naming(
        self, started: WorkflowHandle[Any, Result], first_run_id: str | None
    ) -> WorkflowHandle[Any, Result]:
        return WorkflowHandle(
            self._client,
            started.id,
            result_run_id=started.result_run_id,
            first_execution_run_id=first_run_id or None,
            result_type=self._result_type,
        )

    async def _signal(self, name: str, *given: object) -> None:
        arguments = [*map(for_payload, given)]
        if self._start is None:
            await self.handle.signal(name, args=arguments)
        else:
            self.handle = await self._client.start_workflow(
                **self._start, start_signal=name, start_signal_args=arguments
            )

    async def _query(self, name: str, gives: type[T] | Any, *given: object) -> T:
        arguments = [*map(for_payload, given)]
        reply: T = await self.handle.query(name, args=arguments, result_type=gives)
        return reply

    async def _update(self, name: str, gives: type[T] | Any, *given: object) -> T:
        arguments = [*map(for_payload, given)]
        reply: T
        if self._start is None:
            reply = await self.handle.execute_update(
                name, args=arguments, result_type=gives
            )
        else:
            start = WithStartWorkflowOperation[Any, Result](**self._start)
            reply = await self._client.execute_update_with_start_workflow(
                name, args=arguments, result_type=gives, start_workflow_operation=start
            )
            self.handle = self._naming(await start.workflow_handle(), None)
        return reply


class Start(Generic[RunType]):
    """A workflow with its arguments, and the ID, queue and options of the design.

    A method's `options` override the design's. They must have a `task_queue` if the
    design gives no single one.
    """

    def __init__(
        self,
        run_type: type[RunType],
        workflow: str,
        arguments: Sequence[object],
        hosts: Sequence[str] = (),
        **options: Unpack[StartOptions],
    ) -> None:
        """`hosts` are the queues to choose from, where the design gives no single one."""
        self._run_type, self._hosts = run_type, hosts
        self.workflow, self.options = workflow, options
        self.arguments = [*map(for_payload, arguments)]

    def _keywords(self, overrides: StartOptions) -> dict[str, Any]:
        keywords: dict[str, Any] = {
            "id": f"{self.workflow}-{uuid.uuid4()}",
            **self.options,
            **overrides,
        }
        if "task_queue" not in keywords:
            queues = " or ".join(self._hosts)
            family = ", with its values filled in" if parameters_of(queues) else ""
            raise ValueError(
                f"Give a task_queue for {self.workflow}: {queues}{family}."
                if queues
                else f"Give a task_queue: no worker in the design hosts {self.workflow}."
            )
        return {"workflow": self.workflow, "args": self.arguments, **keywords}

    def _known_id(self, overrides: StartOptions) -> str:
        if workflow_id := overrides.get("id") or self.options.get("id"):
            return workflow_id
        raise ValueError(f"{self.workflow} has no id_scheme, so give the run's id.")

    async def start(self, client: Client, **options: Unpack[StartOptions]) -> RunType:
        """Start the run. Without an `id_scheme`, each start has a new ID."""
        keywords = self._keywords(options)
        handle = await client.start_workflow(
            **keywords, result_type=self._run_type._result_type
        )
        run = self._run_type(client, handle.id)
        attaches = keywords.get("id_conflict_policy") == _ATTACH
        run.handle = await run._of_whole_chain(handle) if attaches else handle
        return run

    async def execute(
        self: Start[Run[T]], client: Client, **options: Unpack[StartOptions]
    ) -> T:
        """Start the run and wait for its result."""
        return await (await self.start(client, **options)).result()

    def find(self, client: Client) -> RunType:
        """The run that has the ID which the scheme gives these arguments.

        The server is not asked.
        """
        return self._run_type(client, self._known_id({}))

    def with_start(self, client: Client, **options: Unpack[StartOptions]) -> RunType:
        """A run that a signal or an update starts, atomically, if it is not running.

        Without an `id_scheme`, give an `id`.
        """
        run = self._run_type(client, self._known_id(options))
        run._start = self._keywords({"id_conflict_policy": _ATTACH, **options})
        run._start["result_type"] = self._run_type._result_type
        return run

    async def schedule(
        self,
        client: Client,
        schedule_id: str,
        spec: ScheduleSpec,
        policy: SchedulePolicy | None = None,
        **options: Unpack[StartOptions],
    ) -> ScheduleHandle:
        """Create a Schedule. The server adds each start's time to the workflow ID.

        Its overlap policy replaces the ID policies, and it takes no `start_delay`.
        """
        action = self.as_action(schedule_id, **options)
        schedule = Schedule(action, spec, policy or SchedulePolicy())
        return await client.create_schedule(schedule_id, schedule)

    def as_action(
        self, schedule_id: str, **options: Unpack[StartOptions]
    ) -> ScheduleActionStartWorkflow:
        """This start, for a Schedule to make."""
        keywords = self._keywords(options)
        if "id" not in self.options and "id" not in options:
            keywords["id"] = schedule_id
        # The Schedule's overlap policy takes the place of the ID policies.
        keywords.pop("id_reuse_policy", None)
        keywords.pop("id_conflict_policy", None)
        if "search_attributes" in keywords:
            keywords["typed_search_attributes"] = keywords.pop("search_attributes")
        return ScheduleActionStartWorkflow(**keywords)
