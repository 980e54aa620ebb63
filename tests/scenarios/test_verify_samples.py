"""The samples have no finding, and the faults that tools/ plants in them still fit."""

from importlib import import_module
from pathlib import Path

import pytest

from twfgen import api

ROOT = Path(__file__).parents[2]
SAMPLES = sorted(each.name for each in (ROOT / "samples").iterdir() if each.is_dir())


@pytest.fixture
def planting(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return import_module("tools.planting")


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_has_no_finding(sample, planting):
    design = planting.designs_of(ROOT / "samples" / sample)
    result = api.verify(design, bounds=api.Bounds(states=150, seconds=600))
    assert result.ok and result.searches, result.errors()


def test_each_planted_fault_leaves_a_valid_design(planting, tmp_path):
    for fault in planting.FAULTS:
        design = planting.edited(fault.file, [*fault.feature, *fault.edits], tmp_path)
        assert api.check(design).ok, (fault.file, fault.what)
