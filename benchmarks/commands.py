"""How long twfgen's commands take."""

import re
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.measure import (
    PEERS,
    TWFGEN,
    Cost,
    Job,
    Row,
    copy_of,
    interleaved,
    once,
    run,
)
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


def _with_black(folder: Path) -> None:
    (folder / "out").mkdir()
    (folder / "out/pyproject.toml").write_text('[tool.twfgen]\nformatter = "black"\n')


def peers(bench: Bench) -> Iterator[Row]:
    def ours(count: int) -> Job:
        return bench.scaffold(f"shop{count}", inputs.workflows(count))

    def ours_with_black(count: int) -> Job:
        return ours(count)._replace(prepare=_with_black)

    def client(count: int) -> Job:
        document = bench.file(f"api{count}.json", inputs.openapi(count, count))
        return Job([PEERS / "openapi-python-client", "generate", "--path", document])

    def models(count: int) -> Job:
        document = bench.file(f"models{count}.json", inputs.openapi(1, count))
        command: list[str | Path] = [PEERS / "datamodel-codegen", "--input", document]
        command += ["--input-file-type", "openapi", "--output", "models.py"]
        command += ["--output-model-type", "pydantic_v2.BaseModel"]
        return Job([*command, "--formatters", "black"])

    # Each peer's input is sized to give about as many lines as ours.
    for peer, contenders in (
        ("openapi-python-client", {ours: 3, client: 3}),
        ("openapi-python-client", {ours: 100, client: 85}),
        ("datamodel-code-generator, both with black", {ours_with_black: 3, models: 84}),
        (
            "datamodel-code-generator, both with black",
            {ours_with_black: 100, models: 2800},
        ),
    ):
        sizes = list(contenders.items())
        costs = interleaved([job(size) for job, size in sizes], bench.rounds)
        # The lines that depend on the input are those that as much again would add.
        us, them = (
            cost._replace(lines=once(job(size * 2)).lines - cost.lines)
            for (job, size), cost in zip(sizes, costs, strict=True)
        )
        yield Row(
            f"`scaffold`, {sizes[0][1]} workflows, against {peer}",
            ", against ".join(f"{e.lines:,.0f} lines in {e.time}" for e in (us, them)),
            f"{us.rate / them.rate:.1f}x the lines a second",
            "at least 2x",
            us.rate >= 2 * them.rate,
        )


def _after_releases(bench: Bench, count: int) -> Job:
    """A change to a workflow that each of so many live releases has changed."""
    project = bench.scratch / f"releases{count}"
    for edition in range(count + 1):
        text = inputs.workflows(3).replace("> 1000", f"> {1000 + edition}", 1)
        design = bench.file(f"edition{count}.twf", text)
        if edition < count:
            run(TWFGEN, "scaffold", design, project, cwd=bench.scratch)
            run(TWFGEN, "release", project, cwd=bench.scratch)
    return Job([TWFGEN, "scaffold", design, "."], copy_of(project))


def growth(bench: Bench) -> Iterator[Row]:
    def first(design: Callable[[int], str]) -> Callable[[int], Job]:
        return lambda size: bench.scaffold(f"size{size}", design(size))

    for what, job, size in (
        ("workflows", first(inputs.workflows), 100),
        ("statements in one workflow", first(inputs.statements), 200),
        ("`switch` cases", first(inputs.cases), 50),
        ("declared records", first(inputs.records), 200),
        ("live releases", partial(_after_releases, bench), 2),
    ):
        jobs = [job(size), job(size * 10)]
        small, large = interleaved(jobs, min(bench.rounds, 3))
        time_, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        yield Row(
            f"`scaffold`, from {size} to {size * 10:,} {what}",
            f"{small.time} to {large.time}; "
            f"{small.megabytes:.0f} MB to {large.megabytes:.0f} MB",
            f"{time_:.1f}x the time, {memory:.1f}x the memory",
            "at most 12x",
            max(time_, memory) <= 12,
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
    first = "First `scaffold`, 100 workflows"
    changes = "`scaffold` of a change to one of them", "The same after a release"
    jobs = {
        f"First `scaffold`, {bench.design.name}": Job(
            [TWFGEN, "scaffold", bench.design, "."]
        ),
        f"`scaffold --check`, {bench.design.name}": checked_out,
        f"`check`, {bench.design.name}": Job([TWFGEN, "check", bench.design]),
        f"`types`, {bench.design.name}": Job([TWFGEN, "types", bench.design]),
        "`new`": Job([TWFGEN, "new", "shop", "--no-input"]),
        "`diff`, 100 workflows": Job(
            [TWFGEN, "diff", old, bench.file("same.twf", design + "\n")]
        ),
        "`release`, 100 workflows": Job([TWFGEN, "release", "."], copy_of(fresh)),
        first: Job([TWFGEN, "scaffold", old, "."]),
        changes[0]: Job(change, copy_of(fresh)),
        changes[1]: Job(change, copy_of(released)),
        f"The same over an activities.py of {size:,} lines": Job(
            change, copy_of(written)
        ),
    }
    costs = dict(zip(jobs, interleaved([*jobs.values()], bench.rounds), strict=True))
    for name, cost in costs.items():
        share = cost.seconds / costs[first].seconds
        target = f"{share:.2f}x the first", "at most 0.5x", share <= 0.5
        yield Row(name, cost.time, *target) if name in changes else Row(name, cost.time)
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
