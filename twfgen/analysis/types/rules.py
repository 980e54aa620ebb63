"""Typing rules that several constructs share. They know nothing of syntax."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat

from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.typevars import (
    CHECKED_TEXT,
    COMPUTED_WITH,
    RECORD,
    Demand,
    Evidence,
    TypeVariable,
    hinted,
    is_known,
    likely,
    used,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.types import Null, Type
from twfgen.node import node

_ITEMS_COMPUTED_WITH = Demand(Evidence.ITEMS_COMPUTED_WITH)


def derived(
    solver: Solver, compute: Callable[..., Type], *inputs: TypeVariable
) -> TypeVariable:
    """A type variable whose type follows from the shapes of others."""
    typevar = TypeVariable(sources=[*inputs])
    solver.on_shapes(lambda *shapes: solver.give(typevar, compute(*shapes)), *inputs)
    return typevar


def present(solver: Solver, value: TypeVariable) -> TypeVariable:
    """A value where it is used only if it is not null."""
    typevar = TypeVariable(sources=[value])
    solver.follow(typevar, value, Type.present)
    solver.pass_back(typevar, value, is_local=False)
    return typevar


def narrowed(solver: Solver, value: TypeVariable, weakest: Null) -> TypeVariable:
    """A value that has been tested, and so loses a null of that reason or a stronger."""
    typevar = TypeVariable(sources=[value])
    solver.follow(
        typevar, value, lambda own: own.present() if own.null >= weakest else own
    )
    solver.pass_back(typevar, value, is_local=True)
    return typevar


def one_of(solver: Solver, *values: TypeVariable) -> TypeVariable:
    typevar = TypeVariable()
    for value in values:
        solver.flow(value, typevar, is_local=True)
    return typevar


def or_null(solver: Solver, value: TypeVariable, null: Null) -> TypeVariable:
    return one_of(solver, value, TypeVariable(t.UNKNOWN.or_null(null)))


def on_record(
    solver: Solver, base: TypeVariable, name: str, react: Callable[[TypeVariable], None]
) -> None:
    """Call `react` with a field's type variable, once the base is known to be a record."""
    solver.watch(_OnRecord(solver, base, name, react), base)
    if name != "length":
        solver.demand(base, used(RECORD, base))


@node
class _OnRecord:
    solver: Solver
    base: TypeVariable
    name: str
    react: Callable[[TypeVariable], None]
    is_done: bool = False

    def __call__(self) -> None:
        solver, holder = self.solver, self.base.type
        if holder.kind == "record" and not self.is_done:
            if self.name != "length":
                solver.make_record(holder.name)
            if solver.shape(holder, self).kind == "record":
                self.is_done = True
                self.react(solver.field(holder.name, self.name))


def link_items(solver: Solver, item: TypeVariable, container: TypeVariable) -> None:
    """If the item is computed with, no item of the container may be null."""

    def react(demand: Demand) -> None:
        if demand in (COMPUTED_WITH, _ITEMS_COMPUTED_WITH):
            solver.demand(container, _ITEMS_COMPUTED_WITH)

    solver.on_demand(item, react)


def key_of(shape: Type) -> Type:
    return (shape.key or t.STRING) if is_known(shape) else shape


def item_of(
    solver: Solver, container: TypeVariable, *, is_a_list: bool = True
) -> TypeVariable:
    """What a loop takes from a list, or with two variables from a map."""

    def item_type(shape: Type) -> Type:
        if shape.kind == "map":
            return key_of(shape) if is_a_list else shape.item
        if shape.kind == "list":
            return shape.item
        return t.ANY if is_known(shape) else t.UNKNOWN

    item = derived(solver, item_type, container)
    if is_a_list:
        solver.demand(container, used(Type("list"), item))
    link_items(solver, item, container)
    return item


