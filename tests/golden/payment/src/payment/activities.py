"""The activities. This file is yours: twfgen only adds what is missing.

Take dependencies in a constructor, and pass them in app.py. An activity may run
more than once; `idempotency.idempotency_key()` is the same for each attempt.
"""

from decimal import Decimal

from temporalio import activity

from payment._twf.failures import unfilled


class Activities:
    @activity.defn(name="HoldFunds")
    async def hold_funds(self, order_id: str, card: str, amount: Decimal) -> None:
        """The HoldFunds activity.

        The design says:

            gateway.hold(orderId, card, amount)
        """
        raise unfilled("HoldFunds")

    @activity.defn(name="Authorise")
    async def authorise(self, order_id: str) -> str:
        """The Authorise activity.

        The design says:

            return gateway.authorise(orderId)
        """
        raise unfilled("Authorise")

    @activity.defn(name="Capture")
    async def capture(self, order_id: str, code: str) -> str:
        """A reply can be lost after the money has moved, so each attempt sends the same key.

        The design says:

            return gateway.capture(orderId, code)
        """
        raise unfilled("Capture")

    @activity.defn(name="Dispatch")
    async def dispatch(self, order_id: str, item: str) -> None:
        """The Dispatch activity.

        The design says:

            warehouse.dispatch(orderId, item)
        """
        raise unfilled("Dispatch")

    @activity.defn(name="ReleaseHold")
    async def release_hold(self, order_id: str) -> None:
        """A compensation also runs when its own step failed, so there may be nothing to undo.

        The design says:

            gateway.release(orderId)
        """
        raise unfilled("ReleaseHold")

    @activity.defn(name="VoidAuthorisation")
    async def void_authorisation(self, order_id: str) -> None:
        """The VoidAuthorisation activity.

        The design says:

            gateway.void(orderId)
        """
        raise unfilled("VoidAuthorisation")

    @activity.defn(name="Refund")
    async def refund(self, order_id: str) -> None:
        """The Refund activity.

        The design says:

            gateway.refund(orderId)
        """
        raise unfilled("Refund")
