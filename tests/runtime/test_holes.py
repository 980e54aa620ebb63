"""What a design leaves vague becomes a typed stub, and never a skipped line."""

import asyncio
from datetime import UTC, datetime


def test_the_project_of_every_construct_is_typed_and_tidy(constructs):
    constructs.assert_tidy()


async def test_an_unfilled_stub_fails_the_run_by_name(constructs):
    async with constructs.serving() as live:
        failure = await live.failure("Escalate", {})
    assert (failure.message, failure.non_retryable) == (
        "severity is not implemented yet",
        True,
    )
    assert live.calls == []


async def test_stubs_take_arguments_receivers_and_the_scope(constructs, monkeypatch):
    helpers, told = constructs.module("helpers"), []
    monkeypatch.setattr(helpers, "severity", lambda incident: incident["level"])
    monkeypatch.setattr(helpers, "the_pager_is_off", lambda incident, level: level > 1)
    monkeypatch.setattr(helpers, "tell_whoever_is_on_call", lambda *v: told.append(v))
    monkeypatch.setattr(helpers, "bounds", lambda level: (level - 1, level + 1))
    async with constructs.serving() as live:
        await live.run("Escalate", {"level": 2})
        assert told == [({"level": 2}, 2)]
    assert live.calls == [("Think", 1, 3)]


async def test_free_names_and_results_with_fields(constructs, monkeypatch):
    helpers, models = constructs.module("helpers"), constructs.module("models")
    expiry = datetime(2999, 1, 1, tzinfo=UTC)
    lease = models.Issue(holder="me", expiry=expiry)
    monkeypatch.setattr(helpers, "issue", lambda resource, ttl: lease)
    monkeypatch.setattr(helpers, "owner", lambda *_: "me")
    async with constructs.serving() as live:
        assert await live.run("Lease", "door", None) == {"holder": "me"}
        assert await live.run("Lease", "door", {"holder": "me"}) == {"holder": "me"}
        failure = await live.failure("Lease", "door", {"holder": "you"})
    assert failure.type == "ErrNotOwned"


async def test_opaque_values_add_as_what_they_turn_out_to_be(constructs):
    async with constructs.serving({"Think": "!"}) as live:
        assert await live.run("Chat", "hi") == "hi!!"
        assert await live.run("Chat", ["hi"]) == ["hi", "!", "!"]
        assert "context + reply" in (await live.failure("Chat", None)).message


async def test_a_bug_in_a_helper_only_retries_the_task(constructs, monkeypatch):
    helpers, models = constructs.module("helpers"), constructs.module("models")
    monkeypatch.setattr(helpers, "issue", lambda *_: models.Issue(expiry="never"))
    async with constructs.serving() as live:
        handle = await live.client.start_workflow(
            "Lease", args=["door", None], id="buggy", task_queue=live.queue
        )
        await asyncio.wait_for(live.wait_for_event(handle, "workflow_task_failed"), 20)
        assert await live.events(handle, "workflow_execution_failed") == []


async def test_an_optional_chain_can_go_through_a_conversion(project, monkeypatch):
    project.scaffold("""
        workflow Count(things: any):
            activity Keep(things?.length)

        activity Keep(ids: []int):
            keep them
        """)
    monkeypatch.setattr(project.module("helpers"), "int_list_from_int", lambda n: [n])
    async with project.serving() as live:
        await live.run("Count", "abc")
        failure = await live.failure("Count", None)
    assert live.calls == [("Keep", [3])]
    assert "things.length" in failure.message
