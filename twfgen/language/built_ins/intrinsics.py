"""The functions that only the lowering calls."""

import operator
from datetime import UTC, datetime, time
from itertools import product
from typing import Any

from twfgen.language import types as t
from twfgen.language.built_ins.evaluation import of_kind
from twfgen.language.built_ins.rows import BuiltIn, T
from twfgen.runtime.workflow.data import exact_numbers


def slice_name(start: bool, stop: bool, step: bool) -> str:
    """Of the intrinsic that takes a list or text, and then just those bounds."""
    return f"slice {'start' * start}:{'stop' * stop}{':step' * step}"


def _slice(start: bool, stop: bool, step: bool) -> BuiltIn:
    def evaluate(items: Any, *given: int) -> Any:
        bounds = iter(given)
        return items[slice(*(next(bounds) if e else None for e in (start, stop, step)))]

    holes = iter(["{1}", "{2}", "{3}"])
    first, last, stride = (next(holes) if e else "" for e in (start, stop, step))
    python = f"{{0}}[{first}:{last}{':' * step}{stride}]"
    parameters = t.list_of(T), *[t.INT] * (start + stop + step)
    name = slice_name(start, stop, step)
    return BuiltIn(name, python, parameters, t.list_of(T), evaluate)


def _only(name: str, function: str, *kinds: type) -> BuiltIn:
    """A value of unknown type itself, which fails the run unless it is of those kinds."""
    row = BuiltIn(name, function + "({0}, {label})", can_fail=True, gives_first=True)
    return row._replace(evaluate=lambda value: of_kind(value, *kinds))


def _operator(name: str, evaluate: Any) -> BuiltIn:
    python = name + "_of({all}, {label})"
    return BuiltIn(name, python, evaluate=evaluate, can_fail=True)


_ROWS = (
    BuiltIn("truth", "bool({0})"),
    BuiltIn("any_result", "any_result({all})"),
    BuiltIn("number_text", "str({0})", evaluate=str),
    BuiltIn("text", "as_text({0})"),
    BuiltIn(
        "uuid",
        "workflow.uuid4()",
        result=t.UUID,
        effect="changes the run",
        outside="uuid4()",
    ),
    BuiltIn(
        "midnight",
        "datetime.combine({0}, datetime.min.time(), UTC)",
        evaluate=lambda day: datetime.combine(day, time.min, UTC),
    ),
    BuiltIn("list", "list({0})"),
    BuiltIn("keys", "list({0})"),
    BuiltIn("entries", "list({0}.items())"),
    BuiltIn("numbered", "list(enumerate({0}))"),
    BuiltIn("dynamic_items", "items_of({0}, {label})", can_fail=True, gives_first=True),
    BuiltIn("dynamic_entries", "entries_of({0}, {label})", can_fail=True),
    _only("dynamic_list", "must_be_list", list),
    _only("dynamic_map", "must_be_map", dict),
    _only("dynamic_sliceable", "must_be_sliceable", list, str, bytes),
    *(_slice(*bounds) for bounds in product((False, True), repeat=3)),
    _operator("power", exact_numbers.power),
    _operator("whole_power", exact_numbers.whole_power),
    _operator("scaled_duration", operator.mul),
    _operator("quotient", operator.floordiv),
)

INTRINSICS = {row.name: row for row in _ROWS}
"""A dynamic one is for a value of unknown type."""
