"""The table has every code, its examples give what they say, and `explain` shows it."""

import ast
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import twfgen
from twfgen import cli
from twfgen.analysis.analyse import analyse
from twfgen.codes.explaining import examples, split_marks
from twfgen.codes.table import allowable, codes
from twfgen.diagnostics import Diagnostics
from twfgen.settings import Settings

CODE = "[A-Z]{3,}(?:_[A-Z]+)*|[A-Z]+(?:_[A-Z]+)+"
REPORTERS = {"error", "warning", "hint", "ProjectError", "Refusal"}
PACKAGE = Path(twfgen.__file__).parent
MODULES = [path for path in PACKAGE.rglob("*.py") if "runtime" not in path.parts]
ABOUT_FILES = "Inputs and the project"
BEYOND_CHECK = {ABOUT_FILES, "Releases", "Generated tests", "Verify"}
ABOUT_DESIGNS = {
    name for name, e in codes().items() if e.severities and e.group not in BEYOND_CHECK
}


@pytest.mark.parametrize("topic", examples())
def test_an_example_gives_the_codes_that_it_names(topic, tmp_path):
    example = examples()[topic]
    _, *parts = re.split(r"^# file: (.*)\n", example, flags=re.MULTILINE)
    files = dict(zip(parts[::2], parts[1::2], strict=True)) or {"design.twf": example}
    expected = set()
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        for number, line in enumerate(text.split("\n"), 1):
            expected |= {(name, number, code) for code in split_marks(line)[1]}
    diagnostics = Diagnostics()
    analyse([tmp_path], Settings(), diagnostics)
    found = {
        (
            Path(at.file).resolve().relative_to(tmp_path).as_posix(),
            at.line,
            code,
        ): severity
        for at, severity, code, _, _ in diagnostics.in_order()
    }
    assert expected - found.keys() == set()
    for (_, _, code), severity in found.items():
        assert severity in codes()[code].severities, code


def test_every_code_about_designs_has_an_example():
    lines = "\n".join(examples().values()).split("\n")
    assert {code for line in lines for code in split_marks(line)[1]} == ABOUT_DESIGNS


def codes_in(path):
    """Codes that are passed to a reporter, or assigned to a variable named `code`."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call):
            reports = ast.unparse(node.func).rpartition(".")[2] in REPORTERS
            values = node.args[1:2] if reports else []
        elif isinstance(node, ast.Assign):
            assigns = re.search(r"\bcode\b", ast.unparse(node.targets[0]))
            values = [node.value] if assigns else []
        else:
            continue
        for value in values:
            yield from re.findall(f"(?<!f)'({CODE})'", ast.unparse(value))


def test_every_code_in_the_source_is_in_the_table():
    reported = {code for path in MODULES for code in codes_in(path)}
    assert len(reported) > 100
    assert reported - codes().keys() == set()


def test_a_code_with_no_example_is_in_the_source():
    source = "".join(path.read_text(encoding="utf-8") for path in MODULES)
    assert [e for e in codes().keys() - ABOUT_DESIGNS if f'"{e}"' not in source] == []


def test_allow_takes_the_warnings_and_hints():
    rows = [each for each in codes().values() if each.group != ABOUT_FILES]
    losses = {"ARRIVALS_LOST", "PENDING_COMPENSATIONS"}
    findings = {each.name for each in rows if each.group == "Verify"}
    mild = {each.name for each in rows if each.severities != ["error"]}
    assert mild | losses | findings == allowable()


def explain(code, status=0):
    done = CliRunner().invoke(cli.main, ["explain", code], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def test_explain_has_the_cause_the_remedy_and_an_example_of_each_code():
    for name, code in codes().items():
        said = " ".join(explain(name).split())
        assert code.cause in said and code.remedy in said
        assert (f"# twfgen: allow {name}" in said) == code.allow
        assert (f"# <- {name}" in said) == (name in ABOUT_DESIGNS)


def test_explain_reads_any_case_and_points_at_the_line():
    assert explain("unbounded-loop") == (
        "UNBOUNDED_LOOP: warning\n\n"
        "A loop neither ends nor waits, so it blocks the worker.\n\n"
        "Remedy: Add a `break` or an `await`.\n\n"
        "To accept the warning, write above the line:\n\n"
        "    # twfgen: allow UNBOUNDED_LOOP\n\n"
        "From an example:\n\n"
        "    workflow Spin():\n"
        "        turns = 0\n"
        "        for:  # <- UNBOUNDED_LOOP\n"
        "            turns++\n"
        "        close complete  # UNREACHABLE_STATEMENT\n"
    )


def test_explain_guesses_at_an_unknown_code():
    assert "did you mean `DEADLOCK`?" in explain("DEDLOCK", status=2)
    assert "there is no code 'E501'" in explain("E501", status=2)
