"""Tokens, and what can be told from a run of them without the grammar."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from twfgen.diagnostics import Position

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")
ASSIGNMENTS = ("=", ":=", "+=", "-=", "*=", "/=", "%=", "//=", "**=", "??=")
_DEPLOYMENT_NAME = r"(?a)(?:[A-Za-z_]|(?={))(?:[\w-]|{[A-Za-z_]\w*})+|[A-Za-z_]"


@dataclass(slots=True, eq=False, repr=False)
class Token:
    """`kind` is a terminal of tokens.lark. A symbol's is its text; a keyword's, NAME."""

    kind: str
    text: str
    at: Position

    @property
    def end(self) -> Position:
        return Position(self.at.file, self.at.line, self.at.column + len(self.text))


def spell(tokens: Sequence[Token]) -> str:
    """The tokens as they were written, on one line and with single blanks."""
    words = [tokens[0].text]
    for left, right in pairwise(tokens):
        is_wrapped = left.at.line != right.at.line
        hugs = is_wrapped and (left.kind in OPENERS or right.kind in CLOSERS)
        words.append(right.text if hugs or left.end == right.at else " " + right.text)
    return "".join(words)


def outermost(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The index and kind of each token that is inside no brackets."""
    depth = 0
    for index, kind in enumerate([token.kind for token in tokens]):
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


def with_deployment_name(tokens: list[Token], start: int) -> list[Token]:
    """Joins a name such as `shard-{org}-2`, which begins at `start`, into one token."""
    end = start + 1
    while end < len(tokens) and tokens[end - 1].end == tokens[end].at:
        if tokens[end].kind in (":", "(", "."):
            break
        end += 1
    text = spell(tokens[start:end])
    kind = "DEPLOYMENT_NAME" if re.fullmatch(_DEPLOYMENT_NAME, text) else "OTHER"
    return [*tokens[:start], Token(kind, text, tokens[start].at), *tokens[end:]]
