"""The generated tests as a user runs them: pytest, in the project's folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DESIGN = """
workflow Rent(bike: Bike, extras: Extras) -> (Bill):
    signal Return(dock: Dock):
        pass
    activity Unlock(bike, extras) -> ride
        options:
            task_queue: "locks"
    await one:
        signal Return -> (dock):
            close complete(Bill{total: tariff(ride.zone).perRide * 2, dock: dock.name})
        timer(1d):
            close fail("never returned " + bike.serial)

activity Unlock(bike: Bike, extras: Extras) -> (Ride):
    open the lock

worker desk:
    workflow Rent

worker locks:
    activity Unlock

namespace town:
    worker desk
        options:
            task_queue: "desk"
    worker locks
        options:
            task_queue: "locks"
"""
SCENARIOS = 3


@pytest.fixture
def rent(project):
    project.scaffold(DESIGN)
    return project


def run_tests(project, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments],
        cwd=project.root,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )


def assert_passes(project, *arguments, count=SCENARIOS):
    done = run_tests(project, *arguments)
    assert done.returncode == 0 and f"{count} passed" in done.stdout, done.stdout


def failure(project, *arguments, **environment):
    done = run_tests(project, *arguments, **environment)
    assert done.returncode == 1, done.stdout
    return done.stdout + done.stderr


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_every_construct_passes_and_leaves_the_project_clean(constructs):
    before = sorted(constructs.root.rglob("*"))
    done = run_tests(constructs)
    assert done.returncode == 0, done.stdout
    assert sorted(constructs.root.rglob("*")) == before


@pytest.mark.usefixtures("address")
def test_the_same_tests_run_on_the_dev_server(rent):
    assert_passes(rent, "--server", "dev")


def test_a_wrong_translation_fails_and_shows_both_sides(rent):
    edit(rent.source / "workflows" / "rent.py", "days=1", "days=2")
    report = failure(rent)
    assert "expected timer(datetime.timedelta(days=1))" in report
    assert "timer(datetime.timedelta(days=2))" in report


def test_a_call_that_no_worker_would_get_fails(rent):
    edit(rent.source / "workers.py", 'task_queue="locks"', 'task_queue="keys"')
    assert "no worker in namespace 'town' runs activity Unlock" in failure(rent)


def test_a_bug_in_a_workflow_fails_at_once_with_its_traceback(rent):
    edit(rent.source / "workflows" / "rent.py", "await first_of(", "await last_of(")
    assert "NameError: name 'last_of' is not defined" in failure(rent, "-x")


def test_a_step_that_never_ends_says_what_it_waited_for(rent):
    harness = rent.root / "tests" / "generated" / "harness"
    edit(harness / "driver.py", "seconds=30", "seconds=2")
    edit(harness / "stand_ins.py", "self._to.on_attempt(activity.info())", "pass")
    assert "waited 2 s for a worker to take activity Unlock(" in failure(rent, "-x")


def test_scenarios_outlast_the_users_own_code(rent):
    models = rent.source / "models.py"
    edit(models, "class Bike(Record):", "class Bike(Record):\n    frame: Frame")
    edit(models, "class Ride(Record):", "class Ride(Record):\n    began: datetime")
    edit(models, "class Dock(Record):", "class Dock(Record):\n    slots: list[int]")
    edit(
        models, "class Bill(Record):", 'class Bill(Record):\n    currency: str = "EUR"'
    )
    edit(
        models, "Extras: TypeAlias = Any", "class Extras(BaseModel):\n    helmet: bool"
    )
    own = (
        "from datetime import datetime\nfrom pydantic import BaseModel, Field\n"
        "class Frame(BaseModel):\n    inches: int = Field(ge=14)\n"
    )
    edit(models, "\nclass Extras(", f"\n{own}class Extras(")
    edit(rent.source / "helpers.py", "raise unfilled(", "raise SystemExit(")
    edit(rent.source / "activities.py", "raise unfilled(", "raise SystemExit(")
    (rent.source / "app.py").write_text("raise SystemExit('needs a database')\n")
    assert_passes(rent)


@pytest.mark.parametrize("is_a_package", [False, True])
def test_a_scenario_can_be_copied_into_the_users_own_file(rent, is_a_package):
    tests = rent.root / "tests"
    shutil.copy(tests / "generated" / "test_rent.py", tests / "test_mine.py")
    if is_a_package:
        (tests / "__init__.py").touch()
    assert_passes(rent, "--server", "test", count=2 * SCENARIOS)


def test_a_conftest_that_was_there_first_is_kept(project):
    conftest = project.root / "tests" / "conftest.py"
    conftest.parent.mkdir(parents=True)
    conftest.write_text("MINE = 1\n")
    project.scaffold(DESIGN)
    assert conftest.read_text() == "MINE = 1\n"
    assert_passes(project)
    assert_passes(project, "tests/generated", "--record")


def test_kept_histories_catch_a_change_that_would_break_runs(rent):
    histories = rent.root / "tests" / "histories"
    stale = histories / "unreleased" / "test_gone" / "test_old.json"
    stale.parent.mkdir(parents=True)
    stale.write_text("{}")
    assert_passes(rent, "--record")
    assert len(list(histories.rglob("*.json"))) == SCENARIOS and not stale.exists()
    assert_passes(rent, count=2 * SCENARIOS)

    rent.scaffold(
        DESIGN.replace("    await one:", "    await timer(1s)\n    await one:")
    )
    report = failure(rent)
    assert "Rent no longer replays" in report and "pytest --record" in report

    assert_passes(rent, "--record")
    assert_passes(rent, count=2 * SCENARIOS)


def test_a_file_that_is_no_history_is_named(rent):
    path = rent.root / "tests" / "histories" / "notes.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text("[1]")
    assert "notes.json is not a workflow history" in failure(rent, "-k", "kept")


NESTED = """
workflow Outer(n: int):
    workflow Inner(n)

