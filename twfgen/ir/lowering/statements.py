"""Lowers the statements of one routine: those that compute, steer and hold blocks."""

from collections.abc import Iterator, Sequence
from typing import Literal, assert_never

from twfgen import ir
from twfgen.analysis.scopes.aliasing import Addition
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.uses import changed_in_place, is_endless
from twfgen.ir.lowering import waits
from twfgen.ir.lowering.coercion import (
    NULL,
    as_text,
    coerced,
    required,
    together,
    without,
)
from twfgen.ir.lowering.context import Context, Lowered
from twfgen.ir.lowering.loops import looped_over, sequence, steady
from twfgen.ir.lowering.operations import equality
from twfgen.language import types as t
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def body(context: Context, lines: Sequence[s.Statement]) -> ir.Block:
    """With the ending that its last line implies."""
    lowered, lifecycle = [*block(context, lines)], context.lifecycle
    if context.routine in context.program.falls_through:
        is_the_body = context.routine is context.workflow
        if is_the_body and lifecycle.held and lifecycle.set_up_may_last:
            lowered.append(ir.EndSetUp(context.origin))
        lowered += waits.ending(context, s.Return(context.routine.at, ()))
    return tuple(lowered)


def block(context: Context, lines: Sequence[s.Statement]) -> ir.Block:
    lowered: list[ir.Statement] = []
    for line in lines:
        lowered += _line(context.at(line), line)
    return tuple(lowered)


def _block_after_bindings(context: Context, line: s.Case | s.ForEach) -> ir.Block:
    follow = context.storage.consequences(ir.Origin(line.at, ""), targets_of(line))
    return *follow, *block(context, line.body)


def _line(context: Context, line: s.Statement) -> Lowered:
    origin, storage, lifecycle = context.origin, context.storage, context.lifecycle
    if line in context.program.unreachable:
        yield ir.Remark(origin, tuple(each.text for each in statements((line,))))
        return
    if line.commits and lifecycle.compensates:
        yield ir.Commit(origin)
    interrupts = context.in_branch and isinstance(line, (s.Close, s.Return))
    if lifecycle.held and line in lifecycle.ends_set_up and not interrupts:
        yield ir.EndSetUp(origin)
    match line:
        case s.Assign():
            yield _assign(context, line)
        case s.Await():
            yield from waits.wait(context, line)
        case s.Close() | s.Return():
            yield from waits.ending(context, line)
            return
        case s.RaiseError():
            yield ir.Raise(origin, waits.failure(context, line))
            return
        case s.DeclareCondition() if context.program.variables[line.name].when:
            return
        case s.SetCondition() | s.DeclareCondition():
            is_set = isinstance(line, s.SetCondition) and line.value
            stored = storage.binding(line.name, ir.Const(t.BOOL, is_set))
            yield ir.Store(origin, stored.place, stored.value)
        case s.Evaluate():
            yield from _evaluate(context, line.value)
        case s.Pass():
            yield ir.Remark(origin)
        case s.If():
            yield ir.IfElse(origin, tuple(_arms(context, line)))
        case s.Switch():
            yield _switch(context, line)
        case s.Loop():
            test = None if is_endless(line) else line.condition
            condition = context.values.condition(test) if test else None
            in_loop = context._replace(fan_out=None)
            yield ir.While(origin, condition, block(in_loop, line.body))
        case s.ForEach() if line in context.program.fan_outs:
            yield _fan_out(context, line)
        case s.ForEach():
            items, bindings, lines = _for_each(context._replace(fan_out=None), line)
            items = steady(context.values, items, lines, context.in_branch)
            yield ir.Iterate(origin, items, bindings, lines)
        case s.Break() | s.Continue() if context.fan_out:
            yield ir.Leave(origin, _pass_result(context, context.fan_out))
        case s.Break() | s.Continue():
            yield ir.Jump(origin, "break" if isinstance(line, s.Break) else "continue")
        case s.Promise():
            yield waits.launch(context, line)
        case s.Send():
            yield from waits.send(context, line)
        case s.AwaitOne():
            yield from _race(context, line)
        case s.AwaitAll():
            yield from _parallel(context, line)
        case s.Case() | s.SwitchCase():
            raise AssertionError(f"{line.at}: a case is not a statement")
        case _:
            assert_never(line)
    if changed := changed_in_place(context.program, line):
        yield from storage.consequences(origin, changed, in_place=True)
    if not isinstance(line, s.ForEach):
        yield from storage.consequences(origin, targets_of(line))


