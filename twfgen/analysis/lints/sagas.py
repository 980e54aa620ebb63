"""Compensations that a continue-as-new would drop."""

from collections.abc import Sequence

from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.scopes.paths import Paths
from twfgen.analysis.scopes.uses import continues_as_new, is_compensated
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s


def pending_compensations(survey: Survey, diagnostics: Diagnostics) -> None:
    workflow = survey.workflow
    lifecycle = survey.program.lifecycles[workflow]
    if not (lifecycle.compensates and lifecycle.continues_as_new):
        return
    closes = [e for e in survey.sites if isinstance(e, s.Close) and continues_as_new(e)]
    body, handlers = _Pending(survey), _Pending(survey)
    body.after(workflow.body, any(close.carries for close in closes))
    # A handler can register one at any time, even while the `close` waits for it.
    ends = [handlers.after(each.body, False) for each in workflow.handlers]
    from_handlers = any(ends) or handlers.at_exits
    for close in closes:
        interrupts = survey.sites[close].routine is not workflow or any(
            isinstance(outer, s.AwaitAll) for outer in survey.around(close)
        )
        is_pending = interrupts or from_handlers or close in body.at_exits
        if is_pending and not (close.commits or close.carries):
            diagnostics.error(
                close.at,
                "PENDING_COMPENSATIONS",
                "compensations may be registered here, and the next run would not have them",
                "write `# twfgen: carry` above this line to hand them over, or "
                "`# twfgen: commit` where the steps become final",
            )


class _Pending(Paths[bool]):
    """Follows whether any compensation may be registered."""

    def __init__(self, survey: Survey) -> None:
        super().__init__()
        self.at_exits: set[s.Statement] = set()
        """Each `close` and `return` that may be reached with one."""
        self._survey, self._design = survey, survey.program.design

    def join(self, facts: Sequence[bool]) -> bool:
        return any(facts)

    def step(self, statement: s.Statement, pending: bool) -> bool | None:
        return super().step(statement, pending and not statement.commits)

    def evaluate(self, statement: s.Statement, pending: bool) -> bool:
        if pending and isinstance(statement, s.Close | s.Return):
            self.at_exits.add(statement)
        return pending or is_compensated(self._design, statement)

    def contend(self, block: s.AwaitAll, pending: bool) -> bool:
        """A block that loses may stop anywhere."""
        lines = self._survey.within(block.body)
        return pending or any(is_compensated(self._design, each) for each in lines)
