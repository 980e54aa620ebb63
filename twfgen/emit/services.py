"""`services.py`: Nexus contracts, and the handlers that serve them."""

from collections.abc import Collection, Sequence

from twfgen.analysis.design import Package
from twfgen.analysis.sharing import Sharing
from twfgen.analysis.types import EMPTY_IF_NULL
from twfgen.emit import literals, source
from twfgen.emit.calls import Calls, default_keywords
from twfgen.emit.code import Code, call, coerced, has_bytes_inside, without_null
from twfgen.emit.function import INDENT, documentation, function, suite
from twfgen.emit.imports import Origin
from twfgen.emit.literals import string
from twfgen.emit.names import Names, Namespace
from twfgen.emit.options import option_keywords
from twfgen.emit.statements import StatementWriter
from twfgen.parser import syntax as s


class _OperationWriter(StatementWriter):
    """Writes a sync operation's body, which acts as a client."""

    request = ""

    def statement(self, statement: s.Statement) -> None:
        if isinstance(statement, s.Await):
            self._start(statement)
        elif isinstance(statement, s.Send):
            self._send(statement)
        else:
            super().statement(statement)

    def end(self, statement: s.Close | s.Return) -> None:
        if isinstance(statement, s.Close) and statement.kind == "fail":
            self.line(f"raise operation_failure({self.failure(statement)})")
        else:
            super().end(statement)

    def result(self, routine: s.Routine, values: Sequence[s.Expression]) -> str:
        text, wanted = super().result(routine, values), self.program.results[routine]
        if not has_bytes_inside(self.program, wanted):
            return text
        name = self.locals.fresh("result")
        self.line(f"{name}: {self.names.annotation(wanted)} = for_payload({text})")
        return name

    def _request(self) -> str:
        self.request = self.request or self.locals.fresh("request")
        return self.request

    def _start(self, statement: s.Await) -> None:
        target, expressions = statement.target, self.expressions
        assert isinstance(target, s.Call)
        site = self.design.calls[target]
        wrapper = self.calls.wrapper(
            site.callee,
            "request_detached" if target.detached else "request",
            self.package,
        )
        arguments = expressions.arguments(
            site.arguments, self.names.declared(site.callee)
        )
        keywords = option_keywords(
            site.options, "client", lambda template: expressions.template(template).text
        )
        arguments += (f"{key}={value}" for key, value in keywords.items())
        started = f"await {call(wrapper, self._request(), *arguments).text}"
        if not self.bind(
            statement.bindings, started, self.program.results[site.callee]
        ):
            self.line(started)

    def _send(self, send: s.Send) -> None:
        site, expressions = self.design.sends[send], self.expressions
        assert isinstance(send.address, s.Expression)
        address = [expressions.text(send.address).text]
        address.append(expressions.text(send.run_id).text if send.run_id else "None")
        wrapper = self.calls.wrapper(site.signal, "send", self.package, site.workflow)
        arguments = expressions.arguments(
            site.arguments, self.names.declared(site.signal)
        )
        self.line(f"await {call(wrapper, self._request(), *address, *arguments).text}")


def services_module(
    names: Names, calls: Calls, package: Package, implemented: Collection[s.Definition]
) -> str:
    classes = []
    for service in package.services:
        classes.append(_contract(names, service))
        if service in implemented:
            classes.append(_handler_class(names, calls, service))
    summary = ["Nexus services: each contract, and the handler that serves it."]
    body = "\n\n\n".join("\n".join(lines) for lines in classes)
    wire = {"for_payload": Origin(names.module(None, "_wire"), "for_payload")}
    return source.module(names, summary, body, calls.origins(package) | wire)


def _contract(names: Names, service: s.Service) -> list[str]:
    program, lines = names.program, []
    for each in service.operations:
        kinds = map(names.annotation, (program.inputs[each], program.results[each]))
        declared = f"{names.of(each)}: nexusrpc.Operation[{', '.join(kinds)}]"
        lines.append(f"{declared} = nexusrpc.Operation(name={string(each.name)})")
    docs = documentation(service.notes)
    return [
        f"@nexusrpc.service(name={string(service.name)})",
        f"class {names.class_of(service)}:",
        *([literals.docstring(docs, INDENT), ""] if docs else []),
        *suite(lines),
    ]


