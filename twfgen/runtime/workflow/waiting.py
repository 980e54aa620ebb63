"""Promises, timers, races and fan-outs."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from typing import Any, Generic, TypeVar

from temporalio import workflow
from temporalio.exceptions import FailureError, is_cancelled_exception

from .data.failures import CallCancelled, is_being_cancelled
from .limits import check_history
from .work import A_TIMER, Work, current_work, spawn, waiting_for

T = TypeVar("T")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

PASSES_AT_ONCE = 500
"""Passes of a fan-out that run at once. More wait their turn."""


class Contender(Work):
    """An `await all` that is a case of a race, and so may lose."""

    def __init__(self) -> None:
        super().__init__()
        self.outer = contender()
        self.chain: list[Contender] = [self, *(self.outer.chain if self.outer else ())]
        """Itself, and then each block that it is in."""
        self.held: Counter[object] = Counter()
        """By queue, how many arrivals it and the blocks in it would give back."""
        self.races_settling = 0
        self.interruptions: dict[Callable[[], object], None] = {}
        """What ends each wait that it is in, other than those for calls."""
        self.refunds: list[Callable[[], None]] = []
        """What gives back each arrival that it has taken."""

    def stop(self) -> None:
        if not self.is_stopped:
            self.is_stopped = True
            for interrupt in [*self.interruptions]:
                interrupt()

    def lose(self) -> None:
        self.stop()
        refunds, self.refunds = self.refunds, []
        if self.outer and self.outer.is_stopped:
            # Another part of the outer block may still be waiting, and would take them.
            self.outer.refunds += refunds
        else:
            for refund in refunds:
                refund()

    def win(self) -> None:
        if self.outer:
            self.outer.refunds += self.refunds


def contender() -> Contender | None:
    """The one that the current task is part of."""
    work = current_work.get()
    return work if isinstance(work, Contender) else None


def interruptible(*first: Callable[[], object]) -> AbstractContextManager[None]:
    """A wait that ends, after calling these, if the block around it loses its race."""
    block = contender()
    return _interruptible(block, first) if block else nullcontext()


@contextmanager
def _interruptible(
    block: Contender, first: Sequence[Callable[[], object]]
) -> Iterator[None]:
    task = asyncio.current_task()
    assert task is not None
    steps = (*first, task.cancel)
    block.interruptions |= dict.fromkeys(steps)
    try:
        yield
    finally:
        for step in steps:
            del block.interruptions[step]


class RaceCase(Generic[T_co]):
    """One case of a race. After `first_of`, the one that `won` has a `value`."""

    won = False
    value: T_co
    work = Work()
    blocks_above: Sequence[Contender] = ()
    """The `await all` cases that are listed before it."""

    def is_ready(self) -> bool:
        raise NotImplementedError

    def take(self) -> T_co:
        raise NotImplementedError

    def leave(self, *, cancelled: bool) -> None:
        """The race is over."""


class Pending(Generic[T_co]):
    """A promise. It may be awaited any number of times."""

    is_cancelled = False

    def cancel(self) -> None:
        """Unless it has its outcome already, that will be `CallCancelled`."""
        self.is_cancelled = True

    def case(self) -> RaceCase[T_co]:
        raise NotImplementedError

    def __await__(self) -> Generator[Any, None, T_co]:
        case = self.case()
        yield from first_of(case).__await__()
        return case.value


class Running(Pending[T_co]):
    """The promise of a call or a timer."""

    def __init__(self, job: Awaitable[T_co], work: Work | None = None) -> None:
        self.work = work or Work()
        self.task = spawn(job, self.work)

    def case(self) -> RaceCase[T_co]:
        return _PromiseCase(self)

    def __await__(self) -> Generator[Any, None, T_co]:
        with waiting_for(self.work), self.reading():
            return (yield from self.task.__await__())

    def cancel(self) -> None:
        if not (self.task.done() or self.is_cancelled):
            super().cancel()
            # A task that is cancelled before its first step would never tell the callee.
            asyncio.get_running_loop().call_soon(self.task.cancel)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The cancellation of the call must not pass for that of the reader."""
        try:
            yield
        except (asyncio.CancelledError, FailureError) as error:
            was_asked_for = self.is_cancelled and is_cancelled_exception(error)
            if not was_asked_for or is_being_cancelled():
                raise
            raise CallCancelled from None


