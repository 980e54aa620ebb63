"""`twfgen diff` on declarations, and on what twfgen adds to the language."""

import subprocess

import pytest
from hire import (
    CHECKED,
    CONFIGURED,
    HIRE,
    NOTED,
    SERIAL,
    STAGED,
    above_the_call,
    after_the_call,
    edited,
)

from twfgen import api

HARMLESS, DATA = "harmless", "changes-data"
REPLAY, PAYLOADS = "breaks-replay", "breaks-payloads"
NOTE = "    note: string?\n"


def classes(folder, old, new):
    (folder / "old.twf").write_text(old)
    (folder / "new.twf").write_text(new)
    difference = api.diff(folder / "old.twf", folder / "new.twf")
    assert not difference.diagnostics
    return {verdict.name: verdict.effect.label for verdict in difference.verdicts}


def both(name, label):
    return {name: label, "Rent": label}


DECLARATIONS = {
    "optional field": ({"Hire": HARMLESS}, NOTE, NOTE + "    van: string?\n"),
    "defaulted field": ({"Hire": HARMLESS}, NOTE, NOTE + "    vans: int = 0\n"),
    "list field": ({"Hire": HARMLESS}, NOTE, NOTE + "    vans: []string\n"),
    "required field": ({"Hire": PAYLOADS}, NOTE, NOTE + "    van: string\n"),
    "dropped optional field": ({"Hire": HARMLESS}, NOTE, ""),
    "dropped required field": (both("Tool", HARMLESS), "    weight: float\n", ""),
    "optional made required": ({"Hire": PAYLOADS}, "string?", "string"),
    "required made optional": (both("Tool", HARMLESS), ": float", ": float?"),
    "dropped default": ({"Hire": PAYLOADS}, "days: int = 1", "days: int"),
    "first default": (both("Tool", HARMLESS), ": float", ": float = 1.0"),
    "default that is passed on": (both("Tool", DATA), "2.50", "2.75"),
    "default behind a test": ({"Hire": DATA, "Rent": REPLAY}, "= 1\n", "= 40\n"),
    "narrower number": ({"Tool": PAYLOADS}, "weight: float", "weight: int"),
    "string made an enum": ({"Hire": PAYLOADS}, "note: string?", "note: State?"),
    "uuid made a string": (both("Hire", HARMLESS), "id: uuid", "id: string"),
    "another type": ({"Hire": PAYLOADS}, "id: uuid", "id: bool"),
    "new value": (both("State", HARMLESS), "booked, out", "booked, late, out"),
    "dropped value": ({"State": PAYLOADS}, "booked, out", "booked"),
    "order of values": ({}, "booked, out", "out, booked"),
    "alias spelled out": ({}, "serial: Serial", "serial: string"),
    "alias in a signature": ({}, "Reserve(serial: string)", "Reserve(serial: Serial)"),
    "description": ({}, "a day costs", "a day or less costs"),
    "const behind a test": ({"Rent": REPLAY}, "LONGEST = 30", "LONGEST = 20"),
    "const that is sent": ({"Rent": DATA}, "DEPOSIT = 50", "DEPOSIT = 60"),
    "const spelled out": ({}, "Hold(DEPOSIT)", "Hold(50)"),
    "config's default": ({"depot": HARMLESS}, '"north"', '"south"'),
    "config's type": ({"depot": PAYLOADS}, 'string = "north"', "int = 1"),
}
STATEMENTS = {
    "log": (None, *after_the_call('log("reserved", hire.id, extra)')),
    "log in a handler": (None, "# Checks.", 'log("longer by", days, extra)'),
    "log that may fail": (REPLAY, *after_the_call("log(hire.tool.tags[0])")),
    "invariant": (
        None,
        "workflow Rent",
        "# twfgen: invariant hire.days > extra\nworkflow Rent",
    ),
    "validator": (HARMLESS, *CHECKED),
    "later raise": (
        REPLAY,
        "return extra",
        "if (extra > 9):\n            raise TooLong\n        return extra",
    ),
    "serial": (REPLAY, *SERIAL, "# Checks.", "await timer(1s)"),
    "local": (REPLAY, *above_the_call("# twfgen: local")),
    "finally": (REPLAY, *above_the_call('# twfgen: finally Free("a")')),
    "limit": (REPLAY, "    await all", "    # twfgen: limit 2\n    await all"),
    "search attribute": (REPLAY, *STAGED),
    "memo": (REPLAY, *NOTED),
    "first config": (REPLAY, *CONFIGURED),
    "slice": (DATA, "Reserve(hire.tool.serial)", "Reserve(hire.tool.serial[1:])"),
    "fallback": (DATA, "Reserve(hire.tool.serial)", 'Reserve(hire.note ?? "none")'),
    "failing fallback": (
        REPLAY,
        "Reserve(hire.tool.serial)",
        "Reserve(hire.note ?? hire.tool.tags[0])",
    ),
}


