"""Diagnostics as text for people, and as JSON for tools."""

import json
import unicodedata
from collections.abc import Mapping, Sequence

from twfgen.diagnostics import Diagnostic

_COLOURS = {"error": "1;31", "warning": "1;33", "hint": "1;36"}
_QUOTED_CHARACTERS = 160
_MESSAGE_CHARACTERS = 1000
_TAB = " " * 4


Traces = Mapping[Diagnostic, Sequence[str]]
"""For a finding of `verify`, the events that lead to it."""
_NO_TRACES: Traces = {}


def render(
    diagnostics: Sequence[Diagnostic],
    sources: Mapping[str, list[str]],
    colour: bool,
    traces: Traces = _NO_TRACES,
) -> str:
    """A few lines for each diagnostic, every one ending in a newline."""

    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    lines = []
    for each in diagnostics:
        at, severity, code, message, remedy = each
        style = _COLOURS[severity]
        where = paint("1", _printable(f"{at}:"))
        lines.append(f"{where} {paint(style, f'{severity} {code}')}: {_short(message)}")
        source = sources.get(at.file, [])
        margin = " " * len(f"  {at.line}")
        if 0 < at.line <= len(source) and source[at.line - 1].strip():
            quoted, offset = _excerpt(source[at.line - 1].rstrip(), at.column - 1)
            lines.append(f"{paint('2', f'  {at.line} |')} {quoted}")
            lines.append(
                f"{paint('2', f'{margin} |')} {' ' * offset}{paint(style, '^')}"
            )
        for number, event in enumerate(traces.get(each, ()), 1):
            lines.append(f"{paint('2', f'{number:{len(margin)}}.')} {_short(event)}")
        if remedy:
            first, *rest = map(_short, remedy.split("\n"))
            lines.append(f"{margin} {paint('2', '=')} {first}")
            lines += (f"{margin}   {each}" for each in rest)
    return "".join(f"{line}\n" for line in lines)


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    return json.dumps({"diagnostics": as_entries(diagnostics)}, indent=2)


def as_entries(
    diagnostics: Sequence[Diagnostic], traces: Traces = _NO_TRACES
) -> list[dict[str, object]]:
    """The shape that `twf parse` prints, with the remedy and any trace besides."""
    return [
        {
            "severity": each.severity,
            "code": each.code,
            "file": each.at.file,
            "start": {"line": each.at.line, "column": each.at.column},
            "message": each.message,
            "remedy": each.remedy,
            **({"trace": traces[each]} if each in traces else {}),
        }
        for each in diagnostics
    ]


def _excerpt(line: str, index: int) -> tuple[str, int]:
    """The part of a line around `index`, and the terminal cells that come before it."""
    start = 0
    if len(line) > _QUOTED_CHARACTERS:
        start = max(0, index - _QUOTED_CHARACTERS // 2)
    end = start + _QUOTED_CHARACTERS
    before = ("..." if start else "") + _printable(line[start:index])
    after = _printable(line[index:end]) + ("..." if end < len(line) else "")
    return before + after, sum(map(_cells, before))


def _short(text: str) -> str:
    if len(text) > _MESSAGE_CHARACTERS:
        half = _MESSAGE_CHARACTERS // 2
        text = f"{text[:half]} ... {text[-half:]}"
    return _printable(text)


def _printable(text: str) -> str:
    """Spells out what would move the cursor, reorder the line or not show at all."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in text.replace("\t", _TAB)
    )


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
