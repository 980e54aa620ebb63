"""Releases of designs that have declarations."""

import asyncio
from datetime import timedelta

import pytest
from harness import Project
from hire import (
    BOOKING,
    CHECKED,
    CONFIGURED,
    HIRE,
    NOTED,
    SERIAL,
    STAGED,
    above_the_call,
    after_the_call,
    edited,
)
from released import (
    at_rest,
    frozen,
    marker,
    refusal,
    release,
    replay,
    text,
    try_scaffold,
    worker_process,
)
from replaying import record
from temporalio.client import (
    WorkflowFailureError,
    WorkflowUpdateFailedError,
    WorkflowUpdateStage,
)
from temporalio.workflow import NondeterminismError

from twfgen import api

MODULE = "workflows/rent.py"
WAITING = "# Checks.", "await timer(1h)"


async def history_of(project):
    async with project.serving() as live:
        handle = await live.start("Rent", BOOKING)
        await live.wait_for_event(handle, "activity_task_completed", 4)
        for name in ("first", "second"):
            await handle.start_update(
                "Extend", 5, id=name, wait_for_stage=WorkflowUpdateStage.ACCEPTED
            )
        await live.env.sleep(timedelta(hours=2))
        await handle.signal("Back")
        await handle.result()
        return await live.history(handle)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("hire")) as project:
        project.scaffold(edited(*WAITING))
        (project.folder / "old.twf").write_text(edited(*WAITING))
        yield project, asyncio.run(history_of(project))


EDITS = {
    "log": after_the_call('log("reserved", hire.id)'),
    "invariant": ("workflow Rent", "# twfgen: invariant hire.days > 0\nworkflow Rent"),
    "validator": ("await timer(1h)", f"{CHECKED[1]}\n        await timer(1h)"),
    "enum value": ("booked, out", "booked, late, out"),
    "defaulted field": ("    days:", "    vans: int = 0\n    days:"),
    "const": ("LONGEST = 30", "LONGEST = 0"),
    "default": ("days: int = 1", "days: int = 40"),
    "serial": SERIAL,
    "local": above_the_call("# twfgen: local"),
    "finally": above_the_call('# twfgen: finally Free("a")'),
    "limit": ("    await all", "    # twfgen: limit 1\n    await all"),
    "search attribute": STAGED,
    "memo": NOTED,
    "config": CONFIGURED,
}


@pytest.mark.parametrize("change", EDITS)
async def test_diff_agrees_with_a_real_replay(recorded, change):
    project, history = recorded
    project.scaffold(edited(*WAITING, *EDITS[change]))
    if api.diff(project.folder / "old.twf", project.folder / "design.twf").ok:
        await replay(project, history)
    else:
        with pytest.raises(NondeterminismError):
            await replay(project, history)


def test_a_broken_schema_is_refused_at_its_line(project):
    release(project, HIRE)
    result = try_scaffold(project, edited("string?", "string"))
    assert refusal(result)[0] == "SIGNATURE_CHANGED"
    assert result.diagnostics[-1].at.line == 17


def test_a_const_and_a_default_are_frozen_and_mark_the_version(project):
    release(project, edited("const DEPOSIT", "const SPARE = 1\nconst DEPOSIT"))
    markers = set()
    for edit in (("= 50", "= 60"), ("2.50", "2.75"), ("2.50", "3.00")):
        project.scaffold(edited(*edit))
        markers.add(marker(project, 2, MODULE))
    (constants,) = frozen(project, "constants")
    assert len(markers) == 3 and "= 50" in constants and "SPARE" not in constants


def test_a_new_enum_value_must_be_released_and_is_amended_into_old_versions(project):
    declarations, workflow, rest = HIRE.partition("workflow Rent")
    types, wider = project.folder / "design.types", ("booked, out", "booked, late, out")
    types.write_text(declarations)
    release(project, workflow + rest)
    release(project, workflow + rest.replace("extra = 0", "extra = 1"))
    types.write_text(declarations.replace(*wider))
    notes = project.scaffold(project.folder / "design.twf").notes
    assert 'version 1 will refuse "late" as a `State`; `twfgen amend 1`' in "".join(
        notes
    )
    assert "CURRENT_VERSION = 2" in text(project, MODULE)
    assert 'unreleased=["Rent"]' in text(project, "workers.py")

    fix = project.folder / "fix.twf"
    assert api.amend(1, fix, project.root, copy=True).ok
    copy = fix.with_suffix(".types")
    copy.write_text(copy.read_text().replace(*wider))
    assert api.amend(1, fix, project.root).ok
    assert sorted('"late"' in each for each in frozen(project, "models")) == [
        False,
        True,
    ]
    assert "amend" not in "".join(project.scaffold(project.folder / "design.twf").notes)


