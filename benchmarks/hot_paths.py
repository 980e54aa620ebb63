"""Worker CPU for one large run: generated code against hand-written code."""

import asyncio
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from temporalio import activity
from temporalio.client import Client, WorkflowHandle

from benchmarks.commands import Bench
from benchmarks.measure import TWFGEN, Row, run
from benchmarks.metered import GENERATED, Usage, metered

_BY_HAND = Path(__file__).with_name("large_runs")
_ITEMS, _SIGNALS, _SIGNALS_AT_ONCE, _ENTRIES = 5_000, 20_000, 100, 20_000


def hot_paths(bench: Bench) -> Iterator[Row]:
    design = bench.file(f"{GENERATED}.twf", (_BY_HAND / "design.twf").read_text())
    run(TWFGEN, "scaffold", design, "hot", cwd=bench.scratch)
    shutil.copytree(_BY_HAND, bench.scratch / "hot/src" / _BY_HAND.name)
    usages = asyncio.run(asyncio.wait_for(_measure(bench.scratch / "hot/src"), 1800))
    for name, (ours, theirs) in zip(_RUNS, usages, strict=True):
        yield Row(
            f"Worker CPU for {name}, against hand-written",
            f"{ours}, against {theirs}",
            f"{ours.seconds / theirs.seconds:.2f}x",
        )


@activity.defn(name="Double")
async def _double(n: int) -> int:
    return n * 2


@activity.defn(name="Stamp")
async def _stamp(ledger: dict[str, Any]) -> dict[str, Any]:
    return {**ledger, "stamps": ledger["stamps"] + 1}


async def _measure(source: Path) -> list[list[Usage]]:
    packages = GENERATED, _BY_HAND.name
    async with metered(source, packages, [_double, _stamp]) as meters:
        return [[await e.usage(each) for e in meters] for each in _RUNS.values()]


async def _start(
    client: Client, queue: str, workflow: str, argument: object
) -> WorkflowHandle[Any, Any]:
    id = str(uuid.uuid4())
    return await client.start_workflow(workflow, argument, id=id, task_queue=queue)


async def _events(handle: WorkflowHandle[Any, Any], expected: int) -> int:
    result = await handle.result()
    assert result == expected, result
    return len((await handle.fetch_history()).events)


async def _fan_out(client: Client, queue: str) -> int:
    handle = await _start(client, queue, "Spread", list(range(_ITEMS)))
    return await _events(handle, _ITEMS * (_ITEMS - 1))


async def _signals(client: Client, queue: str) -> int:
    handle = await _start(client, queue, "Gather", _SIGNALS)
    for _ in range(_SIGNALS // _SIGNALS_AT_ONCE):
        await asyncio.gather(
            *(handle.signal("Add", 2) for _ in range(_SIGNALS_AT_ONCE))
        )
    return await _events(handle, _SIGNALS * 2)


async def _large_record(client: Client, queue: str) -> int:
    entries = [{"account": f"account-{n:016}", "cents": n} for n in range(_ENTRIES)]
    handle = await _start(client, queue, "Relay", {"stamps": 0, "entries": entries})
    return await _events(handle, 10)


_RUNS = {
    f"a fan-out of {_ITEMS:,}": _fan_out,
    f"{_SIGNALS:,} signals": _signals,
    "a 1 MB record through ten steps": _large_record,
}
