"""Random edits to types, signatures and a parent and its child, on a real server.

Each is released, some are reverted, and workers of two releases often share the queue.
RANDOM_RELEASES=10:14:8 takes the seeds 10 to 13, and makes 8 edits for each.
"""

import asyncio
import json
import os
import shutil
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from random import Random

import pytest
from random_editions import Edition, parcel_from
from released import marker, release, worker_process
from temporalio.client import Client

FIRST, END, EDITS = map(int, os.environ.get("RANDOM_RELEASES", "0:1:3").split(":"))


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

    async def deploy(self, stack, builds):
        for build in builds:
            live = await stack.enter_async_context(
                worker_process(self.project, self.address, build)
            )
        return live

    async def work(self, builds):
        """Starts some runs, and moves some of the open ones on."""
        async with AsyncExitStack() as stack:
            live = await self.deploy(stack, builds)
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
        """A reverted release's runs wait for it, so it has to come back."""
        async with AsyncExitStack() as stack:
            await self.deploy(stack, [self.line[-1][1], *self.reverted])
            await asyncio.gather(*map(to_the_end, self.handles))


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


async def to_the_end(handle):
    while await nudge(handle):
        await asyncio.sleep(0.2)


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


@pytest.mark.parametrize("seed", range(FIRST, END))
def test_no_run_is_stuck_or_wrong(project, address, seed):
    asyncio.run(asyncio.wait_for(live_with(project, address, seed), 60 * (EDITS + 2)))


async def live_with(project, address, seed):
    random = Random(seed)
    team = Team(project, address, random)
    team.release(Edition())
    await team.work([team.line[-1][1]])
    for step in range(EDITS):
        previous = team.line[-1][1]
        if len(team.line) > 1 and (step == 2 or random.random() < 0.2):
            team.revert()
        edition, kind = team.line[-1][0].edited(random)
        team.release(edition)
        is_mixed = step == 0 or random.random() < 0.6
        team.tally.update([kind, *["mixed fleets"] * is_mixed])
        await team.work([team.line[-1][1], *[previous] * is_mixed])
    await team.finish()
    client = await Client.connect(address)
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
