"""Lowers calls of built-in functions, by their rows in the table, and slices."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from twfgen import ir
from twfgen.analysis.program import BuiltInCall
from twfgen.ir.lowering.coercion import (
    as_text,
    as_view,
    coerced,
    empty_value,
    fits,
    intrinsic,
    required,
)
from twfgen.ir.lowering.values import Values
from twfgen.language import built_ins as table
from twfgen.language import types as t
from twfgen.language.built_ins import BuiltIn
from twfgen.language.built_ins.rows import KEY
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.runtime.workflow.data.exact_numbers import FAULTS

_ORDERED_KINDS = (*t.NUMERIC, *t.TEXTUAL, "duration", "time", "date", "bytes", "bool")


def built_in_call(values: Values, call: BuiltInCall, type_: Type) -> ir.Expression:
    shapes = [values.shape(each) for each in call.arguments]
    function = call.function.overload_for(shapes)
    if table.SHOWN in function.parameters:
        return ir.CallBuiltIn(t.NULL, function, (_shown(values, call.arguments),))
    patterns = function.parameters_for(len(shapes))
    generics = _Generics(values, function, shapes, type_)
    arguments = []
    for position, given in enumerate(call.arguments):
        value = _argument(generics, position, given, patterns[position])
        requirement = function.checks.get(position)
        arguments.append(required(value, requirement, values.label(given)))
    if function.python == "{0}":
        return arguments[0]
    own = generics.filled(function.result)
    if function.adds_up and own.kind in ("decimal", "duration"):
        arguments.append(empty_value(values.program, own))
    if function.if_untyped and values.program.shape(own.item).kind == "any":
        function = function.if_untyped
    elif function.if_mixed and not _is_ordered(values, own.item):
        function = function.if_mixed
    if function.takes_lazy:
        arguments = [*map(as_view, arguments)]
    if fits(values.program, own, type_):
        own = type_
    label = values.label(call.arguments[0]) if call.arguments else function.name
    result = ir.CallBuiltIn(own, function, tuple(arguments), label * function.can_fail)
    if function.is_lazy:
        listed = intrinsic("list", own, result)
        has_typed_keys = bool(shapes and shapes[0].key)
        return (
            coerced(values.program, listed, type_, label) if has_typed_keys else listed
        )
    if function.is_statement:
        return result
    return coerced(values.program, _literal(result), type_, label)


class _Generics:
    """What each generic type in a signature stands for in one call."""

    def __init__(
        self, values: Values, function: BuiltIn, shapes: Sequence[Type], result: Type
    ) -> None:
        self.values, self.function = values, function
        self._found: dict[Type, Type] = {KEY: t.STRING}
        patterns = function.parameters_for(len(shapes))
        # A result that is computed, or is one of several values, holds them all.
        own = function.result.present()
        if own in patterns or own not in table.MAY_BE_NULL and not own.items:
            self._note(own, result)
        for pair in zip(patterns, shapes, strict=True):
            self._note(*pair)

    def _note(self, pattern: Type, actual: Type) -> None:
        if pattern.kind == "generic":
            self._found.setdefault(pattern, actual)
        items = self.values.program.shape(actual).items
        for pair in zip(pattern.items, items, strict=False):
            self._note(*pair)

    def filled(self, pattern: Type) -> Type:
        if pattern.kind != "generic":
            return pattern._replace(items=tuple(map(self.filled, pattern.items)))
        actual = self._found.get(pattern.present(), t.ANY)
        if pattern.present() in table.MAY_BE_NULL:
            return actual.or_null(pattern.null)
        return self.values.computable(actual)


def _argument(
    generics: _Generics, position: int, given: s.Expression, pattern: Type
) -> ir.Expression:
    values, function = generics.values, generics.function
    wanted, own = generics.filled(pattern), values.shape(given)
    if pattern in (t.ANY, table.COMPARED):
        return values.value(given)
    if pattern == t.STRING and function.is_method and own.kind in ("any", *t.TEXTUAL):
        return values.to(given, pattern)
    if pattern in (t.STRING, table.TEXT):
        return values.text(given)
    if pattern == table.SIZED and own.kind == "uuid":
        return values.text(given)
    if pattern in (table.SIZED, table.NUMERAL) or pattern.kind == "promise":
        return values.present(given)
    if pattern == t.list_of(t.STRING):
        return _texts(values, given)
    if function.adds and position:
        return values.spread(given, wanted.item, keep=True)
    if function.changes_first and not position:
        if own.kind == "any":
            return _as_it_turns_out(values, given, f"dynamic_{wanted.kind}", wanted)
        return values.present(given)
    if pattern.items and pattern.item in table.MAY_BE_NULL:
        return _holder(values, given, wanted)
    return values.to(given, wanted)


def _as_it_turns_out(
    values: Values, given: s.Expression, name: str, type_: Type
) -> ir.Expression:
    return intrinsic(name, type_, values.value(given), label=values.label(given))


def _holder(values: Values, given: s.Expression, wanted: Type) -> ir.Expression:
    """A list or a map to read. It is not converted, so that its items stay its own."""
    program, own = values.program, values.shape(given)
    if own.kind == "any" and program.shape(wanted.item).kind == "any":
        name = "dynamic_items" if wanted.kind == "list" else "dynamic_map"
        return _as_it_turns_out(values, given, name, wanted)
    if own.kind == wanted.kind and fits(program, own.item, wanted.item):
        return coerced(program, values.value(given), own, values.label(given))
    return values.to(given, wanted)


def _texts(values: Values, given: s.Expression) -> ir.Expression:
    program, own = values.program, values.shape(given)
    item = own.item if own.kind == "list" else t.ANY
    items = _holder(values, given, t.list_of(item))
    if fits(program, item, t.STRING):
        return items
    var, label = ir.Var("item", item, "temporary"), f"an item of {values.label(given)}"
    each: ir.Expression = ir.load(var)
    if program.named.takes_null(item):
        each = ir.Check(item.present(), each, "present", label)
    clauses = (ir.Clause(as_view(items), (var,), ()),)
    return ir.Collect(t.list_of(t.STRING), clauses, None, as_text(program, each))


def _shown(values: Values, arguments: Sequence[s.Expression]) -> ir.Expression:
    """One text of them all, in which null reads as `null`."""
    parts: list[ir.Expression] = []
    for each in arguments:
        text = as_text(values.program, values.value(each))
        parts += [ir.Const(t.STRING, " ")] * bool(parts)
        parts += text.parts if isinstance(text, ir.Format) else [text]
    merged: list[ir.Expression] = []
    for is_literal, run in groupby(parts, lambda part: isinstance(part, ir.Const)):
        if is_literal:
            texts = (str(each.value) for each in run if isinstance(each, ir.Const))
            merged.append(ir.Const(t.STRING, "".join(texts)))
        else:
            merged += run
    return ir.Format(t.STRING, tuple(merged), "")


def _is_ordered(values: Values, type_: Type) -> bool:
    shape = values.program.shape(type_)
    if shape.null:
        return False
    if shape.kind in ("list", "tuple"):
        return all(_is_ordered(values, each) for each in shape.items)
    return shape.kind in _ORDERED_KINDS


def _literal(call: ir.CallBuiltIn) -> ir.Expression:
    """`decimal("2.50")` is how a design writes that number, and nothing to work out."""
    function = call.function
    match call.arguments:
        case [ir.Const(value=given)] if function.parameters == (table.NUMERAL,):
            assert function.evaluate
            with suppress(*FAULTS):
                return ir.Const(function.result, function.evaluate(given))
    return call


def sliced(values: Values, part: s.Slice, type_: Type) -> ir.Expression:
    program, own = values.program, values.shape(part.base)
    if own.kind in ("list", "bytes", *t.TEXTUAL):
        own = t.as_text(own)
        base = coerced(program, values.value(part.base), own, values.label(part.base))
    else:
        own = t.ANY
        base = _as_it_turns_out(values, part.base, "dynamic_sliceable", own)
    bounds = {
        name: required(
            values.to(bound, t.INT),
            "nonzero" if name == "step" else None,
            values.label(bound),
        )
        for name in ("start", "stop", "step")
        if (bound := getattr(part, name)) and program.types[bound].kind != "null"
    }
    name = table.slice_name("start" in bounds, "stop" in bounds, "step" in bounds)
    result = intrinsic(name, own, base, *bounds.values())
    return coerced(program, result, type_, values.label(part))
