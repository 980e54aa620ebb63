"""Typing rules that several constructs share. They know nothing of syntax."""

from collections.abc import Callable, Iterable, Sequence

from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    RECORD,
    Demand,
    Evidence,
    Solver,
    TypeVariable,
    hinted,
    is_known,
    used,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.types import Type

_ITEMS_COMPUTED_WITH = Demand(Evidence.ITEMS_COMPUTED_WITH)


def derived(
    solver: Solver, compute: Callable[..., Type], *inputs: TypeVariable
) -> TypeVariable:
    """A type variable whose type follows from the shapes of others."""
    typevar = TypeVariable(sources=[*inputs])
    solver.on_shapes(lambda *shapes: solver.give(typevar, compute(*shapes)), *inputs)
    return typevar


def on_record(
    solver: Solver, base: TypeVariable, name: str, react: Callable[[TypeVariable], None]
) -> None:
    """Call `react` with a field's type variable, once the base is known to be a record."""
    is_length, is_done = name == "length", False

    def rule() -> None:
        nonlocal is_done
        if base.type.kind == "record" and not is_done:
            if not is_length:
                solver.make_record(base.type.name)
            if solver.shape(base.type, rule).kind == "record":
                is_done = True
                react(solver.field(base.type.name, name))

    solver.watch(rule, base)
    if not is_length:
        solver.demand(base, used(RECORD, base))


def link_items(solver: Solver, item: TypeVariable, container: TypeVariable) -> None:
    """If the item is computed with, no item of the container may be null."""

    def react(demand: Demand) -> None:
        if demand in (COMPUTED_WITH, _ITEMS_COMPUTED_WITH):
            solver.demand(container, _ITEMS_COMPUTED_WITH)

    solver.on_demand(item, react)


def item_of(
    solver: Solver, container: TypeVariable, *, is_a_list: bool = True
) -> TypeVariable:
    """What a loop takes from a list, or with two variables from a map."""

    def item_type(shape: Type) -> Type:
        if shape.kind == "map":
            return t.STRING if is_a_list else shape.item
        if shape.kind == "list":
            return shape.item
        return t.ANY if is_known(shape) else t.UNKNOWN

    item = derived(solver, item_type, container)
    if is_a_list:
        solver.demand(container, used(Type("list"), item))
    link_items(solver, item, container)
    return item


def container(solver: Solver, kind: str, items: Iterable[TypeVariable]) -> TypeVariable:
    """A list or map of values, which passes back what is demanded of its items."""
    item = solver.open("Item", "empty")
    typevar = TypeVariable(Type(kind, (t.UNKNOWN,)), sources=[item])
    solver.follow(typevar, item, lambda held: Type(kind, (held,)))
    for each in items:
        solver.flow(each, item, is_local=True)

    def react(demand: Demand) -> None:
        shape = solver.shape(demand.type)
        if demand is _ITEMS_COMPUTED_WITH:
            solver.demand(item, COMPUTED_WITH)
            solver.demand(item, demand)
        elif demand.typevar and shape.kind == kind:
            solver.pass_back(demand.typevar, item, is_local=False)
        elif shape.kind == kind and shape.item.kind not in ("any", "unknown"):
            solver.demand(item, Demand(demand.evidence, shape.item.present()))

    solver.on_demand(typevar, react)
    return typevar


def alike(solver: Solver, typevar: TypeVariable, other: TypeVariable) -> None:
    """What a value is compared with says what it is."""

    def rule(shape: Type) -> None:
        if shape.kind in ("string", "bool", "duration", "time", "decimal"):
            solver.demand(typevar, used(shape))
        elif shape.kind in t.NUMERIC:
            solver.demand(typevar, used(t.NUMBER))

    solver.on_shapes(rule, other)
    solver.compared.append((typevar, other))


def signed(solver: Solver, operand: TypeVariable) -> TypeVariable:
    """The result of `-x`, `abs` or `sum`: a number, or a duration."""

    def result(shape: Type) -> Type:
        is_kept = shape.kind in ("duration", "unknown")
        return shape if is_kept else operators.as_number(shape)

    typevar = derived(solver, result, operand)
    solver.demand(operand, hinted(t.NUMBER))
    solver.pass_back(typevar, operand, is_local=False)
    return typevar


def together(solver: Solver, typevars: Sequence[TypeVariable]) -> TypeVariable:
    """Several results or arguments as one value."""
    if len(typevars) < 2:
        return typevars[0] if typevars else TypeVariable(t.NULL)
    whole = TypeVariable()

    def rule() -> None:
        solver.give(whole, Type("tuple", tuple(typevar.type for typevar in typevars)))

    solver.watch(rule, *typevars)
    return whole
