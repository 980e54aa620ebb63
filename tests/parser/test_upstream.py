"""`twf parse`, from the language's makers, as an oracle for TWF 0.14 designs.

Each mutant of a sound design must get upstream's errors and warnings, on their lines.
"""

import json
import re
import subprocess

import pytest

from twfgen.analysis.resolution import resolve
from twfgen.diagnostics import Diagnostics
from twfgen.settings import Settings

DESIGN = """\
package ferry

workflow Cross(boat: Boat) -> (int):
    state:
        condition clear
    signal Wave(height: int):
        options:
            unfinished_policy: abandon
        set clear
    update Board(cars: int) -> (int):
        unset clear
        return cars
    promise tug <- workflow Tow(boat)
    signal tug.Pull(2)
    activity Fuel(boat) -> litres
        options:
            start_to_close_timeout: 30s
            retry_policy:
                maximum_attempts: 3
    activity Weigh(boat)
        options:
            task_queue: "quay"
    nexus harbour Office.Stamp(boat) -> stamp
    await signal Wave
    await one:
        update Board:
        clear:
    await tug
    workflow Tow(boat)
        options:
            parent_close_policy: ABANDON
    close complete(litres)

workflow Tow(boat: Boat):
    signal Pull(force: int):
        pulled = force
    await timer(1m)

workflow File(boat: Boat) -> (int):
    close complete(1)

activity Fuel(boat: Boat) -> (int):
    return pump(boat)

activity Weigh(boat: Boat):
    weigh(boat)

nexus service Office:
    async Stamp workflow File

worker deck:
    workflow Cross
    workflow Tow
    activity Fuel

worker clerk:
    workflow File
    activity Weigh
    nexus service Office

namespace strait:
    worker deck
        options:
            task_queue: "deck"
            max_cached_workflows: 10
    worker clerk
        options:
            task_queue: "quay"
    nexus endpoint harbour
        options:
            task_queue: "quay"
"""
LINES = DESIGN.splitlines()
# Later releases of TWF gave these codes to what 0.14 calls SYNTAX.
ONCE_SYNTAX = {"OPTION_MISPLACED", "ID_AT_START"}
SINCE_THEN = {"NEXUS_RUN_WITHOUT_ID_SCHEME", "DISPATCH_NO_REACHABLE_DEPLOYMENT"}
ROUTING = {
    "EXPLICIT_ROUTING_MISMATCH",
    "IMPLICIT_ROUTING_MISMATCH",
    "ENDPOINT_SERVICE_LINKAGE",
}
NAMED = r"(?:activity|workflow|signal|update|worker|service|endpoint|nexus|set|await) (\w+)|\.([A-Z]\w+)| (Office)\."


def mutants():
    yield "unchanged", LINES
    for number, line in enumerate(LINES):
        before, after = LINES[:number], LINES[number + 1 :]
        for found in re.finditer(NAMED, line):
            end = found.end(found.lastindex)
            if found[found.lastindex] not in (
                "one",
                "signal",
                "timer",
                "service",
                "endpoint",
            ):
                yield f"misspelt {number + 1}:{end}", [
                    *before,
                    f"{line[:end]}x{line[end:]}",
                    *after,
                ]
        if option := re.fullmatch(r"( {12,}\w+): (.*)", line):
            yield f"unknown key {number + 1}", [
                *before,
                f"{option[1]}x: {option[2]}",
                *after,
            ]
            for value in ("1.5", "5s", '"text"', "WORD", "true", '["a"]'):
                if value != "1.5" or not option[2].isdigit():
                    yield f"value {number + 1} {value}", [
                        *before,
                        f"{option[1]}: {value}",
                        *after,
                    ]
        if re.fullmatch(r"    (workflow|activity|nexus service) \w+", line):
            yield f"unlisted {number + 1}", [*before, *after]
    for block in DESIGN.split("\n\n")[1:]:
        yield f"repeated {block.split(':')[0]}", [*LINES, "", *block.splitlines()]
    yield "no namespace", LINES[: LINES.index("namespace strait:")]
    yield "no queue", LINES[:-2]
    yield "shared queue", DESIGN.replace('"deck"', '"quay"').splitlines()
    yield "bound condition", DESIGN.replace("clear:", "clear -> x:").splitlines()
    yield "no import", DESIGN.replace("Fuel(boat)", "yard.Fuel(boat)").splitlines()
    yield "external", [
        LINES[0],
        'import "a.org/yard"',
        *DESIGN.replace("Fuel(boat)", "yard.Fuel(boat)").splitlines()[1:],
    ]


MUTANTS = dict(mutants())


def upstream(path):
    done = subprocess.run(["twf", "parse", path], capture_output=True, timeout=20)
    found = json.loads(done.stdout)["diagnostics"] or []
    return {(each["severity"], each["code"], each["start"]["line"]) for each in found}


def ours(path):
    diagnostics = Diagnostics()
    resolve([path], Settings(), diagnostics)
    return {
        (severity, "SYNTAX" if code in ONCE_SYNTAX else code, at.line)
        for at, severity, code, _, _ in diagnostics.in_order()
        if severity != "hint" and code not in SINCE_THEN
    }


def errors(found):
    return {each for each in found if each[0] == "error"}


@pytest.mark.parametrize("mutant", MUTANTS)
def test_the_same_faults_as_upstream(tmp_path, mutant):
    path = tmp_path / "ferry.twf"
    path.write_text("\n".join(MUTANTS[mutant]) + "\n")
    theirs, mine = upstream(path), ours(path)
    if syntax := {each for each in theirs if each[1] == "SYNTAX"}:
        # Upstream goes on to misread the rest of the definition.
        assert min(syntax) in mine
        return
    if "WORD" in mutant and not errors(theirs) and errors(mine):
        # Upstream takes a bare word for a number or a duration, which could not run.
        assert [code for _, code, _ in mine] == ["SYNTAX"]
        return
    assert bool(errors(mine)) == bool(errors(theirs))
    # Routing is judged as in TWF 0.16: for every kind of call, once its callee is known.
    theirs, mine = (
        {e for e in found if e[1] not in ROUTING} for found in (theirs, mine)
    )
    unplaced = {code for _, code, line in theirs if line == 0}
    theirs, mine = (
        {
            (severity, code, 0 if code in unplaced else line)
            for severity, code, line in each
        }
        for each in (theirs, mine)
    )
    assert mine == theirs
