"""Running workers: what is checked first, and how they stop."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol, get_type_hints

from temporalio import activity
from temporalio.common import VersioningBehavior
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConnectConfig
from temporalio.worker import Worker, WorkerConfig

from .activity_names import activity_name
from .cluster.schedules import Scheduled
from .cluster.search_attributes import require_search_attributes
from .connecting import ClientHooks, is_loopback, open_client, worker_runtime
from .deploying import PACKAGE, Deployment, Endpoint, fill
from .implementations import CannotStart, Function, is_async
from .readiness import is_unfilled, unfilled_stubs, wrong_signatures
from .samples import sample_of
from .starting import Start
from .stopping import Stop
from .validators import Validating, Validator

# Under the 30 seconds after which Kubernetes and ECS kill a process.
_DRAIN = timedelta(seconds=25)
# For cancelled activities to clean up and report, and for app.py to close things.
_AFTER_DRAIN = timedelta(seconds=3)
_PLAIN_HOOKS = (
    "worker_options",
    "update_validators",
    "payload_codec",
    "client_interceptors",
)
_log = logging.getLogger(PACKAGE)


class App(ClientHooks, Protocol):
    """What the worker process expects of app.py."""

    def activities(
        self, deployment: Deployment, /
    ) -> contextlib.AbstractAsyncContextManager[Sequence[object]]: ...

    def worker_options(self, deployment: Deployment, /) -> WorkerConfig: ...

    def update_validators(self) -> Sequence[Validator]: ...


@dataclass(frozen=True)
class Starter:
    """A function of client.py, and where the workflow that it starts is hosted."""

    name: str
    function: Callable[..., Start[Any]]
    namespace: str | None = None
    task_queue: str | None = None


@dataclass(frozen=True)
class Project:
    app: App
    converter: DataConverter
    deployments: Mapping[str, Deployment]
    namespaces: Sequence[str]
    endpoints: Sequence[Endpoint]
    starters: Sequence[Starter]
    schedules: Sequence[Scheduled] = ()

    def local_workers(
        self, address: str, params: Mapping[str, str], namespaces: Mapping[str, str]
    ) -> contextlib.AbstractAsyncContextManager[list[Worker]]:
        """For tests: all the workers, as the worker process would build them."""
        launch = Launch(
            server={"target_host": address},
            params=params,
            namespaces=namespaces,
            allow_unfilled=True,
        )
        plans = _plan(self.app, list(self.deployments.values()), launch)
        return _workers(self, plans, launch)


@dataclass(frozen=True, kw_only=True)
class Launch:
    """How this process was asked to run its workers."""

    server: ClientConnectConfig
    params: Mapping[str, str] = field(default_factory=dict)
    namespaces: Mapping[str, str] = field(default_factory=dict)
    """The server's name for a namespace of the design, where the two differ."""
    build_id: str | None = None
    metrics: str | None = None
    tracing: str | None = None
    development: bool = False
    allow_unfilled: bool = False
    allow_unreleased: bool = False

    def namespace(self, designed: str | None, configured: str | None = None) -> str:
        if designed and designed in self.namespaces:
            return self.namespaces[designed]
        if configured or designed is None:
            return configured or "default"
        name = fill(designed, self.params)
        return self.namespaces.get(name, name)


@dataclass
class _Plan:
    deployment: Deployment
    namespace: str
    options: WorkerConfig


def _plan(app: App, deployments: Sequence[Deployment], launch: Launch) -> list[_Plan]:
    for hook in _PLAIN_HOOKS:
        if is_async(getattr(app, hook)):
            raise CannotStart(
                f"Nothing awaits {hook}() in app.py: make it a plain `def`."
            )
    configured = launch.server.get("namespace")
    designed = {each.namespace for each in deployments} - set(launch.namespaces)
    if configured and len(designed) > 1:
        raise CannotStart(
            f"The namespace is set to {configured}, but these workers belong in "
            f"{' and '.join(sorted(map(str, designed)))}. Name the workers of one "
            "namespace, or give --namespace DESIGNED=ACTUAL for each."
        )
    plans = []
    for deployment in deployments:
        deployment.check_helpers()
        options = WorkerConfig(
            task_queue=fill(deployment.task_queue, launch.params),
            graceful_shutdown_timeout=timedelta(0) if launch.development else _DRAIN,
        )
        options |= deployment.options
        options |= deployment.versioning(launch.build_id)
        options |= app.worker_options(deployment)
        if validators := list(app.update_validators()):
            others = options.get("interceptors", ())
            options["interceptors"] = [*others, Validating(validators)]
        namespace = launch.namespace(deployment.namespace, configured)
        plans.append(_Plan(deployment, namespace, options))
    return plans


def _check_versions(plans: Sequence[_Plan], launch: Launch) -> None:
    address = launch.server["target_host"]
    if launch.development and not is_loopback(address):
        raise CannotStart(
            f"--dev answers with made-up values, so it is only for a server on this "
            f"machine, and {address} is not."
        )
    unreleased: list[str] = []
    for plan in plans:
        config = plan.options.get("deployment_config")
        if plan.deployment.worker_deployment and not (config or launch.development):
            raise CannotStart(
                f"Worker {plan.deployment.name} is versioned: give --build-id, "
                "such as the commit's hash."
            )
        if not (
            config
            and config.use_worker_versioning
            and config.default_versioning_behavior is VersioningBehavior.PINNED
        ):
            unreleased += plan.deployment.unreleased
    if unreleased and not (launch.allow_unreleased or is_loopback(address)):
        raise CannotStart(
            f"Not released: {', '.join(dict.fromkeys(unreleased))}. A later change "
            f"could break the runs that this code starts on {address}.\n"
            "Run `twfgen release` and commit the result, or give --allow-unreleased."
        )


