"""What a test works with: start a workflow, then play its world one step at a time.

After each step the workflow has done all that it can. Whatever it asked for has to be
expected before the next step, so a missing, extra or misplaced call fails at that line.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from unittest.mock import ANY

from temporalio.api.failure.v1 import Failure as FailureMessage
from temporalio.client import (
    WorkflowQueryFailedError,
    WorkflowUpdateFailedError,
    WorkflowUpdateHandle,
)

from . import stand_ins
from .driver import Beginning, Driver
from .histories import Recording
from .journal import Journal, Request, described
from .sdk_internals import WorkflowCommand
from .session import Session
from .story import Story
from .stubs import RANDOM, Stubs, dotted_name
from .sync_operations import Operation, OperationDriver
from .values import Reply, as_error, as_sent, decoded, deepest_cause, matches

__tracebackhide__ = True


class Failure(NamedTuple):
    """The root cause of a failure. `detail` is the record given to `close fail`."""

    type: str
    message: str
    detail: Reply
    retryable: bool
    not_undone: list[str]
    """The compensations that failed for good."""


def _root_cause(failure: FailureMessage) -> Failure:
    info = failure.application_failure_info
    not_undone = info.details.payloads if info.type == "CompensationFailed" else []
    names = [decoded(name) for name in not_undone]
    failure = deepest_cause(failure)
    info = failure.application_failure_info
    detail = next(map(decoded, info.details.payloads), None)
    return Failure(
        info.type, failure.message, Reply(detail), not info.non_retryable, names
    )


class Scenario:
    """The `temporal` fixture."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stubs = Stubs()
        self._run: Run | None = None
        self._story: Story | None = None

    def expect_helper(
        self, helper: Callable[..., Any], *arguments: Any, returns: Any = None
    ) -> None:
        """The next step calls this helper once. Other calls reach the real one."""
        self._stubs.expect(dotted_name(helper), arguments, returns)

    def expect_random(self, returns: float) -> None:
        """What the next `random()` gives."""
        self._stubs.expect(RANDOM, (), returns)

    def set_history(
        self,
        *,
        length: int | None = None,
        size: int | None = None,
        suggests_continuing: bool | None = None,
    ) -> None:
        """What the design is told of the run's history, from the next step on."""
        facts = {
            "length": length,
            "size": size,
            "suggests_continuing": suggests_continuing,
        }
        for fact, value in facts.items():
            if value is not None:
                self._stubs.always(fact, value)

    def start(
        self,
        workflow: type,
        *arguments: Any,
        id: str | None = None,
        signal: Sequence[Any] = (),
        as_child: bool = False,
        unpatched: Sequence[str] = (),
        config: Mapping[str, Any] = {},
        left_set: Sequence[str] = (),
    ) -> "Run":
        """`signal` is a name and its arguments, and arrives with the start. `as_child`
        gives the run a parent. `unpatched` makes it older than those patches. `config`
        has the worker's values, where they are not the design's defaults. `left_set`
        names the conditions that an earlier run handed over as it continued as new."""
        journal = self._journal()
        driver = Driver(self._session, journal, workflow, id or journal.token)
        self._run = Run(driver)
        how = Beginning(signal, as_child, unpatched, config, left_set)
        self._session.run(driver.start(driver.inputs("", arguments), how))
        return self._run

    def start_operation(self, operation: Operation, input: Any = None) -> "Run":
        """Calls the method of a sync operation, such as `BillingHandler.quote`, in this
        process. The workflows that it starts are expected as children."""
        driver = OperationDriver(self._session, self._journal(), operation)
        self._run = Run(driver)
        self._session.run(driver.call(input))
        return self._run

    def story(self, *workflows: type, known: Sequence[str] = ()) -> Story:
        """For a finding of `twfgen verify`: a workflow, and its children that talk."""
        self._story = Story(self._session, workflows, known)
        return self._story

    def _journal(self) -> Journal:
        if self._run:
            raise AssertionError("a test starts one workflow")
        return self._session.new_journal(self._stubs)

    def recording(self) -> Recording | None:
        """The run's history, which has replayed."""
        if self._run is None:
            return None
        driver = self._run.driver
        return driver.recording or self._session.run(driver.record())

    def close(self) -> None:
        if self._story:
            self._story.close()
        if self._run:
            self._run.driver.close()
        self._stubs.close()


