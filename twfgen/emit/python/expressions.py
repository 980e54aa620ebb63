"""Python for expressions."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import assert_never

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.imports import UNRESERVED
from twfgen.emit.literals import call, string
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.language import types as t

CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, AWAIT, ATOM = range(11)

LateFields = Collection[tuple[str, str]]
"""By type and name, the fields that were typed only after a release."""

_CHECKS = {
    "present": "need",
    "nonzero": "nonzero",
    "nonempty": "nonempty",
    "positive": "above_zero",
}
_BINDINGS = {"or": OR, "and": AND, "+": SUM, "-": SUM, "**": POWER}
_CALLED_IN_A_TEMPLATE = re.compile(r"(?<![\w.])\w+(?=\()")
_SURE_TO_FIT = 48
"""The length of a conditional expression that no formatter breaks up."""
EMPTY_VALUES = {"list": "[]", "map": "{}"}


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
    """Comparisons and powers do not chain, and nothing groups to the right."""
    first = operand(left, binds + (binds in (COMPARISON, POWER)))
    return operation(f"{first} {operator} {operand(right, binds + 1)}", binds)


def choice(then: str, test: str, otherwise: str) -> str:
    code = f"{operand(then, OR)} if {operand(test, OR)} else {operand(otherwise, OR)}"
    # black and ruff agree on how to break one up only if it is in brackets.
    return operation(code, CHOICE) if len(code) <= _SURE_TO_FIT else f"({code})"


def awaited(code: str) -> str:
    return operation(f"await {code}", AWAIT)


def is_late(part: ir.Part, names: Names, late: LateFields) -> bool:
    if not late or part.kind != "field":
        return False
    return (names.system.shape(part.holder.type).name, ir.field_name(part)) in late


def is_optional_only_if_late(system: ir.System, field: t.Type) -> bool:
    """An older payload may lack a declared field, which a list or a map can make up for."""
    return not field.null and system.shape(field).kind not in (*EMPTY_VALUES, "any")


def _links(subject: ir.Expression, var: ir.Var) -> list[tuple[ir.Expression, ir.Var]]:
    """Each value that must be present in turn, with the variable that then stands for it."""
    if isinstance(subject, ir.IfPresent) and ir.is_null(subject.otherwise):
        return _links(subject.subject, subject.var) + _links(subject.then, var)
    return [(subject, var)]


def _lazily(items: ir.Expression) -> ir.Expression:
    """Without the list that a built-in makes of what can be looped over as it is."""
    if isinstance(items, ir.CallBuiltIn) and items.function.python.startswith("list("):
        inner = items.function.python.removeprefix("list(").removesuffix(")")
        return replace(items, function=items.function._replace(python=inner))
    return items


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
        self.named: Callable[[ir.Named], str] = self.const_or_value
        self.new_local: Callable[[str], str] | None = None
        """Gives a name to assign with `:=`, wherever the code may do that."""
        self._inner: dict[ir.Var, str] = {}
        """The variables of the comprehensions, `??` and `?.` that are being spelled."""

    def __call__(self, value: ir.Expression) -> str:
        match value:
            case ir.Const():
                text = self._names.literal(value.value, value.type)
                return operation(text, SIGN) if text[0] == "-" else text
            case ir.Load():
                return self._inner.get(value.var) or self._var(value.var)
            case ir.Named():
                return self.named(value)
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
            case ir.Collect():
                return self._comprehension(value)
            case ir.MakeTuple():
                return literals.tuple_of(map(self, value.items))
            case ir.Format():
                return self._format(value.parts)
            case ir.Check():
                check = self._function(_CHECKS[value.that])
                return call(check, self(value.value), string(value.label))
            case ir.OrEmpty():
                empty = EMPTY_VALUES.get(
                    self._names.system.shape(value.type).kind, "False"
                )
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
                return choice(self(value.then), self(value.test), self(value.otherwise))
            case ir.IfPresent():
                return self._if_present(value)
            case ir.Compare(is_dynamic=True):
                return self._dynamic_comparison(value)
            case ir.Arithmetic(is_dynamic=True):
                sides = self(value.left), self(value.right)
                function = "plus" if value.operator == "+" else self._function("minus")
                return call(function, *sides, string(value.label))
            case ir.Arithmetic() if ir.can_fail(value):
                moved = "date_plus" if value.operator == "+" else "date_minus"
                sides = self(value.left), self(value.right)
                return call(self._function(moved), *sides, string(value.label))
            case ir.Logical() | ir.Compare() | ir.Arithmetic():
                usual = COMPARISON if isinstance(value, ir.Compare) else PRODUCT
                binds = _BINDINGS.get(value.operator, usual)
                return infix(self(value.left), value.operator, self(value.right), binds)
            case ir.CallBuiltIn():
                return self._built_in(value)
            case ir.CallHelper():
                function = f"helpers.{self._names.of(value.helper)}"
                return call(function, *map(self, value.arguments))
        assert_never(value)

    def const_or_value(self, value: ir.Named) -> str:
        if value.kind == "const":
            return self._names.constant(value.package, value.name)
        return self(value.value)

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
            # The types of these kinds do not show whether the entry may be missing.
            kind = self._names.system.shape(part.type).kind
            may_miss = part.type.null or kind in ("list", "map", "any", "flag")
            read = operand(holder) + (f".get({key})" if may_miss else f"[{key}]")
        elif self._names.system.shape(part.holder.type).kind == "tuple" and isinstance(
            part.key, ir.Const
        ):
            read = f"{operand(holder)}[{key}]"
        else:
            function = "item_at" if part.kind == "item" else "part_of"
            read = call(function, holder, key, string(part.label))
        if not is_late(part, self._names, self._late):
            return read
        system, name = self._names.system, ir.field_name(part)
        label = string(f"{part.label}.{name}")
        read = call("late_field", read, label)
        record = system.types[system.shape(part.holder.type).name]
        is_required = is_optional_only_if_late(system, record.held_in(name))
        return call("need", read, label) if is_required else read

    def is_a_path(self, value: ir.Expression) -> bool:
        """Whether it can be spelled twice, and mypy remembers a test of it."""
        while isinstance(value, ir.Part) and value.kind == "field":
            if value.creates or is_late(value, self._names, self._late):
                return False
            value = value.holder
        return isinstance(value, ir.Load)

    def _name_inner(self, variables: Iterable[ir.Var], within: ir.Expression) -> None:
        """They keep the design's names, unless those would hide what is read `within`."""
        own = {var for each in ir.find(ir.Clause, within) for var in each.variables}
        own |= {each.var for each in ir.find(ir.IfPresent, within)}
        read = [self(each) for each in ir.find(ir.Load, within) if each.var not in own]
        taken = [*read, *self._inner.values(), *self.received.values()]
        space = NameSupply(path.partition(".")[0] for path in taken)
        self._inner = self._inner | {e: space.claim(snake(e.name)) for e in variables}

    def _iterable(self, value: ir.Expression) -> str:
        """Python allows no `:=` in what a comprehension goes over."""
        outer, self.new_local = self.new_local, None
        code = self(value)
        self.new_local = outer
        return code

    def _comprehension(self, value: ir.Collect) -> str:
        outer, clauses = self._inner, ""
        for each in value.clauses:
            source = each.items if ir.effects_of(value).changes else _lazily(each.items)
            items = operand(self._iterable(source), OR)
            self._name_inner(each.variables, value)
            names = ", ".join(self._inner[var] for var in each.variables)
            clauses += f" for {names} in {items}"
            clauses += "".join(f" if {operand(self(test), OR)}" for test in each.tests)
        key, item = value.key and self(value.key), self(value.value)
        self._inner = outer
        return f"{{{key}: {item}{clauses}}}" if key else f"[{item}{clauses}]"

    def _if_present(self, value: ir.IfPresent) -> str:
        """A chain such as `a?.b?.c ?? d` is one choice, with a test for each link."""
        outer, tests, loops = self._inner, list[str](), ""
        links = _links(value.subject, value.var)
        if not (self.new_local or all(self.is_a_path(each) for each, _ in links)):
            links = [(value.subject, value.var)]
        for subject, var in links:
            if self.is_a_path(subject):
                name = tested = self(subject)
            elif self.new_local:
                name = self.new_local(var.name)
                tested = f"({name} := {self(subject)})"
            else:
                only = self(subject)
                self._name_inner([var], value)
                name = tested = self._inner[var]
                loops = f" for {name} in [{only}]"
            self._inner = self._inner | {var: name}
            may_be_null = self._names.system.types.takes_null(subject.type)
            is_sure = name == tested and tests and not may_be_null
            tests += [] if is_sure else [f"{tested} is not None"]
        then, self._inner = self(value.then), outer
        code = choice(then, " and ".join(tests), self(value.otherwise))
        return f"{self._function('next')}({code}{loops})" if loops else code

    def _format(self, parts: Sequence[ir.Expression]) -> str:
        texts = [str(each.value) for each in parts if isinstance(each, ir.Const)]
        if len(texts) == len(parts):
            return string("".join(texts))
        if len(parts) == 1:
            return self(parts[0])
        if None in (fields := [self._format_field(each) for each in parts]):
            return operation(" + ".join(operand(self(e), SUM) for e in parts), SUM)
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

    def _function(self, name: str) -> str:
        return self._names.use(name) if name in UNRESERVED else name

    def _built_in(self, value: ir.CallBuiltIn) -> str:
        function = value.function
        template = (not self._in_workflow and function.outside) or function.python
        if template == "{0}":
            return self(value.arguments[0])
        template = _CALLED_IN_A_TEMPLATE.sub(lambda e: self._function(e[0]), template)
        # `{0}.items()` needs brackets around most things; `len({0})` never does.
        given = [
            operand(
                self(each), ATOM if re.search(rf"\{{{n}}}[.[]", template) else CHOICE
            )
            for n, each in enumerate(value.arguments)
        ]
        return template.format(*given, all=", ".join(given), label=string(value.label))
