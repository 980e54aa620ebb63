"""The `live` fixture: the whole project at work, with its real activities."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from datetime import timedelta
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    TypeVar,
    Unpack,
    overload,
)

from temporalio import exceptions
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import SearchAttributeKey
from temporalio.worker import WorkerConfig

from ..sdk_internals import activity_wire_name, wire_name
from .replacing import Replacements, full_name
from .staging import Stage, Staging, hint, staged

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

__tracebackhide__ = True

_WHY_NO_ANSWER = (
    "Time is not skipped while an activity runs or waits for a worker, while a Nexus "
    "operation is open, or during `wait`."
)
_HOW_TO_HOST = (
    " If it is external, give its code to `configure(activities=...)` or `add_worker`."
)
_WHY_TIMED_OUT = (
    "`result` skips time until the run ends, so a run that waits for a message times "
    "out at once. Send the message first."
)


class Startable(Protocol[T_co]):
    """What a function of client.py returns."""

    @property
    def options(self) -> Mapping[str, object]: ...

    async def start(self, client: Client) -> T_co: ...


class Finishing(Protocol[T_co]):
    """A run of client.py, or the SDK's handle."""

    async def result(self) -> T_co: ...


class LiveProject:
    """The server and the workers start with the first call that needs them, and make
    progress only during calls."""

    def __init__(
        self, project: Any, search_attributes: Sequence[SearchAttributeKey[Any]] = ()
    ) -> None:
        self.timeout = timedelta(seconds=30)
        """The real time after which one call fails."""
        self._project, self._staging = project, Staging(search_attributes)
        self._loop = asyncio.new_event_loop()
        self._replacements = Replacements(self._loop)
        self._ready: asyncio.Future[Stage] = self._loop.create_future()
        self._over = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None
        self._has_failed = False

    def configure(
        self,
        *,
        activities: Sequence[object] | None = None,
        validators: Sequence[Any] | None = None,
        params: Mapping[str, str] | None = None,
        server: Literal["test", "dev"] | None = None,
    ) -> None:
        """Call it before the first start. `activities` and `validators` take the place of
        those hooks of app.py. `params` is like `--param`; a `{param}` is otherwise its
        own name. `server="dev"` uses a real server, in real time."""
        staging = self._not_yet_started("configure")
        if activities is not None:
            staging.activities = activities
        if validators is not None:
            staging.validators = validators
        staging.params = {**staging.params, **(params or {})}
        staging.server = server or staging.server

    def add_worker(
        self, namespace: str | None = None, **config: Unpack[WorkerConfig]
    ) -> None:
        """Hosts what no Python worker of the design does. Takes `Worker`'s keywords."""
        self._not_yet_started("add_worker").extra_workers.append((namespace, config))

    @overload
    def replace(
        self, original: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]
    ) -> Callable[[Callable[P, T | Awaitable[T]]], None]: ...

    @overload
    def replace(
        self, original: Callable[Concatenate[Any, P], T]
    ) -> Callable[[Callable[P, T | Awaitable[T]]], None]: ...

    @overload
    def replace(self, original: str) -> Callable[[Callable[..., Any]], None]: ...

    def replace(self, original: Any) -> Callable[[Callable[..., Any]], None]:
        """Decorates a function that runs, from now on, in place of an activity's
        method, a workflow's `run`, or whatever has this name in the design. A child's runs
        as workflow code. A failed `assert` in it fails the test."""

        def use(stand_in: Callable[..., Any]) -> None:
            name = original if isinstance(original, str) else full_name(original)
            self._replacements.functions[name] = stand_in
            if self._ready.done():
                self._check_replacements(self._ready.result())

        return use

    def client(self, namespace: str | None = None) -> Client:
        """For a namespace of the design; by default, that of the first worker."""
        return self._stage().client(namespace)

    def start(
        self, start: Startable[T], *, namespace: str | None = None, **options: Any
    ) -> T:
        """Starts what a function of client.py returns, and gives its typed run. `options`
        override the design's."""
        queue = options.get("task_queue", start.options.get("task_queue"))
        return self.wait(start.start(self._stage().client(namespace, queue), **options))

    def execute(self, start: Startable[Finishing[T]], **options: Any) -> T:
        return self.result(self.start(start, **options))

    def result(self, run: Finishing[T]) -> T:
        """Skips time until the run ends. One that waits for a message times out at
        once."""

        async def skipping(stage: Stage) -> T:
            async with stage.skipping_time():
                return await run.result()

        try:
            return self.wait(skipping(self._stage()))
        except WorkflowFailureError as error:
            if isinstance(error.cause, exceptions.TimeoutError):
                error.add_note(_WHY_TIMED_OUT)
            raise

    def skip(self, duration: timedelta) -> None:
        """Moves the clock on. Timers and retries fire on the way."""
        self.wait(self._stage().server.sleep(duration))

    def wait(self, call: Awaitable[T]) -> T:
        """Awaits a signal, a query, an update or anything else. Skips no time."""
        stage, step = self._stage(), asyncio.ensure_future(call, loop=self._loop)
        self._run_until(step, self._replacements.failed_assertion, *stage.polling)
        if is_late := not step.done():
            step.cancel()
            self._run_until(step)
        self._raise_failed_assertion()
        for stopped in filter(asyncio.Task.done, stage.polling):
            stopped.result()
        if is_late:
            late = f"No answer in {self.timeout.total_seconds():g} s of real time."
            why = [late, self._replacements.last_failure, _WHY_NO_ANSWER]
            raise AssertionError(" ".join(filter(None, why)))
        return step.result()

    def close(self) -> None:
        try:
            self._over.set()
            if self._serving and self._ready.done():
                self._loop.run_until_complete(self._serving)
            elif self._serving:
                self._serving.cancel()
                self._run_until(self._serving)
            if not self._has_failed:
                self._raise_failed_assertion()
        finally:
            self._loop.close()

    def _not_yet_started(self, method: str) -> Staging:
        if self._serving:
            raise RuntimeError(f"The workers have started: call `{method}` earlier.")
        return self._staging

    def _raise_failed_assertion(self) -> None:
        if self._replacements.failed_assertion.done():
            self._has_failed = True
            raise self._replacements.failed_assertion.result()

    def _run_until(self, *any_of: asyncio.Future[Any]) -> None:
        seconds = self.timeout.total_seconds()
        self._loop.run_until_complete(
            asyncio.wait(any_of, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        )

    def _stage(self) -> Stage:
        self._serving = self._serving or self._loop.create_task(self._serve())
        if not self._ready.done():
            # No time limit, since the SDK may have to download the server.
            either: list[asyncio.Future[Any]] = [self._ready, self._serving]
            self._loop.run_until_complete(
                asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            )
        if self._serving.done():
            self._serving.result()
        return self._ready.result()

    async def _serve(self) -> None:
        """One task enters and leaves the contexts of app.py, as some libraries need."""
        async with staged(self._project, self._staging, self._replacements) as stage:
            self._check_replacements(stage)
            self._ready.set_result(stage)
            await self._over.wait()

    def _check_replacements(self, stage: Stage) -> None:
        """A replacement that matched nothing would let the real code run unnoticed."""
        known = set()
        for worker in stage.workers:
            config: Mapping[str, Any] = worker.config()
            for each in config.get("activities", ()):
                known |= {full_name(each), activity_wire_name(each)}
            for each in config.get("workflows", ()):
                known |= {full_name(each.run), wire_name(each)}
        for name in self._replacements.functions:
            if name not in known:
                remedy = hint(name, known) or _HOW_TO_HOST
                raise ValueError(f"No worker runs {name}.{remedy}")
