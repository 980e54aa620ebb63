"""Which values of an enum a `switch` takes, and whether any path can get past it."""

from collections.abc import Iterator

from twfgen.analysis.program import Program
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def missed_values(program: Program, switch: s.Switch) -> list[str] | None:
    """None if its subject is no enum, or only the run can tell what a case is for."""
    shape = program.shape(program.types[switch.subject])
    if shape.kind != "enum":
        return None
    taken = set()
    for value in map(program.spelled_out, _values(switch)):
        if value in program.enum_values:
            taken.add(program.enum_values[value].value)
        elif isinstance(value, s.Constant):
            taken.add(str(value.value))
        else:
            return None
    return [each for each in program.named[shape.name].values if each not in taken]


def presume_exhaustive(program: Program) -> list[s.Switch]:
    """Marks each `switch` that ends its routine in every case, and may be on an enum.

    Flow comes before types, so `not_exhaustive` must bear this out.
    """
    design = program.design
    enums = (e for e in design.types.values() if isinstance(e, s.EnumDeclaration))
    sizes = {len(each.values) for each in enums}
    routines = design.parameters if sizes else ()
    lines = (line for routine in routines for line in statements(routine.body))
    switches = [each for each in lines if isinstance(each, s.Switch)]
    for switch in switches:
        switch.is_exhaustive = (
            switch not in program.misfits
            and len(_values(switch)) in sizes
            and all(case.values and _ends(case.body) for case in switch.cases)
        )
    return [each for each in switches if each.is_exhaustive]


def not_exhaustive(program: Program, presumed: list[s.Switch]) -> Iterator[s.Switch]:
    for switch in presumed:
        type_ = program.types.get(switch.subject)
        if type_ and (type_.null or missed_values(program, switch) != []):
            yield switch


def _values(switch: s.Switch) -> list[s.Expression]:
    return [value for case in switch.cases for value in case.values]


def _ends(block: s.Block) -> bool:
    last = block[-1] if block else None
    if isinstance(last, s.If):
        return _ends(last.then) and _ends(last.otherwise)
    if isinstance(last, s.Switch):
        return all(_ends(case.body) for case in last.cases)
    return isinstance(last, (s.Close, s.Return, s.RaiseError))
