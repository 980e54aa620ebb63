"""`twfgen check`."""

from twfgen.commands.designs import analysed
from twfgen.commands.running import Designs, command
from twfgen.ir.lowering.system import lower
from twfgen.project.result import Result
from twfgen.scenarios.const_check import check_constants


def check(designs: Designs = (), *, strict: bool = False) -> Result:
    """Find what is wrong with a design, by the settings of the project that holds it.

    With no designs, check those of the project around the current folder.
    """
    with command(strict) as (result, diagnostics):
        program = analysed(designs, diagnostics)
        if program.design.constants and not diagnostics.has_errors:
            check_constants(lower(program), diagnostics)
    return result
