"""The command line of `python -m <package>`."""

import argparse
import asyncio
import difflib
import inspect
import os
import shlex
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, get_type_hints

from pydantic import ValidationError
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.exceptions import TemporalError

from ..workflow.data.values import misfit
from ..workflow.data.wire_format import for_payload
from .cluster.schedules import apply_schedule, dropped_schedules
from .connecting import (
    EXPORTERS,
    TRACING_VARIABLE,
    open_client,
    secrets_in,
    server_config,
)
from .deploying import PACKAGE, fill, parameters_of
from .developing import HOST, develop, registration_commands
from .implementations import CannotStart
from .logs import set_up_logging
from .samples import SAMPLE_TEXT
from .serving import Launch, Project, Starter, serve
from .starting import Start, StartOptions

T = TypeVar("T")


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def argument_parser() -> argparse.ArgumentParser:
    def setting(parser: Any, flag: str, variable: str, help: str, **more: Any) -> None:
        default = os.environ.get(variable) or None
        parser.add_argument(flag, default=default, help=f"{help} [${variable}]", **more)

    names = argparse.ArgumentParser(add_help=False)
    for flag, metavar, help in [
        (
            "--param",
            "NAME=VALUE",
            "fill {NAME} in a name, or give a config: text as it is, a list or a "
            "record as JSON",
        ),
        ("--namespace", "DESIGNED=ACTUAL", "the server's name for a namespace"),
    ]:
        names.add_argument(
            flag, type=_pair, action="append", default=[], metavar=metavar, help=help
        )
    remote = argparse.ArgumentParser(add_help=False)
    remote.add_argument("--profile", help="a profile of Temporal's settings file")
    running = argparse.ArgumentParser(add_help=False)
    setting(
        running,
        "--metrics",
        "METRICS_ADDRESS",
        "serve Prometheus metrics at /metrics",
        metavar="IP:PORT",
    )
    setting(
        running,
        "--tracing",
        TRACING_VARIABLE,
        "export spans, with the `tracing` extra; otlp goes over HTTP, by the "
        "OTEL_* variables",
        choices=EXPORTERS,
    )
    setting(
        running,
        "--log-level",
        "LOG_LEVEL",
        "debug, info (the default), warning or error",
    )
    setting(
        running,
        "--log-format",
        "LOG_FORMAT",
        "text by default",
        choices=["text", "json"],
    )

    parser = argparse.ArgumentParser(prog=f"python -m {PACKAGE}")
    add = parser.add_subparsers(dest="command", required=True).add_parser

    worker = add(
        "worker", parents=[names, remote, running], help="run the named workers, or all"
    )
    worker.add_argument("names", nargs="*", metavar="WORKER", help="all by default")
    setting(worker, "--build-id", "BUILD_ID", "this build, for versioned workers")
    for flag, help in [
        ("--dev", "answer for unfilled stubs with sample values; local servers only"),
        ("--allow-unfilled", "start with unfilled stubs, which fail when called"),
        ("--allow-unreleased", "run code that `twfgen release` has not frozen"),
    ]:
        worker.add_argument(flag, action="store_true", help=help)

    dev = add(
        "dev",
        parents=[names, running],
        help="run all workers on a local server that has the design's namespaces, "
        "search attributes and endpoints",
    )
    dev.add_argument("--port", type=int, default=7233, help="7233 by default")
    dev.add_argument("--ui-port", type=int, help="the port plus 1000 by default")

    start = add(
        "start",
        parents=[names, remote],
        help="start a workflow with the design's ID, queue and options, and print the ID",
    )
    start.add_argument("workflow")
    start.add_argument("inputs", nargs="*", metavar="JSON", help="one per parameter")
    start.add_argument("--id", help="the workflow ID, in place of the design's")
    start.add_argument("--task-queue", help="in place of the design's")
    start.add_argument("--wait", action="store_true", help="print the result")

    schedules = add(
        "schedules",
        parents=[names, remote],
        help="create or update the design's Schedules. A pause stays, as does a "
        "policy that a design cannot state. A dropped one is named, and not deleted",
    )
    schedules.add_argument("action", choices=["apply"], help="create or update them")
    add(
        "registration",
        parents=[names],
        help="print the `temporal` commands that create the design's namespaces, "
        "search attributes and endpoints",
    )
    add("list", help="list the workers, with their namespaces and queues")
    return parser


