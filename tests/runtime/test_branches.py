"""What the branches of `await all` share, and what a race leaves behind."""

import asyncio

import pytest
from harness import Latch, failing, with_activities


async def unhurried(*_):
    await asyncio.sleep(0.05)


def paid(live):
    return sorted(call[1:] for call in live.calls if call[0] == "Pay")


STEPS = "Rest()", "Pay(n: int)", "Quote(n: int) -> (int)"

TEMPORARIES = {
    "a name that a branch above has set": (
        """
        workflow Run(fee: int):
            total = 1
            await all:
                total += 6
                activity Pay(total)
        """,
        [7],
    ),
    "a parameter": (
        """
        workflow Run(fee: int):
            await all:
                for (n in [1, 2, 3]):
                    fee = n * 100
                    activity Rest()
                    activity Pay(fee)
        """,
        [100, 200, 300],
    ),
    "a handler's name": (
        """
        workflow Run(base: int):
            signal Reset():
                fee = 0
            await all:
                for (n in [1, 2, 3]):
                    fee = n * base
                    activity Rest()
                    fee += 1
                    activity Pay(fee)
        """,
        [8, 15, 22],
    ),
    "two branches": (
        """
        workflow Run(base: int):
            await all:
                if (base > 0):
                    activity Quote(1) -> fee
                    activity Rest()
                    activity Pay(fee)
                if (base > 0):
                    activity Quote(2) -> fee
                    activity Rest()
                    activity Pay(fee)
        """,
        [10, 20],
    ),
    "a branch that only reads": (
        """
        workflow Run(fee: int):
            await all:
                if (true):
                    fee = 1
                    activity Rest()
                    activity Pay(fee)
                if (true):
                    activity Quote(0)
                    activity Pay(fee)
        """,
        [1, 7],
    ),
    "a lone call that only reads": (
        """
        workflow Run(fee: int):
            await all:
                if (true):
                    fee = 1
                    activity Rest()
                    activity Pay(fee)
                activity Pay(fee)
        """,
        [1, 7],
    ),
    "a name that only a losing block sets": (
        """
        workflow Run(fee: int):
            await all:
                await one:
                    await all:
                        if (true):
                            await timer(1d)
                            activity Quote(1) -> fee
                    activity Rest():
                        activity Pay(fee)
                activity Quote(fee)
        """,
        [7],
    ),
    "a name that holds flat results, and later nested ones": (
        """
        workflow Run(base: int):
            signal Reset():
                fee = 0
            await all:
                for (n in [0]):
                    activity Quote(n) -> fee
            if (fee):
                activity Pay(1)
            await all:
                for (row in [1]):
                    await all:
                        for (cell in [2]):
                            activity Quote(cell) -> fee
            if (fee):
                activity Pay(2)
        """,
        [1, 2],
    ),
    "the loops of two branches": (
        """
        workflow Run(base: int):
            await all:
                if (base > 0):
                    for (n in [1, 2]):
                        activity Rest()
                        activity Pay(n)
                if (base > 0):
                    for (n in [3, 4]):
                        activity Rest()
                        activity Pay(n)
        """,
        [1, 2, 3, 4],
    ),
    "the value at the start, and the last one afterwards": (
        """
        workflow Run(fee: int):
            await all:
                for (n in [1, 2, 3]):
                    if (n == 2):
                        fee = 50
                    activity Rest()
                    activity Pay(fee + n)
            activity Pay(fee * 10)
        """,
        [8, 10, 52, 500],
    ),
    "a result that not every pass binds": (
        """
        workflow Run(fee: int):
            await all:
                for (n in [1, 2, 3]):
                    if (n == 2):
                        activity Quote(n) -> fee
                    activity Pay(fee)
            if (fee[0] == null):
                activity Pay(1000)
        """,
        [7, 7, 20, 1000],
    ),
    "a pass that binds its own item": (
        """
        workflow Run(base: int):
            await all:
                for (n in [1, 2]):
                    activity Quote(n) -> n
            activity Pay(sum(n))
        """,
        [30],
    ),
    "nested fan-outs": (
        """
        workflow Run(fee: int):
            await all:
                for (row in [1, 2]):
                    fee = row * 100
                    await all:
                        for (cell in [0, 1]):
                            if (cell == 1):
                                fee = row
                            activity Rest()
                            activity Pay(fee)
        """,
        [1, 2, 100, 200],
    ),
    "a list that each pass adds to": (
        """
        workflow Run(base: int):
            parts = [base]
            await all:
                for (n in [1, 2]):
                    if (n == 2):
                        parts = [100]
                    activity Rest()
                    parts.append(n)
                    activity Pay(sum(parts))
        """,
        [8, 102],
    ),
    "no wait, so it accumulates": (
        """
        workflow Run(base: int):
            await all:
                for (n in [3, 9, 4]):
                    activity Quote(n) -> price
                    if (price > best):
                        best = price
            activity Pay(best)
        """,
        [90],
    ),
    "a total that a sibling adds to, in a loop": (
        """
        workflow Run(base: int):
            for (round in [1, 2]):
                total = base
                await all:
                    total += round
                    if (base > 0):
                        activity Rest()
                        activity Pay(total)
        """,
        [8, 9],
    ),
}


