"""The statements and directives that steer a run, on a real server."""

import asyncio
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from harness import Latch, Project, causes
from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.client import (
    Client,
    WorkflowQueryFailedError,
    WorkflowUpdateFailedError,
    WorkflowUpdateStage,
)
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.exceptions import ApplicationError, CancelledError
from temporalio.worker import Replayer, Worker

ACCEPTED = WorkflowUpdateStage.ACCEPTED


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("directives")) as made:
        made.scaffold(Path(__file__).parents[1] / "designs" / "directives.twf")
        yield made


@pytest.fixture
def serving(generated, address):
    @asynccontextmanager
    async def serve(**answers):
        queues = [str(uuid.uuid4())]
        async with generated.serving(answers, queues=queues, address=address) as live:
            yield live

    return serve


def when(argument, answer):
    """Answers so for that argument, and at once for any other."""
    return lambda given: answer(given) if given == argument else None


def refuse(kind):
    raise ApplicationError("no", {"code": "51"}, type=kind, non_retryable=True)


async def reached(live, *call):
    while call not in live.calls:
        await asyncio.sleep(0.01)


async def refusal(update):
    with pytest.raises(WorkflowUpdateFailedError) as raised:
        await update
    return raised.value.cause


def undone(live):
    return [call[1] for call in live.calls if call[0] == "Undo"]


def test_the_code_is_tidy(generated):
    generated.assert_tidy()


# raise, validators and serial


async def test_a_rejected_update_leaves_nothing_in_the_history(serving):
    async with serving() as live:
        handle = await live.start("Account", 100)
        for name, arguments, kind in [
            ("Withdraw", [{"amount": 0}], "NotPositive"),
            ("Withdraw", [{"amount": 500}], "Refused"),
            ("Withdraw", [{"note": "secret"}], "InvalidValue"),
            ("Withdraw", [None], "MissingValue"),
            ("Note", [], "MissingValue"),
            ("Note", ["secret", 2], "InvalidValue"),
        ]:
            error = await refusal(handle.execute_update(name, args=arguments))
            assert error.type == kind and "secret" not in str(error)
        assert await handle.execute_update("Withdraw", {"amount": 30}) == 70
        assert len(await live.events(handle, "workflow_execution_update_accepted")) == 1


async def test_raise_fails_only_its_query(serving):
    async with serving() as live:
        handle = await live.start("Account", 100)
        with pytest.raises(WorkflowQueryFailedError, match="TooMany"):
            await handle.query("Share", 101)
        assert await handle.query("Share", 4) == 25


async def test_raise_in_an_activity_is_not_retried(generated):
    with pytest.raises(ApplicationError) as raised:
        await generated.module("activities").Activities().bounded(-1)
    assert (raised.value.type, raised.value.non_retryable) == ("Negative", True)


async def test_serial_handlers_take_turns_and_the_run_waits_for_them(serving):
    async with serving(Work=(sending := Latch())) as live:
        handle = await live.start("Account", 100)
        first, second = [
            await handle.start_update(
                "Withdraw", {"amount": 80}, wait_for_stage=ACCEPTED
            )
            for _ in range(2)
        ]
        await handle.signal("Double")
        await handle.signal("Close")
        sending.release()
        assert await first.result() == 20
        assert (await refusal(second.result())).details[0] == {"balance": 20}
        assert await handle.result() == 40


# catch and local


async def test_catch_takes_only_the_errors_that_it_names(serving):
    def charge(kind):
        is_final = kind == "Stolen"
        raise ApplicationError("no", {"code": "51"}, type=kind, non_retryable=is_final)

    async with serving(Charge=charge) as live:
        assert await live.run("Pay", "Expired") == "51"
        assert (await live.failure("Pay", "Stolen")).type == "Stolen"
    assert len(live.calls) == 2


async def test_a_local_activity_is_never_scheduled_and_can_be_caught(serving):
    async with serving(Charge=refuse) as live:
        handle = await live.start("PayLocally", "Declined")
        problem = {"type": "Declined", "message": "no", "details": {"code": "51"}}
        assert await handle.result() == problem
        assert await live.events(handle, "activity_task_scheduled") == []
        assert (await live.failure("PayLocally", "Stolen")).type == "Stolen"


# finally


