"""The one table of built-in functions. It drives typing, emitting and evaluating.

A function that has `evaluate` needs only its row here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from twfgen.language import types as t
from twfgen.language.types import Type, list_of

MANY = 1000

# In a signature, each of these stands for one type throughout a call.
T = Type("generic", name="T")
SIGNED = Type("generic", name="a number or a duration")
ORDERED = Type("generic", name="what `<` applies to")
SIZED = Type("generic", name="what has a length")

SIZED_KINDS = ("list", "map", "string", "bytes")


class BuiltIn(NamedTuple):
    name: str
    python: str
    """`{0}` is the first argument, and `{all}` is all of them."""
    parameters: tuple[Type, ...] = ()
    result: Type = t.ANY
    evaluate: Callable[..., Any] | None = None
    """Its result for plain values, if they alone decide it."""
    arity: tuple[int, int] | None = None
    """The fewest and the most arguments, if the last parameter repeats or is optional."""
    otherwise: BuiltIn | None = None
    """The overload to try next, if the arguments' number or first type do not suit."""
    checks: Mapping[int, Literal["nonzero", "nonempty"]] = {}
    """What arguments must be, by position, or else the run fails."""
    adds_up: bool = False
    """It is arithmetic, which may be made exact, and starts from its type's zero."""
    is_lazy: bool = False
    """What Python gives can be looped over, but is not yet a list."""
    effect: Literal["none", "reads the run", "changes the run"] = "none"
    outside: str | None = ""
    """The Python outside workflows if it differs, or None if it has no meaning there."""
    can_fail: bool = False
    changes_first: bool = False
    """It changes its first argument, a place, as `evaluate` changes the one it is given."""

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
        for each in particular:
            first = each.parameters[0]
            if shapes[0].kind in (SIZED_KINDS if first == SIZED else [first.kind]):
                return each
        return last

    def parameters_for(self, count: int) -> tuple[Type, ...]:
        return (self.parameters + self.parameters[-1:] * count)[:count]


def _by_name(*rows: BuiltIn) -> dict[str, BuiltIn]:
    return {row.name: row for row in rows}


def _extreme(name: str, choose: Callable[..., Any]) -> BuiltIn:
    """`min` or `max`, of a list or of several values."""
    several = BuiltIn(name, name + "({all})", (ORDERED,), ORDERED, choose, (2, MANY))
    of_a_list = several._replace(parameters=(list_of(ORDERED),), arity=None)
    return of_a_list._replace(checks={0: "nonempty"}, otherwise=several)


def _patch(name: str, python: str) -> BuiltIn:
    row = BuiltIn(name, python, (t.STRING,), t.BOOL)
    return row._replace(effect="changes the run", outside=None)


_DYNAMIC_LEN = BuiltIn(
    "dynamic_len", "length_of({0}, {label})", (t.ANY,), t.INT, can_fail=True
)

BUILT_INS = _by_name(
    BuiltIn("len", "len({0})", (SIZED,), t.INT, otherwise=_DYNAMIC_LEN),
    BuiltIn("abs", "abs({0})", (SIGNED,), SIGNED, abs),
    BuiltIn("sum", "sum({all})", (list_of(SIGNED),), SIGNED, sum, adds_up=True),
    _extreme("min", min),
    _extreme("max", max),
    BuiltIn(
        "range",
        "range({all})",
        (t.INT,),
        list_of(t.INT),
        arity=(1, 3),
        checks={2: "nonzero"},
        is_lazy=True,
    ),
    BuiltIn("append", "", (list_of(T), T), list_of(T), arity=(2, MANY)),
    BuiltIn(
        "now",
        "workflow.now()",
        result=t.TIME,
        effect="reads the run",
        outside="datetime.now(UTC)",
    ),
    BuiltIn(
        "uuid",
        "str(workflow.uuid4())",
        result=t.STRING,
        effect="changes the run",
        outside="str(uuid4())",
    ),
    BuiltIn(
        "random",
        "workflow.random().random()",
        result=t.FLOAT,
        effect="changes the run",
        outside="random()",
    ),
    _patch("patched", "workflow.patched({0})"),
    _patch("deprecated_patch", "deprecated_patch({0})"),
    BuiltIn(
        "workflow.id",
        "workflow.info().workflow_id",
        result=t.STRING,
        effect="reads the run",
        outside=None,
    ),
)
"""Those that a design can call."""

INTRINSICS = _by_name(
    BuiltIn("truth", "bool({0})"),
    BuiltIn("any_result", "any_result({all})"),
    BuiltIn("number_text", "str({0})", evaluate=str),
    BuiltIn("text", "as_text({0})"),
    BuiltIn("list", "list({0})"),
    BuiltIn("keys", "list({0})"),
    BuiltIn("entries", "list({0}.items())"),
    BuiltIn("numbered", "list(enumerate({0}))"),
    BuiltIn("dynamic_items", "items_of({0}, {label})", can_fail=True),
    BuiltIn("dynamic_entries", "entries_of({0}, {label})", can_fail=True),
)
"""Those that only the lowering calls. A dynamic one is for a value of unknown type."""
