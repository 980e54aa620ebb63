"""What the worker process decides before it connects. No test here opens a socket."""

import dataclasses
import importlib
import itertools
import os
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

import pytest
from deployed import Deployed
from pydantic import BaseModel
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RawValue
from temporalio.testing import ActivityEnvironment

from twfgen.runtime.process.activity_names import DYNAMIC, activity_name
from twfgen.runtime.process.connecting import is_loopback
from twfgen.runtime.process.deploying import Deployment
from twfgen.runtime.process.idempotency import idempotency_key
from twfgen.runtime.process.implementations import CannotStart
from twfgen.runtime.process.readiness import wrong_signatures
from twfgen.runtime.process.samples import sample_of
from twfgen.runtime.process.validators import validator

DESIGN = """
workflow Quote(part: Part) -> (decimal):
    activity Price(part.code, 1) -> price
    audit(part)
    close complete(price)

workflow Count(n: int) -> (int):
    activity Next(n) -> m
    close complete(m)

activity Price(code: string, count: int) -> (decimal):
    return catalogue.price(code)

activity Next(n: int) -> (int):
    return n + 1

worker quoting:
    workflow Quote
    activity Price

worker counting:
    workflow Count
    activity Next

namespace sales:
    worker quoting
        options:
            task_queue: "quotes"
    worker counting
        options:
            task_queue: "counts"

namespace plant-{site}:
    worker counting
        options:
            task_queue: "counts"
            versioning: deployment
"""
REMOTE = "temporal.invalid:7233"
_numbers = itertools.count()


class WouldConnect(BaseException):
    pass


@pytest.fixture
def project(tmp_path, monkeypatch):
    async def connect(target_host, namespace, **_):
        raise WouldConnect(f"would connect to {namespace} at {target_host}")

    project = Deployed(tmp_path, f"starting{next(_numbers)}", DESIGN)
    monkeypatch.setattr(Client, "connect", connect)
    for name in set(os.environ) - set(project.env):
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", project.env["TEMPORAL_CONFIG_FILE"])
    monkeypatch.syspath_prepend(tmp_path / "src")
    return project


def outcome(project, line):
    main = importlib.import_module(f"{project.package}.__main__")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["", *line.split()])
        with pytest.raises((SystemExit, WouldConnect)) as ended:
            main.main(main.project)
    return str(ended.value)


def test_a_ready_worker_goes_to_its_namespace_on_the_local_server(project):
    said = outcome(project, "worker counting_sales")
    assert said == "would connect to sales at 127.0.0.1:7233"


def test_unfilled_stubs_are_refused_by_name_and_line(project):
    said = outcome(project, "worker quoting")
    line = int(said.split("activities.py:")[1].split(":")[0])
    assert (
        "Price" in (project.source / "activities.py").read_text().split("\n")[line - 1]
    )
    assert "activity Price is an unfilled stub" in said
    assert "helper audit is an unfilled stub" in said


@pytest.mark.parametrize("flag", ["--dev", "--allow-unfilled"])
def test_stubs_can_be_allowed(project, flag):
    assert outcome(project, f"worker quoting {flag}").startswith("would connect")


def test_a_wrong_signature_is_refused_with_the_right_one(project):
    project.edit("activities.py", "n: int", "n: str")
    said = outcome(project, "worker counting_sales --allow-unfilled")
    assert "activity Next has another type for n" in said
    assert "the design has next(self, n: int) -> int" in said


def test_a_helper_must_take_what_the_workflow_passes(project):
    project.write(project.source / "helpers.py", "def audit(): pass")
    said = outcome(project, "worker quoting --allow-unfilled")
    assert "helpers.py:1: helper audit must take 1 argument(s)" in said


