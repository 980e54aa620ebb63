"""The user's files follow the design one definition at a time."""

import itertools
import random
import re
import textwrap
from pathlib import Path

import black
import pytest
from scratch_project import FIRST, SECOND, ScratchProject, codes

MINE = 'return   beans + " (ground)"  # my own spacing'
WIDER = SECOND.replace(
    "Grind(order.beans)", "Grind(order.beans, order.setting)"
).replace("beans: string)", "beans: string, setting: int)")
NOTHING = "workflow Brew():\n    await timer(1s)\n"
VAGUE = """
workflow Brew(order: Order, tags: Tags, note: Note) -> (int):
    for (tag in tags):
        activity Label(tag.text, note)
    close complete(price(order.size) + tip(order.size))

activity Label(text: string, note: Note):
    label(text)
"""
RESHAPED = """
workflow Brew(order: Order, tags: Tags, note: Note) -> (int):
    for (line in order):
        activity Label(line.trackingId, note.at, tags)
    close complete(price(note.size))

activity Label(text: string, at: time, tags: Tags):
    label(text)
"""


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    return project


def errors(result):
    return [(d.code, d.remedy) for d in result.diagnostics if d.severity == "error"]


def assert_tidy(project):
    project.run("ruff", "check", "--no-cache", "src")


@pytest.mark.parametrize(
    ("before", "after"),
    list(itertools.permutations([FIRST, WIDER, NOTHING, VAGUE, RESHAPED], 2)),
    ids=itertools.count(),
)
def test_an_untouched_project_ends_as_a_fresh_one_would(tmp_path, before, after):
    projects = []
    for name, designs in (("old", [before, after]), ("fresh", [after])):
        (tmp_path / name).mkdir()
        projects.append(ScratchProject(tmp_path / name))
        for design in designs:
            projects[-1].generate(design)
    assert projects[0].files() == projects[1].files()


def test_my_code_is_kept_while_the_rest_follows(project):
    project.fill_in("activities.py", "grind", MINE)
    project.append("models.py", "\n\nMY_CONSTANT   = 3")
    mine = project.source_of("activities.py", "grind")
    result = project.generate(SECOND)
    assert mine in project.read("activities.py")
    assert "async def steam(self, milk: Milk" in project.read("activities.py")
    assert "MY_CONSTANT   = 3" in project.read("models.py")
    assert "foam: Decimal | None" in project.source_of("models.py", "Cup")
    assert result.kept == ["src/cafe/activities.py", "src/cafe/models.py"]
    assert [stub.name for stub in result.stubs] == ["Steam"]
    assert_tidy(project)


def test_what_the_design_drops_goes_with_its_imports(project):
    project.fill_in("activities.py", "grind", "return beans")
    project.generate(SECOND)
    project.generate(FIRST)
    for name in ("activities.py", "models.py"):
        text = project.read(name)
        assert not {"Decimal", "Milk", "steam", "foam", "unfilled"} & {*text.split()}
        assert black.format_str(text, mode=black.Mode()) == text
    assert_tidy(project)


def test_a_signature_that_no_longer_fits_is_reported_until_it_is_mended(project):
    project.fill_in("activities.py", "grind", MINE)
    line = "async def grind(self, beans: str, setting: int) -> str:"
    for _ in range(2):
        result = project.scaffold(WIDER)
        assert errors(result) == [("SIGNATURE_MISMATCH", f"write: {line}")]
        assert result.written and "def steam" in project.read("activities.py")
    project.replace("activities.py", "async def grind(self, beans: str) -> str:", line)
    project.generate()


