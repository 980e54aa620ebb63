"""`limit` and `serial`: what keeps branches and handlers from all running at once."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from temporalio import workflow

from .waiting import PASSES_AT_ONCE
from .work import A_CALL, waiting_for

T = TypeVar("T")
R = TypeVar("R")


class ConcurrencyLimit:
    """That of one `await all`. Its branches and passes start in the order written.

    After the first failure, those that are running go on, but no more start.
    """

    def __init__(self, most: int) -> None:
        self._most, self._running = most, 0
        self._queues: list[deque[Any]] = []
        self._failure: BaseException | None = None

    async def branch(self, run: Callable[[], Awaitable[None]]) -> None:
        await self.fan_out(lambda _: run(), [None])

    async def fan_out(
        self, run_pass: Callable[[T], Awaitable[R]], items: Sequence[T]
    ) -> list[R]:
        """The results, in input order. It has a task for each place, not for each item."""
        waiting = deque(items)
        results: list[Any] = [None] * len(waiting)
        self._queues.append(waiting)

        def is_next() -> bool:
            first = next(filter(None, self._queues))
            return first is waiting and self._running < self._most

        def can_go_on() -> bool:
            return not waiting or self._failure is not None or is_next()

        async def lane() -> None:
            while waiting:
                if self._failure is not None:
                    raise self._failure
                if is_next():
                    index = len(results) - len(waiting)
                    results[index] = await self._run(run_pass(waiting.popleft()))
                else:
                    with waiting_for():
                        await workflow.wait_condition(can_go_on)

        lanes = min(len(waiting), self._most, PASSES_AT_ONCE)
        await asyncio.gather(*(lane() for _ in range(lanes)))
        return results

    async def _run(self, job: Awaitable[R]) -> R:
        self._running += 1
        try:
            return await job
        except (Exception, asyncio.CancelledError) as error:
            self._failure = self._failure or error
            raise
        finally:
            self._running -= 1


class SerialTurns:
    """Lets one handler in at a time, in order of arrival."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def __aenter__(self) -> None:
        # One that waits counts as at work, so that the run does not end under it.
        with waiting_for(A_CALL):
            await self._lock.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()
