"""Designs that are careless, damaged or awkwardly named."""

import re
from pathlib import Path

from hypothesis import strategies as st

from randomized.generator.choices import Choices
from randomized.generator.designs import designs
from randomized.generator.vocabulary import ODD_NAMES, Dialect

_SAMPLES = sorted((Path(__file__).parents[3] / "samples").rglob("*.twf"))
_SPLINTERS = [
    *'()[]{}:,."#\\\t\n@',
    "->",
    "<-",
    "    ",
    '"""',
    "\u2028",
    "\x0c",
    "\x1b",
]
_SPLINTERS += ["await", "all", "one", "signal", "close", "else", "for", "if", "break"]
_SPLINTERS += ["options:", "id:", "0", "1h", *ODD_NAMES]
_SPLINTERS += [
    "?",
    "??",
    "?.",
    "**",
    "//",
    "=",
    "`",
    "raise",
    "record",
    "enum",
    "const",
]
_SPLINTERS += [
    "config",
    "type",
    "finally",
    "local",
    "serial",
    "external",
    "limit",
    "when",
]
_AWKWARD = [
    *("Run", "run", "Record", "Any", "list", "str", "Exception", "class", "None_", "_"),
    *("__init__", "Activities", "n", "calls", "helpers", "models", "Decimal", "need"),
    *("timedelta", "Self", "Field", "BaseModel", "Größe", "水", "A1", "a_1", "ping"),
    *("UUID", "date", "StrEnum", "constants", "value", "name", "mro", "round", "zip"),
]
"""Names that Python, the SDK or generated code also use."""
_RENAMED = "[A-Z][a-z]+|[A-Z]{4,}|opened|p|ready|width|region|paid|spare|last"


@st.composite
def bad_designs(draw):
    choose = Choices(draw)
    kind = choose.pick(["careless", "careless", "renamed", "damaged", "sample"])
    if kind == "sample":
        return _damaged(choose, choose.pick(_SAMPLES).read_text(encoding="utf-8"))
    text = draw(designs(Dialect.CARELESS))
    if kind == "renamed":
        return _renamed(choose, text)
    return _damaged(choose, text) if kind == "damaged" else text


def _damaged(choose, text):
    """With a few lines, words or characters dropped, repeated or replaced."""
    for _ in range(choose.pick([1, 2, 3])):
        pattern = choose.pick([r".*\n|.+", r"\w+|\W", r"\w+|\W+"])
        parts = re.findall(pattern, text) or [""]
        here, there = choose.index(len(parts)), choose.pick(parts)
        splinter = choose.pick(_SPLINTERS)
        parts[here] = choose.pick(["", there, there, parts[here] + there, splinter])
        text = "".join(parts)
    return text


def _renamed(choose, text):
    defined = dict.fromkeys(re.findall(rf"\b(?:{_RENAMED})\b", text))
    old = choose.some(defined, 0.5)[: len(_AWKWARD)]
    names = dict(zip(old, choose.distinct(_AWKWARD, len(old)), strict=True))
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)
