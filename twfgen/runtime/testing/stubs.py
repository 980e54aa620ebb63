"""Answers for what workflow code asks without a command: helpers, chance, patches."""

import importlib
import json
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import wraps
from random import Random
from typing import Any, NamedTuple, get_type_hints
from unittest import mock

from temporalio import workflow

from .values import adapter, as_json, completed, matches

RANDOM = "random"
HISTORY = {
    "length": "get_current_history_length",
    "size": "get_current_history_size",
    "suggests_continuing": "is_continue_as_new_suggested",
}
"""The methods of `workflow.info()` that a test can answer for."""


class Answer(NamedTuple):
    """`function` is a helper's dotted name, RANDOM or a key of HISTORY."""

    function: str
    value: Any
    since: int = 0
    """The history's length when it was given. Earlier calls reached the real thing."""


@dataclass
class Asker:
    """One instance of a workflow, and how far it has come."""

    used: Counter[str] = field(default_factory=Counter)
    """How many of each function's logged answers it has had."""
    history_length: int = 0


class _Current(threading.local):
    """The instance that this thread is running."""

    asker: Asker | None = None


def dotted_name(helper: Callable[..., Any]) -> str:
    return f"{helper.__module__}.{helper.__name__}"


class Stubs:
    """A run's answers are logged, so that a replay of it gets the same ones."""

    def __init__(self, log: Sequence[Answer] = ()) -> None:
        self.problems: list[str] = []
        self.expected: deque[tuple[Answer, Sequence[Any]]] = deque()
        self._standing: dict[str, Any] = {}
        self._patches = ExitStack()
        self._result_types: dict[str, Any] = {}
        self._current = _Current()
        self._logged: dict[str, list[Answer]] = {}
        """Apart, so that a helper that an edit has dropped holds up no other."""
        for answer in log:
            self._replace(answer.function)
            self._logged.setdefault(answer.function, []).append(answer)

    @property
    def log(self) -> list[Answer]:
        return [answer for answers in self._logged.values() for answer in answers]

    def close(self) -> None:
        self._patches.close()

    def expect(self, function: str, arguments: Sequence[Any], value: Any) -> None:
        self._replace(function)
        answer = Answer(function, completed(value, self._result_types[function]))
        self.expected.append((answer, arguments))

    def always(self, function: str, value: Any) -> None:
        self._replace(function)
        self._standing[function] = value

    def chance(self, real: Callable[[], float]) -> float:
        return float(self._answer(RANDOM, [], real))

    def withhold_patches(self, ids: Sequence[str]) -> None:
        """Makes the run one that started before these patches existed."""
        if ids:
            real = workflow.patched
            self._patch(workflow, "patched", lambda id: id not in ids and real(id))

    @contextmanager
    def answering(self, asker: Asker) -> Iterator[None]:
        self._current.asker = asker
        try:
            yield
        finally:
            self._current.asker = None

    def _patch(self, module: object, name: str, function: Callable[..., Any]) -> None:
        self._patches.enter_context(mock.patch.object(module, name, function))

    def _replace(self, function: str) -> None:
        if function in self._result_types:
            return
        if function == RANDOM:
            self._result_types[function] = float
            self._replace_random()
            return
        if function in HISTORY:
            adapter(Any)
            self._result_types[function] = Any
            self._replace_history(function)
            return
        module_name, _, name = function.rpartition(".")
        module = importlib.import_module(module_name)
        real = getattr(module, name, None)
        if real is None:
            return
        self._result_types[function] = get_type_hints(real).get("return", Any)
        # Built here, because the sandbox would see the imports that building makes.
        adapter(self._result_types[function])

        @wraps(real)
        def stub(*arguments: Any, **named: Any) -> Any:
            given = [*arguments, *named.values()]
            return self._answer(function, given, lambda: real(*arguments, **named))

        self._patch(module, name, stub)

    def _replace_random(self) -> None:
        real, chance = workflow.random, self.chance

        class Loaded(Random):
            def random(self) -> float:
                return chance(real().random)

            def getrandbits(self, k: int, /) -> int:
                return real().getrandbits(k)

        loaded = Loaded()
        self._patch(workflow, "random", lambda: loaded)

    def _replace_history(self, fact: str) -> None:
        """Support code, which keeps a run within the server's limits, gets the truth."""
        real = getattr(workflow.Info, HISTORY[fact])

        def stub(info: workflow.Info) -> Any:
            caller = sys._getframe(1).f_globals["__name__"]
            # A released version is a workflow's own code too.
            folders = caller.split(".")[1:-1]
            if "_twf" in folders or not {"workflows", "releases"} & {*folders}:
                return real(info)
            return self._answer(fact, [], lambda: real(info))

        self._patch(workflow.Info, HISTORY[fact], stub)

    def _answer(self, function: str, given: list[Any], real: Callable[[], Any]) -> Any:
        asker = self._current.asker
        if asker is None:
            return real()
        # A replay runs no query and no validator, so their answers are not logged.
        if workflow.in_workflow() and workflow.unsafe.is_read_only():
            answer = self._take_expected(function, given)
        else:
            answer = self._next_logged(asker, function, given)
        if answer is None:
            return real()
        if answer.value is None or isinstance(answer.value, bytes):
            return answer.value
        result_type = self._result_types[function]
        return adapter(result_type).validate_json(json.dumps(answer.value))

    def _next_logged(
        self, asker: Asker, function: str, given: list[Any]
    ) -> Answer | None:
        """An instance that has come to the end of the log adds to it."""
        logged, used = self._logged.setdefault(function, []), asker.used[function]
        if used == len(logged) and (new := self._take_expected(function, given)):
            logged.append(new._replace(since=asker.history_length))
        if used == len(logged) or logged[used].since > asker.history_length:
            return None
        asker.used[function] += 1
        return logged[used]

    def _take_expected(self, function: str, given: list[Any]) -> Answer | None:
        for index, (answer, arguments) in enumerate(self.expected):
            if answer.function == function:
                actual = [as_json(argument) for argument in given]
                if not matches(actual, arguments):
                    wanted = list(arguments)
                    self.problems.append(f"{function} got {actual}, not {wanted}")
                del self.expected[index]
                return answer
        is_standing = function in self._standing
        return Answer(function, self._standing[function]) if is_standing else None
