"""Follows each workflow through the releases, and decides its present version."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.files import code_files
from twfgen.emit.names import Names
from twfgen.emit.output import Files
from twfgen.emit.support import support_files
from twfgen.node import node
from twfgen.parser import syntax as s
from twfgen.settings import Settings
from twfgen.versions.behaviour import uses_of
from twfgen.versions.comparison import Comparison, key_of
from twfgen.versions.findings import Effect, Finding
from twfgen.versions.freezing import Modules, marker
from twfgen.versions.keeping import hole_key
from twfgen.versions.store import Frozen, Release


def modules_in(files: Files, settings: Settings) -> Modules:
    def read(module: str) -> str | None:
        file = files.get(module_path(settings, module))
        return file.text if file else None

    return Modules(settings.package, read)


def module_path(settings: Settings, module: str) -> str:
    return f"{settings.source_dir}/{settings.package}/{module.replace('.', '/')}.py"


class Past:
    """A live release, beside the present design."""

    def __init__(
        self,
        release: Release,
        program: Program,
        design: Mapping[str, str],
        settings: Settings,
    ) -> None:
        self.release, self.number, self._settings = release, release.number, settings
        self.program = release.program
        self.comparison = Comparison(self.program, program, release.design == design)
        stored = set(release.modules)
        self.modules = Modules(
            release.settings.package,
            lambda module: release.python(module) if module in stored else None,
        )
        self._is_same: dict[str, bool] = {}

    @cached_property
    def names(self) -> Names:
        for hole in self.program.holes:
            hole.python_name = self.release.helpers.get(
                hole_key(self.program, hole), ""
            )
        return Names(self.program, self.release.settings)

    @cached_property
    def _recompiled(self) -> Modules:
        files = code_files(self.names)
        files |= support_files(self.names, (file.text for file in files.values()))
        return modules_in(files, self.release.settings)

    def compiles_as_frozen(self, module: str) -> bool:
        """Whether this twfgen makes of the release's design what the one before did."""
        for each in self.modules.closure([module]):
            if each not in self._is_same:
                path = module_path(self._settings, each)
                is_theirs = self._settings.is_taken_over(path)
                self._is_same[each] = is_theirs or self.modules.same_code(
                    self._recompiled, each
                )
            if not self._is_same[each]:
                return False
        return True


class Appearance(NamedTuple):
    past: Past
    workflow: s.Workflow
    frozen: Frozen


@node
class Lineage:
    """One workflow in each live release that has it, oldest first, and as it is now."""

    name: str
    present: s.Workflow | None
    appearances: list[Appearance] = field(default_factory=list)
    version: int = 1
    is_released: bool = False
    is_recompiled: bool = False
    """Its version is new only because twfgen is."""

    @property
    def earlier(self) -> dict[int, Appearance]:
        """The other versions that are left, each as its last release has it."""
        latest = {each.frozen.version: each for each in self.appearances}
        latest.pop(self.version, None)
        return latest

    @property
    def frozen(self) -> list[Appearance]:
        """Those whose code the project needs."""
        last = [] if self.present else self.appearances[-1:]
        return [*self.earlier.values(), *last]

    def releases_of(self, version: int) -> tuple[int, ...]:
        return tuple(
            each.past.number
            for each in self.appearances
            if each.frozen.version == version
        )

    def query(self, version: int) -> str:
        """The visibility query that finds the open runs of one version."""
        clauses = [f"WorkflowType = '{self.name}'", "ExecutionStatus = 'Running'"]
        later = [f"'{marker(self.name, n)}'" for n in range(2, self.version + 1)]
        if version > 1:
            clauses.append(f"TemporalChangeVersion = {later[version - 2]}")
        elif later:
            none_of = f"TemporalChangeVersion NOT IN ({', '.join(later)})"
            clauses.append(f"(TemporalChangeVersion IS NULL OR {none_of})")
        return " AND ".join(clauses)


