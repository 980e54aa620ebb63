"""Compensations and `finally` calls: which are registered, and how they are run."""

from typing import NamedTuple

from randomized.reference.tasks import Pending, Task, Wait


class Compensation(NamedTuple):
    label: str
    is_local: bool
    is_finally: bool
    undoes: Pending
    task: Task
    step: int
    """When it was registered. Among the tasks of one step, which was first is open."""


class Saga:
    def __init__(self, run):
        self.run, self.registered = run, []

    def register(self, label, is_local, is_finally, call):
        task, step = self.run.scheduler.current, self.run.steps
        self.registered.append(
            Compensation(label, is_local, is_finally, call, task, step)
        )

    def commit(self):
        self.registered = self.finals()

    def finals(self):
        return [each for each in self.registered if each.is_finally]

    def in_flight(self):
        return [each.undoes for each in self.registered if not each.undoes.is_over]

    def undo(self, due):
        """Runs those, and returns whether every one succeeded."""
        calls, undos = self.run.calls, []
        self.registered = [each for each in self.registered if each not in due]
        calls.ask_to_cancel([each.undoes for each in due if not each.undoes.is_over])
        while due:
            compensation = self._take_newest(due)
            yield _all_over([compensation.undoes])
            undos.append(calls.begin(compensation.label, compensation.is_local, True))
            yield _all_over(undos)
        undos = [
            calls.begin(each.label, each.is_local) if each.was_exhausted else each
            for each in undos
        ]
        yield _all_over(undos)
        return not any(each.failure for each in undos)

    def _take_newest(self, due):
        newest = []
        for each in reversed(due):
            is_older = any(_are_related(each.task, other.task) for other in newest)
            if each.step == due[-1].step and not is_older:
                newest.append(each)
        chosen = newest[self.run.choose(len(newest))]
        due.remove(chosen)
        return chosen


def _are_related(one, other):
    return one.is_within(other) or other.is_within(one)


def _all_over(calls):
    return Wait(lambda: all(each.is_over for each in calls))
