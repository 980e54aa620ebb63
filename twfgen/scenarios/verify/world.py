"""The runs of one family, the events that can come next, and what each does."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from datetime import timedelta
from typing import Literal, NamedTuple, assert_never

from twfgen import ir
from twfgen.scenarios.interpreter import lifecycle, solving, structures
from twfgen.scenarios.interpreter.operators import UNPREDICTABLE
from twfgen.scenarios.interpreter.script import PARENT, ScriptStep
from twfgen.scenarios.interpreter.tasks import Failure, Source, with_branches
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    Samples,
    Value,
    binary,
    current,
    inputs_of,
)
from twfgen.scenarios.verify.bounds import Bounds
from twfgen.scenarios.verify.choices import Choices, Plan
from twfgen.scenarios.verify.clock import Clock, Due
from twfgen.scenarios.verify.families import Family, Relative, deadline_of, option_of
from twfgen.scenarios.verify.member import Letter, Member, State

_MOST_RUNS = 8
_VARYING = ir.Load | ir.CallHelper | ir.CallBuiltIn

EventKind = Literal[
    "start", "message", "receive", "complete", "fail", "fire", "cancel", "pause"
]


class Event(NamedTuple):
    kind: EventKind
    member: int = 0
    handler: ir.Signature | None = None
    """That of a message, or of a signal that comes with the start."""
    serial: int = 0
    """That of the request which ends."""


class Happening:
    """An event as it went. `step` is what the member's script has for it."""

    step: ScriptStep
    letter: Letter | None = None
    source: Source | None = None
    older = 0
    """How many requests of the same name were made before this one and still run."""
    pause = timedelta(0)
    is_foreseen = True
    is_timed = False
    """Whether it would have gone otherwise at another time."""

    def __init__(self, event: Event, member: Member) -> None:
        self.event, self.member = event, member
        self.state_after: State = dict(member.run.state.variables)
        self.ways_taken = member.ways_taken
        self.at_work: list[ir.Signature] = []
        """The handlers that have not finished afterwards."""


