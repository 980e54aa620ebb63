"""Open runs finish as they began, whatever is released, reverted or deployed later."""

import asyncio
import json
import shutil
import subprocess
import sys
from copy import deepcopy
from datetime import timedelta

import pytest
from released import (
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
    worker_process,
)
from temporalio.client import WorkflowFailureError, WorkflowUpdateFailedError
from temporalio.workflow import NondeterminismError

from twfgen import api
from twfgen.emit.project import support

SOON = {"task_timeout": timedelta(seconds=2)}

LETTERS = """
workflow Send(letter: Letter, rounds: int) -> (string):
    signal Next():
        pass
    await signal Next
    if (rounds > 1):
        close continue_as_new(letter, rounds - 1)
    activity Stamp(letter) -> stamped
    # More.
    close complete(stamped.town)

workflow File(letter: Letter) -> (Letter):
    signal Next():
        pass
    await signal Next
    activity Stamp(letter) -> stamped
    close complete(stamped)

activity Stamp(letter: Letter) -> (Letter):
    return letter

activity Sort(code: string) -> (string):
    return code
"""


async def test_a_field_that_gets_a_type_stops_no_old_payload(project, address):
    letter = {"town": "Ayr", "code": 7}
    release(project, LETTERS)
    async with worker_process(project, address) as live:
        sending, filing = await live.start("Send", letter, 1), await live.start(
            "File", letter
        )
        continuing = await live.start("Send", letter, 2)
        for handle in (sending, filing, continuing):
            await at_rest(handle)
    release(project, LETTERS.replace("# More.", "activity Sort(letter.code)"))
    assert "CURRENT_VERSION = 1" in text(project, "workflows/file.py")
    assert api.release(project.root).ok
    async with worker_process(project, address) as live:
        for handle in (sending, filing, continuing):
            await handle.signal("Next")
        assert await sending.result() == "Ayr"
        assert await filing.result() == letter
        assert (
            await live.run("Send", letter | {"code": "A"}, 1, start_signal="Next")
            == "Ayr"
        )
        # On the new version it loads too, and fails only where it is read.
        await live.wait_for_event(continuing, "workflow_execution_continued_as_new")
        await continuing.signal("Next")
        with pytest.raises(WorkflowFailureError) as failed:
            await continuing.result()
        assert failed.value.cause.message == "letter.code has the wrong type"
    project.assert_tidy()


@pytest.mark.filterwarnings("error")
def test_a_late_field_passes_any_json_on_as_it_came(project):
    release(project, LETTERS)
    uses = "activity Post(letter.due, letter.fee, letter.seal)\n    letter.to.town = 1"
    uses += (
        "\n    if (letter.grams > len(letter.pages)):\n        letter.pages.append(1)"
    )
    post = "activity Post(due: time, fee: decimal, seal: bytes):\n    post()\n"
    project.scaffold(LETTERS.replace("# More.", uses) + post)
    letter = project.module("models").Letter
    for value in (True, 7, 2.5, "19.90", "?", [1], ["?"], {"town": []}):
        sent = dict.fromkeys(["due", "fee", "seal", "to", "grams", "pages"], value)
        loaded = deepcopy(letter.model_validate_json(json.dumps(sent)))
        assert json.loads(loaded.model_dump_json()) == sent


async def test_a_later_edit_of_a_model_does_not_reach_a_frozen_version(project):
    release(project, LETTERS)
    async with project.serving({"Stamp": {"town": "Ayr"}}) as live:
        assert await live.run("Send", {}, 1, start_signal="Next") == "Ayr"
        history = await live.history(live.handles[0])
    project.scaffold(LETTERS.replace("# More.", "await timer(1s)"))
    models = project.source / "models.py"
    models.write_text(models.read_text() + "    weight: int\n")
    project.scaffold(project.folder / "design.twf")
    await replay(project, history)


