"""Where in the design a helper belongs, in terms that outlast edits to the design."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass
from datetime import timedelta
from decimal import Decimal
from hashlib import sha256
from typing import NamedTuple

from twfgen.analysis.design import Design
from twfgen.analysis.program import Hole, Program
from twfgen.diagnostics import Position
from twfgen.parser import syntax as s

NOBODY = "-"
_PLAIN = (str, int, Decimal, timedelta)


class HelperPlace(NamedTuple):
    """Each field is one word, for the lock file."""

    owner: str
    """The workflow or `Service.Operation`; `NOBODY` for a function, which all share."""
    spelling: str
    """A hash of the hole's kind and text."""
    owner_shape: str
    """A hash of the owner without its name, by which it is known when it is renamed."""


def owners(design: Design) -> dict[s.Routine, tuple[str, s.Routine]]:
    """For each routine, the workflow or operation whose helpers it shares, by name."""
    found: dict[s.Routine, tuple[str, s.Routine]] = {
        routine: (workflow.name, workflow)
        for workflow in design.workflows
        for routine in workflow.routines
    }
    for service in design.services:
        for operation in service.operations:
            found[operation] = f"{service.name}.{operation.name}", operation
            if not operation.workflow and operation in design.backing:
                found[design.backing[operation]] = found[operation]
    return found


def places(program: Program, holes: Iterable[Hole]) -> dict[Hole, HelperPlace]:
    """A hole that only released code calls has no place in the design."""
    owned = owners(program.design)
    renamable = {owner.name for _, owner in owned.values()}
    shapes: dict[s.Routine, str] = {}
    found = {}
    called = {call.hole for call in program.hole_calls.values()}
    for hole in filter(called.__contains__, holes):
        spelling = _digest(f"{hole.kind} {' '.join(hole.name.split())}")
        if hole.kind == "function":
            found[hole] = HelperPlace(NOBODY, spelling, NOBODY)
            continue
        name, owner = owned[hole.owner]
        if owner not in shapes:
            shapes[owner] = _digest(" ".join(_words(owner, renamable)))
        found[hole] = HelperPlace(name, spelling, shapes[owner])
    return found


def _words(value: object, masked: Collection[str]) -> Iterator[str]:
    """A node's content, without positions, comments and the names in `masked`."""
    if isinstance(value, Position | s.Notes):
        return
    if is_dataclass(value):
        yield type(value).__name__
        value = [getattr(value, each.name) for each in fields(value)]
    elif isinstance(value, dict):
        value = [*value.items()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _words(item, masked)
    elif isinstance(value, _PLAIN) and value not in masked:
        yield repr(value)


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:8]
