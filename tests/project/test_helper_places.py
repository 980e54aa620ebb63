"""A helper that the user has written stays with its place in the design."""

import re

import pytest
from scratch_project import ScratchProject, codes


def workflow(name, line="close complete(limit + n)", parameter="n"):
    return f"workflow {name}({parameter}: int) -> (int):\n    {line}\n\n"


SMALL, LARGE = workflow("Small"), workflow(
    "Large", "close complete(limit * n * len([Cup{n: 1.5}]))"
)


def write(project, bodies):
    for name, body in bodies.items():
        stub = f'raise unfilled("{name}")'
        project.replace("helpers.py", stub, f"return {body}")


def answers(project, module):
    """What each helper that a workflow calls returns; None for a stub."""
    called = re.findall(r"helpers\.(\w+)\(", project.read(f"workflows/{module}.py"))
    bodies = [project.source_of("helpers.py", name) for name in called]
    return [next(map(int, re.findall(r"return (\d+)", b)), None) for b in bodies]


@pytest.fixture
def cafe(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(SMALL + LARGE)
    write(project, {"limit": 10, "limit_2": 500})
    return project


async def test_runs_get_their_own_helper_after_reordering(project):
    project.scaffold(SMALL + LARGE)
    path = project.source / "helpers.py"
    text = path.read_text().replace('raise unfilled("limit")', "return 10")
    path.write_text(text.replace('raise unfilled("limit_2")', "return 500"))
    project.scaffold(LARGE + SMALL)
    async with project.serving() as live:
        assert [await live.run("Small", 2), await live.run("Large", 2)] == [12, 1000]


def test_an_inserted_workflow_gets_a_stub_of_its_own(cafe):
    cafe.generate(workflow("Tiny") + SMALL + LARGE)
    assert [answers(cafe, m) for m in ("tiny", "small", "large")] == [
        [None],
        [10],
        [500],
    ]


def test_a_removed_workflow_leaves_its_helper_to_nobody_and_gets_it_back(cafe):
    cafe.generate(LARGE)
    assert answers(cafe, "large") == [500]
    other = workflow("Other", "close complete(limit - n)")
    cafe.generate(other + LARGE)
    assert answers(cafe, "other") == [None]
    cafe.generate(other + LARGE + SMALL)
    assert answers(cafe, "small") == [10]


def test_renamed_workflows_keep_their_helpers(cafe):
    cafe.generate(LARGE.replace("Large", "Grand") + SMALL.replace("Small", "Petit"))
    assert [answers(cafe, "petit"), answers(cafe, "grand")] == [[10], [500]]


def test_a_workflow_that_replaces_another_does_not_inherit_its_helper(cafe):
    result = cafe.generate(workflow("Other", "close complete(limit - n)") + LARGE)
    assert answers(cafe, "other") == [None]
    assert codes(result, "hint").count("KEPT") == 1


def test_an_edited_workflow_keeps_its_helper(cafe):
    cafe.generate(LARGE + SMALL.replace("    close", "    await timer(1s)\n    close"))
    assert answers(cafe, "small") == [10]


def test_the_name_of_a_stub_that_i_never_wrote_is_free_again(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(SMALL)
    project.generate(LARGE)
    assert re.findall(r"def (\w+)", project.read("helpers.py")) == ["limit"]


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("netRate(n)", "net_rate(n)", "net_rate"),
        ("rate", "rate(n)", "rate"),
        (
            "the price of one cup of tea",
            "the price of one cup of cocoa",
            "the_price_of_one_cup_of",
        ),
    ],
)
def test_holes_of_one_workflow_that_share_a_name(tmp_path, first, second, name):
    def design(*holes):
        calls = "".join(f"    n = {hole}\n    activity Note(n)\n" for hole in holes)
        return f"workflow Pour(n: int):\n{calls}\nactivity Note(n: int):\n    note(n)\n"

    project = ScratchProject(tmp_path)
    project.generate(design(first, second))
    write(project, {name: 1, f"{name}_2": 2})
    before = answers(project, "pour")
    project.generate(design(second, first))
    assert sorted(before) == [1, 2] and answers(project, "pour") == before[::-1]


def test_a_helper_that_i_moved_and_import_stays_in_place(cafe):
    mine = cafe.source_of("helpers.py", "limit")
    cafe.write("limits.py", mine)
    cafe.replace("helpers.py", mine, "from cafe.limits import limit\n")
    cafe.generate(LARGE)
    cafe.generate(workflow("Other", "close complete(limit - n)") + LARGE + SMALL)
    assert "helpers.limit(" in cafe.read("workflows/small.py")
    assert answers(cafe, "other") == [None]


@pytest.mark.parametrize(
    ("old", "new"), [("def limit(", "async def limit("), ("return 10", "yield 10")]
)
def test_a_helper_that_a_plain_call_would_not_run_is_refused(cafe, old, new):
    cafe.replace("helpers.py", old, new)
    (error,) = [d for d in cafe.scaffold().diagnostics if d.severity == "error"]
    assert error.code == "SIGNATURE_MISMATCH" and "`async` or `yield`" in error.message
    assert error.remedy.startswith("write: def limit(")


QUOTE = """\
workflow Quote(weight: int, region: string, rush: bool) -> (int):
    close complete(tariff + weight)
"""


def rewrite_tariff(project, parameters, result):
    path = project.source / "helpers.py"
    function = f"def tariff({parameters}) -> int:\n    return {result}\n"
    path.write_text(path.read_text().partition("def tariff")[0] + function)
    return path.read_text()


@pytest.mark.parametrize(
    ("parameters", "result"),
    [
        ("weight: int, region: str, rush: bool", "weight * len(region) + rush"),
        ("kilos: int, zone: str, fast: bool", "kilos * len(zone) + fast"),
        ("region: str, weight: int, extra: int = 1", "weight * len(region) + extra"),
        ("", "11"),
    ],
)
async def test_a_written_helper_is_called_as_it_is_written(project, parameters, result):
    project.scaffold(QUOTE)
    written = rewrite_tariff(project, parameters, result)
    project.scaffold(QUOTE)
    assert written.endswith(
        "def tariff"
        + (project.source / "helpers.py").read_text().partition("def tariff")[2]
    )
    async with project.serving() as live:
        assert await live.run("Quote", 2, "north", True) == 13


def test_a_written_helper_keeps_its_parameters_as_the_scope_grows(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(QUOTE)
    project.replace("helpers.py", 'raise unfilled("tariff")', "return 3")
    call = re.search(r"helpers\.tariff\(.*?\)", project.read("workflows/quote.py"))[0]
    written = project.source_of("helpers.py", "tariff")
    project.generate(QUOTE.replace("(weight", "(parcels: int, weight"))
    assert project.source_of("helpers.py", "tariff") == written
    assert call in project.read("workflows/quote.py")
