"""The threads of a run, and the things that they wait for.

A task is a generator that yields a Wait. Which of several ready tasks goes first is
open, so the scheduler leaves that to `choose`.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from randomized.reference.values import Failure


class Wait(NamedTuple):
    is_over: Callable[[], Any]
    kinds: frozenset[str] = frozenset()
    """What could end it: `call`, `timer`, `message`, `condition` or `branches`."""
    rank: int = 0
    """Of the tasks that are ready, one of the lowest rank is the first choice."""


EARLY, LATE, LAST = -1, 1, 2
NO_WAIT = Wait(lambda: True)


class Task:
    def __init__(self, parent, wait):
        self.parent, self.wait = parent, wait
        self.steps = self.failure = None
        self.waits_since = 0
        self.has_begun = self.is_over = self.is_delivery = False
        self.earlier_cases = []
        """What the cases above it wait for, if it is a case of a race."""

    def gives_way(self, awaited):
        """Whether a case above it, in a race around it, waits for the same message."""
        names = [each.name for each in self.earlier_cases if isinstance(each, Claim)]
        if isinstance(awaited, Claim) and awaited.name in names:
            return True
        return bool(self.parent and self.parent.gives_way(awaited))

    def is_within(self, other):
        return self is other or bool(self.parent and self.parent.is_within(other))


class Scheduler:
    def __init__(self, choose):
        self.choose, self.tasks, self.current = choose, [], None
        self.clock = itertools.count()
        self.favoured = None
        """A task that is the first choice, along with its branches."""

    def spawn(self, steps, parent=None, wait=NO_WAIT):
        task = Task(parent, wait)
        task.steps = steps
        self.tasks.append(task)
        return task

    def deliver(self, function, *given):
        """Calls a function at any point of this step; by default, once all else waits."""

        def delivery():
            function(*given)
            yield from ()

        self.spawn(delivery(), wait=NO_WAIT._replace(rank=LAST)).is_delivery = True

    def within(self, outer):
        return [task for task in self.tasks if task.is_within(outer)]

    def can_go_on(self, outer):
        return any(task.wait.is_over() for task in self.within(outer))

    def stop(self, tasks):
        for task in list(tasks):
            task.is_over = True
            self.tasks.remove(task)

    def _rank(self, task):
        """A task that need not have stopped at its wait is likely to go straight on."""
        rank = task.wait.rank or (EARLY if task is self.current else 0)
        return not task.is_within(self.favoured), rank

    def run(self):
        """Until every task waits.

        The first choice is the likeliest, which keeps the search for an order short: within
        a rank, the task that has been ready longest (or, by one choice for the whole step,
        the one that became ready last).
        """
        ready, is_depth_first, self.current = [], self.choose(2), None
        while True:
            now = [task for task in self.tasks if task.wait.is_over()]
            old, new = [t for t in ready if t in now], [
                t for t in now if t not in ready
            ]
            ready = new + old if is_depth_first else old + new
            if not ready:
                return
            ready.sort(key=self._rank)
            ready = _longest_waiter_first(ready)
            task = self.current = ready.pop(self.choose(len(ready)))
            task.has_begun = True
            try:
                task.wait, task.waits_since = next(task.steps), next(self.clock)
                ready.insert(0, task)
            except (StopIteration, Failure) as end:
                task.failure = end if isinstance(end, Failure) else None
                self.stop([] if task.is_over else [task])


def _longest_waiter_first(ready):
    """Which waiter an arrival serves is open, but the likeliest is the earliest."""
    waiters = [task for task in ready if "message" in task.wait.kinds]
    in_turn = iter(sorted(waiters, key=lambda t: (t.wait.rank, t.waits_since)))
    return [next(in_turn) if task in waiters else task for task in ready]


@dataclass(eq=False)
class Pending:
    """A call or a timer."""

    kind: str
    label: str
    task: Task | None = None
    """The task that began it, unless it did so for a promise."""
    result_type: Any = None
    is_local: bool = False
    gives_up: bool | None = False
    """Whether its attempts are limited; None if that is open."""
    final_errors: Sequence[str] = ()
    """The types of error that are not retried."""
    is_slow_to_stop: bool = False
    is_cancelled: bool = False
    """By the design's own `cancel`."""
    ended_in: int | None = None
    """The step in which an event ended it."""
    is_over: bool = False
    result: Any = None
    failure: Failure | None = None
    was_exhausted: bool = False
    is_asked_to_cancel: bool = False


@dataclass(eq=False)
class Arrival:
    name: str
    arguments: list
    taker: Task | None = None
    claim: Any = None


class Claim:
    """A wait for one message. It holds its arrival unless that has been given back."""

    kind = "message"
    failure = None

    def __init__(self, name, arrivals):
        self.name, self.arrivals = name, arrivals

    def _next(self):
        held = [each for each in self.arrivals if each.claim is self]
        free = [e for e in self.arrivals if e.name == self.name and not e.claim]
        return next(iter(held + free), None)

    @property
    def is_over(self):
        return self._next() is not None

    def take(self, task):
        arrival = self._next()
        if not arrival.claim:
            arrival.claim, arrival.taker = self, task
        return arrival.arguments


@dataclass(eq=False)
class Condition:
    kind = "condition"
    failure = result = None
    is_over: bool = False


@dataclass(eq=False)
class Watched:
    """A condition that has a `when`."""

    kind = "condition"
    failure = result = None
    holds: Callable[[], bool]

    @property
    def is_over(self):
        return self.holds()


class Limit:
    """That of an `await all`. Its branches and passes start in the order written."""

    def __init__(self, most, branches):
        self.most, self.tasks = most, dict.fromkeys(branches)
        """Those of each branch; None until a fan-out has its passes."""

    def admitting(self, turn, branch, position=0):
        """A task's first wait, which now also lasts until it has a place."""

        def has_a_place():
            ahead = itertools.takewhile(lambda each: each is not branch, self.tasks)
            earlier = [self.tasks[each] for each in ahead]
            if None in earlier:
                return False
            begun = [*itertools.chain(*earlier), *self.tasks[branch][:position]]
            if not all(each.has_begun and not each.failure for each in begun):
                return False
            return sum(not each.is_over for each in begun) < self.most

        if self.most is None:
            return turn
        return turn._replace(is_over=lambda: turn.is_over() and has_a_place())
