"""How long the generated test of a long loop takes, and the least that it could."""

import asyncio
import sys
import time
from collections.abc import Iterator
from xml.etree import ElementTree

from temporalio.worker import Replayer, Worker

from benchmarks.bare_loop import BareLoop, step
from benchmarks.commands import Bench
from benchmarks.measure import TWFGEN, Row, run
from twfgen.runtime.testing.session import start_server

_PASSES, _MOST_SECONDS = 1000, 4
_LOOPS = {
    "an activity": (True, False),
    "a timer": (False, True),
    "an activity and a timer": (True, True),
}
"""Whether each pass makes a call, and whether it sleeps."""


def generated_tests(bench: Bench) -> Iterator[Row]:
    for number, (name, (calls, sleeps)) in enumerate(_LOOPS.items()):
        ours = _generated(bench, f"loop{number}", _design(calls, sleeps))
        floor = asyncio.run(_by_hand(calls, sleeps))
        yield Row(
            f"The generated test of {_PASSES:,} passes with {name}, against running "
            "and replaying a hand-written loop",
            f"{ours:.1f} s, against {floor:.1f} s",
            f"{ours / floor:.1f}x",
            f"at most {_MOST_SECONDS} s",
            ours <= _MOST_SECONDS,
        )


def _design(calls: bool, sleeps: bool) -> str:
    return (
        f"workflow Loop() -> (int):\n    n = 0\n    for (n < {_PASSES}):\n"
        + "        activity Step(n)\n" * calls
        + "        await timer(1m)\n" * sleeps
        + "        n++\n    close complete(n)\n"
        + "\nactivity Step(n: int):\n    step(n)\n" * calls
    )


def _generated(bench: Bench, name: str, design: str) -> float:
    """The seconds of the one scenario that completes, and so makes every pass."""
    run(TWFGEN, "scaffold", bench.file(f"{name}.twf", design), name, cwd=bench.scratch)
    report = bench.scratch / f"{name}.xml"
    options = f"--junitxml={report}", "--override-ini=junit_duration_report=call"
    run(sys.executable, "-m", "pytest", *options, cwd=bench.scratch / name)
    cases = ElementTree.parse(report).iter("testcase")
    [whole] = (each for each in cases if "completes" in each.attrib["name"])
    return float(whole.attrib["time"])


async def _by_hand(calls: bool, sleeps: bool) -> float:
    async with (
        await start_server("test", []) as server,
        Worker(server.client, task_queue="q", workflows=[BareLoop], activities=[step]),
    ):
        started = time.perf_counter()
        handle = await server.client.start_workflow(
            BareLoop.run, args=[_PASSES, calls, sleeps], id="loop", task_queue="q"
        )
        await handle.result()
        history = await handle.fetch_history()
        await Replayer(workflows=[BareLoop]).replay_workflow(history)
        return time.perf_counter() - started
