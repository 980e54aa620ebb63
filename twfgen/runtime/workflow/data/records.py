"""How records travel."""

import base64
from datetime import timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapSerializer,
    WrapValidator,
)
from typing_extensions import TypeAliasType

from .failures import reject
from .plain_values import unchanged
from .record_schemas import as_declared, record_schema
from .wire_format import for_json

T = TypeVar("T")


def wire(name: str) -> Any:
    """An optional field that travels under another name."""
    return Field(default=None, alias=name)


_CONFIG = ConfigDict(
    extra="allow",
    validate_by_name=True,
    serialize_by_alias=True,
    protected_namespaces=(),
    hide_input_in_errors=True,
)
_HARMLESS = {"use_attribute_docstrings", "validate_by_alias"}
"""The other settings that a generated model may have."""


class Record(BaseModel):
    """Reads keys as other SDKs spell them. What nothing changes leaves as it came."""

    model_config = _CONFIG

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        _unchecked.append(cls)

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: GetCoreSchemaHandler, /
    ) -> Any:
        changed = {
            key for key, to in cls.model_config.items() if _CONFIG.get(key) != to
        }
        return record_schema(cls, handler(source), handler, changed <= _HARMLESS)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: Any, handler: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        return handler(as_declared(schema))


_unchecked: list[type[Record]] = []


def complete_records() -> None:
    """Resolve forward references now, since in the sandbox pydantic may not find them."""
    while _unchecked:
        _unchecked.pop().model_rebuild(raise_errors=False)


def _from_base64(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # Both alphabets are read, and `altchars` is going to refuse the standard one.
    return base64.b64decode(value.replace("-", "+").replace("_", "/"), validate=True)


def _from_nanoseconds(value: Any) -> Any:
    is_number = isinstance(value, int | float)
    return timedelta(microseconds=value // 1000) if is_number else value


def to_nanoseconds(value: timedelta) -> int:
    return value // timedelta(microseconds=1) * 1000


# The SDK would strip a plain Annotated alias from a signature.
Truthy = TypeAliasType(
    "Truthy", Annotated[bool, PlainValidator(unchanged), PlainSerializer(unchanged)]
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
