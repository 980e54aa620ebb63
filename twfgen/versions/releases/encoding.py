"""Named tuples and dataclasses to JSON and back, by their annotations."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.language.types import TypeDef, TypeTable

_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)
_SECONDS, _DECIMAL, _BYTES = "(seconds)", "(decimal)", "(bytes)"
_READERS: dict[str, Callable[[Any], object]] = {
    _SECONDS: lambda seconds: timedelta(seconds=seconds),
    _DECIMAL: Decimal,
    _BYTES: bytes.fromhex,
}


@cache
def _defaults(kind: Any) -> dict[str, object]:
    """For each field, in order."""
    if not is_dataclass(kind):
        return dict.fromkeys(kind._fields, MISSING) | dict(kind._field_defaults)
    return {
        x.name: x.default if x.default_factory is MISSING else x.default_factory()
        for x in fields(kind)
    }


def encoded(value: Any, shown: Callable[[str], str]) -> Any:
    """`shown` says how to spell the file of a position. Defaults are left out."""
    if isinstance(value, Position):
        return [shown(value.file), value.line, value.column]
    if isinstance(value, timedelta):
        return {_SECONDS: value.total_seconds()}
    if isinstance(value, Decimal):
        return {_DECIMAL: str(value)}
    if isinstance(value, bytes):
        return {_BYTES: value.hex()}
    if hasattr(value, "_fields") or is_dataclass(value):
        kind: type = type(value)
        return {
            name: encoded(getattr(value, name), shown)
            for name, default in _defaults(kind).items()
            if getattr(value, name) != default
        }
    if isinstance(value, Mapping):
        return {key: encoded(each, shown) for key, each in value.items()}
    if isinstance(value, set | frozenset | tuple | list):
        items = sorted(value) if isinstance(value, set | frozenset) else value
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
    if kind in (ir.Options, Any):
        return _plain(stored, list if kind is Any else tuple)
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


def _plain(stored: Any, sequence: type) -> Any:
    if isinstance(stored, list):
        return sequence(_plain(each, sequence) for each in stored)
    if not isinstance(stored, dict):
        return stored
    for tag in stored.keys() & _READERS.keys():
        return _READERS[tag](stored[tag])
    return {key: _plain(each, sequence) for key, each in stored.items()}