def _choose(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name in known:
        return known[name]
    close = difflib.get_close_matches(name, list(known), n=1)
    hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}."
    raise CannotStart(f"The design has no {kind} {name}. {hint}")


def _design_parameters(project: Project) -> list[str]:
    return parameters_of(
        *project.namespaces,
        *(each.task_queue for each in project.deployments.values()),
        *(each.task_queue for each in project.starters),
        *(text for each in project.endpoints for text in (each.name, each.task_queue)),
    )


def _given_names(project: Project, asked: argparse.Namespace) -> dict[str, Any]:
    """A misspelt name would otherwise send a worker to the wrong place in silence."""
    params, namespaces = dict(asked.param), dict(asked.namespace)
    known = dict.fromkeys(_design_parameters(project), SAMPLE_TEXT)
    configs = {name: "" for e in project.deployments.values() for name in e.configs}
    for name in params:
        _choose("parameter", name, known | configs)
    filled = [fill(name, known | params) for name in project.namespaces]
    for name in namespaces:
        _choose("namespace", name, dict.fromkeys([*project.namespaces, *filled]))
    if asked.command == "dev":
        params = known | params
    return {"params": params, "namespaces": namespaces}


def _set_up_logging(asked: argparse.Namespace, secrets: Sequence[str] = ()) -> None:
    try:
        set_up_logging(asked.log_level or "info", asked.log_format == "json", secrets)
    except ValueError:
        raise CannotStart("The log level is debug, info, warning or error.") from None


def _worker(project: Project, asked: argparse.Namespace) -> None:
    names = dict.fromkeys(asked.names or project.deployments)
    if not names:
        raise CannotStart("The design has no Python worker with anything to run.")
    deployments = [_choose("Python worker", n, project.deployments) for n in names]
    launch = Launch(
        server=server_config(asked.profile),
        **_given_names(project, asked),
        build_id=asked.build_id,
        metrics=asked.metrics,
        tracing=asked.tracing,
        development=asked.dev,
        allow_unfilled=asked.allow_unfilled,
        allow_unreleased=asked.allow_unreleased,
    )
    _set_up_logging(asked, secrets_in(launch.server))
    asyncio.run(serve(project, deployments, launch))


def _dev(project: Project, asked: argparse.Namespace) -> None:
    # The environment's connection settings are left out: they may be production's.
    launch = Launch(
        server={"target_host": f"{HOST}:{asked.port}"},
        **_given_names(project, asked),
        metrics=asked.metrics,
        tracing=asked.tracing,
        development=True,
    )
    _set_up_logging(asked)
    ui_port = asked.ui_port or asked.port + 1000
    asyncio.run(develop(project, launch, asked.port, ui_port))


def _read_inputs(project: Project, starter: Starter, texts: list[str]) -> list[Any]:
    parameters = inspect.signature(starter.function).parameters
    required = sum(each.default is each.empty for each in parameters.values())
    if not required <= len(texts) <= len(parameters):
        wanted = ", ".join(parameters) or "none"
        raise CannotStart(f"{starter.name} takes a JSON input for each of: {wanted}.")
    hints, values = get_type_hints(starter.function, include_extras=True), []
    for name, text in zip(parameters, texts, strict=False):
        payload = Payload(metadata={"encoding": b"json/plain"}, data=text.encode())
        try:
            converter = project.converter.payload_converter
            values += converter.from_payloads([payload], [hints[name]])
        except (ValueError, RuntimeError) as error:
            cause = error.__cause__ or error
            why = (
                misfit(name, cause, hints[name])
                if isinstance(cause, ValidationError)
                else cause
            )
            raise CannotStart(f"The input for {name} does not fit: {why}") from None
    return values


