"""A page for each workflow, and one for the project's topology."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.docs import diagrams, runbooks
from twfgen.emit.docs.declarations import DeclaredTypes
from twfgen.emit.docs.markup import code, prose, prose_in_a_cell, table
from twfgen.emit.docs.topology import topology_chart
from twfgen.emit.docs.values import option_text
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import Hosts, attributes_set_in
from twfgen.emit.python.calls import has_close_timeout
from twfgen.emit.python.lines import documentation
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import LiveVersion, ReleaseFacts

Row = list[str]
"""The cells of a table's row, as Markdown."""

_TOPOLOGY = "topology.md"


def page_files(names: Names, hosts: Hosts, releases: ReleaseFacts) -> Files:
    pages, texts = _Pages(names, hosts), {}
    for workflow in names.system.workflows:
        versions = releases.live_versions.get(workflow.signature.key, ())
        texts[pages.paths[workflow.signature]] = pages.workflow(workflow, versions)
    texts[_TOPOLOGY] = pages.topology()
    notice = f"<!-- {source.DO_NOT_EDIT} -->\n\n"
    return {
        f"{names.settings.docs_dir}/{path}": OutputFile(notice + text)
        for path, text in texts.items()
    }


def _timeouts(options: ir.Options) -> str:
    return ", ".join(
        f"{key.removesuffix('_timeout').replace('_', ' ')} {option_text(value)}"
        for key, value in options.items()
        if key.endswith("_timeout")
    )


def _retries(kind: str, options: ir.Options, persists: bool) -> str:
    policy = options.get("retry_policy")
    if kind == "operation":
        return "by the server"
    if not isinstance(policy, Mapping):
        return "unlimited" if kind == "activity" else "none"
    attempts = policy.get("maximum_attempts")
    if attempts == 1:
        return "unlimited" if persists else "none"
    parts = [
        f"{attempts} attempts" if attempts else "unlimited",
        f"after {option_text(policy.get('initial_interval', timedelta(seconds=1)))}",
        f"×{float(option_text(policy.get('backoff_coefficient', 2))):g}",
    ]
    if "maximum_interval" in policy:
        parts.append(f"up to {option_text(policy['maximum_interval'])}")
    if final := policy.get("non_retryable_error_types"):
        parts.append(f"never for {code(option_text(final))}")
    if persists and attempts:
        parts.append("then unlimited")
    return ", ".join(parts)


def _parameters(routine: ir.Signature) -> str:
    return ", ".join(code(f"{each.name}: {each.type}") for each in routine.parameters)


def _result(routine: ir.Signature) -> str:
    return "" if routine.result.kind == "null" else code(str(routine.result))


def _message_row(handler: ir.HandlerDef) -> Row:
    message = handler.signature
    description = message.options.get("description") or " ".join(message.comments.above)
    checks = ir.find(ir.Raise, *filter(None, [handler.validator]))
    return [
        "serial " * handler.is_serial + message.kind,
        code(message.name),
        _parameters(message),
        _result(message),
        ", ".join(code(each.origin.text.removeprefix("raise ")) for each in checks),
        prose_in_a_cell(option_text(description)),
    ]


def _schedule_row(schedule: ir.ScheduleDef) -> Row:
    when = f"{code(schedule.cron)} in {prose_in_a_cell(schedule.zone or 'UTC')}"
    return ["Schedule", f"{code(schedule.name)}, at {when}"]


