"""Finds the parts of a line that are no expression, and makes each one PROSE token.

TWF keeps conditions, arguments and right sides as unread text, so a design may put
anything there. This runs only on a line that the grammar has refused.
"""

from collections.abc import Callable

from twfgen.parser.tokens import Token, closer, merged, outermost, symbol

Tokens = list[Token]
Fits = Callable[[str, Tokens], bool]
"""Whether the tokens are what a start symbol describes."""

_HEADERS = ("if", "elif", "else", "while", "for", "switch", "case")
_ASSIGNMENTS = ("=", ":=", "+=", "-=", "*=", "/=", "%=")


def mark_statement(tokens: Tokens, fits: Fits) -> Tokens:
    """For a line that a keyword leads, and for a case of `await one`."""
    keyword = tokens[0].text
    if keyword == "return":
        return tokens[:1] + _expression(tokens[1:], fits)
    if keyword in _HEADERS:
        return _header(tokens, fits) if tokens[-1].kind == ":" else tokens
    kinds = [token.kind for token in tokens]
    if keyword == "close" and len(tokens) > 2 and kinds[2] != "(":
        opening, closing = symbol("(", tokens[2].at), symbol(")", tokens[-1].at)
        return mark_statement([*tokens[:2], opening, *tokens[2:], closing], fits)
    if "(" not in kinds or "->" in kinds[: kinds.index("(")]:
        return tokens
    start = kinds.index("(")
    is_wait = keyword == "await" or kinds[-1] == ":"
    if is_wait and start > 1 and tokens[start - 2].text in ("signal", "update"):
        # `await signal Paid(amount)` binds, as `-> (amount)` does.
        return [*tokens[:start], symbol("->", tokens[start].at), *tokens[start:]]
    if tokens[start - 1].text == "timer":
        return _inside(tokens, start, lambda inner: _expression(inner, fits))
    return _inside(tokens, start, lambda inner: _each(inner, _argument, fits))


def mark_assignment(tokens: Tokens, fits: Fits) -> Tokens:
    for index, kind in outermost(tokens):
        if kind in _ASSIGNMENTS:
            return tokens[: index + 1] + _expression(tokens[index + 1 :], fits)
    return tokens


def mark_signature(tokens: Tokens, fits: Fits) -> Tokens:
    """Marks the types, among the parameters and the results, that cannot be read."""
    groups = [index for index, kind in outermost(tokens) if kind == "("]
    for start in reversed(groups[:2]):
        mark = _result if tokens[start - 1].kind == "->" else _parameter
        end = closer(tokens, start)
        inner = _each(tokens[start + 1 : end], mark, fits)
        tokens = tokens[: start + 1] + inner + tokens[end:]
    return tokens


def _header(tokens: Tokens, fits: Fits) -> Tokens:
    start, end = 2 if tokens[0].text == "else" else 1, len(tokens) - 1
    if start < end and tokens[start].kind == "(" and closer(tokens, start) == end - 1:
        start, end = start + 1, end - 1
    kinds = [token.kind for token in tokens]
    if "_EACH_IN" in kinds:
        start = kinds.index("_EACH_IN") + 1
    if start >= end:
        return tokens
    return tokens[:start] + _expression(tokens[start:end], fits) + tokens[end:]


def _inside(tokens: Tokens, start: int, mark: Callable[[Tokens], Tokens]) -> Tokens:
    end = closer(tokens, start)
    if end <= start:
        return tokens
    return tokens[: start + 1] + mark(tokens[start + 1 : end]) + tokens[end:]


def _each(tokens: Tokens, mark: Callable[[Tokens, Fits], Tokens], fits: Fits) -> Tokens:
    """Marks each of the parts that commas separate."""
    marked: Tokens = []
    start = 0
    for index, kind in outermost(tokens):
        if kind == ",":
            marked += [*mark(tokens[start:index], fits), tokens[index]]
            start = index + 1
    return marked + mark(tokens[start:], fits)


def _label_length(tokens: Tokens) -> int:
    named = (
        len(tokens) > 2 and tokens[0].kind == "NAME" and tokens[1].kind in (":", "=")
    )
    return 2 if named else 0


def _argument(tokens: Tokens, fits: Fits) -> Tokens:
    label = _label_length(tokens)
    return tokens[:label] + _expression(tokens[label:], fits)


def _expression(tokens: Tokens, fits: Fits) -> Tokens:
    if not tokens or fits("lone_expression", tokens):
        return tokens
    if [token.kind for token in tokens[:2]] == ["NAME", "{"]:
        # Keep the record, so that its type and its other fields are still known.
        record = _inside(tokens, 1, lambda inner: _each(inner, _argument, fits))
        if fits("lone_expression", record):
            return record
    return [merged("PROSE", tokens)]


def _parameter(tokens: Tokens, fits: Fits) -> Tokens:
    """The first name is the parameter's, whatever stands around it."""
    name = next((token for token in tokens if token.kind == "NAME"), None)
    if name is None or fits("lone_parameter", tokens):
        return tokens
    if name is not tokens[0]:
        return [name, merged("PROSE", tokens)]
    start = 1
    while start < min(3, len(tokens)) and tokens[start].kind in ("?", ":"):
        start += 1
    return tokens[:start] + _result(tokens[start:], fits)


def _result(tokens: Tokens, fits: Fits) -> Tokens:
    if not tokens or fits("lone_type", tokens):
        return tokens
    return [merged("PROSE", tokens)]
