"""What a project should hold for a design."""

from twfgen.analysis.program import Program
from twfgen.emit.release_facts import NO_RELEASES
from twfgen.ir.lowering.system import lower
from twfgen.project.disk.folder import Folder
from twfgen.project.emitting import Emitting
from twfgen.project.merging.displaced_helpers import report_displaced_helpers
from twfgen.project.merging.helper_names import names_in_use
from twfgen.project.merging.narrowed_models import report_narrowed_models
from twfgen.project.merging.user_code import UserCode
from twfgen.project.plan import Generated
from twfgen.project.releases.numbers import release_numbers
from twfgen.project.releases.snapshot import copy_of, snapshot_files
from twfgen.scenarios.const_check import check_constants
from twfgen.settings import Settings


def generate(
    folder: Folder, program: Program, settings: Settings, emitting: Emitting
) -> Generated:
    system, diagnostics = lower(program), emitting.diagnostics
    design, versioning = copy_of(system.files, diagnostics.sources), None
    if release_numbers(folder):
        # These bring in all of `versions/`, which would slow every other run's start.
        from twfgen.project.releases.store import ReleaseStore
        from twfgen.project.releases.versioned import compare_with, with_releases

        store = ReleaseStore(folder, settings)
        versioning = compare_with(store, system, store.releases, diagnostics)
        names = versioning.code.names
    else:
        names = names_in_use(system, folder, settings, {})
    code = UserCode(folder, settings, folder.read_lock(settings.package_dir))
    check_constants(system, diagnostics)
    report_displaced_helpers(program, names, code, diagnostics)
    if diagnostics.has_errors:
        return Generated({})
    report_narrowed_models(names, code, diagnostics)
    if versioning is None:
        return Generated(emitting.files(names, NO_RELEASES) | snapshot_files(design))
    generated = with_releases(versioning, design, emitting)
    return generated._replace(to_store=store.changes_to(store.releases, {}))
