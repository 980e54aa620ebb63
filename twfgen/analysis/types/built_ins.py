"""Types a call of a built-in by its signature in the table."""

from collections import defaultdict

from twfgen.analysis.types import rules
from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    Solver,
    TypeVariable,
    hinted,
    is_known,
    passed,
    used,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins import ORDERED, SIGNED, BuiltIn, T
from twfgen.language.types import Type


def result(
    solver: Solver, function: BuiltIn, given: list[TypeVariable]
) -> TypeVariable:
    overloads = function.overloads(len(given))
    if len(overloads) == 1:
        return _call(solver, overloads[0], given)
    typevar, applied = TypeVariable(), []
    if all(each.result == function.result for each in overloads):
        typevar.type = t.UNKNOWN if _is_generic(function.result) else function.result

    def choose(*shapes: Type) -> None:
        chosen = function.overload_for(shapes)
        if is_known(shapes[0]) and chosen not in applied:
            applied.append(chosen)
            solver.flow(_call(solver, chosen, given), typevar)

    solver.on_shapes(choose, *given)
    return typevar


def _is_generic(type_: Type) -> bool:
    return type_.kind == "generic" or any(map(_is_generic, type_.items))


def _call(solver: Solver, function: BuiltIn, given: list[TypeVariable]) -> TypeVariable:
    operands: dict[Type, list[TypeVariable]] = defaultdict(list)

    def take(pattern: Type, value: TypeVariable) -> None:
        if pattern != T:
            solver.demand(value, COMPUTED_WITH)
        if pattern.kind == "generic":
            operands[pattern].append(value)
        elif _is_generic(pattern):
            item = rules.item_of(solver, value, is_a_list=pattern.kind == "list")
            solver.demand(value, used(Type(pattern.kind), item))
            take(pattern.item, item)
        elif pattern != t.ANY:
            solver.demand(value, passed(pattern))

    def made(pattern: Type) -> TypeVariable:
        if not _is_generic(pattern):
            return TypeVariable(pattern)
        if pattern.kind == "tuple":
            return rules.together(solver, [*map(made, pattern.items)])
        if pattern.items:
            return rules.container(solver, pattern.kind, [made(pattern.item)])
        if pattern == ORDERED:
            return _extreme(solver, operands[pattern])
        common = TypeVariable()
        for operand in operands[pattern]:
            solver.flow(operand, common, is_local=True)
        return rules.signed(solver, common) if pattern == SIGNED else common

    for pair in zip(function.parameters_for(len(given)), given, strict=True):
        take(*pair)
    typevar = made(function.result)
    if function.adds_up:
        solver.calculations.add(typevar)
    return typevar


def _extreme(solver: Solver, operands: list[TypeVariable]) -> TypeVariable:
    """One of several values that are compared, and are each brought to its type."""

    def common_type(*shapes: Type) -> Type:
        if not all(map(is_known, shapes)):
            return t.UNKNOWN
        common = shapes[0]
        for shape in shapes:
            common = solver.join(*operators.operand_types("<", common, shape)[:2])
        return t.NUMBER if common.kind == "any" else common

    chosen = rules.derived(solver, common_type, *operands)
    for operand, other in zip(operands, [*operands[1:], operands[0]], strict=True):
        rules.alike(solver, operand, other)
        solver.demand(operand, hinted(t.NUMBER))
        solver.pass_back(chosen, operand, is_local=False)
    return chosen
