"""On random designs with races put in, each finding's test fails on the generated code."""

import contextlib
import re
from collections import Counter
from random import Random

from races import FAILURES, outcomes_of

from randomized.generator.designs import designs, numbered
from randomized.generator.vocabulary import Dialect
from randomized.sampling import batches, example
from twfgen import api
from twfgen.scenarios.verify import search

DESIGNS = designs(Dialect.WHOLE)
# The time is left open, so that a seed always gives the same findings.
BOUNDS = api.Bounds(messages=2, passes=3, states=120, seconds=3600)

INVARIANTS = ["total < 5", "total >= 0", "total != 1", "total == 0 || lap != 2"]
HANDLERS = [
    'signal Race():\n    activity Count("race", total) -> seen\n    total = seen',
    "update Slow():\n    earlier = total\n    await timer(90s)\n    total = earlier + 1",
    "update Linger():\n    await timer(400d)",
    "update Share() -> (float):\n    return 100 / (total - 1)\nsignal Bump():\n    total += 1",
    "signal Split():\n    total = total % (total - 1)\nsignal Step():\n    total += 1",
]
BODY_OPENS = r"(?m)^workflow Main.*\n(    state:\n(        .*\n)+)?"


def with_races(design, chance):
    """Each may or may not be a fault, as the rest of the design has it."""
    if chance.random() < 0.7:
        design = re.sub(r"(?m)^( +)set opened$", r"\1pass", design)
    for handler in chance.sample(HANDLERS, chance.choice([0, 1, 1, 2])):
        lines = "".join(f"    {line}\n" for line in handler.split("\n"))
        design = re.sub(BODY_OPENS, rf"\g<0>{lines}", design)
    if chance.random() < 0.4:
        invariant = f"# twfgen: invariant {chance.choice(INVARIANTS)}\n"
        design = re.sub("(?m)^workflow Main", rf"{invariant}\g<0>", design)
    return design


@batches(12)
def test_each_findings_test_fails_for_the_reason_given(batch, tmp_path):
    (folder := tmp_path / "designs").mkdir()
    for seed in batch:
        path = folder / f"{seed}.twf"
        path.write_text(
            numbered(with_races(example(DESIGNS, seed), Random(seed)), seed)
        )
        if not api.check(path).ok:
            path.unlink()
    out = tmp_path / "out"
    assert api.scaffold(folder, out, package="app").ok
    with contextlib.chdir(out):
        result = api.verify(bounds=BOUNDS, write_tests=True)
    assert len(result.tests) == len(result.findings) >= len(batch) // 3

    said = outcomes_of(out, result.tests)
    wrong = [
        f"{out / path}: {said[path]}"
        for path, each in zip(result.tests, result.findings, strict=True)
        if FAILURES[each.diagnostic.code] not in said[path]
    ]
    print(dict(Counter(each.diagnostic.code for each in result.findings)))
    assert not wrong, "\n".join(wrong)


@batches(20)
def test_a_search_that_is_skipped_would_find_nothing(batch, tmp_path, monkeypatch):
    has_hazards = search.has_hazards
    monkeypatch.setattr(search, "has_hazards", lambda family: not has_hazards(family))
    states = 0
    # Few designs are free of hazards, so each seed stands for three.
    for seed in range(3 * batch.start, 3 * batch.stop):
        (path := tmp_path / f"{seed}.twf").write_text(example(DESIGNS, seed))
        result = api.verify(path, bounds=BOUNDS)
        assert result.ok, result.errors()
        states += sum(each.states for each in result.searches)
    assert states > len(batch)
