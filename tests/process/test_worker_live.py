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


MIXED = """
config region: string = "eu"
config rate: int

workflow Mixed(n: int) -> ([]int, string):
    # twfgen: local
    activity Scale(n, rate) -> a
    # twfgen: local
    activity Existing(a) -> b
    workflow Billing(b) -> c
    activity Far(c) -> d
    upsert_search_attributes({Count: d})
    close complete([a, b, c, d], region)

workflow Stamp():
    upsert_search_attributes({Stage: "stamped"})

workflow Unlisted():
    # twfgen: local
    activity Scale(1, 2)

activity Scale(n: int, rate: int) -> (int):
    return n * rate

# twfgen: external
activity Existing(n: int) -> (int):
    pass

# twfgen: external
workflow Billing(n: int) -> (int):
    default_options:
        task_queue: "far"
    pass

# twfgen: external
activity Far(n: int) -> (int):
    default_options:
        task_queue: "far"
    pass

worker front:
    workflow Mixed
    activity Scale
    activity Existing

worker back:
    workflow Stamp

namespace shop:
    worker front
        options:
            task_queue: "{site}-front"

namespace office:
    worker back
        options:
            task_queue: "back"
"""
MIXED_TESTS = """
import pytest
from temporalio import activity, workflow
from temporalio.worker import UnsandboxedWorkflowRunner

from mixed.activities import Activities
from mixed.client import mixed


@activity.defn(name="Existing")
async def existing(n: int) -> int:
    return n + 1


@activity.defn(name="Far")
async def far(n: int) -> int:
    return n + 100


@workflow.defn
class Billing:
    @workflow.run
    async def run(self, n: int) -> int:
        return n + 10


def host_the_rest(live):
    live.configure(activities=[Activities(), existing])
    runner = UnsandboxedWorkflowRunner()
    live.add_worker(
        task_queue="far", workflows=[Billing], activities=[far], workflow_runner=runner
    )


def test_given(live):
    host_the_rest(live)
    live.configure(params={"site": "oslo", "rate": "3", "region": "us"})
    run = live.start(mixed(2), task_queue="oslo-front")
    assert live.result(run) == ([6, 7, 17, 117], "us")


def test_replaced(live):
    host_the_rest(live)
    live.configure(params={"rate": "1"})
    live.replace(Activities.scale)(lambda n, rate: 0)
    live.replace("Existing")(lambda n: 5)
    assert live.execute(mixed(2), task_queue="site-front") == ([0, 5, 15, 115], "eu")


def test_externals_replaced(live):
    host_the_rest(live)
    live.replace("Existing")(lambda n: 5)
    live.replace("Billing")(lambda n: n * 2)
    live.replace("Far")(lambda n: n + 1)
    live.configure(params={"rate": "1"})
    assert live.execute(mixed(2), task_queue="site-front") == ([2, 5, 10, 11], "eu")


def test_misspelt(live):
    live.configure(params={"regoin": "us"})
    with pytest.raises(ValueError, match="Did you mean region"):
        live.client()
"""


def test_configs_search_attributes_and_local_and_external_callees(tmp_path):
    project = Deployed(tmp_path, "mixed", MIXED)
    project.write("tests/test_own.py", MIXED_TESTS)
    assert "4 passed" in project.python("-m", "pytest", "tests/test_own.py")
    project.python("-m", "pytest", "tests/generated")