@pytest.mark.parametrize(
    ("helper", "said"),
    [
        ("async def audit(part): pass", "helper audit is `async def`"),
        ("def audit(part): yield", "helper audit has a `yield`"),
        ("async def audit(part): yield", "helper audit has a `yield`"),
    ],
)
def test_a_helper_whose_body_would_not_run_is_refused(project, helper, said):
    project.write(project.source / "helpers.py", helper)
    assert said in outcome(project, "worker quoting --dev")
    workers = importlib.import_module(f"{project.package}.workers")
    with pytest.raises(Exception, match=said):
        workers.quoting_worker.worker(None)


def test_a_hook_that_is_async_is_refused(project):
    project.edit("app.py", "def payload_codec", "async def payload_codec")
    assert "Nothing awaits payload_codec()" in outcome(project, "worker counting_sales")


def test_a_validator_whose_body_would_not_run_is_refused():
    async def check(run): ...

    with pytest.raises(CannotStart, match="is `async def`"):
        validator(workflow.update(lambda self: None), check)


def test_a_worker_leaves_out_the_activities_of_another(project):
    workers = importlib.import_module(f"{project.package}.workers")
    written = importlib.import_module(f"{project.package}.activities").Activities()
    assert list(workers.quoting_worker.find_activities([written])) == ["Price"]


def test_the_sdk_still_tells_an_activitys_name():
    @activity.defn(dynamic=True)
    def dynamic(arguments: Sequence[RawValue]): ...

    functions = [activity.defn(name="A")(lambda: None), dynamic, print]
    assert list(map(activity_name, functions)) == ["A", DYNAMIC, None]


def test_code_that_reads_a_field_named_unfilled_is_no_stub(project):
    code = "unfilled = None\ndef audit(part): part.unfilled()  # unfilled()"
    project.write(project.source / "helpers.py", code)
    assert "audit" not in outcome(project, "worker quoting")


def test_an_activity_that_app_does_not_give_is_named(project):
    project.edit("app.py", "[Activities()]", "[]")
    assert "no activity Next" in outcome(project, "worker counting_sales")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("counting_sales", "Not released: Count."),
        ("counting_sales --build-id 7", "Not released: Count."),
        ("counting_sales --allow-unreleased", f"would connect to sales at {REMOTE}"),
        (
            "counting_sales --allow-unreleased --dev",
            "only for a server on this machine",
        ),
        ("counting_plant_site --param site=a", "give --build-id"),
        ("counting_plant_site --param site=a --build-id 7", "would connect to plant-a"),
    ],
)
def test_what_may_run_against_another_machine(project, monkeypatch, line, said):
    monkeypatch.setenv("TEMPORAL_ADDRESS", REMOTE)
    assert said in outcome(project, f"worker {line}")


@pytest.mark.parametrize("changed", [False, True])
def test_released_code_may_run_elsewhere_until_it_changes(
    project, monkeypatch, changed
):
    project.run("twfgen", "release", ".")
    if changed:
        project.write("design.twf", DESIGN.replace("Next(n) -> m", "Next(n + 1) -> m"))
        project.scaffold()
    monkeypatch.setenv("TEMPORAL_ADDRESS", REMOTE)
    said = outcome(project, "worker counting_sales")
    assert ("Not released: Count." if changed else "would connect") in said


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("worker quotin", "Did you mean quoting?"),
        ("worker counting_plant_site", "--param site=VALUE"),
        ("worker counting_plant_site --param sight=a", "no parameter sight"),
        ("worker counting_sales --namespace sale=x", "Did you mean sales?"),
        ("worker counting_sales --namespace sales=sales.eu", "connect to sales.eu at"),
        ("worker counting_sales --metrics nonsense", "Give a free IP:PORT"),
        ("registration", "--param site=VALUE"),
        ("start Count", "a JSON input for each of: n"),
        ("start Count many", "The input for n does not fit"),
        ("start Count 3", "would connect to sales"),
    ],
)
def test_command_lines(project, line, said):
    assert said in outcome(project, line)


def test_a_configured_namespace_stands_for_one_of_the_design(project, monkeypatch):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "prod")
    assert "connect to prod at" in outcome(project, "worker counting_sales")
    assert "belong in plant-{site} and sales" in outcome(
        project, "worker --param site=a"
    )


