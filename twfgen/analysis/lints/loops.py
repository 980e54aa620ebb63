"""Loops that never end, and statements that never run."""

from twfgen.analysis.flow import is_endless
from twfgen.analysis.lints.bounds import Bounds
from twfgen.analysis.lints.survey import WAITS, Survey, continues_as_new, written_by
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.parser.walk import subexpressions

# The server ends a run at 51,200 events. At this pace a loop gets there in a few weeks.
_BUSY_SECONDS = 300


def endless_loops(survey: Survey, diagnostics: Diagnostics) -> None:
    by_handlers = [
        statement
        for statement, site in survey.sites.items()
        if isinstance(statement, s.Close) and site.routine is not survey.workflow
    ]
    bounds = Bounds(survey)
    for loop in survey.sites:
        if not isinstance(loop, s.Loop):
            continue
        body = list(survey.within(loop.body))
        exits = [
            each
            for each in body
            if isinstance(each, (s.Close, s.Return))
            or (isinstance(each, s.Break) and survey.loop_around(each) is loop)
        ]
        if not any(isinstance(each, WAITS) for each in body):
            if not exits and (is_endless(loop) or _never_changes(survey, loop, body)):
                diagnostics.warning(
                    loop.at,
                    "UNBOUNDED_LOOP",
                    "nothing in this loop ends it or waits, so it would block the worker",
                    "add a `break`, or an `await` that lets handlers and timers run",
                )
        elif is_endless(loop) and not any(map(continues_as_new, exits + by_handlers)):
            if not exits and not by_handlers:
                _report_history(loop, "never ends", diagnostics)
            elif _is_busy(loop, bounds) and all(
                _needs_a_message(survey, loop, each) for each in exits
            ):
                _report_history(loop, "ticks until it is told to stop", diagnostics)


def _report_history(loop: s.Loop, habit: str, diagnostics: Diagnostics) -> None:
    diagnostics.warning(
        loop.at,
        "UNBOUNDED_HISTORY",
        f"this loop {habit}, so its history grows until the server ends the run",
        "count the passes, and `close continue_as_new(...)` after a few hundred",
    )


def _never_changes(survey: Survey, loop: s.Loop, body: list[s.Statement]) -> bool:
    """Whether a loop's condition reads only variables that its body leaves alone."""
    assert loop.condition is not None
    program = survey.program
    for part in subexpressions(loop.condition):
        built_in = program.built_ins.get(part)
        if part in program.hole_calls or (built_in and built_in.name == "random"):
            return False
    if any(isinstance(each, s.Evaluate) for each in body):
        return False
    written = {survey.variable(place) for each in body for place in written_by(each)}
    read = survey.mentioned([loop.condition])
    return bool(read) and not read & written


def _is_busy(loop: s.Loop, bounds: Bounds) -> bool:
    """Whether every pass comes round within minutes, whatever else happens."""
    seconds = []
    for statement in loop.body:
        waits = statement.cases if isinstance(statement, s.AwaitOne) else (statement,)
        targets = [each.target for each in waits if isinstance(each, (s.Await, s.Case))]
        timers = [bounds.of(t.duration).most for t in targets if isinstance(t, s.Timer)]
        if timers:
            seconds.append(min(timers))
        elif any(isinstance(target, (s.Arrival, s.Name)) for target in targets):
            return False
    return bool(seconds) and sum(seconds) <= _BUSY_SECONDS


def _needs_a_message(survey: Survey, loop: s.Loop, exit_: s.Statement) -> bool:
    for outer in survey.around(exit_):
        if outer is loop:
            break
        if isinstance(outer, s.Case) and (
            isinstance(outer.target, s.Arrival)
            or isinstance(outer.target, s.Name)
            and outer.target not in survey.program.design.awaited
        ):
            return True
    return False


def unreachable_statements(survey: Survey, diagnostics: Diagnostics) -> None:
    for statement in survey.unreachable:
        diagnostics.hint(
            statement.at,
            "UNREACHABLE_STATEMENT",
            "no path reaches this statement, so no code is written for it",
            "drop it, or move it above the line that leaves the block",
        )
