"""Undoes a run's steps when it fails or is cancelled."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import ParamSpec

from temporalio import workflow
from temporalio.exceptions import FailureError

P = ParamSpec("P")


class Compensations:
    def __init__(self) -> None:
        self._steps: list[partial[Awaitable[object]]] = []

    def add(
        self,
        call: Callable[P, Awaitable[object]],
        /,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> None:
        self._steps.append(partial(call, *arguments, **options))

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        # Any other exception is a bug or a continue-as-new, and does not fail the run.
        if self._steps and isinstance(error, FailureError | asyncio.CancelledError):
            undoing = asyncio.create_task(self._undo())
            while not undoing.done():
                # A cancellation that comes now must not cut a compensation short.
                with suppress(asyncio.CancelledError):
                    await asyncio.shield(undoing)

    async def _undo(self) -> None:
        while self._steps:
            step = self._steps.pop()
            try:
                await step()
            except FailureError:
                workflow.logger.exception("Compensation %s failed", step.func.__name__)
