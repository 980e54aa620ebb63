"""Expressions, and the signatures of what can be called.

An expression never waits. Every operand already has the type that its operation needs:
a null check, a conversion or a copy is a node of its own. A `label` names a value in the
failure that it can cause.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal

from twfgen.diagnostics import Position
from twfgen.language.built_ins import BuiltIn, Requirement
from twfgen.language.comments import Comments
from twfgen.language.types import NULL, Type
from twfgen.node import Node, node, rebuilt

Scalar = str | bytes | bool | int | float | Decimal | timedelta | None
"""An enum's value, a UUID, a date or a time is its text, in a Const of that type."""
Role = Literal["local", "state", "results", "temporary"]


@node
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


class _Typed(Node):
    type: Type
    """That of the expression's value."""


class Const(_Typed):
    value: Scalar


class Load(_Typed):
    var: Var


class Named(_Typed):
    """Stands for its `value`, and gives the code the design's name for that."""

    kind: Literal["const", "condition"]
    name: str
    package: str
    value: Expression


class Received(_Typed):
    """What the statement around it has just got: the result of a wait, the item of a
    loop, the subject of a `Match`. With a `position`, one of several such values."""

    position: int | None = None


class Part(_Typed):
    """A record's `field`, a list's `item`, a map's `entry`, or whichever a `dynamic`
    holder turns out to have. A text has items too, and so has a tuple, under a Const key.
    An item or a dynamic part may fail; the others may be null.
    """

    kind: Literal["field", "item", "entry", "dynamic"]
    holder: Expression
    key: Expression
    """For a field, a Const of the name that it travels under."""
    label: str = ""
    """The holder's."""
    creates: bool = False
    """It is a list or map about to be changed, so a missing one is stored first."""


class Entry(Node):
    key: Expression
    value: Expression


class Item(Node):
    """One item of a list, or with `is_spread` all the items of another."""

    value: Expression
    is_spread: bool = False


class MakeRecord(_Typed):
    entries: tuple[Entry, ...]


class MakeMap(_Typed):
    entries: tuple[Entry, ...]
    has_a_place: bool = True
    """Whether it goes where its type is declared."""


class MakeList(_Typed):
    items: tuple[Item, ...]
    has_a_place: bool = True


class Clause(Node):
    """One variable takes each item. Several take the parts of each, which is a tuple."""

    items: Expression
    variables: tuple[Var, ...]
    tests: tuple[Expression, ...]


class Collect(_Typed):
    """A comprehension: of a map if it has a `key`. Its variables are in no Scope."""

    clauses: tuple[Clause, ...]
    key: Expression | None
    value: Expression


class MakeTuple(_Typed):
    items: tuple[Expression, ...]


class Format(_Typed):
    """Its parts, which are all strings, joined. `text` is the design's template."""

    parts: tuple[Expression, ...]
    text: str


class Check(_Typed):
    """The value itself, which fails the run unless it is so."""

    value: Expression
    that: Literal["present"] | Requirement
    label: str


class OrEmpty(_Typed):
    """Null becomes false, or the empty list or map."""

    value: Expression


class Convert(_Typed):
    """`by_shape` goes as if over the wire, and can fail. The others cannot."""

    value: Expression
    how: Literal["by_shape", "decimal", "float", "number", "seconds", "utf8"]
    label: str = ""


class Copy(_Typed):
    """Keeps a change to one variable from showing through another."""

    value: Expression
    is_deep: bool = True


class Not(_Typed):
    value: Expression


class Negate(_Typed):
    value: Expression


class Logical(_Typed):
    """As in Python: it gives one of its sides, and the right one may not be evaluated."""

    operator: Literal["and", "or"]
    left: Expression
    right: Expression


class Conditional(_Typed):
    test: Expression
    then: Expression
    otherwise: Expression


class IfPresent(_Typed):
    """`??` and `?.`. Only `then` reads `var`, which is the subject and is in no Scope."""

    subject: Expression
    var: Var
    then: Expression
    otherwise: Expression


class Compare(_Typed):
    """`operator` is Python's; `is` and `is not` have null on the right."""

    operator: str
    left: Expression
    right: Expression
    is_dynamic: bool = False
    """The types do not show that Python's own operator is right."""
    label: str = ""


class Arithmetic(_Typed):
    """Only `+` and `-` can be dynamic, and only then does `+` join lists. `**` has a small
    constant on the right, and no float; any other power is an intrinsic."""

    operator: str
    left: Expression
    right: Expression
    is_dynamic: bool = False
    label: str = ""
    """What a failure names. It is empty if Python's own operator cannot fail."""


class CallBuiltIn(_Typed):
    function: BuiltIn
    arguments: tuple[Expression, ...]
    label: str = ""


class CallHelper(_Typed):
    helper: Signature
    arguments: tuple[Expression, ...]


Expression = (
    Const
    | Load
    | Named
    | Received
    | Part
    | MakeRecord
    | MakeMap
    | MakeList
    | Collect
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
    | IfPresent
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


@node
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


@node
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
    is_external: bool = False
    """Marked `external`: workers list it, but only `app.py` can give them its code."""

    @property
    def key(self) -> str:
        """Unique among its kind in a design, and the same after an edit."""
        return ".".join(filter(None, (self.package, self.owner, self.name)))


def load(var: Var) -> Load:
    return Load(var.type, var)


def unwrapped(value: Expression) -> Expression:
    """What the design wrote, without the checks, conversions and copies around it."""
    while isinstance(value, (Check, OrEmpty, Convert, Copy)):
        value = value.value
    return value


def root_of(place: Expression) -> Var | None:
    """`order` of `order.lines[0].price`."""
    match unwrapped(place):
        case Part(holder=holder):
            return root_of(holder)
        case CallBuiltIn(function=function, arguments=given) if function.gives_first:
            return root_of(given[0])
        case Load(var=var):
            return var
    return None


def field_name(part: Part | Entry) -> str:
    assert isinstance(part.key, Const)
    return str(part.key.value)


def is_null(value: Expression) -> bool:
    return isinstance(value, Const) and value.value is None


def spelled_out(part: Any) -> Any:
    """A node with each const and each computed condition replaced by its value."""
    if isinstance(part, Named):
        return spelled_out(part.value)
    return rebuilt(part, spelled_out)
