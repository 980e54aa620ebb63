"""All the state of one run of a workflow, which the interpreter's functions work on."""

from collections.abc import Callable
from typing import NamedTuple

from twfgen import ir
from twfgen.scenarios.interpreter.driver import Driver
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.requests import Hosting, PreparedCall, Requests
from twfgen.scenarios.interpreter.script import Script, ScriptStep
from twfgen.scenarios.interpreter.tasks import (
    Arrivals,
    Failure,
    Scheduler,
    Source,
    Task,
    Turns,
)
from twfgen.scenarios.interpreter.values import BadValue, Value

UndoStack = list[tuple[PreparedCall, Source]]
"""Each with the call that it undoes."""


class RequestedEnd(NamedTuple):
    """The `End` of a handler or a branch, whose outcome the body has yet to evaluate."""

    statement: ir.End
    frame: CallFrame


class Run:
    def __init__(
        self, workflow: ir.WorkflowDef, hosting: Hosting, script: Script, driver: Driver
    ) -> None:
        self.workflow, self.script, self.driver = workflow, script, driver
        self.state = CallFrame(script, driver.branch, workflow.signature)
        self.scheduler = Scheduler()
        self.requests = Requests(hosting, self.state, script)
        self.definitions = {each.signature: each for each in workflow.handlers}
        self.queues = {
            e.signature: Arrivals(e.signature) for e in workflow.handlers if e.arrival
        }
        self.body: Task | None = None
        self.handlers: list[Task] = []
        self.held: list[Source] = []
        """What each handler at a `Hold` waits for, in order of arrival."""
        self.turns = Turns("turn", 1)
        """Those of the serial handlers."""
        self.slots: dict[CallFrame, Turns] = {}
        """By the branch that is about to fan out, those of the `limit` on it."""
        self.is_set_up = self.is_undoing = self.is_cancelled = False
        self.is_tidying = self.is_stop_due = False
        """Nothing interrupts the `finally` calls, so the body is stopped after them."""
        self.is_complete = False
        """The body has its result, and nothing can interrupt it any more."""
        self.compensations: UndoStack = []
        self.taken_when_put_off: int | None = None
        self.requested_end: RequestedEnd | Failure | None = None
        self.outcome: ScriptStep | None = None

    def settle(self, is_over: Callable[[], object]) -> None:
        """Lets every task go as far as it can without a new event."""
        self.scheduler.settle(is_over)
        if self.handlers:
            self.handlers = [task for task in self.handlers if not task.done]

    def truth_of(self, invariant: ir.Invariant) -> Value:
        """One that computes with a null says nothing yet, and so counts as true."""
        try:
            return self.state.truth(invariant.test)
        except BadValue:
            return True
