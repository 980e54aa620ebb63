"""Makes decimal whatever arithmetic feeds a decimal, or is compared with one."""

from collections.abc import Iterator
from decimal import Decimal

from twfgen.analysis.program import Variable
from twfgen.analysis.types.constraints import TypeVariable
from twfgen.analysis.types.statements import StatementTypes
from twfgen.language.types import DECIMAL
from twfgen.parser import syntax as s

_FRACTIONAL = ("float", "number", "decimal")


def make_exact(walker: StatementTypes) -> None:
    solver = walker.solver
    # What travels keeps the type that it has been given, and is converted to it.
    boundary = {
        *(typevar for fields in solver.fields.values() for typevar in fields.values()),
        *(typevar for results in walker.results.values() for typevar in results),
        *(c for key, c in walker.typevars.items() if isinstance(key, s.Parameter)),
        *(c for c in walker.typevars.values() if c.from_outside or c.is_exact),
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
    def kind(typevar: TypeVariable) -> str:
        return walker.solver.innermost(typevar.type).kind

    decimals = [
        c for c in (*boundary, *walker.typevars.values()) if kind(c) == "decimal"
    ]
    if not decimals:
        return
    pending = [(source, True) for typevar in decimals for source in typevar.sources]
    pending += ((a, True) for a, b in walker.solver.compared if kind(b) == "decimal")
    made_by = {typevar: key for key, typevar in reversed(walker.typevars.items())}
    variables = {c for key, c in walker.typevars.items() if isinstance(key, Variable)}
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