@pytest.mark.parametrize(
    ("mine", "design", "fits"),
    [
        ("def grind(self, kind: str) -> str:", "beans: string", True),
        ("def grind(self, beans) -> 'str':", "beans: int", True),
        ("def grind(self, beans: Variety) -> str:", "beans: string", True),
        ("def grind(self, beans: Variety) -> str:", "beans: int", False),
        ("def grind(self, beans: str) -> str:", "beans: int", False),
        ("def grind(self, beans: float) -> str:", "beans: int", True),
        ("def grind(self, beans: int) -> str:", "beans: float", False),
        ("def grind(self, beans: t.Optional[t.List[int]]):", "beans: []int", True),
        ("def grind(self, beans: list[str]) -> str:", "beans: []int", False),
        ("def grind(self, beans: str, extra: int = 0) -> str:", "beans: string", False),
        ("def grind(self, a: str, b: str) -> str:", "a: string, b: string", True),
        ("def grind(self, a: str, b: str) -> str:", "b: string, a: string", False),
    ],
)
def test_which_signatures_fit(project, mine, design, fits):
    project.fill_in("activities.py", "grind", "return ''")
    project.replace("activities.py", "async def grind(self, beans: str) -> str:", mine)
    result = project.scaffold(f"activity Grind({design}) -> (string):\n    grind()\n")
    assert codes(result) == ([] if fits else ["SIGNATURE_MISMATCH"])


def test_a_field_of_mine_stands_until_the_design_changes_its_type(project):
    project.replace("models.py", "beans: str | None", "beans: Variety | None")
    project.generate(SECOND)
    ((code, remedy),) = errors(project.scaffold(FIRST.replace(": string)", ": int)")))
    assert code == "SIGNATURE_MISMATCH" and remedy.startswith(
        "write: beans: int | None"
    )
    assert "beans: Variety | None" in project.read("models.py")


def test_an_implemented_activity_outlives_a_rename(project):
    project.fill_in("activities.py", "grind", MINE)
    result = project.generate(FIRST.replace("Grind", "Mill"))
    assert MINE in project.read("activities.py")
    assert "def mill" in project.read("activities.py")
    (kept,) = [each for each in result.diagnostics if each.code == "KEPT"]
    assert "Grind" in kept.message and kept.at.file.endswith("activities.py")


def test_a_rename_to_the_same_python_name_never_hides_my_method(project):
    project.fill_in("activities.py", "grind", MINE)
    result = project.scaffold(FIRST.replace("activity Grind", "activity grind"))
    assert errors(result) == [
        ("SIGNATURE_MISMATCH", 'write: @activity.defn(name="grind")')
    ]
    assert project.read("activities.py").count("def grind") == 1


def test_models_and_fields_that_my_code_uses_stay_until_it_stops(project):
    project.write("report.py", "from cafe.models import Cup\n")
    project.append("app.py", "\n\ndef beans_of(order):\n    return order.beans\n")
    project.generate(
        "workflow Brew(order: Order) -> (int):\n    close complete(order.n)"
    )
    assert "grounds" in project.source_of("models.py", "Cup")
    assert "beans" in project.source_of("models.py", "Order")
    (project.package / "report.py").unlink()
    project.replace("app.py", "order.beans", "order")
    project.generate()
    assert "Cup" not in project.read("models.py")
    assert "beans" not in project.read("models.py")


def test_a_kept_activity_keeps_the_models_in_its_signature(project):
    project.generate(SECOND)
    project.fill_in("activities.py", "steam", "return Decimal(1)")
    project.generate(NOTHING)
    assert "Milk" in project.read("models.py") and "Cup" not in project.read(
        "models.py"
    )
    assert_tidy(project)


def test_a_model_with_a_field_of_mine_is_never_removed(project):
    project.replace("models.py", "    grounds:", "    lid: bool = False\n    grounds:")
    mine = project.source_of("models.py", "Cup")
    project.generate(NOTHING)
    assert mine in project.read("models.py")


def test_a_model_of_mine_keeps_the_types_of_its_untouched_fields(project):
    project.generate(SECOND)
    project.replace("models.py", "    beans:", "    lid: bool = False\n    beans:")
    project.generate(NOTHING)
    assert "Milk: TypeAlias" in project.read("models.py")
    assert_tidy(project)


def test_my_comment_above_a_stub_stays_while_the_stub_follows(project):
    project.replace("activities.py", "    @activity", "    # Mine.\n    @activity")
    project.generate(WIDER)
    assert "# Mine.\n    @activity" in project.read("activities.py")
    assert "setting: int" in project.source_of("activities.py", "grind")


def test_a_comment_inside_a_stub_makes_it_mine(project):
    project.replace(
        "activities.py", '("Grind")\n', '("Grind")\n        # Ask about the burrs.\n'
    )
    project.generate(NOTHING)
    assert "# Ask about the burrs." in project.read("activities.py")
    assert "def grind" in project.read("activities.py")


