"""The short examples within the manual's sentences and tables are real."""

import re
import shlex

import click
import pytest
from manual import PAGES, ROOT, prose_of, sections, text_of

from twfgen import api, cli
from twfgen.codes.table import codes

WRITTEN = [page for page in PAGES if page != "docs/reference.md"]
NOT_OURS = {"TEMPORAL", "RANDOM", "AUTO"}
"""The first words of environment variables, and of the SDK's names."""


def phrases(pattern):
    found = (re.findall("`(.*?)`", prose_of(page)) for page in WRITTEN)
    return sorted({e for each in found for e in each if re.fullmatch(pattern, e)})


def first_cells(page, section):
    """The phrases in the first column of a section's table."""
    cells = re.findall(r"^\| (`.*?`) \| ", sections(page)[section], re.MULTILINE)
    return [
        e.replace("\\|", "|") for cell in cells for e in re.findall("`(.*?)`", cell)
    ]


def faults_of(design, folder):
    (folder / "design.twf").write_text(design)
    return [each.message for each in api.check(folder / "design.twf").diagnostics]


@pytest.mark.parametrize("phrase", phrases("twfgen .*"))
def test_each_command_has_the_options_that_it_is_given(phrase):
    _, name, *words = shlex.split(phrase)
    command = cli.main.commands[name]
    known = {
        flag for e in command.get_params(click.Context(command)) for flag in e.opts
    }
    assert {word for word in words if word.startswith("-")} <= known


@pytest.mark.parametrize("phrase", phrases("make .*"))
def test_each_target_is_in_a_makefile(phrase):
    makefiles = text_of("Makefile") + text_of("twfgen/templates/Makefile.j2")
    assert f"\n{phrase.split()[1]}:" in makefiles


def test_each_name_in_capitals_is_a_code_or_is_in_the_source():
    names = {each.split()[-1] for each in phrases("(allow )?[A-Z]+_[A-Z_]+")}
    assert names & codes().keys()
    paths = [*ROOT.glob("twfgen/**/*.py"), *ROOT.glob("twfgen/**/*.j2")]
    source = set(re.findall(r"\w+", "".join(e.read_text("utf-8") for e in paths)))
    unknown = names - codes().keys() - source
    assert {each for each in unknown if each.split("_")[0] not in NOT_OURS} == set()


def test_the_changelog_names_only_codes_that_exist():
    named = re.findall(
        r"`(?:allow )?(?!TEMPORAL)([A-Z]+_[A-Z_]+)`", text_of("CHANGELOG.md")
    )
    assert named and set(named) - codes().keys() == set()


def test_each_type_can_be_declared(tmp_path):
    types = first_cells("docs/types.md", "On the wire")
    assert len(types) > 20
    fields = (f"    field{n}: {re.sub('[TV]', 'int', e)}" for n, e in enumerate(types))
    design = "\n".join(["record All:", *fields, "workflow Take(all: All):", "    pass"])
    assert faults_of(f"{design}\n", tmp_path) == []


def test_each_form_of_expression_is_understood(tmp_path):
    forms = first_cells("docs/types.md", "Expressions")
    assert len(forms) > 10
    given = "text: string, xs: []int, x: any, order: Order, a: int, n: int"
    lines = (f"    {e}" if " = " in e else f"    log({e})" for e in forms)
    design = "\n".join([f"workflow Try({given}, due: date, start: date):", *lines])
    assert faults_of(f"{design}\n", tmp_path) == []
