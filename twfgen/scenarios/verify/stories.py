"""The events that lead to a finding: as plain values for a test, and as lines to read."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.tasks import Source
from twfgen.scenarios.interpreter.values import Value, current
from twfgen.scenarios.verify.member import Member
from twfgen.scenarios.verify.world import EventKind, Happening, World

_LONGEST_VALUE = 60
_UNITS = {"d": 86_400, "h": 3_600, "m": 60}


class Role(NamedTuple):
    """A run. Others name it by its place in the cast, where the root is first."""

    workflow: ir.WorkflowDef
    parent: int | None


class Act(NamedTuple):
    """An event. `step.subject` is the request that it ends, and `older` says how many of
    that name come before it."""

    kind: EventKind
    role: int
    step: ScriptStep
    older: int
    pause: timedelta


class InvariantsHold(NamedTuple):
    pass


class NotOverwritten(NamedTuple):
    """The variable has this value if the update is lost."""

    role: int
    var: ir.Var
    value: Any


class MovesOn(NamedTuple):
    """The acts from `stall` on try to move the stuck roles. `busy_with` names the
    requests that each role makes meanwhile, although nothing gets anywhere."""

    stuck: Sequence[int]
    stall: int
    busy_with: Mapping[int, Sequence[str]]


class NoFault(NamedTuple):
    """A run that has failed shows it only once these calls are over."""

    after: Sequence[str]


class UpdatesAnswered(NamedTuple):
    pass


Verdict = InvariantsHold | NotOverwritten | MovesOn | NoFault | UpdatesAnswered


class Story(NamedTuple):
    cast: Sequence[Role]
    acts: Sequence[Act]
    known: Sequence[str]
    """The names of all the calls and signals that the cast has today."""
    verdict: Verdict


class TraceLine(NamedTuple):
    at: Position
    text: str

    def __str__(self) -> str:
        return f"{self.at}: {self.text}"


def story_of(world: World, verdict: Verdict) -> Story:
    members = world.members
    cast = [
        Role(each.run.workflow, members.index(each.parent) if each.parent else None)
        for each in members
    ]
    acts = [
        Act(each.event.kind, each.event.member, _plain(each), each.older, each.pause)
        for each in world.happenings
    ]
    known = set()
    for workflow in (each.workflow for each in world.family.relatives):
        calls = ir.find(ir.Invocation, *ir.scopes_of(workflow))
        known |= {name_of(each.callee) for each in calls}
        signatures = (each.signature for each in workflow.handlers)
        known |= {each.name for each in signatures if each.kind == "signal"}
    return Story(cast, acts, sorted(known), verdict)


def _plain(happening: Happening) -> ScriptStep:
    """Its step with the values that the inputs now give."""

    def plain(step: ScriptStep) -> ScriptStep:
        copy = replace(step)
        copy.read_out()
        copy.subject = step.subject and plain(step.subject)
        copy.answers = [plain(each) for each in step.answers]
        return copy

    step, older = plain(happening.step), happening.member.run.script.unpatched()
    if older and step.kind == "start":
        step.options["unpatched"] = older
    return step


def name_of(callee: ir.Signature) -> str:
    """What a test calls it."""
    return f"{callee.owner}.{callee.name}" if callee.owner else callee.name


def trace_of(world: World, watched: Collection[ir.Var] = ()) -> list[TraceLine]:
    """A line says so where its event changes a variable that is `watched`."""
    lines, shown = [], dict[tuple[Member, ir.Var], str]()
    for happening in world.happenings:
        at, text = _told(world, happening)
        changes = [
            f"{each.helper.name if each.helper else 'random'} gives {spelled(each.result)}"
            for each in happening.step.answers
            if current(each.result) is not None
        ]
        for name, value in happening.step.options.get("config", {}).items():
            changes.append(f"config {name} is {spelled(value)}")
        for var, value in happening.state_after.items():
            key = happening.member, var
            if var in watched and shown.get(key) != spelled(value):
                shown[key] = spelled(value)
                changes.append(f"{var.name} is {shown[key]}")
        lines.append(TraceLine(at, "; ".join([text, *changes])))
    return lines


def title_of(world: World, member: Member) -> str:
    """Runs of one workflow are numbered, if there are several."""
    alike = [each for each in world.members if each.signature is member.signature]
    number = f" #{alike.index(member) + 1}" if alike[1:] else ""
    return member.signature.name + number


def _told(world: World, happening: Happening) -> tuple[Position, str]:
    event, member, step = happening.event, happening.member, happening.step
    who, at = title_of(world, member), member.signature.at
    where = f" in {who}" if world.members[1:] else ""
    if source := happening.source:
        assert source.step is not None
        at = member.origins[source.serial].at
        return at, _ending(event.kind, source.step, step) + where
    if letter := happening.letter:
        sender = title_of(world, letter.sender)
        if letter.signal:
            return letter.origin.at, f"{who} gets {_call(step)} from {sender}"
        if step.kind == "start":
            return letter.origin.at, f"{_call(step, who)} starts as a child of {sender}"
        has_failed = letter.sender.call and letter.sender.call.failure
        how = "failed" if has_failed else "completed"
        return letter.origin.at, f"{who} learns that {sender} has {how}"
    if event.kind == "start":
        name, *values = step.options.get("signal") or [""]
        signal = _call(ScriptStep("signal", name, values))
        return at, f"{_call(step, who)} starts" + f", with signal {signal}" * bool(name)
    if handler := event.handler:
        return handler.at, f"{handler.kind} {_call(step)} arrives{where}"
    if event.kind == "cancel":
        return at, f"{who} is cancelled"
    return at, f"{spelled(happening.pause)} goes by"


def _ending(how: EventKind, request: ScriptStep, answer: ScriptStep) -> str:
    if how == "fire":
        return f"the timer of {spelled(request.values[0])} fires"
    if how == "fail":
        return f"{_call(request)} fails"
    return " ".join([f"{_call(request)} returns", *map(spelled, answer.values)])


def _call(step: ScriptStep, name: str = "") -> str:
    return f"{name or step.name}({', '.join(map(spelled, step.values))})"


def spelled(value: Value) -> str:
    plain = current(value)
    if isinstance(plain, timedelta):
        return "".join(_in_units(plain.total_seconds())) or "0s"
    text = json.dumps(plain, default=_as_text, ensure_ascii=False)
    text = text.replace(json.dumps(ops.UNPREDICTABLE).strip('"'), "?")
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def _as_text(value: object) -> str:
    return "a promise" if isinstance(value, Source) else ops.text(value)


def _in_units(seconds: float) -> Iterator[str]:
    for unit, size in _UNITS.items():
        count, seconds = divmod(seconds, size)
        yield f"{count:.0f}{unit}" if count else ""
    yield f"{seconds:g}s" if seconds else ""
