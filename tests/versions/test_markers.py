"""Versions and markers follow behaviour, and never the source of twfgen."""

import shutil

import pytest
from released import SOAK, SPIN, WAIT, marker, release, text, tree, wash

from twfgen.emit.project import support
from twfgen.versions.releases import digests

OPTION = "    options:", "        heartbeat_timeout: 9s"


@pytest.fixture
def upgrade(monkeypatch):
    """To a twfgen with other source, and with support that no workflow uses."""

    def install():
        written, unused = support.runtime_text, "\n\ndef _later() -> None:\n    pass\n"
        monkeypatch.setattr(
            support, "runtime_text", lambda name: written(name) + unused
        )
        monkeypatch.setattr(digests, "compiler_digest", lambda: "another")

    return install


@pytest.mark.parametrize("edited", ["never", "before", "with it"])
def test_an_upgrade_leaves_a_release_as_it_is(project, upgrade, edited):
    release(project, wash(SOAK, WAIT))
    first, stored = marker(project, 1), tree(project.root / ".twfgen" / "releases")
    design = wash(SOAK, *OPTION * (edited != "never"), WAIT)
    if edited == "before":
        project.scaffold(design)
    upgrade()
    project.scaffold(design)
    assert "_later" in text(project, "_twf/waiting.py")
    assert "CURRENT_VERSION = 1" in text(project) and marker(project, 1) == first
    assert tree(project.root / ".twfgen" / "releases") == stored


def test_two_developers_get_one_marker_for_one_change(project, upgrade):
    release(project, wash(SOAK, WAIT))
    shutil.copytree(project.root, project.folder / "cloned")
    project.scaffold(wash(SPIN, WAIT))
    theirs = marker(project, 2)
    shutil.rmtree(project.root)
    shutil.copytree(project.folder / "cloned", project.root)
    upgrade()
    project.scaffold(wash("# Mine.", SPIN, *OPTION, WAIT))
    assert marker(project, 2) == theirs
