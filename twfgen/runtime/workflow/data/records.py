"""How records travel."""

import base64
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapSerializer,
    WrapValidator,
    model_serializer,
    model_validator,
)
from pydantic_core import to_jsonable_python
from typing_extensions import TypeAliasType

from .failures import reject
from .wire_format import (
    alternatives,
    for_json,
    has_nested_containers,
    is_any_number,
    keeping_digits,
    parts_of,
    with_empty_containers,
)

T = TypeVar("T")

# Under this key, validation carries what it was given to the finished record.
_GIVEN = "\0given"
_ORIGIN = "_origin"


def wire(name: str) -> Any:
    """An optional field that travels under another name."""
    return Field(default=None, alias=name)


def loosely(key: str) -> str:
    """What is left of a key when case and inner underscores are ignored."""
    inner = key.strip("_")
    return key.replace(inner, inner.replace("_", "")).lower()


@dataclass(frozen=True)
class _Origin:
    """How a record came to be, which plays no part in comparing records."""

    has_arrived: bool = field(compare=False)
    reworded: Mapping[str, tuple[Any, Any]] = field(compare=False)
    """Each field that reading changed, with its JSON and what that was read as."""

    def __deepcopy__(self, memo: object) -> "_Origin":
        return self


_BUILT, _ARRIVED = _Origin(False, {}), _Origin(True, {})


