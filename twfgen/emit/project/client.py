"""client.py: a typed starter and a typed run for each workflow."""

from collections.abc import Iterator
from typing import Any

from twfgen import ir
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import keywords, list_of, string
from twfgen.emit.output import OutputFile
from twfgen.emit.placement import Hosts
from twfgen.emit.python.calls import default_keywords
from twfgen.emit.python.lines import docstring_in, header_of
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, NameSupply, snake

_MEMBERS_OF_RUN = ("handle", "id", "result")


def client_modules(names: Names, hosts: Hosts) -> Iterator[tuple[str, OutputFile]]:
    """The project's top always has one, for `connect`."""
    by_package: dict[str | None, list[dict[str, Any]]] = {None: []}
    for each in hosts.commands:
        workflow = _workflow(names, hosts, each)
        by_package.setdefault(each.package or None, []).append(workflow)
    for package, workflows in by_package.items():
        starters = [each["starter"] for each in workflows]
        ids = {"ids": ImportSource(names.module(package, "_ids"))}
        module = PythonModule(names, ids, {*starters, *(e["run"] for e in workflows)})
        connect = "" if package else _connect(module, hosts, starters)
        body = module.render("client.py.j2", connect=connect, workflows=workflows)
        summary = ["Typed starters and runs, for code outside workflows."]
        if starters:
            summary += [
                "",
                f"`await {starters[0]}(...).start(client)` gives a run, with a method for each",
                "message. There are also `execute`, `find`, `with_start` and `schedule`.",
            ]
        yield names.module(package, "client"), module.file(summary, body)


def _connect(module: PythonModule, hosts: Hosts, starters: list[str]) -> str:
    return module.render(
        "connect.py.j2",
        name=module.names.free("connect", starters),
        client=module.use("Client"),
        connect_client=module.use("connect_client"),
        converter=module.data_converter(),
        namespaces=", ".join(map(string, hosts.namespaces)),
    )


def _workflow(names: Names, hosts: Hosts, workflow: ir.Signature) -> dict[str, Any]:
    handlers, methods = hosts.workflows[workflow.key].handlers, NameSupply()
    return header_of(names, workflow, is_method=False) | {
        "starter": names.of(workflow),
        "run": names.free(f"{names.class_of(workflow)}Run"),
        "options": _start_options(names, hosts, workflow),
        "messages": [_message(names, methods, each.signature) for each in handlers],
    }


def _message(names: Names, methods: NameSupply, sent: ir.Signature) -> dict[str, Any]:
    method, description = snake(sent.name), str(sent.options.get("description", ""))
    result = [] if sent.kind == "signal" else [names.annotation(sent.result)]
    has_words = any(map(str.isalnum, description))
    return header_of(names, sent) | {
        "method": methods.claim(f"{method}_" if method in _MEMBERS_OF_RUN else method),
        "arguments": ", ".join([string(sent.name), *result, *names.parameters(sent)]),
        "docstring": docstring_in([description] if has_words else [], 2),
    }


def _start_options(names: Names, hosts: Hosts, workflow: ir.Signature) -> list[str]:
    _, queue, is_certain = hosts.destination(workflow)
    options = {"id": "", "task_queue": string(queue) if queue and is_certain else ""}
    options |= default_keywords(names, workflow, "client")
    queues = dict.fromkeys(string(each.task_queue) for each in hosts.of(workflow))
    if queues and not options["task_queue"]:
        options["hosts"] = list_of(queues)
    return keywords(options)
