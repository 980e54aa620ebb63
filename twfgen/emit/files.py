"""Every file of a project, by path."""

from collections.abc import Mapping

from twfgen import ir
from twfgen.diagnostics import Diagnostic
from twfgen.emit.docs.pages import page_files
from twfgen.emit.output import Files
from twfgen.emit.placement import Hosts
from twfgen.emit.project.client import client_files
from twfgen.emit.project.entry_points import entry_point_files
from twfgen.emit.project.root_files import root_files
from twfgen.emit.project.support import with_support
from twfgen.emit.project.workers import worker_files
from twfgen.emit.python.files import code_files
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.emit.tests.harness import harness_files
from twfgen.emit.tests.modules import test_files
from twfgen.settings import Settings


def emit_project(
    system: ir.System,
    settings: Settings,
    releases: ReleaseFacts = NO_RELEASES,
    helper_names: Mapping[ir.Signature, str] = {},
) -> tuple[Files, list[str | Diagnostic]]:
    """The files, and the remarks of `test_files` on what their tests met.

    `helper_names` are those that a release, or the user's own code, has fixed.
    """
    names, hosts = Names(system, settings, helper_names), Hosts(system)
    files = code_files(names, releases)
    files |= worker_files(names, releases)
    files |= client_files(names, hosts)
    files |= entry_point_files(names, hosts)
    files |= page_files(names, hosts, releases)
    tests, remarks = test_files(names)
    files |= tests | harness_files(settings)
    files |= root_files(settings)
    return dict(sorted(with_support(settings, files).items())), remarks
