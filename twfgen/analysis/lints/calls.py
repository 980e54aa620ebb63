"""Calls that are forgotten, caught by mistake, unwatched or nested too deeply."""

import re
from collections import Counter

from twfgen.analysis.design import Design
from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.scopes.uses import call_in
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s

_HEARTBEAT = re.compile(r"\s*(?:activity\.)?heartbeat\s*(?:\(|$)")
_GENERATIONS = 3


def forgotten_promises(
    design: Design, surveys: list[Survey], diagnostics: Diagnostics
) -> None:
    awaited = set(design.awaited.values())
    for survey in surveys:
        for promise in survey.sites:
            if isinstance(promise, s.Promise) and promise not in awaited:
                name = promise.name.name
                diagnostics.warning(
                    promise.at,
                    "PROMISE_NEVER_AWAITED",
                    f"nothing waits for `{name}`, so the run may end before it does",
                    f"add `await {name}`; a workflow that should run on needs `detach`",
                )


def types_caught_as_names(survey: Survey, diagnostics: Diagnostics) -> None:
    """`catch Declined` looks selective, but would swallow every failure."""
    for line in survey.sites:
        for caught in (each.value for each in line.directives):
            if not isinstance(caught, s.Caught) or caught.kinds:
                continue
            name, variable = caught.name.name, survey.variable(caught.name)
            if name[0].isupper() and variable and not variable.is_read:
                diagnostics.error(
                    caught.name.at,
                    "DIRECTIVE_MALFORMED",
                    f"`{name}` is taken for a variable, so this catches every failure",
                    f"write `catch problem {name}` for that type alone, or `catch problem`",
                )


def unwatched_heartbeats(design: Design, diagnostics: Diagnostics) -> None:
    unwatched = {
        activity
        for activity in design.activities
        if "heartbeat_timeout" not in design.options[activity]
        and any(map(_HEARTBEAT.match, activity.pseudocode))
    }
    for call, site in design.calls.items():
        has_none = "heartbeat_timeout" not in site.options and not site.is_local
        if site.callee in unwatched and has_none:
            diagnostics.warning(
                call.at,
                "HEARTBEAT_WITHOUT_TIMEOUT",
                f"`{call.name}` heartbeats, but with no `heartbeat_timeout` a lost worker "
                "goes unnoticed until the whole attempt times out",
                "set `heartbeat_timeout` here, or in the activity's `default_options:`",
            )


def deep_children(
    design: Design, surveys: list[Survey], diagnostics: Diagnostics
) -> None:
    """Recursion has no fixed depth, and is left alone."""
    starts = {survey.workflow: _children(design, survey) for survey in surveys}
    parents = Counter(child for each in starts.values() for _, child in each)
    ancestry: dict[s.Routine, list[str]] = {}
    ready: list[s.Workflow] = [each for each in starts if not parents[each]]
    for workflow in ready:
        line = [*ancestry.get(workflow, []), workflow.name][: _GENERATIONS + 2]
        for call, child in starts.get(workflow, ()):
            if len(line) == _GENERATIONS + 1:
                diagnostics.warning(
                    call.at,
                    "DEEP_CHILD_NESTING",
                    f"children nest over three deep: {' > '.join([*line, child.name])}",
                    "start it from higher up, or make it an activity",
                )
            ancestry[child] = max(ancestry.get(child, []), line, key=len)
            parents[child] -= 1
            if not parents[child]:
                ready.append(child)


def _children(design: Design, survey: Survey) -> list[tuple[s.Call, s.Workflow]]:
    children = []
    for call in filter(None, map(call_in, survey.sites)):
        child = design.calls[call].callee
        if isinstance(child, s.Workflow) and not (
            call.detached or child is survey.workflow
        ):
            children.append((call, child))
    return children
