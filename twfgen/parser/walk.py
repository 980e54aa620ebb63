"""Ways through syntax trees. They read the dataclasses, so a new node needs no case."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache

from twfgen.node import children
from twfgen.node import find as find
from twfgen.node import walk as walk
from twfgen.parser import syntax as s


@cache
def _block_fields(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if "block" in each.metadata]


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


def is_null(expression: s.Expression) -> bool:
    return isinstance(expression, s.Constant) and expression.value is None


def root(place: s.Expression) -> s.Expression:
    """`order` of `order.lines[0].price`."""
    while isinstance(place, (s.Field, s.Index)):
        place = place.base
    return place


def chain_of(expression: s.Expression) -> list[s.Expression]:
    """`a.b[0].c()`, then each shorter chain in it, and last `a`."""
    chain = [expression]
    while isinstance(link := chain[-1], s.Field | s.Index | s.Slice | s.Apply):
        chain.append(link.function if isinstance(link, s.Apply) else link.base)
    return chain


def optional_links(expression: s.Expression) -> list[s.Field]:
    """Each `?.` of a chain, from right to left."""
    fields = (each for each in chain_of(expression) if isinstance(each, s.Field))
    return [each for each in fields if each.is_optional]
