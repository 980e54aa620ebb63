"""A scenario as the lines of a test."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from twfgen.emit import literals
from twfgen.emit.aliases import Aliases
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.tests import folding
from twfgen.scenarios.interpreter.operators import UNPREDICTABLE
from twfgen.scenarios.interpreter.script import PARENT, REQUESTS, ScriptStep
from twfgen.scenarios.interpreter.values import Labelled

_RESERVED = ("run", "temporal", "datetime", "n")
_SHARED = re.compile("\3(\\d+)\4")
_SHORTEST_SHARED = 30
_ENDS_A_REQUEST = ("complete", "fail", "fire")
_EXPECT = {"send": "signal"}


class StepWriter:
    """Writes one test. `workflow` is what its module calls the workflow's class."""

    def __init__(self, names: Names, aliases: Aliases, workflow: str) -> None:
        self._names, self._aliases, self._workflow = names, aliases, workflow
        self._in_nanoseconds = names.settings.durations == "nanoseconds"
        self._space = NameSupply([*_RESERVED, *aliases.origins])
        self._lines: list[str] = []
        self._unwritten: list[ScriptStep] = []
        self._written: dict[ScriptStep, tuple[int, str]] = {}
        """For each request or message, the number of its line and the call on it."""
        self._variables: dict[ScriptStep, str] = {}
        self._spare: dict[str, list[str]] = {}
        self._uses_left: Counter[ScriptStep] = Counter()
        self._records: dict[str, tuple[int, str]] = {}

    def lines(self, steps: list[ScriptStep]) -> list[str]:
        self._uses_left.update(step.subject for step in steps if step.subject)
        for step in steps:
            if step.kind in REQUESTS:
                self._unwritten.append(step)
            elif step.kind == "query":
                self._answers(step)
                self._query(step)
            elif step.kind in (*_ENDS_A_REQUEST, "reply"):
                self._about(step)
            else:
                self._write_requests()
                self._answers(step)
                self._step(step)
        return self._with_shared_records(folding.folded(self._lines, "n"))

    # Values

    def _value(self, value: Any) -> str:
        kind = type(value)
        if kind is str:
            return "ANY" if UNPREDICTABLE in value else literals.string(value)
        if kind is int:
            return folding.number(value)
        if isinstance(value, dict):
            if any(UNPREDICTABLE in key for key in value):
                return "ANY"
            entries = (
                f"{literals.string(k)}: {self._value(v)}" for k, v in value.items()
            )
            text = f"{{{', '.join(entries)}}}"
            if type(value) is not Labelled or len(text) < _SHORTEST_SHARED:
                return text
            entry = len(self._records), value.label
            return f"\3{self._records.setdefault(folding.unmarked(text), entry)[0]}\4"
        if kind is list:
            return f"[{', '.join(map(self._value, value))}]"
        if kind is timedelta and self._in_nanoseconds:
            return folding.number(value // timedelta(microseconds=1) * 1000)
        return "run.PARENT" if value is PARENT else _scalar(value)

    def _call(self, function: str, step: ScriptStep, *first: str) -> str:
        given = [*first, *map(self._value, step.values)]
        for key, value in step.options.items():
            if value or key not in ("elsewhere", "attempts"):
                spell = _scalar if key.endswith("_timeout") else self._value
                given.append(f"{key}={spell(value)}")
        return f"{function}({', '.join(given)})"

    def _with_shared_records(self, lines: list[str]) -> list[str]:
        """Gives a variable to each of the scenario's records that shows up again."""
        if not self._records:
            return lines
        uses = Counter(
            n for text in (*lines, *self._records) for n in _SHARED.findall(text)
        )
        spelled: list[str] = []
        definitions = []

        def expanded(text: str) -> str:
            return _SHARED.sub(lambda mark: spelled[int(mark[1])], text)

        for text, (number, label) in self._records.items():
            text = expanded(text)
            if uses[str(number)] > 1:
                name = self._space.claim(_variable_for(label))
                definitions.append(f"{name} = {text}")
                text = name
            spelled.append(text)
        return [*definitions, *map(expanded, lines)]

    # Requests

    def _expectation(self, request: ScriptStep) -> str:
        function = f"run.expect_{_EXPECT.get(request.kind, request.kind)}"
        if request.kind == "timer":
            return f"{function}({literals.duration(request.values[0])})"
        text = self._call(function, request, literals.string(request.name))
        return (
            f"{text[:-1]}, to={self._use(request.subject)})"
            if request.subject
            else text
        )

    def _write_requests(self) -> None:
        for request in self._unwritten:
            self._write(request, self._expectation(request))
        self._unwritten.clear()

    def _write(self, step: ScriptStep, text: str) -> None:
        self._written[step] = len(self._lines), text
        if self._uses_left[step]:
            stem = snake(step.name or "timer")
            spare = self._spare.setdefault(stem, [])
            self._variables[step] = spare.pop() if spare else self._space.claim(stem)
            text = f"{self._variables[step]} = {text}"
        self._lines.append(text)

    def _use(self, step: ScriptStep) -> str:
        self._uses_left[step] -= 1
        if not self._uses_left[step]:
            self._spare[snake(step.name or "timer")].append(self._variables[step])
        return self._variables[step]

    def _about(self, step: ScriptStep) -> None:
        """Ends a request, or checks an update's reply, in the same line if it can."""
        subject = step.subject
        assert subject is not None
        if step.kind == "reply":
            self._reply(step, subject)
            return
        is_chained = self._uses_left[subject] == 1 and self._can_come_last(subject)
        if is_chained:
            self._unwritten.remove(subject)
        self._write_requests()
        self._answers(step)
        receiver = self._expectation(subject) if is_chained else self._use(subject)
        self._lines.append(self._call(f"{receiver}.{step.kind}", step))

    def _can_come_last(self, request: ScriptStep) -> bool:
        """Requests that look alike have to be expected in the order they were made."""
        if request not in self._unwritten:
            return False
        later = self._unwritten[self._unwritten.index(request) + 1 :]
        return all(
            (each.name, each.values) != (request.name, request.values) for each in later
        )

    def _reply(self, reply: ScriptStep, update: ScriptStep) -> None:
        receiver = self._use(update)
        number, sending = self._written[update]
        if number == len(self._lines) - 1:
            receiver = sending
            self._lines.pop()
        self._check(
            f"{receiver}.fails()" if reply.failed else f"{receiver}.result()", reply
        )

    def _query(self, query: ScriptStep) -> None:
        self._check(self._call("run.query", query, literals.string(query.name)), query)

    def _check(self, text: str, step: ScriptStep) -> None:
        self._lines.append(
            f"assert {text}" if step.failed else self._equality(text, step.result)
        )

    def _equality(self, reply: str, value: Any) -> str:
        if value is None or type(value) is bool:
            return f"assert {reply}.value is {value}"
        return f"assert {reply} == {self._value(value)}"

    # Everything else

    def _answers(self, step: ScriptStep) -> None:
        for answer in step.answers:
            returns = f"returns={self._value(answer.result)}"
            if helper := answer.helper:
                names = self._names
                module = self._aliases.submodule(
                    names.module(helper.package, "helpers")
                )
                given = [f"{module}.{names.of(helper)}"]
                given += map(self._value, names.taken_by(helper, answer.values))
                given += [] if answer.result is None else [returns]
                self._lines.append(f"temporal.expect_helper({', '.join(given)})")
            else:
                self._lines.append(f"temporal.expect_random({returns})")

    def _step(self, step: ScriptStep) -> None:
        if step.kind == "start":
            self._lines.append(
                f"run = {self._call('temporal.start', step, self._workflow)}"
            )
        elif step.kind in ("signal", "update"):
            self._write(
                step, self._call(f"run.{step.kind}", step, literals.string(step.name))
            )
        elif step.kind == "cancel":
            self._lines.append("run.cancel()")
        else:
            self._lines += self._outcome(step)

    def _outcome(self, step: ScriptStep) -> Iterator[str]:
        if step.kind == "completed":
            yield self._equality("run.result()", next(iter(step.values), None))
        elif step.kind == "continued":
            yield f"assert run.next_arguments() == {self._value(step.values)}"
        elif step.kind == "waiting":
            yield "assert run.is_waiting()"
        elif step.kind == "cancelled":
            yield "assert run.was_cancelled()"
        elif not step.options:
            yield "assert run.failure().retryable"
        for part, value in step.options.items():
            yield self._equality(f"run.failure().{part}", value)


def _variable_for(label: str) -> str:
    *whole, last = label.split(".")
    return snake(f"{whole[-1]} item" if whole and last.isdigit() else last)


def _scalar(value: Any) -> str:
    if isinstance(value, Decimal):
        return f'Decimal("{value}")'
    if isinstance(value, timedelta):
        return literals.duration(value)
    if isinstance(value, datetime):
        parts = [*value.timetuple()[:6], value.microsecond]
        while len(parts) > 3 and not parts[-1]:
            parts.pop()
        return f"datetime({', '.join(map(str, parts))}, tzinfo=UTC)"
    if isinstance(value, bytes):
        is_text = value.isascii()
        return (
            f"b{literals.string(value.decode())}"
            if is_text
            else f'bytes.fromhex("{value.hex()}")'
        )
    if isinstance(value, float):
        return literals.number(value)
    # A promise that is passed on as a value has no spelling.
    return repr(value) if value is None or isinstance(value, bool) else "ANY"