SORTING = """
workflow Sort(bag: Bag) -> (Report):
    signal Next():
        pass
    await signal Next
    total = 0
    for (letter in bag.letters):
        total += letter.grams
    tidy(bag)
    best = heaviest(bag)
    close complete(Report{best, first: bag.letters[0], grams: best.grams + total})
"""
SORTING_HELPERS = """
from PACKAGE.models import Bag, BagLetter, Heaviest


def tidy(bag: Bag) -> None:
    assert isinstance(bag, Bag) and bag.letters
    bag.letters.reverse()


def heaviest(bag: Bag) -> Heaviest:
    assert bag.letters and all(isinstance(each, BagLetter) for each in bag.letters)
    return Heaviest(grams=max(each.grams or 0 for each in bag.letters))
"""


async def test_helpers_get_todays_models_from_a_frozen_version(project, address):
    project.scaffold(SORTING)
    helpers = SORTING_HELPERS.replace("PACKAGE", project.package)
    (project.source / "helpers.py").write_text(helpers)
    assert api.release(project.root).ok
    bag = {"letters": [{"grams": 9}, {"grams": 2}]}
    async with project.serving(**on(address, project)) as live:
        expected = await live.run("Sort", bag, start_signal="Next")
        waiting = await at_rest(await live.start("Sort", bag))
    assert expected == {"best": {"grams": 9}, "first": {"grams": 2}, "grams": 20}
    project.scaffold(
        "workflow Sort(bag: Bag) -> (Report):\n    close fail(bag.owner)\n"
    )
    assert (project.source / "helpers.py").read_text() == helpers
    async with project.serving(**on(address, project)):
        await waiting.signal("Next")
        assert await waiting.result() == expected


@pytest.mark.parametrize("earlier", [[], [1]], ids=["first", "second"])
async def test_a_reverted_release_never_passes_for_its_successor(project, earlier):
    def soaking(extra):
        return wash(f"activity Soak(load + {extra})", WAIT)

    for extra in earlier:
        release(project, soaking(extra))
    project.scaffold(soaking(2))
    shutil.copytree(project.root, project.folder / "before")
    release(project, soaking(2))
    history = await finished_history(project)
    for extra, is_same in ((3, False), (2, True)):
        shutil.rmtree(project.root)
        shutil.copytree(project.folder / "before", project.root)
        release(project, soaking(extra))
        if is_same:
            await replay(project, history)
        else:
            with pytest.raises(NondeterminismError):
                await replay(project, history)


def family(price):
    return f"""
workflow Shop() -> (int):
    signal Next():
        pass
    workflow Till() -> held
    await signal Next
    workflow Till() -> paid
    close complete(paid - held)

workflow Till() -> (int):
    workflow Price() -> price
    close complete(price)

workflow Price() -> (int):
    close complete({price})
"""


async def test_a_run_starts_the_children_of_its_own_release(project, address):
    release(project, family(100))
    async with project.serving(**on(address, project)) as live:
        old = await live.start("Shop")
        await live.wait_for_event(old, "child_workflow_execution_completed")
        await at_rest(old)
    notes = "".join(project.scaffold(family(120)).notes)
    assert "Shop is now version 2, as its child Till has a new one" in notes
    assert api.release(project.root).ok
    assert len(frozen(project, "shop")) == 1
    async with project.serving(**on(address, project)) as live:
        await old.signal("Next")
        assert await old.result() == 0
        assert await live.run("Till") == 120


def relay(edition, parameters="", arguments=""):
    return f"""
workflow Relay(legs: int{parameters}) -> (int):
    signal Next():
        pass
    query Legs() -> (int):
        return legs
    await signal Next
    if (legs > 1):
        close continue_as_new(legs - 1{arguments})
    close complete({edition})
"""


