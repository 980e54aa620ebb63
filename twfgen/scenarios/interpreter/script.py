"""What a scenario does and sees, in order."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from twfgen import ir
from twfgen.runtime.testing.conventions import START
from twfgen.scenarios.interpreter.values import Samples, Value, current

PARENT = object()
"""The target of a signal to the run's parent."""

_Request = Literal["activity", "child", "operation", "timer", "send", "upsert"]
_Action = Literal["start", "call", "signal", "update", "query", "cancel", "helper"]
_EndOfRequest = Literal["complete", "fail", "fire"]
_Seen = Literal["reply", "withdrawn"]
_Outcome = Literal["completed", "failed", "continued", "cancelled", "waiting"]
REQUESTS = frozenset(get_args(_Request))


@dataclass(eq=False, slots=True)
class ScriptStep:
    """What the workflow asks for, what the scenario does, or what it then sees."""

    kind: _Request | _Action | _EndOfRequest | _Seen | _Outcome
    name: str = ""
    values: list[Value] = field(default_factory=list)
    subject: ScriptStep | None = None
    """The request that it ends, or the update that it answers."""
    options: dict[str, Any] = field(default_factory=dict)
    result: Value = None
    """A query's step holds its own reply."""
    answers: list[ScriptStep] = field(default_factory=list)
    """Those that helpers and `random()` give while an action plays out."""
    history: dict[str, Value] = field(default_factory=dict)
    """What the history is said to be like meanwhile, as far as the run asks."""
    helper: ir.Signature | None = None
    failed: bool = False
    is_rejected: bool = False
    """An update's validator failed it."""
    dropped: bool = False

    def read_out(self) -> None:
        """Replaces its values with the plain ones that the inputs now give."""
        self.values = current(self.values, shown=True) if self.values else []
        self.options = current(self.options, shown=True) if self.options else {}
        self.result = current(self.result, shown=True)
        self.history = current(self.history, shown=True) if self.history else {}


class Script:
    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.now: Value = START
        self.start = self.action = ScriptStep("start")
        self.steps = [self.start]
        self.actions = self.uuids = 0
        self.patches: dict[str, Value] = {}
        self.history: dict[str, Value] = {}

    def add(self, step: ScriptStep) -> ScriptStep:
        self.steps.append(step)
        return step

    def act(self, step: ScriptStep) -> ScriptStep:
        self.action = self.add(step)
        self.actions += 1
        return step

    def answer(
        self, helper: ir.Signature | None, given: list[Value], result: Value
    ) -> None:
        step = ScriptStep("helper", values=given, helper=helper, result=result)
        self.action.answers.append(step)

    def unpatched(self) -> list[str]:
        """The patches that the run is taken to be older than."""
        return [name for name, is_on in self.patches.items() if not current(is_on)]

    def read_out(self) -> list[ScriptStep]:
        """The steps, each with the plain values that the finished run gives it."""
        if older := self.unpatched():
            self.start.options["unpatched"] = older
        steps = [step for step in self.steps if not step.dropped]
        for step in steps:
            step.read_out()
            for answer in step.answers:
                answer.read_out()
        return steps
