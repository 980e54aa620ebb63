"""Named tuples and dataclasses to JSON and back, by their annotations."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import timedelta
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from twfgen import ir
from twfgen.diagnostics import Position

T = TypeVar("T")

_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)
_SECONDS = "(seconds)"


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    if not dataclasses.is_dataclass(kind):
        return dict(kind._field_defaults)
    return {
        each.name: (
            each.default_factory() if callable(each.default_factory) else each.default
        )
        for each in dataclasses.fields(kind)
    }


def encoded(value: Any, shown: Callable[[str], str]) -> Any:
    """`shown` says how to spell the file of a position. Defaults are left out."""
    if isinstance(value, Position):
        return [shown(value.file), value.line, value.column]
    if isinstance(value, timedelta):
        return {_SECONDS: value.total_seconds()}
    if hasattr(value, "_fields") or dataclasses.is_dataclass(value):
        kind: Any = type(value)
        return {
            name: encoded(getattr(value, name), shown)
            for name in _hints(kind)
            if getattr(value, name) != _defaults(kind).get(name, dataclasses.MISSING)
        }
    if isinstance(value, Mapping):
        return {key: encoded(each, shown) for key, each in value.items()}
    if isinstance(value, set | list | tuple):
        items = sorted(value) if isinstance(value, set) else value
        return [encoded(each, shown) for each in items]
    return value


def decoded(kind: type[T], stored: Any) -> T:
    """Raises ValueError, TypeError, KeyError or AttributeError if it does not fit."""
    value: T = _decoded(kind, stored)
    return value


def _decoded(kind: Any, stored: Any) -> Any:
    origin, items = get_origin(kind), get_args(kind)
    if kind == ir.Options:
        return _option(stored)
    if origin in (Union, UnionType):
        (present,) = (each for each in items if each is not NoneType)
        return None if stored is None else _decoded(present, stored)
    if origin is dict:
        return {key: _decoded(items[1], each) for key, each in stored.items()}
    if origin:
        return origin(_decoded(items[0], each) for each in stored)
    if kind is Position:
        return Position(*stored)
    if issubclass(kind, Enum):
        return kind(stored)
    if kind in (str, int, bool):
        if not isinstance(stored, kind):
            raise TypeError(f"{stored!r} is no {kind.__name__}")
        return stored
    hints = _hints(kind)
    return kind(**{name: _decoded(hints[name], each) for name, each in stored.items()})


def _option(stored: Any) -> Any:
    if isinstance(stored, dict) and _SECONDS in stored:
        return timedelta(seconds=stored[_SECONDS])
    if isinstance(stored, dict):
        return {key: _option(each) for key, each in stored.items()}
    return tuple(stored) if isinstance(stored, list) else stored
