"""What the harness is told about the project under test."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter
from types import MethodType
from typing import Any

from temporalio.client import Client
from temporalio.common import SearchAttributeKey
from temporalio.converter import DataConverter
from temporalio.worker import Worker

from . import stand_ins
from .conventions import parameters_of, sample_parameters, spelled
from .inspecting import Invariants
from .sdk_internals import wire_name
from .values import as_json

UNHOSTED = "unhosted"
"""The namespace of workflows that no worker lists."""


@dataclass(eq=False)
class Host:
    """A worker. `namespace` and `task_queue` keep their `{param}` holes.

    `build` takes a client, the holes' values, and settings that override its own.
    """

    namespace: str
    task_queue: str
    build: Callable[..., Worker]
    workflows: Sequence[type]
    activities: Sequence[str] = ()

    def member(self, namespace: str, queue: str) -> dict[str, str] | None:
        """The values of the holes for which this worker polls a queue."""
        chosen = parameters_of(queue, self.task_queue)
        if chosen is None or namespace != spelled(self.namespace):
            return None
        return sample_parameters(self.namespace) | chosen


def _deployed(deployment: Any) -> Host:
    """The production factory, with the design's declarations for activities: no body
    ever runs, so tests need none of the dependencies that app.py builds."""

    def build(client: Client, params: dict[str, str], **settings: Any) -> Worker:
        declared: list[Any] = [
            MethodType(each, object()) for each in deployment.activities
        ]
        declared += [stand_ins.configuration]
        # The SDK refuses a local call of an activity that the worker lacks.
        declared += [stand_ins.any_activity] * bool(deployment.external_activities)
        worker: Worker = deployment.worker(
            client, params=params, activities=declared, **settings
        )
        return worker

    return Host(
        deployment.namespace or "default",
        deployment.task_queue,
        build,
        deployment.workflows,
        list(deployment.declarations),
    )


def _unhosted(workflow: type) -> Host:
    queue = f"{workflow.__module__}.{workflow.__name__}"

    def build(client: Client, params: dict[str, str], **settings: Any) -> Worker:
        activities = [stand_ins.configuration, stand_ins.any_activity]
        settings |= {"workflows": [workflow], "activities": activities}
        return Worker(client, task_queue=queue, **settings)

    return Host(UNHOSTED, queue, build, [workflow])


class Project:
    """`inputs` and `results` list the types that a user may add required fields to:
    the first by workflow and handler, which is "" for the start, and the second by
    the name of the call, which several packages may share."""

    def __init__(
        self,
        deployments: Iterable[Any],
        converter: DataConverter,
        unhosted: Sequence[type],
        inputs: Mapping[tuple[type, str], Sequence[Any]],
        results: Mapping[str, Sequence[Any]],
        invariants: Mapping[type, Invariants] = {},
        search_attributes: Sequence[SearchAttributeKey[Any]] = (),
    ) -> None:
        self.invariants, self.search_attributes = invariants, search_attributes
        deployments = list(deployments)
        self.default_config = {
            name: as_json(config.default)
            for each in deployments
            for name, config in each.configs.items()
            if config.default is not Parameter.empty
        }
        self.converter, self.inputs, self.results = converter, inputs, results
        self.hosts = [*map(_deployed, deployments), *map(_unhosted, unhosted)]
        self.homes = {w: host for host in reversed(self.hosts) for w in host.workflows}
        self._offering: dict[tuple[str, str], list[Host]] = {}
        for host in self.hosts:
            offers = [("child", wire_name(workflow)) for workflow in host.workflows]
            offers += [("activity", name) for name in host.activities]
            for offer in offers if host.namespace != UNHOSTED else ():
                self._offering.setdefault(offer, []).append(host)

    def serving(self, namespace: str, queue: str, kind: str, name: str) -> Host | None:
        hosts = self._offering.get((kind, name), ())
        return next((h for h in hosts if h.member(namespace, queue) is not None), None)
