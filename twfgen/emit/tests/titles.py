"""Names a scenario after how it ends and what sets it apart."""

from collections.abc import Iterator
from datetime import timedelta
from typing import assert_never

from twfgen import ir
from twfgen.emit.literals import in_largest_unit
from twfgen.emit.python.names import NameSupply, snake
from twfgen.language.built_ins import BUILT_INS
from twfgen.scenarios.interpreter.driver import CANCEL, QUEUED, TRUE, CaughtKind
from twfgen.scenarios.search.explore import Scenario
from twfgen.scenarios.search.flow import (
    AT_BOUNDARY,
    OVER_THE_LIMIT,
    PUT_OFF,
    SOME,
    FlowGraph,
    Goal,
)

_LONGEST = 64
_OUTCOMES = {
    "completed": "completes",
    "failed": "fails",
    "continued": "continues_as_new",
    "cancelled": "is_cancelled",
    "waiting": "keeps_waiting",
}
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve"
_RELATIONS = {
    "==": ("is", "is not"),
    "!=": ("is not", "is"),
    "is": ("is", "is not"),
    "is not": ("is not", "is"),
    "<": ("is below", "is at least"),
    ">=": ("is at least", "is below"),
    ">": ("is above", "is at most"),
    "<=": ("is at most", "is above"),
    "in": ("is in", "is not in"),
    "not in": ("is not in", "is in"),
}
_OPERATIONS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod"}


def scenario_name(
    scenario: Scenario, flow: FlowGraph, taken: NameSupply, *, is_first: bool
) -> str:
    outcome = next(
        _OUTCOMES[e.kind] for e in scenario.steps[::-1] if e.kind in _OUTCOMES
    )
    best = ""
    for phrase in _phrases(scenario, flow, is_first):
        name = _name(outcome, phrase)
        if name not in taken:
            return taken.claim(name)
        best = best or name
    return taken.claim(best or _name(outcome, ""))


def _name(outcome: str, phrase: str) -> str:
    is_late = phrase.startswith("after") and outcome == "fails"
    name = snake(f"test {'times_out' if is_late else outcome} {phrase}")
    return name if len(name) <= _LONGEST else name[:_LONGEST].rpartition("_")[0]


def _phrases(scenario: Scenario, flow: FlowGraph, is_first: bool) -> Iterator[str]:
    """What sets the scenario apart, the most telling first."""
    if left_set := scenario.steps[0].options.get("left_set"):
        yield f"with {' and '.join(left_set)} left set"
    last, purposes = scenario.last_decision, scenario.purposes[::-1]
    if is_first:
        # The first scenario is the plain one, which only a race's winner tells apart.
        goals = [last] if last and last[0].kind == "race" else []
    else:
        failures = [goal for goal in purposes if goal[0].kind == "call"]
        goals = [*failures, *([last] if last and last in purposes else []), *purposes]
        goals.sort(key=lambda goal: goal[0].kind == "test" and goal[1] >= AT_BOUNDARY)
    for goal in goals:
        if phrase := _phrase(goal, flow):
            yield phrase


