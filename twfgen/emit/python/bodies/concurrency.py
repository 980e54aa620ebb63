"""Python for `await one` and `await all`."""

from collections import Counter
from functools import partial
from typing import assert_never

from twfgen import ir
from twfgen.emit.literals import call
from twfgen.emit.python.bodies.function import FunctionWriter, bare_target
from twfgen.emit.python.bodies.waits import awaitable, invocation, predicate
from twfgen.emit.python.expressions import awaited, operand
from twfgen.emit.python.names import snake
from twfgen.language.types import list_of


def _name_of(target: ir.Target | ir.Branch) -> str:
    match target:
        case ir.Invocation():
            return snake(target.callee.name)
        case ir.Sleep():
            return "timeout"
        case ir.Message():
            return snake(target.handler.name)
        case ir.Until(test=ir.Named(name=name)):
            return snake(name)
        case ir.Until(test=value) | ir.Promised(promise=value):
            var = ir.root_of(value)
            return snake(var.name) if var else "promise"
        case ir.Branch():
            return "all_done"
    assert_never(target)


def _function(writer: FunctionWriter, wanted: str, scope: ir.Scope) -> str:
    """Writes a branch as a function, and gives its name."""
    name = writer.locals.fresh(wanted)
    with writer.nested(f"async def {name}() -> None:", scope.variables):
        writer.body(scope)
    return name


def _case(writer: FunctionWriter, target: ir.Target | ir.Branch) -> str:
    match target:
        case ir.Invocation():
            return f"call_case({invocation(writer, target)})"
        case ir.Sleep():
            return f"timer_case({writer.spell(target.duration)})"
        case ir.Message():
            return f"{writer.members.queues[target.handler]}.case()"
        case ir.Until():
            return f"condition_case({predicate(writer, target)})"
        case ir.Promised():
            return f"{operand(writer.spell(target.promise))}.case()"
        case ir.Branch():
            outer, writer.may_lose = writer.may_lose, True
            block = _function(writer, "run_all", target.scope)
            writer.may_lose = outer
            return f"block_case({block}())"
    assert_never(target)


def race(writer: FunctionWriter, statement: ir.Race) -> None:
    seen: Counter[tuple[str, str]] = Counter()
    entered: dict[str, ir.Contender] = {}
    for case in statement.contenders:
        is_taken = isinstance(case.target, ir.Until | ir.Promised) or case.bindings
        wanted = _name_of(case.target) + "_case" * bool(is_taken)
        key = wanted, writer.names.annotation(ir.result_of(case.target))
        seen[key] += 1
        name = writer.locals.temporary(*key, seen[key], "case")
        entered[name] = case
        writer.line(f"{name} = {_case(writer, case.target)}")
    writer.line(f"await first_of({', '.join(entered)})")
    arms: dict[str, list[str]] = {}
    for name, case in entered.items():
        with writer.captured() as arms[name], writer.commented(case.origin):
            writer.bind(case.bindings, f"{name}.value", ir.result_of(case.target))
            writer.block(case.body)
    for position, name in enumerate(filter(arms.get, arms), 1):
        if len(arms) == 1:
            writer.lines += arms[name]
            continue
        test = f"{'if' if position == 1 else 'elif'} {name}.won:"
        with writer.under("else:" if position == len(arms) else test):
            writer.lines += arms[name]


def parallel(writer: FunctionWriter, statement: ir.Parallel) -> None:
    working = ir.working_branches(statement)
    if statement.limit:
        _limited(writer, working, statement.limit)
        return
    if len(working) > 1:
        _gather(writer, statement)
        return
    for branch in statement.branches:
        if branch.scope.variables:
            writer.line(f"await {_branch_function(writer, branch)}()")
        else:
            writer.block(branch.scope.body)


def _branch_function(writer: FunctionWriter, branch: ir.Branch) -> str:
    purposes = (_name_of(each.target) for each in ir.find(ir.Wait, branch))
    return _function(writer, f"run_{next(purposes, 'branch')}", branch.scope)


def _limited(
    writer: FunctionWriter, branches: list[ir.Branch], most: ir.Expression
) -> None:
    """Each branch is a function, so that it evaluates and registers nothing until its turn."""
    limit = writer.locals.fresh("concurrency")
    made = call(writer.names.use("ConcurrencyLimit"), writer.spell(most))
    writer.line(f"{limit} = {made}" if branches else made)
    gathered = []
    for branch in branches:
        loops = [each for each in branch.scope.body if isinstance(each, ir.FanOut)]
        writer.limits |= dict.fromkeys(loops, limit)
        if loops and len(branches) == 1:
            writer.block(branch.scope.body)
            return
        name = _branch_function(writer, branch)
        gathered.append(f"{name}()" if loops else f"{limit}.branch({name})")
    if gathered:
        writer.members.closes_over_a_loop |= writer.loops > 0 and bool(writer.limits)
        writer.line(awaited(call("asyncio.gather", *gathered)))


def _gather(writer: FunctionWriter, block: ir.Parallel) -> None:
    gathered, results = [], []
    bound: dict[int | None, ir.Var | None] = {}
    lone_waits = ir.lone_waits(block, writer.may_lose)
    for position, branch in enumerate(ir.working_branches(block)):
        if wait := lone_waits.get(branch):
            for binding in filter(ir.is_kept, wait.bindings):
                bound[position] = bare_target(binding)
            with writer.commented(branch.origin):
                gathered.append(awaitable(writer, wait.target))
            results.append(ir.result_of(wait.target))
        else:
            gathered.append(f"{_branch_function(writer, branch)}()")
            results.append(ir.result_of(branch))
    code = awaited(call("asyncio.gather", *gathered))
    if bound:
        writer.unpack(bound, results, code)
    else:
        writer.line(code)


def fan_out(writer: FunctionWriter, loop: ir.FanOut) -> None:
    annotation, locals = writer.names.annotation, writer.locals
    items = writer.spell(loop.items)
    item = writer.names.system.shape(loop.items.type).item
    var = bare_target(loop.bindings[0])
    is_direct = len(loop.bindings) == 1 and var is not None and var.type == item
    parameter = locals[var] if var and is_direct else locals.fresh("entry")
    name = locals.fresh(f"for_{snake(loop.name)}")
    result, bindings = annotation(loop.pass_result), () if is_direct else loop.bindings
    header = f"async def {name}({parameter}: {annotation(item)}) -> {result}:"
    with writer.nested(header, loop.scope.variables):
        writer.frame.declared.add(parameter)
        writer.body(loop.scope, partial(writer.bind, bindings, parameter, item))
    function = f"{writer.limits[loop]}.fan_out" if loop in writer.limits else "fan_out"
    passes = awaited(call(function, name, items))
    if not loop.collected:
        writer.line(passes)
    elif len(loop.collected) == 1:
        writer.spell.received = {None: passes}
    else:
        passes = writer.held_in("passes", passes, list_of(loop.pass_result))
        each = locals.temporary("each_pass")
        writer.spell.received = {
            n: f"[{each}[{n}] for {each} in {passes}]"
            for n in range(len(loop.collected))
        }
    writer.store_all(loop.collected)
