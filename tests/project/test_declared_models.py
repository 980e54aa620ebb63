"""Declarations reach a models.py that the user has edited."""

import ast
import itertools
import textwrap

import pytest
from scratch_project import ScratchProject, codes

from twfgen.report import render

WORKFLOW = """
workflow Brew(order: Order) -> (Order):
    if (order.size == "tall"):
        order.size = "short"
    activity Grind(order.beans, order.shots)
    close complete(order)

activity Grind(beans: string, shots: int):
    grind(beans)
"""
DECLARED = """
enum Size: short, tall

# What the till sends.
record Order:
    # As on the menu.
    beans: string
    size: Size = "short"
    shots: int = 1
    cupName: string?
"""
LATER = """
enum Size: short, tall, "extra-tall"
enum Milk: cow, oat

record Order:
    # As on the bag.
    beans: string = "house"
    size: Size
    shots: int = 2
    milk: Milk = "oat"
    syrups: []string
"""
MINE = "\n\nMENU = 3\n"
OWN_ENUM = """\
from enum import StrEnum


class Size(StrEnum):
    SHORT = "short"
    TALL = "tall"


class Order("""


@pytest.fixture
def project(tmp_path):
    return ScratchProject(tmp_path)


def definitions(project):
    """In any order, since what is there already stays where it is."""
    body = ast.parse(project.read("models.py")).body[1:]
    found = {frozenset(ast.unparse(each).split("\n")) for each in body}
    return found - {frozenset([MINE.strip()])}


def said(result, code):
    return [each.remedy for each in result.diagnostics if each.code == code]


def assert_all_names_are_defined(project):
    project.run("ruff", "check", "--no-cache", "--select", "F", "src/cafe/models.py")


@pytest.mark.parametrize(
    ("before", "after"),
    list(itertools.permutations(["", DECLARED, LATER], 2)),
    ids=itertools.count(),
)
def test_what_i_have_not_touched_follows_the_declarations(tmp_path, before, after):
    edited, fresh = ScratchProject(tmp_path), ScratchProject(tmp_path / "fresh")
    (tmp_path / "fresh").mkdir()
    edited.generate(before + WORKFLOW)
    edited.append("models.py", MINE)
    assert not codes(edited.generate(after + WORKFLOW), "warning")
    fresh.scaffold(after + WORKFLOW)
    assert definitions(edited) == definitions(fresh)
    assert_all_names_are_defined(edited)


@pytest.mark.parametrize(
    ("before", "line", "after", "wanted"),
    [
        ("", "shots: int | None = None", DECLARED.replace(" = 1", ""), "shots: int"),
        (DECLARED, "shots: int = 1", DECLARED.replace("= 1", "= 2"), "shots: int = 2"),
        (DECLARED, "shots: int = 1", DECLARED.replace(" = 1", ""), "shots: int"),
        (DECLARED, "shots: int = 1", LATER.replace("= 2", "= 1"), None),
    ],
    ids=["required", "default", "no default", "the same"],
)
def test_a_field_of_mine_is_reported_when_its_terms_change(
    project, before, line, after, wanted
):
    project.generate(before + WORKFLOW)
    project.replace("models.py", line, f"{line}  # mine")
    for _ in range(2):
        remedies = said(project.scaffold(after + WORKFLOW), "SIGNATURE_MISMATCH")
        assert remedies == ([f"write: {wanted}"] if wanted else [])
    project.replace("models.py", f"{line}  # mine", f"{wanted or line}  # mine")
    project.generate()


def test_a_constraint_of_mine_may_carry_the_default(project):
    project.generate(DECLARED + WORKFLOW)
    project.replace(
        "models.py", "shots: int = 1", "shots: int = Field(default=2, le=4)"
    )
    project.generate(LATER + WORKFLOW)


def test_an_enum_of_mine_must_stand_above_a_default(project):
    project.generate(DECLARED.replace(' = "short"', "") + WORKFLOW)
    size = project.source_of("models.py", "Size")
    project.replace("models.py", size, "")
    project.append("models.py", f"\n\n{size}")
    untouched = project.read("models.py")
    project.write("models.py", untouched + '    MINE = "mine"\n')
    result = project.scaffold(DECLARED + WORKFLOW)
    assert said(result, "SIGNATURE_MISMATCH") == ["move this above `Order`"]
    project.scaffold(DECLARED.replace(' = "short"', "") + WORKFLOW)
    project.write("models.py", untouched)
    project.generate(DECLARED + WORKFLOW)
    assert_all_names_are_defined(project)


def test_narrowing_to_my_enum_gives_a_declaration_that_works(project):
    project.generate(WORKFLOW)
    project.replace("models.py", "class Order(", OWN_ENUM)
    project.replace("models.py", "size: str | None", "size: Size | None")
    result = project.generate()
    assert "\n       enum Size: short, tall\n" in render(result.diagnostics, {}, False)
    (remedy,) = said(result, "MODEL_NARROWED")
    declarations = remedy.partition("\n")[2] + "\n"
    assert declarations == textwrap.dedent("""\
        enum Size: short, tall
        record Order:
            size: Size?
            beans: string
            shots: int
        """)
    assert not codes(project.generate(declarations + WORKFLOW), "warning")
    project.run("mypy", "--cache-dir", "/dev/null", "src")
    project.run("pytest", "-q", "-p", "no:cacheprovider")


@pytest.mark.parametrize(
    ("mine", "declared"),
    [
        (
            'size: Literal["short", "x-tall"] | None = None',
            'enum Size: short, "x-tall"',
        ),
        ("beans: UUID", "    beans: uuid"),
        ("beans: str", None),
        ("shots: int = 1", None),
    ],
)
def test_only_a_narrowing_that_would_not_work_is_reported(project, mine, declared):
    project.generate(WORKFLOW)
    name = mine.partition(":")[0]
    (line,) = (x for x in project.read("models.py").split("\n") if f" {name}:" in x)
    project.replace("models.py", line.strip(), mine)
    remedies = said(project.generate(), "MODEL_NARROWED")
    assert [declared in each.split("\n") for each in remedies] == [True] * bool(
        declared
    )


def test_my_own_enum_must_be_able_to_stand_for_a_declared_one(project):
    project.generate(WORKFLOW)
    project.write(
        "sizes.py", 'from enum import Enum\n\n\nclass Size(Enum):\n    TALL = "tall"\n'
    )
    project.replace(
        "models.py", "class Order(", "from cafe.sizes import Size\n\n\nclass Order("
    )
    assert sorted(
        said(project.scaffold(DECLARED + WORKFLOW), "SIGNATURE_MISMATCH")
    ) == [
        'add: SHORT = "short"',
        "write: class Size(StrEnum):",
    ]


@pytest.mark.parametrize(
    ("declared", "fits"),
    [
        ("type Beans = string", True),
        ("enum Beans: dark", True),
        ("type Beans = int", False),
    ],
)
def test_an_activity_of_mine_still_fits_another_name_for_its_type(
    project, declared, fits
):
    project.generate(WORKFLOW)
    project.fill_in("activities.py", "grind", "print(beans)")
    result = project.scaffold(
        declared + WORKFLOW.replace("beans: string", "beans: Beans")
    )
    assert codes(result) == ([] if fits else ["SIGNATURE_MISMATCH"])


def test_an_activity_of_mine_outlives_an_alias(project):
    project.generate("type Beans = string" + WORKFLOW.replace(": string", ": Beans"))
    project.fill_in("activities.py", "grind", "print(beans)")
    project.generate(WORKFLOW)
