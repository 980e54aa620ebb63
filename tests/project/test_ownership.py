"""Whole files: which are rewritten, removed, refused and left alone."""

import os

import pytest
from scratch_project import FIRST, SECOND, ScratchProject, codes, tree

from twfgen.hashing import digest
from twfgen.project.finishing import Finishing

BREW, RINSE = "workflows/brew.py", "workflows/rinse.py"


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    return project


def stamps(project):
    return {p: (p.stat().st_ino, p.stat().st_mtime_ns) for p in project.root.rglob("*")}


def test_an_unchanged_design_touches_nothing(project):
    before = stamps(project)
    assert project.generate().changes == []
    assert stamps(project) == before


def test_only_changed_files_are_touched_and_they_keep_their_mode(project):
    (project.package / BREW).chmod(0o640)
    before = stamps(project)
    project.generate(FIRST.replace("Cup{grounds}", 'Cup{grounds: grounds + "!"}'))
    after = stamps(project)
    assert after[project.package / RINSE] == before[project.package / RINSE]
    assert after[project.package / BREW] != before[project.package / BREW]
    assert (project.package / BREW).stat().st_mode & 0o777 == 0o640


def test_stale_files_go_and_nothing_else_does(project):
    project.write("workflows/mine.py", "MINE = 1\n")
    result = project.generate(SECOND)
    assert f"src/cafe/{RINSE}" in result.removed
    assert not (project.package / RINSE).exists()
    assert project.read("workflows/mine.py") == "MINE = 1\n"


@pytest.mark.parametrize("name", [BREW, RINSE])
def test_a_hand_edit_stops_the_run_and_force_keeps_a_backup(project, name):
    project.append(name, "# mine\n")
    edited, before = project.read(name), project.files()
    (found,) = [
        d for d in project.scaffold(SECOND).diagnostics if d.severity == "error"
    ]
    assert found.code == "HAND_EDITED" and found.at.file.endswith(name)
    assert "--force" in found.remedy and "take_over" in found.remedy
    assert project.files() == before
    project.write(f"{name}.bak", "an earlier backup")
    assert project.generate(force=True).backups == [f"src/cafe/{name}.2.bak"]
    assert project.read(f"{name}.2.bak") == edited
    assert project.read(f"{name}.bak") == "an earlier backup"
    assert "# mine" not in project.read(BREW)


def test_a_file_can_be_taken_over_for_good(project):
    for name in (BREW, RINSE):
        project.append(name, "# mine\n")
    mine = project.read(BREW), project.read(RINSE)
    project.add_setting(f'take_over = ["src/cafe/{BREW}", "*/rinse.py"]')
    assert "TAKEN_OVER" not in codes(project.generate(), "warning")
    assert "TAKEN_OVER" in codes(project.generate(SECOND, force=True), "warning")
    assert (project.read(BREW), project.read(RINSE)) == mine


def test_force_never_overwrites_a_file_that_was_there_first(tmp_path):
    project = ScratchProject(tmp_path)
    project.write("client.py", "MINE = 1\n")
    before = project.files()
    assert codes(project.scaffold(FIRST, force=True)) == ["IN_THE_WAY"]
    assert project.files() == before


def test_without_the_lock_a_generated_file_that_differs_is_not_overwritten(project):
    (project.root / "twfgen.lock").unlink()
    before = project.files()
    assert set(codes(project.scaffold(SECOND))) == {"HAND_EDITED"}
    assert project.files() == before


def test_a_file_written_once_stays_as_i_leave_it(project):
    (project.root / "README.md").unlink()
    (project.root / "Makefile").write_text("all:\n")
    project.generate(SECOND, force=True)
    assert not (project.root / "README.md").exists()
    assert (project.root / "Makefile").read_text() == "all:\n"


