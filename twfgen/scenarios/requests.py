"""The calls, timers and signals that a run asks for, and how a scenario ends them."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from twfgen.analysis.design import CallSite, Deployment
from twfgen.analysis.program import Program
from twfgen.language.types import DURATION, PROBLEM, STRING
from twfgen.parser import syntax as s
from twfgen.runtime.testing.conventions import (
    INSTANT,
    MOST_ATTEMPTS,
    parameters_of,
    spelled,
)
from twfgen.scenarios import operators as ops
from twfgen.scenarios.expressions import Evaluator, Frame
from twfgen.scenarios.script import PARENT, Step
from twfgen.scenarios.structures import computed, kind_of
from twfgen.scenarios.tasks import Scheduler, Source
from twfgen.scenarios.values import (
    Abandoned,
    Failure,
    Record,
    Term,
    Unknown,
    Value,
    current,
)

_BEFORE, _NOT_AFTER = ops.ORDERINGS["<"], ops.ORDERINGS["<="]
_LONGEST_TIMER = timedelta(days=365 * 50)


class Hosting:
    """Where the harness will find each workflow and activity."""

    def __init__(self, program: Program) -> None:
        self._hosts: dict[s.Definition, list[Deployment]] = {}
        for each in program.design.deployments:
            for definition in (
                (*each.workflows, *each.activities) if each.in_python else ()
            ):
                self._hosts.setdefault(definition, []).append(each)

    def home(self, workflow: s.Workflow) -> Deployment | None:
        return next(iter(self._hosts.get(workflow, ())), None)

    def queues(self, caller: s.Workflow, callee: s.Definition) -> list[str]:
        """Where Python workers in the caller's namespace offer the callee."""
        home = self.home(caller)
        return [
            host.task_queue
            for host in self._hosts.get(callee, ())
            if home
            and spelled(host.namespace or "default")
            == spelled(home.namespace or "default")
        ]


def _is_unserved(queue: str, *templates: str) -> bool:
    return all(parameters_of(queue, template) is None for template in templates)


def _attempts(kind: str, limit: int, *final_kinds: str) -> int:
    return 0 if kind in final_kinds else limit


