"""Which worker sends work to which, as a Mermaid flowchart."""

from collections.abc import Iterator

from twfgen import ir
from twfgen.emit.docs.mermaid import Chart, abridged
from twfgen.emit.placement import Hosts
from twfgen.language.name_patterns import family_shape, template_shape

_MOST_NAMES = 6
_SENDING = {ir.Invocation, ir.SendSignal}

_Member = ir.WorkerDef | ir.EndpointDef
"""What a namespace holds."""


def topology_chart(system: ir.System, hosts: Hosts) -> str:
    chart = Chart("LR")
    nodes: dict[_Member, str] = {}
    by_namespace: dict[str, list[_Member]] = {}
    for member in system.workers + system.endpoints:
        by_namespace.setdefault(member.namespace or "default", []).append(member)
    for namespace, members in by_namespace.items():
        with chart.group(f"namespace {namespace}"):
            nodes |= {each: _node(chart, hosts, each) for each in members}
    arrows: dict[tuple[str, str], dict[str, None]] = {}
    for start, end, name in _work(system, hosts):
        if start is not end:
            arrows.setdefault((nodes[start], nodes[end]), {})[name] = None
    for (tail, head), names in arrows.items():
        chart.arrow(tail, head, *abridged(list(names), _MOST_NAMES))
    return chart.finished(f"… and {chart.left_out} more: see the tables")


def _node(chart: Chart, hosts: Hosts, member: _Member) -> str:
    if isinstance(member, ir.EndpointDef):
        return chart.node("nexus", f"endpoint {member.name}")
    names = [each.name for each in member.services]
    names += [each.name for each in member.workflows if each in hosts.commands]
    text = [f"worker {member.name}", f"queue {member.task_queue}", "───"]
    text += abridged(names, _MOST_NAMES)
    if count := len(member.activities):
        text.append(f"{count} activit{'y' if count == 1 else 'ies'}")
    return chart.node("activity" if member.is_in_python else "note", *text)


def _work(system: ir.System, hosts: Hosts) -> Iterator[tuple[_Member, _Member, str]]:
    endpoints = {each.name: each for each in system.endpoints}
    polling: dict[object, list[ir.WorkerDef]] = {}
    for worker in system.workers:
        place = worker.namespace, family_shape(worker.task_queue)
        polling.setdefault(place, []).append(worker)
        for name, ends in _sent_by(worker, hosts, endpoints):
            yield from ((worker, end, name) for end in ends)
    for endpoint in system.endpoints:
        place = endpoint.namespace, family_shape(endpoint.task_queue)
        yield from ((endpoint, worker, "") for worker in polling.get(place, ()))


def _sent_by(
    worker: ir.WorkerDef, hosts: Hosts, endpoints: dict[str, ir.EndpointDef]
) -> Iterator[tuple[str, list[_Member]]]:
    """Each call and signal, with those who may get it."""

    def neighbours(callee: ir.Signature) -> list[ir.WorkerDef]:
        return [each for each in hosts.of(callee) if each.namespace == worker.namespace]

    def pollers(callee: ir.Signature, options: ir.Options) -> list[_Member]:
        queue = options.get("task_queue", callee.options.get("task_queue"))
        return [e for e in neighbours(callee) if _may_poll(e, queue)] if queue else []

    for operation in (each for s in worker.services for each in s.operations):
        if operation.backing:
            yield operation.backing.name, pollers(operation.backing, {})
    nodes = ir.walk(*hosts.workflow_scopes(worker), *hosts.operation_scopes(worker))
    for node in [each for each in nodes if type(each) in _SENDING]:
        match node:
            case ir.Invocation(endpoint=ir.Format(text=name)) if name in endpoints:
                yield node.callee.name, [endpoints[name]]
            case ir.Invocation():
                yield node.callee.name, pollers(node.callee, node.options)
            case ir.SendSignal(signal=signal):
                if receiver := hosts.workflows.get(signal.key.rpartition(".")[0]):
                    yield f"signal {signal.name}", [*neighbours(receiver.signature)]


def _may_poll(worker: ir.WorkerDef, queue: object) -> bool:
    """Whether the queue that a call names could be the worker's."""
    if not isinstance(queue, ir.Format):
        return family_shape(worker.task_queue) == (queue,)
    shape = template_shape(
        e.value if isinstance(e, ir.Const) else e for e in queue.parts
    )
    return not any(shape) or family_shape(worker.task_queue) == shape
