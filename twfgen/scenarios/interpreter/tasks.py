"""The body, handlers and branches of one run, and what each is waiting for."""

from __future__ import annotations

from bisect import insort
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal

from twfgen import ir
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.values import Unknown, Value

Kind = Literal[
    "call", "timer", "instant", "arrival", "condition", "tasks", "turn", "slot", "other"
]
"""A `turn` is a serial handler's, and a `slot` is that of a branch under a `limit`."""
CALLS: tuple[Kind, ...] = ("call", "instant", "turn")


class Failure(Exception):
    """What fails a run, a call or a handler: a `type`, a `message` or a `detail`."""

    is_raised = False
    """Whether a handler's `raise` made it."""
    problem: Unknown | None = None
    """What has the `details` of a call's failure, once the design reads them."""

    def __init__(self, **parts: Value) -> None:
        self.parts = {name: part for name, part in parts.items() if part is not None}


@dataclass(eq=False, repr=False, slots=True)
class Source:
    """Something to wait for, or the value of a promise.

    An instant is one that the server settles by itself, such as the start of a child.
    """

    kind: Kind
    test: Callable[[], bool] | None = None
    done: bool = False
    value: Value = None
    failure: Failure | None = None
    step: ScriptStep | None = None
    serial: int = 0
    """A request's place among all, or an arrival's in its queue."""
    due: Value = None
    started_by: ScriptStep | None = None
    """The scenario's action that led to a timer."""
    call: ir.Invocation | None = None
    label: str = "result"
    """What a call's result is named after."""
    queue: Arrivals | None = None
    until: ir.Until | None = None
    tasks: tuple[Task, ...] = ()
    is_inline: bool = False
    """A race started it, so no promise keeps it."""
    is_a_promise: bool = False
    is_retryable: bool = False
    """Its failure came from running out of attempts."""
    promised: Source | None = None
    """The promise of a message that this waits for."""
    blocks_above: tuple[Source, ...] = ()
    """For a case, the `await all` cases that are listed before it."""

    def is_ready(self) -> bool:
        return self.test() if self.test else self.done


class Suspension:
    """A task waits until one of the sources is ready, at a statement or between two."""

    def __init__(self, statement: ir.Wait | ir.Race | None, *sources: Source) -> None:
        self.statement, self.sources = statement, sources
        is_race = isinstance(statement, ir.Race) or sources[0].is_inline
        self.is_polled = is_race or sources[0].kind in ("condition", "other")

    def winner(self) -> int | None:
        for index, source in enumerate(self.sources):
            if source.is_ready():
                return index
        return None


Running = Generator[Suspension, None, Value]


class Task:
    def __init__(self, frame: CallFrame, running: Running) -> None:
        self.frame, self.running, self.done = frame, running, False
        self.wait: Suspension | None = None
        self.interruption: Exception | None = None
        self.failure: Failure | None = None
        self.taken: list[Source] = []
        """The arrivals to give back, if it is in a block that loses a race."""
        self.blocks: set[Source] = set()
        """The `await all` blocks that it is in."""
        self.may_lose = False
        """Whether one of those is a case of a race."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.wait.sources if self.wait else ()

    def is_idle(self) -> bool:
        """Whether it cannot go on without a new event."""
        return self.wait.winner() is None if self.wait else self.done

    def is_busy(self, on: Collection[Kind] = CALLS) -> bool:
        """Whether it or a branch of it can run, or waits for one of these kinds."""
        if not self.wait:
            return not self.done
        for source in self.wait.sources:
            if source.kind in on and not source.done:
                return True
            for branch in source.tasks:
                if branch.is_busy(on):
                    return True
        return False


def with_branches(tasks: Iterable[Task]) -> list[Task]:
    found = list(tasks)
    for task in found:
        for source in task.sources:
            found += source.tasks
    return found


class Scheduler:
    """Like the SDK's loop: conditions are looked at once nothing else can run."""

    current: Task

    def __init__(self) -> None:
        self.ready: deque[Task] = deque()
        self.waiting: dict[Task, Suspension] = {}
        self._instants: deque[Source] = deque()

    def spawn(self, frame: CallFrame, running: Running) -> Task:
        self.ready.append(Task(frame, running))
        return self.ready[-1]

    def interrupt(self, task: Task, interruption: Exception) -> None:
        task.interruption = interruption
        if self.waiting.pop(task, None):
            self.ready.append(task)

    def drop(self, task: Task) -> None:
        task.done, task.wait = True, None
        self.waiting.pop(task, None)

    def instant(
        self, source: Source | None = None, *, is_local: bool = False
    ) -> Source:
        """A local one needs no server, and so comes before the others."""
        source = source or Source("instant")
        self._instants.insert(0 if is_local else len(self._instants), source)
        return source

    def settle(self, is_over: Callable[[], object]) -> None:
        while True:
            while self.ready:
                if not (task := self.ready.popleft()).done:
                    self._step(task)
            if not (self._wake(polled=False) or self._wake(polled=True)):
                if not self._instants or is_over():
                    return
                self._instants.popleft().done = True

    def _wake(self, *, polled: bool) -> bool:
        for task, wait in list(self.waiting.items()):
            if wait.is_polled is polled and wait.winner() is not None:
                del self.waiting[task]
                self.ready.append(task)
        return bool(self.ready)

    def _step(self, task: Task) -> None:
        task.wait, self.current = None, task
        running, interruption, task.interruption = task.running, task.interruption, None
        try:
            wait = running.throw(interruption) if interruption else next(running)
            task.wait = self.waiting[task] = wait
        except StopIteration:
            task.done = True
        except Failure as failure:
            task.done, task.failure = True, failure


