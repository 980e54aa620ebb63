"""Finds the parts of a line that are no expression, and makes each one PROSE token.

TWF keeps conditions, arguments and right sides as unread text, so a design may put
anything there. This runs only on a line that the grammar has refused.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from twfgen.parser import grammar
from twfgen.parser.errors import BadSyntax
from twfgen.parser.machines import KEYWORD_LED
from twfgen.parser.tokens import ASSIGNMENTS, Token, closer, outermost, spell

Tokens = list[Token]

SIGNATURES = ("definition", "handler", "operation")
"""The start symbols of lines in which prose stands for a type."""
_HEADERS = ("if", "elif", "else", "while", "for", "switch", "case")
_LOOP_NAMES = r"for (\( )?(\w+ , )?(?!not )[^\W\d]\w* (\) )?in "


def mark(start: str, tokens: Tokens) -> Tokens:
    if start in SIGNATURES:
        groups = [index for index, kind in outermost(tokens) if kind == "("]
        for opener in reversed(groups[:2]):
            is_result = tokens[opener - 1].kind == "->"
            tokens = _each_inside(tokens, opener, _type if is_result else _parameter)
    elif start == "plain_line":
        for index, kind in outermost(tokens):
            if kind in ASSIGNMENTS:
                return _expression_at(tokens, index + 1, len(tokens))
    elif start == "compensation":
        return _call(tokens)
    elif start in KEYWORD_LED:
        return _statement(tokens)
    return tokens


def _statement(tokens: Tokens) -> Tokens:
    keyword = tokens[0].text
    if keyword in ("return", "raise"):
        return _expression_at(tokens, 1, len(tokens))
    if keyword in _HEADERS:
        return _header(tokens) if tokens[-1].kind == ":" else tokens
    if keyword == "close" and len(tokens) > 2 and tokens[2].kind != "(":
        left, right = Token("(", "(", tokens[2].at), Token(")", ")", tokens[-1].at)
        tokens = [*tokens[:2], left, *tokens[2:], right]
    return _call(tokens)


def _call(tokens: Tokens) -> Tokens:
    kinds = [token.kind for token in tokens]
    if "(" not in kinds or "->" in kinds[: kinds.index("(")]:
        return tokens
    opener = kinds.index("(")
    is_wait = tokens[0].text == "await" or kinds[-1] == ":"
    if is_wait and opener > 1 and tokens[opener - 2].text in ("signal", "update"):
        # `await signal Paid(amount)` binds, as `-> (amount)` does.
        return [
            *tokens[:opener],
            Token("->", "->", tokens[opener].at),
            *tokens[opener:],
        ]
    if tokens[opener - 1].text == "timer":
        return _expression_at(tokens, opener + 1, closer(tokens, opener))
    return _each_inside(tokens, opener, _argument)


def _header(tokens: Tokens) -> Tokens:
    words = [token.text for token in tokens]
    start, end = 2 if words[0] == "else" else 1, len(tokens) - 1
    if start < end and words[start] == "(" and closer(tokens, start) == end - 1:
        start, end = start + 1, end - 1
    if re.match(_LOOP_NAMES, " ".join(words)):
        start = words.index("in") + 1
    return _expression_at(tokens, start, end)


def _each_inside(
    tokens: Tokens, opener: int, mark: Callable[[Tokens], Tokens]
) -> Tokens:
    """Marks each of the parts that commas separate in a pair of brackets."""
    end = closer(tokens, opener)
    inside = outermost(tokens[opener + 1 : end])
    commas = [opener + 1 + index for index, kind in inside if kind == ","]
    marked = tokens[: opener + 1]
    for before, after in pairwise([opener, *commas, end]):
        marked += [*mark(tokens[before + 1 : after]), tokens[after]]
    return marked + tokens[end + 1 :]


def _argument(tokens: Tokens) -> Tokens:
    is_named = (
        len(tokens) > 2 and tokens[0].kind == "NAME" and tokens[1].kind in (":", "=")
    )
    return _expression_at(tokens, 2 if is_named else 0, len(tokens))


def _expression_at(tokens: Tokens, start: int, end: int) -> Tokens:
    part = tokens[start:end]
    if not part or _fits("lone_expression", part):
        return tokens
    if [token.kind for token in part[:2]] == ["NAME", "{"]:
        # Keep the record, so that its type and its other fields are still known.
        record = _each_inside(part, 1, _argument)
        if _fits("lone_expression", record):
            return [*tokens[:start], *record, *tokens[end:]]
    return [*tokens[:start], _prose(part), *tokens[end:]]


def _parameter(tokens: Tokens) -> Tokens:
    """The first name is the parameter's, whatever stands around it."""
    name = next((token for token in tokens if token.kind == "NAME"), None)
    if name is None or _fits("lone_parameter", tokens):
        return tokens
    if name is not tokens[0]:
        return [name, _prose(tokens)]
    start = 1
    while start < min(3, len(tokens)) and tokens[start].kind in ("?", ":"):
        start += 1
    return tokens[:start] + _type(tokens[start:])


def _type(tokens: Tokens) -> Tokens:
    return tokens if not tokens or _fits("lone_type", tokens) else [_prose(tokens)]


def _prose(tokens: Tokens) -> Token:
    return Token("PROSE", spell(tokens), tokens[0].at)


def _fits(start: str, tokens: Tokens) -> bool:
    try:
        grammar.parse(start, tokens)
    except BadSyntax:
        return False
    return True
