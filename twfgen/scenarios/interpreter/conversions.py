"""Conversion by shape, which treats a value as if it had crossed the wire."""

from twfgen.language.types import ANY, EMPTY_IF_NULL, NUMERIC, Type
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.structures import Structures, computed, kind_of
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    Failure,
    Record,
    Unknown,
    Value,
    pinned,
)

_CONVERSIONS = {
    "decimal": ops.to_decimal,
    "float": ops.to_float,
    "duration": ops.to_duration,
}
_TAKE_ANYTHING = ("any", "flag", "null", "promise")
_CONTAINERS = {"list": "array", "tuple": "array", "map": "object", "record": "object"}
_FITTING = {("int", "number"), ("float", "number"), ("flag", "bool")}
_NOT_TEXT = ("int", "number", "float", "bool", "flag")
_LONGEST_LIST_CHECKED = 20


def by_shape(structures: Structures, value: Value, type_: Type) -> Value:
    if type(value) is Unknown:
        value.become(type_)
        if value.type is type_:
            return value
    type_ = structures.system.shape(type_)
    wanted = type_.kind
    if wanted in _TAKE_ANYTHING:
        return value
    if not type_.null:
        if wanted in EMPTY_IF_NULL:
            value = structures.or_empty(value, type_)
        structures.need(value)
    kind = kind_of(value)
    if kind == "null" or (kind == wanted and kind not in _CONTAINERS):
        return value
    if kind in _CONTAINERS and wanted in _CONTAINERS:
        if _CONTAINERS[kind] != _CONTAINERS[wanted]:
            raise Failure
        return _converted_parts(structures, value, type_)
    if kind in NUMERIC and wanted in _CONVERSIONS:
        return computed(_CONVERSIONS[wanted], value)
    if (kind, wanted) == ("string", "bytes") and not type_.null:
        return computed(str.encode, value)
    if (kind, wanted) not in _FITTING:
        _check_unlike(structures, value, kind, wanted)
    return value


def _check_unlike(structures: Structures, value: Value, kind: str, wanted: str) -> None:
    """Values of unlike types meet. Only what is sure to fit or to fail is tested."""
    if kind in NUMERIC and wanted == "int":
        whole = computed(ops.equal, computed(ops.ARITHMETIC["%"], value, 1), 0)
        if not structures.constraints.require(whole):
            raise Failure
    elif not structures.constraints.settled(structures.is_present(value)):
        return
    elif (
        kind in _CONTAINERS
        or wanted in _CONTAINERS
        or (wanted == "string" and kind in _NOT_TEXT)
    ):
        raise Failure
    elif kind in ("string", "any") and wanted == "string":
        return
    elif kind in ("string", "any") and wanted == "number":
        # Text that is computed with fails the run, unless it spells a number.
        computed(float, pinned(value))
        raise Abandoned("it computes with a number that is written as text")
    else:
        raise Abandoned(f"it passes {_an(kind)} where {_an(wanted)} belongs")


def _are_unlike(structures: Structures, given: Type, wanted: Type) -> bool:
    kinds = structures.system.shape(given).kind, structures.system.shape(wanted).kind
    return (
        kinds[0] != kinds[1]
        and kinds[1] not in _TAKE_ANYTHING
        and kinds not in _FITTING
    )


def _converted_parts(structures: Structures, value: Value, type_: Type) -> Value:
    if type(value) is Unknown:
        are_lists = value.kind == type_.kind == "list"
        if not are_lists or not _are_unlike(structures, value.type.item, type_.item):
            return value
        if not structures.constraints.settled(structures.is_present(value)):
            return None
        value = structures.as_list(value)
    if type_.kind == "record":
        if type(value) is Record and value.type_name == type_.name:
            return value
        named = structures.system.types.get(type_.name)
        given = value.fields if type(value) is Record else structures.as_map(value)
        types = named.fields if named else {}
        fields = {
            n: by_shape(structures, v, types.get(n, ANY).or_null())
            for n, v in given.items()
        }
        return Record(type_.name, fields, getattr(value, "base", None))
    if type(value) is dict:
        return {
            key: by_shape(structures, item, type_.item) for key, item in value.items()
        }
    if type(value) is not list:
        return value
    if type_.kind == "tuple":
        if len(value) != len(type_.items):
            raise Failure
        return [
            by_shape(structures, *pair) for pair in zip(value, type_.items, strict=True)
        ]
    if len(value) > _LONGEST_LIST_CHECKED and type_.item.kind not in _CONVERSIONS:
        return value
    return [by_shape(structures, item, type_.item) for item in value]


def _an(kind: str) -> str:
    return {"int": "an int", "any": "a string"}.get(kind, f"a {kind}")
