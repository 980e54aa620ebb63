"""Upgrading twfgen breaks no run.

tests/histories/ was recorded once and is never recorded again. If one of its histories
fails to replay, this twfgen would have stranded that run. A new sample adds its own:
scaffold it with its name as the package, run `pytest --record tests/generated`, and
copy what is in tests/histories/unreleased.
"""

from pathlib import Path

import pytest
from deployed import SAMPLES
from replaying import mismatches

from twfgen import api

KEPT = Path(__file__).parents[1] / "histories"
NAMES = sorted(each.name for each in SAMPLES.iterdir() if any(each.rglob("*.twf")))


def assert_replay(root, name):
    histories = sorted((KEPT / name).rglob("*.json"))
    assert histories, f"{name} has no kept histories"
    assert not mismatches(root, histories)


@pytest.mark.parametrize("name", NAMES)
def test_a_samples_histories_replay_against_todays_output(tmp_path, name):
    assert api.scaffold(SAMPLES / name, tmp_path, package=name).ok
    assert_replay(tmp_path, name)
