"""Plays the world of a sync Nexus operation. Its handler is called in this process,
with a client that reaches no server."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from datetime import datetime, tzinfo
from random import random
from types import SimpleNamespace
from typing import Any, Self, get_type_hints
from unittest import mock

import nexusrpc
from temporalio import nexus
from temporalio.client import WorkflowFailureError
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from .conventions import START
from .driver import Driver
from .journal import Journal, Report, Request
from .sdk_internals import WorkflowCommand
from .session import Session
from .stubs import Asker
from .values import as_sent, completed, decoded, encoded

Operation = Callable[..., Coroutine[Any, Any, Any]]
"""A method of a handler class in services.py."""

# The handler waits for nothing but the test, so it soon has no more to do.
_TURNS_OF_THE_LOOP = 100


class _StoppedClock(datetime):
    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Self:
        return cls.fromtimestamp(START.timestamp(), tz)


class _Client:
    """As much of the SDK's client as an operation uses."""

    def __init__(self, journal: Journal, session: Session) -> None:
        self.data_converter, self._journal = session.project.converter, journal
        self._started: dict[str, int] = {}

    def _ask(self, kind: str, name: str, given: Sequence[Any], **options: Any) -> int:
        payloads = self.data_converter.payload_converter.to_payloads(given)
        number = len(self._journal.requests)
        request = Request(kind, number, name, [*map(decoded, payloads)], options)
        self._journal.note(Report(requests=[request]))
        return number

    async def start_workflow(self, name: str, args: Sequence[Any], **named: Any) -> Any:
        options = {
            f"workflow_{key}" if key.endswith("_timeout") else key: value
            for key, value in named.items()
            if key.endswith("_timeout") or key in ("id", "task_queue")
        }
        if policy := named.get("retry_policy"):
            options["retry_policy"] = as_sent(policy)
        self._started[named["id"]] = self._ask("child", name, args, **options)
        return self.get_workflow_handle(named["id"])

    def get_workflow_handle(self, id: str, run_id: str | None = None, **_: Any) -> Any:
        async def result() -> RawValue:
            outcome = await self._journal.outcome_of(self._started[id])
            if isinstance(outcome, ApplicationError):
                raise WorkflowFailureError(cause=outcome)
            return RawValue(encoded(outcome))

        async def signal(name: str, args: Sequence[Any]) -> None:
            self._ask("signal", name, args, to=id, run_id=run_id)

        return SimpleNamespace(result=result, signal=signal)


class OperationDriver(Driver):
    """The operation's outcome is kept as a workflow's would be."""

    def __init__(self, session: Session, journal: Journal, operation: Operation):
        self._module = sys.modules[operation.__module__]
        handler = getattr(self._module, operation.__qualname__.partition(".")[0])
        super().__init__(session, journal, handler, journal.token)
        self._operation, self._asker = operation, Asker()
        self._patches = ExitStack()

    async def call(self, input: Any) -> None:
        client = _Client(self.journal, self.session)
        steps = (f"{self.id}-{number}" for number in range(sys.maxsize))
        self._patch(nexus, "client", lambda: client)
        self._patch(nexus, "info", lambda: SimpleNamespace(task_queue="operations"))
        self._patch(self._module, "random", lambda: self.journal.stubs.chance(random))
        request = getattr(self._module, "OperationRequest", None)
        self._patch(request, "_next_step", lambda _: (client, next(steps)))
        *_, kind, _ = get_type_hints(self._operation).values()
        self._patch(self._module, "datetime", _StoppedClock)
        converter = client.data_converter.payload_converter
        [given] = converter.from_payloads([encoded(completed(input, kind))], [kind])
        self._running = asyncio.create_task(self._run(given))
        self._patches.callback(self._running.cancel)
        await self._go_on()

    def _patch(self, holder: object, name: str, value: object) -> None:
        if hasattr(holder, name):
            self._patches.enter_context(mock.patch.object(holder, name, value))

    async def _run(self, given: Any) -> None:
        converter, ending = self.session.project.converter, WorkflowCommand()
        context = SimpleNamespace(request_id=self.id)
        try:
            result = await self._operation(self.workflow(), context, given)
        except (nexusrpc.OperationError, ApplicationError) as error:
            failure = ending.fail_workflow_execution.failure
            await converter.encode_failure(error, failure)
        else:
            [payload] = converter.payload_converter.to_payloads([result])
            ending.complete_workflow_execution.result.CopyFrom(payload)
        self.journal.note(Report(ending=ending))

    async def _go_on(self) -> None:
        with self.journal.stubs.answering(self._asker):
            for _ in range(_TURNS_OF_THE_LOOP):
                await asyncio.sleep(0)
        if self._running.done():
            self._running.result()
        if self.journal.problems:
            raise AssertionError(self.journal.problems[0])

    async def complete(self, call: Request, value: Any) -> None:
        self.journal.settle(call.seq, value)
        await self._go_on()

    async def fail(self, call: Request, error: ApplicationError, attempts: int) -> None:
        await self.complete(call, error)

    async def serve(self, call: Request, *, elsewhere: bool = True) -> None:
        pass

    async def record(self) -> None:
        """An operation has no history."""

    async def _clean_up(self) -> None:
        self._patches.close()
        await asyncio.sleep(0)
