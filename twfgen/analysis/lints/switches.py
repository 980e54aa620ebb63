"""A `switch` on an enum that does nothing for some of its values."""

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.switches import missed_values
from twfgen.analysis.scopes.uses import reachable, translated_routines
from twfgen.diagnostics import Diagnostics, listed
from twfgen.parser import syntax as s


def incomplete_switches(program: Program, diagnostics: Diagnostics) -> None:
    for routine in translated_routines(program) if program.design.types else ():
        for switch in reachable(program, routine.body):
            if not (isinstance(switch, s.Switch) and switch.cases[-1].values):
                continue
            if missed := missed_values(program, switch):
                diagnostics.warning(
                    switch.at,
                    "SWITCH_INCOMPLETE",
                    f"this `switch` has no case for {listed(missed)}",
                    "add a case for each, or an `else:`",
                )
