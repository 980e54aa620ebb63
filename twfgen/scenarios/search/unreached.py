"""Names each branch that no scenario takes, and why, and each line that can fail."""

from twfgen import ir
from twfgen.diagnostics import Diagnostic, Position
from twfgen.scenarios.interpreter.driver import TRUE
from twfgen.scenarios.search.explore import Exploration
from twfgen.scenarios.search.flow import (
    CANCEL,
    FAIL,
    PUT_OFF,
    SOME,
    FlowGraph,
    Goal,
    Line,
    Point,
)

_NO_WAY = "no inputs, results or messages were found that lead there"
_Branch = tuple[Line | None, bool | None]


def unreached(exploration: Exploration) -> list[str]:
    known = exploration.knowledge
    flow, workflow = known.flow, known.flow.workflow.signature
    decided = {
        _branch(goal)
        for goal in known.reached
        if goal[0].kind == "test" and goal[1] < 2
    }
    found: dict[tuple[Position, str], str] = {}
    for goal in flow.goals():
        point = goal[0]
        if goal in known.reached or not _is_approached(point, exploration):
            continue
        if point.kind == "test" and _branch(goal) in decided:
            continue
        if described := _described(goal, flow):
            at, what, usual_reason = described
            reason = known.reasons.get(goal, usual_reason)
            if goal in known.reasons or (at, what) not in found:
                found[at, what] = reason
    if not exploration.scenarios:
        reasons = [*known.reasons.values(), _NO_WAY]
        found = {(workflow.at, "anything"): reasons[0]}
    for dead in flow.unreachable:
        found[dead.at, f"`{dead.text}`"] = "the lines before it never lead there"
    return [
        f"{at.file}:{at.line}: no test reaches {what} in {workflow.name}: {reason}"
        for (at, what), reason in sorted(found.items())
    ]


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


def _branch(goal: Goal) -> _Branch:
    return goal[0].line, goal[0].ends[goal[1]]


def _is_approached(point: Point, exploration: Exploration) -> bool:
    """Of a stretch that is not reached, only the start is worth naming."""
    reached = exploration.knowledge.reached
    if point is exploration.knowledge.flow.entry or point.kind == "handler":
        return True
    if not point.sources:
        # A compensation, which matters once the call that it undoes has been made.
        return point in exploration.knowledge.arrivals
    return any(
        (source, way) in reached
        for source in point.sources
        for way, onward in enumerate(source.ways)
        if onward is point
    )


def _quoted(line: Line) -> str:
    return f"`{line.origin.text.removesuffix(':')}`"


def _described(goal: Goal, flow: FlowGraph) -> tuple[Position, str, str] | None:
    """Where it is, what it is, and why such a thing is usually out of reach."""
    point, way = goal
    statement = point.line
    if statement is None:
        handler = point.routine
        return (
            handler.at,
            f"the handler {handler.name}",
            "the run never waits for long enough to get it",
        )
    at, line = statement.origin.at, _quoted(statement)
    if isinstance(statement, ir.Race):
        case = statement.contenders[way]
        is_timer = isinstance(case.target, ir.Sleep)
        reason = "an earlier timer or case always wins" if is_timer else _NO_WAY
        return case.origin.at, f"the case {_quoted(case)}", reason
    if point.kind == "test":
        return _untaken(statement, point.ends[way], statement in flow.subjects)
    if point.kind in ("items", "pass"):
        if point.kind == "items":
            return (
                (at, f"the body of {line}", "it never has items")
                if way == SOME
                else None
            )
        return None if way == TRUE else (at, f"the end of {line}", _NO_WAY)
    if point.kind == "call":
        what = {FAIL: "a failure of", CANCEL: "a cancellation during"}.get(way)
        return at, f"{what} {line}" if what else line, _NO_WAY
    if point.kind == "close" and way == PUT_OFF:
        return at, f"putting off {line}", "no arrival can be waiting by then"
    if isinstance(statement, ir.While) and statement.test:
        return None
    return at, line, _NO_WAY


def _untaken(
    statement: Line, outcome: bool | None, is_a_case: bool
) -> tuple[Position, str, str] | None:
    if outcome is None:
        return None
    at, line = statement.origin.at, _quoted(statement)
    if is_a_case:
        if outcome:
            return at, line, "the value is never that one"
        return at, f"what follows {line}", "the value always matches a case"
    if isinstance(statement, ir.While):
        what = f"the body of {line}" if outcome else f"the end of {line}"
    else:
        what = f"{line} being {'true' if outcome else 'false'}"
    return at, what, _NO_WAY
