"""The projects of random designs satisfy ruff and mypy, and their own tests pass."""

import subprocess
import sys

from randomized.generator.designs import designs, numbered
from randomized.generator.vocabulary import Dialect
from randomized.sampling import batches, check_together, example
from twfgen import api

DESIGNS = designs(Dialect.WHOLE)


def test_a_seed_always_gives_the_same_design():
    assert example(DESIGNS, 1) == example(DESIGNS, 1) != example(DESIGNS, 2)


@batches(12)
def test_ruff_and_mypy_have_nothing_to_say(batch, tmp_path_factory):
    """Each design has a project of its own, or another's imports would cover for it."""
    cache = tmp_path_factory.mktemp("mypy")

    def check(examples, folder):
        for number, design in enumerate(examples):
            path = folder / f"{number}.twf"
            path.write_text(design)
            result = api.scaffold(path, folder / f"out{number}", package=f"app{number}")
            assert result.ok, (design, result.diagnostics)
        run(folder, "ruff", "check", "--output-format=concise")
        sources = folder.glob("out*/src/app*")
        run(folder, "mypy", "--strict", f"--cache-dir={cache}", *sources)

    check_together(check, DESIGNS, batch, tmp_path_factory)


@batches(8)
def test_generated_tests_pass(batch, tmp_path_factory):
    def check(examples, folder):
        (folder / "designs").mkdir()
        for number, design in enumerate(examples):
            (folder / "designs" / f"{number}.twf").write_text(numbered(design, number))
        result = api.scaffold(folder / "designs", folder / "out", package="app")
        assert result.ok, result.diagnostics
        said = run(folder / "out", "pytest", "-q", "--tb=short", "--show-capture=no")
        print(said.splitlines()[-1])

    check_together(check, DESIGNS, batch, tmp_path_factory)


def run(folder, *command):
    done = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    return done.stdout
