"""What one run has asked for, and what the server still owes it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from temporalio.activity import Info
from temporalio.api.failure.v1 import Failure

from .conventions import START
from .project import Host
from .sdk_internals import WorkflowCommand
from .stubs import Stubs

Key = tuple[str, int | str]
"""A kind of command or event, and its number in the run."""


@dataclass(eq=False)
class Request:
    """A call, a signal, a timer or an upsert, as the workflow asked for it."""

    kind: str
    seq: int
    name: str
    arguments: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    host: Host | None = None
    """The production worker that gets it, if one does."""
    stand_in: str = ""
    """The ID that the server knows a call by."""
    due: datetime | None = None
    close_policy: str = ""
    """What becomes of a child when its parent ends."""

    @property
    def key(self) -> Key:
        return self.kind, self.seq

    def __str__(self) -> str:
        return described(self.kind, self.name, self.arguments, self.options)


def described(kind: str, name: str, arguments: Any, options: dict[str, Any]) -> str:
    listed = [*map(repr, arguments), *(f"{k}={v!r}" for k, v in options.items())]
    return f"{kind} {name}({', '.join(listed)})" if name else f"{kind}({listed[0]})"


@dataclass
class Report:
    """One activation of the workflow."""

    delivered: list[Key] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    owed: list[Key] = field(default_factory=list)
    """Events that the server sends without the test's help."""
    cancelled: list[Key] = field(default_factory=list)
    asked_to_cancel: list[Key] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    """The IDs of the updates that got past their validators."""
    failures: dict[Key, str] = field(default_factory=dict)
    refusals: list[Failure] = field(default_factory=list)
    """The failures of updates, of queries and of the run."""
    problem: str = ""
    ending: WorkflowCommand | None = None


class Journal:
    """Only the event loop's thread changes it. Replays report old news again."""

    def __init__(self, token: str, stubs: Stubs) -> None:
        self.token, self.stubs = token, stubs
        self.run_id = ""
        self.config: Mapping[str, Any] = {}
        self.asked_to_cancel: set[Key] = set()
        self.accepted: set[str] = set()
        self.refusals: list[Failure] = []
        self.earliest = START
        """The time that other runs have reached, which the next activation takes on."""
        self.is_inspected = False
        self.instance: Any = None
        """The workflow's own object, if it `is_inspected`."""
        self.requests: dict[Key, Request] = {}
        self.unclaimed: dict[Key, Request] = {}
        self.timers: dict[Key, Request] = {}
        self.attempts: dict[str, Info] = {}
        self.delivered: set[Key] = set()
        self.owed: dict[Key, None] = {}
        self.failures: dict[Key, str] = {}
        self.problems = stubs.problems
        self.ending: WorkflowCommand | None = None
        self.cancelled_calls: list[Request] = []
        """Those whose end the workflow waits for, and that no worker will end."""
        self._outcomes: dict[int, asyncio.Future[Any]] = {}
        self.changed = asyncio.Event()

    def expect(self, key: Key) -> None:
        if key not in self.delivered:
            self.owed[key] = None

    def note(self, report: Report) -> None:
        for key in report.delivered:
            self.delivered.add(key)
            self.owed.pop(key, None)
            self.timers.pop(key, None)
        for request in report.requests:
            if request.key not in self.requests:
                self.requests[request.key] = self.unclaimed[request.key] = request
                if request.kind == "timer":
                    self.timers[request.key] = request
        for key in report.owed:
            self.expect(key)
        for key in report.cancelled:
            if self.timers.pop(key, None):
                self.unclaimed.pop(key, None)
            elif key[0] != "timer":
                self.cancelled_calls.append(self.requests[key])
        self.asked_to_cancel.update(report.asked_to_cancel)
        self.accepted.update(report.accepted)
        self.failures |= report.failures
        self.refusals += report.refusals
        if report.problem:
            self.problems.append(report.problem)
        if report.ending:
            self.ending = report.ending
            for key in self.timers:
                self.unclaimed.pop(key, None)
        self.changed.set()

    def outcome_of(self, operation: int) -> asyncio.Future[Any]:
        return self._outcomes.setdefault(operation, asyncio.Future())

    def settle(self, operation: int, outcome: Any) -> None:
        if not self.outcome_of(operation).done():
            self.outcome_of(operation).set_result(outcome)

    def note_attempt(self, info: Info) -> None:
        if info.workflow_run_id == self.run_id:
            self.attempts[info.activity_id] = info
            self.changed.set()
