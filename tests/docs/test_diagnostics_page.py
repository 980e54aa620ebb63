"""docs/diagnostics.md has every code, and its examples give what they say."""

import ast
import re
from pathlib import Path

import pytest

import twfgen
from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.parser.directives import ALLOWABLE
from twfgen.settings import Settings

PAGE = (Path(__file__).parents[2] / "docs/diagnostics.md").read_text(encoding="utf-8")
ABOUT_DESIGNS = PAGE.partition("## Inputs and the project")[0]
EXAMPLES = re.findall(r"```twf\n(.*?)```", PAGE, re.DOTALL)
CODE = "[A-Z]{3,}(?:_[A-Z]+)*|[A-Z]+(?:_[A-Z]+)+"
REPORTERS = {"error", "warning", "hint", "ProjectError", "Refusal"}


def severities(text):
    return {
        code: set(listed.split(", "))
        for codes, listed in re.findall(
            r"^\| (`[A-Z].*?) \| (.*?) \|", text, re.MULTILINE
        )
        for code in re.findall(CODE, codes)
    }


def marks(line):
    found = re.search(r"  # ([A-Z_ ]+)$", line)
    return found[1].split() if found else []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: re.search(CODE, text)[0])
def test_an_example_gives_the_codes_that_it_names(example, tmp_path):
    _, *parts = re.split(r"^# file: (.*)\n", example, flags=re.MULTILINE)
    files = dict(zip(parts[::2], parts[1::2], strict=True)) or {"design.twf": example}
    expected = set()
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        for number, line in enumerate(text.split("\n"), 1):
            expected |= {(name, number, code) for code in marks(line)}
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
        assert severity in severities(PAGE)[code], code


def test_every_code_about_designs_has_an_example():
    shown = {
        code for text in EXAMPLES for line in text.split("\n") for code in marks(line)
    }
    assert shown == set(severities(ABOUT_DESIGNS))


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


def test_every_code_in_the_source_is_on_the_page():
    package = Path(twfgen.__file__).parent
    modules = [path for path in package.rglob("*.py") if "runtime" not in path.parts]
    reported = {code for path in modules for code in codes_in(path)}
    assert len(reported) > 100
    assert reported - severities(PAGE).keys() == set()


def test_allow_takes_the_warnings_and_hints():
    levels = severities(ABOUT_DESIGNS + PAGE.partition("## Releases")[2])
    losses = {"ARRIVALS_LOST", "PENDING_COMPENSATIONS"}
    findings = severities(PAGE.partition("## Verify")[2]).keys()
    mild = {code for code in levels if levels[code] != {"error"}}
    assert mild | losses | findings == ALLOWABLE
