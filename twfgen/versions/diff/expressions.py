"""Expressions as text that two designs can be compared by, and the ways they can fail."""

import re
from collections.abc import Iterable, Iterator, Mapping

from twfgen.analysis.program import BuiltInCall, Hole, Program, Variable
from twfgen.ir.lowering.coercion import fits
from twfgen.language.types import ANY, NUMERIC, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands

VARIABLE = re.compile("\0(\\w+)\0")
"""Marks set the variables apart, so that they can be found and renamed."""

# Each of these adds to the history, or shifts the IDs that later children draw.
_WITH_EFFECTS = ("uuid", "random", "patched", "deprecated_patch")
_TAKES = {
    "len": ("list", "map", "string", "bytes"),
    "append": ("list",),
    "push": ("list",),
    "abs": (*NUMERIC, "duration"),
    **dict.fromkeys(("min", "max"), (*NUMERIC, "string", "duration", "time")),
}
_ORDERED = ("string", "duration", "time")


def variable(name: str) -> str:
    return f"\0{name}\0"


def variables_in(*texts: str) -> set[str]:
    return {name for text in texts for name in VARIABLE.findall(text)}


def patch_id(program: Program, expression: s.Expression, function: str) -> str | None:
    """The literal ID in `patched("id")` or `deprecated_patch("id")`."""
    known = program.built_ins.get(expression)
    if known is None or known.name != function:
        return None
    argument = known.arguments[0]
    value = argument.value if isinstance(argument, s.Constant) else None
    return value if isinstance(value, str) else None


