"""Where a design's workers run, and the factory that makes each of them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any, Unpack, cast

from temporalio.client import Client
from temporalio.common import (
    SearchAttributeKey,
    VersioningBehavior,
    WorkerDeploymentVersion,
)
from temporalio.converter import DefaultPayloadConverter
from temporalio.worker import Worker, WorkerConfig, WorkerDeploymentConfig

from ..workflow.configuring import CONFIG_ACTIVITY
from .activity_names import activity_name
from .configuration import Config, config_activity
from .implementations import (
    CannotStart,
    FittingPayloads,
    Function,
    activities_in,
    is_async,
    is_generator,
    why_it_would_not_run,
)
from .redacting import redact_logs
from .sandboxing import load_packages_once, runner_for

PACKAGE = __name__.rpartition("._")[0]

_PARAMETER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")
_DEFAULT_ACTIVITY_SLOTS = 100


def parameters_of(*templates: str | None) -> list[str]:
    return sorted({name for t in templates for name in _PARAMETER.findall(t or "")})


def fill(template: str, params: Mapping[str, str]) -> str:
    """`template` with a value in each `{param}`."""
    if missing := [name for name in parameters_of(template) if name not in params]:
        flags = " ".join(f"--param {name}=VALUE" for name in missing)
        raise CannotStart(f"{template} needs a value: give {flags}.")
    return _PARAMETER.sub(lambda hole: params[hole[1]], template)


def _nearest(candidates: list[Function], declared: Function) -> list[Function]:
    """Two packages may use one name; each one's own is the one that lies in it."""
    package = declared.__module__.rpartition("._")[0]
    for inside in (f"{package}.activities.", f"{package}."):
        if found := [c for c in candidates if f"{c.__module__}.".startswith(inside)]:
            return found
    return candidates


def _equip(config: dict[str, Any], declarations: Mapping[str, Function]) -> None:
    """Adds to a worker's keywords what its activities need."""
    if not all(map(is_async, config["activities"])):
        slots = config.get("max_concurrent_activities") or _DEFAULT_ACTIVITY_SLOTS
        config.setdefault("activity_executor", ThreadPoolExecutor(slots))
    if [*map(activity_name, config["activities"])] == [CONFIG_ACTIVITY]:
        # It would take the tasks of any activity worker that shares its queue.
        config.setdefault("no_remote_activities", True)
    if declarations:
        fitting = FittingPayloads(declarations)
        config["interceptors"] = [fitting, *config.get("interceptors", ())]


