"""The gateway's client blocks, so these are plain functions, run in worker threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from temporalio import activity
from temporalio.exceptions import ApplicationError

from payment.gateway import Declined, Gateway
from payment.idempotency import idempotency_key


@contextmanager
def _declines_are_final() -> Iterator[None]:
    try:
        yield
    except Declined as why:
        raise ApplicationError(str(why), type="Declined", non_retryable=True) from None


class Activities:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    @activity.defn(name="HoldFunds")
    def hold_funds(self, order_id: str, card: str, amount: Decimal) -> None:
        with _declines_are_final():
            self._gateway.hold(order_id, card, amount)

    @activity.defn(name="Authorise")
    def authorise(self, order_id: str) -> str:
        with _declines_are_final():
            return self._gateway.authorise(order_id)

    @activity.defn(name="Capture")
    def capture(self, order_id: str, code: str) -> str:
        with _declines_are_final():
            return self._gateway.capture(order_id, code, idempotency_key())

    @activity.defn(name="Dispatch")
    async def dispatch(self, order_id: str, item: str) -> None:
        if item == "sold-out":
            raise ApplicationError("none left", type="SoldOut", non_retryable=True)
        activity.logger.info("Dispatching %s for order %s", item, order_id)

    @activity.defn(name="ReleaseHold")
    def release_hold(self, order_id: str) -> None:
        self._gateway.release(order_id)

    @activity.defn(name="VoidAuthorisation")
    def void_authorisation(self, order_id: str) -> None:
        self._gateway.void(order_id)

    @activity.defn(name="Refund")
    def refund(self, order_id: str) -> None:
        self._gateway.refund(order_id)