GRINDING = """
    from temporalio import activity


    class Grinding:
        @activity.defn(name="Grind")
        async def mill(self, beans: str) -> str:
            return beans
    """


@pytest.mark.parametrize(
    ("home", "text"),
    [
        ("activities.py", "class Activities:\n    pass\n"),
        (
            "activities.py",
            "from .grinding import Grinding\nclass Activities(Grinding): ...",
        ),
        ("activities.py", None),
        ("activities/__init__.py", "class Activities:\n  def __init__(self): ...\n"),
    ],
)
def test_activities_may_be_split_into_modules(project, home, text):
    (project.package / "activities.py").unlink()
    project.write("grinding.py", GRINDING)
    if text:
        project.write(home, text)
    project.generate(SECOND)
    assert "Grind" not in project.read(home).replace("Grinding", "")
    assert project.source_of(home, "steam") in project.source_of(home, "Activities")
    assert project.read("grinding.py") == textwrap.dedent(GRINDING)
    assert (project.package / "activities.py").exists() == (home == "activities.py")
    assert_tidy(project)
    (found,) = [d for d in project.scaffold(WIDER).diagnostics if d.severity == "error"]
    assert found.at.file.endswith("grinding.py") and "def mill(" in found.remedy


def test_the_activities_class_may_move_to_another_module(project):
    project.write("impl.py", project.read("activities.py"))
    project.write("activities.py", "from .impl import Activities as Activities\n")
    project.generate(SECOND)
    assert "def steam" in project.read("impl.py")
    assert project.read("activities.py").count("\n") == 1


@pytest.mark.parametrize(
    "replacement",
    [
        "from cafe.mine import Order",
        "from .mine import *",
        "from their_library import Order",
        "try:\n    from fast import Order\nexcept ImportError:\n    from slow import Order",
        "from . import mine\n\nclass Order(mine.Order):\n    pass",
        "from . import mine\n\nOrder = mine.Order",
    ],
)
def test_a_name_that_i_import_or_inherit_is_present(project, replacement):
    project.write("mine.py", "class Order:\n    beans: str\n    milk: object\n")
    project.replace(
        "models.py", project.source_of("models.py", "Order"), replacement + "\n"
    )
    project.generate(SECOND)
    text = project.read("models.py")
    assert {*replacement.splitlines()} <= {*text.splitlines()} and "foam" in text
    assert "beans:" not in text and "milk:" not in text


def test_a_base_class_from_a_library_is_trusted_with_the_fields_it_replaced(project):
    mine = "class Order(library.Order):\n    pass\n"
    project.replace("models.py", project.source_of("models.py", "Order"), mine)
    project.generate(SECOND)
    order = project.source_of("models.py", "Order")
    assert "milk" in order and "beans" not in order and "pass" not in order


def test_a_deleted_definition_comes_back(project):
    before = project.read("models.py")
    project.replace("models.py", project.source_of("models.py", "Cup"), "")
    project.generate()
    assert project.read("models.py") == before


def test_additions_take_on_my_line_ends_indentation_and_encoding(project):
    project.fill_in("activities.py", "grind", 'return "caf\xe9"')
    text = "# coding: latin-1\n" + project.read("activities.py").replace("    ", "\t")
    path = project.package / "activities.py"
    path.write_bytes(text.replace("\n", "\r\n").encode("latin-1"))
    project.generate(SECOND)
    content = path.read_bytes()
    assert (
        b'\t\treturn "caf\xe9"\r\n' in content and b"\r\n\tasync def steam" in content
    )
    assert content.count(b"\n") == content.count(b"\r\n")


def test_a_reformatted_stub_still_follows_the_design(project):
    project.run("ruff", "format", "--no-cache", "--line-length=30")
    assert project.generate(WIDER).backups == []
    assert "setting: int" in project.read("activities.py")


def test_helpers_go_with_the_last_hole_unless_i_wrote_one(project):
    project.generate(VAGUE)
    project.generate(NOTHING)
    assert not (project.package / "helpers.py").exists()
    project.generate(VAGUE)
    project.fill_in("helpers.py", "price", "return 3")
    project.generate(NOTHING)
    assert "return 3" in project.read("helpers.py")
    assert "def tip" not in project.read("helpers.py")
    assert_tidy(project)


