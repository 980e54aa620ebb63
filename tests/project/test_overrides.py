"""Every template gives way to the user's own."""

from pathlib import Path

import pytest
from scratch_project import ScratchProject, codes

import twfgen
from twfgen import api
from twfgen.project import finishing, formatter

TEMPLATES = Path(twfgen.__file__).parent / "templates"
EVERY = sorted(p.relative_to(TEMPLATES).as_posix() for p in TEMPLATES.rglob("*.j2"))
DESIGN = """
workflow Brew(order: Order) -> (int):
    activity Grind(order.beans)
    close complete(price(order.size))

activity Grind(beans: string):
    grind(beans)

nexus service Counter:
    async Order workflow Brew

worker bar:
    workflow Brew
    activity Grind
    nexus service Counter

namespace town:
    worker bar
        options:
            task_queue: "bar"
            versioning: deployment
"""

BROKEN_PROMISE = """
# twfgen: invariant cups < 1
workflow Pour():
    signal More():
        cups = cups + 1
    cups = 0
    await timer(1m)

worker tap:
    workflow Pour
"""


def overriding(tmp_path, template, text):
    project = ScratchProject(tmp_path)
    mine = project.root / "mine" / template
    mine.parent.mkdir(parents=True)
    mine.write_text(text)
    (project.root / "pyproject.toml").write_text('[tool.twfgen]\ntemplates = "mine"\n')
    return project


@pytest.mark.parametrize("template", EVERY)
def test_mine_is_the_one_that_is_rendered(tmp_path, monkeypatch, template):
    project, design = overriding(tmp_path, template, "\n{{ not_given }}\n"), DESIGN
    if template.startswith("versions/"):
        # Only a workflow with a second version needs both of these.
        mine = project.root / "mine" / template
        broken = mine.read_text()
        mine.write_text((TEMPLATES / template).read_text())
        assert project.scaffold(DESIGN).ok and api.release(project.root).ok
        mine.write_text(broken)
        design = DESIGN.replace("    close", "    await timer(1s)\n    close")
    if template == "tests/finding.py.j2":
        assert project.scaffold(DESIGN + BROKEN_PROMISE).ok
        monkeypatch.chdir(project.root)
        result = api.verify(project.design, write_tests=True)
    else:
        result = project.scaffold(design)
    [error] = [each for each in result.diagnostics if each.code == "BAD_TEMPLATE"]
    assert error.severity == "error" and error.at.line == 2
    assert Path(error.at.file).as_posix().endswith(f"mine/{template}")


@pytest.mark.parametrize(
    ("template", "indent", "path"),
    [
        ("workflow.py.j2", "", "workflows/brew.py"),
        ("activity.py.j2", "    ", "activities.py"),
        ("helper.py.j2", "", "helpers.py"),
        ("model.py.j2", "", "models.py"),
        ("services.py.j2", "", "services.py"),
    ],
)
def test_what_mine_adds_is_in_the_code(tmp_path, template, indent, path):
    text = f"{indent}#Owned by the bar team.\n" + (TEMPLATES / template).read_text()
    project = overriding(tmp_path, template, text)
    project.generate(DESIGN)
    assert "# Owned by the bar team.\n" in project.read(path)


def test_one_that_gives_bad_python_is_an_error_and_nothing_is_written(tmp_path):
    project = overriding(tmp_path, "workflow.py.j2", "class (:\n")
    assert codes(project.scaffold(DESIGN)) == ["BAD_TEMPLATE"]
    assert not project.package.exists()


def test_a_missing_formatter_is_not_blamed_on_mine(tmp_path, monkeypatch):
    monkeypatch.setattr(finishing, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(formatter, "find_ruff_bin", lambda: str(tmp_path / "ruff"))
    project = overriding(tmp_path, "README.md.j2", "Mine.\n")
    assert codes(project.scaffold(DESIGN)) == ["CANNOT_FORMAT"]


def test_a_misnamed_one_in_a_subfolder_gets_a_warning(tmp_path):
    result = overriding(tmp_path, "docs/runbok.md.j2", "").scaffold(DESIGN)
    assert "BAD_TEMPLATE" in codes(result, "warning")
