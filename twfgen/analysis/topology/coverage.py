"""Checks that workers cover the design, and that those on one queue agree."""

from collections.abc import Mapping, Sequence

from twfgen.analysis.design import Deployment
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.name_patterns import (
    ANY_NAME,
    Shape,
    family_shape,
    overlaps,
)
from twfgen.analysis.resolve.option_values import position_of
from twfgen.analysis.topology.deployments import Instances, Namespaces
from twfgen.analysis.topology.routing import is_instance_family
from twfgen.analysis.topology.workers import (
    Hosted,
    hosted_by,
    kind_of,
    written_definitions,
)
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s


def check_coverage(
    resolution: Resolution,
    workers: Mapping[s.Worker, Sequence[Hosted]],
    namespaces: Namespaces,
) -> None:
    if not (workers or namespaces.exist):
        return
    covered: set[Hosted] = set()
    for worker, definitions in workers.items():
        if worker in namespaces.instantiated or not namespaces.exist:
            covered.update(definitions)
        else:
            resolution.diagnostics.warning(
                worker.at,
                "UNINSTANTIATED_WORKER",
                f"no namespace runs worker `{worker.name}`",
                f"add `worker {worker.name}` to a namespace",
            )
    for definition in written_definitions(resolution.design):
        if definition not in covered:
            kind = kind_of(definition)
            resolution.diagnostics.warning(
                definition.at,
                f"UNCOVERED_{kind.split()[-1].upper()}",
                f"no worker that runs lists {kind} `{definition.name}`",
                f"add `{kind} {definition.name}` to a worker"
                + (" that a namespace runs" if namespaces.exist else ""),
            )


def check_queues(resolution: Resolution, instances: Instances) -> None:
    diagnostics = resolution.diagnostics
    queues: dict[str | None, dict[Shape, Deployment]] = {}
    for deployment, instance in instances.items():
        in_namespace = queues.setdefault(deployment.namespace, {})
        first = in_namespace.setdefault(family_shape(deployment.task_queue), deployment)
        if first is not deployment:
            _check_shared_queue(first, deployment, instances, diagnostics)
        if is_instance_family(resolution.design, deployment):
            _check_family(deployment, instance, diagnostics)
    _check_activities_are_polled(instances, diagnostics)
    for in_namespace in queues.values():
        shapes = [entry for entry in in_namespace.items() if entry[0] != ANY_NAME]
        for one, other in overlaps(shapes):
            diagnostics.hint(
                instances[one].at,
                "TASK_QUEUE_OVERLAP",
                f'"{one.task_queue}" and "{other.task_queue}" can be the same queue',
                "start each with text of its own",
            )


def _check_activities_are_polled(
    instances: Instances, diagnostics: Diagnostics
) -> None:
    key = "local_activity_only_mode"
    polled = {
        (each.namespace, family_shape(each.task_queue))
        for each in instances
        if not each.options.get(key)
    }
    for each, instance in instances.items():
        queue = each.namespace, family_shape(each.task_queue)
        if each.activities and queue not in polled:
            diagnostics.error(
                position_of(key, instance.options, instance.at),
                "INVALID_OPTION_VALUE",
                f'with `{key}` nothing takes activities from "{each.task_queue}", so '
                f"`{each.activities[0].name}` would never run",
                "remove it, or list the activities on a worker with another queue",
            )


def _check_shared_queue(
    first: Deployment,
    second: Deployment,
    instances: Instances,
    diagnostics: Diagnostics,
) -> None:
    at = instances[second].at
    both = f"workers `{instances[first].name}` and `{instances[second].name}`"
    # A worker without services does not poll for Nexus tasks, so it takes none.
    compared: list[list[Hosted]] = [
        [each for each in hosted_by(deployment) if not isinstance(each, s.Service)]
        for deployment in (first, second)
    ]
    if first.services and second.services:
        compared = [list(hosted_by(first)), list(hosted_by(second))]
    one, other = ({(kind_of(d), d.name) for d in each} for each in compared)
    if difference := one ^ other:
        kind, name = min(difference)
        diagnostics.error(
            at,
            "TASK_QUEUE_MISMATCH",
            f'{both} share task queue "{second.task_queue}", but only one of them can '
            f"run {kind} `{name}`",
            "give them the same entries, or separate queues",
        )
    elif set(first.services) == set(second.services):
        diagnostics.warning(
            at,
            "TASK_QUEUE_IDENTICAL",
            f'{both} do the same work on task queue "{second.task_queue}"',
            "keep one, and run as many copies of it as you need",
        )


def _check_family(
    deployment: Deployment, instance: s.Instance, diagnostics: Diagnostics
) -> None:
    at, family = instance.at, f'"{deployment.task_queue}" is a queue per process'
    if deployment.workflows:
        diagnostics.hint(
            at,
            "INSTANCE_FAMILY_HOSTS_WORKFLOW",
            f"{family}, so a run of `{deployment.workflows[0].name}` stalls when its "
            "process goes",
            "run workflows on a shared queue, and only activities here",
        )
    if deployment.services:
        diagnostics.warning(
            at,
            "INSTANCE_FAMILY_HOSTS_NEXUS_SERVICE",
            f"{family}, so no endpoint can lead to `{deployment.services[0].name}`",
            "register the service on a worker with a fixed queue",
        )
    if deployment.options.get("versioning", "none") != "none":
        diagnostics.hint(
            at,
            "INSTANCE_FAMILY_VERSIONED",
            f"{family}, and every one of them joins the Worker Deployment, which "
            "holds a limited number",
            "write `versioning: none` here",
        )
