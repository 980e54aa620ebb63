"""Checks on what arrives from outside.

Left alone, the SDK retries a workflow task for ever over input that does not fit,
quotes that input in the failure, checks no null, and decodes nothing when a caller
leaves an argument out.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema
from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from .data.failures import reject
from .data.records import complete_records
from .data.values import convert, convert_json, fit_non_json
from .data.wire_format import alternatives, for_payload

Function = TypeVar("Function", bound=Callable[..., Any])

_SCREEN = "an argument"
_NOT_DECODED = {type(None), bytes}
"""What the SDK passes on, whatever type is wanted."""


@cache
def _screened(kind: Any, name: str) -> Any:
    """A type hint under which the SDK decodes a `kind`, and never quotes a misfit."""

    def read(value: Any) -> Any:
        return None if value is None else convert_json(value, kind, name)

    # A model, because only a model's configuration reaches the SDK's adapter.
    class Screen(BaseModel):
        model_config = ConfigDict(title=_SCREEN, hide_input_in_errors=True)

        @classmethod
        def __get_pydantic_core_schema__(
            cls, source: Any, handler: GetCoreSchemaHandler, /
        ) -> CoreSchema:
            return core_schema.no_info_plain_validator_function(read)

    return kind if kind is RawValue else Screen


class _RaisedByScreen(type):
    def __instancecheck__(cls, error: object) -> bool:
        return isinstance(error, ValidationError) and error.title == _SCREEN


class BadPayload(Exception, metaclass=_RaisedByScreen):
    """Matches a payload that is not even JSON, which fails the run.

    Any other ValidationError is a bug in the code, and only retries the task.
    """


class _Parameter(NamedTuple):
    name: str
    kind: Any
    default: Any

    def fit(self, value: Any, is_decoded: bool) -> Any:
        if value is not None and not is_decoded:
            return convert(value, self.kind, self.name)
        if value is None and type(None) not in alternatives(self.kind):
            if self.default is not inspect.Parameter.empty:
                return self.default
            if self.kind is bool:
                return False
        return fit_non_json(value, self.kind, self.name)


class ParameterList:
    """What a function takes, after any `self`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        declared = inspect.signature(function, eval_str=True).parameters
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        self.has_self = "self" in declared
        self.takes_any = any(p.kind is p.VAR_POSITIONAL for p in declared.values())
        self.parameters = [
            _Parameter(
                name, Any if p.annotation is p.empty else p.annotation, p.default
            )
            for name, p in declared.items()
            if name != "self" and p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        ]

    def fit(
        self, given: Sequence[Any], *, is_decoded: bool, takes_null: bool = False
    ) -> tuple[Any, ...]:
        if self.takes_any:
            return tuple(given)
        count = len(self.parameters)
        # Some SDKs send one null for no arguments.
        if any(value is not None for value in given[count:]):
            reject(f"{self.name} takes {count} argument(s), not {len(given)}")
        arguments = []
        for position, parameter in enumerate(self.parameters):
            is_given = position < len(given)
            if not is_given and parameter.default is not inspect.Parameter.empty:
                arguments.append(parameter.default)
                continue
            value = parameter.fit(given[position] if is_given else None, is_decoded)
            if value is None and not (takes_null and is_given):
                value = convert(None, parameter.kind, parameter.name)
            arguments.append(value)
        return tuple(arguments)

    def fit_from_sdk(
        self, given: Sequence[Any], takes_null: bool = False
    ) -> tuple[Any, ...]:
        is_decoded = len(given) == len(self.parameters)
        if is_decoded and _NOT_DECODED.isdisjoint(map(type, given)):
            return tuple(given)
        return self.fit(given, is_decoded=is_decoded, takes_null=takes_null)

    def fit_for_activity(self, given: Sequence[Any]) -> tuple[Any, ...]:
        """Workflows check for null before they call. One that an older release lets
        through is passed on, so that its runs finish as they began."""
        surplus = given[len(self.parameters) :]
        if not self.takes_any and any(value is not None for value in surplus):
            # During a deployment, the next attempt may reach a worker that takes them.
            message = f"{self.name} here does not take {len(given)} arguments"
            raise ApplicationError(message)
        return self.fit_from_sdk(given, takes_null=True)


def fitted(function: Callable[..., Any], given: Sequence[Any]) -> tuple[Any, ...]:
    """Arguments of any types as those that a function takes, with its defaults."""
    return ParameterList(function).fit(given, is_decoded=False)


def _guarded(
    function: Function,
    fit: Callable[[ParameterList, Sequence[Any]], tuple[Any, ...] | None],
) -> Function:
    signature = ParameterList(function)

    def start(given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if named:
            # Only Python code names its arguments, and a type checker has seen those.
            return function(*given, **named)
        arguments = fit(signature, given[signature.has_self :])
        if arguments is None:
            return None
        return function(*given[: signature.has_self], *arguments)

    def plain(*given: Any, **named: Any) -> Any:
        return for_payload(start(given, named))

    async def awaited(*given: Any, **named: Any) -> Any:
        running = start(given, named)
        return running and for_payload(await running)

    guard = awaited if inspect.iscoroutinefunction(function) else plain
    wraps(function)(guard)
    guard.__annotations__ = guard.__annotations__ | {
        name: _screened(kind, name) for name, kind, _ in signature.parameters
    }
    return cast(Function, guard)


def checked(method: Function) -> Function:
    """Fail the run, the update or the query if its arguments do not fit."""
    complete_records()
    return _guarded(method, ParameterList.fit_from_sdk)


def validator_name(update_method: str) -> str:
    """Of the method that validates an update. Frozen classes keep to this too."""
    return f"_validate_{update_method}"


def open_to_more(validator: Function) -> Function:
    """The SDK takes one validator for an update, so this one then calls its `more`."""

    @wraps(validator)
    def validate(*given: Any) -> None:
        validator(*given)
        if more := vars(validate).get("more"):
            more(*given)

    return cast(Function, validate)


def checked_validator(method: Function) -> Function:
    """Reject an update whose arguments do not fit, before it enters the history."""
    return open_to_more(checked(method))


def _fitted_or_dropped(
    signature: ParameterList, given: Sequence[Any]
) -> tuple[Any, ...] | None:
    try:
        return signature.fit_from_sdk(given)
    except ApplicationError as error:
        workflow.logger.error("Dropping a signal to %s: %s", signature.name, error)
        return None


def checked_signal(method: Function) -> Function:
    """Log and drop a signal whose arguments do not fit."""
    return _guarded(method, _fitted_or_dropped)
