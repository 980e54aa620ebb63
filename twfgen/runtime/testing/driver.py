"""The client side of one run: each step ends when the workflow has nothing left to do."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from temporalio.api.failure.v1 import Failure
from temporalio.client import (
    Client,
    WorkflowHandle,
    WorkflowHistory,
    WorkflowUpdateHandle,
    WorkflowUpdateStage,
)
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from . import stand_ins
from .conventions import spelled
from .histories import Recording, replay, restored
from .journal import Journal, Key, Request
from .sdk_internals import WorkflowCommand, wire_name
from .session import Session
from .values import as_json, completed, encoded
from .watching import FIRE, TOKEN

T = TypeVar("T")

DEADLINE = timedelta(seconds=30)
"""How long one step may take."""

_CONDITIONS = "twfgen-conditions"
"""The memo key under which a run tells the next one the conditions that it left set."""
_PAUSES = [0.002 * 2**n for n in range(11)]
_UNFINISHED_TASK = (
    "workflow_task_scheduled_event_attributes",
    "workflow_task_started_event_attributes",
)


class Beginning(NamedTuple):
    """How a run starts, but for its arguments. `Scenario.start` explains each part."""

    signal: Sequence[Any]
    as_child: bool
    unpatched: Sequence[str]
    config: Mapping[str, Any]
    left_set: Sequence[str] = ()


class Driver:
    client: Client

    def __init__(self, session: Session, journal: Journal, workflow: type, id: str):
        self.session, self.journal = session, journal
        self.workflow, self.id = workflow, id
        self.recording: Recording | None = None
        self._signals = 0
        self._updates = 0

    @property
    def handle(self) -> WorkflowHandle[Any, Any]:
        return self.client.get_workflow_handle(self.id, run_id=self.journal.run_id)

    def inputs(self, handler: str, arguments: Sequence[Any]) -> list[Any]:
        """Arguments as JSON, with samples for required fields that they leave out."""
        types = self.session.project.inputs.get((self.workflow, handler), ())
        return [
            completed(value, *types[n : n + 1]) for n, value in enumerate(arguments)
        ]

    def result(self, call: Request, value: Any) -> Any:
        """Likewise for the result of a call."""
        return completed(value, *self.session.project.results.get(call.name, ()))

    async def until(self, ready: Callable[[], object], what: Callable[[], str]) -> None:
        journal, seconds = self.journal, DEADLINE.total_seconds()
        deadline = asyncio.get_running_loop().time() + seconds
        try:
            while not journal.problems and not ready():
                journal.changed.clear()
                async with asyncio.timeout_at(deadline):
                    await journal.changed.wait()
        except TimeoutError:
            raise AssertionError(f"waited {seconds:g} s for {what()}") from None
        if journal.problems:
            raise AssertionError(journal.problems[0])

    async def ask(self, request: Awaitable[T], what: str) -> T:
        """A server's answer, unless the deadline or a fault in the workflow is first."""
        task = asyncio.ensure_future(request)
        task.add_done_callback(lambda _: self.journal.changed.set())
        try:
            await self.until(task.done, lambda: what)
        finally:
            task.cancel()
        return task.result()

    async def _step(self, request: Awaitable[T], what: str, *effects: Key) -> T:
        journal = self.journal
        for key in effects:
            journal.expect(key)
        answer = await self.ask(request, f"the server to take {what}")

        def owed() -> str:
            events = ", ".join(f"{kind} {number}" for kind, number in journal.owed)
            return f"the workflow to get {events} after {what}"

        while True:
            await self.until(lambda: journal.ending or not journal.owed, owed)
            if journal.ending or not journal.cancelled_calls:
                return answer
            # An answer that overtook the request to cancel would jam the test server.
            await self.ask(self._history(), "the request to cancel a call")
            call = journal.cancelled_calls.pop()
            journal.expect(call.key)
            if call.kind == "operation":
                journal.settle(call.seq, stand_ins.CANCELLED)
            else:
                await self._confirm_cancellation(call)

    async def _confirm_cancellation(self, activity: Request) -> None:
        """The server itself ends one that no worker has taken."""
        await self.serve(activity)
        if activity.key not in self.journal.delivered and self._attempts(activity):
            attempt = await self._attempt(activity, 1)
            await self.ask(attempt.report_cancellation(), f"{activity} to be cancelled")

    async def start(self, arguments: list[Any], how: Beginning) -> None:
        if how.as_child and how.signal:
            raise AssertionError("no signal can arrive with a child's start")
        self.journal.config = as_json(how.config)
        self.journal.stubs.withhold_patches(how.unpatched)
        memo: dict[str, Any] = {TOKEN: self.journal.token}
        if how.left_set:
            memo[_CONDITIONS] = list(how.left_set)
        name, host = wire_name(self.workflow), self.session.project.homes[self.workflow]
        queue = spelled(host.task_queue)
        self.client = await self.session.client(spelled(host.namespace))
        await self.session.serve(host, queue)
        start: Awaitable[Any]
        if how.as_child:
            command = WorkflowCommand()
            child = command.start_child_workflow_execution
            child.seq = next(self.session.numbers)
            child.namespace = self.client.namespace
            child.workflow_id, child.workflow_type = self.id, name
            child.task_queue = queue
            child.input.extend(map(encoded, arguments))
            for key, value in memo.items():
                child.memo[key].CopyFrom(encoded(value))
            start = self._tell(stand_ins.OUTSIDER, command)
        else:
            signal, *sent = how.signal or [None]
            self._signals += bool(signal)
            start = self.client.start_workflow(
                name,
                args=arguments,
                id=self.id,
                task_queue=queue,
                task_timeout=DEADLINE,
                memo=memo,
                start_signal=signal,
                start_signal_args=self.inputs(signal, sent) if signal else [],
            )
        await self._step(start, f"the start of {name}", ("initialize workflow", 1))

    async def signal(self, name: str, arguments: list[Any]) -> None:
        self._signals += 1
        arrival = ("incoming signal", self._signals)
        await self._step(
            self.handle.signal(name, args=arguments), f"signal {name}", arrival
        )

    async def update(
        self, name: str, arguments: list[Any]
    ) -> WorkflowUpdateHandle[Any]:
        self._updates += 1
        id = f"update-{self._updates}"
        accepted = WorkflowUpdateStage.ACCEPTED
        sent = self.handle.start_update(
            name, args=arguments, id=id, wait_for_stage=accepted
        )
        return await self._step(sent, f"update {name}", ("update", id))

    async def cancel(self) -> None:
        await self._step(
            self.handle.cancel(), "the cancellation", ("cancel workflow", 1)
        )

    async def fire(self, timer: Request) -> None:
        await self._step(self.handle.signal(FIRE, timer.seq), str(timer), timer.key)

    async def complete(self, call: Request, value: Any) -> None:
        answer: Awaitable[None]
        if call.kind == "activity":
            answer = (await self._attempt(call, 1)).complete(value)
        elif call.kind == "operation":
            answer = self._settle(call, value)
        else:
            command = WorkflowCommand()
            command.complete_workflow_execution.result.CopyFrom(encoded(value))
            answer = self._tell(call.stand_in, command)
        await self._step(answer, f"the result of {call}", call.key)

    async def fail(self, call: Request, error: ApplicationError, attempts: int) -> None:
        """With `attempts`, the retry policy alone has to bring the call to an end."""
        answer: Awaitable[None]
        if call.kind == "activity":
            for number in range(1, attempts):
                failed = (await self._attempt(call, number)).fail(error)
                await self.ask(failed, f"the server to take a failure of {call}")
            answer = (await self._attempt(call, attempts or 1)).fail(error)
            if attempts:
                await self.ask(answer, f"the server to take a failure of {call}")
                answer = self._given_up(call, attempts)
        elif call.kind == "operation":
            answer = self._settle(call, error)
        else:
            command = WorkflowCommand()
            failure = Failure()
            await self.client.data_converter.encode_failure(error, failure)
            command.fail_workflow_execution.failure.CopyFrom(failure)
            answer = self._tell(call.stand_in, command)
        await self._step(answer, f"the failure of {call}", call.key)

    async def _settle(self, operation: Request, outcome: Any) -> None:
        self.journal.settle(operation.seq, outcome)

    async def _given_up(self, call: Request, attempts: int) -> None:
        journal = self.journal
        await self.until(
            lambda: call.key in journal.delivered or self._attempts(call) > attempts,
            lambda: f"{call} to be given up",
        )
        if call.key not in journal.delivered:
            raise AssertionError(f"{call} was retried after {attempts} attempts")

    def _attempts(self, call: Request) -> int:
        info = self.journal.attempts.get(call.stand_in)
        return info.attempt if info else 0

    async def _attempt(self, call: Request, number: int) -> Any:
        journal = self.journal
        await self.until(
            lambda: self._attempts(call) >= number or call.key in journal.delivered,
            lambda: f"a worker to take attempt {number} of {call}",
        )
        if call.key in journal.delivered:
            cause = journal.failures.get(call.key, "it was finished or cancelled")
            raise AssertionError(f"{call} ended before attempt {number}: {cause}")
        token = journal.attempts[call.stand_in].task_token
        return self.client.get_async_activity_handle(task_token=token)

    async def serve(self, call: Request, *, elsewhere: bool = True) -> None:
        """Has the call's worker take it, before a later step can race with that."""
        journal = self.journal
        if call.host is None and not elsewhere:
            raise AssertionError(
                f"no worker in namespace {self.client.namespace!r} runs {call.kind} "
                f"{call.name} on task queue {call.options['task_queue']!r}"
            )
        if call.host and not journal.ending:
            await self.session.serve(call.host, call.options["task_queue"])
        if call.kind == "activity":
            await self.until(
                lambda: (
                    self._attempts(call)
                    or call.key in journal.delivered
                    or journal.ending
                ),
                lambda: f"a worker to take {call}",
            )

    async def _tell(self, stand_in: str, command: WorkflowCommand) -> None:
        handle = self.client.get_workflow_handle(stand_in)
        await handle.signal(stand_ins.OBEY, command.SerializeToString())

    async def _history(self) -> WorkflowHistory:
        """The server may not have stored the last workflow task's outcome yet. The test
        server never does if a worker took an activity during a task that ends the run.
        """
        for pause in _PAUSES:
            history = await self.handle.fetch_history()
            if history.events[-1].WhichOneof("attributes") not in _UNFINISHED_TASK:
                break
            await asyncio.sleep(pause)
        return history

    async def record(self) -> Recording | None:
        """The history so far, once it has replayed."""
        history = restored(await self.ask(self._history(), "the history"))
        self.recording = Recording(history, list(self.journal.stubs.log))
        await replay(self.recording, self.workflow, self.session.project)
        return self.recording

    def close(self) -> None:
        self.session.run(self._clean_up())
        del self.session.journals[self.journal.token]

    async def _clean_up(self) -> None:
        """Frees the IDs of the run, of its next run and of its children."""
        for call in self.journal.requests.values():
            if call.kind == "operation":
                self.journal.settle(call.seq, stand_ins.CANCELLED)
        running = [
            call.stand_in
            for call in self.journal.requests.values()
            if call.kind == "child" and call.key not in self.journal.delivered
        ]
        for id in [self.id, *running] if self.journal.run_id else []:
            with suppress(RPCError):
                await self.client.get_workflow_handle(id).terminate(
                    rpc_timeout=DEADLINE
                )
