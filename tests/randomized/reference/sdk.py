"""Runs a generated workflow in the SDK, with this module in the server's place.

That makes a run cheap and the order of events exact. It needs the SDK's internals, and
no other module of the reference uses them.
"""

import asyncio
import dataclasses
import itertools
import signal
from datetime import timedelta

from temporalio import workflow
from temporalio.api.common.v1 import Payloads
from temporalio.api.enums.v1 import RetryState, TimeoutType
from temporalio.api.failure.v1 import Failure
from temporalio.bridge.proto.child_workflow import ChildWorkflowCancellationType
from temporalio.bridge.proto.workflow_activation import WorkflowActivation
from temporalio.bridge.proto.workflow_commands import ActivityCancellationType
from temporalio.common import TypedSearchAttributes
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import UnsandboxedWorkflowRunner, WorkflowInstanceDetails
from temporalio.worker.workflow_sandbox._runner import _fake_info

from randomized.reference.traces import (
    call_label,
    config_of,
    details_of,
    failure_label,
    history_at,
    message_of,
    timer_label,
    upserted,
    written,
)

_PAYLOADS = pydantic_data_converter.payload_converter
_CANCELLED = {"message": "cancelled", "canceled_failure_info": {}}


@dataclasses.dataclass(eq=False)
class Call:
    name: str
    label: str
    seq: int
    is_child: bool
    gives_up: bool
    waits_when_cancelled: bool
    final_errors: list[str]
    is_local: bool
    is_sent: bool = False
    is_cancelled: bool = False
    is_awaited: bool = True


@dataclasses.dataclass(eq=False)
class Timer:
    label: str
    seq: int
    due: timedelta


