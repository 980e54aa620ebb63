"""Reads a record as other SDKs spell it, and writes what is unchanged as it came.

This runs for each record, and the sandbox makes `isinstance` a slow Python function.
"""

from collections.abc import Mapping
from copy import deepcopy
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import (
    BaseModel,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationInfo,
)
from pydantic_core import SchemaSerializer, core_schema, to_jsonable_python

from .dates import date
from .wire_format import (
    alternatives,
    for_json,
    has_nested_containers,
    is_any_number,
    keeping_digits,
    loosely,
    parts_of,
    with_empty_containers,
)

Parts = tuple[dict[str, Any], dict[str, Any] | None, set[str]]
"""What pydantic makes a model of: its fields, its other keys, and the names given."""

# Under this key, what was given gets from `before_reading` to `after_reading`. A wrap
# validator would need none, but pydantic 2.11 then picks the wrong record of a union.
_GIVEN = "\0given"

_SCALARS = frozenset({type(None), bool, int, float, str})
_IMMUTABLE = _SCALARS | {bytes, Decimal, UUID, date, datetime, timedelta}

_names_given = attrgetter("__pydantic_fields_set__")


class _Arrived(set[str]):
    """The `model_fields_set` of a record that pydantic alone would not write as it came.

    There it goes with each copy of the record, and plays no part in comparing records.
    """

    reworded: Mapping[str, tuple[Any, Any]] = {}
    """Each field that reading changed, with its JSON and what that was read as."""


class _Layout(NamedTuple):
    keys: dict[str, str]
    """The key under which each attribute travels."""
    exact: set[str]
    """Those keys."""
    renamed: set[str]
    """The attributes that are not among them."""
    attributes: dict[str, str]
    """The attribute for each of those keys, and for its loose spelling."""
    nested: dict[str, Any]
    """The type of each key that holds lists or maps inside others."""
    never_null: dict[str, Any]
    """The type of each key whose null is the empty list or map, or else its default."""
    numbers: set[str]
    untyped: set[str]
    watched: set[str]
    """Both of those: they may hold a `NumberText`, or bytes."""
    has_own_serializers: bool
    is_typed: bool
    """Whether the types of its fields alone say how to write them."""


def has_own_serializers(model: type[BaseModel]) -> bool:
    """Whether writing its fields calls methods, which need the record itself."""
    decorators = model.__pydantic_decorators__
    return bool(decorators.field_serializers or decorators.computed_fields)


@cache
def _layout_of(model: type[BaseModel]) -> _Layout:
    fields = model.model_fields
    keys = {name: each.alias or name for name, each in fields.items()}
    kinds: dict[str, Any] = {name: each.annotation for name, each in fields.items()}
    numbers = {name for name, kind in kinds.items() if is_any_number(kind)}
    untyped = {name for name, kind in kinds.items() if Any in parts_of(kind)}
    return _Layout(
        keys=keys,
        exact=set(keys.values()),
        renamed=keys.keys() - keys.values(),
        attributes={loosely(key): name for name, key in reversed(keys.items())}
        | {key: name for name, key in keys.items()},
        nested={keys[n]: k for n, k in kinds.items() if has_nested_containers(k)},
        never_null={
            keys[name]: kind
            for name, kind in kinds.items()
            if not fields[name].is_required()
            and fields[name].default is not None
            and {Any, type(None)}.isdisjoint(alternatives(kind))
        },
        numbers=numbers,
        untyped=untyped,
        watched=numbers | untyped,
        has_own_serializers=has_own_serializers(model),
        is_typed=not (numbers or untyped or has_own_serializers(model)),
    )


def before_reading(
    model: type[BaseModel], keeps_any_key: bool, data: Any, info: ValidationInfo
) -> Any:
    """The data as pydantic can read it, whether the record has arrived or is built."""
    match data:
        case dict():
            layout, has_arrived = _layout_of(model), info.mode == "json"
        case _:
            return data
    given, others = _respelled(data, layout, has_arrived)
    filled = _filled(given, layout)
    if keeps_any_key and (has_arrived or layout.numbers):
        filled[_GIVEN] = layout, has_arrived, given, others
        return filled
    return others | filled


def after_reading(parts: Parts) -> Parts:
    """With what writing will need to know."""
    values, extra, names = parts
    if not extra or _GIVEN not in extra:
        return parts
    layout, has_arrived, given, others = extra.pop(_GIVEN)
    names.discard(_GIVEN)
    extra |= others
    for name in layout.numbers.intersection(values):
        came = given.get(layout.keys[name], given.get(name))
        values[name] = keeping_digits(came, values[name])
    if not has_arrived:
        return parts
    reworded = {}
    for name, key in layout.keys.items():
        came, read = given.get(key), values.get(name)
        if came is not read and came is not None and _is_reworded(came, read):
            pair = came, read
            reworded[name] = pair if type(read) in _IMMUTABLE else deepcopy(pair)
    if not reworded and names.issuperset(values):
        return parts
    arrived = _Arrived(names)
    arrived.reworded = reworded
    return values, extra, arrived


