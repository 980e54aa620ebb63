"""The files of a design, with what the project's releases still need."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from twfgen import ir
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit.files import emit_project
from twfgen.emit.output import Files
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change
from twfgen.project.merging.helper_names import names_in_use
from twfgen.project.overrides import using_overrides
from twfgen.project.plan import Generated
from twfgen.project.releases import format_1, store
from twfgen.project.releases.snapshot import copy_of, snapshot_files
from twfgen.settings import Settings
from twfgen.versions.releases.compatibility import report_incompatibilities
from twfgen.versions.releases.manifest import Release
from twfgen.versions.releases.versioning import VersionedProject, Versioning


def generate(
    folder: Folder,
    system: ir.System,
    settings: Settings,
    diagnostics: Diagnostics,
    notes: list[str],
) -> Generated:
    snapshot = snapshot_files(copy_of(system.files, diagnostics.sources))
    releases, migration = load_releases(folder, settings)
    if not releases:
        names = python_names(folder, system, settings, [])
        return Generated(_emit(names, NO_RELEASES, diagnostics, notes) | snapshot)
    versioning = compare_with(folder, system, settings, releases, diagnostics)
    if diagnostics.has_errors:
        return Generated({})
    confirmed = store.changes_to(folder, settings, releases, versioning.confirmed(), {})
    return Generated(
        versioned_files(folder, versioning, diagnostics, notes) | snapshot,
        [each.number for each in releases],
        migration or confirmed,
        versioning.needed_helpers(),
    )


def load_releases(
    folder: Folder, settings: Settings
) -> tuple[list[Release], list[Change]]:
    """Oldest first, and the changes that bring the store to the present format."""
    current: list[Release] = []
    migrated: list[Release] = []
    migration = format_1.Migration(folder, settings)
    for number in store.release_numbers(folder):
        manifest = store.read_manifest(folder, number)
        if manifest["format"] == store.FORMAT:
            current.append(store.from_manifest(folder, number, manifest))
        else:
            migrated.append(migration.release(number, manifest, [*current, *migrated]))
    store.require_code(folder, settings, current)
    releases = sorted([*current, *migrated], key=lambda each: each.number)
    changes = store.changes_to(folder, settings, current, releases, migration.texts)
    return releases, changes + migration.removals


def python_names(
    folder: Folder,
    system: ir.System,
    settings: Settings,
    releases: Sequence[Release],
    functions: Mapping[ir.Signature, str] | None = None,
) -> Names:
    """Each helper keeps the function, and the parameters, that are already in use."""
    plain, top = Names(system, settings), f"{settings.package}."
    packages = {
        plain.module(each.name, "helpers").removeprefix(top): each.name
        for each in system.packages
    }
    frozen = {
        (packages[module], name): count
        for release in releases
        for workflow in release.workflows.values()
        for module, called in workflow.code.helpers.items()
        if module in packages
        for name, count in called.items()
    }
    return names_in_use(system, folder, settings, frozen, functions)


def compare_with(
    folder: Folder,
    system: ir.System,
    settings: Settings,
    releases: Sequence[Release],
    diagnostics: Diagnostics,
) -> Versioning:
    names = python_names(folder, system, settings, releases)
    with _templates(settings, Diagnostics()):
        versioning = Versioning(releases, names, partial(store.read_python, folder))
    report_incompatibilities(versioning, diagnostics)
    return versioning


def versioned_files(
    folder: Folder, versioning: Versioning, diagnostics: Diagnostics, notes: list[str]
) -> Files:
    project = VersionedProject(versioning, partial(store.read_python, folder))
    notes += project.notes()
    files = _emit(project.code.names, project.facts(), diagnostics, notes)
    return dict(sorted((project.files() | files).items()))


def _templates(
    settings: Settings, diagnostics: Diagnostics
) -> AbstractContextManager[None]:
    overrides = settings.templates
    return using_overrides(overrides, diagnostics) if overrides else nullcontext()


def _emit(
    names: Names, facts: ReleaseFacts, diagnostics: Diagnostics, notes: list[str]
) -> Files:
    """`notes` gains a line for each branch that no generated test reaches, and
    `diagnostics` a warning for each line that fails on the way to one."""
    system, settings = names.system, names.settings
    functions = {each.signature: names.of(each.signature) for each in system.helpers}
    with _templates(settings, diagnostics):
        files, remarks = emit_project(system, settings, facts, functions)
    for each in remarks:
        if isinstance(each, Diagnostic):
            diagnostics.warning(each.at, each.code, each.message, each.remedy)
        else:
            notes.append(each)
    return files
