"""Sits between a workflow and its worker: notes each command, and owns the clock.

Commands are changed only in ways that replay ignores, or that `histories.restored`
undoes. A timer is really started, but a year too long; the test fires it with a
signal, which the workflow receives as that timer. So no scenario waits for real time
or races it, and none depends on a server that can skip it.

Local activities are the exception: see `wrapping`.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, timedelta
from typing import Any

from temporalio.api.enums.v1 import WorkflowIdReusePolicy
from temporalio.api.failure.v1 import Failure
from temporalio.common import RetryPolicy
from temporalio.worker import (
    UnsandboxedWorkflowRunner,
    WorkflowInstance,
    WorkflowInstanceDetails,
)

from . import stand_ins
from .conventions import INSTANT, MOST_ATTEMPTS, START
from .inspecting import Inspector, broken
from .journal import Journal, Key, Report, Request
from .project import Project
from .sdk_internals import (
    NexusOperationCancellationType,
    ParentClosePolicy,
    WorkflowActivation,
    WorkflowActivationCompletion,
    WorkflowActivationJob,
    commands,
    upserted_attributes,
)
from .values import decoded
from .wrapping import LOCAL, Activate, Wrapper, with_answers, without_local_activities

FIRE = "scenario-fire-timer"
POSTPONEMENT = timedelta(days=365)
TOKEN = "scenario"
"""The memo key that marks the run under test."""
ORIGINAL = "original-"
"""The prefix of the Nexus headers that keep a redirected call's names."""

_TIMEOUTS = {
    "activity": [
        "schedule_to_close",
        "schedule_to_start",
        "start_to_close",
        "heartbeat",
    ],
    "child": ["workflow_execution", "workflow_run", "workflow_task"],
    "operation": ["schedule_to_close", "schedule_to_start", "start_to_close"],
}
_RESOLUTIONS = {
    "fire_timer": "timer",
    "resolve_activity": "activity",
    "resolve_child_workflow_execution_start": "start of child",
    "resolve_child_workflow_execution": "child",
    "resolve_nexus_operation_start": "start of operation",
    "resolve_nexus_operation": "operation",
    "resolve_signal_external_workflow": "signal",
}
_CANCELLATIONS = {
    "request_cancel_activity": ("activity", "seq"),
    "cancel_child_workflow_execution": ("child", "child_workflow_seq"),
    "request_cancel_nexus_operation": ("operation", "seq"),
}
_REFUSALS = {
    "update_response": "rejected",
    "respond_to_query": "failed",
    "fail_workflow_execution": "failure",
}
_ENDINGS = {
    f"{how}_workflow_execution"
    for how in ("complete", "fail", "cancel", "continue_as_new")
}


class Watched(Wrapper):
    """Runs the workflow under test for real, and any other as a stand-in."""

    def __init__(self, project: Project, journals: dict[str, Journal], endpoint: str):
        super().__init__()
        self._project, self._journals, self._endpoint = project, journals, endpoint

    def prepare_workflow(self, defn: Any) -> None:
        if defn.cls is not stand_ins.AnyWorkflow:
            self.sandbox.prepare_workflow(defn)

    def create_instance(self, det: WorkflowInstanceDetails) -> WorkflowInstance:
        info = det.info
        token = decoded(info.raw_memo[TOKEN]) if TOKEN in info.raw_memo else None
        journal = None if info.continued_run_id else self._journals.get(token or "")
        if journal is None:
            idle = UnsandboxedWorkflowRunner().create_instance(det)
            return self.rewired(idle, stand_ins.obey)
        journal.run_id = info.run_id
        invariants = self._project.invariants.get(det.defn.cls)
        # The test plays local activities too, so the worker need not have them.
        lenient = {
            name: (lambda _: None) if "local_activity" in name else function
            for name, function in det.extern_functions.items()
        }
        det = replace(det, extern_functions=lenient)
        inspector = Inspector(det)
        instance = self.sandbox.create_instance(
            inspector.details if invariants or journal.is_inspected else det
        )
        answered = with_answers(instance.activate, journal.stubs)

        def breaches(last: WorkflowActivation) -> list[str]:
            if journal.is_inspected and journal.instance is None:
                journal.instance = inspector.look(answered, last, lambda same: same)
            if not invariants:
                return []
            return inspector.look(answered, last, lambda e: broken(e, invariants)) or []

        watcher = _Watcher(
            without_local_activities(answered, info.task_queue),
            breaches,
            journal,
            lambda *route: self._project.serving(info.namespace, *route),
            info.task_queue,
            self._endpoint,
        )
        return self.rewired(instance, watcher.activate)


