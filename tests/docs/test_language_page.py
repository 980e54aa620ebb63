"""The docs show the Python that their designs really become.

`make golden` refreshes them.
"""

import re
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"```twf\n(.*?)```\n|```python\n# (\S+\.py)\n.*?```\n", re.DOTALL)
DEFINITION = re.compile(r"^(@|class |def |async def |\w+: TypeAlias)", re.MULTILINE)


@pytest.mark.parametrize("path", ["README.md", "docs/language.md"])
def test_each_example_is_the_real_output(path, project, pytestconfig):
    def refresh(found):
        design, name = found.groups()
        if design:
            project.root = project.folder / f"example{found.start()}"
            project.scaffold(design)
            return found[0]
        code = (project.root / "src" / project.package / name).read_text()
        code = textwrap.dedent(code[DEFINITION.search(code).start() :])
        return f"```python\n# {name}\n{code}```\n"

    page = (ROOT / path).read_text(encoding="utf-8")
    fresh = EXAMPLE.sub(refresh, page)
    if pytestconfig.getoption("--update-golden"):
        (ROOT / path).write_text(fresh, encoding="utf-8")
    else:
        assert page == fresh, "run `make golden`"