def _assign(context: Context, line: s.Assign) -> ir.Statement:
    origin, storage, values = context.origin, context.storage, context.values
    targets, value = line.targets, line.value
    if added := storage.aliasing.extensions.get(line):
        return _extend(context, targets[0], added)
    if len(targets) == 1:
        place = storage.place(targets[0])
        return ir.Store(origin, place, values.to(value, place.type, keep=True))
    whole: ir.Expression
    if isinstance(value, s.ListOf) and len(value.items) == len(targets):
        wanted = t.together([storage.place(each).type for each in targets])
        pairs = zip(value.items, wanted.items, strict=True)
        whole = ir.MakeTuple(wanted, tuple(values.to(*p, keep=True) for p in pairs))
    else:
        wanted = values.shape(value)
        if wanted.kind != "tuple" or len(wanted.items) != len(targets):
            item = wanted.item if wanted.kind == "list" else t.ANY
            wanted = t.together([item] * len(targets))
        whole = values.to(value, wanted)
    return ir.Unpack(origin, whole, storage.bindings(targets, wanted))


def _extend(context: Context, place: s.Expression, added: list[Addition]) -> ir.Extend:
    items = sequence(context.values, place, in_place=True)
    item = context.program.shape(items.type).item
    return ir.Extend(context.origin, items, context.values.items(added, item, True))


def _evaluate(context: Context, value: s.Expression) -> Lowered:
    origin, values = context.origin, context.values
    call = context.program.built_ins.get(value)
    if call and (link := values.optional_link(value)):
        is_there = ir.Compare(t.BOOL, "is not", values.nullable(link.base), NULL)
        with values.past(link):
            then = ir.Arm(origin, (is_there,), tuple(_evaluate(context, value)))
        yield ir.IfElse(origin, (then,))
    elif call and call.name == "push":
        items, *added = call.arguments
        yield _extend(context, items, [Addition(each, False) for each in added])
    elif call and call.function.upserts:
        (entries,) = call.arguments
        assert isinstance(entries, s.MapOf)
        yield _upsert(context, call.function.upserts, entries)
    else:
        for argument in call.arguments if call else ():
            yield from waits.until_bound(context, argument)
        yield ir.Discard(origin, values.value(value))


def _upsert(
    context: Context, kind: Literal["search_attributes", "memo"], given: s.MapOf
) -> ir.Upsert:
    entries = []
    for key, value in given.entries:
        assert isinstance(key, s.Constant)
        name = str(key.value)
        wanted = t.ANY if kind == "memo" else context.program.search_attributes[name]
        if wanted == t.STRING and context.values.shape(value).kind == "any":
            lowered = _as_keyword(context, context.values.value(value))
        else:
            lowered = context.values.to(value, wanted.or_null())
        entries.append(ir.Entry(ir.Const(t.STRING, name), lowered))
    return ir.Upsert(context.origin, kind, tuple(entries))


def _as_keyword(context: Context, value: ir.Expression) -> ir.Expression:
    """A value of unknown type may be a number, and must not fail the run for that."""
    var = ir.Var("value", t.ANY, "temporary")
    text = as_text(context.program, ir.load(var))
    return ir.IfPresent(t.STRING.or_null(), value, var, text, NULL)


def _arms(context: Context, link: s.If) -> Iterator[ir.Arm]:
    while True:
        test, rest = context.values.condition(link.condition), link.otherwise
        yield ir.Arm(context.origin, (test,), block(context, link.then))
        if len(rest) != 1 or not isinstance(rest[0], s.If) or rest[0].commits:
            break
        context, link = context.at(rest[0]), rest[0]
    if rest:
        yield ir.Arm(ir.Origin(rest[0].at, ""), (), block(context, rest))


def _switch(context: Context, switch: s.Switch) -> ir.Match:
    values, subject, arms = context.values, switch.subject, []
    value = values.value(subject)
    values.given[subject] = ir.Received(value.type)
    for case in switch.cases:
        equalities = (equality(values, subject, each, True) for each in case.values)
        tests = tuple(without("truth", each) for each in equalities)
        if switch.is_exhaustive and case is switch.cases[-1]:
            tests = ()
        arms.append(ir.Arm(context.at(case).origin, tests, block(context, case.body)))
    return ir.Match(context.origin, value, tuple(arms))


