"""Compensations are never lost, and `catch` gives what the callee raised."""

import asyncio

import pytest
from harness import Latch, Project, causes, failing, with_activities
from temporalio.exceptions import ApplicationError

from twfgen import api

STEPS = "Book(what: string)", "Free(what: string)", "Check()", "Strict()"

DESIGN = """
    workflow Outing():
        await all:
            # twfgen: compensate Free("boat")
            activity Book("boat")
            if (true):
                activity Check()
                activity Book("lunch")
            activity Strict()

    workflow Two():
        # twfgen: compensate Free("first")
        activity Book("first")
        # twfgen: compensate Free("second")
        activity Book("second")
        activity Strict()

    workflow Settled():
        # twfgen: compensate Free("deposit")
        activity Book("deposit")
        # twfgen: commit
        # twfgen: compensate Free("rest")
        activity Book("rest")
        close fail("no")

    workflow Season(week: int):
        # twfgen: compensate Free("week " + week)
        activity Book("week " + week)
        if (week == 3):
            close fail("rained off")
        if (week == 0):
            # twfgen: commit
            close continue_as_new(1)
        # twfgen: carry
        close continue_as_new(week + 1)

    workflow Agent():
        await one:
            workflow Broker():
                close complete
            activity Check():
                close complete

    workflow Broker():
        workflow Berth()

    workflow Berth():
        signal Sail():
            pass
        # twfgen: compensate Free("berth")
        activity Book("berth")
        await signal Sail

    workflow Catching(again: bool) -> (string):
        # twfgen: catch problem
        workflow Careless()
        if (again):
            close fail(problem)
        close complete(problem.type + ": " + problem.message)

    workflow Careless():
        activity Strict()

    workflow Patient() -> (string):
        promise checked <- activity Check()
            options:
                retry_policy:
                    initial_interval: 5m
        # twfgen: catch problem
        await checked
        close complete(problem.type)
    """


@pytest.fixture(scope="module")
def sagas(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("sagas")) as made:
        made.scaffold(with_activities(DESIGN, *STEPS))
        yield made


def freed(live):
    return [call[1] for call in live.calls if call[0] == "Free"]


def test_they_are_typed_and_their_generated_tests_pass(sagas):
    sagas.assert_tidy()
    sagas.assert_its_tests_pass()


async def test_an_undo_waits_for_its_step_and_nothing_else_starts(sagas):
    book, check, strict = Latch(), Latch(), Latch(failing("Storm"))
    async with sagas.serving({"Book": book, "Check": check, "Strict": strict}) as live:
        handle = await live.start("Outing")
        await live.wait_for_call("Book")
        strict.release()
        await live.wait_for_event(handle, "activity_task_cancel_requested")
        check.release()
        await live.wait_for_event(handle, "activity_task_completed")
        await live.wait_for_event(handle, "workflow_task_completed", 3)
        assert len(await live.events(handle, "activity_task_scheduled")) == 3
        book.release()
        assert (await causes(handle))[-1].type == "Storm"
    assert live.calls[3:] == [("Free", "boat")]


@pytest.mark.parametrize("answer", [None, failing("Late")], ids=["completes", "fails"])
async def test_a_run_is_cancelled_however_its_step_ends(sagas, answer):
    book = Latch(answer)
    async with sagas.serving({"Book": book}) as live:
        handle = await live.start("Two")
        await live.wait_for_call("Book")
        await handle.cancel()
        await live.wait_for_event(handle, "activity_task_cancel_requested")
        assert len(await live.events(handle, "activity_task_scheduled")) == 1
        book.release()
        await live.wait_for_event(handle, "workflow_execution_canceled")
    assert live.calls == [("Book", "first"), ("Free", "first")]


async def test_an_undo_in_an_outage_lets_the_rest_go_first_and_then_persists(sagas):
    def free(what):
        if what == "second" and len(freed(live)) < 10:
            raise ConnectionError

    async with sagas.serving({"Strict": failing("Storm"), "Free": free}) as live:
        chain = await causes(await live.start("Two"))
    assert freed(live) == ["second"] * 5 + ["first"] + ["second"] * 4
    assert [type(each).__name__ for each in chain] == [
        "ActivityError",
        "ApplicationError",
    ]


