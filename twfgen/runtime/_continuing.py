"""Continue-as-new, and what becomes of the arrivals that nothing has taken."""

from collections.abc import Callable
from typing import Any, NoReturn, ParamSpec

from temporalio import workflow

from ._values import convert
from ._waiting import Arrivals

P = ParamSpec("P")

MEMO_KEY = "twfgen-backlog"


def continue_as_new(
    run: Callable[P, object], /, *arguments: P.args, **_: P.kwargs
) -> NoReturn:
    """`run` is here so that a type checker can check the arguments."""
    workflow.continue_as_new(args=arguments)


class Backlog:
    """A run's queues by name, each with the type of its arrivals."""

    def __init__(self, queues: dict[str, tuple[Arrivals[Any], object]]) -> None:
        self._queues = {name: queue for name, (queue, _) in queues.items()}
        self._taken_when_put_off: int | None = None
        self._to_hand_over: tuple[Arrivals[Any], ...] = ()
        handed: dict[str, list[Any]] = workflow.memo_value(MEMO_KEY, {})
        for name, arrivals in handed.items():
            if name in queues:
                kind: Any = queues[name][1]
                for arrival in arrivals:
                    self._queues[name].add(convert(arrival, kind, name))
            else:
                self._log_loss(name, len(arrivals))

    def puts_off(self, *queues: Arrivals[Any]) -> bool:
        """Whether the loop should go round again, for an arrival that is waiting."""
        if workflow.info().is_continue_as_new_suggested():
            self._to_hand_over = queues
            return False
        taken = sum(queue.taken for queue in queues)
        last_pass_took_one = taken != self._taken_when_put_off
        self._taken_when_put_off = taken
        return last_pass_took_one and any(queue.untaken for queue in queues)

    def continue_as_new(
        self, run: Callable[P, object], /, *arguments: P.args, **_: P.kwargs
    ) -> NoReturn:
        handed = {}
        for name, queue in self._queues.items():
            if queue.untaken and queue in self._to_hand_over:
                handed[name] = list(queue.untaken)
            elif queue.untaken:
                self._log_loss(name, len(queue.untaken))
        # The next run inherits the memo unless it is given one that is not empty.
        changed = handed or MEMO_KEY in workflow.info().raw_memo
        memo = {**workflow.memo(), MEMO_KEY: handed} if changed else None
        workflow.continue_as_new(args=arguments, memo=memo)

    @staticmethod
    def _log_loss(name: str, count: int) -> None:
        workflow.logger.warning("Continue-as-new drops %d untaken %s", count, name)
