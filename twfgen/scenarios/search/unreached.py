"""Names each branch that no scenario takes, and why, and each line that can fail."""

from twfgen import ir
from twfgen.diagnostics import Diagnostic, Position
from twfgen.scenarios.interpreter.driver import QUEUED
from twfgen.scenarios.search.explore import Exploration
from twfgen.scenarios.search.flow import FlowGraph, Goal

_NO_WAY = "no inputs, results or messages were found that lead there"
_WORDING = {
    "if": [("{} being true", _NO_WAY), ("{} being false", _NO_WAY)],
    "while": [("the body of {}", _NO_WAY), ("the end of {}", _NO_WAY)],
    "switch": [
        ("{}", "the value is never that one"),
        ("what follows {}", "the value always matches a case"),
    ],
    "items": [("the body of {}", "it never has items"), ("", ""), ("", "")],
    "pass": [("", ""), ("the end of {}", _NO_WAY)],
    "call": [
        ("{}", _NO_WAY),
        ("a failure of {}", _NO_WAY),
        ("a cancellation during {}", _NO_WAY),
    ],
    "close": [("{}", _NO_WAY), ("putting off {}", "no arrival can be waiting by then")],
    "test": [("one side of a choice in {}", _NO_WAY)] * 2,
    "step": [("{}", _NO_WAY)],
}
"""For each way on from a line: what it is called, if it is worth naming, and why such a
thing is usually out of reach."""


def unreached(exploration: Exploration) -> list[str]:
    known = exploration.knowledge
    flow, workflow = known.flow, known.flow.workflow.signature
    taken = [goal for goal in flow.goals if goal in known.reached]
    # An update's leading checks may stand twice, at one place in the design.
    decided = {(p.line.origin.at, p.ends[way]) for p, way in taken if p.line and p.ends}
    # Of a stretch that is not reached, only the start is worth naming.
    approached = {flow.entry, *(point.ways[way] for point, way in taken)}
    # A compensation matters once the call that it undoes has been made.
    approached |= {point for point in known.arrivals if not point.sources}
    found: dict[tuple[Position, str], str] = {}
    for goal in flow.goals:
        point, way = goal
        if goal in known.reached or not (point in approached or point.line is None):
            continue
        is_in_the_design = point.line.origin.text if point.line else way != QUEUED
        if not is_in_the_design:
            continue
        if point.line and point.ends:
            outcome = point.ends[way]
            if outcome is None or (point.line.origin.at, outcome) in decided:
                continue
        at, what, usual_reason = _described(goal, flow)
        if what and (goal in known.reasons or (at, what) not in found):
            found[at, what] = known.reasons.get(goal, usual_reason)
    conditions = " and ".join(f"`{e.name}`" for e in flow.workflow.may_start_set)
    if conditions and not any(each.starts_set for each in exploration.scenarios):
        start = f"a start with {conditions} left set by the run before"
        found[workflow.at, start] = known.why_none_starts_set or _NO_WAY
    if not exploration.scenarios:
        found = {(workflow.at, "anything"): next(iter(known.reasons.values()), _NO_WAY)}
    for dead in flow.unreachable:
        found[dead.at, f"`{dead.text}`"] = "the lines before it never lead there"
    return [
        f"{at.file}:{at.line}: no test reaches {what} in {workflow.name}: {reason}"
        for (at, what), reason in sorted(found.items())
    ]


def _described(goal: Goal, flow: FlowGraph) -> tuple[Position, str, str]:
    point, way = goal
    line, kind = point.line, str(point.kind)
    if line is None:
        reason = "the run never waits for long enough to get it"
        return point.routine.at, f"the handler {point.routine.name}", reason
    if point.ends:
        kind = "while" if isinstance(line, ir.While) else "if"
        kind, way = "switch" if line in flow.subjects else kind, not point.ends[way]
    if table := flow.tables.get(point.subject):
        arm = table.arms[way]
        line, kind, way = arm or line, "switch", arm is None
    if isinstance(line, ir.Race):
        line, what = line.contenders[way], "the case {}"
        is_timer = isinstance(line.target, ir.Sleep)
        reason = "an earlier timer or case always wins" if is_timer else _NO_WAY
    else:
        what, reason = _WORDING[kind][way]
    return (
        line.origin.at,
        what.format(f"`{line.origin.text.removesuffix(':')}`"),
        reason,
    )


def faults(exploration: Exploration) -> list[Diagnostic]:
    message = (
        "some valid input fails this line, on a null, an empty list, a zero or a "
        "value of the wrong type"
    )
    remedy = "test the value first, or change its type; no test takes that path"
    return [
        Diagnostic(at, "warning", "FAILING_PATH", message, remedy)
        for at in exploration.faults
    ]
