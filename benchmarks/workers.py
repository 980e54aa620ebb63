"""The CPU that a worker spends on a run: generated code against hand-written code."""

import asyncio
import statistics
import uuid
from collections.abc import Iterator

from temporalio import activity
from temporalio.client import Client

from benchmarks import hand_written, inputs
from benchmarks.commands import Bench
from benchmarks.measure import TWFGEN, Row, run
from benchmarks.metered import GENERATED, Usage, metered

_PACKAGES = (GENERATED, "alone", "together")
_RUNS_A_ROUND = 30
_ORDER = {"sku": "tea", "quantity": 2, "account": "a1"}


def workers(bench: Bench) -> Iterator[Row]:
    design = bench.file(f"{GENERATED}.twf", inputs.workflows(50))
    run(TWFGEN, "scaffold", design, "workers", cwd=bench.scratch)
    hand_written.write(bench.scratch / "workers/src/alone", 1)
    hand_written.write(bench.scratch / "workers/src/together", 50)
    ours, *others = asyncio.run(asyncio.wait_for(_measure(bench), 900))
    names = ("one hand-written, alone in its module", "50 hand-written in one module")
    for name, most, theirs in zip(names, (0.8, 0.5), others, strict=True):
        ratio = ours.seconds / theirs.seconds
        yield Row(
            f"Worker CPU per run, in a project of 50, against {name}",
            f"{ours}, against {theirs}",
            f"{ratio:.2f}x",
            f"at most {most}x; no more events",
            ratio <= most and ours.events <= theirs.events,
        )


@activity.defn(name="Price0")
async def _price(sku: str, quantity: int) -> dict[str, int]:
    return {"total": 1500}


@activity.defn(name="Charge0")
async def _charge(account: str, amount: int) -> dict[str, str]:
    return {"id": "p1"}


@activity.defn(name="Ship0")
async def _ship(sku: str) -> str:
    return "parcel"


async def _measure(bench: Bench) -> list[Usage]:
    source = bench.scratch / "workers/src"
    async with metered(source, _PACKAGES, [_price, _charge, _ship]) as meters:
        rounds = [
            [await each.usage(_run_once, _RUNS_A_ROUND) for each in meters]
            for _ in range(bench.rounds * 2 + 1)
        ]
    return [statistics.median_low(each) for each in zip(*rounds[1:], strict=True)]


async def _run_once(client: Client, queue: str) -> int:
    handle = await client.start_workflow(
        "Fulfil0",
        _ORDER,
        id=str(uuid.uuid4()),
        task_queue=queue,
        start_signal="Approve",
        start_signal_args=["Ada"],
    )
    receipt = await handle.result()
    assert receipt == {
        "paymentId": "p1",
        "parcel": "parcel",
        "approver": "Ada",
    }, receipt
    return len((await handle.fetch_history()).events)
