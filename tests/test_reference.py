"""Generated code does what the reference evaluator does, on random designs and schedules.

REFERENCE_DESIGNS=0:500 widens the range of seeds.
"""

import ast
import os
from pathlib import Path

import pytest
import reference
from reference.comparing import scaffolded, trials
from reference.designs import design
from reference.judging import judge
from reference.shrinking import shrunk
from reference.traces import Event

FIRST, END = map(int, os.environ.get("REFERENCE_DESIGNS", "0:40").split(":"))
SCHEDULES = 20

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


@pytest.mark.parametrize("seed", range(FIRST, END))
def test_generated_code_agrees_with_the_evaluator(seed):
    found = trials(design(seed), SCHEDULES)
    if found[-1].verdict.is_wrong:
        pytest.fail(str(shrunk(found[-1])), pytrace=False)
    assert any(each.verdict.agreed for each in found)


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


def test_a_seed_always_gives_the_same_design():
    assert design(1) == design(1) != design(2)


def test_the_reference_takes_only_the_parser_from_the_compiler():
    imported = set()
    for path in Path(reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{each.name}" for each in node.names}
    parts = {name.split(".")[1] for name in imported if name.startswith("twfgen.")}
    assert parts == {"parser", "diagnostics"}
    assert "twfgen" not in imported
