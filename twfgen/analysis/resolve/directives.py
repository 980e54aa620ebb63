"""Retry profiles, as the `retry` directive names them and `catch` needs them."""

from collections.abc import Mapping, Sequence

from twfgen.analysis.design import Options
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import retry_fault
from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements
from twfgen.settings import RETRY_PROFILES, RetryProfile, Settings


def retry_profiles(settings: Settings) -> dict[str, RetryProfile]:
    return {**RETRY_PROFILES, **settings.retry_profiles}


def with_retry_directive(
    resolution: Resolution, options: Options, directives: Sequence[s.Directive]
) -> Options:
    diagnostics = resolution.diagnostics
    for directive in directives:
        if directive.kind != "retry":
            continue
        name, profiles = directive.value.name, retry_profiles(resolution.settings)
        if name not in profiles:
            diagnostics.error(
                directive.at,
                "UNKNOWN_RETRY_PROFILE",
                f"there is no retry profile `{name}`",
                did_you_mean(name, profiles) or f"choose from {', '.join(profiles)}",
            )
        elif "retry_policy" in options:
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
            options = {**options, "retry_policy": profiles[name]}
    return options


def bound_caught_retries(resolution: Resolution) -> None:
    """An activity that is retried for ever never fails, so its `catch` would not fire."""
    design = resolution.design
    standard = retry_profiles(resolution.settings)["standard"]
    routines = [each for w in design.workflows for each in w.routines]
    for line in (each for routine in routines for each in statements(routine.body)):
        if not isinstance(line, s.Await):
            continue
        call = design.source(line.target)
        if not (isinstance(call, s.Call) and call in design.calls):
            continue
        if call.kind != "activity" or all(d.kind != "catch" for d in line.directives):
            continue
        options = resolution.effective_options(call)
        policy = options.get("retry_policy", {})
        assert isinstance(policy, Mapping)
        if not (
            policy.get("maximum_attempts") or "schedule_to_close_timeout" in options
        ):
            limit = {"maximum_attempts": standard.get("maximum_attempts", 0)}
            site = design.calls[call]
            bounded = {**(policy or standard), **limit}
            site.options = {**site.options, "retry_policy": bounded}