async def test_an_undo_that_fails_for_good_is_named_even_after_a_cancellation(sagas):
    answers = {"Strict": Latch(), "Free": lambda w: w == "second" and failing("Gone")()}
    async with sagas.serving(answers) as live:
        handle = await live.start("Two")
        await live.wait_for_call("Strict")
        await handle.cancel()
        failure, *_, cause = await causes(handle)
    assert (failure.type, failure.details) == ("CompensationFailed", ("Free",))
    assert type(cause).__name__ == "CancelledError"
    assert freed(live) == ["second", "first"]


async def test_commit_forgets_and_carry_hands_over(sagas):
    async with sagas.serving() as live:
        await live.failure("Settled")
        assert (await live.failure("Season", 0)).message == "rained off"
    assert freed(live) == ["rest", "week 3", "week 2", "week 1"]


async def test_a_saga_two_children_down_is_undone_when_the_top_ends(sagas, address):
    check = Latch()
    where = {"address": address, "queues": (sagas.package,)}
    async with sagas.serving({"Check": check}, **where) as live:
        handle = await live.start("Agent")
        await live.wait_for_call("Book")
        check.release()
        await handle.result()
        await asyncio.wait_for(live.wait_for_call("Free"), 30)


async def test_catch_looks_through_a_child_and_can_raise_the_same_again(sagas):
    def strict():
        error = ApplicationError("full", {"seats": 0}, type="Full", non_retryable=True)
        raise error from KeyError("seat")

    async with sagas.serving({"Strict": strict}) as live:
        assert await live.run("Catching", False) == "Full: full"
        (again,) = await causes(await live.start("Catching", True))
    assert (again.type, again.message, again.non_retryable) == ("Full", "full", True)
    assert again.details == ({"seats": 0},)


async def test_a_caught_promise_keeps_its_policy_and_gains_a_limit(sagas):
    async with sagas.serving({"Check": lambda: 1 / 0}) as live:
        assert await live.run("Patient") == "ZeroDivisionError"
        (call,) = await live.events(live.handles[0], "activity_task_scheduled")
    assert (len(live.calls), call.retry_policy.initial_interval.seconds) == (5, 300)


BOOK = '# twfgen: compensate Free("x")\nactivity Book("x")'
AGAIN = "close continue_as_new()"
PENDING = {
    "registered": (f"{BOOK}\n{AGAIN}", True),
    "committed": (f"{BOOK}\n# twfgen: commit\nactivity Check()\n{AGAIN}", False),
    "committed on one path": (
        f"{BOOK}\nif (random() > 0.5):\n    # twfgen: commit\n    pass\n{AGAIN}",
        True,
    ),
    "registered only later": (f"if (random() > 0.5):\n    {AGAIN}\n{BOOK}", False),
    "registered in an earlier pass": (
        f"for:\n    if (random() > 0.5):\n        {AGAIN}\n    "
        + BOOK.replace("\n", "\n    "),
        True,
    ),
    "carried from the last run": (
        f"if (random() > 0.5):\n    {AGAIN}\n{BOOK}\n# twfgen: carry\n{AGAIN}",
        True,
    ),
    "registered by a handler": (
        "signal Go():\n    " + BOOK.replace("\n", "\n    ") + f"\n{AGAIN}",
        True,
    ),
    "a timeout": (f"default_options:\n    workflow_run_timeout: 1h\n{BOOK}", True),
    "a timeout that is allowed": (
        "default_options:\n    # twfgen: allow PENDING_COMPENSATIONS\n"
        f"    workflow_run_timeout: 1h\n{BOOK}",
        False,
    ),
}


@pytest.mark.parametrize("case", PENDING)
def test_what_would_skip_compensations_is_refused(tmp_path, case):
    body, is_refused = PENDING[case]
    text = "workflow Run():\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    (tmp_path / "run.twf").write_text(with_activities(text, *STEPS))
    found = api.check(tmp_path / "run.twf").diagnostics
    errors = [each.code for each in found if each.severity == "error"]
    assert errors == ["PENDING_COMPENSATIONS"] * is_refused


async def test_carry_waits_for_a_child_that_lost_a_race(project):
    design = """
        workflow Tour(leg: int):
            if (leg == 1):
                close fail("called off")
            await one:
                activity Check():
                    pass
                # twfgen: compensate Free("coach")
                workflow Coach():
                    pass
            # twfgen: carry
            close continue_as_new(1)

        workflow Coach():
            await timer(1h)
            activity Book("coach")
        """
    project.scaffold(with_activities(design, *STEPS))
    async with project.serving() as live:
        await live.failure("Tour", 0)
    assert [call[0] for call in live.calls] == ["Check", "Book", "Free"]
    project.assert_its_tests_pass()
