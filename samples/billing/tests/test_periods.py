"""Months in the life of a subscription, with the real activities and time skipped."""

import asyncio
from datetime import timedelta
from decimal import Decimal

import pytest
from temporalio.client import WorkflowUpdateFailedError

from billing.activities import Activities
from billing.client import subscription
from billing.gateway import Gateway
from billing.models import Account, Notice, Plan, Standing


@pytest.fixture(autouse=True)
def gateway(tmp_path, monkeypatch):
    monkeypatch.setenv("BILLING_BOOKS", str(tmp_path / "books.sqlite"))
    return Gateway(tmp_path / "books.sqlite")


@pytest.fixture
def notices(live):
    sent = []

    @live.replace(Activities.notify)
    def notify(customer, notice):
        sent.append(notice)

    return sent


def subscribe(live, plan, card):
    return live.start(subscription(Account(customer="ada", plan=plan, card=card)))


async def reaches(run, standing):
    while (await run.get_statement()).standing != standing:
        await asyncio.sleep(0.02)


def refusal(live, update):
    with pytest.raises(WorkflowUpdateFailedError) as refused:
        live.wait(update)
    return refused.value.cause.type


def test_a_change_of_plan_is_prorated_to_the_cent(live, gateway):
    run = subscribe(live, Plan.TEAM, "tok_good")
    live.wait(reaches(run, Standing.ACTIVE))
    assert refusal(live, run.change_plan(Plan.TEAM)) == "SamePlan"

    live.skip(timedelta(days=9, hours=12))
    assert live.wait(run.change_plan(Plan.BUSINESS)) == Decimal("36.01")
    live.skip(timedelta(days=18))
    assert live.wait(run.change_plan(Plan.BASIC)) == Decimal("-4.60")
    live.skip(timedelta(days=5))
    live.wait(reaches(run, Standing.ACTIVE))
    live.wait(run.cancel())

    assert live.result(run) == Standing.CANCELLED
    # The second period costs 9.99, less the credit.
    assert list(map(str, gateway.charges("ada"))) == ["24.99", "36.01", "5.39"]


def test_a_new_card_settles_the_debt_at_once(live, gateway, notices):
    run = subscribe(live, Plan.BASIC, "tok_empty")
    live.wait(reaches(run, Standing.PAST_DUE))
    assert refusal(live, run.change_plan(Plan.TEAM)) == "NotPaidUp"
    assert refusal(live, run.change_card("a number")) == "NotAToken"
    assert refusal(live, run.change_card("tok_expired")) == "CardExpired"

    live.wait(run.change_card("tok_good"))
    live.wait(reaches(run, Standing.ACTIVE))

    assert gateway.charges("ada") == [Decimal("9.99")]
    assert notices == [Notice.DECLINED]


@pytest.mark.parametrize(
    ("card", "warnings"),
    [("tok_empty", [Notice.DECLINED] * 3), ("tok_expired", [Notice.CARD_EXPIRED])],
)
def test_only_a_declined_card_is_tried_again(live, gateway, notices, card, warnings):
    assert live.result(subscribe(live, Plan.BASIC, card)) == Standing.LAPSED
    assert notices == [*warnings, Notice.LAPSED]
    assert gateway.charges("ada") == []
