"""A run is all or nothing, wherever it fails or is killed."""

import builtins
import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from scratch_project import FIRST, SECOND, ScratchProject, codes

from twfgen import api
from twfgen.project.disk import transaction

MINE = "return beans  # mine"
THIRD = FIRST.replace("Rinse", "Wipe").replace("Cup{grounds}", "Mug{grounds}")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and flock")


@pytest.fixture
def project(tmp_path):
    """Its design has changed, so the next run creates, updates and removes files."""
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    project.fill_in("activities.py", "grind", MINE)
    project.replace("activities.py", "\nfrom cafe._twf.failures import unfilled\n", "")
    project.design.write_text(SECOND.lstrip())
    shutil.copytree(project.root, tmp_path / "saved")
    return project


def restore(project):
    shutil.rmtree(project.root)
    shutil.copytree(project.root.with_name("saved"), project.root)


def outcome_of(project, design):
    project.generate(design)
    files = project.files()
    restore(project)
    project.design.write_text(SECOND.lstrip())
    return files


def inject(patch, fault, at):
    """Calls `fault` just before the run's `at`th change to the disk."""
    count = itertools.count(1)

    def faulty(function):
        def call(*arguments, **keywords):
            # The only other thread removes the formatter's temporary files.
            is_main = threading.current_thread() is threading.main_thread()
            if is_main and next(count) == at:
                fault()
            return function(*arguments, **keywords)

        return call

    for name in ("replace", "unlink", "mkdir", "fsync", "chmod"):
        patch.setattr(os, name, faulty(getattr(os, name)))
    patch.setattr(transaction, "open", faulty(builtins.open), raising=False)


def killed_at(project, step):
    """Returns False if the run ended before that step."""
    if not (child := os.fork()):
        try:
            inject(
                pytest.MonkeyPatch(), lambda: os.kill(os.getpid(), signal.SIGKILL), step
            )
            project.scaffold()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def test_a_full_disk_at_any_point_changes_nothing(project, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    expected, before = outcome_of(project, SECOND), project.files()
    for step in itertools.count(1):
        with monkeypatch.context() as patch:
            inject(patch, full, step)
            result = project.scaffold()
        if result.ok:
            break
        assert codes(result) == ["CANNOT_WRITE"]
        assert project.files() == before, step
    assert step > 20 and project.files() == expected


def test_a_real_limit_on_file_size_changes_nothing(project):
    before = project.files()
    command = 'ulimit -f 1; exec "$0" -B -m twfgen scaffold "$1" "$2"'
    arguments = [sys.executable, project.design, project.root]
    done = subprocess.run(
        ["sh", "-c", command, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 1 and "CANNOT_WRITE" in done.stderr, done.stderr
    assert project.files() == before


def test_an_interrupt_changes_nothing(project, monkeypatch):
    before, replace, calls = project.files(), os.replace, itertools.count()

    def interrupted(*paths):
        if next(calls) == 4:
            raise KeyboardInterrupt
        replace(*paths)

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        project.scaffold()
    assert project.files() == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("next_design", [SECOND, THIRD], ids=["same", "changed again"])
def test_after_a_kill_at_any_point_the_next_run_succeeds(project, next_design):
    expected = outcome_of(project, next_design)
    for step in itertools.count(1):
        if not killed_at(project, step):
            break
        assert MINE in project.read("activities.py")
        assert project.scaffold(next_design).ok, step
        assert project.files() == expected, step
        restore(project)
        project.design.write_text(SECOND.lstrip())
    assert step > 20


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_kill_in_the_first_run_the_next_one_writes_everything(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    expected = project.files()
    for step in itertools.count(1, 5):
        shutil.rmtree(project.root)
        if not killed_at(project, step):
            break
        assert project.scaffold().ok and project.files() == expected, step
    assert step > 20


def test_a_read_only_file_stops_the_run_before_it_writes(project, monkeypatch):
    models = project.package / "models.py"
    models.chmod(0o444)
    # The superuser may write anything, so answer as for anyone else.
    monkeypatch.setattr(os, "access", lambda path, _: os.stat(path).st_mode & 0o200)
    before = project.files()
    assert codes(project.scaffold()) == ["CANNOT_WRITE"]
    assert project.files() == before
    models.chmod(0o644)
    project.generate()


def test_a_file_that_i_save_during_the_run_is_not_overwritten(project):
    def save(step):
        if step.startswith("writing file 1 "):
            project.append("models.py", "JUST_SAVED = 1\n")

    assert codes(project.scaffold(progress=save)) == ["CANNOT_WRITE"]
    project.generate()
    assert "JUST_SAVED" in project.read("models.py")


@pytest.mark.parametrize("first_run", [False, True])
def test_runs_at_once_leave_what_one_of_them_would(project, tmp_path, first_run):
    if first_run:
        shutil.rmtree(project.root)
    designs = {"second.twf": SECOND, "third.twf": THIRD}
    for name, text in designs.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "twfgen", "scaffold", "--package=cafe"]
    runs = [
        subprocess.Popen(
            [*command, name, "out"], cwd=tmp_path, stdout=subprocess.DEVNULL
        )
        for name in [*designs] * 2
    ]
    assert [run.wait(120) for run in runs] == [0] * 4
    checks = [
        api.scaffold(tmp_path / name, project.root, check=True) for name in designs
    ]
    assert sorted(result.ok for result in checks) == [False, True]
    assert first_run or MINE in project.read("activities.py")
