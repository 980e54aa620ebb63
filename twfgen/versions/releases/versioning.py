"""Emits a project that has releases: the present design, and what old runs still need."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from twfgen.analysis.design import Deployment
from twfgen.analysis.program import Program
from twfgen.analysis.resolve.packages import unused_name
from twfgen.diagnostics import Diagnostics
from twfgen.emit import literals
from twfgen.emit.hosting import in_python
from twfgen.emit.imports import Origin
from twfgen.emit.names import Names
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.project.support import support_for
from twfgen.emit.python.dispatch import dropped_workflow_module
from twfgen.emit.release_facts import Arm, LiveVersion, ReleaseFacts
from twfgen.emit.transition import lowered
from twfgen.parser import syntax as s
from twfgen.project.disk.folder import Folder
from twfgen.project.merging.helper_names import name_holes
from twfgen.project.releases.freezing import FOLDER
from twfgen.project.releases.store import Release, module_path
from twfgen.settings import Settings
from twfgen.versions.diff.comparison import Comparison, described_after
from twfgen.versions.diff.description import key_of
from twfgen.versions.diff.outline import kind_of
from twfgen.versions.releases.compatibility import refuse_what_cannot_be_versioned
from twfgen.versions.releases.compiled import Compiled, handlers_of, home_of
from twfgen.versions.releases.lineage import Appearance, Lineage, Past, Present, trace
from twfgen.versions.releases.retention import Keeper


class Versioning:
    """Making one compares. `keep` then adds to the program, and `files` emits it."""

    def __init__(
        self,
        folder: Folder,
        releases: Sequence[Release],
        program: Program,
        settings: Settings,
        diagnostics: Diagnostics,
    ) -> None:
        self.program, self.settings = program, settings
        name_holes(program, folder, settings, self._released_helpers(releases))
        self.description = described_after([r.description for r in releases], program)
        self.pasts = [
            Past(each, Comparison(each.description, self.description, program))
            for each in releases
        ]
        self.designed = Compiled(Names(program, settings), folder)
        """The design alone, as it was before `keep`."""
        implemented, present = in_python(program.design), {}
        for each in program.design.workflows:
            if each in implemented:
                key = key_of(program, each)
                digests = self.designed.digests(each)
                present[key] = Present(each, self.description.workflows[key], digests)
        self.lineages = trace(self.pasts, self.description, present)
        refuse_what_cannot_be_versioned(
            program, self.pasts, self.lineages, settings, diagnostics
        )
        self._keeper = Keeper(program)
        self._relaying: set[str] = set()
        self._hosts: dict[Lineage, dict[Deployment, None]] = {}

    def _released_helpers(
        self, releases: Sequence[Release]
    ) -> dict[tuple[str, str], int]:
        names, top = Names(self.program, self.settings), f"{self.settings.package}."
        packages = {
            names.module(each, "helpers").removeprefix(top): each.name
            for each in self.program.design.packages
        }
        return {
            (packages[module], name): count
            for release in releases
            for frozen in release.workflows.values()
            for module, called in frozen.code.helpers.items()
            if module in packages
            for name, count in called.items()
        }

    @property
    def frozen(self) -> list[Appearance]:
        return [each for lineage in self.lineages for each in lineage.frozen]

    def needed_helpers(self) -> set[str]:
        return {
            f"{module_path(self.settings, module)}::{name}"
            for each in self.frozen
            for module, called in each.frozen.code.helpers.items()
            for name in called
        }

    def confirmed(self) -> list[Release]:
        """The releases, noting each workflow that this twfgen compiles as theirs did.

        A later change of its code is then known to come from the design.
        """
        tables = {past: dict(past.release.workflows) for past in self.pasts}
        for lineage in self.lineages:
            if lineage.present and lineage.appearances and not lineage.cause:
                past, key, frozen = lineage.appearances[-1]
                now = lineage.present.digests.compiler
                digests = frozen.digests._replace(compiler=now)
                tables[past][key] = frozen._replace(digests=digests)
        return [past.release._replace(workflows=tables[past]) for past in self.pasts]

    def keep(self) -> None:
        """Add to the program what the releases need. Every name is settled after this."""
        for past in reversed(self.pasts):
            frozen = [each for each in self.frozen if each.past is past]
            if frozen:
                self._keeper.keep_types(past.comparison)
            called = (key for each in frozen for key in each.description.activities)
            kept = self._keeper.keep_activities(past.release, past.comparison, called)
            self._keep_polling(past, kept)

    def _keep_polling(self, past: Past, activities: Mapping[str, s.Activity]) -> None:
        """Runs and their tasks stay on the queues that the release put them on."""
        lineages = {
            each.key: lineage
            for lineage in self.lineages
            for each in lineage.appearances
            if each.past is past
        }
        implemented = in_python(self.program.design)
        for old in past.release.description.workers:
            workflows = [lineages[each] for each in old.workflows if each in lineages]
            present = [activities.get(each) for each in old.activities]
            wanted = [each for each in present if each and each in implemented]
            if not old.in_python or not (workflows or wanted):
                continue
            worker = self._keeper.keep_worker(old, past.number)
            names = {each.name for each in worker.activities}
            worker.activities += tuple(
                each for each in wanted if each.name not in names
            )
            names = {each.name for each in worker.workflows}
            for lineage in workflows:
                modules = (m for x in lineage.frozen for m in x.frozen.code.modules)
                if any(each.startswith("detaching_") for each in modules):
                    self._relaying.add(worker.name)
                if lineage.name not in names:
                    self._hosts.setdefault(lineage, {})[worker] = None

    @cached_property
    def names(self) -> Names:
        return Names(self.program, self.settings)

    @cached_property
    def _homes(self) -> dict[Lineage, tuple[str, str]]:
        """Each workflow's module and class. A dropped one keeps its module if it can."""
        names = self.names
        homes = {
            each: (home_of(names, each.present[0]), names.class_of(each.present[0]))
            for each in self.lineages
            if each.present
        }
        taken = {module for module, _ in homes.values()}
        for lineage in self.lineages:
            if lineage.present is None:
                last = lineage.appearances[-1].frozen
                homes[lineage] = unused_name(last.home, taken), last.class_name
                taken.add(homes[lineage][0])
        return homes

    def notes(self) -> Iterator[str]:
        for lineage in self.lineages:
            if lineage.present is None:
                last = lineage.appearances[-1].past.number
                yield (
                    f"{lineage.name} has left the design, and stays registered until "
                    f"release {last} is retired."
                )
            elif lineage.cause:
                yield (
                    f"{lineage.name} is now version {lineage.version}, as "
                    f"{lineage.cause}. Open runs finish as they began."
                )
            yield from (f"{lineage.name}: {each}." for each in lineage.misses())
        if kept := [each.name for each in self._keeper.methods]:
            yield f"Kept for released versions: {', '.join(kept)}."

    def files(self, emit: Callable[[ReleaseFacts], Files]) -> Files:
        files, added = emit(self._facts()), {}
        for lineage, (module, class_name) in self._homes.items():
            if lineage.present is None:
                added[module] = dropped_workflow_module(
                    lowered(self.names).names,
                    lineage.name,
                    class_name,
                    self._arms(lineage),
                )
        for package in _packages_of(added):
            text = literals.docstring(["Workflows that only releases still have."])
            files.setdefault(
                module_path(self.settings, package), OutputFile(f"{text}\n")
            )
        if any(past.release.workflows for past in self.pasts):
            summary = "The code of every live release, frozen by twfgen."
            added[f"{FOLDER}.__init__"] = literals.docstring([summary]) + "\n"
        for module, text in added.items():
            files[module_path(self.settings, module)] = OutputFile(text)
        return dict(
            sorted((support_for(self.settings, added.values()) | files).items())
        )

    def _arms(self, lineage: Lineage) -> list[Arm]:
        arms = []
        if lineage.present:
            children = {x.name: x.marker for x in lineage.children if x.appearances}
            handlers = handlers_of(self.names, lineage.present.workflow)
            arms.append(Arm(lineage.version, lineage.marker, None, handlers, children))
        for _, _, each in lineage.frozen:
            module = f"{self.settings.package}.{FOLDER}.{each.code.module}"
            is_silent = each.is_unmarked and "update" in map(kind_of, each.handlers)
            origin = Origin(module, each.class_name)
            arms.append(
                Arm(
                    each.version,
                    each.marker,
                    origin,
                    each.handlers,
                    each.children,
                    is_silent,
                )
            )
        return arms

    def _renamed(self, activity: s.Activity, lines: Sequence[str]) -> list[str]:
        """Two releases may have given different activities one method name."""
        decorator, header, *body = lines
        parameters = header.partition("(")[2]
        return [decorator, f"async def {self.names.of(activity)}({parameters}", *body]

    def _facts(self) -> ReleaseFacts:
        kept: dict[str, list[Origin]] = {}
        for lineage, workers in self._hosts.items():
            module, name = self._homes[lineage]
            for worker in workers:
                origin = Origin(f"{self.settings.package}.{module}", name)
                kept.setdefault(worker.name, []).append(origin)
        present = {
            each.present.workflow: each for each in self.lineages if each.present
        }
        return ReleaseFacts(
            {
                key_of(self.program, w)
                for w, each in present.items()
                if each.is_released
            },
            kept,
            {
                key_of(self.program, workflow): [
                    LiveVersion(number, each.releases_of(number), each.query(number))
                    for number in each.markers
                ]
                for workflow, each in present.items()
            },
            {
                key_of(self.program, w): self._arms(each)
                for w, each in present.items()
                if each.appearances
            },
            {
                key_of(self.program, each): self._renamed(each, x)
                for each, x in self._keeper.methods.items()
            },
            self._relaying,
        )


def _packages_of(modules: Mapping[str, str]) -> Iterator[str]:
    """The `__init__` of each package that the modules lie in."""
    for parts in (module.split(".") for module in modules):
        for depth in range(1, len(parts)):
            yield ".".join([*parts[:depth], "__init__"])
