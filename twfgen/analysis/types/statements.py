"""What signatures and statements say about types."""

from collections.abc import Sequence
from typing import NamedTuple

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.uses import mentions_in
from twfgen.analysis.scopes.variables import callee_templates
from twfgen.analysis.types.constraints import (
    COMPUTED_WITH,
    Cell,
    Evidence,
    Want,
    is_known,
)
from twfgen.analysis.types.evidence import capitalised
from twfgen.analysis.types.expressions import ExpressionTypes, is_null
from twfgen.language import types as t
from twfgen.language.types import Null, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, statements, subexpressions

_NULL = t.UNKNOWN.or_null()


class Passing(NamedTuple):
    """A value that goes where a type is declared."""

    value: s.Expression
    place: Cell
    description: str
    routine: s.Routine


def ending_values(statement: s.Statement) -> Sequence[s.Expression] | None:
    """The result that a statement ends its routine with, if it does."""
    if isinstance(statement, s.Return):
        return statement.values
    if isinstance(statement, s.Close) and statement.kind == "complete":
        return [argument.value for argument in statement.arguments]
    return None


class StatementTypes(ExpressionTypes):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.design = program.design
        self.results: dict[s.Routine, list[Cell]] = {}
        self.passings: list[Passing] = []
        self.surplus: list[tuple[s.Expression, s.Routine]] = []
        """Values that a routine ends with, beyond the results that it has."""
        self.unused_results: set[s.Expression] = set()
        self._routine: s.Routine
        self._owner: s.Routine

    def declare(self, routine: s.Routine, result_count: int) -> None:
        solver, package = self.solver, self.design.package_of[routine]
        is_activity = isinstance(routine, s.Activity)
        for parameter in self.design.parameters[routine]:
            if parameter.type:
                cell = Cell(solver.declared(parameter.type, package, True), True)
            else:
                cell = solver.open(routine.name + capitalised(parameter.name))
            if parameter in self.design.extra_parameters:
                solver.give(cell, _NULL)
            if parameter.default:
                solver.give(cell, self._default_type(parameter.default))
            cell.from_outside = True
            self.cells[parameter] = cell
        results = [
            Cell(solver.declared(each, package, is_activity), True)
            for each in routine.results
        ] or [solver.open(f"{routine.name}Result") for _ in range(result_count)]
        for cell in results:
            cell.from_outside = True
        self.results[routine] = results

    def _default_type(self, default: s.Constant) -> Type:
        """`retries = 3` does not say that every value is whole."""
        type_ = self.of(default).type
        return t.NUMBER if type_.kind in t.NUMERIC else type_

    def define(self, routine: s.Routine, owner: s.Routine) -> None:
        """`owner` is what a `close` ends: a handler's workflow, else the routine."""
        self.package = self.design.package_of[routine]
        self._routine, self._owner = routine, owner
        if isinstance(routine, s.Workflow):
            for variable in self.program.lifecycles[routine].state:
                self.variable(variable)
            self._block(routine.state)
        self._block(routine.body)
        if routine in self.program.falls_through:
            self._end_with(routine, ())

    def bind_parameters(self, routine: s.Routine) -> None:
        solver = self.solver
        for parameter in self.design.parameters[routine]:
            if parameter in self.program.variables:
                given = self.cells[parameter]
                # What is assigned to a typed parameter goes by shape; a number widens.
                is_fixed = given.declared and given.type.kind not in t.NUMERIC
                is_fixed &= not self.program.variables[parameter].fan_out_depth
                kept = Cell(given.type, is_fixed)
                self.cells[self.program.variables[parameter]] = kept
                solver.flow(given, kept, is_local=True)
        for template in callee_templates(self.program, routine):
            self.of(template)

    def read_pseudocode(self, activity: s.Activity) -> None:
        """A stub's body still shows fields of its parameters, and of its result."""
        if not any("." in line or "{" in line for line in activity.pseudocode):
            return
        parameters = {p.name: self.cells[p] for p in self.design.parameters[activity]}
        declared = {result.name for result in activity.results}
        methods: set[s.Expression] = set()
        for statement in statements(activity.body):
            for part in (p for v in _values_in(statement) for p in subexpressions(v)):
                if isinstance(part, s.Apply):
                    methods.add(part.function)
                elif isinstance(part, s.Construct) and part.type_name in declared:
                    self._sketch(part)
                elif isinstance(part, s.Field) and part not in methods:
                    name = part.base.name if isinstance(part.base, s.Name) else ""
                    if name in parameters and parameters[name].declared:
                        self.on_record(parameters[name], part.name, lambda _: None)

    def _sketch(self, construct: s.Construct) -> None:
        if construct.type_name in self.solver.bodies:
            self.solver.make_record(construct.type_name)
            for name, value in construct.fields.items():
                field = self.solver.field(construct.type_name, name)
                if isinstance(value, s.Constant):
                    self.solver.flow(self._cell(value), field)

    def _block(self, block: s.Block) -> None:
        for statement in block:
            if statement not in self.program.unreachable:
                self._statement(statement)
                for inner in blocks(statement):
                    self._block(inner)

    def _statement(self, statement: s.Statement) -> None:
        if isinstance(statement, (s.Await, s.Case)):
            self._await(statement)
        elif isinstance(statement, s.Assign):
            self._assign(statement)
        elif isinstance(statement, (s.If, s.Loop)):
            if statement.condition:
                self.test(statement.condition)
        elif isinstance(statement, (s.Close, s.Return)):
            self._ending(statement)
        elif isinstance(statement, (s.SetCondition, s.DeclareCondition)):
            self._store(statement.name, Cell(t.BOOL))
        elif isinstance(statement, s.ForEach):
            self._for_each(statement)
        elif isinstance(statement, s.Switch):
            subject = self.of(statement.subject)
            for value in (value for case in statement.cases for value in case.values):
                self.compare_for_equality(subject, statement.subject, value)
        elif isinstance(statement, s.Promise):
            self._promise(statement)
        elif isinstance(statement, s.Send):
            self._send(statement)
        elif isinstance(statement, s.Evaluate):
            self._evaluate(statement.value)

    def _evaluate(self, value: s.Expression) -> None:
        cell = self.of(value)
        self.unused_results.add(value)
        known = self.program.built_ins.get(value)
        if known and known.name == "push":
            self._widen(known.arguments[0], cell)

    def _assign(self, statement: s.Assign) -> None:
        targets, value = statement.targets, statement.value
        if len(targets) == 1:
            self._store(targets[0], self.of(value), value)
            return
        if isinstance(value, s.ListOf) and len(value.items) == len(targets):
            for target, item in zip(targets, value.items, strict=True):
                self._store(target, self.of(item), item)
            return
        whole = self.computed(value)
        parts = [self.solver.open("Part", "stub") for _ in targets]
        if value in self.program.hole_calls:
            self.solver.flow(self.together(parts), whole)
        else:
            parts = [self.item_of(whole)] * len(targets)
        for target, part in zip(targets, parts, strict=True):
            self._store(target, part)

    def together(self, cells: Sequence[Cell]) -> Cell:
        """Several results or arguments as one value."""
        if len(cells) < 2:
            return cells[0] if cells else Cell(t.NULL)
        whole = Cell()

        def rule() -> None:
            self.solver.give(whole, Type("tuple", tuple(cell.type for cell in cells)))

        self.solver.watch(rule, *cells)
        return whole

    def _store(
        self, place: s.Expression, value: Cell, written: s.Expression | None = None
    ) -> None:
        if isinstance(place, s.Name):
            kept = self.of(place)
            if written and kept.declared:
                self.passings.append(
                    Passing(written, kept, f"`{place.name}`", self._routine)
                )
            if written and written in self.program.hole_calls:
                self._like(value, kept)
        else:
            self.of(place)
        self._keep(place, value)

    def _like(self, cell: Cell, kept: Cell) -> None:
        def rule() -> None:
            if is_known(kept.type) and not kept.type.items:
                self.solver.want(cell, Want(Evidence.LIKELY, kept.type.present()))

        self.solver.watch(rule, kept)

    def _keep(self, place: s.Expression, value: Cell) -> None:
        solver = self.solver
        if isinstance(place, s.Name):
            solver.flow(value, self.cells[place], is_local=True)
        elif isinstance(place, (s.Field, s.Index)):
            base = self.cells[place.base]
            if isinstance(place, s.Field):
                self.on_record(base, place.name, lambda f: solver.flow(value, f))
            kinds = set()

            def widen_container() -> None:
                kind = base.type.kind
                if kind in ("list", "map") and kind not in kinds:
                    kinds.add(kind)
                    self._keep(place.base, self.container(kind, [value]))

            solver.watch(widen_container, base)

    def _widen(self, place: s.Expression, longer: Cell) -> None:
        if self.cells[place].type.kind != "record":
            self._keep(place, longer)

    def _for_each(self, loop: s.ForEach) -> None:
        items = self.computed(loop.items)
        self._store(loop.item, self.item_of(items, is_a_list=loop.key is None))
        if loop.key:
            self._store(loop.key, self.derived(_key_type, items))
        for name in mentions_in(
            self.program, loop.body * (loop in self.program.fan_outs)
        ):
            own = self.program.variables[name]
            for source, place in (own.starts_as, own), (own, own.shows_in):
                if source and place and own.pass_of is loop:
                    given, kept = self.variable(source), self.variable(place)
                    self.solver.flow(given, kept, is_local=True)
        for each, listed in self.program.fan_outs.get(loop, ()):
            results = self.container("list", [self.variable(each)])
            self.solver.flow(results, self.variable(listed), is_local=True)

    def _pass(
        self, arguments: Sequence[s.Expression | None], callee: s.Routine
    ) -> None:
        for argument, parameter in zip(
            arguments, self.design.parameters[callee], strict=True
        ):
            place = self.cells[parameter]
            value = self.of(argument) if argument else Cell(_NULL)
            is_written_null = argument is None or is_null(argument)
            refuses_null = place.declared and not is_written_null
            self.solver.flow(value, place, refuses_null=refuses_null)
            if argument and place.declared:
                description = f"`{parameter.name}` of `{callee.name}`"
                self.passings.append(
                    Passing(argument, place, description, self._routine)
                )

    def _start(self, target: s.Target | s.AwaitAll) -> None:
        if isinstance(target, s.Timer):
            delay = self.computed(target.duration)
            self.solver.want(delay, Want(Evidence.HINTED, t.DURATION))
        elif isinstance(target, s.Name):
            self.of(target)
        elif isinstance(target, s.Call):
            site = self.design.calls[target]
            self._pass(site.arguments, site.callee)
            for template in (target.endpoint, site.options.get("task_queue")):
                if isinstance(template, s.Template):
                    self.of(template)
            if site.compensation:
                self._start(site.compensation)

    def _outcome(self, target: s.Target | s.AwaitAll) -> list[Cell]:
        if isinstance(target, s.Name) and target in self.design.awaited:
            target = self.design.awaited[target].target
        if isinstance(target, s.Call):
            return self.results[self.design.calls[target].callee]
        if isinstance(target, s.Arrival):
            handler = self.design.arrivals[target]
            return [self.cells[each] for each in self.design.parameters[handler]]
        return []

    def _await(self, statement: s.Await | s.Case) -> None:
        self._start(statement.target)
        outcome = self._outcome(statement.target)
        caught = [each.value for each in statement.directives if each.kind == "catch"]
        for position, place in enumerate(statement.bindings):
            self._store(place, outcome[position] if outcome[position:] else Cell(_NULL))
            if caught:
                self._keep(place, Cell(t.UNKNOWN.or_null(Null.IF_ABSENT)))
        for name in caught:
            assert isinstance(name, s.Name)
            self._store(name, Cell(t.PROBLEM.or_null()))

    def _promise(self, statement: s.Promise) -> None:
        target = statement.target
        self._start(target)
        outcome = self.together(self._outcome(target))
        name = (
            "child" if isinstance(target, s.Call) and target.kind == "workflow" else ""
        )
        promise = Cell()
        self.solver.watch(
            lambda: self.solver.give(promise, Type("promise", (outcome.type,), name)),
            outcome,
        )
        self._store(statement.name, promise)

    def _send(self, send: s.Send) -> None:
        site = self.design.sends[send]
        self._pass(site.arguments, site.signal)
        if site.by_handle:
            self.of(send.head)
        for part in (send.address, send.run_id):
            if isinstance(part, s.Expression):
                self.solver.want(self.computed(part), Want(Evidence.HINTED, t.STRING))

    def _ending(self, statement: s.Close | s.Return) -> None:
        values = ending_values(statement)
        if values is not None:
            is_close = isinstance(statement, s.Close)
            self._end_with(self._owner if is_close else self._routine, values)
        elif isinstance(statement, s.Close) and statement.kind == "fail":
            for argument in statement.arguments:
                self.of(argument.value)
        else:
            assert isinstance(statement, s.Close)
            self._pass(self.design.continuations[statement], self._owner)
        if isinstance(statement, s.Close) and self._routine is not self._owner:
            self._end_with(self._routine, ())

    def _end_with(self, routine: s.Routine, values: Sequence[s.Expression]) -> None:
        results = self.results[routine]
        cells = [self.of(value) for value in values]
        self.surplus += ((value, routine) for value in values[len(results) :])
        for position, result in enumerate(results):
            self.solver.flow(
                cells[position] if cells[position:] else Cell(_NULL), result
            )
            if values[position:] and result.declared:
                description = f"the result of `{routine.name}`"
                self.passings.append(
                    Passing(values[position], result, description, self._routine)
                )

    def is_computed_with(self, routine: s.Routine) -> bool:
        results = self.results[routine]
        return len(results) > 1 or any(
            COMPUTED_WITH in cell.wants
            and not cell.type.null
            and self.solver.shape(cell.type).kind != "any"
            for cell in results
        )


def _key_type(shape: Type) -> Type:
    if not is_known(shape):
        return shape
    return {"list": t.INT, "map": t.STRING}.get(shape.kind, t.ANY)


def _values_in(statement: s.Statement) -> Sequence[s.Expression]:
    if isinstance(statement, (s.Assign, s.Evaluate)):
        return (statement.value,)
    if isinstance(statement, s.If):
        return (statement.condition,)
    if isinstance(statement, s.ForEach):
        return (statement.items,)
    return statement.values if isinstance(statement, s.Return) else ()
