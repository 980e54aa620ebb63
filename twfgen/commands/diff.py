"""`twfgen diff`."""

import os

from twfgen.commands.running import AnyPath, command
from twfgen.project.releases.diff import compare
from twfgen.versions.diff.report import Difference


def diff(old: AnyPath | None = None, new: AnyPath | None = None) -> Difference:
    """Say what a change of design does to running workflows.

    Each is a file, a folder or a git revision. `new` defaults to the design of the
    project around the current folder, and `old` to that project's last release.
    """
    difference = Difference()
    with command() as (result, diagnostics):
        specs = [None if each is None else os.fspath(each) for each in (old, new)]
        difference.verdicts = compare(specs[0], specs[1], diagnostics)
    difference.diagnostics, difference.sources = result.diagnostics, result.sources
    return difference
