"""Continue-as-new, with what the next run must know in its memo."""

from collections.abc import Callable
from typing import NoReturn, ParamSpec

from temporalio import workflow

from .data.failures import reject
from .data.wire_format import for_payload
from .limits import PAYLOAD_BYTES, checked_size, size_of
from .work import of_this_run, pinned_version

P = ParamSpec("P")

MEMO_BYTES = PAYLOAD_BYTES * 7 // 10
"""Bytes in a memo: 70% of a payload, since a codec can make it larger. More is
`PayloadTooLarge` in an upsert, and `BacklogTooLarge` in what continue-as-new hands over."""

BACKLOG_KEY = "twfgen-backlog"
COMPENSATIONS_KEY = "twfgen-compensations"
_CONDITIONS_KEY = "twfgen-conditions"
_FOR_ONE_RUN = BACKLOG_KEY, COMPENSATIONS_KEY, _CONDITIONS_KEY


def _handed_over() -> dict[str, object]:
    return of_this_run("_handed_over", dict)


def hand_over(key: str, value: object) -> None:
    _handed_over()[key] = value


def upserted_keys() -> set[str]:
    """The SDK would give the next run the memo that this one began with."""
    return of_this_run("_upserted_keys", set)


def leave_set(conditions: dict[str, bool]) -> None:
    """Hand over those that a handler has set since the body last looked."""
    if names := [name for name, is_set in conditions.items() if is_set]:
        hand_over(_CONDITIONS_KEY, names)


def was_left_set(condition: str) -> bool:
    return condition in workflow.memo_value(_CONDITIONS_KEY, ())


def continue_as_new(
    run: Callable[P, object], /, *arguments: P.args, **_: P.kwargs
) -> NoReturn:
    """`run` is here so that a type checker can check the arguments."""
    checked_size(arguments, "continue-as-new")
    # The next run inherits the memo unless it is given one that is not empty.
    inherited = workflow.info().raw_memo
    stale = (key for key in _FOR_ONE_RUN if key in inherited)
    changes = {key: {} for key in stale} | _handed_over()
    if pinned := pinned_version():
        changes |= pinned.memo_for_next_run()
    memo = None
    if changes or upserted_keys():
        memo = {**workflow.memo(), **changes} or {BACKLOG_KEY: {}}
    kept = sum(inherited[key].ByteSize() for key in inherited if key not in changes)
    most = min(MEMO_BYTES, PAYLOAD_BYTES * 9 // 10 - kept)
    if _handed_over() and (size := size_of(_handed_over())) > most:
        reject(
            f"continue-as-new would hand over {size:,} bytes of untaken arrivals and "
            f"compensations, and {most:,} fit",
            "BacklogTooLarge",
        )
    workflow.continue_as_new(args=[*map(for_payload, arguments)], memo=memo)
