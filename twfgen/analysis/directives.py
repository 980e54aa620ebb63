"""The `# twfgen: retry` directive, and the retry profiles that it names."""

from collections.abc import Sequence

from twfgen.analysis.design import Options
from twfgen.analysis.option_values import retry_fault
from twfgen.analysis.resolution import Resolution
from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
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
