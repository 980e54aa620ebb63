"""One workflow through all live releases."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import WorkflowDescription
from twfgen.versions.diff.steps import BODY
from twfgen.versions.releases.manifest import FrozenWorkflow


class Appearance(NamedTuple):
    """A workflow in one release, under the key that it had then."""

    release: int
    key: str
    frozen: FrozenWorkflow
    comparison: Comparison
    """Of that release with the present design."""

    @property
    def description(self) -> WorkflowDescription:
        return self.comparison.old.workflows[self.key]

    @property
    def refused(self) -> set[str]:
        """The values that the present design's types admit, and its own do not."""
        return set(self.comparison.newly_admitted(self.key))


@dataclass(eq=False)
class Lineage:
    name: str
    key: str
    present: WorkflowDescription | None = None
    """None if it has left the design."""
    appearances: list[Appearance] = field(default_factory=list)
    """Oldest first."""
    children: list["Lineage"] = field(default_factory=list)
    version: int = 1
    marker: str = ""
    cause: str = ""
    """Why its version is one that no release has."""

    @property
    def last(self) -> Appearance:
        return self.appearances[-1]

    @property
    def is_released(self) -> bool:
        """Whether the design's workflow runs as its last release froze it."""
        if not self.appearances or self.cause:
            return False
        return not self.last.comparison.findings(self.last.key)

    @property
    def frozen(self) -> list[Appearance]:
        """The versions that run frozen code, newest first, as last released."""
        latest = {each.frozen.version: each for each in self.appearances}
        if self.present:
            latest.pop(self.version, None)
        return [latest[number] for number in sorted(latest, reverse=True)]

    @property
    def markers(self) -> dict[int, str]:
        """Of the live versions, oldest first."""
        known = {each.frozen.version: each.frozen.marker for each in self.appearances}
        return dict(sorted((known | {self.version: self.marker}).items()))

    def of_version(self, version: int) -> list[Appearance]:
        return [each for each in self.appearances if each.frozen.version == version]

    def query(self, version: int) -> str:
        """The visibility query that finds the open runs of one version."""
        clauses = [f"WorkflowType = '{self.name}'", "ExecutionStatus = 'Running'"]
        markers = {number: f"'{each}'" for number, each in self.markers.items()}
        if version > 1:
            clauses.append(f"TemporalChangeVersion = {markers[version]}")
        elif later := [markers[number] for number in markers if number > 1]:
            none_of = f"TemporalChangeVersion NOT IN ({', '.join(later)})"
            clauses.append(f"(TemporalChangeVersion IS NULL OR {none_of})")
        return " AND ".join(clauses)

    def misses(self) -> Iterator[str]:
        """Names each frozen version that lacks a change meant for open runs."""
        if self.present is None or not self.appearances:
            return
        gained = additions(self.present) - additions(self.last.description)
        findings = () if self.cause else self.last.comparison.findings(self.last.key)
        changed = sorted({each.gives for each in findings if each.gives})
        for each in reversed(self.frozen):
            runs = f"runs on version {each.frozen.version}"
            remedy = f"`twfgen amend {each.release}` reaches them"
            if lacking := sorted(gained - additions(each.description)) + changed:
                yield f"{runs} will not get {' or '.join(lacking)}; {remedy}"
            if refused := sorted(each.refused & self.last.refused):
                yield f"{runs} will refuse {' and '.join(refused)}; {remedy}"


def additions(workflow: WorkflowDescription) -> set[str]:
    """Its patches and handlers: what a version can gain while its runs are open."""
    handlers = (each.partition(" ") for each in workflow.steps if each != BODY)
    return {
        *(f'patch "{name}"' for name in workflow.patches),
        *(f"{kind} `{name}`" for kind, _, name in handlers),
    }
