"""Branches that need particular inputs, results or answers."""

import re

import pytest

DECLARATIONS = """
enum Status: open, paid, "on-hold"

record Node:
    id: uuid
    due: date
    status: Status = "paid"
    note: string? = "none"
    parent: Node?
    children: []Node
"""


def results(found):
    lines = (line for test in found.values() for line in test)
    return {
        each[1] for line in lines if (each := re.search(r"result\(\) == (.*)", line))
    }


@pytest.mark.parametrize(
    "condition",
    [
        "node == other",
        "node in other.children",
        "node.id == other.id",
        "node.due + 30d < other.due",
        'node.status == "on-hold"',
        "(node.parent?.note ?? text) == text",
        "all([x > 100 for x in xs])",
        "len([x for x in xs if x > 100]) == 2",
        "len(xs[2:]) > 0",
        'any(each.startswith("z") for each in texts)',
        'len(text.split("@")) == 3',
        "int(text) > 40",
        "round(n / 3) == 9",
        'stock.get("red") == null',
        'stock.get("red", 0) > 100',
        "issue() == issue()",
        "lookUp(n) == node",
    ],
)
def test_a_condition_goes_both_ways(explored, condition):
    parameters = (
        "node: Node, other: Node, xs: []int, texts: []string, text: string, n: int, "
        "stock: map[string]int"
    )
    found, left_out = explored(
        f"workflow W({parameters}) -> (int):\n"
        f"    if ({condition}):\n        close complete(1)\n    close complete(2)\n"
        + DECLARATIONS
    )
    assert results(found) == {"1", "2"} and not left_out


def test_a_sample_has_the_fields_that_its_declaration_asks_for(explored):
    found, _ = explored("workflow W(node: Node):\n    pass\n" + DECLARATIONS)
    assert found["test_completes"][0] == (
        'run = temporal.start(W, {"id": "00000000-0000-4000-8000-000000000003", '
        '"due": "2030-01-05", "status": "paid", "note": "none", "children": []})'
    )


def test_a_null_is_spelled_out_where_a_default_would_replace_it(explored):
    design = (
        'workflow W(node: Node) -> (string):\n    close complete(node.note ?? "")\n'
    )
    found, _ = explored(design + DECLARATIONS)
    assert '"note": None' in found["test_completes_without_node_note"][0]


def test_a_helper_answers_differently_on_two_calls(explored):
    found, left_out = explored("""
        workflow W(id: string) -> (int):
            if (isReady(id)):
                close complete(0)
            await timer(1m)
            if (isReady(id)):
                close complete(1)
            close complete(2)
        """)
    assert results(found) == {"0", "1", "2"} and not left_out


def test_every_pass_of_a_fan_out_fails(explored):
    found, _ = explored("""
        workflow W(ids: []int) -> (int):
            await all:
                for (id in ids):
                    # twfgen: catch problem
                    activity A(id) -> pong
            if (problem != null and pong):
                close complete(1)
            close complete(problem != null ? 2 : 3)
        """)
    assert results(found) == {"1", "2", "3"}


def test_each_caught_type_is_raised_once_and_so_is_another(explored):
    found, left_out = explored("""
        workflow W():
            # twfgen: catch problem Declined, Expired
            activity A(1)
        """)
    failures = re.findall(r'\.fail\("(\w+)".*?(attempts=1)?\)', str(found))
    assert sorted(failures) == [
        ("AFailed", ""),
        ("Declined", "attempts=1"),
        ("Expired", "attempts=1"),
    ]
    assert not left_out


def test_a_loop_variable_is_the_item_even_through_a_built_in(explored):
    found, _ = explored("""
        workflow W() -> (any):
            rows = [Row{n: 5}, Row{n: 6}]
            for (position, row in enumerate(reversed(rows))):
                row.n = position
            close complete(rows)
        """)
    assert results(found) == {'[{"n": 1}, {"n": 0}]'}


def test_arguments_meet_the_invariants(explored):
    found, left_out = explored("""
        # twfgen: invariant n >= 100
        workflow W(n: int):
            if (n < 0):
                close fail("negative")
            await timer(1m)
        """)
    assert found["test_completes"][0] == "run = temporal.start(W, 100)"
    assert ["break `n >= 100`" in each for each in left_out] == [True]