async def test_a_run_never_continues_onto_an_older_version(project, address):
    """The newer worker goes away between two runs, so only the older is left."""
    release(project, relay(1))
    shutil.copytree(project.root, project.folder / "older")
    release(project, relay(2, ", baton: string?", ', "red"'))
    async with project.serving(**on(address, project)) as live:
        first = await live.start("Relay", 2, **SOON)
        await first.signal("Next")
        await live.wait_for_event(first, "workflow_execution_continued_as_new")
        await at_rest(first)
        client = live.client
    # The server has no way to hold a first task back, but a reset makes it new again.
    await reset_to_start(client, first.id)
    async with worker_process(project, address, project.folder / "older"):
        while len(await failed_tasks(first)) < 2:
            await asyncio.sleep(0.02)
    assert "needs version 2 or later" in (await failed_tasks(first))[-1].failure.message
    async with project.serving(**on(address, project)):
        await first.signal("Next")
        assert await client.get_workflow_handle(first.id).result() == 2


async def failed_tasks(handle):
    events = (await handle.fetch_history()).events
    name = "workflow_task_failed_event_attributes"
    return [getattr(each, name) for each in events if each.HasField(name)]


async def reset_to_start(client, workflow_id):
    address = client.service_client.config.target_host
    command = [
        "temporal",
        "workflow",
        "reset",
        "--address",
        address,
        "--reason",
        "test",
    ]
    command += ["--workflow-id", workflow_id, "--type", "FirstWorkflowTask"]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)


async def test_a_new_run_whose_first_task_was_lost_takes_the_current_version(
    project, address
):
    update = "    update Ping() -> (int):\n        return {}\n    await signal"
    for edition in (1, 2):
        release(
            project, relay(edition).replace("    await signal", update.format(edition))
        )
    async with project.serving(**on(address, project)) as live:
        handle = await at_rest(await live.start("Relay", 1))
    await reset_to_start(live.client, handle.id)
    pinged = asyncio.create_task(handle.execute_update("Ping"))
    async with project.serving(**on(address, project)):
        assert await pinged == 2


GREETING = """
workflow Greet(guest: Guest) -> (string):
    signal Next(door: Door):
        said = door.name
    update Ask(door: Door) -> (string):
        return door.name
    said = ""
    await signal Next
    activity Call(guest) -> name
    close complete(name + said)

activity Call(guest: Guest) -> (string):
    return guest.name + " at "
"""
WIDER = (
    GREETING.replace(
        "(guest: Guest) -> (string):\n    s",
        "(guest: Guest, title: string?) -> (string):\n    s",
    )
    .replace("(door: Door)", '(door: Door, mark: string = "!")')
    .replace("door.name", "door.name + mark")
    .replace("Call(guest)", "Call(guest, title)")
    .replace("Call(guest: Guest)", "Call(guest: Guest, title: string?)")
    .replace(
        "    return guest",
        '    if (title):\n        return title + " at "\n    return guest',
    )
)
REFUSING_VALIDATOR = """

from PACKAGE._validators import validator
from PACKAGE.models import Door
from PACKAGE.workflows.greet import Greet


def is_open(greet: Greet, door: Door, mark: str = "!") -> None:
    assert isinstance(door, Door) and greet.said == ""
    if door.name == "back":
        raise ValueError("shut" + mark)


def update_validators():
    return [validator(Greet.ask, is_open)]
"""


async def test_signatures_gain_parameters_under_old_and_new_callers(project, address):
    guest, door = {"name": "Ann"}, {"name": "front"}
    release(project, GREETING)
    async with worker_process(project, address) as live:
        old = [await at_rest(await live.start("Greet", guest)) for _ in range(2)]
    release(project, WIDER)
    with (project.source / "app.py").open("a") as app:
        app.write(REFUSING_VALIDATOR.replace("PACKAGE", project.package))
    async with worker_process(project, address) as live:
        new = [await live.start("Greet", guest), await live.start("Greet", guest, "Dr")]
        answers, results = [], []
        for handle, sent in zip(old + new, [[door], [door, "?"]] * 2, strict=True):
            with pytest.raises(WorkflowUpdateFailedError) as refused:
                await handle.execute_update("Ask", {"name": "back"})
            assert refused.value.cause.message == "shut!"
            answers.append(await handle.execute_update("Ask", args=sent))
            await handle.signal("Next", args=sent)
            results.append(await handle.result())
    assert answers == ["front", "front", "front!", "front?"]
    assert results == ["Ann at front", "Ann at front", "Ann at front!", "Dr at front?"]


