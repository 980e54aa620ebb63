"""What to emit for a design and its releases."""

from collections.abc import Iterator

from twfgen.emit import literals
from twfgen.emit.imports import ImportSource
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.project.support import support_files
from twfgen.emit.python.dispatch import dropped_workflow_module
from twfgen.emit.release_facts import LiveVersion, ReleaseFacts, VersionArm
from twfgen.versions.diff.steps import kind_of
from twfgen.versions.releases.lineage import Lineage
from twfgen.versions.releases.manifest import FROZEN_FOLDER, module_path
from twfgen.versions.releases.retention import Retention, numbered_if_taken
from twfgen.versions.releases.versioning import Versioning


class VersionedProject:
    def __init__(self, versioning: Versioning) -> None:
        self._lineages, self._kept = versioning.lineages, Retention(versioning)
        self.code = self._kept.code()
        self._settings = self.code.names.settings
        self._present = [each for each in self._lineages if each.present]
        self._dropped = [each for each in self._lineages if not each.present]
        self._classes = {each: self.code.workflow(each.key) for each in self._present}
        for lineage in self._dropped:  # It keeps its module if it can.
            last = lineage.last.frozen.python
            taken = {each.module for each in self._classes.values()}
            module = numbered_if_taken(last.module, taken)
            self._classes[lineage] = last._replace(module=module)

    def notes(self) -> Iterator[str]:
        for lineage in self._present:
            if lineage.cause:
                yield (
                    f"{lineage.name} is now version {lineage.version}, as "
                    f"{lineage.cause}. Open runs finish as they began."
                )
            yield from (f"{lineage.name}: {each}." for each in lineage.misses())
        for lineage in self._dropped:
            yield (
                f"{lineage.name} has left the design, and stays registered until "
                f"release {lineage.last.release} is retired."
            )
        if kept := [key.rpartition(".")[2] for key in self._kept.methods]:
            yield f"Kept for released versions: {', '.join(kept)}."

    def facts(self) -> ReleaseFacts:
        return ReleaseFacts(
            released={each.key for each in self._present if each.is_released},
            kept_workflows={
                worker: [self._origin(*self._classes[each][:2]) for each in lineages]
                for worker, lineages in self._kept.hosted.items()
            },
            live_versions={x.key: list(_live_versions(x)) for x in self._present},
            arms={x.key: list(self._arms(x)) for x in self._present if x.appearances},
            kept_methods=dict(self._kept_methods()),
            detaching=self._kept.detaching,
            late_fields=self._kept.late,
        )

    def files(self) -> Files:
        """Those that the design itself does not give. Its own come before them."""
        modules, packages = {}, {}
        for lineage in self._dropped:
            module, class_name, _ = self._classes[lineage]
            modules[module] = dropped_workflow_module(
                self.code.names, lineage.name, class_name, list(self._arms(lineage))
            )
            while module := module.rpartition(".")[0]:
                packages[module] = "Workflows that only releases still have."
        if any(each.appearances for each in self._lineages):
            packages[FROZEN_FOLDER] = (
                "The code of every live release, frozen by twfgen."
            )
        for name, summary in packages.items():
            modules[f"{name}.__init__"] = OutputFile(
                literals.docstring([summary]) + "\n"
            )
        imported = (name for file in modules.values() for name in file.imports)
        files = {module_path(self._settings, x): file for x, file in modules.items()}
        return support_files(self._settings, imported) | files

    def _origin(self, module: str, name: str) -> ImportSource:
        return ImportSource(f"{self._settings.package}.{module}", name)

    def _arms(self, lineage: Lineage) -> Iterator[VersionArm]:
        if lineage.present:
            children = {x.name: x.marker for x in lineage.children if x.appearances}
            handlers = self._classes[lineage].handlers
            yield VersionArm(lineage.version, lineage.marker, None, handlers, children)
        for each in (appearance.frozen for appearance in lineage.frozen):
            _, class_name, handlers = each.python
            origin = self._origin(f"{FROZEN_FOLDER}.{each.code.module}", class_name)
            is_silent = each.is_unmarked and "update" in map(kind_of, handlers)
            yield VersionArm(
                each.version, each.marker, origin, handlers, each.children, is_silent
            )

    def _kept_methods(self) -> Iterator[tuple[str, list[str]]]:
        """Two releases may have given different activities one method name."""
        names = self.code.names
        for signature in (each.signature for each in names.system.activities):
            if method := self._kept.methods.get(signature.key):
                was, now = f"def {method.name}(", f"def {names.of(signature)}("
                yield signature.key, method.text.replace(was, now, 1).split("\n")


def _live_versions(lineage: Lineage) -> Iterator[LiveVersion]:
    for number in lineage.markers:
        releases = tuple(each.release for each in lineage.of_version(number))
        yield LiveVersion(number, releases, lineage.query(number))
