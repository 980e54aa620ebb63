"""Fields that the design typed only after a release, so old payloads may not fit them.

Such a value loads and travels as it is. Only reading it as that type fails.
"""

from typing import Annotated, Any, TypeVar

from pydantic import (
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapSerializer,
    WrapValidator,
)

from ._failures import reject

T = TypeVar("T")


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


def late_field(value: T, name: str) -> T:
    if isinstance(value, _Misfit):
        reject(f"{name} has the wrong type")
    return value
