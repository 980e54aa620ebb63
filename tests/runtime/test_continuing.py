"""Continue-as-new loses no arrival, and no handler's work."""

import pytest
from harness import Latch, Project, causes, with_activities
from temporalio.exceptions import CancelledError
from temporalio.worker import Worker

DESIGN = """
    workflow Sorter(runs: int):
        signal Parcel(weight: int):
            activity Note("handled", weight)
        await one:
            signal Parcel -> (weight):
                activity Sort(weight, runs)
            timer(1d):
                close complete
        close continue_as_new(runs + 1)

    workflow Forgetful(runs: int):
        signal Parcel(weight: int):
            pass
        await one:
            signal Parcel -> (weight):
                activity Sort(weight, runs)
            timer(1d):
                close complete
        # twfgen: allow ARRIVALS_LOST
        close continue_as_new(runs + 1)

    workflow Patrol(runs: int) -> (int):
        state:
            condition recalled
        signal Recall():
            set recalled
        if (recalled || runs == 3):
            close complete(runs)
        activity Sort(0, runs)
        close continue_as_new(runs + 1)

    workflow Rounds(runs: int) -> (int):
        state:
            condition due
        signal Recall():
            set due
        await one:
            due:
                unset due
            timer(1d):
                close complete(runs)
        activity Sort(0, runs)
        close continue_as_new(runs + 1)

    workflow Rolled(runs: int, total: int) -> (int):
        signal Parcel(weight: int):
            await one:
                signal Never:
                timer(2h):
            total += weight
        signal Never():
            pass
        signal Roll():
            close continue_as_new(runs + 1, total)
        if (runs == 0):
            await timer(30d)
        close complete(total)
    """


@pytest.fixture(scope="module")
def sorters(tmp_path_factory):
    steps = "Sort(weight: int, runs: int)", "Note(what: string, weight: int)"
    with Project(tmp_path_factory.mktemp("continuing")) as made:
        made.scaffold(with_activities(DESIGN, *steps))
        yield made


def test_they_are_typed_and_their_generated_tests_pass(sorters):
    sorters.assert_tidy()
    sorters.assert_its_tests_pass()


async def sort_three(live, workflow, sort):
    handle = await live.start(workflow, 0)
    for number, weight in enumerate([5, 6, 7], 1):
        await handle.signal("Parcel", weight)
        if workflow == "Sorter":
            await live.wait_for_event(handle, "activity_task_completed", number)
    sort.release()
    await handle.result()
    return [call[1:] for call in live.calls if call[0] == "Sort"]


async def test_arrivals_go_to_the_next_run_and_are_not_handled_again(sorters):
    sort = Latch()
    async with sorters.serving({"Sort": sort}) as live:
        assert await sort_three(live, "Sorter", sort) == [(5, 0), (6, 1), (7, 2)]
    assert [call[2] for call in live.calls if call[0] == "Note"] == [5, 6, 7]


async def test_a_design_may_ask_for_them_to_be_dropped(sorters):
    sort = Latch()
    async with sorters.serving({"Sort": sort}) as live:
        assert await sort_three(live, "Forgetful", sort) == [(5, 0)]


@pytest.mark.parametrize(
    ("workflow", "start_signal", "runs"), [("Patrol", None, 1), ("Rounds", "Recall", 2)]
)
async def test_a_condition_that_the_body_has_not_seen_stays_set_for_one_run(
    sorters, workflow, start_signal, runs
):
    sort = Latch()
    async with sorters.serving({"Sort": sort}) as live:
        handle = await live.start(workflow, 0, start_signal=start_signal)
        await live.wait_for_call("Sort")
        await handle.signal("Recall")
        sort.release()
        assert await handle.result() == runs


async def test_a_handler_that_continues_waits_for_another_on_a_timer(sorters):
    async with sorters.serving() as live:
        handle = await live.start("Rolled", 0, 1)
        await handle.signal("Parcel", 40)
        await handle.signal("Roll")
        assert await handle.result() == 41


async def test_a_cancellation_in_the_task_that_continues_is_not_lost(project):
    design = """
        workflow Lap(laps: int):
            if (laps == 0):
                close continue_as_new(1)
        """
    project.scaffold(design)
    async with project.serving() as live:
        handle = await live.start("Lap", 0, task_queue="later")
        await handle.cancel()
        async with Worker(
            live.client, task_queue="later", workflows=project.workflows()
        ):
            assert isinstance((await causes(handle))[-1], CancelledError)
