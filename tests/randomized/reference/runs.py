"""A run: its start, its handlers, its calls, and the ways in which it ends."""

from itertools import takewhile

from randomized.reference import names
from randomized.reference.sagas import Saga
from randomized.reference.scopes import Scope
from randomized.reference.statements import Return, Statements
from randomized.reference.tasks import (
    EARLY,
    Arrival,
    Condition,
    Pending,
    Scheduler,
    Wait,
)
from randomized.reference.traces import call_label, message_of, timer_label, written
from randomized.reference.values import (
    Failure,
    Unspecified,
    arguments,
    evaluate,
    received,
)
from twfgen.parser import syntax as s
from twfgen.parser import walk

FOR_EVER = Wait(lambda: False)
EVERY_KIND = frozenset(["call", "cancel", "reply", "timer", "query", "end"])


class Run:
    """`choose(n)` picks one of n ways to go on, wherever all are legal."""

    def __init__(self, file, choose):
        self.definitions = {each.name: each for each in file.definitions}
        self.choose = choose
        self.saga, self.steps, self.handed_over = Saga(self), 0, None

    def step(self, events):
        """The facts that the events lead to, and the kinds of fact that are settled."""
        self.facts, self.begun_now = [], []
        self.steps += 1
        if events[0].kind == "start":
            self.workflow = self.definitions[events[0].subject]
            self._start(_received(events[0].value, self.workflow), [], [])
        elif events[0].kind == "resume":
            self._start(*self.handed_over)
        claimed = []
        for event in events:
            self._deliver(event, claimed)
        self.scheduler.run()
        self.facts += [f"call {each.label}" for each in self.begun_now]
        if self.phase == "ended":
            # A call that goes out with the end of its run may or may not take place.
            return self.facts, {"end"} if self.has_failed else {"reply", "end"}
        if self.phase == "undoing":
            return self.facts, {"call", "cancel", "end"}
        self.facts += [f"timer {each.label}" for each in self._running("timer")]
        for query in self._handlers("query"):
            answer = evaluate(query.body[-1].values[0], self.state)
            self.facts.append(f"query {query.name} {written(answer)}")
        return self.facts, EVERY_KIND - ({"timer"} if self.was_interrupted else set())

    def _start(self, given, arrivals, conditions):
        self.phase, self.has_failed, self.is_suggested = "running", False, False
        self.arrivals = arrivals
        self.pending, self.handling, self.held = [], [], []
        self.taken_when_put_off, self.was_interrupted = None, False
        self.scheduler = Scheduler(self.choose)
        self.statements = Statements(self)
        self.state = Scope(self.workflow)
        for parameter, value in zip(self.workflow.parameters, given, strict=True):
            self.state.set(parameter.name, value)
        body = self.workflow.body
        opening = list(takewhile(_reads_nothing, body))
        list(self.statements.block([*self.workflow.state, *opening], self.state))
        for name in conditions:
            # A message may have done no more than set it, so it may be handed over too.
            self.state.get(name).is_over = not self.choose(2)
        self.is_set_up = False
        self.body = self.scheduler.spawn(self._body(body[len(opening) :]))

    def _body(self, block):
        try:
            for wait in self.statements.block(block, self.state):
                self.is_set_up |= bool(wait.kinds & {"message", "condition", "timer"})
                yield wait
            yield from self._wait_for_handlers()
            self._end("complete null")
        except Failure as failure:
            self._fail(failure)

    def _handlers(self, kind):
        return [each for each in self.workflow.handlers if each.kind == kind]

    def _running(self, kind):
        return [each for each in self.pending if each.kind == kind and not each.is_over]

    # Events

    def _deliver(self, event, claimed):
        if event.kind in ("signal", "update"):
            if self.phase != "undoing":
                self._arrive(event)
        elif event.kind == "suggest":
            self.is_suggested = True
        elif event.kind == "cancel":
            self.scheduler.deliver(self._cancel)
        elif event.kind not in ("start", "resume"):
            alike = [
                each
                for each in self._running("timer" if event.kind == "fire" else "call")
                if each.label == event.subject and each not in claimed
            ]
            if alike:
                claimed.append(alike[self.choose(len(alike))])
                self.scheduler.deliver(_resolve, claimed[-1], event)

    def _arrive(self, event):
        [handler] = [h for h in self._handlers(event.kind) if h.name == event.subject]
        scope = Scope(handler, self.state, names.of_one_call(handler, self.workflow))
        needed = names.read_before_set(handler.body) - scope.own
        needed &= names.anywhere(names.sets, self.workflow.body)
        earlier = list(self.handling)

        def is_held():
            return not self.is_set_up and not all(map(self.state.has, needed))

        def may_begin():
            ahead = [each for each in earlier if not each.has_begun]
            if task not in self.held:
                ahead = [each for each in ahead if each not in self.held]
            return not ahead and not is_held()

        steps = self._handle(handler, event, scope)
        task = self.scheduler.spawn(steps, wait=Wait(may_begin, rank=EARLY))
        self.handling.append(task)
        self.held += [task] * is_held()

    def _handle(self, handler, event, scope):
        given = _received(event.value, handler)
        for parameter, value in zip(handler.parameters, given, strict=True):
            scope.set(parameter.name, value)
        request = call_label(handler.name, event.value)
        try:
            yield from self.statements.block(handler.body, scope)
        except Return as reply:
            self.facts.append(f"reply {request} {written(reply.args[0])}")
        except Failure as failure:
            if handler.kind == "update":
                self.facts.append(f"reply {request} {_failed(failure)}")
            elif self.choose(2):
                self._fail(failure)
            else:
                self._interrupt(self._fail_after_handlers(failure))
            return
        self.arrivals.append(Arrival(handler.name, _received(event.value, handler)))

    # Calls and timers

    def call(self, statement, scope, task):
        target = statement.target
        label = call_label(target.name, arguments(target.arguments, scope))
        call = self.begin(label, self._gives_up(statement))
        call.task = task
        call.result_type = next(iter(self.definitions[target.name].results), None)
        if undo := names.directive(statement, "compensate"):
            label = call_label(undo.name, arguments(undo.arguments, scope))
            self.saga.register(label, call)
        return call

    def begin(self, label, gives_up):
        self.pending.append(Pending("call", label, gives_up=gives_up))
        self.begun_now.append(self.pending[-1])
        return self.pending[-1]

    def withdraw(self, calls):
        """A call that is cancelled before it has left the worker never takes place."""
        for call in calls:
            if not self.choose(2):
                self.begun_now.remove(call)
                call.is_over = True

    def _gives_up(self, statement):
        if statement.target.kind == "workflow" or names.directive(statement, "catch"):
            return True
        if not isinstance(statement, s.Promise):
            return False
        name, lines = statement.name.name, list(walk.statements(self.workflow.body))
        waits = [each for each in lines if name in names.reads(each)]
        if not any(names.directive(each, "catch") for each in waits):
            return False
        return True if sum(name in names.sets(each) for each in lines) == 1 else None

    def timer(self, duration, task):
        self.pending.append(Pending("timer", timer_label(duration), task))
        return self.pending[-1]

    def abandon(self, task):
        """Stops a task and its branches. Their timers are cancelled; their calls run on."""
        for timer in self._running("timer"):
            timer.is_over = bool(timer.task and timer.task.is_within(task))
        self.scheduler.stop(self.scheduler.within(task))

    # Endings

    def close(self, close, scope):
        if self.scheduler.current is self.body:
            return (yield from self._close(close, scope))
        self._interrupt(self._close(close, scope))
        yield FOR_EVER

    def _cancel(self):
        if self.phase == "closing" and not self.was_interrupted:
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
        self.withdraw([each for each in self.begun_now if self._is_the_bodys(each)])
        self.scheduler.spawn(self._after_the_body(ending))

    def _after_the_body(self, ending):
        """When a call is asked to cancel is open, so some may be seen out first."""
        first = []
        for call in self.saga.in_flight() if self.choose(2) else []:
            is_the_bodys = self._is_the_bodys(call)
            if [is_the_bodys, not is_the_bodys][self.choose(2)]:
                first.append(call)
        if first:
            self.saga.ask_to_cancel(first)
            enough = [all, any][self.choose(2)]
            yield Wait(lambda: enough(each.is_over for each in first))
        yield from ending

    def _is_the_bodys(self, call):
        return bool(call.task and call.task.is_within(self.body))

    def _fail_now(self, failure):
        self._fail(failure)
        yield FOR_EVER

    def _fail_after_handlers(self, failure):
        """A signal's failure fails the run. Whether other handlers finish is open."""
        yield from self._wait_for_handlers()
        self._fail(failure)

    def _close(self, close, scope):
        if close.kind == "continue_as_new":
            if (yield from self._continue_as_new(close, scope)) == "put off":
                return "put off"
        else:
            yield from self._wait_for_handlers()
            value = (
                evaluate(close.arguments[0].value, scope) if close.arguments else None
            )
            if close.kind == "complete":
                self._end(f"complete {written(value)}")
            else:
                self._fail(_as_failure(value))
        yield FOR_EVER

    def _wait_for_handlers(self, work=frozenset(["call"]), also=lambda: True):
        self.phase, self.is_set_up = "closing", True

        def is_at_work(handler):
            tasks = [] if handler.is_over else self.scheduler.within(handler)
            return any(each.wait.kinds & work or each.wait.is_over() for each in tasks)

        yield Wait(lambda: also() and not any(map(is_at_work, self.handling)))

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
            return not close.carries or not self.saga.in_flight()

        yield from self._wait_for_handlers({"call", "timer"}, can_carry)
        if self._puts_off(close):
            self.phase = "running"
            return "put off"
        given = arguments(close.arguments, scope)
        waiting = [each for each in self.arrivals if not each.claim]
        raised = [
            name
            for name, value in self.state.values.items()
            if isinstance(value, Condition) and value.is_over
        ]
        self.handed_over = given, [] if close.drops_arrivals else waiting, raised
        if not close.carries:
            self.saga.registered.clear()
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
        self.scheduler.spawn(self._undo(_failed(failure) if failure else "cancelled"))

    def _undo(self, outcome):
        is_undone = yield from self.saga.undo()
        self._end(outcome if is_undone else "failed CompensationFailed")


def _resolve(pending, event):
    if event.kind in ("outage", "timeout"):
        if pending.gives_up is None:
            raise Unspecified("the retries of a promise whose name is caught elsewhere")
        if not pending.gives_up:
            return
        pending.was_exhausted = True
    pending.is_over = True
    match event.kind:
        case "finish" if pending.result_type:
            pending.result = received(event.value, pending.result_type)
        case "fail":
            pending.failure = Failure(event.value, message_of(event.value))
        case "outage":
            pending.failure = Failure("Outage", message_of("Outage"))
        case "timeout":
            pending.failure = Failure("TimeoutError")


def _received(payloads, routine):
    typed = zip(payloads, routine.parameters, strict=True)
    return [received(payload, parameter.type) for payload, parameter in typed]


def _reads_nothing(statement):
    return isinstance(statement, s.Assign) and not names.reads(statement)


def _as_failure(value):
    if isinstance(value, list):
        value = next(filter(None, value), None)
    if isinstance(value, Failure):
        return value
    if isinstance(value, str):
        return Failure("", value)
    raise Unspecified(f"failing with {value!r}")


def _failed(failure):
    return " ".join(filter(None, ["failed", failure.type, failure.message]))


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