class Run:
    PARENT = stand_ins.OUTSIDER
    """The ID of the parent of a run that was started `as_child`."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self._journal = driver.journal
        self._run = driver.session.run

    # What the workflow asks for

    def expect_activity(self, name: str, /, *arguments: Any, **options: Any) -> "Call":
        """Options to check are `task_queue`, `local`, `retry_policy` and timeouts.
        `elsewhere=True` accepts a call that none of this project's workers would get.
        """
        return self._expect_routed("activity", name, arguments, options)

    def expect_child(self, name: str, /, *arguments: Any, **options: Any) -> "Call":
        """Like `expect_activity`, with `id` as a further option."""
        return self._expect_routed("child", name, arguments, options)

    def expect_operation(
        self, name: str, input: Any = None, /, **options: Any
    ) -> "Call":
        """`name` is "Service.Operation". Options are `endpoint` and timeouts."""
        return Call(self, self._claim("operation", name, [input], options))

    def expect_signal(
        self, name: str, /, *arguments: Any, to: Any = ANY, **options: Any
    ) -> None:
        """The workflow sends a signal `to` an ID, an expected child or `run.PARENT`, and
        maybe to a `run_id`."""
        target = to.request.stand_in if isinstance(to, Call) else to
        self._claim("signal", name, arguments, {"to": target, **options})

    def expect_timer(self, duration: timedelta) -> "Timer":
        """The workflow has started this timer."""
        return Timer(self, self._claim("timer", "", [duration], {}))

    def expect_search_attributes(self, upserted: Mapping[str, Any]) -> None:
        """The workflow has upserted these. None removes one."""
        self._claim("search attributes", "", [upserted], {})

    def expect_memo(self, upserted: Mapping[str, Any]) -> None:
        """The workflow has upserted these entries."""
        self._claim("memo", "", [upserted], {})

    def _expect_routed(
        self, kind: str, name: str, arguments: Sequence[Any], options: dict[str, Any]
    ) -> "Call":
        elsewhere = options.pop("elsewhere", False)
        if policy := options.get("retry_policy"):
            options["retry_policy"] = as_sent(policy)
        request = self._claim(kind, name, arguments, options)
        self._run(self.driver.serve(request, elsewhere=elsewhere))
        return Call(self, request)

    def _claim(
        self, kind: str, name: str, arguments: Sequence[Any], options: dict[str, Any]
    ) -> Request:
        for request in self._journal.unclaimed.values():
            if (
                (request.kind, request.name) == (kind, name)
                and matches(request.arguments, arguments)
                and all(request.options.get(key) == options[key] for key in options)
            ):
                return self._journal.unclaimed.pop(request.key)
        wanted = described(kind, name, arguments, options)
        raise AssertionError(f"expected {wanted}\nbut {self._state()}")

    def _state(self) -> str:
        if self._journal.unclaimed:
            asked = "\n".join(f"  {each}" for each in self._journal.unclaimed.values())
            return f"the workflow asked for\n{asked}"
        if self._journal.ending:
            return f"the run {_described_ending(self._journal.ending)}"
        return "the workflow is waiting, and has asked for nothing more"

    def check_nothing_unexpected(self) -> None:
        if self._journal.unclaimed:
            raise AssertionError(f"nothing more was expected, but {self._state()}")

    def _before_step(self) -> None:
        self.check_nothing_unexpected()
        if self._journal.ending:
            raise AssertionError(self._state())
        self.driver.recording = None

    def step(self, action: Callable[..., Any], *arguments: Any) -> Any:
        self._before_step()
        return self._run(action(*arguments))

    # Messages

    def signal(self, name: str, /, *arguments: Any) -> None:
        self.step(self.driver.signal, name, self.driver.inputs(name, arguments))

    def update(self, name: str, /, *arguments: Any) -> "Update":
        handle = self.step(
            self.driver.update, name, self.driver.inputs(name, arguments)
        )
        return Update(self, name, handle)

    def query(self, name: str, /, *arguments: Any) -> Reply:
        asked = self.driver.handle.query(name, args=self.driver.inputs(name, arguments))
        return Reply(self._run(self.driver.ask(asked, f"the answer to query {name}")))

    def query_fails(self, name: str, /, *arguments: Any) -> bool:
        try:
            self.query(name, *arguments)
        except WorkflowQueryFailedError:
            return True
        return False

    def cancel(self) -> None:
        """A call that the run then asks to cancel does so at once."""
        self.step(self.driver.cancel)

    # Outcomes. Each one also replays the history.

    def result(self) -> Reply:
        return Reply(decoded(self._ending("complete").result))

    def failure(self) -> Failure:
        """The root cause's `type`, `message`, `detail` and `retryable`; and `not_undone`,
        the compensations that failed for good."""
        return _root_cause(self._ending("fail").failure)

    def next_arguments(self) -> Reply:
        """The run continued as new, with these."""
        return Reply([*map(decoded, self._ending("continue_as_new").arguments)])

    def was_cancelled(self) -> bool:
        return self._ending("cancel") is not None

    def is_waiting(self) -> bool:
        self._conclude()
        return self._journal.ending is None

    def _conclude(self) -> None:
        self.check_nothing_unexpected()
        for answer, _ in self._journal.stubs.expected:
            raise AssertionError(f"expected a call of {answer.function}, but none came")
        if not self.driver.recording:
            self._run(self.driver.record())

    def _ending(self, how: str) -> Any:
        ending, kind = self._journal.ending, f"{how}_workflow_execution"
        if ending is None or ending.WhichOneof("variant") != kind:
            wanted = how.replace("_", " ")
            raise AssertionError(f"expected the run to {wanted}, but {self._state()}")
        self._conclude()
        return getattr(ending, kind)


def _described_ending(ending: WorkflowCommand) -> str:
    if ending.HasField("fail_workflow_execution"):
        return f"failed with {_root_cause(ending.fail_workflow_execution.failure)}"
    if ending.HasField("complete_workflow_execution"):
        return f"completed with {decoded(ending.complete_workflow_execution.result)!r}"
    is_cancelled = ending.HasField("cancel_workflow_execution")
    return "was cancelled" if is_cancelled else "continued as new"


class Call:
    """An activity, child or Nexus operation that runs until the test ends it."""

    def __init__(self, run: Run, request: Request) -> None:
        self._run, self.request = run, request

    def complete(self, result: Any = None) -> None:
        driver = self._run.driver
        self._run.step(
            driver.complete, self.request, driver.result(self.request, result)
        )

    def fail(
        self, type: str, message: str = "", *, details: Any = None, attempts: int = 0
    ) -> None:
        """Fails for good; or retryably, in each of exactly `attempts` attempts."""
        error = as_error(type, message, details, is_final=not attempts)
        self._run.step(self._run.driver.fail, self.request, error, attempts)

    def was_cancelled(self) -> bool:
        """Whether the workflow has asked it to cancel."""
        return self.request.key in self._run.driver.journal.asked_to_cancel


class Timer:
    def __init__(self, run: Run, request: Request) -> None:
        self._run, self._request = run, request

    def fire(self) -> None:
        """Moves the clock to this timer's time. Fails if another is due first."""
        request, running = self._request, self._run.driver.journal.timers
        if request.key not in running:
            raise AssertionError(f"{request} has fired or was cancelled")
        for other in running.values():
            if other.due and request.due and other.due < request.due:
                raise AssertionError(f"{other} is due before {request}")
        self._run.step(self._run.driver.fire, request)


