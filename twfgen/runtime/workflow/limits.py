"""Keeps a run within the server's limits, which would terminate or wedge it."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from pydantic_core import to_json
from temporalio import workflow

from .data.failures import reject
from .work import of_this_run

HISTORY_EVENTS = 51_200
"""Events in a history. Within 2% of it, counting pending calls and compensations, a
further call fails the run as `HistoryLimit`."""
HISTORY_BYTES = 50 * 1024 * 1024
"""Bytes in a history. The same holds within 8% of it."""
PAYLOAD_BYTES = 2 * 1024 * 1024
"""Bytes of a call's arguments, as JSON before any codec. More is `PayloadTooLarge`."""

Kind = Literal["activities", "children", "operations", "signals", "compensations"]

MOST_PENDING: dict[Kind, int] = {
    "activities": 1000,
    "compensations": 1000,
    "children": 2000,
    "signals": 1000,
    "operations": 30,
}
"""Pending calls. More wait their turn, and that is logged. The server allows 2,000
activities, children or signals, and 30 Nexus operations."""

_TASK_BYTES = 2 * 1024 * 1024
"""Bytes of arguments in a workflow task. More wait for the next, behind a 1 ms timer.
The server takes twice this, but a codec can make payloads larger."""
_NAME_BYTES = 1000
"""Bytes in the ID or queue of a call or a signal. More is `InvalidId`."""

# A call that is answered on its own costs three events, and a workflow task three more.
EVENTS_OF_A_CALL = 6
BYTES_OF_A_CALL = 1000


def size_of(values: object) -> int:
    return len(to_json(values, bytes_mode="base64", serialize_unknown=True))


def check_name(name: str, what: str) -> None:
    size = len(name.encode(errors="replace"))
    if not 0 < size <= _NAME_BYTES:
        message = (
            f"{what} has {size:,} bytes, and the server takes 1 to {_NAME_BYTES:,}"
        )
        reject(message, "InvalidId")


def checked_size(arguments: Sequence[object], callee: str) -> int:
    size = size_of(arguments)
    if size > PAYLOAD_BYTES:
        reject(
            f"the arguments of {callee} have {size:,} bytes, and the server takes "
            f"{PAYLOAD_BYTES:,}",
            "PayloadTooLarge",
        )
    return size


class Room:
    """What one run may still ask of the server."""

    def __init__(self) -> None:
        self._info = workflow.info()
        self.pending: Counter[Kind] = Counter()
        self.reserved_events = self.reserved_bytes = 0
        """What the registered compensations will add to the history."""
        self.is_undoing = False
        self._slots: dict[Kind, asyncio.Semaphore] = {}
        self._history_events = self._history_bytes = self._sent_in_task = 0
        self._pause: asyncio.Task[None] | None = None
        self._has_logged: set[Kind] = set()

    def is_nearly_full(self, margin: float = 1) -> bool:
        """The margin is for what cannot be foreseen: results, and messages."""
        self._catch_up()
        calls = self.pending.total()
        events = self._history_events + self.reserved_events
        size = self._history_bytes + self.reserved_bytes
        size += self._sent_in_task + calls * BYTES_OF_A_CALL
        return events + calls * EVENTS_OF_A_CALL > HISTORY_EVENTS * (
            1 - 0.02 * margin
        ) or size > HISTORY_BYTES * (1 - 0.08 * margin)

    def _catch_up(self) -> None:
        """The history's length tells workflow tasks apart."""
        if (events := self._info.get_current_history_length()) != self._history_events:
            self._history_events, self._sent_in_task = events, 0
            self._history_bytes = self._info.get_current_history_size()

    def _would_overflow(self, size: int) -> bool:
        """A call that fills a workflow task by itself has one to itself."""
        self._catch_up()
        return self._sent_in_task > 0 and self._sent_in_task + size > _TASK_BYTES

    def is_busy(self, kind: Kind, size: int) -> bool:
        """Whether a call would have to wait."""
        return self._slots_of(kind).locked() or self._would_overflow(size)

    def _slots_of(self, kind: Kind) -> asyncio.Semaphore:
        if kind not in self._slots:
            self._slots[kind] = asyncio.Semaphore(MOST_PENDING[kind])
        return self._slots[kind]

    async def enter(self, kind: Kind, size: int) -> None:
        """Wait until one more call can be sent. `leave` must follow."""
        if self._slots_of(kind).locked() and kind not in self._has_logged:
            self._has_logged.add(kind)
            message = "%d %s are pending, so further ones wait their turn"
            workflow.logger.warning(message, MOST_PENDING[kind], kind)
        await self._slots[kind].acquire()
        try:
            while self._would_overflow(size):
                await self._next_task()
        except BaseException:
            self._slots[kind].release()
            raise
        self._sent_in_task += size + BYTES_OF_A_CALL
        self.pending[kind] += 1

    def leave(self, kind: Kind) -> None:
        self.pending[kind] -= 1
        self._slots[kind].release()

    async def _next_task(self) -> None:
        if self._pause is None or self._pause.done():
            workflow.logger.info(
                "This workflow task is full, so calls wait for the next"
            )
            self._pause = asyncio.create_task(workflow.sleep(timedelta(milliseconds=1)))
        await asyncio.shield(self._pause)


def room() -> Room:
    return of_this_run("_room", Room)


HISTORY_LIMIT = (
    "this run's history is close to the server's limit, so it starts nothing more; "
    "a design this long needs `close continue_as_new` or child workflows"
)


def check_history() -> None:
    left = room()
    if left.is_nearly_full() and not left.is_undoing:
        reject(HISTORY_LIMIT, "HistoryLimit")
