"""Evaluates a design's expressions, and stores into its variables."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from twfgen.analysis.program import BuiltInCall, HoleCall, Program, Variable
from twfgen.analysis.scopes.free_names import tests_results
from twfgen.analysis.types.mismatches import needs_opaque_value
from twfgen.language.operators import EQUALITIES
from twfgen.language.types import ANY, BOOL, FLOAT, NUMBER, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import root, subexpressions
from twfgen.runtime.testing.conventions import START
from twfgen.scenarios import operators as ops
from twfgen.scenarios.conversions import Conversions
from twfgen.scenarios.script import RUN_ID, Script
from twfgen.scenarios.structures import computed, kind_of
from twfgen.scenarios.values import (
    Abandoned,
    Failure,
    Record,
    Samples,
    Term,
    Unknown,
    Value,
    pinned,
)

_UUID_LENGTH = 36
_LONGEST_RANGE = 5000


class Frame:
    """The variables of one call of a routine, or of one branch or pass in it."""

    __slots__ = ("branch", "items", "outer", "routine", "values")

    def __init__(
        self,
        routine: s.Routine,
        outer: Frame | None = None,
        branch: s.Statement | None = None,
    ) -> None:
        self.routine, self.outer, self.branch = routine, outer, branch
        self.values: dict[Variable, Value] = {}
        self.items: dict[Variable, tuple[s.Expression, Value]] = {}
        """Where the item that a loop's variable stands for is kept."""

    def holding(self, variable: Variable) -> Frame:
        frame = self
        while frame.outer and frame.branch is not variable.pass_of:
            frame = frame.outer
        return frame


