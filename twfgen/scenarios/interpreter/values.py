"""Values whose inputs are still open to choice.

Whatever a scenario supplies starts as an Unknown with a sample value, and what the
design computes from it is a Term. A condition may later change the sample, within what
earlier conditions allow, so values are only read out when the run is over. Lists, maps
and records are never changed in place.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol

from twfgen import ir
from twfgen.language.types import ANY, BOOL, INT, PROBLEM, STRING, Type, as_text
from twfgen.runtime.testing.conventions import OPAQUE, START
from twfgen.scenarios.interpreter.constants import defaults_of
from twfgen.scenarios.interpreter.operators import BINARY, ERRORS, NUMBERS, Operator

Value = Any

OUT_OF_RANGE = "a value grows out of range"
ANY_LENGTH = "#length"
"""The key of a preset for the number of items that each list and map starts with."""
_DISTINCT_SAMPLES = 3
"""Later results of one call repeat, so that a long loop can be written as a loop."""
_LARGEST_TERM, _LONGEST_TEXT = 40, 5000
_STRUCTURES = ("record", "list", "map", "tuple")


class Abandoned(Exception):
    """The run would not make a sound test. The argument says why."""


class BadValue(Exception):
    """A line meets a value that it cannot use. If that is for being null, empty, zero
    or too short, the arguments are the value and, if it is known, its label."""

    origin: ir.Origin | None = None


class Record:
    """`fields` are those that the design set; any others are `base`'s."""

    def __init__(
        self, type_name: str, fields: dict[str, Value], base: Unknown | None = None
    ) -> None:
        self.type_name, self.fields, self.base = type_name, fields, base


class Term:
    """A function of values, of which some depend on an input."""

    def __init__(self, function: Operator, *operands: Value) -> None:
        self.function, self.operands = function, operands
        self.size: int = 1
        for operand in operands:
            if type(operand) is Term:
                self.size += operand.size
            elif type(operand) is list:
                self.size += max(
                    (each.size for each in operand if type(each) is Term), default=0
                )


class Unknown:
    """An input. The parts of a structure come into being as the design looks at them.

    An enum or a UUID is of the kind `string`, with fewer values to choose from.
    """

    def __init__(self, source: Samples, label: str, key: str, type_: Type) -> None:
        self.source, self.label, self.key = source, label, key
        self.value: Any = None
        self.presence: Unknown | None = None
        self.length: Unknown | None = None
        self.nullable = bool(type_.null)
        self.fixed = self.at_boundary = self.is_size = self.is_used = False
        self.parts: dict[Any, Unknown] = {}
        self.constraints: list[tuple[Value, bool]] = []
        self.opaque = label.replace(".", "-")
        """What tells it from other records, if none of its fields is ever read."""
        self._take(type_)

    def _take(self, type_: Type) -> None:
        source, types = self.source, self.source.system.types
        self.type = shape = types.shape(type_)
        self.kind, named = as_text(shape).kind, types.get(shape.name)
        self.choices = named.values if named else ()
        self.is_declared = bool(named and named.is_declared and self.kind == "record")
        self.boxed = shape.kind == "any" and type_.kind == "alias"
        self.is_structure = shape.kind in _STRUCTURES
        if self.is_structure:
            source.structures.append(self)
            return
        self.value = (self.choices or [source.sample(self.label, shape.kind)])[0]
        if self.key in source.presets:
            self.value, self.fixed = source.presets[self.key], True

    def become(self, type_: Type) -> None:
        """Gives a value of no particular type the one that its first use needs."""
        if self.kind != "any" or self.is_used or self.fixed:
            return
        if self.source.system.shape(type_).kind not in ("any", "null", "promise"):
            self._take(type_)

    def part(self, name: str | int, type_: Type = ANY) -> Unknown:
        """A field, an item or an entry. `type_` serves if this one's type has none."""
        if name not in self.parts:
            if self.kind == "record":
                type_ = self.source.fields(self.type).get(str(name), type_)
            else:
                type_ = self.type.items[int(name) if self.kind == "tuple" else 0]
            step = name + 1 if isinstance(name, int) else name
            label, key = f"{self.label}.{step}", f"{self.key}.{step}"
            part = self.parts[name] = Unknown(self.source, label, key, type_)
            if self.is_declared and name in self.source.fields(self.type):
                part.nullable = bool(part.type.null)
            else:
                part.nullable |= self.kind in ("record", "map")
        return self.parts[name]

    def _facet(self, name: str, type_: Type, value: Value) -> Unknown:
        facet = Unknown(self.source, "", f"{self.key}#{name}", type_)
        facet.suggest(value)
        return facet

    def suggest(self, value: Value) -> None:
        """A better sample, unless the value is preset."""
        if not self.fixed:
            self.value = value

    def present(self) -> Value:
        if self.presence is None and self.nullable:
            self.presence = self._facet("present", BOOL, True)
            self.presence.constraints = list(self.constraints)
        return self.presence or True

    def size(self) -> Unknown:
        """Of a list, or of a map that no key has been looked up in."""
        if self.length is None:
            depth = self.label.count(".")
            usual = self.source.presets.get(ANY_LENGTH, 2)
            self.length = self._facet("length", INT, usual if depth < 4 else 0)
            self.length.is_size = True
        return self.length

    def _keys(self) -> list[str]:
        key, size = self.type.key, self.size()
        if key and key.kind == "enum":
            choices = self.source.system.types[key.name].values
            if size.value > len(choices):
                raise Abandoned(OUT_OF_RANGE)
            return list(choices[: size.value])
        return [f"{'' if key else 'key-'}{n + 1}" for n in range(size.value)]

    def entries(self) -> dict[Any, Unknown]:
        """The parts that it has as its size stands, by position, key or name."""
        if self.kind == "tuple":
            return self._parts_named(range(len(self.type.items)))
        if self.kind == "list":
            return self._parts_named(range(self.size().value))
        if self.kind == "map" and (self.length or not self.parts):
            return self._parts_named(self._keys())
        if self.is_declared:
            defaults = self.source.defaults(self.type.name)
            for name in self.source.fields(self.type):
                if name not in self.parts and name not in defaults:
                    self.part(name)
        return dict(self.parts)

    def _parts_named(self, names: Iterable[str | int]) -> dict[Any, Unknown]:
        return {name: self.part(name) for name in names}


