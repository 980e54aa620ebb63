"""Scaffolds a design, runs the generated code, and has the evaluator judge each run."""

import logging
import tempfile
import warnings
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import Project

from reference.blocks import COMPENSATED
from reference.judging import TRIES, Verdict, judge
from reference.schedules import random_steps
from reference.sdk import Execution
from reference.traces import Step
from twfgen.diagnostics import Diagnostics
from twfgen.parser.parse import parse_text


class Trial(NamedTuple):
    design: str
    steps: list[Step]
    verdict: Verdict

    def __str__(self):
        lines = [self.design]
        for step in self.steps[: self.verdict.agreed + 1]:
            lines += [f"> {event}" for event in step.events]
            lines += [f"      {fact}" for fact in step.facts]
        lines.append("The evaluator did the same, except in the last step:")
        lines += [f"  expected, not seen: {each}" for each in self.verdict.missing]
        lines += [f"  seen, not expected: {each}" for each in self.verdict.unexpected]
        return "\n".join(lines)


class Subject:
    """A design, and the class that was generated for its first workflow, Main."""

    def __init__(self, design, workflow_class, tries):
        self.design, self.workflow_class, self.tries = design, workflow_class, tries
        self.file = parsed(design)
        self.workflow = self.file.definitions[0]

    def at_random(self, seed):
        seed = f"{seed} {self.design}"
        return self._trial(lambda run: random_steps(seed, self.workflow, run))

    def scripted(self, schedule):
        """Events that cannot happen by the time of their step are left out."""

        def steps(run):
            return filter(None, (self._possible(events, run) for events in schedule))

        return self._trial(steps)

    def _possible(self, events, run):
        if run.has_ended and not run.next_run:
            return []
        if run.has_ended != (events[0].kind == "resume"):
            return []
        subjects = {"", self.workflow.name}
        subjects |= {each.name for each in self.workflow.handlers}
        subjects |= {each.label for each in [*run.calls, *run.timers]}
        return [each for each in events if each.subject in subjects]

    def _trial(self, schedule_for):
        with closing(Execution(self.workflow_class, COMPENSATED)) as run:
            steps = [Step(events, run.step(events)) for events in schedule_for(run)]
        return Trial(self.design, steps, judge(self.file, steps, self.tries))


def parsed(design):
    return parse_text(design, "design.twf", Diagnostics())


@contextmanager
def scaffolded(design, tries=TRIES):
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        project.scaffold(design)
        [main] = [each for each in project.workflows() if each.__name__ == "Main"]
        # Runs that fail, or end before their handlers, are meant to.
        logging.disable(logging.CRITICAL)
        try:
            with warnings.catch_warnings(action="ignore"):
                yield Subject(design, main, tries)
        finally:
            logging.disable(logging.NOTSET)


def trials(design, schedules):
    """One for each schedule, up to the first that disagrees."""
    with scaffolded(design) as subject:
        found = []
        for seed in range(schedules):
            found.append(subject.at_random(seed))
            if found[-1].verdict.is_wrong:
                break
        return found
