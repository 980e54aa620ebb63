"""Declared records, enums, UUIDs and dates in generated code, beside inferred types."""

from pathlib import Path
from uuid import UUID

import pytest
from harness import Project, causes, failing, with_activities

ID = "6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11"
HIRE = {"id": ID, "starts": "2030-01-31", "bike": {"frame": "f1"}}


@pytest.fixture(scope="module")
def hires(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("declared")) as made:
        result = made.scaffold(Path(__file__).parents[1] / "designs" / "declared")
        assert all(each.severity == "hint" for each in result.diagnostics)
        yield made


def test_the_project_is_tidy_and_passes_its_own_tests(hires):
    hires.assert_tidy()
    hires.assert_its_tests_pass()


@pytest.mark.parametrize("name", ["quote", "advance", "dates", "book", "fetch"])
def test_declared_types_need_no_checks_or_conversions(hires, name):
    code = (hires.source / "workflows" / f"{name}.py").read_text()
    assert [word for word in ("need(", "convert(", "Any") if word in code] == []


async def test_defaults_optionals_and_dates(hires):
    async with hires.serving() as live:
        plain = await live.run("Quote", HIRE)
        noted = await live.run("Quote", {**HIRE, "days": 29, "note": "tall"})
        dates = await live.run("Dates", HIRE)
    bill = {"reference": ID, "due": "2030-02-01", "total": "15.63", "remark": "none"}
    assert plain == bill
    assert noted == {**bill, "due": "2030-03-01", "total": "453.13", "remark": "TALL"}
    assert dates[:4] == [True, True, 30, "2030-02-01"]


async def test_an_enum_and_a_uuid_travel_as_their_text(hires):
    async with hires.serving() as live:
        first = await live.run("Advance", {**HIRE, "shop": "quay"})
        second = await live.run("Advance", {**first, "stage": "in-repair"})
        booked = await live.run("Book", "f2")
    assert (first["stage"], first["shop"]) == ("out", "quay")
    assert (second["stage"], second["past"]) == ("returned", ["booked", "in-repair"])
    assert live.calls[0] == ("Notify", ID, "out", f"{ID}: out from 2030-01-31")
    assert live.calls[2] == ("Notify", booked["id"], "booked", booked["id"])
    assert UUID(booked["id"]).version == 4


async def test_a_result_is_checked_as_it_arrives(hires):
    wheel = {"name": "wheel", "parts": [{"name": "spoke"}]}
    answers = [HIRE, {**HIRE, "bike": {"frame": "f1", "build": wheel}}]
    answers += [None, {**HIRE, "bike": {"rate": "secret"}}]
    async with hires.serving({"Find": lambda _: answers.pop(0)}) as live:
        assert [await live.run("Fetch", ID) for _ in "ab"] == ["f1", "spoke"]
        nothing, faulty = [str(await live.failure("Fetch", ID)) for _ in "ab"]
    assert "Find" in nothing
    assert "frame" in faulty and "secret" not in faulty


async def test_inferred_types_mix_with_declared_ones(hires):
    hire = {**HIRE, "extra": {"helmets": ["s", "m"]}}
    async with hires.serving() as live:
        changed = await live.run("Mixed", hire, {"stage": "in-repair"})
        failure = str(await live.failure("Mixed", hire, {"stage": "stolen"}))
    assert (changed["stage"], changed["days"]) == ("in-repair", 3)
    assert "stage" in failure and "stolen" not in failure


@pytest.fixture(scope="module")
def combined(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("combined")) as made:
        result = made.scaffold(Path(__file__).parents[1] / "designs" / "combined.twf")
        assert all(each.severity == "hint" for each in result.diagnostics)
        yield made


def test_combined_features_are_tidy_and_pass_their_own_tests(combined):
    combined.assert_tidy()
    combined.assert_its_tests_pass()


async def test_keys_are_read_as_their_declared_type(combined):
    hall = {"seats": {"10": {"name": "a"}, "9": {"name": "b"}}, "prices": {"pro": 5}}
    async with combined.serving({"Announce": "{} {}".format}) as live:
        ordered, following, said, after = await live.run("Seats", hall)
        unknown = await live.failure("Seats", {"prices": {"gold": 1}})
        no_record = await live.failure("Seats", {"seats": {"1": 5}})
    assert (ordered, following, said) == ([9, 10], [11, 10], ["pro 5"])
    assert [guest["visits"] for guest in after["seats"].values()] == [10, 9]
    assert unknown.type == "InvalidValue" and "gold" not in unknown.message
    assert no_record.message.endswith("Input should be an object")


