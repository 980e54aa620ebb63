"""client.py: a typed starter and a typed run for each workflow."""

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.aliases import Aliases
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import string
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import Hosts, namespaces_of
from twfgen.emit.python.calls import default_keywords
from twfgen.emit.python.lines import docstring_in
from twfgen.emit.python.names import Names, NameSupply, snake

_MEMBERS_OF_RUN = ("handle", "id", "result")


def client_files(names: Names, hosts: Hosts) -> Files:
    """The project's top always has one, for `connect`."""
    startable: dict[str | None, list[ir.WorkflowDef]] = {None: []}
    for each in names.system.workflows:
        if not each.is_internal:
            startable.setdefault(each.signature.package or None, []).append(each)
    return {
        names.path(names.module(package, "client")): _client_module(
            names, hosts, package, workflows
        )
        for package, workflows in startable.items()
    }


def _client_module(
    names: Names, hosts: Hosts, package: str | None, workflows: list[ir.WorkflowDef]
) -> OutputFile:
    functions = [names.of(each.signature) for each in workflows]
    runs = [_run_class(names, each.signature) for each in workflows]
    aliases = Aliases(names, {*functions, *runs})
    aliases.origins["ids"] = ImportSource(names.module(package, "_ids"))
    body = source.render(
        names.settings,
        "client.py.j2",
        connect="" if package else _connect(names, aliases, functions),
        Run=aliases.own("_starting", "Run"),
        Start=aliases.own("_starting", "Start"),
        workflows=[_workflow(names, hosts, each) for each in workflows],
    )
    summary = ["Typed starters and runs, for code outside workflows."]
    if functions:
        summary += [
            "",
            f"`await {functions[0]}(...).start(client)` gives a run, with a method for each",
            "message. There are also `execute`, `find`, `with_start` and `schedule`.",
        ]
    return source.python_file(names, summary, body, aliases.origins)


def _connect(names: Names, aliases: Aliases, taken: list[str]) -> str:
    name = "connect"
    while name in taken:
        name += "_"
    return source.render(
        names.settings,
        "connect.py.j2",
        name=name,
        package=names.settings.package,
        client=aliases.name("temporalio.client", "Client"),
        connect_client=aliases.own("_connecting", "connect_client"),
        converter=aliases.data_converter(),
        namespaces=", ".join(map(string, namespaces_of(names.system))),
    ).rstrip()


def _run_class(names: Names, workflow: ir.Signature) -> str:
    name = f"{names.class_of(workflow)}Run"
    while name in names.classes:
        name += "_"
    return name


def _workflow(
    names: Names, hosts: Hosts, workflow: ir.WorkflowDef
) -> dict[str, object]:
    signature, methods = workflow.signature, NameSupply()
    return {
        "name": string(signature.name),
        "starter": names.of(signature),
        "run": _run_class(names, signature),
        "parameters": ", ".join(names.signature(signature)),
        "arguments": ", ".join(names.parameters(signature)),
        "result": names.annotation(signature.result),
        "options": _start_options(names, hosts, signature),
        "messages": [_message(names, methods, e.signature) for e in workflow.handlers],
    }


def _message(
    names: Names, methods: NameSupply, handler: ir.Signature
) -> dict[str, str]:
    method, is_signal = snake(handler.name), handler.kind == "signal"
    result = "None" if is_signal else names.annotation(handler.result)
    arguments = [string(handler.name)] + ([] if is_signal else [result])
    description = str(handler.options.get("description", ""))
    has_words = any(map(str.isalnum, description))
    return {
        "kind": handler.kind,
        "method": methods.claim(f"{method}_" if method in _MEMBERS_OF_RUN else method),
        "parameters": ", ".join(["self", *names.signature(handler)]),
        "arguments": ", ".join([*arguments, *names.parameters(handler)]),
        "result": result,
        "docstring": docstring_in([description] if has_words else [], 2),
    }


def _start_options(names: Names, hosts: Hosts, workflow: ir.Signature) -> list[str]:
    defaults = default_keywords(names, workflow, "client")
    keywords = {"id": defaults["id"]} if "id" in defaults else {}
    destination = hosts.destination(workflow)
    if destination.is_certain and destination.task_queue:
        keywords["task_queue"] = string(destination.task_queue)
    keywords |= defaults
    if "task_queue" not in keywords and hosts.of(workflow):
        queues = dict.fromkeys(string(each.task_queue) for each in hosts.of(workflow))
        keywords["hosts"] = f"[{', '.join(queues)}]"
    return [f"{key}={value}" for key, value in keywords.items()]
