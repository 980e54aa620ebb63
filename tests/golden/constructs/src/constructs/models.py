"""The design's types. This file is yours: twfgen only adds what is missing.

A field may be absent, and one that is not declared here is still passed on.
`Any` stands where the design never looks inside; put your own type there.
"""

from __future__ import annotations

from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from pydantic import AwareDatetime

from constructs._twf.failures import CaughtFailure
from constructs._twf.records import Base64Bytes, Record, Truthy, wire

Context: TypeAlias = Any
Hint: TypeAlias = Any
Reply: TypeAlias = Any
Incident: TypeAlias = Any


class Seat(Record):
    row: int | float | None = None


class Weight(Record):
    grams: Any = None


class Sticker(Record):
    text: Any = None


class Crate(Record):
    code: Any = None


class Slip(Record):
    problem: Truthy | None = None


class Plot(Record):
    flooded: Truthy | None = None
    name: str | None = None
    photo: str | None = None


class Report(Record):
    sky: str | None = None
    reading: list[int | None] | None = None
    problem: list[CaughtFailure | None] | None = None
    sampled: int | None = None
    plots: list[Plot] | None = None


class Factor(Record):
    times: int | float | None = None


class Letter(Record):
    number: int | None = None


class Visit(Record):
    price: Decimal | None = None
    quote: str | None = None
    sky: str | None = None
    why: CaughtFailure | None = None


class Grant(Record):
    holder: Any = None


class Sheet(Record):
    total: Decimal | None = None
    steps: int | None = None
    mixed: int | None = None
    half: float | None = None
    rest: int | None = None
    low: int | None = None
    high: int | None = None
    all: int | None = None
    gap: int | None = None
    text: str | None = None
    last: int | None = None
    has: bool | None = None


class Plan(Record):
    closes: AwareDatetime | None = None
    length: timedelta | None = None
    slots: float | None = None
    long: bool | None = None


class Tin(Record):
    weight: int | float | None = None


class Shelf(Record):
    tins: list[Tin] | None = None


class Owner(Record):
    name: str | None = None


class Blank(Record):
    count: int | None = None
    label: str | None = None
    tags: list[str] | None = None
    owner: Owner | None = None
    no_note: bool | None = wire("noNote")


class Parcel(Record):
    fee: int | float | None = None
    note: str | None = None
    seal: Base64Bytes | None = None


class Entry(Record):
    detail: Any = None
    seal: Base64Bytes | None = None


class Grounded(Record):
    message: str | None = None


class Voided(Record):
    why: str | None = None


class Timeout(Record):
    message: str | None = None


class BadWeight(Record):
    kilos: int | None = None


class DepotRaceInput(Record):
    team: str | None = None
    leg: int | None = None


class DepotPriceInput(Record):
    kilos: int | None = None
    rate: Decimal | None = None


class DepotCheerInput(Record):
    team: str | None = None
    leg: int | None = None


class LookupRow(Record):
    kind: str | None = None
    inner: Any = None


class Issue(Record):
    expiry: AwareDatetime | None = None
    holder: Any = None
