"""What a caller knows of something that it calls."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from typing import Literal

from twfgen.analysis.types import NULL, Type
from twfgen.diagnostics import Position
from twfgen.ir.expressions import Const, Format, Var
from twfgen.ir.node import Comments, frozen

OptionValue = str | bool | int | float | timedelta | tuple[str, ...] | Format
Options = Mapping[str, OptionValue | Mapping[str, OptionValue]]
"""Checked options under their newest TWF keys. Only a task queue can be a Format."""

Kind = Literal[
    "workflow", "signal", "query", "update", "activity", "operation", "helper"
]


@frozen
class Param:
    name: str
    type: Type
    var: Var
    """It holds the argument as it came."""
    declared: str = ""
    """The type as the design spells it, if it does."""
    may_be_omitted: bool = False
    """A caller may leave out this argument and all after it."""
    default: Const | None = None


@frozen
class Signature:
    """It stands for its definition, so later stages key their tables on it."""

    kind: Kind
    name: str
    package: str
    """Empty for files without a package clause."""
    at: Position
    parameters: tuple[Param, ...]
    result: Type
    """Several results are a tuple; none is `NULL`."""
    options: Options
    """A handler's options, or a callee's defaults, which may read its parameters."""
    owner: str = ""
    """The workflow of a handler, or the service of an operation."""
    comments: Comments = Comments()
    declared_results: tuple[str, ...] = ()
    result_is_checked: bool = False
    """A call fails the run if the result is null, since some caller computes with it."""
    id_scheme: Format | None = None
    input: Type = NULL
    """An operation's one input: `NULL`, its parameter, or a record of them all."""
    is_sync: bool = False
    """Whether the design calls an operation `sync`, wherever its body runs."""

    @property
    def key(self) -> str:
        """Unique among its kind in a design, and the same after an edit."""
        return ".".join(filter(None, (self.package, self.owner, self.name)))
