"""A server of one test's own, with every worker of the project polling it."""

import asyncio
import difflib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import timedelta
from types import SimpleNamespace
from typing import Any, Literal

from temporalio.api.testservice.v1 import (
    LockTimeSkippingRequest,
    UnlockTimeSkippingRequest,
)
from temporalio.client import Client
from temporalio.common import SearchAttributeKey
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import Interceptor, Worker, WorkerConfig

from ..conventions import spelled
from ..session import create_search_attributes, start_server

_SECONDS_TO_STOP = 5


@dataclass
class Staging:
    """What the server needs, and what a test has asked to differ from production."""

    search_attributes: Sequence[SearchAttributeKey[Any]]
    server: Literal["test", "dev"] = "test"
    params: Mapping[str, str] = field(default_factory=dict)
    activities: Sequence[object] | None = None
    validators: Sequence[Any] | None = None
    extra_workers: list[tuple[str | None, WorkerConfig]] = field(default_factory=list)


@dataclass
class Stage:
    server: WorkflowEnvironment
    namespaces: Mapping[str, str]
    """The server's name for each of the design's."""
    workers: list[Worker]
    polling: list[asyncio.Task[None]] = field(default_factory=list)

    def client(self, namespace: str | None, task_queue: str | None = None) -> Client:
        """It has the project's converter, codec and interceptors, as a worker's has."""
        if namespace is None:
            hosts = (each for each in self.workers if each.task_queue == task_queue)
            return next(hosts, self.workers[0]).client
        if namespace not in self.namespaces:
            known = ", ".join(self.namespaces)
            raise ValueError(f"The design has no namespace {namespace}, only {known}.")
        config = self.workers[0].client.config()
        config["namespace"] = self.namespaces[namespace]
        return Client(**config)

    @asynccontextmanager
    async def skipping_time(self) -> AsyncIterator[None]:
        """The SDK does this only for the handle that `start_workflow` returns."""
        if not self.server.supports_time_skipping:
            yield
            return
        service = self.server.client.test_service
        await service.unlock_time_skipping(UnlockTimeSkippingRequest())
        try:
            yield
        finally:
            await service.lock_time_skipping(LockTimeSkippingRequest())


def hint(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _namespaces(project: Any, staging: Staging) -> dict[str, str]:
    """The test server cannot send a Nexus call to another namespace. So all become
    one there, unless two of them have a queue of the same name."""
    places = {(e.namespace, e.task_queue) for e in project.deployments.values()}
    can_merge = len(places) == len({queue for _, queue in places})
    is_merged = can_merge and staging.server == "test"
    return {
        name: "default" if is_merged else spelled(name, dict(staging.params))
        for name in project.namespaces or ["default"]
    }


def _app(app: Any, staging: Staging, replacements: Interceptor) -> SimpleNamespace:
    """The hooks of app.py, but for those that the test has replaced."""

    def worker_options(deployment: Any) -> WorkerConfig:
        options: WorkerConfig = app.worker_options(deployment).copy()
        options["interceptors"] = [*options.get("interceptors", ()), replacements]
        options["graceful_shutdown_timeout"] = timedelta(0)
        options["deployment_config"] = None
        # In production a bug stalls the run until it is fixed. A test should hear of it.
        options["workflow_failure_exception_types"] = [Exception]
        return options

    hooks = vars(app) | {"worker_options": worker_options}
    if staging.activities is not None:
        hooks["activities"] = lambda _: nullcontext(staging.activities)
    if staging.validators is not None:
        hooks["update_validators"] = lambda: staging.validators
    return SimpleNamespace(**hooks)


def _check_params(project: Any, staging: Staging) -> None:
    """A misspelt one would leave the default in force unnoticed."""
    deployments = project.deployments.values()
    known = [name for each in deployments for name in (*each.parameters, *each.configs)]
    for name in staging.params:
        if name not in known:
            raise ValueError(f"The design has no parameter {name}.{hint(name, known)}")


@asynccontextmanager
async def staged(
    project: Any, staging: Staging, replacements: Interceptor
) -> AsyncIterator[Stage]:
    """`project` is that of the package's `__main__`."""
    if not project.deployments:
        raise ValueError("The design has no Python worker with anything to run.")
    _check_params(project, staging)
    project = replace(project, app=_app(project.app, staging, replacements))
    namespaces = _namespaces(project, staging)
    params = {
        name: name for each in project.deployments.values() for name in each.parameters
    } | dict(staging.params)
    async with AsyncExitStack() as stack:
        # The test server's clock is shared, and never goes back.
        server = await start_server(staging.server, sorted({*namespaces.values()}))
        stack.push_async_callback(server.shutdown)
        address = server.client.service_client.config.target_host
        workers = await stack.enter_async_context(
            project.local_workers(address, params, namespaces)
        )
        stage = Stage(server, namespaces, workers)
        for namespace, config in staging.extra_workers:
            config["client"] = stage.client(namespace)
            config["interceptors"] = [*config.get("interceptors", ()), replacements]
            workers.append(Worker(**config))
        for namespace in {served: own for own, served in namespaces.items()}.values():
            client = stage.client(namespace)
            await create_search_attributes(client, staging.search_attributes)
        for endpoint in project.endpoints:
            target = WorkflowEnvironment.from_client(stage.client(endpoint.namespace))
            await target.create_nexus_endpoint(
                spelled(endpoint.name, params), spelled(endpoint.task_queue, params)
            )
        stage.polling = [asyncio.create_task(each.run()) for each in workers]
        try:
            yield stage
        finally:
            stopping = [asyncio.create_task(each.shutdown()) for each in workers]
            await asyncio.wait([*stopping, *stage.polling], timeout=_SECONDS_TO_STOP)
