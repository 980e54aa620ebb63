"""What `node.walk` cannot tell of syntax: its blocks, operands and chains."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, get_args

from twfgen.node import children, walk
from twfgen.parser import syntax as s

_EXPRESSIONS = frozenset(get_args(s.Expression))
_BLOCK_FIELDS = {
    kind: [each.name for each in fields(kind) if "block" in each.metadata]
    for kind in get_args(s.Statement)
}


def _expressions_among(nodes: Iterable[Any]) -> list[s.Expression]:
    return [each for each in nodes if type(each) in _EXPRESSIONS]


def operands(node: s.Syntax) -> Sequence[s.Expression]:
    """The expressions directly under a node."""
    below = children(node)
    return _expressions_among(below) if below else ()


def subexpressions(*nodes: s.Syntax) -> list[s.Expression]:
    """The expressions among the nodes and under them."""
    return _expressions_among(walk(*nodes))


def blocks(statement: s.Statement) -> Sequence[s.Block]:
    """The blocks directly under a statement, empty or not. Cases count as statements."""
    if not (names := _BLOCK_FIELDS[type(statement)]):
        return ()
    found = [getattr(statement, name) for name in names]
    if isinstance(statement, s.Case) and isinstance(statement.target, s.AwaitAll):
        found.insert(0, (statement.target,))
    return found


def statements(block: Sequence[s.Statement]) -> list[s.Statement]:
    """Every statement in a block, at any depth, in source order."""
    found, pending = [], list(block[::-1])
    while pending:
        found.append(statement := pending.pop())
        if _BLOCK_FIELDS[type(statement)]:
            for inner in blocks(statement)[::-1]:
                pending += inner[::-1]
    return found


def is_string(expression: s.Expression) -> bool:
    """Whether it is written in quotes."""
    is_plain = isinstance(expression, s.Constant) and isinstance(expression.value, str)
    return is_plain or isinstance(expression, s.Template)


def is_null(expression: s.Expression) -> bool:
    return isinstance(expression, s.Constant) and expression.value is None


def root(place: s.Expression) -> s.Expression:
    """`order` of `order.lines[0].price`."""
    while isinstance(place, (s.Field, s.Index)):
        place = place.base
    return place


def chain_of(expression: s.Expression) -> list[s.Expression]:
    """`a.b[0].c()`, then each shorter chain in it, and last `a`."""
    chain, link = [expression], expression
    while isinstance(link, (s.Field, s.Index, s.Slice, s.Apply)):
        chain.append(link := link.function if isinstance(link, s.Apply) else link.base)
    return chain


def optional_links(expression: s.Expression) -> list[s.Field]:
    """Each `?.` of a chain, from right to left."""
    found = []
    for link in chain_of(expression):
        if isinstance(link, s.Field) and link.is_optional:
            found.append(link)
    return found
