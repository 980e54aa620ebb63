"""Skipping an up-to-date project never changes what a run says or does."""

import os

import pytest
from scratch_project import FIRST, SECOND, ScratchProject, codes

from twfgen.project import memo, update


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    project.write("base.py", "from shared import Base\n")
    (project.root / "src/shared.py").write_text("class Base:\n    beans: str\n")
    mine = "from cafe.base import Base\n\n\nclass Order(Base):\n    pass\n"
    project.replace("models.py", project.source_of("models.py", "Order"), mine)
    project.generate()
    if not getattr(os, "listxattr", lambda _: [])(project.root / "twfgen.lock"):
        pytest.skip("this file system has no extended attributes")
    return project


def test_an_up_to_date_project_is_not_generated_again(project, monkeypatch):
    full = project.scaffold(force=True)
    monkeypatch.delattr(update, "update")
    quick = project.scaffold()
    assert quick.stubs and quick.kept
    assert vars(quick) == vars(full) | {"next_command": ""}


CHANGES = {
    "design": lambda p: p.design.write_text(SECOND),
    "setting": lambda p: p.add_setting('activity_timeout = "1m"'),
    "generated file": lambda p: p.replace("workflows/brew.py", "grounds", "GROUNDS"),
    "deleted file": lambda p: (p.root / "docs/brew.md").unlink(),
    "deleted lock": lambda p: (p.root / "twfgen.lock").unlink(),
    "my file": lambda p: p.replace("activities.py", "beans: str", "x: int, y: int"),
    "new module": lambda p: p.write("more.py", "@activity.defn\ndef broken(:"),
    "base outside the package": lambda p: p.write("../shared.py", "class Base: ...\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_noticed(project, change):
    CHANGES[change](project)
    assert not project.scaffold(check=True).ok


def test_another_twfgen_generates_again(project, monkeypatch, tmp_path):
    (tmp_path / "newer").mkdir()
    monkeypatch.setattr(memo, "_TWFGEN", str(tmp_path / "newer"))
    monkeypatch.delattr(update, "update")
    with pytest.raises(AttributeError):
        project.scaffold()


def test_what_a_run_reports_is_reported_again(project):
    project.fill_in("activities.py", "grind", "return beans")
    for _ in range(2):
        assert "KEPT" in codes(project.scaffold(FIRST.replace("Grind", "Mill")), "hint")
