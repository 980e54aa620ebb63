"""Random edits to types, signatures and a parent and its child, on a real server.

Each is released, some are reverted, and workers of two releases often share the queue.
RANDOM_EDITS=8 makes that many edits for each seed.
"""

import asyncio
import json
import os
import shutil
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from itertools import cycle
from random import Random

import pytest
from released import marker, release, worker_process
from temporalio.testing import WorkflowEnvironment

from randomized.generator.editions import FIELDS, Edition, deployments
from randomized.sampling import example, seeds

EDITS = int(os.environ.get("RANDOM_EDITS", "3"))
ROUNDS_A_TURN = 25
PROMPT = (
    'history.workflowTaskRetryMaxInterval="100ms"',
    'history.timerProcessorMaxTimeShift="10ms"',
    'history.workflowIdReuseMinimalInterval="0s"',
)


class Team:
    def __init__(self, project, address, random):
        self.project, self.address, self.random = project, address, random
        self.line = []
        """The editions that have not been reverted, each with its copy of the project."""
        self.reverted, self.editions, self.handles = [], {}, []
        self.tally = Counter()

    def release(self, edition):
        release(self.project, edition.design())
        copy = self.project.folder / f"build-{len(self.line) + len(self.reverted)}"
        shutil.copytree(self.project.root, copy)
        self.line.append((edition, copy))
        module = "workflows/order.py"
        number = self.project.module("workflows.order").CURRENT_VERSION
        self.editions[marker(self.project, number, module)] = number, edition

    def revert(self):
        self.reverted.append(self.line.pop()[1])
        shutil.rmtree(self.project.root)
        shutil.copytree(self.line[-1][1], self.project.root)
        self.tally["reverts"] += 1

    async def work(self, builds):
        """Starts some runs, and moves some of the open ones on."""
        async with AsyncExitStack() as stack:
            for build in builds:
                worker = worker_process(self.project, self.address, build)
                live = await stack.enter_async_context(worker)
            for handle in self.handles:
                if self.random.random() < 0.4:
                    await nudge(handle)
            for _ in range(3):
                arguments = parcel_from(self.random), self.random.choice([1, 2, 3])
                handle = await live.start(
                    "Order", *arguments, task_timeout=timedelta(seconds=2)
                )
                await live.wait_for_event(handle, "workflow_task_completed")
                self.handles.append(handle)

    async def finish(self):
        """A reverted release's runs wait for it, so it comes back in turn."""
        waiting = self.handles
        for build in cycle([self.line[-1][1], *self.reverted]):
            async with worker_process(self.project, self.address, build):
                for _ in range(ROUNDS_A_TURN):
                    waiting = [each for each in waiting if await nudge(each)]
                    if not waiting:
                        return
                    await asyncio.sleep(0.2)


def parcel_from(random):
    """Unless it is worded, it holds numbers where a later edition may want strings."""
    worded = random.random() < 0.5
    values = {name: random.randrange(100) for name in FIELDS}
    fields = {name: f"w{n}" if worded else n for name, n in values.items()}
    return {"town": random.choice(["Ayr", "Ely"]), "worded": worded, **fields}


async def nudge(handle):
    """Sends the present run its one signal. Returns False once all have ended."""
    events = (await handle.fetch_history()).events
    if events[-1].HasField("workflow_execution_completed_event_attributes"):
        return False
    assert not events[-1].HasField(
        "workflow_execution_failed_event_attributes"
    ), events[-1]
    sent = [each.workflow_execution_signaled_event_attributes for each in events]
    if "Next" not in [each.signal_name for each in sent]:
        await handle.signal("Next")
    return True


async def runs_of(client, handle):
    """Each run's marker, parcel and last report."""
    run_id = handle.first_execution_run_id
    while run_id:
        events = (
            await client.get_workflow_handle(handle.id, run_id=run_id).fetch_history()
        ).events
        details = next(
            each.marker_recorded_event_attributes.details
            for each in events
            if each.HasField("marker_recorded_event_attributes")
        )
        calls = [
            x.activity_task_scheduled_event_attributes.input.payloads for x in events
        ]
        started = events[0].workflow_execution_started_event_attributes
        payloads = (
            details["patch-data"].payloads,
            started.input.payloads,
            [*filter(None, calls)][-1],
        )
        patch, parcel, report = (json.loads(each[0].data) for each in payloads)
        yield patch["id"], parcel, report
        run_id = events[
            -1
        ].workflow_execution_continued_as_new_event_attributes.new_execution_run_id


@pytest.mark.parametrize("seed", seeds(1))
def test_no_run_is_stuck_or_wrong(project, address, seed):
    """`address` is asked for so that this is skipped where there is no server."""
    asyncio.run(asyncio.wait_for(on_a_server(project, seed), 60 * (EDITS + 2)))


async def on_a_server(project, seed):
    """One that soon offers a task again, after a worker of another release took it."""
    async with await WorkflowEnvironment.start_local(
        dev_server_existing_path=shutil.which("temporal"),
        dev_server_log_level="never",
        dev_server_extra_args=[f"--dynamic-config-value={each}" for each in PROMPT],
    ) as env:
        await live_with(project, env.client, seed)


async def live_with(project, client, seed):
    team = Team(project, client.service_client.config.target_host, Random(seed))
    team.release(Edition())
    await team.work([team.line[-1][1]])
    # A failure is not shrunk: which worker takes a task differs from one try to the next.
    for edition, kind, reverts_first, is_mixed in example(deployments(EDITS), seed):
        previous = team.line[-1][1]
        if reverts_first:
            team.revert()
        team.release(edition)
        team.tally.update([kind, *["mixed fleets"] * is_mixed])
        await team.work([team.line[-1][1], *[previous] * is_mixed])
    await team.finish()
    for handle in team.handles:
        numbers = []
        async for pinned, parcel, report in runs_of(client, handle):
            number, edition = team.editions[pinned]
            assert report == edition.report(parcel), (handle.id, pinned)
            numbers.append(number)
        assert numbers == sorted(numbers), handle.id
        team.tally["runs"] += len(numbers)
        team.tally["moved on"] += len(set(numbers)) - 1
    assert team.tally["moved on"]
    print(dict(team.tally))
