"""The saga with its real activities, against the stand-in gateway."""

import asyncio
import shutil
from decimal import Decimal

import pytest
from temporalio.client import WorkflowFailureError
from temporalio.testing import WorkflowEnvironment

from payment.activities import Activities
from payment.client import payment
from payment.gateway import Gateway
from payment.models import Order
from payment.workers import DATA_CONVERTER, cashier_worker


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path / "books.sqlite")


async def pay(gateway, card, item="kettle"):
    async with (
        asyncio.timeout(60),
        await WorkflowEnvironment.start_time_skipping(
            data_converter=DATA_CONVERTER,
            test_server_existing_path=shutil.which("temporal-test-server"),
        ) as server,
        cashier_worker.worker(server.client, [Activities(gateway)]),
    ):
        order = Order(id="o1", card=card, amount=Decimal("19.90"), item=item)
        return await payment(order).execute(server.client)


def test_a_capture_that_is_retried_charges_once(gateway):
    receipt = asyncio.run(pay(gateway, "flaky"))

    assert receipt.amount == Decimal("19.90")
    assert gateway.requests("o1") == ["hold", "authorise", "capture", "capture"]
    assert gateway.charged(with_refunded=True) == ["o1"]
    assert gateway.held() == []


@pytest.mark.parametrize(
    ("card", "item", "requests"),
    [
        ("empty", "kettle", "hold release"),
        ("stolen", "kettle", "hold authorise void release"),
        ("good", "sold-out", "hold authorise capture refund void release"),
    ],
)
def test_a_failure_is_undone_in_reverse(gateway, card, item, requests):
    with pytest.raises(WorkflowFailureError):
        asyncio.run(pay(gateway, card, item))

    assert gateway.requests("o1") == requests.split()
    assert gateway.charged() == gateway.held() == []
