"""The kind of class that syntax, analysis results and the IR are made of, and the one
traversal of trees. It reads the dataclasses, so a new node needs no case."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
N = TypeVar("N", bound="Node")

LINK = {"link": True}
"""Marks a field that refers to a node elsewhere in the tree, and is not walked."""

# Fields of these types hold no nodes, and leaving them out makes a walk much faster.
_PLAIN = {"str", "bool", "Scalar", "Position", "Comments", "Origin"}
_PLAIN |= {"Type", "Var", "Signature", "BuiltIn", "frozenset[Var]", "int | None"}


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    """A dataclass that hashes by identity, so that later stages can key tables on it.

    Only the stage that makes a node may change it. It is not frozen, because frozen
    dataclasses take three times as long to define and to build.
    """
    # For a class without a docstring, `dataclass` spends a third of its time on one.
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(eq=False, repr=False)(cls)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Node:
    """A part of a tree, which `walk` goes into. Each subclass is made a `node`."""

    def __init_subclass__(cls) -> None:
        node(cls)


class FinishedTree(Node):
    """Nothing under it changes once it is made, so it is only ever walked once."""

    @cached_property
    def descendants(self) -> list[Node]:
        return _with_descendants(children(self))


def _is_plain(annotation: object) -> bool:
    text = str(annotation)
    return text in _PLAIN or (text.startswith("Literal[") and "|" not in text)


@cache
def _walked(kind: Any) -> list[str]:
    own = (each for each in fields(kind) if each.metadata != LINK)
    return [each.name for each in own if not _is_plain(each.type)]


def _collect(value: object, found: list[Node]) -> None:
    if isinstance(value, (tuple, dict)):
        for each in value.values() if isinstance(value, dict) else value:
            if isinstance(each, Node):
                found.append(each)
            else:
                _collect(each, found)


def children(parent: Node) -> list[Node]:
    kind: type = type(parent)
    found: list[Node] = []
    for name in _walked(kind):
        if isinstance(value := getattr(parent, name), Node):
            found.append(value)
        elif value:
            _collect(value, found)
    return found


def _with_descendants(nodes: Sequence[Node]) -> list[Node]:
    found, pending = [], [*nodes[::-1]]
    while pending:
        each = pending.pop()
        found.append(each)
        if isinstance(each, FinishedTree):
            found += each.descendants
        else:
            pending += children(each)[::-1]
    return found


def walk(*nodes: Node) -> Iterator[Node]:
    """The nodes and all that is under them now, each before its children."""
    return iter(_with_descendants(nodes))


def find(kind: type[T], *nodes: Node) -> Iterator[T]:
    return iter([each for each in _with_descendants(nodes) if isinstance(each, kind)])


def rebuilt(parent: N, change: Callable[[Any], Node]) -> N:
    """A node with each of its children changed."""

    def changed(value: object) -> object:
        if isinstance(value, Node):
            return change(value)
        if type(value) is dict:
            return {key: changed(each) for key, each in value.items()}
        return tuple(map(changed, value)) if type(value) is tuple else value

    old: Any = parent
    kind: type = type(parent)
    new: N = replace(old, **{n: changed(getattr(old, n)) for n in _walked(kind)})
    return new
