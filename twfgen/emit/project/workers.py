"""workers.py, and the activity signatures that it lists."""

from collections.abc import Iterable

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.aliases import Aliases
from twfgen.emit.literals import string
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import namespaces_of, worker_deployment
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.python.options import option_keywords
from twfgen.emit.release_facts import ReleaseFacts

_CONSTANTS = ("ALL_ACTIVITIES", "DEPLOYMENTS", "ENDPOINTS", "NAMESPACES")


def hosted_activities(system: ir.System) -> dict[str, list[ir.Signature]]:
    """By package, the activities that some Python worker registers."""
    hosted = {
        a for each in system.workers if each.is_in_python for a in each.activities
    }
    by_package: dict[str, list[ir.Signature]] = {}
    for activity in (each.signature for each in system.activities):
        if activity in hosted:
            by_package.setdefault(activity.package, []).append(activity)
    return by_package


def worker_files(names: Names, releases: ReleaseFacts) -> Files:
    modules = {
        names.module(package, "_signatures"): _signatures_module(names, activities)
        for package, activities in hosted_activities(names.system).items()
    }
    modules[names.module(None, "workers")] = _WorkersModule(names, releases).file()
    return {names.path(module): file for module, file in modules.items()}


def _signatures_module(names: Names, activities: list[ir.Signature]) -> OutputFile:
    aliases, methods = Aliases(names), []
    for activity in activities:
        parameters = ", ".join(["self", *names.signature(activity)])
        result = names.annotation(activity.result)
        methods.append(
            f"    @activity.defn(name={string(activity.name)})\n"
            f"    def {names.of(activity)}({parameters}) -> {result}: ..."
        )
    heading = f"class Activities({aliases.name('typing', 'Protocol')}):\n"
    summary = ["The activities as designed. A worker holds their code to this."]
    body = heading + "\n\n".join(methods)
    return source.python_file(names, summary, body, aliases.origins)


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _dict(entries: Iterable[tuple[str, object]]) -> str:
    return f"{{{', '.join(f'{key}: {value}' for key, value in entries)}}}"


class _WorkersModule:
    def __init__(self, names: Names, releases: ReleaseFacts) -> None:
        self._names, self._releases = names, releases
        self._workflows = {each.signature: each for each in names.system.workflows}
        self._activities = {a.name for w in names.system.workers for a in w.activities}
        space = NameSupply()
        self._variables = {
            each: space.claim(f"{snake(each.name).removesuffix('_worker')}_worker")
            for each in names.system.workers
            if each.is_in_python
        }
        self._aliases = Aliases(names, set(self._variables.values()))

    def file(self) -> OutputFile:
        names, aliases, variables = self._names, self._aliases, self._variables
        every_activity = _list(map(string, sorted(self._activities)))
        is_split = any(map(self._lacks_activities, variables))
        body = source.render(
            names.settings,
            "workers.py.j2",
            Deployment=aliases.own("_deploying", "Deployment"),
            Endpoint=aliases.own("_deploying", "Endpoint"),
            with_redacted_failures=aliases.own("_redacting", "with_redacted_failures"),
            converter=aliases.data_converter(),
            all_activities=every_activity if is_split else "",
            workers=[
                {"variable": variable, "keywords": self._keywords(worker)}
                for worker, variable in variables.items()
            ],
            by_name=_dict((string(each.name), variables[each]) for each in variables),
            namespaces=_list(map(string, namespaces_of(names.system))),
            endpoints=_list(map(self._endpoint, names.system.endpoints)),
        )
        summary = [
            "The design's workers. Production and tests both build them from here.",
            "",
            "`DEPLOYMENTS[name].worker(client, [Activities()])` gives the SDK's Worker.",
        ]
        return source.python_file(names, summary, body, aliases.origins)

    def _keywords(self, worker: ir.WorkerDef) -> list[str]:
        versioned = worker_deployment(self._names.settings.package, worker)
        options = option_keywords(worker.options, "worker", lambda each: each.text)
        released = self._releases.released
        unreleased = (
            each.name for each in worker.workflows if each.key not in released
        )
        keywords = {
            "name": string(worker.name),
            "namespace": worker.namespace and string(worker.namespace),
            "task_queue": string(worker.task_queue),
            "workflows": _list(self._workflow_classes(worker)),
            "activities": _list(map(self._activity, worker.activities)),
            "all_activities": self._lacks_activities(worker) and "ALL_ACTIVITIES",
            "services": _list(map(self._handler, worker.services)),
            "helpers": self._helpers(worker),
            "options": _dict((string(key), value) for key, value in options.items()),
            "worker_deployment": versioned and string(versioned),
            "unreleased": _list(map(string, unreleased)),
        }
        return [
            f"{key}={value}"
            for key, value in keywords.items()
            if value and value not in ("[]", "{}")
        ]

    def _lacks_activities(self, worker: ir.WorkerDef) -> bool:
        return self._activities != {each.name for each in worker.activities}

    def _scopes(self, worker: ir.WorkerDef) -> list[ir.Scope]:
        """Those of the worker's workflows."""
        return [s for w in worker.workflows for s in ir.scopes_of(self._workflows[w])]

    def _workflow_classes(self, worker: ir.WorkerDef) -> list[str]:
        names, releases = self._names, self._releases
        classes = [
            self._class(names.workflow_module(each), names.class_of(each))
            for each in worker.workflows
        ]
        for module, name in releases.kept_workflows.get(worker.name, ()):
            classes.append(self._aliases.name(module, str(name)))
        if worker.name in releases.detaching or any(
            call.is_detached and call.callee.kind == "workflow"
            for call in ir.find(ir.Invocation, *self._scopes(worker))
        ):
            classes.append(self._aliases.own("_detach_relay", "DetachRelay"))
        return classes

    def _class(self, module: str, name: str) -> str:
        if name in _CONSTANTS:
            return self._aliases.name(module, name)
        return self._aliases.design_class(module, name)

    def _handler(self, service: ir.ServiceDef) -> str:
        module = self._names.module(service.package, "services")
        return self._class(module, self._names.handler_class(service))

    def _activity(self, activity: ir.Signature) -> str:
        module = self._names.module(activity.package, "_signatures")
        return (
            f"{self._aliases.submodule(module)}.Activities.{self._names.of(activity)}"
        )

    def _helpers(self, worker: ir.WorkerDef) -> str:
        """By module, how many arguments each helper that the worker calls is given."""
        scopes = self._scopes(worker)
        scopes += [o.scope for s in worker.services for o in s.operations if o.scope]
        by_module: dict[str, dict[str, int]] = {}
        for helper in (call.helper for call in ir.find(ir.CallHelper, *scopes)):
            module = self._names.module(helper.package, "helpers")
            counts = by_module.setdefault(module, {})
            counts[string(self._names.of(helper))] = len(helper.parameters)
        return _dict(
            (self._aliases.submodule(module), _dict(sorted(counts.items())))
            for module, counts in sorted(by_module.items())
        )

    def _endpoint(self, endpoint: ir.EndpointDef) -> str:
        arguments = [
            string(endpoint.name),
            f"namespace={string(endpoint.namespace)}",
            f"task_queue={string(endpoint.task_queue)}",
        ]
        if endpoint.allowed_callers is not None:
            callers = _list(map(string, endpoint.allowed_callers))
            arguments.append(f"allowed_callers={callers}")
        return f"{self._aliases.own('_deploying', 'Endpoint')}({', '.join(arguments)})"