class Evaluator(Conversions):
    def __init__(self, program: Program, presets: Mapping[str, Value]) -> None:
        super().__init__(program)
        self.samples = Samples(program, presets)
        self.script = Script()
        self.state: dict[Variable, Value] = {}
        self.now: Value = START
        self._uuids = 0

    def type_of(self, expression: s.Expression) -> Type:
        return self.program.types.get(expression, ANY)

    # Variables

    def read(self, variable: Variable, frame: Frame) -> Value:
        values = self.state if variable.is_state else frame.holding(variable).values
        if variable in values:
            return values[variable]
        if variable.starts_null:
            return None
        return self.empty(self.program.types.get(variable, ANY))

    def write(self, variable: Variable, value: Value, frame: Frame) -> None:
        values = self.state if variable.is_state else frame.holding(variable).values
        values[variable] = self.coerced(value, self.program.types.get(variable, ANY))

    def assign(self, place: s.Expression, value: Value, frame: Frame) -> None:
        if isinstance(place, s.Name):
            if (variable := self.program.variables.get(place)) is not None:
                frame.holding(variable).items.pop(variable, None)
                self.write(variable, value, frame)
        else:
            wanted = self.type_of(place)
            wanted = wanted.or_null() if isinstance(place, s.Field) else wanted
            self._change(place, self.coerced(value, wanted), frame)

    def _change(self, place: s.Expression, value: Value, frame: Frame) -> None:
        """Stores a changed copy, also wherever a loop took the original from."""
        if isinstance(place, (s.Field, s.Index)) and not self._is_call(place):
            key = (
                place.name
                if isinstance(place, s.Field)
                else self.value(place.index, frame)
            )
            holder = self.value(place.base, frame)
            self._change(place.base, self.with_part(holder, key, value), frame)
        elif isinstance(place, s.Name) and place in self.program.variables:
            variable = self.program.variables[place]
            before = self.read(variable, frame)
            self.write(variable, value, frame)
            if source := frame.holding(variable).items.get(variable):
                items, key = self.value(source[0], frame), source[1]
                if self.item(items, key) is before:
                    self._change(source[0], self.with_part(items, key, value), frame)

    def _is_call(self, expression: s.Expression) -> bool:
        return (
            expression in self.program.hole_calls
            or expression in self.program.built_ins
        )

    def is_place(self, expression: s.Expression) -> bool:
        return root(expression) in self.program.variables and not any(
            map(self._is_call, subexpressions(expression))
        )

    def bind(self, places: Sequence[s.Expression], value: Value, frame: Frame) -> None:
        if len(places) == 1:
            self.assign(places[0], value, frame)
        elif places:
            parts = [
                None if value is None else self.item(value, n)
                for n in range(len(places))
            ]
            for place, part in zip(places, parts, strict=True):
                self.assign(place, part, frame)

    # Expressions

    def value(self, expression: s.Expression | None, frame: Frame) -> Value:
        if expression is None:
            return None
        program = self.program
        if expression in program.built_ins:
            return self._built_in(program.built_ins[expression], expression, frame)
        if expression in program.hole_calls:
            return self._hole(program.hole_calls[expression], frame)
        return _EVALUATORS[type(expression)](self, expression, frame)

    def arguments(
        self,
        expressions: Sequence[s.Expression | None],
        parameters: Sequence[s.Parameter],
        frame: Frame,
    ) -> list[Value]:
        return [
            expression and self._argument(expression, self.program.types[p], frame)
            for expression, p in zip(expressions, parameters, strict=False)
        ]

    def _argument(self, expression: s.Expression, wanted: Type, frame: Frame) -> Value:
        value = self.coerced(self.value(expression, frame), wanted)
        if self.type_of(expression).null and needs_opaque_value(self.program, wanted):
            self.need(value)
        return value

    def _name(self, name: s.Name, frame: Frame) -> Value:
        return self.read(self.program.variables[name], frame)

    def _constant(self, constant: s.Constant, frame: Frame) -> Value:
        if type(constant.value) is Decimal and self.type_of(constant).kind != "decimal":
            return float(constant.value)
        return constant.value

    def _field(self, field: s.Field, frame: Frame) -> Value:
        holder, type_ = self.value(field.base, frame), self.type_of(field)
        return self.or_empty(self.field(holder, field.name, type_), type_)

    def _index(self, index: s.Index, frame: Frame) -> Value:
        item = self.item(self.value(index.base, frame), self.value(index.index, frame))
        return self.or_empty(item, self.type_of(index))

    def _construct(self, construct: s.Construct, frame: Frame) -> Value:
        named = self.program.named.get(construct.type_name)
        types = named.fields if named else {}
        fields = {
            name: self.coerced(self.value(entry, frame), types.get(name, ANY).or_null())
            for name, entry in construct.fields.items()
        }
        return Record(construct.type_name, fields)

    def _list(self, literal: s.ListOf, frame: Frame) -> Value:
        items = [self.value(item, frame) for item in literal.items]
        return self.coerced(items, self.type_of(literal))

    def _map(self, literal: s.MapOf, frame: Frame) -> Value:
        entries = {
            ops.text(pinned(self.need(self.value(key, frame)))): self.value(item, frame)
            for key, item in literal.entries
        }
        return self.coerced(entries, self.type_of(literal))

    def _template(self, template: s.Template, frame: Frame) -> Value:
        return self.filled(template, lambda hole: self.value(hole, frame))

    def filled(
        self, template: s.Template, look_up: Callable[[s.Expression], Value]
    ) -> Value:
        parts = [
            p if isinstance(p, str) else self.need(look_up(p)) for p in template.parts
        ]
        return computed(ops.joined, *parts)

    def _unary(self, unary: s.Unary, frame: Frame) -> Value:
        operand = self.value(unary.operand, frame)
        if unary.operator == "not":
            return computed(operator.not_, self.truth_of(unary.operand, operand))
        return computed(operator.neg, self.number(operand))

    def number(self, value: Value) -> Value:
        if type(value) is Unknown:
            value.become(NUMBER)
        if kind_of(value) in ("bool", "flag"):
            raise Abandoned("it computes with a bool")
        return self.need(value)

    def _binary(self, binary: s.Binary, frame: Frame) -> Value:
        left = self.value(binary.left, frame)
        if binary.operator in ("and", "or"):
            return self._logical(binary, left, frame)
        right = self.value(binary.right, frame)
        if self.type_of(binary).kind == "decimal":
            left, right = (self._exact(each) for each in (left, right))
        return self.compared(binary, left, right)

    def _exact(self, number: Value) -> Value:
        number = self.number(number)
        is_exact = kind_of(number) == "decimal"
        return number if is_exact else computed(ops.to_decimal, number)

    def _collected(self, expression: s.Expression) -> Variable | None:
        """The variable, if it is one that may hold what a fan-out collected."""
        if not isinstance(expression, s.Name):
            return None
        variable = self.program.variables.get(expression)
        return variable if variable and variable.fan_out_depth else None

    def truth_of(self, expression: s.Expression, value: Value) -> Value:
        if (variable := self._collected(expression)) and kind_of(value) == "list":
            return computed(ops.any_result, value, variable.fan_out_depth)
        return self.truth(value)

    def compared(self, binary: s.Binary, left: Value, right: Value) -> Value:
        """The operation, where `problem != null` after a fan-out is a test."""
        sides = [(binary.left, left), (binary.right, right)]
        for (name, value), (other, constant) in (sides, sides[::-1]):
            variable = self._collected(name)
            if (
                variable
                and binary.operator in EQUALITIES
                and tests_results(variable, other)
            ):
                truth = computed(bool, self.truth_of(name, value))
                return self.operate(binary.operator, truth, bool(constant))
        return self.operate(binary.operator, left, right)

    def operate(self, sign: str, left: Value, right: Value) -> Value:
        if sign in ("==", "in"):
            return (
                self.equal(left, right) if sign == "==" else self.contains(right, left)
            )
        if sign in ("!=", "not in"):
            opposite = self.operate("==" if sign == "!=" else "in", left, right)
            return computed(operator.not_, opposite)
        if sign == "+" and kind_of(left) == "list":
            more = self.as_list(right) if kind_of(right) == "list" else [right]
            return [*self.as_list(left), *more]
        self.alike(self.need(left), self.need(right))
        if sign != "+" and "string" not in (kind_of(left), kind_of(right)):
            left, right = self.number(left), self.number(right)
        if sign in ("/", "%") and not self.constraints.require(self.truth(right)):
            raise Failure
        return computed(ops.ARITHMETIC.get(sign) or ops.ORDERINGS[sign], left, right)

    def _logical(self, binary: s.Binary, left: Value, frame: Frame) -> Value:
        is_and, is_bool = binary.operator == "and", self.type_of(binary).kind == "bool"
        truth = self.truth_of(binary.left, left)
        if (
            is_bool
            and type(truth) in (Term, Unknown)
            and self._cannot_fail(binary.right)
        ):
            try:
                right = self.truth_of(binary.right, self.value(binary.right, frame))
            except Failure:
                self.constraints.require(truth, not is_and)
            else:
                return computed(
                    bool, computed(ops.both if is_and else ops.either, truth, right)
                )
        goes_on = self.settled(truth) is is_and
        result = self.value(binary.right, frame) if goes_on else left
        side = binary.right if goes_on else binary.left
        return computed(bool, self.truth_of(side, result)) if is_bool else result

    def _cannot_fail(self, expression: s.Expression) -> bool:
        """Whether evaluating it when Python would not can do no harm."""
        built_ins = self.program.built_ins
        return not any(
            each in self.program.hole_calls
            or (each in built_ins and built_ins[each].name in ("random", "push"))
            for each in subexpressions(expression)
        )

    def _hole(self, call: HoleCall, frame: Frame) -> Value:
        hole = call.hole
        arguments = self.arguments(call.arguments, hole.parameters, frame)
        label = hole.name if hole.kind != "prose" else "answer"
        result = self.samples.new(label, self.program.types[hole])
        self.script.answer(hole, arguments, result)
        return result

    def _built_in(
        self, call: BuiltInCall, expression: s.Expression, frame: Frame
    ) -> Value:
        name = call.name
        given = [self.value(argument, frame) for argument in call.arguments]
        if name == "len":
            return self.length(given[0])
        if name in ("min", "max", "sum"):
            type_ = self.type_of(expression)
            return self.coerced(self._aggregate(name, given, type_), type_)
        if name == "abs":
            return computed(abs, self.number(given[0]))
        if name == "range":
            return self._range(given)
        if name in ("append", "push"):
            added = self.coerced(given[1:], self.type_of(call.arguments[0]))
            items = [*self.as_list(given[0]), *added]
            return (
                items
                if name == "append"
                else self._change(call.arguments[0], items, frame)
            )
        return self._from_the_sdk(name, given)

    def _aggregate(self, name: str, given: list[Value], type_: Type) -> Value:
        if len(given) == 1:
            if name != "sum":
                self.constraints.require(self.truth(given[0]))
            given = self.as_list(given[0])
        items = [*map(self._exact if type_.kind == "decimal" else self.number, given)]
        if name == "sum":
            return computed(ops.total, *items)
        return computed(ops.least if name == "min" else ops.greatest, *items)

    def _range(self, given: list[Value]) -> Value:
        bounds = [pinned(self.number(bound)) for bound in given]
        if not all(type(bound) is int for bound in bounds):
            raise Abandoned("a range is given something other than whole numbers")
        if bounds[2:] == [0]:
            raise Failure
        numbers = range(*bounds)
        if len(numbers) > _LONGEST_RANGE:
            raise Abandoned(f"it comes only after {len(numbers):,} passes of a loop")
        return list(numbers)

    def _from_the_sdk(self, name: str, given: list[Value]) -> Value:
        if name == "now":
            return self.now
        if name == "workflow_id":
            self.script.reads_id = True
            return RUN_ID
        if name == "uuid":
            self._uuids += 1
            return f"{ops.UNPREDICTABLE}{self._uuids}".ljust(_UUID_LENGTH, "-")
        if name == "random":
            chance = self.samples.new("random", FLOAT)
            chance.value = chance.value if chance.fixed else 0.5
            self.constraints.keep(Term(ops.ORDERINGS[">="], chance, 0), True)
            self.constraints.keep(Term(ops.ORDERINGS["<"], chance, 1), True)
            self.script.answer(None, [], chance)
            return chance
        patch = ops.text(pinned(self.need(given[0])))
        if name == "deprecated_patch":
            return True
        if patch not in self.script.patches:
            self.script.patches[patch] = self.samples.new(f"patched {patch}", BOOL)
        return self.script.patches[patch]

    def _unexpected(self, expression: s.Expression, frame: Frame) -> Value:
        raise Abandoned(f"line {expression.at.line} cannot be evaluated")


_EVALUATORS: dict[type, Callable[[Evaluator, Any, Frame], Value]] = {
    s.Name: Evaluator._name,
    s.Constant: Evaluator._constant,
    s.Field: Evaluator._field,
    s.Index: Evaluator._index,
    s.Construct: Evaluator._construct,
    s.ListOf: Evaluator._list,
    s.MapOf: Evaluator._map,
    s.Template: Evaluator._template,
    s.Unary: Evaluator._unary,
    s.Binary: Evaluator._binary,
    s.Apply: Evaluator._unexpected,
    s.Prose: Evaluator._unexpected,
}
