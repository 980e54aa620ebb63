"""Calls, concurrency, directives and Nexus, by running what they compile to."""

import asyncio
import uuid

import pytest
from harness import Latch, failing, plain
from temporalio.client import WorkflowFailureError


def depth_of(name, depth):
    return failing("Rock")() if name == "stony" else depth


async def test_a_fan_out_collects_catches_and_writes_onto_items(constructs):
    plots = [{"name": "a"}, {"name": "wet", "flooded": True}, {"name": "stony"}]
    answers = {"Weather": "dry", "Sample": depth_of, "Photo": str.upper}
    async with constructs.serving(answers) as live:
        report = await live.run("Survey", plots)
    assert report == {
        "sky": "dry",
        "reading": [3, None, None],
        "problem": [None, None, {"type": "Rock", "message": "no Rock"}],
        "sampled": 2,
        "plots": [
            {"name": "a", "photo": "A"},
            {"name": "wet", "flooded": True},
            {"name": "stony", "photo": "STONY"},
        ],
    }


async def test_catch_does_not_hide_the_runs_own_faults(constructs):
    async with constructs.serving({"Sample": "deep"}) as live:
        failure = await live.failure("Survey", [{"name": "a"}])
    assert "result of Sample has the wrong type" in failure.message


async def test_branches_in_a_loop_and_nested_fan_outs(constructs):
    async with constructs.serving({"Sample": depth_of}) as live:
        assert await live.run("Rounds", [1, 2]) == [1, 4]
        assert await live.run("Grid", [[1, 2], [], [3]]) == [[1, 2], [], [3]]


async def test_close_in_a_branch_ends_the_run(constructs):
    async with constructs.serving({"Sample": depth_of}) as live:
        assert (await live.failure("Search", [0, 0])).message == "nowhere"
        assert await live.run("Search", [0, 4]) == 4


async def test_await_all_as_a_case(constructs):
    async with constructs.serving({"Weather": "dry"}) as live:
        live.answers["Photo"] = Latch()
        assert await live.run("Dash") == "late"


async def test_timers_on_a_past_time_and_on_seconds(constructs):
    async with constructs.serving() as live:
        await live.run("Wait", "2001-01-01T00:00:00Z", 40)
        timers = await live.events(live.handles[0], "timer_started")
    assert [each.start_to_fire_timeout.seconds for each in timers] == [0, 40]


async def test_a_child_takes_its_id_and_a_signal_by_handle(constructs):
    async with constructs.serving() as live:
        assert await live.run("Relay", "blue") == "runner-blue-2 has the baton"


async def test_arguments_bind_by_name_and_none_is_dropped(constructs):
    async with constructs.serving({"Sample": 0}) as live:
        await live.run("Counts")
    assert live.calls == [
        ("Sample", "by name", 1),
        ("Weather", "extra"),
        ("Photo", None),
    ]


async def test_close_fail_compensates_with_the_values_of_the_time(constructs):
    async with constructs.serving({"Weather": "storm"}) as live:
        failure = await live.failure("Booking", {"row": 4}, start_signal="Confirm")
        reserve, weather, release = await live.events(
            live.handles[0], "activity_task_scheduled"
        )
    assert (failure.type, failure.message) == ("Grounded", "weather")
    assert live.calls[-1] == ("Release", {"row": 4})
    assert reserve.start_to_close_timeout.seconds == 60
    assert [each.retry_policy.maximum_attempts for each in (weather, release)] == [2, 5]


async def test_a_failing_signal_handler_compensates(constructs):
    async with constructs.serving({"Photo": failing("Blur")}) as live:
        handle = await live.start("Booking", {"row": 4})
        await live.wait_for_event(handle, "activity_task_completed", 2)
        await handle.signal("Upgrade")
        with pytest.raises(WorkflowFailureError) as raised:
            await handle.result()
    assert raised.value.cause.cause.type == "Blur"
    assert live.calls[-1] == ("Release", {"row": 4})


async def test_a_result_of_the_wrong_type_compensates(constructs):
    async with constructs.serving({"Weather": {"not": "text"}}) as live:
        assert "result of Weather" in (await live.failure("Booking", {})).message
    assert live.calls[-1] == ("Release", {})


async def test_a_cancellation_does_not_cut_a_compensation_short(constructs):
    release = Latch()
    answers = {"Weather": failing("Fog"), "Release": release}
    async with constructs.serving(answers) as live:
        handle = await live.start("Booking", {})
        await live.wait_for_call("Release")
        await handle.cancel()
        await live.wait_for_event(handle, "workflow_task_completed", 4)
        release.release()
        await live.wait_for_event(handle, "workflow_execution_failed")
        assert await live.events(handle, "activity_task_cancel_requested") == []


@pytest.mark.parametrize(
    ("kilos", "expected"),
    [
        (2, {"price": "3.0"}),
        (
            -1,
            {
                "why": {
                    "type": "BadWeight",
                    "message": "BadWeight",
                    "details": {"kilos": -1},
                }
            },
        ),
    ],
)
async def test_nexus_operations_of_each_kind(constructs, kilos, expected):
    where = {"endpoints": {"depot": "main"}}
    async with constructs.serving({"Weather": "dry"}, **where) as live:
        handle = await live.start("Customer", kilos)
        await live.wait_for_event(handle, "workflow_execution_completed")
        visit = plain(await handle.result())
        cheered = await live.client.get_workflow_handle("runner-red-2").result()
    assert visit == {"quote": "quoted distinction", "sky": "dry", **expected}
    assert cheered == "runner-red-2 has the flag"


async def test_a_fan_out_of_operations_stays_under_the_servers_limit(project, address):
    name = f"e{uuid.uuid4().hex}"
    project.scaffold(f"""
        nexus service Mill:
            sync Grind(sack: int) -> (int):
                close complete(sack * 2)

        workflow Harvest() -> (int):
            await all:
                for (sack in range(70)):
                    nexus {name} Mill.Grind(sack) -> flour
            close complete(sum(flour))

        worker farm:
            workflow Harvest
            nexus service Mill

        namespace default:
            worker farm
                options:
                    task_queue: "{name}"
            nexus endpoint {name}
                options:
                    task_queue: "{name}"
        """)
    where = {"queues": (name,), "endpoints": {name: name}, "address": address}
    async with project.serving(**where) as live:
        await asyncio.sleep(1)  # A new endpoint takes a moment to be seen.
        assert await live.run("Harvest") == 4830
        failures = await live.events(live.handles[0], "workflow_task_failed")
    assert [each for each in failures if "limit" in each.failure.message] == []


async def test_one_block_reads_what_another_bound(project):
    project.scaffold("""
        workflow Pairs() -> (int):
            await all:
                activity Split() -> (low, high)
                activity Note(0)
            await all:
                for (n in range(2)):
                    activity Note(n + low + high)
            close complete(low)

        activity Split() -> (int, int):
            split()

        activity Note(n: int):
            note(n)
        """)
    project.assert_tidy()
    async with project.serving({"Split": [10, 20]}) as live:
        assert await live.run("Pairs") == 10
    assert sorted(live.calls[2:]) == [("Note", 30), ("Note", 31)]
