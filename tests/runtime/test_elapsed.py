"""Subtracting times and durations whose types the design leaves to inference."""

from pathlib import Path

import pytest
from harness import Project

from twfgen import api

DESIGN = Path(__file__).parents[1] / "designs" / "elapsed.twf"
NOON = "2020-03-10T12:00:00Z"


@pytest.fixture(scope="module")
def elapsed(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("elapsed")) as made:
        made.scaffold(DESIGN)
        yield made


@pytest.mark.parametrize("workflow", ["Overran", "Kept"])
async def test_times_durations_and_seconds_all_differ_by_a_duration(elapsed, workflow):
    cases = [
        (NOON, "2020-03-10T13:00:00Z", False),
        (NOON, "2020-03-10T13:00:00.000001Z", True),
        (NOON, "2020-03-10T14:30:00+02:00", False),
        ("2020-03-10", "2020-03-10T01:01:00Z", True),
        ("PT30M", "PT1H30M", False),
        ("PT30M", 5401, True),
        (100, 3700, False),
        ("100", "3700.5", True),
    ]
    async with elapsed.serving() as live:
        for begun, finished, expected in cases:
            job = {"begun": begun, "finished": finished}
            assert await live.run(workflow, job) is expected, job


async def test_what_cannot_be_subtracted_fails_by_name(elapsed):
    why = "job.finished - job.begun needs two numbers, two times or two durations"
    async with elapsed.serving() as live:
        for begun in ("PT1H", 5, "soon", [1], "2020-03-10T11:00:00"):
            job = {"begun": begun, "finished": NOON}
            assert (await live.failure("Overran", job)).message == why
        absent = await live.failure("Overran", {"finished": NOON})
    assert absent.message == "job.finished - job.begun is null or absent"


async def test_each_operand_is_read_as_its_use_needs(elapsed):
    job = {"begun": NOON, "finished": "2020-03-10T15:00:00Z", "paused": "PT20M"}
    stay = {"arrives": "2030-02-27", "leaves": "2030-03-02", "extra": "P2D"}
    async with elapsed.serving() as live:
        assert await live.run("Worked", job) == "PT2H40M"
        assert await live.run("Ended", job) == "PT3H"
        assert await live.run("Nights", stay) == 5
        assert await live.run("Waited", {"opened": "2030-03-01"}, False) == 9
        assert await live.run("Stale", {"changed": NOON}, {"retention": "P30D"}) is True
        assert await live.run("Spare", {"allowed": "PT1H"}) == "PT55M"
        assert await live.run("Since", {"covers": "P3D"}) == "2030-03-07T00:00:00Z"


def test_the_output_has_no_warning_is_tidy_and_passes_its_own_tests(elapsed):
    assert not api.check(DESIGN).diagnostics
    elapsed.assert_tidy()
    elapsed.assert_its_tests_pass()
