"""Splits the outline of a statement into the rows that black's stable style gives it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twfgen.emit import outline
from twfgen.emit.literals import WIDTH
from twfgen.emit.outline import CLOSE, CLOSERS, COMMA, DOT, OPEN, OPENERS, WIDE

_MAGIC_COMMA = re.compile(rf",[)\]}}{CLOSE}]")
_EQUALS = re.compile(r"(?<![-+*/%|&^:=!<>])=(?!=)")
_ATOM = re.compile(rf'[a-z]{{0,2}}"[_{WIDE}]*"|\w+|\d[\w.]*')


class Row(NamedTuple):
    depth: int
    text: str

    def fits(self, spare: int = 0) -> bool:
        text = self.text
        room = WIDTH - spare - 4 * self.depth
        return len(text) <= room or len(text) - _marks(text) <= room


class _Stuck(Exception):
    """This way of splitting does not apply."""


def split(row: Row) -> list[Row]:
    if outline.is_definition(row.text) and not _is_settled(row):
        return _split_definition(row)
    return _split_at_brackets(row)


def _marks(text: str) -> int:
    return text.count(OPEN) + text.count(CLOSE)


def _length(text: str) -> int:
    """Some of black's rules count characters, and not the cells that they fill."""
    return len(text) - _marks(text) - text.count(WIDE)


def _is_settled(row: Row) -> bool:
    return row.fits() and not _MAGIC_COMMA.search(row.text)


def _split_definition(row: Row) -> list[Row]:
    groups = outline.groups(row.text)
    if _MAGIC_COMMA.search(row.text, groups[0][1]):
        raise outline.Unusual
    for start, end in groups:
        if end > start + 1:
            body = row.text[start + 1 : end]
            alone = "," not in outline.flat(body) + body.partition("=")[2]
            shown = Row(row.depth, _shown(row.text, start, end))
            return _opened(
                shown, start, end, add_comma=alone and row.text[start] == "("
            )
    return [row]


def _opened(row: Row, start: int, end: int, add_comma: bool = False) -> list[Row]:
    """The rows of a text that is split inside one pair of brackets."""
    depth, text = row
    body = text[start + 1 : end]
    if (add_comma or text.startswith("from ")) and not body.endswith(","):
        body += ","
    one_to_a_row = body.endswith(",") or not outline.is_trailer(text, start)
    head, tail = Row(depth, text[: start + 1]), Row(depth, text[end:])
    return [
        *_split_at_brackets(head),
        *_split_body(Row(depth + 1, body), one_to_a_row),
        *([tail] if tail.fits() else _split_at_brackets(tail)),
    ]


def _shown(text: str, start: int, end: int) -> str:
    if text[start] != OPEN:
        return text
    return f"{text[:start]}({text[start + 1 : end]}){text[end + 1 :]}"


def _split_body(row: Row, one_to_a_row: bool = False) -> list[Row]:
    """Inside brackets, operators and commas come before further brackets."""
    settled = _is_settled(row)
    if settled and not (one_to_a_row and "," in row.text):
        return [row]
    depth, text = row
    priority, cuts = outline.loosest(text)
    if settled and priority != COMMA:
        return [row]
    if not cuts or (priority == DOT and len(cuts) == 1):
        return _split_at_brackets(row)
    if priority == COMMA and not text.endswith(","):
        text += ","
    rows = []
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        rows += _split_body(Row(depth, text[start:end].strip(" ")))
    return rows


def _split_at_brackets(row: Row) -> list[Row]:
    if _is_settled(row):
        return [row]
    search = _Search(row, force_optional=False)
    try:
        start, end = search.best()
    except _Stuck:
        return [search.row]
    rows = _opened(search.row, start, end)
    if rows[0].fits() or OPEN not in row.text or search.row != row:
        return rows
    # The first row is still too long, so see whether parentheses cure that.
    search = _Search(row, force_optional=True)
    try:
        start, end = search.best()
    except _Stuck:
        return [row]
    other = _opened(search.row, start, end)
    return other if all(each.fits() for each in other) else rows


