"""The `formatter` setting, and which files go through the formatter."""

import os
import shutil
import sys

import black
import pytest
from scratch_project import FIRST, SECOND, ScratchProject, codes

from twfgen import api
from twfgen.emit.project.support import runtime_modules, support_files
from twfgen.emit.support_folder import located
from twfgen.emit.tests.harness import harness_files
from twfgen.project import finishing, formatter
from twfgen.project.disk import fingerprint
from twfgen.settings import Settings

CHECKS = {"ruff": ["ruff", "format", "--no-cache"], "black": ["black"]}
LONG = """
activity Pour(firstIngredient: string, secondIngredient: string, thirdIngredient: string) -> (string):
    return pour(firstIngredient)
"""


@pytest.fixture
def cafe(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    return project


@pytest.fixture
def batches(monkeypatch):
    """The paths of each batch. The formatter is now one that likes short lines."""
    seen = []

    def recording(texts, name):
        seen.append(sorted(texts))
        return formatter.Formatting(texts, name)

    monkeypatch.setattr(finishing, "Formatting", recording)
    narrower = ["format", "--isolated", "--line-length=50"]
    monkeypatch.setitem(formatter._ARGUMENTS, "ruff", narrower)
    return seen


@pytest.mark.parametrize("name", CHECKS)
def test_the_chosen_formatter_has_nothing_to_change(cafe, name):
    cafe.add_setting(f'formatter = "{name}"')
    cafe.fill_in("activities.py", "grind", "return beans")
    cafe.generate(FIRST + LONG)
    assert "async def pour(\n" in cafe.read("activities.py")
    cafe.run(*CHECKS[name], "--check", ".")


@pytest.mark.parametrize("name", CHECKS)
def test_the_formatter_is_spared_the_support(tmp_path, batches, name):
    project = ScratchProject(tmp_path)
    project.root.mkdir()
    (project.root / "pyproject.toml").write_text(
        f'[tool.twfgen]\nformatter = "{name}"\n'
    )
    assert project.scaffold(FIRST).ok
    [batch] = batches
    assert "src/cafe/workflows/brew.py" in batch
    assert not [path for path in batch if "harness" in path or "_twf/records" in path]


@pytest.mark.parametrize("name", CHECKS)
def test_the_formatter_would_not_change_the_support(name):
    settings = Settings(history_events=10**9, payload_bytes=1000)
    every = (f"app.{located(each)}" for each in runtime_modules())
    files = support_files(settings, every) | harness_files(settings)
    texts = {path: file.text for path, file in files.items() if file.is_copied}
    assert formatter.formatted(texts, name) == texts


def test_black_gives_the_same_as_a_library_and_as_a_command(monkeypatch):
    texts = {"a.py": "x = { 1:2 }\n", "b.py": f"assert f({'a' * 45}), {'b' * 45}\n"}
    expected = {x: black.format_str(texts[x], mode=black.Mode()) for x in texts}
    assert formatter.formatted(texts, "ruff") != expected
    assert formatter.formatted(texts, "black") == expected
    monkeypatch.setattr(formatter, "_WORTH_A_POOL", 0)
    assert formatter.formatted(texts, "black") == expected


@pytest.mark.parametrize("python", [sys.executable, "/no/such/python", "false"])
def test_a_large_project_is_the_same_from_other_processes(
    cafe, tmp_path, monkeypatch, python
):
    """Or from this one, if they fail."""
    monkeypatch.setattr(finishing, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(sys, "executable", python)
    made_here, real = [], fingerprint.of_python
    monkeypatch.setattr(
        fingerprint, "of_python", lambda text: made_here.append(text) or real(text)
    )
    expected = cafe.files()
    shutil.rmtree(cafe.root)
    assert cafe.scaffold().ok and cafe.files() == expected
    assert any("class Brew:" in x for x in made_here) != os.path.exists(python)


def test_other_processes_tell_my_layout_from_my_edit(cafe, monkeypatch):
    monkeypatch.setattr(finishing, "_WORTH_A_PROCESS", 0)
    cafe.run(*CHECKS["ruff"], "--line-length=50", ".")
    assert cafe.scaffold().changes == []
    cafe.replace("workflows/rinse.py", "seconds=1", "seconds=2")
    assert codes(cafe.scaffold()) == ["HAND_EDITED"]


def test_frozen_code_is_formatted(cafe):
    assert api.release(cafe.root).ok
    cafe.generate(SECOND)
    frozen = list((cafe.package / "releases").glob("brew_*.py"))
    assert frozen and all("fmt: off" not in each.read_text() for each in frozen)
    cafe.run(*CHECKS["ruff"], "--check", ".")


def test_my_configuration_and_my_code_are_left_out(cafe):
    (cafe.root / "ruff.toml").write_text("[format]\nquote-style = 'single'\n")
    cafe.fill_in("activities.py", "grind", "return   beans+''")
    cafe.generate(SECOND)
    assert "return   beans+''" in cafe.read("activities.py")
    assert 'name="Steam"' in cafe.read("activities.py")


def test_only_changed_files_are_formatted_and_in_one_batch(cafe, batches):
    assert cafe.scaffold().changes == [] and batches == []
    assert cafe.scaffold(FIRST.replace("timer(1s)", "timer(2s)")).ok
    [batch] = batches
    assert "src/cafe/workflows/rinse.py" in batch
    assert not [path for path in batch if "brew" in path or "_twf/records" in path]


def test_a_new_formatter_release_is_no_edit_and_no_version(cafe, request):
    cafe.fill_in("activities.py", "grind", "return beans")
    assert api.release(cafe.root).ok
    request.getfixturevalue("batches")
    assert cafe.scaffold(check=True).changes == []
    (cafe.package / "workflows" / "brew.py").unlink()
    result = cafe.generate()
    assert [each.path for each in result.changes] == ["src/cafe/workflows/brew.py"]
    assert not [note for note in result.notes if "version" in note]


def test_a_formatter_that_fails_is_an_error_and_changes_nothing(cafe, monkeypatch):
    before = cafe.files()
    monkeypatch.setitem(formatter._ARGUMENTS, "ruff", ["no-such-command"])
    assert codes(cafe.scaffold(SECOND)) == ["CANNOT_FORMAT"]
    assert cafe.files() == before


def test_a_missing_black_is_an_error_and_changes_nothing(cafe, monkeypatch):
    cafe.add_setting('formatter = "black"')
    before = cafe.files()
    monkeypatch.setitem(sys.modules, "black.mode", None)
    assert codes(cafe.scaffold(SECOND)) == ["CANNOT_FORMAT"]
    assert cafe.files() == before


def test_an_unknown_formatter_is_refused(cafe):
    cafe.add_setting('formatter = "yapf"')
    assert codes(cafe.scaffold()) == ["BAD_SETTING"]
