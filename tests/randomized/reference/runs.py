"""A run: its start, the events that reach it, and the ways in which it ends."""

from itertools import takewhile

from randomized.reference import names
from randomized.reference.calls import Calls
from randomized.reference.declarations import Declarations
from randomized.reference.handlers import Handlers
from randomized.reference.sagas import Saga
from randomized.reference.scopes import Scope
from randomized.reference.statements import Statements
from randomized.reference.tasks import Condition, Scheduler, Wait
from randomized.reference.traces import config_of, history_at, upserted, written
from randomized.reference.values import (
    Failure,
    Unspecified,
    arguments,
    as_failure,
    copy,
    evaluate,
)
from twfgen.parser import syntax as s
from twfgen.parser import walk

FOR_EVER = Wait(lambda: False)
EVERY_KIND = frozenset(
    ["call", "cancel", "reply", "timer", "query", "attributes", "memo", "end"]
)
_UPSERTS = {"upsertsearchattributes": "attributes", "upsertmemo": "memo"}


class Run:
    """`choose(n)` picks one of n ways to go on, wherever all are legal."""

    def __init__(self, file, choose):
        self.definitions = {each.name: each for each in file.definitions}
        self.choose, self.declared = choose, Declarations(self)
        self.saga, self.calls = Saga(self), Calls(self)
        self.steps, self.runs, self.handed_over = 0, 0, None
        self.upserted = {kind: {} for kind in _UPSERTS.values()}

    def step(self, events):
        """The facts that the events lead to, and the kinds of fact that are settled."""
        self.facts, self.calls.begun_now, self.awaits_config = [], [], False
        self.steps += 1
        if events[0].kind == "start":
            self.workflow = self.definitions[events[0].subject]
            given = self.declared.arguments(events[0].value, self.workflow)
            self._start(events, given, [], [])
        elif events[0].kind == "resume":
            self._start(events, *self.handed_over)
        claimed = []
        for event in events:
            self._deliver(event, claimed)
        self.scheduler.run()
        for call in self.calls.begun_now:
            self.facts.append(f"call {call.label}{' locally' * call.is_local}")
        if self.phase == "ended":
            # A call that goes out with the end of its run may or may not take place.
            return self.facts, {"end"} if self.has_failed else {"reply", "end"}
        if self.phase == "undoing":
            return self.facts, {"call", "cancel", "end"}
        self.facts += [f"timer {each.label}" for each in self.calls.running("timer")]
        self.facts += self.handlers.answers()
        for kind, entries in self.upserted.items():
            self.facts += upserted(kind, entries)
        return self.facts, EVERY_KIND - ({"timer"} if self.was_interrupted else set())

    def _start(self, events, given, arrivals, conditions):
        self.phase, self.has_failed, self.is_finishing = "running", False, False
        self.is_suggested = any(each.kind == "suggest" for each in events)
        self.arrivals, self.calls.pending, self.runs = arrivals, [], self.runs + 1
        self.awaits_config = any(map(self.declared.is_config, self.definitions))
        self.taken_when_put_off, self.was_interrupted = None, False
        self.scheduler = Scheduler(self.choose)
        self.statements, self.handlers = Statements(self), Handlers(self)
        self.state = Scope(self.workflow, run=self)
        for parameter, value in zip(self.workflow.parameters, given, strict=True):
            self.state.set(parameter.name, value)
        body = self.workflow.body
        opening = list(takewhile(self._reads_no_variable, body))
        list(self.statements.block([*self.workflow.state, *opening], self.state))
        for name in conditions:
            # A message may have done no more than set it, so it may be handed over too.
            self.state.get(name).is_over = not self.choose(2)
        self.is_set_up = False
        self.body = self.scheduler.spawn(self._body(body[len(opening) :]))

    def _reads_no_variable(self, statement):
        is_assignment = isinstance(statement, s.Assign)
        return is_assignment and names.reads(statement) <= self.definitions.keys()

    def _body(self, block):
        try:
            for wait in self.statements.block(block, self.state):
                self.is_set_up |= bool(wait.kinds & {"message", "condition", "timer"})
                yield wait
            yield from self._wait_for_handlers()
            yield from self._complete(None)
        except Failure as failure:
            self._fail(failure)

    def _deliver(self, event, claimed):
        if event.kind in ("signal", "update"):
            if self.phase != "undoing":
                self.handlers.arrive(event)
        elif event.kind == "cancel":
            self.scheduler.deliver(self._cancel)
        elif event.kind not in ("start", "resume", "suggest"):
            running = self.calls.running("timer" if event.kind == "fire" else "call")
            alike = [
                e for e in running if e.label == event.subject and e not in claimed
            ]
            if alike:
                claimed.append(alike[self.choose(len(alike))])
                self.scheduler.deliver(self.calls.resolve, claimed[-1], event)

    # What expressions ask of the run

    def value_of(self, name):
        """That of a name which the design declares."""
        if not self.declared.is_config(name):
            return self.declared.value_of(name)
        return self.declared.typed(
            config_of(name, self.runs), self.definitions[name].type
        )

    def _readings(self):
        length, size = history_at(self.steps)
        return {
            "historylength": length,
            "historysize": size,
            "continueasnewsuggested": self.is_suggested,
        }

    def knows(self, name):
        return name in ("cancel", *_UPSERTS, *self._readings())

    def built_in(self, name, operands, scope):
        given = [copy(evaluate(each, scope)) for each in operands]
        if name == "cancel":
            return self.calls.cancel(*given)
        if name in _UPSERTS:
            return self.upserted[_UPSERTS[name]].update(*given)
        return self._readings()[name]

    def abandon(self, task):
        """Stops a task and its branches. Their timers are cancelled; their calls run on."""
        for timer in self.calls.running("timer"):
            timer.is_over = bool(timer.task and timer.task.is_within(task))
        self.scheduler.stop(self.scheduler.within(task))

    # Endings

    def close(self, close, scope):
        if self.scheduler.current is self.body:
            return (yield from self._close(close, scope))
        self.handlers.give_up_turn(self.scheduler.current)
        self._interrupt(self._close(close, scope))
        yield FOR_EVER

    def _cancel(self):
        if self.phase == "closing" and not (self.was_interrupted or self.is_finishing):
            self.phase = "running"
        self._interrupt(self._fail_now(None))

    def _interrupt(self, ending):
        """Stops the body, to end the run another way."""
        if self.phase == "undoing":
            return
        if self.was_interrupted or self.phase == "closing":
            raise Unspecified("which of two endings counts")
        self.was_interrupted = True
        self.abandon(self.body)
        self.calls.withdraw(list(filter(self._is_the_bodys, self.calls.begun_now)))
        self.scheduler.spawn(self._after_the_body(ending))

    def _after_the_body(self, ending):
        """When a call is asked to cancel is open, so some may be asked, or seen out, first."""
        first = []
        for call in self.saga.in_flight() if self.choose(2) else []:
            is_the_bodys = self._is_the_bodys(call)
            if [is_the_bodys, not is_the_bodys][self.choose(2)]:
                first.append(call)
        if first:
            self.calls.ask_to_cancel(first)
            enough = [all, any, lambda _: True][self.choose(3)]
            yield Wait(lambda: enough(each.is_over for each in first))
        yield from ending

    def _is_the_bodys(self, call):
        return bool(call.task and call.task.is_within(self.body))

    def _fail_now(self, failure):
        self._fail(failure)
        yield FOR_EVER

    def fail_from_a_signal(self, failure):
        """That fails the run. Whether other handlers finish is open."""
        if self.choose(2) and not self.is_finishing:
            self._fail(failure)
        else:
            self._interrupt(self._fail_after_handlers(failure))

    def _fail_after_handlers(self, failure):
        yield from self._wait_for_handlers()
        self._fail(failure)

    def _close(self, close, scope):
        try:
            if close.kind == "continue_as_new":
                if (yield from self._continue_as_new(close, scope)) == "put off":
                    return "put off"
            else:
                yield from self._wait_for_handlers()
                if close.kind == "fail":
                    raise as_failure(close.arguments, scope)
                given = [evaluate(each.value, scope) for each in close.arguments]
                yield from self._complete(given[0] if given else None)
        except Failure as failure:
            self._fail(failure)
        yield FOR_EVER

    def _complete(self, result):
        outcome = f"complete {written(result)}"
        yield from self._run_finals(frozenset(["call"]))
        self._end(outcome)

    def _run_finals(self, work):
        """Handlers go on meanwhile, and may register more."""
        have_succeeded = True
        while due := self.saga.finals():
            self.is_finishing = True
            self.calls.withdraw(
                [e.undoes for e in due if e.undoes in self.calls.begun_now]
            )
            have_succeeded &= yield from self.saga.undo(due)
            if not have_succeeded and self.choose(2):
                break
            yield from self._wait_for_handlers(work)
        if not have_succeeded:
            raise Failure("CompensationFailed")

    def _wait_for_handlers(self, work=frozenset(["call"]), also=lambda: True):
        self.phase, self.is_set_up = "closing", True
        yield Wait(lambda: also() and not self.handlers.is_any_at_work(work))

    def _puts_off(self, close):
        loop = _entity_loop(close, self.workflow)
        if not loop or close.drops_arrivals or self.is_suggested:
            return False
        targets = [getattr(each, "target", None) for each in walk.statements(loop.body)]
        awaited = {each.name for each in targets if isinstance(each, s.Arrival)}
        taken = sum(bool(each.claim) for each in self.arrivals)
        took_none, self.taken_when_put_off = taken == self.taken_when_put_off, taken
        waiting = {each.name for each in self.arrivals if not each.claim}
        return bool(waiting & awaited) and not took_none

    def _continue_as_new(self, close, scope):
        def can_carry():
            """The next run could not wait for a call of this one before undoing it."""
            return not sees_steps_out or not self.saga.in_flight()

        # Whether the step of a `finally` is seen out, or asked to cancel, is open.
        sees_steps_out = close.carries or not (self.saga.finals() and self.choose(2))
        yield from self._wait_for_handlers({"call", "timer"}, can_carry)
        if self._puts_off(close):
            self.phase = "running"
            return "put off"
        if not close.carries:
            yield from self._run_finals({"call", "timer"})
        if close.commits:
            # That also covers what handlers have registered while it waited for them.
            self.saga.commit()
        given = arguments(close.arguments, self.workflow.parameters, scope)
        waiting = [each for each in self.arrivals if not each.claim]
        raised = [
            name
            for name, value in self.state.values.items()
            if isinstance(value, Condition) and value.is_over
        ]
        self.handed_over = given, [] if close.drops_arrivals else waiting, raised
        self._end(f"continue_as_new {written(given)}")

    def _end(self, outcome):
        self.facts.append(f"end {outcome}")
        self.phase = "ended"
        self.scheduler.stop(self.scheduler.tasks)

    def _fail(self, failure):
        """A failure of None is a cancellation."""
        if self.phase == "undoing":
            return
        self.phase, self.has_failed = "undoing", True
        self.scheduler.stop(t for t in self.scheduler.tasks if not t.is_delivery)
        self.scheduler.spawn(self._undo(failure.seen() if failure else "cancelled"))

    def _undo(self, outcome):
        if self.saga.registered:
            self.calls.withdraw(list(self.calls.begun_now))
        is_undone = yield from self.saga.undo(list(self.saga.registered))
        self._end(outcome if is_undone else "failed CompensationFailed")


def _entity_loop(close, workflow):
    """The loop that ends with an `if` over this close, if it passes the parameters on."""
    passed = [getattr(each.value, "name", None) for each in close.arguments]
    if passed != [each.name for each in workflow.parameters]:
        return None
    for loop in walk.statements(workflow.body):
        last = loop.body[-1] if isinstance(loop, s.Loop) else None
        if isinstance(last, s.If) and close in last.then:
            return loop
    return None
