"""Which worker sends work to which, as a Mermaid flowchart."""

from collections.abc import Iterator

from twfgen.analysis.design import Deployment, Design, Endpoint, Options
from twfgen.analysis.resolve.name_patterns import family_shape
from twfgen.analysis.topology.routing import queue_shape
from twfgen.emit.diagrams import Chart
from twfgen.emit.markup import label
from twfgen.emit.placement import Placement
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_MOST_NAMES = 6
_MOST_ARROWS = 300


def steps_of(routine: s.Routine) -> Iterator[s.Statement]:
    """Every statement of a routine and of its handlers."""
    yield from statements(routine.body)
    if isinstance(routine, s.Workflow):
        for handler in routine.handlers:
            yield from statements(handler.body)


def calls_of(design: Design, routine: s.Routine) -> Iterator[s.Call]:
    for statement in steps_of(routine):
        target = getattr(statement, "target", None)
        if isinstance(target, s.Call) and target in design.calls:
            yield target


def effective_options(design: Design, call: s.Call) -> Options:
    site = design.calls[call]
    return {**design.options.get(site.callee, {}), **site.options}


def _some(names: list[str]) -> list[str]:
    if len(names) <= _MOST_NAMES + 1:
        return names
    return [*names[:_MOST_NAMES], f"… and {len(names) - _MOST_NAMES} more"]


class Topology:
    def __init__(self, design: Design, placement: Placement) -> None:
        self.design, self.placement, self.chart = design, placement, Chart("LR")
        self.nodes: dict[Deployment | Endpoint, str] = {}
        self.endpoints = {each.name: each for each in design.endpoints}

    def lines(self) -> list[str]:
        by_namespace: dict[str | None, list[Deployment | Endpoint]] = {}
        members: list[Deployment | Endpoint] = [*self.design.deployments]
        for member in [*members, *self.design.endpoints]:
            by_namespace.setdefault(member.namespace, []).append(member)
        for number, (namespace, members) in enumerate(by_namespace.items()):
            if not self.chart.is_full:
                self._namespace(f"space{number}", namespace, members)
        arrows: dict[tuple[str, str], dict[str, None]] = {}
        for start, end, name in self._work():
            if start is not end and start in self.nodes and end in self.nodes:
                arrows.setdefault((self.nodes[start], self.nodes[end]), {})[name] = None
        for (tail, head), names in list(arrows.items())[:_MOST_ARROWS]:
            if self.chart.size < 45_000:
                self.chart.arrow(tail, head, *_some(list(names)))
        if (
            left_out := len(self.endpoints)
            + len(self.design.deployments)
            - len(self.nodes)
        ):
            self.chart.node("note", f"… and {left_out} more: see the tables")
        return self.chart.finished()

    def _namespace(
        self, key: str, name: str | None, members: list[Deployment | Endpoint]
    ) -> None:
        self.chart.add(f"subgraph {key}[{label('namespace ' + (name or 'default'))}]")
        for member in members:
            if self.chart.is_full:
                break
            if isinstance(member, Endpoint):
                self.nodes[member] = self.chart.node("nexus", f"endpoint {member.name}")
            else:
                kind = "activity" if member.in_python else "note"
                self.nodes[member] = self.chart.node(kind, *self._caption(member))
        self.chart.add("end")
        self.chart.add(f"style {key} fill:none,stroke:#999")

    def _caption(self, worker: Deployment) -> list[str]:
        workflows = self.placement.startable(list(worker.workflows))
        count = len(worker.activities)
        return [
            f"worker {worker.name}",
            f"queue {worker.task_queue}",
            "───",
            *_some([each.name for each in [*worker.services, *workflows]]),
            *([f"{count} activit{'y' if count == 1 else 'ies'}"] if count else []),
        ]

    def _work(
        self,
    ) -> Iterator[tuple[Deployment | Endpoint, Deployment | Endpoint, str]]:
        polling: dict[object, list[Deployment]] = {}
        for worker in self.design.deployments:
            place = worker.namespace, family_shape(worker.task_queue)
            polling.setdefault(place, []).append(worker)
            for end, name in self._sent_by(worker):
                yield worker, end, name
        for endpoint in self.design.endpoints:
            place = endpoint.namespace, family_shape(endpoint.task_queue)
            for worker in polling.get(place, ()):
                yield endpoint, worker, ""

    def _sent_by(
        self, worker: Deployment
    ) -> Iterator[tuple[Deployment | Endpoint, str]]:
        design = self.design
        operations = [each for s_ in worker.services for each in s_.operations]
        for operation in operations:
            if workflow := design.backing.get(operation):
                for end in self._pollers(worker, workflow, design.options[workflow]):
                    yield end, workflow.name
        for routine in (*worker.workflows, *operations):
            for call in calls_of(design, routine):
                if call.endpoint and call.endpoint.text in self.endpoints:
                    yield self.endpoints[call.endpoint.text], call.name
                callee = design.calls[call].callee
                for end in self._pollers(
                    worker, callee, effective_options(design, call)
                ):
                    yield end, call.name
            for statement in steps_of(routine):
                if isinstance(statement, s.Send) and statement in design.sends:
                    for end in self.placement.hosts(design.sends[statement].workflow):
                        if end.namespace == worker.namespace:
                            yield end, f"signal {statement.name}"

    def _pollers(
        self, caller: Deployment, callee: s.Routine, options: Options
    ) -> list[Deployment]:
        queue = options.get("task_queue")
        if not isinstance(queue, (str, s.Template)):
            return []
        shape = queue_shape(queue)
        learned = not any(shape)
        return [
            host
            for host in self.placement.hosts(callee)
            if host.namespace == caller.namespace
            and (learned or family_shape(host.task_queue) == shape)
        ]