class _Watcher:
    """For one instance. Its methods run on a workflow thread."""

    def __init__(
        self,
        inner: Activate,
        breaches: Callable[[WorkflowActivation], list[str]],
        journal: Journal,
        serving: Callable[..., Any],
        queue: str,
        endpoint: str,
    ) -> None:
        self._inner, self._journal, self._serving = inner, journal, serving
        self._queue, self._endpoint = queue, endpoint
        self._breaches = breaches
        self._loop = asyncio.get_running_loop()
        self._now = START
        self._due: dict[int, Any] = {}
        self._signals = 0
        self._upserts = 0
        self._configuring: set[Key] = set()
        self._awaited_to_the_end: set[int] = set()

    def activate(self, activation: WorkflowActivation) -> WorkflowActivationCompletion:
        if any(job.HasField("remove_from_cache") for job in activation.jobs):
            return self._inner(activation)
        report = Report()
        for job in activation.jobs:
            self._receive(job, report)
        if not activation.is_replaying:
            self._now = max(self._now, self._journal.earliest)
        activation.timestamp.FromDatetime(self._now.astimezone(UTC))
        activation.continue_as_new_suggested = False
        done = self._inner(activation)
        # A starved machine can trip the deadlock detector; the task is then retried.
        if done.HasField("failed") and "TMPRL1101" not in done.failed.failure.message:
            failure = done.failed.failure
            report.problem = (
                f"the workflow task failed: {_text(failure)}\n{failure.stack_trace}"
            )
        for command in done.successful.commands:
            self._send(command, report)
        # State may have no value until the configuration has come.
        self._configuring -= set(report.delivered)
        if not (self._configuring or done.HasField("failed")):
            for text in self._breaches(activation)[:1]:
                report.problem = f"an invariant is broken: {text}"
        self._loop.call_soon_threadsafe(self._journal.note, report)
        return done

    def _receive(self, job: WorkflowActivationJob, report: Report) -> None:
        if job.signal_workflow.signal_name == FIRE:
            seq = decoded(job.signal_workflow.input[0])
            job.fire_timer.seq = seq
            self._now = max(self._now, self._due[seq])
        kind = job.WhichOneof("variant") or ""
        if kind in _RESOLUTIONS:
            event = getattr(job, kind)
            key: Key = (_RESOLUTIONS[kind], event.seq)
            report.delivered.append(key)
            if kind == "resolve_nexus_operation_start" and event.HasField("failed"):
                report.delivered.append(("operation", event.seq))
            if key[0] == "start of child" and event.HasField("cancelled"):
                report.delivered.append(("child", event.seq))
            if kind == "resolve_activity" and event.result.HasField("failed"):
                report.failures[key] = _text(event.result.failed.failure)
        elif kind == "signal_workflow":
            self._signals += 1
            report.delivered.append(("incoming signal", self._signals))
        elif kind == "do_update":
            report.delivered.append(("update", job.do_update.id))
        elif kind in ("initialize_workflow", "cancel_workflow"):
            report.delivered.append((kind.replace("_", " "), 1))

    def _send(self, command: commands.WorkflowCommand, report: Report) -> None:
        kind = command.WhichOneof("variant") or ""
        body = getattr(command, kind)
        if (part := _REFUSALS.get(kind)) and body.HasField(part):
            report.refusals.append(getattr(body, part))
        if kind in _CANCELLATIONS:
            cancelled, number = _CANCELLATIONS[kind]
            report.asked_to_cancel.append((cancelled, getattr(body, number)))
        if kind == "start_timer":
            self._start_timer(body, report)
        elif kind == "cancel_timer":
            report.cancelled.append(("timer", body.seq))
        elif kind == "schedule_activity":
            report.requests.append(self._activity(body))
        elif kind == "schedule_local_activity":
            self._configuring.add(("activity", body.seq))
            report.owed.append(("activity", body.seq))
        elif kind == "upsert_workflow_search_attributes":
            self._upsert("search attributes", upserted_attributes(body), report)
        elif kind == "modify_workflow_properties":
            self._upsert("memo", body.upserted_memo.fields, report)
        elif kind == "start_child_workflow_execution":
            report.requests.append(self._child(body))
            report.owed.append(("start of child", body.seq))
        elif kind == "schedule_nexus_operation":
            report.requests.append(self._operation(body))
            if stand_ins.ID_HEADER not in body.nexus_header:
                report.owed.append(("start of operation", body.seq))
        elif kind == "signal_external_workflow_execution":
            report.requests.append(self._signal(body))
            report.owed.append(("signal", body.seq))
        elif kind == "update_response" and body.HasField("accepted"):
            report.accepted.append(body.protocol_instance_id)
        elif kind == "update_response":
            report.delivered.append(("reply", body.protocol_instance_id))
        elif kind == "request_cancel_nexus_operation":
            report.cancelled.append(("operation", body.seq))
        elif kind == "request_cancel_activity" and body.seq in self._awaited_to_the_end:
            report.cancelled.append(("activity", body.seq))
        elif kind in _CANCELLATIONS:
            report.owed.append(report.asked_to_cancel[-1])
        elif kind in _ENDINGS and not report.ending:
            report.ending = type(command)()
            report.ending.CopyFrom(command)

    def _upsert(self, kind: str, payloads: Any, report: Report) -> None:
        entries = {name: decoded(payloads[name]) for name in payloads}
        self._upserts += 1
        report.requests.append(Request(kind, self._upserts, "", [entries]))

    def _start_timer(self, timer: commands.StartTimer, report: Report) -> None:
        duration = timer.start_to_fire_timeout.ToTimedelta()
        if duration <= INSTANT:
            report.owed.append(("timer", timer.seq))
            return
        due = self._due[timer.seq] = self._now + duration
        report.requests.append(Request("timer", timer.seq, "", [duration], due=due))
        timer.start_to_fire_timeout.FromTimedelta(duration + POSTPONEMENT)

    def _call(self, kind: str, command: Any, name: str, payloads: Any) -> Request:
        """Notes a call's timeouts and lifts them, since a test may hold it for long."""
        request = Request(kind, command.seq, name, [decoded(p) for p in payloads])
        for timeout in (f"{stem}_timeout" for stem in _TIMEOUTS[kind]):
            if hasattr(command, timeout) and command.HasField(timeout):
                request.options[timeout] = getattr(command, timeout).ToTimedelta()
                command.ClearField(timeout)
        if kind != "operation":
            if command.HasField("retry_policy"):
                policy = RetryPolicy.from_proto(command.retry_policy)
                request.options["retry_policy"] = policy
            queue = request.options["task_queue"] = command.task_queue or self._queue
            request.host = self._serving(queue, kind, name)
            if request.host is None:
                command.task_queue = stand_ins.QUEUE
        return request

    def _activity(self, command: commands.ScheduleActivity) -> Request:
        request = self._call(
            "activity", command, command.activity_type, command.arguments
        )
        request.stand_in = command.activity_id
        if command.activity_id.startswith(LOCAL):
            request.options["local"] = True
        if (
            command.cancellation_type
            == commands.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
        ):
            self._awaited_to_the_end.add(command.seq)
        command.start_to_close_timeout.FromTimedelta(POSTPONEMENT)
        policy = command.retry_policy
        policy.initial_interval.FromTimedelta(INSTANT)
        policy.maximum_interval.FromTimedelta(INSTANT)
        policy.backoff_coefficient = 1
        policy.maximum_attempts = policy.maximum_attempts or MOST_ATTEMPTS
        return request

    def _child(self, command: commands.StartChildWorkflowExecution) -> Request:
        request = self._call("child", command, command.workflow_type, command.input)
        request.stand_in = request.options["id"] = command.workflow_id
        policy = ParentClosePolicy.Name(command.parent_close_policy)
        request.close_policy = policy.removeprefix("PARENT_CLOSE_POLICY_")
        # Earlier tests on the same server have used the ID.
        command.workflow_id_reuse_policy = (
            WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
        )
        command.ClearField("retry_policy")
        return request

    def _operation(self, command: commands.ScheduleNexusOperation) -> Request:
        name = f"{command.service}.{command.operation}"
        request = self._call("operation", command, name, [command.input])
        request.options["endpoint"] = command.endpoint
        if command.cancellation_type != NexusOperationCancellationType.ABANDON:
            request.stand_in = f"{self._journal.token} {command.seq}"
            command.nexus_header[stand_ins.ID_HEADER] = request.stand_in
        redirected = {
            "endpoint": self._endpoint,
            "service": "StandIn",
            "operation": "call",
        }
        for part, replacement in redirected.items():
            command.nexus_header[ORIGINAL + part] = (
                getattr(command, part).encode().hex()
            )
            setattr(command, part, replacement)
        return request

    def _signal(self, command: commands.SignalExternalWorkflowExecution) -> Request:
        arguments = [decoded(payload) for payload in command.args]
        request = Request("signal", command.seq, command.signal_name, arguments)
        request.options["to"] = command.child_workflow_id
        if command.HasField("workflow_execution"):
            target = command.workflow_execution
            request.options["to"] = target.workflow_id
            if target.run_id:
                request.options["run_id"] = target.run_id
            target.workflow_id, target.run_id = stand_ins.OUTSIDER, ""
        return request


def _text(failure: Failure) -> str:
    kind = failure.application_failure_info.type
    text = f"{kind}: {failure.message}" if kind else failure.message
    return f"{text}: {_text(failure.cause)}" if failure.HasField("cause") else text
