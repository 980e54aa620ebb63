"""Lookups in a map that cannot miss, and those that only look as if they could not."""

import pytest
from harness import Project

DESIGN = """\
enum Size: small, large

const FEES = {"small": 1, "large": 2}
const SOME = {"small": 1}

workflow Sure(stock: map[string]int, sku: string, size: Size) -> (int):
    if (sku not in stock):
        close complete(FEES[size])
    close complete(stock[sku] * FEES[size])

workflow NullEntry(stock: map[string, int?], sku: string) -> (int):
    if (sku in stock):
        # twfgen: allow UNTESTED_OPTIONAL
        close complete(stock[sku] + 1)
    close complete(0)

workflow Deleted(stock: map[string]int, sku: string) -> (int):
    if (sku in stock):
        delete(stock, sku)
        close complete(stock[sku] + 1)
    close complete(0)

record Line:
    sku: string

workflow OtherKey(stock: map[string]int, sku: string) -> (int):
    line = Line{sku}
    if (line.sku in stock):
        line = Line{sku: "other"}
        close complete(stock[line.sku] + 1)
    close complete(0)

workflow Outdated(stock: map[string]int, sku: string) -> (int):
    signal Pick(other: string):
        sku = other
    if (sku in stock):
        await signal Pick
        close complete(stock[sku] + 1)
    close complete(0)

workflow Uncovered(size: Size) -> (int):
    close complete(SOME[size] + 1)

workflow AnyText(size: string) -> (int):
    close complete(FEES[size] + 1)

workflow Untyped(size) -> (int):
    close complete(FEES[size] + 1)
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("entries")) as made:
        made.scaffold(DESIGN)
        yield made


def code(project, name):
    return (project.source / "workflows" / f"{name}.py").read_text()


async def test_a_tested_key_and_a_covered_enum_need_no_check(shop):
    assert "stock[sku] * FEES[size]" in code(shop, "sure")
    async with shop.serving() as live:
        assert await live.run("Sure", {"a": 5}, "a", "large") == 10
        assert await live.run("Sure", {"a": 5}, "b", "small") == 1


async def test_a_lookup_that_may_miss_fails_the_run(shop):
    assert "need(stock.get(" in code(shop, "outdated")
    async with shop.serving() as live:
        for run in [
            ("NullEntry", {"a": None}, "a"),
            ("Deleted", {"a": 1}, "a"),
            ("OtherKey", {"a": 1}, "a"),
            ("Uncovered", "large"),
            ("AnyText", "huge"),
            ("Untyped", "huge"),
        ]:
            assert (await live.failure(*run)).type == "MissingValue", run


def test_the_project_is_tidy(shop):
    shop.assert_tidy()
