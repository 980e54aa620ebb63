"""All that one run of a workflow has, which the interpreter's functions work on."""

from collections.abc import Mapping
from typing import NamedTuple

from twfgen import ir
from twfgen.scenarios.interpreter.driver import Driver
from twfgen.scenarios.interpreter.expressions import Environment, Evaluator
from twfgen.scenarios.interpreter.requests import Hosting, PreparedCall, Requests
from twfgen.scenarios.interpreter.script import Script, ScriptStep
from twfgen.scenarios.interpreter.solving import Constraints
from twfgen.scenarios.interpreter.structures import Structures
from twfgen.scenarios.interpreter.tasks import Arrivals, Scheduler, Source, Task
from twfgen.scenarios.interpreter.values import Failure, Samples, Value


class Undo(NamedTuple):
    """A registered compensation, and the call that it undoes."""

    compensation: PreparedCall
    undone: Source


class RequestedEnd(NamedTuple):
    """The `End` of a handler or a branch, whose outcome the body has yet to evaluate."""

    statement: ir.End
    env: Environment


class Run:
    """`presets` fixes inputs, by their keys."""

    def __init__(
        self,
        system: ir.System,
        workflow: ir.WorkflowDef,
        hosting: Hosting,
        driver: Driver,
        constraints: Constraints,
        presets: Mapping[str, Value],
    ) -> None:
        self.workflow, self.driver, self.constraints = workflow, driver, constraints
        self.script = Script(workflow.signature)
        self.samples = Samples(system, presets)
        self.structures = Structures(system, constraints)
        self.evaluator = Evaluator(self.structures, self.samples, self.script)
        self.scheduler = Scheduler()
        self.requests = Requests(
            hosting, self.evaluator, self.samples, constraints, self.script
        )
        self.definitions = {each.signature: each for each in workflow.handlers}
        self.queues = {
            each.signature: Arrivals(each.signature)
            for each in workflow.handlers
            if each.arrival
        }
        self.body: Task | None = None
        self.handlers: list[Task] = []
        self.held: list[Source] = []
        """What each handler at a `Hold` waits for, in order of arrival."""
        self.is_set_up = self.is_undoing = self.is_cancelled = False
        self.compensations: list[Undo] = []
        self.taken_when_put_off: int | None = None
        self.requested_end: RequestedEnd | Failure | None = None
        self.outcome: ScriptStep | None = None
        self.fault: ir.Origin | None = None
        """The first line to meet a bad value, outside a query."""

    def note_failure(
        self, failure: Failure, origin: ir.Origin, env: Environment
    ) -> None:
        if not failure.by_design:
            self.driver.bad_value(origin)
            if env.routine.kind != "query":
                self.fault = self.fault or origin
