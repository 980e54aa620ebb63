"""The body, handlers and branches of one run, and what each is waiting for."""

from __future__ import annotations

from bisect import insort
from collections import deque
from collections.abc import Callable, Collection, Generator
from operator import itemgetter
from typing import Literal

from twfgen import ir
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.values import Failure, Value

Kind = Literal["call", "timer", "instant", "arrival", "condition", "tasks", "other"]
CALLS: tuple[Kind, ...] = ("call", "instant")


class Source:
    """Something to wait for, or the value of a promise.

    An instant is one that the server settles by itself, such as the start of a child.
    """

    done = False
    value: Value = None
    failure: Failure | None = None
    step: ScriptStep | None = None
    serial = 0
    due: Value = None
    call: ir.Invocation | None = None
    label = "result"
    """What a call's result is named after."""
    handler: ir.Signature | None = None
    variable: ir.Var | None = None
    tasks: tuple[Task, ...] = ()
    is_inline = False
    """A race started it, so no promise keeps it."""
    is_a_promise = False
    is_retryable = False
    """Its failure came from running out of attempts."""
    promised: Source | None = None
    """The promise of a message that this waits for."""
    blocks_above: tuple[Source, ...] = ()
    """For a case, the `await all` cases that are listed before it."""
    number = 0
    """An arrival's place in its queue."""

    def __init__(self, kind: Kind, test: Callable[[], bool] | None = None) -> None:
        self.kind, self.test = kind, test

    def is_ready(self) -> bool:
        return self.test() if self.test else self.done

    def holds(self, handler: ir.Signature) -> bool:
        """Whether a block has taken an arrival that it would give back."""
        return any(
            any(taker.handler is handler for taker in task.taken or ())
            or any(
                each.holds(handler) for each in (task.wait.sources if task.wait else ())
            )
            for task in self.tasks
        )

    def is_busy(self, on: Collection[Kind] = CALLS) -> bool:
        if self.kind == "tasks":
            return any(task.is_busy(on) for task in self.tasks)
        return self.kind in on and not self.done


class Suspension:
    """A task waits until one of the sources is ready, at a statement or between two."""

    __slots__ = ("is_polled", "sources", "statement")

    def __init__(
        self,
        statement: ir.Wait | ir.Race | None,
        *sources: Source,
        is_race: bool = False,
    ) -> None:
        self.statement, self.sources = statement, sources
        self.is_polled = is_race or sources[0].kind in ("condition", "other")

    def winner(self) -> int | None:
        for index, source in enumerate(self.sources):
            if source.is_ready():
                return index
        return None


Running = Generator[Suspension, None, Value]


class Task:
    def __init__(self, routine: ir.Signature, running: Running) -> None:
        self.routine, self.running = routine, running
        self.wait: Suspension | None = None
        self.interruption: BaseException | None = None
        self.done = False
        self.failure: Failure | None = None
        self.taken: list[Source] | None = None
        """The arrivals to give back, if it is in a block that may lose a race."""
        self.blocks: set[Source] = set()
        """The `await all` blocks that it is in."""

    def is_settled(self) -> bool:
        """Whether neither it nor its branches can go on without a new event."""
        if self.done or self.wait is None:
            return self.done
        inner = (task for source in self.wait.sources for task in source.tasks)
        return self.wait.winner() is None and all(task.is_settled() for task in inner)

    def is_busy(self, on: Collection[Kind] = CALLS) -> bool:
        if self.done:
            return False
        return self.wait is None or any(each.is_busy(on) for each in self.wait.sources)


class Scheduler:
    """Like the SDK's loop: conditions are looked at once nothing else can run."""

    def __init__(self) -> None:
        self._ready: deque[Task] = deque()
        self._waiting: dict[Task, Suspension] = {}
        self.instants: deque[Source] = deque()
        self.current: Task | None = None

    @property
    def size(self) -> int:
        return len(self._ready) + len(self._waiting)

    @property
    def taken(self) -> list[Source] | None:
        return self.current.taken if self.current else None

    @property
    def blocks(self) -> set[Source]:
        return self.current.blocks if self.current else set()

    def spawn(self, routine: ir.Signature, running: Running) -> Task:
        task = Task(routine, running)
        self._ready.append(task)
        return task

    def interrupt(self, task: Task, interruption: BaseException) -> None:
        task.interruption = interruption
        if self._waiting.pop(task, None):
            self._ready.append(task)

    def drop(self, task: Task) -> None:
        task.done = True
        self._waiting.pop(task, None)

    def instant(self) -> Source:
        self.instants.append(Source("instant"))
        return self.instants[-1]

    def settle(self, is_over: Callable[[], object]) -> None:
        while True:
            while self._ready:
                self._step(self._ready.popleft())
            if not (self._wake(polled=False) or self._wake(polled=True)):
                if not self.instants or is_over():
                    return
                self.instants.popleft().done = True

    def _wake(self, *, polled: bool) -> bool:
        woken = [
            task
            for task, wait in self._waiting.items()
            if wait.is_polled is polled and wait.winner() is not None
        ]
        for task in woken:
            del self._waiting[task]
            self._ready.append(task)
        return bool(woken)

    def _step(self, task: Task) -> None:
        if task.done:
            return
        task.wait, self.current = None, task
        interruption, task.interruption = task.interruption, None
        try:
            wait = (
                task.running.throw(interruption) if interruption else next(task.running)
            )
        except StopIteration:
            task.done = True
        except Failure as failure:
            task.done, task.failure = True, failure
        else:
            task.wait = self._waiting[task] = wait


class Arrivals:
    """Each arrival serves the oldest waiter. A race's case takes one only by winning."""

    def __init__(self, handler: ir.Signature) -> None:
        self._handler = handler
        self.untaken: list[tuple[int, Value]] = []
        self.taken = 0
        self._waiters: list[Source] = []

    def add(self, arrival: Value) -> None:
        self.untaken.append((self.taken + len(self.untaken), arrival))
        self._serve()

    def promise(self) -> Source:
        source = Source("arrival")
        source.handler = self._handler
        return source

    def waiter(
        self,
        *,
        is_case: bool,
        promised: Source | None = None,
        blocks: Collection[Source] = (),
    ) -> Source:
        """It goes ahead of the cases that are listed after one of its `blocks`."""
        source = self.promise()
        source.is_inline, source.promised = is_case, promised
        if is_case:
            source.test = lambda: (
                bool(promised and promised.done)
                or (bool(self.untaken) and self._waiters[0] is source)
                or any(block.holds(self._handler) for block in source.blocks_above)
            )
        behind = (
            n for n, e in enumerate(self._waiters) if {*e.blocks_above} & {*blocks}
        )
        self._waiters.insert(next(behind, len(self._waiters)), source)
        self._serve()
        return source

    def leave(self, case: Source, *, won: bool) -> None:
        if won and case.promised:
            if not case.promised.done:
                self._give(case.promised)
            case.value = case.promised.value
        elif won:
            self._give(case)
        if case in self._waiters:
            self._waiters.remove(case)
        self._serve()

    def give_back(self, taker: Source) -> None:
        self.taken -= 1
        insort(self.untaken, (taker.number, taker.value), key=itemgetter(0))
        taker.done = False
        self._serve()

    def _give(self, source: Source) -> None:
        self.taken += 1
        source.done = True
        source.number, source.value = self.untaken.pop(0)

    def _serve(self) -> None:
        while self.untaken and self._waiters and not self._waiters[0].is_inline:
            self._give(self._waiters.pop(0))
