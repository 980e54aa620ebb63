"""Options and defaults as a design would write them."""

import json
from collections.abc import Mapping
from datetime import timedelta

from twfgen import ir
from twfgen.language.durations import MILLISECONDS


def option_text(value: object) -> str:
    """A text has no quotes, and a list or a map no brackets."""
    match value:
        case str():
            return value
        case timedelta():
            return _duration(value)
        case bool():
            return str(value).lower()
        case tuple():
            return ", ".join(value)
        case ir.Format():
            return value.text
        case Mapping():
            return ", ".join(f"{key}: {option_text(value[key])}" for key in value)
    return str(value)


def default_text(value: object) -> str:
    """`value` is plain data, as a `TypeDef` has it."""
    match value:
        case None | str():
            return json.dumps(value, ensure_ascii=False)
        case bytes():
            return default_text(value.decode(errors="replace"))
        case list() | tuple():
            return f"[{', '.join(map(default_text, value))}]"
        case Mapping():
            entries = (f"{default_text(k)}: {default_text(value[k])}" for k in value)
            return f"{{{', '.join(entries)}}}"
    return option_text(value)


def _duration(value: timedelta) -> str:
    left, text = abs(value) // timedelta(milliseconds=1), ""
    for unit, size in reversed(MILLISECONDS.items()):
        count, left = divmod(left, size)
        text += f"{count}{unit}" if count else ""
    return "-" * (value < timedelta(0)) + (text or "0s")
