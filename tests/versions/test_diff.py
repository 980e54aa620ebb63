"""`twfgen diff`: what each kind of change does to running workflows."""

import json
import subprocess

import pytest
from click.testing import CliRunner

from twfgen import api
from twfgen.cli import main

BASE = """\
workflow Brew(cups: int, pot: Pot) -> (int):
    signal Stir(turns: int):
        stirred = turns
    query Stirred() -> (int):
        return stirred
    update Top(more: int) -> (int):
        return more + 1
    stirred = 0
    strength = cups * 2
    limit = 3
    activity Boil(strength) -> heat
    if (heat > limit):
        await timer(1m)
    activity Pour(pot.size)
    workflow Serve(cups, pot)
    await signal Stir
    close complete(cups)

workflow Serve(cups: int, pot: Pot):
    id_scheme: "serve-{cups}"
    activity Pour(pot.size)

activity Boil(level: int) -> (int):
    boil(level)

activity Pour(size: int):
    pour(size)

activity Rinse():
    rinse()
"""
POUR = "    activity Pour(pot.size)\n    workflow"
PATCHED = '    if (patched("rinse")):\n        activity Rinse()\n'
NOTHING, HARMLESS, DATA = None, "harmless", "changes-data"
REPLAY, PAYLOADS = "breaks-replay", "breaks-payloads"


def before_pour(lines):
    return POUR, lines + POUR


CHANGES = {
    "comment": (NOTHING, *before_pour("    # Gently.\n")),
    "renamed variable": (NOTHING, "strength", "force"),
    "renamed parameter": (NOTHING, "turns", "rounds"),
    "unused value": (NOTHING, *before_pour("    spare = 1\n")),
    "activity body": (NOTHING, "boil(level)", "simmer(level)"),
    "return for close": (NOTHING, "close complete(cups)", "return cups"),
    "option": (
        HARMLESS,
        "-> heat\n",
        "-> heat\n        options:\n            heartbeat_timeout: 9s\n",
    ),
    "retry profile": (HARMLESS, *before_pour("    # twfgen: retry limited\n")),
    "new query": (
        HARMLESS,
        "    stirred = 0",
        "    query Heat() -> (int):\n        return strength\n    stirred = 0",
    ),
    "patched addition": (HARMLESS, *before_pour(PATCHED)),
    "patched removal": (
        HARMLESS,
        POUR,
        '    if (not patched("dry")):\n    ' + POUR,
    ),
    "patched replacement": (HARMLESS, POUR, f"{PATCHED}    else:\n    {POUR}"),
    "patched condition": (HARMLESS, "heat > limit", 'heat > limit or patched("wait")'),
    "argument": (DATA, "Boil(strength)", "Boil(strength + 1)"),
    "value behind an argument": (DATA, "cups * 2", "cups * 3"),
    "result": (DATA, "complete(cups)", "complete(cups + 1)"),
    "timer length": (DATA, "timer(1m)", "timer(2m)"),
    "query result": (DATA, "return stirred", "return stirred + 1"),
    "update result": (DATA, "more + 1", "more + 2"),
    "branch that only computes": (
        DATA,
        "    limit = 3\n",
        "    limit = 3\n    if (cups > 9):\n        strength = 1\n",
    ),
    "added call": (REPLAY, *before_pour("    activity Rinse()\n")),
    "removed call": (REPLAY, POUR, "    workflow"),
    "condition": (REPLAY, "heat > limit", "heat >= limit"),
    "value behind a condition": (REPLAY, "limit = 3", "limit = 4"),
    "child's ID": (REPLAY, "Serve(cups, pot)\n", "Serve(cups + 1, pot)\n"),
    "child's scheme": (REPLAY, "serve-{cups}", "tray-{cups}"),
    "detached child": (REPLAY, "    workflow Serve", "    detach workflow Serve"),
    "failing for completing": (REPLAY, "complete(cups)", 'fail("cold")'),
    "division that may fail": (REPLAY, "complete(cups)", "complete(8 % cups)"),
    "field that may be absent": (REPLAY, "complete(cups)", "complete(pot.size + 1)"),
    "built-in on a wrong type": (REPLAY, "complete(cups)", "complete(min(pot, 3))"),
    "length of a number": (REPLAY, "complete(cups)", "complete(len(cups))"),
    "built-in on its own type": (DATA, "complete(cups)", "complete(min(cups, 3))"),
    "hole": (REPLAY, "complete(cups)", "complete(guess(cups))"),
    "random number drawn": (REPLAY, *before_pour("    spare = uuid()\n")),
    "compensation": (REPLAY, *before_pour("    # twfgen: compensate Rinse()\n")),
    "caught failure": (REPLAY, *before_pour("    # twfgen: catch spill\n")),
    "call in a handler": (
        REPLAY,
        "stirred = turns",
        "activity Rinse()\n        stirred = turns",
    ),
    "removed update": (
        REPLAY,
        "    update Top(more: int) -> (int):\n        return more + 1\n",
        "",
    ),
    "patch with a changed old arm": (
        REPLAY,
        POUR,
        f"{PATCHED}    else:\n        await timer(1s)\n    workflow",
    ),
    "renamed workflow": (REPLAY, "Brew", "Steep"),
    "parameter type": (PAYLOADS, "turns: int", "turns: float"),
    "added parameter": (
        PAYLOADS,
        "Brew(cups: int, pot: Pot)",
        "Brew(cups: int, pot: Pot, x: int)",
    ),
    "optional parameter": (DATA, "Stir(turns: int)", "Stir(turns: int, by: string?)"),
    "activity's optional parameter": (
        NOTHING,
        "Boil(level: int)",
        "Boil(level: int, lid: bool?)",
    ),
    "defaulted parameter": (DATA, "Boil(level: int)", "Boil(level: int, hob: int = 2)"),
    "optional parameter first": (
        PAYLOADS,
        "Stir(turns: int)",
        "Stir(by: string?, turns: int)",
    ),
    "commit with nothing to undo": (NOTHING, *before_pour("    # twfgen: commit\n")),
    "parameter order": (
        PAYLOADS,
        "Brew(cups: int, pot: Pot)",
        "Brew(pot: Pot, cups: int)",
    ),
    "result type": (PAYLOADS, "Stirred() -> (int)", "Stirred() -> (float)"),
}


