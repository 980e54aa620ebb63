"""Where things run, as the client, the workers and the docs pages all need it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from twfgen import ir
from twfgen.language.name_patterns import PARAMETER


class Destination(NamedTuple):
    """Where a client starts a workflow. It is not certain if the client must choose."""

    namespace: str | None
    task_queue: str | None
    is_certain: bool


class Hosts:
    """The workers that register each workflow and activity, and what each one runs."""

    def __init__(self, system: ir.System) -> None:
        self.workflows = {each.signature.key: each for each in system.workflows}
        self._workers: dict[ir.Signature, list[ir.WorkerDef]] = {}
        for worker in system.workers:
            for definition in worker.workflows + worker.activities:
                self._workers.setdefault(definition, []).append(worker)
        self.python_activities: dict[str, list[ir.Signature]] = {}
        """By package, the activities that some Python worker registers."""
        for activity in (each.signature for each in system.activities):
            if any(worker.is_in_python for worker in self.of(activity)):
                self.python_activities.setdefault(activity.package, []).append(activity)
        every = (each.namespace for each in system.workers + system.endpoints)
        self.namespaces = [name for name in dict.fromkeys(every) if name]
        self.schedules = [each for p in system.packages for each in p.schedules]
        self._schedules: dict[ir.Signature, list[ir.ScheduleDef]] = {}
        for schedule in self.schedules:
            self._schedules.setdefault(schedule.workflow, []).append(schedule)
        uses = Counter(each.signature.name for each in system.workflows)
        startable = (
            each.signature for each in system.workflows if not each.is_internal
        )
        self.commands = {e: e.name if uses[e.name] == 1 else e.key for e in startable}
        """What the `start` command calls each workflow that a client can start."""

    def workflow_scopes(self, worker: ir.WorkerDef) -> list[ir.Scope]:
        return [
            scope
            for each in worker.workflows
            if not each.is_external
            for scope in ir.scopes_of(self.workflows[each.key])
        ]

    def operation_scopes(self, worker: ir.WorkerDef) -> list[ir.Scope]:
        return [o.scope for s in worker.services for o in s.operations if o.scope]

    def of(self, definition: ir.Signature) -> list[ir.WorkerDef]:
        return self._workers.get(definition, [])

    def schedules_of(self, workflow: ir.Signature) -> list[ir.ScheduleDef]:
        return self._schedules.get(workflow, [])

    def destination(self, workflow: ir.Signature) -> Destination:
        hosts, default = self.of(workflow), workflow.options.get("task_queue")
        if not hosts:
            queue = default if isinstance(default, str) else None
            return Destination(None, queue, False)
        fixed = [each for each in hosts if not PARAMETER.search(each.task_queue)]
        if isinstance(default, ir.Format):
            host = next((each for each in hosts if each not in fixed), hosts[0])
            return Destination(host.namespace, host.task_queue, False)
        if isinstance(default, str):
            host = next((h for h in hosts if h.task_queue == default), hosts[0])
            return Destination(host.namespace, default, True)
        host = (fixed or hosts)[0]
        # A client in any of the workflow's namespaces must find a worker on the queue.
        served = {e.namespace for e in fixed if e.task_queue == host.task_queue}
        is_certain = served == {each.namespace for each in hosts}
        return Destination(host.namespace, host.task_queue, is_certain)


def attributes_set_in(scopes: Iterable[ir.Scope]) -> set[str]:
    upserts = (e for e in ir.find(ir.Upsert, *scopes) if e.kind == "search_attributes")
    return {ir.field_name(entry) for each in upserts for entry in each.entries}


def worker_deployment(package: str, worker: ir.WorkerDef) -> str | None:
    """The name of a versioned worker's Worker Deployment."""
    if worker.options.get("versioning", "none") == "none":
        return None
    return re.sub(r"[^\w-]", "-", f"{package}-{worker.name}")
