"""What names and calls mean, and when configs, validators and `finally` take effect."""

import textwrap

import pytest

from twfgen.analysis.analyse import analyse
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.diagnostics import Diagnostics
from twfgen.node import find
from twfgen.parser import syntax as s
from twfgen.settings import Settings


@pytest.fixture
def analysed(tmp_path):
    def program_of(text):
        (tmp_path / "d.twf").write_text(textwrap.dedent(text))
        diagnostics = Diagnostics()
        program = analyse([tmp_path / "d.twf"], Settings(), diagnostics)
        assert not diagnostics.has_errors, diagnostics.in_order()
        return program

    return program_of


def texts(lines):
    return [each.text for each in lines]


def names(things):
    return [each.name for each in things]


CALLS = {
    "a = text.toLowerCase()": "lower",
    'a = strings.HasPrefix(text, "a")': "startswith",
    "a = Math.floor(2.5)": "floor",
    "a = NAMES.includes(text)": "contains",
    "a = [len.upper() for len in NAMES]": "upper",
    "a = order.lines.pop()": "pop",
    "a = str(order)": "str",
    'a = [data.name, data.get("k")]': "get",
    "xs.push(1)": "push",
    'delete(m, "a")': "delete",
    "upsert_memo({a: 1})": "upsert_memo",
    'a = workflow.id.split("/")': "split",
    "push(queue, text)": None,
    "a = db.get(text)": None,
    "delete(cache, text)": None,
    "a = m.get()": None,
    'a = order.get("a")': None,
    "order.remove(text)": None,
    "a = order.toString()": None,
    "order.buyer.remove(order.buyer.name)": None,
    "a = order.buyer.name + order.buyer.lower()": None,
    "a = keys(order)": None,
    "remove(text, 1)": None,
    "a = xs.lower()": None,
    "xs = remove(xs, 1)": None,
    "index(text, text)": None,
    "order.log(text)": None,
    "cancel(order)": None,
    "upsert_memo(m)": None,
}


@pytest.mark.parametrize("line", CALLS)
def test_a_call_is_a_built_in_only_where_it_fits(analysed, line):
    program = analysed(f"""
        const NAMES = ["a"]
        workflow W(text: string, xs: []int, m: map[string]int, order: Order, data: any):
            {line}
            close complete(order.total)
        """)
    (call,) = find(s.Apply, *program.design.workflows[0].body)
    built_in = program.built_ins.get(call)
    assert (built_in and built_in.name) == CALLS[line]
    assert (call in program.hole_calls) == (built_in is None)


def test_a_comprehension_keeps_its_names_to_itself(analysed):
    program = analysed("""
        workflow W(x: []int):
            query Doubled():
                return [[x * 2 for x in range(x)] for x in x]
            await timer(1s)
        """)
    query = program.design.workflows[0].handlers[0]
    mentions = (e for e in find(s.Name, *query.body) if e.name == "x")
    read, inner, limit, outer, state = (
        program.variables[each] for each in sorted(mentions, key=lambda e: e.at)
    )
    assert read is inner and limit is outer and inner is not outer
    assert state.is_state and not outer.is_state


def test_only_a_name_that_nothing_defines_is_an_errors_type(analysed):
    program = analysed("""
        const Reason = "late"
        workflow W(n: int):
            update Refuse():
                raise Refused
            if (n > 1):
                close fail(ErrLocked)
            if (n > 0):
                close fail(Reason)
            close fail(reason)
        """)
    assert sorted(program.error_names.values()) == ["ErrLocked", "Refused"]
    assert names(program.holes) == ["reason"]


def test_the_variables_of_a_when_and_an_invariant_are_state(analysed):
    program = analysed("""
        # twfgen: invariant spent >= 0
        workflow W(goal: int, other: int):
            state:
                # twfgen: when raised >= goal
                condition funded
            update Wait():
                await funded
            spent = other
            activity Load() -> raised
            await timer(1h)
        activity Load() -> (int):
            return 1
        """)
    (lifecycle,) = program.lifecycles.values()
    assert set(names(lifecycle.state)) == {"goal", "raised", "spent"}
    assert [names(each) for each in lifecycle.held.values()] == [["raised"]]


CONFIGURED = """
    config most: int = 3
    workflow W(factor: int):
        state:
            room = most * factor
            seen = 0
            spare = room
        signal First():
            {}
        signal Second():
            pass
        query Room():
            return room
        await timer(1h)
        close complete(spare)
    """


