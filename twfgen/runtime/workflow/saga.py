"""Undoes a run's steps when it fails or is cancelled, and runs its `finally` calls."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    CancelledError,
    FailureError,
    RetryState,
)

from .calling import ActivityOptions, ChildRun, run_activity, step_being_made
from .data.failures import COMPENSATION_FAILED
from .data.packed_calls import packed, unpacked
from .limits import BYTES_OF_A_CALL, EVENTS_OF_A_CALL, HISTORY_LIMIT, room, size_of
from .next_run import COMPENSATIONS_KEY, hand_over
from .work import (
    Work,
    delays_continuing,
    despite_cancellation,
    handlers_finished,
    is_not_an_older_history,
    park,
    spawn,
)

T = TypeVar("T")


@dataclass(eq=False)
class Compensation:
    """An activity to call if the run fails."""

    name: str
    arguments: Sequence[object]
    options: ActivityOptions
    persists: bool = False
    """Its retry policy is for its turn only. It is then retried without limit."""
    always: bool = False
    """It runs however the run ends."""
    caller: asyncio.Task[Any] | None = None
    """The task that is in the call which this undoes."""
    is_due: bool = False

    def step_has_ended(self) -> bool:
        return self.caller is None or self.caller.done()

    def reserve(self, turns: int) -> None:
        """Keep room in the history for it, or with -1 give that up."""
        left = room()
        left.reserved_events += turns * EVENTS_OF_A_CALL
        left.reserved_bytes += turns * (size_of(self.arguments) + BYTES_OF_A_CALL)

    def without_limit(self) -> "Compensation":
        options = self.options.copy()
        options["retry_policy"] = replace(options["retry_policy"], maximum_attempts=0)
        return Compensation(self.name, self.arguments, options)


class CompensationFailure(ApplicationError):
    """Some compensations, or `finally` calls, failed for good."""


class Compensations:
    def __init__(self) -> None:
        self._stack: list[Compensation] = []
        self._is_out_of_room = False
        self._undoing: asyncio.Task[None] | None = None
        self._failed: dict[str, None] = {}
        """The names of those that failed for good."""

    def step(
        self,
        *,
        undo: Compensation,
        call: Coroutine[Any, Any, T],
        always: bool = False,
        at_last: Compensation | None = None,
    ) -> Coroutine[Any, Any, T]:
        """Register a compensation now. Awaiting the result makes the call.

        `at_last` runs however the run ends, and after `undo` if that does.
        """
        undo.always = always
        undos = [replace(at_last, always=True), undo] if at_last else [undo]
        for each in () if room().is_undoing else undos:
            self._push(each)
        return self._made(call, undos)

    def commit(self) -> None:
        """The steps so far are final. Their `finally` calls stay."""
        stack, self._stack = self._stack, []
        room().reserved_events = room().reserved_bytes = 0
        for each in stack:
            if each.always:
                self._push(each)

    async def run_finally(self) -> None:
        """Before continue-as-new. A cancellation meanwhile still cancels the run."""
        if undoing := self._start(finally_only=True):
            await asyncio.shield(undoing)
            if self._failed:
                raise self._failure()

    def carry(self) -> None:
        """Hand the compensations to the next run, whatever its version."""
        calls = [
            (
                packed(each.name, each.arguments, each.options, ActivityOptions),
                each.persists,
                each.always,
            )
            for each in self._stack
        ]
        if calls:
            hand_over(COMPENSATIONS_KEY, calls)

    def _push(self, undo: Compensation) -> None:
        self._stack.append(undo)
        undo.reserve(1)

    async def _made(self, call: Coroutine[Any, Any, T], undos: list[Compensation]) -> T:
        def made_by(caller: asyncio.Task[Any] | None) -> None:
            for each in undos:
                each.caller = caller

        made_by(asyncio.current_task())
        token = step_being_made.set(True)

        async def ended() -> None:
            step_being_made.reset(token)
            made_by(None)
            if room().is_undoing or any(each.is_due for each in undos):
                await park()

        # A `finally` would also run when a forgotten run is collected as garbage.
        try:
            result = await call
        except (Exception, asyncio.CancelledError):
            await ended()
            raise
        await ended()
        if isinstance(result, ChildRun):
            made_by(result.task)
        return result

    async def __aenter__(self) -> None:
        carried: list[list[Any]] = workflow.memo_value(COMPENSATIONS_KEY, [])
        # A handler may have come first, but what was carried is older still.
        newer, self._stack = self._stack, []
        for call, *flags in carried:
            self._push(Compensation(*unpacked(call, ActivityOptions), *flags))
        self._stack += newer
        delays_continuing().append(self._has_a_step_in_flight)
        self._watch = asyncio.create_task(self._watch_history(asyncio.current_task()))

    def _has_a_step_in_flight(self) -> bool:
        """The next run would have no way to wait for it, before undoing it."""
        return not all(each.step_has_ended() for each in self._stack)

    async def _watch_history(self, body: asyncio.Task[Any] | None) -> None:
        """Messages fill the history even while the body starts nothing."""
        left = room()
        await workflow.wait_condition(lambda: left.is_nearly_full(margin=0.5))
        self._is_out_of_room = body is not None and body.cancel()

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: object
    ) -> None:
        self._watch.cancel()
        # Any other exception is a bug or a continue-as-new, and does not end the run.
        if not isinstance(error, FailureError | asyncio.CancelledError | None):
            return
        await self._undone()
        while error is None and self._start(finally_only=True):
            await self._undone()
            # Messages still came meanwhile. A cancellation has come too late.
            with suppress(asyncio.CancelledError):
                await handlers_finished()
        if error is None and not self._failed:
            return
        failure = (
            CancelledError() if isinstance(error, asyncio.CancelledError) else error
        )
        if self._is_out_of_room:
            failure = ApplicationError(
                HISTORY_LIMIT, type="HistoryLimit", non_retryable=True
            )
        if self._start(finally_only=False):
            room().is_undoing = True
            await self._undone()
        if self._failed and is_not_an_older_history():
            is_the_same = isinstance(failure, CompensationFailure)
            raise self._failure() from None if is_the_same else failure
        if failure and self._is_out_of_room:
            raise failure from None

    def _failure(self) -> ApplicationError:
        return CompensationFailure(
            f"could not undo the run: {', '.join(self._failed)} failed",
            *self._failed,
            type=COMPENSATION_FAILED,
            non_retryable=True,
        )

    def _start(self, *, finally_only: bool) -> asyncio.Task[None] | None:
        """Starts those that are due, if any are, where no cancellation reaches them."""
        for each in self._stack:
            each.is_due = each.always or not finally_only
        if not (due := [each for each in reversed(self._stack) if each.is_due]):
            return None
        self._stack = [each for each in self._stack if not each.is_due]
        self._undoing = spawn(self._undo(due), Work())
        return self._undoing

    async def _undone(self) -> None:
        if self._undoing:
            await despite_cancellation(self._undoing.done)
            self._undoing.result()

    async def _undo(self, stack: list[Compensation]) -> None:
        running = [
            each.caller for each in stack if each.caller and not each.caller.done()
        ]
        waits = bool(running) and is_not_an_older_history()
        for caller in running if waits else ():
            if not caller.cancelling():
                caller.cancel()

        postponed: list[Compensation] = []

        async def run(undo: Compensation) -> None:
            try:
                await run_activity(
                    undo.name, undo.arguments, None, undo.options, "compensations"
                )
            except FailureError as error:
                if undo.persists and _may_recover(error) and is_not_an_older_history():
                    postponed.append(undo.without_limit())
                    undo.reserve(1)
                else:
                    workflow.logger.error("Compensation %s failed", undo.name)
                    self._failed[undo.name] = None

        for undo in stack:
            if waits:
                await despite_cancellation(undo.step_has_ended)
            # Retries add nothing to the history, but a second turn would.
            has_one_turn = undo.persists and room().is_nearly_full(margin=0.5)
            undo.reserve(-1)
            await run(undo.without_limit() if has_one_turn else undo)
        await asyncio.gather(*map(run, postponed))


def _may_recover(error: FailureError) -> bool:
    return (
        isinstance(error, ActivityError)
        and error.retry_state is not RetryState.NON_RETRYABLE_FAILURE
        and not getattr(error.cause, "non_retryable", False)
    )
