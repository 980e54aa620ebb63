"""What emitting hands to the code that writes a project."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple


class Ownership(Enum):
    GENERATED = "generated"
    """twfgen's: rewritten and deleted as the design changes."""
    MERGED = "merged"
    """The user's Python, updated one definition at a time."""
    ONCE = "once"
    """The user's, written only if it is not there."""


class OutputFile(NamedTuple):
    text: str
    ownership: Ownership = Ownership.GENERATED
    places: Mapping[str, str] = {}
    """In a helpers.py, where in the design each function belongs."""
    imports: frozenset[str] = frozenset()
    """The dotted names that it imports. They decide what support a project gets."""
    is_copied: bool = False
    """It is a module of `runtime/`, which neither a design nor a formatter changes."""


Files = dict[str, OutputFile]
"""By path from the project's root, with `/` between the parts."""