async def in_background(job: Awaitable[T]) -> Pending[T]:
    """Start a call or a timer now, ahead of whatever the caller does next."""
    pending = Running(job)
    await asyncio.sleep(0)
    return pending


async def durable_sleep(duration: timedelta) -> None:
    """`workflow.sleep`, for a deadline that may have passed, a loop or a handler."""
    with waiting_for(A_TIMER), interruptible():
        check_history()
        await workflow.sleep(max(duration, timedelta(0)))


class _ConditionCase(RaceCase[None]):
    def __init__(self, holds: Callable[[], bool]) -> None:
        self._holds = holds

    def is_ready(self) -> bool:
        try:
            return self._holds()
        except FailureError:
            # Raised here, it would end the run past its compensations. `take` raises it.
            return True

    def take(self) -> None:
        self._holds()


class _PromiseCase(RaceCase[T]):
    def __init__(self, promise: Running[T]) -> None:
        self._promise, self._task, self.work = promise, promise.task, promise.work

    def is_ready(self) -> bool:
        return self._task.done()

    def take(self) -> T:
        with self._promise.reading():
            return self._task.result()


class _CallCase(_PromiseCase[T]):
    def leave(self, *, cancelled: bool) -> None:
        if cancelled:
            self._task.cancel()


class _TimerCase(_PromiseCase[None]):
    def leave(self, *, cancelled: bool) -> None:
        self._task.cancel()


class _BlockCase(_CallCase[None]):
    work: Contender

    def leave(self, *, cancelled: bool) -> None:
        super().leave(cancelled=cancelled)
        if self.won:
            self.work.win()
        else:
            self.work.lose()


def condition_case(holds: Callable[[], bool]) -> RaceCase[None]:
    return _ConditionCase(holds)


def call_case(call: Awaitable[T]) -> RaceCase[T]:
    """The call runs on if it loses."""
    return _CallCase(Running(call))


def timer_case(duration: timedelta) -> RaceCase[None]:
    """The timer is cancelled if it loses."""
    return _TimerCase(Running(durable_sleep(duration)))


def block_case(block: Awaitable[None]) -> RaceCase[None]:
    """If the block loses it goes no further, and gives back the arrivals that it took."""
    return _BlockCase(Running(block, Contender()))


async def first_of(*cases: RaceCase[Any]) -> None:
    """Wait for a case to win. Of several that are ready, the first listed does."""
    blocks: list[Contender] = []
    for case in cases:
        case.blocks_above = blocks[:]
        blocks += [case.work] if isinstance(case, _BlockCase) else []
    entered = list(cases)

    def winner() -> RaceCase[Any] | None:
        return next((case for case in cases if case.is_ready()), None)

    def leave(*, cancelled: bool = False) -> None:
        while entered:
            entered.pop(0).leave(cancelled=cancelled)

    won = None
    try:
        with waiting_for(*(case.work for case in cases)), interruptible(leave):
            if winner() and any(isinstance(case, _CallCase) for case in cases):
                # Even a call that has already lost starts before the winner goes on.
                await asyncio.sleep(0)
            while True:
                if blocks:
                    await _settled(blocks)
                # Another task may wake first and take what woke this one.
                if won := winner():
                    break
                await workflow.wait_condition(lambda: winner() is not None)
        won.won = True
        # A block may hold the very arrival that the winner is to take.
        for block in won.blocks_above:
            block.stop()
        for block in won.blocks_above:
            block.lose()
        won.value = won.take()
    finally:
        leave(cancelled=won is None)


async def until(holds: Callable[[], bool]) -> None:
    """`workflow.wait_condition`, for a `when` or in a block that may lose a race."""
    await first_of(condition_case(holds))


async def _settled(blocks: Sequence[Contender]) -> None:
    """A block is as ready as any other case if it can finish with what has arrived."""
    around = blocks[0].chain[1:]
    for outer in around:
        outer.races_settling += 1
    try:
        steps = None
        while steps != (steps := [block.steps for block in blocks]) or any(
            block.races_settling for block in blocks
        ):
            # The SDK looks at conditions once no task can run.
            await workflow.wait_condition(lambda: True)
    finally:
        for outer in around:
            outer.races_settling -= 1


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
