"""Lets a frozen version, which has models of its own, call today's helpers."""

import inspect
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from types import ModuleType
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def bridged(
    helpers: ModuleType, name: str, takes: Sequence[Any] = (), gives: Any = Any
) -> Callable[..., Any]:
    """`takes` and `gives` are the helper's types when the version was frozen."""

    def call(*given: Any) -> Any:
        helper = getattr(helpers, name)
        if not any(map(_holds_a_model, given)):
            return _as(gives, helper(*given))
        wanted = _parameter_types(helper)
        passed = [
            _as(wanted[position], value) if position < len(wanted) else value
            for position, value in enumerate(given)
        ]
        before = [_plain(each) for each in passed]
        result = helper(*passed)
        for kind, value, copy, was in zip(takes, given, passed, before, strict=False):
            if copy is not value and _plain(copy) != was:
                _overwrite(value, _as(kind, copy))
        return _as(gives, result)

    return call


@cache
def _parameter_types(helper: Callable[..., Any]) -> list[Any]:
    try:
        hints = get_type_hints(helper)
    except (NameError, TypeError):
        return []
    return [hints.get(name, Any) for name in inspect.signature(helper).parameters]


def _holds_a_model(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_a_model, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_holds_a_model, value))
    return isinstance(value, BaseModel | Enum)


def _plain(value: Any) -> Any:
    if not _holds_a_model(value):
        return value
    return _adapter(Any).dump_python(value, by_alias=True, warnings=False)


def _as(kind: Any, value: Any) -> Any:
    """By shape. A value that does not fit goes as it is, with the fields that it has."""
    if kind is Any or not _holds_a_model(value):
        return value
    try:
        return _adapter(kind).validate_python(_plain(value))
    except ValidationError:
        pass
    try:
        # A member of one enum becomes a member of another only through its JSON.
        as_json = _adapter(Any).dump_json(value, by_alias=True, warnings=False)
        return _adapter(kind).validate_json(as_json)
    except ValidationError:
        return value


def _overwrite(value: Any, changed: Any) -> None:
    """What the helper did to its copy, the workflow sees in the original."""
    if isinstance(value, list):
        value[:] = changed
    elif isinstance(value, dict):
        value.clear()
        value.update(changed)
    elif isinstance(value, BaseModel):
        value.__setstate__(changed.__getstate__())