class Execution:
    """A workflow's runs. Calls of `slow_to_stop` end only when an event ends them."""

    def __init__(self, workflow_class, slow_to_stop):
        self.definition = workflow._Definition.must_from_class(workflow_class)
        self.slow_to_stop = slow_to_stop
        self.instance = self.next_run = None
        self.calls, self.timers, self.requests = [], [], {}
        self.now, self.runs, self.has_ended = timedelta(), 0, False
        self.steps, self.accepted, self.attributes = 0, set(), {}

    def step(self, events):
        """The facts that the events lead to."""
        self.facts, claimed = [], []
        self.steps += 1
        jobs = [job for event in events for job in self._jobs(event, claimed)]
        while jobs and not self.has_ended:
            jobs = self._activate(jobs)
        if not self.has_ended:
            self.facts += [f"timer {each.label}" for each in self.timers]
            memo = {k: v for k, v in self.memo.items() if not k.startswith("twfgen")}
            for kind, entries in (("attributes", self.attributes), ("memo", memo)):
                self.facts += upserted(kind, {k: _value(v) for k, v in entries.items()})
            for name in self.definition.queries:
                self._activate(
                    [{"query_workflow": {"query_id": name, "query_type": name}}]
                )
        return self.facts

    def close(self):
        if self.instance:
            self.instance.activate(WorkflowActivation(jobs=[{"remove_from_cache": {}}]))

    def _start(self, arguments, memo):
        self.close()
        self.runs += 1
        self.calls, self.timers, self.next_run = [], [], None
        self.has_ended = self.is_suggested = False
        self.memo = memo
        info = dataclasses.replace(
            _fake_info,
            attempt=1,
            workflow_type=self.definition.name,
            run_id=f"run-{self.runs}",
            continued_run_id=f"run-{self.runs - 1}" if self.runs > 1 else None,
            raw_memo=dict(memo),
            search_attributes={},
            typed_search_attributes=TypedSearchAttributes([]),
        )
        self.instance = asyncio.run(_instance(self.definition, info))
        return {"initialize_workflow": {"arguments": arguments}}

    def _jobs(self, event, claimed):
        match event.kind:
            case "start":
                yield self._start(_PAYLOADS.to_payloads(event.value), {})
            case "resume":
                memo = dict(self.next_run.memo) or self.memo
                yield self._start(self.next_run.arguments, memo)
            case "signal":
                given = _PAYLOADS.to_payloads(event.value)
                yield {
                    "signal_workflow": {"signal_name": event.subject, "input": given}
                }
            case "update":
                key = f"update-{len(self.requests)}"
                self.requests[key] = call_label(event.subject, event.value)
                update = {"id": key, "protocol_instance_id": key, "name": event.subject}
                given = _PAYLOADS.to_payloads(event.value)
                yield {"do_update": {**update, "input": given, "run_validator": True}}
            case "cancel":
                yield {"cancel_workflow": {}}
            case "suggest":
                self.is_suggested = True
            case "fire":
                timer = next(t for t in self.timers if t.label == event.subject)
                self.timers.remove(timer)
                self.now = max(self.now, timer.due)
                yield {"fire_timer": {"seq": timer.seq}}
            case _:
                alike = [each for each in self.calls if each.label == event.subject]
                call = next(each for each in alike if each not in claimed)
                claimed.append(call)
                is_retried = event.kind in ("outage", "timeout") and not call.gives_up
                if not is_retried or event.value in call.final_errors:
                    self.calls.remove(call)
                    if call.is_awaited:
                        yield _resolution(call, event.kind, event.value)

    def _activate(self, jobs):
        """Returns the jobs that follow at once, such as the start of a child."""
        length, size = history_at(self.steps)
        activation = WorkflowActivation(
            jobs=jobs,
            history_length=length,
            history_size_bytes=size,
            continue_as_new_suggested=self.is_suggested,
        )
        activation.timestamp.FromSeconds(10**9 + int(self.now.total_seconds()))
        try:
            completion = _within_seconds(self.instance.activate, activation)
        except _Deadlock:
            self.instance = None
            self._end("stuck in a loop")
            return []
        if completion.HasField("failed"):
            failure = completion.failed.failure
            self._end(f"stuck on {failure.message}\n{failure.stack_trace}")
        commands = completion.successful.commands
        jobs = list(itertools.chain.from_iterable(map(self._obey, commands)))
        for call in self.calls:
            if not call.is_sent:
                call.is_sent = True
                self.facts.append(f"call {call.label}{' locally' * call.is_local}")
                if call.is_child:
                    jobs.append(_child_start(call, succeeded={"run_id": "child"}))
        return jobs

    def _obey(self, command):
        kind = command.WhichOneof("variant")
        order = getattr(command, kind)
        match kind:
            case "schedule_local_activity" if order.activity_type == "twfgen-config":
                values = [config_of(e, self.runs) for e in _value(order.arguments[0])]
                result = {"completed": {"result": _PAYLOADS.to_payloads([values])[0]}}
                yield {"resolve_activity": {"seq": order.seq, "result": result}}
            case "schedule_activity" | "schedule_local_activity":
                waits = ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
                self._add_call(kind, order, order.activity_type, order.arguments, waits)
            case "start_child_workflow_execution":
                waits = ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED
                self._add_call(kind, order, order.workflow_type, order.input, waits)
            case "request_cancel_activity" | "request_cancel_local_activity":
                yield from self._cancel(order.seq, is_child=False)
            case "cancel_child_workflow_execution":
                yield from self._cancel(order.child_workflow_seq, is_child=True)
            case "start_timer":
                length = order.start_to_fire_timeout.ToTimedelta()
                self.timers.append(
                    Timer(timer_label(length), order.seq, self.now + length)
                )
            case "cancel_timer":
                self.timers = [each for each in self.timers if each.seq != order.seq]
            case "update_response" if order.HasField("accepted"):
                self.accepted.add(order.protocol_instance_id)
            case "update_response":
                is_done = order.HasField("completed")
                reply = _json(order.completed) if is_done else _failed(order.rejected)
                if order.protocol_instance_id not in self.accepted:
                    reply = f"rejected {reply}"
                request = self.requests[order.protocol_instance_id]
                self.facts.append(f"reply {request} {reply}")
            case "respond_to_query":
                is_done, response = (
                    order.HasField("succeeded"),
                    order.succeeded.response,
                )
                answer = _json(response) if is_done else _failed(order.failed)
                self.facts.append(f"query {order.query_id} {answer}")
            case "complete_workflow_execution":
                self._end(f"complete {_json(order.result)}")
            case "fail_workflow_execution":
                self._end(_failed(order.failure))
            case "cancel_workflow_execution":
                self._end("cancelled")
            case "continue_as_new_workflow_execution":
                self.next_run = None if self.has_ended else order
                given = _PAYLOADS.from_payloads(order.arguments)
                self._end(f"continue_as_new {written(given)}")
            case "modify_workflow_properties":
                self.memo = {**self.memo, **order.upserted_memo.fields}
            case "upsert_workflow_search_attributes":
                given = order.search_attributes
                self.attributes |= getattr(given, "indexed_fields", given)
            case "set_patch_marker":
                pass
            case _:
                raise NotImplementedError(kind)

    def _add_call(self, kind, order, name, payloads, waits):
        is_child, retries = "child" in kind, order.retry_policy
        call = Call(
            name,
            call_label(name, _PAYLOADS.from_payloads(payloads)),
            order.seq,
            is_child,
            gives_up=is_child or retries.maximum_attempts > 0,
            waits_when_cancelled=order.cancellation_type == waits,
            final_errors=list(retries.non_retryable_error_types),
            is_local="local" in kind,
        )
        self.calls.append(call)

    def _cancel(self, seq, is_child):
        for call in [c for c in self.calls if (c.seq, c.is_child) == (seq, is_child)]:
            if call.is_cancelled:
                continue
            call.is_cancelled = True
            runs_on = call.is_sent and call.name in self.slow_to_stop
            if runs_on:
                self.facts.append(f"cancel {call.label}")
            else:
                self.calls.remove(call)
            call.is_awaited = runs_on and call.waits_when_cancelled
            if call.is_child and not call.is_sent:
                yield _child_start(
                    call, cancelled={"failure": _wrapped(call, _CANCELLED)}
                )
            elif not call.is_awaited:
                yield _resolution(call, "stop", None)

    def _end(self, outcome):
        if not self.has_ended:
            self.facts.append(f"end {outcome}")
        self.has_ended = True


