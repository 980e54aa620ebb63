"""Tokens, and what can be told from a run of them without the grammar."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from twfgen.diagnostics import Position

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")
_DEPLOYMENT_NAME = re.compile(
    r"(?:[A-Za-z_]|(?={))(?:[\w-]|{[A-Za-z_]\w*})+|[A-Za-z_]", re.ASCII
)


class Token(NamedTuple):
    """`kind` is a terminal of grammar.lark. A symbol's is its text; a keyword's, NAME."""

    kind: str
    text: str
    at: Position

    @property
    def end(self) -> Position:
        return self.at._replace(column=self.at.column + len(self.text))


def symbol(text: str, at: Position) -> Token:
    return Token(text, text, at)


def spell(tokens: Sequence[Token]) -> str:
    """The tokens as they were written, on one line and with single blanks."""
    words = [tokens[0].text]
    for left, right in pairwise(tokens):
        is_wrapped = left.at.line != right.at.line
        hugs = is_wrapped and (left.kind in OPENERS or right.kind in CLOSERS)
        words.append(right.text if hugs or left.end == right.at else " " + right.text)
    return "".join(words)


def merged(kind: str, tokens: Sequence[Token]) -> Token:
    return Token(kind, spell(tokens), tokens[0].at)


def outermost(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The index and kind of each token that is inside no brackets."""
    depth = 0
    for index, (kind, _, _) in enumerate(tokens):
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
    if end > len(tokens):
        return tokens
    name = merged("DEPLOYMENT_NAME", tokens[start:end])
    if not _DEPLOYMENT_NAME.fullmatch(name.text):
        name = name._replace(kind="OTHER")
    return [*tokens[:start], name, *tokens[end:]]


def with_each_in(tokens: list[Token]) -> list[Token]:
    """Marks the `in` of `for (item in items)`, and drops the `each` of `for each`."""
    words = [token.text for token in tokens[:8]]
    if "in" not in words:
        return tokens
    index = words.index("in")
    head = tokens[1:index]
    names = [token for token in head if token.kind == "NAME"]
    if len(names) > 1 and names[0].text == "each":
        following = head[head.index(names[0]) + 1]
        if following.kind != ",":
            head.remove(names[0])
    shape = "".join("n" if token.kind == "NAME" else token.kind for token in head)
    if shape not in ("n", "(n", "n,n", "(n,n", "(n,n)") or head[-1].text == "not":
        return tokens
    each_in = tokens[index]._replace(kind="_EACH_IN")
    return [tokens[0], *head, each_in, *tokens[index + 1 :]]
