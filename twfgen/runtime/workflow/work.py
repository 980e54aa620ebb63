"""What each task of a run is waiting for, and whether it may still go on."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

from temporalio import workflow

P = ParamSpec("P")
T = TypeVar("T")


def of_this_run(name: str, make: Callable[[], T]) -> T:
    """One value per run. It cannot be a global: every run shares this module."""
    kept: dict[str, T] = vars(workflow.instance())
    if name not in kept:
        kept[name] = make()
    return kept[name]


def is_not_an_older_history() -> bool:
    """False while replaying a run that did not wait, or retry, where this code does."""
    return workflow.patched("twfgen-0.2")


def pinned_version() -> Any:
    """None until the workflow is released."""
    return getattr(workflow.instance(), "_pinned", None)


class Work:
    """One handler, or one task in the background, with the branches that it starts."""

    is_stopped = False
    """It ends at its next wait, without cancelling the call that it is in."""

    def __init__(self) -> None:
        self.awaited: list[Work] = []
        self.steps = 0

    def waits_for(self, kind: "Work") -> bool:
        return self is kind or any(work.waits_for(kind) for work in self.awaited)


A_CALL, A_TIMER = Work(), Work()

current_work: ContextVar[Work | None] = ContextVar("work", default=None)

_NOT_TRACKED = nullcontext()


def end_if_stopped() -> None:
    if (work := current_work.get()) and work.is_stopped:
        raise asyncio.CancelledError


def waiting_for(*others: Work) -> AbstractContextManager[None]:
    work = current_work.get()
    return _tracked(work, others) if work else _NOT_TRACKED


@contextmanager
def _tracked(work: Work, others: tuple[Work, ...]) -> Iterator[None]:
    end_if_stopped()
    work.awaited.extend(others)
    try:
        yield
    finally:
        work.steps += 1
        for other in others:
            work.awaited.remove(other)
        if work.is_stopped:
            raise asyncio.CancelledError


def spawn(job: Awaitable[T], work: Work) -> asyncio.Task[T]:
    """Run a job in the background. Its failure matters only to whoever awaits it."""

    async def run() -> T:
        current_work.set(work)
        return await job

    task = asyncio.create_task(run())
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    if isinstance(job, Coroutine):
        task.add_done_callback(lambda _: job.close())
    return task


async def park() -> NoReturn:
    """Where a task stays once the run is ending without it."""
    while True:
        await workflow.wait_condition(lambda: False)


async def despite_cancellation(is_over: Callable[[], bool]) -> None:
    while not is_over():
        with suppress(asyncio.CancelledError):
            await workflow.wait_condition(is_over)


def _handlers() -> Work:
    return of_this_run("_handlers_at_work", Work)


def delays_continuing() -> list[Callable[[], bool]]:
    """Continue-as-new waits for as long as any of these holds."""
    return of_this_run("_delays_continuing", list)


def waited_for(
    handler: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Make `handlers_finished` wait while this handler is at work."""

    @wraps(handler)
    async def tracked(*arguments: P.args, **keywords: P.kwargs) -> T:
        work = Work()
        current_work.set(_handlers())
        with waiting_for(work):
            current_work.set(work)
            return await handler(*arguments, **keywords)

    return tracked


async def handlers_finished(*, continuing: bool = False) -> None:
    """Wait until every handler has finished or is parked. Before continue-as-new, one
    that is on a timer has not finished.

    The SDK's `all_handlers_finished` would wait for a parked handler for ever.
    """
    handlers = _handlers()

    def is_busy() -> bool:
        return handlers.waits_for(A_CALL)

    def would_lose_work() -> bool:
        return handlers.waits_for(A_TIMER) or any(f() for f in delays_continuing())

    while True:
        steps = handlers.steps
        await workflow.wait_condition(lambda: not is_busy())
        # Whatever woke at the same moment runs until it next has to wait.
        await workflow.wait_condition(lambda: True)
        if is_busy() or handlers.steps != steps:
            continue
        if not (continuing and would_lose_work() and is_not_an_older_history()):
            return
        await workflow.wait_condition(lambda: not would_lose_work())