def _answering_samples(name: str, stub: Function) -> Function:
    result = get_type_hints(stub).get("return")

    @activity.defn(name=name)
    async def answer(*arguments: Any) -> Any:
        _log.info("%s is a stub: answering with a sample value", name)
        return sample_of(result)

    return answer


def _fill_with_samples(deployment: Deployment, activities: dict[str, Function]) -> None:
    for name in deployment.declarations:
        if is_unfilled(function := activities[name]):
            activities[name] = _answering_samples(name, function)
    for module, names in deployment.helpers.items():
        for name in names:
            if is_unfilled(helper := getattr(module, name, print)):
                # Made once, so that a replay in this process sees the same value.
                value = sample_of(get_type_hints(helper).get("return"))
                setattr(module, name, lambda *_, _value=value, **__: deepcopy(_value))


async def _gather_activities(
    app: App, plans: Sequence[_Plan], launch: Launch, stack: contextlib.AsyncExitStack
) -> None:
    wrong: list[str] = []
    stubs: list[str] = []
    for plan in plans:
        offered = await stack.enter_async_context(app.activities(plan.deployment))
        activities = plan.deployment.find_activities(offered)
        wrong += wrong_signatures(plan.deployment, activities)
        stubs += unfilled_stubs(plan.deployment, activities)
        if launch.development:
            _fill_with_samples(plan.deployment, activities)
        own = plan.options.get("activities", ())
        # One that app.py gives in both ways is registered once.
        taken = set(map(activity_name, own)) - set(plan.deployment.declarations)
        found = (each for name, each in activities.items() if name not in taken)
        plan.options["activities"] = plan.deployment.with_config(
            [*found, *own], launch.params, or_samples=launch.development
        )
    if launch.development:
        for fault in dict.fromkeys(wrong):
            _log.warning("%s", fault)
        return
    if stubs and not launch.allow_unfilled:
        wrong += stubs
        wrong.append(
            "Fill in the stubs. Until then, --dev answers for them with sample "
            "values on a local server, and --allow-unfilled lets them fail."
        )
    if wrong:
        raise CannotStart("\n".join(["The code is not ready.", *dict.fromkeys(wrong)]))


@contextlib.asynccontextmanager
async def _workers(
    project: Project, plans: Sequence[_Plan], launch: Launch
) -> AsyncIterator[list[Worker]]:
    """Everything that can be checked without a server is, before connecting."""
    async with contextlib.AsyncExitStack() as stack:
        await _gather_activities(project.app, plans, launch, stack)
        runtime = worker_runtime(launch.metrics)
        workers = []
        for plan in plans:
            # One connection takes only one worker for a queue, so each has its own.
            server = launch.server.copy()
            server["namespace"] = plan.namespace
            client = await open_client(
                project.app, project.converter, server, runtime, launch.tracing
            )
            workers.append(plan.deployment.worker(client, **plan.options))
        yield workers


async def _run_until(stop: Stop, workers: Sequence[Worker]) -> None:
    """If one worker fails, the others drain too, and the process fails."""
    runs = [asyncio.create_task(worker.run()) for worker in workers]
    stopping = asyncio.create_task(stop.requested.wait())
    await asyncio.wait([stopping, *runs], return_when=asyncio.FIRST_COMPLETED)
    stopping.cancel()
    stop.begin()
    _log.info("Draining: no new tasks are taken")
    draining = [asyncio.create_task(worker.shutdown()) for worker in workers]
    failures = await asyncio.gather(*runs, return_exceptions=True)
    # A worker that never got going has no shutdown to finish.
    for task in draining:
        task.cancel()
    for failure in failures:
        if failure and "NotFound" in str(failure):
            raise CannotStart(
                f"{failure}\nThe `registration` command prints how to create the "
                "design's namespaces; TEMPORAL_NAMESPACE chooses another."
            )
        if failure:
            raise failure
    _log.info("Stopped")


def _warn_of_absent_externals(plan: _Plan) -> None:
    """Workflows have no public name, so app.py is believed once it adds any."""
    deployment, given = plan.deployment, plan.options
    offered = set(map(activity_name, given["activities"]))
    absent = [name for name in deployment.external_activities if name not in offered]
    if not set(given.get("workflows", ())) - set(deployment.workflows):
        absent += deployment.external_workflows
    if absent:
        _log.warning(
            "app.py gives worker %s no code for %s, so it will fail the tasks for them "
            "that it takes from queue %s",
            *(deployment.name, ", ".join(absent), given["task_queue"]),
        )


async def serve(
    project: Project,
    deployments: Sequence[Deployment],
    launch: Launch,
    stop: Stop | None = None,
    on_ready: Callable[[], None] = lambda: None,
) -> None:
    """A caller that gives `stop` has made it listen for signals."""
    plans = _plan(project.app, deployments, launch)
    _check_versions(plans, launch)
    is_listening, stop = stop is not None, stop or Stop(_AFTER_DRAIN)
    drains = (plan.options["graceful_shutdown_timeout"] for plan in plans)
    stop.allowed += max(drains, default=timedelta(0))
    for plan in plans:
        plan.options["interceptors"] = [stop, *plan.options.get("interceptors", ())]
    async with _workers(project, plans, launch) as workers:
        if not is_listening:
            stop.on_signals()
        for plan, worker in zip(plans, workers, strict=True):
            keys = plan.deployment.search_attributes
            await require_search_attributes(worker.client, keys)
            _warn_of_absent_externals(plan)
        for plan in plans:
            _log.info(
                "Worker %s polls queue %s in namespace %s at %s",
                plan.deployment.name,
                plan.options["task_queue"],
                plan.namespace,
                launch.server["target_host"],
            )
        on_ready()
        await _run_until(stop, workers)
