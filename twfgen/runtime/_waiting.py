"""Promises, queued arrivals, races and fan-outs."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Generic, TypeVar

from temporalio import workflow

from ._work import Work, spawn, waiting_for

T = TypeVar("T")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

PASSES_AT_ONCE = 500


class Pending(Generic[T_co]):
    """A promise. It may be awaited any number of times."""

    def __init__(self, future: asyncio.Future[T_co], work: Work) -> None:
        self.future, self.work = future, work

    def __await__(self) -> Generator[Any, None, T_co]:
        with waiting_for(self.work):
            return (yield from self.future.__await__())


def _spawned(job: Awaitable[T]) -> Pending[T]:
    work = Work()
    return Pending(spawn(job, work), work)


async def in_background(job: Awaitable[T]) -> Pending[T]:
    """Start a call or a timer now, ahead of whatever the caller does next."""
    pending = _spawned(job)
    await asyncio.sleep(0)
    return pending


async def durable_sleep(duration: timedelta) -> None:
    """Like `workflow.sleep`, which refuses a deadline that has passed."""
    await workflow.sleep(max(duration, timedelta(0)))


class RaceCase(Generic[T]):
    """One case of a race. After `first_of`, the one that `won` has a `value`."""

    won = False
    value: T
    work = Work()

    def is_ready(self) -> bool:
        raise NotImplementedError

    def take(self) -> T:
        raise NotImplementedError

    def leave(self, *, cancelled: bool) -> None:
        """The race is over."""


class _ConditionCase(RaceCase[None]):
    def __init__(self, holds: Callable[[], bool]) -> None:
        self._holds = holds

    def is_ready(self) -> bool:
        return self._holds()

    def take(self) -> None:
        pass


class _PromiseCase(RaceCase[T]):
    def __init__(self, promise: Pending[T]) -> None:
        self._future, self.work = promise.future, promise.work

    def is_ready(self) -> bool:
        return self._future.done()

    def take(self) -> T:
        return self._future.result()


class _CallCase(_PromiseCase[T]):
    def leave(self, *, cancelled: bool) -> None:
        if cancelled:
            self._future.cancel()


class _TimerCase(_PromiseCase[None]):
    def leave(self, *, cancelled: bool) -> None:
        self._future.cancel()


def condition_case(holds: Callable[[], bool]) -> RaceCase[None]:
    return _ConditionCase(holds)


def promise_case(promise: Pending[T]) -> RaceCase[T]:
    return _PromiseCase(promise)


def call_case(call: Awaitable[T]) -> RaceCase[T]:
    """The call runs on if it loses."""
    return _CallCase(_spawned(call))


def timer_case(duration: timedelta) -> RaceCase[None]:
    """The timer is cancelled if it loses."""
    return _TimerCase(_spawned(durable_sleep(duration)))


async def first_of(*cases: RaceCase[Any]) -> None:
    """Wait for a case to win. Of several that are ready, the first listed does."""

    def winner() -> RaceCase[Any] | None:
        return next((case for case in cases if case.is_ready()), None)

    won = None
    try:
        if winner() and any(isinstance(case, _CallCase) for case in cases):
            # Even a call that has already lost starts before the winner goes on.
            await asyncio.sleep(0)
        with waiting_for(*(case.work for case in cases)):
            # Another task may wake first and take what woke this one.
            while (won := winner()) is None:
                await workflow.wait_condition(lambda: winner() is not None)
        won.won, won.value = True, won.take()
    finally:
        for case in cases:
            case.leave(cancelled=won is None)


class Arrivals(Generic[T]):
    """The arrivals of one signal or update. Each serves one waiter, oldest first."""

    def __init__(self) -> None:
        self.untaken: deque[T] = deque()
        self.taken = 0
        self._waiters: deque[asyncio.Future[T] | RaceCase[T]] = deque()

    def add(self, arguments: T) -> None:
        self.untaken.append(arguments)
        self._serve()

    @contextmanager
    def added_after(self, arguments: T) -> Iterator[None]:
        """Add an arrival when its handler returns, unless the handler fails."""
        yield
        self.add(arguments)

    def take(self) -> Pending[T]:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiters.append(future)
        self._serve()
        return Pending(future, Work())

    def case(self) -> RaceCase[T]:
        """Takes an arrival only if it wins."""
        case = _ArrivalCase(self)
        self._waiters.append(case)
        return case

    def _next(self) -> T:
        self.taken += 1
        return self.untaken.popleft()

    def _serve(self) -> None:
        waiters = self._waiters
        while self.untaken and waiters and isinstance(waiters[0], asyncio.Future):
            if not waiters[0].cancelled():
                waiters[0].set_result(self._next())
            waiters.popleft()


class _ArrivalCase(RaceCase[T]):
    def __init__(self, arrivals: Arrivals[T]) -> None:
        self._arrivals = arrivals

    def is_ready(self) -> bool:
        return bool(self._arrivals.untaken) and self._arrivals._waiters[0] is self

    def take(self) -> T:
        return self._arrivals._next()

    def leave(self, *, cancelled: bool) -> None:
        self._arrivals._waiters.remove(self)
        self._arrivals._serve()


async def fan_out(run_pass: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
    """Run a pass per item, hundreds at once, and give the results in input order.

    The first failure is raised at once. Running passes go on, but no more start.
    """
    results: dict[int, R] = {}
    waiting = deque(enumerate(items))

    async def lane() -> None:
        while waiting:
            index, item = waiting.popleft()
            results[index] = await run_pass(item)

    try:
        await asyncio.gather(*(lane() for _ in range(min(len(items), PASSES_AT_ONCE))))
    finally:
        waiting.clear()
    return [results[index] for index in range(len(results))]
