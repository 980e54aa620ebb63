"""Checks that a worker polls for every call, and that endpoints lead to services."""

import re
from collections.abc import Container, Iterator
from datetime import timedelta
from typing import NamedTuple

from twfgen.analysis.design import Deployment, Design
from twfgen.analysis.resolve.context import Origin, Resolution
from twfgen.analysis.resolve.option_values import text_of
from twfgen.analysis.topology.workers import Hosted, hosts_of, kind_of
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
    caller: s.Workflow | s.Service
    callee: s.Workflow | s.Activity
    queue: str | s.Template | None
    call: s.Call | None


def dispatches(resolution: Resolution) -> Iterator[QueuedTask]:
    design = resolution.design

    def named(queue: object) -> str | s.Template | None:
        return queue if isinstance(queue, (str, s.Template)) else None

    for call, site in design.calls.items():
        callee = site.callee
        if not isinstance(callee, s.Operation) and not resolution.is_external(callee):
            caller = _host(design, resolution.origins[call])
            queue = named(resolution.effective_options(call).get("task_queue"))
            yield QueuedTask(call.at, caller, callee, queue, call)
    for operation, workflow in design.backing.items():
        if operation.workflow and not resolution.is_external(workflow):
            service = design.service_of[operation]
            queue = named(design.options[workflow].get("task_queue"))
            yield QueuedTask(operation.at, service, workflow, queue, None)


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


def check_close_timeouts(resolution: Resolution) -> None:
    for call in resolution.design.calls:
        if call.kind != "activity":
            continue
        options = resolution.effective_options(call)
        keys = ("start_to_close_timeout", "schedule_to_close_timeout")
        if {options[key] for key in keys if key in options} == {timedelta()}:
            resolution.diagnostics.error(
                call.at,
                "INVALID_OPTION_VALUE",
                f"Temporal would refuse to run `{call.name}` with a timeout of zero",
                "give it a longer `start_to_close_timeout`",
            )


class Routing:
    def __init__(self, resolution: Resolution) -> None:
        self.resolution = resolution
        self.design = resolution.design
        self.diagnostics = resolution.diagnostics
        self.hosts = hosts_of(self.design)
        self.shapes = {d: family_shape(d.task_queue) for d in self.design.deployments}

    def check(self) -> None:
        for dispatch in dispatches(self.resolution):
            self.dispatch(dispatch)
        endpoints = {endpoint.name: endpoint for endpoint in self.design.endpoints}
        for call in self.design.calls:
            if call.endpoint and call.endpoint.text in endpoints:
                self.nexus_call(call, endpoints[call.endpoint.text])
        for send, site in self.design.sends.items():
            sender = _host(self.design, self.resolution.origins[send])
            self.cross_sdk(send.at, sender, self.hosts.get(site.workflow, []))

    def pollers(
        self, callee: Hosted, namespace: str | None, shape: Shape, learned: bool = False
    ) -> list[Deployment]:
        return [
            host
            for host in self.hosts.get(callee, ())
            if host.namespace == namespace
            and (self.shapes[host] == shape or (learned and len(self.shapes[host]) > 1))
        ]

    def dispatch(self, dispatch: QueuedTask) -> None:
        shape = None if dispatch.queue is None else queue_shape(dispatch.queue)
        reached: list[Deployment] = []
        stranded: list[Deployment] = []
        for start in self.hosts.get(dispatch.caller, ()):
            found = self.pollers(
                dispatch.callee,
                start.namespace,
                shape or self.shapes[start],
                learned=shape == ANY_NAME,
            )
            reached += found
            if not found:
                stranded.append(start)
        if stranded:
            self.stranded(dispatch, stranded[0], reached_elsewhere=bool(reached))
        self.cross_sdk(dispatch.at, dispatch.caller, reached)
        if dispatch.call and dispatch.call.kind == "activity" and shape:
            self.start_timeout(dispatch.call, reached)

    def stranded(
        self, dispatch: QueuedTask, start: Deployment, reached_elsewhere: bool
    ) -> None:
        callee, is_explicit = dispatch.callee, dispatch.queue is not None
        entry = f"{kind_of(callee)} {callee.name}"
        queue = text_of(dispatch.queue) or start.task_queue
        message = (
            f'no worker on task queue "{queue}" in namespace `{start.namespace}` runs '
            f"{kind_of(callee)} `{callee.name}`"
        )
        if not is_explicit:
            message += f"; the queue is that of `{dispatch.caller.name}`"
        nearby = [
            host.task_queue
            for host in self.hosts.get(callee, ())
            if host.namespace == start.namespace
        ]
        remedy = f"add `{entry}` to a worker on that queue"
        if nearby:
            where = "" if dispatch.call else " in its `default_options`"
            remedy = f'set `task_queue: "{nearby[0]}"`{where}, or {remedy}'
        at = dispatch.at
        if dispatch.call is None or (is_explicit and reached_elsewhere):
            code = "DISPATCH_NO_REACHABLE_DEPLOYMENT"
            self.diagnostics.warning(at, code, message, remedy)
        elif is_explicit:
            self.diagnostics.error(at, "EXPLICIT_ROUTING_MISMATCH", message, remedy)
        else:
            self.diagnostics.error(at, "IMPLICIT_ROUTING_MISMATCH", message, remedy)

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

    def nexus_call(self, call: s.Call, endpoint: EndpointDef) -> None:
        caller = _host(self.design, self.resolution.origins[call])
        allowed = endpoint.allowed_callers
        for start in self.hosts.get(caller, ()):
            if allowed is not None and start.namespace not in allowed:
                self.diagnostics.error(
                    call.at,
                    "NEXUS_CALLER_NOT_ALLOWED",
                    f"endpoint `{endpoint.name}` takes no calls from namespace "
                    f"`{start.namespace}`",
                    f'add "{start.namespace}" to its `allowed_caller_namespaces`',
                )
        operation = self.design.calls[call].callee
        assert isinstance(operation, s.Operation)
        service = self.design.service_of[operation]
        if self.resolution.is_external(service):
            return
        shape = family_shape(endpoint.task_queue)
        reached = self.pollers(service, endpoint.namespace, shape)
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
        here, there = _sdks(self.hosts.get(caller, [])), _sdks(ends)
        if here and there and not here & there:
            self.diagnostics.hint(
                at,
                "CROSS_SDK_CALL",
                f"this goes from {min(here)} to {min(there)}",
                "check that both sides encode its values alike",
            )


def _sdks(deployments: list[Deployment]) -> set[str]:
    return {sdk.name for each in deployments if each.worker for sdk in each.worker.sdks}


def _host(design: Design, origin: Origin) -> s.Workflow | s.Service:
    return design.service_of[origin] if isinstance(origin, s.Operation) else origin


def _is_in_lost_namespace(resolution: Resolution, endpoint: str) -> bool:
    if resolution.is_whole:
        return False
    declaration = re.compile(rf"\s*nexus\s+endpoint\s+{re.escape(endpoint)}(\s|$)")
    sources = resolution.diagnostics.sources.values()
    return any(declaration.match(line) for lines in sources for line in lines)
