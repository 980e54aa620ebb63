"""Made-up values of any type, for trying a design before it is implemented."""

import dataclasses
import enum
import inspect
import types
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)
from uuid import UUID

from pydantic import AwareDatetime, BaseModel

SAMPLE_TEXT = "sample"
_SCALARS: dict[object, object] = {
    None: None,
    type(None): None,
    bool: True,
    int: 1,
    float: 1.0,
    Decimal: Decimal("1.00"),
    bytes: SAMPLE_TEXT.encode(),
    timedelta: timedelta(seconds=5),
    UUID: UUID(int=1),
}
_DEEPEST_RECORD = 4


def bare(annotation: Any) -> Any:
    """The type under any `Annotated`, `NewType` and `type` statement."""
    while True:
        if get_origin(annotation) is Annotated:
            annotation = get_args(annotation)[0]
        elif hasattr(annotation, "__supertype__"):
            annotation = annotation.__supertype__
        elif type(annotation).__name__ == "TypeAliasType":
            annotation = annotation.__value__
        else:
            return datetime if annotation is AwareDatetime else annotation


def alternatives(annotation: Any) -> list[Any]:
    annotation = bare(annotation)
    if get_origin(annotation) in (Union, types.UnionType):
        return [each for part in get_args(annotation) for each in alternatives(part)]
    return [type(None) if annotation is None else annotation]


def sample_of(annotation: Any, within: tuple[Any, ...] = ()) -> Any:
    """`within` holds the types that are being filled, so that a recursive one ends."""
    kind = alternatives(annotation)[0]
    origin, items = get_origin(kind) or kind, get_args(kind)
    if origin is Literal:
        return items[0]
    if origin in (datetime, date):
        now = datetime.now(UTC).replace(microsecond=0)
        return now if origin is datetime else now.date()
    if origin in _SCALARS:
        return _SCALARS[origin]
    if origin in (str, Any, object) or not inspect.isclass(origin):
        return SAMPLE_TEXT
    if issubclass(origin, enum.Enum):
        return next(iter(origin))
    if kind in within:
        return None
    within = (*within, kind)
    if issubclass(origin, BaseModel) or dataclasses.is_dataclass(origin):
        return _record(origin, within)
    if origin is tuple:
        return tuple(sample_of(item, within) for item in items if item is not ...)
    item = sample_of(items[-1], within) if items else None
    if issubclass(origin, Mapping):
        return {} if item is None else {sample_of(items[0]): item}
    return [] if item is None else [item]


def _record(model: Any, within: tuple[Any, ...]) -> Any:
    if not issubclass(model, BaseModel):
        hints = get_type_hints(model)
        given = [field.name for field in dataclasses.fields(model) if field.init]
        return model(**{name: sample_of(hints[name], within) for name in given})
    shallow = len(within) <= _DEEPEST_RECORD
    # Unvalidated, since no made-up value could meet every constraint.
    return model.model_construct(
        **{
            name: sample_of(field.annotation, within)
            for name, field in model.model_fields.items()
            if shallow or field.is_required()
        }
    )


def sample_arguments(function: Callable[..., Any]) -> list[Any]:
    hints = get_type_hints(function)
    parameters = inspect.signature(function).parameters
    return [sample_of(hints.get(name, Any)) for name in parameters]
