"""Any design, however careless or damaged, gives a project or a diagnostic."""

import math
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
    # A design that is only ever refused tries nothing past the analysis.
    assert outcomes["refused"] < len(batch) / 3 or len(batch) < 50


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
    """A refused design is tried again without the lines that were at fault."""
    for attempt in range(6):
        if not (faulty := refused_lines(design, folder)):
            return "compiled once cut" if attempt else "compiled"
        design = without_lines(design, faulty)
    return "refused"


def refused_lines(design, folder):
    path = folder / "design.twf"
    path.write_text(design, encoding="utf-8")
    result = api.scaffold(path, folder / "out", package="app", check=True)
    render(result.diagnostics, result.sources, colour=False)
    faulty = {each.at.line for each in result.diagnostics if each.severity == "error"}
    assert faulty or result.changes
    for change in result.changes:
        if change.path.endswith(".py"):
            compile_strictly(change.after, change.path)
    return faulty


def without_lines(design, numbers):
    """Each goes with the block under it."""
    kept, cut_deeper_than = [], math.inf
    for number, line in enumerate(design.split("\n"), 1):
        indent = len(line) - len(line.lstrip())
        if line.strip() and indent <= cut_deeper_than:
            cut_deeper_than = indent if number in numbers else math.inf
        if cut_deeper_than == math.inf:
            kept.append(line)
    return "\n".join(kept)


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
