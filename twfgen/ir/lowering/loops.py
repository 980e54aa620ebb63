"""Lowers what a `for` goes over, and comprehensions."""

from twfgen import ir
from twfgen.ir.lowering.coercion import as_view, fits, intrinsic, without
from twfgen.ir.lowering.values import Values
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import subexpressions


def sequence(
    values: Values, items: s.Expression, in_place: bool = False
) -> ir.Expression:
    """A list to loop over or to add to."""
    shape = values.shape(items)
    if shape.kind == "map" and not in_place:
        return intrinsic("keys", t.list_of(t.STRING), values.present(items))
    if shape.kind == "list":
        value = values.present(items)
        call = values.program.built_ins.get(items)
        if call and call.function.is_lazy and isinstance(value, ir.Convert):
            # Each key is converted as it is bound, so that the items stay the map's own.
            value = value.value
    else:
        listed, label = t.list_of(t.ANY), values.label(items)
        # Of anything but a list, the items would be a copy, and adding to it be lost.
        name = "dynamic_list" if in_place else "dynamic_items"
        value = intrinsic(name, listed, values.value(items), label=label)
    if not in_place and values.aliasing.may_grow(items):
        return ir.Copy(value.type, value, is_deep=False)
    # The loop's body might change what a view is of. A range is of nothing.
    needs_a_list = in_place or as_view(value) is not value
    return value if needs_a_list else without("list", value)


def looped_over(values: Values, items: s.Expression, names: int) -> ir.Expression:
    """What a `for` with so many names takes one by one. Several names take the parts
    of each tuple, or else a list's positions or a map's keys, each with its value.
    """
    shape = values.shape(items)
    item = values.program.shape(shape.item) if shape.kind == "list" else t.ANY
    is_tuple = item.kind == "tuple" and not item.null
    if names == 1 or (is_tuple and len(item.items) == names):
        return sequence(values, items)
    if names > 2:
        return values.to(items, t.list_of(t.together([t.ANY] * names)))
    if shape.kind in ("list", "map"):
        name, key = (
            ("numbered", t.INT) if shape.kind == "list" else ("entries", t.STRING)
        )
        listed = t.list_of(t.together([key, shape.item]))
        return intrinsic(name, listed, values.present(items))
    listed, label = t.list_of(t.together([t.ANY, t.ANY])), values.label(items)
    return intrinsic("dynamic_entries", listed, values.value(items), label=label)


def steady(
    values: Values, items: ir.Expression, body: ir.Block, in_branch: bool
) -> ir.Expression:
    """`enumerate(xs)` and the like, as a list only if `xs` might change under the loop."""
    view, program = as_view(items), values.program
    if view is items:
        return items
    calls = ir.find(ir.CallBuiltIn, view)
    sources = [program.shape(e.type).present() for c in calls for e in c.arguments]

    def may_be_a_source(value: ir.Expression) -> bool:
        own, holders = value.type.present(), (each for each in sources if each.items)
        return any(fits(program, own, e) or fits(program, e, own) for e in holders)

    effects = ir.effects_of(*body)
    parts = (e for e in effects.changes if isinstance(e, ir.Part) and e.kind != "field")
    changed = [*effects.changes, *(each.holder for each in parts)]
    is_shared = in_branch or any(var.is_state for var in ir.effects_of(view).reads)
    # A local may be an item of the state, and Python refuses to go on with a changed map.
    is_shared |= any(each.kind == "map" for each in sources)
    if (effects.waits and is_shared) or any(map(may_be_a_source, changed)):
        return ir.Copy(items.type, view, is_deep=False)
    return view


def comprehension(
    values: Values, whole: s.Comprehension, type_: Type, keep: bool
) -> ir.Expression:
    calls = filter(None, map(values.program.built_ins.get, subexpressions(whole)))
    changes = any(each.function.changes_first for each in calls)
    clauses = tuple(_clause(values, each, changes) for each in whole.clauses)
    key = values.text(whole.key) if whole.key else None
    if not values.program.shape(type_).items:
        # Inference gives up on a value that holds itself, or is nested very deeply.
        type_ = (t.map_of if whole.key else t.list_of)(t.ANY)
    item = values.program.shape(type_).item
    return ir.Collect(type_, clauses, key, values.to(whole.value, item, keep))


def _clause(values: Values, clause: s.ForClause, changes: bool) -> ir.Clause:
    program, count = values.program, len(clause.names)
    items = looped_over(values, clause.items, count)
    if not changes:
        # Nothing can disturb the loop, so it needs no list of its own.
        match items:
            case ir.Copy(is_deep=False, value=original):
                items = original
        items = as_view(items)
    item = program.shape(items.type).item
    variables = []
    types = program.shape(item).items if count > 1 else (item,)
    for name, type_ in zip(clause.names, types, strict=True):
        variable = program.variables[name]
        values.bound[variable] = ir.Var(name.name, type_, is_read=variable.is_read)
        variables.append(values.bound[variable])
    return ir.Clause(items, tuple(variables), (*map(values.condition, clause.tests),))
