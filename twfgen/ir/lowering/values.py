"""Lowers expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from typing import Literal, assert_never

from twfgen import ir
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.aliasing import Addition, Aliasing, additions
from twfgen.analysis.types.literals import tuple_position
from twfgen.analysis.types.mismatches import needs_opaque_value
from twfgen.ir.lowering.coercion import (
    NULL,
    as_text,
    coerced,
    constant,
    fits,
    intrinsic,
    without,
)
from twfgen.ir.lowering.labels import describe
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.node import node
from twfgen.parser import syntax as s
from twfgen.parser.walk import optional_links

Signatures = Mapping[s.Routine | Hole, ir.Signature]

_CONTAINERS = s.ListOf, s.MapOf, s.Comprehension, s.Binary, s.Apply
"""The expressions that may put a list or a map together."""
_MADE_TO_FIT = s.Constant, s.Ternary, *_CONTAINERS


def _is_a_choice(expression: s.Expression) -> bool:
    is_default = isinstance(expression, s.Binary) and expression.operator == "??"
    return is_default or isinstance(expression, s.Ternary)


def _is_true_or_false(test: ir.Expression) -> bool:
    if isinstance(test, ir.Logical):
        return _is_true_or_false(test.left) and _is_true_or_false(test.right)
    return test.type == t.BOOL


@node
class Values:
    """`keep` says that a value is being stored, so it must share nothing that changes."""

    program: Program
    signatures: Signatures
    aliasing: Aliasing
    var: Callable[[Variable], ir.Var]
    operation: Callable[[Values, s.Expression, Type, bool], ir.Expression]
    """Lowers an operator, a built-in or a chain with `?.` to a value of that type."""
    given: dict[s.Expression, ir.Expression] = field(default_factory=dict)
    """Expressions whose value the statement around them already has."""
    bound: dict[Variable, ir.Var] = field(default_factory=dict)
    """The variables of comprehensions."""
    _passed: set[s.Field] = field(default_factory=set)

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

    def computable(self, type_: Type) -> Type:
        shape = t.as_text(self.program.shape(type_).present())
        return t.NUMBER if shape.kind == "any" else shape

    def optional_link(self, chain: s.Expression) -> s.Field | None:
        """The first `?.` in a chain whose base has yet to be tested."""
        call = self.program.hole_calls.get(chain)
        if call and call.hole.is_conversion:
            return None  # The chain is its argument.
        for link in reversed(optional_links(chain)):
            # What only qualifies a name, as in `db?.get(x)`, has no value and so no type.
            if link.base in self.program.types and link not in self._passed:
                return link
        return None

    @contextmanager
    def past(self, link: s.Field) -> Iterator[None]:
        """For lowering the rest of a chain, once the base of that `?.` is tested."""
        self._passed.add(link)
        yield
        self._passed.remove(link)

    def _is_as_written(self, expression: s.Expression) -> bool:
        """Whether it means what its kind of node says, and not something of its own."""
        program = self.program
        return not (
            expression in self.given
            or expression in program.hole_calls
            or expression in program.constants
            or expression in program.enum_values
            or self.optional_link(expression)
        )

    def nullable(self, expression: s.Expression) -> ir.Expression:
        """Its value, in which a list or map that is absent is null and not empty."""
        value = self.value(expression)
        if isinstance(value, ir.OrEmpty):
            return replace(value.value, type=value.type.or_null())
        return value

    def present(self, expression: s.Expression) -> ir.Expression:
        """A value to compute with, of its own type."""
        value = self.value(expression)
        may_be_null = self.program.types[expression].null and value.type.null
        if may_be_null or self.shape(expression).kind == "any":
            label = self.label(expression)
            return ir.Check(value.type.present(), value, "present", label)
        return value

    def to(
        self, expression: s.Expression, wanted: Type, keep: bool = False
    ) -> ir.Expression:
        """Its value, of the type that its place wants."""
        if isinstance(expression, _MADE_TO_FIT) and (
            made := self._made_to_fit(expression, wanted, keep)
        ):
            return made
        value = self.value(expression, keep)
        if fits(self.program, value.type, wanted):
            return value
        return coerced(self.program, value, wanted, self.label(expression))

    def _made_to_fit(
        self, expression: s.Expression, wanted: Type, keep: bool
    ) -> ir.Expression | None:
        """A choice, a number or a container that is built as that type, not converted."""
        if not self._is_as_written(expression):
            return None
        shape, own = self.program.shape(wanted), self.shape(expression)
        if _is_a_choice(expression) and shape.kind != "any":
            type_ = wanted if self.program.types[expression].null else wanted.present()
            return self.operation(self, expression, type_, keep)
        if isinstance(expression, s.Constant):
            is_exact = shape.kind == "decimal" and own.kind in t.NUMERIC
            return constant(expression.value, own, "decimal") if is_exact else None
        if shape.kind != own.kind:
            return None
        return self._container(expression, wanted.present(), keep, True)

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
            case _ if not self._is_as_written(expression):
                pass
            case s.Binary(operator="and" | "or" as operator):
                sides = map(self.condition, (expression.left, expression.right))
                return ir.Logical(t.BOOL, operator, *sides)
            case s.Field() | s.Index() if self._may_be_absent(expression):
                return self.part(expression)
        return without("truth", self.value(expression))

    def truth(self, expression: s.Expression) -> ir.Expression:
        """True or false, and no other value that counts as one."""
        test = self.condition(expression)
        return test if _is_true_or_false(test) else intrinsic("truth", t.BOOL, test)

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
        if self.optional_link(expression):
            return self.operation(self, expression, type_, keep)
        if member := program.enum_values.get(expression):
            return ir.Const(type_, member.value)
        if declared := program.constants.get(expression):
            value = coerced(program, self.const(declared), type_, declared.name)
        elif call := program.hole_calls.get(expression):
            helper = self.signatures[call.hole]
            arguments = self.arguments(call.arguments, helper, keep=False)
            value = ir.CallHelper(type_, helper, arguments)
        elif isinstance(expression, _CONTAINERS) and (
            built := self._container(expression, type_, keep, False)
        ):
            return built
        elif expression in program.built_ins or isinstance(expression, s.Slice):
            value = self.operation(self, expression, type_, keep)
        else:
            match expression:
                case s.Name():
                    value = self._read(program.variables[expression], type_)
                case s.Constant():
                    return constant(expression.value, type_, program.shape(type_).kind)
                case s.Field() | s.Index():
                    value = part = self.part(expression)
                    if self._may_be_absent(expression) and not part.creates:
                        value = ir.OrEmpty(type_, part)
                case s.Construct():
                    return self._construct(expression, keep)
                case s.Binary(operator="and" | "or"):
                    return self._either(expression, keep)
                case s.Binary() | s.Unary() | s.Ternary():
                    return self.operation(self, expression, type_, keep)
                case s.Template():
                    value = self.template(expression)
                case s.Apply() | s.Prose() | s.ListOf() | s.MapOf() | s.Comprehension():
                    raise AssertionError(f"{expression.at}: this was not analysed")
                case _:
                    assert_never(expression)
        return self.kept(expression, value, keep)

    def const(self, declared: s.FieldDeclaration) -> ir.Named:
        assert declared.value is not None
        type_ = self.program.types[declared]
        package = self.program.design.package_of[declared].name
        value = self.to(declared.value, type_)
        return ir.Named(type_, "const", declared.name, package, value)

    def _read(self, variable: Variable, type_: Type) -> ir.Expression:
        if variable.when:
            package = self.program.design.package_of[variable.owner].name
            test = self.truth(variable.when)
            return ir.Named(t.BOOL, "condition", variable.name, package, test)
        if var := self.bound.get(variable):
            return coerced(self.program, ir.load(var), type_, variable.name)
        return ir.Load(type_, self.var(variable))

    def kept(
        self, expression: s.Expression, value: ir.Expression, keep: bool
    ) -> ir.Expression:
        """An expression's value, as a copy if a change to it could show elsewhere."""
        type_ = self.program.types.get(expression, t.ANY)
        if expression in self.aliasing.lent:
            return ir.Copy(value.type, value)
        if not (keep and self.aliasing.must_copy(expression, type_)):
            return value
        shape = self.shape(expression)
        is_list = shape.kind == "list" and not type_.null
        is_flat = is_list and not self.aliasing.needs_copy(shape.item)
        return ir.Copy(value.type, value, is_deep=not is_flat)

    def _may_be_absent(self, part: s.Field | s.Index) -> bool:
        """Whether it looks up a list or map that reads as empty if it is missing."""
        type_ = self.program.types[part]
        if type_.null or self.program.shape(type_).kind not in ("list", "map"):
            return False
        if part in self.program.built_ins:
            return False
        holder = self.shape(part.base)
        held = self.held_in(holder, part.name) if isinstance(part, s.Field) else None
        return holder.kind in ("record", "map") and (held is None or bool(held.null))

    def _construct(self, construct: s.Construct, keep: bool) -> ir.Expression:
        type_ = self.program.types[construct]
        record = self.program.named[type_.name]
        entries = (
            ir.Entry(ir.Const(t.STRING, key), self.to(value, record.held_in(key), keep))
            for key, value in construct.fields.items()
        )
        return ir.MakeRecord(type_, tuple(entries))

    def _container(
        self, expression: s.Expression, type_: Type, keep: bool, has_a_place: bool
    ) -> ir.Expression | None:
        """A new list or map, built of the items that its place wants."""
        shape = self.program.shape(type_)
        item = shape.item if shape.items else t.ANY
        if isinstance(expression, s.Comprehension):
            return self.operation(self, expression, type_, keep)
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
            ir.Item((self.spread if is_list else self.to)(value, item, keep), is_list)
            for value, is_list in added
        )

    def spread(self, items: s.Expression, item: Type, keep: bool) -> ir.Expression:
        """A list whose items go into another."""
        shape = self.shape(items)
        if shape.kind == "list" and fits(self.program, shape.item, item):
            value, held = self.present(items), shape.item
        else:
            value, held = self.to(items, t.list_of(item)), item
        must_copy = keep and self.aliasing.must_copy(items, held)
        return ir.Copy(value.type, value) if must_copy else value

    def held_in(self, record: Type, name: str) -> Type | None:
        """The type of what a field can hold, if there is such a field."""
        if record == t.PROBLEM and name in t.PROBLEM_FIELDS:
            return t.PROBLEM_FIELDS[name].or_null()
        named = self.program.named.get(record.name) if record.kind == "record" else None
        return named.held_in(name) if named and name in named.fields else None

    def _position(
        self, part: s.Index, holder: Type, as_place: bool
    ) -> ir.Expression | None:
        """That of a list's item, a text's character, or a known part of a tuple."""
        is_text = holder.kind in t.TEXTUAL and self.shape(part.index).kind in t.NUMERIC
        if holder.kind == "list" or (is_text and not as_place):
            return self.to(part.index, t.INT)
        if holder.kind != "tuple" or as_place:
            return None
        position = tuple_position(part, holder)
        return None if position is None else ir.Const(t.INT, position)

    def part(self, part: s.Field | s.Index, *, as_place: bool = False) -> ir.Part:
        """As a place, its type is what it takes."""
        holder, label = self.shape(part.base), self.label(part.base)
        kind: Literal["field", "item", "entry", "dynamic"]
        kind = "entry" if holder.kind == "map" else "dynamic"
        key: ir.Expression
        if isinstance(part, s.Field):
            key = ir.Const(t.STRING, part.name)
            if held := self.held_in(holder, part.name):
                kind, takes = "field", held
        elif position := self._position(part, holder, as_place):
            kind, key = "item", position
        else:
            # An enum finds its entry as it is, but only plain text is stored as a key.
            finds = not as_place and self.shape(part.index).kind == "enum"
            finds &= part not in self.aliasing.holders
            is_text = kind == "entry" and not finds
            key = (self.text if is_text else self.present)(part.index)
        read = self.text if holder.kind == "uuid" else self.present
        base = self.value(part.base) if kind == "dynamic" else read(part.base)
        if not as_place:
            creates = part in self.aliasing.holders and self._may_be_absent(part)
            creates &= kind in ("field", "entry")
            return ir.Part(self.program.types[part], kind, base, key, label, creates)
        if kind != "field":
            takes = t.ANY if kind == "dynamic" else holder.item
        return ir.Part(takes, kind, base, key, label)

    def text(self, expression: s.Expression) -> ir.Expression:
        return as_text(self.program, self.present(expression))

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
