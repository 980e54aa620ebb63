"""A small workflow to release and change, for the tests of versions."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager

from deployed import Process
from harness import Live
from temporalio.api.enums.v1 import EventType
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import Replayer

from twfgen import api

_TASK_COMPLETED = EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED
_LEAVE_NO_WORK = (
    EventType.EVENT_TYPE_MARKER_RECORDED,
    EventType.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED,
)

ACTIVITIES = "".join(
    f"\nactivity {n}(load: int):\n    do(load)\n" for n in ("Soak", "Spin", "Dry")
)
SOAK, SPIN, DRY = (f"activity {name}(load)" for name in ("Soak", "Spin", "Dry"))
WAIT = "await signal Next"


def wash(*lines, activities=ACTIVITIES):
    head = "workflow Wash(load: int) -> (int):\n    signal Next():\n        pass\n"
    return (
        head
        + "".join(f"    {line}\n" for line in (*lines, "close complete(load)"))
        + activities
    )


def release(project, design):
    project.scaffold(design)
    result = api.release(project.root)
    assert result.ok, result.diagnostics
    return result


def text(project, path="workflows/wash.py"):
    return (project.source / path).read_text()


def refusal(result):
    (error,) = [each for each in result.diagnostics if each.severity == "error"]
    return error.code, error.message


def try_scaffold(project, design):
    (project.folder / "design.twf").write_text(design)
    return api.scaffold(project.folder / "design.twf", project.root)


def tree(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


async def finished_history(project, workflow="Wash", *arguments):
    async with project.serving() as live:
        handle = await live.start(workflow, *(arguments or [1]))
        await handle.signal("Next")
        await handle.result()
        return await live.history(handle)


async def replay(project, history):
    classes = project.workflows()
    await Replayer(
        workflows=classes, data_converter=pydantic_data_converter
    ).replay_workflow(history)


def frozen(project, role):
    """The text of each frozen module of one kind, such as "wash" or "models"."""
    return [p.read_text() for p in (project.source / "releases").glob(f"{role}_*.py")]


def on(address, project):
    """Options for `serving`, on the real server, with a replay at every task."""
    return {"address": address, "queues": [project.package], "max_cached_workflows": 0}


async def at_rest(handle):
    """A task handed to a worker that is stopping is lost until it times out."""
    while True:
        kinds = [each.event_type for each in (await handle.fetch_history()).events]
        if [kind for kind in kinds if kind not in _LEAVE_NO_WORK][
            -1
        ] == _TASK_COMPLETED:
            return handle
        await asyncio.sleep(0.01)


def marker(project, version, path="workflows/wash.py"):
    return re.search(rf'"(\w+-v{version}-\w+)"', text(project, path))[1]


@asynccontextmanager
async def worker_process(project, address, root=None):
    """The project's own worker, with its activities and validators."""
    root = root or project.root
    process = Process(
        [sys.executable, "-m", project.package, "worker", "--allow-unfilled"],
        root / "worker.log",
        env=os.environ | {"PYTHONPATH": str(root / "src"), "TEMPORAL_ADDRESS": address},
    )
    try:
        await asyncio.to_thread(process.wait_for, "polls queue")
        client = await Client.connect(address, data_converter=pydantic_data_converter)
        yield Live(WorkflowEnvironment.from_client(client), project.package, {})
    finally:
        await asyncio.to_thread(process.stop)
