"""What each kind of expression says about types."""

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple, assert_never

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.free_names import path_of
from twfgen.analysis.types import built_ins, rules
from twfgen.analysis.types.arithmetic import arithmetic
from twfgen.analysis.types.declarations import solver_for
from twfgen.analysis.types.literals import tuple_position
from twfgen.analysis.types.typevars import (
    COMPUTED_WITH,
    ONLY_NULL,
    TESTED,
    TypeVariable,
    capitalised,
    is_known,
    likely,
    may_be_null,
    used,
)
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.built_ins.rows import SIZED_KINDS
from twfgen.language.types import Null, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import chain_of, is_null, operands, optional_links

Typed = s.Expression | s.Parameter | s.FieldDeclaration | Variable | Hole

_CONSTANTS = {
    str: t.STRING,
    bool: t.BOOL,
    int: t.INT,
    Decimal: t.FLOAT,
    timedelta: t.DURATION,
    type(None): ONLY_NULL,
}


class FieldUse(NamedTuple):
    """A read or a write, and the field of a record that it is of."""

    node: s.Field
    record: str
    kept: TypeVariable


def constant_type(constant: s.Constant) -> Type:
    return _CONSTANTS[type(constant.value)]


class ExpressionTypes:
    """Makes a type variable for each expression, and ties it to those of its parts."""

    def __init__(self, program: Program, retyped: Mapping[s.Expression, Type]) -> None:
        self.program, self.retyped = program, retyped
        self.solver = solver_for(program.design)
        self.typevars: dict[Typed, TypeVariable] = {}
        self.package = Package("")
        """The one whose routine is being typed."""
        self.tested: list[TypeVariable] = []
        self.compared_with_null: list[TypeVariable] = []
        self.field_uses: list[FieldUse] = []
        self.lookups: list[tuple[TypeVariable, object]] = []
        """Each read of a field or an entry, and what stands for all reads of it."""
        self._links: set[s.Expression] = set()
        self._subjects: set[s.Expression] = set()
        """Those before a `?.`, and the parts of the chains that follow them."""

    def variable(self, variable: Variable) -> TypeVariable:
        if variable.config:
            self.typevars[variable] = self.typevars[variable.config]
        elif variable not in self.typevars:
            name = capitalised(variable.name)
            self.typevars[variable] = self.solver.open(name, "variable")
        return self.typevars[variable]

    def of(self, expression: s.Expression) -> TypeVariable:
        """The type variable of the value as its user gets it."""
        solver, ends_a_chain = self.solver, self._note_chain(expression)
        typevar = self._typevar(expression)
        if ends_a_chain:
            typevar = rules.or_null(solver, typevar, Null.OPTIONAL)
        self.typevars[expression] = typevar
        if expression in self._subjects:
            self._mark_compared_with_null(typevar)
            return rules.present(solver, typevar)
        if expression not in self.program.tested:
            return typevar
        # A design without declarations keeps the signatures that it may have released.
        variable = self.program.variable(expression)
        is_free = solver.declarations or (variable and variable.is_in_a_comprehension)
        return rules.narrowed(
            solver, typevar, Null.IF_ABSENT if is_free else Null.OPTIONAL
        )

    def _note_chain(self, expression: s.Expression) -> bool:
        """Whether it is the last link of a chain that a `?.` may cut short."""
        if expression in self._links:
            return False
        if links := optional_links(expression):
            chain = chain_of(expression)
            self._links.update(chain[1 : chain.index(links[-1]) + 1])
            self._subjects.update(each.base for each in links)
        return bool(links)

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
        self.solver.demand(typevar, TESTED)
        self.tested.append(typevar)

    def _mark_compared_with_null(self, typevar: TypeVariable) -> None:
        self.solver.demand(typevar, may_be_null(Null.BY_DESIGN))
        self.compared_with_null.append(typevar)

    def _typevar(self, expression: s.Expression) -> TypeVariable:
        program, solver = self.program, self.solver
        if expression in program.hole_calls:
            return self._hole(expression)
        if expression in self.retyped:
            return TypeVariable(self.retyped[expression])
        if expression in program.constants:
            return self.typevars[program.constants[expression]]
        if member := program.enum_values.get(expression):
            return TypeVariable(solver.named(member.enum.name, self.package))
        if call := program.built_ins.get(expression):
            if call.function.upserts:
                return self._upsert(call.arguments[0])
            return built_ins.result(
                solver, call.function, [*map(self.of, call.arguments)]
            )
        match expression:
            case s.Name():
                return self.variable(program.variables[expression])
            case s.Constant():
                return TypeVariable(constant_type(expression))
            case s.Field():
                return self._field(expression)
            case s.Index():
                return self._index(expression)
            case s.Slice():
                return self._slice(expression)
            case s.Comprehension():
                return self._comprehension(expression)
            case s.Ternary():
                self.test(expression.test)
                sides = self.of(expression.then), self.of(expression.otherwise)
                return rules.one_of(solver, *sides)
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
                    solver, "list", [*map(self.of, expression.items)]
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
            given = self.of(argument) if argument else TypeVariable(ONLY_NULL)
            solver.flow(given, self.typevars[parameter])
        return self.typevars[hole]

    def _upsert(self, entries: s.Expression) -> TypeVariable:
        """Each entry has a type of its own, which says nothing of the others."""
        for part in operands(entries):
            self.of(part)
        self.typevars[entries] = TypeVariable(t.map_of(t.ANY))
        return TypeVariable(t.NULL)

    def _comprehension(self, whole: s.Comprehension) -> TypeVariable:
        solver = self.solver
        for clause in whole.clauses:
            items = self.computed(clause.items)
            values = rules.loop_values(solver, items, len(clause.names))
            for name, value in zip(clause.names, values, strict=True):
                self.of(name)
                solver.flow(value, self.typevars[name], is_local=True)
            for test in clause.tests:
                self.test(test)
        if whole.key:
            self.computed(whole.key)
        kind = "map" if whole.key else "list"
        return rules.container(solver, kind, [self.of(whole.value)])

    def _slice(self, part: s.Slice) -> TypeVariable:
        whole = self.computed(part.base)
        for bound in filter(None, (part.start, part.stop, part.step)):
            self.solver.demand(self.computed(bound), used(t.INT))
        return rules.sliced(self.solver, whole)

    def _construct(self, construct: s.Construct) -> TypeVariable:
        record = self.solver.named(construct.type_name, self.package)
        self.solver.make_record(record.name)
        is_a_record = self.solver.shape(record).kind == "record"
        for name, value in construct.fields.items():
            given = self.of(value)
            if is_a_record:
                self.solver.flow(given, self.solver.field(record.name, name))
        return TypeVariable(record.present())

    def _field(self, field: s.Field) -> TypeVariable:
        solver, base = self.solver, self.computed(field.base)

        rule = _length_type if field.name == "length" else _field_type
        typevar = rules.derived(solver, rule, base)
        self.lookups.append((typevar, path_of(field) or field))

        def read(kept: TypeVariable) -> None:
            self.lookups.append((typevar, kept))
            self.field_uses.append(FieldUse(field, base.type.name, kept))
            if kept.is_exact:
                solver.give(typevar, kept.type)
                return
            solver.follow(typevar, kept, Type.present if kept.declared else _or_absent)
            solver.pass_back(typevar, kept, is_local=False)

        rules.on_record(solver, base, field.name, read)
        return typevar

    def _index(self, index: s.Index) -> TypeVariable:
        solver = self.solver
        base, key = self.computed(index.base), self.computed(index.index)

        # A design without declarations keeps the signatures that it may have released.
        is_found = bool(solver.declarations) and index in self.program.found_entries
        covered = self._enums_covered_by(index.base)
        if covered:
            solver.demand(key, likely(t.STRING))

        def item_type(shape: Type, key_shape: Type | None = None) -> Type:
            if shape.kind == "map" and is_found:
                return shape.item
            if shape.kind == "map" and key_shape:
                is_a_value = key_shape.kind == "enum" and key_shape.name in covered
                if is_a_value or not is_known(key_shape):
                    return shape.item
            if shape.kind == "list":
                solver.demand(key, used(t.INT))
                return shape.item
            if shape.kind in t.TEXTUAL:
                solver.demand(key, used(t.INT))
                return t.STRING
            if (
                shape.kind == "tuple"
                and (position := tuple_position(index, shape)) is not None
            ):
                return shape.items[position]
            return _entry_type(shape) if is_known(shape) else t.UNKNOWN

        typevar = rules.derived(solver, item_type, base, *([key] if covered else []))
        self.lookups.append((typevar, (path_of(index.base) or index, "[]")))

        def by_key(key_shape: Type) -> None:
            if key_shape.kind in (*t.TEXTUAL, *t.NUMERIC):
                kind = "map" if key_shape.kind in t.TEXTUAL else "list"
                solver.demand(base, used(Type(kind), typevar))

        solver.on_shapes(by_key, key)
        solver.demand(base, likely(Type("map"), typevar))
        rules.link_items(solver, typevar, base)
        return typevar

    def _enums_covered_by(self, table: s.Expression) -> set[str]:
        """Those of which a const map has every value as a key."""
        const = self.program.constants.get(table)
        if not (const and isinstance(const.value, s.MapOf)):
            return set()
        written = (key for key, _ in const.value.entries)
        keys = {key.value for key in written if isinstance(key, s.Constant)}
        return {
            name
            for name, each in self.program.design.types.items()
            if isinstance(each, s.EnumDeclaration) and keys.issuperset(each.values)
        }

    def _binary(self, binary: s.Binary) -> TypeVariable:
        operator, solver = binary.operator, self.solver
        if operator in ("and", "or"):
            return self._either(binary)
        if operator == "??":
            left, right = self.of(binary.left), self.of(binary.right)
            self._mark_compared_with_null(left)
            rules.hint(solver, left, right)
            return rules.one_of(solver, rules.present(solver, left), right)
        if operator in operators.EQUALITIES:
            self.compare_for_equality(self.of(binary.left), binary.left, binary.right)
            return TypeVariable(t.BOOL)
        if operator in ("in", "not in"):
            rules.looked_for(solver, self.of(binary.left), self.computed(binary.right))
            return TypeVariable(t.BOOL)
        if operator in operators.ORDERINGS:
            left, right = self.computed(binary.left), self.computed(binary.right)
            rules.alike(solver, left, right)
            rules.alike(solver, right, left)
            return TypeVariable(t.BOOL)
        left, right = self.computed(binary.left), self.of(binary.right)
        return arithmetic(solver, binary, left, right)

    def compare_for_equality(
        self, left: TypeVariable, left_side: s.Expression, right_side: s.Expression
    ) -> None:
        right = self.of(right_side)
        for own, other, side in (left, right, right_side), (right, left, left_side):
            if is_null(side):
                self._mark_compared_with_null(own)
            else:
                rules.alike(self.solver, own, other)

    def _either(self, binary: s.Binary) -> TypeVariable:
        solver, typevar = self.solver, TypeVariable()
        left, right = self.of(binary.left), self.of(binary.right)
        self._mark_tested(left)
        if binary.operator == "or":
            solver.follow(typevar, left, Type.present)
            solver.pass_back(typevar, left, is_local=False)
            typevar.sources.append(left)
            if isinstance(binary.right, s.Constant):
                rules.alike(solver, left, right)
        else:
            solver.flow(left, typevar)
        solver.flow(right, typevar, is_local=True)

        def test_both() -> None:
            if left.type.kind in ("bool", "flag"):
                solver.demand(right, TESTED)

        solver.watch(test_both, left)
        return typevar


def _or_absent(kept: Type) -> Type:
    return kept.present().or_null(Null.IF_ABSENT)


def _entry_type(holder: Type) -> Type:
    return (holder.item if holder.kind == "map" else t.ANY).or_null(Null.IF_ABSENT)


def _field_type(holder: Type) -> Type:
    """That of a record's field comes from the record."""
    return t.UNKNOWN if holder.kind in ("unknown", "record") else _entry_type(holder)


def _length_type(holder: Type) -> Type:
    return t.INT if holder.kind in (*SIZED_KINDS, "any") else _field_type(holder)
