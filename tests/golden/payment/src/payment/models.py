"""The design's types. This file is yours: twfgen only adds what is missing.

A field may be absent, and one that is not declared here is still passed on.
`Any` stands where the design never looks inside; put your own type there.
"""

from __future__ import annotations

from decimal import Decimal
from typing import Any, TypeAlias

from payment._twf.records import Record, wire

Step: TypeAlias = Any


class Order(Record):
    id: str | None = None
    card: str | None = None
    amount: Decimal | None = None
    item: str | None = None


class Receipt(Record):
    charge_id: str | None = wire("chargeId")
    amount: Decimal | None = None


class Step2(Record):
    holding: Step | None = None
    authorising: Step | None = None
    capturing: Step | None = None
    dispatching: Step | None = None
