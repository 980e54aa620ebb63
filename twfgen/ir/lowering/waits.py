"""Lowers calls, waits, races and fan-outs."""

from collections.abc import Sequence
from dataclasses import replace

from twfgen import ir
from twfgen.analysis.program import Program
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.uses import WAITS
from twfgen.ir.lowering.coercion import NULL, coerced
from twfgen.ir.lowering.context import Context, Lowered, origin_of
from twfgen.ir.lowering.signatures import lowered_options
from twfgen.language import types as t
from twfgen.language.built_ins import BUILT_INS
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def handlers_waited_for(
    program: Program, workflow: s.Workflow | None
) -> list[s.Handler]:
    """Those that can be at work when the run ends, and that do not ask to be dropped."""
    return [
        handler
        for handler in (workflow.handlers if workflow else ())
        if workflow
        and "unfinished_policy" not in program.design.options[handler]
        and (
            handler in program.lifecycles[workflow].held
            or any(isinstance(e, (*WAITS, s.Promise)) for e in statements(handler.body))
        )
    ]


def _invocation(
    context: Context,
    call: s.Call,
    directives: Sequence[s.Directive] | None,
    keep: bool,
) -> ir.Invocation:
    """`directives` is None for a compensation."""
    site, values = context.program.design.calls[call], context.values
    callee, undo = context.signatures.of(site.callee), site.compensation
    above = (*(directives or ()), *getattr(site.callee, "directives", ()))
    compensation = _invocation(context, undo, None, keep=True) if undo else None
    return ir.Invocation(
        callee,
        values.arguments(site.arguments, callee, keep),
        lowered_options(site.options, values.template),
        values.template(call.endpoint) if call.endpoint else None,
        call.detached,
        compensation,
        persists=directives is None and "retry_policy" in site.options,
        has_retry_profile=any(each.kind == "retry" for each in above),
    )


def _sleep(context: Context, timer: s.Timer) -> ir.Sleep:
    values = context.values
    if values.shape(timer.duration).kind != "time":
        return ir.Sleep(values.to(timer.duration, t.DURATION))
    now = ir.CallBuiltIn(t.TIME, BUILT_INS["now"], ())
    return ir.Sleep(ir.Arithmetic(t.DURATION, "-", values.present(timer.duration), now))


def _started(
    context: Context,
    line: s.Await | s.Case | s.Promise,
    target: s.Call | s.Timer | s.Arrival,
    keep: bool,
) -> ir.Invocation | ir.Sleep | ir.Message:
    match target:
        case s.Call():
            return _invocation(context, target, line.directives, keep)
        case s.Timer():
            return _sleep(context, target)
        case s.Arrival():
            return ir.Message(
                context.signatures.of(context.program.design.arrivals[target])
            )


def _promised(context: Context, name: s.Name) -> ir.Promised:
    promise = context.promises.get(context.program.design.awaited[name])
    return ir.Promised(context.values.present(name), promise)


def _target(
    context: Context, line: s.Await | s.Case, target: s.Target, keep: bool
) -> ir.Target:
    if not isinstance(target, s.Name):
        return _started(context, line, target, keep)
    if target in context.program.design.awaited:
        return _promised(context, target)
    return ir.Until(context.values.value(target))


def _until_bound(context: Context, origin: ir.Origin, name: object) -> Lowered:
    """A handler may come to a promise before the body has bound it."""
    is_promise = isinstance(name, s.Name) and name in context.program.design.awaited
    if (
        isinstance(name, s.Name)
        and is_promise
        and isinstance(context.routine, s.Handler)
    ):
        var = context.storage.var(context.program.variables[name])
        if var.is_state:
            is_bound = ir.Compare(t.BOOL, "is not", ir.load(var), NULL)
            yield ir.Wait(origin, ir.Until(is_bound))


def _results(
    context: Context, line: s.Await | s.Case, target: ir.Target | ir.Branch
) -> ir.Bindings:
    # Another wait may get the same value: from the promise, or when it is given back.
    is_given_back = isinstance(target, ir.Message) and context.may_lose
    is_shared = isinstance(target, ir.Promised) or is_given_back
    return context.storage.bindings(line.bindings, ir.result_of(target), is_shared)


def wait(context: Context, origin: ir.Origin, line: s.Await) -> Lowered:
    storage = context.storage
    yield from _until_bound(context, origin, line.target)
    target = _target(context, line, line.target, keep=line is context.late_starter)
    catch = None
    for name in (each.value for each in line.directives if each.kind == "catch"):
        assert isinstance(name, s.Name)
        problem = storage.binding(name, ir.Received(t.PROBLEM))
        on_failure = problem, *storage.bindings(line.bindings, t.NULL)
        catch = ir.Catch(name.name, (storage.binding(name, NULL),), on_failure)
    yield ir.Wait(origin, target, _results(context, line, target), catch)
    yield from storage.consequences(origin, targets_of(line))


