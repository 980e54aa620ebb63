"""What happens to a run, and what it is seen to do, in terms that both sides use."""

import json
from typing import Any, NamedTuple


class Event(NamedTuple):
    """One thing that happens to a run.

    | kind                | subject        | value                 |
    | start               | the workflow   | arguments             |
    | resume              |                |                       | after continue-as-new
    | signal, update      | the handler    | arguments             |
    | finish              | a call's label | its result            |
    | fail                | a call's label | the error's type      | not to be retried
    | outage, timeout     | a call's label |                       | every attempt so far
    | stop                | a call's label |                       | it obeys a cancellation
    | fire                | a timer's label|                       |
    | cancel              |                |                       |
    | suggest             |                |                       | that it continue as new
    """

    kind: str
    subject: str = ""
    value: Any = None

    def __str__(self):
        value = "" if self.value is None else written(self.value)
        return " ".join(filter(None, [self.kind, self.subject, value]))


class Step(NamedTuple):
    """Events that reach a run together, and the facts seen once it has come to rest.

    A fact is a line that starts with `call`, `cancel`, `reply`, `timer` (one that is
    running), `query` or `end`.
    """

    events: list[Event]
    facts: list[str]


def written(value):
    """JSON, with decimals as strings and without null fields, which are absent ones."""
    return json.dumps(_without_nulls(value), sort_keys=True, default=str)


def _without_nulls(value):
    if isinstance(value, list):
        return list(map(_without_nulls, value))
    if isinstance(value, dict):
        return {k: _without_nulls(v) for k, v in value.items() if v is not None}
    return value


def call_label(name, arguments):
    return f"{name}({written(list(arguments))[1:-1]})"


def timer_label(duration):
    return f"{duration.total_seconds():g}s"


def message_of(error_type):
    """The message of the error that a call raises."""
    return f"it was {error_type}"