@pytest.mark.parametrize("case", TEMPORARIES)
async def test_no_branch_reads_anothers_temporary(project, case):
    design, expected = TEMPORARIES[case]
    project.scaffold(with_activities(design, *STEPS))
    async with project.serving({"Rest": unhurried, "Quote": lambda n: n * 10}) as live:
        await live.run("Run", 7)
    assert paid(live) == [(each,) for each in expected]


def test_temporaries_are_typed_and_their_generated_tests_pass(project):
    designs = [
        design.replace("workflow Run(", f"workflow Run{number}(")
        for number, (design, _) in enumerate(TEMPORARIES.values())
    ]
    project.scaffold(with_activities("".join(designs), *STEPS))
    project.assert_tidy()
    project.assert_its_tests_pass()


async def test_a_branch_sees_what_the_handler_that_it_waits_for_has_set(project):
    design = """
        workflow Run(base: int):
            signal Offer(n: int):
                fee = n
            await all:
                activity Rest()
                if (base > 0):
                    fee = base
                    activity Quote(fee)
                    await signal Offer
                    activity Pay(fee)
        """
    project.scaffold(with_activities(design, *STEPS))
    async with project.serving({"Quote": 0}) as live:
        handle = await live.start("Run", 7)
        await live.wait_for_call("Quote")
        await handle.signal("Offer", 40)
        await handle.result()
    assert paid(live) == [(40,)]


async def test_a_fan_out_stores_its_list_when_the_whole_block_ends(project):
    design = """
        workflow Run(base: int):
            signal Offer(n: int):
                fees = [n]
            await all:
                activity Rest()
                for (n in [1, 2]):
                    activity Quote(n) -> fees
            activity Pay(len(fees))
        """
    project.scaffold(with_activities(design, *STEPS))
    rest = Latch()
    async with project.serving({"Rest": rest, "Quote": 0}) as live:
        handle = await live.start("Run", 7)
        await live.wait_for_call("Quote")
        await unhurried()
        await handle.signal("Offer", 40)
        rest.release()
        await handle.result()
    assert paid(live) == [(2,)]


async def test_a_close_gives_what_a_running_handler_goes_on_to_set(project):
    design = """
        workflow Run() -> (int):
            signal Reprice():
                activity Quote(1) -> fee
            activity Rest()
            fee = 5
            close complete(fee)
        """
    project.scaffold(with_activities(design, *STEPS))
    rest, quote = Latch(), Latch(40)
    async with project.serving({"Rest": rest, "Quote": quote}) as live:
        handle = await live.start("Run")
        await handle.signal("Reprice")
        await live.wait_for_call("Quote")
        rest.release()
        while not await has_completed_an_activity(handle):
            await unhurried()
        quote.release()
        assert await handle.result() == 40


