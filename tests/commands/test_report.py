import json

from twfgen.diagnostics import Diagnostic, Position
from twfgen.report import as_json, render


def shown(line, column, colour=False):
    found = Diagnostic(Position("d.twf", 1, column), "error", "CODE", "Wrong", "fix it")
    return render([found], {"d.twf": [line]}, colour)


def test_a_diagnostic_has_its_place_line_caret_and_remedy():
    assert shown("await nothing", 7) == (
        "d.twf:1:7: error CODE: Wrong\n"
        "  1 | await nothing\n"
        "    |       ^\n"
        "    = fix it\n"
    )


def test_the_caret_allows_for_tabs_and_wide_characters():
    assert shown("\t水e\u0301 x", 6).splitlines()[2] == "    | " + " " * 8 + "^"


def test_a_design_cannot_drive_the_terminal():
    assert "  1 | a\\x1b[2J\\u202eb\n" in shown("a\x1b[2J\u202eb", 1)
    assert "\x1b[1;31merror CODE\x1b[0m" in shown("a", 1, colour=True)


def test_a_huge_line_is_cut_around_the_fault():
    _, quoted, caret, _ = shown("a" * 5000 + "X" + "b" * 5000, 5001).splitlines()
    assert len(quoted) < 200
    assert quoted[caret.index("^")] == "X"


def test_json_has_the_shape_of_twf_parse():
    found = Diagnostic(Position("d.twf", 2, 3), "hint", "CODE", "Odd")
    (entry,) = json.loads(as_json([found]))["diagnostics"]
    assert entry == {
        "severity": "hint",
        "code": "CODE",
        "file": "d.twf",
        "start": {"line": 2, "column": 3},
        "message": "Odd",
        "remedy": "",
    }
