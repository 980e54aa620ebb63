"""The manual's designs work, and the output beside each is real.

`make golden` refreshes that output.
"""

import ast
import re
import subprocess

import pytest
from harness import Project
from manual import BLOCK, PAGES, ROOT, is_output, text_of

DEFINITION = re.compile(r"^(@|class |def |async def |\w+: TypeAlias)", re.MULTILINE)
# The tutorial's test follows its design through each step.
WITH_DESIGNS = [e for e in PAGES if "```twf" in text_of(e) and "tutorial" not in e]


def session(folder, design, shown):
    command = shown.partition("\n")[0]
    (folder / command.split()[-1]).write_text(design)
    done = subprocess.run(
        command.split()[1:],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return f"{command}\n{done.stdout}"


def diagram(project):
    [page] = set(project.root.glob("docs/*.md")) - {project.root / "docs/topology.md"}
    return re.search(r"```mermaid\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1]


def python(project, shown):
    """A module without its imports; of a file of tests, the one that is shown."""
    heading, first, *_ = shown.split("\n")
    path = heading.removeprefix("# ")
    if not path.startswith("tests/"):
        code = (project.source / path).read_text("utf-8")
        return f"{heading}\n{code[DEFINITION.search(code).start():]}"
    code = (project.root / path).read_text("utf-8")
    tests = (ast.get_source_segment(code, each) for each in ast.parse(code).body)
    [test] = (each for each in tests if each.startswith(first))
    return f"{heading}\n{test}\n"


def examples_on(page):
    """Each design, with the blocks of output that follow it."""
    examples = []
    for block in BLOCK.finditer(text_of(page)):
        if block[1] == "twf":
            examples.append((block[2], []))
        elif is_output(*block.groups()):
            examples[-1][1].append(block)
    return examples


@pytest.mark.parametrize("page", WITH_DESIGNS)
def test_each_design_works_and_its_output_is_real(page, tmp_path, pytestconfig):
    is_refreshing = pytestconfig.getoption("--update-golden")
    real = {}
    for number, (design, shown) in enumerate(examples_on(page)):
        project = Project(tmp_path / f"example{number}")
        project.folder.mkdir()
        # A session shows what is wrong with its design.
        if all(each[1] != "console" for each in shown):
            assert {e.code for e in project.scaffold(design).diagnostics} <= {"HOLE"}
            if not is_refreshing:
                project.assert_its_tests_pass()
        for block in shown:
            match block[1]:
                case "console":
                    text = session(project.folder, design, block[2])
                case "mermaid":
                    text = diagram(project)
                case _:
                    text = python(project, block[2])
            real[block.start()] = f"```{block[1]}\n{text}```\n"
    fresh = BLOCK.sub(lambda block: real.get(block.start(), block[0]), text_of(page))
    if is_refreshing:
        (ROOT / page).write_text(fresh, encoding="utf-8")
    else:
        assert text_of(page) == fresh, "run `make golden`"