async def has_completed_an_activity(handle):
    events = (await handle.fetch_history()).events
    return any(e.HasField("activity_task_completed_event_attributes") for e in events)


RACES = """
    workflow Pair() -> ([]int):
        signal Left(n: int):
            pass
        signal Right():
            pass
        signal Skip():
            pass
        await one:
            await all:
                await signal Left -> first
                await signal Left -> second
                await signal Right
            signal Skip:
                first = 0
                second = 0
        await signal Left -> third
        await signal Left -> fourth
        close complete([first, second, third, fourth])

    workflow Chain() -> (int):
        state:
            condition open
        signal Skip():
            pass
        signal End():
            set open
        price = 1
        await one:
            await all:
                for (n in [1]):
                    activity Quote(n) -> quoted
                    activity Pay(quoted)
                if (price > 0):
                    await open
                    price = 2
                await timer(1h)
            signal Skip:
                activity Rest()
        await signal End
        activity Rest()
        close complete(price)

    workflow Tie() -> (string):
        state:
            condition open
        signal Go():
            set open
        signal Skip():
            pass
        activity Rest()
        await one:
            await all:
                await signal Go
                await open
            signal Skip:
                close complete("skipped")
        close complete("both")

    workflow Rivals() -> (string):
        signal Left(n: int):
            pass
        signal Right():
            pass
        await one:
            await all:
                await signal Left
                await signal Right
            signal Left -> n:
                close complete("left " + n)
        close complete("both")

    workflow Promised() -> ([]int):
        signal Left(n: int):
            pass
        promise later <- signal Left
        await signal Left -> first
        await later -> second
        await later -> again
        close complete([first, second, again])
    """


@pytest.fixture
def races(project):
    project.scaffold(with_activities(RACES, *STEPS))
    return project


async def test_a_block_that_loses_gives_its_arrivals_back_in_order(races):
    async with races.serving() as live:
        handle = await live.start("Pair")
        for message in ("Left", 1), ("Left", 2), ("Left", 3), ("Skip",):
            await handle.signal(*message)
        assert await handle.result() == [0, 0, 1, 2]


async def test_a_block_that_lost_starts_and_sets_nothing_more(races):
    quote = Latch(5)
    async with races.serving({"Quote": quote}) as live:
        handle = await live.start("Chain")
        await live.wait_for_call("Quote")
        await handle.signal("Skip")
        await live.wait_for_event(handle, "activity_task_completed")
        quote.release()
        await live.wait_for_event(handle, "activity_task_completed", 2)
        await handle.signal("End")
        assert await handle.result() == 1
        assert len(await live.events(handle, "timer_canceled")) == 1
        assert await live.events(handle, "activity_task_cancel_requested") == []
    assert paid(live) == []


async def test_the_later_failure_of_a_block_that_lost_changes_nothing(races):
    quote = Latch(failing("Late"))
    async with races.serving({"Quote": quote}) as live:
        handle = await live.start("Chain")
        await live.wait_for_call("Quote")
        await handle.signal("Skip")
        await live.wait_for_call("Rest")
        quote.release()
        await live.wait_for_event(handle, "activity_task_failed")
        await handle.signal("End")
        assert await handle.result() == 1


async def test_a_block_that_is_ready_wins_by_being_listed_first(races):
    rest = Latch()
    async with races.serving({"Rest": rest}) as live:
        handle = await live.start("Tie", start_signal="Skip")
        await handle.signal("Go")
        rest.release()
        assert await handle.result() == "both"


@pytest.mark.parametrize(("first", "winner"), [("Right", "both"), (None, "left 4")])
async def test_a_block_has_the_first_claim_on_a_message_but_cannot_sit_on_it(
    races, first, winner
):
    async with races.serving() as live:
        handle = await live.start("Rivals", start_signal=first)
        await handle.signal("Left", 4)
        assert await handle.result() == winner


