"""What the change of one workflow's steps does to its runs."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from twfgen.analysis.program import Hole, Program
from twfgen.parser import syntax as s
from twfgen.versions.findings import Effect, Finding, Quote
from twfgen.versions.outline import Line, Outline, Section, sections_of
from twfgen.versions.steps import StepReader

_MESSAGES = {
    Effect.BREAKS_REPLAY: {
        "insert": "a step is added, which old histories lack",
        "delete": "a step is removed, which old histories hold",
        "replace": "a step changes, or what decides whether it runs or can fail",
    },
    Effect.CHANGES_DATA: dict.fromkeys(
        ("insert", "delete", "replace"), "a value changes"
    ),
    Effect.HARMLESS: dict.fromkeys(("insert", "delete", "replace"), "options change"),
}


class Uses(NamedTuple):
    callees: Sequence[s.Routine]
    holes: Sequence[Hole]
    patches: set[str]
    deprecated: set[str]


def uses_of(program: Program, workflow: s.Workflow) -> Uses:
    reader = StepReader(program, workflow, {})
    for routine in sections_of(workflow).values():
        reader.routine(routine)
    values = reader.values
    return Uses([*reader.callees], [*values.holes], values.patches, values.deprecated)


def compare_steps(
    old_program: Program, old: s.Workflow, new_program: Program, new: s.Workflow
) -> Iterator[Finding]:
    """Old runs are past no new patch, and past every patch that is now deprecated."""
    was, now = uses_of(old_program, old), uses_of(new_program, new)
    added = now.patches - was.patches - was.deprecated
    settled = (was.patches - now.patches) & now.deprecated
    revived = dict.fromkeys(now.patches & was.deprecated, True)
    old_sections, new_sections = sections_of(old), sections_of(new)
    shared = [section for section in old_sections if section in new_sections]
    answers = dict.fromkeys(added, False) | revived
    before = Outline(old_program, old, dict.fromkeys(settled, True), shared)
    after = Outline(new_program, new, answers, shared)

    if before.without_names() != after.without_names():
        for section in shared:
            yield from _compare_section(before, after, section)
    for section in shared:
        # Only steps that stay have options to compare.
        if len(before.options(section)) == len(after.options(section)):
            yield from _differences(
                Effect.HARMLESS, before.options, after.options, section
            )
    for section, routine in old_sections.items():
        if section not in new_sections:
            yield _removed(
                Outline(old_program, old, {}, old_sections), section, routine
            )
    if new_sections.keys() - shared:
        whole = Outline(new_program, new, answers, new_sections)
        for section, routine in new_sections.items():
            if section not in old_sections:
                yield _added(whole, section, routine)
    for name in sorted(added):
        yield Finding(Effect.HARMLESS, f'the new patch "{name}" guards a change')
    for name in sorted(settled):
        yield Finding(
            Effect.HARMLESS,
            f'patch "{name}" is deprecated',
            remedy=f'first see that no open run is from before the patch "{name}"',
        )


def _compare_section(
    before: Outline, after: Outline, section: Section
) -> list[Finding]:
    breaking = []
    if section[0] != "query":
        effect = Effect.BREAKS_REPLAY
        breaking = list(_differences(effect, before.replay, after.replay, section))
    return breaking or list(
        _differences(Effect.CHANGES_DATA, before.data, after.data, section)
    )


def _differences(
    effect: Effect,
    before: Callable[[Section], list[Line]],
    after: Callable[[Section], list[Line]],
    section: Section,
) -> Iterator[Finding]:
    old, new = before(section), after(section)
    texts = [line.text for line in old], [line.text for line in new]
    if texts[0] == texts[1]:
        return
    # Calls of one activity look alike to replay; their source tells which one it was.
    was, now = ([(text, step.source) for text, step in side] for side in (old, new))
    # The first line lists the parameters in use, so it changes along with others.
    skip = int(effect is not Effect.HARMLESS and texts[0][1:] != texts[1][1:])
    matcher = SequenceMatcher(None, was[skip:], now[skip:])
    for change, i, j, k, m in matcher.get_opcodes():
        i, j, k, m = i + skip, j + skip, k + skip, m + skip
        if texts[0][i:j] != texts[1][k:m]:
            quotes = _quotes(old[i:j]), _quotes(new[k:m])
            yield Finding(effect, _MESSAGES[effect][change], *quotes)


def _quotes(lines: Sequence[Line]) -> tuple[Quote, ...]:
    return tuple(Quote(step.at, step.source) for _, step in lines if step.source)


def _removed(outline: Outline, section: Section, handler: s.Routine) -> Finding:
    kind, name = section
    breaks = kind == "update" or (kind == "signal" and outline.replay(section))
    return Finding(
        Effect.BREAKS_REPLAY if breaks else Effect.CHANGES_DATA,
        f"{kind} `{name}` is removed, which old runs may have been sent",
        old=(Quote(handler.at, f"{kind} {name}"),),
    )


def _added(outline: Outline, section: Section, handler: s.Routine) -> Finding:
    """A history holds even the signals that nothing handled, but no such update."""
    kind, name = section
    quotes = (Quote(handler.at, f"{kind} {name}"),)
    if kind == "signal" and outline.replay(section):
        message = f"signal `{name}` is added, and old runs may already have ignored one"
        return Finding(Effect.BREAKS_REPLAY, message, new=quotes)
    return Finding(Effect.HARMLESS, f"{kind} `{name}` is added", new=quotes)
