"""Config, search attributes, schedules and external code, from the project's commands."""

import json
import subprocess
import sys

import pytest
from deployed import Deployed, free_port, wait_for

DESIGN = """
enum Tier: free, paid

config region: string = "eu"
config tier: Tier
config sizes: []int = [1]

# twfgen: schedule NAME-nightly "0 3 * * *" Report(2) zone: "Europe/Oslo"
# twfgen: schedule NAME-hourly "0 * * * *" Report(1) overlap: buffer_one
workflow Report(days: int) -> (string, Tier, []int, int):
    upsert_search_attributes({Region: region, Days: days})
    activity Legacy(days) -> count
    workflow Archive(count) -> kept
    close complete(region, tier, sizes, kept)

# twfgen: external
activity Legacy(days: int) -> (int):
    pass

# twfgen: external
workflow Archive(count: int) -> (int):
    pass

worker clerk:
    workflow Report
    workflow Archive
    activity Legacy

namespace NAME:
    worker clerk
        options:
            task_queue: "office"
"""
OLD_CODE = """
from temporalio import activity, workflow

@activity.defn(name="Legacy")
async def legacy(days: int) -> int:
    return days * 10

@workflow.defn(name="Archive")
class Archive:
    @workflow.run
    async def run(self, count: int) -> int:
        return count + 1
"""


@pytest.fixture
def office(tmp_path):
    name = f"office{free_port()}"
    project = Deployed(tmp_path, "office", DESIGN.replace("NAME", name))
    project.namespace = name
    return project


def hand_over_old_code(project):
    project.write(project.source / "old.py", OLD_CODE)
    project.edit(
        "app.py", "\n\n@asynccontextmanager", "from . import old\n@asynccontextmanager"
    )
    project.edit("app.py", "yield []", "yield [old.legacy]")
    added = "WorkerConfig(workflows=[*deployment.workflows, old.Archive])"
    project.edit("app.py", "WorkerConfig()", added)


def refusal(project, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", project.package, *arguments],
        env=project.env,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def temporal(project, *arguments):
    flags = ["--namespace", project.namespace, "--output", "json"]
    return json.loads(project.run("temporal", *arguments, *flags) or "null")


def test_a_worker_refuses_a_config_that_is_missing_or_does_not_fit(office):
    assert "--param tier=VALUE" in refusal(office, "worker")
    assert "Did you mean region?" in refusal(office, "worker", "--param", "regoin=us")
    said = refusal(office, "worker", "--param", "tier=gold")
    assert "--param tier has the wrong type" in said and "gold" not in said
    given = ["--param", "tier=paid", "--param", 'sizes=["a"]']
    assert "--param sizes" in refusal(office, "worker", *given)


def test_old_and_new_code_run_on_one_worker_with_its_config(office, address):
    office.env["TEMPORAL_ADDRESS"] = address
    create_namespace, *create_attributes = office.command("registration").splitlines()
    office.shell(create_namespace)
    given = ["--param", "tier=paid", "--param", "region=12", "--param", "sizes=[2, 3]"]
    wait_for(lambda: "Days" in refusal(office, "worker", *given), lambda: "a refusal")
    office.shell("\n".join(create_attributes))

    with office.running("worker", *given) as worker:
        assert "no code for Legacy, Archive" in worker.output
    hand_over_old_code(office)
    with office.running("worker", *given) as worker:
        result = office.command("start", "Report", "4", "--wait", "--id", "report")
        assert "no code for" not in worker.output
    assert json.loads(result) == ["12", "paid", [2, 3], 41]
    query = ["workflow", "list", "--query", "Region = '12' AND Days = 4"]
    found = wait_for(lambda: temporal(office, *query), lambda: "the run to be listed")
    assert [each["execution"]["workflowId"] for each in found] == ["report"]


def test_dev_creates_the_attributes_and_makes_up_a_config(office, address):
    hand_over_old_code(office)
    port, ui_port = str(free_port()), str(free_port())
    with office.running("dev", "--port", port, "--ui-port", ui_port, until="Ctrl-C"):
        there = {"TEMPORAL_ADDRESS": f"127.0.0.1:{port}"}
        result = office.command("start", "Report", "1", "--wait", **there)
    assert json.loads(result) == ["eu", "free", [1], 11]


def test_schedules_follow_the_design_and_keep_a_pause(office, address):
    office.register(address)
    nightly, hourly = (f"{office.namespace}-{each}" for each in ("nightly", "hourly"))
    said = office.command("schedules", "apply")
    assert said == f"{nightly}: created\n{hourly}: created\n"
    described = temporal(office, "schedule", "describe", "--schedule-id", hourly)
    assert described["schedule"]["policies"]["overlapPolicy"].endswith("BUFFER_ONE")
    temporal(office, "schedule", "toggle", "--schedule-id", nightly, "--pause")

    lines = office.design.read_text().replace("0 3 *", "0 5 *").splitlines(True)
    office.design.write_text("".join(each for each in lines if "hourly" not in each))
    office.scaffold()
    wait_for(lambda: (temporal(office, "schedule", "list") or [])[1:], lambda: "both")
    said = office.command("schedules", "apply")
    assert f"{nightly}: updated, and still paused" in said
    assert f"{hourly}: no longer in the design" in said
    now = temporal(office, "schedule", "describe", "--schedule-id", nightly)["schedule"]
    assert now["state"]["paused"] and now["spec"]["timezoneName"] == "Europe/Oslo"
    assert now["spec"]["structuredCalendar"][0]["hour"][0]["start"] == 5
    assert now["action"]["startWorkflow"]["taskQueue"]["name"] == "office"


def test_a_schedule_of_someone_elses_is_left_alone(office, address):
    office.register(address)
    nightly = f"{office.namespace}-nightly"
    theirs = ["--type", "Payroll", "--task-queue", "theirs", "--interval", "1h"]
    temporal(office, "schedule", "create", "--schedule-id", nightly, *theirs)
    assert "is not this project's" in refusal(office, "schedules", "apply")
    now = temporal(office, "schedule", "describe", "--schedule-id", nightly)["schedule"]
    assert now["action"]["startWorkflow"]["workflowType"]["name"] == "Payroll"