async def test_on_completion_only_finally_runs_and_handlers_finish(serving):
    unlocking, poking = Latch(), Latch()
    async with serving(
        Undo=when("unlock", unlocking), Work=when("poke", poking)
    ) as live:
        handle = await live.start("Guarded")
        await reached(live, "Undo", "unlock")
        await handle.signal("Poke")
        await reached(live, "Work", "poke")
        unlocking.release()
        await live.wait_for_event(handle, "activity_task_completed", 6)
        poking.release()
        assert await handle.result() == 1
        assert len(await live.events(handle, "activity_task_completed")) == 7
    assert undone(live) == ["close", "unlock"]


async def test_on_failure_finally_shares_the_stack_and_outlasts_commit(serving):
    async with serving(Work=when("last", refuse)) as live:
        assert (await live.failure("Guarded")).type == "last"
    assert undone(live) == ["close", "refund", "unlock"]


async def test_finally_runs_on_cancellation(serving):
    async with serving(Work=when("last", Latch())) as live:
        handle = await live.start("Guarded")
        await reached(live, "Work", "last")
        await handle.cancel()
        assert isinstance((await causes(handle))[0], CancelledError)
    assert undone(live) == ["close", "refund", "unlock"]


async def test_a_finally_that_fails_for_good_fails_and_undoes_the_run(serving):
    async with serving(Undo=when("close", refuse)) as live:
        assert (await live.failure("Guarded")).type == "CompensationFailed"
    assert undone(live) == ["close", "unlock", "refund"]


async def test_after_a_failed_finally_handlers_finish_before_the_undoing(serving):
    unlocking, poking = Latch(), Latch()

    def undo(name):
        return refuse(name) if name == "close" else when("unlock", unlocking)(name)

    async with serving(Undo=undo, Work=when("poke", poking)) as live:
        handle = await live.start("Guarded")
        await reached(live, "Undo", "unlock")
        await handle.signal("Poke")
        await reached(live, "Work", "poke")
        unlocking.release()
        await live.wait_for_event(handle, "activity_task_completed", 5)
        poking.release()
        assert (await causes(handle))[0].type == "CompensationFailed"
        events = (await handle.fetch_history()).events
    assert undone(live) == ["close", "unlock", "refund"]
    completions = [
        e for e in events if e.HasField("activity_task_completed_event_attributes")
    ]
    starts = [
        e for e in events if e.HasField("activity_task_scheduled_event_attributes")
    ]
    assert completions[-2].event_id < starts[-1].event_id


async def test_finally_first_stops_the_call_that_it_follows(serving):
    async with serving() as live:
        handle = await live.start("Abandons")
        await handle.result()
        assert len(await live.events(handle, "child_workflow_execution_canceled")) == 1
    assert undone(live) == ["stop"]


async def test_continue_as_new_runs_finally_unless_it_is_carried(serving):
    async with serving() as live:
        handle = await live.start("Rounds", 0)
        await handle.result()
        last = await live.client.get_workflow_handle(handle.id).fetch_history()
    assert [call[0] for call in live.calls] == ["Work", "Undo"] * 2
    assert undone(live) == ["round 0", "round 1"]
    field = "activity_task_scheduled_event_attributes"
    assert sum(event.HasField(field) for event in last.events) == 1


# limit


async def test_a_fan_out_keeps_to_its_limit(serving):
    async with serving(Fetch=(fetching := Latch(lambda page: page))) as live:
        handle = await live.start("Crawl", list(range(8)), 3)
        await live.wait_for_call("Fetch", 3)
        assert len(await live.events(handle, "activity_task_scheduled")) == 3
        fetching.release()
        assert await handle.result() == list(range(8))
        assert "most must be at least 1" in str(await live.failure("Crawl", [1], 0))


async def test_a_limit_counts_branches_and_passes_in_their_order(serving):
    async with serving(Fetch=1) as live:
        await live.run("Mixed", [1, 2, 3], 1)
    assert [page for _, page in live.calls] == [100, 1, 2, 3, 200]


async def test_after_a_failure_nothing_more_starts_or_is_undone(serving):
    async with serving(Fetch=lambda page: refuse("Lost") if page == 1 else 1) as live:
        assert (await live.failure("Mixed", [1, 2], 1)).type == "Lost"
    assert live.calls == [("Fetch", 100), ("Fetch", 1)]


