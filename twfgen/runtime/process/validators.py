"""Update validators, which the user writes and the worker attaches."""

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from operator import attrgetter
from typing import Any, NamedTuple, ParamSpec
from weakref import WeakSet

from temporalio.worker import (
    HandleUpdateInput,
    Interceptor,
    WorkflowInboundInterceptor,
    WorkflowInterceptorClassInput,
    WorkflowOutboundInterceptor,
)

from ..workflow.messages import fitted, validator_name
from .implementations import CannotStart, Function, why_it_would_not_run

P = ParamSpec("P")


class Validator(NamedTuple):
    module: str
    method: str
    check: Callable[..., object]


def validator(update: Callable[P, Any], check: Callable[P, None]) -> Validator:
    """`check` gets the workflow and the update's arguments, and raises to reject."""
    if not hasattr(update, "validator"):
        raise CannotStart(f"{update.__qualname__} is not an update.")
    if fault := why_it_would_not_run(check):
        raise CannotStart(f"A validator of {update.__qualname__} {fault}.")
    return Validator(update.__module__, update.__qualname__, check)


_attached: WeakSet[Function] = WeakSet()
_in_force: ContextVar[Sequence[Validator]] = ContextVar("validators", default=())
"""Those of the worker that has the update, since workers can share a class."""


def _attach(workflow: type, method: str) -> None:
    """The SDK takes one validator for an update, so that one runs them all."""
    update = getattr(workflow, method)
    if update in _attached:
        return
    _attached.add(update)
    own = update.__module__, update.__qualname__

    def validate(run: object, *given: Any) -> None:
        if pinned := getattr(run, "_pinned", None):
            # Several versions are live, and the run's state is in an object of its own.
            run, arguments = pinned.for_validator(given)
        else:
            arguments = fitted(update, given)
        for each in _in_force.get():
            if (each.module, each.method) == own:
                _require_nothing(each.check(run, *arguments))

    if generated := getattr(workflow, validator_name(method), None):
        generated.more = validate
    else:
        update.validator(validate)


def _require_nothing(answer: object) -> None:
    """An update is never accepted on an answer that nothing would look at."""
    if answer is False:
        raise ValueError("a validator returned False")
    if inspect.isawaitable(answer) or inspect.isgenerator(answer):
        raise TypeError("a validator must do its work at once, and raise to reject")


class Validating(Interceptor):
    """The sandbox may import a workflow's class anew for each run, so validators have to
    be attached to that copy, before the run takes its first update."""

    def __init__(self, validators: Iterable[Validator]) -> None:
        listed = list(validators)

        class Attaching(WorkflowInboundInterceptor):
            def init(self, outbound: WorkflowOutboundInterceptor) -> None:
                for each in listed:
                    if module := sys.modules.get(each.module):
                        owner, _, name = each.method.rpartition(".")
                        _attach(attrgetter(owner)(module), name)
                super().init(outbound)

            def handle_update_validator(self, input: HandleUpdateInput) -> None:
                token = _in_force.set([*_in_force.get(), *listed])
                try:
                    super().handle_update_validator(input)
                finally:
                    _in_force.reset(token)

        self._attaching = Attaching

    def workflow_interceptor_class(
        self, input: WorkflowInterceptorClassInput
    ) -> type[WorkflowInboundInterceptor]:
        return self._attaching
