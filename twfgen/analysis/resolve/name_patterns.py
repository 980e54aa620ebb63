"""The shape of a name with holes: its fixed text, whatever the holes are called."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from twfgen.parser import syntax as s

T = TypeVar("T")

Shape = tuple[str, ...]
"""The text around the holes: "bus-{town}" is ("bus-", "")."""

ANY_NAME: Shape = ("", "")
PARAMETER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


def family_shape(name: str) -> Shape:
    """The shape of a deployment's name, whose holes are `{param}`."""
    return tuple(PARAMETER.split(name)[::2])


def template_shape(template: s.Template) -> Shape:
    texts = [""]
    for part in template.parts:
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
    if len(one) == 1:
        return _spells(other, one[0])
    if len(other) == 1:
        return _spells(one, other[0])
    return one[-1].endswith(other[-1]) or other[-1].endswith(one[-1])


def _spells(shape: Shape, name: str) -> bool:
    if len(shape) == 1 or not name.startswith(shape[0]):
        return shape == (name,)
    end = len(shape[0])
    for text in shape[1:-1]:
        start = name.find(text, end + 1)
        if start < 0:
            return False
        end = start + len(text)
    return name[end + 1 :].endswith(shape[-1]) and len(name) > end