@pytest.mark.parametrize(
    ("line", "is_held"),
    [
        ("seen = most", True),
        ("spare = 0", True),
        ("factor = 2", True),
        ("seen++", False),
    ],
)
def test_what_depends_on_a_config_waits_for_it(analysed, line, is_held):
    (lifecycle,) = analysed(CONFIGURED.format(line)).lifecycles.values()
    assert texts(lifecycle.opening) == ["seen = 0"]
    assert texts(lifecycle.after_configs) == ["room = most * factor", "spare = room"]
    assert names(lifecycle.held_for_configs) == ["First", "Second"] * is_held
    assert not any(each.read_unassigned for each in lifecycle.state)


def test_a_validator_has_the_leading_checks_that_change_nothing(analysed):
    program = analysed("""
        workflow W(xs: []int):
            update Pay(n: int):
                if (n < 0):
                    raise Negative
                elif (n == 0):
                    raise Zero
                if (n > balance):
                    raise TooMuch
                if (n > 9):
                    raise Large
                if (xs.pop() > n):
                    raise Unlucky
                if (n > 8):
                    raise Late
            update Other(n: int):
                if (n < 0):
                    return
                if (n > 0):
                    raise Late
            activity Load() -> balance
            await timer(1h)
        activity Load() -> (int):
            return 1
        """)
    (lifecycle,) = program.lifecycles.values()
    ((checks, once_configured, once_ready),) = lifecycle.validators.values()
    assert texts(checks) == ["if (n < 0):"] and not once_configured
    assert texts(once_ready) == ["if (n > balance):", "if (n > 9):"]


def test_a_validator_does_not_overtake_a_message_that_waits_for_a_config(analysed):
    program = analysed("""
        config fee: int = 1
        workflow W(balance: int):
            signal Deposit(n: int):
                balance += n - fee
            update Withdraw(n: int):
                if (n > balance):
                    raise TooMuch
            await timer(1h)
        """)
    (lifecycle,) = program.lifecycles.values()
    (validator,) = lifecycle.validators.values()
    assert list(map(texts, validator)) == [[], ["if (n > balance):"], []]


def test_a_finally_is_run_or_carried_but_not_both(analysed):
    program = analysed("""
        workflow W(n: int):
            if (n == 0):
                close continue_as_new(0)
            # twfgen: finally Lock()
            activity Lock()
            if (n == 1):
                # twfgen: carry
                close continue_as_new(1)
            # twfgen: commit
            close continue_as_new(2)
        activity Lock():
            pass
        """)
    (lifecycle,) = program.lifecycles.values()
    assert sorted(texts(lifecycle.runs_finally)) == [
        "close continue_as_new(0)",
        "close continue_as_new(2)",
    ]


def test_which_activities_with_raise_are_translated(analysed):
    program = analysed("""
        config most: int = 3
        activity Check(n: int):
            if (n < 0):
                raise Negative{n}
        activity Last(xs: []int) -> (int):
            if (!xs):
                raise Empty
            return sorted(xs).pop()
        activity RunsOff(n: int) -> (int):
            if (n < 0):
                raise Negative{n}
        activity Vague(n: int):
            if (isOdd(n)):
                raise Odd
        activity Configured() -> (int):
            return most
        """)
    assert sorted(names(program.computable)) == ["Check", "Last"]


@pytest.mark.parametrize(
    ("subject", "last", "is_translated"),
    [
        ("Size", "Size.large", True),
        ("Size?", "Size.large", False),
        ("string", '"large"', False),
        ("Size", "other", False),
    ],
)
def test_no_path_gets_past_a_switch_that_returns_for_each_value_of_an_enum(
    analysed, subject, last, is_translated
):
    program = analysed(f"""
        enum Size: small, large
        activity Price(size: {subject}, other: Size) -> (int):
            switch (size):
                case "small":
                    return 1
                case {last}:
                    return 2
        """)
    assert bool(program.computable) == is_translated


def test_a_test_stands_only_until_a_handler_may_have_outdated_it(analysed):
    program = analysed("""
        workflow W(shared: int?, own: int?):
            signal Clear():
                shared = null
            if (shared != null && own != null):
                before = [shared]
                await timer(1h)
                after = [shared, own]
        """)
    assert sorted((e.at.line, e.name) for e in program.tested) == [
        (6, "shared"),
        (8, "own"),
    ]


def test_a_const_is_lent_as_a_copy_only_where_its_items_could_change(analysed):
    program = analysed("""
        const BOXES = [Box{size: 1}]
        const NAMES = ["a"]
        workflow W(seen: []string):
            for (box in reversed(BOXES)):
                box.size += len(BOXES)
            for (name in NAMES):
                seen.append(name)
        """)
    aliasing = Aliasing(program, [program.design.workflows[0].body])
    assert [each.at.line for each in aliasing.lent] == [5]
