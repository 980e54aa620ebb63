"""Which worker sends work to which, as a Mermaid flowchart."""

from collections.abc import Iterator

from twfgen import ir
from twfgen.emit.docs.markup import label
from twfgen.emit.docs.mermaid import Chart
from twfgen.emit.placement import Hosts
from twfgen.language.name_patterns import family_shape, template_shape

_MOST_NAMES = 6
_MOST_ARROWS, _MOST_CHARACTERS = 300, 45_000

_Member = ir.WorkerDef | ir.EndpointDef
"""What a namespace holds."""


def _some(names: list[str]) -> list[str]:
    if len(names) <= _MOST_NAMES + 1:
        return names
    return [*names[:_MOST_NAMES], f"… and {len(names) - _MOST_NAMES} more"]


class TopologyChart:
    def __init__(self, system: ir.System, hosts: Hosts) -> None:
        self._system, self._hosts, self._chart = system, hosts, Chart("LR")
        self._nodes: dict[_Member, str] = {}
        self._endpoints = {each.name: each for each in system.endpoints}
        self._workflows = {each.signature.key: each for each in system.workflows}

    def drawn(self) -> str:
        chart, nodes = self._chart, self._nodes
        members = self._system.workers + self._system.endpoints
        by_namespace: dict[str | None, list[_Member]] = {}
        for member in members:
            by_namespace.setdefault(member.namespace, []).append(member)
        for number, namespace in enumerate(by_namespace):
            if not chart.is_full:
                self._namespace(f"space{number}", namespace, by_namespace[namespace])
        arrows: dict[tuple[str, str], dict[str, None]] = {}
        for start, end, name in self._work():
            if start is not end and start in nodes and end in nodes:
                arrows.setdefault((nodes[start], nodes[end]), {})[name] = None
        for (tail, head), names in list(arrows.items())[:_MOST_ARROWS]:
            if chart.size < _MOST_CHARACTERS:
                chart.arrow(tail, head, *_some(list(names)))
        if left_out := len(members) - len(nodes):
            chart.node("note", f"… and {left_out} more: see the tables")
        return chart.finished()

    def _namespace(self, key: str, name: str | None, members: list[_Member]) -> None:
        chart = self._chart
        chart.add(f"subgraph {key}[{label('namespace ' + (name or 'default'))}]")
        for member in members:
            if chart.is_full:
                break
            if isinstance(member, ir.EndpointDef):
                self._nodes[member] = chart.node("nexus", f"endpoint {member.name}")
            else:
                kind = "activity" if member.is_in_python else "note"
                self._nodes[member] = chart.node(kind, *self._caption(member))
        chart.add("end")
        chart.add(f"style {key} fill:none,stroke:#999")

    def _caption(self, worker: ir.WorkerDef) -> list[str]:
        names = [each.name for each in worker.services]
        names += [
            w.name for w in worker.workflows if not self._workflows[w.key].is_internal
        ]
        count = len(worker.activities)
        return [
            f"worker {worker.name}",
            f"queue {worker.task_queue}",
            "───",
            *_some(names),
            *([f"{count} activit{'y' if count == 1 else 'ies'}"] if count else []),
        ]

    def _work(self) -> Iterator[tuple[_Member, _Member, str]]:
        polling: dict[object, list[ir.WorkerDef]] = {}
        for worker in self._system.workers:
            place = worker.namespace, family_shape(worker.task_queue)
            polling.setdefault(place, []).append(worker)
            for end, name in self._sent_by(worker):
                yield worker, end, name
        for endpoint in self._system.endpoints:
            place = endpoint.namespace, family_shape(endpoint.task_queue)
            for worker in polling.get(place, ()):
                yield endpoint, worker, ""

    def _sent_by(self, worker: ir.WorkerDef) -> Iterator[tuple[_Member, str]]:
        operations = [each for s in worker.services for each in s.operations]
        for backing in (each.backing for each in operations if each.backing):
            for end in self._pollers(worker, backing, {}):
                yield end, backing.name
        bodies = [[*ir.scopes_of(self._workflows[w.key])] for w in worker.workflows]
        bodies += [[each.scope] for each in operations if each.scope]
        for scopes in bodies:
            for call in ir.find(ir.Invocation, *scopes):
                endpoint, name = call.endpoint, call.callee.name
                if isinstance(endpoint, ir.Format) and endpoint.text in self._endpoints:
                    yield self._endpoints[endpoint.text], name
                for end in self._pollers(worker, call.callee, call.options):
                    yield end, name
            for signal in (send.signal for send in ir.find(ir.SendSignal, *scopes)):
                if receiver := self._workflows.get(signal.key.rpartition(".")[0]):
                    for end in self._hosts.of(receiver.signature):
                        if end.namespace == worker.namespace:
                            yield end, f"signal {signal.name}"

    def _pollers(
        self, caller: ir.WorkerDef, callee: ir.Signature, options: ir.Options
    ) -> list[ir.WorkerDef]:
        """The workers on the queue that a call names, if it names one."""
        queue = options.get("task_queue", callee.options.get("task_queue"))
        if isinstance(queue, ir.Format):
            parts = (p.value if isinstance(p, ir.Const) else p for p in queue.parts)
            shape = template_shape(parts)
        elif isinstance(queue, str):
            shape = (queue,)
        else:
            return []
        could_be_any = not any(shape)
        return [
            host
            for host in self._hosts.of(callee)
            if host.namespace == caller.namespace
            and (could_be_any or family_shape(host.task_queue) == shape)
        ]