class _Deadlock(KeyboardInterrupt):
    """An event loop lets no other kind of exception through."""


def _within_seconds(function, *given):
    """Of CPU time, so a busy machine makes no difference."""

    def interrupt(*_):
        raise _Deadlock

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 3)
    try:
        return function(*given)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


async def _instance(definition, info):
    """The details differ between SDK releases, so each takes those that it knows."""
    details = {
        "payload_converter_class": pydantic_data_converter.payload_converter_class,
        "payload_converter_factory": lambda: _PAYLOADS,
        "failure_converter_class": pydantic_data_converter.failure_converter_class,
        "interceptor_classes": [],
        "defn": definition,
        "info": info,
        "randomness_seed": 1,
        "extern_functions": {"__temporal_assert_local_activity_valid": lambda _: None},
        "disable_eager_activity_execution": False,
        "worker_level_failure_exception_types": [],
        "patch_activation_callback": None,
        "last_completion_result": Payloads(),
        "last_failure": None,
    }
    known = {each.name for each in dataclasses.fields(WorkflowInstanceDetails)}
    details = {name: value for name, value in details.items() if name in known}
    return UnsandboxedWorkflowRunner().create_instance(
        WorkflowInstanceDetails(**details)
    )


def _child_start(call, **status):
    return {"resolve_child_workflow_execution_start": {"seq": call.seq, **status}}


def _resolution(call, kind, value):
    if kind == "finish":
        result = {"completed": {"result": _PAYLOADS.to_payloads([value])[0]}}
    elif kind == "stop":
        result = {"cancelled": {"failure": _wrapped(call, _CANCELLED)}}
    elif kind == "fail":
        failure = _wrapped(
            call, _error(value, non_retryable=True), "NON_RETRYABLE_FAILURE"
        )
        result = {"failed": {"failure": failure}}
    else:
        error = _error(value or "Outage")
        if kind == "timeout":
            timeout = {"timeout_type": TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE}
            error = {
                "message": "timed out",
                "timeout_failure_info": timeout,
                "cause": error,
            }
        is_final = value in call.final_errors
        state = "NON_RETRYABLE_FAILURE" if is_final else "MAXIMUM_ATTEMPTS_REACHED"
        result = {"failed": {"failure": _wrapped(call, error, state)}}
    job = "resolve_child_workflow_execution" if call.is_child else "resolve_activity"
    return {job: {"seq": call.seq, "result": result}}


def _error(type, non_retryable=False):
    """It has a cause of its own, which no design should get to see."""
    info = {"type": type, "non_retryable": non_retryable}
    if details := details_of(type):
        info["details"] = {"payloads": _PAYLOADS.to_payloads([details])}
    return {
        "message": message_of(type),
        "application_failure_info": info,
        "cause": {"message": "deeper", "application_failure_info": {"type": "Deeper"}},
    }


def _wrapped(call, cause, retry_state="UNSPECIFIED"):
    if call.is_local:
        return Failure(**cause)
    info = {"retry_state": RetryState.Value(f"RETRY_STATE_{retry_state}")}
    if call.is_child:
        info["workflow_type"] = {"name": call.name}
        return Failure(cause=cause, child_workflow_execution_failure_info=info)
    info["activity_type"] = {"name": call.name}
    return Failure(cause=cause, activity_failure_info=info)


def _value(payload):
    return _PAYLOADS.from_payloads([payload])[0]


def _json(payload):
    return written(_value(payload))


def _failed(failure):
    kind = failure.WhichOneof("failure_info")
    if kind in ("activity_failure_info", "child_workflow_execution_failure_info"):
        return _failed(failure.cause)
    info = failure.application_failure_info
    type = "TimeoutError" if kind == "timeout_failure_info" else info.type
    details = next(map(_value, info.details.payloads), None)
    return failure_label(type, failure.message, details)
