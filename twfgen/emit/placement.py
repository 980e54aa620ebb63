"""Where things run, as the client, the workers and the docs pages all need it."""

import re
from collections import Counter
from typing import NamedTuple

from twfgen import ir
from twfgen.language.name_patterns import PARAMETER


class Destination(NamedTuple):
    """Where a client starts a workflow. It is not certain if the client must choose."""

    namespace: str | None
    task_queue: str | None
    is_certain: bool


class Hosts:
    """The workers that register each workflow and activity."""

    def __init__(self, system: ir.System) -> None:
        self._workers: dict[ir.Signature, list[ir.WorkerDef]] = {}
        for worker in system.workers:
            for definition in worker.workflows + worker.activities:
                self._workers.setdefault(definition, []).append(worker)

    def of(self, definition: ir.Signature) -> list[ir.WorkerDef]:
        return self._workers.get(definition, [])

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
        served = {
            each.namespace for each in fixed if each.task_queue == host.task_queue
        }
        is_certain = served == {each.namespace for each in hosts}
        return Destination(host.namespace, host.task_queue, is_certain)


def namespaces_of(system: ir.System) -> list[str]:
    every = [each.namespace for each in system.workers]
    every += [each.namespace for each in system.endpoints]
    return [name for name in dict.fromkeys(every) if name]


def command_names(system: ir.System) -> dict[ir.Signature, str]:
    """What the `start` command calls each workflow: its name, if that is unique."""
    uses = Counter(each.signature.name for each in system.workflows)
    startable = (each.signature for each in system.workflows if not each.is_internal)
    return {each: each.name if uses[each.name] == 1 else each.key for each in startable}


def worker_deployment(package: str, worker: ir.WorkerDef) -> str | None:
    """The name of a versioned worker's Worker Deployment."""
    if worker.options.get("versioning", "none") == "none":
        return None
    return re.sub(r"[^\w-]", "-", f"{package}-{worker.name}")