class _Search:
    """Looks from the right for the pair of brackets to open."""

    def __init__(self, row: Row, force_optional: bool) -> None:
        self.row = row
        """Optional parentheses stay once tried, even if other brackets are opened."""
        self._force_optional = force_optional
        self._pairs = outline.pairs(row.text)

    def best(self) -> tuple[int, int]:
        for skipped in self._trailers_to_skip():
            if skipped and self._opens_past_the_margin(skipped):
                continue
            start, end = self._choose(skipped)
            if self._head(start).fits():
                return start, end
        return self._choose(frozenset())

    def _head(self, start: int) -> Row:
        return Row(self.row.depth, self.row.text[: start + 1])

    def _opens_past_the_margin(self, skipped: frozenset[int]) -> bool:
        depth, text = self.row
        start = next(
            (s for e, s in reversed(self._pairs.items()) if e not in skipped), 0
        )
        return (
            text[start] != OPEN and 4 * depth + _length(text[:start].rstrip()) > WIDTH
        )

    def _trailers_to_skip(self) -> Iterator[frozenset[int]]:
        """Ever more of the last brackets, while they would fit on the closing row."""
        if not _MAGIC_COMMA.search(self.row.text):
            yield frozenset()
        depth, text = self.row
        skipped: set[int] = set()
        passed: set[int] = set()
        inside = len(text)
        for end, start in reversed(self._pairs.items()):
            if 4 * depth + _length(text[end:]) > WIDTH:
                return
            if end > inside or end == start + 1:
                passed.add(end)
            else:
                if inside < len(text):
                    skipped |= passed
                    passed = set()
                    yield frozenset(skipped)
                if text[end] != CLOSE:
                    passed.add(end)
                    inside = start
            if text[end - 1] == ",":
                return

    def _last(self, skipped: frozenset[int]) -> tuple[int, int]:
        text = self.row.text
        for end in range(len(text) - 1, 0, -1):
            if text[end] in CLOSERS and end not in skipped:
                if end not in self._pairs:
                    break
                if self._pairs[end] + 1 < end:
                    return self._pairs[end], end
        raise _Stuck

    def _choose(self, skipped: frozenset[int]) -> tuple[int, int]:
        start, end = self._last(skipped)
        depth, text = self.row
        if text[start] != OPEN:
            return start, end
        body = Row(depth + 1, text[start + 1 : end])
        optional = not (self._force_optional or text.startswith("from "))
        if optional and _splits_well_bare(body, text):
            try:
                if self._prefers(self._last(skipped | {end})[0], start):
                    return self._choose(skipped | {end})
            except _Stuck:
                hopeless = _ATOM.fullmatch(body.text) and not body.fits()
                if hopeless and len(_EQUALS.findall(text)) < 2:
                    raise
        self.row = Row(depth, _shown(self.row.text, start, end))
        return start, end

    def _prefers(self, other: int, optional: int) -> bool:
        """Whether to open another bracket, and not the parentheses after an `=`."""
        head, other_head = self._head(optional), self._head(other)
        if (
            not head.text.endswith(f" = {OPEN}")
            or not any(bracket in head.text[:-1] for bracket in OPENERS)
            or not head.fits(spare=1)
            or _MAGIC_COMMA.search(head.text)
        ):
            return True
        signs = [match.end() for match in _EQUALS.finditer(other_head.text)]
        if len(_EQUALS.findall(head.text)) > max(1, len(signs)):
            return False
        after = other_head.text[signs[-1] if signs else 0 :]
        return any(bracket in after for bracket in CLOSERS) or (
            bool(signs) and other_head.fits()
        )


def _splits_well_bare(body: Row, statement: str) -> bool:
    """Whether an expression's own brackets can do the work of optional parentheses."""
    depth, text = body
    priority, cuts = outline.loosest(text)
    if len(cuts) > 1:
        return False
    if priority == COMMA and statement.startswith(("with ", "async with ")):
        return False
    if priority <= DOT:
        return True
    groups = outline.groups(text)
    if not groups:
        return False
    if groups[0][0] == 0 and groups[0][1] > 1:
        rest = text[groups[0][1] :]
        reach = min(
            (i + 1 for i, c in enumerate(rest) if c in OPENERS), default=len(rest)
        )
        if 4 * depth + _length(rest[:reach]) <= WIDTH:
            return True
    start, end = groups[-1]
    subscript = text[start] == "[" and outline.is_trailer(text, start)
    if end < len(text) - 1 or end == start + 1 or subscript:
        return False
    return len(groups) > 1 or 4 * depth + _length(text[: start + 1]) <= WIDTH