def test_a_long_switch_has_a_test_for_each_case(explored):
    cases = "".join(
        f"        case {n}:\n            close complete({n})\n" for n in range(300)
    )
    found, left_out = explored(
        f"workflow W(n: int) -> (int):\n    switch (n):\n{cases}    close complete(-1)\n"
    )
    assert results(found) == {str(n) for n in range(-1, 300)} and not left_out


def test_a_filter_meets_the_null_of_a_failed_pass(explored):
    _, left_out = explored("""
        workflow W(ids: []int) -> ([]int):
            await all:
                for (id in ids):
                    # twfgen: catch problem Busy
                    activity A(id) -> price
            close complete([each for each in price if each != null])
        """)
    assert not left_out


def test_an_early_branch_does_not_spoil_an_input_for_a_later_line(explored):
    found, _ = explored("""
        workflow W(n: int) -> (int):
            if (n <= 0):
                activity A(1)
                activity B(1)
            close complete(12 // max(n, 0))
        """)
    assert results(found) == {"12"}


def test_a_side_that_leads_to_a_fault_does_not_hide_later_branches(explored):
    found, left_out = explored("""
        workflow W(box: Box?, n: int) -> (int):
            size = box?.size
            activity A(size + 1)
            if (n > 5):
                close complete(1)
            close complete(2)
        """)
    assert results(found) == {"1", "2"}
    assert [e.code for e in left_out if not isinstance(e, str)] == ["FAILING_PATH"]


def test_a_given_map_never_has_a_key_that_the_run_makes_up(explored):
    found, _ = explored("""
        workflow W(stock: map[string]int) -> (int):
            close complete(stock.get(uuid(), 7))
        """)
    assert results(found) == {"7"} and "ANY" not in str(found)


def test_a_when_is_met_by_a_handler_that_waits_before_it_writes(explored):
    found, left_out = explored("""\
workflow W(card: string) -> (int):
    state:
        tried = ""
        # twfgen: when card != tried
        condition changed
    update Replace(other: string):
        if (not other.startswith("tok_")):
            raise NotAToken
        activity Check(other)
        card = other
    if (not card.startswith("tok_")):
        close complete(0)
    tried = card
    await one:
        changed:
            close complete(1)
        timer(1d):
            close complete(2)

activity Check(card: string):
    ask the bank
""")
    assert results(found) == {"0", "1", "2"} and not left_out


RENEWING = """
    workflow W(n: int):
        state:
            condition renewed
        signal Renew():
            set renewed
        await one:
            renewed:
                unset renewed
                {}
            timer(30d):
                close complete
        activity A(n)
        close continue_as_new(n)
    """


def test_one_scenario_starts_with_what_the_run_before_left_set(explored):
    found, left_out = explored(RENEWING.format("pass"))
    [restored] = [lines for lines in found.values() if "left_set" in lines[0]]
    assert restored[0] == 'run = temporal.start(W, 3, left_set=["renewed"])'
    assert restored[1].startswith('run.expect_activity("A", 3)')
    assert 'run.signal("Renew")' in [line for each in found.values() for line in each]
    assert not left_out


def test_a_start_with_a_condition_set_is_named_if_no_test_can_follow_it(explored):
    design = RENEWING.format("n = n // times").replace(
        "set renewed\n        await",
        "times = 1\n            set renewed\n        times = 0\n        await",
    )
    found, left_out = explored(design)
    assert "left_set" not in str(found)
    assert any(
        "a start with `renewed` left set by the run before in W: line 11 fails" in each
        for each in map(str, left_out)
    )


def test_each_arm_of_a_long_chain_of_tests_is_reached(explored):
    arms = "".join(
        f"    elif (n == {case}):\n        close complete({case})\n"
        for case in range(1, 60)
    )
    found, left_out = explored(
        "workflow W(n: int) -> (int):\n    if (n == 0):\n        close complete(0)\n"
        f"{arms}    close complete(60)\n"
    )
    assert results(found) == set(map(str, range(61))) and not left_out
