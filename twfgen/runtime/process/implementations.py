"""The user's functions: finding the activities, and calling them as they were typed."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from temporalio import activity
from temporalio.worker import (
    ActivityInboundInterceptor,
    ExecuteActivityInput,
    Interceptor,
)

from ..workflow.data.wire_format import for_payload
from ..workflow.messages import ParameterList
from .activity_names import activity_name

Function = Callable[..., Any]


class CannotStart(Exception):
    """The message says what is wrong and what to do about it."""


def routine_of(function: Function) -> Function:
    """The function itself, or the `__call__` of an object."""
    return function if inspect.isroutine(function) else type(function).__call__


def is_async(function: Function) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, routine_of(function))))


def is_generator(function: Function) -> bool:
    return any(
        inspect.isgeneratorfunction(each) or inspect.isasyncgenfunction(each)
        for each in (function, routine_of(function))
    )


def why_it_would_not_run(function: Function) -> str | None:
    """For a function that workflow code calls, and neither awaits nor iterates."""
    if is_generator(function):
        return "has a `yield`, so its body would never run"
    if is_async(function):
        return "is `async def`, so its body would never run: make it a plain `def`"
    return None


def activities_in(holder: Any) -> Iterator[tuple[str, Function]]:
    if inspect.isclass(holder):
        raise CannotStart(
            f"{holder.__name__} is a class: give an instance, {holder.__name__}(...)."
        )
    if isinstance(holder, (list, tuple, set)):
        for each in holder:
            yield from activities_in(each)
    elif callable(holder) and (name := activity_name(holder)) is not None:
        yield name, holder
    elif inspect.isroutine(holder):
        raise CannotStart(f"{holder.__qualname__} needs `@activity.defn`.")
    else:
        # A static look-up leaves the holder's properties alone.
        for attribute, member in inspect.getmembers_static(holder):
            function = getattr(member, "__func__", member)
            if callable(function) and (name := activity_name(function)) is not None:
                yield name, getattr(holder, attribute)


class FittingPayloads(Interceptor):
    """An older run calls an activity without the parameters that it has since gained,
    and the SDK then ignores every annotation."""

    def __init__(self, declarations: Mapping[str, Function]) -> None:
        self._fitters = {name: _Fitter(each) for name, each in declarations.items()}

    def intercept_activity(
        self, next: ActivityInboundInterceptor
    ) -> ActivityInboundInterceptor:
        fitter = self._fitters.get(activity.info().activity_type)
        return _Fitting(next, fitter) if fitter else next


class _Fitter:
    """For one activity. It reads the signatures once, and not for each call."""

    def __init__(self, declared: Function) -> None:
        _, *designed = inspect.signature(declared).parameters.values()
        self._defaults = [None if p.default is p.empty else p.default for p in designed]
        self._taken: ParameterList | None = None

    def arguments(self, function: Function, given: Sequence[Any]) -> tuple[Any, ...]:
        if self._taken is None or self._taken.function is not function:
            self._taken = ParameterList(function)
        # The defaults are the design's, whichever the user's method has.
        missing = self._defaults[len(given) :]
        # A null from an older release is passed on, which `fit` would refuse.
        if missing and None not in given:
            return self._taken.fit([*given, *missing], is_decoded=False)
        return self._taken.fit_for_activity(given)


class _Fitting(ActivityInboundInterceptor):
    def __init__(self, next: ActivityInboundInterceptor, fitter: _Fitter) -> None:
        super().__init__(next)
        self._fitter = fitter

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        arguments = self._fitter.arguments(input.fn, input.args)
        result = await super().execute_activity(replace(input, args=arguments))
        return for_payload(result)
