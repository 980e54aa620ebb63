"""What the search takes for real, what it merges, and how it says where it stopped."""

import json
import textwrap

import pytest
from click.testing import CliRunner
from races import RACES, outcomes_of, whole

from twfgen import api
from twfgen.cli import main

SOUND = {
    "a reading beside a fresh one": """
        workflow W():
            signal Charge():
                activity Next(balance) -> fee
                balance = balance - fee
            balance = 9
            await timer(1h)
        """,
    "a reading that is compared before it is used": """
        workflow W():
            signal Offer():
                activity Next(best) -> next
                if (next > best):
                    best = next
            best = 0
            await timer(1h)
        """,
    "handlers that write different fields": """
        workflow W(pair: Pair):
            # twfgen: serial
            signal Left():
                activity Next(pair.left) -> next
                pair.left = next
            signal Right(n: int):
                pair.right = n
            await timer(1h)
        """,
    "a result that nothing read went into": """
        workflow W():
            signal Refresh():
                activity Pay(price)
                activity Price() -> price
            price = 0
            await timer(1h)
        """,
    "a condition that takes more messages than the bound": """
        workflow W():
            state:
                # twfgen: when count >= 50
                condition full
            signal Add():
                count += 1
            count = 0
            await full
        """,
    "a condition behind a token that no input can guess": """
        workflow W():
            state:
                condition done
            signal Report(given: string):
                if (given == token):
                    set done
            token = uuid()
            await done
        """,
    "a shorter timer always fires first": """
        # twfgen: invariant !late
        workflow W():
            late = false
            await one:
                timer(2h):
                    late = true
                timer(1h):
        """,
    "a call that the server ends before the timer is due": """
        # twfgen: invariant !late
        workflow W():
            late = false
            await one:
                activity Work():
                    options:
                        schedule_to_close_timeout: 1m
                timer(1h):
                    late = true
        """,
    "a child's timer is on its parent's clock": """
        # twfgen: invariant !late
        workflow W():
            late = false
            promise child <- workflow Quick()
            await one:
                child:
                timer(1m):
                    signal child.Stop()
            await child
        workflow Quick():
            signal Stop():
                pass
            await one:
                signal Stop:
                timer(1h):
        """,
    "an invariant says what a run may start with": """
        # twfgen: invariant held <= room
        workflow W(room: int):
            signal Take():
                if (held < room):
                    held += 1
            held = 0
            await timer(1h)
        """,
    "a null or a zero that came from outside": """
        workflow W(n: int?, items: []int) -> (float):
            if (n == null || len(items) == 0):
                activity Work()
            close complete(items[0] / n)
        """,
    "a signal has the constants that the design gives it": """
        workflow Sender(other: string):
            signal W.Add(1)
                id: other
        # twfgen: invariant count >= 0
        workflow W():
            signal Add(n: int):
                count += n
            count = 0
            await timer(1h)
        """,
    "a child that its parent's end stops": """
        workflow W():
            promise aide <- workflow Aide()
            activity Ask() -> needed
            if (needed):
                signal aide.Go()
                await aide
        workflow Aide():
            signal Go():
                pass
            await signal Go
        """,
    "a child that is signalled by its ID": """
        workflow W(order: string):
            promise aide <- workflow Aide(order)
            signal Aide.Go()
                id: "aide-{order}"
            await aide
        workflow Aide(order: string):
            id_scheme: "aide-{order}"
            signal Go():
                pass
            await signal Go
        """,
    "a parent and its child have the same config": """
        config careful: bool = true
        workflow W():
            promise aide <- workflow Aide()
            if (careful):
                signal aide.Go()
            await aide
        workflow Aide():
            signal Go():
                pass
            if (careful):
                await signal Go
        """,
    "a finding that the design allows": """
        workflow W():
            signal Add():
                activity Next(count) -> next
                # twfgen: allow LOST_UPDATE
                count = next
            count = 0
            await timer(1h)
        """,
}
COUNTER = """
    # twfgen: invariant count < 5
    workflow W():
        signal Add():
            count += 1
        count = 0
        await timer(1h)
    """
TICKER = """
    # twfgen: invariant count < 20
    workflow W():
        count = 0
        for:
            await timer(1h)
            count += 1
    """
BASKET = """
    # twfgen: invariant count < 3
    workflow W(items: []int):
        count = 0
        activity Work()
        for (item in items):
            count += 1
    """


@pytest.fixture
def design(tmp_path):
    def written(text):
        (path := tmp_path / "design.twf").write_text(whole(textwrap.dedent(text)))
        return str(path)

    return written


def verify(path, **bounds):
    return api.verify(path, bounds=api.Bounds(**{"seconds": 600} | bounds))


