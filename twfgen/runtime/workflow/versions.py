"""Keeps each run of a released workflow on the version that it began on."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from pydantic import ValidationError
from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from .data.failures import reject
from .data.values import misfit
from .messages import fitted, open_to_more, validator_name

P = ParamSpec("P")
T = TypeVar("T")
Method = Callable[..., Any]

MEMO_KEY = "twfgen-version"
# Started, then a task that is scheduled, started and completed, and the start of another.
_EVENTS_AT_SECOND_TASK = 6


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


def pinned_first(
    pin: Callable[[], Version],
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """A run of another version must stall, and not fail on its arguments."""

    def decorate(initialise: Callable[P, None]) -> Callable[P, None]:
        @wraps(initialise)
        def pinning(*given: P.args, **named: P.kwargs) -> None:
            vars(given[0])["_pinned"] = pin()
            initialise(*given, **named)

        return pinning

    return decorate


def undecoded(
    like: Callable[Concatenate[Any, P], T],
) -> Callable[[Method], Callable[Concatenate[Any, P], T]]:
    """Callers see the signature of `like`, but the SDK leaves the payloads as they are.

    It would decode them before the run's version, and so their types, are known.
    """

    def decorate(method: Method) -> Callable[Concatenate[Any, P], T]:
        vars(method)["__wrapped__"] = like
        raw = dict.fromkeys(_hints(like), RawValue)
        method.__annotations__ = like.__annotations__ | raw
        return cast(Callable[Concatenate[Any, P], T], method)

    return decorate


def undecoded_validator(
    like: Callable[Concatenate[Any, P], object],
) -> Callable[[Method], Callable[Concatenate[Any, P], None]]:
    """The SDK wants a validator to have the signature of its update."""

    def decorate(method: Method) -> Callable[Concatenate[Any, P], None]:
        validator: Method = undecoded(like)(open_to_more(method))
        return validator

    return decorate


def _hints(method: Method) -> dict[str, Any]:
    annotations = getattr(method, "__annotations__", {})
    return {name: hint for name, hint in annotations.items() if name != "return"}


def _decoded(sent: Sequence[Any], method: Method, newest: Method) -> list[Any]:
    """As the SDK would for `method`, less the parameters that came after its version."""
    hints, converter = list(_hints(method).values()), workflow.payload_converter()
    if len(sent) <= len(_hints(newest)):
        sent = sent[: len(hints)]
    # The SDK has decoded them without types if their number is not the newest's.
    payloads = [
        each.payload if isinstance(each, RawValue) else converter.to_payload(each)
        for each in sent
    ]
    try:
        types = hints if len(hints) == len(payloads) else None
        return converter.from_payloads(payloads, types)
    except ValidationError as error:
        reject(misfit(f"an argument of {method.__name__}", error))


class _Retired:
    """Stalls a run until a worker that has its version comes back."""

    async def run(self) -> None:
        # A signal that nothing handles would not wake the condition below.
        workflow.set_dynamic_signal_handler(_ignore)
        # Replay stops at the history's first command. Without one, it gets past here.
        await workflow.wait_condition(lambda: not workflow.unsafe.is_replaying())
        raise workflow.NondeterminismError("This run's version is retired or unknown.")


def _ignore(name: str, arguments: Sequence[RawValue]) -> None:
    pass


UNKNOWN = Version(0, "", _Retired)


class VersionedRun:
    """`versions` has the newest first, and `pin` chooses among them."""

    def __init__(
        self,
        versions: Sequence[Version],
        pin: Callable[[], Version],
        sent: Sequence[Any],
    ) -> None:
        self._versions, self._pin, self._sent = versions, pin, sent
        self._version: Version | None = None
        self._object: Any = None
        self._arguments: list[Any] = []
        # Otherwise it depends on what comes first: an update, or anything else.
        if not self._may_have_begun_silently():
            self._drop_other_handlers(self._begin())

    def _may_have_begun_silently(self) -> bool:
        """A run with no marker and no command yet looks new when an update wakes it."""
        return (
            self._versions[-1].has_silent_runs
            and not workflow.unsafe.is_replaying()
            and workflow.info().get_current_history_length() >= _EVENTS_AT_SECOND_TASK
        )

    def _begin(self) -> Version:
        if self._version is None:
            is_woken = workflow.current_update_info() is not None
            version = self._versions[-1] if is_woken else self._pin()
            code: Any = version.code
            if version is not UNKNOWN:
                newest: Any = self._versions[0].code
                self._arguments = _decoded(self._sent, code.run, newest.run)
            self._object = code(*(self._arguments if _hints(code.__init__) else ()))
            self._version = version
        return self._version

    def _drop_other_handlers(self, version: Version) -> None:
        """The SDK then refuses them, as it would on a worker of that version."""
        every = {handler for each in self._versions for handler in each.handlers}
        for handler in sorted(every - version.handlers.keys()):
            kind, _, name = handler.partition(" ")
            if kind == "query":
                workflow.set_query_handler(name, None)
            elif kind == "update":
                workflow.set_update_handler(name, None)

    def _newest(self, handler: str) -> Method:
        version = next(each for each in self._versions if handler in each.handlers)
        method: Method = getattr(version.code, version.handlers[handler])
        return method

    def _bound(self, handler: str, sent: Sequence[Any]) -> tuple[Method, list[Any]]:
        version = self._begin()
        if handler not in version.handlers:
            reject(f"this run's version has no {handler}", "UnknownHandler")
        method = getattr(self._object, version.handlers[handler])
        return method, _decoded(sent, method, self._newest(handler))

    async def run(self) -> Any:
        self._drop_other_handlers(self._begin())
        return await self._object.run(*self._arguments)

    async def signal(self, name: str, sent: Sequence[Any]) -> None:
        self._begin()
        try:
            method, arguments = self._bound(f"signal {name}", sent)
        except ApplicationError as error:
            workflow.logger.error("Dropping a signal to %s: %s", name, error)
        else:
            await _outcome(method(*arguments))

    def query(self, name: str, sent: Sequence[Any]) -> Any:
        method, arguments = self._bound(f"query {name}", sent)
        return method(*arguments)

    async def update(self, name: str, sent: Sequence[Any]) -> Any:
        method, arguments = self._bound(f"update {name}", sent)
        return await _outcome(method(*arguments))

    def validate(self, name: str, sent: Sequence[Any]) -> None:
        method, arguments = self._bound(f"update {name}", sent)
        if check := getattr(self._object, validator_name(method.__name__), None):
            check(*arguments)

    def for_validator(self, sent: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
        """The version's own object, and the arguments as today's validator takes them."""
        self._begin()
        update = workflow.current_update_info()
        assert update is not None
        newest = self._newest(f"update {update.name}")
        return self._object, fitted(newest, tuple(_decoded(sent, newest, newest)))

    def memo_for_child(self, name: str) -> dict[str, object]:
        return self._begin().memo_for_child(name)

    def memo_for_next_run(self) -> dict[str, object]:
        return self._begin().memo_for_next_run()


async def _outcome(result: Any) -> Any:
    return await result if inspect.iscoroutine(result) else result
