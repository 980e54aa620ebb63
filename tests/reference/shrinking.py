"""Cuts a disagreement down to the statements and the steps that it needs."""

from reference import names
from reference.comparing import parsed, scaffolded
from reference.values import FUNCTIONS

HASTY_TRIES, SCHEDULES = 40, 6
NEEDED = ("return", "# twfgen: compensate", "rounds", "if (rounds", "close continue")
"""Without one of these lines a design could be unsound, or loop for ever."""


def shrunk(trial):
    smallest, at = trial, 1
    while (lines := smallest.design.splitlines())[at : at + 1] not in ([], [""]):
        retried = (_retried(smallest, design) for design in _cuts(lines, at))
        smaller = next(filter(None, retried), None)
        smallest, at = smaller or smallest, at + (smaller is None)
    with scaffolded(smallest.design, HASTY_TRIES) as subject:
        for at in reversed(range(1, smallest.verdict.agreed)):
            schedule = _schedule(smallest)
            shorter = subject.scripted(schedule[:at] + schedule[at + 1 :])
            smallest = shorter if _kind(shorter) == _kind(trial) else smallest
    # A hasty search may have missed the order that explains the smaller trace.
    with scaffolded(smallest.design) as subject:
        checked = subject.scripted(_schedule(smallest))
    return checked if checked.verdict.is_wrong else trial


def _schedule(trial):
    return [step.events for step in trial.steps[: trial.verdict.agreed + 1]]


def _kind(trial):
    """The kinds of fact that are missing, and those that are unexpected."""
    differences = trial.verdict.missing, trial.verdict.unexpected
    return [{fact.split()[0] for fact in facts} for facts in differences]


def _cuts(lines, at):
    """The design without a line and its block, and then without the line alone."""
    line = lines[at].lstrip()
    if line.startswith(NEEDED):
        return
    start, end, deeper = at, at + 1, " " * (len(lines[at]) - len(line) + 1)
    while end < len(lines) and lines[end].startswith(deeper):
        end += 1
    while "# twfgen" in lines[start - 1] and "# twfgen" not in line:
        start -= 1
    yield "\n".join([*lines[:start], *lines[end:], ""])
    if line.startswith(("if", "for", "await")) and end > at + 1:
        inner = [each[4:] for each in lines[at + 1 : end]]
        yield "\n".join([*lines[:at], *inner, *lines[end:], ""])


def _retried(trial, design):
    """A disagreement of the same kind in a smaller design, or None."""
    file = parsed(design)
    if file.broken or not _sets_what_it_reads(file.definitions[0]):
        return None
    try:
        with scaffolded(design, HASTY_TRIES) as subject:
            again = subject.scripted(_schedule(trial))
            for seed in range(SCHEDULES):
                if _kind(again) == _kind(trial):
                    return again
                again = subject.at_random(seed)
    except (AssertionError, NotImplementedError, TypeError):
        # The cut left a design that is refused, or that gives a name the wrong type.
        pass
    return None


def _sets_what_it_reads(workflow):
    given = {*FUNCTIONS, *(each.name for each in workflow.parameters)}
    given |= {each.name.name for each in workflow.state}
    missing = names.read_before_set(workflow.body) - given
    given |= names.anywhere(names.sets, workflow.body)
    for handler in workflow.handlers:
        own = {each.name for each in handler.parameters}
        missing |= names.read_before_set(handler.body) - given - own
    return not missing
