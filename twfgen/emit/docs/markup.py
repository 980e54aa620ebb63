"""Design text as Markdown and Mermaid: one escaper per context."""

import re
from collections.abc import Iterable, Sequence

_MARKDOWN = re.compile(r"[\\`*_\[\]<>&|~#$!{}@]|:(?=\S)|^[-+=]|(?<=\d)[.)](?=\s|$)")
_BACKTICKS = re.compile(r"`+")
# Mermaid reads Markdown, HTML, icons and maths inside a quoted label, and takes any
# line with "direction LR" in it for that command.
_MERMAID = re.compile(
    r"[^A-Za-z0-9 .,(){}=/?'→←…─+-]|^[-+=]|^\d(?=\d*[.)])|(?<=direction) "
)
_LONGEST_LABEL = 70


def one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text.strip()


def prose(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def prose_in_a_cell(text: str) -> str:
    """The table escapes bars itself."""
    return prose(text).replace(r"\|", "|")


def code(text: str) -> str:
    text = one_line(text)
    if "`" not in text:
        return f"`{text}`" if text else ""
    fence = max(_BACKTICKS.findall(text), key=len) + "`"
    return f"{fence} {text} {fence}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are Markdown already. A column that is empty throughout is left out."""
    listed = list(dict.fromkeys(map(tuple, rows)))
    whole = zip(heading, ["---"] * len(heading), *listed, strict=False)
    columns = [column for column in whole if any(column[2:])]
    return "\n".join([_row(cells) for cells in zip(*columns, strict=True)])


def _row(cells: Sequence[str]) -> str:
    """A bar ends a cell even inside code."""
    escaped = [each.replace("|", r"\|") for each in cells]
    return f"| {' | '.join(escaped)} |"


def label(*lines: str) -> str:
    """A quoted Mermaid label, with each line cut to a length that can be drawn."""
    return f'"{"<br>".join(map(_label_line, lines))}"'


def _label_line(text: str) -> str:
    text = one_line(text)
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return _MERMAID.sub(lambda found: f"#{ord(found[0])};", text) or "#32;"
