"""The one traversal of the IR. It reads the dataclasses, so a new node needs no case."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from typing import Any, TypeVar

from twfgen.ir.node import Node
from twfgen.ir.statements import Promised

N = TypeVar("N")

_LEAVES = {"Type", "str", "bool", "Origin", "Var", "Signature", "Scalar", "BuiltIn"}


_FIELDS: dict[type, list[str]] = {Promised: ["promise"]}


def _fields_with_nodes(node: Any) -> list[str]:
    if type(node) not in _FIELDS:
        _FIELDS[type(node)] = [f.name for f in fields(node) if f.type not in _LEAVES]
    return _FIELDS[type(node)]


def _nodes_in(value: object) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif type(value) is tuple:
        yield from (each for each in value if isinstance(each, Node))
    elif type(value) is dict:
        yield from (each for each in value.values() if isinstance(each, Node))


def children(node: Node) -> list[Node]:
    names = _fields_with_nodes(node)
    return [child for name in names for child in _nodes_in(getattr(node, name))]


def walk(*nodes: Node) -> Iterator[Node]:
    """The nodes and all that is under them, in the order of the design."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


def find(kind: type[N], *nodes: Node) -> Iterator[N]:
    return (each for each in walk(*nodes) if isinstance(each, kind))


def rebuilt(node: N, change: Callable[[Any], Node]) -> N:
    """A node with each of its children changed."""

    def changed(value: object) -> object:
        if isinstance(value, Node):
            return change(value)
        if type(value) is dict:
            return {key: changed(each) for key, each in value.items()}
        return tuple(map(changed, value)) if type(value) is tuple else value

    same: Any = node
    names = _fields_with_nodes(node)
    new: N = replace(same, **{name: changed(getattr(node, name)) for name in names})
    return new
