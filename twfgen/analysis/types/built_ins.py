"""Types a call of a built-in by its signature in the table."""

from collections import defaultdict
from itertools import permutations

from twfgen.analysis.types import rules
from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.typevars import (
    COMPUTED_WITH,
    TESTED,
    TypeVariable,
    hinted,
    is_known,
    passed,
    used,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins import rows
from twfgen.language.built_ins.rows import BuiltIn
from twfgen.language.types import Type


def result(
    solver: Solver, function: BuiltIn, given: list[TypeVariable]
) -> TypeVariable:
    overloads = function.overloads(len(given))
    if function.is_membership:
        solver.demand(given[0], COMPUTED_WITH)
        rules.looked_for(solver, given[1], given[0])
        return TypeVariable(t.BOOL)
    if len(overloads) == 1:
        return _call(solver, overloads[0], given)
    typevar, applied, last = TypeVariable(), [], overloads[-1]
    if all(each.result == last.result for each in overloads):
        typevar.type = t.UNKNOWN if _is_generic(last.result) else last.result

    def apply(chosen: BuiltIn) -> None:
        if chosen not in applied:
            applied.append(chosen)
            solver.flow(_call(solver, chosen, given), typevar)

    def choose(*shapes: Type) -> None:
        if is_known(shapes[0]):
            apply(function.overload_for(shapes))

    def assume_a_list() -> None:
        if not is_known(solver.shape(given[0].type)):
            solver.demand(given[0], hinted(Type("list"), item))

    solver.on_shapes(choose, *given)
    if last.parameters[0].kind == "list":
        item = rules.item_of(solver, given[0], is_a_list=False)
        solver.postponed.append(assume_a_list)
    return typevar


def _is_generic(type_: Type) -> bool:
    return type_.kind == "generic" or any(map(_is_generic, type_.items))


def _call(solver: Solver, function: BuiltIn, given: list[TypeVariable]) -> TypeVariable:
    operands: dict[Type, list[TypeVariable]] = defaultdict(list)

    def take(pattern: Type, value: TypeVariable) -> None:
        if pattern not in rows.MAY_BE_NULL:
            solver.demand(value, COMPUTED_WITH)
        if pattern == rows.TESTED:
            solver.demand(value, TESTED)
        elif pattern == rows.NUMERICAL:
            solver.demand(value, used(t.NUMBER))
        if pattern.kind == "generic":
            operands[pattern].append(value)
        elif pattern.kind in ("list", "map") and _is_generic(pattern):
            item = rules.item_of(solver, value, is_a_list=pattern.kind == "list")
            solver.demand(value, used(Type(pattern.kind), item))
            take(pattern.item, item)
        elif pattern.kind not in ("any", "promise"):
            solver.demand(value, passed(pattern))

    def made(pattern: Type) -> TypeVariable:
        if not _is_generic(pattern):
            return TypeVariable(pattern)
        if pattern.null:
            return rules.or_null(solver, made(pattern.present()), pattern.null)
        if pattern == rows.KEY:
            return rules.derived(solver, rules.key_of, given[0])
        if pattern.kind == "tuple":
            return rules.together(solver, [*map(made, pattern.items)])
        if pattern.items:
            return rules.container(solver, pattern.kind, [made(pattern.item)])
        if pattern == rows.ORDERED:
            return _extreme(solver, operands[pattern])
        common = rules.one_of(solver, *operands[pattern])
        is_a_number = pattern in (rows.SIGNED, rows.NUMERICAL)
        return rules.signed(solver, common) if is_a_number else common

    for pair in zip(function.parameters_for(len(given)), given, strict=True):
        take(*pair)
    for one, other in permutations(operands[rows.COMPARED], 2):
        rules.alike(solver, one, other)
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
