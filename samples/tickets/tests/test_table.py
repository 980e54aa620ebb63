"""The table decides, and an edit to it takes effect at continue-as-new."""

import asyncio
import inspect
import shutil
from pathlib import Path

from temporalio.client import WorkflowExecutionStatus
from temporalio.testing import WorkflowEnvironment

from tickets.activities import Activities
from tickets.client import TicketRun, ticket
from tickets.workers import DATA_CONVERTER, helpdesk_worker


async def follow(table, audit):
    async with (
        asyncio.timeout(60),
        await WorkflowEnvironment.start_time_skipping(
            data_converter=DATA_CONVERTER,
            test_server_existing_path=shutil.which("temporal-test-server"),
        ) as server,
        helpdesk_worker.worker(server.client, [Activities(table, audit)]),
    ):
        run = await ticket("t1", "new").start(server.client)
        first = TicketRun(server.client, run.id, run.handle.first_execution_run_id)
        await run.happened("assign")
        while await run.status() != "open":
            await asyncio.sleep(0.02)

        rule = '[moves.open]\nabandon = "closed"'
        table.write_text(table.read_text().replace("[moves.open]", rule))
        for event in ("abandon", "ask", "reply", "confirm"):
            await run.happened(event)
        continued = WorkflowExecutionStatus.CONTINUED_AS_NEW
        while (await first.handle.describe()).status != continued:
            await asyncio.sleep(0.02)

        await run.happened("abandon")
        return await run.result()


def test_a_new_move_is_refused_until_the_ticket_continues_as_new(tmp_path):
    table, audit = tmp_path / "table.toml", tmp_path / "audit.log"
    shutil.copy(Path(inspect.getfile(Activities)).with_name("table.toml"), table)

    assert asyncio.run(follow(table, audit)) == "closed"
    assert audit.read_text().splitlines() == [
        "t1: new to open",
        "t1: no abandon when open",
        "t1: open to waiting",
        "t1: waiting to open",
        "t1: no confirm when open",
        "t1: open to closed",
    ]
