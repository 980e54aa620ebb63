"""`release`, automatic versions and `retire`."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner
from harness import failing
from released import (
    ACTIVITIES,
    DRY,
    SOAK,
    SPIN,
    WAIT,
    at_rest,
    finished_history,
    frozen,
    marker,
    on,
    refusal,
    release,
    replay,
    text,
    tree,
    try_scaffold,
    wash,
)
from replaying import mismatches, record
from temporalio.client import (
    Client,
    WithStartWorkflowOperation,
    WorkflowFailureError,
    WorkflowQueryFailedError,
    WorkflowUpdateFailedError,
)
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.workflow import NondeterminismError

from twfgen import api
from twfgen.cli import main
from twfgen.emit.python import workflows
from twfgen.versions.releases import digests


def test_only_a_released_workflow_that_changes_gets_a_version(project):
    release(project, wash(SOAK, WAIT))
    plain = text(project)
    assert "unreleased" not in text(project, "workers.py")

    project.scaffold(wash("# First.", SOAK, WAIT))
    assert "unreleased" not in text(project, "workers.py")
    project.scaffold(wash(SOAK, "    options:", "        heartbeat_timeout: 9s", WAIT))
    assert "CURRENT_VERSION = 1" in text(project)

    for lines in ((SOAK, SPIN, WAIT), (SPIN, WAIT), ("activity Soak(load + 1)", WAIT)):
        result = project.scaffold(wash(*lines))
        assert "MINIMUM_VERSION = 1\nCURRENT_VERSION = 2\n" in text(project)
        assert "Wash is now version 2" in "".join(result.notes)
        assert 'unreleased=["Wash"]' in text(project, "workers.py")

    project.scaffold(wash(SOAK, WAIT))
    assert text(project) == plain
    assert "releases" not in plain


def test_release_takes_what_was_scaffolded_and_not_a_later_edit(project):
    project.scaffold(wash(SOAK, WAIT))
    (project.folder / "design.twf").unlink()
    assert api.release(project.root).ok
    assert "Nothing has changed since release 1." in api.release(project.root).notes
    project.scaffold(wash(SPIN, WAIT))
    assert ["calls.soak" in each for each in frozen(project, "wash")] == [True]


def test_a_scaffold_after_release_or_retire_changes_nothing(project):
    for lines in ((SOAK, WAIT), (SPIN, WAIT)):
        release(project, wash(*lines))
        assert not project.scaffold(wash(*lines), force=True).changes
    assert api.retire(1, project.root, force=True).ok
    assert not project.scaffold(wash(SPIN, WAIT), force=True).changes


def test_release_refuses_a_hand_edit_and_a_folder_that_is_no_project(project):
    assert refusal(api.release(project.folder))[0] == "NOT_SCAFFOLDED"
    project.scaffold(wash(SOAK, WAIT))
    (project.source / "workflows" / "wash.py").write_text(text(project) + "x = 1\n")
    before = tree(project.root)
    assert refusal(api.release(project.root))[0] == "HAND_EDITED"
    assert tree(project.root) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Wash(load: int)", "Wash(load: int, soap: int)"),
        ("signal Next()", "signal Next(why: string)"),
        ("Soak(load: int)", "Soak(load: float)"),
    ],
)
def test_a_changed_signature_is_refused(project, old, new):
    release(project, wash(SOAK, WAIT))
    before = tree(project.root)
    result = try_scaffold(project, wash(SOAK, WAIT).replace(old, new))
    assert refusal(result)[0] == "SIGNATURE_CHANGED"
    assert "new name" in result.diagnostics[0].remedy
    assert tree(project.root) == before


def test_a_damaged_or_newer_release_is_a_clear_error(project):
    release(project, wash(SOAK, WAIT))
    manifest = project.root / ".twfgen/releases/1/release.json"
    stored = json.loads(manifest.read_text())
    for content, cause in (
        (json.dumps(stored | {"format": 99}), "newer"),
        ("[]", "cannot be read"),
        ("<<<<<<< ours\n{}\n=======\n[]\n>>>>>>> theirs\n", "two branches"),
    ):
        manifest.write_text(content)
        code, message = refusal(try_scaffold(project, wash(SPIN, WAIT)))
        assert code == "BAD_RELEASE" and cause in message


async def test_a_twfgen_that_compiles_differently_makes_a_new_version(
    project, monkeypatch
):
    release(project, wash(SOAK, WAIT))
    history = await finished_history(project)
    body = workflows._Class.body
    monkeypatch.setattr(
        workflows._Class, "body", lambda *a: ["await workflow.sleep(1)", *body(*a)]
    )
    monkeypatch.setattr(digests, "compiler_digest", lambda: "another")
    assert refusal(api.release(project.root))[0] == "NOT_SCAFFOLDED"
    result = project.scaffold(wash(SOAK, WAIT), force=True)
    assert "this twfgen compiles it differently" in "".join(result.notes)
    await replay(project, history)


async def test_a_run_on_a_retired_version_stalls_even_if_its_steps_would_fit(project):
    release(project, wash(WAIT, SOAK))
    history = await finished_history(project)
    release(project, wash(WAIT, "activity Soak(load * 2)"))
    await replay(project, history)
    assert api.retire(1, project.root, force=True).ok
    assert marker(project, 2) and "Wash-v1" not in text(project)
    with pytest.raises(NondeterminismError):
        await replay(project, history)


async def test_a_signal_of_another_version_may_come_with_the_start(project):
    release(project, wash(WAIT, SOAK))
    project.scaffold(wash(SPIN).replace("Next", "Later"))
    async with project.serving() as live:
        assert await live.run("Wash", 3, start_signal="Next") == 3


async def test_a_renamed_workflow_and_its_activity_stay_until_retired(project):
    release(project, wash(SOAK, WAIT))
    history = await finished_history(project)
    spin_only = "\nactivity Spin(load: int):\n    do(load)\n"
    release(project, wash(SPIN, WAIT, activities=spin_only).replace("Wash", "Rinse"))
    await replay(project, history)
    (deployment,) = project.module("workers").DEPLOYMENTS.values()
    assert [each.__name__ for each in deployment.workflows] == ["Rinse", "Wash"]
    assert sorted(deployment.declarations) == ["Soak", "Spin"]
    assert "async def soak" in text(project, "activities.py")

    notes = api.retire(1, project.root, force=True).notes
    assert "Nothing calls these activities any more: Soak." in notes
    assert any("WorkflowType = 'Wash'" in note for note in notes)
    assert not (project.source / "workflows" / "wash.py").exists()
    assert "soak" not in text(project, "activities.py")


def test_a_kept_activity_gives_way_to_one_with_the_same_method_name(project):
    release(project, wash(SOAK, WAIT))
    project.scaffold(wash(SOAK, WAIT).replace("Soak", "SOAK"))
    (deployment,) = project.module("workers").DEPLOYMENTS.values()
    assert {"Soak", "SOAK"} <= deployment.declarations.keys()
    assert {"soak", "soak_2"} <= vars(project.module("activities").Activities).keys()


def test_a_kept_activity_may_have_several_decorators(project):
    scan = "\nactivity Scan(load: int) -> (list[bytes]):\n    scan(load)\n"
    release(project, wash("activity Scan(load) -> pages", WAIT, activities=scan))
    written = text(project, "activities.py")
    assert "@checked" in written
    project.scaffold(wash(WAIT, activities=""))
    assert text(project, "activities.py") == written


def test_a_template_that_changes_a_workflow_makes_a_new_version(project):
    release(project, wash(SOAK, WAIT))
    original = Path(api.__file__).parent / "templates" / "workflow.py.j2"
    mine = project.root / "mine" / original.name
    mine.parent.mkdir()
    settings = project.root / "pyproject.toml"
    table = "[tool.twfgen]\n"
    settings.write_text(
        settings.read_text().replace(table, f'{table}templates = "mine"\n')
    )
    body = "{{ run.body }}"
    for line, version in (("# Mine.", 1), ("await workflow.sleep(1)", 2)):
        mine.write_text(original.read_text().replace(body, f"        {line}\n{body}"))
        project.scaffold(wash(SOAK, WAIT))
        assert f"CURRENT_VERSION = {version}" in text(project)


LABELLED = """
workflow Ship(parcel: Parcel, note) -> (Label):
    signal Next():
        pass
    await signal Next
    activity Post(parcel, Label{{to: {to}}})
    close complete(Label{{to: {to}}})

