"""Every built-in and everyday expression, run in generated workflows and activities."""

import asyncio
import json
import logging
import textwrap

import pytest
from harness import Project
from pydantic_core import to_json
from temporalio.exceptions import ApplicationError
from temporalio.testing import ActivityEnvironment

from twfgen.language.built_ins import BUILT_INS

GIVEN = {
    "xs": ("[]int", [3, 1, 2]),
    "empty": ("[]int", []),
    "holey": ("[]any", [2, None]),
    "mixed": ("[]any", [2, "secret"]),
    "words": ("[]string", ["b", "a"]),
    "s": ("string", " Ab,cD "),
    "blank": ("string", ""),
    "secret": ("string", "secret"),
    "digits": ("string", "2.345"),
    "day": ("string", "2030-01-31"),
    "m": ("map[string]int", {"b": 2, "a": 1}),
    "none": ("string?", None),
    "zero": ("int", 0),
    "two": ("int", 2),
    "half": ("float", -2.5),
    "huge": ("float", 1e308),
}

# A case is an expression, or statements and then one, with `;` between them.
RESULTS = {
    "xs[1:]": [1, 2],
    "xs[:-1]": [3, 1],
    "xs[::two]": [3, 2],
    "xs[zero:two:1]": [3, 1],
    "xs[-1]": 2,
    "[m.pop(key) for key in m.keys()]": [2, 1],
    "[xs.pop() for x in xs]": [2, 1, 3],
    "[i + pair[0] for i, pair in enumerate(zip(xs, m.keys()))]": [3, 2],
    "s[1:3]": "Ab",
    "s[1]": "A",
    "[x * 2 for x in xs if x > 1]": [6, 4],
    "[w + str(x) for w in words for x in xs if x < 2]": ["b1", "a1"],
    "{k: v + 1 for k, v in m.items()}": {"a": 2, "b": 3},
    "[k for k, v in m if v > 1]": ["b"],
    '"y" if len(xs) > 2 else "n"': "y",
    "len(xs) > 5 ? xs[7] : two": 2,
    'none ?? "else"': "else",
    "zero ?? 9": 0,
    'm["z"] ?? m["a"] ?? 9': 1,
    "none?.upper()": None,
    "none?.upper().length ?? -1": -1,
    "day?.strip()[:4]": "2030",
    "two ** 3": 8,
    "(0 - two) ** 2": 4,
    "-two ** 2": -4,
    "2 ** len(xs)": 8,
    "two ** -1": 0.5,
    "min(1h, 1s * 2 ** two)": "PT4S",
    "decimal(digits) ** 2": "5.499025",
    "-7 // two": -4,
    "half // two": -2,
    "decimal(digits) // two": "1",
    "-7 % two": 1,
    "1_000 * two": 2000,
    "two in xs": True,
    '"z" not in m': True,
    "[s.lower(), upper(s), s.strip(), s.strip(' A')]": [
        " ab,cd ",
        " AB,CD ",
        "Ab,cD",
        "b,cD",
    ],
    "strings.ToLower(s.trim().toUpperCase())": "ab,cd",
    '[s.split(","), s.split()]': [[" Ab", "cD "], ["Ab,cD"]],
    '["-".join(words), words.join("+"), strings.Join(words, s)]': [
        "b-a",
        "b+a",
        "b Ab,cD a",
    ],
    '[xs.join(""), ",".join(xs), blank.join(words)]': ["312", "3,1,2", "ba"],
    '[s.replace(" ", ""), strings.Replace(s, " ", "", 1)]': ["Ab,cD", "Ab,cD "],
    '[s.startswith(" A"), s.endsWith("x"), strings.HasPrefix(s, blank)]': [
        True,
        False,
        True,
    ],
    '[s.contains("cD"), xs.includes(9), m.has("a")]': [True, False, True],
    '[xs.index(two), s.index("b"), xs.indexOf(9), s.indexOf("x")]': [2, 2, -1, -1],
    "[sorted(xs), reversed(xs)]": [[1, 2, 3], [2, 1, 3]],
    "[sorted(words), sorted(m)]": [["a", "b"], ["a", "b"]],
    "sorted(m.items())": [["a", 1], ["b", 2]],
    "[any(x > 2 for x in xs), all(xs), any(empty)]": [True, True, False],
    "[i * x for i, x in enumerate(xs, 1)]": [3, 2, 6],
    "zip(words, xs)": [["b", 3], ["a", 1]],
    "[a + c for a, b, c in zip(xs, words, xs)]": [6, 2],
    "[pair[1] for pair in zip(xs, words)]": ["b", "a"],
    "chunks(xs, two)": [[3, 1], [2]],
    "[m.keys(), Object.keys(m)]": [["b", "a"], ["b", "a"]],
    "sum(m.values())": 3,
    '[m.get("a"), m.get("z"), m.get("z", 7)]': [1, None, 7],
    "[round(half), floor(half), Math.ceil(half), int(half)]": [-3, -3, -2, -2],
    "round(float(digits), two)": 2.35,
    "round(decimal(digits), two)": "2.35",
    'decimal("0.10") + decimal(0.2) * two': "0.50",
    "[abs(half), min(xs), Math.max(two, zero)]": [2.5, 1, 2],
    "[str(two), str(xs), s.toString()]": ["2", "[3,1,2]", " Ab,cD "],
    'int("4") + int(str(two))': 6,
    "date(day) + 1d": "2030-02-01",
    "range(len(xs))[1:]": [1, 2],
    "last = xs.pop(); [last, len(xs)]": [2, 2],
    'first = xs.pop(0); [first, m.pop("a"), m.pop("z", 5), len(m)]': [3, 1, 5, 1],
    "before = xs; xs.remove(3); xs.extend(before); xs.push(7); xs": [1, 2, 3, 1, 2, 7],
    'delete(m, "a"); m.delete("z"); m': {"b": 2},
    "part = xs[:]; part.pop(); append(xs, 4)": [3, 1, 2, 4],
    'log("100%s", two, none, xs); two': 2,
}