class Chooser(Protocol):
    """May change inputs, just before the run takes them as they stand."""

    def turns(self, condition: Value, truth: bool) -> bool:
        """Whether it has changed inputs, so that the condition loses this truth."""

    def pinning(self, leaf: Unknown) -> None: ...


class Samples:
    """Makes one run's inputs. Values differ, so that swapped arguments show."""

    chooser: Chooser | None = None
    unmet: tuple[Value, bool] | None = None
    """The last thing that the run required, and that earlier choices had ruled out."""

    def __init__(self, system: ir.System, presets: Mapping[str, Value]) -> None:
        self.system, self.presets = system, presets
        self.structures: list[Unknown] = []
        self.configs: dict[str, Unknown] = {}
        self._defaults: dict[str, dict[str, Any]] = {}
        self._made: dict[str, int] = {}
        self._numbers: dict[str, int] = {}

    @cached_property
    def prose(self) -> set[ir.Signature]:
        """The helpers that have no name to label their results with."""
        return {each.signature for each in self.system.helpers if each.kind == "prose"}

    def new(self, label: str, type_: Type) -> Unknown:
        count = self._made[label] = self._made.get(label, 0) + 1
        shown = label if count == 1 else f"{label}-{min(count, _DISTINCT_SAMPLES)}"
        return Unknown(self, shown, f"{label}@{count}", type_)

    def config(self, name: str, type_: Type) -> Unknown:
        """All runs that share these samples have workers with the same values."""
        if name not in self.configs:
            self.configs[name] = self.new(name, type_)
        return self.configs[name]

    def fields(self, record: Type) -> Mapping[str, Type]:
        named = self.system.types.get(record.name)
        return named.fields if named else {"type": STRING, "message": STRING}

    def defaults(self, record: str) -> dict[str, Any]:
        """Its lists and maps are shared, so they are for reading out alone."""
        if record not in self._defaults:
            self._defaults[record] = defaults_of(self.system.types, record)
        return self._defaults[record]

    def sample(self, label: str, kind: str) -> Value:
        if kind in ("string", "any"):
            return label.replace(".", "-")
        if kind in ("bool", "flag"):
            return True
        if kind in ("null", "promise", "enum") or not label:
            return None
        if kind == "bytes":
            return label.encode()
        number = self._numbers.setdefault(label, len(self._numbers) + 3)
        if kind == "float":
            return number + 0.5
        if kind == "decimal":
            return Decimal(f"{number}.25")
        if kind == "duration":
            return timedelta(minutes=number)
        if kind == "uuid":
            return sample_uuid(number)
        if kind in ("time", "date"):
            moment = START + timedelta(days=number)
            return moment if kind == "time" else moment.date()
        return number


def sample_uuid(number: int) -> str:
    return f"00000000-0000-4000-8000-{number:012}"


class Labelled(dict[str, Any]):
    """A record that the scenario supplies, which a test may keep in a variable."""

    label = ""


