"""Sync Nexus operations on a real server, which gives each request 10 seconds."""

import asyncio
import uuid

from temporalio import workflow
from temporalio.worker import Worker

DESK = """
nexus service Desk:
    sync Named(job: string) -> (string):
        workflow NamedJob(job) -> text
        close complete(text + "!")
    sync Plain(job: string) -> (string):
        workflow PlainJob(job) -> text
        close complete(text + "!")
    sync Paused(job: string) -> (string):
        activity Work(job)
        await timer(12s)
        close complete(job + "!")
    sync Shared(job: string) -> (string):
        workflow SharedJob(job) -> text
        close complete(text + "!")
    sync Doomed(job: string):
        workflow Refusal()
    sync Announce(id: string, priority: int):
        detach workflow Listener(id, priority)
            options:
                priority:
                    priority_key: 2
        signal Listener.Hear()
            id: "listener-{id}"
        stumble(id)

workflow NamedJob(job: string) -> (string):
    id_scheme: "named-{job}"
    activity Work(job)
    await timer(12s)
    close complete(job)

workflow PlainJob(job: string) -> (string):
    activity Work(job)
    await timer(12s)
    close complete(job)

workflow SharedJob(job: string) -> (string):
    id_scheme: "shared-{job}"
    default_options:
        workflow_id_conflict_policy: USE_EXISTING
    activity Work(job)
    await timer(12s)
    close complete(job)

workflow Refusal():
    close fail(Closed{message: "not today"})

workflow Listener(id: string, priority: int) -> (int):
    id_scheme: "listener-{id}"
    signal Hear():
        heard += priority
    signal Stop():
        pass
    heard = 0
    await signal Stop
    close complete(heard)

workflow Visit(kind: string, job: string) -> (string):
    text = ""
    switch (kind):
        case "named":
            nexus ENDPOINT Desk.Named(job) -> text
        case "plain":
            nexus ENDPOINT Desk.Plain(job) -> text
        case "paused":
            nexus ENDPOINT Desk.Paused(job) -> text
        case "shared":
            nexus ENDPOINT Desk.Shared(job) -> text
        case "announce":
            nexus ENDPOINT Desk.Announce(job, 7)
        else:
            # twfgen: catch problem
            nexus ENDPOINT Desk.Doomed(job)
            text = problem.type + ": " + problem.message
    close complete(text)

activity Work(job: string):
    work(job)

worker desk:
    workflow NamedJob
    workflow PlainJob
    workflow SharedJob
    workflow Refusal
    workflow Listener
    workflow Visit
    activity Work
    nexus service Desk

namespace default:
    worker desk
        options:
            task_queue: "ENDPOINT"
    nexus endpoint ENDPOINT
        options:
            task_queue: "ENDPOINT"
"""


def serving(project, address):
    name = f"desk{uuid.uuid4().hex}"
    result = project.scaffold(DESK.replace("ENDPOINT", name))
    codes = [each.code for each in result.diagnostics]
    assert codes.count("SYNC_OPERATION_WAITS") == 1
    return project.serving(queues=[name], endpoints={name: name}, address=address)


async def test_work_that_outlasts_a_request_is_done_once(project, address):
    kinds = ["named", "plain", "paused", "shared", "shared"]
    async with serving(project, address) as live:
        visits = [await live.start("Visit", kind, kind) for kind in kinds]
        results = await asyncio.gather(*(each.result() for each in visits))
        started = [await live.events(v, "nexus_operation_started") for v in visits]
    assert results == [f"{kind}!" for kind in kinds]
    assert sorted(live.calls) == [("Work", kind) for kind in sorted(set(kinds))]
    # These requests were answered at once, with a promise of the result.
    assert all(started[:3])


async def test_the_caller_catches_what_the_workflow_raised(project, address):
    async with serving(project, address) as live:
        assert await live.run("Visit", "doomed", "") == "Closed: not today"


async def test_a_retried_request_repeats_no_start_and_no_signal(project, address):
    attempts = []

    def stumble(*given):
        attempts.append(given)
        if len(attempts) == 1:
            raise ConnectionError

    served = serving(project, address)
    project.module("helpers").stumble = stumble
    async with served as live:
        await live.run("Visit", "announce", "news")
        listener = live.client.get_workflow_handle("listener-news")
        await listener.signal("Stop")
        assert await listener.result() == 7
    assert len(attempts) == 2


INPUTS = """
nexus service Mill:
    sync Count(items: []string) -> (int):
        close complete(len(items))
    sync Double(n: int = 4) -> (int):
        close complete(n * 2)
    sync Scale(n: int, by: int = 3) -> (int):
        close complete(n * by)
    sync Twice(block: bytes) -> ([]bytes):
        close complete([block, block])
    async Measure workflow Measure

workflow Measure(blocks: []bytes) -> (int):
    close complete(len(blocks[1]))

worker mill:
    workflow Measure
    nexus service Mill
"""


@workflow.defn(sandboxed=False)
class Outsider:
    @workflow.run
    async def run(self, endpoint: str) -> list:
        mill = workflow.create_nexus_client(service="Mill", endpoint=endpoint)
        blocks = await mill.execute_operation("Twice", b"\xff\xfe")
        asked = {"Count": None, "Double": None, "Scale": {"n": 2}, "Measure": blocks}
        return [await mill.execute_operation(*each) for each in asked.items()]


async def test_an_input_may_be_null_leave_a_default_out_or_hold_bytes(project, address):
    project.scaffold(INPUTS)
    name = f"mill{uuid.uuid4().hex}"
    where = {"queues": [name], "endpoints": {name: name}, "address": address}
    async with (
        project.serving(**where) as live,
        Worker(live.client, task_queue="outside", workflows=[Outsider]),
    ):
        results = await live.client.execute_workflow(
            Outsider.run, name, id=name, task_queue="outside"
        )
    assert results == [0, 8, 6, 2]
    project.assert_tidy()