async def test_a_loop_unpacks_three_lists(combined):
    guests = [{"name": "a"}, {"name": "b", "visits": 1}]
    async with combined.serving({"Announce": "{} {}".format}) as live:
        after, said = await live.run("Zipped", guests, [2, 3, 4], ["x", "yy"])
    assert [guest["visits"] for guest in after] == [3, 6]
    assert said == ["pro 6", "pro 18"]


async def test_a_date_that_leaves_the_calendar_fails_the_run(combined):
    async with combined.serving() as live:
        assert await live.run("Due", "2030-01-31") == ["2030-03-02", "2030-01-30"]
        late = await live.failure("Due", "9999-12-31")
        early = await live.failure("Due", "0001-01-01")
    assert {late.type, early.type} == {"InvalidValue"}
    assert late.message == early.message == "day cannot move that far"


@pytest.mark.parametrize(
    ("kind", "line", "edge"),
    [
        ("date", "due = due + 30d", "9999-12-31"),
        ("time", "due += 30d", "9999-12-31T23:59:59Z"),
        ("time", "due = 30d + due", "9999-12-31T23:59:59Z"),
        ("time", "due = due - 30d", "0001-01-01T00:00:00Z"),
    ],
)
async def test_moving_off_the_calendar_in_a_handler_is_undone(
    project, kind, line, edge
):
    project.scaffold(
        with_activities(
            f"""
        workflow Run(due: {kind}) -> ({kind}):
            signal Move():
                {line}
            # twfgen: compensate Unlock()
            activity Lock()
            await timer(1h)
            close complete(due)
        """,
            "Lock()",
            "Unlock()",
        )
    )
    async with project.serving() as live:
        handle = await live.start("Run", edge)
        await live.wait_for_event(handle, "timer_started")
        await handle.signal("Move")
        assert (await causes(handle))[0].message == "due cannot move that far"
    assert live.calls == [("Lock",), ("Unlock",)]


async def test_an_optional_config_is_null_by_default(combined):
    async with combined.serving() as live:
        assert await live.run("Owner") == "nobody"


async def test_state_that_opens_with_a_config_has_its_whole_type(project):
    project.scaffold("""
        config width: int = 3

        workflow Run() -> (int?):
            signal Drop():
                best = null
            best = width
            await signal Drop
            close complete(best)
        """)
    project.assert_tidy()
    async with project.serving() as live:
        handle = await live.start("Run")
        await handle.signal("Drop")
        assert await handle.result() is None


async def test_empty_defaults_are_records_and_lists_for_existing_code_too(combined):
    async with combined.serving({"Existing": 1}) as live:
        for _ in range(2):
            handle = await live.start("Count")
            assert await handle.execute_update("Peek") == 14
            assert await handle.execute_update("Peek", {"count": 1}) == 8
            await handle.signal("Stop")
            assert await handle.result() == {"count": 8, "seen": ["run"]}
    assert live.calls == [("Existing", [], {"count": 7, "seen": []})] * 2


@pytest.mark.parametrize(
    ("fails_at", "is_final", "undone"),
    [
        (None, False, ["unlock"]),
        ("take", False, ["refund", "unlock"]),
        ("give", False, ["refund", "unlock"]),
        ("give", True, ["unlock"]),
    ],
)
async def test_one_call_has_both_a_compensation_and_a_finally(
    combined, fails_at, is_final, undone
):
    def work(what):
        return failing("Broken")() if what == fails_at else None

    async with combined.serving({"Work": work}) as live:
        if fails_at:
            assert (await live.failure("Transfer", is_final)).type == "Broken"
        else:
            await live.run("Transfer", is_final)
    assert [call[1] for call in live.calls if call[0] == "Undo"] == undone


def test_a_test_of_an_unpacked_item_does_not_outlast_a_wait(tmp_path):
    design = """
    record Guest:
        visits: int?

    workflow Greet(guests: []Guest, ns: []int) -> (int):
        signal Forget():
            for (each in guests):
                each.visits = null
        for (guest, n in zip(guests, ns)):
            if (guest.visits != null):
                await timer(1s)
                close complete(guest.visits + n)
        close complete(0)
    """
    with Project(tmp_path) as made:
        made.scaffold(design)
        assert "need(guest.visits" in (made.source / "workflows/greet.py").read_text()
