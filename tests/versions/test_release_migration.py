"""The releases of twfgen 0.1.0, and their open runs, after one plain scaffold."""

import asyncio
import json
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from released import at_rest, refusal, tree, worker_process
from replaying import mismatches
from temporalio.client import WorkflowUpdateFailedError

from twfgen import api
from twfgen.analysis import analyse

STORED = Path(__file__).parents[1] / "stored" / "ferry-0.1.0.tar.xz"
PARTY = {"plate": "AB1", "kilos": 900, "people": [{"name": "Ann"}]}


@pytest.fixture
def ferry(tmp_path):
    with tarfile.open(STORED) as packed:
        packed.extractall(tmp_path, filter="data")
    root = tmp_path / "out"
    return SimpleNamespace(root=root, package="ferry", source=root / "src" / "ferry")


def upgrade(ferry, **options):
    result = api.scaffold(out=ferry.root, **options)
    assert result.ok, result.diagnostics
    return result


def kept_histories(ferry):
    return sorted((ferry.root / "tests" / "histories").rglob("*.json"))


def test_nothing_but_scaffold_migrates_and_it_does_so_once(ferry):
    before = tree(ferry.root)
    assert refusal(api.release(ferry.root))[0] == "NOT_SCAFFOLDED"
    assert not api.scaffold(out=ferry.root, check=True).ok
    assert tree(ferry.root) == before
    upgrade(ferry)
    stored = sorted(tree(ferry.root / ".twfgen" / "releases").items())
    assert [json.loads(content)["format"] for _, content in stored] == [2, 2]
    assert not list((ferry.source / "releases").glob("release_*"))
    assert not upgrade(ferry, force=True).changes
    assert len(list((ferry.source / "releases").glob("calling_*.py"))) == 1


def test_a_refused_upgrade_leaves_the_releases_as_they_were(ferry):
    (ferry.source / "client.py").write_text("# My own.\n")
    before = tree(ferry.root)
    assert refusal(api.scaffold(out=ferry.root))[0] == "HAND_EDITED"
    assert tree(ferry.root) == before


@pytest.mark.parametrize("gone", ["1", "2/python/_calls.py.txt"])
def test_a_missing_part_stops_the_upgrade(ferry, gone):
    path = ferry.root / ".twfgen" / "releases" / gone
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert refusal(api.scaffold(out=ferry.root))[0] == "BAD_RELEASE"


def test_todays_rules_do_not_judge_the_old_design(ferry, monkeypatch):
    lint = analyse.lint

    def stricter(program, diagnostics):
        lint(program, diagnostics)
        for each in program.design.workflows:
            if each.name == "Queue":
                diagnostics.error(each.at, "TOO_PLAIN", "this is no longer allowed")

    monkeypatch.setattr(analyse, "lint", stricter)
    assert not api.scaffold(out=ferry.root).ok
    design = ferry.root / "design" / "ferry.twf"
    design.write_text(design.read_text().replace("Queue", "Line"))
    assert "Queue has left the design" in "".join(upgrade(ferry).notes)
    assert not mismatches(ferry.root, kept_histories(ferry))


async def test_open_runs_finish_as_they_began(ferry, address):
    """Keys with a leading underscore stood for `plate` and `name` in 0.1.0 alone."""
    odd = {"_plate": "AB1", "kilos": 900, "people": [{"_name": "Ann"}]}
    async with worker_process(ferry, address) as live:
        handles = [await live.start("Crossing", each) for each in (PARTY, odd)]
        for handle in handles:
            await live.wait_for_event(handle, "activity_task_completed", 3)
            await handle.execute_update("AddBags", 2)
            await at_rest(handle)
    design = ferry.root / "design" / "ferry.twf"
    design.write_text(design.read_text().replace("kilos > limit", "kilos < limit"))
    upgrade(ferry)
    assert api.release(ferry.root).ok
    async with worker_process(ferry, address) as live:
        for handle in handles:
            with pytest.raises(WorkflowUpdateFailedError):
                await handle.execute_update("AddBags", 0)
            await handle.signal("Board")
            assert await handle.result() == "cabin"
            (child,) = await live.events(handle, "child_workflow_execution_completed")
            assert child.result.payloads[0].data == b"false"
            charge = (await live.events(handle, "activity_task_scheduled"))[-1]
            assert [each.data for each in charge.input.payloads] == [b'"AB1"', b"54"]
        assert await live.run("Weigh", 900) is True


def test_a_migrated_release_can_be_amended_as_its_histories_replay(ferry, tmp_path):
    upgrade(ferry)
    fix = tmp_path / "fix.twf"
    assert api.amend(1, fix, ferry.root, copy=True).ok
    patch = (
        '\tif (patched("again")):\n\t\tactivity HoldLane(party.plate)\n\tif (problem)'
    )
    fix.write_text(fix.read_text().replace("\tif (problem)", patch))
    result = api.amend(1, fix, ferry.root)
    assert result.ok, result.diagnostics
    frozen = (ferry.source / "releases").glob("crossing_*.py")
    assert sorted('"again"' in each.read_text() for each in frozen) == [False, True]


IDLE = """
workflow Idle() -> (int):
    signal Stop():
        pass
    update Edition() -> (int):
        return EDITION
    await signal Stop
    close complete(EDITION)
"""


@pytest.fixture
def idle(tmp_path):
    """A project of 0.1.0, whose one release has a workflow that starts by waiting."""
    with tarfile.open(STORED.with_name("idle-0.1.0.tar.xz")) as packed:
        packed.extractall(tmp_path, filter="data")
    return SimpleNamespace(root=tmp_path / "out", package="idle")


async def test_a_run_that_has_left_no_trace_keeps_its_version(idle, address):
    async with worker_process(idle, address) as live:
        updated, signalled = [await at_rest(await live.start("Idle")) for _ in range(2)]
    (idle.root / "design" / "idle.twf").write_text(IDLE.replace("EDITION", "2"))
    upgrade(idle)
    # Its history is as long as theirs, but no update comes with its first task.
    late = await live.start("Idle")
    await asyncio.gather(*(late.signal("Unknown") for _ in range(4)))
    async with worker_process(idle, address) as live:
        assert await updated.execute_update("Edition") == 1
        for handle in (updated, signalled, late):
            await handle.signal("Stop")
        assert [await x.result() for x in (updated, signalled, late)] == [1, 1, 2]
