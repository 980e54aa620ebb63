"""Where things run, as the client, the workers and the docs pages all need it."""

import re
from typing import NamedTuple

from twfgen.analysis.design import Deployment, Design
from twfgen.analysis.resolve.name_patterns import PARAMETER
from twfgen.parser import syntax as s


class Home(NamedTuple):
    """Where a client starts a workflow. `certain` is false if the client must choose."""

    namespace: str | None
    task_queue: str | None
    certain: bool


class Placement:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._hosts: dict[s.Definition, list[Deployment]] = {}
        for each in design.deployments:
            for definition in (*each.workflows, *each.activities, *each.services):
                self._hosts.setdefault(definition, []).append(each)
        self.internal = {
            workflow
            for operation, workflow in design.backing.items()
            if operation.workflow is None
        }
        """Workflows that only carry out a sync Nexus operation."""
        every = [each.namespace for each in design.deployments]
        every += [each.namespace for each in design.endpoints]
        self.namespaces = [name for name in dict.fromkeys(every) if name]

    def hosts(self, definition: s.Definition) -> list[Deployment]:
        return self._hosts.get(definition, [])

    def startable(self, workflows: list[s.Workflow]) -> list[s.Workflow]:
        return [workflow for workflow in workflows if workflow not in self.internal]

    def home(self, workflow: s.Workflow) -> Home:
        hosts = self.hosts(workflow)
        default = self._design.options[workflow].get("task_queue")
        if not hosts:
            return Home(None, default if isinstance(default, str) else None, False)
        fixed = [each for each in hosts if not PARAMETER.search(each.task_queue)]
        if isinstance(default, s.Template):
            host = next((each for each in hosts if each not in fixed), hosts[0])
            return Home(host.namespace, host.task_queue, False)
        if isinstance(default, str):
            host = next((h for h in hosts if h.task_queue == default), hosts[0])
            return Home(host.namespace, default, True)
        host = (fixed or hosts)[0]
        # A client in any of the workflow's namespaces must find a worker on the queue.
        served = {
            each.namespace for each in fixed if each.task_queue == host.task_queue
        }
        certain = served == {each.namespace for each in hosts}
        return Home(host.namespace, host.task_queue, certain)

    def label(self, workflow: s.Workflow) -> str:
        """The workflow's name, with its package's in front if it has one."""
        package = self._design.package_of[workflow].name
        return f"{package}.{workflow.name}" if package else workflow.name


def worker_deployment(package: str, deployment: Deployment) -> str | None:
    """The name of a versioned worker's Worker Deployment."""
    if deployment.options.get("versioning", "none") == "none":
        return None
    return re.sub(r"[^\w-]", "-", f"{package}-{deployment.name}")
