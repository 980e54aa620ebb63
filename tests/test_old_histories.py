"""Upgrading twfgen breaks no run.

tests/histories/ was recorded once and is never recorded again. If one of its histories
fails to replay, this twfgen would have stranded that run. A new sample adds its own:
scaffold it with its name as the package, run `pytest --record tests/generated`, and
copy what is in tests/histories/unreleased.
"""

import shutil
from pathlib import Path

import pytest
from deployed import SAMPLES
from replaying import mismatches

from twfgen import api

KEPT = Path(__file__).parent / "histories"
NAMES = sorted(each.name for each in SAMPLES.iterdir() if any(each.rglob("*.twf")))


def assert_replay(root, name):
    histories = sorted((KEPT / name).rglob("*.json"))
    assert histories, f"{name} has no kept histories"
    assert not mismatches(root, histories)


@pytest.mark.parametrize("name", NAMES)
def test_a_samples_histories_replay_against_todays_output(tmp_path, name):
    assert api.scaffold(SAMPLES / name, tmp_path, package=name).ok
    assert_replay(tmp_path, name)


def test_a_release_stored_in_format_1_still_serves_its_runs(tmp_path):
    stored = tmp_path / "out" / ".twfgen" / "releases" / "1"
    shutil.copytree(KEPT / "stored-release", stored)
    design = (stored / "design" / "tickets.twf.txt").read_text()
    changed = design.replace("RecordMove", "NoteMove")
    (tmp_path / "tickets.twf").write_text(changed)
    result = api.scaffold(tmp_path / "tickets.twf", tmp_path / "out", package="tickets")
    assert result.ok, result.diagnostics
    assert "Kept for released versions: RecordMove." in result.notes
    assert_replay(tmp_path / "out", "tickets")
