"""`services.py`: Nexus contracts, and the handlers that serve them."""

from twfgen import ir
from twfgen.emit.literals import call, keywords, list_of, string
from twfgen.emit.output import OutputFile
from twfgen.emit.python.bodies import statements
from twfgen.emit.python.bodies.endings import has_bytes_inside
from twfgen.emit.python.bodies.function import FunctionWriter
from twfgen.emit.python.calls import Calls, default_keywords
from twfgen.emit.python.expressions import Speller
from twfgen.emit.python.lines import docstring_in, documentation, header_of, method_body
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import NameSupply


def services_module(calls: Calls, package: ir.PackageDef) -> OutputFile:
    names = calls.names
    services = [
        {
            "name": string(service.name),
            "contract": names.class_of(service),
            "docstring": docstring_in(documentation(service.comments), 1),
            "handler": service.is_in_python and names.handler_class(service),
            "operations": [_operation(calls, service, e) for e in service.operations],
        }
        for service in package.services
    ]
    module = PythonModule(names, calls.origins[package.name])
    summary = ["Nexus services: each contract, and the handler that serves it."]
    return module.file(summary, module.render("services.py.j2", services=services))


def _operation(
    calls: Calls, service: ir.ServiceDef, operation: ir.OperationDef
) -> dict[str, object]:
    names, signature = calls.names, operation.signature
    parameter, lines = _unpacked(calls, operation)
    if service.is_in_python and operation.backing:
        lines.append(_start_backing(calls, signature, operation.backing))
    elif service.is_in_python and operation.scope:
        writer = FunctionWriter(calls, signature, operation.scope, statements.write)
        body = writer.written()
        if writer.request:
            lines.append(f"{writer.request} = OperationRequest(ctx.request_id)")
        lines += body
    return header_of(names, signature) | {
        "parameter": parameter,
        "input": names.annotation(signature.input),
        "is_backed": operation.backing is not None,
        "body": method_body(lines, documentation(signature.comments)),
    }


def _unpacked(calls: Calls, operation: ir.OperationDef) -> tuple[str, list[str]]:
    """The name of the one input, and the lines that check it and take it apart."""
    given = calls.names.parameters(operation.signature)
    whole = (
        NameSupply(given).claim("given") if given[1:] else next(iter(given), "_input")
    )
    spell = Speller(calls.names, str, calls.late)
    spell.received = {None: whole}
    lines = [f'need({whole}, "the input")'] if given[1:] else []
    variables = calls.names.parameter_variables(operation.signature).items()
    for (var, name), value in zip(variables, operation.arguments, strict=True):
        if name == whole and isinstance(value, ir.Check):
            lines.append(spell(value))
        elif not isinstance(value, ir.Received):
            is_used = name == whole or operation.backing or var.is_read
            lines += [f"{name} = {spell(value)}"] if is_used else []
    return whole, lines


def _start_backing(
    calls: Calls, operation: ir.Signature, workflow: ir.Signature
) -> str:
    names, ids = calls.names, calls.alias("ids", workflow.package, operation.package)
    arguments = [*names.parameters(operation)]
    for position, each in enumerate(operation.parameters):
        if has_bytes_inside(names.system, each.type):
            arguments[position] = call(names.use("for_payload"), arguments[position])
    options = {
        "args": list_of(arguments),
        "id": f"{string(f'{workflow.name}-')} + ctx.request_id",
    }
    options |= default_keywords(names, workflow, "client", ids)
    return call(
        "return await ctx.start_workflow", string(workflow.name), *keywords(options)
    )
