"""Looking into values and changing them, which settles what their inputs must be."""

import operator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from twfgen import ir
from twfgen.language.types import ANY, NUMBER, NUMERIC, Type, list_of, map_of
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.solving import ERRORS, Constraints
from twfgen.scenarios.interpreter.values import (
    OPEN,
    Abandoned,
    Failure,
    Record,
    Term,
    Unknown,
    Value,
    current,
    pinned,
)

_LARGEST_TERM = 40
_LARGEST_VALUE = 5000
_LONGEST_LIST = 1500
_EMPTY: dict[str, Any] = {"bool": False, "list": [], "map": {}}
_KINDS = {
    str: "string",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    datetime: "time",
    bytes: "bytes",
}
_A_RECORD = Type("record")


def kind_of(value: Value) -> str:
    if type(value) is Unknown:
        return value.kind
    if type(value) is Record:
        return "record"
    if type(value) is Term:
        value = current(value)
    if isinstance(value, (list, dict)):
        return "list" if isinstance(value, list) else "map"
    if isinstance(value, timedelta):
        return "duration"
    return "null" if value is None else _KINDS.get(type(value), "promise")


def computed(function: ops.Operator, *operands: Value) -> Value:
    """A Term, or its result if that depends on no input. A misfit fails the run."""
    is_open = False
    for operand in operands:
        if type(operand) in OPEN:
            is_open = True
            if type(operand) is Unknown:
                operand.boxed, operand.is_used = False, True
    try:
        if is_open:
            term = Term(function, *operands)
            result = current(term)
            if term.size <= _LARGEST_TERM:
                return term
            pinned(term)
        else:
            result = function(*operands)
    except OverflowError:
        raise Abandoned("a value grows out of range") from None
    except ERRORS:
        raise Failure from None
    if type(result) is str and len(result) > _LARGEST_VALUE:
        raise Abandoned("a value grows out of range")
    if type(result) in (int, float, Decimal) and not abs(result) < 2**63:
        raise Abandoned("a value grows out of range")
    return result


def _become(value: Value, type_: Type) -> None:
    if type(value) is Unknown:
        value.become(type_)


def _used_as_a_map(value: Value) -> Value:
    """An untyped input that has only had parts read can still turn out to be a map."""
    if type(value) is Unknown and value.type is _A_RECORD:
        value.type, value.kind = map_of(ANY), "map"
    return value


