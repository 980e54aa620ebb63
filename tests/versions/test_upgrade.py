"""One plain scaffold brings a project of twfgen 0.1.0 up to date."""

import difflib
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from scratch_project import ScratchProject, codes

from twfgen.project.disk.folder import Folder

STORED = Path(__file__).parents[1] / "stored" / "ferry-0.1.0.tar.xz"
MINE = ("activities.py", "app.py", "helpers.py", "models.py")


@pytest.fixture
def ferry(tmp_path):
    with tarfile.open(STORED) as packed:
        packed.extractall(tmp_path, filter="data")
    project = ScratchProject(tmp_path)
    project.design = project.root / "design"
    project.package = project.root / "src" / "ferry"
    return project


def test_my_lines_stay_and_the_project_works(ferry):
    before = {name: ferry.read(name).splitlines() for name in MINE}
    result = ferry.generate()
    for name, lines in before.items():
        changes = difflib.ndiff(lines, ferry.read(name).splitlines())
        assert not [x for x in changes if x[0] in "+-" and "# mine" in x]
    assert "from ferry._validators import Validator, validator" in ferry.read("app.py")
    private = {path.name for path in ferry.package.glob("_[!_]*")}
    assert private == {"_twf", "_validators.py"}
    assert ".gitattributes" in result.created
    assert any("temporalio<" in line for line in result.advice)
    ferry.run("pytest", "-q", "-p", "no:cacheprovider")
    ferry.run("mypy", "--cache-dir", "/dev/null")


@pytest.mark.parametrize("step", ["before", "after"])
def test_the_lock_knows_the_releases(ferry, step):
    if step == "after":
        ferry.generate()
    shutil.rmtree(ferry.root / ".twfgen")
    assert Folder(ferry.root).read_lock().releases() == [1, 2]


def test_my_own_gitattributes_is_left_alone(ferry):
    (ferry.root / ".gitattributes").write_text("* text=auto\n")
    advice = "\n".join(ferry.generate().advice)
    assert (ferry.root / ".gitattributes").read_text() == "* text=auto\n"
    assert "src/ferry/**/_twf/** linguist-generated" in advice


def test_helpers_stay_in_place_if_the_design_is_reordered_as_well(ferry):
    path = ferry.design / "ferry.twf"
    head, weigh, queue, rest = re.split(
        r"(?=workflow Weigh\(k|workflow Queue|activity HoldLane\(plate)",
        path.read_text(),
    )
    path.write_text(head + queue + weigh + rest)
    # With these names gone, only the old workflow modules say whose each one is.
    ferry.replace("helpers.py", "limit(kilos", "limit(a")
    ferry.replace("helpers.py", "limit_2(cars", "limit_2(a")
    ferry.generate()
    assert "helpers.limit(" in ferry.read("workflows/weigh.py")
    assert "helpers.limit_2(" in ferry.read("workflows/queue.py")


def test_an_import_that_i_added_to_keeps_my_names_and_comment(ferry):
    old = "from ferry._records import Record"
    ferry.replace("models.py", old, f"{old}, wire  # for aliases")
    ferry.replace("models.py", "pets: int = 0", 'pets: int | None = wire("Pets")')
    ferry.generate()
    imports = re.findall("from ferry.*", ferry.read("models.py"))
    assert imports == ["from ferry._twf.records import Record, wire  # for aliases"]


def test_a_definition_that_i_edited_keeps_the_support_that_it_uses(ferry):
    ferry.replace("activities.py", 'need(name, "name")', 'need(name, "name").title()')
    ferry.generate()
    assert "from ferry._twf.values import need\n" in ferry.read("activities.py")
    ferry.run("mypy", "--cache-dir", "/dev/null", "src/ferry/activities.py")


@pytest.mark.parametrize(
    ("path", "line", "new"),
    [
        ("own.py", "from ferry._records import Record", "ferry._twf.records"),
        ("own.py", "from ._failures import unfilled", "._twf.failures"),
        ("own.py", "from ferry import _calls", "ferry._twf.calls"),
        ("../../tests/own.py", "import ferry._saga", "ferry._twf.saga"),
    ],
)
def test_an_import_that_i_wrote_is_reported_until_i_correct_it(ferry, path, line, new):
    ferry.write(path, f"\n{line}\n")
    for _ in range(2):
        (error,) = [d for d in ferry.scaffold().diagnostics if d.severity == "error"]
        assert (error.code, error.at.line) == ("MOVED_MODULE", 2)
        assert error.at.file.endswith("own.py") and f"`{new}`" in error.remedy
    assert ferry.read(path) == f"\n{line}\n"
    ferry.write(path, "import ferry._twf.records\n")
    ferry.generate()


def test_a_private_module_of_mine_is_not_taken_for_a_moved_one(ferry):
    ferry.write("stock/_values.py", "LOW = 1\n")
    ferry.write("stock/levels.py", "from ._values import LOW\n")
    ferry.generate()


def test_old_support_that_i_took_over_is_not_silently_bypassed(ferry):
    ferry.append("_logs.py", "# mine\n")
    ferry.add_setting('take_over = ["src/ferry/_logs.py"]')
    assert codes(ferry.scaffold()) == ["MOVED_MODULE"]
    assert ferry.read("_logs.py").endswith("# mine\n")


def test_a_hand_edit_to_old_support_stops_the_upgrade(ferry):
    ferry.append("_saga.py", "# mine\n")
    before = ferry.files()
    assert codes(ferry.scaffold()) == ["HAND_EDITED"]
    assert ferry.files() == before
