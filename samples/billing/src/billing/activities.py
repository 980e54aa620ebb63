"""The gateway's client blocks, so its calls are plain functions. The mail is the log.

An exception's class name is its error type. So the gateway's `Declined` and
`CardExpired` are what the design's `catch` names, and any other error is retried.
"""

from decimal import Decimal

from temporalio import activity

from billing.gateway import Gateway
from billing.idempotency import idempotency_key
from billing.models import Notice, Standing


class Activities:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    @activity.defn(name="Charge")
    def charge(self, customer: str, card: str, amount: Decimal) -> None:
        # Credit may cover a whole invoice.
        if amount > 0:
            self._gateway.charge(customer, card, amount, idempotency_key())

    @activity.defn(name="CheckCard")
    def check_card(self, card: str) -> None:
        self._gateway.check(card)

    @activity.defn(name="Notify")
    async def notify(self, customer: str, notice: Notice) -> None:
        activity.logger.info("Sending the notice %s", notice)

    @activity.defn(name="CountSubscriptions")
    async def count_subscriptions(self, standing: Standing) -> int:
        query = f"Standing = '{standing}' AND ExecutionStatus = 'Running'"
        return (await activity.client().count_workflows(query)).count

    @activity.defn(name="AlertFinance")
    async def alert_finance(self, past_due: int) -> None:
        activity.logger.warning("Subscriptions past due: %d", past_due)
