"""Whether the evaluator can do what generated code did, in any order that is legal."""

import heapq
import itertools
from collections import Counter
from typing import NamedTuple

from randomized.reference.runs import Run
from randomized.reference.values import Unspecified

TRIES = 600
"""How many orders are tried before a trace counts as wrong."""


class Verdict(NamedTuple):
    agreed: int
    """How many steps were compared and found the same."""
    missing: list[str]
    unexpected: list[str]
    """The facts of the next step that only the evaluator, or only the trace, has."""
    left_open: str = ""
    """Why the rest of the trace could not be compared."""

    @property
    def is_wrong(self):
        return bool(self.missing or self.unexpected)


def judge(file, steps, tries=TRIES):
    """Searches outwards from the order that has come closest, one choice at a time.

    A choice in the step that differs is the likeliest to matter, so it costs least.
    """
    numbers, tried = itertools.count(), set()
    waiting, best = [((0, 0), 0, {})], None
    while waiting and len(tried) < tries:
        (_, cost), _, picks = heapq.heappop(waiting)
        if frozenset(picks.items()) in tried:
            continue
        tried.add(frozenset(picks.items()))
        verdict, choices = _follow(file, steps, picks)
        if not verdict.is_wrong:
            return verdict
        distance = -verdict.agreed, len(verdict.missing + verdict.unexpected)
        if best is None or distance < best[0]:
            best, cost = (distance, verdict), 0
        for place, count in reversed(choices):
            rank = -verdict.agreed, cost + (2 if place[0] == verdict.agreed else 3)
            for pick in range(1, count) if place not in picks else ():
                heapq.heappush(waiting, (rank, next(numbers), picks | {place: pick}))
    return best[1]


def _follow(file, steps, picks):
    """`picks` has the choices that are not the first, by step and position."""
    choices, made = [], Counter()

    def choose(count):
        if count == 1:
            return 0
        made[number] += 1
        choices.append(((number, made[number]), count))
        return picks.get(choices[-1][0], 0) % count

    run = Run(file, choose)
    for number, step in enumerate(steps):
        try:
            facts, settled = run.step(step.events)
        except Unspecified as reason:
            return Verdict(number, [], [], str(reason)), choices
        expected, seen = _comparable(facts, settled), _comparable(step.facts, settled)
        if expected != seen:
            return (
                Verdict(number, sorted(expected - seen), sorted(seen - expected)),
                choices,
            )
    return Verdict(len(steps), [], []), choices


def _comparable(facts, kinds):
    return Counter(each for each in facts if each.split()[0] in kinds)
