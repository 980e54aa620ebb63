"""What a row of the table says, and how one of its overloads is chosen."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, Literal, NamedTuple

from twfgen.language import types as t
from twfgen.language.types import Type

MANY = 1000

Requirement = Literal["nonzero", "nonempty", "positive"]

# In a signature, each of these stands for one type throughout a call.
T, U, V = (Type("generic", name=name) for name in "TUV")
"""Values that are only moved about, and never looked into."""
COMPARED = Type("generic", name="what is looked for, by `==`")
SORTABLE = Type("generic", name="what can be sorted")
NUMERICAL = Type("generic", name="a number")
SIGNED = Type("generic", name="a number or a duration")
ORDERED = Type("generic", name="what `<` applies to")
SIZED = Type("generic", name="what has a length")
KEY = Type("generic", name="a key of the map")
"""Python gives it as text."""

# These stand for any type that suits, which may differ from argument to argument.
TESTED = Type("generic", name="anything, for its truth")
TEXT = Type("generic", name="anything but null, as its text")
SHOWN = Type("generic", name="anything, as its text")
NUMERAL = Type("generic", name="a number, or the text of one")

MAY_BE_NULL = (T, U, V, COMPARED, SORTABLE, TESTED, SHOWN)
"""These take a value as it is. The others compute with it."""

SIZED_KINDS = ("list", "map", "string", "enum", "bytes")
_KINDS_FOR = {
    SORTABLE: (
        *(*t.NUMERIC, *t.TEXTUAL, "duration", "time", "date", "bytes"),
        *("bool", "flag", "tuple", "list"),
    ),
    NUMERICAL: t.NUMERIC,
    SIGNED: (*t.NUMERIC, "duration"),
    SIZED: SIZED_KINDS,
    NUMERAL: (*t.NUMERIC, "string", "enum", "bool", "flag"),
    t.STRING: t.TEXTUAL,
    t.DECIMAL: t.NUMERIC,
}
_UNKNOWN_KINDS = ("any", "unknown", "null")


def _is_for(pattern: Type, shape: Type) -> bool:
    if pattern in _KINDS_FOR:
        return shape.kind in _KINDS_FOR[pattern]
    return pattern.kind in ("generic", shape.kind)


class BuiltIn(NamedTuple):
    """One overload, and by `otherwise` those after it. Only the first has the docs.

    One whose result is null gives no value, so it is a built-in only as a statement.
    """

    name: str
    python: str
    """`{0}` is the first argument, `{all}` is all of them, and `{label}` names the first
    in a failure. Empty if the lowering has nodes for it."""
    parameters: tuple[Type, ...] = ()
    result: Type = t.ANY
    evaluate: Callable[..., Any] | None = None
    """Its result for plain values, if they alone decide it. A tuple is a list here. It
    raises one of Python's own errors where the run fails."""
    arity: tuple[int, int] | None = None
    """The fewest and the most arguments, if the last parameter repeats or is optional."""
    otherwise: BuiltIn | None = None
    """The overload to try next, if the arguments' number or first type do not suit."""
    checks: Mapping[int, Requirement] = {}
    """What arguments must be, by position, or else the run fails."""
    adds_up: bool = False
    """It is arithmetic, which may be made exact, and starts from its type's zero."""
    is_lazy: bool = False
    """What Python gives can be looped over, but is not yet a list."""
    takes_lazy: bool = False
    """Its Python only loops over its lists, once."""
    effect: Literal["none", "reads the run", "changes the run"] = "none"
    outside: str | None = ""
    """The Python outside workflows if it differs, or None if it has no meaning there."""
    can_fail: bool = False
    changes_first: bool = False
    """It changes its first argument, a place, as `evaluate` changes the one it is given."""
    adds: bool = False
    """Its later arguments, or their items, go into the first."""
    gives_first: bool = False
    """Its result is its first argument itself, so that a change to it shows there."""
    is_membership: bool = False
    """It is `second in first`."""
    upserts: Literal["search_attributes", "memo"] | None = None
    if_mixed: BuiltIn | None = None
    """What the lowering calls instead, unless the items are sure to have an order."""
    if_untyped: BuiltIn | None = None
    """What it calls if their type is unknown."""
    is_method: bool = True
    """Its first argument may also stand before a dot."""
    spellings: tuple[str, ...] = ()
    """Its other names. One with a qualifier is also read without it."""
    usage: str = ""
    description: str = ""

    @property
    def is_statement(self) -> bool:
        return self.result.kind == "null"

    def overloads(self, count: int) -> list[BuiltIn]:
        """Those that take so many arguments."""
        fewest, most = self.arity or (len(self.parameters),) * 2
        others = self.otherwise.overloads(count) if self.otherwise else []
        return [self, *others] if fewest <= count <= most else others

    def takes(self, count: int) -> bool:
        return bool(self.overloads(count))

    def overload_for(self, shapes: Sequence[Type]) -> BuiltIn:
        """The last one is for whatever suits no other."""
        *particular, last = self.overloads(len(shapes))
        suited = (each for each in particular if _is_for(each.parameters[0], shapes[0]))
        return next(suited, last)

    def applies_to(self, first: Type, count: int, item: Type = t.ANY) -> bool:
        """Whether a call can mean this function, by the shape of its first argument, and
        of that one's items. An overload for `any` is only for values of unknown type.
        """

        def suits(pattern: Type, shape: Type) -> bool:
            is_same_family = t.family(pattern) == t.family(shape)
            if shape.kind in _UNKNOWN_KINDS:
                return True
            return (is_same_family or _is_for(pattern, shape)) and (
                pattern.items != (SORTABLE,) or suits(SORTABLE, item)
            )

        return any(suits(each.parameters[0], first) for each in self.overloads(count))

    def parameters_for(self, count: int) -> tuple[Type, ...]:
        return (self.parameters + self.parameters[-1:] * count)[:count]


def overload(
    python: str,
    parameters: tuple[Type, ...],
    result: Type,
    evaluate: Callable[..., Any] | None = None,
    **more: Any,
) -> BuiltIn:
    """One that has the name of its row, unless it is given another."""
    row = BuiltIn("", python, parameters, result, evaluate)
    return row._replace(can_fail="{label}" in python, **more)


def named(
    usage: str, spellings: str, description: str, *overloads: BuiltIn, **shared: Any
) -> BuiltIn:
    """A row. Its name begins `usage`, and blanks part its other spellings."""
    name = usage.partition("(")[0]
    own = [each._replace(name=each.name or name, **shared) for each in overloads]
    first: BuiltIn = reduce(lambda rest, e: e._replace(otherwise=rest), reversed(own))
    others = tuple(spellings.split())
    return first._replace(usage=usage, spellings=others, description=description)
