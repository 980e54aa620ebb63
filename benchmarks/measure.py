"""Times whole processes, taking turns so that a noisy machine slows them all alike."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

REPO = Path(__file__).resolve().parent.parent
PEERS = REPO / ".tools" / "peers" / "bin"
TWFGEN = Path(sys.executable).with_name("twfgen")

# Installed programs have their bytecode, and the peers find their own formatters.
ENVIRONMENT = {
    **{k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"},
    "PATH": f"{PEERS}{os.pathsep}{os.environ['PATH']}",
}


class Row(NamedTuple):
    """`met` is None for a figure that has no target."""

    measure: str
    figures: str
    result: str = ""
    target: str = ""
    met: bool | None = None


class Job(NamedTuple):
    """Runs in a new folder each time, which `prepare` may fill."""

    command: Sequence[str | Path]
    prepare: Callable[[Path], object] = lambda _: None


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    lines: float
    """Of Python, in the job's folder afterwards."""

    @property
    def rate(self) -> float:
        return self.lines / self.seconds

    @property
    def time(self) -> str:
        return (
            f"{self.seconds:.2f} s"
            if self.seconds >= 1
            else f"{self.seconds * 1000:.0f} ms"
        )


def interleaved(jobs: Sequence[Job], rounds: int) -> list[Cost]:
    """The medians for each job, after a first round that warms the disk's cache."""
    costs = [[once(job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [
        Cost(*map(statistics.median, zip(*of_job, strict=True)))
        for of_job in zip(*costs, strict=True)
    ]


def run(*command: str | Path, cwd: Path) -> None:
    subprocess.run(command, cwd=cwd, env=ENVIRONMENT, check=True, capture_output=True)


def copy_of(folder: Path) -> Callable[[Path], object]:
    """Without extended attributes, as a checkout would be."""
    return lambda into: shutil.copytree(
        folder, into, copy_function=shutil.copy, dirs_exist_ok=True
    )


def once(job: Job) -> Cost:
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as output:
        job.prepare(Path(name))
        started = time.perf_counter()
        process = subprocess.Popen(
            job.command, cwd=name, env=ENVIRONMENT, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(
                f"{job.command} failed:\n{output.read().decode()[-3000:]}"
            )
        lines = sum(path.read_bytes().count(b"\n") for path in Path(name).rglob("*.py"))
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_maxrss * unit / 1e6, lines)
