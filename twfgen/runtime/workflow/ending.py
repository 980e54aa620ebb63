"""Ends a run on behalf of a handler or a concurrent branch."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, NoReturn, TypeVar

from temporalio import workflow
from temporalio.exceptions import FailureError

from .set_up import SetUpPhase
from .work import Work, handlers_finished, park, spawn

T = TypeVar("T")


def _raise(error: BaseException) -> NoReturn:
    raise error


class RunEnding(Generic[T]):
    """The first request stands. Its values are read once handlers have finished."""

    def __init__(self, set_up: SetUpPhase | None = None) -> None:
        self._set_up = set_up
        self._requests: list[Callable[[], T]] = []
        self._is_continuing = False
        self._body: asyncio.Task[T] | None = None
        self._work = Work()

    def request(self, outcome: Callable[[], T]) -> None:
        self._requests.append(outcome)
        # The SDK ignores a cancellation that comes while a child is starting.
        self._work.is_stopped = True
        if self._body and len(self._requests) == 1:
            self._body.cancel()

    def request_continuation(self, continuation: Callable[[], T]) -> None:
        self._is_continuing |= not self._requests
        self.request(continuation)

    def request_failure(self, failure: Callable[[], BaseException]) -> None:
        self.request(lambda: _raise(failure()))

    async def park(self) -> NoReturn:
        """Where a branch stays once it has asked for the end."""
        await park()

    @contextmanager
    def failing_through_the_body(self) -> Iterator[None]:
        """A signal handler that failed by itself would skip the compensations."""
        try:
            yield
        except FailureError as error:
            self.request(partial(_raise, error))

    async def run(self, body: Coroutine[Any, Any, T]) -> T:
        task = self._body = spawn(body, self._work)
        if self._requests:
            task.cancel()
        try:
            await workflow.wait_condition(lambda: task.done() or bool(self._requests))
        except asyncio.CancelledError:
            task.cancel()
            return await task
        if not self._requests:
            return task.result()
        if self._set_up:
            await self._set_up.end()
        await handlers_finished(continuing=self._is_continuing)
        return self._requests[0]()
