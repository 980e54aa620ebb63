"""Runs a test's own functions in place of activities and workflows."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from temporalio import activity, workflow
from temporalio.worker import (
    ActivityInboundInterceptor,
    ExecuteActivityInput,
    ExecuteWorkflowInput,
    Interceptor,
    WorkflowInboundInterceptor,
    WorkflowInterceptorClassInput,
)


def full_name(function: Callable[..., Any]) -> str:
    """The same for a method, that method bound, and the sandbox's copy of it."""
    named = function if inspect.isroutine(function) else type(function)
    return f"{named.__module__}.{named.__qualname__}"


class Replacements(Interceptor):
    """It comes last, so that the project's own interceptors see replaced calls too."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.functions: dict[str, Callable[..., Any]] = {}
        """By the `full_name` of what each replaces, or by its name in the design."""
        self.failed_assertion: asyncio.Future[AssertionError] = loop.create_future()
        self.last_failure = ""
        self._loop = loop

    def intercept_activity(
        self, next: ActivityInboundInterceptor
    ) -> ActivityInboundInterceptor:
        return _ReplacingActivity(next, self)

    def workflow_interceptor_class(
        self, input: WorkflowInterceptorClassInput
    ) -> type[WorkflowInboundInterceptor]:
        replacements = self

        class ReplacingWorkflow(WorkflowInboundInterceptor):
            async def execute_workflow(self, input: ExecuteWorkflowInput) -> Any:
                name = workflow.info().workflow_type
                if stand_in := replacements.of(input.run_fn, name):
                    return await replacements.call(stand_in, *input.args)
                return await super().execute_workflow(input)

        return ReplacingWorkflow

    def of(self, original: Callable[..., Any], name: str) -> Callable[..., Any] | None:
        return self.functions.get(full_name(original), self.functions.get(name))

    async def call(self, stand_in: Callable[..., Any], *arguments: Any) -> Any:
        try:
            result = stand_in(*arguments)
            return await result if inspect.isawaitable(result) else result
        except AssertionError as error:
            # Temporal would retry it, and the design might catch it.
            self._loop.call_soon_threadsafe(self._note, error)
            raise

    def _note(self, error: AssertionError) -> None:
        if not self.failed_assertion.done():
            self.failed_assertion.set_result(error)


class _ReplacingActivity(ActivityInboundInterceptor):
    def __init__(
        self, next: ActivityInboundInterceptor, replacements: Replacements
    ) -> None:
        super().__init__(next)
        self._replacements = replacements

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        call = activity.info()
        try:
            if stand_in := self._replacements.of(input.fn, call.activity_type):
                return await self._replacements.call(stand_in, *input.args)
            return await super().execute_activity(input)
        except Exception as error:
            self._replacements.last_failure = (
                f"Attempt {call.attempt} of activity {call.activity_type} "
                f"raised {type(error).__name__}."
            )
            raise
