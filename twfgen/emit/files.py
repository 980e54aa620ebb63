"""Every file of a project, by path."""

from collections.abc import Callable

from twfgen.diagnostics import Diagnostic
from twfgen.emit.docs.pages import page_files
from twfgen.emit.output import Files
from twfgen.emit.placement import Hosts
from twfgen.emit.project.client import client_modules
from twfgen.emit.project.entry_points import app_module, main_module
from twfgen.emit.project.root_files import root_files
from twfgen.emit.project.support import with_support
from twfgen.emit.project.workers import signatures_module, workers_module
from twfgen.emit.python.files import code_files
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import ReleaseFacts
from twfgen.emit.tests.harness import harness_files
from twfgen.emit.tests.modules import test_files


def emit_project(
    names: Names,
    releases: ReleaseFacts,
    tests: Files | None,
    on_ready: Callable[[Files], None],
) -> tuple[Files, list[str | Diagnostic]]:
    """The files, and the remarks of `test_files` on what their tests met.

    `tests` are those of the same design, if they have been made already. `on_ready`
    is given most of the Python early, so that formatting can overlap with the rest.
    """
    hosts, settings = Hosts(names.system), names.settings
    files = code_files(names, releases)
    modules = {
        names.module(None, "workers"): workers_module(names, hosts, releases),
        names.module(None, "__main__"): main_module(names, hosts),
        names.module(None, "app"): app_module(names, hosts),
        **dict(client_modules(names, hosts)),
    }
    for package, hosted in hosts.python_activities.items():
        modules[names.module(package, "_signatures")] = signatures_module(names, hosted)
    files |= {names.path(module): file for module, file in modules.items()}
    on_ready(files)
    tests, remarks = test_files(names) if tests is None else (tests, [])
    on_ready(tests)
    files |= page_files(names, hosts, releases)
    files = tests | files | harness_files(settings) | root_files(settings)
    return dict(sorted(with_support(settings, files).items())), remarks