def noting_absence(model: type[BaseModel], parts: Parts) -> Parts:
    """For a record that was read by its exact keys. Raises if that was not enough."""
    values, extra, names = parts
    if len(names) == len(values) + len(extra or ()):
        return parts
    if extra:
        layout = _layout_of(model)
        if any(key in values or loosely(key) in layout.attributes for key in extra):
            raise ValueError("a key may be another spelling of a field's")
    return values, extra, _Arrived(names)


def _respelled(
    data: dict[str, Any], layout: _Layout, has_arrived: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data under the record's keys, and what pydantic would mistake for a field."""
    if layout.exact.issuperset(data) or (
        data.keys() >= layout.exact and layout.renamed.isdisjoint(data)
    ):
        return data, {}
    given, others = dict(data), {}
    for key in data:
        if key in layout.exact or (key in layout.keys and not has_arrived):
            continue
        name = layout.attributes.get(loosely(str(key)))
        if name and layout.keys[name] not in given:
            given[layout.keys[name]] = given.pop(key)
        elif key in layout.keys:
            others[key] = given.pop(key)
    return given, others


def _filled(given: dict[str, Any], layout: _Layout) -> dict[str, Any]:
    """Without the nulls that stand for an empty list or map, or for a default."""
    filled = dict(given)
    for key, kind in layout.never_null.items():
        if key in given and given[key] is None:
            filled[key] = with_empty_containers(None, kind)
            if filled[key] is None:
                del filled[key]
    for key, kind in layout.nested.items():
        if given.get(key) is not None:
            filled[key] = with_empty_containers(given[key], kind)
    return filled


def _is_reworded(came: Any, read: Any) -> bool:
    """A record inside sees to itself."""
    if came is read:
        return False
    if type(came) is type(read) is dict:
        came, read = came.values(), read.values()
    elif not type(came) is type(read) is list:
        return type(came) is not type(read) and not _is_model(type(read))
    if all(map(_is_model, {*map(type, read)})):
        return False
    return any(map(_is_reworded, came, read))


def _is_model(kind: type) -> bool:
    return BaseModel in kind.__mro__


class _StandIn:
    """Has what pydantic writes of a model: fields by their types, then other keys."""

    __slots__ = "__dict__", "__pydantic_extra__"
    # Where pydantic goes by class, it is given only those that have been dumped.
    __pydantic_serializer__ = SchemaSerializer(
        core_schema.any_schema(
            serialization=core_schema.plain_serializer_function_ser_schema(
                attrgetter("__pydantic_extra__")
            )
        )
    )

    def __init__(self, fields: dict[str, Any], extra: dict[str, Any] | None) -> None:
        self.__dict__, self.__pydantic_extra__ = fields, extra

    @property
    def __pydantic_fields_set__(self) -> set[str]:
        return {*self.__dict__, *(self.__pydantic_extra__ or ())}


def write_record(
    record: BaseModel, dump: SerializerFunctionWrapHandler, info: SerializationInfo
) -> BaseModel | _StandIn:
    """What pydantic is to write. `dump` would copy the record, and all that it holds."""
    is_whole = info.include is None and info.exclude is None and not info.exclude_unset
    # With these, pydantic goes by the class of what it gets, and would come back here.
    by_class = info.serialize_as_any or getattr(info, "polymorphic_serialization", None)
    if is_whole and not by_class and (written := _without_dumping(record)) is not None:
        return written
    return _as_dumped(record, dump)


def write_records(records: Any, dump_one: SerializerFunctionWrapHandler) -> Any:
    """The same for a list or a map, which is cheaper than a call from pydantic for each."""
    if type(records) is dict:
        each_written = write_records([*records.values()], dump_one)
        return dict(zip(records, each_written, strict=True))
    if type(records) is not list:
        return records
    are_typed = all(_layout_of(each).is_typed for each in {*map(type, records)})
    if are_typed and _Arrived not in map(type, map(_names_given, records)):
        return records
    return [
        _as_dumped(each, dump_one) if written is None else written
        for each, written in zip(records, map(_without_dumping, records), strict=True)
    ]


def _without_dumping(record: BaseModel) -> BaseModel | _StandIn | None:
    layout, names = _layout_of(type(record)), _names_given(record)
    if not layout.is_typed:
        watched = map(vars(record).get, layout.watched)
        if layout.has_own_serializers or not _SCALARS.issuperset(map(type, watched)):
            return None
    if type(names) is not _Arrived:
        return record
    if names.reworded:
        return None
    present = {n: v for n, v in vars(record).items() if v is not None or n in names}
    return _StandIn(present, record.__pydantic_extra__)


def _as_dumped(record: BaseModel, dump: SerializerFunctionWrapHandler) -> _StandIn:
    layout, values, names = _layout_of(type(record)), vars(record), _names_given(record)
    for name in layout.untyped:
        if (encoded := for_json(values.get(name))) != values.get(name):
            record = record.model_copy(update={name: encoded})
    dumped: dict[str, Any] = dump(record)
    reworded = names.reworded if type(names) is _Arrived else None
    for name, alias in layout.keys.items():
        key, value = alias if alias in dumped else name, values.get(name)
        if key not in dumped:
            continue
        if value is None:
            if reworded is not None and name not in names:
                del dumped[key]
        elif reworded and name in reworded and reworded[name][1] == value:
            dumped[key] = reworded[name][0]
        elif name in layout.numbers:
            dumped[key] = to_jsonable_python(value)
    return _StandIn({}, dumped)
