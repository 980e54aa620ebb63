"""The generated tests of a design with declarations and directives, on its real code."""

import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from harness import Project, failing

DESIGN = Path(__file__).parents[1] / "designs" / "explored.twf"


@pytest.fixture(scope="module")
def scaffolded(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("explored")) as made:
        yield made, made.scaffold(DESIGN)


def run_tests(root, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(
        [*command, *arguments], cwd=root, capture_output=True, text=True, timeout=300
    )


def write_own_test(project, text):
    (project.root / "tests" / "test_mine.py").write_text(dedent(text))


def test_every_branch_has_a_test_that_passes_and_replays(scaffolded, tmp_path):
    project, result = scaffolded
    assert not [note for note in result.notes if "no test reaches" in note]
    root = shutil.copytree(project.root, tmp_path / "out")
    for arguments in (["--record"], ["-k", "kept"]):
        done = run_tests(root, *arguments)
        assert done.returncode == 0, done.stdout


@pytest.mark.usefixtures("address")
def test_a_real_server_gets_the_search_attributes(scaffolded):
    done = run_tests(scaffolded[0].root, "--server", "dev", "-k", "track or hedge")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("module", "right", "wrong", "report"),
    [
        (
            "account",
            "self.balance -= amount",
            "self.balance -= amount + 1",
            "an invariant is broken: balance >= 0",
        ),
        ("track", '"region":', '"zone":', "expected memo("),
        ("hedge", "slow.cancel()", "pass", "was_cancelled()"),
    ],
)
def test_a_wrong_translation_fails(scaffolded, tmp_path, module, right, wrong, report):
    project, _ = scaffolded
    root = shutil.copytree(project.root, tmp_path / "out")
    path = root / "src" / project.package / "workflows" / f"{module}.py"
    assert right in path.read_text()
    path.write_text(path.read_text().replace(right, wrong))
    done = run_tests(root, "-x", f"tests/generated/test_{module}.py")
    assert done.returncode == 1 and report in done.stdout, done.stdout


UNLISTED = """
    workflow Listed():
        await timer(1s)

    workflow Unlisted():
        upsert_search_attributes({Shade: "blue"})
        await timer(1s)

    worker only:
        workflow Listed

    namespace town:
        worker only
            options:
                task_queue: "only"
    """


def test_a_workflow_that_no_worker_lists_has_its_search_attributes(project):
    project.scaffold(UNLISTED)
    project.assert_its_tests_pass()


def test_a_live_worker_of_the_tests_own_has_search_attributes_too(project):
    project.scaffold(UNLISTED)
    write_own_test(
        project,
        f"""
        from {project.package}.workflows.unlisted import Unlisted

        def test_it(live):
            live.add_worker(task_queue="own", workflows=[Unlisted])
            start = live.client().start_workflow("Unlisted", id="one", task_queue="own")
            live.result(live.wait(start))
        """,
    )
    done = run_tests(project.root, "tests/test_mine.py")
    assert done.returncode == 0, done.stdout


def test_a_search_attribute_of_unknown_type_is_the_values_text(project):
    project.scaffold("""
        workflow Sized(box: Box):
            upsert_search_attributes({Size: box.size, Shade: box.shade, Lid: box.lid})
        """)
    write_own_test(
        project,
        f"""
        from {project.package}.workflows.sized import Sized

        def test_it(temporal):
            run = temporal.start(Sized, {{"size": 96, "shade": "blue"}})
            run.expect_search_attributes({{"Size": "96", "Shade": "blue", "Lid": None}})
            run.result()
        """,
    )
    done = run_tests(project.root, "tests/test_mine.py")
    assert done.returncode == 0, done.stdout


def assert_caught(project, module, right, wrong, report):
    path = project.source / module
    original = path.read_text()
    assert right in original
    path.write_text(original.replace(right, wrong))
    done = run_tests(project.root, "-x")
    assert done.returncode == 1 and report in done.stdout, done.stdout
    path.write_text(original)


