"""Releases cost only the work that they need, and come out the same for it."""

import subprocess
import sys

import pytest
from released import SOAK, SPIN, WAIT, marker, release, text, wash

from twfgen import api
from twfgen.emit.tests import modules
from twfgen.project.releases import store
from twfgen.versions.releases.digests import Digester


def rinse(seconds):
    return f"\nworkflow Rinse():\n    await timer({seconds}s)\n"


@pytest.fixture
def spy(monkeypatch):
    """Gives the list that gains the arguments of each call of a module's function."""

    def on(module, name):
        calls, real = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a: calls.append(a) or real(*a))
        return calls

    return on


def test_a_release_explores_each_workflow_once(project, spy):
    release(project, wash(SOAK, WAIT) + rinse(1))
    project.scaffold(wash(SPIN, WAIT) + rinse(1))
    explored = spy(modules, "explore")
    assert api.release(project.root).ok
    assert [each.signature.name for _, each, _ in explored] == ["Wash", "Rinse"]
    again = api.scaffold(project.folder / "design.twf", project.root, check=True)
    assert again.ok and not again.changes


def test_only_a_changed_workflow_is_digested(project, spy):
    release(project, wash(SOAK, WAIT) + rinse(1))
    digested = spy(Digester, "digests_of")
    project.scaffold(wash(SPIN, WAIT) + rinse(1))
    assert {module for _, module, _ in digested} == {"workflows.wash"}


def test_a_marker_is_the_same_whichever_others_are_compiled(project):
    release(project, wash(SOAK, WAIT) + rinse(1))
    project.scaffold(wash(SPIN, WAIT) + rinse(1))
    alone = marker(project, 2)
    project.scaffold(wash(SPIN, WAIT) + rinse(2))
    assert "CURRENT_VERSION = 2" in text(project, "workflows/rinse.py")
    assert marker(project, 2) == alone


def test_a_setting_that_changes_the_support_still_makes_a_version(project):
    release(project, wash(SOAK, WAIT))
    path, table = project.root / "pyproject.toml", "[tool.twfgen]\n"
    path.write_text(path.read_text().replace(table, f"{table}payload_bytes = 100000\n"))
    notes = project.scaffold(wash(SOAK, WAIT)).notes
    assert "the support that it runs on has changed" in "".join(notes)


def test_a_frozen_module_is_parsed_only_if_its_text_has_changed(project, spy):
    release(project, wash(SOAK, WAIT))
    parsed = spy(store, "is_intact")
    project.scaffold(wash(SPIN, WAIT))
    assert parsed == []
    (frozen,) = project.root.glob("src/*/releases/wash_*.py")
    frozen.write_text(frozen.read_text() + "\n\n")
    project.scaffold(wash(SPIN, WAIT))
    assert [name for name, _ in parsed] == [frozen.stem]


def test_a_project_without_releases_does_not_import_their_code(tmp_path):
    (tmp_path / "design.twf").write_text(rinse(1))
    program = (
        "import sys; from twfgen.commands.scaffold import scaffold;"
        "assert scaffold('design.twf', 'out').ok; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert b"twfgen.project.plan" in loaded and b"twfgen.versions" not in loaded
