"""Python for calls, waits and sends."""

from typing import assert_never

from twfgen import ir
from twfgen.emit.literals import call, dict_of, keywords, string
from twfgen.emit.python.bodies.function import FunctionWriter
from twfgen.emit.python.calls import BY_A_CLIENT, Way, has_close_timeout
from twfgen.emit.python.expressions import awaited, operand
from twfgen.language import types as t


def _request(writer: FunctionWriter) -> str:
    """A sync Nexus operation acts as a client, on behalf of its request."""
    writer.request = writer.request or writer.locals.fresh("request")
    return writer.request


def _wrapper_call(writer: FunctionWriter, made: ir.Invocation, way: Way) -> str:
    callee, package, spell = made.callee, writer.signature.package, writer.spell
    given = [_request(writer)] if way in BY_A_CLIENT else []
    given += [spell(made.endpoint)] if made.endpoint else []
    given += spell.arguments(callee, made.arguments)
    own = {
        k: v for k, v in made.options.items() if k == "task_queue" or not made.persists
    }
    options = writer.calls.keywords(callee, own, way, package, spell)
    has_default = callee.kind == "activity" and not has_close_timeout(callee.options)
    if has_default and has_close_timeout(options):
        options.setdefault("start_to_close_timeout", "None")
    if made.is_local:
        options["is_local"] = "True"
    return call(writer.calls.wrapper(callee, way, package), *given, *keywords(options))


def invocation(writer: FunctionWriter, made: ir.Invocation, way: Way = "run") -> str:
    """A call, ready to await."""
    if writer.signature.kind == "operation":
        way = "request_detached" if made.is_detached else "request"
    elif made.is_detached:
        way = "detach"
    if not made.compensations:
        return _wrapper_call(writer, made, way)
    *last, undo = (_wrapper_call(writer, each, "undo") for each in made.compensations)
    step = f"{writer.members.support('compensations')}.step"
    return call(
        step,
        *(f"at_last={each}" for each in last),
        f"undo={undo}",
        f"call={_wrapper_call(writer, made, way)}",
        *["always=True"] * made.compensations[-1].is_finally,
    )


def predicate(writer: FunctionWriter, until: ir.Until) -> str:
    test = writer.spell(until.test)
    return f"lambda: {test if until.test.type == t.BOOL else f'bool({test})'}"


def awaitable(writer: FunctionWriter, target: ir.Target, is_alone: bool = False) -> str:
    """`is_alone` says that nothing else is waited for with it."""
    match target:
        case ir.Invocation():
            return invocation(writer, target)
        case ir.Sleep(duration=duration):
            in_the_body = writer.signature.kind == "workflow" and not writer.nesting
            runs_once = is_alone and in_the_body and not writer.loops
            is_plain = runs_once and isinstance(ir.unwrapped(duration), ir.Const)
            sleep = "workflow.sleep" if is_plain else "durable_sleep"
            return f"{sleep}({writer.spell(duration)})"
        case ir.Message():
            return f"{writer.members.queues[target.handler]}.take()"
        case ir.Until():
            is_plain = target.is_tested_once(writer.may_lose)
            function = "workflow.wait_condition" if is_plain else "until"
            return f"{function}({predicate(writer, target)})"
        case ir.Promised():
            return operand(writer.spell(target.promise))
    assert_never(target)


def wait(writer: FunctionWriter, statement: ir.Wait) -> None:
    waited = awaited(awaitable(writer, statement.target, is_alone=True))
    result, catch = ir.result_of(statement.target), statement.catch
    if catch is None:
        writer.bind(statement.bindings, waited, result, acts=True)
        return
    with writer.under("try:"):
        writer.bind((*statement.bindings, *catch.on_success), waited, result, acts=True)
    error = writer.locals.temporary("error")
    with writer.under(f"except FailureError as {error}:"):
        problem = call("caught", error, *map(string, catch.kinds))
        writer.bind(catch.on_failure, problem, t.PROBLEM, acts=True)


def configure(writer: FunctionWriter, statement: ir.Configure) -> None:
    names, keys = writer.names, list(map(string, statement.names))
    known = {each.name: each for each in names.system.configs}
    configs = dict(zip(keys, (known[name] for name in statement.names), strict=True))
    defaults = {key: writer.spell(e.value) for key, e in configs.items() if e.value}
    options = keywords({"defaults": dict_of(defaults) if defaults else None})
    values = writer.locals.fresh("config")
    writer.line(f"{values} = await {call(names.use('configured'), *keys, *options)}")
    writer.spell.received = {
        position: call(f"{values}.read", key, names.annotation(each.type))
        for position, (key, each) in enumerate(configs.items())
    }
    writer.store_all(statement.bindings)


def launch(writer: FunctionWriter, statement: ir.Launch) -> None:
    match target := statement.target:
        case ir.Message():
            code = f"{writer.members.queues[target.handler]}.promise()"
        case ir.Invocation(is_detached=False) if target.callee.kind == "workflow":
            code = awaited(invocation(writer, target, "start"))
        case _:
            code = awaited(f"in_background({awaitable(writer, target)})")
    writer.bind(statement.bindings, code, t.ANY, acts=True)


def send(writer: FunctionWriter, statement: ir.SendSignal) -> None:
    spell, is_client = writer.spell, writer.signature.kind == "operation"
    match to := statement.to:
        case ir.Address() if is_client:
            run_id = spell(to.run_id) if to.run_id else "None"
            target = [_request(writer), spell(to.workflow_id), run_id]
        case ir.Address():
            run = [f"run_id={spell(to.run_id)}"] if to.run_id else []
            target = [call("workflow_with_id", spell(to.workflow_id), *run)]
        case ir.Promised():
            target = [spell(to.promise)]
        case None:
            target = ["parent_workflow()"]
    way: Way = "send" if is_client else "signal"
    wrapper = writer.calls.wrapper(statement.signal, way, writer.signature.package)
    arguments = spell.arguments(statement.signal, statement.arguments)
    writer.line(f"await {call(wrapper, *target, *arguments)}")
