"""A design beside its releases: each workflow's version, and what old runs still need."""

from collections.abc import Iterator, Mapping, Sequence

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.imports import ImportSource
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.project.support import support_files
from twfgen.emit.python.dispatch import dropped_workflow_module
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import LiveVersion, ReleaseFacts, VersionArm
from twfgen.versions.diff.comparison import Comparison, described_after
from twfgen.versions.diff.steps import kind_of
from twfgen.versions.releases.compiled import CompiledCode, ReadFile
from twfgen.versions.releases.lineage import Appearance, Lineage, Past, Present, trace
from twfgen.versions.releases.manifest import FROZEN_FOLDER, Release, module_path
from twfgen.versions.releases.retention import Retention, numbered_if_taken


class Versioning:
    def __init__(
        self, releases: Sequence[Release], names: Names, read: ReadFile
    ) -> None:
        system = names.system
        self.description = described_after([r.description for r in releases], system)
        self.pasts = [
            Past(each, Comparison(each.description, self.description, system))
            for each in releases
        ]
        self.designed = CompiledCode(names, self.description.late_fields, read)
        """The design alone, without what the releases need."""
        keys = (each.signature.key for each in system.workflows if each.is_in_python)
        present = [
            Present(key, self.description.workflows[key], self.designed.digests(key))
            for key in keys
        ]
        self.lineages = trace(self.pasts, present)

    @property
    def frozen(self) -> list[Appearance]:
        return [each for lineage in self.lineages for each in lineage.frozen]

    def needed_helpers(self) -> set[str]:
        return {
            f"{module_path(self.designed.names.settings, module)}::{name}"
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


class VersionedProject:
    """What to emit for a design and its releases: `code.names`, `facts` and `files`."""

    def __init__(self, versioning: Versioning, read: ReadFile) -> None:
        self._lineages, designed = versioning.lineages, versioning.designed.names
        self._settings = designed.settings
        self._kept = Retention(designed.system, versioning.description.late_fields)
        self._detaching: set[str] = set()
        self._hosted: dict[str, dict[Lineage, None]] = {}
        """By worker, the workflows that the design no longer puts on it."""
        for past in reversed(versioning.pasts):
            frozen = [each for each in versioning.frozen if each.past is past]
            if frozen:
                self._kept.keep_types(past.comparison)
            called = (key for each in frozen for key in each.description.activities)
            activities = self._kept.keep_activities(
                past.release, past.comparison, called
            )
            self._keep_polling(past, activities)
        system = self._kept.system()
        helpers = zip(designed.system.helpers, system.helpers, strict=True)
        functions = {now.signature: designed.of(was.signature) for was, now in helpers}
        names = Names(system, self._settings, functions)
        self.code = CompiledCode(names, self._kept.late, read)
        self._homes = self._find_homes()

    def _keep_polling(
        self, past: Past, activities: Mapping[str, ir.ActivityDef]
    ) -> None:
        """Runs and their tasks stay on the queues that the release put them on."""
        lineages = {
            each.key: lineage
            for lineage in self._lineages
            for each in lineage.appearances
            if each.past is past
        }
        for old in past.release.description.workers:
            workflows = [lineages[each] for each in old.workflows if each in lineages]
            present = map(activities.get, old.activities)
            wanted = [each.signature for each in present if each and each.is_in_python]
            if not old.in_python or not (workflows or wanted):
                continue
            worker = self._kept.keep_worker(old, past.number, wanted)
            registered = {each.name for each in worker.workflows}
            for lineage in workflows:
                modules = (m for x in lineage.frozen for m in x.frozen.code.modules)
                if any(each.startswith("detaching_") for each in modules):
                    self._detaching.add(worker.name)
                if lineage.name not in registered:
                    self._hosted.setdefault(worker.name, {})[lineage] = None

    def _find_homes(self) -> dict[Lineage, tuple[str, str]]:
        """Each workflow's module and class. A dropped one keeps its module if it can."""
        keys = {each: each.present.key for each in self._lineages if each.present}
        code = self.code
        homes = {each: (code.home(k), code.class_name(k)) for each, k in keys.items()}
        for lineage in self._lineages:
            if lineage.present is None:
                last = lineage.appearances[-1].frozen
                taken = {module for module, _ in homes.values()}
                homes[lineage] = numbered_if_taken(last.home, taken), last.class_name
        return homes

    def notes(self) -> Iterator[str]:
        for lineage in self._lineages:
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
        if kept := [key.rpartition(".")[2] for key in self._kept.methods]:
            yield f"Kept for released versions: {', '.join(kept)}."

    def facts(self) -> ReleaseFacts:
        present = {each.present.key: each for each in self._lineages if each.present}
        return ReleaseFacts(
            released={key for key, each in present.items() if each.is_released},
            kept_workflows={
                worker: [self._origin(*self._homes[each]) for each in lineages]
                for worker, lineages in self._hosted.items()
            },
            live_versions={
                key: [
                    LiveVersion(number, each.releases_of(number), each.query(number))
                    for number in each.markers
                ]
                for key, each in present.items()
            },
            arms={key: self._arms(x) for key, x in present.items() if x.appearances},
            kept_methods=dict(self._kept_methods()),
            detaching=self._detaching,
            late_fields=self._kept.late,
        )

    def files(self) -> Files:
        """Those that the design itself does not give. Its own come before them."""
        modules = {}
        for lineage, (module, class_name) in self._homes.items():
            if lineage.present is None:
                modules[module] = dropped_workflow_module(
                    self.code.names, lineage.name, class_name, self._arms(lineage)
                )
                summary = "Workflows that only releases still have."
                while module := module.rpartition(".")[0]:
                    modules[f"{module}.__init__"] = OutputFile(
                        literals.docstring([summary]) + "\n"
                    )
        if any(each.appearances for each in self._lineages):
            summary = "The code of every live release, frozen by twfgen."
            modules[f"{FROZEN_FOLDER}.__init__"] = OutputFile(
                literals.docstring([summary]) + "\n"
            )
        imported = (name for file in modules.values() for name in file.imports)
        return support_files(self._settings, imported) | {
            module_path(self._settings, module): file
            for module, file in modules.items()
        }

    def _origin(self, module: str, name: str) -> ImportSource:
        return ImportSource(f"{self._settings.package}.{module}", name)

    def _arms(self, lineage: Lineage) -> list[VersionArm]:
        arms = []
        if lineage.present:
            children = {x.name: x.marker for x in lineage.children if x.appearances}
            handlers = self.code.handlers(lineage.present.key)
            arms.append(
                VersionArm(lineage.version, lineage.marker, None, handlers, children)
            )
        for _, _, each in lineage.frozen:
            origin = self._origin(
                f"{FROZEN_FOLDER}.{each.code.module}", each.class_name
            )
            is_silent = each.is_unmarked and "update" in map(kind_of, each.handlers)
            tables = each.handlers, each.children
            arms.append(
                VersionArm(each.version, each.marker, origin, *tables, is_silent)
            )
        return arms

    def _kept_methods(self) -> Iterator[tuple[str, list[str]]]:
        """Two releases may have given different activities one method name."""
        names = self.code.names
        for signature in (each.signature for each in names.system.activities):
            if method := self._kept.methods.get(signature.key):
                was, now = f"def {method.name}(", f"def {names.of(signature)}("
                yield signature.key, method.text.replace(was, now, 1).split("\n")
