"""Reads namespaces into the design's deployments and endpoints."""

import re
from collections import Counter
from collections.abc import Sequence

from twfgen.analysis.design import Deployment, Options
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import position_of, queue_fault, read_options
from twfgen.analysis.resolve.packages import unused_name
from twfgen.analysis.resolve.symbols import declared, first_of_each_name, look_up
from twfgen.analysis.topology.local_activities import check_local_hosts
from twfgen.analysis.topology.queues import Instances, check_queues
from twfgen.analysis.topology.routing import Routing, check_endpoint_names
from twfgen.analysis.topology.workers import Workers, check_coverage
from twfgen.diagnostics import Diagnostics
from twfgen.language.endpoints import EndpointDef
from twfgen.language.name_patterns import PARAMETER, family_shape
from twfgen.parser import syntax as s

_ENDPOINT_NAME = r"[a-zA-Z][a-zA-Z0-9-]{0,198}[a-zA-Z0-9]"


def read_namespaces(resolution: Resolution, workers: Workers) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    namespaces = declared(s.Namespace, *design.packages)
    endpoints = first_of_each_name(
        (i for each in namespaces for i in each.instances if i.kind == "endpoint"),
        "endpoint",
        diagnostics,
        "rename one of them: all namespaces share the names of endpoints",
    )
    instances: Instances = {}
    running = set()
    for namespace in namespaces:
        place = namespace.name
        if not namespace.instances:
            diagnostics.warning(
                namespace.at,
                "EMPTY_NAMESPACE",
                f"namespace `{place}` holds nothing",
                "add a worker or an endpoint",
            )
        for instance in namespace.instances:
            name, code = instance.name, "NAMESPACE_UNDEFINED_WORKER"
            queue, options = _queue_and_options(instance, diagnostics)
            if endpoints.get(name) is instance:
                _check_endpoint(instance, place, queue, diagnostics)
                callers = options.get("allowed_caller_namespaces")
                allowed = callers if isinstance(callers, tuple) else None
                if queue:
                    design.endpoints.append(EndpointDef(name, place, queue, allowed))
            elif instance.kind == "worker" and (
                worker := look_up(resolution, namespace, s.Worker, instance, code)
            ):
                running.add(worker)
                if queue:
                    made = Deployment(
                        name, place, queue, options, workers[worker], worker
                    )
                    instances[made] = instance
    _name(list(instances))
    design.deployments = [each for each in instances if each.hosted]
    check_endpoint_names(resolution, endpoints)
    if resolution.is_whole and (workers or namespaces):
        check_coverage(resolution, workers, running if namespaces else None)
        check_queues(design, instances, diagnostics)
        if namespaces:
            Routing(resolution).check()
            check_local_hosts(resolution)


def _queue_and_options(
    instance: s.Instance, diagnostics: Diagnostics
) -> tuple[str, Options]:
    """The queue is "" if it is missing or unreadable."""
    options = read_options(instance.options, instance.kind, diagnostics)
    queue = options.pop("task_queue", None)
    if queue == "" or all(each.key != "task_queue" for each in instance.options):
        is_worker = instance.kind == "worker"
        diagnostics.error(
            instance.at,
            "MISSING_TASK_QUEUE" if is_worker else "MISSING_ENDPOINT_TASK_QUEUE",
            f"{instance.kind} `{instance.name}` has no task queue",
            'add `options:` with `task_queue: "..."`',
        )
    if not (queue and isinstance(queue, str)):
        return "", options
    shape = family_shape(queue)
    fault = queue_fault("x".join(shape))
    if len(shape) > 1:
        if any("{" in text or "}" in text for text in shape):
            fault = "braces may only surround a plain name"
        elif not all(shape[1:-1]):
            fault = "two parameters touch"
    if fault:
        diagnostics.error(
            position_of("task_queue", instance),
            "QUEUE_TEMPLATE_MALFORMED" if len(shape) > 1 else "INVALID_OPTION_VALUE",
            f"this cannot name a task queue: {fault}",
            'write a name such as "orders" or "printer-{device}"',
        )
    return queue, options


def _check_endpoint(
    instance: s.Instance, namespace: str, queue: str, diagnostics: Diagnostics
) -> None:
    name = instance.name
    if not re.fullmatch(_ENDPOINT_NAME, PARAMETER.sub("a", name)):
        better = re.sub(r"_(?![^{]*})", "-", name).strip("-")
        diagnostics.error(
            instance.at,
            "INVALID_NAME",
            f"Temporal would refuse the endpoint name `{name}`: it takes 2 to 200 "
            "letters, digits and inner hyphens, starting with a letter",
            f"write `{better}`" if better and better != name else "rename it",
        )
    own, inherited = PARAMETER.findall(name), PARAMETER.findall(namespace)
    if omitted := [each for each in inherited if each not in own]:
        diagnostics.error(
            instance.at,
            "ENDPOINT_PARAM_NOT_SUPERSET",
            f"each `{namespace}` would claim the same endpoint `{name}`",
            f"put `{{{omitted[0]}}}` in the endpoint's name",
        )
    if unbound := [p for p in PARAMETER.findall(queue) if p not in own + inherited]:
        diagnostics.error(
            position_of("task_queue", instance),
            "ENDPOINT_TASK_QUEUE_TEMPLATED",
            f"an endpoint leads to one queue, and nothing fills `{{{unbound[0]}}}`",
            "name one queue, or put the parameter in the endpoint's name too",
        )


def _name(deployments: Sequence[Deployment]) -> None:
    """A worker that runs in several places is named after each place as well."""
    uses = Counter(each.name for each in deployments)
    in_namespace = Counter((each.name, each.namespace) for each in deployments)
    taken = {name for name, times in uses.items() if times == 1}
    for each in deployments:
        if uses[each.name] > 1:
            by_namespace = in_namespace[each.name, each.namespace] == 1
            place = each.namespace if by_namespace else each.task_queue
            words = re.findall(r"[A-Za-z0-9]+", place or "")
            each.name = unused_name("_".join([each.name, *words]), taken)
            taken.add(each.name)