def _designed_queue(
    starter: Starter, start: Start[Any], launch: Launch, remedy: str
) -> StartOptions:
    """The queue with its `{param}`s filled, unless the start has one already."""
    if "task_queue" in start.options:
        return StartOptions()
    if not starter.task_queue:
        raise CannotStart(f"No worker hosts {starter.name}: {remedy}.")
    return StartOptions(task_queue=fill(starter.task_queue, launch.params))


async def _client_for(project: Project, launch: Launch, designed: str | None) -> Client:
    server = launch.server.copy()
    server["namespace"] = launch.namespace(designed, server.get("namespace"))
    return await open_client(project.app, project.converter, server)


async def _apply_schedules(project: Project, asked: argparse.Namespace) -> None:
    launch = Launch(server=server_config(asked.profile), **_given_names(project, asked))
    starters = {starter.name: starter for starter in project.starters}
    # A namespace that has lost its last schedule is still searched for dropped ones.
    spaces = [starters[each.workflow].namespace for each in project.schedules]
    spaces += (
        each.namespace
        for each in project.starters
        if set(parameters_of(each.namespace)) <= launch.params.keys()
    )
    clients = {e: await _client_for(project, launch, e) for e in dict.fromkeys(spaces)}
    applied: dict[str, list[str]] = {e.namespace: [] for e in clients.values()}
    for each in project.schedules:
        starter = starters[each.workflow]
        start, client = starter.function(*each.arguments), clients[starter.namespace]
        options = _designed_queue(starter, start, launch, "list it under one")
        done = await apply_schedule(client, each, start.as_action(each.id, **options))
        applied[client.namespace].append(each.id)
        print(f"{each.id}: {done}", flush=True)
    for client in {each.namespace: each for each in clients.values()}.values():
        async for id in dropped_schedules(client, applied[client.namespace]):
            flags = shlex.join(["--namespace", client.namespace, "--schedule-id", id])
            print(f"{id}: no longer in the design, and still running. To remove it:")
            print(f"  temporal schedule delete {flags}")


async def _start(project: Project, asked: argparse.Namespace) -> None:
    starters = {starter.name: starter for starter in project.starters}
    starter = _choose("workflow", asked.workflow, starters)
    start = starter.function(*_read_inputs(project, starter, asked.inputs))
    launch = Launch(server=server_config(asked.profile), **_given_names(project, asked))
    options = StartOptions(id=asked.id) if asked.id else StartOptions()
    if asked.task_queue:
        options["task_queue"] = asked.task_queue
    else:
        options |= _designed_queue(starter, start, launch, "give --task-queue")
    client = await _client_for(project, launch, starter.namespace)
    run = await start.start(client, **options)
    print(run.id, file=sys.stderr if asked.wait else None, flush=True)
    if asked.wait:
        value = for_payload(await run.result())
        [result] = project.converter.payload_converter.to_payloads([value])
        print(result.data.decode(errors="backslashreplace") or "null")


def _causes(error: BaseException | None) -> str:
    texts = []
    while error is not None and not isinstance(error, RuntimeError):
        texts.append(str(error))
        error = error.__cause__
    return ": ".join(texts)


def main(project: Project) -> None:
    asked = argument_parser().parse_args()
    try:
        if asked.command == "worker":
            _worker(project, asked)
        elif asked.command == "dev":
            _dev(project, asked)
        elif asked.command == "start":
            asyncio.run(_start(project, asked))
        elif asked.command == "schedules":
            asyncio.run(_apply_schedules(project, asked))
        elif asked.command == "registration":
            launch = Launch(server={}, **_given_names(project, asked))
            commands = list(registration_commands(project, launch))
            print("\n".join(commands) or "# The design has no namespace to create.")
        else:
            for name, each in project.deployments.items():
                print(name, each.namespace or "default", each.task_queue, sep="\t")
    except (CannotStart, TemporalError) as error:
        sys.exit(f"error: {_causes(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # An older SDK aborts the process if Python exits under one of its callbacks.
        time.sleep(0.02)