def test_a_syntax_error_of_mine_is_a_clear_error(project):
    project.append("models.py", "def broken(:\n")
    before = project.files()
    (found,) = [
        d for d in project.scaffold(SECOND).diagnostics if d.severity == "error"
    ]
    assert found.code == "PYTHON_SYNTAX" and found.at.file.endswith("models.py")
    assert found.at.line == project.read("models.py").count("\n")
    assert project.files() == before


def test_without_the_lock_nothing_of_mine_changes_or_goes(project):
    project.fill_in("activities.py", "grind", MINE)
    lock = (project.root / "twfgen.lock").read_bytes()
    (project.root / "twfgen.lock").unlink()
    assert [change.path for change in project.generate().changes] == ["twfgen.lock"]
    (project.root / "twfgen.lock").unlink()
    project.generate(NOTHING, force=True)
    assert MINE in project.read("activities.py") and "Cup" in project.read("models.py")
    assert (project.package / "workflows" / "rinse.py").exists()
    assert b"rinse.py" in lock


def test_editing_my_files_is_not_drift(project):
    project.fill_in("activities.py", "grind", MINE)
    project.replace("models.py", "    grounds:", "    lid: bool = False\n    grounds:")
    assert project.scaffold(check=True).ok
    project.replace("activities.py", "from cafe._twf.failures import unfilled\n", "")
    assert project.scaffold(check=True).ok


def test_a_model_of_mine_that_moves_to_another_package_is_reported(tmp_path):
    project = ScratchProject(tmp_path)
    project.design = tmp_path / "cafe"
    flow = "package {0}\n\nworkflow Serve{0}(cup: Cup) -> (int):\n    close complete(cup.size)\n"

    def add_package(name):
        (project.design / name).mkdir(parents=True)
        (project.design / name / "flow.twf").write_text(flow.format(name))

    add_package("bar")
    project.generate()
    project.replace("bar/models.py", "    size:", "    lid: bool = False\n    size:")
    add_package("kiosk")
    ((code, remedy),) = errors(project.scaffold())
    assert code == "SIGNATURE_MISMATCH" and str(project.package / "models.py") in remedy
    mine = project.source_of("bar/models.py", "Cup")
    project.replace("bar/models.py", mine, "")
    project.replace("models.py", project.source_of("models.py", "Cup"), mine)
    project.generate()
    assert mine in project.read("models.py")


@pytest.mark.parametrize("seed", range(6))
def test_any_design_can_follow_any_other_over_random_edits(tmp_path, seed):
    chance, project, mine = random.Random(seed), ScratchProject(tmp_path), []
    samples = sorted((Path(__file__).parents[2] / "samples").glob("*/*.twf"))

    def sometimes_add(line):
        if mine and chance.random() > 0.2:
            return line[0]
        mine.append(f"_mine{len(mine)}: int = 0")
        return f"{line[1]}{mine[-1]}\n{line[0]}"

    for project.design in chance.sample(samples, 4):
        assert set(codes(project.scaffold(package="cafe"))) <= {"SIGNATURE_MISMATCH"}
        assert project.scaffold(check=True, force=True).changes == []
        texts = {name: project.read(name) for name in ("activities.py", "models.py")}
        assert all(line in "".join(texts.values()) for line in mine)
        assert_tidy(project)
        for name, text in texts.items():
            assert black.format_str(text, mode=black.Mode()) == text
            field = r"\w+: (?:\w+$|.* = (?:None$|wire))"
            stub_or_field = rf"(?m)^( +)(?:raise unfilled|{field})"
            project.write(name, re.sub(stub_or_field, sometimes_add, text))
    assert mine


def test_an_activity_that_i_wrote_elsewhere_first_gets_no_stub(tmp_path):
    project = ScratchProject(tmp_path)
    project.generate(FIRST)
    project.write(
        "steam.py",
        """
        from temporalio import activity


        @activity.defn(name="Steam")
        async def steam(milk: str) -> str:
            return milk
        """,
    )
    project.generate(
        FIRST + "activity Steam(milk: string) -> (string):\n    steam it\n"
    )
    assert "Steam" not in project.read("activities.py")
