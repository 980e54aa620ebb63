"""What statements say about types."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar, assert_never

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.uses import body_of, mentions_in
from twfgen.analysis.types import rules
from twfgen.analysis.types.expressions import ExpressionTypes, Typed
from twfgen.analysis.types.typevars import (
    ONLY_NULL,
    TypeVariable,
    exactly,
    hinted,
    is_known,
    likely,
    used,
)
from twfgen.language import types as t
from twfgen.language.types import Null, Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, is_null

Key = TypeVar("Key", bound=Typed)


class Coercion(NamedTuple):
    """A value that goes where a type is declared."""

    value: s.Expression
    place: TypeVariable
    description: str
    routine: s.Routine


class Requirement(NamedTuple):
    """A value that is refused unless it has the type of its place."""

    value: s.Expression
    place: TypeVariable
    description: str
    code: str = "WRONG_TYPE"


class StatementTypes:
    """Ties the types of values to the variables, parameters and results they go to."""

    def __init__(self, program: Program, retyped: Mapping[s.Expression, Type]) -> None:
        self.program, self.design = program, program.design
        self.expressions = ExpressionTypes(program, retyped)
        self.solver, self.typevars = self.expressions.solver, self.expressions.typevars
        self.results: dict[s.Routine, list[TypeVariable]] = {}
        self.coercions: list[Coercion] = []
        self.requirements: list[Requirement] = []
        self.stores: list[tuple[s.Expression, s.Expression | TypeVariable]] = []
        """Each field or item that is written, with its value or the result that it gets."""
        self.finished: dict[TypeVariable, Type] = {}
        """The final types of the places and results that are listed above."""
        self.loops: list[s.ForEach] = []
        self.surplus: list[tuple[s.Expression, s.Routine]] = []
        """Values that a routine ends with, beyond the results that it has."""
        self.unused_results: set[s.Expression] = set()
        self._routine: s.Routine
        self._owner: s.Routine

    def every(self, kind: type[Key]) -> list[Key]:
        """All of one kind that has a type variable. Ask only once every body is typed."""
        return self._by_kind[kind]

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        found = defaultdict(list)
        for key in self.typevars:
            found[type(key)].append(key)
        return found

    def define(self, routine: s.Routine, owner: s.Routine) -> None:
        """`owner` is what a `close` ends: a handler's workflow, else the routine."""
        self.expressions.package = self.design.package_of[routine]
        self._routine, self._owner = routine, owner
        if isinstance(routine, s.Workflow):
            lifecycle = self.program.lifecycles[routine]
            for variable in lifecycle.state:
                self.expressions.variable(variable)
            self._block(body_of(routine))
            for test in lifecycle.standing_tests:
                self.expressions.test(test)
        else:
            self._block(routine.body)
        if routine in self.program.falls_through:
            self._end_with(routine, ())

    def _block(self, block: s.Block) -> None:
        for statement in block:
            if statement not in self.program.unreachable:
                self._statement(statement)
                for inner in blocks(statement):
                    self._block(inner)

    def _statement(self, statement: s.Statement) -> None:
        match statement:
            case s.Assign():
                self._assign(statement)
            case s.Await() | s.Case():
                self._await(statement)
            case s.Close():
                self._close(statement)
            case s.Return():
                self._end_with(self._routine, statement.values)
            case s.Promise():
                self._promise(statement)
            case s.Send():
                self._send(statement)
            case s.Evaluate():
                self._evaluate(statement.value)
            case s.SetCondition() | s.DeclareCondition():
                self._store(statement.name, TypeVariable(t.BOOL))
            case s.If() | s.Loop():
                if statement.condition:
                    self.expressions.test(statement.condition)
            case s.ForEach():
                self._for_each(statement)
            case s.Switch():
                self._switch(statement)
            case s.RaiseError():
                self._fail(statement)
            case s.AwaitAll():
                self._limit(statement)
            case s.AwaitOne() | s.SwitchCase():
                pass  # All that they say is in their blocks, or in their `switch`.
            case s.Break() | s.Continue() | s.Pass():
                pass
            case _:
                assert_never(statement)

    def _limit(self, block: s.AwaitAll) -> None:
        limit = s.directive(block, "limit")
        if limit and isinstance(limit.value, s.Expression):
            self.solver.demand(self.expressions.computed(limit.value), used(t.INT))
            self.requirements.append(
                Requirement(limit.value, exactly(t.INT), "`limit`")
            )

    def _fail(self, statement: s.Close | s.RaiseError) -> None:
        if statement not in self.program.error_names:
            for argument in statement.arguments:
                self.expressions.of(argument.value)

    def _switch(self, switch: s.Switch) -> None:
        subject = self.expressions.of(switch.subject)
        for value in (value for case in switch.cases for value in case.values):
            self.expressions.compare_for_equality(subject, switch.subject, value)

    def _evaluate(self, value: s.Expression) -> None:
        typevar = self.expressions.of(value)
        self.unused_results.add(value)
        known = self.program.built_ins.get(value)
        if known and known.name in ("push", "extend"):
            items, more = known.arguments[:2]
            if known.name == "extend":
                added = rules.item_of(self.solver, self.typevars[more])
                typevar = rules.container(self.solver, "list", [added])
            own = self.typevars[items].type
            if own.kind != "record" or self.solver.is_declared(own):
                self._keep(items, typevar)

    def _assign(self, statement: s.Assign) -> None:
        targets, value = statement.targets, statement.value
        if len(targets) == 1:
            self._store(targets[0], self.expressions.of(value), value)
            return
        if isinstance(value, s.ListOf) and len(value.items) == len(targets):
            for target, item in zip(targets, value.items, strict=True):
                self._store(target, self.expressions.of(item), item)
            return
        whole = self.expressions.computed(value)
        parts = [self.solver.open("Part", "stub") for _ in targets]
        if value in self.program.hole_calls:
            self.solver.flow(rules.together(self.solver, parts), whole)
        else:
            parts = rules.unpacked(self.solver, whole, len(targets))
        for target, part in zip(targets, parts, strict=True):
            self._store(target, part)

    def _store(
        self,
        place: s.Expression,
        value: TypeVariable,
        source: s.Expression | None = None,
    ) -> None:
        self.expressions.of(place)
        kept = self.typevars[place]
        if isinstance(place, s.Name):
            self._coerce(source, kept, f"`{place.name}`")
            if source and source in self.program.hole_calls:
                self._like(value, kept)
        else:
            self.stores.append((place, source or value))
        self._keep(place, value)

    def _coerce(
        self, value: s.Expression | None, place: TypeVariable, name: str
    ) -> None:
        if value and place.declared:
            self.coercions.append(Coercion(value, place, name, self._routine))

    def _like(self, typevar: TypeVariable, kept: TypeVariable) -> None:
        def rule() -> None:
            if is_known(kept.type) and not kept.type.items:
                self.solver.demand(typevar, likely(kept.type.present()))

        self.solver.watch(rule, kept)

    def _keep(self, place: s.Expression, value: TypeVariable) -> None:
        if isinstance(place, s.Name):
            self.solver.flow(value, self.typevars[place], is_local=True)
        elif isinstance(place, (s.Field, s.Index)):
            self._keep_in(place, value)

    def _keep_in(self, place: s.Field | s.Index, value: TypeVariable) -> None:
        solver, base, kinds = self.solver, self.typevars[place.base], set()
        if isinstance(place, s.Field):
            rules.on_record(solver, base, place.name, partial(solver.flow, value))

        def widen_container() -> None:
            kind = base.type.kind
            if kind in ("list", "map") and kind not in kinds:
                kinds.add(kind)
                self._keep(place.base, rules.container(solver, kind, [value]))

        solver.watch(widen_container, base)

    def _for_each(self, loop: s.ForEach) -> None:
        solver, variable = self.solver, self.expressions.variable
        items = self.expressions.computed(loop.items)
        self.loops.append(loop)
        names = targets_of(loop)
        values = rules.loop_values(solver, items, len(names))
        for target, value in reversed([*zip(names, values, strict=True)]):
            self._store(target, value)
        if loop not in self.program.fan_outs:
            return
        for name in mentions_in(self.program, loop.body):
            own = self.program.variables[name]
            for source, place in (own.starts_as, own), (own, own.shows_in):
                if source and place and own.pass_of is loop:
                    solver.flow(variable(source), variable(place), is_local=True)
        for each, listed in self.program.fan_outs[loop]:
            results = rules.container(solver, "list", [variable(each)])
            solver.flow(results, variable(listed), is_local=True)

    def _pass(self, given: Sequence[s.Expression | None], callee: s.Routine) -> None:
        for argument in self.arguments(given, callee):
            self._coerce(*argument)

    def arguments(
        self, given: Sequence[s.Expression | None], callee: s.Routine
    ) -> Iterator[tuple[s.Expression | None, TypeVariable, str]]:
        """Ties each to its parameter, and gives it with that and the words for it."""
        for argument, parameter in zip(
            given, self.design.parameters[callee], strict=True
        ):
            place = self.typevars[parameter]
            value = (
                self.expressions.of(argument) if argument else TypeVariable(ONLY_NULL)
            )
            is_written_null = argument is None or is_null(argument)
            self.solver.flow(
                value, place, refuses_null=place.declared and not is_written_null
            )
            yield argument, place, f"`{parameter.name}` of `{callee.name}`"

    def _start(self, target: s.Target | s.AwaitAll) -> None:
        match target:
            case s.Timer():
                delay = self.expressions.computed(target.duration)
                self.solver.demand(delay, hinted(t.DURATION))
            case s.Name():
                self.expressions.of(target)
            case s.Call():
                site = self.design.calls[target]
                self._pass(site.arguments, site.callee)
                for template in (target.endpoint, site.options.get("task_queue")):
                    if isinstance(template, s.Template):
                        self.expressions.of(template)
                for undo in site.compensations:
                    self._start(undo)
            case s.Arrival() | s.AwaitAll():
                pass
            case _:
                assert_never(target)

    def _outcome(self, target: s.Target | s.AwaitAll) -> list[TypeVariable]:
        target = self.design.source(target)
        if isinstance(target, s.Call):
            return self.results[self.design.calls[target].callee]
        if isinstance(target, s.Arrival):
            handler = self.design.arrivals[target]
            return [self.typevars[each] for each in self.design.parameters[handler]]
        return []

    def _await(self, statement: s.Await | s.Case) -> None:
        self._start(statement.target)
        outcome = self._outcome(statement.target)
        caught = [
            e.value for e in statement.directives if isinstance(e.value, s.Caught)
        ]
        for place, result in zip(statement.bindings, _padded(outcome), strict=False):
            self._store(place, result)
            if caught:
                self._keep(place, TypeVariable(t.UNKNOWN.or_null(Null.IF_ABSENT)))
        for each in caught:
            self._store(each.name, TypeVariable(t.PROBLEM.or_null()))

    def _promise(self, statement: s.Promise) -> None:
        target = statement.target
        self._start(target)
        outcome = rules.together(self.solver, self._outcome(target))
        is_child = isinstance(target, s.Call) and target.kind == "workflow"
        name, promise = "child" if is_child else "", TypeVariable()
        self.solver.follow(promise, outcome, lambda own: Type("promise", (own,), name))
        self._store(statement.name, promise)

    def _send(self, send: s.Send) -> None:
        site = self.design.sends[send]
        self._pass(site.arguments, site.signal)
        if site.by_handle:
            self.expressions.of(send.head)
        for part in (send.address, send.run_id):
            if isinstance(part, s.Expression):
                self.solver.demand(self.expressions.computed(part), hinted(t.STRING))

    def _close(self, close: s.Close) -> None:
        values = [argument.value for argument in close.arguments]
        match close.kind:
            case "complete":
                self._end_with(self._owner, values)
            case "fail":
                self._fail(close)
            case "continue_as_new":
                self._pass(self.design.continuations[close], self._owner)
        if self._routine is not self._owner:
            self._end_with(self._routine, ())

    def _end_with(self, routine: s.Routine, values: Sequence[s.Expression]) -> None:
        results = self.results[routine]
        typevars = [self.expressions.of(value) for value in values]
        self.surplus += ((value, routine) for value in values[len(results) :])
        for result, typevar in zip(results, _padded(typevars), strict=False):
            self.solver.flow(typevar, result)
        for result, value in zip(results, values, strict=False):
            self._coerce(value, result, f"the result of `{routine.name}`")


def _padded(typevars: Sequence[TypeVariable]) -> Iterator[TypeVariable]:
    """A place too many gets null."""
    yield from typevars
    while True:
        yield TypeVariable(ONLY_NULL)
