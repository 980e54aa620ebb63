"""The calls and timers that a run asks for, and how a scenario ends them."""

from datetime import timedelta
from functools import cache
from typing import Any, Literal, NamedTuple

from twfgen import ir
from twfgen.language.types import PROBLEM, STRING
from twfgen.runtime.testing import conventions
from twfgen.runtime.testing.conventions import parameters_of, spelled
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.script import Script, ScriptStep
from twfgen.scenarios.interpreter.solving import keep, require
from twfgen.scenarios.interpreter.tasks import Failure, Source
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    Record,
    Term,
    Value,
    binary,
    computed,
    current,
)

_LONGEST_TIMER = timedelta(days=365 * 50)


class Hosting:
    """Where the harness will find each workflow and activity."""

    def __init__(self, system: ir.System) -> None:
        self._hosts: dict[ir.Signature, list[ir.WorkerDef]] = {}
        self._namespaces = {
            each: spelled(each.namespace or "default") for each in system.workers
        }
        self._queues = {each: spelled(each.task_queue) for each in system.workers}
        self.is_unserved = cache(_is_unserved)
        for worker in system.workers:
            hosted = (*worker.workflows, *worker.activities)
            for definition in hosted if worker.is_in_python else ():
                if not definition.is_external:
                    self._hosts.setdefault(definition, []).append(worker)

    def home(self, workflow: ir.Signature) -> ir.WorkerDef | None:
        hosts = self._hosts.get(workflow)
        return hosts[0] if hosts else None

    def own_queue(self, workflow: ir.Signature) -> str | None:
        """Where its calls go if they name no queue."""
        return self._queues[home] if (home := self.home(workflow)) else None

    def queues(self, caller: ir.Signature, callee: ir.Signature) -> list[str]:
        """Where Python workers in the caller's namespace offer the callee."""
        home, namespaces = self.home(caller), self._namespaces
        return [
            host.task_queue
            for host in self._hosts.get(callee, ())
            if home and namespaces[host] == namespaces[home]
        ]


def _is_unserved(queue: str, *templates: str) -> bool:
    return all(parameters_of(queue, template) is None for template in templates)


def _attempts(kind: str, limit: int, *final_kinds: str) -> int:
    """How often the scenario fails a call, for its policy to end it. With 0, it fails
    it for good instead."""
    if kind in final_kinds:
        return 1
    return limit if limit <= conventions.MOST_ATTEMPTS else 0


def _to_check(kind: str, policy: dict[str, Any]) -> dict[str, Any] | None:
    """Failing a call cannot show its policy's intervals, or that it has no limit. So
    the policy is compared too, in the scenarios whose failure it would retry."""
    return None if kind in policy.get("non_retryable_error_types", ()) else policy


def _task_queue(options: ir.Options, frame: CallFrame) -> Value:
    queue = options.get("task_queue")
    return frame.value(queue) if isinstance(queue, ir.Format) else queue


def as_one_input(operation: ir.Signature, arguments: list[Value]) -> list[Value]:
    if len(arguments) < 2:
        return arguments
    names = [parameter.name for parameter in operation.parameters]
    return [Record("", dict(zip(names, arguments, strict=True)))]


class PreparedCall(NamedTuple):
    """A call with its operands evaluated. `task_queue` is the call's own."""

    invocation: ir.Invocation
    endpoint: Value
    arguments: list[Value]
    task_queue: Value


def prepared(made: ir.Invocation, frame: CallFrame) -> PreparedCall:
    endpoint = made.endpoint and frame.value(made.endpoint)
    arguments = frame.values(made.arguments)
    return PreparedCall(made, endpoint, arguments, _task_queue(made.options, frame))