def test_a_profile_is_read_and_a_broken_one_is_not_quoted(project):
    settings = '[profile.eu]\nnamespace = "sales-eu"\napi_key = "hunter2hunter2'
    project.write("temporal.toml", settings + '"\n')
    assert "connect to sales-eu" in outcome(
        project, "worker counting_sales --profile eu"
    )

    project.write("temporal.toml", settings + "\n")
    said = outcome(project, "worker counting_sales --profile eu")
    assert "cannot be read" in said
    assert "hunter2" not in said


def test_loopback_is_told_from_the_text():
    local = ["localhost:7233", "127.8.0.1:1", "[::1]:7233", "http://LOCALHOST:7233"]
    other = [REMOTE, "localhost.invalid:1", "127.0.0.1.invalid:1", "0.0.0.0:1", "[", ""]
    assert [each for each in local + other if is_loopback(each)] == local


class Part(BaseModel):
    code: str
    parts: "list[Part]" = []


class Bolt(Part):
    pass


class Invoice(BaseModel):
    total: Decimal
    lines: dict[str, Part]


@pytest.mark.parametrize(
    ("designed", "written", "agrees"),
    [
        (Part, Bolt, True),
        (Any, Part, True),
        (int, float, True),
        (int | float, int, True),
        (str, Literal["a", "b"], True),
        (list[Part], Sequence[Part], True),
        (dict[str, int], Mapping[str, Any], True),
        (str | None, str, True),
        (Part, Invoice, False),
        (float, int, False),
        (int, bool, False),
        (Decimal, float, False),
        (list[str], list[int], False),
        (str | None, int | None, False),
    ],
)
def test_which_parameter_types_agree(designed, written, agrees):
    @activity.defn(name="A")
    def declared(self, value: designed) -> None: ...

    def implemented(other_name: written) -> None: ...

    deployment = Deployment(name="w", task_queue="q", activities=[declared])
    assert agrees == (not list(wrong_signatures(deployment, {"A": implemented})))


def test_a_worker_picks_its_activities_from_objects_and_functions():
    def named(name):
        return activity.defn(name=name)(lambda: name)

    class Holder:
        @property
        def connection(self):
            raise AssertionError("a property was read")

        @activity.defn(name="A")
        def a(self):
            return "A"

    deployment = Deployment(
        name="w",
        task_queue="q",
        activities=[named("A"), named("B")],
        all_activities=["A", "B", "Elsewhere"],
    )
    offered = [Holder(), [named("B"), named("Elsewhere")], named("Unlisted")]
    found = deployment.find_activities(offered)
    assert [function() for function in found.values()] == ["A", "B", "Unlisted"]
    with pytest.raises(CannotStart, match="needs `@activity.defn`"):
        deployment.find_activities([*offered, named])
    with pytest.raises(CannotStart, match="Lazy has a `yield`"):
        deployment.find_activities(
            [*offered, activity.defn(name="Lazy")(lambda: (yield))]
        )
    with pytest.raises(CannotStart, match="activity A more than once"):
        deployment.find_activities([Holder(), named("A"), named("B")])
    with pytest.raises(CannotStart, match="give an instance"):
        deployment.find_activities([Holder])


def test_a_sample_value_is_valid_even_for_a_recursive_type():
    invoice = Invoice.model_validate_json(sample_of(Invoice | None).model_dump_json())
    assert invoice == Invoice(total=1, lines={"sample": Part(code="sample")})


def test_an_idempotency_key_is_one_calls_own():
    def key(purpose="", **changes):
        environment = ActivityEnvironment()
        environment.info = dataclasses.replace(environment.info, **changes)
        return environment.run(idempotency_key, purpose)

    assert key(attempt=2, task_token=b"other") == key()
    others = [key("fee"), key(activity_id="2"), key(workflow_run_id="2"), key()]
    assert len(set(others)) == 4