def test_windows_line_ends_are_no_edit_and_are_kept(project):
    for path in filter(os.path.isfile, project.root.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert project.scaffold(check=True).ok
    project.generate(SECOND)
    assert project.read(BREW).count("\r\n") == project.read(BREW).count("\n")


def test_the_lock_is_sorted_and_survives_a_merge_conflict(project):
    path = project.root / "twfgen.lock"
    ours = path.read_text()
    assert ours.splitlines() == sorted(ours.splitlines())
    project.generate(SECOND)
    theirs = path.read_text()
    path.write_text(f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> branch\n")
    project.generate(FIRST)
    assert path.read_text() == ours


@pytest.mark.parametrize("text", ["# twfgen lock file, format 3.\n", "\x00 rubbish\n"])
def test_a_lock_that_cannot_be_read_is_an_error(project, text):
    (project.root / "twfgen.lock").write_text(text)
    before = project.files()
    assert codes(project.scaffold(SECOND)) == ["LOCK_FILE"]
    assert project.files() == before


def test_a_lock_cannot_name_files_outside_the_project(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    victim = tmp_path / "elsewhere" / "victim.py"
    victim.write_text("")
    (project.root / "linked").symlink_to(victim.parent)
    (project.root / "link.py").symlink_to(victim)
    paths = ["../elsewhere/victim.py", victim, "linked/victim.py", "link.py", "src/.."]
    with open(project.root / "twfgen.lock", "a") as lock:
        for path in paths:
            lock.write(f"{path} = generated {digest('')}\n")
            lock.write(f"{path} = merged {digest('')}\n")
    project.generate(SECOND, force=True)
    assert tree(victim.parent) == {"victim.py": b""}
    assert (project.root / "link.py").is_symlink()


@pytest.mark.parametrize("name", ["workflows", BREW, "models.py", "../../twfgen.lock"])
def test_nothing_is_written_through_a_link_that_leaves_the_project(
    project, tmp_path, name
):
    (tmp_path / "elsewhere").mkdir()
    (project.package / name).rename(tmp_path / "elsewhere" / "moved")
    (project.package / name).symlink_to(tmp_path / "elsewhere" / "moved")
    project.design.write_text(SECOND)
    before = tree(tmp_path)
    assert codes(project.scaffold(force=True)) == ["OUTSIDE_PROJECT"]
    assert tree(tmp_path) == before


def test_a_link_inside_the_project_is_written_through(project):
    (project.package / "models.py").rename(project.root / "shared_models.py")
    (project.package / "models.py").symlink_to(project.root / "shared_models.py")
    project.generate(SECOND)
    assert (project.package / "models.py").is_symlink()
    assert "foam" in (project.root / "shared_models.py").read_text()


def test_a_renamed_package_is_followed(project):
    project.fill_in("activities.py", "grind", "return beans")
    project.package = project.package.rename(project.root / "src" / "bar")
    settings = project.root / "pyproject.toml"
    settings.write_text(settings.read_text().replace('"cafe"', '"bar"'))
    project.generate(SECOND)
    assert "return beans" in project.read("activities.py")
    assert not (project.package / RINSE).exists()
    for path in project.package.rglob("*.py"):
        assert "from cafe" not in path.read_text(), path


@pytest.mark.parametrize("text", ["", "VERSION = 1\n"])
def test_my_package_keeps_its_own_init_file(tmp_path, text):
    project = ScratchProject(tmp_path)
    project.write("__init__.py", text)
    project.generate(FIRST)
    project.generate(SECOND, force=True)
    assert project.read("__init__.py") == text


def test_support_stays_for_as_long_as_anything_imports_it(project):
    project.write("mine.py", "from ._twf.saga import Compensations\n")
    assert "src/cafe/_twf/saga.py" in project.generate().created
    (project.package / "mine.py").unlink()
    assert "src/cafe/_twf/saga.py" in project.generate().removed


def test_a_new_folder_is_held_before_its_lock_is_read(tmp_path, monkeypatch):
    """Another first run could otherwise write the project in between."""
    fcntl, project = pytest.importorskip("fcntl"), ScratchProject(tmp_path)
    real, tried = Finishing.__init__, []

    def trying_to_hold(*arguments):
        tried.append(handle := os.open(project.root, os.O_RDONLY))
        with pytest.raises(BlockingIOError):
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(handle)
        real(*arguments)

    monkeypatch.setattr(Finishing, "__init__", trying_to_hold)
    assert project.scaffold(FIRST).ok and tried
