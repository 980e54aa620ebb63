"""The retries, timeouts and close policies that directives give to calls, or forbid."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from twfgen.analysis.design import Options
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import retry_fault
from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.settings import RETRY_PROFILES, RetryProfile

_CLOSE_TIMEOUTS = ("start_to_close_timeout", "schedule_to_close_timeout")
_NOT_LOCAL = {
    "task_queue": "runs on its caller's worker",
    "heartbeat_timeout": "sends no heartbeats",
    "priority": "waits in no queue",
}
# A timeout is no error of the activity's, so the server knows it by other names.
_TIMEOUTS = ("TemporalTimeout:StartToClose", "TemporalTimeout:Heartbeat")
_RUN_TIMEOUTS = ("workflow_execution_timeout", "workflow_run_timeout")


def retry_profiles(resolution: Resolution) -> dict[str, RetryProfile]:
    return {**RETRY_PROFILES, **resolution.settings.retry_profiles}


def retry_option(
    resolution: Resolution, options: Options, directives: Sequence[s.Directive]
) -> Options:
    """What a `retry` directive adds to the options."""
    diagnostics = resolution.diagnostics
    added: Options = {}
    for directive in (each for each in directives if each.kind == "retry"):
        assert isinstance(directive.value, s.Name)
        name, profiles = directive.value.name, retry_profiles(resolution)
        if name not in profiles:
            diagnostics.error(
                directive.at,
                "UNKNOWN_RETRY_PROFILE",
                f"there is no retry profile `{name}`",
                did_you_mean(name, profiles) or f"choose from {', '.join(profiles)}",
            )
        elif added or "retry_policy" in options:
            diagnostics.error(
                directive.at,
                "DUPLICATE_OPTION_KEY",
                "this directive and a `retry_policy` both say how to retry",
                "keep one of them",
            )
        elif fault := retry_fault(profiles[name]):
            diagnostics.error(
                directive.at,
                "INVALID_OPTION_VALUE",
                f"Temporal would refuse the retry profile `{name}`: {fault}",
                "correct it in `[tool.twfgen]`",
            )
        else:
            added = {"retry_policy": profiles[name]}
    return added


def bound_retries(resolution: Resolution, caught: s.Call) -> None:
    """An activity that is retried for ever never fails, so its `catch` would not fire."""
    options = resolution.effective_options(caught)
    policy = options.get("retry_policy", {})
    assert isinstance(policy, Mapping)
    if not (policy.get("maximum_attempts") or "schedule_to_close_timeout" in options):
        standard = retry_profiles(resolution)["standard"]
        limit = standard.get("maximum_attempts", 0)
        bounded = {**(policy or standard), "maximum_attempts": limit}
        site = resolution.design.calls[caught]
        site.options = {**site.options, "retry_policy": bounded}


def stop_retrying(resolution: Resolution, caught: s.Call, kinds: Sequence[str]) -> None:
    """The errors that a `catch` names reach it at once."""
    policy = resolution.effective_options(caught).get("retry_policy")
    if caught.kind == "nexus" or (caught.kind == "workflow" and policy is None):
        return
    policy = policy or {}
    assert isinstance(policy, Mapping)
    listed = policy.get("non_retryable_error_types", ())
    assert isinstance(listed, tuple)
    timeouts = _TIMEOUTS if "TimeoutError" in kinds else ()
    joined = tuple(dict.fromkeys((*listed, *kinds, *timeouts)))
    site = resolution.design.calls[caught]
    site.options = {
        **site.options,
        "retry_policy": {**policy, "non_retryable_error_types": joined},
    }


def check_local_options(
    resolution: Resolution, activity: s.Activity, options: Sequence[s.Option]
) -> None:
    for option in options:
        if option.key in _NOT_LOCAL:
            resolution.diagnostics.error(
                option.at,
                "OPTION_MISPLACED",
                f"`{activity.name}` is run as a local activity, which "
                f"{_NOT_LOCAL[option.key]}",
                f"remove `{option.key}` here, or the `local` directive",
            )


def check_close_timeouts(resolution: Resolution, activity: s.Call) -> None:
    options = resolution.effective_options(activity)
    if {options[key] for key in _CLOSE_TIMEOUTS if key in options} == {timedelta()}:
        resolution.diagnostics.error(
            activity.at,
            "INVALID_OPTION_VALUE",
            f"Temporal would refuse to run `{activity.name}` with a timeout of zero",
            "give it a longer `start_to_close_timeout`",
        )


def protect_sagas(resolution: Resolution) -> None:
    """Keeps the server from ending a workflow before its compensations have run."""
    calls, origins = resolution.design.calls, resolution.origins
    starts: dict[s.Routine, list[s.Call]] = {}
    for call, site in calls.items():
        if call.kind == "workflow":
            starts.setdefault(site.callee, []).append(call)
    sagas = {origins[call] for call, site in calls.items() if site.compensations}
    for saga in sagas:
        for owner in (saga, *starts.get(saga, ())):
            _refuse_timeouts(resolution, saga.name, owner)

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
    resolution: Resolution, saga: str, owner: s.Routine | s.Call
) -> None:
    diagnostics, code = resolution.diagnostics, "PENDING_COMPENSATIONS"
    for option in owner.options:
        if option.key in _RUN_TIMEOUTS and not any(
            diagnostics.is_allowed(each.at, code) for each in (option, owner)
        ):
            diagnostics.error(
                option.at,
                code,
                f"the server would end `{saga}` at this timeout without running its "
                "compensations",
                "race its waits with a timer and `close fail`; or accept the loss with "
                f"`# twfgen: allow {code}`",
            )
