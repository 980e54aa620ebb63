"""Lowers the statements that start or wait for one thing, and those that end a run."""

from collections.abc import Sequence

from twfgen import ir
from twfgen.analysis.scopes.uses import ending_values
from twfgen.ir.lowering.coercion import NULL
from twfgen.ir.lowering.context import Context, Lowered
from twfgen.ir.lowering.signatures import lowered_options
from twfgen.language import types as t
from twfgen.language.built_ins import BUILT_INS
from twfgen.language.types import Type
from twfgen.parser import syntax as s


def _invocation(
    context: Context, call: s.Call, line: s.Wait | None, keep: bool
) -> ir.Invocation:
    """`line` is None for a compensation."""
    site, values = context.program.design.calls[call], context.values
    callee = context.signatures[site.callee]
    above = *(line.directives if line else ()), *site.callee.directives
    undos = tuple(_invocation(context, e, None, keep=True) for e in site.compensations)
    return ir.Invocation(
        callee,
        values.arguments(site.arguments, callee, keep),
        lowered_options(site.options, values),
        values.template(call.endpoint) if call.endpoint else None,
        call.detached,
        undos,
        persists=line is None and "retry_policy" in site.options,
        has_retry_profile=any(each.kind == "retry" for each in above),
        is_finally=site.is_finally,
        is_local=site.is_local,
    )


def _started(
    context: Context, line: s.Wait, target: s.Call | s.Timer | s.Arrival, keep: bool
) -> ir.Invocation | ir.Sleep | ir.Message:
    values = context.values
    if isinstance(target, s.Call):
        return _invocation(context, target, line, keep)
    if isinstance(target, s.Arrival):
        return ir.Message(context.signatures[context.program.design.arrivals[target]])
    if values.shape(target.duration).kind != "time":
        return ir.Sleep(values.to(target.duration, t.DURATION))
    moment = values.present(target.duration)
    now = ir.CallBuiltIn(t.TIME, BUILT_INS["now"], ())
    return ir.Sleep(ir.Arithmetic(t.DURATION, "-", moment, now))


def _promised(context: Context, name: s.Name) -> ir.Promised:
    promise = context.promises.get(context.program.design.awaited[name])
    return ir.Promised(context.values.present(name), promise)


def target_of(
    context: Context, line: s.Wait, target: s.Target, keep: bool
) -> ir.Target:
    if not isinstance(target, s.Name):
        return _started(context, line, target, keep)
    if target in context.program.design.awaited:
        return _promised(context, target)
    return ir.Until(context.values.value(target))


def until_bound(context: Context, name: s.Syntax) -> Lowered:
    """A handler may come to a promise before the body has bound it."""
    if isinstance(context.routine, s.Handler) and isinstance(name, s.Name):
        is_promise = name in context.program.design.awaited
        if is_promise and (variable := context.program.variables[name]).is_state:
            promise = ir.load(context.storage.var(variable))
            is_bound = ir.Compare(t.BOOL, "is not", promise, NULL)
            yield ir.Wait(context.origin, ir.Until(is_bound))


def results(
    context: Context, line: s.Await | s.Case, target: ir.Target | ir.Branch
) -> ir.Bindings:
    # Another wait may get the same value: from the promise, or when it is given back.
    is_given_back = isinstance(target, ir.Message) and context.may_lose
    is_shared = isinstance(target, ir.Promised) or is_given_back
    return context.storage.bindings(line.bindings, ir.result_of(target), is_shared)


def wait(context: Context, line: s.Await) -> Lowered:
    storage, catch = context.storage, None
    yield from until_bound(context, line.target)
    target = target_of(context, line, line.target, keep=line is context.late_starter)
    if directive := s.directive(line, "catch"):
        assert isinstance(directive.value, s.Caught)
        name, kinds = directive.value.name, directive.value.kinds
        problem = storage.binding(name, ir.Received(t.PROBLEM))
        on_failure = problem, *storage.bindings(line.bindings, t.NULL)
        catch = ir.Catch(name.name, (storage.binding(name, NULL),), on_failure, kinds)
    yield ir.Wait(context.origin, target, results(context, line, target), catch)


def launch(context: Context, line: s.Promise) -> ir.Launch:
    call = line.target
    is_child = (
        isinstance(call, s.Call) and call.kind == "workflow" and not call.detached
    )
    target = context.promises[line] = _started(context, line, call, not is_child)
    promise = Type("promise", (ir.result_of(target),), "child" if is_child else "")
    bindings = context.storage.bindings([line.name], promise)
    return ir.Launch(context.origin, target, bindings)


def send(context: Context, line: s.Send) -> Lowered:
    site, values = context.program.design.sends[line], context.values
    to: ir.Promised | ir.Address | None = None
    if site.by_handle:
        yield from until_bound(context, line.head)
        to = _promised(context, line.head)
    elif isinstance(line.address, s.Expression):
        run_id = values.text(line.run_id) if line.run_id else None
        to = ir.Address(values.text(line.address), run_id)
    signal = context.signatures[site.signal]
    arguments = values.arguments(site.arguments, signal, keep=False)
    yield ir.SendSignal(context.origin, signal, to, arguments)


# Endings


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


def ending(context: Context, line: s.Close | s.Return) -> Lowered:
    origin, routine, workflow = context.origin, context.routine, context.workflow
    given = ending_values(line)
    is_return = isinstance(line, s.Return) or not workflow
    if given is not None and is_return and routine is not workflow:
        yield ir.Leave(origin, _result(context, routine, given))
        return
    interrupts = bool(workflow) and (context.in_branch or routine is not workflow)
    is_continuing = isinstance(line, s.Close) and line.kind == "continue_as_new"
    # A cancellation is raised only at a wait, and the next run would never hear of it.
    if workflow and not interrupts and (is_continuing or context.lifecycle.waited_for):
        yield ir.FinishHandlers(origin, is_continuing)
    outcome: ir.Complete | ir.Fail | ir.ContinueAsNew
    if isinstance(line, s.Return) or given is not None:
        outcome = ir.Complete(_result(context, workflow or routine, given or ()))
    elif line.kind == "fail":
        outcome = failure(context, line)
    else:
        if not interrupts and (queues := context.lifecycle.put_off.get(line)):
            yield ir.PutOff(origin, tuple(context.signatures[each] for each in queues))
        if line in context.lifecycle.runs_finally:
            yield ir.RunFinally(origin)
            yield ir.FinishHandlers(origin, is_continuing)
        outcome = _continuation(context, line)
    yield ir.End(origin, outcome, interrupts)
    if interrupts and not context.in_branch:
        yield ir.Leave(origin, _result(context, routine, ()))


def failure(context: Context, line: s.Close | s.RaiseError) -> ir.Fail:
    if name := context.program.error_names.get(line):
        return ir.Fail((), name)
    values = [context.values.value(value) for _, value in line.arguments]
    first = context.program.shape(values[0].type) if values else t.STRING
    name = values[0].type.name if first.kind not in ("string", "enum") else ""
    return ir.Fail(tuple(values), name if name in context.program.named else "")


def _continuation(context: Context, close: s.Close) -> ir.ContinueAsNew:
    assert context.workflow is not None
    given, lifecycle = context.program.design.continuations[close], context.lifecycle
    return ir.ContinueAsNew(
        context.values.arguments(given, context.signatures[context.workflow], False),
        hands_over_arrivals=bool(lifecycle.queued) and not close.drops_arrivals,
        carries_compensations=close.carries and lifecycle.compensates,
        leaves_set=tuple(map(context.storage.var, lifecycle.left_set.get(close, ()))),
    )
