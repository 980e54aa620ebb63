"""Makes decimal whatever arithmetic feeds a decimal, or is compared with one."""

from collections.abc import Iterator
from decimal import Decimal

from twfgen.analysis.program import Variable
from twfgen.analysis.types.constraints import Cell
from twfgen.analysis.types.statements import StatementTypes
from twfgen.language.types import DECIMAL, Type
from twfgen.parser import syntax as s

_FRACTIONAL = ("float", "number", "decimal")


def make_exact(walker: StatementTypes) -> None:
    solver = walker.solver
    # What travels keeps the type that it has been given, and is converted to it.
    boundary = {
        *(cell for fields in solver.fields.values() for cell in fields.values()),
        *(cell for results in walker.results.values() for cell in results),
        *(c for key, c in walker.cells.items() if isinstance(key, s.Parameter)),
        *(cell for cell in walker.cells.values() if cell.from_outside),
    }
    while inexact := list(_feeding_decimals(walker, boundary)):
        for cell in boundary:
            cell.declared = True
        for cell in inexact:
            solver.give(cell, DECIMAL)
        solver.settle()


def _feeding_decimals(walker: StatementTypes, boundary: set[Cell]) -> Iterator[Cell]:
    def kind(cell: Cell) -> str:
        return _innermost(walker, cell.type).kind

    decimals = [c for c in (*boundary, *walker.cells.values()) if kind(c) == "decimal"]
    if not decimals:
        return
    pending = [(source, True) for cell in decimals for source in cell.sources]
    pending += ((a, True) for a, b in walker.compared if kind(b) == "decimal")
    made_by = {cell: key for key, cell in reversed(walker.cells.items())}
    variables = {c for key, c in walker.cells.items() if isinstance(key, Variable)}
    seen = set()
    while pending:
        cell, is_direct = entry = pending.pop()
        if entry in seen or cell in boundary or kind(cell) not in _FRACTIONAL:
            continue
        seen.add(entry)
        is_decimal = kind(cell) == "decimal"
        is_direct = is_decimal or (is_direct and cell not in variables)
        pending += ((source, is_direct) for source in cell.sources)
        if is_decimal:
            continue
        # Behind a variable, which others read too, only what would lose digits.
        if isinstance(literal := made_by.get(cell), s.Constant):
            if is_direct or Decimal(repr(float(str(literal.value)))) != literal.value:
                yield cell
        elif cell in walker.calculations and (
            cell.type.kind == "float" or (is_direct and cell.type.kind == "number")
        ):
            yield cell


def _innermost(walker: StatementTypes, type_: Type) -> Type:
    shape = walker.solver.shape(type_)
    return _innermost(walker, shape.item) if shape.kind in ("list", "map") else shape