class Update:
    def __init__(self, run: Run, name: str, handle: WorkflowUpdateHandle[Any]) -> None:
        self._driver, self._name, self._handle = run.driver, name, handle

    def result(self) -> Reply:
        driver = self._driver
        if ("reply", self._handle.id) not in driver.journal.delivered:
            raise AssertionError(f"the handler of update {self._name} is still waiting")
        reply = driver.ask(self._handle.result(), f"the reply to update {self._name}")
        return Reply(driver.session.run(reply))

    def fails(self) -> bool:
        try:
            self.result()
        except WorkflowUpdateFailedError:
            return True
        return False

    def failure(self) -> Failure:
        """It entered the history, and then its handler failed."""
        return self._failure(is_accepted=True)

    def rejection(self) -> Failure:
        """Its validator kept it out of the history."""
        return self._failure(is_accepted=False)

    def _failure(self, *, is_accepted: bool) -> Failure:
        try:
            reply = self.result()
        except WorkflowUpdateFailedError as error:
            failure = _root_cause(getattr(error.cause, "failure", FailureMessage()))
        else:
            raise AssertionError(f"update {self._name} succeeded with {reply}")
        if (self._handle.id in self._driver.journal.accepted) != is_accepted:
            how = "was rejected" if is_accepted else "was accepted, and then failed"
            raise AssertionError(f"update {self._name} {how} with {failure}")
        return failure
