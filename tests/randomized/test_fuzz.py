"""Any design, however careless or damaged, gives a project or a diagnostic."""

import signal
import warnings
from collections import Counter
from contextlib import contextmanager
from functools import cache

from randomized.generator.damage import bad_designs
from randomized.sampling import batches, check
from twfgen import api
from twfgen.report import render


@batches(100)
def test_any_design_gives_a_project_or_a_diagnostic(batch, tmp_path):
    outcomes = Counter()

    def attempt(design):
        with cpu_limit(seconds=20):
            outcomes[outcome(design, tmp_path)] += 1

    for seed in batch:
        check(attempt, bad_designs(), seed)
    print(dict(outcomes))
    assert set(outcomes) == {"compiled", "refused"} or len(batch) < 50


def test_a_call_that_is_no_built_in_and_needs_converting_is_settled(tmp_path):
    design = """\
workflow Main(n: int):
    activity Keep(lower(n))

activity Keep(ids: []int):
    keep them
"""
    with cpu_limit(seconds=20):
        assert outcome(design, tmp_path) == "compiled"


def outcome(design, folder):
    path = folder / "design.twf"
    path.write_text(design, encoding="utf-8")
    result = api.scaffold(path, folder / "out", package="app", check=True)
    render(result.diagnostics, result.sources, colour=False)
    if any(each.severity == "error" for each in result.diagnostics):
        return "refused"
    assert result.changes
    for change in result.changes:
        if change.path.endswith(".py"):
            compile_strictly(change.after, change.path)
    return "compiled"


@cache
def compile_strictly(source, path):
    with warnings.catch_warnings(action="error"):
        compile(source, path, "exec")


@contextmanager
def cpu_limit(seconds):
    def interrupt(*_):
        raise AssertionError("the compiler hangs")

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
