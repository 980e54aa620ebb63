"""`amend`, and what `diff` and `scaffold` say of the versions that a fix misses."""

import json

import pytest
from click.testing import CliRunner
from released import at_rest, on, refusal, release, text, tree
from replaying import record

from twfgen import api
from twfgen.cli import main
from twfgen.versions.releases import digests

FIRST = """
workflow Tally(sheet: Sheet) -> (int):
    signal Next():
        pass
    # Query.
    count = 1
    activity Open(sheet.name)
    await signal Next
    # Fix.
    close complete(count)

activity Open(name: string):
    open(name)
"""
SECOND = FIRST.replace("count = 1", "count = 2")
FIX = 'if (patched("bonus")):\n        activity Bonus(sheet.rank) -> count'
BONUS = "\nactivity Bonus(rank: int) -> (int):\n    return rank * 10\n"
QUERY = "query Count() -> (int):\n        return count"


def fixed(design):
    return design.replace("# Fix.", FIX).replace("# Query.", QUERY) + BONUS


def amend(project, design, number=1):
    (project.folder / "fix.twf").write_text(design)
    return api.amend(number, project.folder / "fix.twf", project.root)


async def test_a_fix_reaches_a_run_on_an_older_version(project, address):
    release(project, FIRST)
    async with project.serving(**on(address, project)) as live:
        old = await live.start("Tally", {"name": "a", "rank": 4})
        await live.wait_for_event(old, "activity_task_completed")
        await at_rest(old)
    release(project, SECOND)
    assert amend(project, fixed(FIRST)).ok
    assert "async def bonus" in text(project, "activities.py")
    assert not project.scaffold(SECOND, force=True).changes
    answers = {"Bonus": lambda rank: rank * 10}
    async with project.serving(answers, **on(address, project)) as live:
        live.handles.append(old)
        assert await old.query("Count") == 1
        await old.signal("Next")
        assert await old.result() == 40
        assert await live.run("Tally", {"name": "b"}, start_signal="Next") == 2
    project.assert_tidy()


def test_diff_and_scaffold_name_the_versions_that_a_fix_misses(project, monkeypatch):
    release(project, FIRST)
    release(project, SECOND)
    missed = (
        'runs on version 1 will not get patch "bonus" or query `Count`; '
        "`twfgen amend 1` reaches them"
    )
    assert f"Tally: {missed}." in project.scaffold(fixed(SECOND)).notes
    monkeypatch.chdir(project.root)
    (project.folder / "old.twf").write_text(SECOND)
    for old in (None, project.folder / "old.twf"):
        difference = api.diff(old, project.folder / "design.twf")
        assert difference.ok and missed in difference.text()
        assert "the change reaches running workflows" not in difference.text()
        assert json.loads(difference.json())["changes"][0]["misses"] == [missed]
    assert amend(project, fixed(FIRST)).ok
    assert "amend" not in "".join(project.scaffold(fixed(SECOND), force=True).notes)


@pytest.mark.parametrize(
    ("number", "design", "cause"),
    [
        (1, FIRST.replace("# Fix.", "await timer(1s)"), "a step is added"),
        (1, SECOND, "a value changes"),
        (1, FIRST + "workflow Other():\n    pass\n", "no workflow Other"),
        (1, FIRST.replace("# Fix.", 'if (patched("x")):\n        audit()'), "`audit`"),
        (2, fixed(SECOND), "from the design"),
        (3, FIRST, "no live release 3"),
    ],
    ids=["step", "value", "workflow", "helper", "current", "unknown"],
)
def test_an_unfit_amendment_changes_nothing(project, number, design, cause):
    release(project, FIRST)
    release(project, SECOND)
    before = tree(project.root)
    code, message = refusal(amend(project, design, number))
    assert code == "CANNOT_AMEND" and cause in message
    assert tree(project.root) == before


def test_a_version_is_amended_in_the_last_release_that_has_it(project):
    for design in (FIRST, FIRST.replace("# Fix.", "# Later."), SECOND):
        release(project, design)
    assert "from release 2" in refusal(amend(project, fixed(FIRST)))[1]
    assert amend(project, fixed(FIRST), 2).ok


def test_the_releases_histories_must_replay(project, monkeypatch):
    project.scaffold(FIRST)
    record(project.root)
    assert api.release(project.root).ok
    release(project, SECOND)
    models = project.source / "models.py"
    sound = models.read_text()
    models.write_text(sound + "    owner: str\n")
    before = tree(project.root)
    result = amend(project, fixed(FIRST))
    assert "do not replay" in refusal(result)[1]
    assert "Tally no longer replays" in result.diagnostics[-1].remedy
    assert tree(project.root) == before

    models.write_text(sound)
    monkeypatch.setattr(digests, "compiler_digest", lambda: "another")
    assert amend(project, fixed(FIRST)).ok


def test_another_twfgen_amends_only_on_the_evidence_of_histories(project, monkeypatch):
    release(project, FIRST)
    release(project, SECOND)
    monkeypatch.setattr(digests, "compiler_digest", lambda: "another")
    assert "no history shows" in refusal(amend(project, fixed(FIRST)))[1]


@pytest.mark.parametrize("name", ["fix.twf", "fix"])
def test_the_command_copies_a_releases_design_out_and_takes_it_back(project, name):
    release(project, FIRST)
    release(project, SECOND)
    copy = project.folder / name
    command = ["amend", "1", str(copy), str(project.root)]
    assert CliRunner().invoke(main, [*command, "--copy"]).exit_code == 0
    assert CliRunner().invoke(main, [*command, "--copy"]).exit_code == 1
    assert "This changes nothing" in CliRunner().invoke(main, command).stdout
    file = copy if copy.is_file() else copy / "design.twf"
    file.write_text(fixed(file.read_text().replace("\t", "    ")))
    said = CliRunner().invoke(main, command)
    assert said.exit_code == 0 and "Amended Tally in release 1." in said.stdout
