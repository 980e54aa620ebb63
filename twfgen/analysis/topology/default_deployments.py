"""Workers for a design that does not say where anything runs."""

import re
from collections import defaultdict

from twfgen.analysis.design import Deployment, Design, Hosted, Package
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.packages import unused_name
from twfgen.analysis.topology.local_activities import missing_hosts
from twfgen.analysis.topology.routing import hosts_of, queue_in, queue_shape, tasks
from twfgen.analysis.topology.workers import Workers
from twfgen.language.name_patterns import family_shape
from twfgen.parser import syntax as s


def add_default_deployments(resolution: Resolution, workers: Workers) -> None:
    """One worker on a queue named after the package, where one is enough.

    The design's own workers, packages that reuse a name, and queues that calls name
    each need another. Calls are then routed so that every one of them is served.
    """
    design, package = resolution.design, resolution.settings.package
    for worker, hosted in workers.items():
        if hosted:
            _deploy(design, worker.name, package, hosted).worker = worker
    homes = hosts_of(design)
    every: list[Hosted] = [*design.workflows, *design.activities, *design.services]
    every += _externals_without_a_queue(resolution)
    rest = [each for each in every if each not in homes]
    if len({(type(each), each.name) for each in rest}) < len(rest):
        by_package: dict[Package, list[Hosted]] = {each: [] for each in design.packages}
        for definition in rest:
            by_package[design.package_of[definition]].append(definition)
        for home, hosted in by_package.items():
            if hosted:
                _deploy(design, home.name or "main", package, hosted)
    elif rest:
        _deploy(design, "main", package, rest)
    for each in design.deployments:
        if len(design.deployments) > 1 and each.name != "main":
            each.task_queue += f"-{each.name}"
    homes = hosts_of(design)
    local = {site.callee for site in design.calls.values() if site.is_local}
    for task in [each for each in tasks(resolution) if each.queue is None]:
        ends = homes[task.callee]
        if any(each not in ends for each in homes[task.caller]):
            queue = {"task_queue": ends[0].task_queue}
            # As a default, the queue would also go to the local calls.
            if task.call and task.callee in local:
                site = design.calls[task.call]
                site.options = {**site.options, **queue}
            else:
                design.options[task.callee] = {**design.options[task.callee], **queue}
    _serve_named_queues(resolution, homes)
    missing = dict.fromkeys(each[1:] for each in missing_hosts(resolution))
    for activity, deployment in missing:
        deployment.hosted.append(activity)


def _externals_without_a_queue(resolution: Resolution) -> list[Hosted]:
    """Any other has a worker already, which must have its queue to itself."""
    design = resolution.design
    externals = [each for package in design.packages for each in package.externals]
    if not externals:
        return []
    unrouted = {task.callee for task in tasks(resolution) if task.queue is None}
    unrouted |= {
        each
        for each in design.marked_external - {e.callee for e in design.calls.values()}
        if "task_queue" not in design.options[each]
    }
    return [each for each in externals if each in unrouted]


def _deploy(design: Design, name: str, queue: str, hosted: list[Hosted]) -> Deployment:
    name = unused_name(name, {each.name for each in design.deployments})
    design.deployments.append(Deployment(name, None, queue, {}, hosted))
    return design.deployments[-1]


def _serve_named_queues(
    resolution: Resolution, homes: dict[Hosted, list[Deployment]]
) -> None:
    design, every = resolution.design, list(tasks(resolution))
    # A call that names no queue follows its caller.
    followers: dict[Hosted, list[Hosted]] = defaultdict(list)
    for task in every:
        if task.queue is None:
            followers[task.caller].append(task.callee)
    named = [(task.queue, task.callee) for task in every]
    named += ((queue_in(design.options[each]), each) for each in design.workflows)
    polled = {family_shape(each.task_queue): each for each in design.deployments}
    for queue, callee in named:
        hosts = homes.setdefault(callee, [])
        if queue is None or (hosts and not hosts[0].in_python):
            continue
        if (shape := queue_shape(queue)) not in polled:
            words = "_".join(re.findall(r"[A-Za-z0-9]+", _family(queue)))
            name = words if words[:1].isalpha() else f"queue{words}"
            polled[shape] = _deploy(design, name, _family(queue), [])
        pending: list[Hosted] = [callee]
        for each in pending:
            if polled[shape] not in homes[each]:
                homes[each].append(polled[shape])
                polled[shape].hosted.append(each)
                pending += followers[each]


def _family(queue: str | s.Template) -> str:
    """The worker's side of a call's queue: `{job.device}` becomes `{device}`."""
    if isinstance(queue, str):
        return queue
    text = ""
    parameters: set[str] = set()
    for part in queue.parts:
        if isinstance(part, (s.Name, s.Field)):
            name = unused_name(part.name, parameters)
            parameters.add(name)
            text += f"{{{name}}}"
        elif isinstance(part, str):
            text += part
    return text
