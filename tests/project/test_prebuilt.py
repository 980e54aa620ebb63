"""What twfgen keeps beside its bytecode saves time, and changes no output."""

import sys

import pytest
from scratch_project import FIRST, ScratchProject

from twfgen import prebuilt
from twfgen.emit import source
from twfgen.project.disk import fingerprint


@pytest.fixture
def kept(tmp_path, monkeypatch):
    folder = tmp_path / "kept"
    folder.mkdir()
    monkeypatch.setattr(prebuilt, "_PREFIX", str(folder / "prebuilt"))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    return folder


def scaffolded(folder):
    """As by a new process, which has compiled no template."""
    source._environment.cache_clear()
    folder.mkdir()
    project = ScratchProject(folder)
    assert project.scaffold(FIRST).ok
    return project.files()


def test_a_later_run_builds_nothing_again(kept, tmp_path, monkeypatch):
    first = scaffolded(tmp_path / "first")
    assert {".template", ".fingerprint"} <= {each.suffix for each in kept.iterdir()}
    monkeypatch.setattr(prebuilt.Prebuilt, "keep", lambda *_: pytest.fail("rebuilt"))
    assert scaffolded(tmp_path / "second") == first


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:-9] + bytes(1)])
def test_a_damaged_file_is_built_again(kept, tmp_path, damage):
    first = scaffolded(tmp_path / "first")
    for each in kept.iterdir():
        each.write_bytes(damage(each.read_bytes()))
    assert scaffolded(tmp_path / "second") == first


def test_a_folder_that_cannot_be_written_is_no_fault(kept, tmp_path):
    kept.rmdir()
    assert "src/cafe/workflows/brew.py" in scaffolded(tmp_path / "first")


def test_the_lock_has_the_fingerprints_of_the_files_as_they_are_written(tmp_path):
    files = scaffolded(tmp_path / "first")
    lines = (line.split() for line in files["twfgen.lock"].decode().splitlines())
    recorded = {words[0]: words[-1] for words in lines if words[2] == "generated"}
    assert "src/cafe/_twf/records.py" in recorded
    assert recorded == {x: fingerprint.of_file(x, files[x].decode()) for x in recorded}
