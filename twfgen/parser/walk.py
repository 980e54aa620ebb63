"""The one traversal of syntax trees. It reads the dataclasses, so a new node needs no case."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from typing import TypeVar

from twfgen.parser import syntax as s

N = TypeVar("N")


def _nodes_in(values: Sequence[object]) -> Iterator[s.Syntax]:
    for value in values:
        if isinstance(value, s.Syntax):
            yield value
        elif isinstance(value, dict):
            yield from _nodes_in([*value.values()])
        elif isinstance(value, tuple):
            yield from _nodes_in(value)


@cache
def _fields(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if each.name not in ("at", "notes")]


@cache
def _block_fields(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if "block" in each.metadata]


def children(node: s.Syntax) -> list[s.Syntax]:
    kind: type = type(node)
    return list(_nodes_in([getattr(node, name) for name in _fields(kind)]))


def walk(*nodes: s.Syntax) -> Iterator[s.Syntax]:
    """The nodes and all that is under them, each before its children."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


def find(kind: type[N], *nodes: s.Syntax) -> Iterator[N]:
    return (each for each in walk(*nodes) if isinstance(each, kind))


def operands(node: s.Syntax) -> Sequence[s.Expression]:
    """The expressions directly under a node."""
    return [each for each in children(node) if isinstance(each, s.Expression)]


def subexpressions(*nodes: s.Syntax) -> Iterator[s.Expression]:
    """The expressions among the nodes and under them."""
    return (each for each in walk(*nodes) if isinstance(each, s.Expression))


def blocks(statement: s.Statement) -> Sequence[s.Block]:
    """The blocks directly under a statement, empty or not. Cases count as statements."""
    kind: type = type(statement)
    found = [getattr(statement, name) for name in _block_fields(kind)]
    if isinstance(statement, s.Case) and isinstance(statement.target, s.AwaitAll):
        found.insert(0, (statement.target,))
    return found


def statements(block: Sequence[s.Statement]) -> Iterator[s.Statement]:
    """Every statement in a block, at any depth, in source order."""
    pending = list(reversed(block))
    while pending:
        statement = pending.pop()
        yield statement
        for inner in reversed(blocks(statement)):
            pending += reversed(inner)


def is_string(expression: s.Expression) -> bool:
    """Whether it is written in quotes."""
    is_plain = isinstance(expression, s.Constant) and isinstance(expression.value, str)
    return is_plain or isinstance(expression, s.Template)


def root(place: s.Expression) -> s.Expression:
    """`order` of `order.lines[0].price`."""
    while isinstance(place, (s.Field, s.Index)):
        place = place.base
    return place
