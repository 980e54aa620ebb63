"""Registering a design with a server, and a local server to try it on."""

import asyncio
import contextlib
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import timedelta
from typing import Any

from temporalio.api.nexus.v1 import EndpointSpec, EndpointTarget
from temporalio.api.operatorservice.v1 import CreateNexusEndpointRequest
from temporalio.client import Client
from temporalio.common import SearchAttributeKey

from .cluster.search_attributes import Keys, create_search_attributes, creation_command
from .connecting import LOCAL_ADDRESS
from .deploying import Endpoint, fill
from .implementations import CannotStart
from .samples import sample_arguments
from .serving import Launch, Project, Starter, serve
from .stopping import Stop

HOST = "127.0.0.1"
_SERVER_START_SECONDS = 30
# The server has to stop too, after the workers.
_TIME_TO_STOP = timedelta(seconds=10)


def _endpoints(project: Project, launch: Launch) -> Iterator[Endpoint]:
    for endpoint in project.endpoints:
        yield Endpoint(
            fill(endpoint.name, launch.params),
            launch.namespace(endpoint.namespace),
            fill(endpoint.task_queue, launch.params),
            endpoint.allowed_callers,
        )


def _search_attributes(project: Project, launch: Launch) -> dict[str, Keys]:
    """By namespace."""
    found: dict[str, dict[str, SearchAttributeKey[Any]]] = {}
    for each in project.deployments.values():
        own = found.setdefault(launch.namespace(each.namespace), {})
        own |= {key.name: key for key in each.search_attributes}
    return {namespace: keys.values() for namespace, keys in found.items()}


def registration_commands(project: Project, launch: Launch) -> Iterator[str]:
    for namespace in map(launch.namespace, project.namespaces):
        yield f"temporal operator namespace create --namespace {shlex.quote(namespace)}"
    for namespace, keys in _search_attributes(project, launch).items():
        yield from (creation_command(namespace, key) for key in keys)
    for endpoint in _endpoints(project, launch):
        if endpoint.allowed_callers is not None:
            callers = list(endpoint.allowed_callers)
            yield f"# On Temporal Cloud, allow only these callers: {callers!r}"
        yield "temporal operator nexus endpoint create " + shlex.join(
            [
                *("--name", endpoint.name),
                *("--target-namespace", endpoint.namespace),
                *("--target-task-queue", endpoint.task_queue),
            ]
        )


def start_command(project: Project, starter: Starter, launch: Launch) -> str:
    start = starter.function(*sample_arguments(starter.function))
    queue = start.options.get("task_queue")
    # The address is spelled out, in case the shell's settings name another server.
    words = ["temporal", "workflow", "start", "--address", launch.server["target_host"]]
    words += ["--namespace", launch.namespace(starter.namespace)]
    words += ["--task-queue", queue or fill(starter.task_queue or "", launch.params)]
    words += ["--type", start.workflow]
    if "id" in start.options:
        words += ["--workflow-id", start.options["id"]]
    converter = project.converter.payload_converter
    for argument in start.arguments:
        value = argument.decode() if isinstance(argument, bytes) else argument
        words += ["--input", converter.to_payloads([value])[0].data.decode() or "null"]
    return shlex.join(words)


def _announce(project: Project, launch: Launch, ui_port: int) -> None:
    address = launch.server["target_host"]
    print(f"\nTemporal is at {address}.")
    if address != LOCAL_ADDRESS:
        print(f"Clients need TEMPORAL_ADDRESS={address}")
    print(f"Its web UI is at http://{HOST}:{ui_port}")
    print("Unfilled stubs answer with sample values. Start a workflow:\n")
    for starter in project.starters:
        if starter.task_queue:
            try:
                print(start_command(project, starter, launch), end="\n\n")
            except Exception as error:
                # The user's own types may take no made-up value; the rest still runs.
                print(f"# No sample input fits {starter.name}: {error!r}\n")
    print("Ctrl-C stops everything.", flush=True)


def _require_free(port: int, flag: str, variable: str) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise CannotStart(
            f"Port {port} cannot be used ({error}). Choose another with {flag} "
            f"(`make dev {variable}=...`), or use a server that is already running "
            "with `worker --dev`."
        ) from None


async def _first_connection(
    server: subprocess.Popen[bytes], address: str
) -> Client | None:
    for _ in range(_SERVER_START_SECONDS * 10):
        if server.poll() is not None:
            break
        with contextlib.suppress(RuntimeError):
            return await Client.connect(address)
        await asyncio.sleep(0.1)
    return None


@contextlib.asynccontextmanager
async def _local_server(
    port: int, ui_port: int, namespaces: Sequence[str], stop: Stop
) -> AsyncIterator[Client]:
    program = shutil.which("temporal")
    if program is None:
        raise CannotStart(
            "The `temporal` command is not on PATH. "
            "Install it: https://docs.temporal.io/cli#install"
        )
    if port == ui_port:
        raise CannotStart(f"The server and its web UI cannot both have port {port}.")
    _require_free(port, "--port", "PORT")
    _require_free(ui_port, "--ui-port", "UI_PORT")
    command = [program, "server", "start-dev", "--ip", HOST, "--log-level", "error"]
    command += ["--port", str(port), "--ui-port", str(ui_port)]
    command += [f"--namespace={namespace}" for namespace in namespaces]
    with tempfile.TemporaryFile() as log:
        # In a session of its own it misses Ctrl-C, and outlasts the workers' shutdown.
        server = subprocess.Popen(
            command, stdout=log, stderr=log, start_new_session=True
        )
        stop.last_act = server.terminate
        try:
            client = await _first_connection(server, f"{HOST}:{port}")
            if client is None:
                log.seek(0)
                said = log.read().decode(errors="replace")
                raise CannotStart(f"`temporal server start-dev` did not start.\n{said}")
            yield client
        finally:
            server.terminate()
            server.wait()


async def develop(project: Project, launch: Launch, port: int, ui_port: int) -> None:
    """Runs a local server and every worker until a signal stops them."""
    stop = Stop(_TIME_TO_STOP)
    if hasattr(signal, "SIGHUP"):
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, stop.begin)
    stop.on_signals()
    namespaces = [launch.namespace(name) for name in project.namespaces]
    async with _local_server(port, ui_port, namespaces, stop) as client:
        for namespace, keys in _search_attributes(project, launch).items():
            await create_search_attributes(client, namespace, keys)
        for endpoint in _endpoints(project, launch):
            worker = EndpointTarget.Worker(
                namespace=endpoint.namespace, task_queue=endpoint.task_queue
            )
            spec = EndpointSpec(
                name=endpoint.name, target=EndpointTarget(worker=worker)
            )
            await client.operator_service.create_nexus_endpoint(
                CreateNexusEndpointRequest(spec=spec)
            )
        await serve(
            project,
            list(project.deployments.values()),
            launch,
            stop,
            lambda: _announce(project, launch, ui_port),
        )