def compare(folder, old, new):
    (folder / "old.twf").write_text(old)
    (folder / "new.twf").write_text(new)
    difference = api.diff(folder / "old.twf", folder / "new.twf")
    assert not difference.diagnostics
    return difference


def classes(difference):
    return {verdict.name: verdict.effect.label for verdict in difference.verdicts}


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_gets_its_class(tmp_path, change):
    expected, old, new = CHANGES[change]
    assert old in BASE
    difference = compare(tmp_path, BASE, BASE.replace(old, new))
    assert classes(difference).get("Brew") == expected
    assert difference.ok == (expected not in (REPLAY, PAYLOADS))


def test_a_commit_changes_what_is_undone(tmp_path):
    old = BASE.replace(*before_pour("    # twfgen: compensate Rinse()\n"))
    new = old.replace("    await signal", "    # twfgen: commit\n    await signal")
    assert classes(compare(tmp_path, old, new)) == {"Brew": REPLAY}


def test_a_patch_is_deprecated_before_it_is_removed(tmp_path):
    patched, deprecated, bare = (
        BASE.replace(*before_pour(lines))
        for lines in (
            PATCHED,
            '    deprecated_patch("rinse")\n    activity Rinse()\n',
            "    activity Rinse()\n",
        )
    )
    assert classes(compare(tmp_path, patched, deprecated)) == {"Brew": HARMLESS}
    assert classes(compare(tmp_path, deprecated, bare)) == {}
    assert classes(compare(tmp_path, patched, bare)) == {"Brew": REPLAY}
    assert classes(compare(tmp_path, BASE, deprecated)) == {"Brew": REPLAY}


def test_a_patch_may_wait_for_a_new_signal(tmp_path):
    new = BASE.replace("    query", "    signal Taste():\n        pass\n    query")
    waiting = '    if (patched("taste")):\n        await signal Taste\n'
    new = new.replace(*before_pour(waiting))
    assert classes(compare(tmp_path, BASE, new)) == {"Brew": HARMLESS}


def test_activities_and_record_types_are_payloads_too(tmp_path):
    new = BASE.replace("Pour(size: int)", "Pour(size: string)")
    found = classes(compare(tmp_path, BASE, new))
    assert (found["Pour"], found["Pot"]) == (PAYLOADS, PAYLOADS)


def test_moving_to_another_queue_strands_old_runs(tmp_path):
    design = (
        "workflow Nap():\n    await timer(1h)\nworker w:\n    workflow Nap\n"
        'namespace n:\n    worker w\n        options:\n            task_queue: "day"\n'
    )
    difference = compare(tmp_path, design, design.replace("day", "night"))
    assert classes(difference) == {"Nap": REPLAY}
    assert '"day"' in difference.text()


def run(*arguments):
    return CliRunner().invoke(main, ["diff", *arguments])


@pytest.fixture
def changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    compare(tmp_path, BASE, BASE.replace(*before_pour("    activity Rinse()\n")))
    return tmp_path


def test_the_text_gives_lines_and_a_remedy(changed):
    done = run("old.twf", "new.twf")
    assert done.exit_code == 1
    assert done.stdout.startswith("workflow Brew: breaks replay\n")
    assert "    + new.twf:14: activity Rinse()\n" in done.stdout
    assert "patched" in done.stdout


def test_json(changed):
    report = json.loads(run("--json", "old.twf", "new.twf").stdout)
    (change,) = report["changes"]
    assert (report["replayable"], change["name"], change["class"]) == (
        False,
        "Brew",
        REPLAY,
    )
    (finding,) = change["findings"]
    assert finding["new"] == [
        {"file": "new.twf", "line": 14, "text": "activity Rinse()"}
    ]


def test_a_git_revision_stands_for_a_design(changed):
    (changed / "design").mkdir()
    (changed / "design" / "tea.twf").write_text(BASE)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
    assert run("HEAD", "design").exit_code == 0
    (changed / "design" / "tea.twf").write_text(BASE.replace(POUR, "    workflow"))
    for old, new in (("HEAD", "design"), ("HEAD:design/tea.twf", "design/tea.twf")):
        done = run(old, new)
        assert done.exit_code == 1
        assert "- HEAD:design/tea.twf:14: activity Pour(pot.size)" in done.stdout
    assert "no design at `absent`" in run("HEAD:absent", "design").stderr
    assert "git revision" in run("no-such-branch", "design").stderr


def test_inside_a_project_it_compares_with_the_last_release(changed, monkeypatch):
    assert api.scaffold("old.twf", "out").ok
    monkeypatch.chdir("out")
    assert "no release" in run().stderr
    assert api.release().ok
    assert run().exit_code == 0
    (changed / "old.twf").write_text((changed / "new.twf").read_text())
    assert "Brew: breaks replay" in run().stdout


def test_a_design_with_errors_is_not_compared(changed):
    (changed / "new.twf").write_text("workflow Brew():\n    activity Absent()\n")
    done = run("old.twf", "new.twf")
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr.startswith("new.twf:2:")
    assert "no such file" in run("gone.twf", "old.twf").stderr
