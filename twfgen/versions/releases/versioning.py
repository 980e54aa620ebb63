"""A design beside its releases: decides the present version of each workflow."""

from collections.abc import Callable, Sequence

from twfgen.hashing import digest
from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import Description
from twfgen.versions.diff.outline import StepOutline
from twfgen.versions.releases.compiled import CompiledCode
from twfgen.versions.releases.lineage import Appearance, Lineage
from twfgen.versions.releases.manifest import Release

_MARKER_DIGITS = 10
_RECOMPILED = "this twfgen compiles it differently"

Recompiled = Callable[[int], CompiledCode | None]
"""What this twfgen makes of the design of a release, if it can still read that."""


def marker_for(name: str, version: int, content: str) -> str:
    return f"{name}-v{version}-{digest(content)[:_MARKER_DIGITS]}"


class Versioning:
    """`description` and `code` are of the design alone, without what releases need."""

    def __init__(
        self,
        releases: Sequence[Release],
        description: Description,
        code: CompiledCode,
        recompiled: Recompiled = lambda _: None,
    ) -> None:
        self._recompiled = recompiled
        self.releases, self.description, self.code = releases, description, code
        self.comparisons = {
            each.number: Comparison(each.description, description, code.names.system)
            for each in releases
        }
        self.lineages = self._trace()
        self._find_new_versions()
        self.frozen = [each for lineage in self.lineages for each in lineage.frozen]

    def _trace(self) -> list[Lineage]:
        workflows, system = self.description.workflows, self.code.names.system
        present = (each.signature for each in system.workflows if each.is_in_python)
        lineages = {x.key: Lineage(x.name, x.key, workflows[x.key]) for x in present}
        for key, lineage in lineages.items():
            called = workflows[key].called("workflow")
            lineage.children = [lineages[each] for each in called if each in lineages]
        for release in self.releases:
            comparison = self.comparisons[release.number]
            for key, frozen in release.workflows.items():
                name = release.description.contracts["workflow"][key].name
                now = comparison.keys["workflow"].get(key, key)
                lineage = lineages.setdefault(now, Lineage(name, now))
                appearance = Appearance(release.number, key, frozen, comparison)
                lineage.appearances.append(appearance)
                lineage.version, lineage.marker = frozen.version, frozen.marker
        return list(lineages.values())

    def _find_new_versions(self) -> None:
        released = [each for each in self.lineages if each.appearances and each.present]
        for lineage in released:
            lineage.cause = self._own_cause(lineage)
        # Its open runs must go on starting the children that they were released with.
        while parents := [
            (parent, child)
            for parent in released
            for child in parent.children
            if not parent.cause and _has_moved_on(parent, child)
        ]:
            for parent, child in parents:
                parent.cause = parent.cause or f"its child {child.name} has a new one"
        new = [each for each in self.lineages if each.cause or not each.appearances]
        for lineage in new:
            lineage.version += bool(lineage.cause)
        support = self.code.support_used_by([each.key for each in new])
        contents = {each: self._content(each, support[each.key]) for each in new}
        for lineage in new:
            family = [contents.get(each, each.marker) for each in _family(lineage)]
            lineage.marker = marker_for(lineage.name, lineage.version, repr(family))

    def _own_cause(self, lineage: Lineage) -> str:
        same_version = lineage.of_version(lineage.version)
        if any(each.comparison.needs_version(each.key) for each in same_version):
            return "its design has changed"
        if self.code.is_built_like(lineage.last.frozen.digests):
            return ""
        was, now = lineage.last.frozen.digests, self.code.digests(lineage.key)
        if was.compiler != now.compiler and was.own != now.own:
            # The difference may all come from a harmless edit.
            again = self._recompiled(lineage.last.release)
            if not (again and again.compiles_to(lineage.last.key, was)):
                return _RECOMPILED
        if not now.runs_on_the_support_of(was):
            return "the support that it runs on has changed"
        return ""

    def _content(self, lineage: Lineage, support: list[str]) -> str:
        """A hash of all that would make a new version if it changed."""
        workflow = self.description.workflows[lineage.key]
        contracts = self.description.contracts["workflow"][lineage.key].with_handlers()
        defaults = [[each.default for each in x.parameters] for x in contracts]
        outline = StepOutline(workflow.steps, workflow.state, workflow.empty_values)
        types = self.description.types
        reached = sorted(self.description.types_reached(lineage.key))
        declared = [
            sorted(types[x].defaults.items()) for x in reached if types[x].is_declared
        ]
        # Otherwise the code is left out, so that an option or a patch moves no marker.
        code = self.code.templates
        if lineage.cause == _RECOMPILED:
            code = self.code.digests(lineage.key).own
        steps = outline.without_names()
        return digest(repr((lineage.version, steps, defaults, declared, support, code)))

    def in_release(self, number: int) -> list[tuple[Lineage, Appearance]]:
        pairs = ((x, each) for x in self.lineages for each in x.appearances)
        return [(lineage, each) for lineage, each in pairs if each.release == number]


def _has_moved_on(parent: Lineage, child: Lineage) -> bool:
    started = parent.last.frozen.children.get(child.name)
    return started is not None and (bool(child.cause) or started != child.marker)


def _family(lineage: Lineage) -> list[Lineage]:
    """It and all its descendants."""
    found, seen = [lineage], {lineage}
    for each in found:
        found += (new := [child for child in each.children if child not in seen])
        seen.update(new)
    return found
