"""The `live` fixture, used as a project's own tests use it."""

import pytest
from deployed import Deployed

SHOP = """
workflow Sell(item: string) -> (int):
    signal Go():
        pass
    update Discount(amount: int) -> (int):
        return amount
    await signal Go
    await timer(30d)
    workflow Price(item) -> price
    close complete(price)

workflow Price(item: string) -> (int):
    activity Look(item) -> price
    close complete(price)

activity Look(item: string) -> (int):
    return len(item)
"""
TESTS = """
from datetime import timedelta

import pytest
from generated.harness.live import LiveProject
from temporalio.client import WorkflowUpdateFailedError

from shop.activities import Activities
from shop.client import price, sell
from shop.workflows.price import Price


def test_real_then_replaced(live: LiveProject) -> None:
    run = live.start(sell("kettle"))
    with pytest.raises(WorkflowUpdateFailedError):
        live.wait(run.discount(-1))
    live.wait(run.go())
    live.skip(timedelta(days=1))
    assert live.result(run) == 6
    live.replace(Activities.look)(lambda item: 7)
    assert live.execute(price("kettle")) == 7
    with pytest.raises(ValueError, match="Did you mean Look"):
        live.replace("Loook")(print)


def test_child_and_validators_replaced(live: LiveProject) -> None:
    live.configure(validators=[])
    live.replace(Price.run)(lambda item: 8)
    run = live.start(sell("kettle"))
    assert live.wait(run.discount(-1)) == -1
    live.wait(run.go())
    assert live.result(run) == 8


def test_an_assertion_in_a_replacement_fails_the_call(live: LiveProject) -> None:
    @live.replace(Activities.look)
    def look(item: str) -> int:
        raise AssertionError("unwanted")

    with pytest.raises(AssertionError, match="unwanted"):
        live.execute(price("kettle"))
"""
VALIDATOR = """
def update_validators() -> Sequence[Validator]:
    return [validator(Sell.discount, positive)]


def positive(run: Sell, amount: int) -> None:
    if amount < 0:
        raise ValueError("negative")


def unused() -> Sequence[Validator]:
"""
ACROSS_NAMESPACES = """
from library.desk.client import card, loan


def test_loan(live):
    member = live.start(card("ada"))
    assert live.execute(loan("ada", "B1")) == "ada: see trolley for B1"
    assert live.wait(member.books()) == ["B1"]
"""


@pytest.fixture
def shop(tmp_path):
    project = Deployed(tmp_path, "shop", SHOP)
    imports = "import Validator, validator\nfrom shop.workflows.sell import Sell\n"
    project.edit("app.py", "import Validator\n", imports)
    project.edit(
        "app.py", "def update_validators() -> Sequence[Validator]:\n", VALIDATOR
    )
    project.write("tests/test_own.py", TESTS)
    return project


def test_the_real_code_runs_and_any_of_it_can_be_replaced(shop):
    assert "3 passed" in shop.python("-m", "pytest", "tests/test_own.py")


def test_workers_in_two_namespaces_reach_each_other(tmp_path):
    project = Deployed.sample(tmp_path, "library")
    project.write("tests/test_own.py", ACROSS_NAMESPACES)
    assert "1 passed" in project.python("-m", "pytest", "tests/test_own.py")
