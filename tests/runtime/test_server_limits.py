"""A run keeps within the server's limits, or fails in its own way and is undone."""

import asyncio
from contextlib import suppress

import pytest
from harness import Latch, causes, with_activities
from temporalio.service import RPCError

STEPS = "Lock()", "Unlock()", "Write(text: string)"


def locked(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return with_activities(
        "workflow Run(text: string):\n"
        "    signal Add(more: string):\n        pass\n"
        "    # twfgen: compensate Unlock()\n    activity Lock()\n"
        f"{lines}\n"
        'workflow Page(name: string):\n    id_scheme: "page-{name}"\n'
        "    signal Go():\n        pass\n    await signal Go\n",
        *STEPS,
    )


def with_settings(project, **settings):
    project.root.mkdir()
    lines = "".join(f"{key} = {value}\n" for key, value in settings.items())
    (project.root / "pyproject.toml").write_text(f"[tool.twfgen]\n{lines}")


async def assert_undone(live, handle, kind):
    assert (await causes(handle))[0].type == kind
    assert live.calls[-1] == ("Unlock",)


@pytest.mark.parametrize(
    "body",
    [
        "for:\n    activity Write(text)",
        "for:\n    await timer(1s)",
        "await all:\n    for (n in range(2000)):\n        activity Write(text)",
    ],
    ids=["calls", "timers", "a fan-out"],
)
async def test_a_run_is_undone_within_the_limit_on_events(project, body):
    with_settings(project, history_events=1000)
    project.scaffold(locked(body))
    async with project.serving() as live:
        handle = await live.start("Run", "a")
        assert (await causes(handle))[0].type == "HistoryLimit"
        assert ("Unlock",) in live.calls
        assert len((await live.history(handle)).events) <= 1000


async def test_a_saga_that_signals_fill_is_undone(project, address):
    with_settings(project, history_bytes=20_000_000)
    project.scaffold(locked("await timer(1d)"))
    async with project.serving(address=address, queues=(project.package,)) as live:
        handle = await live.start("Run", "a")
        await live.wait_for_event(handle, "timer_started")
        for _ in range(13):
            await handle.signal("Add", "x" * 1_500_000)
        # A workflow task may be told the size from before the signals that it brings.
        with suppress(RPCError):
            while ("Unlock",) not in live.calls:
                await handle.signal("Add", "")
                await asyncio.sleep(0.5)
        await assert_undone(live, handle, "HistoryLimit")


@pytest.mark.parametrize(
    ("body", "size", "kind"),
    [
        ("workflow Page(text)", 1000, "InvalidId"),
        ("signal Page.Go()\n    id: text", 1001, "InvalidId"),
        ("signal Page.Go()\n    id: text", 0, "InvalidId"),
        ("activity Write(text + text)", 1_100_000, "PayloadTooLarge"),
        (
            "# twfgen: carry\nclose continue_as_new(text + text)",
            1_100_000,
            "PayloadTooLarge",
        ),
    ],
)
async def test_what_the_server_would_refuse_fails_the_run(project, body, size, kind):
    project.scaffold(locked(body))
    async with project.serving() as live:
        await assert_undone(live, await live.start("Run", "x" * size), kind)


async def test_a_backlog_that_cannot_be_handed_over_fails_the_run(project):
    body = "await signal Add\nactivity Write(text)\n"
    project.scaffold(locked(body + "# twfgen: carry\nclose continue_as_new(text)"))
    write = Latch()
    async with project.serving({"Write": write}) as live:
        handle = await live.start("Run", "a")
        for size in 1, 800_000, 800_000:
            await handle.signal("Add", "x" * size)
        write.release()
        await assert_undone(live, handle, "BacklogTooLarge")


async def test_large_calls_are_spread_over_workflow_tasks(project, address):
    body = "await all:\n    for (n in range(12)):\n        activity Write(text)"
    project.scaffold(locked(body))
    async with project.serving(address=address, queues=(project.package,)) as live:
        await live.run("Run", "x" * 500_000)
    assert len(live.calls) == 13


async def test_a_call_that_waits_its_turn_keeps_the_values_of_its_time(project):
    design = """
        workflow Run(text: string):
            page = Page{text, number: 0}
            await all:
                for (n in range(4)):
                    page.number = n
                    activity Print(page)
        """
    project.scaffold(with_activities(design, "Print(page: Page)"))
    async with project.serving() as live:
        await live.run("Run", "x" * 900_000)
    assert sorted(page["number"] for _, page in live.calls) == [0, 1, 2, 3]


async def test_detach_goes_on_past_the_limit_on_open_children(project, monkeypatch):
    project.scaffold("""
        workflow Sow() -> (int):
            signal Sprouted():
                sprouted++
            for (n in range(4)):
                detach workflow Seed(n)
            for (sprouted < 4):
                await signal Sprouted
            close complete(sprouted)

        workflow Seed(n: int):
            id_scheme: "seed-{n}"
            signal Reap():
                pass
            signal Sow.Sprouted()
                id: parent
            await signal Reap
        """)
    monkeypatch.setattr(project.module("_twf.detaching"), "_MOST_OPEN", 2)
    async with project.serving() as live:
        handle = await live.start("Sow")
        await live.wait_for_event(handle, "workflow_execution_completed")
        assert await handle.result() == 4
        started = await live.events(handle, "child_workflow_execution_started")
        await live.client.get_workflow_handle("seed-3").signal("Reap")
    kinds = [each.workflow_type.name for each in started]
    assert kinds == ["Seed", "Seed", "twfgen-detach", "twfgen-detach"]
    (worker,) = project.module("workers").DEPLOYMENTS.values()
    assert project.module("_twf.detach_relay").DetachRelay in worker.workflows
