"""Ways in which a workflow loses what was sent to it."""

import re
from collections.abc import Iterator

from twfgen.analysis import vague
from twfgen.analysis.lints.state import conditions, setters
from twfgen.analysis.lints.survey import WAITS, Survey, listed, read_by
from twfgen.analysis.program import Variable
from twfgen.diagnostics import Diagnostics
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


def losses_at_continue_as_new(survey: Survey, diagnostics: Diagnostics) -> None:
    lifecycle = survey.program.lifecycles[survey.workflow]
    set_by_handlers = [
        condition
        for condition in conditions(survey)
        if condition.is_read
        and any(
            survey.sites[setter].routine is not survey.workflow
            for setter in setters(survey, condition)
        )
    ]
    for close in survey.sites:
        if not (isinstance(close, s.Close) and close.kind == "continue_as_new"):
            continue
        kept = lifecycle.put_off.get(close, ())
        if lost := [each.name for each in lifecycle.queued if each not in kept]:
            diagnostics.warning(
                close.at,
                "ARRIVALS_LOST",
                f"arrivals of {listed(lost)} that are still waiting here are dropped",
                "take them in a loop that ends with `if (...): close continue_as_new(...)`, "
                "passing the workflow's own parameters by name",
            )
        if set_by_handlers:
            seen = _just_read(survey, close)
            if lost := [each.name for each in set_by_handlers if each not in seen]:
                diagnostics.warning(
                    close.at,
                    "CONDITION_LOST",
                    f"a handler may just have set {listed(lost)}, and the next run "
                    "starts without that",
                    "test the condition directly before this line, or pass it to the next run",
                )


def _just_read(survey: Survey, statement: s.Statement) -> set[Variable]:
    """What a statement reads, and what has been looked at since the last wait."""
    seen = survey.mentioned(read_by(statement))
    for current in (statement, *survey.around(statement)):
        _, parent, block, index = survey.sites[current]
        seen |= survey.mentioned(read_by(current))
        if isinstance(parent, s.AwaitOne):
            return seen | survey.mentioned(e for case in block for e in read_by(case))
        for earlier in reversed(block[:index]):
            parts = list(survey.within([earlier]))
            going_on = [part for part in parts[1:] if not _leaves(survey, part)]
            if any(isinstance(part, WAITS) for part in going_on):
                return seen
            seen |= survey.mentioned(e for part in parts for e in read_by(part))
            if isinstance(earlier, WAITS):
                return seen
    return seen


def _leaves(survey: Survey, statement: s.Statement) -> bool:
    """Whether the statement's block ends the run."""
    return isinstance(survey.sites[statement].block[-1], (s.Close, s.Return))


def overwritten_state(survey: Survey, diagnostics: Diagnostics) -> None:
    for wait, site in survey.sites.items():
        if not isinstance(wait, (s.Await, s.Case)) or wait.bindings:
            continue
        if not (isinstance(wait.target, s.Arrival) and survey.loop_around(wait)):
            continue
        block = (
            wait.body if isinstance(wait, s.Case) else site.block[site.position + 1 :]
        )
        if not block or isinstance(block[-1], (s.Close, s.Return, s.Break)):
            continue
        handler = survey.program.design.arrivals[wait.target]
        for place in _overwritten_by(survey, handler):
            if _is_read(survey, place, block):
                names = ", ".join(parameter.name for parameter in handler.parameters)
                diagnostics.warning(
                    wait.at,
                    "STATE_OVERWRITTEN",
                    f"each `{handler.name}` overwrites `{vague.path_of(place)}`, so after "
                    "a burst every pass reads the last value",
                    f"bind each arrival's own: `{handler.kind} {handler.name} -> ({names})`",
                )
                break


def _overwritten_by(survey: Survey, handler: s.Handler) -> Iterator[s.Expression]:
    """The state that a handler replaces with what it was sent."""
    for statement in survey.within(handler.body):
        if isinstance(statement, s.Assign):
            sources = survey.mentioned([statement.value])
            if any(each.parameter and each.owner is handler for each in sources):
                for place in statement.targets:
                    target = survey.variable(place)
                    if target and target.is_state and target not in sources:
                        yield place


def _is_read(survey: Survey, place: s.Expression, block: s.Block) -> bool:
    path = vague.path_of(place)
    is_slot = isinstance(place, s.Field) and _SLOT.match(place.name)
    pending = [e for statement in survey.within(block) for e in read_by(statement)]
    while path and pending:
        expression = pending.pop()
        read = vague.path_of(expression)
        if read is None:
            pending += operands(expression)
        elif survey.variable(expression) is survey.variable(place) and (
            f"{read}.".startswith(f"{path}.")
            or (is_slot and path.startswith(f"{read}."))
        ):
            return True
    return False
