"""Passes a workflow's activations through a test's stubs, in a run and in a replay.

A local activity would keep its workflow task open, and every other event out, for as long
as the test holds it. So it goes to the server as an ordinary one, and does so again when a
test's history is replayed.
"""

from collections.abc import Callable, Sequence
from typing import Any

from temporalio.worker import (
    WorkflowInstance,
    WorkflowInstanceDetails,
    WorkflowRunner,
)
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from . import stand_ins
from .sdk_internals import (
    WorkflowActivation,
    WorkflowActivationCompletion,
    commands,
)
from .stubs import Asker, Stubs

Activate = Callable[[WorkflowActivation], WorkflowActivationCompletion]

LOCAL = "local-"
"""The prefix of the ID that a local activity is given."""


class Wrapper(WorkflowRunner):
    """The sandbox, for a runner that comes between each instance and its worker."""

    def __init__(self) -> None:
        self.sandbox = SandboxedWorkflowRunner()

    def set_worker_level_failure_exception_types(
        self, types: Sequence[type[BaseException]]
    ) -> None:
        self.sandbox.set_worker_level_failure_exception_types(types)

    @staticmethod
    def rewired(instance: Any, activate: Activate) -> WorkflowInstance:
        instance.activate = activate
        rewired: WorkflowInstance = instance
        return rewired


class Stubbed(Wrapper):
    """Changes nothing but the answers of helpers, and a test's local activities."""

    def __init__(self, stubs: Stubs, *, is_from_a_test: bool) -> None:
        super().__init__()
        self._stubs, self._is_from_a_test = stubs, is_from_a_test

    def prepare_workflow(self, defn: Any) -> None:
        """The one run that follows shows whether the sandbox can import it."""

    def create_instance(self, det: WorkflowInstanceDetails) -> WorkflowInstance:
        instance = self.sandbox.create_instance(det)
        activate = with_answers(instance.activate, self._stubs)
        if self._is_from_a_test:
            activate = without_local_activities(activate, det.info.task_queue)
        return self.rewired(instance, activate)


def without_local_activities(inner: Activate, queue: str) -> Activate:
    """Each gets an ID of its own kind, so that replay still tells it from others."""

    def activate(activation: WorkflowActivation) -> WorkflowActivationCompletion:
        done = inner(activation)
        for command in done.successful.commands:
            if command.HasField("request_cancel_local_activity"):
                seq = command.request_cancel_local_activity.seq
                command.request_cancel_activity.seq = seq
            local = command.schedule_local_activity
            if local.activity_type not in ("", stand_ins.CONFIGURATION):
                shared = commands.ScheduleActivity.DESCRIPTOR.fields_by_name
                fields = {f.name: v for f, v in local.ListFields() if f.name in shared}
                fields |= {"activity_id": f"{LOCAL}{local.seq}", "task_queue": queue}
                command.schedule_activity.CopyFrom(commands.ScheduleActivity(**fields))
        return done

    return activate


def with_answers(inner: Activate, stubs: Stubs) -> Activate:
    asker = Asker()

    def activate(activation: WorkflowActivation) -> WorkflowActivationCompletion:
        asker.history_length = activation.history_length
        with stubs.answering(asker):
            return inner(activation)

    return activate
