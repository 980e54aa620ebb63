"""Expressions, and the signatures of what can be called.

An expression has the `type` of its value, and never waits.
Every operand already has the type that its operation needs: a null check, a conversion
or a copy is a node of its own. A `label` names a value in the failure that it can cause.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Literal

from twfgen.diagnostics import Position
from twfgen.ir.node import Node, frozen
from twfgen.language.built_ins import BuiltIn
from twfgen.language.comments import Comments
from twfgen.language.types import NULL, Type

Scalar = str | bytes | bool | int | float | Decimal | timedelta | None
Role = Literal["local", "state", "results", "temporary"]


@frozen
class Var:
    """One piece of storage. Unrelated uses of a name in the design are separate ones."""

    name: str
    type: Type
    role: Role = "local"
    """`results` is a local that holds what a fan-out collected. A `temporary` is one
    that the design does not name."""
    is_read: bool = True

    @property
    def is_state(self) -> bool:
        return self.role == "state"


@frozen
class Const(Node):
    type: Type
    value: Scalar


@frozen
class Load(Node):
    type: Type
    var: Var


@frozen
class Received(Node):
    """What the statement around it has just got: the result of a wait, the item of a
    loop, the subject of a `Match`. With a `position`, one of several such values."""

    type: Type
    position: int | None = None


@frozen
class Part(Node):
    """A record's `field`, a list's `item`, a map's `entry`, or whichever a `dynamic`
    holder turns out to have. An item or a dynamic part may fail; the others may be null.
    """

    type: Type
    kind: Literal["field", "item", "entry", "dynamic"]
    holder: Expression
    key: Expression
    """For a field, a Const of the name that it travels under."""
    label: str = ""
    """The holder's."""
    creates: bool = False
    """It is a list or map about to be changed, so a missing one is stored first."""


@frozen
class Entry(Node):
    key: Expression
    value: Expression


@frozen
class Item(Node):
    """One item of a list, or with `is_spread` all the items of another."""

    value: Expression
    is_spread: bool = False


@frozen
class MakeRecord(Node):
    type: Type
    entries: tuple[Entry, ...]


@frozen
class MakeMap(Node):
    type: Type
    entries: tuple[Entry, ...]
    has_a_place: bool = True
    """Whether it goes where its type is declared."""


@frozen
class MakeList(Node):
    type: Type
    items: tuple[Item, ...]
    has_a_place: bool = True


@frozen
class MakeTuple(Node):
    type: Type
    items: tuple[Expression, ...]


@frozen
class Format(Node):
    """Its parts, which are all strings, joined. `text` is the design's template."""

    type: Type
    parts: tuple[Expression, ...]
    text: str


@frozen
class Check(Node):
    """The value itself, which fails the run unless it is so."""

    type: Type
    value: Expression
    that: Literal["present", "nonzero", "nonempty"]
    label: str


@frozen
class OrEmpty(Node):
    """Null becomes false, or the empty list or map."""

    type: Type
    value: Expression


@frozen
class Convert(Node):
    """`by_shape` goes as if over the wire, and can fail. The others cannot."""

    type: Type
    value: Expression
    how: Literal["by_shape", "decimal", "float", "number", "seconds", "utf8"]
    label: str = ""


@frozen
class Copy(Node):
    """Keeps a change to one variable from showing through another."""

    type: Type
    value: Expression
    is_deep: bool = True


@frozen
class Not(Node):
    type: Type
    value: Expression


@frozen
class Negate(Node):
    type: Type
    value: Expression


@frozen
class Logical(Node):
    """As in Python: it gives one of its sides, and the right one may not be evaluated."""

    type: Type
    operator: Literal["and", "or"]
    left: Expression
    right: Expression


@frozen
class Conditional(Node):
    type: Type
    test: Expression
    then: Expression
    otherwise: Expression


@frozen
class Compare(Node):
    """`operator` is Python's; `is` and `is not` have null on the right."""

    type: Type
    operator: str
    left: Expression
    right: Expression
    is_dynamic: bool = False
    """The types do not show that Python's own operator is right."""
    label: str = ""


@frozen
class Arithmetic(Node):
    """Only `+` can be dynamic. It never joins lists unless it is."""

    type: Type
    operator: str
    left: Expression
    right: Expression
    is_dynamic: bool = False
    label: str = ""


@frozen
class CallBuiltIn(Node):
    type: Type
    function: BuiltIn
    arguments: tuple[Expression, ...]
    label: str = ""


@frozen
class CallHelper(Node):
    type: Type
    helper: Signature
    arguments: tuple[Expression, ...]


Expression = (
    Const
    | Load
    | Received
    | Part
    | MakeRecord
    | MakeMap
    | MakeList
    | MakeTuple
    | Format
    | Check
    | OrEmpty
    | Convert
    | Copy
    | Not
    | Negate
    | Logical
    | Conditional
    | Compare
    | Arithmetic
    | CallBuiltIn
    | CallHelper
)

Place = Load | Part
"""What can be stored into."""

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


def load(var: Var) -> Load:
    return Load(var.type, var)


def unwrapped(value: Expression) -> Expression:
    """What the design wrote, without the checks, conversions and copies around it."""
    while isinstance(value, Check | OrEmpty | Convert | Copy):
        value = value.value
    return value


def root_of(place: Expression) -> Var | None:
    """`order` of `order.lines[0].price`."""
    while isinstance(place := unwrapped(place), Part):
        place = place.holder
    return place.var if isinstance(place, Load) else None


def field_name(part: Part | Entry) -> str:
    assert isinstance(part.key, Const)
    return str(part.key.value)


def is_null(value: Expression) -> bool:
    return isinstance(value, Const) and value.value is None
