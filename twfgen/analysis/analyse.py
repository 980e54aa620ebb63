"""The passes of analysis, in order."""

from collections.abc import Sequence
from pathlib import Path

from twfgen.analysis.design import Design
from twfgen.analysis.lints.passes import lint
from twfgen.analysis.program import Program
from twfgen.analysis.resolution import resolve
from twfgen.analysis.resolve.placeholders import settle_placeholders
from twfgen.analysis.resolve.recovery import sound_part
from twfgen.analysis.scopes.conditions import find_conditions_left_set
from twfgen.analysis.scopes.lifecycle import find_lifecycle, find_opening
from twfgen.analysis.scopes.presence import find_tested
from twfgen.analysis.scopes.switches import not_exhaustive, presume_exhaustive
from twfgen.analysis.scopes.temporaries import find_temporaries
from twfgen.analysis.scopes.variables import find_scopes
from twfgen.analysis.scopes.vocabulary import misfits
from twfgen.analysis.types.inference import infer_types
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.settings import Settings


def analyse(
    paths: Sequence[Path], settings: Settings, diagnostics: Diagnostics
) -> Program:
    """The program is whole only if no error was reported."""
    return analyse_design(resolve(paths, settings, diagnostics), diagnostics)


def analyse_design(design: Design, diagnostics: Diagnostics) -> Program:
    if diagnostics.has_errors:
        design = sound_part(design, diagnostics)
    settle_placeholders(design, diagnostics)
    program = _typed(design, frozenset(), diagnostics)
    if program is None:
        return Program(design)
    for workflow in design.workflows:
        find_lifecycle(program, workflow)
        find_conditions_left_set(program, workflow)
    lint(program, diagnostics)
    for workflow in design.workflows:
        find_temporaries(program, workflow)
    return program


def _typed(
    design: Design, mistaken: frozenset[s.Syntax], diagnostics: Diagnostics
) -> Program | None:
    """Only the types can tell `order.remove(x)` from `lines.remove(x)`, or that a `switch`
    is on an enum. When they show a guess to be wrong, it all starts again without it.
    """
    program, found = Program(design, mistaken), Diagnostics()
    exhaustive = presume_exhaustive(program)
    if is_whole := find_scopes(program, found):
        for workflow in design.workflows:
            find_opening(program, workflow)
        find_tested(program)
        infer_types(program, found)
        if more := {*misfits(program), *not_exhaustive(program, exhaustive)}:
            return _typed(design, mistaken | more, diagnostics)
    for at, severity, *report in found.in_order():
        getattr(diagnostics, severity)(at, *report)
    return program if is_whole else None
