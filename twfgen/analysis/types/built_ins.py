"""What the built-in functions say about types."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from twfgen.analysis.program import BuiltInCall
from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    Cell,
    Evidence,
    Want,
    is_known,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.types import Type

if TYPE_CHECKING:
    from twfgen.analysis.types.expressions import ExpressionTypes

_RESULTS = {
    "len": t.INT,
    "range": t.list_of(t.INT),
    "now": t.TIME,
    "uuid": t.STRING,
    "random": t.FLOAT,
    "patched": t.BOOL,
    "deprecated_patch": t.BOOL,
    "workflow_id": t.STRING,
}


_ARGUMENTS = {"range": t.INT, "patched": t.STRING, "deprecated_patch": t.STRING}


def built_in_cell(walker: ExpressionTypes, known: BuiltInCall) -> Cell:
    name, solver = known.name, walker.solver
    if name in ("append", "push"):
        return _append(walker, known)
    arguments = [walker.computed(argument) for argument in known.arguments]
    if name in _RESULTS:
        for argument in arguments if name in _ARGUMENTS else ():
            solver.want(argument, Want(Evidence.PASSED, _ARGUMENTS[name]))
        return Cell(_RESULTS[name])
    if name == "abs":
        return walker.signed(arguments[0])
    if len(arguments) == 1:
        arguments = [walker.item_of(arguments[0])]
        solver.want(arguments[0], COMPUTED_WITH)
    if name == "sum":
        total = walker.signed(arguments[0])
        walker.calculations.add(total)
        return total
    cell = walker.derived(partial(_extreme, walker), *arguments)
    for argument, other in zip(arguments, [*arguments[1:], arguments[0]], strict=True):
        walker.alike(argument, other)
        solver.want(argument, Want(Evidence.HINTED, t.NUMBER))
        solver.pass_back(cell, argument, is_local=False)
    return cell


def _extreme(walker: ExpressionTypes, *shapes: Type) -> Type:
    """The type of `min` or `max`, to which each argument is brought."""
    if not all(map(is_known, shapes)):
        return t.UNKNOWN
    common = shapes[0]
    for shape in shapes:
        common = walker.solver.join(*operators.ordering(common, shape))
    return t.NUMBER if common.kind == "any" else common


def _append(walker: ExpressionTypes, known: BuiltInCall) -> Cell:
    solver, items = walker.solver, walker.computed(known.arguments[0])
    added = walker.container("list", [walker.of(each) for each in known.arguments[1:]])
    kept = walker.item_of(items)
    cell = Cell()
    solver.flow(added, cell, is_local=True)
    solver.watch(lambda: solver.give(cell, t.list_of(kept.type)), kept)
    solver.pass_back(cell, items, is_local=True)
    return cell