def _phrase(goal: Goal, flow: FlowGraph) -> str:
    point, way = goal
    match subject := point.subject:
        case ir.Match():
            switched, values = _words(subject.subject), flow.tables[subject].values
            is_listed = way < len(values)
            return (
                f"when {switched} is {values[way]}"
                if is_listed
                else f"with any other {switched}"
            )
        case ir.Race():
            return _winner(subject.contenders[way].target)
        case ir.Invocation(callee=callee) if way == CANCEL:
            return f"during {callee.name}"
        case ir.Invocation(callee=callee) if way:
            return f"when {callee.name} fails"
        case ir.FanOut() if way == OVER_THE_LIMIT:
            return f"with more {_words(subject.items)} than the limit"
        case ir.Iterate() | ir.FanOut():
            return f"with {'' if way == SOME else 'no '}{_words(subject.items)}"
        case ir.PutOff() if way == PUT_OFF:
            return "once no arrival is waiting"
        case CaughtKind() if way == TRUE:
            return f"on {subject.kind}"
        case CaughtKind():
            return f"when {subject.catch.name} is of another type"
        case ir.IfPresent():
            return f"{'with' if way == TRUE else 'without'} {_words(subject.subject)}"
        case ir.Conditional():
            return _comparison(
                subject.test, way % AT_BOUNDARY == TRUE, way >= AT_BOUNDARY
            )
        case ir.Signature() if way == QUEUED:
            return f"with {subject.name} waiting its turn"
        case ir.Signature() if subject.kind != "query":
            return f"with {subject.name}"
    if point.kind != "test" or not isinstance(subject, ir.Expression):
        return ""
    holds = way % AT_BOUNDARY == TRUE
    if point.line not in flow.subjects:
        return _comparison(subject, holds, way >= AT_BOUNDARY)
    switched = _words(flow.subjects[point.line])
    if not holds:
        return f"with any other {switched}" if point.ends[1] is False else ""
    if isinstance(subject, ir.Compare):
        return f"when {switched} is {_words(subject.right)}"
    return f"when {switched} is {'false' if isinstance(subject, ir.Not) else 'true'}"


def _comparison(test: ir.Expression, holds: bool, is_at_boundary: bool) -> str:
    if not isinstance(test, ir.Compare):
        return f"{'when' if holds else 'unless'} {_words(test)}"
    relation = _RELATIONS[test.operator][not holds]
    if is_at_boundary:
        is_equal = relation.startswith("is at")
        relation = "is" if is_equal else relation.replace("is", "is just")
    return f"when {_words(test.left)} {relation} {_words(test.right)}"


def _winner(target: ir.Target | ir.Branch) -> str:
    match target:
        case ir.Sleep(duration=ir.Arithmetic(left=time)) if time.type.kind == "time":
            return f"after {_words(time)}"
        case ir.Sleep():
            return f"after {_words(target.duration)}"
        case ir.Invocation():
            return f"when {target.callee.name} is first"
        case ir.Message():
            return f"on {target.handler.name}"
        case ir.Until(test=value) | ir.Promised(promise=value):
            return f"on {_words(value)}"
        case ir.Branch():
            return "when all are done"
    assert_never(target)


def _words(node: ir.Expression) -> str:
    match node := ir.unwrapped(node):
        case ir.Named():
            return node.name
        case ir.IfPresent():
            return _words(node.subject)
        case ir.Collect():
            return _words(node.clauses[0].items)
        case ir.Load():
            return node.var.name
        case ir.Part(key=ir.Const(value=str(name))):
            # Two names of a path are enough to tell it by.
            holder = ir.unwrapped(node.holder)
            if isinstance(holder, ir.Part) and holder.kind == "field":
                holder = holder.key
            return f"{_words(holder)} {name}"
        case ir.Part():
            return f"{_words(node.holder)} {_words(node.key)}"
        case ir.Const(value=timedelta() as span):
            count, unit = in_largest_unit(span)
            spelled = dict(enumerate(_COUNTS.split())).get(count, count)
            return f"{spelled} {unit.removesuffix('s') if count == 1 else unit}"
        case ir.Const():
            return "null" if node.value is None else str(node.value) or "empty"
        case ir.Arithmetic() | ir.Compare() | ir.Logical():
            sign = _OPERATIONS.get(node.operator, "")
            return f"{_words(node.left)} {sign} {_words(node.right)}"
        case ir.Not():
            return f"not {_words(node.value)}"
        case ir.Negate():
            return f"minus {_words(node.value)}"
        case ir.CallBuiltIn(function=function):
            name = function.name.removeprefix("dynamic_")
            own = [name] if name in BUILT_INS else []
            return " ".join([*own, *map(_words, node.arguments[:1])])
        case ir.CallHelper():
            return node.helper.name
    return "value"
