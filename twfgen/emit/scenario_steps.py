"""A scenario as the lines of a test."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from twfgen.analysis.program import Hole
from twfgen.emit import folding, literals
from twfgen.emit.names import Namespace, snake
from twfgen.scenarios.operators import UNPREDICTABLE
from twfgen.scenarios.script import PARENT, REQUESTS, Step
from twfgen.scenarios.values import Labelled

RESERVED = ("run", "temporal", "datetime", "failure", "n")
_SHARED = re.compile("\3(\\d+)\4")
_SHORTEST_SHARED = 30
_ENDS_A_REQUEST = ("complete", "fail", "fire")
_EXPECT = {"send": "signal"}


class Lines:
    """`helper` spells a hole's function; `taken` are the module's own names."""

    def __init__(
        self,
        workflow: str,
        helper: Callable[[Hole], str],
        taken: list[str],
        in_nanoseconds: bool,
    ) -> None:
        self._workflow, self._helper = workflow, helper
        self._in_nanoseconds = in_nanoseconds
        self._space = Namespace([*RESERVED, *taken])
        self._lines: list[str] = []
        self._unwritten: list[Step] = []
        self._variables: dict[Step, str] = {}
        self._spare: dict[str, list[str]] = {}
        self._uses_left: Counter[Step] = Counter()
        self._records: dict[str, tuple[int, str]] = {}

    def of(self, steps: list[Step]) -> list[str]:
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
        if kind is Decimal:
            return f'Decimal("{value}")'
        if kind is timedelta:
            if self._in_nanoseconds:
                return folding.number(value // timedelta(microseconds=1) * 1000)
            return literals.duration(value)
        if kind is datetime:
            parts = [*value.timetuple()[:6], value.microsecond]
            while len(parts) > 3 and not parts[-1]:
                parts.pop()
            return f"datetime({', '.join(map(str, parts))}, tzinfo=UTC)"
        if kind is bytes:
            return (
                f"b{literals.string(value.decode('latin-1'))}"
                if value.isascii()
                else f'bytes.fromhex("{value.hex()}")'
            )
        if value is PARENT:
            return "run.PARENT"
        return (
            literals.number(value)
            if kind is float
            else "ANY" if kind not in (bool, type(None)) else repr(value)
        )

    def _call(self, function: str, step: Step, *first: str) -> str:
        options = (
            f"{key}={literals.duration(value) if key.endswith('_timeout') else self._value(value)}"
            for key, value in step.options.items()
            if value is not False and (key, value) != ("attempts", 0)
        )
        return f"{function}({', '.join([*first, *map(self._value, step.values), *options])})"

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
                words = [word for word in label.split(".") if not word.isdigit()]
                name = snake(
                    words[-1]
                    + ("" if label[-1].isalpha() or "." not in label else " item")
                )
                definitions.append(f"{(name := self._space.claim(name))} = {text}")
                text = name
            spelled.append(text)
        return [*definitions, *map(expanded, lines)]

    # Requests

    def _expectation(self, request: Step) -> str:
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

    def _write(self, step: Step, text: str) -> None:
        if self._uses_left[step]:
            stem = snake(step.name or "timer")
            spare = self._spare.setdefault(stem, [])
            self._variables[step] = spare.pop() if spare else self._space.claim(stem)
            text = f"{self._variables[step]} = {text}"
        self._lines.append(text)

    def _use(self, step: Step) -> str:
        self._uses_left[step] -= 1
        if not self._uses_left[step]:
            self._spare[snake(step.name or "timer")].append(self._variables[step])
        return self._variables[step]

    def _about(self, step: Step) -> None:
        """Ends a request, or checks an update's reply, in the same line if it can."""
        subject = step.subject
        assert subject is not None
        if step.kind == "reply":
            self._reply(step, subject)
            return
        later = (
            self._unwritten[self._unwritten.index(subject) + 1 :]
            if subject in self._unwritten
            else None
        )
        is_chained = (
            later is not None
            and self._uses_left[subject] == 1
            and all(
                other.name != subject.name or other.values != subject.values
                for other in later
            )
        )
        if is_chained:
            self._unwritten.remove(subject)
        self._write_requests()
        self._answers(step)
        receiver = self._expectation(subject) if is_chained else self._use(subject)
        self._lines.append(self._call(f"{receiver}.{step.kind}", step))

    def _reply(self, reply: Step, update: Step) -> None:
        receiver = self._use(update)
        if self._lines[-1].startswith(f"{receiver} = run.update("):
            receiver = self._lines.pop().removeprefix(f"{receiver} = ")
        self._check(
            f"{receiver}.fails()" if reply.failed else f"{receiver}.result()", reply
        )

    def _query(self, query: Step) -> None:
        function = "run.query_fails" if query.failed else "run.query"
        self._check(self._call(function, query, literals.string(query.name)), query)

    def _check(self, text: str, step: Step) -> None:
        self._lines.append(
            f"assert {text}" if step.failed else self._equality(text, step.result)
        )

    def _equality(self, reply: str, value: Any) -> str:
        if value is None or type(value) is bool:
            return f"assert {reply}.value is {value}"
        return f"assert {reply} == {self._value(value)}"

    # Everything else

    def _answers(self, step: Step) -> None:
        for answer in step.answers:
            returns = f"returns={self._value(answer.result)}"
            if answer.hole:
                given = [self._helper(answer.hole), *map(self._value, answer.values)]
                given += [] if answer.result is None else [returns]
                self._lines.append(f"temporal.expect_helper({', '.join(given)})")
            else:
                self._lines.append(f"temporal.expect_random({returns})")

    def _step(self, step: Step) -> None:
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

    def _outcome(self, step: Step) -> Iterator[str]:
        if step.kind == "completed":
            yield self._equality("run.result()", next(iter(step.values), None))
        elif step.kind == "continued":
            yield f"assert run.next_arguments() == {self._value(step.values)}"
        elif step.kind != "failed":
            yield f"assert run.{'is_waiting' if step.kind == 'waiting' else 'was_cancelled'}()"
        elif not step.options:
            yield f"assert {'not ' * step.failed}run.failure().retryable"
        for part, value in step.options.items():
            yield (
                f"assert run.failure().{part} == {self._value(value)}"
                if type(value) is not bool
                else self._equality(f"run.failure().{part}", value)
            )
