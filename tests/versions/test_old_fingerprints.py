"""The hashes in a lock file of twfgen 0.1.0 still say what is twfgen's."""

import shutil
from pathlib import Path

from scratch_project import ScratchProject
from test_upgrade import ferry  # noqa: F401

# ruff: noqa: F811


def test_what_i_only_reformatted_is_still_twfgens(ferry, tmp_path):
    plain = ScratchProject(tmp_path / "plain")
    plain.design = Path(shutil.copytree(ferry.root, plain.root)) / "design"
    ferry.run("ruff", "format", "--no-cache", "--line-length=60", "src", "tests")
    reformatted, expected = ferry.generate(), plain.generate()
    assert reformatted.kept == expected.kept
    assert [e.code for e in reformatted.diagnostics] == [
        e.code for e in expected.diagnostics
    ]


def test_a_definition_that_i_never_touched_follows_the_design(ferry):
    path = ferry.design / "ferry.twf"
    path.write_text(path.read_text().replace('"ticket for "', '"pass for "'))
    ferry.replace("activities.py", '"ticket for "', "'ticket for '")
    ferry.generate()
    assert '"pass for "' in ferry.source_of("activities.py", "print_ticket")
