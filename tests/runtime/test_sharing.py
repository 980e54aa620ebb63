"""What the everyday expressions and consts share with the values that they come from."""

from pathlib import Path

import pytest
from harness import Project


@pytest.fixture(scope="module")
def sharing(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("sharing")) as made:
        made.scaffold(Path(__file__).parents[1] / "designs" / "sharing.twf")
        yield made


async def test_a_later_change_shows_through_no_other_variable(sharing):
    boxes = [{"size": 1}, {"size": 2}]
    async with sharing.serving() as live:
        sizes, *others = await live.run("Copies", boxes, {"k": [7, 8]}, None)
    assert sizes == [11, 13, 2, 1, 2, 2, 1, 1]
    assert others == [[7, 8], [7, 8], {"k": [7]}]


async def test_nothing_changes_a_const(sharing):
    async with sharing.serving() as live:
        assert await live.run("Constants") == [[1, 2], ["a", "b"], ["b"]]


async def test_a_loop_skips_nothing_when_its_list_shrinks(sharing):
    async with sharing.serving() as live:
        assert await live.run("Prune", [1, 2, 3, 1]) == [3]


async def test_passes_share_the_list_that_they_drain_but_not_what_they_took(sharing):
    async with sharing.serving() as live:
        assert await live.run("Drain", [1, 2, 3, 4, 5]) == [1, 2, 3, 4, 5]


async def test_each_value_of_an_exhaustive_switch_takes_its_own_case(sharing):
    async with sharing.serving() as live:
        assert [await live.run("Price", each) for each in ("small", "large")] == [1, 2]
    assert "-> int:" in (sharing.source / "workflows" / "price.py").read_text()


def test_the_code_is_tidy(sharing):
    sharing.assert_tidy()
