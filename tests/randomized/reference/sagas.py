"""Compensations: which are registered, and how they are run."""

from typing import NamedTuple

from randomized.reference.tasks import Pending, Task, Wait


class Compensation(NamedTuple):
    label: str
    undoes: Pending
    task: Task
    step: int
    """When it was registered. Among the tasks of one step, which was first is open."""


class Saga:
    def __init__(self, run):
        self.run, self.registered = run, []

    def register(self, label, call):
        task, step = self.run.scheduler.current, self.run.steps
        self.registered.append(Compensation(label, call, task, step))

    def in_flight(self):
        return [each.undoes for each in self.registered if not each.undoes.is_over]

    def ask_to_cancel(self, calls):
        for call in calls:
            if not call.is_asked_to_cancel:
                call.is_asked_to_cancel = True
                self.run.facts.append(f"cancel {call.label}")

    def undo(self):
        """Returns whether every compensation succeeded."""
        if self.registered:
            self.run.withdraw(list(self.run.begun_now))
        self.ask_to_cancel(self.in_flight())
        undos = []
        while self.registered:
            compensation = self._take_newest()
            yield _all_over([compensation.undoes])
            undos.append(self.run.begin(compensation.label, gives_up=True))
            yield _all_over(undos)
        undos = [
            self.run.begin(each.label, gives_up=False) if each.was_exhausted else each
            for each in undos
        ]
        yield _all_over(undos)
        return not any(each.failure for each in undos)

    def _take_newest(self):
        newest = []
        for each in reversed(self.registered):
            is_older = any(_are_related(each.task, other.task) for other in newest)
            if each.step == self.registered[-1].step and not is_older:
                newest.append(each)
        chosen = newest[self.run.choose(len(newest))]
        self.registered.remove(chosen)
        return chosen


def _are_related(one, other):
    return one.is_within(other) or other.is_within(one)


def _all_over(calls):
    return Wait(lambda: all(each.is_over for each in calls))
