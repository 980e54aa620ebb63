import fuzzing
import pytest


@pytest.mark.parametrize("batch", range(3))
def test_any_design_gives_a_project_or_a_diagnostic(batch, tmp_path):
    seeds = range(batch * 40, batch * 40 + 40)
    outcomes = {fuzzing.outcome(fuzzing.design_for(seed), tmp_path) for seed in seeds}
    assert outcomes == {"compiled", "refused"}