activity Post(parcel: Parcel, label: Label):
    post(parcel)
"""


async def test_types_that_the_design_stops_looking_into_keep_their_shape(project):
    release(project, LABELLED.format(to="Address{town: parcel.town}"))
    project.scaffold(LABELLED.format(to="note"))
    models = text(project, "models.py")
    assert "class Parcel(" in models and "to: Address | None" in models
    async with project.serving() as live:
        handle = await live.start("Ship", {"town": "Ayr"}, {"town": "Ely"})
        await handle.signal("Next")
        assert await handle.result() == {"to": {"town": "Ely"}}
        # What does not fit the kept type fails the run, and does not stall it.
        handle = await live.start("Ship", {}, 7)
        await handle.signal("Next")
        with pytest.raises(WorkflowFailureError):
            await handle.result()
    project.assert_its_tests_pass()


def test_the_relay_stays_while_a_frozen_version_detaches_children(project):
    child = "workflow Drain():\n    pass\n"
    release(project, wash("detach workflow Drain()", WAIT) + child)
    release(project, wash(WAIT) + child)
    assert "DetachRelay" in text(project, "workers.py")
    assert api.retire(1, project.root, force=True).ok
    assert "DetachRelay" not in text(project, "workers.py")


def test_the_old_queue_is_polled_until_its_release_is_retired(project):
    place = (
        "worker tub:\n    workflow Wash\n    activity Soak\n"
        'namespace home:\n    worker tub\n        options:\n            task_queue: "{}"\n'
    )
    release(project, wash(SOAK, WAIT) + place.format("old"))
    release(project, wash(SOAK, WAIT) + place.format("new"))
    deployments = project.module("workers").DEPLOYMENTS.values()
    assert [
        (d.task_queue, len(d.workflows), d.activity_names) for d in deployments
    ] == [
        ("new", 1, ["Soak"]),
        ("old", 1, ["Soak"]),
    ]
    assert '"old"' not in text(project, "client.py")
    assert "TaskQueue = 'old'" in "".join(api.retire(1, project.root, force=True).notes)
    assert '"old"' not in text(project, "workers.py")


IF_PATCHED, IF_NOT = 'if (patched("fix")):', 'if (not patched("fix")):'


@pytest.mark.parametrize(
    ("steps", "calls"),
    [
        ((IF_PATCHED, f"    {DRY}", SOAK, SPIN), "Dry Soak Spin"),
        ((IF_NOT, f"    {SOAK}", SPIN), "Spin"),
        ((IF_PATCHED, f"    {DRY}", "else:", f"    {SOAK}", SPIN), "Dry Spin"),
        ((IF_PATCHED, f"    {SPIN}", SOAK, IF_NOT, f"    {SPIN}"), "Spin Soak"),
    ],
    ids=["add", "remove", "replace", "reorder"],
)
async def test_a_patch_reaches_an_open_run(project, address, steps, calls):
    serving = on(address, project)
    release(project, wash(WAIT, SOAK, SPIN))
    async with project.serving(**serving) as live:
        waiting, past_it = [await live.start("Wash", 1) for _ in range(2)]
        await past_it.signal("Next")
        await past_it.result()
        await live.wait_for_event(waiting, "workflow_task_completed")
    project.scaffold(wash(WAIT, *steps))
    assert "CURRENT_VERSION = 1" in text(project)
    assert 'unreleased=["Wash"]' in text(project, "workers.py")
    async with project.serving(**serving) as live:
        live.handles += [waiting, past_it]
        await waiting.signal("Next")
        await waiting.result()
        assert [name for name, _ in live.calls] == calls.split()


def test_a_patch_is_deprecated_without_a_version_once_older_releases_are_retired(
    project,
):
    deprecated = wash('deprecated_patch("fix")', DRY, WAIT)
    release(project, wash(WAIT))
    release(project, wash(IF_PATCHED, f"    {DRY}", WAIT))
    project.scaffold(deprecated)
    assert "CURRENT_VERSION = 2" in text(project)
    assert api.retire(1, project.root).ok
    assert "CURRENT_VERSION = 1" in text(project)


def test_the_commands_say_what_they_did(project, monkeypatch):
    for lines in ((SOAK, WAIT), (SPIN, WAIT)):
        project.scaffold(wash(*lines))
        said = CliRunner().invoke(main, ["release", str(project.root)])
    assert said.exit_code == 0 and "Made release 2." in said.stdout
    monkeypatch.chdir(project.root)
    assert CliRunner().invoke(main, ["retire", "2"]).exit_code == 1
    said = CliRunner().invoke(main, ["retire", "1", "--namespace", "eu", "--force"])
    assert said.exit_code == 0
    assert (
        "temporal workflow list --namespace eu --query \"WorkflowType = 'Wash'"
        in said.stdout
    )
    assert "is reset to a point after its start stalls" in said.stdout


def test_retire_refuses_what_would_strand_runs(project):
    patched = ('if (patched("spin")):', f"    {SPIN}")
    for lines in ((SOAK, WAIT), (SOAK, *patched, WAIT), (DRY, WAIT)):
        release(project, wash(*lines))
    before = tree(project.root)
    for number, cause in ((3, "newest"), (7, "no live release"), (2, "patch")):
        assert cause in refusal(api.retire(number, project.root))[1]
    assert tree(project.root) == before
    assert api.retire(1, project.root, force=True).ok
    assert sorted("calls.spin" in x for x in frozen(project, "wash")) == [False, True]


PARCEL = """
workflow Ship(parcel: Parcel, label) -> (Receipt):
    signal Next():
        pass
    await signal Next
    activity Weigh(parcel) -> scales
    price = rate(parcel.sender.town)
    close complete(Receipt{price, grams: scales.grams + 1, code: label.code})

