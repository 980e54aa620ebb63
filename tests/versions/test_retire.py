"""`retire` deletes nothing until the workers' own server has counted no runs."""

import asyncio
import socket

import pytest
from released import SOAK, SPIN, WAIT, at_rest, frozen, on, refusal, release, tree, wash

from twfgen import api


def placed(namespace, worker="tub"):
    return (
        f"worker {worker}:\n    workflow Wash\n    activity Soak\n    activity Spin\n"
        f"namespace {namespace}:\n    worker {worker}\n"
        '        options:\n            task_queue: "QUEUE"\n'
    )


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    (tmp_path / "temporal.toml").write_text("")
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "temporal.toml"))
    for name in ("ADDRESS", "NAMESPACE", "PROFILE"):
        monkeypatch.delenv(f"TEMPORAL_{name}", raising=False)


def release_twice(project, places=""):
    for step in (SOAK, SPIN):
        release(project, wash(WAIT, step) + places.replace("QUEUE", project.package))


def refused(project, **options):
    before = tree(project.root)
    result = api.retire(1, project.root, **options)
    code, message = refusal(result)
    assert code == "CANNOT_RETIRE" and tree(project.root) == before
    assert any("is reset" in note for note in result.notes)
    return f"{message}; {result.diagnostics[-1].remedy}"


def test_no_answer_is_not_a_count_of_none(project, monkeypatch):
    release_twice(project)
    assert "names the server" in refused(project)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{held.getsockname()[1]}")
        said = refused(project)
    assert "no server answers" in said and "--force" in said
    assert api.retire(1, project.root, force=True).ok
    assert len(frozen(project, "wash")) == 1


async def test_it_looks_in_the_namespace_that_the_workers_are_given(
    project, address, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_ADDRESS", address)
    place = placed("nowhere").replace("QUEUE", project.package)
    release(
        project,
        wash(WAIT, SOAK).replace("Wash", "Rinse") + place.replace("Wash", "Rinse"),
    )
    async with project.serving(**on(address, project)) as live:
        handle = await at_rest(await live.start("Rinse", 1))
    release(
        project,
        wash(WAIT, SPIN).replace("Wash", "Rinse") + place.replace("Wash", "Rinse"),
    )
    assert "nowhere is not found" in refused(project)

    monkeypatch.setenv("TEMPORAL_NAMESPACE", "default")
    while not (await live.client.count_workflows(f"WorkflowId = '{handle.id}'")).count:
        await asyncio.sleep(0.05)
    assert "1 open run is" in refused(project)
    await handle.terminate()
    while not api.retire(1, project.root).ok:
        await asyncio.sleep(0.1)


def test_one_configured_namespace_cannot_stand_for_two(project, address, monkeypatch):
    release_twice(project, placed("east") + placed("west", "basin"))
    monkeypatch.setenv("TEMPORAL_ADDRESS", address)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "default")
    assert "the design has several" in refused(project)
    assert "not found" in refused(project, namespaces=["default", "west"])
