"""Each kind of fault is found, and its test fails until the design is mended."""

import re
import subprocess
import sys

import pytest
from harness import Project
from races import FAILURES, RACES, outcomes_of, whole

from twfgen import api

BOUNDS = api.Bounds(messages=2, seconds=600)


def verified(folder, text, **options):
    (folder / "design.twf").write_text(text, encoding="utf-8")
    result = api.verify(folder / "design.twf", bounds=BOUNDS, **options)
    assert result.searches, result.errors()
    return result


@pytest.mark.parametrize("name", RACES)
def test_a_fault_is_found_by_its_shortest_trace(name, tmp_path):
    race = RACES[name]
    result = verified(tmp_path, whole(race.design(is_mended=False)))
    found = [(each.diagnostic.code, len(each.trace)) for each in result.findings]
    assert found == [(race.code, race.events)], result.errors()
    assert not result.ok


@pytest.mark.parametrize("name", RACES)
def test_a_mended_design_has_no_finding(name, tmp_path):
    result = verified(tmp_path, whole(RACES[name].design(is_mended=True)))
    assert result.ok, result.errors()


def outcomes(project):
    """Of the findings' tests, by the workflow that each starts."""
    files = [
        f"tests/{each.name}" for each in (project.root / "tests").glob("test_*.py")
    ]
    said = outcomes_of(project.root, files)
    return {path.split("_")[1].title(): outcome for path, outcome in said.items()}


def test_a_findings_test_fails_for_as_long_as_its_fault_stands(tmp_path, monkeypatch):
    def assert_all_fail():
        said = outcomes(project)
        wrong = {n: said[n] for n in RACES if FAILURES[RACES[n].code] not in said[n]}
        assert wrong == {}

    faulty = whole(*(each.design(is_mended=False) for each in RACES.values()))
    with Project(tmp_path) as project:
        project.scaffold(faulty)
        monkeypatch.chdir(project.root)
        result = api.verify(bounds=BOUNDS, write_tests=True)
        assert len(result.created) == len(RACES), result.errors()
        assert api.verify(bounds=BOUNDS, write_tests=True).created == []
        assert_all_fail()

        # An edit that has nothing to do with the faults hides none of them.
        edited = re.sub(
            r"(?m)^( +)activity Work\(\)$", r"\1activity Note()\n\g<0>", faulty
        )
        project.scaffold(
            f"# A new first line.\n{edited}\nactivity Note():\n    do it\n"
        )
        assert_all_fail()

        project.scaffold(
            whole(*(each.design(is_mended=True) for each in RACES.values()))
        )
        assert outcomes(project) == dict.fromkeys(RACES, "PASSED")
        for command in (["check", "--select", "E4,E7,E9,F,B"], ["format", "--check"]):
            ruff = [sys.executable, "-m", "ruff", *command, "--isolated", "--no-cache"]
            subprocess.run([*ruff, *result.created], check=True)
