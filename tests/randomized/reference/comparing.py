"""Scaffolds a design, runs the generated code, and has the evaluator judge each run."""

import logging
import tempfile
import warnings
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import Project

from randomized.generator.vocabulary import COMPENSATED
from randomized.reference.judging import Verdict, judge
from randomized.reference.schedules import random_steps
from randomized.reference.sdk import Execution
from randomized.reference.traces import Step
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

    def __init__(self, design, workflow_class):
        self.design, self.workflow_class = design, workflow_class
        self.file = parsed(design)
        self.workflow = self.file.definitions[0]

    def at_random(self, seed):
        return self._trial(lambda run: random_steps(seed, self.workflow, run))

    def scripted(self, schedule):
        return self._trial(lambda run: schedule)

    def _trial(self, schedule_for):
        with closing(Execution(self.workflow_class, COMPENSATED)) as run:
            steps = [Step(events, run.step(events)) for events in schedule_for(run)]
        return Trial(self.design, steps, judge(self.file, steps))


def parsed(design):
    return parse_text(design, "design.twf", Diagnostics())


@contextmanager
def scaffolded(design):
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        project.scaffold(design)
        [main] = [each for each in project.workflows() if each.__name__ == "Main"]
        # Runs that fail, or end before their handlers, are meant to.
        logging.disable(logging.CRITICAL)
        try:
            with warnings.catch_warnings(action="ignore"):
                yield Subject(design, main)
        finally:
            logging.disable(logging.NOTSET)


def trials(design, schedules):
    """One for each schedule, up to the first that disagrees."""
    with scaffolded(design) as subject:
        found = []
        for number in range(schedules):
            found.append(subject.at_random(f"{number} {design}"))
            if found[-1].verdict.is_wrong:
                break
        return found