class Requests:
    def __init__(self, hosting: Hosting, state: CallFrame, script: Script) -> None:
        self._hosting, self._state, self._script = hosting, state, script
        self.pending: dict[int, Source] = {}
        """Those that have not ended, by serial number."""

    def _start(self, source: Source, step: ScriptStep) -> Source:
        source.serial, source.step = len(self._script.steps), self._script.add(step)
        self.pending[source.serial] = source
        return source

    def end(self, source: Source, step: ScriptStep) -> None:
        step.subject, source.done = source.step, True
        self._script.act(step)
        del self.pending[source.serial]

    def withdraw(self, source: Source) -> None:
        """The run cancels a timer or a call. A timer that nothing saw is left out."""
        if source.step and self.pending.pop(source.serial, None):
            source.step.dropped = source.started_by is self._script.action

    def cancel(self, source: Source) -> bool:
        """The design cancels a promise. Gives whether that had yet to end."""
        if source.serial not in self.pending or not source.step:
            return False
        self.withdraw(source)
        if source.call:
            self._script.add(ScriptStep("withdrawn", subject=source.step))
        return True

    # Calls

    def start_call(self, call: PreparedCall) -> Source:
        callee, arguments = call.invocation.callee, call.arguments
        if callee.kind == "operation":
            name = f"{callee.owner}.{callee.name}"
            step = ScriptStep("operation", name, as_one_input(callee, arguments))
            step.options["endpoint"] = call.endpoint
        else:
            kind: Literal["child", "activity"]
            kind = "child" if callee.kind == "workflow" else "activity"
            step, queue = ScriptStep(kind, callee.name, arguments), call.task_queue
            if callee.id_scheme or "task_queue" in callee.options:
                frame = self._state.call(callee, arguments)
                if scheme := callee.id_scheme:
                    step.options["id"] = self._unused(frame.value(scheme), callee)
                queue = _task_queue(callee.options, frame) if queue is None else queue
            self._route(step, callee, queue)
        if call.invocation.is_local:
            step.options["local"] = True
        for key, option in call.invocation.options.items():
            if key.endswith("_timeout") and option:
                step.options[key] = option
        return self._start(Source("call", call=call.invocation), step)

    def _unused(self, id: Value, child: ir.Signature) -> Value:
        for running in self.pending.values():
            taken = running.step and running.step.options.get("id")
            if taken and not require(binary(id, "==", taken), False):
                raise Abandoned(
                    f"it starts {child.name} with the ID of a running child"
                )
        return id

    def _route(self, step: ScriptStep, callee: ir.Signature, queue: Value) -> None:
        caller, is_unserved = self._state.routine, self._hosting.is_unserved
        served = self._hosting.queues(caller, callee)
        if queue is None:
            queue = self._hosting.own_queue(caller)
        else:
            step.options["task_queue"] = queue
        if type(queue) is Term and served and is_unserved(current(queue), *served):
            # A queue that the run learns is given the name of one that is polled.
            require(binary(queue, "==", spelled(served[0])))
        if caller.kind == "operation":
            return
        if elsewhere := computed(is_unserved, queue or "", *served):
            step.options["elsewhere"] = elsewhere

    def complete(self, source: Source, callee: ir.Signature) -> None:
        if callee.result.kind != "null":
            source.value = self._script.samples.new(source.label, callee.result)
            source.value.nullable &= not callee.result_is_checked
        self.end(
            source,
            ScriptStep("complete", values=[source.value] if source.value else []),
        )

    def fail(self, source: Source, call: ir.Invocation, is_caught: bool) -> None:
        kind, message = f"{call.callee.name}Failed", None
        if is_caught:
            kind, message = self._open_text(kind), self._open_text("out of order")
        source.failure = Failure(type=kind, message=message)
        step = ScriptStep("fail", values=list(source.failure.parts.values()))
        if is_caught:
            problem = self._script.samples.new("failure", PROBLEM)
            source.failure.problem = problem
            step.options["details"] = Term(dict.get, problem, "details")
        policy: Any = call.options.get("retry_policy")
        policy = policy or call.callee.options.get("retry_policy") or {}
        if policy and source.step and call.callee.kind != "operation":
            source.step.options["retry_policy"] = Term(_to_check, kind, dict(policy))
        limit = policy.get("maximum_attempts", 0)
        if call.callee.kind == "activity":
            final = policy.get("non_retryable_error_types", ())
            attempts = step.options["attempts"] = Term(_attempts, kind, limit, *final)
            source.is_retryable = current(attempts) and current(kind) not in final
        self.end(source, step)

    def _open_text(self, sample: str) -> Value:
        text = self._script.samples.new("problem", STRING)
        text.suggest(sample)
        keep(text, True)
        return text

    # Timers

    def start_timer(self, duration: Value, origin: ir.Origin) -> Source | None:
        """None for one so short that the server fires it by itself."""
        if not require(binary(conventions.INSTANT, "<", duration)):
            return None
        if not require(binary(duration, "<", _LONGEST_TIMER)):
            raise Abandoned(f"the timer on line {origin.at.line} runs for decades")
        due = binary(self._script.now, "+", duration)
        source = Source("timer", due=due, started_by=self._script.action)
        return self._start(source, ScriptStep("timer", values=[duration]))

    def fire(self, first: Source) -> None:
        """Fires this timer if inputs can make it the next one due, else the one that is."""
        for other in self.pending.values():
            if other.kind == "timer" and other is not first:
                precedes = "<=" if first.serial < other.serial else "<"
                if not require(binary(first.due, precedes, other.due)):
                    first = other
        self._script.now = first.due
        self.end(first, ScriptStep("fire"))
