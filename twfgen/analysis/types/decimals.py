"""Makes decimal whatever arithmetic feeds a decimal, or is compared with one."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from twfgen.analysis.program import Variable
from twfgen.analysis.types.statements import StatementTypes
from twfgen.analysis.types.typevars import TypeVariable
from twfgen.language.types import DECIMAL
from twfgen.parser import syntax as s

_FRACTIONAL = ("float", "number", "decimal")


def make_exact(walker: StatementTypes) -> None:
    solver = walker.solver
    # What travels keeps the type that it has been given, and is converted to it.
    boundary = {
        *(typevar for fields in solver.fields.values() for typevar in fields.values()),
        *(typevar for results in walker.results.values() for typevar in results),
        *(walker.typevars[each] for each in walker.every(s.Parameter)),
        *(e for e in walker.typevars.values() if e.from_outside or e.is_exact),
    }
    while inexact := list(_feeding_decimals(walker, boundary)):
        for typevar in boundary:
            typevar.declared = True
        for typevar in inexact:
            solver.give(typevar, DECIMAL)
        solver.settle()


def _feeding_decimals(
    walker: StatementTypes, boundary: set[TypeVariable]
) -> Iterator[TypeVariable]:
    innermost = cache(walker.solver.innermost)

    def kind(typevar: TypeVariable) -> str:
        return innermost(typevar.type).kind

    every = *boundary, *walker.typevars.values()
    decimals = [each for each in every if kind(each) == "decimal"]
    if not decimals:
        return
    pending = [(source, True) for typevar in decimals for source in typevar.sources]
    pending += ((a, True) for a, b in walker.solver.compared if kind(b) == "decimal")
    made_by = {typevar: key for key, typevar in reversed(walker.typevars.items())}
    variables = {walker.typevars[each] for each in walker.every(Variable)}
    seen = set()
    while pending:
        typevar, is_direct = entry = pending.pop()
        if entry in seen or typevar in boundary or kind(typevar) not in _FRACTIONAL:
            continue
        seen.add(entry)
        is_decimal = kind(typevar) == "decimal"
        is_direct = is_decimal or (is_direct and typevar not in variables)
        pending += ((source, is_direct) for source in typevar.sources)
        if is_decimal:
            continue
        # Behind a variable, which others read too, only what would lose digits.
        if isinstance(literal := made_by.get(typevar), s.Constant):
            if is_direct or Decimal(repr(float(str(literal.value)))) != literal.value:
                yield typevar
        elif typevar in walker.solver.calculations and (
            typevar.type.kind == "float"
            or (is_direct and typevar.type.kind == "number")
        ):
            yield typevar
