"""A scenario as the lines of a test."""

from collections.abc import Mapping
from typing import Any

from twfgen.emit.literals import constant, duration, keywords, list_of, string
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import NameSupply, snake
from twfgen.emit.tests.folding import Line, folded
from twfgen.emit.tests.values import ValueWriter, listed, scalar, text_of
from twfgen.scenarios.interpreter.script import REQUESTS, ScriptStep

_RESERVED = ("run", "temporal", "datetime", "n")
_ENDS_A_REQUEST = ("complete", "fail", "fire")
_UNLESS = {"elsewhere": False, "attempts": 0, "details": None, "retry_policy": None}
"""The options that are left out when they are so."""
_FIXED_LINES = {
    "cancel": "run.cancel()",
    "cancelled": "assert run.was_cancelled()",
    "waiting": "assert run.is_waiting()",
}


class StepWriter:
    """Writes one test. `workflow` is what its module calls the workflow's class, or
    the operation's method."""

    def __init__(self, module: PythonModule, workflow: str) -> None:
        self._module, self._workflow = module, workflow
        self._values = ValueWriter(module.names.settings)
        self._value = self._values.pieces
        self._space = NameSupply([*_RESERVED, *module.origins])
        self._lines: list[Line] = []
        self._unwritten: list[ScriptStep] = []
        self._last_sent: tuple[ScriptStep, int, Line] | None = None
        """The last request or message, how many lines there then were, and its call."""
        self._variables: dict[ScriptStep, str] = {}
        self._spare: dict[str, list[str]] = {}
        self._uses_left: dict[ScriptStep, int] = {}
        self._history: dict[str, object] = {}

    def lines(self, steps: list[ScriptStep]) -> list[str]:
        for subject in [step.subject for step in steps if step.subject]:
            self._uses_left[subject] = self._uses_left.get(subject, 0) + 1
        for step in steps:
            if step.kind in REQUESTS:
                self._unwritten.append(step)
            elif step.subject and step.kind == "reply":
                self._reply(step, step.subject)
            elif step.subject and step.kind == "withdrawn":
                self._write_requests()
                self._line(f"assert {self._use(step.subject)}.was_cancelled()")
            elif step.subject and step.kind in _ENDS_A_REQUEST:
                self._end(step, step.subject)
            else:
                if step.kind != "query":
                    self._write_requests()
                self._answers(step)
                self._step(step)
        lines = folded(self._lines, "n")
        return [*self._values.share(lines, self._space), *map(text_of, lines)]

    def _line(self, *pieces: object) -> None:
        self._lines.append(pieces)

    def _call(self, function: str, step: ScriptStep, *first: str) -> Line:
        given = [*zip(first), *map(self._value, step.values)]
        for key, value in step.options.items():
            if key in _UNLESS and value == _UNLESS[key]:
                continue
            if key.endswith("_timeout"):
                given.append((f"{key}={scalar(value)}",))
            elif key == "retry_policy":
                given.append((f"{key}={_retry_policy(value)}",))
            else:
                given.append((f"{key}=", *self._value(value)))
        if step.subject and step.kind in REQUESTS:
            given.append((f"to={self._use(step.subject)}",))
        return listed(f"{function}(", given, ")")

    # Requests

    def _expectation(self, request: ScriptStep) -> Line:
        if request.kind == "timer":
            return (f"run.expect_timer({duration(request.values[0])})",)
        if request.kind == "upsert":
            return self._call(f"run.expect_{request.name}", request)
        kind = "signal" if request.kind == "send" else request.kind
        return self._call(f"run.expect_{kind}", request, string(request.name))

    def _write_requests(self) -> None:
        for request in self._unwritten:
            self._write(request, self._expectation(request))
        self._unwritten.clear()

    def _write(self, step: ScriptStep, call: Line) -> None:
        if step in self._uses_left:
            stem = snake(step.name or "timer")
            spare = self._spare.setdefault(stem, [])
            self._variables[step] = spare.pop() if spare else self._space.claim(stem)
            self._line(f"{self._variables[step]} = ", *call)
        else:
            self._line(*call)
        self._last_sent = step, len(self._lines), call

    def _use(self, step: ScriptStep) -> str:
        self._uses_left[step] -= 1
        if not self._uses_left[step]:
            self._spare[snake(step.name or "timer")].append(self._variables[step])
        return self._variables[step]

    def _end(self, step: ScriptStep, request: ScriptStep) -> None:
        """In the same line as the request, if it can be."""
        is_chained = self._uses_left[request] == 1 and self._can_come_last(request)
        if is_chained:
            self._unwritten.remove(request)
        self._write_requests()
        self._answers(step)
        receiver = self._expectation(request) if is_chained else [self._use(request)]
        self._line(*receiver, *self._call(f".{step.kind}", step))

    def _can_come_last(self, request: ScriptStep) -> bool:
        """Requests that look alike have to be expected in the order they were made."""
        if request not in self._unwritten:
            return False
        for later in self._unwritten[self._unwritten.index(request) + 1 :]:
            if later.name == request.name and later.values == request.values:
                return False
        return True

    # Everything else

    def _reply(self, reply: ScriptStep, update: ScriptStep) -> None:
        """In the same line as the update, if nothing came between."""
        receiver: Line = (self._use(update),)
        is_next = self._last_sent and self._last_sent[:2] == (update, len(self._lines))
        if self._last_sent and is_next and len(reply.options) < 2:
            receiver = self._last_sent[2]
            self._lines.pop()
        failure = ".rejection()" if reply.is_rejected else ".failure()"
        for part, value in reply.options.items():
            self._assert_equal(value, *receiver, f"{failure}.{part}")
        if not reply.failed:
            self._assert_equal(reply.result, *receiver, ".result()")
        elif not reply.options:
            self._line(
                "assert ", *receiver, failure if reply.is_rejected else ".fails()"
            )

    def _assert_equal(self, value: Any, *reply: object) -> None:
        is_singleton = value is None or type(value) is bool
        relation = ".value is " if is_singleton else " == "
        self._line("assert ", *reply, relation, *self._value(value))

    def _set_history(self, facts: Mapping[str, object]) -> None:
        if news := {k: v for k, v in facts.items() if self._history.get(k) != v}:
            self._history |= news
            settings = ((f"{name}=", *self._value(each)) for name, each in news.items())
            self._line(*listed("temporal.set_history(", settings, ")"))

    def _answers(self, step: ScriptStep) -> None:
        names = self._module.names
        if step.history:
            self._set_history(step.history)
        for answer in step.answers:
            returns = ("returns=", *self._value(answer.result))
            if helper := answer.helper:
                module = self._module.submodule(helper.package, "helpers")
                given: list[Line] = [(f"{module}.{names.of(helper)}",)]
                given += map(self._value, names.taken_by(helper, answer.values))
                given += [] if answer.result is None else [returns]
                self._line(*listed("temporal.expect_helper(", given, ")"))
            else:
                self._line("temporal.expect_random(", *returns, ")")

    def _step(self, step: ScriptStep) -> None:
        match step.kind:
            case "call":
                start = self._call("temporal.start_operation", step, self._workflow)
                self._line("run = ", *start)
            case "start":
                self._line(
                    "run = ", *self._call("temporal.start", step, self._workflow)
                )
            case "signal" | "update":
                self._write(
                    step, self._call(f"run.{step.kind}", step, string(step.name))
                )
            case "query" if step.failed:
                self._line(
                    "assert ", *self._call("run.query_fails", step, string(step.name))
                )
            case "query":
                asked = self._call("run.query", step, string(step.name))
                self._assert_equal(step.result, *asked)
            case "completed":
                self._assert_equal(next(iter(step.values), None), "run.result()")
            case "continued":
                self._assert_equal(step.values, "run.next_arguments()")
            case "failed" if not step.options:
                self._line("assert run.failure().retryable")
            case "failed":
                for part, value in step.options.items():
                    self._assert_equal(value, f"run.failure().{part}")
            case _:
                self._line(_FIXED_LINES[step.kind])


def _retry_policy(policy: Mapping[str, Any]) -> str:
    given = {
        key: list_of(map(string, value)) if type(value) is tuple else constant(value)
        for key, value in policy.items()
    }
    return f"RetryPolicy({', '.join(keywords(given))})"
