"""Runs the emitters, with the user's templates, and passes on what they remark."""

from collections.abc import Callable
from typing import NamedTuple

from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit.files import emit_project
from twfgen.emit.output import Files
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import ReleaseFacts
from twfgen.project.overrides import using_overrides


class Emitting(NamedTuple):
    diagnostics: Diagnostics
    """Gains a warning for each line that fails on the way to a branch."""
    notes: list[str]
    """Gains a line for each branch that no generated test reaches."""
    on_ready: Callable[[Files], None]
    """Is given files as soon as they are made."""
    tests: Files | None = None
    """Those of the same design, if they have been made already."""

    def files(self, names: Names, facts: ReleaseFacts) -> Files:
        with using_overrides(names.settings.templates, self.diagnostics):
            files, remarks = emit_project(names, facts, self.tests, self.on_ready)
        for each in remarks:
            if isinstance(each, Diagnostic):
                self.diagnostics.warning(each.at, each.code, each.message, each.remedy)
            else:
                self.notes.append(each)
        return files
