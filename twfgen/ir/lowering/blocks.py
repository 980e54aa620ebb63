"""Lowers the statements of one routine: those that compute and steer."""

from __future__ import annotations

from collections.abc import Sequence

from twfgen import ir
from twfgen.analysis import types as t
from twfgen.analysis.flow import is_endless
from twfgen.analysis.program import Lifecycle
from twfgen.analysis.sharing import Addition
from twfgen.analysis.statement_types import ending_values
from twfgen.analysis.types import Type
from twfgen.analysis.vague import targets_of
from twfgen.ir.lowering import waits
from twfgen.ir.lowering.coercion import NULL
from twfgen.ir.lowering.operations import equality
from twfgen.ir.lowering.signatures import Signatures
from twfgen.ir.lowering.storage import Storage
from twfgen.ir.lowering.waits import Lowered, origin_of
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


class Blocks:
    """`workflow` is what a `close` ends, and None outside workflows."""

    def __init__(
        self,
        storage: Storage,
        signatures: Signatures,
        routine: s.Routine,
        workflow: s.Workflow | None,
        promises: dict[s.Promise, ir.Invocation | ir.Sleep | ir.Message],
    ) -> None:
        self.storage, self.values, self.program = (
            storage,
            storage.values,
            storage.program,
        )
        self.signatures, self.routine, self.workflow = signatures, routine, workflow
        self.lifecycle = self.program.lifecycles[workflow] if workflow else Lifecycle()
        self.promises = promises
        self.in_branch = self.may_lose = False
        self.lone_line: s.Statement | None = None
        """A branch that starts only after its siblings have had a turn."""
        self.fan_out: s.ForEach | None = None
        """The one whose pass a `break` or `continue` here would end."""

    def body(self, block: Sequence[s.Statement]) -> Lowered:
        """With the ending that its last line implies."""
        yield from self.block(block)
        if self.routine not in self.program.falls_through:
            return
        origin = ir.Origin(self.routine.at, "")
        if self.routine is self.workflow:
            if self.lifecycle.held and self.lifecycle.set_up_may_last:
                yield ir.EndSetUp(origin)
            yield from self._finish_handlers(origin, None)
            yield ir.End(origin, ir.Complete(self._result(self.routine, ())))
        else:
            yield ir.Leave(origin, self._result(self.routine, ()))

    def block(self, block: Sequence[s.Statement]) -> ir.Block:
        return tuple(each for statement in block for each in self.line(statement))

    def line(self, statement: s.Statement, is_branch: bool = False) -> Lowered:
        origin = origin_of(statement)
        if statement in self.program.unreachable:
            yield ir.Remark(
                origin, tuple(each.text for each in statements((statement,)))
            )
            return
        if statement.commits and self.lifecycle.compensates:
            yield ir.Commit(origin)
        interrupts = self.in_branch and isinstance(statement, s.Close | s.Return)
        if self.lifecycle.held and statement in self.lifecycle.ends_set_up:
            yield from [ir.EndSetUp(origin)] * (not interrupts)
        match statement:
            case s.Assign():
                yield from self._assign(origin, statement)
            case s.SetCondition() | s.DeclareCondition():
                is_set = isinstance(statement, s.SetCondition) and statement.value
                stored = self.storage.binding(statement.name, ir.Const(t.BOOL, is_set))
                yield ir.Store(origin, stored.place, stored.value)
                yield from self.storage.consequences(origin, [statement.name])
            case s.Evaluate():
                yield from self._evaluate(origin, statement.value)
            case s.Pass():
                yield ir.Remark(origin)
            case s.If():
                yield self._if(statement)
            case s.Switch():
                yield self._switch(origin, statement)
            case s.ForEach() if is_branch:
                yield from waits.fan_out(self, origin, statement)
            case s.Loop() | s.ForEach():
                yield self._loop(origin, statement)
            case s.Break() | s.Continue() if self.fan_out:
                yield waits.end_of_pass(self, origin, self.fan_out)
            case s.Break() | s.Continue():
                is_break = isinstance(statement, s.Break)
                yield ir.Jump(origin, "break" if is_break else "continue")
            case s.Close() | s.Return():
                yield from self._ending(origin, statement)
            case s.Await():
                yield from waits.wait(self, origin, statement)
            case s.Promise():
                yield from waits.launch(self, origin, statement)
            case s.Send():
                yield from waits.send(self, origin, statement)
            case s.AwaitOne():
                yield from waits.race(self, origin, statement)
            case s.AwaitAll():
                yield from waits.parallel(self, origin, statement)
            case _:
                raise AssertionError(f"{statement.at}: a case is not a statement")

    def _assign(self, origin: ir.Origin, statement: s.Assign) -> Lowered:
        storage, values = self.storage, self.values
        targets, value = statement.targets, statement.value
        if added := storage.sharing.extensions.get(statement):
            yield self._extend(origin, targets[0], added)
        elif len(targets) == 1:
            place = storage.place(targets[0])
            yield ir.Store(origin, place, values.to(value, place.type, keep=True))
        else:
            whole: ir.Expression
            if isinstance(value, s.ListOf) and len(value.items) == len(targets):
                parts = tuple(storage.place(each).type for each in targets)
                items = map(values.to, value.items, parts, [True] * len(parts))
                whole = ir.MakeTuple(Type("tuple", parts), tuple(items))
            else:
                shape = values.shape(value)
                parts = (shape.item if shape.kind == "list" else t.ANY,) * len(targets)
                if shape.kind == "tuple" and len(shape.items) == len(targets):
                    parts = shape.items
                whole = values.to(value, Type("tuple", parts))
            yield ir.Unpack(
                origin, whole, storage.bindings(targets, Type("tuple", parts))
            )
        yield from storage.consequences(origin, targets)

    def _extend(
        self, origin: ir.Origin, place: s.Expression, added: Sequence[Addition]
    ) -> ir.Extend:
        items = self.values.sequence(place, in_place=True)
        item = self.program.shape(items.type).item
        return ir.Extend(origin, items, self.values.items(added, item, keep=True))

    def _evaluate(self, origin: ir.Origin, value: s.Expression) -> Lowered:
        known = self.program.built_ins.get(value)
        if known and known.name == "push":
            items, *added = known.arguments
            yield self._extend(origin, items, [Addition(each, False) for each in added])
            yield from self.storage.consequences(origin, [items], in_place=True)
        else:
            yield ir.Discard(origin, self.values.value(value))

    def _if(self, first: s.If) -> ir.IfElse:
        # Not by recursion, as each `elif` nests one deeper.
        chain = [first]
        while len(rest := chain[-1].otherwise) == 1 and isinstance(rest[0], s.If):
            if rest[0].commits:
                break
            chain.append(rest[0])
        heads = [
            (self.values.condition(e.condition), self.block(e.then)) for e in chain
        ]
        otherwise = self.block(rest)
        for each, (test, then) in zip(chain[::-1], heads[::-1], strict=True):
            lowered = ir.IfElse(origin_of(each), test, then, otherwise)
            otherwise = (lowered,)
        return lowered

    def _switch(self, origin: ir.Origin, switch: s.Switch) -> ir.Match:
        values, subject = self.values, switch.subject
        value = values.value(subject)
        values.given[subject] = ir.Received(value.type)
        arms = (
            ir.Arm(
                origin_of(case),
                tuple(equality(values, subject, v, True, True) for v in case.values),
                self.block(case.body),
            )
            for case in switch.cases
        )
        return ir.Match(origin, value, tuple(arms))

    def loop_items(
        self, origin: ir.Origin, loop: s.ForEach
    ) -> tuple[ir.Expression, ir.Bindings, list[ir.Statement]]:
        """What a `for` goes over, how its names are bound, and what follows from that."""
        items = (self.values.pairs if loop.key else self.values.sequence)(loop.items)
        item, names = self.program.shape(items.type).item, targets_of(loop)
        if loop.key:
            bindings = self.storage.bindings(names, item)
        else:
            bindings = (self.storage.binding(loop.item, ir.Received(item)),)
        follow = self.storage.consequences(ir.Origin(origin.at, ""), names)
        return items, bindings, follow

    def _loop(self, origin: ir.Origin, loop: s.Loop | s.ForEach) -> ir.Statement:
        outer, self.fan_out = self.fan_out, None
        lowered: ir.Statement
        if isinstance(loop, s.ForEach):
            items, bindings, follow = self.loop_items(origin, loop)
            lowered = ir.Iterate(
                origin, items, bindings, (*follow, *self.block(loop.body))
            )
        else:
            test = None if is_endless(loop) else loop.condition
            condition = self.values.condition(test) if test else None
            lowered = ir.While(origin, condition, self.block(loop.body))
        self.fan_out = outer
        return lowered

    def _result(
        self, routine: s.Routine, given: Sequence[s.Expression]
    ) -> ir.Expression:
        wanted = self.program.results[routine]
        if wanted.kind == "null":
            return NULL
        parts = tuple(
            self.values.to(given[n], part) if n < len(given) else NULL
            for n, part in enumerate(
                wanted.items if wanted.kind == "tuple" else [wanted]
            )
        )
        return ir.MakeTuple(wanted, parts) if parts[1:] else parts[0]

    def _ending(self, origin: ir.Origin, statement: s.Close | s.Return) -> Lowered:
        given, is_the_body = ending_values(statement), self.routine is self.workflow
        is_return = isinstance(statement, s.Return) or not self.workflow
        if given is not None and is_return and not is_the_body:
            yield ir.Leave(origin, self._result(self.routine, given))
            return
        interrupts = bool(self.workflow) and (self.in_branch or not is_the_body)
        if is_the_body and not interrupts:
            yield from self._finish_handlers(origin, statement)
        outcome: ir.Complete | ir.Fail | ir.ContinueAsNew
        if isinstance(statement, s.Return) or given is not None:
            outcome = ir.Complete(
                self._result(self.workflow or self.routine, given or ())
            )
        elif statement.kind == "fail":
            values = [self.values.value(value) for _, value in statement.arguments]
            name = values[0].type.name if values else ""
            outcome = ir.Fail(tuple(values), name if name in self.program.named else "")
        else:
            if not interrupts and (queues := self.lifecycle.put_off.get(statement)):
                yield ir.PutOff(origin, tuple(map(self.signatures.of, queues)))
            outcome = self._continuation(statement)
        yield ir.End(origin, outcome, interrupts)
        if interrupts and not self.in_branch:
            yield ir.Leave(origin, self._result(self.routine, ()))

    def _finish_handlers(
        self, origin: ir.Origin, ending: s.Statement | None
    ) -> Lowered:
        close = ending if isinstance(ending, s.Close) else None
        is_continuing = close is not None and close.kind == "continue_as_new"
        carries = close is not None and close.carries and self.lifecycle.compensates
        if carries or waits.handlers_waited_for(self.program, self.workflow):
            yield ir.FinishHandlers(origin, is_continuing)

    def _continuation(self, close: s.Close) -> ir.ContinueAsNew:
        assert self.workflow is not None
        given, lifecycle = self.program.design.continuations[close], self.lifecycle
        return ir.ContinueAsNew(
            self.values.arguments(given, self.signatures.of(self.workflow), keep=False),
            hands_over_arrivals=bool(lifecycle.queued) and not close.drops_arrivals,
            carries_compensations=close.carries and lifecycle.compensates,
            leaves_set=tuple(map(self.storage.var, lifecycle.left_set.get(close, ()))),
        )