def wait_for(source: Source, statement: ir.Wait | None = None) -> Running:
    while not source.is_ready():
        yield Suspension(statement, source)


class Turns:
    """Lets so many tasks work at once, and the others in the order that they came."""

    def __init__(self, kind: Kind, size: int) -> None:
        self._kind, self.free = kind, size
        self.waiting: deque[Source] = deque()

    def line_up(self) -> Source:
        """A place in the line, which is done once its turn has come."""
        place = Source(self._kind, done=self.free > 0)
        if place.done:
            self.free -= 1
        else:
            self.waiting.append(place)
        return place

    def take(self) -> Generator[Suspension, None, bool]:
        """Gives whether the task had to wait."""
        place = self.line_up()
        has_to_wait = not place.done
        yield from wait_for(place)
        return has_to_wait

    def give_back(self) -> None:
        if self.waiting:
            self.waiting.popleft().done = True
        else:
            self.free += 1


class Arrivals:
    """Each arrival serves the oldest waiter. A race's case takes one only by winning."""

    def __init__(self, handler: ir.Signature) -> None:
        self.handler = handler
        self.untaken: list[tuple[int, Value]] = []
        self.taken = 0
        self.waiters: list[Source] = []

    def add(self, arrival: Value) -> None:
        self.untaken.append((self.taken + len(self.untaken), arrival))
        self._serve()

    def waiter(
        self, task: Task, is_case: bool, promised: Source | None = None
    ) -> Source:
        """It goes ahead of the cases that are listed after a block that it is in."""
        source = Source("arrival", queue=self, is_inline=is_case, promised=promised)
        if is_case:
            source.test = lambda: (
                bool(promised and promised.done)
                or (bool(self.untaken) and self.waiters[0] is source)
                or any(map(self._is_held_by, source.blocks_above))
            )
        waiters = self.waiters
        behind = (n for n, e in enumerate(waiters) if {*e.blocks_above} & task.blocks)
        waiters.insert(next(behind, len(waiters)), source)
        self._serve()
        return source

    def _is_held_by(self, block: Source) -> bool:
        """Whether it has taken an arrival that it would give back."""
        tasks = with_branches(block.tasks)
        return any(taker.queue is self for task in tasks for taker in task.taken)

    def take(self, waiter: Source, task: Task) -> None:
        """Its wait has won. A promise takes one arrival, however often it is awaited."""
        taker = waiter.promised or waiter
        if not (waiter.promised and taker.done):
            task.taken.append(taker)
        if not taker.done:
            self._give(taker)
        waiter.value = taker.value
        self.leave(waiter)

    def leave(self, waiter: Source) -> None:
        if waiter in self.waiters:
            self.waiters.remove(waiter)
        self._serve()

    def give_back(self, taker: Source) -> None:
        self.taken -= 1
        insort(self.untaken, (taker.serial, taker.value), key=itemgetter(0))
        taker.done = False
        self._serve()

    def _give(self, source: Source) -> None:
        self.taken += 1
        source.done = True
        source.serial, source.value = self.untaken.pop(0)

    def _serve(self) -> None:
        while self.untaken and self.waiters and not self.waiters[0].is_inline:
            self._give(self.waiters.pop(0))
