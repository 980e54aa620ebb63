"""Conversion by shape, which treats a value as if it had crossed the wire."""

from twfgen import ir
from twfgen.language.types import ANY, EMPTY_IF_NULL, NUMERIC, Type, names_in
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter import structures
from twfgen.scenarios.interpreter.constants import defaults_of
from twfgen.scenarios.interpreter.solving import require, settled
from twfgen.scenarios.interpreter.values import (
    Abandoned,
    BadValue,
    Record,
    Term,
    Unknown,
    Value,
    binary,
    computed,
    kind_of,
    pinned,
)

_CONVERSIONS = {"decimal": "decimal", "float": "float", "duration": "seconds"}
_TAKE_ANYTHING = ("any", "flag", "null", "promise")
_CONTAINERS = {"list": "array", "tuple": "array", "map": "object", "record": "object"}
_FITTING = {("int", "number"), ("float", "number"), ("flag", "bool")}
_NOT_TEXT = ("int", "number", "float", "bool", "flag")
_LONGEST_LIST_CHECKED = 20


def by_shape(system: ir.System, value: Value, type_: Type) -> Value:
    if type(value) is Unknown:
        value.become(type_)
        if value.type is type_:
            return value
    type_ = system.shape(type_)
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
            raise BadValue
        return _converted_parts(system, value, type_)
    if kind in NUMERIC and wanted in _CONVERSIONS:
        return computed(ops.CONVERSIONS[_CONVERSIONS[wanted]], value)
    if kind in ("string", "any") and wanted == "enum":
        return _one_of(system.types[type_.name].values, value)
    if wanted == "int" and type(value) is str and value.isascii() and value.isdigit():
        return int(value)
    is_text = kind in ("string", "any") or (kind, wanted) == ("date", "time")
    if is_text and wanted in ops.READERS:
        require(Term(ops.works(ops.READERS[wanted]), value))
        return computed(ops.READERS[wanted], value)
    if kind in ("date", "time") and wanted == "string" and not type_.null:
        return computed(ops.text, value)
    if (kind, wanted) == ("string", "bytes") and not type_.null:
        return computed(str.encode, value)
    if (kind, wanted) not in _FITTING:
        _check_unlike(value, kind, wanted)
    return value


def _one_of(choices: tuple[str, ...], value: Value) -> Value:
    is_present = settled(structures.is_present(value))
    if is_present and not require(computed(ops.within, value, list(choices))):
        raise BadValue
    return value


def _check_unlike(value: Value, kind: str, wanted: str) -> None:
    """Values of unlike types meet. Only what is sure to fit or to fail is tested."""
    if kind in NUMERIC and wanted == "int":
        if not require(binary(binary(value, "%", 1), "==", 0)):
            raise BadValue
        return
    is_text = kind in ("string", "any")
    if not settled(structures.is_present(value)) or (is_text and wanted == "string"):
        return
    is_not_text = wanted == "string" and kind in _NOT_TEXT
    if is_not_text or kind in _CONTAINERS or wanted in _CONTAINERS:
        raise BadValue
    if is_text and wanted == "number":
        # Text that is computed with fails the run, unless it spells a number.
        computed(float, pinned(value))
        raise Abandoned("it computes with a number that is written as text")
    raise Abandoned(f"it passes {_an(kind)} where {_an(wanted)} belongs")


def _are_unlike(given: str, wanted: str) -> bool:
    return wanted not in (given, *_TAKE_ANYTHING) and (given, wanted) not in _FITTING


def _may_not_fit(system: ir.System, given: Type, wanted: Type) -> bool:
    """Whether a sample of the one type has to be looked into, to make it of the other."""
    asked = system.types.reached([wanted]) - set(names_in(given))
    if given.present() != wanted.present() and any(
        system.types[name].is_declared for name in asked
    ):
        return True
    return given.kind == wanted.kind == "list" and _are_unlike(
        system.shape(given.item).kind, system.shape(wanted.item).kind
    )


def _as_record(system: ir.System, value: Value, name: str) -> Value:
    if type(value) is Record and value.type_name == name:
        return value
    named = system.types.get(name)
    types, base = named.fields if named else {}, None
    if type(value) is Record:
        given, base = value.fields, value.base
    elif type(value) is Unknown:
        given, base = {}, value
    else:
        given = structures.as_map(value)
    if not (named and named.is_declared):
        kinds = {n: types.get(n, ANY).or_null() for n in given}
        return Record(
            name, {n: by_shape(system, given[n], kinds[n]) for n in given}, base
        )
    fields, defaults = dict(given), defaults_of(system.types, name)
    for field, type_ in types.items():
        part = structures.field(value, field, type_)
        is_absent = field in defaults and not settled(structures.is_present(part))
        fields[field] = defaults[field] if is_absent else by_shape(system, part, type_)
    return Record(name, fields, base)


def _converted_parts(system: ir.System, value: Value, type_: Type) -> Value:
    if type(value) is Unknown:
        if not _may_not_fit(system, value.type, type_):
            return value
        if not settled(structures.is_present(value)):
            return None
        if type_.kind != "record":
            is_map = type_.kind == "map"
            value = structures.as_map(value) if is_map else structures.as_list(value)
    if type_.kind == "record":
        return _as_record(system, value, type_.name)
    if type(value) is dict:
        return {key: by_shape(system, item, type_.item) for key, item in value.items()}
    if type(value) is not list:
        return value
    if type_.kind == "tuple":
        if len(value) != len(type_.items):
            raise BadValue
        return [
            by_shape(system, *pair) for pair in zip(value, type_.items, strict=True)
        ]
    if len(value) > _LONGEST_LIST_CHECKED and type_.item.kind not in _CONVERSIONS:
        return value
    return [by_shape(system, item, type_.item) for item in value]


def _an(kind: str) -> str:
    return {"int": "an int", "any": "a string"}.get(kind, f"a {kind}")
