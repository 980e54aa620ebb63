"""The passes of analysis, in order."""

from collections.abc import Sequence
from pathlib import Path

from twfgen.analysis.conditions import find_conditions_left_set
from twfgen.analysis.design import Design
from twfgen.analysis.inference import infer_types
from twfgen.analysis.lifecycle import find_lifecycle, find_opening
from twfgen.analysis.lints import lint
from twfgen.analysis.placeholders import settle_placeholders
from twfgen.analysis.program import Program
from twfgen.analysis.resolve import resolve
from twfgen.analysis.scopes import find_scopes
from twfgen.analysis.soundness import sound_part
from twfgen.analysis.temporaries import find_temporaries
from twfgen.diagnostics import Diagnostics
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
    program = Program(design)
    find_scopes(program, diagnostics)
    for workflow in design.workflows:
        find_opening(program, workflow)
    infer_types(program, diagnostics)
    for workflow in design.workflows:
        find_lifecycle(program, workflow)
        find_conditions_left_set(program, workflow)
    lint(program, diagnostics)
    for workflow in design.workflows:
        find_temporaries(program, workflow)
    return program