workflow Inner(n: int):
    id_scheme: "inner-{n}"
    pass
"""


async def test_a_history_from_the_command_line_can_be_dropped_in(project, address):
    project.scaffold(NESTED)
    async with project.serving(address=address, queues=[project.package]) as live:
        await live.run("Outer", 1, id=f"exported-{project.package}")
    command = ["temporal", "workflow", "show", "--address", address, "--output", "json"]
    exported = subprocess.check_output([*command, "-w", f"exported-{project.package}"])
    path = project.root / "tests" / "histories" / "incident.json"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(exported)
    assert_passes(project, "-k", "kept", count=1)

    project.scaffold(NESTED.replace("workflow Inner(n)\n", "await timer(1s)\n"))
    report = failure(project, "-k", "kept")
    assert "Outer no longer replays" in report and "twfgen release" in report


def test_a_missing_server_names_the_ways_to_get_one(rent):
    report = failure(rent, TEMPORAL_TEST_SERVER=str(rent.root / "nowhere"))
    assert "`offline`" in report and "TEMPORAL_TEST_SERVER" in report


def test_durations_in_nanoseconds(project):
    design = "workflow Nap(plan: Plan, d: duration) -> (duration):\n"
    design += "    await timer(plan.span + 1m)\n    close complete(d + plan.span)\n"
    project.scaffold(design)
    edit(
        project.root / "pyproject.toml",
        "[tool.twfgen]",
        '[tool.twfgen]\ndurations = "nanoseconds"',
    )
    project.scaffold(design)
    assert "420000000000" in (project.root / "tests/generated/test_nap.py").read_text()
    assert_passes(project, count=1)


def test_the_mutation_run_reports_what_no_test_can_see(tmp_path):
    design = tmp_path / "dead.twf"
    design.write_text(
        "workflow W(n: int) -> (int):\n"
        "    if (n > 5):\n        if (n < 2):\n            close complete(1)\n"
        "    close complete(n)\n"
    )
    command = [sys.executable, "-m", "tools.mutation", design]
    root = Path(__file__).parents[2]
    done = subprocess.run(
        command, cwd=root, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 1
    assert f"survived: {design} w.py" in done.stdout and ": return 1" in done.stdout
    assert ": return n" not in done.stdout


def test_a_body_that_can_be_interrupted_starts_after_a_handlers_branches(project):
    project.scaffold("""
        workflow Shift(name: string):
            signal Muster():
                await all:
                    activity Call(roll) -> roll
                    activity Ring()
                close complete
            roll = "none"
            roll = roll + name

        activity Call(roll: string) -> (string):
            call()

        activity Ring():
            ring()
        """)
    project.assert_its_tests_pass()
