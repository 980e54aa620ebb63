"""How long twfgen's commands take."""

import re
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.measure import PEERS, TWFGEN, Cost, Job, Row, copy_of, interleaved, run
from twfgen import api


class Bench(NamedTuple):
    scratch: Path
    rounds: int
    design: Path
    """A real design, for the rows that name one."""

    def file(self, name: str, text: str) -> Path:
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def scaffold(self, name: str, design: str) -> Job:
        return Job([TWFGEN, "scaffold", self.file(f"{name}.twf", design), "out"])


def _writing(cost: Cost) -> str:
    return f"{cost.lines:,.0f} lines in {cost.time}"


def peers(bench: Bench) -> Iterator[Row]:
    for count, endpoints in ((3, 3), (100, 75)):
        document = bench.file("api.json", inputs.openapi(endpoints, endpoints))
        client = (PEERS / "openapi-python-client", "generate", "--path", document)
        others = {"openapi-python-client": (Job(client), 2)}
        if count == 100:
            models = bench.file("models.json", inputs.openapi(1, 2300))
            command: list[str | Path] = [PEERS / "datamodel-codegen", "--input", models]
            command += ["--input-file-type", "openapi", "--output", "models.py"]
            command += ["--output-model-type", "pydantic_v2.BaseModel"]
            others["datamodel-code-generator"] = (
                Job([*command, "--formatters", "black"]),
                10,
            )
        jobs = [bench.scaffold("shop", inputs.workflows(count))]
        ours, *costs = interleaved(
            jobs + [job for job, _ in others.values()], bench.rounds
        )
        for (peer, (_, least)), theirs in zip(others.items(), costs, strict=True):
            ratio = ours.rate / theirs.rate
            yield Row(
                f"`scaffold`, {count} workflows, against {peer}",
                f"{_writing(ours)}, against {_writing(theirs)}",
                f"{ratio:.1f}x the lines a second",
                f"at least {least}x",
                ratio >= least,
            )


def growth(bench: Bench) -> Iterator[Row]:
    for what, design, size in (
        ("workflows", inputs.workflows, 100),
        ("statements in one workflow", inputs.statements, 200),
        ("sequential `if`s", inputs.branches, 3),
    ):
        jobs = [bench.scaffold(f"size{n}", design(n)) for n in (size, size * 10)]
        small, large = interleaved(jobs, min(bench.rounds, 3))
        time_, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        yield Row(
            f"`scaffold`, from {size} to {size * 10:,} {what}",
            f"{small.time} to {large.time}; "
            f"{small.megabytes:.0f} MB to {large.megabytes:.0f} MB",
            f"{time_:.1f}x the time, {memory:.1f}x the memory",
            "at most 12x; under 500 MB",
            max(time_, memory) <= 12 and large.megabytes < 500,
        )


def others(bench: Bench) -> Iterator[Row]:
    design = inputs.workflows(100)
    step = "    activity Ship7(order.sku) -> parcel\n"
    old = bench.file("shop.twf", design)
    new = bench.file(
        "changed.twf", design.replace(step, step.replace("sku", "gift") + step)
    )
    fresh, written, released = (bench.scratch / name for name in ("a", "b", "c"))
    run(TWFGEN, "scaffold", old, fresh, cwd=bench.scratch)
    size = _implement(Path(shutil.copytree(fresh, written)) / "src/shop/activities.py")
    run(TWFGEN, "release", shutil.copytree(fresh, released), cwd=bench.scratch)
    run(TWFGEN, "scaffold", bench.design, "d", cwd=bench.scratch)
    checked_out = Job(
        [TWFGEN, "scaffold", "--check", bench.design, "."], copy_of(bench.scratch / "d")
    )
    change: list[str | Path] = [TWFGEN, "scaffold", new, "."]
    jobs = {
        f"First `scaffold`, {bench.design.name}": Job(
            [TWFGEN, "scaffold", bench.design, "."]
        ),
        f"`scaffold --check`, {bench.design.name}": checked_out,
        f"`check`, {bench.design.name}": Job([TWFGEN, "check", bench.design]),
        "`new`": Job([TWFGEN, "new", "shop", "--no-input"]),
        "`diff`, 100 workflows": Job(
            [TWFGEN, "diff", old, bench.file("same.twf", design + "\n")]
        ),
        "`release`, 100 workflows": Job([TWFGEN, "release", "."], copy_of(fresh)),
        "`scaffold` of a change, 100 workflows": Job(change, copy_of(fresh)),
        "The same after a release": Job(change, copy_of(released)),
        f"The same over an activities.py of {size:,} lines": Job(
            change, copy_of(written)
        ),
    }
    for name, cost in zip(
        jobs, interleaved([*jobs.values()], bench.rounds), strict=True
    ):
        yield Row(name, cost.time)
    seconds = []
    for number in range(bench.rounds + 1):
        started = time.perf_counter()
        assert api.scaffold(bench.design, bench.scratch / f"api{number}").ok
        seconds.append(time.perf_counter() - started)
    median = Cost(statistics.median(seconds[1:]), 0, 0)
    yield Row(f"`api.scaffold` in a running process, {bench.design.name}", median.time)


def _implement(activities: Path) -> int:
    """Gives every stub a body of 30 lines, and returns the file's length."""
    line = "        total{n} = sum(len(str(part)) for part in range({n}))\n"
    body = "".join(line.format(n=n) for n in range(29)) + "        raise KeyError\n"
    text = re.sub(r" +raise unfilled\(.*\n", body, activities.read_text())
    activities.write_text(text)
    return text.count("\n")
