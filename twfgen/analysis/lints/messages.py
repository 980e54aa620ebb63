"""Ways in which a workflow loses what was sent to it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.scopes.free_names import path_of
from twfgen.analysis.scopes.uses import (
    continues_as_new,
    read_by,
    variables_set,
    wait_targets,
)
from twfgen.diagnostics import Diagnostics, listed
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands

# `user.profile = data` keeps the newest value on purpose; `job.lastEvent = data` is a slot.
_SLOT = re.compile(r"(?:last|latest|current|pending|next|incoming)(?![a-z])")


def close_in_handlers(survey: Survey, diagnostics: Diagnostics) -> None:
    for statement, site in survey.sites.items():
        if isinstance(statement, s.Close) and site.routine is not survey.workflow:
            diagnostics.warning(
                statement.at,
                "CLOSE_IN_HANDLER",
                "only a workflow's body can end its run, so this interrupts the body "
                "wherever it is waiting",
                "`set` a condition here, and `close` where the body awaits it",
            )


def parked_handlers(survey: Survey, diagnostics: Diagnostics) -> None:
    """Continue-as-new waits for calls and timers, but nothing need end these waits."""
    design = survey.program.design
    closes = list(filter(continues_as_new, survey.sites))
    for wait, site in survey.sites.items() if closes else ():
        handler = site.routine
        if not (isinstance(handler, s.Handler) and handler.kind == "signal"):
            continue
        if "unfinished_policy" in design.options[handler]:
            continue
        targets = _parked_on(survey, wait)
        for close in closes if targets else ():
            if not _is_released(survey, targets, close):
                diagnostics.error(
                    wait.at,
                    "HANDLER_LOST",
                    f"`{handler.name}` may still be waiting here when line "
                    f"{close.at.line} continues as new, and the rest of it would never run",
                    "race this wait with a timer, or move it to the body; to drop the "
                    "handler, give it `unfinished_policy: abandon`",
                )
                break


def blocked_turns(survey: Survey, diagnostics: Diagnostics) -> None:
    """A serial handler keeps its turn while it waits."""
    serial = survey.program.lifecycles[survey.workflow].serial
    for handler in serial:
        for wait in survey.within(handler.body):
            wakers = [_wakers(survey, each) for each in _parked_on(survey, wait)]
            blocked = [each for each in serial if any(each in own for own in wakers)]
            if blocked and all(own.issubset(serial) for own in wakers):
                diagnostics.warning(
                    wait.at,
                    "SERIAL_DEADLOCK",
                    f"`{handler.name}` keeps its turn while it waits here, so "
                    f"{listed(each.name for each in blocked)} can never run to end the wait",
                    "race this wait with a timer, or take `serial` off one of them",
                )


def _wakers(survey: Survey, target: s.Target) -> set[s.Routine]:
    """The routines that can end a wait for a message or a condition."""
    program = survey.program
    source, lifecycle = (
        program.design.source(target),
        program.lifecycles[survey.workflow],
    )
    if isinstance(source, s.Arrival):
        return {program.design.arrivals[source]}
    assert isinstance(source, s.Name)
    calls = survey.built_ins(program.spelled_out(source)).values()
    if any(each.effect == "reads the run" for each in calls):
        return {survey.workflow}
    opening = {*lifecycle.opening, *lifecycle.after_configs}
    return {
        survey.sites[statement].routine
        for variable in survey.mentioned(source)
        for statement, _ in survey.writes.get(variable, ())
        if statement not in opening
    }


def _parked_on(survey: Survey, wait: s.Statement) -> list[s.Target]:
    """What a wait is for, if no call or timer need ever end it."""
    # The waits inside an `await all` are judged one by one.
    targets = [e for e in wait_targets(wait) if not isinstance(e, s.AwaitAll)]
    if not all(_is_open_ended(survey, each) for each in targets):
        return []
    has_a_deadline = any(_has_a_deadline(survey, e) for e in survey.around(wait))
    return [] if has_a_deadline else targets


def _is_open_ended(survey: Survey, target: s.Target | s.AwaitAll) -> bool:
    source = survey.program.design.source(target)
    return isinstance(source, (s.Arrival, s.Name, s.AwaitAll))


def _has_a_deadline(survey: Survey, outer: s.Statement) -> bool:
    """Whether this is an `await all` that races a timer or a call."""
    case = survey.sites[outer].parent
    if not (isinstance(case, s.Case) and case.target is outer):
        return False
    race = survey.sites[case].parent
    assert race is not None
    return not all(_is_open_ended(survey, each) for each in wait_targets(race))


def _is_released(
    survey: Survey, targets: Sequence[s.Target], close: s.Statement
) -> bool:
    """Whether a line just above the `close` ends the wait."""
    site = survey.sites[close]
    above = site.block[: site.position][::-1]
    program = survey.program
    names = [each for each in targets if isinstance(each, s.Name)]
    awaited = program.mentioned(*names)
    return any(
        variables_set(program, each) & awaited
        for each in takewhile(
            lambda e: isinstance(e, (s.SetCondition, s.Assign)), above
        )
        if isinstance(each, s.Assign)
        or (isinstance(each, s.SetCondition) and each.value)
    )


def lost_conditions(survey: Survey, diagnostics: Diagnostics) -> None:
    for close, lost in survey.program.lifecycles[survey.workflow].maybe_lost.items():
        if lost:
            diagnostics.warning(
                close.at,
                "CONDITION_LOST",
                f"{listed(each.name for each in lost)} may still be set here, and the "
                "next run starts afresh",
                "pass it to the next run; or `unset` it once the body has acted on it, "
                "and a later `set` is handed over",
            )


def overwritten_state(survey: Survey, diagnostics: Diagnostics) -> None:
    for wait, site in survey.sites.items():
        if not isinstance(wait, (s.Await, s.Case)) or wait.bindings:
            continue
        if not (isinstance(wait.target, s.Arrival) and survey.loop_around(wait)):
            continue
        block = (
            wait.body if isinstance(wait, s.Case) else site.block[site.position + 1 :]
        )
        if not block or isinstance(
            block[-1], (s.Close, s.Return, s.RaiseError, s.Break)
        ):
            continue
        handler = survey.program.design.arrivals[wait.target]
        for place in _overwritten_by(survey, handler):
            if _is_read(survey, place, block):
                names = ", ".join(parameter.name for parameter in handler.parameters)
                diagnostics.warning(
                    wait.at,
                    "STATE_OVERWRITTEN",
                    f"each `{handler.name}` overwrites `{path_of(place)}`, so after "
                    "a burst every pass reads the last value",
                    f"bind each arrival's own: `{handler.kind} {handler.name} -> ({names})`",
                )
                break


def _overwritten_by(survey: Survey, handler: s.Handler) -> Iterator[s.Expression]:
    """The state that a handler replaces with what it was sent."""
    for statement in survey.within(handler.body):
        if isinstance(statement, s.Assign):
            sources = survey.mentioned(statement.value)
            if any(each.parameter and each.owner is handler for each in sources):
                for place in statement.targets:
                    target = survey.variable(place)
                    if target and target.is_state and target not in sources:
                        yield place


def _is_read(survey: Survey, place: s.Expression, block: s.Block) -> bool:
    path = path_of(place)
    is_slot = isinstance(place, s.Field) and _SLOT.match(place.name)
    pending = [e for statement in survey.within(block) for e in read_by(statement)]
    while path and pending:
        expression = pending.pop()
        read = path_of(expression)
        if read is None:
            pending += operands(expression)
        elif survey.variable(expression) is survey.variable(place) and (
            f"{read}.".startswith(f"{path}.")
            or (is_slot and path.startswith(f"{read}."))
        ):
            return True
    return False
