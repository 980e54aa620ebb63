"""One run in a story. Each step is taken if it can be, and left out if not."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol
from unittest.mock import ANY

from temporalio.client import WorkflowQueryFailedError
from temporalio.exceptions import ApplicationError

from .driver import Beginning, Driver
from .journal import Request
from .sdk_internals import wire_name
from .session import Session
from .stubs import RANDOM, Stubs, dotted_name
from .values import as_error, decoded, deepest_cause, matches

__tracebackhide__ = True


class Stage(Protocol):
    """What an actor needs of its story."""

    session: Session
    now: datetime
    actors: list[Actor]
    has_strayed: bool

    def catch_up(self) -> None: ...

    def pass_on(self, actor: Actor) -> None: ...


class Letter(NamedTuple):
    """A `signal` from another run, or else the end of the `sender`, a child."""

    sender: Actor
    signal: Request | None = None


class Actor:
    """`request` is the parent's, which a stand-in serves while this run plays the child."""

    def __init__(
        self,
        stage: Stage,
        workflow: type,
        parent: Actor | None = None,
        request: Request | None = None,
    ) -> None:
        self._stage, self.workflow = stage, workflow
        self.parent, self.request = parent, request
        self.journal = stage.session.new_journal(Stubs())
        self.journal.is_inspected = True
        id = f"run-{len(stage.actors) + 1}" if parent else self.journal.token
        self.driver = Driver(stage.session, self.journal, workflow, id)
        self.inbox: deque[Letter] = deque()
        self.updates: dict[str, str] = {}
        """The name of each, by its ID."""
        self.busy_with: Sequence[str] = ()
        self.is_started = self.is_stopped = self.is_terminated = False

    def __str__(self) -> str:
        return wire_name(self.workflow)

    @property
    def is_live(self) -> bool:
        return not (self.journal.ending or self.is_stopped)

    @property
    def pending(self) -> list[Request]:
        """The calls and timers that it has started, and that have not ended."""
        journal = self.journal
        calls = (
            each
            for each in journal.requests.values()
            if each.kind in ("activity", "child", "operation")
            and not (
                each.key in journal.delivered or each.key in journal.asked_to_cancel
            )
        )
        return [*calls, *journal.timers.values()] if self.is_live else []

    def play(self, action: Callable[..., Any], *arguments: Any) -> Any:
        self.journal.earliest = self._stage.now
        answer = self._stage.session.run(action(*arguments))
        # A call that no worker has taken could not be cancelled as it is in production.
        for request in self.pending:
            if (
                self.journal.unclaimed.pop(request.key, None)
                and request.kind != "timer"
            ):
                self._stage.session.run(self.driver.serve(request))
        self._stage.pass_on(self)
        return answer

    def _is_ready(self) -> bool:
        """A run takes its history in order, so what other runs have sent comes first."""
        self._stage.catch_up()
        self.take_letters()
        self._stage.has_strayed |= not self.is_live
        return self.is_live

    # What the next step is told

    def answer_helper(self, helper: Callable[..., Any], returns: Any = None) -> None:
        self.journal.stubs.expect(dotted_name(helper), ANY, returns)

    def answer_random(self, returns: float) -> None:
        self.journal.stubs.expect(RANDOM, (), returns)

    def set_history(self, **facts: Any) -> None:
        for fact, value in facts.items():
            self.journal.stubs.always(fact, value)

    # Steps

    def start(
        self,
        *arguments: Any,
        id: str | None = None,
        signal: Sequence[Any] = (),
        as_child: bool = False,
        unpatched: Sequence[str] = (),
        config: Mapping[str, Any] = {},
    ) -> None:
        """A child takes its arguments from its parent."""
        if self.is_started or not self.is_live:
            return
        self.is_started, driver = True, self.driver
        driver.id = id or driver.id
        given = self.request.arguments if self.request else driver.inputs("", arguments)
        how = Beginning(signal, as_child or bool(self.parent), unpatched, config)
        self.play(driver.start, given, how)

    def signal(self, name: str, /, *arguments: Any) -> None:
        if self._is_ready():
            self.play(self.driver.signal, name, self.driver.inputs(name, arguments))

    def update(self, name: str, /, *arguments: Any) -> None:
        if self._is_ready():
            inputs = self.driver.inputs(name, arguments)
            self.updates[self.play(self.driver.update, name, inputs).id] = name

    def query(self, name: str, /, *arguments: Any) -> None:
        if self._is_ready():
            asked = self.driver.handle.query(
                name, args=self.driver.inputs(name, arguments)
            )
            try:
                self.play(self.driver.ask, asked, f"the answer to query {name}")
            except WorkflowQueryFailedError:
                # The journal has the failure, for the story to judge.
                return

    def cancel(self) -> None:
        if self._is_ready():
            self.play(self.driver.cancel)

    def receive(self) -> None:
        """It takes the oldest of what other runs have sent it."""
        self._stage.catch_up()
        self.start()
        if self.inbox and self.is_live:
            self._take(self.inbox.popleft())
        else:
            self._stage.has_strayed = True

    def take_letters(self) -> None:
        if self.parent:
            self.start()
        while self.inbox and self.is_live:
            self._take(self.inbox.popleft())

    def _take(self, letter: Letter) -> None:
        child, ending = letter.sender.request, letter.sender.journal.ending
        if signal := letter.signal:
            self.play(self.driver.signal, signal.name, signal.arguments)
        elif not ending or child not in self.pending:
            return
        elif ending.HasField("complete_workflow_execution"):
            result = decoded(ending.complete_workflow_execution.result)
            self.play(self.driver.complete, child, result)
        elif ending.HasField("fail_workflow_execution"):
            failure = deepest_cause(ending.fail_workflow_execution.failure)
            info = failure.application_failure_info
            details = map(decoded, info.details.payloads)
            error = ApplicationError(failure.message, *details, type=info.type or None)
            self.play(self.driver.fail, child, error, 0)

    # What it has asked for

    def call(self, name: str, /, *arguments: Any, older: int = 0) -> Cue:
        """One that is running, along with so many `older` ones of that name."""
        cue = self._cue(name, arguments, older)
        given = cue.request.arguments if cue.request else arguments
        # Another number of arguments comes of an edit, and not of another order of events.
        if cue.request and len(given) == len(arguments):
            self._stage.has_strayed |= not matches(given, arguments)
        return cue

    def timer(self, duration: timedelta, *, older: int = 0) -> Cue:
        return self._cue("timer", [duration], older)

    def _cue(self, name: str, arguments: Sequence[Any], older: int) -> Cue:
        running = self.pending if self._is_ready() else []
        named = [each for each in running if (each.name or each.kind) == name]
        wanted = [*named[older : older + 1], *named]
        exact = [each for each in wanted if matches(each.arguments, arguments)]
        self._stage.has_strayed |= not wanted
        return Cue(self._stage, self, next(iter(exact + wanted), None))

    def keeps_busy_with(self, *names: str) -> None:
        """It makes these requests even while it is stuck."""
        self.busy_with = names


class Cue:
    """A request that a story may end. It does nothing if the run did not make one."""

    def __init__(self, stage: Stage, actor: Actor, request: Request | None) -> None:
        self._stage, self._actor, self.request = stage, actor, request

    def complete(self, result: Any = None) -> None:
        if request := self.request:
            driver = self._actor.driver
            self._actor.play(driver.complete, request, driver.result(request, result))

    def fail(self, type: str, message: str = "", *, details: Any = None) -> None:
        if self.request:
            error = as_error(type, message, details, is_final=True)
            self._actor.play(self._actor.driver.fail, self.request, error, 0)

    def fire(self) -> None:
        if (request := self.request) and request.due:
            self._stage.now = max(self._stage.now, request.due)
            self._actor.play(self._actor.driver.fire, request)

    def end(self) -> None:
        """In the plainest way."""
        if self.request and self.request.kind == "timer":
            self.fire()
        elif self.request:
            has_a_model = self.request.name in self._stage.session.project.results
            self.complete({} if has_a_model else None)
