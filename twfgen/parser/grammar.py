"""Has lark split a line into tokens, and parse them, by grammar.lark."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any
from unicodedata import is_normalized

import lark
from lark.parsers.lalr_interactive_parser import InteractiveParser
from lark.visitors import Transformer_NonRecursive

from twfgen.diagnostics import Position
from twfgen.parser.errors import Mismatch
from twfgen.parser.tokens import Token

Build = Callable[[str, Position, list[Any]], Any]
"""Makes a node from the name of a rule, where it begins, and the nodes of its parts."""

_STARTS = [
    *["definition", "annotation", "handler", "operation", "setting"],
    *["worker_entry", "namespace_entry"],
    *["statement", "control", "alternative", "race_case", "switch_case", "plain_line"],
    *["lone_expression", "lone_type", "lone_parameter", "prose_token"],
]
_OPTIONS: dict[str, Any] = {
    "parser": "lalr",
    "lexer": "basic",
    "start": _STARTS,
    "propagate_positions": True,
    "maybe_placeholders": False,
}
_END = "$END"
_DESCRIBED = {
    _END: "the end of the line",
    "<": "`<-`",
    "_EACH_IN": "`in`",
    "NAME": "a name",
    "DEPLOYMENT_NAME": "a name of letters, digits, `-` and `{holes}`",
    "STRING": "a quoted string",
}


@cache
def parser() -> lark.Lark:
    """Building takes ten times as long as loading, so the built parser is saved.

    It is a pickle, and lark's `cache=True` would read one from a folder that all users
    share. It lies beside this module's bytecode instead, which is trusted already.
    """
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    version = sha256(f"{grammar}{_OPTIONS}{lark.__version__}".encode()).hexdigest()
    saved = Path(f"{cache_from_source(__file__)}.{version[:16]}.pickle")
    # A file that is missing, or damaged in whatever way, is made again.
    with suppress(Exception), saved.open("rb") as file:
        return lark.Lark.load(file)
    built = lark.Lark(grammar, **_OPTIONS)
    if not sys.dont_write_bytecode:
        with suppress(OSError):
            # Another process may be starting too, and must not read half a file.
            draft = saved.with_suffix(f".{os.getpid()}")
            with draft.open("wb") as written:
                built.save(written)
            draft.replace(saved)
    return built


@cache
def _spellings() -> dict[str, str]:
    """The text of each keyword and symbol, by lark's name for it."""
    fixed = (each for each in parser().terminals if each.pattern.type == "str")
    return {terminal.name: terminal.pattern.value for terminal in fixed}


@cache
def _terminals() -> dict[str, str]:
    return {text: name for name, text in _spellings().items()}


@cache
def first_words(start: str) -> frozenset[str]:
    """The keywords that a start symbol can begin with."""
    state: Any = parser().parse_interactive(start=start)
    return frozenset(
        text for name, text in _spellings().items() if name in state.choices()
    )


def tokenize(text: str, file: str, line: int) -> list[Token]:
    tokens = []
    # `Lark.lex` would build its lexer anew for every line.
    lexer: Any = parser().parse_interactive(text, "prose_token").lexer_thread
    for found in lexer.lex(None):
        kind, word = _spellings().get(found.type, found.type), found.value
        if kind == "WORD" and word.isidentifier() and is_normalized("NFKC", word):
            kind = "NAME"
        tokens.append(Token(kind, word, Position(file, line, found.column)))
    return tokens


def parse(start: str, tokens: Sequence[Token], build: Build) -> Any:
    """The node that `build` makes of the tokens. Raises Mismatch."""
    state = parser().parse_interactive(start=start)
    for token in tokens:
        _feed(state, token)
    tree = _feed(state, Token(_END, "", tokens[-1].end))
    return _Builder(tokens[0].at.file, build).transform(tree)


def _feed(state: InteractiveParser, token: Token) -> Any:
    """A name is tried as a keyword first, so it is one only where one can stand."""
    kind, text, at = token
    terminals = [_terminals().get(kind, kind)]
    if kind == "NAME" and text in _terminals():
        terminals.insert(0, _terminals()[text])
    for terminal in terminals:
        try:
            return state.feed_token(lark.Token(terminal, text, 0, at.line, at.column))
        except lark.UnexpectedToken as error:
            expected = error.expected
    raise Mismatch(at, _complaint(token, expected))


def _complaint(token: Token, terminals: set[str]) -> str:
    expected = sorted(_spellings().get(name, name) for name in terminals)
    at_end = token.kind == _END
    found = _DESCRIBED[_END] if at_end else f"`{token.text[:40]}`"
    if at_end and ":" in expected:
        return "expected `:` at the end of the line"
    if 0 < len(expected) <= 4 and "or" not in expected:
        choices = (_DESCRIBED.get(each, f"`{each}`") for each in expected)
        return f"expected {' or '.join(choices)}, found {found}"
    return "the line ends too soon" if at_end else f"unexpected {found}"


class _Builder(Transformer_NonRecursive[lark.Token, Any]):
    def __init__(self, file: str, build: Build) -> None:
        super().__init__()
        self._file, self._build = file, build

    def __default__(self, rule: str, parts: list[Any], meta: lark.tree.Meta) -> Any:
        return self._build(rule, Position(self._file, meta.line, meta.column), parts)

    def __default_token__(self, token: lark.Token) -> Any:
        return token.value