def test_a_scenario_starts_with_a_condition_that_was_left_set(project):
    project.scaffold("""
        workflow Rounds():
            state:
                condition poked
            signal Poke():
                set poked
            await poked
            unset poked
            activity Work()
            close continue_as_new()

        activity Work():
            work()
        """)
    project.assert_its_tests_pass()
    wrong, failed = 'was_left_set("other")', "_with_poked_left_set"
    assert_caught(
        project, "workflows/rounds.py", 'was_left_set("poked")', wrong, failed
    )


def test_scenarios_know_that_a_condition_releases_all_who_wait(project):
    project.scaffold("""
        workflow Gate() -> (string):
            state:
                condition opened
            signal Open():
                set opened
            await all:
                if (true):
                    await opened
                    unset opened
                    activity Pass("first")
                if (true):
                    await opened
                    activity Pass("second")
            close complete("done")

        activity Pass(who: string):
            let them through
        """)
    tests = (project.root / "tests/generated/test_gate.py").read_text()
    assert 'run.expect_activity("Pass", "second")' in tests
    project.assert_its_tests_pass()


def test_scenarios_start_the_branches_of_a_limit_in_the_order_written(project):
    project.scaffold("""
        workflow Wash(cups: []string):
            # twfgen: limit 1
            await all:
                for (cup in cups):
                    activity Rinse(cup)
                activity Rinse("jug")

        activity Rinse(thing: string):
            rinse it
        """)
    project.assert_its_tests_pass()


def test_a_scenario_goes_on_after_a_child_is_cancelled_before_its_start(project):
    project.scaffold("""
        workflow Main() -> (int):
            state:
                condition opened
            set opened
            activity Show()
            await one:
                # twfgen: finally Undo()
                workflow Trip():
                opened:
            close complete(1)

        workflow Trip():
            await timer(1h)

        activity Show():
            x()
        activity Undo():
            x()
        """)
    project.assert_its_tests_pass()


async def test_branches_are_undone_in_one_order_whatever_they_check(project):
    """It is the order of 0.1.0, whose histories must replay."""
    project.scaffold("""
        workflow Main(order: Order):
            await all:
                if (order.size > 1):
                    # twfgen: compensate Undo("big")
                    activity Book("big")
                # twfgen: compensate Undo(order.id)
                activity Book(order.id)
                # twfgen: compensate Undo("b")
                activity Book("b")
            activity Show()

        activity Book(s: string):
            x()
        activity Undo(s: string):
            x()
        activity Show():
            x()
        """)
    project.assert_its_tests_pass()
    async with project.serving({"Show": failing("Gone")}) as live:
        await live.failure("Main", {"id": "a", "size": 2})
    assert [call[1] for call in live.calls if call[0] == "Undo"] == ["big", "b", "a"]


def test_scenarios_let_other_passes_run_as_a_promise_starts(project):
    project.scaffold("""
        workflow Main(n: int):
            await all:
                for (k in [1, 2]):
                    promise p <- activity Ask(k, n)
                    n = 0
                    await p

        activity Ask(k: int, n: int):
            ask it
        """)
    project.assert_its_tests_pass()


def test_scenarios_know_that_others_run_before_a_set_condition_is_read(project):
    project.scaffold("""
        workflow Gate() -> (int):
            state:
                condition opened
            set opened
            passed = 0
            await all:
                if (true):
                    await opened
                    activity Count(passed)
                passed += 1
            close complete(passed)

        activity Count(passed: int):
            write it down
        """)
    tests = (project.root / "tests/generated/test_gate.py").read_text()
    assert 'run.expect_activity("Count", 1)' in tests
    project.assert_its_tests_pass()


