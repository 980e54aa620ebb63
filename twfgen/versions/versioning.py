"""Emits a project that has releases: the present design, and what old runs still need."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from twfgen.analysis.design import Deployment
from twfgen.analysis.packages import unused_name
from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics
from twfgen.emit import literals
from twfgen.emit.hosting import in_python
from twfgen.emit.imports import Origin
from twfgen.emit.names import Names
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.release_facts import LiveVersion, ReleaseFacts
from twfgen.emit.support import support_files
from twfgen.parser import syntax as s
from twfgen.settings import Settings
from twfgen.versions import freezing
from twfgen.versions.behaviour import uses_of
from twfgen.versions.comparison import key_of
from twfgen.versions.keeping import Keeper, hole_key
from twfgen.versions.lineage import (
    Appearance,
    Lineage,
    Past,
    module_path,
    refuse_what_cannot_be_versioned,
    trace,
)
from twfgen.versions.store import Frozen, Release


class Versioning:
    """Making one only compares. `files` then adds to the program, and emits it."""

    def __init__(
        self,
        releases: Sequence[Release],
        program: Program,
        design: Mapping[str, str],
        settings: Settings,
        diagnostics: Diagnostics,
    ) -> None:
        self.program, self.settings = program, settings
        self.pasts = [Past(release, program, design, settings) for release in releases]
        implemented = in_python(program.design)
        workflows = [each for each in program.design.workflows if each in implemented]
        self.lineages = trace(self.pasts, workflows)
        refuse_what_cannot_be_versioned(
            self.pasts, self.lineages, settings, diagnostics
        )
        self._own_holes = list(program.holes)
        self._own_activities = set(program.design.activities)
        self._renamed: dict[Past, dict[str, str]] = {}
        self._hosts: dict[Lineage, dict[Deployment, None]] = {}

    def keep(self) -> None:
        """Add to the program what the releases need. Every name is settled after this."""
        keeper = Keeper(self.program)
        for past in reversed(self.pasts):
            keeper.name_holes(past.release.helpers)
        for past in reversed(self.pasts):
            frozen = [
                e for each in self.lineages for e in each.frozen if e.past is past
            ]
            uses = [uses_of(past.program, each.workflow) for each in frozen]
            if frozen:
                self._renamed[past] = keeper.keep_types(past.comparison)
            holes = (hole for each in uses for hole in each.holes)
            keeper.keep_holes(past.program, holes, past.release.helpers)
            callees = (callee for each in uses for callee in each.callees)
            self._keep_polling(
                past, keeper, keeper.keep_activities(past.comparison, callees)
            )

    def _keep_polling(
        self, past: Past, keeper: Keeper, activities: dict[s.Activity, s.Activity]
    ) -> None:
        """Runs and their tasks stay on the queues that the release put them on."""
        lineages = {
            each.workflow: lineage
            for lineage in self.lineages
            for each in lineage.appearances
            if each.past is past
        }
        implemented = in_python(self.program.design)
        for old in past.program.design.deployments:
            workflows = [lineages[each] for each in old.workflows if each in lineages]
            present = [activities.get(each) for each in old.activities]
            wanted = [each for each in present if each and each in implemented]
            if not old.in_python or not (workflows or wanted):
                continue
            worker = keeper.keep_worker(old, past.number)
            names = {each.name for each in worker.activities}
            worker.activities += tuple(
                each for each in wanted if each.name not in names
            )
            names = {each.name for each in worker.workflows}
            for lineage in workflows:
                if lineage.name not in names:
                    self._hosts.setdefault(lineage, {})[worker] = None

    @cached_property
    def names(self) -> Names:
        return Names(self.program, self.settings)

    @cached_property
    def _homes(self) -> dict[Lineage, Frozen]:
        """Where each workflow's class is. A dropped one keeps its module if it can."""
        homes, prefix = {}, f"{self.settings.package}."
        for lineage in self.lineages:
            if workflow := lineage.present:
                module = self.names.workflow_module(workflow).removeprefix(prefix)
                homes[lineage] = Frozen(
                    lineage.version, module, self.names.class_of(workflow)
                )
        taken = {each.module for each in homes.values()}
        for lineage in self.lineages:
            if lineage.present is None:
                last = lineage.appearances[-1].frozen
                homes[lineage] = last._replace(module=unused_name(last.module, taken))
                taken.add(homes[lineage].module)
        return homes

    def present(self) -> tuple[dict[str, Frozen], dict[str, str]]:
        """The workflows and the helpers of the present design, as a release lists them."""
        workflows = {
            key_of(self.program, lineage.present): home
            for lineage, home in self._homes.items()
            if lineage.present
        }
        holes = {hole_key(self.program, h): self.names.of(h) for h in self._own_holes}
        return workflows, holes

    def kept_activities(self) -> list[str]:
        every = self.program.design.activities
        return [each.name for each in every if each not in self._own_activities]

    def notes(self) -> list[str]:
        notes = []
        for lineage in self.lineages:
            if lineage.present is None:
                last = lineage.appearances[-1].past.number
                notes.append(
                    f"{lineage.name} has left the design, and stays registered until "
                    f"release {last} is retired."
                )
            elif lineage.appearances and not lineage.releases_of(lineage.version):
                why = "this twfgen compiles it differently"
                notes.append(
                    f"{lineage.name} is now version {lineage.version}, as "
                    f"{why if lineage.is_recompiled else 'its design has changed'}. "
                    "Open runs finish as they began."
                )
        if kept := self.kept_activities():
            notes.append(f"Kept for released versions: {', '.join(kept)}.")
        return notes

    def files(self, emit: Callable[[ReleaseFacts], Files]) -> Files:
        files = emit(self._facts())
        added: dict[str, str] = {}
        for lineage, home in self._homes.items():
            path = module_path(self.settings, home.module)
            if lineage.present is None:
                last = lineage.appearances[-1]
                self._freeze(last, added, with_itself=False)
                text = self._frozen_text(last.past, last.frozen.module)
            else:
                text = files[path].text
            if lineage.version > 1:
                earlier = {
                    n: self._freeze(e, added) for n, e in lineage.earlier.items()
                }
                gate = freezing.Gate(lineage.name, lineage.version, earlier)
                text = freezing.gated(text, self.settings.package, gate)
            if lineage.version > 1 or lineage.present is None:
                added[home.module] = text
        for module in freezing.package_modules(added, added):
            summary = "Released workflows, frozen by twfgen."
            text = literals.docstring([summary]) + "\n"
            files.setdefault(module_path(self.settings, module), OutputFile(text))
        for module, text in added.items():
            files[module_path(self.settings, module)] = OutputFile(text)
        return dict(sorted((support_files(self.names, added.values()) | files).items()))

    def _facts(self) -> ReleaseFacts:
        kept: dict[str, list[Origin]] = {}
        for lineage, workers in self._hosts.items():
            _, module, name = self._homes[lineage]
            for worker in workers:
                origin = Origin(f"{self.settings.package}.{module}", name)
                kept.setdefault(worker.name, []).append(origin)
        live = {
            lineage.present: [
                LiveVersion(number, lineage.releases_of(number), lineage.query(number))
                for number in sorted([*lineage.earlier, lineage.version])
            ]
            for lineage in self.lineages
            if lineage.present
        }
        released = [e.present for e in self.lineages if e.present and e.is_released]
        return ReleaseFacts(released, kept, live)

    def _freeze(
        self, appearance: Appearance, added: dict[str, str], with_itself: bool = True
    ) -> Origin:
        past, _, (_, module, name) = appearance
        home = f"releases.release_{past.number}"
        for each in past.modules.closure([module]):
            if f"{home}.{each}" not in added and (with_itself or each != module):
                added[f"{home}.{each}"] = self._frozen_text(past, each)
        return Origin(f"{self.settings.package}.{home}.{module}", name)

    @cached_property
    def _models(self) -> dict[Past, dict[str, Origin]]:
        """Where each release's models are now."""
        names = self.names
        return {
            past: {
                past.names.model(name): names.origins[
                    names.model(renamed.get(name, name))
                ]
                for name in past.program.named
            }
            for past, renamed in self._renamed.items()
        }

    def _frozen_text(self, past: Past, module: str) -> str:
        package = self.settings.package
        home = f"{package}.releases.release_{past.number}"
        text = past.modules.relocated(module, package, home, self._models[past])
        return freezing.as_frozen(text, past.number)