class Record(BaseModel):
    """Reads keys as other SDKs spell them. What nothing changes leaves as it came."""

    model_config = ConfigDict(
        extra="allow",
        validate_by_name=True,
        serialize_by_alias=True,
        protected_namespaces=(),
        hide_input_in_errors=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        _unchecked.append(cls)

    # A wrap validator would also run for each finished record in a list.
    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any, info: ValidationInfo) -> Any:
        layout, has_arrived = _layout_of(cls), info.mode == "json"
        if not isinstance(data, dict):
            return data
        given, others = _respelled(data, layout, has_arrived)
        prepared = dict(given)
        for key, kind in layout.never_null.items():
            if key in given and given[key] is None:
                prepared[key] = with_empty_containers(None, kind)
                if prepared[key] is None:
                    del prepared[key]
        for key, kind in layout.nested.items():
            if given.get(key) is not None:
                prepared[key] = with_empty_containers(given[key], kind)
        if cls.model_config["extra"] == "allow" and (has_arrived or layout.numbers):
            prepared[_GIVEN] = has_arrived, given, others
            return prepared
        return others | prepared

    def model_post_init(self, context: Any, /) -> None:
        # A declared private attribute would double what each record costs to make.
        private = {**(self.__pydantic_private__ or {}), _ORIGIN: self._take_given()}
        object.__setattr__(self, "__pydantic_private__", private)

    def _take_given(self) -> _Origin:
        extra = self.model_extra
        if not extra or _GIVEN not in extra:
            return _BUILT
        has_arrived, given, others = extra.pop(_GIVEN)
        self.model_fields_set.discard(_GIVEN)
        extra.update(others)
        layout, values, reworded = _layout_of(type(self)), vars(self), {}
        for name, key in layout.keys.items():
            if (came := given.get(key, given.get(name))) is None:
                continue
            if name in layout.numbers:
                values[name] = keeping_digits(came, values[name])
            if has_arrived and _is_reworded(came, values[name]):
                reworded[name] = deepcopy((came, values[name]))
        if not has_arrived:
            return _BUILT
        return _Origin(True, reworded) if reworded else _ARRIVED

    # With a return type, pydantic would leave the fields out of the JSON schema.
    @model_serializer(mode="wrap", when_used="json")
    def _as_it_came(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        origin = (self.__pydantic_private__ or {}).get(_ORIGIN, _BUILT)
        layout, values = _layout_of(type(self)), vars(self)
        dumped = dump(self._with_base64(layout.untyped) if layout.untyped else self)
        dumped.pop(_GIVEN, None)
        if not (layout.numbers or origin.reworded or None in dumped.values()):
            return dumped
        for name, alias in layout.keys.items():
            key, value = alias if alias in dumped else name, values.get(name)
            if key not in dumped:
                continue
            if value is None:
                if origin.has_arrived and name not in self.model_fields_set:
                    del dumped[key]
            elif name in origin.reworded and origin.reworded[name][1] == value:
                dumped[key] = origin.reworded[name][0]
            elif name in layout.numbers:
                dumped[key] = to_jsonable_python(value)
        return dumped

    def _with_base64(self, untyped: set[str]) -> "Record":
        values = vars(self)
        encoded = {name: for_json(values.get(name)) for name in untyped}
        has_bytes = any(values.get(name) != each for name, each in encoded.items())
        return self.model_copy(update=encoded) if has_bytes else self


_unchecked: list[type[Record]] = []


def complete_records() -> None:
    """Resolve forward references now, since in the sandbox pydantic may not find them."""
    while _unchecked:
        _unchecked.pop().model_rebuild(raise_errors=False)


class _Layout(NamedTuple):
    keys: dict[str, str]
    """The key under which each attribute travels."""
    attributes: dict[str, str]
    """The attribute for each of those keys, and for its loose spelling."""
    nested: dict[str, Any]
    """The type of each key that holds lists or maps inside others."""
    never_null: dict[str, Any]
    """The type of each key whose null is the empty list or map, or else its default."""
    numbers: set[str]
    untyped: set[str]


@cache
def _layout_of(model: type[Record]) -> _Layout:
    fields = model.model_fields
    keys = {name: each.alias or name for name, each in fields.items()}
    kinds: dict[str, Any] = {name: each.annotation for name, each in fields.items()}
    numbers = {name for name, kind in kinds.items() if is_any_number(kind)}
    return _Layout(
        keys,
        {loosely(key): name for name, key in reversed(keys.items())}
        | {key: name for name, key in keys.items()},
        {keys[n]: kind for n, kind in kinds.items() if has_nested_containers(kind)},
        {
            keys[name]: kind
            for name, kind in kinds.items()
            if not fields[name].is_required()
            and fields[name].default is not None
            and {Any, type(None)}.isdisjoint(alternatives(kind))
        },
        numbers,
        {name for name, kind in kinds.items() if Any in parts_of(kind)},
    )


def _respelled(
    data: dict[str, Any], layout: _Layout, has_arrived: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data under the record's keys, and what pydantic would mistake for a field."""
    given, others = dict(data), {}
    for key in data:
        name = layout.attributes.get(key)
        if (name and layout.keys[name] == key) or not isinstance(key, str):
            continue
        if key in layout.keys and not has_arrived:
            continue
        name = layout.attributes.get(loosely(key))
        if name and layout.keys[name] not in given:
            given[layout.keys[name]] = given.pop(key)
        elif key in layout.keys:
            others[key] = given.pop(key)
    return given, others


def _is_reworded(came: Any, read: Any) -> bool:
    if came is read or isinstance(read, BaseModel):
        return False
    if isinstance(came, list) and isinstance(read, list):
        return any(map(_is_reworded, came, read))
    if isinstance(came, dict) and isinstance(read, dict):
        return any(map(_is_reworded, came.values(), read.values()))
    return type(came) is not type(read)


def _unchanged(value: Any) -> Any:
    return value


def _from_base64(value: Any) -> Any:
    return base64.b64decode(value, b"-_", True) if isinstance(value, str) else value


def _from_nanoseconds(value: Any) -> Any:
    is_number = isinstance(value, int | float)
    return timedelta(microseconds=value // 1000) if is_number else value


def to_nanoseconds(value: timedelta) -> int:
    return value // timedelta(microseconds=1) * 1000


# The SDK would strip a plain Annotated alias from a signature.
Truthy = TypeAliasType(
    "Truthy", Annotated[bool, PlainValidator(_unchanged), PlainSerializer(_unchanged)]
)
"""A value that the design only tests. Any JSON is accepted, and passed on as it is."""

Base64Bytes = TypeAliasType(
    "Base64Bytes",
    Annotated[
        bytes,
        BeforeValidator(_from_base64),
        PlainSerializer(for_json, when_used="json"),
    ],
)

Nanoseconds = TypeAliasType(
    "Nanoseconds",
    Annotated[
        timedelta,
        BeforeValidator(_from_nanoseconds),
        PlainSerializer(to_nanoseconds, when_used="json"),
    ],
)
"""A duration as Go writes it."""


class _Misfit:
    as_it_came: Any


_MARKED = {
    kind: type(kind.__name__, (_Misfit, int if kind is bool else kind), {})
    for kind in (bool, int, float, str, list, dict)
}


def _kept(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, _Misfit):
        return value
    try:
        return validate(value)
    except ValidationError:
        if type(value) not in _MARKED:
            raise
        misfit = _MARKED[type(value)](value)
        misfit.as_it_came = value
        return misfit


# With a return type, pydantic would leave the field's own type out of the JSON schema.
def _written(value: Any, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
    return value.as_it_came if isinstance(value, _Misfit) else dump(value)


LateField = Annotated[T, WrapValidator(_kept), WrapSerializer(_written)]
"""A field that the design typed only after a release, so old payloads may not fit it.

Such a value loads and travels as it is. Only reading it, through `late_field`, fails.
"""


def late_field(value: T, name: str) -> T:
    if isinstance(value, _Misfit):
        reject(f"{name} has the wrong type")
    return value
