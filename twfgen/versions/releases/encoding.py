"""Named tuples and dataclasses to JSON and back, by their annotations."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, partial
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.language.types import TypeDef, TypeTable

_Decoder = Callable[[Any], Any]
_PLAIN = {str, int, bool, type(None)}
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
    if type(value) in _PLAIN:
        return value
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
    return _decoder(kind)(stored)


@cache
def _decoder(kind: Any) -> _Decoder:
    """A large release has many thousands of values, so each annotation is read only once."""
    if kind in (str, int, bool):
        return partial(_checked, kind)
    if kind is Position:
        return Position._make
    if kind is TypeTable:
        return lambda stored: TypeTable(decoded(dict[str, TypeDef], stored))
    if kind in (ir.Options, Any):
        return partial(_plain, sequence=list if kind is Any else tuple)
    if origin := get_origin(kind):
        is_mapping = origin in (dict, Mapping)
        item = _decoder(get_args(kind)[is_mapping])
        if is_mapping:
            return lambda stored: {key: item(each) for key, each in stored.items()}
        if origin in (Union, UnionType):
            return lambda stored: None if stored is None else item(stored)
        return lambda stored: origin(map(item, stored))
    return kind if issubclass(kind, Enum) else partial(_record, kind)


def _checked(kind: type, stored: object) -> object:
    if not isinstance(stored, kind):
        raise TypeError(f"{stored!r} is no {kind.__name__}")
    return stored


def _record(kind: Any, stored: Any) -> object:
    decoders = _field_decoders(kind)
    return kind(**{name: decoders[name](each) for name, each in stored.items()})


@cache
def _field_decoders(kind: Any) -> dict[str, _Decoder]:
    return {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}


def _plain(stored: Any, sequence: type) -> Any:
    if isinstance(stored, list):
        return sequence(_plain(each, sequence) for each in stored)
    if not isinstance(stored, dict):
        return stored
    for tag in stored.keys() & _READERS.keys():
        return _READERS[tag](stored[tag])
    return {key: _plain(each, sequence) for key, each in stored.items()}
