"""Ordinary data comes through a run unchanged, exact and unquoted."""

import json
import logging
import os
import subprocess
import sys
import warnings
from decimal import Decimal
from pathlib import Path

import pytest
from harness import Project, failing
from pydantic import BaseModel
from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowQueryFailedError, WorkflowUpdateFailedError
from temporalio.common import RawValue

SECRET = "hunter2"


@pytest.fixture(scope="module")
def payloads(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("payloads")) as made:
        made.scaffold(Path(__file__).parents[1] / "designs" / "payloads.twf")
        yield made


def json_payload(text):
    return RawValue(Payload(metadata={"encoding": b"json/plain"}, data=text.encode()))


def test_the_project_is_tidy_and_its_own_tests_pass(payloads):
    payloads.assert_tidy()
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-W", "error::UserWarning"],
        cwd=payloads.root,
        env=os.environ | {"PYTHONPATH": "src"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:]


async def test_arithmetic_that_feeds_a_decimal_is_exact(payloads):
    async with payloads.serving() as live:
        exact, fee = await live.run("Invoice", "10", 3, 0.14)
        assert await live.run("Covers", "0.3", 3) == [True, True]
        assert await live.run("Meter", {"units": 3}, "10") == ["10.15", {"units": 3}]
    wanted = "10.15 10.3 10.3 0.3 11.4 0.3 0.3 -0.3 10.1234567890123456789"
    assert list(map(Decimal, exact)) == list(map(Decimal, wanted.split()))
    assert fee == 0.3


async def test_what_is_only_read_leaves_as_it_came(payloads):
    amount = "12345678901234567.80"
    claim = {
        **{"amount": amount, "wait": 60, "filed": "2001-01-01T00:00:00.123456789Z"},
        **{"shares": ["0.50", 1, "2"], "_id": "mongo"},
    }
    small = {**claim, "amount": "19.90", "id": "own"}
    async with payloads.serving() as live:
        verdict = await live.run("Screen", claim)
        await live.run("Screen", small)
    assert verdict == {"amount": amount, "_id": "mongo", "register": True}
    assert live.calls == [
        ("Note", f"large: {amount}"),
        ("File", claim, amount),
        ("File", small, "19.90"),
    ]


async def test_a_changed_field_leaves_changed_and_an_absent_one_absent(payloads):
    async with payloads.serving() as live:
        handle = await live.start("Raise", {"amount": "1.50", "id": "a", "wait": None})
        assert await handle.result() == {"amount": 2.5, "id": "a", "wait": None}


@pytest.mark.parametrize("null", [None, json_payload("null")], ids=["binary", "json"])
async def test_a_null_list_or_map_is_empty(payloads, null):
    more = {"start_signal": "More", "start_signal_args": [null, null]}
    async with payloads.serving({"Fetch": [None, None], "List": null}) as live:
        result = await live.run("Gather", null, {"a": None}, {"labels": None}, **more)
    assert result == [0, {"notes": ["seen"], "bins": {"top": 1}, "shelves": {"a": [1]}}]
    assert live.calls[-1] == ("Tag", [])


async def test_a_list_that_is_compared_with_null_may_be_null(payloads):
    async with payloads.serving() as live:
        assert await live.run("Unset", {"parts": None}) == "unset"
        assert await live.run("Unset", {"parts": []}, None) == '0 parts, ["x"]'


async def test_callers_may_leave_out_trailing_arguments(payloads):
    ada = {"name": "Ada"}
    rename = {"start_signal": "Rename", "start_signal_args": [{"name": "Bo"}]}
    async with payloads.serving() as live:
        short = await live.run("Greet", ada, 2, **rename)
        assert await live.handles[0].query("Seats") == 1
        rename["start_signal_args"].append("Ms")
        full = await live.run("Greet", ada, 4, "aisle", 5, "PT1S", **rename)
    assert short == ["Dr Bo", "Ada x2 PT1M30S", '{{seats}} {seats} {"n": 2}']
    assert full[:2] == ["Ms Bo", "Ada x4 PT1S"]
    assert [call[2:] for call in live.calls] == [
        *[(3, None), (1, None)],
        *[(5, None), (1, "aisle")],
    ]


async def test_null_for_a_required_parameter_fails_the_run_by_name(payloads):
    async with payloads.serving() as live:
        assert "order.account" in (await live.failure("Pay", {})).message
        assert "order.address" in (await live.failure("Pay", {"account": "a"})).message
        await live.run("Pay", {"account": "a", "address": 7})
    assert live.calls == [("Charge", "a", False, 7)]


async def test_bytes_inside_json_are_base64(payloads):
    async with payloads.serving({"Press": lambda blobs: blobs}) as live:
        result = await live.run("Seal", ["+/8="], b"\xfe")
        assert await live.handles[0].query("Peek") == ["+/8="]
    assert live.calls == [("Press", ["+/8=", "/g=="])]
    assert result == [["+/8=", "/g=="], {"first": "+/8="}, "/g=="]
    press = payloads.module("activities").Activities().press
    assert await press([b"\xfe"]) == ["/g=="]


