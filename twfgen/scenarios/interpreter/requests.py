"""The calls and timers that a run asks for, and how a scenario ends them."""

from datetime import timedelta
from typing import Any, NamedTuple

from twfgen import ir
from twfgen.language.types import STRING
from twfgen.runtime.testing.conventions import (
    INSTANT,
    MOST_ATTEMPTS,
    parameters_of,
    spelled,
)
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.expressions import Environment, Evaluator, given_to
from twfgen.scenarios.interpreter.script import Script, ScriptStep
from twfgen.scenarios.interpreter.solving import Constraints
from twfgen.scenarios.interpreter.structures import computed
from twfgen.scenarios.interpreter.tasks import Source
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    Failure,
    Record,
    Samples,
    Term,
    Unknown,
    Value,
    current,
)

_BEFORE, _NOT_AFTER = ops.ORDERINGS["<"], ops.ORDERINGS["<="]
_LONGEST_TIMER = timedelta(days=365 * 50)


class Hosting:
    """Where the harness will find each workflow and activity."""

    def __init__(self, system: ir.System) -> None:
        self._hosts: dict[ir.Signature, list[ir.WorkerDef]] = {}
        for worker in system.workers:
            hosted = (*worker.workflows, *worker.activities)
            for definition in hosted if worker.is_in_python else ():
                self._hosts.setdefault(definition, []).append(worker)

    def home(self, workflow: ir.Signature) -> ir.WorkerDef | None:
        return next(iter(self._hosts.get(workflow, ())), None)

    def queues(self, caller: ir.Signature, callee: ir.Signature) -> list[str]:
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


def _one_input(operation: ir.Signature, arguments: list[Value]) -> list[Value]:
    if len(arguments) < 2:
        return arguments
    names = [parameter.name for parameter in operation.parameters]
    return [Record("", dict(zip(names, arguments, strict=True)))]


class PreparedCall(NamedTuple):
    """A call with its operands evaluated. `task_queue` is the call's own."""

    invocation: ir.Invocation
    arguments: list[Value]
    endpoint: Value
    task_queue: Value


