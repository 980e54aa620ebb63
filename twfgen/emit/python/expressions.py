"""Python for expressions."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import assert_never

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.literals import call, string
from twfgen.emit.python.names import Names
from twfgen.language import types as t

CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, AWAIT, ATOM = range(10)

LateFields = Collection[tuple[str, str]]
"""By type and name, the fields that were typed only after a release."""

_CHECKS = {"present": "need", "nonzero": "nonzero", "nonempty": "nonempty"}
_LOOSE_OPERATORS = {"or": OR, "and": AND, "+": SUM, "-": SUM}
_EMPTY = {"list": "[]", "map": "{}"}


class _Operation(str):
    binds: int


def operation(code: str, binds: int) -> str:
    """Python that remembers how tightly its outermost operator binds."""
    marked = _Operation(code)
    marked.binds = binds
    return marked


def binding_of(code: str) -> int:
    return code.binds if isinstance(code, _Operation) else ATOM


def operand(code: str, binds: int = ATOM) -> str:
    """In brackets, unless it binds at least so tightly."""
    return code if binding_of(code) >= binds else f"({code})"


def infix(left: str, operator: str, right: str, binds: int) -> str:
    """Comparisons do not chain, and nothing groups to the right."""
    first = operand(left, binds + (binds == COMPARISON))
    return operation(f"{first} {operator} {operand(right, binds + 1)}", binds)


def awaited(code: str) -> str:
    return operation(f"await {code}", AWAIT)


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
        self.received: Mapping[int | None, str] = {}

    def __call__(self, value: ir.Expression) -> str:
        match value:
            case ir.Const():
                text = literals.constant(value.value)
                return operation(text, SIGN) if text[0] == "-" else text
            case ir.Load():
                return self._var(value.var)
            case ir.Received():
                return self.received[value.position]
            case ir.Part():
                return self._part(value)
            case ir.MakeRecord():
                fields = {ir.field_name(e): self(e.value) for e in value.entries}
                return self._names.record(value.type.name, fields)
            case ir.MakeMap(entries=(), has_a_place=False):
                # mypy could not tell what it holds.
                return "dict[str, Any]()"
            case ir.MakeMap():
                return literals.dict_of(
                    {self(e.key): self(e.value) for e in value.entries}
                )
            case ir.MakeList(items=(), has_a_place=False):
                return "list[Any]()"
            case ir.MakeList():
                return self.items(value.items)
            case ir.MakeTuple():
                return literals.tuple_of(map(self, value.items))
            case ir.Format():
                return self._format(value.parts)
            case ir.Check():
                return call(_CHECKS[value.that], self(value.value), string(value.label))
            case ir.OrEmpty():
                empty = _EMPTY.get(self._names.system.shape(value.type).kind, "False")
                return infix(self(value.value), "or", empty, OR)
            case ir.Convert():
                return self._conversion(value)
            case ir.Copy():
                return call("deepcopy" if value.is_deep else "list", self(value.value))
            case ir.Not():
                return operation(f"not {operand(self(value.value), SIGN)}", NOT)
            case ir.Negate():
                code = self(value.value)
                is_negated = binding_of(code) == SIGN
                return code[1:] if is_negated else operation(f"-{operand(code)}", SIGN)
            case ir.Conditional():
                then, test = operand(self(value.then), OR), self(value.test)
                return operation(
                    f"{then} if {test} else {self(value.otherwise)}", CHOICE
                )
            case ir.Compare(is_dynamic=True):
                return self._dynamic_comparison(value)
            case ir.Arithmetic(is_dynamic=True):
                sides = self(value.left), self(value.right)
                return call("plus", *sides, string(value.label))
            case ir.Logical() | ir.Compare() | ir.Arithmetic():
                usual = COMPARISON if isinstance(value, ir.Compare) else PRODUCT
                binds = _LOOSE_OPERATORS.get(value.operator, usual)
                return infix(self(value.left), value.operator, self(value.right), binds)
            case ir.CallBuiltIn():
                return self._built_in(value)
            case ir.CallHelper():
                function = f"helpers.{self._names.of(value.helper)}"
                return call(function, *map(self, value.arguments))
        assert_never(value)

    def items(self, items: Iterable[ir.Item]) -> str:
        return literals.list_of(
            f"*{operand(self(each.value))}" if each.is_spread else self(each.value)
            for each in items
        )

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

    def _part(self, part: ir.Part) -> str:
        holder = self(part.holder)
        key = string(self.attribute(part)) if part.kind == "field" else self(part.key)
        if part.creates:
            read = call(f"{self._names.system.shape(part.type).kind}_in", holder, key)
        elif part.kind == "field":
            read = f"{operand(holder)}.{self.attribute(part)}"
        elif part.kind == "entry":
            read = f"{operand(holder)}.get({key})"
        else:
            function = "item_at" if part.kind == "item" else "part_of"
            read = call(function, holder, key, string(part.label))
        if is_late(part, self._names, self._late):
            label = f"{part.label}.{ir.field_name(part)}"
            return call("late_field", read, string(label))
        return read

    def _format(self, parts: Sequence[ir.Expression]) -> str:
        texts = [str(each.value) for each in parts if isinstance(each, ir.Const)]
        if len(texts) == len(parts):
            return string("".join(texts))
        if len(parts) == 1:
            return self(parts[0])
        if None in (fields := [self._format_field(each) for each in parts]):
            return operation(" + ".join(map(self, parts)), SUM)
        return f"f{string(''.join(map(str, fields)))}"

    def _format_field(self, part: ir.Expression) -> str | None:
        """A part as it would stand in an f-string, if it is simple enough."""
        match part:
            case ir.Const():
                return str(part.value).replace("{", "{{").replace("}", "}}")
            case ir.Load(type=t.STRING):
                return f"{{{self(part)}}}"
            case ir.CallBuiltIn(arguments=[ir.Load(type=t.INT) as number]):
                if part.function.name == "number_text":
                    return f"{{{self(number)}}}"
        return None

    def _conversion(self, value: ir.Convert) -> str:
        code, given = self(value.value), self._names.system.shape(value.value.type).kind
        match value.how:
            case "decimal":
                return call("Decimal" if given == "int" else "as_decimal", code)
            case "float":
                return call("float", code)
            case "number":
                return call("as_number", code)
            case "seconds":
                seconds = call("float", code) if given == "decimal" else code
                return call("timedelta", f"seconds={seconds}")
            case "utf8":
                return f"{operand(code)}.encode()"
            case "by_shape":
                kind = self._names.annotation(value.type)
                return call("convert", code, kind, string(value.label))
        assert_never(value.how)

    def _dynamic_comparison(self, value: ir.Compare) -> str:
        left, right, label = self(value.left), self(value.right), string(value.label)
        if value.operator in ("==", "!="):
            found = call("equal", left, right)
        elif value.operator in ("in", "not in"):
            found = call("contains", right, left, label)
        else:
            order = call("compare", left, right, label)
            return infix(order, value.operator, "0", COMPARISON)
        return (
            found if value.operator in ("==", "in") else operation(f"not {found}", NOT)
        )

    def _built_in(self, value: ir.CallBuiltIn) -> str:
        function = value.function
        template = (not self._in_workflow and function.outside) or function.python
        # `{0}.items()` needs brackets around most things; `len({0})` never does.
        given = [
            operand(self(each), ATOM if f"{{{n}}}." in template else CHOICE)
            for n, each in enumerate(value.arguments)
        ]
        return template.format(*given, all=", ".join(given), label=string(value.label))
