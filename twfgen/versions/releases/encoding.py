"""Named tuples and dataclasses to JSON and back, by their annotations."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from datetime import timedelta
from functools import cache
from inspect import Signature, signature
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.language.types import TypeDef, TypeTable

_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)
_constructor: Callable[[type], Signature] = cache(signature)
_SECONDS = "(seconds)"


def encoded(value: Any, shown: Callable[[str], str]) -> Any:
    """`shown` says how to spell the file of a position. Defaults are left out."""
    if isinstance(value, Position):
        return [shown(value.file), value.line, value.column]
    if isinstance(value, timedelta):
        return {_SECONDS: value.total_seconds()}
    if hasattr(value, "_fields") or is_dataclass(value):
        return {
            name: encoded(getattr(value, name), shown)
            for name, parameter in _constructor(type(value)).parameters.items()
            if getattr(value, name) != parameter.default
        }
    if isinstance(value, Mapping):
        return {key: encoded(each, shown) for key, each in value.items()}
    if isinstance(value, set | frozenset | tuple):
        items = value if isinstance(value, tuple) else sorted(value)
        return [encoded(each, shown) for each in items]
    return value


def decoded(kind: Any, stored: Any) -> Any:
    """Raises ValueError, TypeError, KeyError or AttributeError if it does not fit."""
    if kind in (str, int, bool):
        if not isinstance(stored, kind):
            raise TypeError(f"{stored!r} is no {kind.__name__}")
        return stored
    if kind is Position:
        return Position(*stored)
    if kind is TypeTable:
        return TypeTable(decoded(dict[str, TypeDef], stored))
    if kind == ir.Options:
        return _option(stored)
    origin, items = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if stored is None else decoded(items[0], stored)
    if origin in (dict, Mapping):
        return {key: decoded(items[1], each) for key, each in stored.items()}
    if origin:
        return origin(decoded(items[0], each) for each in stored)
    if issubclass(kind, int):  # An IntEnum.
        return kind(stored)
    hints = _hints(kind)
    return kind(**{name: decoded(hints[name], each) for name, each in stored.items()})


def _option(stored: Any) -> Any:
    if isinstance(stored, dict) and _SECONDS in stored:
        return timedelta(seconds=stored[_SECONDS])
    if isinstance(stored, dict):
        return {key: _option(each) for key, each in stored.items()}
    return tuple(stored) if isinstance(stored, list) else stored
