"""Whole designs: workflows, what they call, and where that runs."""

import re

from hypothesis import strategies as st

from randomized.generator import forms
from randomized.generator.choices import Choices
from randomized.generator.concurrency import race
from randomized.generator.declarations import DECLARED_NAMES, declarations_for
from randomized.generator.draft import Draft
from randomized.generator.expressions import constant, filled, usable, value
from randomized.generator.spellings import WORDS
from randomized.generator.statements import checks, complete, fail
from randomized.generator.vocabulary import (
    CALLEES,
    TYPE_OF,
    VARIABLES,
    Message,
)

_OPENING = {"total": "0", "best": "1", "log": "[]", "note": '"none"'}
_STATE = {"total": "int", "best": "int", "log": "[]int", "note": "string"}
_KEPT = {"owed": "decimal", "held": "Item", "sale": "Order", "stock": "map[string]int"}
"""State that starts as a parameter. A literal alone would be a float, not a decimal."""
_RECORDS = {"Main": ("Summary", "Glance"), "Other": ("Outcome", "Glimpse")}
"""The records in which a workflow shows its variables: at its end, and to a query."""


@st.composite
def designs(draw, dialect):
    """The text of a design that has a workflow Main."""
    declares = Choices(draw).chance(0.7)

    def draft(name):
        return Draft(draw, dialect, name, declares)

    main = draft("Main")
    if main.is_whole and main.chance(0.4):
        main.other = draft("Other")
    workflows = [each for each in (main.other, main) if each]
    for workflow in workflows:
        _workflow(workflow)
    parts = ["\n".join(each.lines) for each in workflows]
    used = "\n".join(parts)
    if "Desk." in used:
        parts.append(_service(draft("Desk")))
    for name, callee in CALLEES.items():
        is_needed = name == "Count" or (name == "Child" and "Desk." in used)
        if callee.keyword != "nexus" and (is_needed or f" {name}(" in used):
            parts.append(_callee(draft(name), callee))
    if "Desk." in used or (main.is_whole and main.chance(0.5)):
        parts.append(_deployment(parts))
    parts += declarations_for("\n".join(parts), declares and main.chance(0.5))
    return "\n\n".join(parts) + "\n"


def numbered(design, number):
    """With the number after each of its names, so that designs can share a project."""
    names = "|".join(["[A-Z][a-z]+", "nightly[a-z]+", *DECLARED_NAMES])
    kept = {*WORDS, "Optional", "Europe", "Oslo"}
    return re.sub(
        rf"\b(?:{names})\b",
        lambda name: name[0] if name[0] in kept else f"{name[0]}{number}",
        design,
    )


def _workflow(out):
    out.is_saga, out.has_children = out.chance(0.4), out.chance(0.3)
    out.has_finally = out.chance(0.5)
    out.has_service = out.is_whole and out.chance(0.25)
    out.ending = out.pick(["complete"] * 4 + ["entity", "again"])
    out.result = _RECORDS[out.name][0]
    if out.is_whole:
        out.result = out.pick([None, out.result, out.pick(out.kinds)])
    kept = {name: kind for name, kind in _KEPT.items() if kind in out.kinds}
    optional = ["m", "d", "r", "items"]
    optional += [VARIABLES[kind][0] for kind in out.kinds]
    given = ["n", "xs", *out.some(dict.fromkeys(optional), 0.4)]
    out.parameters = {"lap": "int", **{name: TYPE_OF[name] for name in given}, **kept}
    opening = ["total", *out.some(list(_STATE)[1:], 0.5)]
    out.state = {name: _STATE[name] for name in opening} | kept
    out.conditions = out.some(["opened"], 0.4)
    count = max(out.pick([0, 1, 2, 2, 2, 3]), out.ending == "entity")
    out.messages = [_message(out, name) for name in ["Ping", "Pong", "Pang"][:count]]
    # Handlers that read `loaded` have to wait for the set-up.
    loaded = {"loaded": "int"} if out.chance(0.15) else {}

    assignments = [f"{name} = {_OPENING[name]}" for name in opening]
    declared = [f"condition {name}" for name in out.conditions]
    if out.has_config and "best" in opening and out.chance(0.5):
        assignments[1] = "best = width"
    if out.chance(0.3):
        out.scope, out.watched = dict(out.state), ["ready"]
        when = filled(out, out.pick(usable(out, forms.WATCHED)))
        declared += [f"# twfgen: when {when}", "condition ready"]
    if out.chance(0.3):
        declared, assignments = declared + assignments, []
    if out.chance(0.2):
        # Generated tests check an invariant. Other runs must ignore even a false one.
        true = ["lap >= 0", "abs(total) >= 0 and lap in [lap]"]
        out.directive(f"invariant {out.pick(true if out.is_whole else ['total < 0'])}")
    if out.chance(0.1):
        _schedule(out, out.parameters.values())
    with out.under(out.header(f"workflow {out.name}", out.parameters, out.result)):
        for line in ["state:"] * bool(declared) + [f"    {each}" for each in declared]:
            out.line(line)
        for message in out.messages:
            _handler(out, message, loaded)
        out.set_by_handlers = {name for name, _ in out.written}
        out.must_carry = any("twfgen: finally" in line for line in out.lines)
        if out.chance(0.7):
            _query(out)
        for line in assignments + ['activity Count("load", n) -> loaded'] * len(loaded):
            out.line(line)
        out.routine, out.scope = "workflow", out.parameters | out.state
        out.fixed = {"lap"}
        (_entity_loop if out.ending == "entity" else _straight_body)(out)