class Requests(Evaluator):
    def __init__(
        self,
        program: Program,
        workflow: s.Workflow,
        hosting: Hosting,
        presets: Mapping[str, Value],
    ) -> None:
        super().__init__(program, presets)
        self.design, self.workflow, self._hosting = program.design, workflow, hosting
        self.scheduler = Scheduler()
        self.calls: dict[int, Source] = {}
        self.timers: dict[int, Source] = {}
        self._serial = 0
        self._started_at: dict[Source, int] = {}

    def _source(self, step: Step, running: dict[int, Source]) -> Source:
        source = Source("timer" if step.kind == "timer" else "call")
        self._serial += 1
        source.step, source.serial = self.script.add(step), self._serial
        running[source.serial] = source
        return source

    # Calls

    def call_arguments(self, call: s.Call, frame: Frame) -> list[Value]:
        site = self.design.calls[call]
        return self.arguments(
            site.arguments, self.design.parameters[site.callee], frame
        )

    def start_call(self, call: s.Call, arguments: list[Value], frame: Frame) -> Source:
        site = self.design.calls[call]
        callee = site.callee
        if isinstance(callee, s.Operation):
            name = f"{self.design.service_of[callee].name}.{callee.name}"
            step = Step("operation", name, self._one_input(callee, arguments))
            step.options["endpoint"] = self.value(call.endpoint, frame)
        else:
            is_child = isinstance(callee, s.Workflow)
            step = Step("child" if is_child else "activity", callee.name, arguments)
            if isinstance(callee, s.Workflow) and callee.id_scheme:
                step.options["id"] = self._child_id(callee, callee.id_scheme, arguments)
            self._route(step, site, frame)
        for key, option in site.options.items():
            if key.endswith("_timeout") and option:
                step.options[key] = option
        source = self._source(step, self.calls)
        source.call = call
        return source

    def _one_input(self, operation: s.Operation, arguments: list[Value]) -> list[Value]:
        if len(arguments) < 2:
            return arguments
        names = [parameter.name for parameter in self.design.parameters[operation]]
        return [Record("", dict(zip(names, arguments, strict=True)))]

    def _from_parameters(
        self, template: s.Template, callee: s.Routine, arguments: list[Value]
    ) -> Value:
        names = [parameter.name for parameter in self.design.parameters[callee]]

        def look_up(path: s.Expression) -> Value:
            if isinstance(path, s.Field):
                return self.field(look_up(path.base), path.name, STRING)
            assert isinstance(path, s.Name)
            return arguments[names.index(path.name)]

        return self.filled(template, look_up)

    def _child_id(
        self, child: s.Workflow, scheme: s.Template, arguments: list[Value]
    ) -> Value:
        id = self._from_parameters(scheme, child, arguments)
        for running in self.calls.values():
            taken = running.step.options.get("id") if running.step else None
            if taken and not self.constraints.require(
                computed(ops.equal, id, taken), False
            ):
                raise Abandoned(
                    f"it starts {child.name} with the ID of a running child"
                )
        return id

    def _route(self, step: Step, site: CallSite, frame: Frame) -> None:
        queue: Value = site.options.get("task_queue")
        if isinstance(queue, s.Template):
            queue = self.value(queue, frame)
        elif queue is None:
            queue = self.design.options[site.callee].get("task_queue")
            if isinstance(queue, s.Template):
                queue = self._from_parameters(queue, site.callee, step.values)
        served = self._hosting.queues(self.workflow, site.callee)
        if queue is not None:
            step.options["task_queue"] = queue
        elif home := self._hosting.home(self.workflow):
            queue = spelled(home.task_queue)
        if type(queue) is Term and served and _is_unserved(current(queue), *served):
            # A queue that the run learns is given the name of one that is polled.
            self.constraints.require(computed(ops.equal, queue, spelled(served[0])))
        if elsewhere := computed(_is_unserved, queue or "", *served):
            step.options["elsewhere"] = elsewhere

    def complete(self, source: Source, label: str) -> None:
        assert source.call is not None
        result = self.program.results[self.design.calls[source.call].callee]
        step = Step("complete", subject=source.step)
        if result.kind != "null":
            source.value = self.samples.new(label, result)
            step.values = [source.value]
        self._end(source, step)

    def fail(self, source: Source, *, is_caught: bool) -> None:
        assert source.call is not None
        site = self.design.calls[source.call]
        described: list[Value] = [f"{site.callee.name}Failed"]
        if is_caught:
            described = [self._open_text(text) for text in (*described, "out of order")]
        kind, message = described[0], next(iter(described[1:]), None)
        source.failure = Failure(kind, message, by_design=True)
        step = Step("fail", values=described, subject=source.step)
        policy: Any = site.options.get("retry_policy")
        policy = policy or self.design.options[site.callee].get("retry_policy")
        limit = policy.get("maximum_attempts", 0) if policy else 0
        if isinstance(site.callee, s.Activity) and 0 < limit <= MOST_ATTEMPTS:
            final = policy.get("non_retryable_error_types", ())
            step.options["attempts"] = Term(_attempts, kind, limit, *final)
            source.is_retryable = current(kind) not in final
        self._end(source, step)

    def _open_text(self, text: str) -> Unknown:
        leaf = self.samples.new("problem", STRING)
        leaf.value = leaf.value if leaf.fixed else text
        self.constraints.keep(leaf, True)
        return leaf

    @staticmethod
    def problem(failure: Failure) -> Record:
        return Record(PROBLEM.name, {"type": failure.type, "message": failure.message})

    def _end(self, source: Source, step: Step) -> None:
        self.script.act(step)
        source.done = True
        self.calls.pop(source.serial, None)
        self.timers.pop(source.serial, None)

    def promise(self, name: s.Name, frame: Frame) -> Source:
        source = self.need(self.value(name, frame))
        if not isinstance(source, Source):
            raise Abandoned(f"`{name.name}` is not always a promise there")
        return source

    def send(self, send: s.Send, frame: Frame) -> None:
        site = self.design.sends[send]
        step = Step("send", send.name)
        if site.by_handle:
            child = self.promise(send.head, frame)
            if child.done:
                raise Abandoned(
                    f"line {send.at.line} signals a child that has finished"
                )
            step.subject = child.step
        elif isinstance(send.address, s.Expression):
            step.options["to"] = computed(
                ops.text, self.need(self.value(send.address, frame))
            )
            if send.run_id:
                step.options["run_id"] = computed(
                    ops.text, self.need(self.value(send.run_id, frame))
                )
        else:
            step.options["to"] = PARENT
        step.values = self.arguments(
            site.arguments, self.design.parameters[site.signal], frame
        )
        self.script.add(step)

    # Timers

    def start_timer(self, timer: s.Timer, frame: Frame) -> Source:
        duration = self.need(self.value(timer.duration, frame))
        if kind_of(duration) == "time":
            duration = computed(ops.ARITHMETIC["-"], duration, self.now)
        duration = self.coerced(duration, DURATION)
        if not self.constraints.require(computed(_BEFORE, INSTANT, duration)):
            return self.scheduler.instant()
        if not self.constraints.require(computed(_BEFORE, duration, _LONGEST_TIMER)):
            raise Abandoned(f"the timer on line {timer.at.line} runs for decades")
        source = self._source(Step("timer", values=[duration]), self.timers)
        source.due = computed(ops.add, self.now, duration)
        self._started_at[source] = self.script.actions
        return source

    def withdraw(self, source: Source) -> None:
        """The run cancels a timer or a call. A timer that nothing saw is left out."""
        self.calls.pop(source.serial, None)
        if self.timers.pop(source.serial, None) and source.step:
            source.step.dropped = self._started_at[source] == self.script.actions

    def fire_first(self, wanted: Source) -> None:
        """Fires `wanted` if inputs can make it the next one due, else the one that is."""
        first = wanted
        for other in list(self.timers.values()):
            if other is not first and not self.constraints.require(
                self._precedes(first, other)
            ):
                first = other
        self.now = first.due
        self._end(first, Step("fire", subject=first.step))

    @staticmethod
    def _precedes(one: Source, other: Source) -> Value:
        return computed(
            _NOT_AFTER if one.serial < other.serial else _BEFORE, one.due, other.due
        )

    def lateness(self, timer: Source) -> float:
        """Seconds from now until a timer is due."""
        due: datetime = current(timer.due)
        now: datetime = current(self.now)
        return (due - now).total_seconds()
