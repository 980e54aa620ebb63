"""What a step can show to be wrong, and how that is told."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Diagnostic, Position
from twfgen.scenarios.interpreter import solving
from twfgen.scenarios.interpreter.operators import ERRORS, NUMBERS
from twfgen.scenarios.interpreter.tasks import Task
from twfgen.scenarios.interpreter.values import Unknown, current
from twfgen.scenarios.verify import stories
from twfgen.scenarios.verify.describing import Describer
from twfgen.scenarios.verify.member import Faulted, Member
from twfgen.scenarios.verify.readings import LostUpdate
from twfgen.scenarios.verify.stories import Story, TraceLine, title_of
from twfgen.scenarios.verify.world import World

_SERIAL = "`# twfgen: serial`"


class Finding(NamedTuple):
    diagnostic: Diagnostic
    trace: Sequence[TraceLine]
    story: Story


class Suspicion(NamedTuple):
    """A finding that has yet to be put in words, which takes a while. `tell` gives None
    if the inputs turn out not to fit together."""

    code: str
    at: Position
    tell: Callable[[], Finding | None]


def _suspicion(
    world: World,
    code: str,
    at: Position,
    words: Callable[[], tuple[str, str, stories.Verdict]],
    watched: Sequence[ir.Var] = (),
) -> Suspicion:
    def tell() -> Finding | None:
        try:
            return told()
        except ERRORS:
            # A later choice of inputs has left an earlier value with no meaning.
            return None

    def told() -> Finding | None:
        message, remedy, verdict = words()
        # A part of an input that came into being after a constraint does not know of it.
        if not solving.are_kept(world.samples.structures):
            return None
        trace = stories.trace_of(world, watched)
        diagnostic = Diagnostic(at, "error", code, message, remedy)
        return Finding(diagnostic, trace, stories.story_of(world, verdict))

    return Suspicion(code, at, tell)


def _routine(signature: ir.Signature) -> str:
    is_body = signature.kind == "workflow"
    return "the body" if is_body else f"{signature.kind} {signature.name}"


# Invariants


def can_break(world: World, member: Member, invariant: ir.Invariant) -> bool:
    """If so, the inputs are left so that it is broken."""
    frame, describer = member.run.state, Describer()
    last, earlier = frame.variables, []
    if not any(
        e.function.effect != "none" for e in ir.find(ir.CallBuiltIn, invariant.test)
    ):
        earlier = [e.state_after for e in world.happenings[:-1] if e.member is member][
            -1:
        ]
    try:
        # What could not be false a step ago cannot be now: inputs only get narrower.
        judged = set()
        for number, state in enumerate((*earlier, *member.passing_states, last)):
            frame.variables = state
            truth = member.run.truth_of(invariant)
            describer.value(truth)  # From now on it names each input by its number.
            is_new = (claim := describer.value(truth)) not in judged
            judged.add(claim)
            if is_new and number >= len(earlier) and world.choices.can_break(truth):
                world.happenings[-1].state_after = state
                return True
    finally:
        frame.variables = last
    return False


def broken_invariant(
    world: World, member: Member, invariant: ir.Invariant
) -> Suspicion:
    def words() -> tuple[str, str, stories.Verdict]:
        when = "waits" if member.is_live else "ends"
        who = title_of(world, member)
        message = f"`{invariant.origin.text}` is false when {who} {when}"
        return message, _remedy_for_invariant(world, member), stories.InvariantsHold()

    watched = [each.var for each in ir.find(ir.Load, invariant.test)]
    return _suspicion(world, "INVARIANT_BROKEN", invariant.origin.at, words, watched)


def _remedy_for_invariant(world: World, member: Member) -> str:
    own = [each for each in world.happenings if each.member is member]
    overlapping: dict[ir.Signature, None] = {}
    for before, then in zip(own, own[1:], strict=False):
        arriving = then.event.handler or (then.letter and then.letter.signal)
        if before.at_work and arriving:
            overlapping |= dict.fromkeys([*before.at_work, arriving])
    unmarked = [e.name for e in overlapping if not member.run.definitions[e].is_serial]
    if unmarked:
        return (
            f"handlers overlap at each wait: put {_SERIAL} above "
            f"{' and '.join(unmarked)}, or leave no wait between a check and its change"
        )
    return (
        "check the values just before they change, and make changes that belong "
        "together with no wait between them"
    )


# Lost updates


def lost_update(world: World, member: Member, loss: LostUpdate) -> Suspicion:
    reading, lost, overwrite = loss
    name, writers = reading.var.name, [overwrite.strand.routine, lost.strand.routine]

    def words() -> tuple[str, str, stories.Verdict]:
        _step_back(loss)
        other = _routine(writers[1])
        message = (
            f"{_routine(writers[0])} writes `{name}` from what it read on line "
            f"{reading.origin.at.line}, which loses the change that "
            f"{'another ' * (writers[0] is writers[1])}{other} made on line "
            f"{lost.origin.at.line}"
        )
        remedy = f"read `{name}` again after the wait"
        if all(each.kind != "workflow" for each in writers):
            handlers = " and ".join(dict.fromkeys(each.name for each in writers))
            remedy = f"put {_SERIAL} above {handlers}, or {remedy}"
        value = current(member.run.state.variables[reading.var], shown=True)
        role = world.members.index(member)
        return message, remedy, stories.NotOverwritten(role, reading.var, value)

    return _suspicion(world, "LOST_UPDATE", overwrite.origin.at, words, [reading.var])


def _step_back(loss: LostUpdate) -> None:
    """A number that goes down tells the fault from a design that keeps the greater."""
    written, before = loss.overwrite.after, current(loss.overwrite.before)
    if type(written) is not Unknown or written.constraints or written.fixed:
        return
    if type(before) in NUMBERS and type(written.value) is type(before) and before > 1:
        written.value = before - 1


# Faults


def run_fault(world: World, stop: Faulted) -> Suspicion | None:
    """None for a value that came from outside, or a fault that no test could see."""
    if not stop.fault.args:
        return None
    value, label = *stop.fault.args[:1], "".join(stop.fault.args[1:])
    if value is None:
        what, test = "null", "null"
    elif type(value) is list and not value:
        what, test = "an empty list", "being empty"
    elif type(value) in NUMBERS and not value:
        what, test = "zero", "zero"
    else:
        return None
    member, routine = stop.member, stop.routine
    if (after := _calls_before_the_failure(member, routine)) is None:
        return None

    def words() -> tuple[str, str, stories.Verdict]:
        subject = f"`{label}`, which is {what}" if label else what
        is_fatal = routine.kind in ("workflow", "signal")
        victim = title_of(world, member) if is_fatal else _routine(routine)
        message = f"this line computes with {subject}, and so {victim} fails"
        remedy = f"test it for {test} first, or give it a value on every way to here"
        return message, remedy, stories.NoFault(after)

    return _suspicion(world, "RUN_FAULT", stop.origin.at, words)


def _calls_before_the_failure(
    member: Member, routine: ir.Signature
) -> list[str] | None:
    """Those that a test has to end to see the run fail; None if it cannot."""
    run = member.run
    if routine.kind in ("update", "query") or not run.workflow.compensates:
        return None if run.outcome and routine.kind == "signal" else []
    calls = [each.invocation.callee for each, _ in run.compensations]
    if routine.kind == "signal":
        if run.requested_end or run.is_undoing or run.outcome or run.is_cancelled:
            return None
        others = (each for each in run.handlers if each.wait and each.is_busy())
        for scope in [run.definitions[each.frame.routine].scope for each in others]:
            more = [each.callee for each in ir.find(ir.Invocation, scope)]
            if any(each.result.kind != "null" for each in more):
                return None
            calls += more
    return sorted({stories.name_of(each) for each in calls})


# Updates


def unanswered_updates(world: World, member: Member) -> Iterator[Suspicion]:
    """Under a run that has just ended, and the children that end with it."""
    for each in (member, *world.terminated) if member.is_closed else ():
        for task in each.run.handlers:
            update = task.frame.routine
            policy = str(update.options.get("unfinished_policy")).lower()
            if update.kind == "update" and policy != "abandon":
                yield _unanswered(world, member, each, task)


def _unanswered(world: World, closed: Member, member: Member, task: Task) -> Suspicion:
    update, line = task.frame.routine, member.positions.get(task)

    def words() -> tuple[str, str, stories.Verdict]:
        assert closed.close is not None
        where = f"on line {closed.close.at.line}" if closed.close.text else "by itself"
        waits = f"on line {line.statement.origin.at.line}" if line else "for its turn"
        message = f"{title_of(world, closed)} ends {where}"
        remedy = "end that wait before the run ends, with a condition that both see"
        if member.run.is_undoing:
            remedy = "have the update `raise` at once when the run is about to fail"
        if member is not closed:
            message += f", and terminates {title_of(world, member)},"
            remedy = "wait for the child before the run ends, or detach it"
        message += (
            f" while update {update.name} waits {waits}: its caller gets no answer"
        )
        remedy += ", or declare `unfinished_policy: abandon`"
        return message, remedy, stories.UpdatesAnswered()

    return _suspicion(world, "UNANSWERED_UPDATE", update.at, words)


# Deadlocks


def deadlock(
    world: World, stuck: Sequence[Member]
) -> tuple[Diagnostic, list[TraceLine]]:
    first, *others = stuck
    message = f"nothing can ever move {title_of(world, first)} on from here"
    for each in others:
        line = each.place.line
        message += f", nor {title_of(world, each)} from line {line}"
    remedy = (
        "on every way to here, send the signal or set the condition that is waited for, "
        "or give the wait a timer"
    )
    if first.run.turns.waiting:
        remedy = (
            "a serial handler keeps its turn while it waits: move that wait out of it"
        )
    diagnostic = Diagnostic(first.place, "error", "DEADLOCK", message, remedy)
    return diagnostic, stories.trace_of(world)
