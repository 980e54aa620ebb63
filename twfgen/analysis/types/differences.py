"""`a - b` where time is involved, and each side could be a time or a duration.

Where the design does not show which, the operand is left as `any`, and the run reads it.
"""

import re
from functools import partial
from typing import TypeGuard

from twfgen.analysis.program import Program
from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.typevars import (
    Demand,
    Evidence,
    TypeVariable,
    capitalised,
    hinted,
    used,
)
from twfgen.language import types as t
from twfgen.language.operators import MOMENTS
from twfgen.language.types import Type
from twfgen.parser import syntax as s

_SPAN = re.compile(
    "(Age|Delay|Duration|Grace|Interval|Margin|Period|Retention|Timeout|TTL|Ttl|Window)$"
)
_OPEN = hinted(t.ANY)
"""Two times, two durations and two numbers of seconds all differ by a duration."""


def tie_operands(
    solver: Solver,
    binary: s.Binary,
    whole: TypeVariable,
    left: TypeVariable,
    right: TypeVariable,
) -> None:
    """What the wanted type of a difference says of each operand, given the other."""

    def moves_back(first: Type) -> None:
        if first.kind in MOMENTS:
            solver.demand(right, hinted(t.DURATION))

    def spans(is_sure: bool, first: Type, second: Type) -> None:
        if {first.kind, second.kind} <= {"unknown", "any"}:
            solver.demand(left, _OPEN)
            solver.demand(right, _OPEN)
        elif is_sure and first.kind in MOMENTS:
            solver.demand(right, used(first))
        elif is_sure and second.kind == "duration":
            solver.demand(left, hinted(t.DURATION))

    def pass_back(wanted: Demand) -> None:
        if wanted.evidence > Evidence.HINTED:
            return
        if wanted.type.kind in MOMENTS:
            solver.on_shapes(moves_back, left)
        elif wanted.type.kind == "duration" or wanted == _OPEN:
            # A timer only hints at a duration, since it also takes a time.
            is_sure = wanted.evidence <= Evidence.USED
            solver.on_shapes(partial(spans, is_sure), left, right)

    solver.on_demand(whole, pass_back)
    if _is_named_like_a_span(binary.right):
        solver.on_shapes(moves_back, left)


def divided_by_a_duration(value: s.Expression) -> Demand:
    return used(t.DURATION) if _is_subtraction(value) else _OPEN


def may_be_seconds(value: s.Expression, typevar: TypeVariable) -> bool:
    """Whether it is a number only because an open difference counts in seconds."""
    is_number = typevar.type.kind == "number"
    return is_number and _is_subtraction(value) and _OPEN in typevar.demands


def subtracts_unknowns(program: Program, value: s.Expression) -> bool:
    """Whether only the run can tell numbers from times and durations in `a - b - c`."""
    if not _is_subtraction(value) or value in program.hole_calls:
        return False
    parts = value, value.left, value.right
    own, first, second = (program.shape(program.types[each]).kind for each in parts)
    return (own, second) == ("number", "any") and (
        first == "any" or subtracts_unknowns(program, value.left)
    )


def _is_subtraction(value: s.Expression) -> TypeGuard[s.Binary]:
    return isinstance(value, s.Binary) and value.operator == "-"


def _is_named_like_a_span(side: s.Expression) -> bool:
    """`now() - x.retention` and `now() - x.created` differ in nothing but the name."""
    name = side.name if isinstance(side, (s.Name, s.Field)) else ""
    return bool(_SPAN.search(capitalised(name)))
