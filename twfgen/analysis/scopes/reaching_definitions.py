"""Which assignments of a name can reach a read of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from twfgen.parser import syntax as s

Origin = Literal["parameter", "plain", "bound", "loop", "pass", "promise", "merge"]


class Assignment:
    """A place that gives a name its value, or a merge of those that may have.

    A `plain` one is `x = ...` with no record on the right; `pass` is a name that is
    one fan-out pass's own. Assignments that reach one read are joined in a set.
    """

    __slots__ = (
        "_leader",
        "is_ever_set",
        "is_joined",
        "may_be_unset",
        "merged",
        "name",
        "node",
        "origin",
        "pass_of",
        "pauses",
    )

    def __init__(
        self,
        name: str,
        origin: Origin,
        node: s.Name | s.Parameter | None = None,
        pauses: int = -1,
    ) -> None:
        self.name, self.origin, self.node = name, origin, node
        self.pauses = pauses
        """How many waits came before it. Equal at a read, no other task ran between."""
        self.pass_of: s.ForEach | None = None
        self.merged: list[Assignment] = []
        self.may_be_unset = False
        self.is_ever_set = origin != "merge"
        """Whether some path assigns it on the way here, without going round a loop."""
        self.is_joined = False
        self._leader = self

    @property
    def leader(self) -> Assignment:
        """The one that stands for its set."""
        found = self
        while found._leader is not found:
            found._leader = found._leader._leader
            found = found._leader
        return found

    def join(self, other: Assignment) -> None:
        other.leader._leader = self.leader

    def join_all_merged(self) -> None:
        pending = [self]
        while pending:
            merge = pending.pop()
            if not merge.is_joined:
                merge.is_joined = True
                for assignment in merge.merged:
                    merge.join(assignment)
                pending += merge.merged


Reaching = dict[str, Assignment]


def merge_of(name: str, options: Iterable[Assignment | None]) -> Assignment:
    """None stands for a path on which nothing assigns the name."""
    merge = Assignment(name, "merge")
    for option in options:
        if option is not None:
            merge.merged.append(option)
            merge.is_ever_set |= option.is_ever_set
        merge.may_be_unset |= option is None or option.may_be_unset
    return merge


def merged(paths: Iterable[Reaching | None]) -> Reaching | None:
    """What reaches the point where paths meet. None is a path that ended."""
    live = [path for path in paths if path is not None]
    if len(live) < 2:
        return live[0] if live else None
    first = live[0]
    differing = {name for path in live[1:] for name, _ in first.items() ^ path.items()}
    reaching = dict(first)
    for name in sorted(differing):
        reaching[name] = merge_of(name, (path.get(name) for path in live))
    return reaching
