"""Workers that run only workflows, each in a process of its own, and tell their CPU time.

So neither the client nor the activities count.
"""

import asyncio
import importlib
import shutil
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import Worker

from benchmarks.measure import ENVIRONMENT, REPO

GENERATED = "generated_shop"
"""The package that twfgen writes. Any other has its workflows in the module `flows`."""

# The SDK would warn of large payloads, and that the test server is not a recent Temporal.
Runtime.set_default(Runtime(telemetry=TelemetryConfig(LoggingConfig("ERROR"))))


class Usage(NamedTuple):
    seconds: float
    events: int

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms and {self.events:,} events"


class Meter(NamedTuple):
    client: Client
    queue: str
    process: asyncio.subprocess.Process

    async def usage(
        self, run: Callable[[Client, str], Awaitable[int]], times: int = 1
    ) -> Usage:
        """Of one run on average. `run` gives the length of its history."""
        before = await self._cpu()
        events = [await run(self.client, self.queue) for _ in range(times)]
        return Usage((await self._cpu() - before) / times, events[-1])

    async def _cpu(self) -> float:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(b"\n")
        return float(await self.process.stdout.readline())


@asynccontextmanager
async def metered(
    source: Path, packages: Sequence[str], activities: Sequence[Callable[..., Any]]
) -> AsyncIterator[list[Meter]]:
    server = await WorkflowEnvironment.start_time_skipping(
        test_server_existing_path=shutil.which("temporal-test-server")
    )
    address = server.client.service_client.config.target_host
    async with server, AsyncExitStack() as running:
        running.enter_context(server.auto_time_skipping_disabled())
        meters = []
        for package in packages:
            # The server routes activities by the queue's name, which is the package's.
            client = await Client.connect(address)
            worker = Worker(client, task_queue=package, activities=activities)
            await running.enter_async_context(worker)
            process = await asyncio.create_subprocess_exec(
                *[sys.executable, "-m", __name__, package, address],
                cwd=REPO,
                env={**ENVIRONMENT, "PYTHONPATH": str(source)},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
            )
            running.push_async_callback(process.wait)
            running.callback(process.kill)
            meters.append(Meter(server.client, package, process))
        yield meters


async def _serve(package: str, address: str) -> None:
    """Answers each line of standard input with the CPU time used so far."""
    if package == GENERATED:
        generated = importlib.import_module(f"{package}.workers")
        client = await Client.connect(address, data_converter=generated.DATA_CONVERTER)
        worker = generated.DEPLOYMENTS["main"].worker(
            client, task_queue=package, activities=[]
        )
    else:
        members = vars(importlib.import_module(f"{package}.flows")).values()
        flows = [e for e in members if isinstance(e, type) and "run" in vars(e)]
        client = await Client.connect(address, data_converter=pydantic_data_converter)
        worker = Worker(client, task_queue=package, workflows=flows)
    async with worker:
        while await asyncio.to_thread(sys.stdin.readline):
            print(time.process_time(), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
