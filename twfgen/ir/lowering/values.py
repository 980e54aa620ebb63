"""Lowers expressions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Literal, assert_never

from twfgen import ir
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.aliasing import Addition, Aliasing, additions
from twfgen.analysis.types.mismatches import needs_opaque_value
from twfgen.ir.lowering.coercion import NULL, coerced, constant, fits
from twfgen.language import types as t
from twfgen.language.built_ins import INTRINSICS
from twfgen.language.types import Type
from twfgen.node import node
from twfgen.parser import syntax as s

Signatures = Mapping[s.Routine | Hole, ir.Signature]


def intrinsic(
    name: str, type_: Type, *arguments: ir.Expression, label: str = ""
) -> ir.Expression:
    return ir.CallBuiltIn(type_, INTRINSICS[name], arguments, label)


def without(name: str, value: ir.Expression) -> ir.Expression:
    """Takes off an intrinsic that the value's place has no need of."""
    if isinstance(value, ir.CallBuiltIn) and value.function is INTRINSICS[name]:
        return value.arguments[0]
    return value


def describe(expression: s.Expression) -> str:
    """A value as the design spells it, near enough to find it by."""
    match expression:
        case s.Name():
            return expression.name
        case s.Field():
            return f"{describe(expression.base)}.{expression.name}"
        case s.Index():
            return f"{describe(expression.base)}[{describe(expression.index)}]"
        case s.Apply():
            return f"{describe(expression.function)}(...)"
        case s.Binary(left=left):
            start = "..." if isinstance(left, s.Binary) else describe(left)
            return f"{start} {expression.operator} {describe(expression.right)}"
        case s.Constant():
            return "null" if expression.value is None else str(expression.value)
        case s.Construct():
            return expression.type_name
    return "a value"


