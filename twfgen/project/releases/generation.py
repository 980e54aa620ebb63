"""The files of a design, with what the project's releases still need."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from twfgen import ir
from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit.files import emit_project
from twfgen.emit.output import Files
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.ir.lowering.system import lower
from twfgen.project.disk.folder import Folder
from twfgen.project.merging.displaced_helpers import report_displaced_helpers
from twfgen.project.merging.helper_names import names_in_use
from twfgen.project.merging.narrowed_models import report_narrowed_models
from twfgen.project.merging.user_code import UserCode
from twfgen.project.overrides import using_overrides
from twfgen.project.plan import Generated
from twfgen.project.releases.reading import read_python
from twfgen.project.releases.snapshot import (
    SNAPSHOT,
    copy_of,
    lowered,
    resolve_copy,
    snapshot_files,
)
from twfgen.project.releases.store import ReleaseStore
from twfgen.scenarios.const_check import check_constants
from twfgen.settings import Settings
from twfgen.versions.diff.comparison import described_after
from twfgen.versions.releases.compatibility import report_incompatibilities
from twfgen.versions.releases.compiled import CompiledCode, released_functions
from twfgen.versions.releases.manifest import Release, module_path
from twfgen.versions.releases.versioned_project import VersionedProject
from twfgen.versions.releases.versioning import Versioning


def generate(
    folder: Folder,
    program: Program,
    settings: Settings,
    diagnostics: Diagnostics,
    notes: list[str],
) -> Generated:
    system, store = lower(program), ReleaseStore(folder, settings)
    design = copy_of(system.files, diagnostics.sources)
    versioning = None
    if store.releases:
        versioning = compare_with(store, system, store.releases, diagnostics)
    names = versioning.code.names if versioning else python_names(store, system, [])
    code = UserCode(folder, settings, folder.read_lock(settings.package_dir))
    check_constants(system, diagnostics)
    report_displaced_helpers(program, names, code, diagnostics)
    if diagnostics.has_errors:
        return Generated({})
    report_narrowed_models(names, code, diagnostics)
    if versioning is None:
        files = _emit(names, NO_RELEASES, diagnostics, notes)
        return Generated(files | snapshot_files(design))
    generated = with_releases(versioning, design, diagnostics, notes)
    return generated._replace(to_store=store.changes_to(store.releases, {}))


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
    versioning: Versioning,
    design: dict[str, str],
    found: Diagnostics,
    notes: list[str],
    tests: Files | None = None,
) -> Generated:
    project = VersionedProject(versioning)
    notes += project.notes()
    names = project.code.names
    files = project.files() | _emit(names, project.facts(), found, notes, tests)
    needed = {
        f"{module_path(names.settings, module)}::{name}"
        for each in versioning.frozen
        for module, called in each.frozen.code.helpers.items()
        for name in called
    }
    files = dict(sorted(files.items())) | snapshot_files(design)
    return Generated(files, list(versioning.comparisons), needed_helpers=needed)


def _emit(
    names: Names,
    facts: ReleaseFacts,
    diagnostics: Diagnostics,
    notes: list[str],
    tests: Files | None = None,
) -> Files:
    """`notes` gains a line for each branch that no generated test reaches, and
    `diagnostics` a warning for each line that fails on the way to one."""
    with using_overrides(names.settings.templates, diagnostics):
        files, remarks = emit_project(names, facts, tests)
    for each in remarks:
        if isinstance(each, Diagnostic):
            diagnostics.warning(each.at, each.code, each.message, each.remedy)
        else:
            notes.append(each)
    return files
