"""The typed client on a real server."""

import pytest
from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError
from temporalio.common import Priority

TALLY = """
workflow Tally(id: string, taskQueue: string, priority: int) -> (string):
    id_scheme: "tally-{id}"
    default_options:
        workflow_id_conflict_policy: USE_EXISTING
    signal Turn(again: bool):
        pass
    signal Poke():
        pass
    query Total() -> (int):
        return priority
    update Add(id: int) -> (int):
        priority += id
        return priority
    await signal Turn -> again
    if (again):
        close continue_as_new(id, taskQueue, priority)
    close complete(taskQueue + priority)
"""


async def continued(project, live, name):
    start = project.module("client").tally(name, "q", 1)
    first = await start.start(live.client)
    await first.turn(True)
    await live.wait_for_event(first.handle, "workflow_execution_continued_as_new")
    return start


async def test_a_start_that_finds_a_continued_run_can_talk_to_it(project, address):
    project.scaffold(TALLY)
    async with project.serving(queues=[project.package], address=address) as live:
        run = await (await continued(project, live, "talk")).start(live.client)
        assert await run.add(2) == 3
        assert await run.total() == 3
        await run.turn(False)
        assert await run.result() == "q3"


@pytest.mark.parametrize("way", ["start", "signal", "update"])
async def test_a_continued_run_that_was_found_can_be_cancelled(project, address, way):
    project.scaffold(TALLY)
    async with project.serving(queues=[project.package], address=address) as live:
        start = await continued(project, live, way)
        run = start.with_start(live.client)
        if way == "start":
            run = await start.start(live.client)
        else:
            await (run.poke() if way == "signal" else run.add(1))
        await run.handle.cancel()
        with pytest.raises(WorkflowFailureError):
            await run.result()
        assert (await run.handle.describe()).status is WorkflowExecutionStatus.CANCELED


async def test_parameters_and_options_of_one_name_stay_apart(project, address):
    project.scaffold(TALLY)
    async with project.serving(queues=["other"], address=address) as live:
        start = project.module("client").tally(id="a", task_queue="b", priority=4)
        options = {"id": "own-id", "task_queue": "other", "priority": Priority(2)}
        run = await start.start(live.client, **options)
        await run.turn(False)
        assert (run.id, await run.result()) == ("own-id", "b4")
        [started] = await live.events(run.handle, "workflow_execution_started")
    assert started.priority.priority_key == 2
