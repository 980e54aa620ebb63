"""What the change of one workflow's steps does to its runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from twfgen.diagnostics import Position
from twfgen.versions.diff.description import WorkflowDescription, patch_key
from twfgen.versions.diff.findings import DiffFinding, Effect, Quote
from twfgen.versions.diff.outline import OutlineLine, StepOutline, mentioned_in
from twfgen.versions.diff.steps import Section, Sections, are_alike, kind_of

_BREAKS = {
    "insert": "a step is added, which old histories lack",
    "delete": "a step is removed, which old histories hold",
    "replace": "a step changes, or what decides whether it runs or can fail",
}
_OTHER_CHANGES = {
    Effect.CHANGES_DATA: "a value changes",
    Effect.HARMLESS: "options change",
}


def compare_steps(
    old: WorkflowDescription,
    new: WorkflowDescription,
    read_new: Callable[[Mapping[str, bool]], Sections],
) -> Iterator[DiffFinding]:
    """Old runs are past no new patch, and past every patch that is now deprecated.

    `read_new` gives the new steps, with some of the `patched()` calls answered.
    """
    added = new.patches - old.patches - old.deprecated
    settled = (old.patches - new.patches) & new.deprecated
    answers = dict.fromkeys(added, False)
    answers |= dict.fromkeys(new.patches & old.deprecated, True)
    old_steps = old.patched.get(patch_key(settled), old.steps)
    new_steps = read_new(answers)
    if not (
        _surroundings(old) == _surroundings(new) and are_alike(old_steps, new_steps)
    ):
        yield from _changes(old, new, old_steps, new_steps)
    for name in sorted(added):
        yield DiffFinding(Effect.HARMLESS, f'the new patch "{name}" guards a change')
    for name in sorted(settled):
        yield DiffFinding(
            Effect.HARMLESS,
            f'patch "{name}" is deprecated',
            remedy=f'first see that no open run is from before the patch "{name}"',
        )


def _surroundings(workflow: WorkflowDescription) -> tuple[object, ...]:
    """All that `_changes` can find a change in, apart from the steps."""
    return workflow.state, workflow.empty_values, workflow.validators


def _changes(
    old: WorkflowDescription,
    new: WorkflowDescription,
    old_steps: Sections,
    new_steps: Sections,
) -> Iterator[DiffFinding]:
    shared = [section for section in old_steps if section in new_steps]
    was, now = ({key: side[key] for key in shared} for side in (old_steps, new_steps))
    # The design that never reads a variable while it is empty has no value to compare.
    moot = mentioned_in(*was.values()) - old.empty_values.keys()
    moot |= mentioned_in(*now.values()) - new.empty_values.keys()
    before, after = _outline(old, was, moot), _outline(new, now, moot)

    if before.without_names() != after.without_names():
        found = [x for key in shared for x in _compare_section(before, after, key)]
        yield from found
        # The lines that read it look the same on both sides.
        for name, value in sorted(old.constants.items()) if found else ():
            if new.constants.get(name, value) != value:
                yield DiffFinding(Effect.CHANGES_DATA, f"the const `{name}` changes")
    for section in shared:
        # Only steps that stay have options to compare.
        if len(before.options(section)) == len(after.options(section)):
            changes = _differences(
                Effect.HARMLESS, before.options, after.options, section
            )
            yield from (each._replace(gives="the new options") for each in changes)
        if old.validators.get(section) != new.validators.get(section):
            yield _revalidated(section, now[section].at)
    for section in old_steps:
        if section not in new_steps:
            yield _removed(_outline(old, old.steps, set()), section)
    for section in new_steps:
        if section not in old_steps:
            yield _added(_outline(new, new_steps, moot), section)


def _outline(
    workflow: WorkflowDescription, roots: Sections, moot: set[str]
) -> StepOutline:
    empty = {name: x for name, x in workflow.empty_values.items() if name not in moot}
    return StepOutline(roots, workflow.state, empty)


def _compare_section(
    before: StepOutline, after: StepOutline, section: Section
) -> list[DiffFinding]:
    breaking = []
    if kind_of(section) != "query":
        effect = Effect.BREAKS_REPLAY
        breaking = list(_differences(effect, before.replay, after.replay, section))
    return breaking or list(
        _differences(Effect.CHANGES_DATA, before.data, after.data, section)
    )


def _differences(
    effect: Effect,
    before: Callable[[Section], list[OutlineLine]],
    after: Callable[[Section], list[OutlineLine]],
    section: Section,
) -> Iterator[DiffFinding]:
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
            yield DiffFinding(
                effect, _OTHER_CHANGES.get(effect, _BREAKS[change]), *quotes
            )


def _quotes(lines: Sequence[OutlineLine]) -> tuple[Quote, ...]:
    return tuple(Quote(step.at, step.source) for _, step in lines if step.source)


def _revalidated(section: Section, at: Position) -> DiffFinding:
    """A history holds only the updates that were accepted, and they are not checked again."""
    checks = "the checks that open update `{}`".format(section.partition(" ")[2])
    quotes = (Quote(at, section),)
    return DiffFinding(Effect.HARMLESS, f"{checks} change", new=quotes, gives=checks)


def _removed(outline: StepOutline, section: Section) -> DiffFinding:
    kind, _, name = section.partition(" ")
    breaks = kind == "update" or (kind == "signal" and outline.replay(section))
    return DiffFinding(
        Effect.BREAKS_REPLAY if breaks else Effect.CHANGES_DATA,
        f"{kind} `{name}` is removed, which old runs may have been sent",
        old=(Quote(outline.roots[section].at, section),),
    )


def _added(outline: StepOutline, section: Section) -> DiffFinding:
    """A history holds even the signals that nothing handled, but no such update."""
    kind, _, name = section.partition(" ")
    quotes = (Quote(outline.roots[section].at, section),)
    if kind == "signal" and outline.replay(section):
        message = f"signal `{name}` is added, and old runs may already have ignored one"
        return DiffFinding(Effect.BREAKS_REPLAY, message, new=quotes)
    return DiffFinding(Effect.HARMLESS, f"{kind} `{name}` is added", new=quotes)
