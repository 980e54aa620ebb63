"""What the classes of the IR are made of."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

from twfgen.diagnostics import Position
from twfgen.language.comments import Comments

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """It hashes by identity, so that a later stage can key its own tables on it."""
    return dataclass(frozen=True, eq=False, repr=False)(cls)


class Node:
    """A part of a function's body, which `walk` goes into. Definitions are not."""


@frozen
class Origin:
    """A line of the design. Every statement that it was lowered to shares this."""

    at: Position
    text: str
    """Empty for what no line says, such as the end of a body."""
    comments: Comments = Comments()
