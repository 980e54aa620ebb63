"""Signals, queries, updates and state, by running what they compile to."""

import asyncio

import pytest
from harness import Latch, failing
from temporalio.client import (
    WorkflowFailureError,
    WorkflowUpdateFailedError,
    WorkflowUpdateStage,
)

ACCEPTED = WorkflowUpdateStage.ACCEPTED


async def test_handlers_share_state_and_set_conditions(constructs):
    async with constructs.serving() as live:
        handle = await live.start(
            "Counter", 1, start_signal="Add", start_signal_args=[2]
        )
        # In one task with the start's signal, the update may be handled first.
        await live.wait_for_event(handle, "workflow_task_completed")
        assert await handle.execute_update("Scale", {"times": 2}) == 6
        assert await handle.query("Total") == 6
        await handle.signal("Add", 4)
        assert await handle.result() == 10


async def test_a_message_that_does_not_fit_harms_only_itself(constructs):
    async with constructs.serving() as live:
        handle = await live.start("Counter", 0)
        for arguments in (["x"], [None], [], [1, 2]):
            await handle.signal("Add", args=arguments)
        await handle.signal("Nudge", None)
        for arguments in ([{}], [{"times": "x"}], [None], []):
            with pytest.raises(WorkflowUpdateFailedError):
                await handle.execute_update("Scale", args=arguments)
        assert await handle.query("Total") == 1


async def test_an_opening_assignment_does_not_overwrite_a_signal(constructs):
    async with constructs.serving() as live:
        await live.run("Snooze", start_signal="Extend", start_signal_args=["PT9S"])
        (timer,) = await live.events(live.handles[0], "timer_started")
    assert timer.start_to_fire_timeout.seconds == 9


async def test_a_promise_does_not_take_an_arrival_ahead_of_a_wait(constructs):
    async with constructs.serving() as live:
        handle = await live.start("Tickets")
        await handle.signal("Pull", args=["front", 1])
        await handle.signal("Pull", args=["back", 2])
        assert await handle.result() == ["back", "front1"]


async def test_an_update_arrives_when_it_returns_and_not_if_it_fails(constructs):
    async with constructs.serving({"Spell": failing("Typo")}) as live:
        handle = await live.start("Review")
        with pytest.raises(WorkflowUpdateFailedError):
            await handle.execute_update("Submit", "teh")
        assert await handle.execute_update("Submit", "") is False
        assert await handle.result() == "got "


@pytest.mark.filterwarnings("ignore:.*TMPRL1102")
async def test_the_end_waits_only_for_handlers_at_work(constructs):
    async with constructs.serving({"Sweep": Latch()}) as live:
        handle = await live.start("Barrier")
        await handle.start_update("Linger", wait_for_stage=ACCEPTED)
        entering = await handle.start_update("Enter", wait_for_stage=ACCEPTED)
        await handle.signal("Tidy")
        await handle.signal("Lift")
        assert await entering.result() == "entered"
        await live.wait_for_event(handle, "workflow_execution_completed")


async def test_close_in_a_handler_lets_the_others_finish(constructs):
    spell = Latch()
    async with constructs.serving({"Spell": spell}) as live:
        handle = await live.start("Auction", start_signal="Bid", start_signal_args=[7])
        await handle.signal("Hammer")
        await handle.signal("Void", "too late")
        await live.wait_for_event(handle, "workflow_execution_signaled", 3)
        spell.release()
        assert await handle.result() == 7
        failure = await live.failure(
            "Auction", start_signal="Void", start_signal_args=["fake"]
        )
    assert (failure.type, failure.details) == ("Voided", ({"why": "fake"},))


async def test_a_run_that_handlers_may_close_can_be_cancelled(constructs):
    async with constructs.serving() as live:
        handle = await live.start("Auction")
        await live.wait_for_event(handle, "timer_started")
        await handle.cancel()
        await live.wait_for_event(handle, "workflow_execution_canceled")
        with pytest.raises(WorkflowFailureError):
            await handle.result()


async def test_held_signals_keep_their_order(constructs):
    opening = Latch(1)
    async with constructs.serving({"Opening": opening}) as live:
        handle = await live.start("Meter")
        for coins in (2, 3, 4):
            await handle.signal("Feed", coins)
        opening.release()
        assert await handle.result() == 1234


async def post_five_letters(live, filing):
    handle = await live.start("Inbox", "desk", 0, memo={"team": "post room"})
    for number in range(5):
        await handle.signal("Post", {"number": number})
        await live.wait_for_event(handle, "activity_task_completed", number + 1)
    filing.release()
    await live.wait_for_call("File", 5)
    await asyncio.sleep(0.2)
    assert [call[1] for call in live.calls if call[0] == "File"] == [0, 1, 2, 3, 4]
    assert live.calls.count(("Spell", "posted")) == 5
    return handle


async def test_continue_as_new_is_put_off_for_a_backlog(constructs):
    filing = Latch()
    async with constructs.serving({"File": filing}) as live:
        handle = await post_five_letters(live, filing)
        assert await handle.query("Handled") == 5
        assert await live.events(handle, "workflow_execution_continued_as_new") == []


async def test_a_backlog_is_handed_over_once_the_server_suggests_it(
    constructs, monkeypatch
):
    suggests = "temporalio.workflow.Info.is_continue_as_new_suggested"
    monkeypatch.setattr(suggests, lambda _: True)
    filing = Latch()
    async with constructs.serving({"File": filing}) as live:
        handle = await post_five_letters(live, filing)
        assert (
            len(await live.events(handle, "workflow_execution_continued_as_new")) == 1
        )
        await handle.signal("Post", {"number": 5})
        await handle.result()
        assert [call[1] for call in live.calls if call[0] == "File"] == [*range(6)]
        assert (await (await handle.describe()).memo())["team"] == "post room"
