"""The shape of a name with holes: its fixed text, whatever the holes are called."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

T = TypeVar("T")

Shape = tuple[str, ...]
"""The text around the holes: "bus-{town}" is ("bus-", "")."""

ANY_NAME: Shape = ("", "")
PARAMETER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


def family_shape(name: str) -> Shape:
    """The shape of a deployment's name, whose holes are `{param}`."""
    return tuple(PARAMETER.split(name)[::2])


def template_shape(parts: Iterable[object]) -> Shape:
    """The shape of a template: a str is text, and any other part is a hole."""
    texts = [""]
    for part in parts:
        if isinstance(part, str):
            texts[-1] += part
        else:
            texts.append("")
    return tuple(texts)


def overlaps(items: Sequence[tuple[Shape, T]]) -> Iterator[tuple[T, T]]:
    """Each item that can spell the same name as another, with one such other."""
    open_prefixes: list[tuple[Shape, T]] = []
    for shape, item in sorted(items, key=lambda entry: entry[0][0]):
        while open_prefixes and not shape[0].startswith(open_prefixes[-1][0][0]):
            open_prefixes.pop()
        for other_shape, other in open_prefixes:
            if _can_collide(shape, other_shape):
                yield item, other
                break
        open_prefixes.append((shape, item))


def _can_collide(one: Shape, other: Shape) -> bool:
    """For shapes where the first text of one starts with that of the other."""
    one, other = sorted((one, other), key=len)
    if len(one) == 1:
        return fnmatchcase(one[0], "?*".join(map(glob.escape, other)))
    return one[-1].endswith(other[-1]) or other[-1].endswith(one[-1])
