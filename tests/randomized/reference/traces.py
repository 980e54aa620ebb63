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
    | outage              | a call's label | the error's type      | every attempt so far
    | timeout             | a call's label |                       | likewise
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
    running), `query`, `attributes`, `memo` or `end`.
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


def details_of(error_type):
    """The first detail of that error, if it has any."""
    return {"code": len(error_type)} if error_type == "Refused" else None


def failure_label(error_type, message, details):
    """The words of some failures are the compiler's own, so they are not compared."""
    if error_type in ("InvalidValue", "MissingValue"):
        return "failed on a bad value"
    if error_type in ("TimeoutError", "CompensationFailed"):
        return f"failed {error_type}"
    shown = details is not None and written(details)
    return " ".join(filter(None, ["failed", error_type, message, shown]))


def upserted(kind, entries):
    """The fact, if any, for a run's search attributes or its memo."""
    if kind == "attributes":
        entries = {name: value for name, value in entries.items() if value != []}
    return [f"{kind} {written(entries)}"] * (written(entries) != "{}")


def config_of(name, run):
    """What the worker was given, which changes from one run to the next."""
    values = {
        "width": [3, 1],
        "region": ["ash", "red"],
        "margin": ["0.50", "12"],
        "tier": ["paid", "on-hold"],
    }
    return values[name][run % 2]


def history_at(step):
    """Its length, and its size."""
    return 3 + 4 * step, 700 * step