@pytest.mark.parametrize("name", SOUND)
def test_no_false_alarm(name, design):
    result = verify(design(SOUND[name]), messages=2)
    assert result.ok, result.errors()
    assert not any(each.gaps for each in result.searches)


@pytest.mark.parametrize(
    ("text", "bound", "enough"),
    [(COUNTER, "messages", 5), (TICKER, "passes", 21), (BASKET, "items", 3)],
)
def test_a_bound_hides_a_fault_and_says_so(text, bound, enough, design):
    cut = verify(design(text), **{bound: enough - 1})
    assert cut.ok and cut.searches[0].bounds_hit == [bound]
    assert f"(--{bound})" in "".join(cut.summary())
    assert not verify(design(text), **{bound: enough}).ok


@pytest.mark.parametrize("bound", [{"states": 3}, {"seconds": 1e-9}])
def test_a_search_stops_at_its_size_or_time(bound, design):
    result = verify(design(TICKER), passes=100, **bound)
    assert result.ok and result.searches[0].bounds_hit == list(bound)


def test_a_loop_that_never_waits_is_no_hang(design):
    result = verify(design(TICKER.replace("await timer(1h)", "pass")))
    assert result.ok and "goes on without waiting" in result.searches[0].gaps[0]


def test_states_that_differ_only_in_what_decides_nothing_are_one(design):
    """However many messages come, so the search is complete."""
    result = verify(design("""
        # twfgen: invariant level >= 0
        workflow W():
            signal Set(n: int, why: string):
                notes.append(why)
                if (n >= 0):
                    level = n
            level = 0
            notes = []
            await timer(1h)
        """))
    assert result.ok and result.is_complete and result.searches[0].states <= 6


def test_open_inputs_under_different_conditions_are_not_one(design):
    """Both ways leave `level` the same input, and only one allows the fault."""
    text = """
        # twfgen: invariant !is_out || level {}
        workflow W(level: int):
            is_out = false
            activity Work()
            if (level > 10):
                activity Work()
            await timer(1h)
            is_out = true
        """
    for claim in ("> 10", "<= 10"):
        assert not verify(design(text.format(claim))).ok


def test_the_command_tells_a_story_that_ends_with_the_remedy(design):
    path = design(RACES["Purse"].design(is_mended=False))
    done = CliRunner().invoke(main, ["verify", "--messages", "2", path])
    assert done.exit_code == 1
    *_, first, _, _, _, last, remedy = done.stderr.replace(path, "").splitlines()
    assert first == "  1. :3:1: Purse() starts; left is 100"
    assert last.startswith("  5. :9:9: Pay(") and "; left is -" in last
    assert "put `# twfgen: serial` above Spend" in remedy
    assert done.stdout.startswith("1 finding in 1 workflow; ")

    done = CliRunner().invoke(main, ["verify", "--json", path])
    (finding,) = (e for e in json.loads(done.stdout)["diagnostics"] if "trace" in e)
    assert (finding["code"], finding["start"]["line"]) == ("INVARIANT_BROKEN", 2)
    assert len(finding["trace"]) == 5 and done.exit_code == 1


def test_a_design_with_an_error_is_not_searched(design):
    done = CliRunner().invoke(
        main, ["verify", design("workflow W():\n    activity X()\n")]
    )
    assert (done.exit_code, done.stdout) == (1, "") and "error" in done.stderr


def test_tests_are_written_only_for_the_code_of_the_design(project, monkeypatch):
    text = whole(RACES["Tally"].design(is_mended=False))
    project.scaffold(text)
    monkeypatch.chdir(project.root)
    (project.folder / "design.twf").write_text(text.replace("1h", "2h"))
    result = api.verify(write_tests=True)
    assert [e.code for e in result.diagnostics if e.severity == "error"] == [
        "NOT_SCAFFOLDED"
    ]
    assert not list((project.root / "tests").glob("test_*.py"))


def test_a_findings_test_sees_the_state_of_a_later_version(project, monkeypatch):
    """It also finds its fixture where the project has a conftest.py of its own."""
    races = [RACES["Tally"], RACES["Purse"]]
    project.scaffold(whole(*(each.design(is_mended=True) for each in races)))
    assert api.release(project.root).ok
    project.scaffold(whole(*(each.design(is_mended=False) for each in races)))
    (project.root / "tests" / "conftest.py").write_text("")
    monkeypatch.chdir(project.root)
    result = api.verify(bounds=api.Bounds(messages=2, seconds=600), write_tests=True)
    lost, broken = outcomes_of(project.root, result.tests).values()
    assert lost.endswith("count was written from an outdated reading, and is 1")
    assert broken.endswith("an invariant is broken: left >= 0")