def _handler_class(names: Names, calls: Calls, service: s.Service) -> list[str]:
    lines = []
    for operation in service.operations:
        lines += [*_operation(names, calls, operation), ""]
    return [
        f"@service_handler(service={names.class_of(service)})",
        f"class {names.handler_class(service)}:",
        *suite(lines),
    ]


def _operation(names: Names, calls: Calls, operation: s.Operation) -> list[str]:
    program = names.program
    parameter, lines = _unpacked(names, operation)
    result = names.annotation(program.results[operation])
    if workflow := program.design.backing.get(operation):
        decorator, context = (
            "nexus.workflow_run_operation",
            "nexus.WorkflowRunOperationContext",
        )
        result = f"nexus.WorkflowHandle[{result}]"
        lines.append(_start_backing(names, calls, operation, workflow))
    else:
        decorator, context = "sync_operation", "StartOperationContext"
        sharing = Sharing(program, [operation.body])
        writer = _OperationWriter(names, calls, operation, sharing, {})
        body = writer.body(operation.body)
        if writer.request:
            lines.append(f"{writer.request} = OperationRequest(ctx.request_id)")
        lines += body
    start = f"async def {names.of(operation)}"
    header = f"{start}(self, ctx: {context}, {parameter}) -> {result}:"
    return [
        f"@{decorator}(name={string(operation.name)})",
        *function(header, lines, documentation(operation.notes)),
    ]


def _unpacked(names: Names, operation: s.Operation) -> tuple[str, list[str]]:
    """The one input as a parameter, and the lines that check it and take it apart."""
    program = names.program
    whole = program.inputs[operation]
    pairs = list(
        zip(names.parameters(operation), names.declared(operation), strict=True)
    )
    if not pairs:
        return "_input: None", []
    if len(pairs) == 1:
        name, parameter = pairs[0]
        return f"{name}: {names.annotation(whole)}", _if_null(names, name, parameter)
    record, lines = Namespace(names.parameters(operation)).claim("given"), []
    for name, parameter in pairs:
        field = Code(f"{record}.{names.field(whole.name, parameter.name)}")
        wanted = program.types[parameter]
        value = coerced(names, field, wanted.or_null(), wanted, parameter.name).text
        if default := names.default(parameter):
            value = f"{default} if {field.text} is None else {field.text}"
        is_used = (
            operation in program.design.backing or program.variables[parameter].is_read
        )
        lines += [f"{name} = {value}"] * is_used
    lines.insert(0, f'need({record}, "the input")')
    return f"{record}: {names.annotation(whole)}", lines


def _if_null(names: Names, name: str, parameter: s.Parameter) -> list[str]:
    """The SDK passes a null input on, whatever its type."""
    wanted = names.program.types[parameter]
    shape = names.program.shape(wanted)
    if default := names.default(parameter):
        return [f"{name} = {default} if {name} is None else {name}"]
    if wanted.null or shape.kind == "any":
        return []
    present = without_null(Code(name), shape, parameter.name).text
    return [f"{name} = {present}" if shape.kind in EMPTY_IF_NULL else present]


def _start_backing(
    names: Names, calls: Calls, operation: s.Operation, workflow: s.Workflow
) -> str:
    package_of = names.program.design.package_of
    ids = calls.alias("ids", package_of[workflow], package_of[operation])
    types = (names.program.types[each] for each in names.declared(operation))
    arguments = (
        f"for_payload({name})" if has_bytes_inside(names.program, type_) else name
        for name, type_ in zip(names.parameters(operation), types, strict=True)
    )
    keywords = {
        "args": f"[{', '.join(arguments)}]",
        "id": f"{string(f'{workflow.name}-')} + ctx.request_id",
        **default_keywords(names, workflow, "client", ids),
    }
    listed = (f"{key}={value}" for key, value in keywords.items())
    return f"return await {call('ctx.start_workflow', string(workflow.name), *listed).text}"
