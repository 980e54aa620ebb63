"""Each built-in's Python, and its `evaluate`, against Python's own on seeded values."""

import math
import operator
import random
from copy import deepcopy
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest
from temporalio.exceptions import ApplicationError

from twfgen.language import built_ins as table
from twfgen.language import types as t
from twfgen.runtime.workflow.data import (
    list_functions,
    number_functions,
    plain_values,
    values,
)

TRIES = 400
FAILS = "fails"
ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
RUNTIME = (
    vars(values) | vars(plain_values) | vars(list_functions) | vars(number_functions)
)
CHECKS = {"nonzero": "nonzero", "nonempty": "nonempty", "positive": "above_zero"}

TEXTS = ["", " ", "a", "ab", " Ab,a ", ",", "ß", "12", "-7", "2.50", "1e3", "nan"]
TEXTS += ["2030-01-31", "2030-01-31T23:00:00-05:00"]
INTS = [-3, -2, -1, 0, 1, 2, 3, 15, 25, 150]
FLOATS = [-2.5, -0.5, 0.0, 0.49999999999999994, 0.5, 1.5, 2.675, 1e22, math.inf]
DECIMALS = [*map(Decimal, ["-2.345", "-0.001", "0", "0.5", "2.345", "1" * 30 + ".5"])]
NUMBERS = INTS + FLOATS + DECIMALS
SAMPLES = {
    t.STRING: TEXTS,
    t.INT: INTS,
    t.DECIMAL: DECIMALS,
    t.TIME: [datetime(2030, 1, 31, 23, tzinfo=UTC)],
    table.TEXT: TEXTS,
    table.NUMERICAL: NUMBERS,
    table.NUMERAL: [*NUMBERS, *TEXTS, True, None, [1]],
    table.SIGNED: INTS,
    table.TESTED: [0, 1, "", None, True],
}


def sample(chance, pattern):
    if pattern == t.ANY:
        kinds = [t.STRING, t.INT, t.list_of(t.STRING), t.map_of(t.INT)]
        return sample(chance, chance.choice(kinds))
    if not pattern.items:
        return chance.choice(SAMPLES.get(pattern, INTS))
    items = [sample(chance, pattern.item) for _ in range(chance.randrange(5))]
    return items if pattern.kind == "list" else dict(zip(TEXTS, items, strict=False))


def half_away(number, places=None):
    digits = str(number) if places is not None else number
    scale = Fraction(10) ** (places or 0)
    exact = Fraction(digits) * scale
    whole = math.floor(abs(exact) + Fraction(1, 2)) * (-1 if exact < 0 else 1)
    if places is None:
        return whole
    if isinstance(number, Decimal):
        return Decimal(f"{whole}e{-places}")
    return type(number)(whole / scale)


def finite(number):
    if not math.isfinite(number):
        raise OverflowError
    return number


def find(holder, sought):
    if isinstance(holder, str):
        return holder.find(sought)
    return list.index(holder, sought) if list.count(holder, sought) else -1


def joined(one, other):
    separator, items = (one, other) if isinstance(one, str) else (other, one)
    return str.join(separator, list.copy(items))


def chunks(items, size):
    if size < 1:
        raise ValueError
    return [items[n * size :][:size] for n in range(math.ceil(len(items) / size))]


def discard(entries, key):
    if key in entries:
        del entries[key]


def method(name):
    return lambda first, *rest: getattr(first, name)(*rest)


PYTHON = {
    **{name: method(name) for name in ("lower", "upper", "strip", "split", "replace")},
    **{name: method(name) for name in ("startswith", "endswith", "index", "get")},
    **{name: method(name) for name in ("extend", "remove")},
    **{
        each.__name__: each for each in (sorted, any, all, abs, sum, min, max, int, str)
    },
    "pop": lambda xs, *key: xs.pop(
        *(map(str, key[:1]) if type(xs) is dict else key[:1]), *key[1:]
    ),
    "join": joined,
    "indexOf": find,
    "reversed": lambda items: list(reversed(items)),
    "enumerate": lambda *given: list(enumerate(*given)),
    "zip": lambda *lists: list(zip(*lists, strict=False)),
    "chunks": chunks,
    "keys": lambda entries: list(entries.keys()),
    "values": lambda entries: list(entries.values()),
    "items": lambda entries: list(entries.items()),
    "delete": discard,
    "round": half_away,
    "floor": math.floor,
    "ceil": math.ceil,
    "float": lambda value: finite(float(value)),
    "decimal": lambda x: finite(Decimal(repr(x) if type(x) is float else x)),
    "date": lambda moment: date.fromisoformat(str(moment)[:10]),
}


def outcome(function, given, errors):
    """The result with its type, and what has become of the arguments."""
    given = deepcopy(given)
    try:
        result = function(*given)
    except errors:
        return FAILS
    if isinstance(result, list):
        result = [list(each) if type(each) is tuple else each for each in result]
    return type(result), result, given


