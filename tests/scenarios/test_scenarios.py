"""Which scenarios a design gets, read from the tests that are written for it."""

import re

import pytest

from twfgen.emit.tests import folding
from twfgen.language.built_ins import BUILT_INS, BuiltIn
from twfgen.language.types import STRING


def test_a_race_gets_a_named_scenario_per_case_and_one_failure(explored):
    found, left_out = explored("""
        workflow W(n: int) -> (int):
            signal Accept(extra: int):
                pass
            activity A(n + 1) -> base
            await one:
                signal Accept -> (extra):
                    close complete(base + extra)
                timer(7d):
                    close fail(Lapsed{days: 7})
        """)
    start, call = "run = temporal.start(W, 3)", 'run.expect_activity("A", 4)'
    assert found == {
        "test_completes_on_accept": [
            start,
            f"{call}.complete(4)",
            "run.expect_timer(timedelta(days=7))",
            'run.signal("Accept", 5)',
            "assert run.result() == 9",
        ],
        "test_times_out_after_seven_days": [
            start,
            f"{call}.complete(4)",
            "run.expect_timer(timedelta(days=7)).fire()",
            'assert run.failure().type == "Lapsed"',
            'assert run.failure().detail == {"days": 7}',
        ],
        "test_fails_when_a_fails": [
            start,
            f'{call}.fail("AFailed")',
            'assert run.failure().type == "AFailed"',
        ],
    }
    assert left_out == []


def inputs(found):
    return {re.search(r"start\(W, (.*)\)", lines[0])[1] for lines in found.values()}


@pytest.mark.parametrize(
    ("kind", "conditions", "values"),
    [
        ("int", ["n > 50"], {"50", "51"}),
        ("int", ["n * 2 + 1 <= 21"], {"10", "11"}),
        ("int", ["n >= 100", "n >= 50"], {"100", "99", "50", "49"}),
        ("decimal", ["n < 9.99"], {'Decimal("9.98")', 'Decimal("9.99")'}),
        ("duration", ["n > 1m"], {"timedelta(minutes=1)", "timedelta(seconds=61)"}),
        ("string", ['n == "gold"'], {'"gold"', '"n"'}),
    ],
)
def test_inputs_lie_on_both_sides_of_each_boundary(explored, kind, conditions, values):
    checks = "".join(f'    if ({c}):\n        close fail("no")\n' for c in conditions)
    found, _ = explored(f"workflow W(n: {kind}):\n{checks}")
    assert inputs(found) == values


def test_an_earlier_condition_does_not_hide_a_later_branch(explored):
    found, left_out = explored("""
        workflow W(n: int):
            if (n > 0):
                activity A(n)
            if (n == -7):
                activity B(n)
        """)
    assert "-7" in inputs(found) and left_out == []


def test_a_loop_runs_empty_and_repeated(explored):
    found, _ = explored("""
        workflow W(ns: list[int]):
            for (n in ns):
                activity A(n)
        """)
    assert {"[]", "[3, 4]"} <= inputs(found)


def test_independent_branches_share_scenarios(explored):
    checks = "".join(
        f"    if (f.x{n} > 1):\n        activity A({n})\n" for n in range(30)
    )
    found, left_out = explored(f"workflow W(f: Form):\n{checks}")
    assert len(found) == 3 and left_out == []


def test_a_signal_is_sent_between_the_checks_that_it_must_fall_between(explored):
    found, left_out = explored("""
        workflow W() -> (int):
            signal Stop():
                stopped = true
            activity A(1)
            if (stopped):
                close complete(1)
            activity B(2)
            if (stopped):
                close complete(2)
            close complete(3)
        """)
    (second,) = [lines for lines in found.values() if lines[-1].endswith("== 2")]
    assert second[2:4] == ['b = run.expect_activity("B", 2)', 'run.signal("Stop")']
    assert left_out == []


COUNTING = """
    workflow W():
        count = 0
        for:
            activity A(count)
            count = count + 1
            if (count >= LIMIT):
                close continue_as_new()
    """


def test_a_long_loop_is_run_to_its_end_and_written_as_a_loop(explored):
    found, left_out = explored(COUNTING.replace("LIMIT", "500"))
    lines = found["test_continues_as_new_when_count_is_at_least_500"]
    assert lines[-3:] == [
        "for n in range(498):",
        '    run.expect_activity("A", 2 + n).complete(5)',
        "assert run.next_arguments() == []",
    ]
    assert left_out == []


def test_a_branch_after_thousands_of_passes_is_named(explored):
    _, left_out = explored(COUNTING.replace("LIMIT", "50000"))
    assert left_out == [
        "d.twf:6: no test reaches `if (count >= 50000)` being true in W: "
        "it comes only after about 50,000 passes"
    ]


