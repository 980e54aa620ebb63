"""Update validators, which the user writes and the worker attaches."""

import inspect
import sys
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple, ParamSpec
from weakref import WeakKeyDictionary

from temporalio.worker import (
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


_attached: WeakKeyDictionary[Function, list[Function]] = WeakKeyDictionary()


def _attach(workflow: type, method: str, checks: list[Function]) -> None:
    """The SDK takes one validator for an update, so that one runs them all."""
    update = getattr(workflow, method)

    def validate(run: object, *given: Any) -> None:
        if pinned := getattr(run, "_pinned", None):
            # Several versions are live, and the run's state is in an object of its own.
            run, arguments = pinned.for_validator(given)
        else:
            arguments = fitted(update, given)
        for check in _attached[update]:
            _require_nothing(check(run, *arguments))

    if generated := getattr(workflow, validator_name(method), None):
        generated.more = validate
    # Outside a sandbox, an earlier run has attached it already.
    elif update not in _attached:
        update.validator(validate)
    _attached[update] = checks


def _require_nothing(answer: object) -> None:
    """An update is never accepted on an answer that nothing would look at."""
    if answer is False:
        raise ValueError("a validator returned False")
    if inspect.isawaitable(answer) or inspect.isgenerator(answer):
        raise TypeError("a validator must do its work at once, and raise to reject")


class Validating(Interceptor):
    """The sandbox imports a workflow's class anew for each run, so validators have to
    be attached to that copy, before the run takes its first update."""

    def __init__(self, validators: Iterable[Validator]) -> None:
        by_update: dict[tuple[str, str], list[Function]] = {}
        for module, method, check in validators:
            by_update.setdefault((module, method), []).append(check)

        class Attaching(WorkflowInboundInterceptor):
            def init(self, outbound: WorkflowOutboundInterceptor) -> None:
                for (module, method), checks in by_update.items():
                    if module in sys.modules:
                        owner, _, name = method.rpartition(".")
                        _attach(attrgetter(owner)(sys.modules[module]), name, checks)
                super().init(outbound)

        self._attaching = Attaching

    def workflow_interceptor_class(
        self, input: WorkflowInterceptorClassInput
    ) -> type[WorkflowInboundInterceptor]:
        return self._attaching
