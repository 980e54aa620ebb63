"""What `twfgen types` prints, and that a design takes it as it stands."""

import shutil
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from harness import with_activities

from twfgen import api
from twfgen.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def printed(tmp_path):
    def run(text, *activities):
        design = tmp_path / "design.twf"
        design.write_text(with_activities(text, *activities))
        return written_beside(design, design.with_suffix(".types"))

    return run


def written_beside(design, path):
    result = api.types(design)
    assert result.ok, result.diagnostics
    with path.open("a") as file:
        file.write(result.text)
    again = api.types(design)
    assert (again.ok, again.text) == (True, ""), again.diagnostics
    return result.text


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("y = x.a + 1", "a: number"),
        ("y = x.a == null", "a: any?"),
        ("y = x.a ?? 'none'", "a: string?"),
        ("y = x.a?.b", "a: InputA?"),
        ("y = x.a\nif (y != null):\n    activity Text(y)", "a: string?"),
        ("if (x.a):\n    activity Text(x.a)", "a: string?"),
        ("y = not x.a", "a: truthy?"),
        ("y = x.a == false", "a: bool?"),
        ("if (x.a):\n    y = [e + 1 for e in x.a]", "a: []number"),
        ("y = x.a == null or len(x.a.keys()) > 1", "a: map[string, any]?"),
        ("y = Input{a: 'x'}\nz = Input{b: 'x'}", "a: string?"),
        ("y = Input{a: 'x'}\nz = Input{a: null}", "a: string?"),
        ("y = Input{a: x.b + 'x', b: 'x'}", "a: string"),
        ("if (x.b):\n    activity Text(x.b)\ny = Out{a: x.b}", "a: string?"),
        ("m = {k: 1}\ny = Out{a: m['z']}", "a: int?"),
        ("# twfgen: catch problem\nactivity Count() -> n\ny = Out{a: n}", "a: int?"),
        ("activity Count() -> x.a", "a: number?"),
        ("x.a += 1", "a: number"),
        ("activity Again(x.a)", "a: Input?"),
        ("activity Count() -> n\nactivity Again(Out{b: n})\ny = x.a + 1", "a: number?"),
    ],
)
def test_a_field_is_required_unless_the_design_shows_otherwise(printed, body, field):
    text = printed(
        "workflow Job(x: Input):\n" + textwrap.indent(body, "    ") + "\n",
        *("Text(value: string)", "Count() -> (int)", "Again(x: Input)"),
    )
    assert f"    {field}" in text.splitlines()


def test_what_is_declared_is_left_out(printed):
    text = """
    record Order:
        card: Card
        buyer: Buyer

    workflow Pay(order: Order):
        activity Text(order.buyer.name)
    """
    expected = "type Card = any\n\nrecord Buyer:\n    name: string\n"
    assert printed(text, "Text(value: string)") == expected


def test_a_parameter_without_a_type_gets_the_record_printed_for_it(printed):
    text = "workflow Pay(order):\n    close complete(order.total + 1)\n"
    assert printed(text) == "record PayOrder:\n    total: number\n"


@pytest.mark.parametrize(
    "design", ["tests/designs/constructs", "samples/library/design"]
)
def test_the_output_serves_a_whole_design_from_any_package(tmp_path, design):
    copy = shutil.copytree(ROOT / design, tmp_path / "design")
    written_beside(copy, max(copy.rglob("*.twf")).with_suffix(".types"))
    assert api.scaffold(copy, tmp_path / "out", package="typed", check=True).root


def test_the_command_prints_nothing_for_a_faulty_design(tmp_path):
    design = tmp_path / "design.twf"
    design.write_text("workflow Pay(card: Card):\n    pass\n")
    done = CliRunner().invoke(main, ["types", str(design)])
    assert (done.exit_code, done.stdout) == (0, "type Card = any\n")
    design.write_text("workflow Pay(card: Card):\n    activity Missing()\n")
    done = CliRunner().invoke(main, ["types", str(design)])
    assert (done.exit_code, done.stdout) == (1, "")
    assert "Missing" in done.stderr


def test_the_empty_file_that_a_redirection_makes_is_no_fault(tmp_path):
    design = tmp_path / "design.twf"
    design.write_text("workflow Pay(card: Card):\n    pass\n")
    design.with_suffix(".types").touch()
    result = api.types(design)
    assert (result.diagnostics, result.text) == ([], "type Card = any\n")
