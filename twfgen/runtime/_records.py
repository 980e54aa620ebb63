"""How records travel."""

import base64
from datetime import timedelta
from functools import cache
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)
from typing_extensions import TypeAliasType


def wire(name: str) -> Any:
    """An optional field that travels under another name."""
    return Field(default=None, alias=name)


def loosely(key: str) -> str:
    """What is left of a key when case and underscores are ignored."""
    return key.replace("_", "").lower()


class Record(BaseModel):
    """Keeps fields it does not declare, and reads keys as other SDKs spell them."""

    model_config = ConfigDict(
        extra="allow",
        validate_by_name=True,
        serialize_by_alias=True,
        protected_namespaces=(),
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        _unchecked.append(cls)

    @model_validator(mode="before")
    @classmethod
    def _respell_keys(cls, data: Any) -> Any:
        exact, loose = _keys_of(cls)
        if not isinstance(data, dict) or data.keys() <= exact:
            return data
        respelled = dict(data)
        for key in data:
            if key not in exact and loosely(key) in loose:
                name, wire_name = loose[loosely(key)]
                if name not in respelled and wire_name not in respelled:
                    respelled[wire_name] = respelled.pop(key)
        return respelled


_unchecked: list[type[Record]] = []


def complete_records() -> None:
    """Resolve forward references now, since in the sandbox pydantic may not find them."""
    while _unchecked:
        _unchecked.pop().model_rebuild(raise_errors=False)


@cache
def _keys_of(model: type[Record]) -> tuple[set[str], dict[str, tuple[str, str]]]:
    pairs = [(name, each.alias or name) for name, each in model.model_fields.items()]
    exact = {key for pair in pairs for key in pair}
    return exact, {loosely(pair[1]): pair for pair in reversed(pairs)}


def _unchanged(value: Any) -> Any:
    return value


def _from_base64(value: Any) -> Any:
    return base64.b64decode(value, b"-_", True) if isinstance(value, str) else value


def _to_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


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
        PlainSerializer(_to_base64, when_used="json"),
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