def _schedule(out, kinds):
    given = ", ".join(constant(out, kind) for kind in kinds)
    given = re.sub(r"date\((.*?)\)", r"\1", given)
    cron = out.pick(["0 3 * * *", "@every 90m"])
    options = "".join(out.some([' zone: "Europe/Oslo"', " overlap: buffer_one"], 0.5))
    name = f"nightly{out.name.lower()}"
    out.directive(f'schedule {name} "{cron}" {out.name}({given}){options}')


def _message(out, name):
    count = out.pick([1, 0, 2]) if out.is_whole else 1
    types = dict.fromkeys(out.pick(out.kinds) for _ in range(count))
    return Message(out.pick(["signal", "signal", "update"]), name, tuple(types))


def _handler(out, message, loaded):
    out.routine = message.keyword
    parameters = {out.pick(VARIABLES[kind]): kind for kind in message.types}
    result = out.pick(out.kinds) if out.routine == "update" else None
    if out.chance(0.3):
        out.directive("serial")
    with out.under(out.header(f"{out.routine} {message.name}", parameters, result)):
        out.scope = out.state | loaded | parameters
        out.fixed, out.pinned = set(loaded), set(parameters)
        if result:
            checks(out)
        out.block(out.pick([1, 1, 2, 3]))
        if out.conditions and out.chance(0.6):
            out.line("set opened")
        if result:
            _returns(out, result)


def _returns(out, kind):
    if out.chance(0.2):
        with out.under(f"if ({value(out, 'bool')}):"):
            out.line(f"return {value(out, kind)}")
    out.line(f"return {value(out, kind)}")


def _query(out):
    out.routine, out.scope = "query", dict(out.state)
    record = _RECORDS[out.name][1]
    result = out.pick([record, out.pick(out.kinds)]) if out.is_whole else record
    with out.under(out.header("query Peek", {}, result)):
        if out.chance(0.3):
            checks(out)
        if result == record:
            shown = out.some(out.state, 0.7) or ["total"]
            out.line(f"return {record}{{{', '.join(shown)}}}")
        else:
            _returns(out, result)


def _straight_body(out):
    out.block(out.pick([2, 3, 4]))
    if out.ending == "again":
        with out.under("if (lap < 2):"):
            passed = [value(out, kind) for kind in list(out.parameters.values())[1:]]
            _continue_as_new(out, ["lap + 1", *passed])
    (fail if out.is_saga and out.chance(0.5) else complete)(out)


def _entity_loop(out):
    out.pinned = set(out.parameters)
    out.line("rounds = 0")
    out.block(out.pick([0, 1]))
    with out.under("for:", pins=True):
        race(out, out.messages[: out.pick([1, 2, 3])])
        out.block(out.pick([0, 1, 1]))
        out.line("rounds += 1")
        with out.under(f"if (rounds >= {out.pick([1, 2, 3, *[15] * out.is_whole])}):"):
            _continue_as_new(out, out.parameters)


def _continue_as_new(out, passed):
    if out.is_saga:
        out.directive("commit" if out.chance(0.4) and not out.must_carry else "carry")
    if out.chance(0.1):
        out.directive("allow ARRIVALS_LOST")
    out.line(f"close continue_as_new({', '.join(passed)})")


def _callee(out, callee):
    parameters = {"tag": "string", "value": callee.takes}
    opening = f"{callee.keyword} {out.name}"
    if out.chance(0.1):
        out.directive("external")
    elif callee.keyword == "workflow" and out.chance(0.2):
        _schedule(out, parameters.values())
    elif callee.keyword == "activity" and out.chance(0.08):
        out.directive("local")
    with out.under(out.header(opening, parameters, callee.gives)):
        if callee.keyword == "workflow":
            out.line("close complete(1)")
        elif out.is_whole and callee.gives and out.chance(0.3):
            _computation(out, parameters)
            _returns(out, callee.gives)
        else:
            out.line("do the work")
    return "\n".join(out.lines)


def _computation(out, parameters):
    out.routine, out.scope, out.pinned = "activity", dict(parameters), set(parameters)
    checks(out)
    out.block(2)


def _service(out):
    parameters = {"tag": "string", "value": "int"}
    with out.under("nexus service Desk:"):
        out.line("async Later workflow Child")
        with out.under(out.header("sync Ask", parameters, "int")):
            _computation(out, parameters)
            out.line(f"close complete({value(out, 'int')})")
    return "\n".join(out.lines)


def _deployment(definitions):
    entries = [re.search(r"(?m)^[\w ]+", each)[0] for each in definitions]
    hosted = [
        "worker Crew",
        *["nexus endpoint Gate"] * ("nexus service Desk" in entries),
    ]
    lines = [
        "worker Crew:",
        *(f"    {each}" for each in entries),
        "",
        "namespace Space:",
    ]
    for each in hosted:
        lines += [f"    {each}", "        options:", '            task_queue: "Queue"']
    return "\n".join(lines)
