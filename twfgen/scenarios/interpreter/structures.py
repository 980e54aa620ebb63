"""Looking into values and changing them, which settles what their inputs must be."""

import operator
from typing import Any

from twfgen.language.operators import MOMENTS
from twfgen.language.types import (
    ANY,
    BOOL,
    NUMBER,
    NUMERIC,
    TIME,
    Type,
    list_of,
    map_of,
)
from twfgen.runtime.workflow.data.exact_numbers import difference
from twfgen.runtime.workflow.data.plain_values import order_keys
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.solving import force, require, settled
from twfgen.scenarios.interpreter.values import (
    OUT_OF_RANGE,
    Abandoned,
    BadValue,
    Record,
    Term,
    Unknown,
    Value,
    binary,
    computed,
    has_parts,
    inputs_of,
    kind_of,
    pinned,
)

_LONGEST_LIST = 1500
_EMPTY: dict[str, Any] = {"bool": False, "list": [], "map": {}}
_MEASURED = {"int", "number", "float", "duration", *MOMENTS}
_A_RECORD = Type("record")


def _become(value: Value, type_: Type) -> None:
    if type(value) is Unknown:
        value.become(type_)


def used_as_a_map(value: Value) -> Value:
    """An untyped input that has only had parts read can still turn out to be a map."""
    if type(value) is Unknown and value.type is _A_RECORD:
        value.type, value.kind = map_of(ANY), "map"
    return value


def need(value: Value, label: str = "") -> Value:
    """A value to compute with."""
    if type(value) is Unknown:
        if value.presence is None:
            value.nullable = False
        elif not require(value.presence):
            raise BadValue
    if kind_of(value) == "null":
        raise BadValue(value, label)
    return value


def or_empty(value: Value, shape: Type) -> Value:
    """Null becomes false, or the empty list or map."""
    if type(value) is Unknown and value.presence is None and value.kind != "null":
        return value
    return value if settled(is_present(value)) else _EMPTY.get(shape.kind)


def is_present(value: Value) -> Value:
    if type(value) is Unknown:
        return value.kind != "null" and value.present()
    if type(value) is Term:
        return computed(operator.is_not, value, None)
    return value is not None


def truth(value: Value) -> Value:
    if type(value) is Unknown:
        if value.kind in ("record", "tuple") or (value.boxed and value.nullable):
            return value.present()
        if value.is_structure:
            has_items = binary(_size(value), ">", 0)
            return computed(ops.both, value.presence or True, has_items)
        value.boxed = False
    return value if type(value) in (Unknown, Term) else bool(value)


def _alike(left: Value, right: Value) -> None:
    """An untyped input that meets a typed value takes that type."""
    for one, other in ((left, right), (right, left)):
        if type(one) is not Unknown:
            continue
        if (kind := kind_of(other)) in (*NUMERIC, "bool"):
            one.become(BOOL if kind == "bool" else NUMBER)
        elif kind == "record":
            is_given = type(other) is Unknown
            one.become(other.type if is_given else Type("record", name=other.type_name))


def _is_text(value: Value) -> bool:
    """An untyped input is text, once it has been used as it stands."""
    is_settled = type(value) is Unknown and value.kind == "any" and value.is_used
    return is_settled or kind_of(value) == "string"


def ordered(left: Value, sign: str, right: Value) -> Value:
    """`<` and the like between values of unknown type."""
    _alike(need(left), need(right))
    if not (_is_text(left) or _is_text(right)):
        for side in (left, right):
            _become(side, NUMBER)
            if kind_of(side) in ("bool", "flag"):
                raise Abandoned("it computes with a bool")
    return by_value(left, sign, right)


def by_value(left: Value, sign: str, right: Value) -> Value:
    """Text may spell a number or a time, and is then ordered as that."""
    if {kind_of(left), kind_of(right)} & {"string", "any"}:
        left, right = computed(_key, left, right), computed(_key, right, left)
    return binary(left, sign, right)


def _key(value: Any, other: Any) -> Any:
    return order_keys([value, other])[0]


def plus(left: Value, right: Value) -> Value:
    """`+` between values of unknown type."""
    if kind_of(left) == "list":
        more = as_list(right) if kind_of(right) == "list" else [right]
        return [*as_list(left), *more]
    _alike(need(left), need(right))
    return binary(left, "+", right)


def minus(left: Value, right: Value) -> Value:
    """`-` between values of unknown type."""
    for one, other in ((left, right), (right, left)):
        _become(need(one), TIME if kind_of(other) in MOMENTS else NUMBER)
    if {kind_of(left), kind_of(right)} - _MEASURED:
        raise Abandoned("it subtracts what is no number, time or duration")
    return computed(difference, left, right)


