"""A project's own templates in place of twfgen's."""

from pathlib import Path

import pytest
from scratch_project import FIRST, ScratchProject

import twfgen

TEMPLATES = Path(twfgen.__file__).parent / "templates"


def extended(tmp_path, template, addition):
    """A project whose copy of a template has more at its end."""
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    mine = project.root / "mine" / template
    mine.parent.mkdir(parents=True)
    mine.write_text((TEMPLATES / template).read_text() + addition)
    project.add_setting('templates = "mine"')
    project.generate()
    return project


@pytest.mark.parametrize(
    ("template", "addition", "path", "expected"),
    [
        (
            "workers.py.j2",
            "FIRST = {{ workers[0].variable }}\n",
            "src/cafe/workers.py",
            "FIRST = main_worker",
        ),
        (
            "client.py.j2",
            "STARTERS = [{{ workflows | join(', ', 'starter') }}]\n",
            "src/cafe/client.py",
            "STARTERS = [brew, rinse]",
        ),
        ("main.py.j2", "    print(1)\n", "src/cafe/__main__.py", "    print(1)"),
        ("docs/workflow.md.j2", "Ask {{ name }}.\n", "docs/brew.md", "Ask Brew."),
        ("docs/runbook.md.j2", "Page {{ package }}.\n", "docs/rinse.md", "Page cafe."),
        ("docs/topology.md.j2", "Of {{ package }}.\n", "docs/topology.md", "Of cafe."),
    ],
)
def test_an_override_frames_its_file(tmp_path, template, addition, path, expected):
    project = extended(tmp_path, template, addition)
    assert (project.root / path).read_text().splitlines()[-1] == expected


def test_support_that_an_override_uses_is_imported_and_copied(tmp_path):
    project = extended(tmp_path, "workers.py.j2", "UNDO = Compensations\n")
    assert "from cafe._twf.saga import Compensations\n" in project.read("workers.py")
    assert (project.package / "_twf" / "saga.py").exists()


def test_a_comment_that_names_a_support_module_does_not_copy_it(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(
        "workflow Nap():\n    # See cafe._twf.saga.\n    await timer(1s)\n"
    )
    assert "cafe._twf.saga" in project.read("workflows/nap.py")
    assert not (project.package / "_twf" / "saga.py").exists()


def test_an_override_counts_from_when_it_is_added_until_it_is_removed(tmp_path):
    project = extended(tmp_path, "main.py.j2", "")
    page, before = project.root / "docs" / "topology.md", project.files()
    mine = project.root / "mine" / "docs" / "topology.md.j2"
    mine.parent.mkdir()
    for text in ("One.\n", "Two.\n"):
        mine.write_text(text)
        project.generate()
        assert page.read_text().endswith(text)
    mine.unlink()
    project.generate()
    assert page.read_bytes() == before["docs/topology.md"]
