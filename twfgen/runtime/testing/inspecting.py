"""Looks at the state of a workflow under test, between two of its activations."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from temporalio import workflow
from temporalio.exceptions import ApplicationError
from temporalio.worker import (
    ExecuteWorkflowInput,
    WorkflowInboundInterceptor,
    WorkflowInstanceDetails,
)

from .sdk_internals import WorkflowActivation

Invariants = Mapping[str, Callable[[Any], object]]
"""By its text in the design, the test of each. It takes the workflow's instance."""

_QUERY = "scenario-inspect"


class Inspector:
    """Asks by a query that no server sees, so `now()` works and nothing is recorded.

    The instance has to be created from `details`.
    """

    def __init__(self, details: WorkflowInstanceDetails) -> None:
        waiting: list[Callable[[Any], None]] = []

        class Answering(WorkflowInboundInterceptor):
            async def execute_workflow(self, input: ExecuteWorkflowInput) -> Any:
                workflow.set_query_handler(_QUERY, lambda: waiting.pop()(_own_object()))
                return await super().execute_workflow(input)

        self._waiting = waiting
        self.details = replace(
            details, interceptor_classes=[Answering, *details.interceptor_classes]
        )

    def look(
        self,
        activate: Callable[[WorkflowActivation], object],
        last: WorkflowActivation,
        function: Callable[[Any], Any],
    ) -> Any:
        """What the function makes of the instance, or None if there is none."""
        found: list[Any] = []
        self._waiting[:] = [lambda instance: found.append(function(instance))]
        asking = WorkflowActivation()
        asking.CopyFrom(last)
        del asking.jobs[:]
        query = asking.jobs.add().query_workflow
        query.query_id = query.query_type = _QUERY
        activate(asking)
        return next(iter(found), None)


def _own_object() -> object:
    """Once a workflow has several versions, the instance only passes the run on to one."""
    instance = workflow.instance()
    return getattr(getattr(instance, "_pinned", None), "_object", instance)


def broken(instance: object, invariants: Invariants) -> list[str]:
    """The texts of those that are false. One that meets a null says nothing yet."""
    texts = []
    for text, holds in invariants.items():
        try:
            if not holds(instance):
                texts.append(text)
        except ApplicationError:
            continue
        except Exception as error:
            texts.append(f"{text} (it raised {error!r})")
    return texts
