"""docs/reference.md is what the tables say."""

import runpy

from manual import ROOT, text_of


def test_the_reference_has_not_drifted():
    reference = runpy.run_path(str(ROOT / "tools/reference.py"))["reference"]
    assert text_of("docs/reference.md") == reference(), "run `make golden`"
