"""Each built-in, as generated code spells it, against the evaluator's on seeded values."""

import random

import pytest
from runtime.test_built_in_properties import (
    FAILS,
    OVERLOADS,
    generated,
    outcome,
    sample,
)
from temporalio.exceptions import ApplicationError

from randomized.generator.spellings import SPELLINGS
from randomized.reference.built_ins import BAD_VALUE, FUNCTIONS, meant_by
from twfgen.language.built_ins import BUILT_INS


@pytest.mark.parametrize(("name", "row", "count"), OVERLOADS)
def test_a_built_in_does_as_the_evaluator_does(name, row, count):
    chance, outcomes = random.Random(f"evaluator {name}"), []
    for _ in range(400):
        given = [sample(chance, each) for each in row.parameters_for(count)]
        outcomes.append(outcome(FUNCTIONS[meant_by(name)], given, BAD_VALUE))
        assert outcome(generated(row), given, ApplicationError) == outcomes[-1], given
    assert any(each != FAILS for each in outcomes)


@pytest.mark.parametrize("row", BUILT_INS.values(), ids=BUILT_INS)
def test_the_generator_and_the_evaluator_know_every_spelling(row):
    written = {way.rpartition(".")[2] for way in SPELLINGS.get(row.name, "").split()}
    for spelling in row.spellings:
        word = spelling.rpartition(".")[2]
        assert meant_by(word) == meant_by(row.name)
        assert word in written
