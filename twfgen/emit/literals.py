"""Values and design text as Python source: one escaper per context."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal

WIDTH = 88

_UNITS = ("days", "hours", "minutes", "seconds", "milliseconds", "microseconds")
_SIZES = {unit: timedelta(**{unit: 1}) for unit in _UNITS}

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


def in_largest_unit(value: timedelta) -> tuple[int, str]:
    # Every value is a whole number of the last unit.
    unit = next(unit for unit, size in _SIZES.items() if not value % size)
    return value // _SIZES[unit], unit


def duration(value: timedelta) -> str:
    count, unit = in_largest_unit(value)
    return f"timedelta({unit}={count})" if count else "timedelta(0)"


def constant(value: str | bytes | int | float | Decimal | timedelta | None) -> str:
    match value:
        case str():
            return string(value)
        case bytes():
            return f"b{string(value.decode())}" if value.isascii() else repr(value)
        case Decimal():
            is_whole = value.as_tuple().exponent == 0
            return f"Decimal({value if is_whole else string(str(value))})"
        case timedelta():
            return duration(value)
    return repr(value).replace("e+", "e")


def tuple_of(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"


def list_of(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def dict_of(entries: Mapping[str, object]) -> str:
    return f"{{{', '.join(f'{key}: {value}' for key, value in entries.items())}}}"


def call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(arguments)})"


def keywords(given: Mapping[str, str | None]) -> list[str]:
    """Keyword arguments, for those that have a value."""
    return [f"{key}={value}" for key, value in given.items() if value]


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
    later = rest.split("\n")
    if all(line.startswith(" ") for line in later if line):
        # Black would strip the indentation that every later line shares.
        later = textwrap.dedent(rest).split("\n")
    rest = "\n".join([line and indent + line for line in later])
    return f'{opening}{first}\n{rest}\n{indent}"""'
