"""A `switch` on an enum that does nothing for some of its values."""

from twfgen.analysis.lints.survey import listed
from twfgen.analysis.program import Program
from twfgen.analysis.scopes.uses import reachable, translated_routines
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s


def incomplete_switches(program: Program, diagnostics: Diagnostics) -> None:
    for routine in translated_routines(program) if program.design.types else ():
        for switch in reachable(program, routine.body):
            if isinstance(switch, s.Switch) and (missed := _missed(program, switch)):
                diagnostics.warning(
                    switch.at,
                    "SWITCH_INCOMPLETE",
                    f"this `switch` has no case for {listed(missed)}",
                    "add a case for each, or an `else:`",
                )


def _missed(program: Program, switch: s.Switch) -> list[str]:
    shape = program.shape(program.types[switch.subject])
    if shape.kind != "enum" or not switch.cases[-1].values:
        return []
    taken = set()
    for value in (value for case in switch.cases for value in case.values):
        value = program.spelled_out(value)
        if value in program.enum_values:
            taken.add(program.enum_values[value].value)
        elif isinstance(value, s.Constant):
            taken.add(str(value.value))
        else:
            return []  # Only the run can tell which value this case is for.
    return [each for each in program.named[shape.name].values if each not in taken]
