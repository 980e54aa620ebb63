"""Gives a run the worker's `config` values, through its history."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypeVar
from zlib import crc32

from temporalio import workflow
from typing_extensions import TypeForm

from .calling import ActivityOptions, run_activity
from .data.values import as_text, convert

T = TypeVar("T")

CONFIG_ACTIVITY = "twfgen-config"
"""Takes a list of names, and gives their values. Histories and releases depend on that."""

_OPTIONS: ActivityOptions = {
    "is_local": True,
    "start_to_close_timeout": timedelta(minutes=1),
}


class NotConfigured(Exception):
    """Fails only the task, so the run goes on once a worker has the values."""


class RunConfig:
    def __init__(self, values: Mapping[str, object]) -> None:
        self._values = values

    def read(self, name: str, kind: TypeForm[T]) -> T:
        """The run's own copy of a value."""
        return convert(self._values[name], kind, name)


async def configured(*names: str, defaults: Mapping[str, object] = {}) -> RunConfig:
    """A worker that twfgen did not build has no values, so there the defaults hold.

    A marker then records which they were, and a run stalls if they have since changed.
    """
    marker = f"twfgen-defaults-{crc32(as_text(dict(defaults)).encode()):08x}"
    if workflow.unsafe.is_replaying() and workflow.patched(marker):
        return RunConfig(defaults)
    values: list[Any] | None
    try:
        values = await run_activity(CONFIG_ACTIVITY, [names], list[Any], _OPTIONS)
    except ValueError:
        # The SDK says so at once if the worker lacks a local activity.
        values = None
    if values:
        return RunConfig(dict(zip(names, values, strict=True)))
    has_all_defaults = defaults.keys() >= {*names}
    if has_all_defaults and (values is not None or workflow.patched(marker)):
        return RunConfig(defaults)
    raise NotConfigured(
        f"This run needs the config {', '.join(names)}, which this worker cannot give. "
        "Build the worker from workers.py."
    )
