import re
import textwrap

import pytest

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.emit.python.names import Names
from twfgen.emit.tests import modules
from twfgen.ir.lowering.system import lower
from twfgen.settings import Settings

ACTIVITIES = "".join(
    f"\nactivity {name}(n: int) -> (int):\n    work on n\n" for name in "ABC"
)


@pytest.fixture
def explored(tmp_path, monkeypatch):
    """Gives the lines of each test of workflow W by name, and what is not reached."""
    monkeypatch.chdir(tmp_path)

    def explore(design):
        path = tmp_path / "d.twf"
        path.write_text(textwrap.dedent(design).lstrip("\n") + ACTIVITIES)
        diagnostics = Diagnostics()
        program = analyse([path.relative_to(tmp_path)], Settings(), diagnostics)
        assert not diagnostics.has_errors, diagnostics.in_order()
        files, left_out = modules.test_files(Names(lower(program), Settings()))
        module = files.get("tests/generated/test_w.py")
        parts = re.split(r"\ndef (\w+)\(temporal\):\n", module.text if module else "")
        bodies = (textwrap.dedent(body).strip().split("\n") for body in parts[2::2])
        return dict(zip(parts[1::2], bodies, strict=True)), left_out

    return explore