@dataclass(frozen=True)
class Endpoint:
    """A Nexus endpoint, and the namespace and queue that it leads to."""

    name: str
    namespace: str
    task_queue: str
    allowed_callers: Sequence[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Deployment:
    """One of the design's workers, in its namespace. Names keep their `{param}`s."""

    name: str
    namespace: str | None = None
    task_queue: str
    workflows: Sequence[type] = ()
    activities: Sequence[Function] = ()
    """The design's declarations. Implementations are matched to them by name."""
    all_activities: Collection[str] = ()
    """The names of every worker's activities, where the workers differ."""
    services: Sequence[type] = ()
    helpers: Mapping[ModuleType, Mapping[str, int]] = field(default_factory=dict)
    """The helpers that this worker's code calls, each with its number of arguments."""
    options: WorkerConfig = field(default_factory=lambda: WorkerConfig())
    worker_deployment: str | None = None
    """The Worker Deployment's name, if the design asks for `versioning:`."""
    unreleased: Sequence[str] = ()
    """Workflows whose code is not that of the last `twfgen release`."""
    taken_over: Sequence[type] = ()
    """Workflows whose modules may hold the user's code, by `take_over` or a template."""
    is_customised: bool = False
    """Whether `take_over` or a template may have put the user's code in any other."""
    external_workflows: Sequence[str] = ()
    external_activities: Sequence[str] = ()
    """The design lists these here, but their code is not twfgen's. Neither is required."""
    configs: Mapping[str, Config] = field(default_factory=dict)
    search_attributes: Sequence[SearchAttributeKey[Any]] = ()

    def __post_init__(self) -> None:
        load_packages_once(self.workflows)

    @property
    def parameters(self) -> list[str]:
        return parameters_of(self.namespace, self.task_queue)

    @cached_property
    def declarations(self) -> dict[str, Function]:
        return {str(activity_name(each)): each for each in self.activities}

    @property
    def activity_names(self) -> list[str]:
        return list(self.declarations)

    def find_activities(self, implementations: Iterable[object]) -> dict[str, Function]:
        """This worker's activities, among functions and the objects that hold them.

        One that the design gives to no worker is taken too.
        """
        offered: dict[str, list[Function]] = {}
        for name, function in activities_in(list(implementations)):
            same_name = offered.setdefault(name, [])
            if function not in same_name:
                same_name.append(function)
        if missing := [name for name in self.activity_names if name not in offered]:
            raise CannotStart(
                f"Worker {self.name} was given no activity {', '.join(missing)}. "
                "Have activities() in app.py yield what implements each."
            )
        found = {}
        for name, candidates in offered.items():
            if declared := self.declarations.get(name):
                candidates = _nearest(candidates, declared)
            elif name in self.all_activities and name not in self.external_activities:
                continue
            found[name], *others = candidates
            if others:
                modules = " and ".join(each.__module__ for each in candidates)
                raise CannotStart(
                    f"Worker {self.name} was given activity {name} more than once, in "
                    f"{modules}. Have activities() in app.py yield only one."
                )
            if is_generator(found[name]):
                raise CannotStart(f"Activity {name} has a `yield`: return its result.")
        return found

    def with_config(
        self,
        activities: Sequence[Function],
        params: Mapping[str, str] | None,
        or_samples: bool = False,
    ) -> Sequence[Function]:
        """The activities, and the one that hands runs their `config` if they lack it."""
        if not self.configs or CONFIG_ACTIVITY in map(activity_name, activities):
            return activities
        return [*activities, config_activity(self.configs, params or {}, or_samples)]

    def check_helpers(self) -> None:
        for module, names in self.helpers.items():
            for name in names:
                helper = getattr(module, name, None)
                if helper and (fault := why_it_would_not_run(helper)):
                    raise CannotStart(
                        f"{module.__file__}: helper {name} {fault}. "
                        "Work that waits belongs in an activity."
                    )

    def versioning(self, build_id: str | None) -> WorkerConfig:
        """A run stays on the build that it started on."""
        if not (self.worker_deployment and build_id):
            return WorkerConfig()
        version = WorkerDeploymentVersion(self.worker_deployment, build_id)
        pinned = WorkerDeploymentConfig(version, True, VersioningBehavior.PINNED)
        return WorkerConfig(deployment_config=pinned)

    def worker(
        self,
        connection: Client,
        implementations: Iterable[object] = (),
        *,
        params: Mapping[str, str] | None = None,
        **overrides: Unpack[WorkerConfig],
    ) -> Worker:
        """The worker as designed. Any keyword of `Worker` overrides the design.

        It joins its Worker Deployment only if it is given a `build_id`.
        """
        self.check_helpers()
        redact_logs()
        config: dict[str, Any] = {
            "workflows": self.workflows,
            **self.options,
            **self.versioning(overrides.get("build_id")),
            **overrides,
        }
        if config.get("deployment_config"):
            config.pop("build_id", None)
        if "workflow_runner" not in config:
            generated = set(self.workflows).difference(self.taken_over)
            config["workflow_runner"] = runner_for(
                generated, connection.data_converter, self.is_customised
            )
        if "task_queue" not in config:
            config["task_queue"] = fill(self.task_queue, params or {})
        if "nexus_service_handlers" not in config:
            config["nexus_service_handlers"] = [handler() for handler in self.services]
        if "activities" not in config:
            config["activities"] = [*self.find_activities(implementations).values()]
        config["activities"] = self.with_config(config["activities"], params)
        _equip(config, self.declarations)
        return Worker(connection, **config)

    def added_to(
        self,
        existing: WorkerConfig,
        implementations: Iterable[object] = (),
        *,
        params: Mapping[str, str] | None = None,
    ) -> WorkerConfig:
        """The keywords of a `Worker` of your own, with this worker's code added.

        Its options stay. So do its activities, even where the design has one's name.
        """
        self.check_helpers()
        redact_logs()
        config: dict[str, Any] = {**existing}
        if (queue := fill(self.task_queue, params or {})) != config["task_queue"]:
            raise CannotStart(
                f"The design sends worker {self.name}'s tasks to queue {queue}, but this "
                f"Worker polls {config['task_queue']}. Give the design that task_queue."
            )
        converter = config["client"].data_converter
        if converter.payload_converter_class is DefaultPayloadConverter:
            raise CannotStart(
                "The SDK's default converter cannot carry the design's values. Connect "
                f"with data_converter={PACKAGE}.workers.DATA_CONVERTER."
            )
        own = {activity_name(each): each for each in config.get("activities", ())}
        new = [f for name, f in activities_in([*implementations]) if name not in own]
        found = self.find_activities([*new, *own.values()])
        for key, added in {
            "workflows": self.workflows,
            "activities": [each for name, each in found.items() if name not in own],
            "nexus_service_handlers": [handler() for handler in self.services],
        }.items():
            config[key] = [*config.get(key, ()), *added]
        config["activities"] = self.with_config(config["activities"], params)
        _equip(config, {n: d for n, d in self.declarations.items() if n not in own})
        return cast(WorkerConfig, config)
