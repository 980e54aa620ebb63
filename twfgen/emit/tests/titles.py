"""Names a scenario after how it ends and what sets it apart."""

from datetime import timedelta

from twfgen.emit.names import Namespace, snake
from twfgen.parser import syntax as s
from twfgen.scenarios.explore import Scenario
from twfgen.scenarios.flow import AT_BOUNDARY, CANCEL, PUT_OFF, SOME, TRUE, Flow, Goal

_LONGEST = 64
_OUTCOMES = {
    "completed": "completes",
    "failed": "fails",
    "continued": "continues_as_new",
    "cancelled": "is_cancelled",
    "waiting": "keeps_waiting",
}
_COUNTS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
_RELATIONS = {
    "==": ("is", "is not"),
    "!=": ("is not", "is"),
    "<": ("is below", "is at least"),
    ">=": ("is at least", "is below"),
    ">": ("is above", "is at most"),
    "<=": ("is at most", "is above"),
    "in": ("is in", "is not in"),
    "not in": ("is not in", "is in"),
}
_OPERATIONS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod"}


def scenario_name(
    scenario: Scenario, flow: Flow, taken: Namespace, *, is_first: bool
) -> str:
    outcome = next(
        _OUTCOMES[step.kind]
        for step in reversed(scenario.steps)
        if step.kind in _OUTCOMES
    )
    last, purposes = scenario.last_decision, scenario.purposes[::-1]
    failures = [goal for goal in purposes if goal[0].kind == "call"]
    goals = [*failures, *(goal for goal in purposes if goal == last), *purposes]
    goals.sort(key=lambda goal: goal[0].kind == "test" and goal[1] >= AT_BOUNDARY)
    if is_first:
        # The first scenario is the plain one, which only a race's winner tells apart.
        goals = [last] if last and last[0].kind == "race" else []
    phrases = [phrase for goal in goals if (phrase := _phrase(goal, flow))]
    names = []
    for phrase in phrases or [""]:
        is_late = phrase.startswith("after") and outcome == "fails"
        name = snake(f"test {'times_out' if is_late else outcome} {phrase}")
        names.append(
            name if len(name) <= _LONGEST else name[:_LONGEST].rpartition("_")[0]
        )
    return taken.claim(next((name for name in names if name not in taken), names[0]))


def _phrase(goal: Goal, flow: Flow) -> str:
    place, way = goal
    subject = place.subject
    if isinstance(subject, s.AwaitOne):
        return _winner(subject.cases[way].target)
    if isinstance(subject, s.Call) and way:
        return (
            f"during {subject.name}" if way == CANCEL else f"when {subject.name} fails"
        )
    if isinstance(subject, s.ForEach) and place.kind == "items":
        return f"with {'' if way == SOME else 'no '}{_words(subject.items)}"
    if isinstance(subject, s.Close) and way == PUT_OFF:
        return "once no arrival is waiting"
    if isinstance(subject, s.Handler) and subject.kind != "query":
        return f"with {subject.name}"
    if not isinstance(subject, s.Expression):
        return ""
    holds = way % AT_BOUNDARY == TRUE
    if isinstance(place.statement, s.SwitchCase):
        switched = _words(flow.subjects[place.statement])
        if not holds and place.ends[1] is False:
            return f"with any other {switched}"
        return f"when {switched} is {_words(subject)}" if holds else ""
    if isinstance(subject, s.Binary) and subject.operator in _RELATIONS:
        relation = _RELATIONS[subject.operator][not holds]
        if way >= AT_BOUNDARY:
            is_equal = relation.startswith("is at")
            relation = "is" if is_equal else relation.replace("is", "is just")
        return f"when {_words(subject.left)} {relation} {_words(subject.right)}"
    return f"{'when' if holds else 'unless'} {_words(subject)}"


def _winner(target: s.Target | s.AwaitAll) -> str:
    if isinstance(target, s.Timer):
        return f"after {_words(target.duration)}"
    if isinstance(target, s.Call):
        return f"when {target.name} is first"
    return (
        "when all are done" if isinstance(target, s.AwaitAll) else f"on {target.name}"
    )


def _words(expression: s.Expression) -> str:
    if isinstance(expression, s.Name):
        return expression.name
    if isinstance(expression, s.Field):
        owner = expression.base
        return f"{owner.name if isinstance(owner, s.Field) else _words(owner)} {expression.name}"
    if isinstance(expression, s.Constant):
        value = expression.value
        if isinstance(value, timedelta):
            return _span(value)
        return (
            "null"
            if value is None
            else (
                str(value).lower() if isinstance(value, bool) else str(value) or "empty"
            )
        )
    if isinstance(expression, s.Binary):
        sign = _OPERATIONS.get(expression.operator, "")
        return f"{_words(expression.left)} {sign} {_words(expression.right)}"
    if isinstance(expression, s.Apply):
        given = (_words(value) for _, value in expression.arguments[:1])
        return " ".join([_words(expression.function), *given])
    if isinstance(expression, s.Unary):
        return f"{'minus' if expression.operator == '-' else 'not'} {_words(expression.operand)}"
    if isinstance(expression, s.Index):
        return f"{_words(expression.base)} {_words(expression.index)}"
    return expression.text if isinstance(expression, s.Prose) else "value"


def _span(span: timedelta) -> str:
    seconds = span.total_seconds()
    for unit, size in _UNITS.items():
        if seconds % size == 0:
            count = int(seconds // size)
            spelled = _COUNTS[count] if 0 <= count < len(_COUNTS) else count
            return f"{spelled} {unit}{'' if count == 1 else 's'}"
    return f"{round(seconds * 1000)} ms"
