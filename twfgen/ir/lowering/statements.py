"""Lowers the statements of one routine: those that compute and steer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import assert_never

from twfgen import ir
from twfgen.analysis.scopes.aliasing import Addition
from twfgen.analysis.scopes.flow import is_endless
from twfgen.analysis.types.statements import ending_values
from twfgen.ir.lowering import waits
from twfgen.ir.lowering.coercion import NULL
from twfgen.ir.lowering.context import Context, Lowered, origin_of
from twfgen.ir.lowering.operations import equality
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def body(context: Context, block: Sequence[s.Statement]) -> Lowered:
    """With the ending that its last line implies."""
    yield from context.block(block)
    if context.routine not in context.program.falls_through:
        return
    origin = ir.Origin(context.routine.at, "")
    if context.routine is context.workflow:
        if context.lifecycle.held and context.lifecycle.set_up_may_last:
            yield ir.EndSetUp(origin)
        yield from _finish_handlers(context, origin, None)
        yield ir.End(origin, ir.Complete(_result(context, context.routine, ())))
    else:
        yield ir.Leave(origin, _result(context, context.routine, ()))


def line(context: Context, statement: s.Statement) -> Lowered:
    origin = origin_of(statement)
    if statement in context.program.unreachable:
        yield ir.Remark(origin, tuple(each.text for each in statements((statement,))))
        return
    if statement.commits and context.lifecycle.compensates:
        yield ir.Commit(origin)
    interrupts = context.in_branch and isinstance(statement, s.Close | s.Return)
    if context.lifecycle.held and statement in context.lifecycle.ends_set_up:
        yield from [ir.EndSetUp(origin)] * (not interrupts)
    match statement:
        case s.Assign():
            yield from _assign(context, origin, statement)
        case s.SetCondition() | s.DeclareCondition():
            is_set = isinstance(statement, s.SetCondition) and statement.value
            stored = context.storage.binding(statement.name, ir.Const(t.BOOL, is_set))
            yield ir.Store(origin, stored.place, stored.value)
            yield from context.storage.consequences(origin, [statement.name])
        case s.Evaluate():
            yield from _evaluate(context, origin, statement.value)
        case s.Pass():
            yield ir.Remark(origin)
        case s.If():
            yield _if(context, origin, statement)
        case s.Switch():
            yield _switch(context, origin, statement)
        case s.ForEach() if statement in context.program.fan_outs:
            yield from waits.fan_out(context, origin, statement)
        case s.Loop() | s.ForEach():
            yield _loop(context, origin, statement)
        case s.Break() | s.Continue() if context.fan_out:
            yield waits.end_of_pass(context, origin, context.fan_out)
        case s.Break() | s.Continue():
            is_break = isinstance(statement, s.Break)
            yield ir.Jump(origin, "break" if is_break else "continue")
        case s.Close() | s.Return():
            yield from _ending(context, origin, statement)
        case s.Await():
            yield from waits.wait(context, origin, statement)
        case s.Promise():
            yield from waits.launch(context, origin, statement)
        case s.Send():
            yield from waits.send(context, origin, statement)
        case s.AwaitOne():
            yield from waits.race(context, origin, statement)
        case s.AwaitAll():
            yield from waits.parallel(context, origin, statement)
        case s.Case() | s.SwitchCase():
            raise AssertionError(f"{statement.at}: a case is not a statement")
        case _:
            assert_never(statement)


def _assign(context: Context, origin: ir.Origin, statement: s.Assign) -> Lowered:
    storage, values = context.storage, context.values
    targets, value = statement.targets, statement.value
    if added := storage.aliasing.extensions.get(statement):
        yield _extend(context, origin, targets[0], added)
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
        yield ir.Unpack(origin, whole, storage.bindings(targets, Type("tuple", parts)))
    yield from storage.consequences(origin, targets)


def _extend(
    context: Context, origin: ir.Origin, place: s.Expression, added: Sequence[Addition]
) -> ir.Extend:
    items = context.values.sequence(place, in_place=True)
    item = context.program.shape(items.type).item
    return ir.Extend(origin, items, context.values.items(added, item, keep=True))


def _evaluate(context: Context, origin: ir.Origin, value: s.Expression) -> Lowered:
    known = context.program.built_ins.get(value)
    if known and known.name == "push":
        items, *added = known.arguments
        yield _extend(context, origin, items, [Addition(each, False) for each in added])
        yield from context.storage.consequences(origin, [items], in_place=True)
    else:
        yield ir.Discard(origin, context.values.value(value))


def _if(context: Context, origin: ir.Origin, link: s.If) -> ir.IfElse:
    arms: list[ir.Arm] = []
    while True:
        test, own = context.values.condition(link.condition), origin_of(link)
        arms.append(ir.Arm(own if arms else origin, (test,), context.block(link.then)))
        rest = link.otherwise
        if len(rest) != 1 or not isinstance(rest[0], s.If) or rest[0].commits:
            break
        link = rest[0]
    if rest:
        arms.append(ir.Arm(ir.Origin(rest[0].at, ""), (), context.block(rest)))
    return ir.IfElse(origin, tuple(arms))


def _switch(context: Context, origin: ir.Origin, switch: s.Switch) -> ir.Match:
    values, subject = context.values, switch.subject
    value = values.value(subject)
    values.given[subject] = ir.Received(value.type)
    arms = (
        ir.Arm(
            origin_of(case),
            tuple(equality(values, subject, v, True, True) for v in case.values),
            context.block(case.body),
        )
        for case in switch.cases
    )
    return ir.Match(origin, value, tuple(arms))


def _loop(
    context: Context, origin: ir.Origin, loop: s.Loop | s.ForEach
) -> ir.Statement:
    context = replace(context, fan_out=None)
    if isinstance(loop, s.ForEach):
        items, bindings, follow = waits.loop_items(context, origin, loop)
        return ir.Iterate(origin, items, bindings, (*follow, *context.block(loop.body)))
    test = None if is_endless(loop) else loop.condition
    condition = context.values.condition(test) if test else None
    return ir.While(origin, condition, context.block(loop.body))


def _result(
    context: Context, routine: s.Routine, given: Sequence[s.Expression]
) -> ir.Expression:
    wanted = context.program.results[routine]
    if wanted.kind == "null":
        return NULL
    parts = tuple(
        context.values.to(given[n], part) if n < len(given) else NULL
        for n, part in enumerate(wanted.items if wanted.kind == "tuple" else [wanted])
    )
    return ir.MakeTuple(wanted, parts) if parts[1:] else parts[0]


def _ending(
    context: Context, origin: ir.Origin, statement: s.Close | s.Return
) -> Lowered:
    given, is_the_body = ending_values(statement), context.routine is context.workflow
    is_return = isinstance(statement, s.Return) or not context.workflow
    if given is not None and is_return and not is_the_body:
        yield ir.Leave(origin, _result(context, context.routine, given))
        return
    interrupts = bool(context.workflow) and (context.in_branch or not is_the_body)
    if is_the_body and not interrupts:
        yield from _finish_handlers(context, origin, statement)
    outcome: ir.Complete | ir.Fail | ir.ContinueAsNew
    if isinstance(statement, s.Return) or given is not None:
        outcome = ir.Complete(
            _result(context, context.workflow or context.routine, given or ())
        )
    elif statement.kind == "fail":
        values = [context.values.value(value) for _, value in statement.arguments]
        name = values[0].type.name if values else ""
        outcome = ir.Fail(tuple(values), name if name in context.program.named else "")
    else:
        if not interrupts and (queues := context.lifecycle.put_off.get(statement)):
            yield ir.PutOff(origin, tuple(map(context.signatures.of, queues)))
        outcome = _continuation(context, statement)
    yield ir.End(origin, outcome, interrupts)
    if interrupts and not context.in_branch:
        yield ir.Leave(origin, _result(context, context.routine, ()))


def _finish_handlers(
    context: Context, origin: ir.Origin, ending: s.Statement | None
) -> Lowered:
    is_continuing = isinstance(ending, s.Close) and ending.kind == "continue_as_new"
    # A cancellation is raised only at a wait, and the next run would never hear of it.
    if is_continuing or waits.handlers_waited_for(context.program, context.workflow):
        yield ir.FinishHandlers(origin, is_continuing)


def _continuation(context: Context, close: s.Close) -> ir.ContinueAsNew:
    assert context.workflow is not None
    given, lifecycle = context.program.design.continuations[close], context.lifecycle
    return ir.ContinueAsNew(
        context.values.arguments(
            given, context.signatures.of(context.workflow), keep=False
        ),
        hands_over_arrivals=bool(lifecycle.queued) and not close.drops_arrivals,
        carries_compensations=close.carries and lifecycle.compensates,
        leaves_set=tuple(map(context.storage.var, lifecycle.left_set.get(close, ()))),
    )
