"""Tells a handler that is at work on a call from one that is parked."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from temporalio import workflow

P = ParamSpec("P")
T = TypeVar("T")


def of_this_run(name: str, make: Callable[[], T]) -> T:
    """One value per run. It cannot be a global: every run shares this module."""
    kept: dict[str, T] = vars(workflow.instance())
    if name not in kept:
        kept[name] = make()
    return kept[name]


class Work:
    """What one handler, or one task in the background, is waiting for."""

    def __init__(self, *, is_call: bool = False) -> None:
        self._is_call = is_call
        self.awaited: list[Work] = []
        self.steps = 0

    @property
    def is_busy(self) -> bool:
        return self._is_call or any(work.is_busy for work in self.awaited)


A_CALL = Work(is_call=True)

_current: ContextVar[Work | None] = ContextVar("work", default=None)


_NOT_TRACKED = nullcontext()


def waiting_for(*others: Work) -> AbstractContextManager[None]:
    work = _current.get()
    return _tracked(work, others) if work else _NOT_TRACKED


@contextmanager
def _tracked(work: Work, others: tuple[Work, ...]) -> Iterator[None]:
    work.awaited.extend(others)
    try:
        yield
    finally:
        work.steps += 1
        for other in others:
            work.awaited.remove(other)


def spawn(job: Awaitable[T], work: Work) -> asyncio.Task[T]:
    """Run a job in the background. Its failure matters only to whoever awaits it."""

    async def run() -> T:
        _current.set(work)
        return await job

    task = asyncio.create_task(run())
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    if isinstance(job, Coroutine):
        task.add_done_callback(lambda _: job.close())
    return task


def _handlers() -> Work:
    return of_this_run("_handlers_at_work", Work)


def waited_for(
    handler: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Make `handlers_finished` wait while this handler is at work."""

    @wraps(handler)
    async def tracked(*arguments: P.args, **keywords: P.kwargs) -> T:
        work = Work()
        _current.set(_handlers())
        with waiting_for(work):
            _current.set(work)
            return await handler(*arguments, **keywords)

    return tracked


async def handlers_finished() -> None:
    """Wait until every handler has finished or is parked.

    The SDK's `all_handlers_finished` would wait for a parked handler for ever.
    """
    handlers = _handlers()
    while True:
        steps = handlers.steps
        await workflow.wait_condition(lambda: not handlers.is_busy)
        # Whatever woke at the same moment runs until it next has to wait.
        await workflow.wait_condition(lambda: True)
        if not handlers.is_busy and handlers.steps == steps:
            return
