"""Holds a handler until the body has assigned what it reads."""

from collections.abc import Callable

from temporalio import workflow


class SetUpPhase:
    """The body's run up to its first wait for a message, a condition or a timer."""

    def __init__(self) -> None:
        self._is_over = False
        self._held: list[Callable[[], bool]] = []

    def _next(self) -> Callable[[], bool] | None:
        return next((ready for ready in self._held if self._is_over or ready()), None)

    async def hold_until(self, ready: Callable[[], bool]) -> None:
        """Handlers that can go on do so in the order they arrived."""
        self._held.append(ready)
        try:
            while self._next() is not ready:
                await workflow.wait_condition(lambda: self._next() is ready)
        finally:
            self._held.remove(ready)

    async def end(self) -> None:
        """Let held handlers go first, so that the body finds their arrivals."""
        self._is_over = True
        if self._held:
            await workflow.wait_condition(lambda: not self._held)