def current(value: Value, shown: bool = False) -> Any:
    """The plain value that today's choices give. `shown` is for the finished test."""
    kind = type(value)
    if kind not in _OPEN:
        return value
    if kind is Term:
        return value.function(*map(current, value.operands))
    if kind is not Unknown:
        return _container(value, shown)
    if value.presence is not None and not value.presence.value:
        return None
    if value.is_structure:
        return _structure(value, shown)
    return {OPAQUE: value.value} if shown and value.boxed else value.value


def _container(value: list[Value] | dict[Any, Value] | Record, shown: bool) -> Any:
    if isinstance(value, list):
        return [current(item, shown) for item in value]
    if isinstance(value, dict):
        return {key: current(item, shown) for key, item in value.items()}
    fields = (current(value.base, shown) or {}) | current(value.fields, shown)
    return {name: item for name, item in fields.items() if item is not None}


def _structure(value: Unknown, shown: bool) -> Any:
    parts = _container(value.entries(), shown)
    if value.kind in ("list", "tuple"):
        return list(parts.values())
    fields, defaults = value.source.fields(value.type), {}
    if value.is_declared:
        defaults = value.source.defaults(value.type.name)
        parts = dict.fromkeys(fields) | defaults | parts
    whole = Labelled()
    for name, plain in parts.items():
        # A null that was left out would be read as the default.
        if plain is not None or defaults.get(name) is not None:
            whole[name] = plain
    whole.label = value.label
    is_unread = value.kind == "record" and not (parts or value.type == PROBLEM)
    if is_unread and not value.is_declared and OPAQUE not in map(str.lower, fields):
        whole[OPAQUE] = value.opaque
    return whole


def inputs_of(value: Value) -> list[Unknown]:
    """All that a value depends on: structures, their parts, lengths and presences."""
    found: dict[Unknown, None] = {}
    pending = [value]
    while pending:
        if (kind := type(value := pending.pop())) not in _OPEN:
            continue
        if kind is Unknown:
            if value.presence:
                found[value.presence] = None
            found[value] = None
            if value.is_structure:
                pending += reversed(value.entries().values())
                pending.append(value.length)
        elif kind is Term:
            pending += reversed(value.operands)
        elif kind is Record:
            pending += value.fields, value.base
        else:
            pending += reversed(value if kind is list else value.values())
    return list(found)


def free_inputs(value: Value) -> list[Unknown]:
    """Those of its inputs that have a value of their own, which can still change."""
    return [each for each in inputs_of(value) if not (each.fixed or each.is_structure)]


def without_not(condition: Value, truth: bool) -> tuple[Value, bool]:
    while type(condition) is Term and condition.function is operator.not_:
        condition, truth = condition.operands[0], not truth
    return condition, truth


def pinned(value: Value) -> Any:
    """The plain value, whose inputs can no longer change."""
    if type(value) not in _OPEN:
        return value
    inputs = inputs_of(value)
    if inputs and (chooser := inputs[0].source.chooser):
        for each in inputs:
            chooser.pinning(each)
        inputs = inputs_of(value)
    for each in inputs:
        each.fixed = each.is_used = True
    return current(value)


def computed(function: Operator, *operands: Value) -> Value:
    """A Term, or its result if that depends on no input."""
    is_open = False
    for operand in operands:
        if type(operand) in _OPEN:
            is_open = True
            if type(operand) is Unknown:
                operand.boxed, operand.is_used = False, True
    try:
        if not is_open:
            result = function(*operands)
        elif (term := Term(function, *operands)).size > _LARGEST_TERM:
            result = pinned(term)
        else:
            current(term)
            return term
    except OverflowError:
        raise Abandoned(OUT_OF_RANGE) from None
    except ERRORS:
        raise BadValue from None
    is_too_long = type(result) is str and len(result) > _LONGEST_TEXT
    if is_too_long or (type(result) in NUMBERS and not abs(result) < 2**63):
        raise Abandoned(OUT_OF_RANGE)
    return result


def binary(left: Value, sign: str, right: Value) -> Value:
    return computed(BINARY[sign], left, right)


def has_parts(value: Value) -> bool:
    is_input = type(value) is Unknown
    return value.is_structure if is_input else type(value) in (Record, list, dict)


def kind_of(value: Value) -> str:
    if type(value) is Unknown:
        return value.kind
    return _KINDS.get(type(current(value) if type(value) is Term else value), "promise")


_OPEN = frozenset([Unknown, Term, Record, list, dict])
"""The classes of values that may depend on an input."""
_KINDS = {
    type(None): "null",
    str: "string",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    timedelta: "duration",
    datetime: "time",
    date: "date",
    bytes: "bytes",
    list: "list",
    dict: "map",
    Labelled: "map",
    Record: "record",
}
