"""The built-ins on numbers, and the conversions."""

from collections.abc import Callable
from typing import Any

from twfgen.language import types as t
from twfgen.language.built_ins import evaluation
from twfgen.language.built_ins.rows import (
    MANY,
    NUMERAL,
    NUMERICAL,
    ORDERED,
    SIGNED,
    TEXT,
    BuiltIn,
    named,
    overload,
)
from twfgen.language.types import ANY, INT, STRING, list_of
from twfgen.runtime.workflow.data import exact_numbers
from twfgen.runtime.workflow.data.plain_values import unchanged


def _extremes(choose: Callable[..., Any]) -> list[BuiltIn]:
    """`min` or `max`, of a list or of several values."""
    python = choose.__name__ + "({all})"
    return [
        overload(python, (list_of(ORDERED),), ORDERED, choose, checks={0: "nonempty"}),
        overload(python, (ORDERED,), ORDERED, choose, arity=(2, MANY)),
    ]


NUMBER_ROWS = (
    named(
        "abs(x)",
        "Math.abs math.Abs",
        "A number or a duration without its sign.",
        overload("abs({0})", (SIGNED,), SIGNED, abs),
    ),
    named(
        "sum(xs)",
        "",
        "The total of numbers or durations.",
        overload("sum({all})", (list_of(SIGNED),), SIGNED, sum, adds_up=True),
        takes_lazy=True,
    ),
    named(
        "min(xs)",
        "Math.min math.Min slices.Min",
        "The least of a list, or of several values. An empty list fails.",
        *_extremes(min),
    ),
    named(
        "max(xs)",
        "Math.max math.Max slices.Max",
        "The greatest of a list, or of several values. An empty list fails.",
        *_extremes(max),
    ),
    named(
        "round(x, places?)",
        "Math.round math.Round",
        "The nearest `int`, or with `places` a number of the same type. Halves go away from zero.",
        overload(
            "round_to_int({0}, {label})", (NUMERICAL,), INT, exact_numbers.nearest_int
        ),
        overload(
            "round_to_places({all}, {label})",
            (NUMERICAL, INT),
            NUMERICAL,
            exact_numbers.rounded,
        ),
    ),
    named(
        "floor(x)",
        "math.floor Math.floor math.Floor",
        "The nearest `int` that is no greater.",
        overload("floor_of({0}, {label})", (NUMERICAL,), INT, exact_numbers.floor),
    ),
    named(
        "ceil(x)",
        "math.ceil Math.ceil math.Ceil",
        "The nearest `int` that is no less.",
        overload("ceil_of({0}, {label})", (NUMERICAL,), INT, exact_numbers.ceil),
    ),
    named(
        "int(x)",
        "parseInt int64 math.trunc Math.trunc",
        "A number without its fraction, or the whole number that a text spells.",
        overload("to_int({0}, {label})", (NUMERAL,), INT, exact_numbers.read_int),
    ),
    named(
        "float(x)",
        "parseFloat float64",
        "A number, or the one that a text spells, as a `float`.",
        overload(
            "to_float({0}, {label})", (NUMERAL,), t.FLOAT, exact_numbers.read_float
        ),
    ),
    named(
        "decimal(x)",
        "Decimal",
        "A number, or the one that a text spells, as an exact `decimal`.",
        overload("{0}", (t.DECIMAL,), t.DECIMAL, unchanged),
        overload(
            "to_decimal({0}, {label})",
            (NUMERAL,),
            t.DECIMAL,
            exact_numbers.read_decimal,
        ),
    ),
    named(
        "date(x)",
        "",
        "The day of a time, in that time's own zone, or the day that ISO 8601 text spells.",
        overload("{0}.date()", (t.TIME,), t.DATE, evaluation.day_of),
        *(
            overload("to_date({0}, {label})", (each,), t.DATE, evaluation.day_of)
            for each in (STRING, ANY)
        ),
    ),
    named(
        "str(x)",
        "String string toString strconv.Itoa",
        'The text that `"{x}"` gives: the value as JSON, without a string\'s quotes.',
        overload("{0}", (TEXT,), STRING, unchanged),
    ),
)