def test_a_dotted_package_is_amended(project):
    project.source.mkdir(parents=True)
    (project.source / "__init__.py").touch()
    (project.root / "pyproject.toml").write_text(
        '[tool.pytest.ini_options]\npythonpath = ["src"]\n'
    )
    project.package += ".generated"
    project.scaffold(HIRE)
    record(project.root)
    assert api.release(project.root).ok
    release(project, edited("extra = 0", "extra = 1"))
    (project.folder / "fix.twf").write_text(edited(*CHECKED))
    result = api.amend(1, project.folder / "fix.twf", project.root)
    assert result.ok and "Amended Rent" in "".join(result.notes)
    assert "keeps no histories" not in "".join(result.notes)


PARENT = """
enum Grade: low, high
const FEE = 7
config site: string = "north"
config floors: []int = [1, 2]

workflow Visit() -> (string):
    signal Go():
        pass
    update Ask(n: int) -> (int):
        if (n > FEE):
            raise TooMany
        return n
    await signal Go
    workflow Tour() -> seen
    close complete(seen)

workflow Tour() -> (string):
    # twfgen: local
    activity Charge(len(floors)) -> paid
    close complete("{site} {paid}")

activity Charge(n: int) -> (string):
    return "{Grade.high} " + (n * FEE)
"""
EMPTIED = """
workflow Visit() -> (string):
    update Ask(n: int) -> (int):
        return n
    await timer(1h)
    close complete("closed")
"""


async def test_old_runs_keep_what_the_design_has_dropped(project, address):
    release(project, PARENT)
    async with worker_process(project, address) as live:
        old = await at_rest(await live.start("Visit"))
    release(project, EMPTIED)
    async with worker_process(project, address) as live:
        with pytest.raises(WorkflowUpdateFailedError) as refused:
            await old.execute_update("Ask", 8)
        assert refused.value.cause.type == "TooMany"
        assert not await live.events(old, "workflow_execution_update_accepted")
        assert await (await live.start("Visit")).execute_update("Ask", 8) == 8
        await old.signal("Go")
        assert await old.result() == "north high 14"
    project.assert_tidy()
    assert api.retire(1, project.root, force=True).ok
    assert "site" not in text(project, "workers.py")


def test_search_attributes_and_external_activities_stay_until_retired(project):
    external = (
        "activity Reserve(serial:",
        "# twfgen: external\nactivity Reserve(serial:",
    )
    release(project, edited(*STAGED, *external))
    release(project, HIRE.replace("Reserve", "Book"))
    assert all(name in text(project, "workers.py") for name in ("Stage", "Reserve"))
    assert "Reserve" not in text(project, "activities.py")
    assert api.retire(1, project.root, force=True).ok
    assert not any(name in text(project, "workers.py") for name in ("Stage", "Reserve"))


INFERRED = """
workflow Send(letter: Letter, rounds: int) -> (Letter):
    signal Next():
        pass
    await signal Next
    if (rounds > 1):
        close continue_as_new(letter, rounds - 1)
    activity Stamp(letter) -> stamped
    if (stamped.town == "Ayr"):
        activity Stamp(stamped)
    close complete(stamped)

activity Stamp(letter: Letter) -> (Letter):
    return letter
"""
LETTER = """
enum Speed: slow, fast
record Page:
    words: int
record Letter:
    town: string
    id: uuid
    speed: Speed = "slow"
    pages: []Page
    seal: any
"""


async def test_a_first_declaration_stops_no_old_payload(project, address):
    odd = {"town": "Ely", "id": 7, "speed": "pigeon", "pages": [{"title": "a"}]}
    release(project, INFERRED)
    async with worker_process(project, address) as live:
        sent = (odd, 1), (odd, 2), ({"town": None}, 2)
        runs = [await at_rest(await live.start("Send", *each)) for each in sent]
    release(project, LETTER + INFERRED)
    async with worker_process(project, address) as live:
        for handle, (_, rounds) in zip(runs, sent, strict=True):
            await handle.signal("Next")
            if rounds > 1:
                await live.wait_for_event(handle, "workflow_execution_continued_as_new")
                await handle.signal("Next")
        assert [await each.result() for each in runs[:2]] == [odd, odd]
        with pytest.raises(WorkflowFailureError) as failed:
            await runs[2].result()
        assert "stamped.town" in failed.value.cause.message
    project.assert_tidy()
    project.assert_its_tests_pass()
