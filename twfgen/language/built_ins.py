"""The one table of built-in functions. It drives checking, emitting and evaluating.

A function with fixed `parameters`, a `result` and `evaluate` needs only its row here.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from twfgen.language import types as t
from twfgen.language.types import Type

MANY = 1000


class BuiltIn(NamedTuple):
    name: str
    python: str
    """`{0}` is the first argument, and `{all}` is all of them."""
    parameters: tuple[Type, ...] = ()
    result: Type | None = None
    """None if the types follow from the arguments, by a rule of the function's own."""
    evaluate: Callable[..., Any] | None = None
    """Its result for plain values, if they alone decide it."""
    arity: tuple[int, int] | None = None
    """The fewest and the most arguments, where `parameters` does not say."""
    effect: Literal["none", "reads the run", "changes the run"] = "none"
    outside: str | None = ""
    """The Python outside workflows if it differs, or None if it has no meaning there."""
    can_fail: bool = False

    def takes(self, count: int) -> bool:
        fewest, most = self.arity or (len(self.parameters),) * 2
        return fewest <= count <= most


def _by_name(*rows: BuiltIn) -> dict[str, BuiltIn]:
    return {row.name: row for row in rows}


BUILT_INS = _by_name(
    BuiltIn("len", "len({0})", arity=(1, 1)),
    BuiltIn("abs", "abs({0})", evaluate=abs, arity=(1, 1)),
    BuiltIn("sum", "sum({all})", evaluate=sum, arity=(1, 1)),
    BuiltIn("min", "min({all})", evaluate=min, arity=(1, MANY)),
    BuiltIn("max", "max({all})", evaluate=max, arity=(1, MANY)),
    BuiltIn("range", "range({all})", arity=(1, 3)),
    BuiltIn("append", "", arity=(2, MANY)),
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
    BuiltIn(
        "patched",
        "workflow.patched({0})",
        (t.STRING,),
        t.BOOL,
        effect="changes the run",
        outside=None,
    ),
    BuiltIn(
        "deprecated_patch",
        "deprecated_patch({0})",
        (t.STRING,),
        t.BOOL,
        effect="changes the run",
        outside=None,
    ),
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
    BuiltIn("dynamic_len", "length_of({0}, {label})", can_fail=True),
    BuiltIn("dynamic_items", "items_of({0}, {label})", can_fail=True),
    BuiltIn("dynamic_entries", "entries_of({0}, {label})", can_fail=True),
)
"""Those that only the lowering calls. A dynamic one is for a value of unknown type."""
