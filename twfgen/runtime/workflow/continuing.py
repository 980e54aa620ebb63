"""What continue-as-new does with the arrivals that nothing has taken."""

from itertools import accumulate
from typing import Any

from temporalio import workflow

from .arrivals import Arrivals
from .data.values import convert
from .data.wire_format import for_payload
from .limits import size_of
from .next_run import BACKLOG_KEY, MEMO_BYTES, hand_over


class Backlog:
    """A run's queues by name, each with the type of its arrivals."""

    def __init__(self, queues: dict[str, tuple[Arrivals[Any], object]]) -> None:
        self._queues = {name: queue for name, (queue, _) in queues.items()}
        self._taken_when_put_off: int | None = None
        handed: dict[str, list[Any]] = workflow.memo_value(BACKLOG_KEY, {})
        for name, arrivals in handed.items():
            if name in queues:
                kind: Any = queues[name][1]
                for arrival in arrivals:
                    self._queues[name].add(convert(arrival, kind, name))
            else:
                message = "Dropping %d %s, which this version never waits for"
                workflow.logger.warning(message, len(arrivals), name)

    def puts_off(self, *queues: Arrivals[Any]) -> bool:
        """Whether the loop should go round again, for an arrival that is waiting."""
        taken = sum(queue.taken for queue in queues)
        last_pass_took_one = taken != self._taken_when_put_off
        self._taken_when_put_off = taken
        if not (last_pass_took_one and any(queues)):
            return False
        return not (workflow.info().is_continue_as_new_suggested() and self._fits())

    def _fits(self) -> bool:
        """With room to spare for compensations."""
        arrivals = (each for queue in self._queues.values() for each in queue)
        sizes = accumulate(size_of(each) + 1 for each in arrivals)
        return all(size <= MEMO_BYTES * 3 // 4 for size in sizes)

    def hand_over(self) -> None:
        waiting = {name: list(queue) for name, queue in self._queues.items() if queue}
        if waiting:
            hand_over(BACKLOG_KEY, for_payload(waiting))