@pytest.mark.parametrize(
    ("body", "line", "reason"),
    [
        (["await one:", "    timer(1m):", "    timer(1h):"], 4, "an earlier timer"),
        (["if (n > 5):", "    if (n < 2):", "        pass"], 3, "no inputs"),
        (["if (1 > 2):", "    pass"], 2, "nothing in it can vary"),
        (["close complete", "activity A(n)"], 3, "never lead there"),
        (["m = n / 0", "activity A(n)"], 1, "line 2 always fails"),
        (["for:", "    n = n"], 1, "thousands of steps"),
    ],
)
def test_what_cannot_be_reached_is_named_with_its_reason(explored, body, line, reason):
    _, left_out = explored(
        "workflow W(n: int):\n" + "".join(f"    {b}\n" for b in body)
    )
    assert [each for each in left_out if f"d.twf:{line}: " in each and reason in each]


def test_a_saga_fails_at_each_step_and_is_cancelled(explored):
    found, _ = explored("""
        workflow W():
            # twfgen: compensate C(1)
            activity A(1)
            # twfgen: compensate C(2)
            activity B(2)
        """)
    undone = {
        name: [int(n) for n in re.findall(r'"C", (\d)', "".join(lines))]
        for name, lines in found.items()
    }
    assert undone == {
        "test_completes": [],
        "test_fails_when_a_fails": [1],
        "test_fails_when_c_fails": [2, 1, 2],
        "test_is_cancelled_during_b": [2, 1],
    }


def test_a_retry_profile_is_counted_out_and_a_catch_taken_both_ways(explored):
    found, left_out = explored("""
        workflow W() -> (string):
            # twfgen: retry limited
            # twfgen: catch problem
            activity A(1)
            if (problem and problem.type == "Declined"):
                close complete("declined")
            close complete("fine")
        """)
    failures = {line for lines in found.values() for line in lines if ".fail(" in line}
    call = (
        'run.expect_activity("A", 1, retry_policy=RetryPolicy(initial_interval='
        "timedelta(seconds=2), backoff_coefficient=1.5, maximum_attempts=2))"
    )
    assert failures == {
        f'{call}.fail("{kind}", "out of order", attempts=2)'
        for kind in ("Declined", "AFailed")
    }
    assert left_out == []


def test_deeply_nested_fan_outs_stay_small(explored):
    levels = "".join(
        f"{'    ' * (2 * n + 1)}await all:\n{'    ' * (2 * n + 2)}for (x{n} in xs):\n"
        for n in range(12)
    )
    found, _ = explored(
        f"workflow W(xs: list[int]):\n{levels}{'    ' * 25}activity A(1)\n"
    )
    assert inputs(found) == {"[]", "[3]"}


def test_folding_keeps_lines_that_do_not_step_evenly():
    lines = [("f(", n * n, ")") for n in range(10)]
    assert folding.folded(lines, "n") == lines
    loop = folding.folded([("f(", 9 - 3 * n, ")") for n in range(10)], "n")
    assert [*map("".join, loop)] == ["for n in range(10):", "    f(9 - 3 * n)"]


def test_an_untyped_input_is_read_by_key_and_then_looped_over(explored):
    found, left_out = explored("""
        workflow W(counts: any):
            if (counts["red"] == 3):
                close complete
            for (colour in counts):
                activity A(len(colour))
        """)
    assert not left_out
    assert any('"A", 3' in line for lines in found.values() for line in lines)


def test_both_sides_of_a_stored_and_stay_open_when_one_may_be_null(explored):
    _, left_out = explored("""
        workflow W(known: bool?, paid: bool) -> (int):
            ready = known and paid
            if (ready):
                close complete(1)
            if (paid):
                close complete(2)
            close complete(3)
        """)
    assert not left_out


def test_arithmetic_on_text_is_a_failing_path(explored):
    _, left_out = explored("""
        workflow W(given: any) -> (any):
            if (given == "all"):
                close complete(given - 1)
            close complete(0)
        """)
    warnings = [each for each in left_out if not isinstance(each, str)]
    assert [(each.code, each.at.line) for each in warnings] == [("FAILING_PATH", 3)]


def test_a_new_pure_built_in_needs_only_its_row(explored, monkeypatch):
    upper = BuiltIn("upper", "{0}.upper()", (STRING,), STRING, evaluate=str.upper)
    monkeypatch.setitem(BUILT_INS, "upper", upper)
    found, _ = explored("""
        workflow W(name: string) -> (string):
            close complete(upper(name))
        """)
    assert found["test_completes"][-1] == 'assert run.result() == "NAME"'


def test_a_key_is_both_in_and_missing_from_a_map_that_is_given(explored):
    found, left_out = explored("""
        workflow W(stock: map[string, int]):
            if ("red" in stock):
                close fail("no")
        """)
    assert {'"red"' in each for each in inputs(found)} == {True, False}
    assert not left_out


def test_a_second_arrival_puts_off_a_pass_that_took_the_first(explored):
    _, left_out = explored("""
        workflow W():
            signal Ping():
                pass
            rounds = 0
            for:
                await signal Ping
                activity A(rounds)
                rounds += 1
                if (rounds >= 2):
                    close continue_as_new()
        """)
    assert not left_out
