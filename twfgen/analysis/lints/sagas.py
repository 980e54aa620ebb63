"""Compensations that a continue-as-new would drop."""

from collections.abc import Sequence

from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.scopes.flow import is_endless
from twfgen.analysis.scopes.uses import continues_as_new, is_compensated
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks


def pending_compensations(survey: Survey, diagnostics: Diagnostics) -> None:
    workflow = survey.workflow
    lifecycle = survey.program.lifecycles[workflow]
    if not (lifecycle.compensates and lifecycle.continues_as_new):
        return
    closes = [each for each in survey.sites if continues_as_new(each)]
    are_carried = any(isinstance(each, s.Close) and each.carries for each in closes)
    body, handlers = _Pending(survey), _Pending(survey)
    body.after(workflow.body, are_carried)
    # A handler can register one at any time, even while the `close` waits for it.
    from_handlers = any(handlers.after(h.body, False) for h in workflow.handlers)
    for close in closes:
        assert isinstance(close, s.Close)
        interrupts = survey.sites[close].routine is not workflow or any(
            isinstance(outer, s.AwaitAll) for outer in survey.around(close)
        )
        is_pending = interrupts or from_handlers or handlers.at_exits
        if (is_pending or close in body.at_exits) and not (
            close.commits or close.carries
        ):
            diagnostics.error(
                close.at,
                "PENDING_COMPENSATIONS",
                "compensations may be registered here, and the next run would not have them",
                "write `# twfgen: carry` above this line to hand them over, or "
                "`# twfgen: commit` where the steps become final",
            )


class _Pending:
    """Follows whether any compensation may be registered."""

    def __init__(self, survey: Survey) -> None:
        self.at_exits: set[s.Statement] = set()
        """Each `close` and `return` that may be reached with one."""
        self._survey = survey
        self._at_jumps = {s.Break: False, s.Continue: False}

    def after(self, block: s.Block, pending: bool) -> bool:
        """A block that cannot reach its end leaves none."""
        for statement in block:
            if statement in self._survey.sites:
                pending = self._after(statement, pending and not statement.commits)
        return pending

    def _after(self, statement: s.Statement, pending: bool) -> bool:
        design = self._survey.program.design
        paths: Sequence[s.Block]
        match statement:
            case s.Close() | s.Return():
                if pending:
                    self.at_exits.add(statement)
                return False
            case s.Break() | s.Continue():
                self._at_jumps[type(statement)] |= pending
                return False
            case s.Loop() | s.ForEach():
                return self._after_loop(statement, pending)
            case s.AwaitAll():
                paths = [(branch,) for branch in statement.body]
            case s.Switch():
                paths = [case.body for case in statement.cases]
                paths += [()] if statement.cases[-1].values else []
            case s.AwaitOne():
                # Every case starts, and one that loses may stop anywhere.
                joins = [
                    c.target
                    for c in statement.cases
                    if isinstance(c.target, s.AwaitAll)
                ]
                started = [*statement.cases, *self._survey.within(joins)]
                pending |= any(is_compensated(design, each) for each in started)
                paths = [case.body for case in statement.cases]
            case _:
                paths = blocks(statement)
        pending |= is_compensated(design, statement)
        ends = [self.after(path, pending) for path in paths or [()]]
        return any(ends)

    def _after_loop(self, loop: s.Loop | s.ForEach, pending: bool) -> bool:
        outer, self._at_jumps = self._at_jumps, {s.Break: False, s.Continue: False}
        comes_round = self.after(loop.body, pending) or self._at_jumps[s.Continue]
        if comes_round and not pending:
            pending = True
            self.after(loop.body, pending)
        jumps, self._at_jumps = self._at_jumps, outer
        return jumps[s.Break] or (pending and not is_endless(loop))
