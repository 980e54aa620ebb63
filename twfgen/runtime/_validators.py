"""Update validators, which the user writes and the worker attaches."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, ParamSpec

from temporalio.worker import (
    Interceptor,
    WorkflowInboundInterceptor,
    WorkflowInterceptorClassInput,
    WorkflowOutboundInterceptor,
)

P = ParamSpec("P")


class Validator(NamedTuple):
    module: str
    method: str
    check: Callable[..., None]


def validator(update: Callable[P, Any], check: Callable[P, None]) -> Validator:
    """`check` gets the workflow and the update's arguments, and raises to reject."""
    if not hasattr(update, "validator"):
        raise TypeError(f"{update.__qualname__} is not an update.")
    return Validator(update.__module__, update.__qualname__, check)


class Validating(Interceptor):
    """The sandbox imports a workflow's class anew for each run, so a validator has to
    be attached to that copy, before the run takes its first update."""

    def __init__(self, validators: Sequence[Validator]) -> None:
        class Attaching(WorkflowInboundInterceptor):
            def init(self, outbound: WorkflowOutboundInterceptor) -> None:
                for module, method, check in validators:
                    if module in sys.modules:
                        # Outside a sandbox, an earlier run has attached it already.
                        with contextlib.suppress(RuntimeError):
                            attrgetter(method)(sys.modules[module]).validator(check)
                super().init(outbound)

        self._attaching = Attaching

    def workflow_interceptor_class(
        self, input: WorkflowInterceptorClassInput
    ) -> type[WorkflowInboundInterceptor]:
        return self._attaching