activity Weigh(parcel: Parcel) -> (Scales):
    weigh(parcel)
"""
PARCEL_LATER = """
workflow Ship(parcel: Parcel, label) -> (Receipt):
    signal Next():
        pass
    await signal Next
    activity Post(parcel, label)
    close complete(Receipt{price: rate(1, 2)})

activity Post(parcel: Parcel, label):
    post(parcel)
"""


async def test_a_frozen_version_may_put_a_caught_failure_in_a_record(project):
    steps = (WAIT, "# twfgen: catch problem", SOAK, "report = Report{problem}")
    release(project, wash(*steps))
    async with project.serving({"Soak": failing("water")}) as live:
        handle = await live.start("Wash", 1)
        await handle.signal("Next")
        await handle.result()
        history = await live.history(handle)
    project.scaffold(wash(SPIN, *steps))
    await replay(project, history)


async def test_a_frozen_version_keeps_the_models_and_helpers_that_it_uses(project):
    release(project, PARCEL)
    helpers = project.source / "helpers.py"
    helpers.write_text(
        helpers.read_text().replace('raise unfilled("rate")', "return town")
    )
    arguments = {"sender": {"town": "Ayr"}}, {"code": "X1"}
    async with project.serving({"Weigh": {"grams": 5}}) as live:
        handle = await live.start("Ship", *arguments)
        await handle.signal("Next")
        assert await handle.result() == {"price": "Ayr", "grams": 6, "code": "X1"}
        history = await live.history(handle)
    project.scaffold(PARCEL_LATER)
    await replay(project, history)
    assert "def rate_2(" in helpers.read_text()
    release(project, PARCEL_LATER)
    assert api.retire(1, project.root, force=True).ok
    assert "helpers.rate_2(" in text(project, "workflows/ship.py")


def test_a_versioned_project_is_tidy_and_passes_its_own_tests(project):
    project.scaffold(PARCEL)
    recorded = len(record(project.root))
    assert api.release(project.root).ok
    kept = list((project.root / "tests/histories/release-1").rglob("*.json"))
    assert len(kept) == recorded > 0
    project.scaffold(PARCEL_LATER)
    project.assert_tidy()
    assert record(project.root) and not mismatches(project.root, kept)
    assert "Ship-v2" in (project.root / "docs" / "ship.md").read_text()

    subprocess.run(
        [sys.executable, "-m", "ruff", "format", "-q", "."],
        cwd=project.root,
        check=True,
    )
    assert api.release(project.root).ok
    assert "version 3" not in "".join(project.scaffold(PARCEL_LATER, force=True).notes)
    assert api.retire(1, project.root, force=True).ok
    assert not any(path.exists() for path in kept)


def test_a_project_of_several_packages_is_frozen_whole(project):
    design = project.folder / "design"
    shutil.copytree(Path(__file__).parents[2] / "samples/library/design", design)
    project.scaffold(design)
    kept = len(record(project.root))
    assert api.release(project.root).ok
    for file in design.rglob("*.twf"):
        file.write_text(
            re.sub(
                r"(?m)^([ \t]+)(activity \w+\()",
                r"\1await timer(1s)\n\1\2",
                file.read_text(),
            )
        )
    assert "is now version 2" in "".join(project.scaffold(design).notes)
    histories = list((project.root / "tests/histories").rglob("*.json"))
    assert len(histories) == kept and not mismatches(project.root, histories)


def laundry(edition, *steps, handlers=""):
    """Every answer and every call says which edition gave it."""
    lines = "".join(f"    {line}\n" for line in steps)
    return f"""\
