"""A workflow's module."""

from collections.abc import Sequence

from twfgen.analysis.vague import names_written
from twfgen.emit import literals, source
from twfgen.emit.calls import Calls
from twfgen.emit.code import Code
from twfgen.emit.concurrency import WorkflowWriter
from twfgen.emit.dispatch import Dispatch
from twfgen.emit.function import INDENT, documentation, function, indented, suite
from twfgen.emit.imports import RUNTIME, bare_names
from twfgen.emit.literals import string
from twfgen.emit.members import Members
from twfgen.emit.names import Names
from twfgen.emit.options import option_keywords
from twfgen.emit.release_facts import Arm
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_MAY_FAIL = {
    "await",
    "helpers",
    *RUNTIME["_values"].split(),
    *RUNTIME["_dynamic"].split(),
}

_LATE_BINDING_IS_SAFE = [
    "# A branch never outlives the pass of the loop that defines it.",
    "# ruff: noqa: B023",
]


def workflow_module(
    names: Names, calls: Calls, workflow: s.Workflow, arms: Sequence[Arm] = ()
) -> str:
    members = Members(names, workflow)
    dispatch = Dispatch(names, workflow.name, names.class_of(workflow), arms)
    body = _body(members, calls)
    handlers = {h: _handler_body(members, calls, h) for h in workflow.handlers}
    methods = [_handler(members, handler, lines) for handler, lines in handlers.items()]
    decorators = {
        f"{h.kind} {h.name}": m[0] for h, m in zip(handlers, methods, strict=True)
    }
    methods += _run(members, body)
    lines = dispatch.heading()
    if members.closes_over_a_loop:
        lines[:0] = _LATE_BINDING_IS_SAFE
    if docs := documentation(workflow.notes):
        lines += [literals.docstring(docs, INDENT), ""]
    for method in filter(None, [_initialiser(members, calls, dispatch), *methods]):
        lines += [*indented(method), ""]
    lines += dispatch.lines(members.state, decorators)
    package = names.program.design.package_of[workflow]
    return source.module(
        names,
        [f"The {workflow.name} workflow."],
        "\n".join(lines),
        calls.origins(package) | dispatch.origins,
        sandboxed=True,
    )


def method_header(names: Names, routine: s.Routine, start: str) -> str:
    result = names.annotation(names.program.results[routine])
    return f"{start}({', '.join(['self', *names.signature(routine)])}) -> {result}:"


def _body(members: Members, calls: Calls) -> list[str]:
    opening = set(members.lifecycle.opening)
    rest = [each for each in members.workflow.body if each not in opening]
    return WorkflowWriter(members, calls, members.workflow).body(rest)


def _run(members: Members, body: list[str]) -> list[list[str]]:
    names, workflow, used = members.names, members.workflow, members.used
    helpers = []
    if "ending" in used:
        helpers = [function(method_header(names, workflow, "async def _body"), body)]
        arguments = ", ".join(names.parameters(workflow))
        body = [f"return await {used['ending']}.run(self._body({arguments}))"]
    if "compensations" in used:
        body = [f"async with {used['compensations']}:", *suite(body)]
    run = function(method_header(names, workflow, "async def run"), body)
    return [["@workflow.run", "@checked", *run], *helpers]


def _handler_body(members: Members, calls: Calls, handler: s.Handler) -> list[str]:
    lines = WorkflowWriter(members, calls, handler).body(handler.body)
    if queue := members.queues.get(handler):
        names = members.names
        parameters = names.parameters(handler)
        arrival = (
            literals.tuple_of(parameters) if parameters[1:] else "".join(parameters)
        )
        types = [names.program.types[each] for each in names.declared(handler)]
        written = names_written(handler.body)
        is_changed = any(each.name in written for each in names.declared(handler))
        if is_changed and any(map(members.sharing.needs_copy, types)):
            arrival = f"deepcopy({arrival})"
        ends_early = any(
            isinstance(e, (s.Return, s.Close)) for e in statements(handler.body)
        )
        is_void = names.program.results[handler].kind == "null"
        if (
            is_void
            and handler in names.program.falls_through
            and not (ends_early or is_changed)
        ):
            lines.append(f"{queue}.add({arrival or None})")
        else:
            lines = [f"with {queue}.added_after({arrival or None}):", *suite(lines)]
    if handler in members.lifecycle.held:
        lines.insert(0, members.hold(handler))
    return lines


def _handler(members: Members, handler: s.Handler, lines: list[str]) -> list[str]:
    names = members.names
    is_undone = handler.kind == "signal" and members.lifecycle.compensates
    if is_undone and bare_names("\n".join(lines)) & _MAY_FAIL:
        guard = f"with {members.support('ending')}.failing_through_the_body():"
        lines = [guard, *suite(lines)]
    options = names.program.design.options[handler]
    keywords = {"name": string(handler.name)}
    keywords |= option_keywords(options, "handler", lambda each: string(each.text))
    listed = ", ".join(f"{key}={value}" for key, value in keywords.items())
    decorators = [f"@workflow.{handler.kind}({listed})"]
    decorators.append("@checked_signal" if handler.kind == "signal" else "@checked")
    if handler in members.waited_for:
        decorators.append("@waited_for")
    start = f"{'async def' if handler in members.asynchronous else 'def'} {names.of(handler)}"
    header = method_header(names, handler, start)
    return [*decorators, *function(header, lines, documentation(handler.notes))]


def _initialiser(members: Members, calls: Calls, dispatch: Dispatch) -> list[str]:
    names, workflow = members.names, members.workflow
    writer = WorkflowWriter(members, calls, workflow)
    writer.declares_state = True
    for variable in members.lifecycle.state:
        if variable.parameter or variable.read_unassigned:
            value, type_ = writer.initial_value(variable), writer.types[variable]
            given = variable.parameter
            is_exact = given is not None and writer.types[given] == type_
            writer.set_variable(variable, Code(value), type_, is_exact)
    writer.block(members.lifecycle.opening)
    handed = (each for names in members.lifecycle.left_set.values() for each in names)
    for condition in dict.fromkeys(handed):
        with writer.under(f"if was_left_set({string(condition.name)}):"):
            writer.line(f"{writer.variable(condition)} = True")
    lines = writer.finished() + _support(members)
    takes_arguments = any(variable.parameter for variable in writer.frame.used)
    if not takes_arguments:
        lines[:0] = dispatch.opening()
    if not any(line and not line.startswith("#") for line in lines):
        return []
    if not takes_arguments:
        return function("def __init__(self) -> None:", lines)
    parameters = ", ".join(["self", *names.signature(workflow)])
    header = f"def __init__({parameters}) -> None:"
    return [
        "@workflow.init",
        *dispatch.decorators(),
        "@checked",
        *function(header, lines),
    ]


def _support(members: Members) -> list[str]:
    names, used = members.names, members.used
    kinds = {h: names.annotation(members.arrival_type(h)) for h in members.queues}
    lines = [f"{queue} = Arrivals[{kinds[h]}]()" for h, queue in members.queues.items()]
    entries = (
        f"{string(h.name)}: ({q}, {kinds[h]})" for h, q in members.queues.items()
    )
    result = names.annotation(names.program.results[members.workflow])
    made = {
        "set_up": "SetUpPhase()",
        "ending": f"RunEnding[{result}]({used.get('set_up', '')})",
        "compensations": "Compensations()",
        "backlog": f"Backlog({{{', '.join(entries)}}})",
    }
    return lines + [f"{used[name]} = {made[name]}" for name in made if name in used]
