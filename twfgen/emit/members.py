"""The attributes of a workflow's class: its state, and the support it turns out to need."""

from twfgen.analysis.lifecycle import may_be_null
from twfgen.analysis.program import Variable
from twfgen.analysis.sharing import Sharing
from twfgen.analysis.types import Type, together
from twfgen.emit.literals import string
from twfgen.emit.names import IN_CLASSES, Names, Namespace, snake
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_WAITS = (s.Await, s.AwaitOne, s.AwaitAll, s.Promise, s.Send)


class Members:
    def __init__(self, names: Names, workflow: s.Workflow) -> None:
        self.names, self.workflow = names, workflow
        program = names.program
        self.lifecycle = lifecycle = program.lifecycles[workflow]
        handlers = workflow.handlers
        self.sharing = Sharing(
            program, [workflow.state, workflow.body, *(each.body for each in handlers)]
        )
        self._space = Namespace(map(names.of, handlers), IN_CLASSES)
        self.state = {v: self._space.claim(snake(v.name)) for v in lifecycle.state}
        self.queues = {
            handler: f"self.{self._space.claim(f'{snake(handler.name)}_arrivals')}"
            for handler in lifecycle.queued
        }
        self.used: dict[str, str] = {}
        if self.queues and lifecycle.continues_as_new:
            # Even a run that drops its arrivals may be handed some.
            self.support("backlog")
        self.closes_over_a_loop = False
        self.marked = {
            variable
            for variables in lifecycle.held.values()
            for variable in variables
            if variable.read_unassigned and not variable.starts_null
        }
        """What held handlers read, where the empty value does not show it is unset."""
        self.asynchronous = {
            handler
            for handler in handlers
            if handler in lifecycle.held
            or any(isinstance(each, _WAITS) for each in statements(handler.body))
        }
        self.waited_for = {
            handler
            for handler in self.asynchronous
            if "unfinished_policy" not in program.design.options[handler]
        }

    def support(self, name: str) -> str:
        """`set_up`, `ending`, `compensations` or `backlog`, which `__init__` will make."""
        if name not in self.used:
            self.used[name] = f"self.{self._space.claim(name)}"
        return self.used[name]

    def arrival_type(self, handler: s.Handler) -> Type:
        program = self.names.program
        return together([program.types[p] for p in program.design.parameters[handler]])

    def mark(self, variable: Variable) -> str:
        return f"{self.support('set_up')}.assigned.add({string(variable.name)})"

    def hold(self, handler: s.Handler) -> str:
        set_up, tests = self.support("set_up"), []
        for variable in self.lifecycle.held[handler]:
            if variable in self.marked:
                tests.append(f"{string(variable.name)} in {set_up}.assigned")
            if may_be_null(self.names.program, variable):
                tests.append(f"self.{self.state[variable]} is not None")
        return f"await {set_up}.hold_until(lambda: {' and '.join(tests)})"
