"""The versions of a workflow, and which of them a run may take."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from temporalio import workflow

from ._messages import fitted

Method = TypeVar("Method", bound=Callable[..., None])

MEMO_KEY = "twfgen-version"


class Version(NamedTuple):
    """A run records the `marker` of its version as it starts."""

    number: int
    marker: str
    code: type | None = None
    handlers: Mapping[str, str] = {}
    """The method of `code` for each kind and name, such as "signal Approve"."""
    children: Mapping[str, str] = {}
    """The marker of the version that it starts of each child."""
    has_silent_runs: bool = False
    """Whether it ran in production without recording its marker."""

    # Frozen support calls these two, so they must keep their names and meanings.
    def memo_for_child(self, name: str) -> dict[str, object]:
        marker = self.children.get(name)
        return {MEMO_KEY: {"exactly": marker}} if marker else {}

    def memo_for_next_run(self) -> dict[str, object]:
        return {MEMO_KEY: {"at_least": self.number}}

    def for_validator(self, sent: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
        update = workflow.current_update_info()
        handler = update and workflow.get_update_handler(update.name)
        return workflow.instance(), fitted(handler, sent) if handler else sent


class VersionNotHere(Exception):
    """Fails only the task, which the server then offers to other workers."""


def open_to_this_run(versions: Sequence[Version]) -> Sequence[Version]:
    """Any version if the run has begun. A new one must honour whoever started it."""
    if workflow.unsafe.is_replaying():
        return versions
    info = workflow.info()
    asked: dict[str, Any] = workflow.memo_value(MEMO_KEY, {})
    # A retry is the same run again, but continue-as-new moves on.
    has_continued = info.continued_run_id and info.attempt == 1
    if "exactly" in asked and not has_continued:
        wanted = f"version {asked['exactly']}"
        found = [each for each in versions if each.marker == asked["exactly"]]
    else:
        wanted = f"version {asked.get('at_least')} or later"
        found = [each for each in versions if each.number >= asked.get("at_least", 0)]
    if not found:
        raise VersionNotHere(f"This run needs {wanted}, which this worker lacks.")
    return found


def pinned_first(pin: Callable[[], Version]) -> Callable[[Method], Method]:
    """A run of another version must stall, and not fail on its arguments."""

    def decorate(initialise: Method) -> Method:
        @wraps(initialise)
        def pinning(self: Any, *given: Any) -> None:
            self._pinned = pin()
            initialise(self, *given)

        return cast(Method, pinning)

    return decorate
