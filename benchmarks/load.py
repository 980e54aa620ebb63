"""Generated workers under load on a real server: `python -m benchmarks.load`.

Exits with an error unless every run ends as it should. Needs `temporal` on PATH, and
Linux for the worker's memory.
"""

import asyncio
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from temporalio.client import Client, WorkflowFailureError
from temporalio.testing import WorkflowEnvironment

from twfgen import api

FAN_OUT, SAGAS = 5000, 200
IMPORTS = 10_000, 100_000
_SAMPLES = Path(__file__).parent.parent / "samples"
_SQUARES = """\
workflow Squares(count: int) -> (list[int]):
    await all:
        for (n in range(count)):
            activity Square(n) -> square
    close complete(square)

activity Square(n: int) -> (int):
    return n * n
"""
# A card, an item, and whether the order should end up paid.
_ORDERS = [
    *[("good", "kettle", True)] * 5,
    *[("flaky", "kettle", True)] * 2,
    ("empty", "kettle", False),
    ("stolen", "kettle", False),
    ("flaky", "sold-out", False),
]


def _require(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")


@contextmanager
def _worker(
    client: Client, root: Path, package: str
) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(
        [sys.executable, "-m", package, "worker", "--log-level", "error"],
        cwd=root,
        env={
            "PYTHONPATH": "src",
            "TEMPORAL_ADDRESS": client.service_client.config.target_host,
            "TEMPORAL_NAMESPACE": client.namespace,
            "TEMPORAL_CONFIG_FILE": str(root / "none.toml"),
        },
    )
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


async def fan_out(client: Client, root: Path) -> None:
    root.mkdir()
    (root / "squares.twf").write_text(_SQUARES)
    api.scaffold(root / "squares.twf", root, package="squares")
    with _worker(client, root, "squares"):
        began = time.monotonic()
        run = await client.start_workflow(
            "Squares", FAN_OUT, id="squares", task_queue="squares"
        )
        squares = await run.result()
        seconds = time.monotonic() - began
    _require(squares == [n * n for n in range(FAN_OUT)], "every result, in order")
    events = (await run.fetch_history()).events
    pending = most = failed_tasks = 0
    for event in events:
        pending += event.HasField("activity_task_scheduled_event_attributes")
        pending -= event.HasField("activity_task_completed_event_attributes")
        failed_tasks += event.HasField("workflow_task_failed_event_attributes")
        most = max(most, pending)
    print(
        f"fan-out of {FAN_OUT}: {seconds:.0f} s, {len(events)} events, "
        f"at most {most} pending, {failed_tasks} failed workflow tasks"
    )


def _column(path: Path, query: str) -> list[Any]:
    with closing(sqlite3.connect(path, timeout=30)) as database:
        return [row[0] for row in database.execute(query)]


def _books(root: Path, query: str) -> list[Any]:
    return _column(root / "books.sqlite", query)


def _requests(root: Path) -> int:
    try:
        return int(_books(root, "SELECT count(*) FROM requests")[0])
    except sqlite3.OperationalError:
        return 0


async def _is_paid(client: Client, number: int) -> bool:
    card, item, _ = _ORDERS[number % len(_ORDERS)]
    order = {"id": f"o{number}", "card": card, "amount": "19.90", "item": item}
    try:
        await client.execute_workflow(
            "Payment", order, id=f"payment-{number}", task_queue="payments"
        )
    except WorkflowFailureError:
        return False
    return True


async def sagas(client: Client, root: Path) -> None:
    shutil.copytree(_SAMPLES / "payment", root)
    api.scaffold(root / "payment.twf", root, package="payment")
    began = time.monotonic()
    runs = [asyncio.create_task(_is_paid(client, number)) for number in range(SAGAS)]
    open_at_kill = []
    for requests in (SAGAS * 3 // 2, SAGAS * 3):
        with _worker(client, root, "payment") as process:
            while _requests(root) < requests:
                await asyncio.sleep(0.01)
            process.send_signal(signal.SIGKILL)
            open_at_kill.append(sum(not run.done() for run in runs))
    with _worker(client, root, "payment"):
        paid = await asyncio.gather(*runs)
    seconds = time.monotonic() - began

    expected = [_ORDERS[number % len(_ORDERS)][2] for number in range(SAGAS)]
    kept = _books(root, "SELECT order_id FROM charges WHERE NOT refunded")
    charges = Counter(_books(root, "SELECT order_id FROM charges"))
    _require(all(open_at_kill), "both kills came while runs were open")
    _require(paid == expected, "each run ended as its order should")
    _require(
        sorted(kept) == sorted(f"o{n}" for n in range(SAGAS) if expected[n]),
        "exactly the paid orders are charged",
    )
    _require(set(charges.values()) == {1}, "no order was charged twice")
    _require(not _books(root, "SELECT 1 FROM payments WHERE held"), "no hold is left")
    [captures] = _books(root, "SELECT count(*) FROM requests WHERE kind = 'capture'")
    print(
        f"{SAGAS} sagas: {seconds:.0f} s, {sum(paid)} paid, {SAGAS - sum(paid)} undone, "
        f"{open_at_kill} open at the kills, {captures} capture requests for "
        f"{len(charges)} charges, no hold left"
    )


def _peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    """Not `ru_maxrss`, which a process inherits from the one that starts it."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def _import(client: Client, root: Path, count: int) -> float:
    """The peak memory of a new worker that imports a file of this many rows."""
    shutil.copytree(_SAMPLES / "importer", root)
    api.scaffold(root / "importer.twf", root, package="importer")
    (root / "inbox").mkdir()
    with (root / "inbox" / "mugs.jsonl").open("w") as file:
        for n in range(count):
            price = "free" if n % 1000 == 0 else "4.50"
            print(
                json.dumps({"sku": f"s{n}", "name": "Mug", "price": price}), file=file
            )
    with _worker(client, root, "importer") as process:
        began = time.monotonic()
        tally = await client.execute_workflow(
            "ImportFile", "mugs.jsonl", id=f"import-{count}", task_queue="imports"
        )
        seconds, megabytes = time.monotonic() - began, _peak_megabytes(process)
    good, bad = count - count // 1000, count // 1000
    stored = _column(root / "catalogue.sqlite", "SELECT count(*) FROM products")
    _require(tally == {"imported": good, "rejected": bad}, "each row is counted once")
    _require(stored == [good], "each good row is stored")
    print(f"import of {count}: {seconds:.0f} s, worker's peak {megabytes:.0f} MB")
    return megabytes


async def imports(client: Client, root: Path) -> None:
    small, large = [await _import(client, root / str(n), n) for n in IMPORTS]
    _require(large < small * 1.1, "the worker's memory does not grow with the file")


async def main() -> None:
    program = shutil.which("temporal")
    _require(program is not None, "`temporal` is on PATH")
    for measure in (fan_out, sagas, imports):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                async with await WorkflowEnvironment.start_local(
                    dev_server_existing_path=program, dev_server_log_level="never"
                ) as server:
                    async with asyncio.timeout(1200):
                        await measure(server.client, Path(folder) / "project")


if __name__ == "__main__":
    asyncio.run(main())
