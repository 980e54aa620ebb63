"""Reads namespaces into the design's deployments and endpoints."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from twfgen.analysis.design import Deployment
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import position_of, queue_fault, read_options
from twfgen.analysis.resolve.packages import Unit, unused_name
from twfgen.analysis.topology.workers import Hosted, QueueBinding, deploy
from twfgen.diagnostics import Diagnostics
from twfgen.language.endpoints import EndpointDef
from twfgen.language.name_patterns import PARAMETER, family_shape
from twfgen.parser import syntax as s

Instances = dict[Deployment, s.Instance]

_ENDPOINT_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9-]{0,198}[a-zA-Z0-9]")


class Namespaces:
    """`instances` includes workers with nothing to run, which the design leaves out."""

    def __init__(
        self, resolution: Resolution, workers: Mapping[s.Worker, Sequence[Hosted]]
    ) -> None:
        self.instances: Instances = {}
        self.instantiated: set[s.Worker] = set()
        self.endpoints: dict[str, s.Instance] = {}
        self.exist = False
        self._resolution = resolution
        self._diagnostics = resolution.diagnostics
        self._workers = workers
        for unit in resolution.symbols.units:
            for namespace in resolution.symbols.declared(unit, s.Namespace):
                self._read(unit, namespace)
        _name(list(self.instances))

    def _read(self, unit: Unit, namespace: s.Namespace) -> None:
        self.exist = True
        if not namespace.instances:
            self._diagnostics.warning(
                namespace.at,
                "EMPTY_NAMESPACE",
                f"namespace `{namespace.name}` holds nothing",
                "add a worker or an endpoint",
            )
        for instance in namespace.instances:
            placement = self._placement(namespace, instance)
            if instance.kind == "worker":
                self._worker(unit, instance, placement)
            else:
                self._endpoint(namespace, instance, placement)

    def _placement(
        self, namespace: s.Namespace, instance: s.Instance
    ) -> QueueBinding | None:
        options = read_options(instance.options, instance.kind, self._diagnostics)
        queue = options.pop("task_queue", None)
        if isinstance(queue, str) and queue:
            _check_queue(queue, instance, self._diagnostics)
            return QueueBinding(namespace.name, queue, options)
        if queue == "" or all(each.key != "task_queue" for each in instance.options):
            is_worker = instance.kind == "worker"
            self._diagnostics.error(
                instance.at,
                "MISSING_TASK_QUEUE" if is_worker else "MISSING_ENDPOINT_TASK_QUEUE",
                f"{instance.kind} `{instance.name}` has no task queue",
                'add `options:` with `task_queue: "..."`',
            )
        return None

    def _worker(
        self, unit: Unit, instance: s.Instance, placement: QueueBinding | None
    ) -> None:
        worker = self._resolution.symbols.find(
            unit,
            s.Worker,
            instance.qualifier,
            instance.name,
            instance.at,
            "NAMESPACE_UNDEFINED_WORKER",
            stand_in=False,
        )
        if worker is None:
            return
        self.instantiated.add(worker)
        if placement:
            design, listed = self._resolution.design, self._workers[worker]
            deployment = deploy(design, worker.name, placement, listed, worker)
            self.instances[deployment] = instance
            if listed:
                design.deployments.append(deployment)

    def _endpoint(
        self,
        namespace: s.Namespace,
        instance: s.Instance,
        placement: QueueBinding | None,
    ) -> None:
        name, diagnostics = instance.name, self._diagnostics
        first = self.endpoints.setdefault(name, instance)
        if first is not instance:
            diagnostics.error(
                instance.at,
                "DUPLICATE_ENDPOINT",
                f"endpoint `{name}` is already declared at {first.at}",
                "rename one of them: all namespaces share the names of endpoints",
            )
            return
        if not _ENDPOINT_NAME.fullmatch(PARAMETER.sub("a", name)):
            better = re.sub(r"_(?![^{]*})", "-", name).strip("-")
            diagnostics.error(
                instance.at,
                "INVALID_NAME",
                f"Temporal would refuse the endpoint name `{name}`: it takes 2 to 200 "
                "letters, digits and inner hyphens, starting with a letter",
                f"write `{better}`" if better and better != name else "rename it",
            )
        own = PARAMETER.findall(name)
        inherited = PARAMETER.findall(namespace.name)
        if omitted := [each for each in inherited if each not in own]:
            diagnostics.error(
                instance.at,
                "ENDPOINT_PARAM_NOT_SUPERSET",
                f"each `{namespace.name}` would claim the same endpoint `{name}`",
                f"put `{{{omitted[0]}}}` in the endpoint's name",
            )
        if placement is None:
            return
        queue = placement.task_queue
        if unbound := [p for p in PARAMETER.findall(queue) if p not in own + inherited]:
            diagnostics.error(
                position_of("task_queue", instance.options, instance.at),
                "ENDPOINT_TASK_QUEUE_TEMPLATED",
                f"an endpoint leads to one queue, and nothing fills `{{{unbound[0]}}}`",
                "name one queue, or put the parameter in the endpoint's name too",
            )
        callers = placement.options.get("allowed_caller_namespaces")
        allowed = callers if isinstance(callers, tuple) else None
        endpoint = EndpointDef(name, namespace.name, queue, allowed)
        self._resolution.design.endpoints.append(endpoint)


def _check_queue(queue: str, instance: s.Instance, diagnostics: Diagnostics) -> None:
    shape = family_shape(queue)
    fault = queue_fault("x".join(shape))
    if len(shape) > 1:
        if any("{" in text or "}" in text for text in shape):
            fault = "braces may only surround a plain name"
        elif not all(shape[1:-1]):
            fault = "two parameters touch"
    if fault:
        diagnostics.error(
            position_of("task_queue", instance.options, instance.at),
            "QUEUE_TEMPLATE_MALFORMED" if len(shape) > 1 else "INVALID_OPTION_VALUE",
            f"this cannot name a task queue: {fault}",
            'write a name such as "orders" or "printer-{device}"',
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
