"""[tool.twfgen], package names, existing repos and template overrides."""

import re
import tomllib
from pathlib import Path

import pytest
from scratch_project import FIRST, SECOND, ScratchProject, codes

from twfgen import api
from twfgen.project import config

THEIR_PYPROJECT = '[project]\nname = "theirs"\ndependencies = ["pydantic"]\n'


@pytest.fixture
def project(tmp_path):
    return ScratchProject(tmp_path)


@pytest.mark.parametrize(
    ("design", "package"),
    [
        ("designs/Order-Flow.twf", "order_flow"),
        ("caf\xe9 bar.twf", "cafe_bar"),
        ("2fa.twf", "app_2fa"),
        ("email.twf", "email_app"),
        ("cgi.twf", "cgi_app"),
        ("temporalio/", "temporalio_app"),
        ("class.twf", "class_app"),
        ("\u6ce8\u6587.twf", "app"),
    ],
)
def test_the_default_package_is_safe_to_import(design, package):
    assert config.default_package(design) == package


def test_the_project_remembers_its_package_and_design(project, monkeypatch):
    project.generate(FIRST, package="bar")
    project.design.write_text(SECOND)
    monkeypatch.chdir(project.root / "src" / "bar")
    assert api.check().ok and api.scaffold().ok
    assert "steam" in Path("activities.py").read_text()
    before = project.files()
    assert codes(project.scaffold(package="other")) == ["BAD_SETTING"]
    assert project.files() == before


def test_any_design_name_is_valid_toml(project):
    project.design = project.design.with_name('a "b" \\ \xe9.twf')
    project.generate(FIRST)
    settings = tomllib.loads((project.root / "pyproject.toml").read_text("utf-8"))
    assert settings["tool"]["twfgen"]["designs"] == [f"../{project.design.name}"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("source-dir = 'lib'", "did you mean `source_dir`"),
        ("tests_dir = '../tests'", "not a folder inside the project"),
        ("docs_dir = 3", "expected a line of text"),
        ("activity_timeout = 30", "expected a duration"),
        ("activity_timeout = '0s'", "expected a duration"),
        ("durations = 'go'", "nanoseconds"),
        ("templates = 'nowhere'", "there is no folder"),
        ("retry_profiles.slow.max_attempts = 3", "did you mean `maximum_attempts`"),
        ("retry_profiles.slow.backoff_coefficient = 0.5", "at least 1"),
        ("retry_profiles.slow.maximum_interval = '1ms'", "less than initial_interval"),
        ("history_events = 0", "at least 100"),
        ("history_bytes = '50MB'", "expected a whole number"),
        ("payload_bytes = true", "expected a whole number"),
        ("= =", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_an_error_at_its_line(project, line, said):
    project.generate(FIRST)
    project.add_setting(line)
    before = project.files()
    (found,) = project.scaffold(SECOND).diagnostics
    assert found.code == "BAD_SETTING" and said in found.message + found.remedy
    assert Path(found.at.file).read_text().splitlines()[found.at.line - 1] == line
    assert project.files() == before


def test_settings_reach_the_generated_code(project):
    project.root.mkdir()
    (project.root / "pyproject.toml").write_text("""
        [tool.twfgen]
        source_dir = "lib"
        tests_dir = "checks"
        docs_dir = "manual/flows"
        activity_timeout = "7m"
        retry_profiles.slow = { initial_interval = "13s", maximum_attempts = 3 }
        """)
    design = FIRST.replace("activity Grind(b", "# twfgen: retry slow\nactivity Grind(b")
    project.generate(design)
    assert {path.name for path in project.root.iterdir() if path.is_dir()} == {
        ".twfgen",
        "lib",
        "checks",
        "manual",
    }
    code = "".join(path.read_text() for path in (project.root / "lib").rglob("*.py"))
    assert "timedelta(minutes=7)" in code and "timedelta(seconds=13)" in code
    assert api.check(project.design).ok is False


def test_an_existing_repo_keeps_its_pyproject_and_flat_layout(project):
    project.package = project.root / "theirs"
    project.write("__init__.py", "VERSION = 1\n")
    (project.root / "pyproject.toml").write_text(THEIR_PYPROJECT)
    notes = "\n".join(project.generate(FIRST, package="theirs").advice)
    assert "temporalio>=1.24" in notes and "pydantic" not in notes
    assert 'source_dir = "."' in notes
    assert project.generate(SECOND).advice == []
    assert (project.root / "pyproject.toml").read_text() == THEIR_PYPROJECT
    assert project.read("__init__.py") == "VERSION = 1\n"
    assert "steam" in project.read("activities.py")
    assert {path.name for path in project.root.iterdir()} == {
        *[".twfgen", "docs", "pyproject.toml", "tests", "theirs", "twfgen.lock"]
    }


def test_an_existing_test_suite_is_told_how_to_take_in_the_generated_one(project):
    conftest = project.root / "tests" / "conftest.py"
    conftest.parent.mkdir(parents=True)
    conftest.write_text("")
    (project.root / "pyproject.toml").write_text(THEIR_PYPROJECT)
    advice = "\n".join(project.generate(FIRST).advice)
    conftest.write_text(re.search("from generated.*", advice)[0] + "\n")
    options = re.search("pythonpath.*", advice)[0]
    (project.root / "pyproject.toml").write_text(
        f"[tool.pytest.ini_options]\n{options}\n"
    )
    project.run("pytest", "--record")
    assert list((project.root / "tests" / "histories").rglob("*.json"))


def override(project, name, text):
    project.generate(FIRST)
    (project.root / "mine").mkdir()
    (project.root / "mine" / name).write_text(text)
    project.add_setting('templates = "mine"')


def test_a_template_can_be_overridden(project):
    override(project, "README.md.j2", "# The {{ package }} manual\n")
    (project.root / "README.md").unlink()
    lock = project.root / "twfgen.lock"
    lock.write_text(lock.read_text().replace("README.md = once\n", ""))
    project.generate()
    assert (project.root / "README.md").read_text() == "# The cafe manual\n"


@pytest.mark.parametrize("fault", ["{{ nobody }}", "{% if %}", "{{ 1 / 0 }}"])
def test_a_faulty_template_is_an_error_at_its_line(project, fault):
    override(project, "app.py.j2", f"# Mine.\n{fault}\n")
    (found,) = [d for d in project.scaffold().diagnostics if d.severity == "error"]
    assert (found.code, found.at.line) == ("BAD_TEMPLATE", 2)
    assert found.at.file.endswith("app.py.j2")


def test_a_misnamed_template_gets_a_warning(project):
    override(project, "app.py.jinja", "")
    assert "BAD_TEMPLATE" in codes(project.generate(), "warning")