async def test_a_promise_takes_its_arrival_when_it_is_awaited_and_keeps_it(races):
    async with races.serving() as live:
        handle = await live.start("Promised")
        for number in 1, 2:
            await handle.signal("Left", number)
        assert await handle.result() == [1, 2, 2]


def test_races_are_typed_and_their_generated_tests_pass(races):
    races.assert_tidy()
    races.assert_its_tests_pass()


async def test_results_may_replace_a_parameter_of_another_type(project):
    design = """
        workflow Run(names: []string, user: User) -> (int):
            update Label() -> (string):
                label = label + "." + len(names)
                return label
            label = user.label
            await all:
                for (n in [1, 2]):
                    activity Split(n) -> names
            close complete(len(names))
        """
    project.scaffold(with_activities(design, "Split(n: int) -> ([]int)"))
    async with project.serving({"Split": [7]}) as live:
        assert await live.run("Run", ["a"], {"label": "text"}) == 2


async def test_an_arrival_that_is_given_back_goes_to_no_other_losing_block(project):
    design = """
        workflow Run() -> (int):
            signal Bid(amount: int):
                pass
            await one:
                await all:
                    for (n in [1, 2]):
                        await one:
                            await all:
                                await signal Bid
                                await timer(1d)
                await all:
                    await signal Bid
                    await timer(1d)
                signal Bid -> (amount):
                    close complete(amount)
            close complete(0)
        """
    project.scaffold(design)
    async with project.serving() as live:
        handle = await live.start("Run")
        await live.wait_for_event(handle, "timer_started", 3)
        await handle.signal("Bid", 40)
        assert await handle.result() == 40


@pytest.mark.parametrize(
    "rest",
    [
        "await timer(1d)\n                            activity Quote(2) -> fee",
        "for:\n                                await timer(1d)",
    ],
    ids=["would set it again", "would never end"],
)
async def test_a_losing_block_leaves_what_it_had_bound_so_far(project, rest):
    design = f"""
        workflow Run(n: int) -> (int):
            signal Stop():
                pass
            await one:
                await all:
                    if (n > 0):
                        if (n < 9):
                            activity Quote(n) -> fee
                            {rest}
                signal Stop:
                    close complete(fee)
            close complete(0)
        """
    project.scaffold(with_activities(design, *STEPS))
    async with project.serving({"Quote": 7}) as live:
        handle = await live.start("Run", 1)
        await live.wait_for_event(handle, "timer_started")
        await handle.signal("Stop")
        assert await handle.result() == 7


async def test_a_name_that_an_inner_branch_sets_last_is_shared(project):
    design = """
        workflow Run(fee: int):
            signal Offer(n: int):
                fee = n
            await all:
                activity Pay(0)
                await all:
                    activity Pay(1)
                    if (fee > 0):
                        activity Rest()
                        activity Quote(fee) -> fee
            activity Pay(fee)
        """
    project.scaffold(with_activities(design, *STEPS))
    rest = Latch()
    async with project.serving({"Rest": rest, "Quote": lambda n: n + 1}) as live:
        handle = await live.start("Run", 7)
        await live.wait_for_call("Rest")
        await handle.signal("Offer", 40)
        rest.release()
        await handle.result()
    assert paid(live)[-1] == (41,)


async def test_a_block_that_loses_stores_no_list(project):
    design = """
        workflow Run():
            signal Stop():
                pass
            await one:
                signal Stop:
                await all:
                    activity Rest()
                    for (n in [1, 2]):
                        activity Quote(n) -> fees
            activity Pay(len(fees))
        """
    project.scaffold(with_activities(design, *STEPS))
    async with project.serving({"Rest": Latch(), "Quote": 0}) as live:
        handle = await live.start("Run")
        await live.wait_for_event(handle, "activity_task_completed", 2)
        await unhurried()
        await handle.signal("Stop")
        await handle.result()
    assert paid(live) == [(0,)]
