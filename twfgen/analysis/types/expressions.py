"""What each kind of expression says about types."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from decimal import Decimal

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.free_names import path_of
from twfgen.analysis.types.built_ins import built_in_cell
from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    RECORD,
    Cell,
    Evidence,
    Want,
    is_known,
    may_be_null,
)
from twfgen.analysis.types.evidence import Solver, capitalised
from twfgen.analysis.types.operand_evidence import operand_wants, result_wants
from twfgen.language import operators
from twfgen.language import types as t
from twfgen.language.types import Null, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import is_string

_CONSTANTS = {
    str: t.STRING,
    bool: t.BOOL,
    int: t.INT,
    Decimal: t.FLOAT,
    timedelta: t.DURATION,
    type(None): t.UNKNOWN.or_null(),
}
_SIZED = ("list", "map", "string", "bytes", "any")

_ITEMS_COMPUTED_WITH = Want(Evidence.ITEMS_COMPUTED_WITH)
_TESTED = Want(Evidence.TESTED)


def is_null(expression: s.Expression) -> bool:
    return isinstance(expression, s.Constant) and expression.value is None


class ExpressionTypes:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.solver = Solver()
        self.cells: dict[s.Expression | s.Parameter | Variable | Hole, Cell] = {}
        self.package = Package("")
        self.tested: list[Cell] = []
        self.lengths: list[s.Field] = []
        self.calculations: set[Cell] = set()
        self.compared: list[tuple[Cell, Cell]] = []
        self.lookups: list[tuple[Cell, object]] = []
        """Each read of a field or an entry, and what stands for all reads of it."""

    def variable(self, variable: Variable) -> Cell:
        if variable not in self.cells:
            name = capitalised(variable.name)
            self.cells[variable] = self.solver.open(name, "variable")
        return self.cells[variable]

    def of(self, expression: s.Expression) -> Cell:
        cell = self.cells[expression] = self._cell(expression)
        return cell

    def computed(self, expression: s.Expression) -> Cell:
        """The cell of a value that must not be null."""
        cell = self.of(expression)
        self.solver.want(cell, COMPUTED_WITH)
        return cell

    def test(self, expression: s.Expression) -> None:
        """A value is used only for its truth."""
        if isinstance(expression, s.Binary) and expression.operator in ("and", "or"):
            self.test(expression.left)
            self.test(expression.right)
            self.cells[expression] = Cell(t.BOOL)
        else:
            self._mark_tested(self.of(expression))

    def _mark_tested(self, cell: Cell) -> None:
        self.solver.want(cell, _TESTED)
        self.tested.append(cell)

    def _cell(self, expression: s.Expression) -> Cell:
        if isinstance(expression, s.Constant):
            return Cell(_CONSTANTS[type(expression.value)])
        if expression in self.program.hole_calls:
            return self._hole(expression)
        if isinstance(expression, s.Name):
            return self.variable(self.program.variables[expression])
        if known := self.program.built_ins.get(expression):
            return built_in_cell(self, known)
        if isinstance(expression, s.Field):
            return self._field(expression)
        if isinstance(expression, s.Construct):
            return self._construct(expression)
        if isinstance(expression, s.Binary):
            return self._binary(expression)
        if isinstance(expression, s.Unary):
            if expression.operator == "-":
                return self.signed(self.computed(expression.operand))
            self.test(expression.operand)
            return Cell(t.BOOL)
        if isinstance(expression, s.Index):
            return self._index(expression)
        if isinstance(expression, s.ListOf):
            return self.container("list", [self.of(item) for item in expression.items])
        if isinstance(expression, s.MapOf):
            for key, _ in expression.entries:
                self.computed(key)
            return self.container("map", [self.of(v) for _, v in expression.entries])
        assert isinstance(expression, s.Template)
        for part in expression.parts:
            if not isinstance(part, str):
                self.computed(part)
        return Cell(t.STRING)

    def derived(self, compute: Callable[..., Type], *inputs: Cell) -> Cell:
        """A cell whose type follows from the shapes of others."""
        solver, cell = self.solver, Cell()
        cell.sources += inputs

        def rule() -> None:
            shapes = (solver.shape(each.type, rule) for each in inputs)
            solver.give(cell, compute(*shapes))

        solver.watch(rule, *inputs)
        return cell

    def _hole(self, expression: s.Expression) -> Cell:
        hole, arguments = self.program.hole_calls[expression]
        solver = self.solver
        if hole not in self.cells:
            self.cells[hole] = solver.open(capitalised(hole.name), "stub")
            self.cells[hole].from_outside = True
            for parameter in hole.parameters:
                self.cells[parameter] = Cell()
        for parameter, argument in zip(hole.parameters, arguments, strict=True):
            given = self.of(argument) if argument else Cell(t.UNKNOWN.or_null())
            solver.flow(given, self.cells[parameter])
        return self.cells[hole]

    def _construct(self, construct: s.Construct) -> Cell:
        record = self.solver.named(construct.type_name, self.package)
        self.solver.make_record(record.name)
        for name, value in construct.fields.items():
            self.solver.flow(self.of(value), self.solver.field(record.name, name))
        return Cell(record)

    def on_record(self, base: Cell, name: str, react: Callable[[Cell], None]) -> None:
        """Call `react` with a field's cell, once the base is known to be a record."""
        solver = self.solver
        is_length = name == "length"
        is_done = False

        def rule() -> None:
            nonlocal is_done
            if base.type.kind == "record" and not is_done:
                if not is_length:
                    solver.make_record(base.type.name)
                if solver.shape(base.type, rule).kind == "record":
                    is_done = True
                    react(solver.field(base.type.name, name))

        solver.watch(rule, base)
        if not is_length:
            solver.want(base, Want(Evidence.USED, RECORD, base))

    def _field(self, field: s.Field) -> Cell:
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

        cell = self.derived(other_than_a_record, base)

        self.lookups.append((cell, path_of(field) or field))

        def read(kept: Cell) -> None:
            self.lookups.append((cell, kept))
            absent = Null.NEVER if kept.declared else Null.IF_ABSENT
            solver.watch(
                lambda: solver.give(cell, kept.type.present().or_null(absent)), kept
            )
            solver.pass_back(cell, kept, is_local=False)

        self.on_record(base, field.name, read)
        return cell

    def _index(self, index: s.Index) -> Cell:
        solver = self.solver
        base, key = self.computed(index.base), self.computed(index.index)

        def item_type(shape: Type) -> Type:
            if shape.kind == "list":
                solver.want(key, Want(Evidence.USED, t.INT))
                return shape.item
            if shape.kind == "map":
                return shape.item.or_null(Null.IF_ABSENT)
            return t.ANY.or_null(Null.IF_ABSENT) if is_known(shape) else t.UNKNOWN

        cell = self.derived(item_type, base)
        self.lookups.append((cell, (path_of(index.base) or index, "[]")))

        def by_key(key_shape: Type) -> Type:
            if key_shape.kind in ("string", *t.NUMERIC):
                kind = "map" if key_shape.kind == "string" else "list"
                solver.want(base, Want(Evidence.USED, Type(kind), cell))
            return t.UNKNOWN

        self.derived(by_key, key)
        solver.want(base, Want(Evidence.LIKELY, Type("map"), cell))
        self._items_matter(cell, base)
        return cell

    def _items_matter(self, item: Cell, container: Cell) -> None:
        def react(want: Want) -> None:
            if want in (COMPUTED_WITH, _ITEMS_COMPUTED_WITH):
                self.solver.want(container, _ITEMS_COMPUTED_WITH)

        self.solver.on_want(item, react)

    def item_of(self, container: Cell, *, is_a_list: bool = True) -> Cell:
        """What a loop takes from a list, or with two variables from a map."""

        def item_type(shape: Type) -> Type:
            if shape.kind == "map":
                return t.STRING if is_a_list else shape.item
            if shape.kind == "list":
                return shape.item
            return t.ANY if is_known(shape) else t.UNKNOWN

        item = self.derived(item_type, container)
        if is_a_list:
            self.solver.want(container, Want(Evidence.USED, Type("list"), item))
        self._items_matter(item, container)
        return item

    def container(self, kind: str, items: Iterable[Cell]) -> Cell:
        """A list or map of values, which passes back what is wanted of its items."""
        solver, item = self.solver, self.solver.open("Item", "empty")
        cell = Cell(Type(kind, (t.UNKNOWN,)))
        cell.sources.append(item)
        solver.watch(lambda: solver.give(cell, Type(kind, (item.type,))), item)
        for each in items:
            solver.flow(each, item, is_local=True)

        def react(want: Want) -> None:
            shape = solver.shape(want.type)
            if want is _ITEMS_COMPUTED_WITH:
                solver.want(item, COMPUTED_WITH)
                solver.want(item, want)
            elif want.cell and shape.kind == kind:
                solver.pass_back(want.cell, item, is_local=False)
            elif shape.kind == kind and shape.item.kind not in ("any", "unknown"):
                solver.want(item, Want(want.evidence, shape.item.present()))

        solver.on_want(cell, react)
        return cell

    def _binary(self, binary: s.Binary) -> Cell:
        operator, solver = binary.operator, self.solver
        if operator in ("and", "or"):
            return self._either(binary)
        if operator in operators.EQUALITIES:
            self.compare_for_equality(self.of(binary.left), binary.left, binary.right)
            return Cell(t.BOOL)
        if operator in ("in", "not in"):
            item, holder = self.of(binary.left), self.computed(binary.right)
            solver.want(holder, Want(Evidence.LIKELY, Type("list"), item))
            self.alike(item, self.derived(_item_or_key, holder))
            return Cell(t.BOOL)
        if operator in operators.ORDERINGS:
            left, right = self.computed(binary.left), self.computed(binary.right)
            self.alike(left, right)
            self.alike(right, left)
            return Cell(t.BOOL)
        return self._arithmetic(binary)

    def compare_for_equality(
        self, left: Cell, left_side: s.Expression, right_side: s.Expression
    ) -> None:
        right = self.of(right_side)
        for cell, other, side in ((left, right, right_side), (right, left, left_side)):
            if is_null(side):
                self.solver.want(cell, may_be_null(Null.BY_DESIGN))
            else:
                self.alike(cell, other)

    def alike(self, cell: Cell, other: Cell) -> None:
        """What a value is compared with says what it is."""

        def rule(shape: Type) -> Type:
            if shape.kind in ("string", "bool", "duration", "time", "decimal"):
                self.solver.want(cell, Want(Evidence.USED, shape))
            elif shape.kind in t.NUMERIC:
                self.solver.want(cell, Want(Evidence.USED, t.NUMBER))
            return t.UNKNOWN

        self.derived(rule, other)
        self.compared.append((cell, other))

    def _either(self, binary: s.Binary) -> Cell:
        solver, cell = self.solver, Cell()
        left, right = self.of(binary.left), self.of(binary.right)
        self._mark_tested(left)
        if binary.operator == "or":
            solver.watch(lambda: solver.give(cell, left.type.present()), left)
            solver.pass_back(cell, left, is_local=False)
            cell.sources.append(left)
            if isinstance(binary.right, s.Constant):
                self.alike(left, right)
        else:
            solver.flow(left, cell)
        solver.flow(right, cell, is_local=True)
        solver.watch(lambda: self._test_with(right, left), left)
        return cell

    def _test_with(self, right: Cell, left: Cell) -> None:
        if left.type.kind in ("bool", "flag"):
            self.solver.want(right, _TESTED)

    def signed(self, operand: Cell) -> Cell:
        def result(shape: Type) -> Type:
            is_kept = shape.kind in ("duration", "unknown")
            return shape if is_kept else operators.as_number(shape)

        cell = self.derived(result, operand)
        self.solver.want(operand, Want(Evidence.HINTED, t.NUMBER))
        self.solver.pass_back(cell, operand, is_local=False)
        return cell

    def _arithmetic(self, binary: s.Binary) -> Cell:
        solver, operator = self.solver, binary.operator
        left, right = self.computed(binary.left), self.of(binary.right)
        joins_text = is_string(binary.right)
        appended: list[Cell] = []

        def result(first: Type, second: Type) -> Type:
            if operator == "+" and first.kind == "list":
                if is_known(second) and not appended:
                    is_list = second.kind == "list"
                    added = (
                        self._present(right)
                        if is_list
                        else self.container("list", [right])
                    )
                    appended.append(added)
                    solver.flow(appended[0], cell, is_local=True)
                    solver.pass_back(cell, left, is_local=True)
                return first
            if is_known(first):
                solver.want(right, COMPUTED_WITH)
            for side, want in operand_wants(operator, first, second):
                # What has had text joined to it is no number, whatever is added next.
                if side or not _has_text_joined(binary.left):
                    solver.want((left, right)[side], want)
            if operator == "+" and (
                first.kind == "string" or (joins_text and is_known(first))
            ):
                return t.STRING
            if not (is_known(first) and is_known(second)):
                return t.UNKNOWN
            if operator == "+" and first.kind == "any" and second.kind == "string":
                return t.ANY
            return operators.arithmetic(operator, first, second).result

        def react(want: Want) -> None:
            if want.evidence <= Evidence.HINTED:
                for side, passed in result_wants(binary, want):
                    solver.want((left, right)[side], passed)

        cell = Cell()
        cell.sources += left, right
        self.calculations.add(cell)
        outcome = self.derived(result, left, right)
        solver.watch(lambda: solver.give(cell, outcome.type), outcome)
        solver.on_want(cell, react)
        return cell

    def _present(self, value: Cell) -> Cell:
        cell = self.derived(lambda shape: shape, value)
        self.solver.pass_back(cell, value, is_local=True)
        self.solver.want(value, COMPUTED_WITH)
        return cell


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