def generated(row):
    """The row as generated code spells it, with the checks of its arguments."""

    def call(*given):
        names = [f"given[{n}]" for n in range(len(given))]
        for n, check in row.checks.items():
            names[n] = f"{CHECKS[check]}({names[n]}, 'x')"
        code = row.python.format(*names, all=", ".join(names), label="'x'")
        try:
            result = eval(code, RUNTIME | {"given": given})
        except ApplicationError as failure:
            assert failure.non_retryable and " x" in f" {failure.message}"
            assert failure.__context__ is None
            raise
        if row.is_lazy:
            return list(result)
        return None if row.is_statement else result

    return call


def checked(row):
    def call(*given):
        for n, check in row.checks.items():
            if not given[n] or (check == "positive" and given[n] < 0):
                raise ValueError
        return row.evaluate(*given)

    return call


def assert_agree(row, python, given):
    expected = outcome(python, given, ERRORS)
    assert outcome(generated(row), given, ApplicationError) == expected, given
    assert outcome(checked(row), given, ERRORS) == expected, given
    return expected


OVERLOADS = [
    pytest.param(row.name, each, count, id=f"{row.name}-{count}-{n}")
    for row in table.BUILT_INS.values()
    for count in range(1, 5)
    for n, each in enumerate(row.overloads(count))
    if each.evaluate and row.name != "log"
]


@pytest.mark.parametrize(("name", "row", "count"), OVERLOADS)
def test_a_built_in_does_as_python_does(name, row, count):
    chance, outcomes = random.Random(name), []
    for _ in range(TRIES):
        given = [sample(chance, each) for each in row.parameters_for(count)]
        if name == "decimal" and type(given[0]) is list:
            continue  # Python reads a list as a sign, digits and an exponent.
        outcomes.append(assert_agree(row, PYTHON[name], given))
    assert any(each != FAILS for each in outcomes)


def test_items_that_are_null_or_mixed_have_no_order():
    chance, row = random.Random(1), table.BUILT_INS["sorted"].otherwise.if_mixed
    for _ in range(TRIES):
        items = chance.choices(
            [1, 2.5, Decimal(2), "a", "b", {}], k=chance.randrange(4)
        )
        assert_agree(row, sorted, [items])
    assert assert_agree(row, lambda _: None < 1, [[None]]) == FAILS


@pytest.mark.parametrize("exact", [False, True])
def test_a_power_is_pythons_unless_json_could_not_carry_it(exact):
    def power(base, exponent):
        if exact and base == exponent == 0:
            return Decimal(1)
        result = base**exponent
        if exact and not result.is_finite():
            raise OverflowError
        return result if exact or type(result) is int else finite(result)

    bases = DECIMALS[:-1] if exact else INTS + FLOATS
    for base in bases:
        for exponent in INTS + (bases if exact else FLOATS):
            assert_agree(table.INTRINSICS["power"], power, [base, exponent])


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("power", [7, 10**12]),
        ("whole_power", [2, -1]),
        ("quotient", [Decimal("1e40"), 3]),
    ],
)
def test_an_operator_fails_at_once_on_a_result_that_is_out_of_reach(name, given):
    assert outcome(generated(table.INTRINSICS[name]), given, ApplicationError) == FAILS


def test_a_slice_is_pythons():
    chance = random.Random(1)
    for _ in range(TRIES):
        items = sample(chance, chance.choice([t.STRING, t.list_of(t.INT)]))
        bounds = [chance.choice([None, -2, -1, 1, 2, 9]) for _ in range(3)]
        row = table.INTRINSICS[table.slice_name(*map(bool, bounds))]
        python = operator.itemgetter(slice(*bounds))
        assert_agree(
            row, lambda xs, *_, f=python: f(xs), [items, *filter(None, bounds)]
        )


@pytest.mark.parametrize(
    ("given", "places", "text"),
    [("2.5", 2, "2.50"), ("-0.001", 2, "0.00"), ("1250.5", -2, "1300")],
)
def test_a_rounded_decimal_reads_as_an_amount(given, places, text):
    assert str(number_functions.round_to_places(Decimal(given), places, "x")) == text


@pytest.mark.parametrize("value", ["secret", "1e999999999", timedelta(1), b"1"])
@pytest.mark.parametrize("name", ["int", "float", "decimal", "date"])
def test_a_failed_conversion_quotes_nothing(name, value):
    with pytest.raises(ApplicationError) as raised:
        RUNTIME[f"to_{name}"](value, "order.code")
    assert raised.value.message.startswith(f"{name}: order.code cannot be read as a")
    assert str(value) not in raised.value.message


def test_each_spelling_names_one_row():
    for row in table.BUILT_INS.values():
        assert row.description and row.usage.startswith(row.name)
        for spelling in row.spellings:
            assert table.function_spelled(spelling) is row
            assert table.function_spelled(spelling.rpartition(".")[2]) is row
    assert table.method_spelled("includes").name == "contains"
    assert table.function_spelled("Math.log") is None
    assert table.method_spelled("log") is table.method_spelled("now") is None
