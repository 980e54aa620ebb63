"""A design with declared types, and edits of it, for the tests of versions."""

from pathlib import Path

HIRE = (Path(__file__).parents[1] / "designs" / "hire.twf").read_text()
ID = "0b7e3a52-91c4-4d68-8f2a-5c1d9e7b3a40"
BOOKING = {"id": ID, "tool": {"serial": "D-7", "weight": 1.5, "tags": ["a", "b", "c"]}}


def edited(*pairs, design=HIRE):
    """Each old text, and then what replaces it."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in design
        design = design.replace(old, new, 1)
    return design


def above_the_call(line):
    return "# Before.", line


def after_the_call(*lines):
    return "# After.", "\n    ".join(lines)


CHECKED = "# Checks.", "if (days > 3):\n            raise TooLong{days}"
SERIAL = "    update Extend", "    # twfgen: serial\n    update Extend"
CONFIGURED = "Reserve(hire.tool.serial)", "Reserve(depot)"
STAGED = after_the_call('upsert_search_attributes({Stage: "out"})')
NOTED = after_the_call('upsert_memo({note: "out"})')
