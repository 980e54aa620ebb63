"""What the user gives a worker all takes effect, and its payloads stay out of sight."""

import asyncio
import json
import uuid
from contextlib import suppress
from datetime import timedelta

import pytest
from deployed import Deployed, free_port
from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError, WorkflowUpdateFailedError
from temporalio.common import RetryPolicy
from temporalio.worker import Worker

SHOP = """
workflow Till(balance: int) -> (int):
    signal Close(tip: int):
        pass
    update Spend(item: Item, count: int = 2) -> (int):
        balance -= item.price * count
        return balance
    await signal Close
    activity Wrap(Item{price: balance}, "plain", 1)
    close complete(balance)

activity Wrap(item: Item, note: string?, layers: int = 3) -> (string):
    return wrap(item)
"""
ACTIVITIES = """
from temporalio import activity

from .models import Item


class Activities:
    @activity.defn(name="Wrap")
    def wrap(self, item: Item, note: str | None, layers: int) -> str:
        activity.heartbeat({"card": "hunter2"})
        return f"{item.price} {note} {layers}"

    @activity.defn(name="Unlisted")
    async def unlisted(self, text: str) -> str:
        return str(Item.model_validate({"price": text}).price)
"""
VALIDATORS = """
def update_validators():
    from ._validators import validator
    from .workflows.till import Till

    def covered(till, item, count):
        if item.price * count > till.balance:
            raise ValueError("not covered")

    def modest(till, item, count):
        if count > 5:
            raise ValueError("too many")

    async def late():
        raise ValueError("never seen")

    yield validator(Till.spend, covered)
    yield validator(Till.spend, modest)
    yield validator(Till.spend, lambda till, item, count: count != 3)
    yield validator(Till.spend, lambda till, item, count: count != 4 or late())
"""
CODEC = """
def payload_codec():
    from temporalio.api.common.v1 import Payload

    class Reversing(PayloadCodec):
        async def encode(self, payloads):
            backwards = (each.SerializeToString()[::-1] for each in payloads)
            return [Payload(metadata={"encoding": b"x"}, data=b) for b in backwards]

        async def decode(self, payloads):
            return [Payload.FromString(each.data[::-1]) for each in payloads]

    return Reversing()
"""


@workflow.defn(sandboxed=False)
class Caller:
    """Stands for an older release, or for a workflow that twfgen did not write."""

    @workflow.run
    async def run(self, queue: str, name: str, arguments: list) -> str:
        return await workflow.execute_activity(
            name,
            args=arguments,
            task_queue=queue,
            start_to_close_timeout=timedelta(minutes=1),
            retry_policy=RetryPolicy(maximum_attempts=1),
        )


@pytest.fixture
def shop(tmp_path, address):
    project = Deployed(tmp_path, f"shop{free_port()}", SHOP)
    project.write(project.source / "activities.py", ACTIVITIES)
    project.env["TEMPORAL_ADDRESS"] = address
    return project


def append(path, text):
    path.write_text(path.read_text() + text)


async def start(client, shop, *arguments):
    return await client.start_workflow(
        "Till", args=arguments, id=str(uuid.uuid4()), task_queue=shop.package
    )


async def call(client, shop, name, *arguments):
    """The activity's result, if it has one, and the history of the call."""
    queue = str(uuid.uuid4())
    async with Worker(client, task_queue=queue, workflows=[Caller]):
        handle = await client.start_workflow(
            Caller.run, args=[shop.package, name, arguments], id=queue, task_queue=queue
        )
        result = None
        with suppress(WorkflowFailureError):
            result = await handle.result()
    return result, (await handle.fetch_history()).to_json()


async def test_every_validator_runs_in_order_on_every_run(shop, address):
    async def spend(handle, *arguments):
        try:
            return await handle.execute_update("Spend", args=arguments)
        except WorkflowUpdateFailedError as error:
            return error.cause.message

    append(shop.source / "app.py", VALIDATORS)
    client = await Client.connect(address)
    with shop.running("worker"):
        for _ in range(2):
            till = await start(client, shop, 100)
            assert await spend(till, {"price": 50}, 6) == "not covered"
            assert await spend(till, {"price": 1}, 6) == "too many"
            assert await spend(till, {"price": 1}, 3) == "a validator returned False"
            assert "at once" in await spend(till, {"price": 1}, 4)
            assert await spend(till, {"price": 51}) == "not covered"
            assert await spend(till, {"price": 5}) == 90


async def test_activities_serve_older_callers_and_other_workflows(shop, address):
    client = await Client.connect(address)
    with shop.running("worker"):
        answers = await asyncio.gather(
            call(client, shop, "Wrap", {"price": 5}),
            call(client, shop, "Wrap", {"price": 5}, "red"),
            call(client, shop, "Unlisted", "12"),
        )
    assert [result for result, _ in answers] == ["5 None 3", "5 red 3", "12"]


async def test_no_failure_and_no_log_line_quotes_a_payload(shop, address):
    client = await Client.connect(address)
    with shop.running("worker", LOG_LEVEL="debug") as worker:
        failures = await asyncio.gather(
            call(client, shop, "Wrap", {"price": "hunter2"}, None, 1),
            call(client, shop, "Wrap", {"price": 1}, None, "hunter2"),
            call(client, shop, "Wrap", {"price": "hunter2"}),
            call(client, shop, "Unlisted", "hunter2"),
        )
        await call(client, shop, "Wrap", {"price": 1}, "hunter2", 1)
        till = await start(client, shop, 1)
        await till.signal("Close", "hunter2")
        await till.signal("Close", 1)
        await till.result()
        with pytest.raises(AssertionError, match="does not fit") as refusal:
            shop.command("start", "Till", '"hunter2"')
    assert "hunter2" not in str(refusal.value).partition("assert")[0]
    for result, history in failures:
        assert result is None
        assert "has the wrong type" in history
        assert "hunter2" not in history
    assert "Item.price has the wrong type" in worker.output
    assert "hunter2" not in worker.output


async def test_the_packages_own_code_runs_once(shop, address):
    own = 'print("package loaded", flush=True)\nSOURCE = open(__file__).read()\n'
    shop.write(shop.source / "__init__.py", own)
    client = await Client.connect(address)
    with shop.running("worker") as worker:
        for balance in (1, 2):
            till = await start(client, shop, balance)
            await till.signal("Close", 0)
            assert await till.result() == balance
    assert worker.output.count("package loaded") == 1


def test_a_history_that_the_codec_encoded_replays(shop):
    append(shop.source / "app.py", CODEC)
    shop.python("-m", "pytest", "-q", "--record")
    session = f"""
import asyncio
from {shop.package}.client import connect, till

async def main():
    run = await till(5).start(await connect(), id="{shop.package}")
    await run.close(1)
    await run.result()

asyncio.run(main())
"""
    with shop.running("worker"):
        shop.python("-c", session)
    export = shop.run("temporal", "workflow", "show", "-w", shop.package, "-o", "json")
    started = json.loads(export)["events"][0]["workflowExecutionStartedEventAttributes"]
    assert started["input"]["payloads"][0]["metadata"] == {"encoding": "eA=="}
    shop.write("tests/histories/production.json", export)
    replaying = ("-m", "pytest", "-q", "tests/generated/test_histories.py")
    assert "skipped" not in shop.python(*replaying)

    shop.edit("app.py", "return Reversing()", "raise KeyError('CODEC_KEY')")
    with pytest.raises(AssertionError, match=r"(?s)CODEC_KEY.*1 failed, \d+ passed"):
        shop.python(*replaying)