def trace(pasts: Sequence[Past], implemented: Sequence[s.Workflow]) -> list[Lineage]:
    lineages: dict[s.Workflow | str, Lineage] = {
        each: Lineage(each.name, each) for each in implemented
    }
    for past in pasts:
        for workflow in past.program.design.workflows:
            key = key_of(past.program, workflow)
            if frozen := past.release.workflows.get(key):
                present = past.comparison.workflows.get(workflow)
                lineage = lineages.get(present or key) or lineages.setdefault(
                    key, Lineage(workflow.name, None)
                )
                lineage.appearances.append(Appearance(past, workflow, frozen))
    for lineage in lineages.values():
        if lineage.appearances:
            _decide(lineage)
    return list(lineages.values())


def _decide(lineage: Lineage) -> None:
    past, workflow, (version, module, _) = lineage.appearances[-1]
    lineage.version = version
    if lineage.present is None:
        lineage.is_released = True
    elif any(
        each.past.comparison.needs_version(each.workflow)
        for each in lineage.appearances
        if each.frozen.version == version
    ):
        lineage.version += 1
    elif not past.compiles_as_frozen(module):
        lineage.version += 1
        lineage.is_recompiled = True
    else:
        lineage.is_released = not past.comparison.steps(workflow)


def refuse_what_cannot_be_versioned(
    pasts: Sequence[Past],
    lineages: Sequence[Lineage],
    settings: Settings,
    diagnostics: Diagnostics,
) -> None:
    reported: set[str] = set()
    for past in reversed(pasts):
        for finding, at in _payload_findings(past, lineages, settings):
            if finding.message in reported:
                continue
            reported.add(finding.message)
            message = f"since release {past.number}, {finding.message}"
            if finding.effect is Effect.BREAKS_PAYLOADS:
                remedy = finding.remedy or (
                    "payloads cannot be versioned: give the changed definition a new name"
                )
                diagnostics.error(at, "SIGNATURE_CHANGED", message, remedy)
            elif past is pasts[-1]:
                diagnostics.warning(at, "TYPE_NARROWED", message, finding.remedy)


def _payload_findings(
    past: Past, lineages: Sequence[Lineage], settings: Settings
) -> Iterator[tuple[Finding, Position]]:
    comparison = past.comparison
    place = _finder(comparison.new)
    for findings in comparison.signatures.values():
        yield from ((finding, finding.new[0].at) for finding in findings)
    for name, findings in comparison.types.faults.items():
        yield from ((finding, place(name)) for finding in findings)
    services = past.program.design.services
    gone = {o for each in services for o in each.operations} - {*comparison.operations}
    callers = [each for lineage in lineages for each in lineage.frozen if gone]
    for _, workflow, _ in (each for each in callers if each.past is past):
        for callee in uses_of(past.program, workflow).callees:
            if callee in gone:
                message = (
                    f"operation `{callee.name}` is gone; `{workflow.name}` calls it"
                )
                remedy = f"keep it until release {past.number} is retired"
                yield Finding(Effect.BREAKS_PAYLOADS, message, remedy=remedy), place("")
    if settings.durations != past.release.settings.durations and any(
        "duration" in str(each) for each in past.program.types.values()
    ):
        message = (
            "the `durations` setting has changed, and with it how durations travel"
        )
        remedy = f'keep durations = "{past.release.settings.durations}"'
        yield Finding(Effect.BREAKS_PAYLOADS, message, remedy=remedy), place("")


def _finder(program: Program) -> Callable[[str], Position]:
    """Types have no declaration, so one is reported where it is first mentioned."""
    routines = [*program.design.workflows, *program.design.activities]

    def place(name: str) -> Position:
        mentions = (
            each.at
            for each, type_ in program.types.items()
            if name
            and isinstance(each, (s.Parameter, s.Expression))
            and type_.name == name
        )
        return min(mentions, default=routines[0].at if routines else Position("", 1, 1))

    return place
