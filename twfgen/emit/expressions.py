"""Python for a design's expressions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal

from twfgen.analysis import operators
from twfgen.analysis import types as t
from twfgen.analysis.program import Variable
from twfgen.analysis.sharing import Sharing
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
        self.replaced: Variable | None = None
        """The variable that the value being written will replace."""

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
        if isinstance(expression, s.Constant) and shape.kind == "decimal":
            value = expression.value
            if isinstance(value, (int, Decimal)) and not isinstance(value, bool):
                is_whole = isinstance(value, int)
                return call("Decimal", str(value) if is_whole else string(str(value)))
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
            self.to(value, self.types[parameter], keep).text if value else "None"
            for value, parameter in pairs
        ]

    def condition(self, expression: s.Expression) -> Code:
        """A value of which only the truth matters."""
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
        return self.value(expression)

    def value(self, expression: s.Expression, keep: bool = False) -> Code:
        if isinstance(expression, s.Constant):
            value = expression.value
            text = literals.literal(
                float(value) if isinstance(value, Decimal) else value
            )
            return Code(text, c.SIGN if text[0] == "-" else c.ATOM)
        if expression in self.evaluated:
            return Code(self.evaluated[expression])
        if isinstance(expression, s.Construct):
            return self._construct(expression, keep)
        if built := self._container(expression, self.shape(expression), keep):
            # With no place to go to, mypy cannot tell what an empty one holds.
            return Code(_EMPTY[built.text]) if built.text in _EMPTY else built
        if isinstance(expression, s.Binary) and expression.operator in ("and", "or"):
            return self._either(expression, keep)
        code = self._value(expression)
        if keep and self._sharing.needs_copy(self.types[expression]):
            return call("deepcopy", code.text)
        return code

    def _value(self, expression: s.Expression) -> Code:
        if expression in self.program.hole_calls:
            hole, values = self.program.hole_calls[expression]
            arguments = self.arguments(values, hole.parameters)
            return call(f"helpers.{self.names.of(hole)}", *arguments)
        if isinstance(expression, s.Name):
            variable = self.program.variables[expression]
            return Code(self.presence.known.get(variable) or self._variable(variable))
        if known := self.program.built_ins.get(expression):
            return built_in(self, known, self.shape(expression))
        if isinstance(expression, s.Field):
            return self._field(expression)
        if isinstance(expression, s.Binary):
            return operation(self, expression)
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
        if isinstance(expression, s.MapOf):
            entries = {
                self.text(key).text: self.to(value, _item(shape), keep).text
                for key, value in expression.entries
            }
            return Code("{" + ", ".join(map(": ".join, entries.items())) + "}")
        spread: Sequence[s.Expression] = ()
        if isinstance(expression, s.ListOf):
            added: Sequence[s.Expression] = expression.items
        elif isinstance(expression, s.Binary) and expression.operator == "+":
            if self.shape(expression.left).kind != "list":
                return None
            both = expression.left, expression.right
            cut = 2 if self.shape(expression.right).kind == "list" else 1
            spread, added = both[:cut], both[cut:]
        elif isinstance(expression, s.Apply) and expression in self.program.built_ins:
            name, arguments = self.program.built_ins[expression]
            if name != "append":
                return None
            spread, added = arguments[:1], arguments[1:]
        else:
            return None
        item = _item(shape)
        parts = [f"*{self._spread(each, item, keep)}" for each in spread]
        parts += (self.to(each, item, keep).text for each in added)
        return Code(f"[{', '.join(parts)}]")

    def _spread(self, items: s.Expression, item: Type, keep: bool) -> str:
        shape = self.shape(items)
        is_replaced = isinstance(items, s.Name) and (
            self.program.variables.get(items, items) is self.replaced
        )
        if shape.kind == "list" and c.fits(self.program, shape.item, item):
            code = self.present(items)
        else:
            code = self.to(items, t.list_of(item))
        if keep and not is_replaced and self._sharing.needs_copy(item):
            code = call("deepcopy", code.text)
        return code.at_least(c.ATOM)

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
            return Code(f"{self.present(field.base).at_least(c.ATOM)}.{attribute}")
        if shape.kind == "map":
            base = self.present(field.base).at_least(c.ATOM)
            return call(f"{base}.get", string(field.name))
        base = self.value(field.base).text
        return call("part_of", base, string(field.name), self.named(field.base))

    def _index(self, index: s.Index) -> Code:
        kind, name = self.shape(index.base).kind, self.named(index.base)
        if kind == "list":
            position = self.to(index.index, t.INT).text
            return call("item_at", self.present(index.base).text, position, name)
        if kind == "map":
            base = self.present(index.base).at_least(c.ATOM)
            return call(f"{base}.get", self.text(index.index).text)
        key = self.present(index.index).text
        return call("part_of", self.value(index.base).text, key, name)

    def text(self, expression: s.Expression) -> Code:
        code, kind = self.present(expression), self.shape(expression).kind
        if kind == "string":
            return code
        return call("str" if kind in t.NUMERIC else "as_text", code.text)

    def template(self, template: s.Template) -> Code:
        holes = [part for part in template.parts if not isinstance(part, str)]
        if not holes:
            return Code(string(template.text))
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
        return infix(left, binary.operator, right, c.OR if is_or else c.AND)

    def is_path(self, expression: s.Expression) -> bool:
        """Whether evaluating it twice does nothing twice."""
        while isinstance(expression, s.Field):
            expression = expression.base
        is_variable = path_of(expression) and expression not in self.program.hole_calls
        return bool(is_variable) or isinstance(expression, s.Constant)


def _item(shape: Type) -> Type:
    return shape.item if shape.items else t.ANY