class Requests:
    """`calls` and `timers` are those that have not ended, by serial number."""

    def __init__(
        self,
        hosting: Hosting,
        evaluator: Evaluator,
        samples: Samples,
        constraints: Constraints,
        script: Script,
    ) -> None:
        self._hosting, self._evaluator, self._samples = hosting, evaluator, samples
        self._constraints, self._script = constraints, script
        self.calls: dict[int, Source] = {}
        self.timers: dict[int, Source] = {}
        self._serial = 0
        self._started_at: dict[Source, int] = {}

    def _source(self, step: ScriptStep, running: dict[int, Source]) -> Source:
        source = Source("timer" if step.kind == "timer" else "call")
        self._serial += 1
        source.step, source.serial = self._script.add(step), self._serial
        running[source.serial] = source
        return source

    # Calls

    def prepare(self, made: ir.Invocation, env: Environment) -> PreparedCall:
        evaluator = self._evaluator
        endpoint = made.endpoint and evaluator.value(made.endpoint, env)
        arguments = evaluator.values(made.arguments, env)
        return PreparedCall(made, arguments, endpoint, self._queue(made.options, env))

    def _queue(self, options: ir.Options, env: Environment) -> Value:
        queue = options.get("task_queue")
        if isinstance(queue, ir.Format):
            return self._evaluator.value(queue, env)
        return queue

    def start_call(self, call: PreparedCall) -> Source:
        callee, arguments = call.invocation.callee, call.arguments
        if callee.kind == "operation":
            name = f"{callee.owner}.{callee.name}"
            step = ScriptStep("operation", name, _one_input(callee, arguments))
            step.options["endpoint"] = call.endpoint
        else:
            is_child, env = callee.kind == "workflow", given_to(callee, arguments)
            step = ScriptStep(
                "child" if is_child else "activity", callee.name, arguments
            )
            if callee.id_scheme:
                id = self._evaluator.value(callee.id_scheme, env)
                step.options["id"] = self._unused_id(callee, id)
            queue = call.task_queue
            if queue is None:
                queue = self._queue(callee.options, env)
            self._route(step, callee, queue)
        for key, option in call.invocation.options.items():
            if key.endswith("_timeout") and option:
                step.options[key] = option
        source = self._source(step, self.calls)
        source.call = call.invocation
        return source

    def _unused_id(self, child: ir.Signature, id: Value) -> Value:
        for running in self.calls.values():
            taken = running.step.options.get("id") if running.step else None
            if taken and not self._constraints.require(
                computed(ops.equal, id, taken), False
            ):
                raise Abandoned(
                    f"it starts {child.name} with the ID of a running child"
                )
        return id

    def _route(self, step: ScriptStep, callee: ir.Signature, queue: Value) -> None:
        served = self._hosting.queues(self._script.workflow, callee)
        if queue is not None:
            step.options["task_queue"] = queue
        elif home := self._hosting.home(self._script.workflow):
            queue = spelled(home.task_queue)
        if type(queue) is Term and served and _is_unserved(current(queue), *served):
            # A queue that the run learns is given the name of one that is polled.
            self._constraints.require(computed(ops.equal, queue, spelled(served[0])))
        if elsewhere := computed(_is_unserved, queue or "", *served):
            step.options["elsewhere"] = elsewhere

    def complete(self, source: Source) -> None:
        assert source.call is not None
        result = source.call.callee.result
        step = ScriptStep("complete", subject=source.step)
        if result.kind != "null":
            source.value = self._samples.new(source.label, result)
            source.value.nullable &= not source.call.callee.result_is_checked
            step.values = [source.value]
        self._end(source, step)

    def fail(self, source: Source, *, is_caught: bool) -> None:
        assert source.call is not None
        callee = source.call.callee
        described: list[Value] = [f"{callee.name}Failed"]
        if is_caught:
            described = [self._open_text(text) for text in (*described, "out of order")]
        kind, message = described[0], next(iter(described[1:]), None)
        source.failure = Failure(kind, message, by_design=True)
        step = ScriptStep("fail", values=described, subject=source.step)
        policy: Any = source.call.options.get("retry_policy")
        policy = policy or callee.options.get("retry_policy")
        limit = policy.get("maximum_attempts", 0) if policy else 0
        if callee.kind == "activity" and 0 < limit <= MOST_ATTEMPTS:
            final = policy.get("non_retryable_error_types", ())
            step.options["attempts"] = Term(_attempts, kind, limit, *final)
            source.is_retryable = current(kind) not in final
        self._end(source, step)

    def _open_text(self, text: str) -> Unknown:
        leaf = self._samples.new("problem", STRING)
        leaf.value = leaf.value if leaf.fixed else text
        self._constraints.keep(leaf, True)
        return leaf

    def _end(self, source: Source, step: ScriptStep) -> None:
        self._script.act(step)
        source.done = True
        self.calls.pop(source.serial, None)
        self.timers.pop(source.serial, None)

    # Timers

    def start_timer(self, duration: Value, origin: ir.Origin) -> Source | None:
        """None for one so short that the server fires it by itself."""
        if not self._constraints.require(computed(_BEFORE, INSTANT, duration)):
            return None
        if not self._constraints.require(computed(_BEFORE, duration, _LONGEST_TIMER)):
            raise Abandoned(f"the timer on line {origin.at.line} runs for decades")
        source = self._source(ScriptStep("timer", values=[duration]), self.timers)
        source.due = computed(ops.add, self._script.now, duration)
        self._started_at[source] = self._script.actions
        return source

    def withdraw(self, source: Source) -> None:
        """The run cancels a timer or a call. A timer that nothing saw is left out."""
        self.calls.pop(source.serial, None)
        if self.timers.pop(source.serial, None) and source.step:
            source.step.dropped = self._started_at[source] == self._script.actions

    def fire_first(self, wanted: Source) -> None:
        """Fires `wanted` if inputs can make it the next one due, else the one that is."""
        first = wanted
        for other in list(self.timers.values()):
            if other is not first and not self._constraints.require(
                self._precedes(first, other)
            ):
                first = other
        self._script.now = first.due
        self._end(first, ScriptStep("fire", subject=first.step))

    @staticmethod
    def _precedes(one: Source, other: Source) -> Value:
        return computed(
            _NOT_AFTER if one.serial < other.serial else _BEFORE, one.due, other.due
        )
