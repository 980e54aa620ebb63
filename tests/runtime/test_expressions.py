"""Everyday expressions over declared and inferred types, run in generated code."""

from pathlib import Path
from uuid import UUID

import pytest
from harness import Project

ID = "6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11"
LINES = [{"sku": "b", "price": "19.90", "count": 2}, {"sku": "a", "price": "0.20"}]
ORDER = {"id": ID, "placed": "2030-01-31", "lines": LINES, "stock": {ID: 1, "b": 2}}


@pytest.fixture(scope="module")
def expressions(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("expressions")) as made:
        made.scaffold(Path(__file__).parents[1] / "designs" / "expressions.twf")
        yield made


async def test_declared_types_need_no_checks_or_conversions(expressions):
    code = (expressions.source / "workflows" / "plain.py").read_text()
    for needless in ("need(", "convert(", " or []", "list_in(", "above_zero("):
        assert needless not in code
    assert "city is not None" not in code and "in enumerate(order.lines):" in code
    async with expressions.serving() as live:
        got = await live.run("Plain", ORDER)
    assert got == {
        "gross": "43.00",
        "skus": ["A", "B", "0", "1"],
        "pages": 2,
        "status": "paid",
    }


async def test_enums_uuids_and_dates_read_and_compare_as_their_text(expressions):
    loose = {"id": ID, "placed": "2030-01-31", "status": "open"}
    due = ORDER | {"due": "2030-01-31"}
    async with expressions.serving() as live:
        texts = await live.run("Texts", ORDER | {"parent": ID})
        tests = await live.run("Comparisons", due, loose, "2030-01-31T00:00:00-01:00")
        fresh = await live.run("Fresh")
        assert await live.run("Names", ["on-hold"]) == ["on-hold"]
    assert "convert(" not in (expressions.source / "workflows" / "names.py").read_text()
    assert texts == ["open!", "OPEN", "6f1c", "2030-01-31", "open,paid", ID]
    assert tests == [True, True, True, True, False, True, True, True, False]
    assert (UUID(fresh["id"]).version, fresh["placed"]) == (4, "2030-01-31")


async def test_a_chain_stops_at_null_and_a_default_replaces_only_null(expressions):
    full = ORDER | {"address": {"city": "Oslo", "lines": ["street"]}, "coupons": []}
    async with expressions.serving() as live:
        assert await live.run("Absences", full) == ["street", ["floor 2"], "oslo", []]
        assert await live.run("Absences", ORDER) == [None, None, "nowhere", ["none"]]


async def test_a_change_shows_only_through_a_loops_variable(expressions):
    expected = [2, 10, 2, 0, ["s", "m"], ["m", "s", "m"], 2]
    async with expressions.serving() as live:
        assert [await live.run("Aliases", ORDER) for _ in "12"] == [expected] * 2


async def test_built_ins_take_fields_of_inferred_types(expressions):
    people = [{"name": " Ada ", "age": 36}, {"name": "Bo", "age": 7}]
    job = {"tags": ["new", "old"], "people": people, "hours": 2.5}
    async with expressions.serving() as live:
        assert await live.run("Inferred", job) == ["new", "Ada", 3, "nobody", 1]
        failure = await live.failure("Inferred", job | {"tags": ["old"]})
    assert failure.message == "job.tags is empty"


def test_the_output_is_tidy_and_passes_its_own_tests(expressions):
    expressions.assert_tidy()
    expressions.assert_its_tests_pass()


async def test_appending_to_what_is_no_list_fails_and_loses_nothing(project):
    project.scaffold("""
    workflow Add(held: any) -> (any):
        held.append(1)
        close complete(held)
    """)
    async with project.serving() as live:
        assert await live.run("Add", [0]) == [0, 1]
        assert "held is not a list" in str(await live.failure("Add", {"a": 1}))
        assert "held is null" in str(await live.failure("Add", None))
