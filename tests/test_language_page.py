"""docs/language.md shows the Python that its designs really become.

`make golden` refreshes it.
"""

import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "language.md"
EXAMPLE = re.compile(r"```twf\n(.*?)```\n|```python\n# (\S+\.py)\n.*?```\n", re.DOTALL)
DEFINITION = re.compile(r"^(@|class |def |async def |\w+: TypeAlias)", re.MULTILINE)


def test_each_example_is_the_real_output(project, pytestconfig):
    def refresh(found):
        design, name = found.groups()
        if design:
            project.root = project.folder / f"example{found.start()}"
            project.scaffold(design)
            return found[0]
        code = (project.root / "src" / project.package / name).read_text()
        code = textwrap.dedent(code[DEFINITION.search(code).start() :])
        return f"```python\n# {name}\n{code}```\n"

    page = PAGE.read_text(encoding="utf-8")
    fresh = EXAMPLE.sub(refresh, page)
    if pytestconfig.getoption("--update-golden"):
        PAGE.write_text(fresh, encoding="utf-8")
    else:
        assert page == fresh, "run `make golden`"
