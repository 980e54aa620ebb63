"""Workers for a design that does not say where anything runs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from twfgen.analysis.design import Deployment
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.packages import unused_name
from twfgen.analysis.topology.routing import QueuedTask, dispatches, queue_shape
from twfgen.analysis.topology.workers import (
    Hosted,
    QueueBinding,
    deploy,
    hosted_by,
    hosts_of,
    kind_of,
    written_definitions,
)
from twfgen.language.name_patterns import Shape, family_shape
from twfgen.parser import syntax as s


def add_default_deployments(
    resolution: Resolution, workers: Mapping[s.Worker, Sequence[Hosted]]
) -> None:
    """One worker on a queue named after the package, where one is enough.

    The design's own workers, packages that reuse a name, and queues that calls name
    each need another. Calls are then routed so that every one of them is served.
    """
    design, package = resolution.design, resolution.settings.package
    listed = {each for definitions in workers.values() for each in definitions}
    rest = [each for each in written_definitions(design) if each not in listed]
    groups: list[tuple[str, Sequence[Hosted], s.Worker | None]] = [
        (worker.name, definitions, worker) for worker, definitions in workers.items()
    ]
    if len({(kind_of(each), each.name) for each in rest}) == len(rest):
        groups.append(("main", rest, None))
    else:
        groups += (
            (
                home.name or "main",
                [d for d in rest if design.package_of[d] is home],
                None,
            )
            for home in design.packages
        )
    groups = [group for group in groups if group[1]]
    names: set[str] = set()
    for wanted, definitions, worker in groups:
        name = unused_name(wanted, names)
        names.add(name)
        queue = package if len(groups) == 1 or name == "main" else f"{package}-{name}"
        placement = QueueBinding(None, queue, {})
        design.deployments.append(deploy(design, name, placement, definitions, worker))
    every = list(dispatches(resolution))
    homes = hosts_of(design)
    for dispatch in every:
        starts, ends = homes[dispatch.caller], homes[dispatch.callee]
        if dispatch.queue is None and any(each not in ends for each in starts):
            defaults = design.options[dispatch.callee]
            design.options[dispatch.callee] = {
                **defaults,
                "task_queue": ends[0].task_queue,
            }
    _serve_named_queues(resolution, homes, names)


def _serve_named_queues(
    resolution: Resolution, homes: Mapping[Hosted, list[Deployment]], names: set[str]
) -> None:
    design = resolution.design
    inheriting: dict[Hosted, list[QueuedTask]] = {}
    wanted: dict[Shape, tuple[str, dict[Hosted, None]]] = {}
    named: list[tuple[object, Hosted]] = []
    for dispatch in dispatches(resolution):
        if dispatch.queue is None:
            inheriting.setdefault(dispatch.caller, []).append(dispatch)
        named.append((dispatch.queue, dispatch.callee))
    named += (
        (design.options[each].get("task_queue"), each) for each in design.workflows
    )
    for queue, callee in named:
        if isinstance(queue, (str, s.Template)) and homes[callee][0].in_python:
            _, callees = wanted.setdefault(queue_shape(queue), (_family(queue), {}))
            if callee not in callees:
                callees.update(dict.fromkeys(_with_its_calls(callee, inheriting)))
    polled = {family_shape(each.task_queue): each for each in design.deployments}
    for shape, (queue, callees) in wanted.items():
        if there := polled.get(shape):
            everything = dict.fromkeys([*hosted_by(there), *callees])
            wider = deploy(
                design, there.name, QueueBinding(None, queue, {}), everything
            )
            there.workflows, there.activities = wider.workflows, wider.activities
            continue
        words = "_".join(re.findall(r"[A-Za-z0-9]+", queue))
        name = unused_name(words if words[:1].isalpha() else f"queue{words}", names)
        names.add(name)
        placement = QueueBinding(None, queue, {})
        design.deployments.append(deploy(design, name, placement, callees))


def _with_its_calls(
    callee: Hosted, inheriting: Mapping[Hosted, list[QueuedTask]]
) -> Iterator[Hosted]:
    seen, pending = {callee}, [callee]
    for definition in pending:
        yield definition
        for dispatch in inheriting.get(definition, ()):
            if dispatch.callee not in seen:
                seen.add(dispatch.callee)
                pending.append(dispatch.callee)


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
