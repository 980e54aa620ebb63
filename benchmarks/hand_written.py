"""What a careful person would write for the design in `inputs.workflows`."""

from pathlib import Path

_MODELS = """
class Order{n}(BaseModel):
    sku: str
    quantity: int
    account: str


class Quote{n}(BaseModel):
    total: int


class Payment{n}(BaseModel):
    id: str


class Receipt{n}(BaseModel):
    paymentId: str
    parcel: str
    approver: str

"""
_HEADING = """\
import asyncio
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ApplicationError

with workflow.unsafe.imports_passed_through():
    from {package}.models import {models}

TIMEOUT = timedelta(minutes=5)

"""
_WORKFLOW = """
@workflow.defn
class Fulfil{n}:
    def __init__(self) -> None:
        self.approver = ""
        self.stage = "pricing"

    @workflow.signal(name="Approve")
    def approve(self, by: str) -> None:
        self.approver = by

    @workflow.query(name="Stage")
    def current_stage(self) -> str:
        return self.stage

    @workflow.run
    async def run(self, order: Order{n}) -> Receipt{n}:
        quote = await workflow.execute_activity(
            "Price{n}",
            args=[order.sku, order.quantity],
            result_type=Quote{n},
            start_to_close_timeout=TIMEOUT,
        )
        if quote.total > 1000:
            self.stage = "waiting"
            try:
                await workflow.wait_condition(
                    lambda: bool(self.approver), timeout=timedelta(days=2)
                )
            except asyncio.TimeoutError:
                raise ApplicationError("nobody approved the order") from None
            self.stage = "approved"
        payment = await workflow.execute_activity(
            "Charge{n}",
            args=[order.account, quote.total],
            result_type=Payment{n},
            start_to_close_timeout=TIMEOUT,
        )
        parcel = await workflow.execute_activity(
            "Ship{n}", order.sku, result_type=str, start_to_close_timeout=TIMEOUT
        )
        return Receipt{n}(paymentId=payment.id, parcel=parcel, approver=self.approver)

"""


def write(folder: Path, count: int) -> None:
    """A package with `count` workflows in its one module, `flows`."""
    numbers = range(count)
    kinds = ("Order", "Quote", "Payment", "Receipt")
    models = ", ".join(f"{kind}{n}" for n in numbers for kind in kinds)
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text("")
    (folder / "models.py").write_text(
        "from pydantic import BaseModel\n"
        + "".join(_MODELS.format(n=n) for n in numbers)
    )
    (folder / "flows.py").write_text(
        _HEADING.format(package=folder.name, models=models)
        + "".join(_WORKFLOW.format(n=n) for n in numbers)
    )
