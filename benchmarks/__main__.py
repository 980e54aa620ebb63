"""Prints the table in docs/performance.md."""

import os
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks import commands
from benchmarks.measure import REPO, Row


def _workers(bench: commands.Bench) -> Iterator[Row]:
    # Imported late: a child's peak memory is never reported as less than ours.
    from benchmarks.workers import workers

    return workers(bench)


def _hot_paths(bench: commands.Bench) -> Iterator[Row]:
    from benchmarks.hot_paths import hot_paths

    return hot_paths(bench)


def _generated_tests(bench: commands.Bench) -> Iterator[Row]:
    from benchmarks.generated_tests import generated_tests

    return generated_tests(bench)


GROUPS = {
    "peers": commands.peers,
    "growth": commands.growth,
    "workers": _workers,
    "others": commands.others,
    "hot": _hot_paths,
    "tests": _generated_tests,
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--rounds", default=7, show_default=True, help="Runs behind each median.")
@click.option(
    "--design",
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    default=REPO / "samples/tickets/tickets.twf",
    help="The real design to time.",
)
def main(groups: tuple[str, ...], rounds: int, design: Path) -> None:
    """Measure the GROUPS of rows named, or all of them."""
    system = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    print(f"{system}, Python {platform.python_version()}.\n")
    print("| Measure | Figures | Result | Target |\n|---|---|---|---|")
    for group in [name for name in GROUPS if name in (groups or GROUPS)]:
        with tempfile.TemporaryDirectory() as scratch:
            for row in GROUPS[group](commands.Bench(Path(scratch), rounds, design)):
                target = f"**missed:** {row.target}" if row.met is False else row.target
                print(
                    f"| {row.measure} | {row.figures} | {row.result} | {target} |",
                    flush=True,
                )


main()
