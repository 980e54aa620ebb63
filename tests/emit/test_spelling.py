"""Declarations and expressions whose Python is easy to get wrong."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import Project

ID = "6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11"
PARCEL = {"id": ID, "date": "2029-12-01", "trackingCode": "t"}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("spelling")) as made:
        made.scaffold(Path(__file__).parents[1] / "designs" / "spelling.twf")
        yield made


def test_the_code_is_tidy(generated):
    generated.assert_tidy()
    black = [
        sys.executable,
        "-m",
        "black",
        "--quiet",
        "--diff",
        "workflows",
        "models.py",
    ]
    done = subprocess.run(black, cwd=generated.source, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_tested_optional_is_not_checked_again(generated):
    assert "need(" not in (generated.source / "workflows" / "optionals.py").read_text()


def test_a_variable_is_updated_in_place(generated):
    text = (generated.source / "workflows" / "optionals.py").read_text()
    assert "first += " in text and "first = first" not in text


def test_mypy_is_quietened_only_where_an_enum_is_tested_again(generated):
    modules = (generated.source / "workflows").glob("*.py")
    quietened = {path.stem for path in modules if "# mypy:" in path.read_text()}
    assert quietened == {"staged", "touched"}


def test_models_and_constants_say_what_is_declared(generated):
    models = generated.module("models")
    schema = models.Parcel.model_json_schema()["$defs"]["Parcel"]
    assert schema["required"] == ["id", "date", "trackingCode"]
    assert schema["properties"]["date"]["description"] == 'The day it was "posted".'
    members = ["OPEN", "ON_HOLD", "ON_HOLD_2", "N2ND", "NAME", "CLASS"]
    assert [each.name for each in models.Stage] == members
    assert generated.module("constants").HEAVY == 40


async def test_a_record_is_completed_or_refused_as_it_arrives(generated):
    given = {**PARCEL, "stage": None, "inner": None, "channel": "web"}
    async with generated.serving() as live:
        assert await live.run("Echo", given) == {
            **given,
            **{"due": "2030-01-31", "stage": "on-hold", "fee": "1.50", "wait": "PT5M"},
            **{"inner": [], "tags": {}},
        }
        for wrong, named in [
            ({"id": ID, "date": "2029-12-01"}, "parcel.trackingCode is required"),
            ({**PARCEL, "id": "secret"}, "parcel.id "),
            ({**PARCEL, "inner": [{**PARCEL, "stage": "secret"}]}, "inner.stage "),
        ]:
            message = (await live.failure("Echo", wrong)).message
            assert named in message and "secret" not in message


async def test_the_designs_names_hide_nothing_that_the_code_needs(generated):
    async with generated.serving() as live:
        dated = ["2031-01-01", True, "class", False, 40]
        assert await live.run("Dated", "2031-01-01") == dated
        hidden = await live.run("Hidden", [2, 1], [True], "2030-02-03", [PARCEL])
        assert hidden == [[3, 3], True, "2030-02-03", ["t"]]


async def test_optionals_and_arithmetic(generated):
    noted = {**PARCEL, "note": "a"}
    async with generated.serving() as live:
        nested = {**PARCEL, "outer": {**PARCEL, "outer": noted}, "tags": {"a": 5}}
        assert await live.run("Optionals", nested, None) == ["a", 5]
        assert await live.run("Charged", PARCEL) == "3.00"
        assert await live.run("Optionals", PARCEL, None) == ["none", 0]
        result = await live.run("Optionals", {**noted, "inner": [PARCEL, noted]}, 3)
        assert result == [["A"], "AAA", "SET", 9, -9]
    assert live.calls == [("Weigh", 4, "2030-01-01", ID)] * 2


async def test_a_name_needs_no_check_until_it_may_be_null(generated):
    assert "need(" not in (generated.source / "workflows" / "replaced.py").read_text()
    async with generated.serving() as live:
        result = await live.run("Replaced", {**PARCEL, "trackingCode": "tt"}, None)
    assert result == [[3, "tt"], None, None]


async def test_an_empty_default_is_never_seen_as_null(generated):
    async with generated.serving() as live:
        handle = await live.start("Defaulted")
        await handle.signal("Add")
        await handle.signal("Tag")
        assert await handle.result() == [[[], {}, []], [[], 3, {}, []]]
