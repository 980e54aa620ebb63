"""Names each branch that no scenario takes, and why, and each line that can fail."""

from collections.abc import Iterator

from twfgen.diagnostics import Diagnostic, Position
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, statements
from twfgen.scenarios.explore import Exploration
from twfgen.scenarios.flow import CANCEL, FAIL, PUT_OFF, SOME, TRUE, Flow, Goal, Place

_NO_WAY = "no inputs, results or messages were found that lead there"
_Branch = tuple[s.Statement | None, bool | None]


def unreached(exploration: Exploration) -> list[str]:
    known = exploration.knowledge
    flow = known.flow
    decided = {
        _branch(goal)
        for goal in known.reached
        if goal[0].kind == "test" and goal[1] < 2
    }
    found: dict[tuple[Position, str], str] = {}
    for goal in flow.goals():
        place = goal[0]
        if goal in known.reached or not _is_approached(place, exploration):
            continue
        if place.kind == "test" and _branch(goal) in decided:
            continue
        if described := _described(goal):
            at, what, usual_reason = described
            reason = known.reasons.get(goal, usual_reason)
            if goal in known.reasons or (at, what) not in found:
                found[at, what] = reason
    if not exploration.scenarios:
        reasons = [*known.reasons.values(), _NO_WAY]
        found = {(flow.workflow.at, "anything"): reasons[0]}
    for dead in _after_an_ending(flow):
        found[dead.at, f"`{dead.text}`"] = "the lines before it never lead there"
    return [
        f"{at.file}:{at.line}: no test reaches {what} in {flow.workflow.name}: {reason}"
        for (at, what), reason in sorted(found.items())
    ]


def faults(exploration: Exploration) -> list[Diagnostic]:
    message = (
        "some valid input fails this line, on a null, an empty list, a zero or a "
        "value of the wrong type"
    )
    remedy = "test the value first, or change its type; no test takes that path"
    return [
        Diagnostic(statement.at, "warning", "FAILING_PATH", message, remedy)
        for statement in exploration.faults
    ]


def _branch(goal: Goal) -> _Branch:
    return goal[0].statement, goal[0].ends[goal[1]]


def _is_approached(place: Place, exploration: Exploration) -> bool:
    """Of a stretch that is not reached, only the start is worth naming."""
    reached = exploration.knowledge.reached
    if place is exploration.knowledge.flow.entry or place.kind == "handler":
        return True
    if not place.sources:
        # A compensation, which matters once the call that it undoes has been made.
        return place in exploration.knowledge.arrivals
    return any(
        (source, way) in reached
        for source in place.sources
        for way, onward in enumerate(source.ways)
        if onward is place
    )


def _described(goal: Goal) -> tuple[Position, str, str] | None:
    """Where it is, what it is, and why such a thing is usually out of reach."""
    place, way = goal
    statement = place.statement
    if statement is None:
        handler = place.routine
        return (
            handler.at,
            f"the handler {handler.name}",
            "the run never waits for long enough to get it",
        )
    line = f"`{statement.text.removesuffix(':')}`"
    if isinstance(statement, s.AwaitOne):
        case = statement.cases[way]
        is_timer = isinstance(case.target, s.Timer)
        reason = "an earlier timer or case always wins" if is_timer else _NO_WAY
        return case.at, f"the case `{case.text.removesuffix(':')}`", reason
    if place.kind == "test":
        return _untaken(statement, line, place.ends[way])
    if place.kind in ("items", "pass"):
        if place.kind == "items":
            return (
                (statement.at, f"the body of {line}", "it never has items")
                if way == SOME
                else None
            )
        return None if way == TRUE else (statement.at, f"the end of {line}", _NO_WAY)
    if place.kind == "call":
        what = {FAIL: "a failure of", CANCEL: "a cancellation during"}.get(way)
        return statement.at, f"{what} {line}" if what else line, _NO_WAY
    if place.kind == "close" and way == PUT_OFF:
        return statement.at, f"putting off {line}", "no arrival can be waiting by then"
    if isinstance(statement, s.Loop) and statement.condition:
        return None
    return statement.at, line, _NO_WAY


def _untaken(
    statement: s.Statement, line: str, outcome: bool | None
) -> tuple[Position, str, str] | None:
    if outcome is None:
        return None
    if isinstance(statement, s.SwitchCase):
        if outcome:
            return statement.at, line, "the value is never that one"
        return statement.at, f"what follows {line}", "the value always matches a case"
    if isinstance(statement, s.Loop):
        what = f"the body of {line}" if outcome else f"the end of {line}"
    else:
        what = f"{line} being {'true' if outcome else 'false'}"
    return statement.at, what, _NO_WAY


def _after_an_ending(flow: Flow) -> Iterator[s.Statement]:
    dead = flow.program.unreachable
    for routine in (flow.workflow, *flow.workflow.handlers) if dead else ():
        inner = (block for each in statements(routine.body) for block in blocks(each))
        for block in (routine.body, *inner):
            if first := next((each for each in block if each in dead), None):
                yield first