@pytest.mark.parametrize("gone", [".twfgen", ".twfgen/releases/1", "frozen", "edited"])
def test_a_release_that_is_missing_or_edited_stops_scaffold(project, gone):
    release(project, wash(SOAK, WAIT))
    release(project, wash(SPIN, WAIT))
    module = next((project.source / "releases").glob("wash_*.py"))
    if gone == "frozen":
        module.unlink()
    elif gone == "edited":
        module.write_text(module.read_text() + "x = 1\n")
    else:
        shutil.rmtree(project.root / gone)
    before = tree(project.root)
    assert refusal(try_scaffold(project, wash(SPIN, WAIT)))[0] == "BAD_RELEASE"
    assert tree(project.root) == before


@pytest.mark.parametrize(
    ("old", "new", "version"),
    [
        ("is null or absent", "has no value", 1),
        ("if value is None:", "if not value:", 2),
    ],
    ids=["reworded", "changed"],
)
async def test_only_support_that_acts_differently_makes_a_version(
    project, monkeypatch, old, new, version
):
    design = wash(WAIT, "activity Soak(tub.size + 1)").replace(
        "int)", "int, tub: Tub)", 1
    )
    release(project, design)
    history = await finished_history(project, "Wash", 1, {"size": 0})
    written = support.runtime_text
    assert old in written("_values")
    monkeypatch.setattr(support, "runtime_text", lambda m: written(m).replace(old, new))
    project.scaffold(design, force=True)
    assert new in text(project, "_twf/values.py")
    assert f"CURRENT_VERSION = {version}" in text(project)
    await replay(project, history)


def test_a_release_is_not_analysed_again(project):
    release(project, wash(SOAK, WAIT))
    manifest = project.root / ".twfgen/releases/1/release.json"
    assert "workflow Wash(load: int) -> (int):\\n" in manifest.read_text()
    manifest.write_text(manifest.read_text().replace("(int):\\n", "(((\\n"))
    project.scaffold(wash(SOAK, "    options:", "        heartbeat_timeout: 9s", WAIT))
    assert "CURRENT_VERSION = 1" in text(project)
    project.scaffold(wash(SPIN, WAIT))
    assert marker(project, 2)


def test_every_small_change_and_its_release_are_a_small_diff(project):
    def git(*arguments):
        return subprocess.run(
            ["git", *arguments],
            cwd=project.root,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    release(project, wash(SOAK, WAIT))
    git("init", "-q")
    for extra in (1, 2):
        git("add", "-A")
        before = git("write-tree").strip()
        release(project, wash(f"activity Soak(load + {extra})", WAIT))
        git("add", "-A")
        rows = git("diff", "--cached", "--numstat", before).splitlines()
        assert sum(int(row.split()[0]) for row in rows) <= 250, rows
    stored = [p.read_text() for p in (project.source / "releases").glob("*.py")]
    assert len(set(stored)) == len(stored) and len(frozen(project, "calling")) == 1


def test_frozen_code_needs_none_of_todays_support(project):
    release(project, LETTERS)
    shutil.rmtree(project.source / "_twf")
    (project.source / "models.py").unlink()
    (name,) = (p.stem for p in (project.source / "releases").glob("send_*.py"))
    importing = [sys.executable, "-c", f"import {project.package}.releases.{name}"]
    subprocess.run(importing, cwd=project.source.parent, check=True)
