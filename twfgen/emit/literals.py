"""Values and design text as Python source: one escaper per context."""

import re
import textwrap
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal

WIDTH = 88

_UNITS = (
    ("days", timedelta(days=1)),
    ("hours", timedelta(hours=1)),
    ("minutes", timedelta(minutes=1)),
    ("seconds", timedelta(seconds=1)),
    ("milliseconds", timedelta(milliseconds=1)),
    ("microseconds", timedelta(microseconds=1)),
)

# What Python, mypy, ruff, black and coverage would take as an instruction.
_PRAGMA = re.compile(
    r"(^|#)([\s#]*)(type|mypy|ruff|flake8|pyright|isort|fmt|yapf|pragma|noqa)(?=\s*:|$)",
    re.IGNORECASE,
)


def string(text: str) -> str:
    """A literal, in the quotes that black prefers."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    quote = "'" if text.count('"') > text.count("'") else '"'
    escaped = "".join(repr(letter)[1:-1] for letter in text)
    return quote + escaped.replace(quote, "\\" + quote) + quote


def duration(value: timedelta) -> str:
    if not value:
        return "timedelta(0)"
    unit, size = next((unit, size) for unit, size in _UNITS if not value % size)
    return f"timedelta({unit}={value // size})"


def number(value: float | None) -> str:
    return repr(value).replace("e+", "e")


def literal(value: str | bool | int | float | timedelta | None) -> str:
    if isinstance(value, str):
        return string(value)
    return duration(value) if isinstance(value, timedelta) else number(value)


def constant(value: str | bytes | int | float | Decimal | timedelta | None) -> str:
    if isinstance(value, Decimal):
        is_whole = value.as_tuple().exponent == 0
        return f"Decimal({value if is_whole else string(str(value))})"
    return f"b{string(value.decode())}" if isinstance(value, bytes) else literal(value)


def tuple_of(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"


def printable(text: str) -> str:
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " for c in text.expandtabs(4))
    return text.rstrip()


def comment(text: str) -> str:
    """One line of comment that no tool acts on."""
    return ("# " + _PRAGMA.sub(r"\1\2`\3`", printable(text))).rstrip()


def docstring(lines: Iterable[str], indent: str = "") -> str:
    """An indented docstring, without a final newline. `lines` holds some text."""
    text = "\n".join(map(printable, lines)).strip()
    text = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    first, _, rest = text.partition("\n")
    opening = f'{indent}""" ' if text.startswith('"') else f'{indent}"""'
    if not rest:
        # Black pads an ending that would run into the closing quotes.
        if text.endswith('"'):
            text += " "
        return f'{opening}{text}"""'
    rest = textwrap.indent(rest, indent)
    if all(line.startswith(" ") for line in text.split("\n")[1:] if line):
        # Black would strip the indentation that every later line shares.
        rest = textwrap.indent(textwrap.dedent(rest), indent)
    return f'{opening}{first}\n{rest}\n{indent}"""'