def equal(left: Value, right: Value) -> Value:
    for one, other in ((left, right), (right, left)):
        if other is None and kind_of(one) not in ("bool", "flag"):
            return computed(operator.not_, is_present(one))
        if type(one) is Unknown and one.is_structure and other in ([], {}):
            return binary(length(one), "==", 0)
    _alike(left, right)
    return binary(left, "==", right)


def contains(holder: Value, sought: Value) -> Value:
    used_as_a_map(need(holder))
    if kind_of(holder) == "map" and type(holder) is Unknown:
        return is_present(item(holder, sought))
    if kind_of(holder) == "map":
        holder, sought = list(holder), computed(ops.text, sought)
    return computed(ops.within, sought, holder)


def _size(value: Unknown) -> Value:
    if value.kind == "map" and value.parts and value.length is None:
        return len(as_map(value))
    return len(value.type.items) if value.kind == "tuple" else value.size()


def length(value: Value) -> Value:
    need(value)
    if type(value) is Unknown and value.kind in ("list", "map", "tuple"):
        return _size(value)
    return len(value) if type(value) in (list, dict) else computed(len, value)


def iterable(value: Value) -> Value:
    _become(used_as_a_map(need(value)), list_of(ANY))
    if kind_of(value) not in ("list", "tuple", "map"):
        raise BadValue
    return value


def as_list(value: Value) -> list[Value]:
    """The items, or a map's keys. Their number can no longer change."""
    if kind_of(iterable(value)) == "map":
        return list(as_map(value))
    if type(value) is not Unknown:
        items = list(value if type(value) is list else pinned(value))
        if len(items) > _LONGEST_LIST:
            raise Abandoned(OUT_OF_RANGE)
        return items
    pinned(_size(value))
    return list(value.entries().values())


def as_map(value: Value) -> dict[str, Value]:
    if type(value) is not Unknown:
        return dict(value if type(value) is dict else pinned(value))
    entries = value.entries()
    if value.length is not None:
        pinned(value.length)
    value.fixed = True
    for entry in entries.values():
        entry.nullable = False
    return {k: v for k, v in entries.items() if pinned(is_present(v))}


def field(holder: Value, name: str, type_: Type) -> Value:
    _become(need(holder), _A_RECORD)
    if type(holder) is Record:
        if name in holder.fields or holder.base is None:
            return holder.fields.get(name)
        holder = holder.base
    if type(holder) is Unknown and holder.kind == "record":
        return holder.part(name, type_)
    if kind_of(holder) == "map":
        return item(holder, name)
    raise BadValue


def item(holder: Value, index: Value) -> Value:
    is_key = kind_of(index) in ("string", "any")
    _become(need(holder), map_of(ANY) if is_key else list_of(ANY))
    kind = kind_of(holder)
    if kind == "record":
        return field(holder, ops.text(pinned(need(index))), ANY)
    if kind == "map":
        return _entry(holder, need(index))
    position = _position(holder, index)
    if type(holder) is Unknown and holder.is_structure:
        return holder.part(position)
    if type(holder) is Term:
        return computed(operator.getitem, holder, position)
    return holder[position] if type(holder) is list else pinned(holder)[position]


def _entry(holder: Value, index: Value) -> Value:
    if type(holder) is Unknown and holder.length is None and not holder.fixed:
        # No input could have a key that the run has only just made up.
        key = ops.text(pinned(index))
        return None if ops.UNPREDICTABLE in key else holder.part(key)
    entries = as_map(holder)
    # An input that is used as a key is more telling if it is one.
    if type(index) in (Unknown, Term) and entries:
        force(is_a_key := computed(ops.within, index, list(entries)), True)
        # A table by an enum leaves the choice of value to a later condition.
        is_an_enum = any(each.choices for each in inputs_of(index))
        is_plain = not any(map(has_parts, entries.values()))
        if is_an_enum and is_plain and settled(is_a_key):
            return computed(operator.getitem, entries, index)
    return entries.get(ops.text(pinned(index)))


def _position(holder: Value, index: Value) -> int:
    _become(need(index), NUMBER)
    size = length(holder)
    if not require(binary(index, ">=", 0)):
        index = binary(index, "+", size)
    fits = require(binary(index, ">=", 0)) and require(binary(index, "<", size))
    position = pinned(index)
    if not fits or type(position) is not int:
        raise BadValue(holder)
    return position


def with_part(holder: Value, key: Value, value: Value) -> Value:
    """A copy of `holder` with one field, entry or item replaced."""
    _become(need(holder), _A_RECORD if type(key) is str else list_of(ANY))
    kind = kind_of(holder)
    if kind == "map":
        return {**as_map(holder), ops.text(pinned(need(key))): value}
    if kind == "record":
        name = ops.text(pinned(key))
        if type(holder) is Unknown:
            return Record(holder.type.name, {name: value}, holder)
        return Record(holder.type_name, {**holder.fields, name: value}, holder.base)
    position = _position(holder, key)
    items = as_list(holder)
    items[position] = value
    return items