class Structures:
    """An operation that a value does not suit raises Failure, as the run would fail."""

    def __init__(self, system: ir.System, constraints: Constraints) -> None:
        self.system, self.constraints = system, constraints

    def need(self, value: Value) -> Value:
        """A value to compute with."""
        if type(value) is Unknown:
            if value.presence is None:
                value.nullable = False
            elif not self.constraints.require(value.presence):
                raise Failure
            if value.kind == "null":
                raise Failure
        elif value is None or (type(value) is Term and current(value) is None):
            raise Failure
        return value

    def or_empty(self, value: Value, type_: Type) -> Value:
        """Null becomes false, or the empty list or map."""
        if type(value) is Unknown and value.presence is None and value.kind != "null":
            return value
        if self.constraints.settled(self.is_present(value)):
            return value
        return _EMPTY.get(self.system.shape(type_).kind)

    def is_present(self, value: Value) -> Value:
        if type(value) is Unknown:
            return value.kind != "null" and value.present()
        if type(value) is Term:
            return computed(operator.is_not, value, None)
        return value is not None

    def truth(self, value: Value) -> Value:
        if type(value) is Unknown:
            if value.kind in ("record", "tuple") or (value.boxed and value.nullable):
                return value.present()
            if value.is_structure:
                has_items = computed(ops.ORDERINGS[">"], self._size(value), 0)
                return computed(ops.both, value.presence or True, has_items)
            value.boxed = False
        return value if type(value) in (Unknown, Term) else bool(value)

    def alike(self, left: Value, right: Value) -> None:
        """An untyped input that meets a typed value takes that type."""
        for one, other in ((left, right), (right, left)):
            if type(one) is Unknown and one.kind == "any":
                kind = kind_of(other)
                if kind in NUMERIC:
                    one.become(NUMBER)
                elif kind == "bool":
                    one.become(Type(kind))

    def make_comparable(self, left: Value, right: Value) -> None:
        """For `<` and the like between values of unknown type."""
        self.alike(self.need(left), self.need(right))
        if "string" not in (kind_of(left), kind_of(right)):
            for side in (left, right):
                _become(side, NUMBER)
                if kind_of(side) in ("bool", "flag"):
                    raise Abandoned("it computes with a bool")

    def plus(self, left: Value, right: Value) -> Value:
        """`+` between values of unknown type."""
        if kind_of(left) == "list":
            more = self.as_list(right) if kind_of(right) == "list" else [right]
            return [*self.as_list(left), *more]
        self.alike(self.need(left), self.need(right))
        return computed(ops.add, left, right)

    def equal(self, left: Value, right: Value) -> Value:
        for one, other in ((left, right), (right, left)):
            if other is None and kind_of(one) not in ("bool", "flag"):
                return computed(operator.not_, self.is_present(one))
            if type(one) is Unknown and other in ([], {}) and one.is_structure:
                return computed(ops.equal, self.length(one), 0)
        self.alike(left, right)
        return computed(ops.equal, left, right)

    def contains(self, holder: Value, item: Value) -> Value:
        _used_as_a_map(self.need(holder))
        if kind_of(holder) == "map" and type(holder) is Unknown:
            return self.is_present(self.item(holder, item))
        if kind_of(holder) == "map":
            holder = list(holder)
            item = computed(ops.text, item)
        return computed(ops.within, item, holder)

    def _size(self, value: Unknown) -> Value:
        if value.kind == "map" and value.parts and value.length is None:
            return len(self.as_map(value))
        return len(value.type.items) if value.kind == "tuple" else value.size()

    def length(self, value: Value) -> Value:
        self.need(value)
        if type(value) is Unknown and value.kind in ("list", "map", "tuple"):
            return self._size(value)
        return len(value) if type(value) in (list, dict) else computed(len, value)

    def iterable(self, value: Value) -> Value:
        _become(_used_as_a_map(self.need(value)), list_of(ANY))
        if kind_of(value) not in ("list", "tuple", "map"):
            raise Failure
        return value

    def as_list(self, value: Value) -> list[Value]:
        """The items, or a map's keys. Their number can no longer change."""
        if kind_of(self.iterable(value)) == "map":
            return list(self.as_map(value))
        if type(value) is not Unknown:
            items = list(value if type(value) is list else pinned(value))
            if len(items) > _LONGEST_LIST:
                raise Abandoned("a value grows out of range")
            return items
        pinned(self._size(value))
        return [item for _, item in value.entries()]

    def as_map(self, value: Value) -> dict[str, Value]:
        if type(value) is not Unknown:
            return dict(value if type(value) is dict else pinned(value))
        entries = dict(value.entries())
        if value.length is not None:
            pinned(value.length)
        value.fixed = True
        for entry in entries.values():
            entry.nullable = False
        return {k: v for k, v in entries.items() if pinned(self.is_present(v))}

    def field(self, holder: Value, name: str, type_: Type) -> Value:
        _become(self.need(holder), _A_RECORD)
        if type(holder) is Record:
            if name in holder.fields or holder.base is None:
                return holder.fields.get(name)
            holder = holder.base
        if kind_of(holder) == "map":
            return self.item(holder, name)
        if type(holder) is Unknown and holder.kind == "record":
            return holder.part(name, type_)
        raise Failure

    def item(self, holder: Value, index: Value) -> Value:
        is_key = kind_of(index) in ("string", "any")
        _become(self.need(holder), map_of(ANY) if is_key else list_of(ANY))
        kind = kind_of(holder)
        if kind == "record":
            return self.field(holder, ops.text(pinned(self.need(index))), ANY)
        if kind == "map":
            return self._entry(holder, self.need(index))
        position = self._position(holder, index)
        if type(holder) is Unknown and holder.is_structure:
            return holder.part(position)
        return holder[position] if type(holder) is list else pinned(holder)[position]

    def _entry(self, holder: Value, index: Value) -> Value:
        if type(holder) is Unknown and holder.length is None and not holder.fixed:
            return holder.part(ops.text(pinned(index)))
        entries = self.as_map(holder)
        # An input that is used as a key is more telling if it is one.
        if type(index) in (Unknown, Term) and entries:
            self.constraints.require(computed(ops.within, index, list(entries)))
        return entries.get(ops.text(pinned(index)))

    def _position(self, holder: Value, index: Value) -> int:
        _become(self.need(index), NUMBER)
        size, require = self.length(holder), self.constraints.require
        if require(computed(ops.ORDERINGS[">="], index, 0)):
            fits = require(computed(ops.ORDERINGS["<"], index, size))
        else:
            index = computed(ops.add, index, size)
            fits = require(computed(ops.ORDERINGS[">="], index, 0))
        position = pinned(index)
        if not fits or type(position) is not int:
            raise Failure
        return position

    def with_part(self, holder: Value, key: Value, value: Value) -> Value:
        """A copy of `holder` with one field, entry or item replaced."""
        _become(self.need(holder), _A_RECORD if type(key) is str else list_of(ANY))
        kind = kind_of(holder)
        if kind == "map":
            return {**self.as_map(holder), ops.text(pinned(self.need(key))): value}
        if kind == "record":
            name = ops.text(pinned(key))
            if type(holder) is Unknown:
                return Record(holder.type.name, {name: value}, holder)
            return Record(holder.type_name, {**holder.fields, name: value}, holder.base)
        position = self._position(holder, key)
        items = self.as_list(holder)
        items[position] = value
        return items
