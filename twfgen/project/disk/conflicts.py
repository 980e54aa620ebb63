"""Text that a version control system has left with conflict markers in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CONFLICT = re.compile(
    r"^<{7,}(?: [^\n]*)?\r?\n(.*?)"
    r"(?:^\|{7,}(?: [^\n]*)?\r?\n.*?)?"
    r"^={7,}\r?\n(.*?)"
    r"^>{7,}(?: [^\n]*)?(?:\r?\n|\Z)",
    re.DOTALL | re.MULTILINE,
)


class Sides(NamedTuple):
    """The whole text, with every conflict decided for one branch or for the other."""

    ours: str
    theirs: str


def sides_of(text: str) -> Sides | None:
    """None if the text has no conflict."""
    if first_conflict(text) is None:
        return None
    return Sides(_CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text))


def first_conflict(text: str) -> int | None:
    """The number of the line on which it starts."""
    found = "<<<<<<<" in text and _CONFLICT.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def disputed_lines(text: str) -> Iterator[str]:
    """Those that only one side of a conflict has."""
    for ours, theirs in _CONFLICT.findall(text):
        yield from set(ours.splitlines()) ^ set(theirs.splitlines())
