"""The values of a design's constants, and of the fields that a record leaves out."""

from datetime import date, datetime
from typing import Any

from twfgen.language.types import REQUIRED, Type, TypeTable

_READERS = {"date": date.fromisoformat, "time": datetime.fromisoformat}


def constant(types: TypeTable, value: Any, type_: Type) -> Any:
    """The IR has a date or a time as its text."""
    shape = types.shape(type_)
    if shape.kind == "list" and isinstance(value, list | tuple):
        return [constant(types, each, shape.item) for each in value]
    if shape.kind == "map" and isinstance(value, dict):
        return {key: constant(types, each, shape.item) for key, each in value.items()}
    is_text = isinstance(value, str)
    return _READERS[shape.kind](value) if is_text and shape.kind in _READERS else value


def defaults_of(types: TypeTable, record: str) -> dict[str, Any]:
    """For each field of a declared record that need not be given, what it then is."""
    named = types.get(record)
    if named is None or not named.is_declared:
        return {}
    return {
        name: constant(types, default, type_)
        for name, type_ in named.fields.items()
        if (default := types.if_absent(named, name)) is not REQUIRED
    }
