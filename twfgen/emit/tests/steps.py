"""A scenario as the lines of a test."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from twfgen.emit.literals import constant, duration, string
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import NameSupply, snake
from twfgen.emit.tests.folding import Line, folded
from twfgen.scenarios.interpreter.operators import UNPREDICTABLE
from twfgen.scenarios.interpreter.script import PARENT, REQUESTS, ScriptStep
from twfgen.scenarios.interpreter.values import Labelled

_RESERVED = ("run", "temporal", "datetime", "n")
_SHORTEST_SHARED = 30
_ENDS_A_REQUEST = ("complete", "fail", "fire")
_UNLESS = {"elsewhere": False, "attempts": 0, "details": None}
"""The options that are left out when they are so."""
_FIXED_LINES = {
    "cancel": "run.cancel()",
    "cancelled": "assert run.was_cancelled()",
    "waiting": "assert run.is_waiting()",
}


@dataclass(eq=False)
class _SuppliedRecord:
    """A piece of a line. It gets a variable if it shows up again."""

    label: str


class StepWriter:
    """Writes one test. `workflow` is what its module calls the workflow's class, or
    the operation's method."""

    def __init__(self, module: PythonModule, workflow: str) -> None:
        self._module, self._workflow = module, workflow
        self._in_nanoseconds = module.names.settings.durations == "nanoseconds"
        self._space = NameSupply([*_RESERVED, *module.origins])
        self._lines: list[Line] = []
        self._unwritten: list[ScriptStep] = []
        self._last_sent: tuple[ScriptStep, int, Line] | None = None
        """The last request or message, how many lines there then were, and its call."""
        self._variables: dict[ScriptStep, str] = {}
        self._spare: dict[str, list[str]] = {}
        self._uses_left: Counter[ScriptStep] = Counter()
        self._records: dict[Line, _SuppliedRecord] = {}
        self._history: dict[str, object] = {}

    def lines(self, steps: list[ScriptStep]) -> list[str]:
        self._uses_left.update(step.subject for step in steps if step.subject)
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
        return self._spelled(folded(self._lines, "n"))

    def _line(self, *pieces: object) -> None:
        self._lines.append(pieces)

    # Values

    def _value(self, value: Any) -> Line:
        if isinstance(value, dict) and not any(UNPREDICTABLE in key for key in value):
            entries = ((f"{string(k)}: ", *self._value(v)) for k, v in value.items())
            pieces = _listed("{", entries, "}")
            # A number, or a record inside, is taken to be short.
            width = sum(len(each) if type(each) is str else 4 for each in pieces)
            if type(value) is not Labelled or width < _SHORTEST_SHARED:
                return pieces
            return (self._records.setdefault(pieces, _SuppliedRecord(value.label)),)
        if type(value) is list:
            return _listed("[", map(self._value, value), "]")
        if type(value) is timedelta and self._in_nanoseconds:
            value = value // timedelta(microseconds=1) * 1000
        return (value if type(value) is int else scalar(value),)

    def _call(self, function: str, step: ScriptStep, *first: str) -> Line:
        given = [*zip(first), *map(self._value, step.values)]
        for key, value in step.options.items():
            if key.endswith("_timeout"):
                given.append((f"{key}={scalar(value)}",))
            elif key not in _UNLESS or value != _UNLESS[key]:
                given.append((f"{key}=", *self._value(value)))
        if step.subject and step.kind in REQUESTS:
            given.append((f"to={self._use(step.subject)}",))
        return _listed(f"{function}(", given, ")")

    def _spelled(self, lines: list[Line]) -> list[str]:
        uses = Counter(piece for line in (*lines, *self._records) for piece in line)
        texts: dict[_SuppliedRecord, str] = {}
        definitions = []

        def text_of(line: Line) -> str:
            return "".join(texts.get(piece) or str(piece) for piece in line)

        for pieces, record in self._records.items():
            texts[record] = text_of(pieces)
            if uses[record] > 1:
                name = self._space.claim(_variable_for(record.label))
                definitions.append(f"{name} = {texts[record]}")
                texts[record] = name
        return [*definitions, *map(text_of, lines)]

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
        if self._uses_left[step]:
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
        later = self._unwritten[self._unwritten.index(request) + 1 :]
        return all((e.name, e.values) != (request.name, request.values) for e in later)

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

    def _answers(self, step: ScriptStep) -> None:
        names = self._module.names
        if news := {k: v for k, v in step.history.items() if self._history.get(k) != v}:
            self._history |= news
            settings = ((f"{name}=", *self._value(each)) for name, each in news.items())
            self._line(*_listed("temporal.set_history(", settings, ")"))
        for answer in step.answers:
            returns = ("returns=", *self._value(answer.result))
            if helper := answer.helper:
                module = self._module.submodule(helper.package, "helpers")
                given: list[Line] = [(f"{module}.{names.of(helper)}",)]
                given += map(self._value, names.taken_by(helper, answer.values))
                given += [] if answer.result is None else [returns]
                self._line(*_listed("temporal.expect_helper(", given, ")"))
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


def _listed(opening: str, items: Iterable[Line], closing: str) -> Line:
    pieces = [piece for item in items for piece in (", ", *item)]
    return (opening, *pieces[1:], closing)


def _variable_for(label: str) -> str:
    *whole, last = label.split(".")
    return snake(f"{whole[-1]} item" if whole and last.isdigit() else last)


def scalar(value: Any) -> str:
    match value:
        case str() if UNPREDICTABLE not in value:
            return string(value)
        case None | bool() | float() | Decimal() | timedelta() | bytes():
            return constant(value)
        case datetime():
            parts = [*value.timetuple()[:6], value.microsecond]
            while len(parts) > 3 and not parts[-1]:
                parts.pop()
            return f"datetime({', '.join(map(str, parts))}, tzinfo=UTC)"
        case date():
            return string(value.isoformat())
    # What cannot be foreseen has no spelling, nor has a promise that is passed on.
    return "run.PARENT" if value is PARENT else "ANY"
