"""Expressions. Each has the `type` of its value, and none waits.

Every operand already has the type that its operation needs: a null check, a conversion
or a copy is a node of its own. A `label` names a value in the failure that it can cause.
"""

from __future__ import annotations

from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from twfgen.analysis.types import Type
from twfgen.ir.node import Node, frozen
from twfgen.language.built_ins import BuiltIn

if TYPE_CHECKING:
    from twfgen.ir.signatures import Signature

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