@pytest.mark.parametrize("change", DECLARATIONS)
def test_a_declaration_is_judged_as_a_schema(tmp_path, change):
    expected, *edit = DECLARATIONS[change]
    assert classes(tmp_path, HIRE, edited(*edit)) == expected


@pytest.mark.parametrize("change", STATEMENTS)
def test_each_addition_gets_its_class(tmp_path, change):
    expected, *edit = STATEMENTS[change]
    found = classes(tmp_path, HIRE, edited(*edit))
    assert found == ({"Rent": expected} if expected else {})


def with_lines(*lines):
    return edited(*after_the_call(*lines))


QUOTIENTS = "[9 // len(t) for t in hire.tool.tags if len(t) > 1]"
POPPED = (
    "queue = [1, 2, 3]",
    "activity Hold(queue.pop())",
    "for (n in queue):",
    "    activity Hold(n)",
)
SECOND_EDITS = {
    "a check": (HARMLESS, edited(*CHECKED), "days > 3", "days > 5"),
    "an attribute's value": (DATA, edited(*STAGED), '"out"}', '"away"}'),
    "a memo's key": (DATA, edited(*NOTED), "{note:", "{state:"),
    "serial alone": (REPLAY, edited("# Checks.", "await timer(1s)"), *SERIAL),
    "compensate to finally": (
        REPLAY,
        edited(*above_the_call('# twfgen: compensate Free("a")')),
        "compensate",
        "finally",
    ),
    "what is caught": (
        REPLAY,
        edited(*above_the_call("# twfgen: catch problem Taken")),
        "Taken",
        "Taken, Lost",
    ),
    "a second config": (
        REPLAY,
        edited(*CONFIGURED, "config depot", "config float: int = 1\nconfig depot"),
        "Hold(DEPOSIT)",
        "Hold(float)",
    ),
    "a test that guards a division": (
        REPLAY,
        with_lines(f"activity Hold(len({QUOTIENTS}))"),
        "len(t) > 1",
        "len(t) < 1",
    ),
    "a list that an argument shortens": (
        REPLAY,
        with_lines(*POPPED),
        "queue.pop()",
        "queue.pop() + queue.pop()",
    ),
    "a when": (
        REPLAY,
        edited(
            "    signal Back",
            "    state:\n        # twfgen: when extra > 2\n        condition due\n    signal Back",
            *after_the_call("await due"),
        ),
        "extra > 2",
        "extra > 3",
    ),
}


@pytest.mark.parametrize("change", SECOND_EDITS)
def test_a_change_of_an_addition_gets_its_class(tmp_path, change):
    expected, old, *edit = SECOND_EDITS[change]
    assert classes(tmp_path, old, edited(*edit, design=old)) == {"Rent": expected}


def test_what_the_server_and_other_code_hold_is_compared_too(tmp_path):
    schedule = '# twfgen: schedule nightly "0 {} * * *" Sweep()\nworkflow Sweep():\n'
    design = (
        "    upsert_search_attributes({{Size: {}}})\n    workflow Audit({})\n"
        "# twfgen: external\nworkflow Audit(n: {}):\n    pass\n"
    )
    old = schedule.format(3) + design.format("1", "1", "int")
    new = schedule.format(4) + design.format('"big"', '"1"', "string")
    expected = {"nightly": HARMLESS, "Size": PAYLOADS, "Audit": PAYLOADS, "Sweep": DATA}
    assert classes(tmp_path, old, new) == expected


def test_a_first_declaration_needs_a_version_but_breaks_no_payload(tmp_path):
    old = "workflow Pass(note: Note) -> (Note):\n    note.seen = 1\n    close complete(note)\n"
    new = "record Note:\n    seen: int\n    by: string\n" + old
    assert classes(tmp_path, old, new) == {"Note": REPLAY, "Pass": DATA}


def test_a_revision_has_its_types_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "design").mkdir()
    declarations, workflow, rest = HIRE.partition("workflow Rent")
    (tmp_path / "design/hire.twf").write_text(workflow + rest)
    (tmp_path / "design/hire.types").write_text(declarations)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
    (tmp_path / "design/hire.types").write_text(
        declarations.replace("string?", "string")
    )
    for new in ("design", "design/hire.twf"):
        assert api.diff("HEAD", new).text() == (
            "type Hire: breaks payloads\n"
            "  `Hire.note` is now required, and old payloads may lack it\n"
            "    + design/hire.types:17: note: string\n"
            "  remedy: no version can help: make it optional, or give it a default\n"
        )
