"""A page for each workflow, and one for the project's topology."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

from twfgen.analysis.design import Options
from twfgen.emit.docs.diagrams import flow, is_worth_drawing
from twfgen.emit.docs.markup import code, fenced, prose, table
from twfgen.emit.docs.runbooks import Runbook, ramp, worker_command
from twfgen.emit.docs.topology import Topology, calls_of, effective_options, steps_of
from twfgen.emit.names import Names
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import Placement, worker_deployment
from twfgen.emit.project.entry_points import command_names
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.emit.source import DO_NOT_EDIT
from twfgen.parser import syntax as s

_TOPOLOGY = "topology.md"
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))


def page_files(names: Names, releases: ReleaseFacts = NO_RELEASES) -> Files:
    pages = _Pages(names, releases)
    parts = {path: pages.workflow(each) for each, path in pages.paths.items()}
    parts[_TOPOLOGY] = pages.topology()
    return {
        f"{names.settings.docs_dir}/{path}": OutputFile(
            "\n\n".join([f"<!-- {DO_NOT_EDIT} -->", *sections]) + "\n"
        )
        for path, sections in parts.items()
    }


def _value(value: object) -> str:
    """An option's value as a design would write it."""
    if isinstance(value, timedelta):
        left, text = value // timedelta(milliseconds=1), ""
        for unit, size in _UNITS:
            count, left = divmod(left, size)
            text += f"{count}{unit}" if count else ""
        return text or "0s"
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_value(each)}" for key, each in value.items())
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, s.Template):
        return value.text
    return str(value).lower() if isinstance(value, bool) else str(value)


def _timeouts(options: Options) -> str:
    return ", ".join(
        f"{key.removesuffix('_timeout').replace('_', ' ')} {_value(value)}"
        for key, value in options.items()
        if key.endswith("_timeout")
    )


def _retries(kind: str, options: Options) -> str:
    policy = options.get("retry_policy")
    if kind == "nexus":
        return "by the server"
    if not isinstance(policy, Mapping):
        return "unlimited" if kind == "activity" else "none"
    attempts = policy.get("maximum_attempts")
    if attempts == 1:
        return "none"
    parts = [
        f"{attempts} attempts" if attempts else "unlimited",
        f"after {_value(policy.get('initial_interval', timedelta(seconds=1)))}",
        f"×{float(_value(policy.get('backoff_coefficient', 2))):g}",
    ]
    if "maximum_interval" in policy:
        parts.append(f"up to {_value(policy['maximum_interval'])}")
    if final := policy.get("non_retryable_error_types"):
        parts.append(f"never for {code(_value(final))}")
    return ", ".join(parts)