class Values:
    """`answers` says what some of the `patched()` calls are known to return."""

    def __init__(self, program: Program, answers: Mapping[str, bool]) -> None:
        self._program, self._answers = program, answers
        self.only_queried: set[Variable] = set()
        """State that has an empty value only because a query may ask for it early."""
        self.holes: dict[Hole, None] = {}
        self.patches: set[str] = set()
        self.deprecated: set[str] = set()

    def decided(self, condition: s.Expression) -> bool | s.Expression:
        """A condition's truth if the answers settle it, else what is left to test."""
        name = patch_id(self._program, condition, "patched")
        if name is not None and name in self._answers:
            return self._answers[name]
        if isinstance(condition, s.Unary) and condition.operator == "not":
            inner = self.decided(condition.operand)
            return not inner if isinstance(inner, bool) else condition
        if isinstance(condition, s.Binary) and condition.operator in ("and", "or"):
            settling = condition.operator == "or"
            left, right = self.decided(condition.left), self.decided(condition.right)
            if isinstance(left, bool):
                return left if left is settling else right
            if right is (not settling):
                return left
            if right is settling and not any(self.risks(left)):
                return right
        return condition

    def all(self, expressions: Iterable[s.Expression | None]) -> str:
        return ", ".join(self.text(each) if each else "None" for each in expressions)

    def text(self, expression: s.Expression) -> str:
        program = self._program
        if called := program.hole_calls.get(expression):
            self.holes[called.hole] = None
            result = self.kind(program.types[called.hole])
            return f"<{called.hole.name!r} {result}>({self.all(called.arguments)})"
        if known := program.built_ins.get(expression):
            if name := patch_id(program, expression, "patched"):
                self.patches.add(name)
            return f"{known.name}({self.all(known.arguments)})"
        if isinstance(expression, s.Name):
            found = program.variables.get(expression)
            own = " of its branch" if found and found.stands_for else ""
            return variable(expression.name) + own + self._empty_value(expression)
        if isinstance(expression, s.Constant):
            return repr(expression.value)
        if isinstance(expression, s.Field):
            return f"{self.text(expression.base)}.{expression.name}"
        if isinstance(expression, s.Construct):
            fields = (f"{k}: {self.text(v)}" for k, v in expression.fields.items())
            return f"{expression.type_name}{{{', '.join(sorted(fields))}}}"
        if isinstance(expression, s.Template):
            parts = expression.parts
            return "+".join(
                repr(p) if isinstance(p, str) else self.text(p) for p in parts
            )
        label = type(expression).__name__
        if isinstance(expression, (s.Binary, s.Unary)):
            label = f"{expression.operator} {self._shape(expression).kind}"
        return f"{label}({self.all(operands(expression))})"

    def kind(self, type_: Type) -> str:
        """A type without its names, which do not travel."""
        shape = self._program.shape(type_)
        if type_.kind == "alias":  # It may hold itself.
            return shape.kind
        return shape.kind + "".join(f"[{self.kind(item)}]" for item in shape.items)

    def risks_as(self, expression: s.Expression | None, wanted: Type) -> Iterator[str]:
        """The risks of a value that has to be of a type."""
        if expression is None:
            return
        yield from self.risks(expression)
        given = self._program.types[expression]
        kinds = self._shape(expression).kind, self._program.shape(wanted).kind
        widens = kinds[0] in NUMERIC and kinds[1] in (*NUMERIC[1:], "duration")
        if self._fits(expression, wanted) or (widens and not given.null):
            return
        is_built = isinstance(expression, (s.ListOf, s.MapOf)) and kinds[0] == kinds[1]
        if not is_built or operands(expression):
            yield f"as {self.kind(wanted)}({self.text(expression)})"

    def needed(self, expression: s.Expression) -> Iterator[str]:
        """The risks of a value that is computed with."""
        yield from self.risks(expression)
        if self._program.types[expression].null or self._is_dynamic(expression):
            yield f"need({self.text(expression)})"

    def risks(self, expression: s.Expression) -> Iterator[str]:
        """Each part of an expression that can fail a run, or leave a trace in it.

        Two expressions with equal risks, over equal variables, fail alike.
        """
        if self._is_risky_throughout(expression):
            yield self.text(expression)
        elif known := self._program.built_ins.get(expression):
            yield from self._built_in_risks(expression, known)
        elif isinstance(expression, s.Construct):
            fields = self._program.named[expression.type_name].fields
            for name, value in expression.fields.items():
                yield from self.risks_as(value, fields[name].or_null())
        elif isinstance(expression, s.ListOf):
            for item in expression.items:
                yield from self.risks_as(item, self._item(expression))
        elif isinstance(expression, s.MapOf):
            for key, value in expression.entries:
                yield from self.needed(key)
                yield from self.risks_as(value, self._item(expression))
        elif _only_tests(expression):
            for operand in operands(expression):
                yield from self.risks(operand)
        else:
            for operand in operands(expression):
                yield from self.needed(operand)

    def _built_in_risks(self, call: s.Expression, known: BuiltInCall) -> Iterator[str]:
        name, arguments = known
        for position, argument in enumerate(arguments):
            if name in ("min", "max", "abs"):
                yield from self.risks_as(argument, self._shape(call).present())
            elif position:
                yield from self.risks_as(argument, self._item(arguments[0]))
            else:
                yield from self.needed(argument)

    def _item(self, holder: s.Expression) -> Type:
        shape = self._shape(holder)
        return shape.item if shape.items else ANY

    def _fits(self, expression: s.Expression, wanted: Type) -> bool:
        return fits(self._program, self._program.types[expression], wanted)

    def _is_risky_throughout(self, expression: s.Expression) -> bool:
        """Whether failing depends on more than which of its operands are null."""
        program = self._program
        if expression in program.hole_calls or isinstance(expression, s.Index):
            return True
        if known := program.built_ins.get(expression):
            name, arguments = known
            return (
                name in (*_WITH_EFFECTS, "sum", "range")
                or (name in ("min", "max") and len(arguments) == 1)
                or any(map(self._is_dynamic, arguments))
                or (
                    name in _TAKES
                    and self._shape(arguments[0]).kind not in _TAKES[name]
                )
            )
        if isinstance(expression, s.Field):
            base = self._shape(expression.base)
            named = program.named.get(base.name)
            is_late = named is not None and expression.name in named.late
            return is_late or base.kind not in ("record", "map")
        if isinstance(expression, s.Unary):
            is_signed = self._shape(expression.operand).kind in (*NUMERIC, "duration")
            return expression.operator == "-" and not is_signed
        return isinstance(expression, s.Binary) and self._is_risky_operation(expression)

    def _is_risky_operation(self, binary: s.Binary) -> bool:
        operator, right = binary.operator, binary.right
        if operator in ("and", "or"):
            whole = self._program.types[binary]
            fit = all(self._fits(each, whole) for each in (binary.left, right))
            return not fit or any(self.risks(right))
        if operator in ("==", "!="):
            return False
        kinds = self._shape(binary.left).kind, self._shape(right).kind
        if operator in ("/", "%") and not (
            isinstance(right, s.Constant) and right.value
        ):
            return True
        if operator in ("in", "not in"):
            return kinds[1] not in ("list", "map")
        if kinds[0] in NUMERIC and kinds[1] in NUMERIC:
            return False
        if operator == "+" and kinds[0] == "string":
            return self._is_dynamic(binary)
        if operator == "+" and kinds[0] == "list":
            whole = self._shape(binary)
            added = whole if kinds[1] == "list" else self._item(binary)
            return not (self._fits(binary.left, whole) and self._fits(right, added))
        is_ordering = operator in ("<", "<=", ">", ">=")
        is_alike = kinds[0] == kinds[1] and kinds[0] in _ORDERED
        return not (
            is_alike and (is_ordering or kinds[0] == "duration" and operator in "+-")
        )

    def _shape(self, expression: s.Expression) -> Type:
        return self._program.shape(self._program.types[expression])

    def _is_dynamic(self, expression: s.Expression) -> bool:
        return self._shape(expression).kind == "any"

    def _empty_value(self, name: s.Name) -> str:
        found = self._program.variables.get(name)
        if found is None or not found.read_unassigned:
            return ""
        if (found.stands_for or found) in self.only_queried:
            return ""
        return (
            "?null"
            if found.starts_null
            else f"?{self.kind(self._program.types[found])}"
        )


def _only_tests(expression: s.Expression) -> bool:
    operators = ("and", "or", "not", "==", "!=")
    return (
        isinstance(expression, (s.Binary, s.Unary)) and expression.operator in operators
    )
