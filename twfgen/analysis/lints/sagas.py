"""Compensations that a continue-as-new would drop, or that would undo nothing."""

from collections import defaultdict

from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.scopes.compensations import pending_at_continuations
from twfgen.analysis.scopes.uses import call_in
from twfgen.diagnostics import Diagnostics
from twfgen.node import find
from twfgen.parser import syntax as s


def results_read_too_early(survey: Survey, diagnostics: Diagnostics) -> None:
    """The arguments of a compensation are evaluated before its call starts."""
    design = survey.program.design
    if not survey.program.lifecycles[survey.workflow].compensates:
        return
    writers: dict[str, set[s.Statement]] = defaultdict(set)
    for variable, writes in survey.writes.items():
        for statement, place in writes:
            if isinstance(place, s.Name):
                writers[variable.name].add(statement)
    for line, site in survey.sites.items():
        call = call_in(line)
        for undo in design.calls[call].compensations if call else ():
            given = filter(None, design.calls[undo].arguments)
            for name in find(s.Name, *given):
                own = (*site.routine.parameters, *survey.workflow.parameters)
                if writers[name.name] == {line} and all(
                    e.name != name.name for e in own
                ):
                    diagnostics.error(
                        name.at,
                        "DIRECTIVE_MISPLACED",
                        f"`{undo.name}` is registered before the call starts, when "
                        f"`{name.name}` has no value yet",
                        "pass what is known beforehand, such as an ID that both calls "
                        "are given, or put this above the next call",
                    )


def pending_compensations(survey: Survey, diagnostics: Diagnostics) -> None:
    program, workflow = survey.program, survey.workflow
    lifecycle = program.lifecycles[workflow]
    if not (lifecycle.compensates and lifecycle.continues_as_new):
        return
    for close, pending in pending_at_continuations(program, workflow).items():
        if close.carries:
            continue
        if "compensate" in pending.kinds:
            diagnostics.error(
                close.at,
                "PENDING_COMPENSATIONS",
                "compensations may be registered here, and the next run would not have them",
                "write `# twfgen: carry` above this line to hand them over, or "
                "`# twfgen: commit` where the steps become final",
            )
        elif pending.kinds and not pending.is_orderly:
            diagnostics.error(
                close.at,
                "PENDING_COMPENSATIONS",
                "a `finally` may be registered here by a handler or a branch that is "
                "still running, and the next run would not have it",
                "write `# twfgen: carry` above this line to hand it over, or keep the "
                "`finally` in the body and this line out of handlers and `await all`",
            )
