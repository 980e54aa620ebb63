"""Python for a design's expressions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from twfgen.analysis import operators
from twfgen.analysis import types as t
from twfgen.analysis.mismatches import needs_opaque_value
from twfgen.analysis.program import Variable
from twfgen.analysis.sharing import Addition, Sharing, additions
from twfgen.analysis.types import Type
from twfgen.analysis.vague import path_of
from twfgen.emit import code as c
from twfgen.emit import literals
from twfgen.emit.built_ins import built_in, computable
from twfgen.emit.code import Code, call, coerced, infix
from twfgen.emit.literals import string
from twfgen.emit.names import Names
from twfgen.emit.operations import equality, operation
from twfgen.emit.presence import Presence
from twfgen.parser import syntax as s

_EMPTY = {"[]": "list[Any]()", "{}": "dict[str, Any]()"}


def describe(expression: s.Expression) -> str:
    """A value as the design spells it, near enough to find it by."""
    if isinstance(expression, s.Field):
        return f"{describe(expression.base)}.{expression.name}"
    if isinstance(expression, s.Index):
        return f"{describe(expression.base)}[{describe(expression.index)}]"
    if isinstance(expression, s.Apply):
        return f"{describe(expression.function)}(...)"
    if isinstance(expression, s.Binary):
        left = (
            "..."
            if isinstance(expression.left, s.Binary)
            else describe(expression.left)
        )
        return f"{left} {expression.operator} {describe(expression.right)}"
    if isinstance(expression, s.Constant):
        return "null" if expression.value is None else str(expression.value)
    if isinstance(expression, s.Construct):
        return expression.type_name
    return expression.name if isinstance(expression, s.Name) else "a value"


class Expressions:
    """`keep` says that a value is being stored, so it must share nothing that changes."""

    def __init__(
        self,
        names: Names,
        sharing: Sharing,
        variable: Callable[[Variable], str],
        in_workflow: bool,
    ) -> None:
        self.names, self.program = names, names.program
        self.types = names.program.types
        self._sharing, self._variable = sharing, variable
        self.in_workflow = in_workflow
        self.presence = Presence(names.program)
        self.evaluated: dict[s.Expression, str] = {}
        """Expressions whose value is already in a variable."""

    def shape(self, expression: s.Expression) -> Type:
        return self.program.shape(self.types[expression]).present()

    def label(self, expression: s.Expression) -> str:
        text = describe(expression)
        if isinstance(expression, s.Name) and expression in self.program.variables:
            origin = self._sharing.origins.get(self.program.variables[expression])
            return f"{text} ({origin})" if origin else text
        return text

    def named(self, expression: s.Expression) -> str:
        return string(self.label(expression))

    def present(self, expression: s.Expression) -> Code:
        """A value to compute with, of its own type."""
        code = self.value(expression)
        if self.presence.holds(expression):
            return code
        if self.types[expression].null or self.shape(expression).kind == "any":
            return call("need", code.text, self.named(expression))
        return code

    def to(self, expression: s.Expression, wanted: Type, keep: bool = False) -> Code:
        shape = self.program.shape(wanted)
        is_number = self.shape(expression).kind in t.NUMERIC
        is_written = expression not in self.program.hole_calls
        if (
            isinstance(expression, s.Constant)
            and is_number
            and is_written
            and shape.kind == "decimal"
        ):
            return Code(literals.typed_literal(expression.value, "decimal"))
        if shape.kind == self.shape(expression).kind and (
            built := self._container(expression, shape, keep)
        ):
            return built
        code, given = self.value(expression, keep), self.types[expression]
        if self.presence.holds(expression):
            given = given.present()
        if given == wanted:
            return code
        return coerced(self.names, code, given, wanted, self.label(expression))

    def arguments(
        self,
        values: Sequence[s.Expression | None],
        parameters: Sequence[s.Parameter],
        keep: bool = False,
    ) -> list[str]:
        extra = self.program.design.extra_parameters
        pairs = list(zip(values, parameters, strict=True))
        while pairs and pairs[-1][0] is None and pairs[-1][1] in extra:
            pairs.pop()
        return [
            self._argument(value, self.types[parameter], keep).text if value else "None"
            for value, parameter in pairs
        ]

    def _argument(self, value: s.Expression, wanted: Type, keep: bool) -> Code:
        code = self.to(value, wanted, keep)
        is_null_possible = self.types[value].null and not self.presence.holds(value)
        if is_null_possible and needs_opaque_value(self.program, wanted):
            return call("need", code.text, self.named(value))
        return code

    def condition(self, expression: s.Expression) -> Code:
        """A value of which only the truth matters."""
        if test := self.collected_truth(expression):
            return test
        if isinstance(expression, s.Binary):
            left, operator, right = (
                expression.left,
                expression.operator,
                expression.right,
            )
            if operator in ("and", "or"):
                binds = c.AND if operator == "and" else c.OR
                first = self.condition(left)
                with self.presence.scope():
                    self.presence.learn(left, operator == "and")
                    return infix(first, operator, self.condition(right), binds)
            if operator in operators.EQUALITIES:
                return equality(self, left, right, operator == "==", as_condition=True)
        if self._may_be_absent(expression) and expression not in self.evaluated:
            return self._value(expression)
        return self.value(expression)

    def collected_truth(self, expression: s.Expression) -> Code | None:
        """The test of what a fan-out collected, if that is what a name may hold."""
        variable = self.presence.variable(expression)
        if not (variable and variable.fan_out_depth):
            return None
        depth = [str(variable.fan_out_depth)] if variable.fan_out_depth > 1 else []
        return call("any_result", self.value(expression).text, *depth)

    def value(self, expression: s.Expression, keep: bool = False) -> Code:
        if expression in self.evaluated:
            return Code(self.evaluated[expression])
        if expression in self.program.hole_calls:
            hole, values = self.program.hole_calls[expression]
            arguments = self.arguments(values, hole.parameters)
            code = call(f"helpers.{self.names.of(hole)}", *arguments)
        elif isinstance(expression, s.Constant):
            kind = self.types.get(expression, t.ANY).kind
            text = literals.typed_literal(expression.value, kind)
            return Code(text, c.SIGN if text[0] == "-" else c.ATOM)
        elif isinstance(expression, s.Construct):
            return self._construct(expression, keep)
        elif built := self._container(expression, self.shape(expression), keep):
            # With no place to go to, mypy cannot tell what an empty one holds.
            return Code(_EMPTY[built.text]) if built.text in _EMPTY else built
        elif isinstance(expression, s.Binary) and expression.operator in ("and", "or"):
            return self._either(expression, keep)
        elif isinstance(expression, s.Binary):
            return operation(self, expression, keep)
        else:
            code = self._value(expression)
            if self._may_be_absent(expression) and not self._is_filled_in(expression):
                code = c.without_null(code, self.shape(expression), "")
        return self._copied(code, expression) if keep else code

    def _copied(self, code: Code, expression: s.Expression) -> Code:
        type_, shape = self.types[expression], self.shape(expression)
        if not self._sharing.must_copy(expression, type_):
            return code
        is_list = shape.kind == "list" and not type_.null
        is_flat = is_list and not self._sharing.needs_copy(shape.item)
        return call("list" if is_flat else "deepcopy", code.text)

    def _may_be_absent(self, expression: s.Expression) -> bool:
        """Whether it looks up a list or map that reads as empty if it is missing."""
        return (
            isinstance(expression, (s.Field, s.Index))
            and self.shape(expression).kind in ("list", "map")
            and self.shape(expression.base).kind in ("record", "map")
            and not self.types[expression].null
        )

    def _is_filled_in(self, expression: s.Expression) -> bool:
        """One that is about to be changed has to be stored first."""
        return expression in self._sharing.holders and self._may_be_absent(expression)

    def _value(self, expression: s.Expression) -> Code:
        if isinstance(expression, s.Name):
            variable = self.program.variables[expression]
            return Code(self.presence.known.get(variable) or self._variable(variable))
        if known := self.program.built_ins.get(expression):
            return built_in(self, known, self.shape(expression))
        if isinstance(expression, s.Field):
            return self._field(expression)
        if isinstance(expression, s.Unary):
            if expression.operator == "not":
                operand = self.condition(expression.operand)
                return Code(f"not {operand.at_least(c.SIGN)}", c.NOT)
            wanted, inner = computable(self.shape(expression)), expression.operand
            if isinstance(inner, s.Unary) and inner.operator == "-":
                return self.to(inner.operand, wanted)
            operand = self.to(inner, wanted)
            if operand.binds == c.SIGN:
                return Code(operand.text[1:])
            return Code(f"-{operand.at_least(c.ATOM)}", c.SIGN)
        if isinstance(expression, s.Index):
            return self._index(expression)
        assert isinstance(expression, s.Template)
        return self.template(expression)

    def _construct(self, construct: s.Construct, keep: bool) -> Code:
        name = construct.type_name
        fields = self.program.named[name].fields
        entries = (
            f"{self.names.field(name, key)}="
            + self.to(value, fields[key].or_null(), keep).text
            for key, value in construct.fields.items()
        )
        return call(self.names.model(name), *entries)

    def _container(
        self, expression: s.Expression, shape: Type, keep: bool
    ) -> Code | None:
        """A new list or map, built of the items that its place wants."""
        if expression in self.program.hole_calls:
            return None
        if isinstance(expression, s.MapOf):
            entries = {
                self.text(key).text: self.to(value, _item(shape), keep).text
                for key, value in expression.entries
            }
            return Code("{" + ", ".join(map(": ".join, entries.items())) + "}")
        added = additions(self.program, expression)
        if added is None:
            return None
        return Code(f"[{', '.join(self.items(added, _item(shape), keep))}]")

    def items(self, added: Sequence[Addition], item: Type, keep: bool) -> list[str]:
        return [
            (
                f"*{self.spread(value, item, keep).at_least(c.ATOM)}"
                if is_list
                else self.to(value, item, keep).text
            )
            for value, is_list in added
        ]

    def spread(self, items: s.Expression, item: Type, keep: bool) -> Code:
        """A list whose items go into another."""
        shape = self.shape(items)
        if shape.kind == "list" and c.fits(self.program, shape.item, item):
            code, held = self.present(items), shape.item
        else:
            code, held = self.to(items, t.list_of(item)), item
        if keep and self._sharing.must_copy(items, held):
            return call("deepcopy", code.text)
        return code

    def has_field(self, field: s.Field) -> bool:
        shape = self.shape(field.base)
        if shape == t.PROBLEM:
            return field.name in ("type", "message")
        return (
            shape.kind == "record"
            and field.name in self.program.named[shape.name].fields
        )

    def _field(self, field: s.Field) -> Code:
        shape = self.shape(field.base)
        if self.has_field(field):
            attribute = self.names.field(shape.name, field.name)
            record = self.present(field.base)
            read = Code(f"{record.at_least(c.ATOM)}.{attribute}")
            if self._is_filled_in(field):
                kind = self.shape(field).kind
                read = call(f"{kind}_in", record.text, string(attribute))
            named = self.names.program.named.get(shape.name)
            if named and field.name in named.late:
                return call("late_field", read.text, self.named(field))
            return read
        if shape.kind == "map":
            return self._entry(field, string(field.name))
        base = self.value(field.base).text
        return call("part_of", base, string(field.name), self.named(field.base))

    def _index(self, index: s.Index) -> Code:
        kind, name = self.shape(index.base).kind, self.named(index.base)
        if kind == "list":
            position = self.to(index.index, t.INT).text
            return call("item_at", self.present(index.base).text, position, name)
        if kind == "map":
            return self._entry(index, self.text(index.index).text)
        key = self.present(index.index).text
        return call("part_of", self.value(index.base).text, key, name)

    def _entry(self, entry: s.Field | s.Index, key: str) -> Code:
        base = self.present(entry.base).at_least(c.ATOM)
        if self._is_filled_in(entry):
            kind = self.shape(entry).kind
            return call(f"{kind}_in", base, key)
        return call(f"{base}.get", key)

    def text(self, expression: s.Expression) -> Code:
        code, kind = self.present(expression), self.shape(expression).kind
        if kind == "string":
            return code
        return call("str" if kind in t.NUMERIC else "as_text", code.text)

    def template(self, template: s.Template) -> Code:
        holes = [part for part in template.parts if not isinstance(part, str)]
        if not holes:
            return Code(string("".join(map(str, template.parts))))
        if len(template.parts) > 1 and all(map(self._is_plain, holes)):
            text = "".join(
                (
                    part.replace("{", "{{").replace("}", "}}")
                    if isinstance(part, str)
                    else f"{{{self.value(part).text}}}"
                )
                for part in template.parts
            )
            return Code(f"f{string(text)}")
        parts = [
            string(part) if isinstance(part, str) else self.text(part).text
            for part in template.parts
        ]
        return Code(" + ".join(parts), c.SUM if parts[1:] else c.ATOM)

    def _is_plain(self, hole: s.Expression) -> bool:
        is_variable = isinstance(hole, s.Name) and hole in self.program.variables
        return is_variable and self.types[hole] in (t.STRING, t.INT)

    def _either(self, binary: s.Binary, keep: bool) -> Code:
        wanted = self.types[binary]
        is_or = binary.operator == "or"
        left = self.to(binary.left, wanted.or_null() if is_or else wanted, keep)
        right = self.to(binary.right, wanted, keep)
        if test := self.collected_truth(binary.left):
            true, false = (left, right) if is_or else (right, left)
            if is_or:
                true = self.to(binary.left, wanted, keep)
            return Code(
                f"{true.at_least(c.OR)} if {test.text} else {false.text}", c.CHOICE
            )
        return infix(left, binary.operator, right, c.OR if is_or else c.AND)

    def is_path(self, expression: s.Expression) -> bool:
        """Whether evaluating it twice does nothing twice."""
        while isinstance(expression, s.Field):
            expression = expression.base
        is_variable = path_of(expression) and expression not in self.program.hole_calls
        return bool(is_variable) or isinstance(expression, s.Constant)


def _item(shape: Type) -> Type:
    return shape.item if shape.items else t.ANY
