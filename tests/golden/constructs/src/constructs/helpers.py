"""What the design leaves vague. This file is yours: twfgen only adds what is missing.

Workflows call these again at every replay, so they must be deterministic: no I/O,
and `workflow.now()` or `workflow.random()` in place of the standard library's.
"""

from datetime import timedelta
from typing import Any

from constructs._twf.failures import unfilled
from constructs._twf.records import Truthy
from constructs.models import Context, Grant, Hint, Incident, Issue


def issue(resource: str, ttl: timedelta) -> Issue:
    """The design's `issue(...)`."""
    raise unfilled("issue")


def owner(resource: str, previous: Grant | None, lease: Issue, renewer: str) -> Any:
    """The value of `owner`."""
    raise unfilled("owner")


def severity(incident: Incident) -> Any:
    """The design's `severity(...)`."""
    raise unfilled("severity")


def bounds(level: Any) -> tuple[Context, Hint]:
    """The design's `bounds(...)`."""
    raise unfilled("bounds")


def the_pager_is_off(incident: Incident, level: Any) -> Truthy:
    """The design says: the pager is off"""
    raise unfilled("the_pager_is_off")


def tell_whoever_is_on_call(incident: Incident, level: Any) -> None:
    """The design says: tell whoever is on call"""
    raise unfilled("tell_whoever_is_on_call")
