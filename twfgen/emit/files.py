"""Every file of a project, by path."""

from collections.abc import Sequence
from functools import partial

from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit.deployment import deployment_files
from twfgen.emit.harness import harness_files
from twfgen.emit.names import Names
from twfgen.emit.output import Files
from twfgen.emit.pages import page_files
from twfgen.emit.project_files import project_files
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.emit.support import support_files, support_packages
from twfgen.emit.transition import code_files
from twfgen.forking import meanwhile
from twfgen.settings import Settings


def emit_project(
    program: Program,
    settings: Settings,
    releases: ReleaseFacts = NO_RELEASES,
    notes: list[str] | None = None,
    diagnostics: Diagnostics | None = None,
) -> Files:
    """`notes` gains a line for each branch that no generated test reaches, and
    `diagnostics` a warning for each line that fails on the way to one."""
    names = Names(program, settings)
    with meanwhile(partial(_test_files, names)) as explored:
        files = code_files(names, releases)
        files |= deployment_files(names, releases)
        files |= support_files(names, (file.text for file in files.values()))
        files |= support_packages(files)
        files |= page_files(names, releases)
        files |= harness_files(settings)
        files |= project_files(program, settings)
        tests, remarks = explored()
    for each in remarks:
        if isinstance(each, Diagnostic) and diagnostics is not None:
            diagnostics.warning(each.at, each.code, each.message, each.remedy)
        elif isinstance(each, str) and notes is not None:
            notes.append(each)
    return dict(sorted((files | tests).items()))


def _test_files(names: Names) -> tuple[Files, Sequence[str | Diagnostic]]:
    # Imported here, so that the import too happens on the second core.
    from twfgen.emit.tests import test_files

    return test_files(names)
