"""The calls and timers of a run: how they begin, end and are cancelled."""

from randomized.reference import names
from randomized.reference.tasks import Pending
from randomized.reference.traces import call_label, details_of, message_of, timer_label
from randomized.reference.values import Failure, Unspecified, arguments
from twfgen.parser import syntax as s
from twfgen.parser import walk


class Calls:
    def __init__(self, run):
        self.run, self.pending, self.begun_now = run, [], []

    def running(self, kind):
        return [each for each in self.pending if each.kind == kind and not each.is_over]

    def call(self, statement, scope, task):
        target = statement.target
        callee = self.run.definitions[target.name]
        label = self._label(target, scope)
        undo = names.undoing(statement)
        undo_label = undo and self._label(undo, scope)
        call = self.begin(label, self._is_local(target, statement))
        call.gives_up, call.final_errors = self._retries(statement)
        call.task, call.result_type = task, next(iter(callee.results), None)
        if undo:
            call.is_slow_to_stop = True
            is_finally = names.has_directive(statement, "finally")
            self.run.saga.register(undo_label, self._is_local(undo), is_finally, call)
        return call

    def begin(self, label, is_local, gives_up=False):
        self.pending.append(
            Pending("call", label, is_local=is_local, gives_up=gives_up)
        )
        self.begun_now.append(self.pending[-1])
        return self.pending[-1]

    def timer(self, duration, task):
        self.pending.append(Pending("timer", timer_label(duration), task))
        return self.pending[-1]

    def withdraw(self, calls):
        """A call that is cancelled before it has left the worker never takes place."""
        for call in calls:
            if not self.run.choose(2):
                self.begun_now.remove(call)
                call.is_over = True

    def ask_to_cancel(self, calls):
        for call in calls:
            if not call.is_asked_to_cancel:
                call.is_asked_to_cancel = True
                self.run.facts.append(f"cancel {call.label}")

    def cancel(self, promised):
        """One that has ended keeps its outcome, though perhaps not in that very step."""
        if promised.is_over and (
            promised.ended_in != self.run.steps or not self.run.choose(2)
        ):
            return
        promised.failure = Failure("CancelledError", "the call was cancelled")
        promised.is_cancelled = True
        self.withdraw([promised] * (promised in self.begun_now))
        if promised.is_slow_to_stop and not promised.is_over:
            self.ask_to_cancel([promised])
        else:
            promised.is_over = True

    def resolve(self, pending, event):
        if event.kind in ("outage", "timeout"):
            if pending.gives_up is None:
                raise Unspecified(
                    "the retries of a promise whose name is caught elsewhere"
                )
            if event.value not in pending.final_errors:
                if not pending.gives_up:
                    return
                pending.was_exhausted = True
        pending.is_over = True
        if pending.is_cancelled:
            return
        pending.ended_in = self.run.steps
        match event.kind:
            case "finish" if pending.result_type:
                pending.result = self.run.declared.typed(
                    event.value, pending.result_type
                )
            case "fail" | "outage":
                error = event.value
                pending.failure = Failure(error, message_of(error), details_of(error))
            case "timeout":
                pending.failure = Failure("TimeoutError")

    def _label(self, call, scope):
        parameters = self.run.definitions[call.name].parameters
        return call_label(call.name, arguments(call.arguments, parameters, scope))

    def _is_local(self, call, *statement):
        marked = (self.run.definitions[call.name], *statement)
        return any(names.has_directive(each, "local") for each in marked)

    def _retries(self, statement):
        """Whether its attempts are limited, or None; and the errors that end it at once."""
        if statement.target.kind == "workflow":
            return True, ()
        waits, is_sure = [statement], True
        if isinstance(statement, s.Promise):
            name = statement.name.name
            lines = list(walk.statements(self.run.workflow.body))
            waits = [each for each in lines if name in names.reads(each)]
            is_sure = sum(name in names.sets(each) for each in lines) == 1
        catches = list(filter(None, (names.directive(each, "catch") for each in waits)))
        if catches and not is_sure:
            return None, ()
        final = [kind for each in catches for kind in each.kinds]
        return any(not each.kinds for each in catches), final
