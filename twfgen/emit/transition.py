"""Serves the callers that still hold a Program. It goes when none does."""

from twfgen.emit import names as old
from twfgen.emit.output import Files
from twfgen.emit.python import files
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.ir.lowering.system import lower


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
