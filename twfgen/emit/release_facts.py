"""What the emitters need to know about a project's releases."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from twfgen.emit.imports import ImportSource


class LiveVersion(NamedTuple):
    """`releases` is empty for a version that is not released yet."""

    number: int
    releases: tuple[int, ...]
    query: str
    """The visibility query that finds its open runs."""


class VersionArm(NamedTuple):
    """A version that a workflow's module can choose."""

    number: int
    marker: str
    frozen: ImportSource | None
    """Its class, unless it is the design's."""
    handlers: Mapping[str, str]
    """The method for each kind and name, such as "signal Approve"."""
    children: Mapping[str, str]
    """The marker of the version that it starts of each child."""
    has_silent_runs: bool = False


class ReleaseFacts(NamedTuple):
    """A workflow or an activity is known by its `Signature.key`."""

    released: Collection[str] = ()
    """Workflows that run as the last release froze them."""
    kept_workflows: Mapping[str, Sequence[ImportSource]] = {}
    """By worker: the classes of released workflows that the design has dropped."""
    live_versions: Mapping[str, Sequence[LiveVersion]] = {}
    arms: Mapping[str, Sequence[VersionArm]] = {}
    """Newest first, for each workflow that has been released."""
    kept_methods: Mapping[str, Sequence[str]] = {}
    """The lines of each activity that only released versions call."""
    detaching: Collection[str] = ()
    """The workers on which a frozen version detaches children."""
    late_fields: Collection[tuple[str, str]] = ()
    """By type and name, the fields that were typed only after a release."""


NO_RELEASES = ReleaseFacts()
