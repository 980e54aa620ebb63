"""What a scenario does and sees, in order."""

from __future__ import annotations

from typing import Any, Literal

from twfgen import ir
from twfgen.runtime.testing.conventions import START
from twfgen.scenarios.interpreter.values import Value, current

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


class ScriptStep:
    """`subject` is the request that a step ends, or the update that it answers.

    `answers` are those that helpers and `random()` give while an action plays out.
    """

    __slots__ = (
        *("kind", "name", "values", "options", "subject", "result"),
        *("answers", "helper", "failed", "dropped"),
    )

    def __init__(
        self,
        kind: Kind,
        name: str = "",
        values: list[Value] | None = None,
        subject: ScriptStep | None = None,
    ) -> None:
        self.kind, self.name, self.subject = kind, name, subject
        self.values = values or []
        self.options: dict[str, Any] = {}
        self.result: Value = None
        self.answers: list[ScriptStep] = []
        self.helper: ir.Signature | None = None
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
    def __init__(self, workflow: ir.Signature) -> None:
        self.workflow = workflow
        self.now: Value = START
        self.start = self.action = ScriptStep("start")
        self.steps = [self.start]
        self.actions = 0
        self.reads_id = False
        self.patches: dict[str, Value] = {}

    def add(self, step: ScriptStep) -> ScriptStep:
        self.steps.append(step)
        return step

    def act(self, step: ScriptStep) -> ScriptStep:
        self.action = self.add(step)
        self.actions += 1
        return step

    def answer(
        self, helper: ir.Signature | None, arguments: list[Value], result: Value
    ) -> None:
        step = ScriptStep("helper", values=arguments)
        step.helper, step.result = helper, result
        self.action.answers.append(step)

    def read_out(self) -> None:
        if self.reads_id:
            self.start.options["id"] = RUN_ID
        if older := [name for name, on in self.patches.items() if not current(on)]:
            self.start.options["unpatched"] = older
        self.steps = [step for step in self.steps if not step.dropped]
        for step in self.steps:
            step.read_out()
