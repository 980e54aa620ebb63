"""Ordering values that arrive as text, where the design does not show their type."""

import pytest
from harness import Project

DESIGN = """
workflow Below(pairs: []Pair) -> ([]bool):
    close complete([pair.low < pair.high for pair in pairs])

workflow Best(sale: Sale) -> (string):
    best = sale.bids[0]
    for (bid in sale.bids):
        if (bid.amount > best.amount):
            best = bid
    close complete(best.bidder)

workflow Ranked(shelf: Shelf) -> (any):
    close complete(sorted(shelf.values))

workflow Mixed(named: Price, other: Price, isLow: bool) -> (bool, bool):
    limit = 0
    if (isLow):
        limit = "9.50"
    close complete(limit < named, named < other)

workflow Texts(low: string, high: string, words: list[string?]) -> (bool, any):
    close complete(low < high, sorted(words))
"""
RISING = [
    ("9.50", "19.90"),
    ("-19.90", "-9.50"),
    ("12345678901234567.88", "12345678901234567.89"),
    ("999", "1E+3"),
    (9.5, "19.90"),
    ("9.50", 19),
    ("2030-01-01T12:00:00+02:00", "2030-01-01T11:00:00Z"),
    ("2030-01-01T12:00:00Z", "2030-01-01T12:00:00.5Z"),
    ("2029-12-31T23:00:00-00:30", "2030-01-01"),
    ("PT9M", "PT10M"),
    ("PT23H", "P1D"),
    (9, 10),
    ("apple", "pear"),
    ("10 apples", "9 apples"),
    ("10", "9a"),
    ("inf", "nan"),
]


@pytest.fixture(scope="module")
def ordering(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("ordering")) as made:
        made.scaffold(DESIGN)
        yield made


async def test_amounts_times_and_durations_are_ordered_by_value(ordering):
    rising = [{"low": low, "high": high} for low, high in RISING]
    falling = [{"low": high, "high": low} for low, high in RISING]
    bids = [{"bidder": "b1", "amount": "9.50"}, {"bidder": "b2", "amount": "19.90"}]
    async with ordering.serving() as live:
        assert await live.run("Below", rising) == [True] * len(RISING)
        assert await live.run("Below", falling) == [False] * len(RISING)
        assert await live.run("Best", {"bids": bids}) == "b2"
        unlike = await live.failure("Below", [{"low": "soon", "high": 5}])
    assert unlike.message == "pair.low < pair.high orders str and int"


async def test_sorted_items_keep_their_spelling(ordering):
    async with ordering.serving() as live:
        got = await live.run("Ranked", {"values": ["19.90", 10, "9.50", "9.5"]})
        assert got == ["9.50", "9.5", 10, "19.90"]
        got = await live.run("Ranked", {"values": ["9", "none", "10"]})
        assert got == ["10", "9", "none"]


async def test_what_is_declared_a_string_is_ordered_as_text(ordering):
    async with ordering.serving() as live:
        assert await live.run("Texts", "10", "9", ["9", "10"]) == [True, ["10", "9"]]


def test_the_output_is_tidy_and_passes_its_own_tests(ordering):
    tests = (ordering.root / "tests/generated/test_mixed.py").read_text()
    assert tests.count("def test_completes") == 2
    ordering.assert_tidy()
    ordering.assert_its_tests_pass()
