"""Compensations that a continue-as-new would drop."""

from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.scopes.compensations import pending_at_continuations
from twfgen.diagnostics import Diagnostics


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
