"""The test plays the executor, and reports late, twice and with the wrong token."""

import asyncio
import shutil

from temporalio.testing import WorkflowEnvironment

from jobs.activities import Activities
from jobs.client import job
from jobs.store import Store
from jobs.workers import DATA_CONVERTER, dispatcher_worker


class TroubledStore(Store):
    """Counts the hand-overs, and has its board down for the first two writes."""

    handed_over = writes = 0

    def submit(self, job_id, token):
        self.handed_over += 1
        super().submit(job_id, token)

    def project(self, job_id):
        self.writes += 1
        if self.writes <= 2:
            raise ConnectionError("the board is down")
        super().project(job_id)


async def run_twice(store):
    async with (
        asyncio.timeout(60),
        await WorkflowEnvironment.start_time_skipping(
            data_converter=DATA_CONVERTER,
            test_server_existing_path=shutil.which("temporal-test-server"),
        ) as server,
        dispatcher_worker.worker(server.client, [Activities(store)]),
    ):
        run = await job("j1").start(server.client)
        while not store.submitted("j1"):
            await asyncio.sleep(0.02)
        [token] = store.submitted("j1")

        await run.finished("an old token", "stale")
        await run.finished(token, "first")
        await run.finished(token, "duplicate")
        assert await run.result() == "first"
        assert await run.ignored() == 1
        assert (store.writes, store.board()) == (3, {"j1": "first"})

        assert await job("j1").execute(server.client) == "first"


def test_the_executor_gets_a_job_once_and_the_board_is_repaired(tmp_path):
    with TroubledStore(tmp_path / "jobs.sqlite") as store:
        asyncio.run(run_twice(store))
        assert store.handed_over == 1
