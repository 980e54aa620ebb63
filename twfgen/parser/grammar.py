"""Has lark split a line into tokens, and parse them, by grammar.lark."""

from collections.abc import Callable, Sequence
from functools import cache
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
    *["lone_expression", "lone_type", "lone_parameter"],
]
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
    # lark's cache is left off: it is a pickle, by default in a folder that all share.
    return lark.Lark.open(
        "grammar.lark",
        rel_to=__file__,
        parser="lalr",
        lexer="basic",
        start=_STARTS,
        propagate_positions=True,
        maybe_placeholders=False,
    )


@cache
def _lexer() -> lark.Lark:
    """Unlike the parser's own lexer, it keeps the terminals that no rule takes."""
    return lark.Lark(parser().grammar, parser=None, lexer="basic", start=_STARTS)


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
    for found in _lexer().lex(text):
        kind, word = _spellings().get(found.type, found.type), found.value
        if kind == "WORD" and word.isidentifier() and is_normalized("NFKC", word):
            kind = "NAME"
        tokens.append(Token(kind, word, Position(file, line, found.column or 0)))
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