async def test_a_limited_fan_out_has_a_task_for_each_place_only(generated):
    before, most = len(asyncio.all_tasks()), 0

    async def run_pass(item):
        nonlocal most
        if item % 10_000 == 0:
            await asyncio.sleep(0)
            most = max(most, len(asyncio.all_tasks()) - before)
        return item

    items = list(range(100_000))
    limit = generated.module("_twf.taking_turns").ConcurrencyLimit(4)
    assert await limit.fan_out(run_pass, items) == items
    assert most == 4


# cancel


async def test_a_cancelled_promise_fails_unless_it_had_ended(serving):
    async with serving(Work=Latch(), Fetch=7) as live:
        handle = await live.start("Hedge")
        assert await handle.result() == ["CancelledError", "CancelledError", "7"]
        assert len(await live.events(handle, "child_workflow_execution_canceled")) == 1
        assert len(await live.events(handle, "activity_task_cancel_requested")) == 1
        error = await live.failure("Impatient")
        assert (type(error), error.type) == (ApplicationError, "CancelledError")


# when


async def test_a_when_holds_for_each_waiter_that_it_lets_through(serving):
    async with serving() as live:
        handle = await live.start("Stock", 5)
        buyers = [
            await handle.start_update("Buy", wait_for_stage=ACCEPTED) for _ in "ab"
        ]
        await handle.signal("Deliver")
        assert await buyers[0].result() == 0
        assert await handle.query("SoldOut") is False
        await handle.signal("Deliver")
        assert [await buyers[1].result(), await handle.result()] == [0, 2]


async def test_a_when_that_fails_still_lets_the_run_undo(serving):
    async with serving() as live:
        handle = await live.start("Stock", 5)
        await live.wait_for_event(handle, "activity_task_completed")
        await handle.signal("Aim", 0)
        assert "goal is zero" in str((await causes(handle))[0])
    assert undone(live) == ["shop"]


# Upserts, history, config and external


async def test_upserts_outlast_continue_as_new(serving):
    async with serving() as live:
        kinds = {"Step": "KEYWORD", "Weight": "DOUBLE", "Tags": "KEYWORD_LIST"}
        await live.client.operator_service.add_search_attributes(
            AddSearchAttributesRequest(
                namespace="default",
                search_attributes={
                    name: IndexedValueType.Value(f"INDEXED_VALUE_TYPE_{kind}")
                    for name, kind in (kinds | {"Seen": "DATETIME"}).items()
                },
            )
        )

        async def last_run(*arguments, memo):
            handle = await live.start(*arguments, memo=memo)
            await handle.result()
            return await live.client.get_workflow_handle(handle.id).describe()

        seen = await last_run("Track", "packed", 2, 0, memo={"given": 1, "kept": 2})
        assert await seen.memo() == {"kept": 2, "note": "fragile"}
        found = {each.key.name: each.value for each in seen.typed_search_attributes}
        assert [found[name] for name in kinds] == ["packed", 2.0, ["a", "b"]]
        assert (
            "given" not in await (await last_run("Forget", 0, memo={"given": 1})).memo()
        )
        error = await live.failure("Track", "secret" * 400, 2, 0)
        assert "Step" in error.message and "secret" not in error.message


async def test_a_run_can_read_its_history_and_call_what_is_external(serving):
    async with serving(Legacy=lambda n: 2 * n) as live:
        assert [await live.run("Long"), await live.run("Adopts", 4)] == [True, 8]


async def test_a_run_takes_its_config_from_the_worker(serving):
    async with serving(**{"twfgen-config": ["us", "3"]}) as live:
        handle = await live.start("Where")
        assert [await handle.execute_update("Ask"), await handle.result()] == [
            3,
            "us 3",
        ]
    assert live.calls == [("twfgen-config", ["region", "width"])]


async def test_under_a_stock_worker_the_defaults_hold(generated, address):
    client = await Client.connect(address, data_converter=pydantic_data_converter)
    workflows, name = generated.workflows(), str(uuid.uuid4())
    async with Worker(client, task_queue=name, workflows=workflows):
        handle = await client.start_workflow("Where", id=name, task_queue=name)
        assert [await handle.execute_update("Ask"), await handle.result()] == [
            2,
            "eu 2",
        ]
    replayer = Replayer(workflows=workflows, data_converter=pydantic_data_converter)
    await replayer.replay_workflow(await handle.fetch_history())
