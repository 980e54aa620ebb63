"""The commands, as a user types them."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from scratch_project import FIRST, SECOND, tree

from twfgen import api, cli, terminal
from twfgen.commands import running

VAGUE = "workflow Tip(bill: int) -> (int):\n    close complete(tipFor(bill))\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cafe.twf").write_text(FIRST)


def twfgen(line, status=0, **options):
    arguments = shlex.split(line)
    done = CliRunner().invoke(cli.main, arguments, catch_exceptions=False, **options)
    assert done.exit_code == status, done.output
    return done


def test_a_run_ends_with_a_summary():
    first = twfgen("scaffold cafe.twf 'my \xe9'").stdout.splitlines()
    assert re.fullmatch(r"Created \d+ files\.", first[0])
    assert first[1:] == [
        "1 stub to fill in src/cafe/activities.py: Grind",
        "Next: cd 'my \xe9' && make test",
    ]
    assert twfgen("scaffold 'my \xe9'").stdout.startswith("The project is up to date.")
    Path("cafe.twf").write_text(SECOND)
    said = twfgen("scaffold cafe.twf 'my \xe9'").stdout
    assert "Updated" in said and re.search("Removed .*rinse.py", said)


def test_check_prints_a_diff_that_patch_applies():
    twfgen("scaffold cafe.twf out")
    Path("cafe.twf").write_text(SECOND)
    before = tree(Path("out"))
    diff = twfgen("scaffold --check out", 1).stdout
    assert tree(Path("out")) == before
    subprocess.run(["git", "apply"], cwd="out", input=diff.encode(), check=True)
    twfgen("scaffold --check out")


def test_check_makes_no_folder():
    twfgen("scaffold --check cafe.twf out", 1)
    assert not Path("out").exists()


def test_strict_makes_warnings_errors():
    Path("cafe.twf").write_text(VAGUE)
    assert "warning HOLE" in twfgen("check cafe.twf").stderr
    assert "error HOLE" in twfgen("check --strict cafe.twf", 1).stderr
    assert "error HOLE" in twfgen("scaffold --strict cafe.twf out", 1).stderr
    assert not Path("out").exists()


def test_json_goes_to_standard_output():
    done = twfgen("check --json missing.twf", 1)
    (found,) = json.loads(done.stdout)["diagnostics"]
    assert (found["file"], found["severity"], done.stderr) == (
        "missing.twf",
        "error",
        "",
    )


@pytest.mark.parametrize(
    "line",
    [
        "scaffold",
        "scaffold cafe.twf",
        "scaffold cafe.twf other.twf",
        "scaffold out",
        "check",
    ]
    + ["new out --from nothing"],
)
def test_wrong_usage(line):
    twfgen(line, 2)
    assert os.listdir() == ["cafe.twf"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("scaffold cafe.twf file", "this is a file"),
        ("scaffold cafe.twf file/out", "cannot make this folder"),
        ("scaffold missing.twf out", "no such file"),
        ("scaffold cafe.twf out --package my-cafe", "try `my_cafe`"),
        ("scaffold cafe.twf out --package json", "would hide a module"),
        ("new . --no-input", "not empty"),
    ],
)
def test_a_bad_path_or_name_gets_its_cause(line, cause):
    Path("file").write_text("mine")
    assert cause in twfgen(line, 1).stderr
    assert sorted(os.listdir()) == ["cafe.twf", "file"]


def test_output_is_the_same_in_any_folder_and_process():
    trees = []
    for seed, folder in (("1", Path("a")), ("2", Path("b/c"))):
        folder.mkdir(parents=True)
        (folder / "cafe.twf").write_text(SECOND)
        command = [sys.executable, "-m", "twfgen", "scaffold", "cafe.twf", "out"]
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        subprocess.run(command, cwd=folder, env=environment, check=True)
        trees.append(tree(folder / "out"))
    assert trees[0] == trees[1] != {}


def test_new_asks_until_the_answers_will_do():
    said = twfgen("new shop", input="nothing\npayment\nmy-shop\ntill\n").output
    assert all(name in said for name in api.samples())
    assert Path("shop/design/payment.twf").exists()
    assert Path("shop/src/till/workflows").is_dir()


@pytest.mark.parametrize("sample", api.samples())
def test_every_sample_starts_a_project_that_is_up_to_date(sample, monkeypatch):
    twfgen(f"new shop --from {sample} --no-input")
    monkeypatch.chdir("shop")
    twfgen("scaffold --check --strict")
    assert os.listdir("src") == ["shop"]
    assert Path(".gitignore").exists() and Path(".github/workflows/ci.yml").exists()
    for path in Path().rglob("*.py"):
        assert not re.search(rf"(from|import) {sample}[. ]", path.read_text()), path
    for target in ("generate", "check", "test", "dev"):
        subprocess.run(["make", "-n", target], check=True, capture_output=True)


def test_version_help_and_completion():
    assert re.fullmatch(r"twfgen, version [\d.]+\n", twfgen("--version").stdout)
    for command in ["", *cli.main.list_commands(None)]:
        assert "Example" in twfgen(f"{command} --help").stdout, command
    assert "_TWFGEN_COMPLETE" in twfgen("completion zsh").stdout
    typed = {
        "_TWFGEN_COMPLETE": "bash_complete",
        "COMP_WORDS": "twfgen sc",
        "COMP_CWORD": "1",
    }
    assert twfgen("", env=typed, prog_name="twfgen").stdout == "plain,scaffold\n"


def test_a_long_run_shows_progress_on_a_terminal_only(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_SECONDS_BEFORE_PROGRESS", 0)
    with terminal.progress_line() as progress:
        progress("thinking")
        time.sleep(0.2)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown, deadline = "", time.monotonic() + 30
    with terminal.progress_line() as progress:
        progress("thinking")
        while "thinking" not in shown and time.monotonic() < deadline:
            time.sleep(0.05)
            shown += capsys.readouterr().err
    assert "thinking" in shown


def test_the_pre_commit_hooks_run(monkeypatch):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    twfgen("new shop --no-input")
    monkeypatch.chdir("shop")
    entries = re.findall("entry: twfgen (.*)", hooks)
    assert entries == ["check", "scaffold --check", "verify"]
    for entry in entries:
        twfgen(entry)
    Path("design/greeting.twf").write_text("workflow Greet():\n    activity Gone()\n")
    for entry in entries:
        twfgen(entry, 1)


def test_the_api_leaves_the_interpreter_as_it_found_it():
    def state():
        return sys.getrecursionlimit(), os.getcwd()

    before = state()
    assert api.scaffold("cafe.twf", "out").ok and not api.check("missing.twf").ok
    assert state() == before


def test_a_design_too_deep_for_the_interpreter_is_an_error(monkeypatch):
    branches = "".join(f"    elif (n == {n}):\n        n = 0\n" for n in range(499))
    design = "workflow Sort(n: int):\n    if (n < 0):\n        n = 0\n" + branches
    Path("deep.twf").write_text(design)
    assert api.check("deep.twf").ok
    monkeypatch.setattr(running, "_RECURSION_LIMIT", 0)
    assert [each.code for each in api.check("deep.twf").diagnostics] == [
        "LIMIT_EXCEEDED"
    ]