def launch(context: Context, origin: ir.Origin, line: s.Promise) -> Lowered:
    call = line.target if isinstance(line.target, s.Call) else None
    is_child = call is not None and call.kind == "workflow" and not call.detached
    target = context.promises[line] = _started(context, line, line.target, not is_child)
    promise = Type("promise", (ir.result_of(target),), "child" if is_child else "")
    yield ir.Launch(origin, target, context.storage.bindings([line.name], promise))
    yield from context.storage.consequences(origin, [line.name])


def send(context: Context, origin: ir.Origin, line: s.Send) -> Lowered:
    site, values = context.program.design.sends[line], context.values
    to: ir.Promised | ir.Address | None = None
    if site.by_handle:
        yield from _until_bound(context, origin, line.head)
        to = _promised(context, line.head)
    elif isinstance(line.address, s.Expression):
        run_id = values.text(line.run_id) if line.run_id else None
        to = ir.Address(values.text(line.address), run_id)
    signal = context.signatures.of(site.signal)
    yield ir.SendSignal(
        origin, signal, to, values.arguments(site.arguments, signal, False)
    )


def race(context: Context, origin: ir.Origin, line: s.AwaitOne) -> Lowered:
    targets: list[ir.Target | ir.Branch] = []
    for case in line.cases:
        yield from _until_bound(context, origin, case.target)
        if isinstance(case.target, s.AwaitAll):
            racing = replace(context, in_branch=True, may_lose=True)
            own = origin_of(case.target)
            body = tuple(parallel(racing, own, case.target))
            targets.append(ir.Branch(own, ir.Scope(frozenset(), (), body)))
        else:
            targets.append(_target(context, case, case.target, keep=True))
    contenders = []
    for case, target in zip(line.cases, targets, strict=True):
        bindings = _results(context, case, target)
        follow = context.storage.consequences(ir.Origin(case.at, ""), case.bindings)
        body = *follow, *context.block(case.body)
        contenders.append(ir.Contender(origin_of(case), target, bindings, body))
    yield ir.Race(origin, tuple(contenders))


def parallel(context: Context, origin: ir.Origin, line: s.AwaitAll) -> Lowered:
    program, storage = context.program, context.storage
    for copy, original in program.snapshots.get(line, ()):
        place = ir.load(storage.var(copy))
        yield ir.Store(origin, place, storage.copy_of(original, place.type))
    working = [
        each for each in line.body if each.commits or not isinstance(each, s.Pass)
    ]
    branches = []
    for branch in line.body:
        # A fan-out's variables are those of its passes.
        has_own = branch in program.own_scopes and not isinstance(branch, s.ForEach)
        body = replace(
            context,
            in_branch=context.in_branch or has_own or len(working) > 1,
            late_starter=branch if len(working) > 1 else None,
        ).block([branch])
        scope = (
            storage.scope(branch, body) if has_own else ir.Scope(frozenset(), (), body)
        )
        branches.append(ir.Branch(origin_of(branch), scope))
    yield ir.Parallel(origin, tuple(branches))
    for loop in (each for each in line.body if isinstance(each, s.ForEach)):
        for _, listed in program.fan_outs.get(loop, ()):
            yield from storage.consequences_for(origin, listed)


def loop_items(
    context: Context, origin: ir.Origin, loop: s.ForEach
) -> tuple[ir.Expression, ir.Bindings, list[ir.Statement]]:
    """What a `for` goes over, how its names are bound, and what follows from that."""
    items = (context.values.pairs if loop.key else context.values.sequence)(loop.items)
    item, names = context.program.shape(items.type).item, targets_of(loop)
    if loop.key:
        bindings = context.storage.bindings(names, item)
    else:
        bindings = (context.storage.binding(loop.item, ir.Received(item)),)
    follow = context.storage.consequences(ir.Origin(origin.at, ""), names)
    return items, bindings, follow


def end_of_pass(context: Context, origin: ir.Origin, loop: s.ForEach) -> ir.Leave:
    pairs = context.program.fan_outs[loop]
    parts = tuple(ir.load(context.storage.var(each)) for each, _ in pairs)
    if len(parts) > 1:
        return ir.Leave(
            origin, ir.MakeTuple(t.together([p.type for p in parts]), parts)
        )
    return ir.Leave(origin, parts[0] if parts else NULL)


def fan_out(context: Context, origin: ir.Origin, loop: s.ForEach) -> Lowered:
    program, storage = context.program, context.storage
    pairs = program.fan_outs[loop]
    storage.lists.update(listed for _, listed in pairs)
    items, bindings, follow = loop_items(context, origin, loop)
    body = [*follow, *replace(context, in_branch=True, fan_out=loop).block(loop.body)]
    if pairs and loop in program.falls_through:
        body.append(end_of_pass(context, ir.Origin(loop.at, ""), loop))
    collected = []
    for position, (each, listed) in enumerate(pairs):
        storage.var(each)
        column = t.list_of(program.types[each])
        value = ir.Received(column, position if pairs[1:] else None)
        place = ir.load(storage.var(listed))
        collected.append(
            ir.Binding(place, coerced(program, value, place.type, listed.name))
        )
    result = t.together([program.types[each] for each, _ in pairs])
    scope = storage.scope(loop, body)
    yield ir.FanOut(
        origin, items, loop.item.name, bindings, scope, result, tuple(collected)
    )