class _Pages:
    def __init__(self, names: Names, releases: ReleaseFacts) -> None:
        self.names, self.releases = names, releases
        self.program, self.design = names.program, names.program.design
        self.placement = Placement(self.design)
        self.commands = command_names(self.placement, self.design.workflows)
        self.paths = {each: self._path(each) for each in self.design.workflows}

    def _path(self, workflow: s.Workflow) -> str:
        module = self.names.module(
            self.design.package_of[workflow], self.names.of(workflow)
        )
        path = "/".join(module.split(".")[self.names.settings.package.count(".") + 1 :])
        return f"{path}_.md" if f"{path}.md" == _TOPOLOGY else f"{path}.md"

    def _link(self, definition: s.Definition, start: str) -> str:
        if not isinstance(definition, s.Workflow) or definition not in self.paths:
            return code(definition.name)
        up = "../" * start.count("/")
        return f"[{code(definition.name)}]({up}{self.paths[definition]})"

    def _parameters(self, routine: s.Routine) -> str:
        return ", ".join(
            code(f"{parameter.name}: {self.program.types[parameter]}")
            for parameter in self.names.declared(routine)
        )

    def _result(self, routine: s.Routine) -> str:
        result = self.program.results[routine]
        return "" if result.kind == "null" else code(str(result))

    def workflow(self, workflow: s.Workflow) -> list[str]:
        parts = [f"# {prose(workflow.name)}"]
        notes = [prose(line) for line in workflow.notes.above if "twfgen:" not in line]
        if any(notes):
            parts.append("\n".join(notes).strip())
        parts.append(table(["", ""], self._facts(workflow)))
        parts += ["## Flow", fenced("mermaid", flow(self.program, workflow))]
        for handler in filter(is_worth_drawing, workflow.handlers):
            parts.append(f"### On {handler.kind} {code(handler.name)}")
            parts.append(fenced("mermaid", flow(self.program, handler)))
        for title, heading, rows in [
            (
                "Messages",
                ["Kind", "Name", "Parameters", "Result", "Description"],
                list(self._messages(workflow)),
            ),
            (
                "Calls",
                [
                    "Kind",
                    "Name",
                    "Queue",
                    "Timeouts",
                    "Retries",
                    "Undone by",
                    "Caught as",
                ],
                list(self._calls(workflow)),
            ),
            ("Timers", ["Statement"], list(self._timers(workflow))),
            (
                "Live versions",
                ["Version", "Releases", "Query for its open runs"],
                list(self._versions(workflow)),
            ),
        ]:
            if rows:
                parts += [f"## {title}", table(heading, rows)]
        return [*parts, *self._runbook(workflow)]

    def _facts(self, workflow: s.Workflow) -> Iterator[list[str]]:
        yield ["Parameters", self._parameters(workflow) or "none"]
        yield ["Result", self._result(workflow) or "none"]
        scheme = workflow.id_scheme
        yield ["Workflow ID", code(scheme.text) if scheme else "new for each start"]
        for host in self.placement.hosts(workflow):
            namespace = code(host.namespace or "default")
            place = f"queue {code(host.task_queue)} in namespace {namespace}"
            yield ["Worker", f"{code(host.name)}, on {place}"]
        for key, value in self.design.options[workflow].items():
            yield [code(key), code(_value(value))]

    def _messages(self, workflow: s.Workflow) -> Iterator[list[str]]:
        for handler in workflow.handlers:
            description = self.design.options[handler].get("description")
            text = _value(description or " ".join(handler.notes.above))
            yield [
                handler.kind,
                code(handler.name),
                self._parameters(handler),
                self._result(handler),
                # The table escapes bars itself.
                prose(text).replace(r"\|", "|"),
            ]

    def _calls(self, workflow: s.Workflow) -> Iterator[list[str]]:
        for call in calls_of(self.design, workflow):
            yield self._call(call, call.kind, workflow)
            if compensation := self.design.calls[call].compensation:
                yield self._call(compensation, "compensation", workflow)

    def _call(self, call: s.Call, kind: str, workflow: s.Workflow) -> list[str]:
        site, options = self.design.calls[call], effective_options(self.design, call)
        closing = {"start_to_close_timeout", "schedule_to_close_timeout"}
        if call.kind == "activity" and closing.isdisjoint(options):
            default = self.names.settings.activity_timeout
            options = {**options, "start_to_close_timeout": default}
        name = self._link(site.callee, self.paths[workflow])
        if call.endpoint:
            name = (
                f"{code(f'{call.service}.{call.name}')} at {code(call.endpoint.text)}"
            )
        return [
            f"detached {kind}" if call.detached else kind,
            name,
            code(_value(options.get("task_queue", ""))),
            _timeouts(options),
            _retries(call.kind, options),
            code(site.compensation.name) if site.compensation else "",
            code(site.catch.name) if site.catch else "",
        ]

    def _timers(self, workflow: s.Workflow) -> Iterator[list[str]]:
        for statement in steps_of(workflow):
            if isinstance(getattr(statement, "target", None), s.Timer):
                yield [code(statement.text.removesuffix(":"))]

    def _versions(self, workflow: s.Workflow) -> Iterator[list[str]]:
        for number, releases, query in self.releases.live_versions.get(workflow, ()):
            yield [
                str(number),
                ", ".join(map(str, releases)) or "none yet",
                code(query),
            ]

    def _runbook(self, workflow: s.Workflow) -> Iterator[str]:
        runbook = Runbook(self.names, workflow, self.placement.home(workflow))
        yield "## Runbook"
        if workflow in self.commands:
            yield "Start a run, with the design's ID and options. The values are samples."
        else:
            yield "A Nexus operation starts each run. Set `ID` to a run's workflow ID."
        yield runbook.starting(self.commands.get(workflow))
        if workflow.handlers:
            yield from ("### Send it a message", runbook.messaging())
        yield from ("### Find out what it is doing", runbook.inspecting())
        calls = calls_of(self.design, workflow)
        compensates = any(self.design.calls[call].compensation for call in calls)
        yield from ("### Stop it or resume it", runbook.stopping(compensates))
        for host in self.placement.hosts(workflow):
            name = worker_deployment(self.names.settings.package, host)
            if name and host.in_python:
                yield f"### Roll out a build of {code(host.name)}"
                yield "A run stays on the build that it started on."
                yield ramp(self.names, host, name)

    def topology(self) -> list[str]:
        design, parts = self.design, ["# Topology"]
        if design.deployments:
            parts += [
                fenced("mermaid", Topology(design, self.placement).lines()),
                "## Workers",
                table(
                    ["Worker", "Namespace", "Queue", "Options", "Command"],
                    self._workers(),
                ),
            ]
        if design.endpoints:
            rows = (
                [code(each.name), code(each.namespace), code(each.task_queue)]
                for each in design.endpoints
            )
            parts += ["## Endpoints", table(["Endpoint", "Namespace", "Queue"], rows)]
        if self.placement.namespaces:
            command = code(f"python -m {self.names.settings.package} registration")
            parts.append(f"{command} prints the commands that prepare a cluster.")
        if self.paths:
            rows = (
                [
                    self._link(workflow, _TOPOLOGY),
                    code(design.package_of[workflow].name),
                    ", ".join(code(h.name) for h in self.placement.hosts(workflow)),
                ]
                for workflow in self.paths
            )
            parts += ["## Workflows", table(["Workflow", "Package", "Workers"], rows)]
        for worker in design.deployments:
            name = worker_deployment(self.names.settings.package, worker)
            if name and worker.in_python:
                parts += [
                    f"## Roll out {code(worker.name)}",
                    ramp(self.names, worker, name),
                ]
        return parts

    def _workers(self) -> Iterator[list[str]]:
        for each in self.design.deployments:
            yield [
                code(each.name),
                code(each.namespace or "default"),
                code(each.task_queue),
                code(_value(each.options)),
                (
                    code(worker_command(self.names, each))
                    if each.in_python
                    else "another SDK's"
                ),
            ]
