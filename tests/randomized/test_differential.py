"""Generated code does what the reference evaluator does, on random designs and schedules."""

import ast
from collections import Counter
from pathlib import Path

import pytest

from randomized import reference
from randomized.generator.designs import designs
from randomized.generator.vocabulary import Dialect
from randomized.reference.comparing import scaffolded, trials
from randomized.reference.judging import judge
from randomized.reference.traces import Event
from randomized.sampling import batches, check

SCHEDULES = 20
FOUND = sorted((Path(__file__).parent / "found").glob("*.twf"))
"""Small designs on which the two once disagreed."""

PAYOUT = """\
workflow Main(lap: int, xs: []int):
    await all:
        for (n in xs):
            amount = n * 100
            activity Count("check", n)
            activity Count("pay", amount)

activity Count(tag: string, value: int) -> (int):
    work()
"""


@batches(40)
def test_generated_code_agrees_with_the_evaluator(batch):
    tally = Counter()

    def compare(design):
        found = trials(design, SCHEDULES)
        assert not found[-1].verdict.is_wrong, str(found[-1])
        for trial in found:
            tally["runs"] += 1
            tally["runs compared to the end"] += not trial.verdict.left_open
            tally["steps"] += trial.verdict.agreed

    for seed in batch:
        check(compare, designs(Dialect.EVALUATED), seed)
    print(dict(tally))
    assert tally["steps"] >= tally["runs"]


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.stem)
def test_what_once_disagreed_agrees(path):
    found = trials(path.read_text(), SCHEDULES)
    assert not found[-1].verdict.is_wrong, str(found[-1])
    assert not any(each.verdict.left_open for each in found)


def test_a_wrong_argument_is_found_whatever_the_order():
    schedule = [
        [Event("start", "Main", [0, [1, 3]])],
        [Event("finish", 'Count("check", 1)', 0)],
    ]
    with scaffolded(PAYOUT) as subject:
        _, steps, verdict = subject.scripted(schedule)
    assert verdict.agreed == 2
    assert steps[1].facts == ['call Count("pay", 100)']
    steps[1].facts[0] = 'call Count("pay", 300)'
    verdict = judge(subject.file, steps)
    assert verdict.missing == ['call Count("pay", 100)']
    assert verdict.unexpected == ['call Count("pay", 300)']


def test_the_reference_takes_only_the_parser_from_the_compiler():
    imported = set()
    for path in Path(reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{each.name}" for each in node.names}
    parts = {name.split(".")[1] for name in imported if name.startswith("twfgen.")}
    # `node` is the walk over the parser's trees.
    assert parts == {"parser", "node", "diagnostics"}
    assert "twfgen" not in imported
