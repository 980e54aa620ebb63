"""The kind of class that syntax nodes and analysis results are made of."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    """A dataclass that hashes by identity, so that later stages can key tables on it.

    Only the stage that makes a node may change it. It is not frozen, because frozen
    dataclasses take three times as long to define and to build.
    """
    return dataclass(eq=False, repr=False, match_args=False)(cls)
