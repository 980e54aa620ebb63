"""Loops that never end, and statements that never run."""

from twfgen.analysis.lints.bounds import ValueRanges
from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.lints.trip_counts import TripCount
from twfgen.analysis.scopes.uses import (
    WAITS,
    continues_as_new,
    is_endless,
    variables_written,
)
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.parser.walk import subexpressions

_MOST_EVENTS = 51_200


def endless_loops(survey: Survey, diagnostics: Diagnostics) -> None:
    by_handlers = [
        statement
        for statement, site in survey.sites.items()
        if isinstance(statement, s.Close) and site.routine is not survey.workflow
    ]
    bounds = ValueRanges(survey)
    for loop in survey.sites:
        if not isinstance(loop, (s.Loop, s.ForEach)):
            continue
        body = list(survey.within(loop.body))
        exits = [each for each in body if survey.leaves(each, loop)]
        endless = is_endless(loop)
        if not any(isinstance(each, WAITS) for each in body):
            if not exits and (endless or _never_changes(survey, loop, body)):
                _report_spinning(loop, diagnostics)
        elif not any(map(continues_as_new, exits + by_handlers)):
            passes = TripCount(survey, bounds, loop)
            if endless and not exits and not by_handlers:
                _report_history(loop, "never ends", diagnostics)
            elif passes.events() * passes.most() > _MOST_EVENTS:
                _report_history(loop, "can repeat thousands of times", diagnostics)


def _report_spinning(loop: s.Statement, diagnostics: Diagnostics) -> None:
    diagnostics.warning(
        loop.at,
        "UNBOUNDED_LOOP",
        "nothing in this loop ends it or waits, so it would block the worker",
        "add a `break`, or an `await` that lets handlers and timers run",
    )


def _report_history(loop: s.Statement, habit: str, diagnostics: Diagnostics) -> None:
    diagnostics.warning(
        loop.at,
        "UNBOUNDED_HISTORY",
        f"this loop {habit}, and the run fails as `HistoryLimit` once its history is "
        "nearly full",
        "count the passes, and after a few hundred stop or `close continue_as_new(...)`",
    )


def _never_changes(survey: Survey, loop: s.Statement, body: list[s.Statement]) -> bool:
    """Whether a loop's condition reads only variables that its body leaves alone."""
    if not (isinstance(loop, s.Loop) and loop.condition):
        return False
    program = survey.program
    for part in subexpressions(program.spelled_out(loop.condition)):
        built_in = program.built_ins.get(part)
        if part in program.hole_calls or (built_in and built_in.name == "random"):
            return False
    if any(isinstance(each, s.Evaluate) for each in body):
        return False
    written = variables_written(program, (loop,))
    read = survey.mentioned(loop.condition)
    return bool(read) and not read & written


def unreachable_statements(survey: Survey, diagnostics: Diagnostics) -> None:
    for statement in survey.unreachable:
        diagnostics.hint(
            statement.at,
            "UNREACHABLE_STATEMENT",
            "no path reaches this statement, so no code is written for it",
            "drop it, or move it above the line that leaves the block",
        )
