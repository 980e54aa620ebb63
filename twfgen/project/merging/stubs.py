"""What the user has yet to fill in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_UNFILLED = re.compile(rb"\n[ \t]*raise unfilled\(\s*[\"']([^\"'\n]*)")


class Stub(NamedTuple):
    name: str
    path: str
    line: int


def stubs_in(path: str, content: bytes | None) -> Iterator[Stub]:
    line, counted = 1, 0
    for found in _UNFILLED.finditer(content or b""):
        line += found.string.count(b"\n", counted, found.start() + 1)
        counted = found.start() + 1
        yield Stub(found[1].decode(errors="replace"), path, line)
