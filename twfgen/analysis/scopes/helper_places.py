"""Where in the design a helper belongs, in terms that outlast edits to the design."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from twfgen.analysis.design import Design
from twfgen.analysis.program import Hole, Program
from twfgen.analysis.scopes.uses import body_of
from twfgen.hashing import digest
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_NOBODY = "-"


class HelperPlace(NamedTuple):
    """Each field is one word, for the lock file."""

    owner: str
    """The workflow or `Service.Operation`; `-` for a function, which all share."""
    spelling: str
    """A hash of the hole's kind and text."""
    owner_shape: str
    """A hash of the owner's text without its name, which finds it once it is renamed."""


def places(program: Program, holes: Iterable[Hole]) -> dict[Hole, HelperPlace]:
    """A hole that only released code calls has no place in the design."""
    owners = _owners(program.design)
    renamable = {owner.name for _, owner in owners.values()}
    shapes: dict[s.Routine, str] = {}
    found = {}
    called = {call.hole for call in program.hole_calls.values()}
    for hole in filter(called.__contains__, holes):
        spelling = _hash([hole.kind, *hole.name.split()])
        if hole.kind == "function":
            found[hole] = HelperPlace(_NOBODY, spelling, _NOBODY)
            continue
        name, owner = owners[hole.owner]
        if owner not in shapes:
            shapes[owner] = _hash(w for w in _words(owner) if w not in renamable)
        found[hole] = HelperPlace(name, spelling, shapes[owner])
    return found


def _owners(design: Design) -> dict[s.Routine, tuple[str, s.Routine]]:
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


def _words(owner: s.Routine) -> Iterator[str]:
    """As the design spells them, so that no change to the syntax tree moves a place."""
    for routine in owner.routines if isinstance(owner, s.Workflow) else [owner]:
        yield from (routine.name, *(each.name for each in routine.parameters))
        for statement in statements(body_of(routine)):
            yield from re.findall(r"\w+|\S", statement.text)


def _hash(words: Iterable[str]) -> str:
    return digest(" ".join(words))[:8]
