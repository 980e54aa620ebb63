"""Serves the callers that still hold a Program. It goes when none does."""

from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit import names as old
from twfgen.emit.files import emit_project
from twfgen.emit.output import Files
from twfgen.emit.python import files
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.emit.tests.modules import test_files
from twfgen.ir.lowering.system import lower
from twfgen.settings import Settings


def lowered(names: old.Names) -> Calls:
    program = names.program
    system, package_of = lower(program), program.design.package_of
    holes = [
        h
        for p in program.design.packages
        for h in program.holes
        if package_of[h.owner] is p
    ]
    fixed = {
        helper.signature: hole.python_name
        for helper, hole in zip(system.helpers, holes, strict=True)
        if hole.python_name
    }
    late = {(named.name, key) for named in program.named.values() for key in named.late}
    return Calls(Names(system, names.settings, fixed), late)


def code_files(names: old.Names, releases: ReleaseFacts = NO_RELEASES) -> Files:
    calls = lowered(names)
    return files.code_files(calls.names, releases._replace(late_fields=calls.late))


def emit_program(
    program: Program,
    settings: Settings,
    releases: ReleaseFacts = NO_RELEASES,
    notes: list[str] | None = None,
    diagnostics: Diagnostics | None = None,
) -> Files:
    """`notes` gains a line for each branch that no generated test reaches, and
    `diagnostics` a warning for each line that fails on the way to one."""
    old_names = old.Names(program, settings)
    calls = lowered(old_names)
    system = calls.names.system
    helpers = {
        each.signature: calls.names.of(each.signature) for each in system.helpers
    }
    releases = releases._replace(late_fields=calls.late)
    tests, remarks = test_files(calls.names)
    for each in remarks:
        if isinstance(each, Diagnostic) and diagnostics is not None:
            diagnostics.warning(each.at, each.code, each.message, each.remedy)
        elif isinstance(each, str) and notes is not None:
            notes.append(each)
    emitted = emit_project(system, settings, releases, helpers)
    return dict(sorted((emitted | tests).items()))
