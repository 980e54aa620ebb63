"""The queue of one signal or update."""

import asyncio
from bisect import insort
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from operator import itemgetter
from typing import Generic, TypeVar

from .data.failures import CallCancelled
from .limits import check_history
from .waiting import Contender, Pending, RaceCase, contender, interruptible
from .work import current_work, waiting_for

T = TypeVar("T")


class Arrivals(Generic[T]):
    """Each arrival serves one waiter, oldest first."""

    def __init__(self) -> None:
        self.taken = 0
        self._numbers = count()
        self._untaken: deque[tuple[int, T]] = deque()
        self._waiters: deque[asyncio.Future[tuple[int, T]] | RaceCase[T]] = deque()

    def __len__(self) -> int:
        return len(self._untaken)

    def __iter__(self) -> Iterator[T]:
        return (arguments for _, arguments in self._untaken)

    def add(self, arguments: T) -> None:
        self._untaken.append((next(self._numbers), arguments))
        self._serve()

    @contextmanager
    def added_after(self, arguments: T) -> Iterator[None]:
        """Add an arrival when its handler returns, unless the handler fails."""
        yield
        self.add(arguments)

    async def take(self) -> T:
        check_history()
        if self._untaken and not self._waiters and not current_work.get():
            # Nothing is ahead of this waiter, or could stop it.
            return self._next()[1]
        served: asyncio.Future[tuple[int, T]]
        served = asyncio.get_running_loop().create_future()
        self._join(served)
        self._serve()
        try:
            with waiting_for(), interruptible():
                await served
        except asyncio.CancelledError:
            if not served.cancel() and not served.cancelled():
                self._give_back(served.result())
            raise
        return self._kept(served.result())

    def case(self) -> RaceCase[T]:
        """Takes an arrival only if it wins."""
        check_history()
        return _ArrivalCase(self, _Promise(self))

    def promise(self) -> Pending[T]:
        """Takes an arrival only when it is awaited, or wins."""
        return _Promise(self)

    def _join(self, waiter: asyncio.Future[tuple[int, T]] | RaceCase[T]) -> None:
        """A block's waiter goes ahead of the cases that are listed after the block."""
        if block := contender():
            for position, other in enumerate(self._waiters):
                if isinstance(other, RaceCase) and {*other.blocks_above} & {
                    *block.chain
                }:
                    self._waiters.insert(position, waiter)
                    return
        self._waiters.append(waiter)

    def _next(self) -> tuple[int, T]:
        self.taken += 1
        return self._untaken.popleft()

    def _kept(self, arrival: tuple[int, T]) -> T:
        if block := contender():
            for each in block.chain:
                each.held[self] += 1
            block.refunds.append(partial(self._give_back, arrival, block.chain))
        return arrival[1]

    def _give_back(
        self, arrival: tuple[int, T], holders: Sequence[Contender] = ()
    ) -> None:
        for each in holders:
            each.held[self] -= 1
        self.taken -= 1
        insort(self._untaken, arrival, key=itemgetter(0))
        self._serve()

    def _serve(self) -> None:
        waiters = self._waiters
        while self._untaken and waiters and isinstance(waiters[0], asyncio.Future):
            if not waiters[0].cancelled():
                waiters[0].set_result(self._next())
            waiters.popleft()


class _Promise(Pending[T]):
    def __init__(self, arrivals: Arrivals[T]) -> None:
        self._arrivals = arrivals
        self.taken: list[T] = []

    def case(self) -> RaceCase[T]:
        return _ArrivalCase(self._arrivals, self)


class _ArrivalCase(RaceCase[T]):
    def __init__(self, arrivals: Arrivals[T], promise: _Promise[T]) -> None:
        self._arrivals, self._promise, self._taken = arrivals, promise, promise.taken
        arrivals._join(self)

    def is_ready(self) -> bool:
        arrivals = self._arrivals
        is_next = arrivals and arrivals._waiters[0] is self
        is_held = any(block.held[arrivals] for block in self.blocks_above)
        return bool(self._taken or is_next or is_held or self._promise.is_cancelled)

    def take(self) -> T:
        if not self._taken:
            if self._promise.is_cancelled:
                raise CallCancelled
            self._taken.append(self._arrivals._kept(self._arrivals._next()))
            if block := contender():
                block.refunds.append(self._taken.clear)
        return self._taken[0]

    def leave(self, *, cancelled: bool) -> None:
        self._arrivals._waiters.remove(self)
        self._arrivals._serve()