workflow Laundry(load: int) -> (string):
    signal Next():
        heard = heard + "{edition}"
    query Edition() -> (string):
        return "{edition}:" + heard
    update Add(more: int) -> (int):
        return load + more * {edition}
{handlers}    heard = ""
{lines}    close complete("done by {edition}")
{ACTIVITIES}"""


EDITIONS = {
    1: laundry(
        1,
        *(WAIT, SOAK, WAIT, SPIN),
        handlers='    query Old() -> (string):\n        return "old"\n',
    ),
    2: laundry(2, SOAK, WAIT, "await timer(10ms)", DRY, WAIT),
    3: laundry(
        3,
        *(DRY, WAIT, DRY, WAIT),
        handlers="    update New() -> (int):\n        return 3\n",
    ),
}
CALLS = {1: ["Soak", "Spin"], 2: ["Soak", "Dry"], 3: ["Dry", "Dry"]}


async def park(live, signals):
    """Starts a run, and lets it get as far as that many signals take it."""
    handle = await live.start("Laundry", 100)
    for _ in range(signals):
        await handle.signal("Next")
    return (await at_rest(handle)).id


async def test_parked_runs_finish_on_their_own_versions(project, address, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", address)
    serving = on(address, project)
    parked = []
    for edition, design in EDITIONS.items():
        release(project, design)
        async with project.serving(**serving) as live:
            parked += [(edition, n, await park(live, n)) for n in (0, 1)]

    client = await Client.connect(address)
    page = (project.root / "docs" / "laundry.md").read_text()
    for edition, query in enumerate(re.findall("`(WorkflowType.*)`", page)[:3], 1):
        expected = {name for number, _, name in parked if number == edition}
        while {run.id async for run in client.list_workflows(query)} != expected:
            await asyncio.sleep(0.05)
    assert edition == 3
    for number in (1, 2):
        assert refusal(api.retire(number, project.root))[1].startswith("2 open runs")

    async with project.serving(**serving) as live:
        for edition, signals, name in parked:
            handle = live.client.get_workflow_handle(name)
            assert (
                await handle.query("Edition") == f"{edition}:{str(edition) * signals}"
            )
            assert await handle.execute_update("Add", 10) == 100 + 10 * edition
            if edition == 1:
                assert await handle.query("Old") == "old"
                with pytest.raises(WorkflowUpdateFailedError):
                    await handle.execute_update("New")
            else:
                with pytest.raises(WorkflowQueryFailedError):
                    await handle.query("Old")
            for _ in range(2 - signals):
                await handle.signal("Next")
            assert await handle.result() == f"done by {edition}"
            live.handles.append(live.client.get_workflow_handle(name))
            scheduled = await live.events(handle, "activity_task_scheduled")
            assert [each.activity_type.name for each in scheduled] == CALLS[edition]
        starting = WithStartWorkflowOperation(
            "Laundry",
            100,
            id=project.package,
            task_queue=project.package,
            id_conflict_policy=WorkflowIDConflictPolicy.FAIL,
        )
        update = live.client.execute_update_with_start_workflow
        assert await update("Add", 10, start_workflow_operation=starting) == 130
    while not api.retire(1, project.root).ok:
        await asyncio.sleep(0.1)


async def test_a_rollback_stalls_newer_runs_and_a_continued_run_moves_on(
    project, address
):
    serving = on(address, project)
    again = ("if (load > 1):", "    close continue_as_new(load - 1)")
    old, new = wash(WAIT, *again, SOAK), wash(SPIN, WAIT)
    release(project, old)
    async with project.serving(**serving) as live:
        continuing = await live.start("Wash", 2, task_timeout=timedelta(seconds=2))
        await live.wait_for_event(continuing, "workflow_task_completed")
    project.scaffold(new)
    async with project.serving(**serving) as live:
        await continuing.signal("Next")
        await live.wait_for_call("Spin")
        assert live.calls == [("Spin", 1)]
        latest = live.client.get_workflow_handle(continuing.id)
        await live.wait_for_event(latest, "activity_task_completed")

    project.scaffold(old)
    async with project.serving(**serving) as live:
        await latest.signal("Next")
        await live.wait_for_event(latest, "workflow_task_failed")
    project.scaffold(new)
    async with project.serving(**serving):
        assert await latest.result() == 1


@pytest.mark.parametrize("steps", [(WAIT, SOAK), (SPIN, WAIT, SOAK)])
async def test_a_run_outlives_the_early_retirement_of_its_release(
    project, address, steps
):
    serving = on(address, project)
    release(project, wash(*steps))
    async with project.serving(**serving) as live:
        handle = await live.start("Wash", 2, task_timeout=timedelta(seconds=2))
        await live.wait_for_event(handle, "workflow_task_completed", len(steps) - 1)
    release(project, wash(WAIT, DRY))
    shutil.copytree(project.root, project.folder / "saved")
    assert api.retire(1, project.root, force=True).ok
    project.scaffold(wash(WAIT, DRY))
    async with project.serving(**serving) as live:
        await handle.signal("Next")
        await live.wait_for_event(handle, "workflow_task_failed")
    for kept in (".twfgen/releases", f"src/{project.package}/releases"):
        saved = project.folder / "saved" / kept
        shutil.copytree(saved, project.root / kept, dirs_exist_ok=True)
    project.scaffold(wash(WAIT, DRY))
    async with project.serving(**serving) as live:
        assert await handle.result() == 2
        assert live.calls == [("Soak", 2)]
