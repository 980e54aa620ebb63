"""The types of calls of built-ins.

One whose row in the table has a `result` needs nothing here. The rest are generic.
"""

from functools import partial

from twfgen.analysis.types import rules
from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    Demand,
    Evidence,
    Solver,
    TypeVariable,
    is_known,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins import BuiltIn
from twfgen.language.types import Type


def result(
    solver: Solver, function: BuiltIn, arguments: list[TypeVariable]
) -> TypeVariable:
    if function.result:
        for argument, parameter in zip(arguments, function.parameters, strict=True):
            solver.demand(argument, Demand(Evidence.PASSED, parameter))
        return TypeVariable(function.result)
    match function.name:
        case "len":
            return TypeVariable(t.INT)
        case "range":
            for argument in arguments:
                solver.demand(argument, Demand(Evidence.PASSED, t.INT))
            return TypeVariable(t.list_of(t.INT))
        case "abs":
            return rules.signed(solver, arguments[0])
        case "sum":
            total = rules.signed(solver, _operands(solver, arguments)[0])
            solver.calculations.add(total)
            return total
        case "min" | "max":
            return _extreme(solver, _operands(solver, arguments))
    raise AssertionError(f"`{function.name}` has neither a result nor a rule")


def appended(
    solver: Solver, items: TypeVariable, added: list[TypeVariable]
) -> TypeVariable:
    longer = TypeVariable()
    tail, kept = rules.container(solver, "list", added), rules.item_of(solver, items)
    solver.flow(tail, longer, is_local=True)
    solver.watch(lambda: solver.give(longer, t.list_of(kept.type)), kept)
    solver.pass_back(longer, items, is_local=True)
    return longer


def _operands(solver: Solver, arguments: list[TypeVariable]) -> list[TypeVariable]:
    """A lone argument is a list of them."""
    if len(arguments) > 1:
        return arguments
    item = rules.item_of(solver, arguments[0])
    solver.demand(item, COMPUTED_WITH)
    return [item]


def _extreme(solver: Solver, operands: list[TypeVariable]) -> TypeVariable:
    chosen = rules.derived(solver, partial(_common_type, solver), *operands)
    for operand, other in zip(operands, [*operands[1:], operands[0]], strict=True):
        rules.alike(solver, operand, other)
        solver.demand(operand, Demand(Evidence.HINTED, t.NUMBER))
        solver.pass_back(chosen, operand, is_local=False)
    return chosen


def _common_type(solver: Solver, *shapes: Type) -> Type:
    """The type of `min` or `max`, to which each argument is brought."""
    if not all(map(is_known, shapes)):
        return t.UNKNOWN
    common = shapes[0]
    for shape in shapes:
        common = solver.join(*operators.ordering(common, shape))
    return t.NUMBER if common.kind == "any" else common
