"""Splits a line into tokens. Any text has tokens, since prose is allowed."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import is_normalized

Token = tuple[str, str, int, int]
"""Kind, text, line and column. A symbol's kind is its text; a keyword's is NAME."""

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")

_TOKEN = re.compile(
    r"""\s*+(?:
      (?P<NAME>[A-Za-z_][A-Za-z0-9_]*+(?!\w))
    | (?P<SYMBOL>[(){}\[\],]|->|[=!]==?|[-+*/%:<>]=|&&|\|\||(?:\+\+|--)(?=\s*+(?:\#|$))
        |[-+*/%:<>=!|?@]|\.(?![0-9]))
    | (?P<STRING>"(?:[^"\\]|\\.)*+"
        |".*"                           # 0.14 had no escapes, so `"C:\"` is a string
        |(?<![\w\\])'(?:[^'\\]|\\.)*+'(?!\w))   # but an apostrophe opens none
    | (?P<DURATION>(?:[0-9]++(?:\.[0-9]++)?(?:ms|[smhd]))++(?!\w))
    | (?P<NUMBER>(?:[0-9]++(?:_[0-9]++)*+(?:\.[0-9]++)?|\.[0-9]++)
        (?:[eE][-+]?[0-9]{1,2})?(?!\w))
    | (?P<COMMENT>\#.*)
    | (?P<QUOTE>")
    | (?P<OTHER>\w++(?:\.[0-9]\w*+)*+|\S)
    )""",
    re.VERBOSE,
)


def tokenize(text: str, line: int) -> list[Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        word = match[kind]
        column = match.start(kind) + 1
        if kind == "SYMBOL":
            kind = word
        elif kind == "OTHER" and word.isidentifier() and is_normalized("NFKC", word):
            kind = "NAME"
        tokens.append((kind, word, line, column))
    return tokens


def touch(left: Token, right: Token) -> bool:
    return left[2] == right[2] and left[3] + len(left[1]) == right[3]


def spell(tokens: Sequence[Token]) -> str:
    """The tokens as they were written, on one line and with single blanks."""
    words = [tokens[0][1]]
    for left, right in zip(tokens, tokens[1:], strict=False):
        hugs = left[2] != right[2] and (left[0] in OPENERS or right[0] in CLOSERS)
        words.append(right[1] if hugs or touch(left, right) else " " + right[1])
    return "".join(words)


def merged(kind: str, tokens: Sequence[Token]) -> Token:
    return kind, spell(tokens), tokens[0][2], tokens[0][3]


def outermost(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The index and kind of each token that is inside no brackets."""
    depth = 0
    for index, (kind, _, _, _) in enumerate(tokens):
        if kind in CLOSERS and depth:
            depth -= 1
        if not depth:
            yield index, kind
        if kind in OPENERS:
            depth += 1


def closer(tokens: Sequence[Token], opener: int) -> int:
    """The index of the bracket that closes the one at `opener`, else of the last token."""
    outside = (index for index, _ in outermost(tokens[opener:]) if index)
    return opener + next(outside, len(tokens) - 1 - opener)


_DEPLOYMENT_NAME = re.compile(
    r"(?:[A-Za-z_]|(?={))(?:[\w-]|{[A-Za-z_]\w*})+|[A-Za-z_]", re.ASCII
)


def with_deployment_name(tokens: list[Token], start: int) -> list[Token]:
    """Joins a name such as `shard-{org}-2`, which begins at `start`, into one token."""
    end = start + 1
    while end < len(tokens) and touch(tokens[end - 1], tokens[end]):
        if tokens[end][0] in (":", "(", "."):
            break
        end += 1
    if end > len(tokens):
        return tokens
    name = merged("DEPLOYMENT_NAME", tokens[start:end])
    if not _DEPLOYMENT_NAME.fullmatch(name[1]):
        name = merged("OTHER", tokens[start:end])
    return [*tokens[:start], name, *tokens[end:]]
