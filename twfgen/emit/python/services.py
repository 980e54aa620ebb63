"""`services.py`: Nexus contracts, and the handlers that serve them."""

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import string
from twfgen.emit.output import OutputFile
from twfgen.emit.python import statements
from twfgen.emit.python.calls import Calls, default_keywords
from twfgen.emit.python.endings import has_bytes_inside
from twfgen.emit.python.expressions import Code, Speller, call
from twfgen.emit.python.function import FunctionWriter
from twfgen.emit.python.lines import docstring_in, documentation, method_body
from twfgen.emit.python.names import NameSupply


def services_module(calls: Calls, package: ir.PackageDef) -> OutputFile:
    names = calls.names
    services = [
        {
            "name": string(service.name),
            "contract": names.class_of(service),
            "docstring": docstring_in(documentation(service.comments), 1),
            "handler": service.is_in_python and names.handler_class(service),
            "operations": [
                _operation(calls, each, service.is_in_python)
                for each in service.operations
            ],
        }
        for service in package.services
    ]
    text = source.render(names.settings, "services.py.j2", services=services)
    summary = ["Nexus services: each contract, and the handler that serves it."]
    wire = {
        "for_payload": ImportSource(names.module(None, "_wire_format"), "for_payload")
    }
    return source.python_file(names, summary, text, calls.origins(package.name) | wire)


def _operation(
    calls: Calls, operation: ir.OperationDef, has_body: bool
) -> dict[str, object]:
    names, signature = calls.names, operation.signature
    parameter, lines = _unpacked(calls, operation)
    if has_body and operation.backing:
        lines.append(_start_backing(calls, signature, operation.backing))
    elif has_body and operation.scope:
        writer = FunctionWriter(calls, signature, operation.scope, statements.write)
        body = writer.lines()
        lines += [f"{writer.request} = OperationRequest(ctx.request_id)"] * bool(
            writer.request
        )
        lines += body
    return {
        "name": string(signature.name),
        "method": names.of(signature),
        "parameter": parameter,
        "input": names.annotation(signature.input),
        "result": names.annotation(signature.result),
        "is_backed": operation.backing is not None,
        "body": method_body(lines, documentation(signature.comments)),
    }


def _unpacked(calls: Calls, operation: ir.OperationDef) -> tuple[str, list[str]]:
    """The name of the one input, and the lines that check it and take it apart."""
    given = calls.names.parameters(operation.signature)
    whole = (
        NameSupply(given).claim("given")
        if given[1:]
        else given[0] if given else "_input"
    )
    spell = Speller(calls.names, str, calls.late)
    spell.received = {None: Code(whole)}
    lines = [f'need({whole}, "the input")'] if given[1:] else []
    parameters = operation.signature.parameters
    for name, parameter, value in zip(
        given, parameters, operation.arguments, strict=True
    ):
        if name == whole and isinstance(value, ir.Check):
            lines.append(spell(value))
        elif not isinstance(value, ir.Received):
            is_used = name == whole or operation.backing or parameter.var.is_read
            lines += [f"{name} = {spell(value)}"] if is_used else []
    return whole, lines


def _start_backing(
    calls: Calls, operation: ir.Signature, workflow: ir.Signature
) -> str:
    names, ids = calls.names, calls.alias("ids", workflow.package, operation.package)
    arguments = (
        f"for_payload({name})" if has_bytes_inside(names.system, each.type) else name
        for name, each in zip(
            names.parameters(operation), operation.parameters, strict=True
        )
    )
    keywords = {
        "args": f"[{', '.join(arguments)}]",
        "id": f"{string(f'{workflow.name}-')} + ctx.request_id",
        **default_keywords(names, workflow, "client", ids),
    }
    listed = (f"{key}={value}" for key, value in keywords.items())
    return f"return await {call('ctx.start_workflow', string(workflow.name), *listed).text}"
