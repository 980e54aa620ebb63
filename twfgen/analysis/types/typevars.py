"""Type variables, and the demands that uses make of them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import field
from enum import IntEnum
from functools import partial
from typing import Literal, NamedTuple

from twfgen.language.types import UNKNOWN, Null, Type
from twfgen.node import node

RECORD = Type("record")
"""What a name stands for once something looks into it."""

ONLY_NULL = UNKNOWN.or_null()
"""The type of a null, which says nothing of what else its place holds."""

CHECKED_TEXT = ("enum", "uuid", "date")
"""The kinds that a design writes as strings, of which only some are valid."""

_WORD = re.compile(r"[^\W_]+")


class Evidence(IntEnum):
    """How much a demand says about a value, strongest first."""

    PASSED = 0
    """It goes where this type is declared."""
    USED = 1
    """An operation needs this type."""
    HINTED = 2
    """An operation takes this type, among others."""
    LIKELY = 3
    """Good enough for what the project itself makes, but not for data off the wire."""
    TESTED = 4
    """Only its truth is used."""
    # The rest say nothing of the type, and stay within one workflow.
    COMPUTED_WITH = 5
    ITEMS_COMPUTED_WITH = 6
    MAY_BE_NULL = 7


class Demand(NamedTuple):
    """`typevar` is the record that is looked into, or the item of the list or map."""

    evidence: Evidence
    type: Type = UNKNOWN
    typevar: TypeVariable | None = None


passed = partial(Demand, Evidence.PASSED)
used = partial(Demand, Evidence.USED)
hinted = partial(Demand, Evidence.HINTED)
likely = partial(Demand, Evidence.LIKELY)
TESTED = Demand(Evidence.TESTED)
COMPUTED_WITH = Demand(Evidence.COMPUTED_WITH)


def may_be_null(null: Null, tested: TypeVariable | None = None) -> Demand:
    """What has a declared type yields only to a `tested` value that has no other null."""
    return Demand(Evidence.MAY_BE_NULL, UNKNOWN.or_null(null), tested)


Rule = Callable[[], None]


@node
class TypeVariable:
    """The type of one value, or of one place where values are kept."""

    type: Type = UNKNOWN
    declared: bool = False
    is_exact: bool = False
    """A declaration gives its type, which not even a null widens."""
    from_outside: bool = False
    """A parameter or result, which may turn out to be null."""
    sources: list[TypeVariable] = field(default_factory=list)
    """Those that its value is taken or computed from."""
    rules: list[Rule] = field(default_factory=list)
    """What runs again when its type changes."""
    demands: dict[Demand, None] = field(default_factory=dict)
    passes_back: list[Callable[[Demand], None]] = field(default_factory=list)
    """What runs for each new demand."""


def origins(typevar: TypeVariable) -> list[TypeVariable]:
    """Itself, and all that its value is taken or computed from."""
    found, seen = [typevar], {typevar}
    for each in found:
        found += (source for source in each.sources if source not in seen)
        seen.update(each.sources)
    return found


def exactly(type_: Type) -> TypeVariable:
    return TypeVariable(type_, declared=True, is_exact=True)


Role = Literal["data", "stub", "variable", "named", "empty"]
"""`data` comes off the wire. `empty` is the items of `[]`, which later ones decide."""


class Unsolved(NamedTuple):
    """A type variable that may need evidence. A record made for it is called `name`."""

    typevar: TypeVariable
    name: str
    role: Role


def capitalised(name: str) -> str:
    words = _WORD.findall(name)
    return "".join([word[0].upper() + word[1:] for word in words]) or "Value"


def is_known(type_: Type) -> bool:
    return type_.kind != "unknown"
