"""Takes one step from a state, in each way that it can go.

The interpreter's tasks are generators, which cannot be copied. So a state is kept as the
moves that lead to it, and these are played again for each step from there.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from twfgen.scenarios.interpreter.operators import ERRORS
from twfgen.scenarios.interpreter.values import Abandoned, BadValue
from twfgen.scenarios.verify.bounds import BoundHit, Bounds
from twfgen.scenarios.verify.choices import Impossible, Plan
from twfgen.scenarios.verify.families import Family
from twfgen.scenarios.verify.member import Faulted
from twfgen.scenarios.verify.world import Event, World

STOPS = (Abandoned, BadValue, BoundHit, Faulted, Impossible, RecursionError, *ERRORS)
"""What can cut a step short. Values that an operator never meant to meet raise ERRORS."""


class Move(NamedTuple):
    event: Event
    plan: Plan


Path = tuple[Move, ...]


class Step(NamedTuple):
    """`path` leads to `world`, which is of no use for another step."""

    world: World
    path: Path
    stop: Exception | None


class Stepper:
    def __init__(self, family: Family, bounds: Bounds) -> None:
        self._family, self._bounds = family, bounds
        self._unsolved: dict[Hashable, bool] = {}

    def world_after(self, path: Path) -> World:
        world = World(self._family, self._bounds, self._unsolved)
        for move in path:
            world.apply(*move)
        return world

    def steps(self, path: Path, event: Event) -> Iterator[Step]:
        """What the caller does to a step's world may choose too, and so add to them."""
        plans: list[Plan] = [()]
        for plan in plans:
            world, stop = self.world_after(path), None
            try:
                world.apply(event, plan)
            except STOPS as error:
                stop = error
            yield Step(world, (*path, Move(event, tuple(world.choices.made))), stop)
            plans += world.choices.others