# What the failure must say.
FAILURES = {
    "empty.pop()": "empty is empty",
    "xs.pop(two + 1)": "xs has no item",
    "m.pop(secret)": "pop: m has no such key",
    "xs.index(zero)": "index: xs does not hold",
    "s.index(secret)": "index: s does not hold",
    "words.remove(secret); words": "remove: words has no such item",
    "s.split(blank)": "blank is empty",
    "chunks(xs, zero)": "zero must be at least 1",
    "chunks(xs, -1)": "must be at least 1",
    "xs[::zero]": "zero",
    "sorted(mixed)": "sorted: the items of mixed have no order",
    "sorted(holey)": "an item of holey is null",
    '"".join(holey)': "an item of holey is null",
    "none.lower()": "none is null",
    "int(secret)": "int: secret cannot be read",
    "float(secret)": "float: secret cannot be read",
    "decimal(secret)": "decimal: secret cannot be read",
    "date(secret)": "date: secret cannot be read",
    "round(huge * 10)": "round: huge * 10 is out of range",
    "floor(huge * 10)": "floor: huge * 10 is out of range",
    "ceil(huge * 10)": "ceil: huge * 10 is out of range",
    "two // zero": "zero",
    "1s * 2 ** (two * 50)": "is out of range",
    "two ** 10 ** 10": "out of range",
    "(((((two ** 9) ** 9) ** 9) ** 9) ** 9) ** 9": "out of range",
    "zero ** -1": "is undefined or out of range",
    "half ** 0.5": "half ** 0.5 is undefined",
    "huge ** two": "huge ** two is undefined or out of range",
}

CASES = [*RESULTS, *FAILURES]
ARGUMENTS = [value for _, value in GIVEN.values()]

RUN = """
workflow AboutTheRun() -> ([]bool):
    early = history_length()
    await timer(1s)
    later = workflow.history_length() > early
    close complete([later, history_size() >= 0, continue_as_new_suggested()])
"""


def routine(kind, name, is_typed):
    types = (f"{n}: {own if is_typed else 'any'}" for n, (own, _) in GIVEN.items())
    lines = [f"{kind} {name}(number: int, {', '.join(types)}) -> (any):"]
    ending = "return {}" if kind == "activity" else "close complete({})"
    for number, case in enumerate(CASES):
        *statements, value = case.split("; ")
        body = "\n".join([*statements, ending.format(value)])
        lines += [f"    if (number == {number}):", textwrap.indent(body, " " * 8)]
    return "\n".join([*lines, "    " + ending.format("null"), "", ""])


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    routines = (
        routine(kind, f"{name}{kind.title()}", name == "Typed")
        for kind in ("workflow", "activity")
        for name in ("Typed", "Untyped")
    )
    with Project(tmp_path_factory.mktemp("built_ins")) as made:
        result = made.scaffold("".join(routines) + RUN)
        assert "HOLE" not in {each.code for each in result.diagnostics}
        yield made


def assert_are_clear(failures):
    for (case, expected), failure in zip(FAILURES.items(), failures, strict=True):
        assert failure.non_retryable and expected in failure.message, case
        assert "secret" not in failure.message.replace(": secret cannot", ""), case


@pytest.mark.parametrize("name", ["TypedWorkflow", "UntypedWorkflow"])
async def test_in_a_workflow(everything, name, caplog):
    caplog.set_level(logging.INFO, "temporalio.workflow")
    async with everything.serving() as live:
        with live.env.auto_time_skipping_disabled():
            runs = (live.run(name, CASES.index(each), *ARGUMENTS) for each in RESULTS)
            results = await asyncio.gather(*runs)
            runs = (live.failure(name, CASES.index(e), *ARGUMENTS) for e in FAILURES)
            failures = await asyncio.gather(*runs)
    assert dict(zip(RESULTS, results, strict=True)) == RESULTS
    assert_are_clear(failures)
    # The replay logs nothing more.
    assert sum(e.startswith("100%s 2 null [3,1,2]") for e in caplog.messages) == 1


@pytest.mark.parametrize("name", ["typed_activity", "untyped_activity"])
async def test_in_an_activity(everything, name):
    activity = getattr(everything.module("activities").Activities(), name)

    async def result(case):
        arguments = json.loads(json.dumps(ARGUMENTS))
        try:
            got = await ActivityEnvironment().run(
                activity, CASES.index(case), *arguments
            )
        except ApplicationError as failure:
            return failure
        return json.loads(to_json(got))

    assert {case: await result(case) for case in RESULTS} == RESULTS
    assert_are_clear([await result(case) for case in FAILURES])


async def test_a_run_can_ask_about_its_history(everything):
    async with everything.serving() as live:
        assert await live.run("AboutTheRun") == [True, True, False]


def test_the_output_is_tidy(everything):
    everything.assert_tidy()


def test_each_pure_built_in_has_a_case():
    text = " ".join(CASES)
    for row in BUILT_INS.values():
        spellings = row.name, *row.spellings
        assert row.effect != "none" or any(f"{e}(" in text for e in spellings), row.name
