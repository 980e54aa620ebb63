"""Runs the scaffolded greeting sample on the time-skipping server, for `make demo`."""

import asyncio
import shutil

from greeting.activities import Activities
from greeting.client import greet
from greeting.workers import DATA_CONVERTER, DEPLOYMENTS
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig
from temporalio.testing import WorkflowEnvironment


async def main() -> None:
    # The SDK warns that the test server is not a recent Temporal.
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(LoggingConfig("ERROR"))))
    server = await WorkflowEnvironment.start_time_skipping(
        data_converter=DATA_CONVERTER,
        test_server_existing_path=shutil.which("temporal-test-server"),
    )
    async with server, DEPLOYMENTS["greeter"].worker(server.client, [Activities()]):
        run = await greet("Temporal").start(server.client)
        print(
            '\nStarted Greet("Temporal"), which waits five seconds for a better name.'
        )
        print(f"Query Addressee: {await run.addressee()}")
        await run.rename("world")
        print('Signal Rename("world")')
        print(f"Result: {await run.result()}")
    print("\nThe project is in out/greeting.")


if __name__ == "__main__":
    asyncio.run(asyncio.wait_for(main(), timeout=60))
