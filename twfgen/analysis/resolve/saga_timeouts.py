"""Keeps the server from ending a workflow before its compensations have run."""

from collections.abc import Sequence

from twfgen.analysis.resolve.context import Resolution
from twfgen.diagnostics import Position
from twfgen.parser import syntax as s

_TIMEOUTS = ("workflow_execution_timeout", "workflow_run_timeout")


def protect_sagas(resolution: Resolution) -> None:
    calls, origins = resolution.design.calls, resolution.origins
    sagas = {origins[call] for call, site in calls.items() if site.compensation}
    for saga in sagas:
        _refuse_timeouts(resolution, saga, saga.options, saga.at)
    starts: dict[s.Routine, list[s.Call]] = {}
    for call, site in calls.items():
        if call.kind == "workflow":
            starts.setdefault(site.callee, []).append(call)
            if site.callee in sagas:
                _refuse_timeouts(resolution, site.callee, call.options, call.at)

    # A terminated parent could not wait for its own children to be undone.
    waiting: list[s.Routine] = list(sagas)
    while waiting:
        for call in starts.pop(waiting.pop(), ()):
            parent = origins[call]
            if isinstance(parent, s.Workflow) and not call.detached:
                waiting.append(parent)
                if "parent_close_policy" not in resolution.effective_options(call):
                    policy = {"parent_close_policy": "REQUEST_CANCEL"}
                    calls[call].options = {**calls[call].options, **policy}


def _refuse_timeouts(
    resolution: Resolution,
    saga: s.Routine,
    options: Sequence[s.Option],
    owner: Position,
) -> None:
    diagnostics = resolution.diagnostics
    for option in options:
        if option.key in _TIMEOUTS and not any(
            diagnostics.is_allowed(at, "PENDING_COMPENSATIONS")
            for at in (option.at, owner)
        ):
            diagnostics.error(
                option.at,
                "PENDING_COMPENSATIONS",
                f"the server would end `{saga.name}` at this timeout without running "
                "its compensations",
                "race its waits with a timer and `close fail`; or accept the loss with "
                "`# twfgen: allow PENDING_COMPENSATIONS`",
            )
