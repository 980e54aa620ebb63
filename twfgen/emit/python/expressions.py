"""Python for expressions."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, assert_never

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.literals import string
from twfgen.emit.python.names import Names
from twfgen.language import types as t

CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, ATOM = range(9)

LateFields = Collection[tuple[str, str]]
"""By type and name, the fields that were typed only after a release."""

_CHECKS = {"present": "need", "nonzero": "nonzero", "nonempty": "nonempty"}
_EMPTY = {"list": "[]", "map": "{}"}


class Code(NamedTuple):
    text: str
    binds: int = ATOM
    """How tightly its outermost operator binds."""

    def at_least(self, binds: int) -> str:
        return self.text if self.binds >= binds else f"({self.text})"


def call(function: str, *arguments: str) -> Code:
    return Code(f"{function}({', '.join(arguments)})")


def infix(left: Code, operator: str, right: Code, binds: int) -> Code:
    """Comparisons do not chain, and nothing groups to the right."""
    first = left.at_least(binds + (binds == COMPARISON))
    return Code(f"{first} {operator} {right.at_least(binds + 1)}", binds)


def is_late(part: ir.Part, names: Names, late: LateFields) -> bool:
    record = names.system.shape(part.holder.type).name
    return part.kind == "field" and (record, ir.field_name(part)) in late


class Speller:
    """`var` names a variable, and `received` has what a statement has just got, by position."""

    def __init__(
        self,
        names: Names,
        var: Callable[[ir.Var], str],
        late: LateFields = (),
        in_workflow: bool = False,
    ) -> None:
        self._names, self._var, self._late = names, var, late
        self._in_workflow = in_workflow
        self.received: Mapping[int | None, Code] = {}

    def __call__(self, value: ir.Expression) -> str:
        return self.code(value).text

    def code(self, value: ir.Expression) -> Code:
        match value:
            case ir.Const():
                text = literals.constant(value.value)
                return Code(text, SIGN if text[0] == "-" else ATOM)
            case ir.Load():
                return Code(self._var(value.var))
            case ir.Received():
                return self.received[value.position]
            case ir.Part():
                return self._part(value)
            case ir.MakeRecord():
                name = value.type.name
                fields = (
                    f"{self._names.field(name, ir.field_name(each))}={self(each.value)}"
                    for each in value.entries
                )
                return call(self._names.model(name), *fields)
            case ir.MakeMap(entries=(), has_a_place=False):
                # mypy could not tell what it holds.
                return Code("dict[str, Any]()")
            case ir.MakeMap():
                entries = {self(each.key): self(each.value) for each in value.entries}
                return Code("{" + ", ".join(map(": ".join, entries.items())) + "}")
            case ir.MakeList(items=(), has_a_place=False):
                return Code("list[Any]()")
            case ir.MakeList():
                return Code(self.items(value.items))
            case ir.MakeTuple():
                return Code(literals.tuple_of(map(self, value.items)))
            case ir.Format():
                return self._format(value.parts)
            case ir.Check():
                return call(_CHECKS[value.that], self(value.value), string(value.label))
            case ir.OrEmpty():
                empty = _EMPTY.get(self._names.system.shape(value.type).kind, "False")
                return infix(self.code(value.value), "or", Code(empty), OR)
            case ir.Convert():
                return self._conversion(value)
            case ir.Copy():
                return call("deepcopy" if value.is_deep else "list", self(value.value))
            case ir.Not():
                return Code(f"not {self.code(value.value).at_least(SIGN)}", NOT)
            case ir.Negate():
                operand = self.code(value.value)
                if operand.text.startswith("-") and operand.binds == SIGN:
                    return Code(operand.text[1:])
                return Code(f"-{operand.at_least(ATOM)}", SIGN)
            case ir.Logical():
                binds = AND if value.operator == "and" else OR
                return self._infix(value, binds)
            case ir.Conditional():
                then, test = self.code(value.then).at_least(OR), self(value.test)
                return Code(f"{then} if {test} else {self(value.otherwise)}", CHOICE)
            case ir.Compare(is_dynamic=True):
                return self._dynamic_comparison(value)
            case ir.Compare():
                return self._infix(value, COMPARISON)
            case ir.Arithmetic(is_dynamic=True):
                sides = self(value.left), self(value.right)
                return call("plus", *sides, string(value.label))
            case ir.Arithmetic():
                return self._infix(value, SUM if value.operator in "+-" else PRODUCT)
            case ir.CallBuiltIn():
                return self._built_in(value)
            case ir.CallHelper():
                function = f"helpers.{self._names.of(value.helper)}"
                return call(function, *map(self, value.arguments))
        assert_never(value)

    def items(self, items: Iterable[ir.Item]) -> str:
        spelled = (
            (
                f"*{self.code(each.value).at_least(ATOM)}"
                if each.is_spread
                else self(each.value)
            )
            for each in items
        )
        return f"[{', '.join(spelled)}]"

    def arguments(
        self, callee: ir.Signature, given: Sequence[ir.Expression]
    ) -> list[str]:
        """Without the trailing nulls that the callee would supply anyway."""
        pairs = list(zip(given, callee.parameters, strict=True))
        while pairs and pairs[-1][1].may_be_omitted and not pairs[-1][1].default:
            if not ir.is_null(pairs[-1][0]):
                break
            pairs.pop()
        return [self(value) for value, _ in pairs]

    def attribute(self, field: ir.Part) -> str:
        record = self._names.system.shape(field.holder.type).name
        return self._names.field(record, ir.field_name(field))

    def _infix(
        self, value: ir.Logical | ir.Compare | ir.Arithmetic, binds: int
    ) -> Code:
        return infix(
            self.code(value.left), value.operator, self.code(value.right), binds
        )

    def _part(self, part: ir.Part) -> Code:
        holder = self.code(part.holder)
        key = string(self.attribute(part)) if part.kind == "field" else self(part.key)
        if part.creates:
            kind = self._names.system.shape(part.type).kind
            read = call(f"{kind}_in", holder.text, key)
        elif part.kind == "field":
            read = Code(f"{holder.at_least(ATOM)}.{self.attribute(part)}")
        elif part.kind == "entry":
            read = call(f"{holder.at_least(ATOM)}.get", key)
        else:
            function = "item_at" if part.kind == "item" else "part_of"
            read = call(function, holder.text, key, string(part.label))
        if is_late(part, self._names, self._late):
            label = f"{part.label}.{ir.field_name(part)}"
            return call("late_field", read.text, string(label))
        return read

    def _format(self, parts: Sequence[ir.Expression]) -> Code:
        fields = [self._format_field(each) for each in parts]
        if all(isinstance(each, ir.Const) for each in parts):
            texts = (str(each.value) for each in parts if isinstance(each, ir.Const))
            return Code(string("".join(texts)))
        if len(parts) > 1 and None not in fields:
            return Code(f"f{string(''.join(map(str, fields)))}")
        return (
            Code(" + ".join(map(self, parts)), SUM)
            if parts[1:]
            else self.code(parts[0])
        )

    def _format_field(self, part: ir.Expression) -> str | None:
        """A part as it would stand in an f-string, if it is simple enough."""
        match part:
            case ir.Const():
                return str(part.value).replace("{", "{{").replace("}", "}}")
            case ir.Load(type=t.STRING):
                return f"{{{self(part)}}}"
            case ir.CallBuiltIn(arguments=[ir.Load(type=t.INT) as number]):
                return (
                    f"{{{self(number)}}}"
                    if part.function.name == "number_text"
                    else None
                )
        return None

    def _conversion(self, value: ir.Convert) -> Code:
        code, given = (
            self.code(value.value),
            self._names.system.shape(value.value.type).kind,
        )
        match value.how:
            case "decimal":
                return call("Decimal" if given == "int" else "as_decimal", code.text)
            case "float":
                return call("float", code.text)
            case "number":
                return call("as_number", code.text)
            case "seconds":
                seconds = call("float", code.text) if given == "decimal" else code
                return call("timedelta", f"seconds={seconds.text}")
            case "utf8":
                return call(f"{code.at_least(ATOM)}.encode")
            case "by_shape":
                kind = self._names.annotation(value.type)
                return call("convert", code.text, kind, string(value.label))
        assert_never(value.how)

    def _dynamic_comparison(self, value: ir.Compare) -> Code:
        left, right, label = self(value.left), self(value.right), string(value.label)
        if value.operator in ("==", "!="):
            found = call("equal", left, right)
        elif value.operator in ("in", "not in"):
            found = call("contains", right, left, label)
        else:
            order = call("compare", left, right, label)
            return infix(order, value.operator, Code("0"), COMPARISON)
        return (
            found if value.operator in ("==", "in") else Code(f"not {found.text}", NOT)
        )

    def _built_in(self, value: ir.CallBuiltIn) -> Code:
        function = value.function
        template = (not self._in_workflow and function.outside) or function.python
        # `{0}.items()` needs brackets around most things; `len({0})` never does.
        given = [
            self.code(each).at_least(ATOM if f"{{{n}}}." in template else CHOICE)
            for n, each in enumerate(value.arguments)
        ]
        return Code(
            template.format(*given, all=", ".join(given), label=string(value.label))
        )
