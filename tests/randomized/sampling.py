"""Draws one example for each seed, and has Hypothesis shrink one that fails.

Within one run, Hypothesis spends most examples on variants of the last. A design takes
a second to try, so each gets a run of its own, and has nothing in common with the rest.
"""

import os

import hypothesis
import pytest
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st

_BATCH = 50
_ONE_EXAMPLE = hypothesis.settings(
    # A run starts with the simplest example, which `check` makes None and skips.
    max_examples=2,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
    report_multiple_bugs=False,
    print_blob=False,
)


def seeds(by_default):
    first, end = os.environ.get("RANDOM_SEEDS", f"0:{by_default}").split(":")
    return range(int(first), int(end))


def batches(by_default):
    """Parametrizes a test with `batch`, a range of seeds."""
    every = seeds(by_default)
    found = [every[at : at + _BATCH] for at in range(0, len(every), _BATCH)]
    return pytest.mark.parametrize("batch", found, ids=lambda b: f"{b.start}:{b.stop}")


def check(test, strategy, seed):
    """Calls `test` with the seed's example, and then with smaller ones if it raises."""

    @hypothesis.seed(seed)
    @_ONE_EXAMPLE
    @hypothesis.given(st.none() | strategy)
    def attempt(example):
        if example is not None:
            hypothesis.note(f"From seed {seed}:\n{example}")
            test(example)

    attempt()


def example(strategy, seed):
    found = []
    check(found.append, strategy, seed)
    return found[0]


def check_together(test, strategy, batch, tmp_path_factory):
    """Returns `test(examples, folder)`, for a test that takes long to start.

    If that fails, the examples are tried one by one, to find the one to shrink.
    """

    def alone(each):
        test([each], tmp_path_factory.mktemp("alone"))

    examples = [example(strategy, seed) for seed in batch]
    try:
        return test(examples, tmp_path_factory.mktemp("together"))
    except AssertionError as failure:
        print(failure)
        together = failure
    for seed in batch:
        check(alone, strategy, seed)
    raise together