@pytest.mark.parametrize(
    ("arguments", "known", "blamed"),
    [
        ([{"pin": SECRET}, {}, 0], {}, "card.pin"),
        ([{}, {SECRET: SECRET}, 0], {}, "limits"),
        ([{}, {SECRET: SECRET}], {}, "limits"),
        ([{}, json_payload(f'"{SECRET}\\ud800"'), 0], {}, "Invalid JSON"),
        ([{}, {}, 0], {SECRET: SECRET}, "the result of Limits"),
        ([{}, {}, 4242424], {}, "no item"),
    ],
)
async def test_a_failure_quotes_no_payload(payloads, arguments, known, blamed):
    swap = {"start_signal": "Swap", "start_signal_args": [{}]}
    async with payloads.serving({"Limits": known}) as live:
        assert blamed in (await live.failure("Guard", *arguments, **swap)).message
        (failed,) = await live.events(live.handles[0], "workflow_execution_failed")
    assert SECRET not in str(failed) and "4242424" not in str(failed)


async def test_a_message_that_does_not_fit_is_not_quoted(payloads, caplog):
    caplog.set_level(logging.DEBUG, "temporalio")
    async with payloads.serving({"Limits": {}}) as live:
        handle = await live.start("Guard", {}, {}, 0)
        await live.wait_for_event(handle, "workflow_task_completed")
        with pytest.raises(WorkflowUpdateFailedError) as update:
            await handle.execute_update("Lift", {SECRET: SECRET})
        with pytest.raises(WorkflowQueryFailedError) as query:
            await handle.query("Check", SECRET)
        await handle.signal("Swap", {"pin": SECRET})
        await handle.signal("Swap", {"pin": 1})
        assert await handle.result() == 1
    told = f"{update.value.cause.failure} {query.value} {caplog.text}"
    assert "other.pin" in caplog.text and "more" in told and SECRET not in told


async def test_adding_to_a_list_copies_nothing(payloads):
    tally, rebuild, pile = (
        (payloads.source / "workflows" / f"{name}.py").read_text()
        for name in ("tally", "rebuild", "pile")
    )
    assert tally.count(".append(") == 4 and "deepcopy" not in tally
    assert "deepcopy(sheet" not in rebuild and "deepcopy(p" not in pile
    async with payloads.serving() as live:
        assert await live.run("Tally", 500) == [500] * 4
        assert await live.run("Rebuild", 100) == 100
        assert await live.run("Pile", 2, {"items": []}) == {"items": [0, 1]}


async def test_a_list_that_grows_in_place_shows_through_nothing(payloads):
    async with payloads.serving() as live:
        assert await live.run("Grow", [1, 3], [[1]]) == [[1, 3], [1, 3, 2, 6], [[1]]]


async def test_what_a_fan_out_collected_is_true_if_any_pass_gave_something(payloads):
    def ping(id):
        return 0 if id else failing("Down")()

    async with payloads.serving({"Ping": ping}) as live:
        assert await live.run("Probe", [1, 2]) == [False, True, False, "alike"]
        assert await live.run("Probe", [1, 0]) == [True, False, False, "mixed"]
        assert await live.run("Probe", [0]) == [True, False, True, "alike"]


async def test_a_value_that_could_never_fit_goes_through_a_stub(payloads, monkeypatch):
    helpers, message = payloads.module("helpers"), payloads.module("models").Message
    async with payloads.serving() as live:
        assert "message_from_string" in (await live.failure("Chat", "hi")).message
    monkeypatch.setattr(helpers, "message_from_string", lambda text: message(body=text))
    async with payloads.serving() as live:
        await live.run("Chat", "hi")
    assert live.calls == [("Post", {"body": "hi"}), ("Note", "posted")]


@pytest.mark.parametrize(
    "spelling",
    ["note: string?", "note?: string", "note: *string", "note: Optional[string]"]
    + ["note: string | null", "note: string = null"],
)
def test_each_spelling_of_an_optional_parameter(project, spelling):
    result = project.scaffold(f"""
        workflow Call():
            activity Jot()

        activity Jot({spelling}):
            jot(note)
        """)
    assert result.diagnostics == []
    assert "note: str | None = None" in (project.source / "activities.py").read_text()


def test_no_field_hides_a_member_of_its_model(project):
    members = {*dir(BaseModel), *dir(type(BaseModel))}
    fields = ", ".join(f"{name}: 1" for name in sorted(members))
    project.scaffold(f"workflow Make():\n    close complete(Odd{{{fields}}})\n")
    with warnings.catch_warnings(action="error"):
        odd = project.module("models").Odd
    given = dict.fromkeys(members, 1)
    assert (
        json.loads(odd.model_validate_json(json.dumps(given)).model_dump_json())
        == given
    )


def test_a_path_that_fails_on_valid_input_is_a_warning_and_no_test(project):
    result = project.scaffold("""
        workflow First(names: []string) -> (string):
            if (len(names) == 0):
                close complete(names[0])
            close complete("some")
        """)
    found = [(each.code, each.at.line) for each in result.diagnostics]
    assert found == [("FAILING_PATH", 3)]
    tests = (project.root / "tests" / "generated" / "test_first.py").read_text()
    assert '"some"' in tests and "failure" not in tests
