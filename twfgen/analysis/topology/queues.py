"""Checks that the workers on one task queue agree, and suit it."""

from twfgen.analysis.design import Deployment, Design
from twfgen.analysis.resolve.option_values import position_of
from twfgen.analysis.resolve.symbols import KINDS
from twfgen.analysis.topology.routing import is_instance_family
from twfgen.diagnostics import Diagnostics
from twfgen.language.name_patterns import ANY_NAME, Shape, family_shape, overlaps
from twfgen.parser import syntax as s

Instances = dict[Deployment, s.Instance]

_LOCAL_ONLY = "local_activity_only_mode"


def check_queues(design: Design, every: Instances, diagnostics: Diagnostics) -> None:
    namespaces: dict[str | None, dict[Shape, Instances]] = {}
    for each, instance in every.items():
        queues = namespaces.setdefault(each.namespace, {})
        queues.setdefault(family_shape(each.task_queue), {})[each] = instance
        if is_instance_family(design, each):
            _check_family(each, instance, diagnostics)
    for queues in namespaces.values():
        for pollers in queues.values():
            _check_pollers(design, pollers, diagnostics)
        firsts = [(q, next(iter(queues[q]))) for q in queues if q != ANY_NAME]
        for one, other in overlaps(firsts):
            diagnostics.hint(
                every[one].at,
                "TASK_QUEUE_OVERLAP",
                f'"{one.task_queue}" and "{other.task_queue}" can be the same queue',
                "start each with text of its own",
            )


def _check_pollers(
    design: Design, pollers: Instances, diagnostics: Diagnostics
) -> None:
    if all(each.options.get(_LOCAL_ONLY) for each in pollers):
        _check_local_only(design, pollers, diagnostics)
    first, *others = pollers
    for second in others:
        both = f"workers `{pollers[first].name}` and `{pollers[second].name}`"
        # A worker without services does not poll for Nexus tasks, so it takes none.
        ignored = None if first.services and second.services else s.Service
        one, other = (
            {(KINDS[type(d)], d.name) for d in each.hosted if type(d) is not ignored}
            for each in (first, second)
        )
        if difference := one ^ other:
            kind, name = min(difference)
            diagnostics.error(
                pollers[second].at,
                "TASK_QUEUE_MISMATCH",
                f'{both} share task queue "{second.task_queue}", but only one of them '
                f"can run {kind} `{name}`",
                "give them the same entries, or separate queues",
            )
        elif set(first.services) == set(second.services):
            diagnostics.warning(
                pollers[second].at,
                "TASK_QUEUE_IDENTICAL",
                f'{both} do the same work on task queue "{second.task_queue}"',
                "keep one, and run as many copies of it as you need",
            )


def _check_local_only(
    design: Design, pollers: Instances, diagnostics: Diagnostics
) -> None:
    called = {site.callee for site in design.calls.values()}
    sent = {site.callee for site in design.calls.values() if not site.is_local}

    def is_queued(activity: s.Activity) -> bool:
        return (
            activity in sent
            if activity in called
            else not s.directive(activity, "local")
        )

    for each, instance in pollers.items():
        if queued := next(filter(is_queued, each.activities), None):
            diagnostics.error(
                position_of(_LOCAL_ONLY, instance),
                "INVALID_OPTION_VALUE",
                f"with `{_LOCAL_ONLY}` nothing takes activities from "
                f'"{each.task_queue}", so `{queued.name}` would never run',
                "remove it, or list the activities on a worker with another queue",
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
