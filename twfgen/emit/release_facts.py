"""What the workers and the docs pages need to know about a project's releases."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from twfgen.parser import syntax as s


class LiveVersion(NamedTuple):
    """`releases` is empty for a version that is not released yet."""

    number: int
    releases: tuple[int, ...]
    query: str
    """The visibility query that finds its open runs."""


class ReleaseFacts(NamedTuple):
    released: Collection[s.Workflow] = ()
    """Workflows that run as the last release froze them."""
    kept_activities: Mapping[str, Sequence[str]] = {}
    """By deployment: the wire names of activities that only frozen versions call."""
    live_versions: Mapping[s.Workflow, Sequence[LiveVersion]] = {}


NO_RELEASES = ReleaseFacts()
