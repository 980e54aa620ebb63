"""The design's `config` values: read from `--param`, and handed to each run as it starts."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import from_json
from temporalio import activity
from temporalio.exceptions import ApplicationError

from ..workflow.configuring import CONFIG_ACTIVITY
from ..workflow.data.values import adapter_for, convert
from .implementations import CannotStart, Function
from .samples import sample_of

_REQUIRED = inspect.Parameter.empty


class Config(NamedTuple):
    kind: Any
    default: Any = _REQUIRED


def _read(name: str, text: str, kind: Any) -> Any:
    """As text if the type takes that, so that strings need no quotes, and else as JSON."""
    try:
        return convert(text, kind, name)
    except ApplicationError as error:
        why = error.message
    try:
        with suppress(ValueError):
            return convert(from_json(text), kind, name)
    except ApplicationError as error:
        why = error.message
    raise CannotStart(f"--param {why}")


def config_activity(
    configs: Mapping[str, Config], params: Mapping[str, str], or_samples: bool = False
) -> Function:
    """The local activity by which a run asks. Its result is what the history records."""
    values: dict[str, Any] = {}
    for name, (kind, value) in configs.items():
        if name in params:
            value = _read(name, params[name], kind)
        elif value is _REQUIRED and or_samples:
            value = sample_of(kind)
        if value is not _REQUIRED:
            values[name] = adapter_for(kind).dump_python(value, mode="json")
    if missing := [name for name in configs if name not in values]:
        flags = " ".join(f"--param {name}=VALUE" for name in missing)
        raise CannotStart(f"The design has a config with no default: give {flags}.")

    @activity.defn(name=CONFIG_ACTIVITY)
    async def configured(names: list[str]) -> list[Any]:
        return [values[name] for name in names]

    return configured
