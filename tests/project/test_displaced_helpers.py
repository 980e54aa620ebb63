"""No built-in, and nothing that now parses, silently takes the place of a written helper."""

import tarfile
from pathlib import Path

import pytest
from scratch_project import ScratchProject, codes

STORED = Path(__file__).parents[1] / "stored" / "label-0.1.0.tar.xz"
LINES = {"lower": 2, "round": 3, "sizes_1": 4, "err_too_dear": 7}


@pytest.fixture(params=["draft", "released"])
def label(request, tmp_path):
    with tarfile.open(STORED) as packed:
        packed.extractall(tmp_path, filter="data")
    project = ScratchProject(tmp_path / request.param)
    project.design = project.root / "design" / "label.twf"
    project.package = project.root / "src" / "label"
    return project


def displaced(result):
    found = (each for each in result.diagnostics if each.code == "HELPER_DISPLACED")
    return {each.message.split("`")[1]: each.at.line for each in found}


def test_an_upgrade_stops_until_each_one_is_settled(label):
    before = label.files()
    assert displaced(label.scaffold(force=True)) == LINES
    assert label.files() == before

    label.append("helpers.py", "\n\n# twfgen: replaced sizes_1, err_too_dear\n")
    label.design.write_text(
        label.design.read_text().replace("name.lower()", "myLower(name)")
    )
    assert displaced(label.scaffold()) == {"round": 3}

    label.append("helpers.py", "# twfgen: replaced round\n")
    result = label.generate()
    workflow = label.read("workflows/label.py")
    assert "helpers.my_lower(" in workflow and "helpers.round" not in workflow
    assert "id: UUID" in label.read("activities.py")
    is_released = (label.root / "tests/histories/release-1").exists()
    assert ("TYPE_NARROWED" in codes(result, "warning")) == is_released
    label.run("pytest", "-q", "-p", "no:cacheprovider")


def test_a_stub_that_was_never_written_just_goes(label):
    for body in ("name.casefold()", "int(price)", "sizes[1:]", '"too dear"'):
        label.replace("helpers.py", f"return {body}", 'raise unfilled("BODY")')
    for name in LINES:
        label.replace("helpers.py", "BODY", name)
    label.generate()


def test_a_call_that_comes_to_fit_a_built_in_is_noticed(tmp_path):
    design = "workflow Trim(word: string) -> (string):\n    close complete({})\n"
    project = ScratchProject(tmp_path)
    project.generate(design.format("upper(word, 1)"))
    project.fill_in("helpers.py", "upper", "return word.title()")
    project.append("helpers.py", "\n\nfrom math import floor  # noqa\n")
    project.generate(design.format("upper(word, len(word.upper()) + floor(1.5))"))
    assert displaced(project.scaffold(design.format("upper(word)"))) == {"upper": 2}
