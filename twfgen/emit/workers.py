"""workers.py, and the activity signatures that it lists."""

from bisect import bisect_right

from twfgen.analysis.design import Deployment, Endpoint, Package
from twfgen.analysis.program import Hole
from twfgen.analysis.scopes.uses import call_in
from twfgen.emit import literals, source
from twfgen.emit.borrowing import Borrowed
from twfgen.emit.names import Names, Namespace, snake
from twfgen.emit.options import option_keywords
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import Placement, worker_deployment
from twfgen.emit.release_facts import ReleaseFacts
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_CONSTANTS = ("ALL_ACTIVITIES", "DEPLOYMENTS", "ENDPOINTS", "NAMESPACES")


def python_deployments(names: Names) -> list[Deployment]:
    return [each for each in names.program.design.deployments if each.in_python]


def hosted_activities(names: Names) -> dict[Package, list[s.Activity]]:
    hosted = {a for each in python_deployments(names) for a in each.activities}
    return {
        package: activities
        for package in names.program.design.packages
        if (activities := [each for each in package.activities if each in hosted])
    }


def worker_files(names: Names, placement: Placement, releases: ReleaseFacts) -> Files:
    texts = {
        names.module(package, "_signatures"): _signatures(names, activities)
        for package, activities in hosted_activities(names).items()
    }
    workers = _WorkersModule(names, placement, releases)
    texts[names.module(None, "workers")] = workers.text()
    return {names.path(module): OutputFile(text) for module, text in texts.items()}


def _signatures(names: Names, activities: list[s.Activity]) -> str:
    borrowed = Borrowed(names)
    methods = []
    for activity in activities:
        signature = ", ".join(["self", *names.signature(activity)])
        result = names.annotation(names.program.results[activity])
        methods.append(
            f"    @activity.defn(name={literals.string(activity.name)})\n"
            f"    def {names.of(activity)}({signature}) -> {result}: ..."
        )
    heading = f"class Activities({borrowed.name('typing', 'Protocol')}):\n"
    summary = ["The activities as designed. A worker holds their code to this."]
    body = heading + "\n\n".join(methods)
    return source.module(names, summary, body, borrowed.origins)


def _listed(items: list[str]) -> str:
    return f"[{', '.join(items)}]"


