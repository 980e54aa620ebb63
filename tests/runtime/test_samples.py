"""Each sample, as a user gets it: typed, warning-free, and passing its own tests."""

import json
import re
import shutil
import subprocess
from itertools import accumulate

import pytest
from click.testing import CliRunner
from deployed import SAMPLES, Deployed, wait_for

from twfgen.cli import main

NAMES = sorted(
    folder.name for folder in SAMPLES.iterdir() if any(folder.rglob("*.twf"))
)
IMPLEMENTED = [name for name in NAMES if (SAMPLES / name / "tests").is_dir()]


@pytest.mark.parametrize("name", NAMES)
def test_a_sample_scaffolds_without_a_warning(tmp_path, name):
    assert Deployed.sample(tmp_path, name).scaffolded.diagnostics == []


@pytest.mark.parametrize(
    "design", sorted(SAMPLES.glob("*/*.twf")), ids=lambda p: p.name
)
def test_upstream_accepts_the_samples_in_its_dialect(design):
    done = subprocess.run(
        [shutil.which("twf"), "check", design],
        capture_output=True,
        text=True,
        timeout=20,
    )
    assert done.returncode == 0 and "warning" not in done.stdout + done.stderr


@pytest.mark.parametrize("name", IMPLEMENTED)
def test_a_sample_makes_its_point(tmp_path, name):
    own = [
        f"tests/{test.name}" for test in (SAMPLES / name / "tests").glob("test_*.py")
    ]
    assert " passed" in Deployed.sample(tmp_path, name).python("-m", "pytest", *own)


def test_the_samples_are_strictly_typed(tmp_path):
    projects = [Deployed.sample(tmp_path / name, name) for name in IMPLEMENTED]
    checked = projects[0].python(
        "-m", "mypy", "--strict", *(p.source for p in projects)
    )
    assert checked.startswith("Success")


@pytest.mark.parametrize("name", NAMES)
def test_verify_finds_nothing_in_a_sample(name):
    done = CliRunner().invoke(main, ["verify", str(SAMPLES / name)])
    assert done.exit_code == 0 and "No findings" in done.output


# The library declares no types. In publishing, a fan-out collects the results of calls
# under `catch`, which are checked for null although its fallback fills each one in.
@pytest.mark.parametrize("name", sorted({*NAMES} - {"library", "publishing"}))
def test_declared_types_leave_nothing_to_check_in_a_workflow(tmp_path, name):
    source = Deployed.sample(tmp_path, name).source
    assert not (source / "helpers.py").exists()
    for path in [*source.glob("models.py"), *source.glob("workflows/*.py")]:
        assert not re.findall(r"\b(?:Any\b(?!`)|need\(|convert\().*", path.read_text())


def test_a_debt_is_found_by_the_schedule_and_settled_by_a_new_card(tmp_path, address):
    project = Deployed.sample(tmp_path, "billing")
    project.register(address)
    project.env["TEMPORAL_NAMESPACE"] = "billing"

    def temporal(command):
        return project.shell(f"temporal {command}")

    def update(name, value):
        sent = f"--name {name} --input '\"{value}\"'"
        return temporal(f"workflow update execute -w subscription-ada {sent}")

    def wait_until_listed(query):
        listing = f'workflow list --query "{query}"'
        wait_for(lambda: "subscription-ada" in temporal(listing), lambda: query)

    project.command("schedules", "apply")
    with project.running("worker") as worker:
        account = {"customer": "ada", "plan": "basic", "card": "tok_empty"}
        project.command("start", "Subscription", json.dumps(account))
        wait_until_listed("Standing = 'past-due'")
        temporal("schedule trigger --schedule-id arrears")
        worker.wait_for("Subscriptions past due: 1")

        with pytest.raises(AssertionError, match="NotPaidUp"):
            update("ChangePlan", "team")
        update("ChangeCard", "tok_good")
        wait_until_listed("Standing = 'active'")
        assert "14.50" in update("ChangePlan", "team")
        wait_until_listed("Plan = 'team'")
    history = temporal("workflow show -w subscription-ada")
    assert history.count("WorkflowExecutionUpdateAccepted") == 2


def test_an_import_continues_as_new_and_keeps_to_its_limit(tmp_path, address):
    project = Deployed.sample(tmp_path, "importer")
    project.register(address)
    project.env["TEMPORAL_NAMESPACE"] = "imports"
    rows = [
        json.dumps({"sku": f"s{n}", "name": "Mug", "price": n}) for n in range(8001)
    ]
    (tmp_path / "inbox").mkdir()
    project.write("inbox/mugs.jsonl", "\n".join([*rows, "{}"]))

    with project.running("worker", "--param", "writers=2"):
        started = project.command("start", "ImportFile", '"mugs.jsonl"').strip()
        last = json.loads(
            project.shell(f"temporal workflow result -w {started} -o json")
        )
    assert last["result"] == {"imported": 8001, "rejected": 1}

    def events(run=""):
        shown = project.shell(f"temporal workflow show -w {started} {run} -o json")
        return json.loads(shown)["events"]

    first = events()[0]["workflowExecutionStartedEventAttributes"]
    steps = {
        "EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED": 1,
        "EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_COMPLETED": -1,
    }
    history = events(f"--run-id {first['continuedExecutionRunId']}")
    assert max(accumulate(steps.get(each["eventType"], 0) for each in history)) == 2
