"""Formatting never changes a fingerprint, and an edit always does."""

import subprocess
import sys
from pathlib import Path

import black
import pytest
from scratch_project import ScratchProject

from twfgen.project.disk import fingerprint
from twfgen.project.merging.python_file import PythonFile

SAMPLES = Path(__file__).parents[2] / "samples"
STYLES = {
    "narrow": ["--line-length=50"],
    "wide": ["--line-length=200", "--config=format.skip-magic-trailing-comma=true"],
    "tabs and single quotes": [
        "--config=format.indent-style='tab'",
        "--config=format.quote-style='single'",
        "--config=format.line-ending='cr-lf'",
    ],
    "two spaces": ["--config=indent-width=2"],
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("sample", ["payment", "tickets", "library"])
def test_a_reformatted_project_is_up_to_date(tmp_path, sample, style):
    project = ScratchProject(tmp_path)
    project.design = SAMPLES / sample
    project.generate()
    before = project.files()
    command = [sys.executable, "-m", "ruff", "format", "--no-cache", *STYLES[style]]
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)
    assert project.files() != before
    result = project.scaffold(check=True)
    assert result.ok, (result.diagnostics, result.diff())
    assert result.kept == []


CODE = """\
from a import b, c
import d


async def total(items: list[int], *, scale=(1, 2)) -> dict[str, int] | None:
    \"\"\"Adds up.

    Twice.
    \"\"\"
    if items and (len(items) > 2 or scale) and not await d.is_quite_ready(items):
        first, second = (items[0] + items[1]) * 2, b(c(items), "it's a, (b)")  # why
        assert first == second, "the first and the second must be the same thing"
        d.log(first)
    return {"sum": first if first > second else second, "pair": b((first, second))}
"""


@pytest.mark.parametrize("width", [20, 40, 60, 200])
def test_line_length_is_no_edit(width):
    formatted = black.format_str(CODE, mode=black.Mode(line_length=width))
    assert fingerprint.of_python(formatted) == fingerprint.of_python(CODE)


def test_the_order_of_imports_is_no_edit():
    moved = CODE.replace("from a import b, c\nimport d", "import d\nfrom a import c, b")
    assert fingerprint.of_python(moved) == fingerprint.of_python(CODE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        d.log", "    d.log"),
        ("(len(items) > 2 or scale)", "len(items) > 2 or scale"),
        ("(items[0] + items[1]) * 2", "items[0] + items[1] * 2"),
        ("b((first, second))", "b(first, second)"),
        ('c(items), "it\'s a, (b)")', 'c(items, "it\'s a, (b)"))'),
        ("it's a", "its a"),
        ("it's a", "it's  a"),
        ("a, (b)", "a (b)"),
        ('"sum"', "sum"),
        ("d.log(first)", "d.log((first,))"),
        ("# why", "# because"),
        ("  # why", ""),
        ("Twice.", "Once."),
        ("import b, c", "import b"),
    ],
)
def test_every_other_change_is_an_edit(old, new):
    assert old in CODE
    assert fingerprint.of_python(CODE.replace(old, new)) != fingerprint.of_python(CODE)


@pytest.mark.parametrize(
    "text", ["#", "", "it's #1", 'a " #', "\\", "\\'\" #", "two\n# lines", "''' #"]
)
def test_a_comment_is_told_from_a_string_that_looks_like_one(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    spellings = [repr(text), f'"""{escaped}"""']
    bare, commented = (
        {fingerprint.of_python(f"x = {each}{end}\n") for each in spellings}
        for end in ("", '  # it\'s "mine"')
    )
    assert len(bare) == len(commented) == 1 and bare != commented


def test_aligning_a_markdown_table_is_no_edit():
    plain, aligned = "| a | b |\n|---|---|\n", "| a    | b |\n| ---- | - |\n"
    assert fingerprint.of_file("x.md", plain) == fingerprint.of_file("x.md", aligned)
    assert fingerprint.of_file("x.md", plain) != fingerprint.of_file(
        "x.md", plain + "c"
    )


CLASS = """\
class Cup(Record):
    # In litres.
    size: int = 1
    \"\"\"How much.\"\"\"

    def fill(self):
        del self.a, self.b
"""


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("del self.a, self.b", "del (self.a, self.b)", set()),
        ("    ", "\t", set()),
        ("\n", "\r\n", set()),
        ("(Record):", "(Record):  # Mine.", {"Cup"}),
        ("(Record):", '(Record):\n    "Mine."', {"Cup"}),
        ("litres", "pints", {"Cup.size"}),
        ("How much", "How little", {"Cup.size"}),
        ("= 1", "= 1; print()", {"Cup.size"}),
        ("size: int", "print(); size: int", {"Cup.size"}),
        ("self.b\n", "self.b\n        # Mine.\n", {"Cup.fill"}),
    ],
)
def test_an_edit_changes_only_the_definition_on_whose_lines_it_is(old, new, changed):
    before, after = (
        {each.key: file.fingerprint(each) for each in file.all_definitions()}
        for file in map(PythonFile, (CLASS, CLASS.replace(old, new)))
    )
    assert {key for key in before if before[key] != after[key]} == changed


def test_a_member_on_the_line_of_its_class_is_not_as_generated():
    files = map(PythonFile, ("class A:\n    x = 1\n", "class A: x = 1\n"))
    apart, joined = ({f.fingerprint(x) for x in f.all_definitions()} for f in files)
    assert apart.isdisjoint(joined)
