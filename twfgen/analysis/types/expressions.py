"""What each kind of expression says about types."""

from datetime import timedelta
from decimal import Decimal
from typing import assert_never

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.free_names import path_of
from twfgen.analysis.types import built_ins, rules
from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    Demand,
    Evidence,
    Solver,
    TypeVariable,
    capitalised,
    is_known,
    may_be_null,
)
from twfgen.analysis.types.operand_evidence import operand_demands, result_demands
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.types import Null, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import is_string, operands

_CONSTANTS = {
    str: t.STRING,
    bool: t.BOOL,
    int: t.INT,
    Decimal: t.FLOAT,
    timedelta: t.DURATION,
    type(None): t.UNKNOWN.or_null(),
}
_SIZED = ("list", "map", "string", "bytes", "any")

_TESTED = Demand(Evidence.TESTED)


def is_null(expression: s.Expression) -> bool:
    return isinstance(expression, s.Constant) and expression.value is None


def constant_type(constant: s.Constant) -> Type:
    return _CONSTANTS[type(constant.value)]


class ExpressionTypes:
    """Makes a type variable for each expression, and ties it to those of its parts."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.solver = Solver()
        self.typevars: dict[
            s.Expression | s.Parameter | Variable | Hole, TypeVariable
        ] = {}
        self.package = Package("")
        """The one whose routine is being typed."""
        self.tested: list[TypeVariable] = []
        self.lengths: list[s.Field] = []
        """Each `x.length`, which is `len(x)` unless `x` turns out to be a record."""
        self.lookups: list[tuple[TypeVariable, object]] = []
        """Each read of a field or an entry, and what stands for all reads of it."""

    def variable(self, variable: Variable) -> TypeVariable:
        if variable not in self.typevars:
            name = capitalised(variable.name)
            self.typevars[variable] = self.solver.open(name, "variable")
        return self.typevars[variable]

    def of(self, expression: s.Expression) -> TypeVariable:
        typevar = self.typevars[expression] = self._typevar(expression)
        return typevar

    def computed(self, expression: s.Expression) -> TypeVariable:
        """The type variable of a value that must not be null."""
        typevar = self.of(expression)
        self.solver.demand(typevar, COMPUTED_WITH)
        return typevar

    def test(self, expression: s.Expression) -> None:
        """A value is used only for its truth."""
        if isinstance(expression, s.Binary) and expression.operator in ("and", "or"):
            self.test(expression.left)
            self.test(expression.right)
            self.typevars[expression] = TypeVariable(t.BOOL)
        else:
            self._mark_tested(self.of(expression))

    def _mark_tested(self, typevar: TypeVariable) -> None:
        self.solver.demand(typevar, _TESTED)
        self.tested.append(typevar)

    def _typevar(self, expression: s.Expression) -> TypeVariable:
        program, solver = self.program, self.solver
        if expression in program.hole_calls:
            return self._hole(expression)
        if call := program.built_ins.get(expression):
            return built_ins.result(
                solver, call.function, [*map(self.of, call.arguments)]
            )
        match expression:
            case s.Constant():
                return TypeVariable(constant_type(expression))
            case s.Name():
                return self.variable(program.variables[expression])
            case s.Field():
                return self._field(expression)
            case s.Index():
                return self._index(expression)
            case s.Construct():
                return self._construct(expression)
            case s.Binary():
                return self._binary(expression)
            case s.Unary():
                if expression.operator == "-":
                    return rules.signed(solver, self.computed(expression.operand))
                self.test(expression.operand)
                return TypeVariable(t.BOOL)
            case s.ListOf():
                return rules.container(
                    solver, "list", [self.of(e) for e in expression.items]
                )
            case s.MapOf():
                for key, _ in expression.entries:
                    self.computed(key)
                values = [self.of(value) for _, value in expression.entries]
                return rules.container(solver, "map", values)
            case s.Template():
                for hole in operands(expression):
                    self.computed(hole)
                return TypeVariable(t.STRING)
            case s.Apply() | s.Prose():
                raise AssertionError("the scopes made this a built-in or a hole")
            case _:
                assert_never(expression)

    def _hole(self, expression: s.Expression) -> TypeVariable:
        hole, arguments = self.program.hole_calls[expression]
        solver = self.solver
        if hole not in self.typevars:
            self.typevars[hole] = solver.open(capitalised(hole.name), "stub")
            self.typevars[hole].from_outside = True
            for parameter in hole.parameters:
                self.typevars[parameter] = TypeVariable()
        for parameter, argument in zip(hole.parameters, arguments, strict=True):
            given = self.of(argument) if argument else TypeVariable(t.UNKNOWN.or_null())
            solver.flow(given, self.typevars[parameter])
        return self.typevars[hole]

    def _construct(self, construct: s.Construct) -> TypeVariable:
        record = self.solver.named(construct.type_name, self.package)
        self.solver.make_record(record.name)
        for name, value in construct.fields.items():
            self.solver.flow(self.of(value), self.solver.field(record.name, name))
        return TypeVariable(record)

    def _field(self, field: s.Field) -> TypeVariable:
        solver, base = self.solver, self.computed(field.base)
        if field.name == "length":
            self.lengths.append(field)

        def other_than_a_record(shape: Type) -> Type:
            if shape.kind in ("unknown", "record"):
                return t.UNKNOWN
            if field.name == "length" and shape.kind in _SIZED:
                return t.INT
            return (shape.item if shape.kind == "map" else t.ANY).or_null(
                Null.IF_ABSENT
            )

        typevar = rules.derived(solver, other_than_a_record, base)

        self.lookups.append((typevar, path_of(field) or field))

        def read(kept: TypeVariable) -> None:
            self.lookups.append((typevar, kept))
            absent = Null.NEVER if kept.declared else Null.IF_ABSENT
            solver.watch(
                lambda: solver.give(typevar, kept.type.present().or_null(absent)), kept
            )
            solver.pass_back(typevar, kept, is_local=False)

        rules.on_record(solver, base, field.name, read)
        return typevar

    def _index(self, index: s.Index) -> TypeVariable:
        solver = self.solver
        base, key = self.computed(index.base), self.computed(index.index)

        def item_type(shape: Type) -> Type:
            if shape.kind == "list":
                solver.demand(key, Demand(Evidence.USED, t.INT))
                return shape.item
            if shape.kind == "map":
                return shape.item.or_null(Null.IF_ABSENT)
            return t.ANY.or_null(Null.IF_ABSENT) if is_known(shape) else t.UNKNOWN

        typevar = rules.derived(solver, item_type, base)
        self.lookups.append((typevar, (path_of(index.base) or index, "[]")))

        def by_key(key_shape: Type) -> Type:
            if key_shape.kind in ("string", *t.NUMERIC):
                kind = "map" if key_shape.kind == "string" else "list"
                solver.demand(base, Demand(Evidence.USED, Type(kind), typevar))
            return t.UNKNOWN

        rules.derived(solver, by_key, key)
        solver.demand(base, Demand(Evidence.LIKELY, Type("map"), typevar))
        rules.link_items(solver, typevar, base)
        return typevar

    def _binary(self, binary: s.Binary) -> TypeVariable:
        operator, solver = binary.operator, self.solver
        if operator in ("and", "or"):
            return self._either(binary)
        if operator in operators.EQUALITIES:
            self.compare_for_equality(self.of(binary.left), binary.left, binary.right)
            return TypeVariable(t.BOOL)
        if operator in ("in", "not in"):
            item, holder = self.of(binary.left), self.computed(binary.right)
            solver.demand(holder, Demand(Evidence.LIKELY, Type("list"), item))
            rules.alike(solver, item, rules.derived(solver, _item_or_key, holder))
            return TypeVariable(t.BOOL)
        if operator in operators.ORDERINGS:
            left, right = self.computed(binary.left), self.computed(binary.right)
            rules.alike(solver, left, right)
            rules.alike(solver, right, left)
            return TypeVariable(t.BOOL)
        return self._arithmetic(binary)

    def compare_for_equality(
        self, left: TypeVariable, left_side: s.Expression, right_side: s.Expression
    ) -> None:
        right = self.of(right_side)
        for typevar, other, side in (
            (left, right, right_side),
            (right, left, left_side),
        ):
            if is_null(side):
                self.solver.demand(typevar, may_be_null(Null.BY_DESIGN))
            else:
                rules.alike(self.solver, typevar, other)

    def _either(self, binary: s.Binary) -> TypeVariable:
        solver, typevar = self.solver, TypeVariable()
        left, right = self.of(binary.left), self.of(binary.right)
        self._mark_tested(left)
        if binary.operator == "or":
            solver.watch(lambda: solver.give(typevar, left.type.present()), left)
            solver.pass_back(typevar, left, is_local=False)
            typevar.sources.append(left)
            if isinstance(binary.right, s.Constant):
                rules.alike(solver, left, right)
        else:
            solver.flow(left, typevar)
        solver.flow(right, typevar, is_local=True)
        solver.watch(lambda: self._test_with(right, left), left)
        return typevar

    def _test_with(self, right: TypeVariable, left: TypeVariable) -> None:
        if left.type.kind in ("bool", "flag"):
            self.solver.demand(right, _TESTED)

    def _arithmetic(self, binary: s.Binary) -> TypeVariable:
        solver, operator = self.solver, binary.operator
        left, right = self.computed(binary.left), self.of(binary.right)
        joins_text = is_string(binary.right)
        appended: list[TypeVariable] = []

        def result(first: Type, second: Type) -> Type:
            if operator == "+" and first.kind == "list":
                if is_known(second) and not appended:
                    is_list = second.kind == "list"
                    added = (
                        rules.present(solver, right)
                        if is_list
                        else rules.container(solver, "list", [right])
                    )
                    appended.append(added)
                    solver.flow(appended[0], typevar, is_local=True)
                    solver.pass_back(typevar, left, is_local=True)
                return first
            if is_known(first):
                solver.demand(right, COMPUTED_WITH)
            for side, demand in operand_demands(operator, first, second):
                # What has had text joined to it is no number, whatever is added next.
                if side or not _has_text_joined(binary.left):
                    solver.demand((left, right)[side], demand)
            if operator == "+" and (
                first.kind == "string" or (joins_text and is_known(first))
            ):
                return t.STRING
            if not (is_known(first) and is_known(second)):
                return t.UNKNOWN
            if operator == "+" and first.kind == "any" and second.kind == "string":
                return t.ANY
            return operators.operand_types(operator, first, second).result

        def react(demand: Demand) -> None:
            if demand.evidence <= Evidence.HINTED:
                for side, passed in result_demands(binary, demand):
                    solver.demand((left, right)[side], passed)

        typevar = TypeVariable()
        typevar.sources += left, right
        solver.calculations.add(typevar)
        outcome = rules.derived(solver, result, left, right)
        solver.watch(lambda: solver.give(typevar, outcome.type), outcome)
        solver.on_demand(typevar, react)
        return typevar


def _has_text_joined(value: s.Expression) -> bool:
    while isinstance(value, s.Binary) and value.operator == "+":
        if is_string(value.right):
            return True
        value = value.left
    return False


def _item_or_key(shape: Type) -> Type:
    if shape.kind in ("map", "string"):
        return t.STRING
    return shape.item if shape.kind == "list" else t.UNKNOWN