class World:
    def __init__(
        self, family: Family, bounds: Bounds, unsolved: dict[Hashable, bool]
    ) -> None:
        self.family, self._bounds = family, bounds
        self.choices = Choices(bounds, unsolved)
        self.samples = Samples(family.system, {})
        self.samples.chooser = self.choices
        self.members: list[Member] = []
        self.clock = Clock(self.members)
        self.happenings: list[Happening] = []
        self.terminated: list[Member] = []
        """The children that the last event has ended along with their parent."""
        self._add(family.root)

    def _add(
        self, kind: Relative, parent: Member | None = None, call: Source | None = None
    ) -> Member:
        tools = self.samples, self.choices, self._bounds
        self.members.append(Member(self.family, kind, *tools, parent, call))
        return self.members[-1]

    @property
    def has_paused(self) -> bool:
        return self.happenings[-1].event.kind == "pause"

    # What can happen

    def events(self) -> Iterator[Event]:
        if not self.happenings:
            yield Event("start")
            root = self.family.root
            for handler in () if root.signals_parent else root.messages:
                if handler.kind == "signal":
                    yield Event("start", handler=handler)
            return
        for number, member in enumerate(self.members):
            if member.is_live and member.inbox:
                yield Event("receive", number)
            elif member.is_live:
                yield from self._events_of(number, member)
        if self.family.minds_time and not self.has_paused and self._pause():
            yield Event("pause")

    def _events_of(self, number: int, member: Member) -> Iterator[Event]:
        run, relative = member.run, member.relative
        children = {each.call for each in self.members}
        for serial, source in run.requests.pending.items():
            if source.kind == "timer" or source in children:
                is_timed = source.due is not None
                if is_timed and False not in self.clock.is_next(Due(member, source)):
                    yield Event(
                        "fail" if source.call else "fire", number, serial=serial
                    )
            elif source.call and not source.call.is_detached:
                yield Event("complete", number, serial=serial)
                if self._failure_matters(member, source):
                    yield Event("fail", number, serial=serial)
        needless = relative.bystanders & {task.frame.routine for task in run.handlers}
        for handler in (*relative.messages, *relative.queries):
            if handler not in needless:
                yield Event("message", number, handler)
        is_ending = run.requested_end or member.is_winding_up or run.is_cancelled
        if self._goes_on_after_a_failure(member) and not (
            member.parent or run.handlers or is_ending
        ):
            yield Event("cancel", number)

    def _goes_on_after_a_failure(self, member: Member) -> bool:
        """Else the run ends in a state that has been looked at already."""
        takes_messages = member.relative.reacts and member.run.workflow.compensates
        return takes_messages or bool(self.family.children)

    def _failure_matters(self, member: Member, call: Source) -> bool:
        body = member.run.body
        if member.is_winding_up and body and call in body.sources:
            return False
        if call.call in member.relative.caught or self._goes_on_after_a_failure(member):
            return True
        updates = (e for e in member.run.handlers if e.frame.routine.kind == "update")
        is_an_updates = any(call in task.sources for task in with_branches(updates))
        return is_an_updates or (call.is_a_promise and member.relative.reacts)

    def is_foreseen(self, event: Event) -> bool:
        """Anything but a cancellation, or a failure that nothing catches."""
        member = self.members[event.member]
        if event.kind != "fail":
            return event.kind != "cancel"
        source = member.run.requests.pending[event.serial]
        is_a_child = any(each.call is source for each in self.members)
        return is_a_child or source.call in member.relative.caught

    def _pause(self) -> timedelta | None:
        is_on = any(each.is_live for each in self.members)
        return self.clock.pause(self.family.reads_the_clock) if is_on else None

    # Making it happen

    def apply(self, event: Event, plan: Plan) -> None:
        member = self.members[event.member]
        self.choices.begin(plan)
        self.terminated.clear()
        for each in self.members:
            each.has_moved, each.passing_states, each.ways_taken = False, [], []
        member.has_read_the_clock = member.relative.asks_the_run
        dues = self.clock.dues()
        if member.readings:
            member.readings.lost.clear()
        self.happenings.append(happening := Happening(event, member))
        happening.is_foreseen = self.is_foreseen(event)
        if event.kind == "pause":
            happening.pause = self._pause() or timedelta(0)
            happening.step = ScriptStep("waiting")
            self.clock.now = binary(self.clock.now, "+", happening.pause)
            return
        is_first = member.run.body is None
        try:
            self._begin(happening)
        finally:
            happening.step = member.run.script.action
        member.settle()
        happening.state_after = dict(member.run.state.variables)
        happening.at_work = [task.frame.routine for task in member.run.handlers]
        if is_first:
            self._assume_invariants(member)
        self._pass_on(member)
        happening.is_timed = member.has_read_the_clock or dues != self.clock.dues()

    def _begin(self, happening: Happening) -> None:
        event, member = happening.event, happening.member
        run, handler = member.run, event.handler
        run.script.now = self.clock.now
        match event.kind:
            case "start":
                self._start(member, handler)
            case "message":
                assert handler is not None
                member.deliver(handler, self._arguments(member, handler))
            case "receive":
                happening.letter = member.inbox.popleft()
                self._receive(member, happening.letter)
            case "cancel":
                lifecycle.cancel(run)
            case "complete" | "fail" | "fire":
                source = happening.source = run.requests.pending[event.serial]
                happening.older = _older_namesakes(member, source)
                self._end(member, source, event.kind)
            case "pause":
                raise AssertionError("a pause reaches no run")
            case _:
                assert_never(event.kind)

    def _start(self, root: Member, signal: ir.Signature | None) -> None:
        run, options = root.run, root.run.script.start.options
        arguments = lifecycle.inputs(run, root.signature)
        if root.relative.signals_parent:
            options["as_child"] = True
        if scheme := self.family.children and root.signature.id_scheme:
            options["id"] = run.state.call(root.signature, arguments).value(scheme)
        sent = self._arguments(root, signal) if signal else []
        lifecycle.begin(run, arguments, signal, sent)
        if signal:
            root.messages[run.handlers[-1]] = ScriptStep("signal", signal.name, sent)

    def _arguments(self, member: Member, handler: ir.Signature) -> list[Value]:
        """A signal that the design sends has the constants that the design gives it."""
        values = lifecycle.inputs(member.run, handler)
        if lines := self.family.sent_by_others(handler):
            line = lines[self.choices.pick(len(lines))]
            for position, argument in enumerate(line.arguments):
                if not any(isinstance(e, _VARYING) for e in ir.walk(argument)):
                    values[position] = member.run.state.value(argument)
        return values

    def _end(self, member: Member, source: Source, how: str) -> None:
        requests, call = member.run.requests, source.call
        child = next((each for each in self.members if each.call is source), None)
        if child or not call:
            for condition in self.clock.is_next(Due(member, source)):
                self.choices.insist(condition)
            self.clock.now = member.run.script.now = source.due
        if not call:
            requests.end(source, ScriptStep("fire"))
        elif child:
            source.failure = Failure(type="TimeoutError", message=UNPREDICTABLE)
            requests.end(source, ScriptStep("fail", values=["TimeoutError"]))
        elif how == "fail":
            requests.fail(source, call, call in member.relative.caught)
        else:
            requests.complete(source, call.callee)

    def _receive(self, member: Member, letter: Letter) -> None:
        sender, requests = letter.sender, member.run.requests
        if letter.signal:
            member.deliver(letter.signal, letter.values)
        elif member.run.body is None:
            lifecycle.begin(member.run, list(letter.values), None, [])
        elif sender.call and sender.call.serial in requests.pending:
            outcome = sender.run.outcome
            assert outcome is not None
            if outcome.kind == "completed":
                sender.call.value = outcome.values[0]
            else:
                usual = {"type": "ApplicationError", "message": UNPREDICTABLE}
                sender.call.failure = Failure(**usual | outcome.options)
            requests.end(sender.call, ScriptStep("complete"))
        else:
            member.run.script.act(ScriptStep("complete"))

    def _assume_invariants(self, member: Member) -> None:
        """An invariant also says what a workflow may be started with."""
        start = self.members[0].run.script.start
        for invariant in member.run.workflow.invariants:
            truth = member.run.truth_of(invariant)
            given = inputs_of([start.values, start.options.get("config")])
            if set(inputs_of(truth)) <= set(given) and self.choices.can_make(
                truth, True
            ):
                solving.keep(truth, True)

    # What one run does to the others

    def _pass_on(self, member: Member) -> None:
        run, steps = member.run, member.run.script.steps
        for serial in range(member.steps_seen, len(steps)):
            source = run.requests.pending.get(serial)
            if source and source.call:
                self._note_call(member, source, source.call)
            elif steps[serial].kind == "send" and self.family.children:
                self._send(member, steps[serial], member.origins[serial])
        member.steps_seen = len(steps)
        if run.outcome and member.parent:
            self._report_end(member, member.parent, run.outcome)
        for child in self.members:
            if (
                child.parent
                and child.is_live
                and self._is_given_up(child, child.parent)
            ):
                child.is_stopped = True
                child.has_moved = child.parent.is_live or child.parent.is_closed
                if child.parent.is_closed and child.close_policy == "TERMINATE":
                    self.terminated.append(child)

    def _note_call(self, member: Member, source: Source, call: ir.Invocation) -> None:
        assert source.step is not None
        if (deadline := deadline_of(call)) and not call.is_detached:
            source.due = binary(self.clock.now, "+", deadline)
        if relative := self.family.children.get(call.callee):
            if sum(each.is_live for each in self.members) >= _MOST_RUNS:
                raise Abandoned(f"more than {_MOST_RUNS} runs are open at once")
            child = self._add(relative, member, source)
            child.run.script.patches = member.run.script.patches
            child.run.script.start.options["id"] = f"run-{len(self.members)}"
            origin = member.origins[source.serial]
            child.inbox.append(Letter(member, origin, values=source.step.values))

    def _send(self, sender: Member, step: ScriptStep, origin: ir.Origin) -> None:
        lines = sender.relative.outline.lines
        signal = next(
            each.signal
            for each in lines
            if isinstance(each, ir.SendSignal) and each.origin is origin
        )
        owner, line = self.family.owner_of(signal), origin.at.line
        candidates = [each for each in self.members if each.signature is owner]
        if step.subject:
            found = [e for e in candidates if e.call and e.call.step is step.subject]
        elif step.options["to"] is PARENT:
            found = [each for each in candidates if each is sender.parent]
        else:
            others = [each for each in candidates if each is not sender]
            found = list(_addressed(others, step.options["to"]))[:1]
            is_inside = (
                owner in self.family.children or owner is self.members[0].signature
            )
            if is_inside and not (found or self.family.sent_by_others(signal)):
                raise Abandoned(f"line {line} signals an ID that no open run has")
        for receiver in found:
            if not receiver.is_live:
                raise Abandoned(f"line {line} signals a run that has ended")
            receiver.inbox.append(Letter(sender, origin, signal, step.values))

    def _report_end(self, child: Member, parent: Member, outcome: ScriptStep) -> None:
        assert child.call is not None and child.call.call is not None
        call, name = child.call.call, child.signature.name
        if outcome.kind == "continued":
            raise Abandoned(f"{name} continues as new")
        if outcome.kind == "failed" and option_of(call, "retry_policy"):
            raise Abandoned(f"{name} fails, and may be retried")
        if parent.is_live and not call.is_detached:
            child.call.due = None
            parent.inbox.append(Letter(child, parent.origins[child.call.serial]))

    @staticmethod
    def _is_given_up(child: Member, parent: Member) -> bool:
        assert child.call is not None
        if child.call.serial not in parent.run.requests.pending:
            return True
        return not parent.is_live and child.close_policy != "ABANDON"


def _older_namesakes(member: Member, source: Source) -> int:
    def name(request: Source) -> object:
        return request.step and (request.step.kind, request.step.name)

    pending = member.run.requests.pending.values()
    return sum(e.serial < source.serial and name(e) == name(source) for e in pending)


def _addressed(members: list[Member], address: Value) -> Iterator[Member]:
    """Those that have the ID as the inputs stand, or else the first that can have it."""
    ids = [
        (member, id)
        for member in sorted(members, key=lambda each: not each.is_live)
        for step in (member.call and member.call.step, member.run.script.start)
        if step and (id := step.options.get("id")) is not None
    ]
    for member, id in sorted(ids, key=lambda e: current(e[1]) != current(address)):
        if solving.require(structures.equal(address, id)):
            yield member
            return
    # Whoever starts the root chooses its ID.
    for member in members:
        if not (member.parent or "id" in member.run.script.start.options):
            member.run.script.start.options["id"] = address
            yield member
