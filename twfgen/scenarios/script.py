"""What a scenario does and sees, in order."""

from __future__ import annotations

from typing import Any, Literal

from twfgen.analysis.program import Hole
from twfgen.scenarios.values import Value, current

RUN_ID = "run-under-test"
PARENT = object()
"""The target of a signal to the run's parent."""

Kind = Literal[
    # What the workflow asks for
    "activity",
    "child",
    "operation",
    "timer",
    "send",
    # What the scenario does. Ending a request is `complete`, `fail` or `fire`.
    "start",
    "complete",
    "fail",
    "fire",
    "signal",
    "update",
    "query",
    "cancel",
    "helper",
    # What it then sees. A query's step holds its own reply.
    "reply",
    "completed",
    "failed",
    "continued",
    "cancelled",
    "waiting",
]
REQUESTS = frozenset(["activity", "child", "operation", "timer", "send"])


class Step:
    """`subject` is the request that a step ends, or the update that it answers.

    `answers` are those that helpers and `random()` give while an action plays out.
    """

    __slots__ = (
        *("kind", "name", "values", "options", "subject", "result"),
        *("answers", "hole", "failed", "dropped"),
    )

    def __init__(
        self,
        kind: Kind,
        name: str = "",
        values: list[Value] | None = None,
        subject: Step | None = None,
    ) -> None:
        self.kind, self.name, self.subject = kind, name, subject
        self.values = values or []
        self.options: dict[str, Any] = {}
        self.result: Value = None
        self.answers: list[Step] = []
        self.hole: Hole | None = None
        self.failed = self.dropped = False

    def read_out(self) -> None:
        """Replaces each value by the plain one that the finished run gives it."""
        if self.values:
            self.values = current(self.values, shown=True)
        if self.options:
            self.options = current(self.options, shown=True)
        if self.result is not None:
            self.result = current(self.result, shown=True)
        for answer in self.answers:
            answer.read_out()


class Script:
    def __init__(self) -> None:
        self.start = self.action = Step("start")
        self.steps = [self.start]
        self.actions = 0
        self.reads_id = False
        self.patches: dict[str, Value] = {}

    def add(self, step: Step) -> Step:
        self.steps.append(step)
        return step

    def act(self, step: Step) -> Step:
        self.action = self.add(step)
        self.actions += 1
        return step

    def answer(self, hole: Hole | None, arguments: list[Value], result: Value) -> None:
        step = Step("helper", values=arguments)
        step.hole, step.result = hole, result
        self.action.answers.append(step)

    def read_out(self) -> None:
        if self.reads_id:
            self.start.options["id"] = RUN_ID
        if older := [name for name, on in self.patches.items() if not current(on)]:
            self.start.options["unpatched"] = older
        self.steps = [step for step in self.steps if not step.dropped]
        for step in self.steps:
            step.read_out()