@node
class Values:
    """`keep` says that a value is being stored, so it must share nothing that changes."""

    program: Program
    signatures: Signatures
    aliasing: Aliasing
    var: Callable[[Variable], ir.Var]
    operation: Callable[[Values, s.Expression, bool], ir.Expression]
    given: dict[s.Expression, ir.Expression] = field(default_factory=dict)
    """Expressions whose value the statement around them already has."""

    def shape(self, expression: s.Expression) -> Type:
        return self.program.shape(self.program.types[expression]).present()

    def variable(self, expression: s.Expression) -> Variable | None:
        if isinstance(expression, s.Name):
            return self.program.variables.get(expression)
        return None

    def label(self, expression: s.Expression) -> str:
        variable = self.variable(expression)
        origin = variable and self.aliasing.origins.get(variable)
        return describe(expression) + (f" ({origin})" if origin else "")

    def present(self, expression: s.Expression) -> ir.Expression:
        """A value to compute with, of its own type."""
        value = self.value(expression)
        if self.program.types[expression].null or self.shape(expression).kind == "any":
            label = self.label(expression)
            return ir.Check(value.type.present(), value, "present", label)
        return value

    def to(
        self, expression: s.Expression, wanted: Type, keep: bool = False
    ) -> ir.Expression:
        shape, own = self.program.shape(wanted), self.shape(expression)
        if expression not in self.program.hole_calls and expression not in self.given:
            if isinstance(expression, s.Constant) and shape.kind == "decimal":
                if own.kind in t.NUMERIC:
                    return constant(expression.value, own, "decimal")
            elif shape.kind == own.kind and (
                built := self._container(expression, wanted.present(), keep, True)
            ):
                return built
        value = self.value(expression, keep)
        return coerced(self.program, value, wanted, self.label(expression))

    def arguments(
        self, values: Sequence[s.Expression | None], callee: ir.Signature, keep: bool
    ) -> tuple[ir.Expression, ...]:
        pairs = zip(values, callee.parameters, strict=True)
        return tuple(
            self._argument(value, p.type, keep) if value else NULL for value, p in pairs
        )

    def _argument(self, given: s.Expression, wanted: Type, keep: bool) -> ir.Expression:
        value = self.to(given, wanted, keep)
        if self.program.types[given].null and needs_opaque_value(self.program, wanted):
            return ir.Check(value.type.present(), value, "present", self.label(given))
        return value

    def condition(self, expression: s.Expression) -> ir.Expression:
        """A value of which only the truth matters."""
        if test := self.collected_truth(expression):
            return test
        match expression:
            case _ if expression in self.given or expression in self.program.hole_calls:
                pass
            case s.Binary(operator="and" | "or" as operator):
                sides = map(self.condition, (expression.left, expression.right))
                return ir.Logical(t.BOOL, operator, *sides)
            case s.Field() | s.Index() if self._may_be_absent(expression):
                return self.part(expression)
        return without("truth", self.value(expression))

    def collected_truth(self, expression: s.Expression) -> ir.Expression | None:
        """The test of what a fan-out collected, if that is what a name may hold."""
        variable = self.variable(expression)
        if not (variable and variable.fan_out_depth):
            return None
        depth = [ir.Const(t.INT, variable.fan_out_depth)] * (variable.fan_out_depth > 1)
        return intrinsic("any_result", t.BOOL, self.value(expression), *depth)

    def value(self, expression: s.Expression, keep: bool = False) -> ir.Expression:
        program, type_ = self.program, self.program.types.get(expression, t.ANY)
        if expression in self.given:
            return self.given[expression]
        value: ir.Expression
        if call := program.hole_calls.get(expression):
            helper = self.signatures[call.hole]
            arguments = self.arguments(call.arguments, helper, keep=False)
            value = ir.CallHelper(type_, helper, arguments)
        elif built := self._container(expression, type_, keep, False):
            return built
        elif expression in program.built_ins:
            value = self.operation(self, expression, keep)
        else:
            match expression:
                case s.Constant():
                    return constant(expression.value, type_, type_.kind)
                case s.Construct():
                    return self._construct(expression, keep)
                case s.Binary(operator="and" | "or"):
                    return self._either(expression, keep)
                case s.Name():
                    value = ir.Load(type_, self.var(program.variables[expression]))
                case s.Field() | s.Index():
                    value = part = self.part(expression)
                    if self._may_be_absent(expression) and not part.creates:
                        value = ir.OrEmpty(type_, part)
                case s.Binary() | s.Unary():
                    return self.operation(self, expression, keep)
                case s.Template():
                    value = self.template(expression)
                case s.Apply() | s.Prose() | s.ListOf() | s.MapOf():
                    raise AssertionError(f"{expression.at}: this was not analysed")
                case _:
                    assert_never(expression)
        if not (keep and self.aliasing.must_copy(expression, type_)):
            return value
        shape = self.shape(expression)
        is_list = shape.kind == "list" and not type_.null
        is_flat = is_list and not self.aliasing.needs_copy(shape.item)
        return ir.Copy(value.type, value, is_deep=not is_flat)

    def _may_be_absent(self, part: s.Field | s.Index) -> bool:
        """Whether it looks up a list or map that reads as empty if it is missing."""
        return (
            part not in self.program.built_ins
            and self.shape(part).kind in ("list", "map")
            and self.shape(part.base).kind in ("record", "map")
            and not self.program.types[part].null
        )

    def _construct(self, construct: s.Construct, keep: bool) -> ir.Expression:
        fields = self.program.named[construct.type_name].fields
        entries = (
            ir.Entry(
                ir.Const(t.STRING, key), self.to(value, fields[key].or_null(), keep)
            )
            for key, value in construct.fields.items()
        )
        return ir.MakeRecord(self.program.types[construct], tuple(entries))

    def _container(
        self, expression: s.Expression, type_: Type, keep: bool, has_a_place: bool
    ) -> ir.Expression | None:
        """A new list or map, built of the items that its place wants."""
        shape = self.program.shape(type_)
        item = shape.item if shape.items else t.ANY
        if isinstance(expression, s.MapOf):
            entries = (
                ir.Entry(self.text(key), self.to(value, item, keep))
                for key, value in expression.entries
            )
            return ir.MakeMap(type_, tuple(entries), has_a_place)
        added = additions(self.program, expression)
        if added is None:
            return None
        return ir.MakeList(type_, self.items(added, item, keep), has_a_place)

    def items(
        self, added: Sequence[Addition], item: Type, keep: bool
    ) -> tuple[ir.Item, ...]:
        return tuple(
            ir.Item((self._spread if is_list else self.to)(value, item, keep), is_list)
            for value, is_list in added
        )

    def _spread(self, items: s.Expression, item: Type, keep: bool) -> ir.Expression:
        """A list whose items go into another."""
        shape = self.shape(items)
        if shape.kind == "list" and fits(self.program, shape.item, item):
            value, held = self.present(items), shape.item
        else:
            value, held = self.to(items, t.list_of(item)), item
        must_copy = keep and self.aliasing.must_copy(items, held)
        return ir.Copy(value.type, value) if must_copy else value

    def _fields(self, record: Type) -> Mapping[str, Type]:
        if record == t.PROBLEM:
            return t.PROBLEM_FIELDS
        return self.program.named[record.name].fields if record.kind == "record" else {}

    def part(self, part: s.Field | s.Index, *, as_place: bool = False) -> ir.Part:
        """As a place, its type is what it takes."""
        holder, label = self.shape(part.base), self.label(part.base)
        kind: Literal["field", "item", "entry", "dynamic"]
        kind = "entry" if holder.kind == "map" else "dynamic"
        key: ir.Expression
        if isinstance(part, s.Field):
            key = ir.Const(t.STRING, part.name)
            if field_type := self._fields(holder).get(part.name):
                kind, takes = "field", field_type.or_null()
        elif holder.kind == "list":
            kind, key = "item", self.to(part.index, t.INT)
        else:
            key = (self.text if kind == "entry" else self.present)(part.index)
        base = self.value(part.base) if kind == "dynamic" else self.present(part.base)
        if not as_place:
            creates = part in self.aliasing.holders and self._may_be_absent(part)
            creates &= kind in ("field", "entry")
            return ir.Part(self.program.types[part], kind, base, key, label, creates)
        if kind != "field":
            takes = t.ANY if kind == "dynamic" else holder.item
        return ir.Part(takes, kind, base, key, label)

    def text(self, expression: s.Expression) -> ir.Expression:
        value, kind = self.present(expression), self.shape(expression).kind
        if kind == "string":
            return value
        return intrinsic(
            "number_text" if kind in t.NUMERIC else "text", t.STRING, value
        )

    def template(self, template: s.Template) -> ir.Format:
        parts = (
            ir.Const(t.STRING, part) if isinstance(part, str) else self.text(part)
            for part in template.parts
        )
        return ir.Format(t.STRING, tuple(parts), template.text)

    def _either(self, binary: s.Binary, keep: bool) -> ir.Expression:
        wanted, is_or = self.program.types[binary], binary.operator == "or"
        test = self.collected_truth(binary.left)
        may_be_null = is_or and not test
        left = self.to(binary.left, wanted.or_null() if may_be_null else wanted, keep)
        right = self.to(binary.right, wanted, keep)
        if test:
            then, otherwise = (left, right) if is_or else (right, left)
            return ir.Conditional(wanted, test, then, otherwise)
        return ir.Logical(wanted, "or" if is_or else "and", left, right)

    def sequence(self, items: s.Expression, in_place: bool = False) -> ir.Expression:
        """A list to loop over or to add to."""
        shape = self.shape(items)
        if shape.kind == "list":
            value = self.present(items)
            if not in_place and self.aliasing.may_grow(items):
                return ir.Copy(value.type, value, is_deep=False)
            return value if in_place else without("list", value)
        if shape.kind == "map" and not in_place:
            return intrinsic("keys", t.list_of(t.STRING), self.present(items))
        listed, label = t.list_of(t.ANY), self.label(items)
        return intrinsic("dynamic_items", listed, self.value(items), label=label)

    def pairs(self, items: s.Expression) -> ir.Expression:
        """A list's positions or a map's keys, each with its value."""
        shape = self.shape(items)
        if shape.kind in ("list", "map"):
            name, key = (
                ("numbered", t.INT) if shape.kind == "list" else ("entries", t.STRING)
            )
            listed = t.list_of(t.together([key, shape.item]))
            return intrinsic(name, listed, self.present(items))
        listed, label = t.list_of(t.together([t.ANY, t.ANY])), self.label(items)
        return intrinsic("dynamic_entries", listed, self.value(items), label=label)