class _WorkersModule:
    def __init__(
        self, names: Names, placement: Placement, releases: ReleaseFacts
    ) -> None:
        self.names, self.placement, self.releases = names, placement, releases
        self.design, self.released = names.program.design, set(releases.released)
        self.helpers = _helpers_by_user(names, placement)
        self.activity_names = {
            activity.name
            for each in self.design.deployments
            for activity in each.activities
        }
        space = Namespace()
        self.variables = {
            each: space.claim(f"{snake(each.name).removesuffix('_worker')}_worker")
            for each in python_deployments(names)
        }
        self.borrowed = Borrowed(names, set(self.variables.values()))

    def text(self) -> str:
        deployment = self.borrowed.own("_deploying", "Deployment")
        endpoint = self.borrowed.own("_deploying", "Endpoint")
        redacted = self.borrowed.own("_redacting", "with_redacted_failures")
        lines = [f"DATA_CONVERTER = {redacted}({self.borrowed.data_converter()})"]
        if any(map(self._lacks_activities, self.variables)):
            every = _listed([*map(literals.string, sorted(self.activity_names))])
            lines.append(f"ALL_ACTIVITIES = {every}")
        for each, variable in self.variables.items():
            lines.append(f"{variable} = {deployment}({self._keywords(each)})")
        by_name = ", ".join(
            f"{literals.string(each.name)}: {variable}"
            for each, variable in self.variables.items()
        )
        namespaces = _listed([*map(literals.string, self.placement.namespaces)])
        endpoints = [f"{endpoint}({_endpoint(each)})" for each in self.design.endpoints]
        lines += [
            f"DEPLOYMENTS: dict[str, {deployment}] = {{{by_name}}}",
            f"NAMESPACES: list[str] = {namespaces}",
            f"ENDPOINTS: list[{endpoint}] = {_listed(endpoints)}",
        ]
        summary = [
            "The design's workers. Production and tests both build them from here.",
            "",
            "`DEPLOYMENTS[name].worker(client, [Activities()])` gives the SDK's Worker.",
        ]
        body = "\n\n".join(lines)
        return source.module(self.names, summary, body, self.borrowed.origins)

    def _keywords(self, deployment: Deployment) -> str:
        names, text = self.names, literals.string
        versioned = worker_deployment(names.settings.package, deployment)
        kept = [
            self.borrowed.name(module, str(name))
            for module, name in self.releases.kept_workflows.get(deployment.name, ())
        ]
        if (
            self._detaches_children(deployment)
            or deployment.name in self.releases.detaching
        ):
            kept.append(self.borrowed.own("_relay", "DetachRelay"))
        unreleased = [w.name for w in deployment.workflows if w not in self.released]
        keywords = {
            "name": text(deployment.name),
            "namespace": deployment.namespace and text(deployment.namespace),
            "task_queue": text(deployment.task_queue),
            "workflows": _listed([*map(self._workflow, deployment.workflows), *kept]),
            "activities": _listed([*map(self._activity, deployment.activities)]),
            "all_activities": self._lacks_activities(deployment) and "ALL_ACTIVITIES",
            "services": _listed([*map(self._handler, deployment.services)]),
            "helpers": self._helpers(deployment),
            "options": self._options(deployment),
            "worker_deployment": versioned and text(versioned),
            "unreleased": _listed([*map(text, unreleased)]),
        }
        return ", ".join(
            f"{key}={value}"
            for key, value in keywords.items()
            if value and value not in ("[]", "{}")
        )

    def _lacks_activities(self, deployment: Deployment) -> bool:
        return self.activity_names != {each.name for each in deployment.activities}

    def _detaches_children(self, deployment: Deployment) -> bool:
        routines = (r for each in deployment.workflows for r in (each, *each.handlers))
        calls = (call_in(line) for r in routines for line in statements(r.body))
        return any(call and call.detached and call.kind == "workflow" for call in calls)

    def _class(self, module: str, name: str) -> str:
        if name in _CONSTANTS:
            return self.borrowed.name(module, name)
        return self.borrowed.design_class(module, name)

    def _workflow(self, workflow: s.Workflow) -> str:
        module = self.names.workflow_module(workflow)
        return self._class(module, self.names.class_of(workflow))

    def _handler(self, service: s.Service) -> str:
        module = self.names.module(self.design.package_of[service], "services")
        return self._class(module, self.names.handler_class(service))

    def _activity(self, activity: s.Activity) -> str:
        module = self.names.module(self.design.package_of[activity], "_signatures")
        return f"{self.borrowed.submodule(module)}.Activities.{self.names.of(activity)}"

    def _helpers(self, deployment: Deployment) -> str:
        by_module: dict[str, set[str]] = {}
        for user in (*deployment.workflows, *deployment.services):
            for hole in self.helpers.get(user, ()):
                package = self.design.package_of[hole.owner]
                entries = by_module.setdefault(
                    self.names.module(package, "helpers"), set()
                )
                entries.add(f'"{self.names.of(hole)}": {len(hole.parameters)}')
        modules = (
            f"{self.borrowed.submodule(module)}: {{{', '.join(sorted(entries))}}}"
            for module, entries in sorted(by_module.items())
        )
        return f"{{{', '.join(modules)}}}"

    def _options(self, deployment: Deployment) -> str:
        options = option_keywords(deployment.options, "worker", lambda each: each.text)
        entries = (f'"{key}": {value}' for key, value in options.items())
        return f"{{{', '.join(entries)}}}"


def _endpoint(endpoint: Endpoint) -> str:
    keywords = [
        literals.string(endpoint.name),
        f"namespace={literals.string(endpoint.namespace)}",
        f"task_queue={literals.string(endpoint.task_queue)}",
    ]
    if endpoint.allowed_callers is not None:
        callers = _listed([*map(literals.string, endpoint.allowed_callers)])
        keywords.append(f"allowed_callers={callers}")
    return ", ".join(keywords)


def _helpers_by_user(
    names: Names, placement: Placement
) -> dict[s.Definition, list[Hole]]:
    """The helpers that each workflow and service calls, found by where the calls are."""
    design = names.program.design
    users: list[s.Definition] = [*placement.startable(design.workflows)]
    users += [*design.services, *design.activities]
    users.sort(key=lambda user: user.at)
    starts = [user.at for user in users]
    helpers: dict[s.Definition, list[Hole]] = {}
    for expression, (hole, _) in names.program.hole_calls.items():
        user = users[bisect_right(starts, expression.at) - 1]
        helpers.setdefault(user, []).append(hole)
    return helpers
