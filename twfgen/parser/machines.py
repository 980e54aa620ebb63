"""The lexer and the parser that lark builds from tokens.lark and grammar.lark."""

import json
import pickle
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import lark
from lark.lexer import Lexer
from lark.parsers import lalr_analysis

from twfgen.prebuilt import Prebuilt

KEYWORD_LED = ["statement", "alternative", "race_case", "switch_case", "raise_line"]
WITH_VARIABLES = [
    *["control", "plain_line", "compensation", "lone_name", "lone_expression"],
    *["declaration", "record_field", "schedule", *KEYWORD_LED],
]
"""The start symbols of lines whose strings can name variables or constants."""
_STARTS = [
    *["definition", "annotation", "handler", "operation", "setting", "worker_entry"],
    *["namespace_entry", "lone_type", "lone_parameter", "labels", "caught"],
    *WITH_VARIABLES,
]


class Machines(NamedTuple):
    lexer: Lexer
    parser: lark.Lark
    terminals: Mapping[str, str]
    """The parser's name for each keyword and symbol."""


@cache
def machines() -> Machines:
    """Building takes fifty times as long as loading, so what is built is kept.

    It is a pickle, and lark's `cache=True` would read one that any user can write.
    """
    here = Path(__file__)
    tokens, grammar, own = (
        here.with_name(name).read_text(encoding="utf-8")
        for name in ("tokens.lark", "grammar.lark", here.name)
    )
    kept = Prebuilt("pickle", tokens, grammar, own, lark.__version__)
    # A file that is missing, or damaged in whatever way, is made again.
    with suppress(Exception):
        return Machines(*pickle.loads(kept.read()))
    built = _build(tokens, grammar)
    kept.keep(_pickled(*built))
    return built


def _build(tokens: str, grammar: str) -> Machines:
    parser = lark.Lark(
        grammar, start=_STARTS, parser="lalr", lexer="basic", propagate_positions=True
    )
    del parser.grammar  # Parsing needs only the tables, and this is slow to load.
    terminals = {each.pattern.value: each.name for each in parser.terminals}
    # The parser's own lexer has a terminal for each, and so takes twice as long.
    symbols = (json.dumps(text) for text in terminals if not text.isidentifier())
    tokens += f"\nSYMBOL: {' | '.join(symbols)}\n"
    return Machines(
        lark.Lark(tokens, parser=None, lexer="basic").lexer, parser, terminals
    )


def _pickled(*parts: Any) -> bytes:
    """`Lark.save` writes plain data, from which `Lark.load` has much to rebuild."""
    pickler = pickle.Pickler(pickled := BytesIO(), pickle.HIGHEST_PROTOCOL)
    # These go by name: lark holds on to `re`, and knows `Shift` by its identity.
    pickler.dispatch_table = {
        ModuleType: lambda module: (import_module, (module.__name__,)),
        lalr_analysis.Action: lambda action: (getattr, (lalr_analysis, action.name)),
    }
    pickler.dump(parts)
    return pickled.getvalue()
