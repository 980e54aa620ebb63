"""Random designs scaffold, and the tests generated for them pass.

RANDOM_DESIGNS=0:500 widens the range of seeds.
"""

import os
import subprocess
import sys

import pytest
from random_designs import design

from twfgen import api

FIRST, END = map(int, os.environ.get("RANDOM_DESIGNS", "0:8").split(":"))
BATCH = 20
"""Designs share a project, because starting pytest and a server takes the longest."""


def test_a_seed_always_gives_the_same_design():
    assert design(1) == design(1) != design(2)


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_generated_tests_pass(first, tmp_path):
    (tmp_path / "designs").mkdir()
    for seed in range(first, min(first + BATCH, END)):
        path = tmp_path / "designs" / f"seed{seed}.twf"
        path.write_text(design(seed))
        alone = api.scaffold(path, tmp_path / "alone", package="app", check=True)
        assert not [each for each in alone.diagnostics if each.severity == "error"]
        assert alone.changes
    assert api.scaffold(tmp_path / "designs", tmp_path / "out", package="app").ok
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "--show-capture=no"],
        cwd=tmp_path / "out",
        capture_output=True,
        text=True,
        timeout=600,
    )
    print(done.stdout.splitlines()[-1])
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