class _Pages:
    def __init__(self, names: Names, hosts: Hosts) -> None:
        self._names, self._hosts, self._settings = names, hosts, names.settings
        self._types = DeclaredTypes(names.system.types)
        workflows = (each.signature for each in names.system.workflows)
        self.paths = {each: self._path(each) for each in workflows}

    def _path(self, workflow: ir.Signature) -> str:
        module = self._names.module(workflow.package, self._names.of(workflow))
        path = module.removeprefix(f"{self._settings.package}.").replace(".", "/")
        return f"{path}_.md" if f"{path}.md" == _TOPOLOGY else f"{path}.md"

    def _link(self, definition: ir.Signature, start: str) -> str:
        if definition not in self.paths:
            return code(definition.name)
        up = "../" * start.count("/")
        return f"[{code(definition.name)}]({up}{self.paths[definition]})"

    def workflow(
        self, workflow: ir.WorkflowDef, versions: Sequence[LiveVersion]
    ) -> str:
        signature, hosts = workflow.signature, self._hosts
        scopes = list(ir.scopes_of(workflow))
        waits = [e for e in ir.walk(*scopes) if isinstance(e, diagrams.Waiting)]
        attributes = sorted(attributes_set_in(scopes))
        return source.render(
            self._settings,
            "docs/workflow.md.j2",
            table=table,
            name=prose(signature.name),
            comments="\n".join(map(prose, documentation(signature.comments))).strip(),
            facts=[*self._facts(signature), *self._uses(workflow, attributes)],
            types=self._types.met_by(workflow),
            flow=diagrams.workflow_flow(workflow),
            handlers=[
                {
                    "kind": each.signature.kind,
                    "name": code(each.signature.name),
                    "flow": diagrams.handler_flow(each),
                }
                for each in filter(diagrams.is_worth_drawing, workflow.handlers)
            ],
            messages=[*map(_message_row, workflow.handlers)],
            calls=[row for each in waits for row in self._call_rows(each, signature)],
            timers=[
                [code(each.origin.text.removesuffix(":"))]
                for each in waits
                if isinstance(each.target, ir.Sleep)
            ],
            versions=[
                [str(number), ", ".join(map(str, releases)) or "none yet", code(query)]
                for number, releases, query in versions
            ],
            runbook=runbooks.runbook(self._names, hosts, workflow, attributes),
            rollouts=runbooks.rollouts(self._names, hosts.of(signature)),
        )

    def _facts(self, workflow: ir.Signature) -> Iterator[Row]:
        yield ["Parameters", _parameters(workflow) or "none"]
        yield ["Result", _result(workflow) or "none"]
        scheme = workflow.id_scheme
        yield ["Workflow ID", code(scheme.text) if scheme else "new for each start"]
        for host in self._hosts.of(workflow):
            namespace = code(host.namespace or "default")
            place = f"queue {code(host.task_queue)} in namespace {namespace}"
            yield ["Worker", f"{code(host.name)}, on {place}"]
        for key, value in workflow.options.items():
            yield [code(key), code(option_text(value))]

    def _uses(self, workflow: ir.WorkflowDef, attributes: list[str]) -> Iterator[Row]:
        """What its directives say, and what it needs of the worker and the server."""
        yield from map(_schedule_row, self._hosts.schedules_of(workflow.signature))
        yield from (["Invariant", code(e.origin.text)] for e in workflow.invariants)
        configured = ir.find(ir.Configure, *ir.scopes_of(workflow))
        configs = sorted({name for each in configured for name in each.names})
        for title, names in (("Config", configs), ("Search attributes", attributes)):
            if names:
                yield [title, ", ".join(map(code, names))]

    def _call_rows(self, wait: diagrams.Waiting, caller: ir.Signature) -> Iterator[Row]:
        if isinstance(call := wait.target, ir.Invocation):
            kind = "detached " * call.is_detached + "local " * call.is_local
            kind += "external " * call.callee.is_external + diagrams.kind_of(call)
            catch = wait.catch if isinstance(wait, ir.Wait) else None
            yield [
                kind,
                *self._call(call, caller),
                code(diagrams.caught(catch)) if catch else "",
            ]
            for undo in call.compensations:
                kind = "finally" if undo.is_finally else "compensation"
                yield [kind, *self._call(undo, caller), ""]

    def _call(self, call: ir.Invocation, caller: ir.Signature) -> Row:
        callee, options = call.callee, {**call.callee.options, **call.options}
        if callee.kind == "activity" and not has_close_timeout(options):
            options["start_to_close_timeout"] = self._settings.activity_timeout
        name = self._link(callee, self.paths[caller])
        if call.endpoint:
            operation = code(f"{callee.owner}.{callee.name}")
            name = f"{operation} at {code(option_text(call.endpoint))}"
        return [
            name,
            code(option_text(options.get("task_queue", ""))),
            _timeouts(options),
            _retries(callee.kind, options, call.persists),
            ", ".join(code(each.callee.name) for each in call.compensations),
        ]

    def topology(self) -> str:
        system = self._names.system
        return source.render(
            self._settings,
            "docs/topology.md.j2",
            table=table,
            chart=topology_chart(system, self._hosts),
            workers=[self._worker_row(each) for each in system.workers],
            endpoints=[
                [code(each.name), code(each.namespace), code(each.task_queue)]
                for each in system.endpoints
            ],
            namespaces=[code(each) for each in self._hosts.namespaces],
            search_attributes=list(system.search_attributes),
            workflows=[
                [
                    self._link(workflow, _TOPOLOGY),
                    code(workflow.package),
                    ", ".join(code(each.name) for each in self._hosts.of(workflow)),
                ]
                for workflow in self.paths
            ],
            rollouts=runbooks.rollouts(self._names, system.workers),
        )

    def _worker_row(self, worker: ir.WorkerDef) -> Row:
        command = runbooks.worker_command(self._names, worker)
        return [
            code(worker.name),
            code(worker.namespace or "default"),
            code(worker.task_queue),
            code(option_text(worker.options)),
            code(command) if worker.is_in_python else "another SDK's",
        ]
