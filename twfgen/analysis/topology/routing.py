"""Checks that a worker polls for every call, and that endpoints lead to services."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from twfgen.analysis.design import Deployment, Design, Hosted, Options
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import text_of
from twfgen.analysis.resolve.symbols import KINDS
from twfgen.diagnostics import Position, did_you_mean
from twfgen.language.endpoints import EndpointDef
from twfgen.language.name_patterns import (
    ANY_NAME,
    PARAMETER,
    Shape,
    family_shape,
    template_shape,
)
from twfgen.parser import syntax as s


class QueuedTask(NamedTuple):
    """A task for a queue. `call` is None for the start that an async operation makes."""

    at: Position
    caller: Hosted
    callee: s.Workflow | s.Activity
    queue: str | s.Template | None
    call: s.Call | None


def tasks(resolution: Resolution) -> Iterator[QueuedTask]:
    """Those that a worker of the design has to take."""
    design = resolution.design
    polled = {family_shape(each.task_queue) for each in design.deployments}
    for task in _every_task(resolution):
        is_elsewhere = task.queue is not None and queue_shape(task.queue) not in polled
        if not (is_elsewhere and task.callee in design.marked_external):
            yield task


def _every_task(resolution: Resolution) -> Iterator[QueuedTask]:
    design = resolution.design
    for call, site in design.calls.items():
        callee = site.callee
        if site.is_local or callee in resolution.stand_ins:
            continue
        if not isinstance(callee, s.Operation):
            queue = queue_in(resolution.effective_options(call))
            yield QueuedTask(call.at, caller_of(resolution, call), callee, queue, call)
    for operation, workflow in design.backing.items():
        if operation.workflow and workflow not in resolution.stand_ins:
            service = design.service_of[operation]
            queue = queue_in(design.options[workflow])
            yield QueuedTask(operation.at, service, workflow, queue, None)


def hosts_of(design: Design) -> dict[Hosted, list[Deployment]]:
    hosts: dict[Hosted, list[Deployment]] = {}
    for deployment in design.deployments:
        for definition in deployment.hosted:
            hosts.setdefault(definition, []).append(deployment)
    return hosts


def queue_in(options: Options) -> str | s.Template | None:
    queue = options.get("task_queue")
    return queue if isinstance(queue, (str, s.Template)) else None


def queue_shape(queue: str | s.Template) -> Shape:
    return (queue,) if isinstance(queue, str) else template_shape(queue.parts)


def is_instance_family(design: Design, deployment: Deployment) -> bool:
    """Whether its queue varies by process, and not only by namespace or endpoint."""
    parameters = set(PARAMETER.findall(deployment.task_queue))
    parameters -= set(PARAMETER.findall(deployment.namespace or ""))
    return bool(parameters) and not any(
        endpoint.namespace == deployment.namespace
        and family_shape(endpoint.task_queue) == family_shape(deployment.task_queue)
        for endpoint in design.endpoints
    )


def check_endpoint_names(resolution: Resolution, declared: Container[str]) -> None:
    known = [endpoint.name for endpoint in resolution.design.endpoints]
    for call in resolution.origins:
        if not isinstance(call, s.Call) or call.endpoint is None:
            continue
        name = call.endpoint.text
        if name not in declared and not _is_in_lost_namespace(resolution, name):
            resolution.diagnostics.error(
                call.at,
                "NEXUS_UNDEFINED_ENDPOINT",
                f"there is no endpoint `{name}`",
                did_you_mean(name, known)
                or f"declare `nexus endpoint {name}` in a namespace",
            )


class Routing:
    def __init__(self, resolution: Resolution) -> None:
        self.resolution = resolution
        self.design, self.diagnostics = resolution.design, resolution.diagnostics
        self.hosts = defaultdict(list, hosts_of(self.design))
        self.shapes = {d: family_shape(d.task_queue) for d in self.design.deployments}
        self.pollers: dict[tuple[Hosted, str | None, Shape], list[Deployment]] = {}
        """The hosts of a definition on one queue of one namespace."""
        for each, shape in self.shapes.items():
            for hosted in each.hosted:
                key = hosted, each.namespace, shape
                self.pollers.setdefault(key, []).append(each)

    def check(self) -> None:
        for task in tasks(self.resolution):
            self.task(task)
        endpoints = {endpoint.name: endpoint for endpoint in self.design.endpoints}
        for call, site in self.design.calls.items():
            endpoint = endpoints.get(call.endpoint.text) if call.endpoint else None
            if endpoint and isinstance(site.callee, s.Operation):
                self.nexus_call(call, endpoint, self.design.service_of[site.callee])
        for send, sent in self.design.sends.items():
            sender = caller_of(self.resolution, send)
            self.cross_sdk(send.at, sender, self.hosts[sent.workflow])

    def hosts_in(self, namespace: str | None, callee: Hosted) -> list[Deployment]:
        return [each for each in self.hosts[callee] if each.namespace == namespace]

    def task(self, task: QueuedTask) -> None:
        named = None if task.queue is None else queue_shape(task.queue)
        reached: list[Deployment] = []
        stranded: list[Deployment] = []
        for start in self.hosts[task.caller]:
            if named == ANY_NAME:
                # A queue whose whole name is a value may be any family's.
                nearby = self.hosts_in(start.namespace, task.callee)
                found = [each for each in nearby if len(self.shapes[each]) > 1]
            else:
                shape = named or self.shapes[start]
                found = self.pollers.get((task.callee, start.namespace, shape), [])
            reached += found
            if not found:
                stranded.append(start)
        if stranded:
            self.stranded(task, stranded[0], reached_elsewhere=bool(reached))
        self.cross_sdk(task.at, task.caller, reached)
        if task.call and task.call.kind == "activity" and named:
            self.start_timeout(task.call, reached)

    def stranded(
        self, task: QueuedTask, start: Deployment, reached_elsewhere: bool
    ) -> None:
        kind, name = KINDS[type(task.callee)], task.callee.name
        message = (
            f'no worker on task queue "{text_of(task.queue) or start.task_queue}" in '
            f"namespace `{start.namespace}` runs {kind} `{name}`"
        )
        code = "EXPLICIT_ROUTING_MISMATCH"
        if task.queue is None:
            code = "IMPLICIT_ROUTING_MISMATCH"
            message += f"; the queue is that of `{task.caller.name}`"
        remedy = f"add `{kind} {name}` to a worker on that queue"
        if nearby := self.hosts_in(start.namespace, task.callee):
            where = "" if task.call else " in its `default_options`"
            remedy = f'set `task_queue: "{nearby[0].task_queue}"`{where}, or {remedy}'
        if task.call is None or (task.queue is not None and reached_elsewhere):
            code = "DISPATCH_NO_REACHABLE_DEPLOYMENT"
            self.diagnostics.warning(task.at, code, message, remedy)
        else:
            self.diagnostics.error(task.at, code, message, remedy)

    def start_timeout(self, call: s.Call, reached: list[Deployment]) -> None:
        options = self.resolution.effective_options(call)
        if any(is_instance_family(self.design, each) for each in reached) and not (
            options.get("schedule_to_start_timeout")
            or options.get("schedule_to_close_timeout")
        ):
            self.diagnostics.hint(
                call.at,
                "INSTANCE_QUEUE_NO_START_TIMEOUT",
                f"`{call.name}` waits for ever if the one process on its queue is gone",
                "set `schedule_to_start_timeout`",
            )

    def nexus_call(
        self, call: s.Call, endpoint: EndpointDef, service: s.Service
    ) -> None:
        caller = caller_of(self.resolution, call)
        allowed = endpoint.allowed_callers
        for start in self.hosts[caller]:
            if allowed is not None and start.namespace not in allowed:
                self.diagnostics.error(
                    call.at,
                    "NEXUS_CALLER_NOT_ALLOWED",
                    f"endpoint `{endpoint.name}` takes no calls from namespace "
                    f"`{start.namespace}`",
                    f'add "{start.namespace}" to its `allowed_caller_namespaces`',
                )
        if service in self.resolution.stand_ins:
            return
        shape = family_shape(endpoint.task_queue)
        reached = self.pollers.get((service, endpoint.namespace, shape), [])
        self.cross_sdk(call.at, caller, reached)
        if not reached:
            self.diagnostics.error(
                call.at,
                "ENDPOINT_SERVICE_LINKAGE",
                f'endpoint `{endpoint.name}` leads to task queue "{endpoint.task_queue}",'
                f" where no worker runs nexus service `{service.name}`",
                f"add `nexus service {service.name}` to a worker on that queue",
            )

    def cross_sdk(self, at: Position, caller: Hosted, ends: list[Deployment]) -> None:
        here = {sdk for each in self.hosts[caller] for sdk in each.sdks}
        there = {sdk for each in ends for sdk in each.sdks} if here else set()
        if there and not here & there:
            self.diagnostics.hint(
                at,
                "CROSS_SDK_CALL",
                f"this goes from {min(here)} to {min(there)}",
                "check that both sides encode its values alike",
            )


def caller_of(resolution: Resolution, use: s.Call | s.Send) -> Hosted:
    origin, service_of = resolution.origins[use], resolution.design.service_of
    return service_of[origin] if isinstance(origin, s.Operation) else origin


def _is_in_lost_namespace(resolution: Resolution, endpoint: str) -> bool:
    if resolution.is_whole:
        return False
    declaration = re.compile(rf"\s*nexus\s+endpoint\s+{re.escape(endpoint)}(\s|$)")
    sources = resolution.diagnostics.sources.values()
    return any(declaration.match(line) for lines in sources for line in lines)