def _for_each(
    context: Context, loop: s.ForEach
) -> tuple[ir.Expression, ir.Bindings, ir.Block]:
    """What a `for` goes over, how its names are bound, and its body."""
    items = looped_over(context.values, loop.items, len(targets_of(loop)))
    item = context.program.shape(items.type).item
    if loop.key:
        bindings = context.storage.bindings(
            targets_of(loop), context.program.shape(item)
        )
    else:
        bindings = (context.storage.binding(loop.item, ir.Received(item)),)
    return items, bindings, _block_after_bindings(context, loop)


def _race(context: Context, line: s.AwaitOne) -> Lowered:
    targets: list[ir.Target | ir.Branch] = []
    for case in line.cases:
        yield from waits.until_bound(context, case.target)
        if isinstance(case.target, s.AwaitAll):
            racing = context.at(case.target)._replace(in_branch=True, may_lose=True)
            scope = ir.Scope(frozenset(), (), tuple(_parallel(racing, case.target)))
            targets.append(ir.Branch(racing.origin, scope))
        else:
            targets.append(waits.target_of(context, case, case.target, keep=True))
    contenders = tuple(
        ir.Contender(
            context.at(case).origin,
            target,
            waits.results(context, case, target),
            _block_after_bindings(context, case),
        )
        for case, target in zip(line.cases, targets, strict=True)
    )
    yield ir.Race(context.origin, contenders)


def _parallel(context: Context, line: s.AwaitAll) -> Lowered:
    program, storage, origin = context.program, context.storage, context.origin
    for copy, original in program.snapshots.get(line, ()):
        yield storage.copied(origin, original, copy)
    are_several = sum(b.commits or not isinstance(b, s.Pass) for b in line.body) > 1
    branches = []
    for branch in line.body:
        # A fan-out's variables are those of its passes.
        has_own = branch in program.own_scopes and not isinstance(branch, s.ForEach)
        inner = context._replace(
            in_branch=context.in_branch or has_own or are_several,
            late_starter=branch if are_several else None,
        )
        scope = ir.Scope(frozenset(), (), block(inner, [branch]))
        scope = storage.scope(branch, scope.body) if has_own else scope
        branches.append(ir.Branch(context.at(branch).origin, scope))
    yield ir.Parallel(origin, tuple(branches), _limit(context, line))
    for loop in (each for each in line.body if isinstance(each, s.ForEach)):
        for _, listed in program.fan_outs.get(loop, ()):
            yield from storage.consequences_for(origin, listed)


def _limit(context: Context, line: s.AwaitAll) -> ir.Expression | None:
    directive = s.directive(line, "limit")
    if directive is None:
        return None
    assert isinstance(directive.value, s.Expression)
    limit = context.values.to(directive.value, t.INT)
    return required(limit, "positive", f"the limit {directive.text}")


def _pass_result(context: Context, loop: s.ForEach) -> ir.Expression:
    pairs = context.program.fan_outs[loop]
    return together([ir.load(context.storage.var(each)) for each, _ in pairs])


def _fan_out(context: Context, loop: s.ForEach) -> ir.FanOut:
    program, storage = context.program, context.storage
    pairs, collected = program.fan_outs[loop], []
    storage.lists.update(listed for _, listed in pairs)
    in_pass = context._replace(in_branch=True, fan_out=loop)
    items, bindings, lines = _for_each(in_pass, loop)
    result = _pass_result(context, loop)
    if pairs and loop in program.falls_through:
        lines += (ir.Leave(ir.Origin(loop.at, ""), result),)
    for position, (each, listed) in enumerate(pairs):
        column = ir.Received(
            t.list_of(program.types[each]), position if pairs[1:] else None
        )
        place = ir.load(storage.var(listed))
        value = coerced(program, column, place.type, listed.name)
        collected.append(ir.Binding(place, value))
    scope, name = storage.scope(loop, lines), loop.item.name
    return ir.FanOut(
        context.origin, items, name, bindings, scope, result.type, tuple(collected)
    )
