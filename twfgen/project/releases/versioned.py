"""The files of a design, with what the project's releases still need."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from twfgen import ir
from twfgen.diagnostics import Diagnostics
from twfgen.emit.python.names import Names
from twfgen.project.emitting import Emitting
from twfgen.project.merging.helper_names import names_in_use
from twfgen.project.overrides import using_overrides
from twfgen.project.plan import Generated
from twfgen.project.releases.reading import read_python
from twfgen.project.releases.snapshot import (
    SNAPSHOT,
    lowered,
    resolve_copy,
    snapshot_files,
)
from twfgen.project.releases.store import ReleaseStore
from twfgen.versions.diff.comparison import described_after
from twfgen.versions.releases.compatibility import report_incompatibilities
from twfgen.versions.releases.compiled import CompiledCode, released_functions
from twfgen.versions.releases.manifest import Release, module_path
from twfgen.versions.releases.versioned_project import VersionedProject
from twfgen.versions.releases.versioning import Versioning


def python_names(
    store: ReleaseStore,
    system: ir.System,
    releases: Sequence[Release],
    functions: Mapping[ir.Signature, str] | None = None,
) -> Names:
    """Each helper keeps the function, and the parameters, that are already in use."""
    plain, top = Names(system, store.settings), f"{store.settings.package}."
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
    return names_in_use(system, store.folder, store.settings, frozen, functions)


def compare_with(
    store: ReleaseStore,
    system: ir.System,
    releases: Sequence[Release],
    found: Diagnostics,
) -> Versioning:
    description = described_after([each.description for each in releases], system)
    names = python_names(store, system, releases)
    read = partial(read_python, store.folder)
    code = CompiledCode(names, description.late_fields, read)

    @cache
    def recompiled(number: int) -> CompiledCode | None:
        (release,) = (each for each in releases if each.number == number)
        top, faults = store.folder.shown(SNAPSHOT), Diagnostics()
        design = resolve_copy(top, release.design, store.settings, faults)
        if (old := lowered(design, faults, Diagnostics())) is None:
            return None
        functions = released_functions(old, release.helper_names)
        old_names = python_names(store, old, releases, functions)
        return CompiledCode(old_names, release.description.late_fields, read)

    with using_overrides(store.settings.templates, Diagnostics()):
        versioning = Versioning(releases, description, code, recompiled)
    report_incompatibilities(versioning, found)
    return versioning


def with_releases(
    versioning: Versioning, design: dict[str, str], emitting: Emitting
) -> Generated:
    project = VersionedProject(versioning)
    emitting.notes.extend(project.notes())
    names = project.code.names
    files = project.files() | emitting.files(names, project.facts())
    needed = {
        f"{module_path(names.settings, module)}::{name}"
        for each in versioning.frozen
        for module, called in each.frozen.code.helpers.items()
        for name in called
    }
    files = dict(sorted(files.items())) | snapshot_files(design)
    return Generated(files, list(versioning.comparisons), needed_helpers=needed)
