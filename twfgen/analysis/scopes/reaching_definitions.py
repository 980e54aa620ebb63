"""Which assignments of a name can reach a read of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from twfgen.node import node
from twfgen.parser import syntax as s

Origin = Literal["parameter", "plain", "bound", "loop", "pass", "promise", "merge"]


@node
class Assignment:
    """A place that gives a name its value, or a merge of those that may have.

    A `plain` one is `x = ...` with no record on the right; `pass` is a name that is
    one fan-out pass's own. Assignments that reach one read are joined in a set.
    """

    name: str
    origin: Origin
    node: s.Name | s.Parameter | None = None
    pauses: int = -1
    """How many waits came before it. Equal at a read, no other task ran between."""
    pass_of: s.ForEach | None = None
    merged: list[Assignment] = field(default_factory=list)
    may_be_unset: bool = False
    is_ever_set: bool = True
    """Whether some path assigns it on the way here, without going round a loop."""
    is_read: bool = False
    _joined_to: Assignment | None = None

    @property
    def leader(self) -> Assignment:
        """The one that stands for its set."""
        found = self
        while above := found._joined_to:
            found._joined_to = above._joined_to or above
            found = found._joined_to
        return found

    def join(self, other: Assignment) -> None:
        if other.leader is not self.leader:
            other.leader._joined_to = self.leader

    def mark_read(self) -> None:
        """Joins all the assignments that a read of this one may see."""
        pending = [self]
        for each in pending:
            if not each.is_read:
                each.is_read = True
                pending += each.merged
            self.join(each)


Reaching = dict[str, Assignment]


def merge_of(name: str, options: Sequence[Assignment | None]) -> Assignment:
    """None stands for a path on which nothing assigns the name."""
    merge = Assignment(name, "merge", merged=[each for each in options if each])
    merge.is_ever_set = any(each.is_ever_set for each in merge.merged)
    merge.may_be_unset = any(each is None or each.may_be_unset for each in options)
    return merge


def merged(paths: Sequence[Reaching]) -> Reaching:
    """What reaches the point where paths meet."""
    first, *others = paths
    differing = {name for path in others for name, _ in first.items() ^ path.items()}
    return first | {
        name: merge_of(name, [path.get(name) for path in paths])
        for name in sorted(differing)
    }
