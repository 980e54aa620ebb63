"""Follows each workflow through the releases, and decides its present version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from twfgen.hashing import digest
from twfgen.versions.diff.behaviour import OPTIONS
from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import WorkflowDescription
from twfgen.versions.diff.steps import BODY
from twfgen.versions.releases.digests import CodeDigests
from twfgen.versions.releases.manifest import FrozenWorkflow, Release

_MARKER_DIGITS = 10


@dataclass(frozen=True, eq=False)
class Past:
    """A live release, beside the present design."""

    release: Release
    comparison: Comparison

    @property
    def number(self) -> int:
        return self.release.number


class Appearance(NamedTuple):
    past: Past
    key: str
    frozen: FrozenWorkflow

    @property
    def description(self) -> WorkflowDescription:
        return self.past.release.description.workflows[self.key]


class Present(NamedTuple):
    """A workflow as the design has it now."""

    key: str
    description: WorkflowDescription
    digests: CodeDigests


@dataclass(eq=False)
class Lineage:
    """One workflow in each live release that has it, oldest first, and as it is now."""

    name: str
    present: Present | None
    appearances: list[Appearance] = field(default_factory=list)
    children: list["Lineage"] = field(default_factory=list)
    version: int = 1
    marker: str = ""
    cause: str = ""
    """Why its version is one that no release has."""

    @property
    def is_released(self) -> bool:
        """Whether it runs as its last release froze it."""
        if not self.appearances or self.cause:
            return False
        past, key, _ = self.appearances[-1]
        return self.present is None or not past.comparison.findings(key)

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

    def releases_of(self, version: int) -> tuple[int, ...]:
        return tuple(
            each.past.number
            for each in self.appearances
            if each.frozen.version == version
        )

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
        last = self.appearances[-1]
        gained = _reachable(self.present.description) - _reachable(last.description)
        findings = () if self.cause else last.past.comparison.findings(last.key)
        options = ["the new options"] * any(x.message == OPTIONS for x in findings)
        for each in reversed(self.frozen):
            if lacking := sorted(gained - _reachable(each.description)) + options:
                yield (
                    f"runs on version {each.frozen.version} will not get "
                    f"{' or '.join(lacking)}; `twfgen amend {each.past.number}` reaches them"
                )


def _reachable(description: WorkflowDescription) -> set[str]:
    handlers = (each.partition(" ") for each in description.steps if each != BODY)
    return {
        *(f'patch "{name}"' for name in description.patches),
        *(f"{kind} `{name}`" for kind, _, name in handlers),
    }


def marker_for(name: str, version: int, content: str) -> str:
    return f"{name}-v{version}-{digest(content)[:_MARKER_DIGITS]}"


def trace(pasts: Sequence[Past], present: Sequence[Present]) -> list[Lineage]:
    """`present` has the workflows that Python implements."""
    lineages = {each.key: Lineage(each.description.name, each) for each in present}
    for key, description, _ in present:
        children = sorted(description.children & lineages.keys())
        lineages[key].children = [lineages[each] for each in children]
    for past in pasts:
        for key, frozen in past.release.workflows.items():
            each = Appearance(past, key, frozen)
            now = past.comparison.workflows.get(key, key)
            dropped = Lineage(each.description.name, None)
            lineages.setdefault(now, dropped).appearances.append(each)
    released = [each for each in lineages.values() if each.appearances]
    for lineage in released:
        last = lineage.appearances[-1].frozen
        lineage.version, lineage.marker = last.version, last.marker
        lineage.cause = _own_cause(lineage)
    # Its open runs must go on starting the children that they were released with.
    while parents := [
        (parent, child)
        for parent in released
        for child in parent.children
        if not parent.cause and _has_moved_on(parent, child)
    ]:
        for parent, child in parents:
            parent.cause = parent.cause or f"its child {child.name} has a new one"
    new = [each for each in lineages.values() if each.cause or not each.appearances]
    for lineage in new:
        lineage.version += bool(lineage.cause)
    contents = {each: _content(each) for each in new}
    markers = {
        lineage: marker_for(
            lineage.name,
            lineage.version,
            repr([contents.get(each, each.marker) for each in _family(lineage)]),
        )
        for lineage in new
    }
    for lineage, marker in markers.items():
        lineage.marker = marker
    return list(lineages.values())


def _own_cause(lineage: Lineage) -> str:
    if lineage.present is None:
        return ""
    if any(
        each.past.comparison.needs_version(each.key)
        for each in lineage.appearances
        if each.frozen.version == lineage.version
    ):
        return "its design has changed"
    was, now = lineage.appearances[-1].frozen.digests, lineage.present.digests
    if was.compiler != now.compiler and was.own != now.own:
        return "this twfgen compiles it differently"
    if not now.runs_on_the_support_of(was):
        return "the support that it runs on has changed"
    return ""


def _has_moved_on(parent: Lineage, child: Lineage) -> bool:
    started = parent.appearances[-1].frozen.children.get(child.name)
    return started is not None and (bool(child.cause) or started != child.marker)


def _family(lineage: Lineage) -> list[Lineage]:
    """It and all its descendants."""
    found = [lineage]
    for each in found:
        found += [child for child in each.children if child not in found]
    return found


def _content(lineage: Lineage) -> str:
    """All that would make a new version if it changed."""
    assert lineage.present is not None
    _, description, digests = lineage.present
    defaults = [
        [each.default for each in signature.parameters]
        for signature in description.signatures.values()
    ]
    steps = description.outline().without_names()
    return repr((lineage.version, steps, defaults, digests.support, digests.compiler))