def unpacked(solver: Solver, whole: TypeVariable, count: int) -> list[TypeVariable]:
    """What `a, b = whole` assigns: the parts of a tuple, or the items of a list."""
    item, parts = item_of(solver, whole), [TypeVariable() for _ in range(count)]

    def bind(shape: Type, _: Type) -> None:
        is_a_match = shape.kind == "tuple" and len(shape.items) == count
        for position, part in enumerate(parts):
            solver.give(part, shape.items[position] if is_a_match else item.type)

    for part in parts:
        part.sources.append(item)
        solver.pass_back(part, item, is_local=True)
    solver.on_shapes(bind, whole, item)
    return parts


def loop_values(solver: Solver, items: TypeVariable, count: int) -> list[TypeVariable]:
    """What the names of a `for` take. Several take the parts of each tuple in a list,
    or else a key and its item."""
    item = item_of(solver, items, is_a_list=count == 1)
    if count == 1:
        return [item]
    values = [TypeVariable() for _ in range(count)]

    def key_type(shape: Type) -> Type:
        if not is_known(shape):
            return shape
        return {"list": t.INT, "map": key_of(shape)}.get(shape.kind, t.ANY)

    def bind(shape: Type) -> None:
        parts: Sequence[Type] = key_type(shape), item.type
        if shape.kind == "list" and shape.item.kind == "tuple":
            parts = shape.item.items
        for value, part in zip(values, chain(parts, repeat(t.ANY)), strict=False):
            solver.give(value, part)

    values[1].sources.append(item)
    solver.pass_back(values[1], item, is_local=True)
    # A list that starts empty does not yet show that it holds tuples.
    solver.postponed.append(
        lambda: solver.on_shapes(lambda shape, _: bind(shape), items, item)
    )
    return values


def sliced(solver: Solver, whole: TypeVariable) -> TypeVariable:
    def result(shape: Type) -> Type:
        shape = t.as_text(shape)
        return shape if shape.kind in ("list", "string", "bytes", "unknown") else t.ANY

    def pass_back(demand: Demand) -> None:
        kind = solver.shape(demand.type).kind
        if kind in ("list", "string") or demand is _ITEMS_COMPUTED_WITH:
            solver.demand(whole, demand)

    typevar = derived(solver, result, whole)
    solver.on_demand(typevar, pass_back)
    return typevar


def container(solver: Solver, kind: str, items: Iterable[TypeVariable]) -> TypeVariable:
    """A list or map of values, which passes back what is demanded of its items."""
    item = solver.open("Item", "empty")
    typevar = TypeVariable(Type(kind, (t.UNKNOWN,)), sources=[item])
    for each in items:
        solver.flow(each, item, is_local=True)
    solver.follow(typevar, item, lambda held: Type(kind, (held,)))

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
    hint(solver, typevar, other)
    solver.compared.append((typevar, other))


def hint(solver: Solver, typevar: TypeVariable, other: TypeVariable) -> None:
    """A value is the same sort of thing as another."""

    def rule(shape: Type) -> None:
        if shape.kind in CHECKED_TEXT:
            solver.demand(typevar, likely(shape))
        # Other text is unequal to an enum's value, but not invalid.
        shape = t.as_text(shape)
        if shape.kind in ("string", "bool", "duration", "time", "date", "decimal"):
            solver.demand(typevar, used(shape))
        elif shape.kind in t.NUMERIC:
            solver.demand(typevar, used(t.NUMBER))

    solver.on_shapes(rule, other)


def looked_for(solver: Solver, sought: TypeVariable, holder: TypeVariable) -> None:
    """`sought in holder`, for a list, a text or the keys of a map."""

    def item_or_key(shape: Type) -> Type:
        if shape.kind in ("map", *t.TEXTUAL):
            return t.STRING
        return shape.item if shape.kind == "list" else t.UNKNOWN

    def tell_the_items(shape: Type, held_in: Type) -> None:
        if shape.kind in CHECKED_TEXT and held_in.kind == "list":
            solver.demand(holder, likely(t.list_of(shape)))
            solver.compared.append((held, sought))

    held = derived(solver, item_or_key, holder)
    solver.demand(holder, likely(Type("list"), sought))
    alike(solver, sought, held)
    solver.on_shapes(tell_the_items, sought, holder)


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
