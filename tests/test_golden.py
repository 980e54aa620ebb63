"""Whole generated projects, kept so that a review shows what a change does to them.

`make golden` refreshes them.
"""

import shutil
from pathlib import Path

import pytest

from twfgen import api

ROOT = Path(__file__).parent.parent
GOLDEN = ROOT / "tests" / "golden"
DESIGNS = {
    "constructs": ROOT / "tests" / "designs" / "constructs",
    "library": ROOT / "samples" / "library" / "design",
    "payment": ROOT / "samples" / "payment" / "payment.twf",
}


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def is_copied(path, text):
    """Support code is reviewed where it is written, in twfgen/runtime."""
    sources = (ROOT / "twfgen" / "runtime").rglob(Path(path).name)
    return "/harness/" in path or any(
        text.endswith(source.read_text(encoding="utf-8")) for source in sources
    )


@pytest.mark.parametrize("name", DESIGNS)
def test_the_project_is_as_recorded(name, tmp_path, monkeypatch, pytestconfig):
    design = DESIGNS[name]
    copy = shutil.copytree if design.is_dir() else shutil.copy
    copy(design, tmp_path / design.name)
    monkeypatch.chdir(tmp_path)
    assert api.scaffold(design.name, name, package=name).ok
    made = {
        path: "# Copied from twfgen/runtime.\n" if is_copied(path, text) else text
        for path, text in files_in(tmp_path / name).items()
    }
    if pytestconfig.getoption("--update-golden"):
        shutil.rmtree(GOLDEN / name, ignore_errors=True)
        for path, text in made.items():
            (GOLDEN / name / path).parent.mkdir(parents=True, exist_ok=True)
            (GOLDEN / name / path).write_text(text, encoding="utf-8")
    recorded = files_in(GOLDEN / name)
    assert sorted(made) == sorted(recorded), "run `make golden`, and review the diff"
    for path, text in made.items():
        assert text == recorded[path], f"{path}: run `make golden`, and review the diff"
