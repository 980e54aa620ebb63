"""The CPU that a worker spends on a run: generated code against hand-written code.

Each worker is a process of its own that runs workflows only, so that neither the
client nor the activities count.
"""

import asyncio
import importlib
import shutil
import statistics
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack

from temporalio import activity
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import Worker

from benchmarks import hand_written, inputs
from benchmarks.commands import Bench
from benchmarks.measure import ENVIRONMENT, REPO, TWFGEN, Row, run

_PACKAGES = ("generated_shop", "alone", "together")
_RUNS_A_ROUND = 30
_ORDER = {"sku": "tea", "quantity": 2, "account": "a1"}


def workers(bench: Bench) -> Iterator[Row]:
    # The SDK warns that the test server is not a recent Temporal.
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(LoggingConfig("ERROR"))))
    design = bench.file("generated_shop.twf", inputs.workflows(50))
    run(TWFGEN, "scaffold", design, "workers", cwd=bench.scratch)
    hand_written.write(bench.scratch / "workers/src/alone", 1)
    hand_written.write(bench.scratch / "workers/src/together", 50)
    (ours, events), *others = asyncio.run(asyncio.wait_for(_measure(bench), 900))
    names = ("one hand-written, alone in its module", "50 hand-written in one module")
    for name, most, (theirs, their_events) in zip(
        names, (0.8, 0.5), others, strict=True
    ):
        yield Row(
            f"Worker CPU per run, in a project of 50, against {name}",
            f"{ours * 1000:.1f} ms and {events} events, "
            f"against {theirs * 1000:.1f} ms and {their_events}",
            f"{ours / theirs:.2f}x",
            f"at most {most}x; no more events",
            ours / theirs <= most and events <= their_events,
        )


@activity.defn(name="Price0")
async def _price(sku: str, quantity: int) -> dict[str, int]:
    return {"total": 1500}


@activity.defn(name="Charge0")
async def _charge(account: str, amount: int) -> dict[str, str]:
    return {"id": "p1"}


@activity.defn(name="Ship0")
async def _ship(sku: str) -> str:
    return "parcel"


async def _measure(bench: Bench) -> list[tuple[float, int]]:
    server = await WorkflowEnvironment.start_time_skipping(
        test_server_existing_path=shutil.which("temporal-test-server")
    )
    address = server.client.service_client.config.target_host
    async with server, AsyncExitStack() as running:
        running.enter_context(server.auto_time_skipping_disabled())
        processes = {}
        for package in _PACKAGES:
            # The server routes activities by the queue's name, which is the package's.
            client = await Client.connect(address)
            activities = Worker(
                client, task_queue=package, activities=[_price, _charge, _ship]
            )
            await running.enter_async_context(activities)
            processes[package] = process = await asyncio.create_subprocess_exec(
                *[sys.executable, "-m", __name__, package, address],
                cwd=REPO,
                env={**ENVIRONMENT, "PYTHONPATH": str(bench.scratch / "workers/src")},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
            )
            running.push_async_callback(process.wait)
            running.callback(process.kill)
        seconds: dict[str, list[float]] = {package: [] for package in _PACKAGES}
        events = {}
        for _ in range(bench.rounds * 2 + 1):
            for package, process in processes.items():
                before = await _cpu_of(process)
                for _ in range(_RUNS_A_ROUND):
                    events[package] = await _run_once(server.client, package)
                seconds[package].append(
                    (await _cpu_of(process) - before) / _RUNS_A_ROUND
                )
    return [(statistics.median(seconds[p][1:]), events[p]) for p in _PACKAGES]


async def _run_once(client: Client, queue: str) -> int:
    handle = await client.start_workflow(
        "Fulfil0",
        _ORDER,
        id=str(uuid.uuid4()),
        task_queue=queue,
        start_signal="Approve",
        start_signal_args=["Ada"],
    )
    receipt = await handle.result()
    assert receipt == {
        "paymentId": "p1",
        "parcel": "parcel",
        "approver": "Ada",
    }, receipt
    return len((await handle.fetch_history()).events)


async def _cpu_of(process: asyncio.subprocess.Process) -> float:
    assert process.stdin and process.stdout
    process.stdin.write(b"\n")
    return float(await process.stdout.readline())


async def _serve(package: str, address: str) -> None:
    """Answers each line of standard input with the CPU time used so far."""
    if package == _PACKAGES[0]:
        generated = importlib.import_module(f"{package}.workers")
        client = await Client.connect(address, data_converter=generated.DATA_CONVERTER)
        worker = generated.DEPLOYMENTS["main"].worker(
            client, task_queue=package, activities=[]
        )
    else:
        members = vars(importlib.import_module(f"{package}.flows"))
        flows = [each for name, each in members.items() if name.startswith("Fulfil")]
        client = await Client.connect(address, data_converter=pydantic_data_converter)
        worker = Worker(client, task_queue=package, workflows=flows)
    async with worker:
        while await asyncio.to_thread(sys.stdin.readline):
            print(time.process_time(), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