RETRIED = """
    workflow Pay():
        # twfgen: catch refusal Declined
        activity Charge()
        if (refusal == null):
            workflow Ship()

    workflow Ship():
        default_options:
            retry_policy:
                maximum_attempts: 41
        # twfgen: local
        activity Pack()
            options:
                retry_policy:
                    initial_interval: 7s
                    maximum_attempts: 2

    activity Charge():
        charge()

    activity Pack():
        pack()

    nexus service Depot:
        sync Send():
            workflow Ship()
    """


def test_retry_policies_are_compared_beyond_what_a_failure_shows(project):
    project.scaffold(RETRIED)
    project.assert_its_tests_pass()
    for right, wrong, callee in [
        ("non_retryable", "maximum_attempts=1, non_retryable", "activity Charge"),
        ("seconds=7", "seconds=70", "activity Pack"),
        ("=41", "=4100", "child Ship"),
    ]:
        assert_caught(project, "_twf/calls.py", right, wrong, f"expected {callee}(")


WATCHFUL = """
    workflow Watch():
        for:
            await timer(1m)
            if (history_length() > 5000):
                close complete
    """


def test_an_answer_that_is_given_midway_replays_from_there_on(project):
    project.scaffold(WATCHFUL)
    write_own_test(
        project,
        f"""
        from datetime import timedelta
        from {project.package}.workflows.watch import Watch

        def test_it(temporal):
            run = temporal.start(Watch)
            run.expect_timer(timedelta(minutes=1)).fire()
            temporal.set_history(length=5001)
            run.expect_timer(timedelta(minutes=1)).fire()
            assert run.result().value is None
        """,
    )
    for arguments in (["tests/test_mine.py", "--record"], ["-k", "kept"]):
        done = run_tests(project.root, *arguments)
        assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout


def test_a_signal_for_a_childs_start_is_refused_and_not_dropped(project):
    project.scaffold(WATCHFUL)
    write_own_test(
        project,
        f"""
        from {project.package}.workflows.watch import Watch

        def test_it(temporal):
            temporal.start(Watch, as_child=True, signal=["Poke"])
        """,
    )
    report = run_tests(project.root, "tests/test_mine.py").stdout
    assert "no signal can arrive with a child's start" in report, report
    assert "1 failed in" in report, report


HELPED = """
    workflow Price() -> (int):
        noted = note()
        if (is_dear()):
            await timer(1m)
        close complete(1)
    """


def test_kept_histories_outlast_a_helper_that_is_no_longer_called(project):
    project.scaffold(HELPED)
    assert run_tests(project.root, "--record").returncode == 0
    project.scaffold(HELPED.replace("note()", "1"))
    done = run_tests(project.root, "-k", "kept")
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout


def test_a_replay_fails_if_the_sandbox_cannot_import_the_workflow(project):
    project.scaffold(HELPED)
    assert run_tests(project.root, "--record").returncode == 0
    with (project.source / "workflows" / "price.py").open("a") as module:
        module.write("assert not workflow.unsafe.in_sandbox(), 'not in here'\n")
    report = run_tests(project.root, "-k", "kept").stdout
    assert "Price no longer replays" in report and "not in here" in report, report


def test_the_answers_that_a_validator_got_stay_out_of_the_replay(project):
    project.scaffold("""
        workflow Guarded():
            update Choose(k: int):
                if (is_odd(k)):
                    raise Odd
                n = k
            n = 0
            await timer(1m)
            if (is_odd(n)):
                await timer(2m)
        """)
    write_own_test(
        project,
        f"""
        from datetime import timedelta
        from {project.package} import helpers
        from {project.package}.workflows.guarded import Guarded

        def test_it(temporal):
            run = temporal.start(Guarded)
            timer = run.expect_timer(timedelta(minutes=1))
            temporal.expect_helper(helpers.is_odd, 1, returns=True)
            assert run.update("Choose", 1).rejection().type == "Odd"
            temporal.expect_helper(helpers.is_odd, 0, returns=False)
            timer.fire()
            assert run.result().value is None
        """,
    )
    project.assert_its_tests_pass()
