"""What the workers and the docs pages need to know about a project's releases."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from twfgen.emit.imports import Origin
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
    kept_workflows: Mapping[str, Sequence[Origin]] = {}
    """By deployment: the classes of released workflows that the design has dropped."""
    live_versions: Mapping[s.Workflow, Sequence[LiveVersion]] = {}


NO_RELEASES = ReleaseFacts()
