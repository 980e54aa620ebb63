"""What keeps a search finite."""

from typing import Literal, NamedTuple

BoundName = Literal["messages", "passes", "items", "states", "seconds"]


class Bounds(NamedTuple):
    messages: int = 3
    """Of each signal and update, to each run."""
    passes: int = 10
    """Of a loop that has no list to go over."""
    items: int = 2
    """In a list that comes from outside."""
    states: int = 20_000
    """For each workflow."""
    seconds: float = 5
    """Of processor time for the whole design, so that a busy machine finds the same."""


class BoundHit(Exception):
    def __init__(self, name: BoundName) -> None:
        self.name = name
