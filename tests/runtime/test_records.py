"""A record leaves as it came, whichever way it was read, and is still a pydantic model."""

import json
import pickle
import random
import sys
from copy import deepcopy
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID

import pytest
from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    computed_field,
    create_model,
    field_serializer,
    field_validator,
    model_serializer,
    model_validator,
)
from pydantic_core import to_json

from twfgen.runtime.workflow.data import as_it_came
from twfgen.runtime.workflow.data.dates import date
from twfgen.runtime.workflow.data.records import Base64Bytes, Record, Truthy, wire

pytestmark = pytest.mark.filterwarnings("error")


class Colour(StrEnum):
    RED = "red"


class Kind(NamedTuple):
    annotation: Any
    spellings: list[Any]
    """JSON that the type takes."""
    other: Any
    """A value that equals none of those."""
    other_as_json: Any


ONE = "00000000-0000-0000-0000-00000000000a"
TIMES = [
    "Z",
    ".120Z",
    ".120000Z",
    ".000000Z",
    ".123456Z",
    ".123456789Z",
    "+00:00",
    "+02:00",
]
DECIMALS = [
    "19.90",
    "0",
    "-0",
    "-0.00",
    "0.000001",
    "0.0000001",
    "0.0000000",
    "007",
    "1e3",
    "+1",
    ".5",
    "1.",
]
KINDS = [
    Kind(str, ["", "7"], "new", "new"),
    Kind(int, [7, "7", 7.0, 10**30], 8, 8),
    Kind(float, [1.5, 2, 2.0, "1.50"], 8.5, 8.5),
    Kind(int | float, [1, 1.0, 2.5, "19.90"], 8, 8),
    Kind(bool, [True, 1, "true"], False, False),
    Kind(Truthy, [True, "yes", [1], {"a": None}], False, False),
    Kind(Any, [1, "a", [None], {"a": [1.0]}], [b"\xfb\xff"], ["+/8="]),
    Kind(Decimal, [*DECIMALS, 3, 1.5], Decimal("8.10"), "8.10"),
    Kind(UUID, [ONE, ONE.upper(), ONE.replace("-", "")], UUID(ONE[:-1] + "b"), None),
    Kind(date, ["2030-01-31", "2030-01-31T00:00:00"], date(2001, 2, 3), "2001-02-03"),
    Kind(AwareDatetime, [*(f"2030-01-31T09:00:00{e}" for e in TIMES), 5], None, None),
    Kind(timedelta, [60, "PT60S", "PT1M", 0.5], timedelta(hours=1), "PT1H"),
    Kind(Base64Bytes, ["+/8=", "-_8="], b"a", "YQ=="),
    Kind(Colour, ["red"], None, None),
    Kind(list[int], [[], [1], [1, "2"]], [8], [8]),
    Kind(list[int | float], [[1, 2.5], ["0.50", 1]], [8], [8]),
    Kind(
        dict[str, Decimal], [{}, {"a": "1.0"}, {"a": 1}], {"b": Decimal(8)}, {"b": "8"}
    ),
]


class Slot(NamedTuple):
    name: str
    key: str
    kind: "Kind | Shape"
    absence: str


class Shape(NamedTuple):
    model: type[Record]
    slots: list[Slot]


def any_shape(chance: random.Random, base: type = Record, depth: int = 2) -> Shape:
    slots, fields = [], {}
    for word in chance.sample(["ab", "cd", "ef", "gh"], chance.randint(1, 3)):
        name, key = f"{word}_id", chance.choice([f"{word}_id", f"{word}Id"])
        if depth and chance.random() < 0.25:
            kind = any_shape(chance, base, depth - 1)
            annotation, absence = list[kind.model], "empty"
        else:
            kind = chance.choice(KINDS)
            annotation, absence = kind.annotation, chance.choice(["wrong", "null"])
        slots.append(Slot(name, key, kind, absence))
        default = {"wrong": ..., "null": None, "empty": []}[absence]
        annotation = annotation | None if absence == "null" else annotation
        fields[name] = annotation, Field(default, alias=None if key == name else key)
    return Shape(create_model("Any", __base__=base, **fields), slots)


def any_json(chance: random.Random, shape: Shape) -> tuple[dict, dict]:
    """What arrives, and what must leave."""
    sent, wanted, unknown = {}, {}, {}
    for name, key, kind, absence in shape.slots:
        way = chance.choice(["given"] * 4 + ["null", "absent"])
        if way == "given" or absence == "wrong":
            if isinstance(kind, Shape):
                pairs = [any_json(chance, kind) for _ in range(chance.randint(0, 3))]
                value, wanted[key] = [p[0] for p in pairs], [p[1] for p in pairs]
            else:
                value = wanted[key] = chance.choice(kind.spellings)
            spelling = chance.choice([key] * 6 + [name, key.upper(), key.title()])
            sent[spelling] = value
            if spelling == key and chance.random() < 0.2:
                unknown[key.upper() if key == name else name] = "a second spelling"
            continue
        if way == "null":
            sent[key] = None
        if way == "null" or absence == "empty":
            wanted[key] = [] if absence == "empty" else None
    for key in ("other", f"_{shape.slots[0].key}"):
        if chance.random() < 0.3:
            unknown[key] = {"kept": [None, 1.0]}
    return sent | unknown, wanted | unknown


def text_of(value: object) -> str:
    """Unlike `==`, this tells 1 from 1.0 and true."""
    return json.dumps(json.loads(to_json(value)), sort_keys=True)


@pytest.mark.parametrize("seed", range(40))
def test_only_what_is_changed_leaves_changed(seed):
    chance = random.Random(seed)
    shape = any_shape(chance)
    for _ in range(40):
        sent, wanted = any_json(chance, shape)
        record = shape.model.model_validate_json(json.dumps(sent))
        assert text_of(record) == text_of(wanted), sent
        copy = chance.choice([deepcopy, Record.model_copy])(record)
        assert copy == record
        name, key, kind, absence = chance.choice(shape.slots)
        if isinstance(kind, Kind) and kind.other_as_json is not None:
            setattr(copy, name, kind.other)
            assert text_of(copy) == text_of(wanted | {key: kind.other_as_json}), sent
        elif absence == "null":
            setattr(copy, name, None)
            assert text_of(copy) == text_of(wanted | {key: None}), sent
        assert text_of(record) == text_of(wanted), sent


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: str(kind.annotation))
def test_each_spelling_of_a_value_is_kept(kind):
    model = create_model("One", __base__=Record, value=(kind.annotation, ...))
    for each in kind.spellings:
        record = model.model_validate_json(json.dumps({"value": each}))
        assert text_of(record) == text_of({"value": each})
        assert record.value == TypeAdapter(kind.annotation).validate_python(each)


class Line(Record):
    sku_id: Annotated[str, Field(alias="skuId")]
    price: Decimal
    note: str | None = None
    colour: Colour = Colour.RED


class Order(Record):
    lines: list[Line] = []
    parent: "Order | None" = None
    row_id: int | None = wire("_id")


LINE = {"skuId": "a", "price": "1.50", "note": None, "colour": "red"}


def test_ordinary_records_are_not_read_one_by_one_in_python():
    class Box(Record):
        lines: list[Line]

    class Van(Record):
        boxes: list[Box]

    odd = {"lines": [LINE, LINE | {"price": 1}]}
    text = json.dumps({"boxes": [{"lines": [LINE | {"other": 1}] * 5}] * 5 + [odd]})
    read = []

    def watch(frame, event, _):
        if event == "call" and frame.f_code is as_it_came.before_reading.__code__:
            read.append(frame.f_locals["model"])

    sys.setprofile(watch)
    try:
        Van.model_validate_json(text)
    finally:
        sys.setprofile(None)
    assert read == [Van, Line]


def test_a_record_that_was_built_has_all_its_keys_and_equals_one_that_arrived():
    built = Order(lines=[Line(sku_id="a", price=Decimal("1.5"))])
    arrived = Order.model_validate_json('{"lines": [{"skuId": "a", "price": 1.5}]}')
    assert built == arrived and repr(built) == repr(arrived)
    lines = [LINE | {"price": "1.5"}]
    assert text_of(built) == text_of({"lines": lines, "parent": None, "_id": None})
    assert to_json(pickle.loads(pickle.dumps(arrived))) == to_json(arrived)


def test_each_record_of_a_map_leaves_as_it_came():
    class Shelf(Record):
        lines: dict[str, Line] | None = None

    short = {"skuId": "a", "price": "1", "colour": "red"}
    for lines in ({"a": LINE}, {"a": LINE, "b": LINE | {"price": 2}, "c": short}, None):
        text = to_json({"lines": lines})
        assert to_json(Shelf.model_validate_json(text)) == text


def test_the_name_of_an_attribute_is_no_key():
    order = Order.model_validate_json('{"row_id": "theirs"}')
    assert order.row_id is None
    assert text_of(order) == text_of({"lines": [], "row_id": "theirs"})


def test_a_fault_deep_down_is_reported_once_by_its_path():
    order = {"lines": [LINE, LINE | {"price": "free"}]}
    for _ in range(60):
        order = {"parent": order}
    with pytest.raises(ValidationError) as raised:
        Order.model_validate_json(json.dumps(order))
    path = ("parent",) * 60 + ("lines", 1, "price")
    assert [each["loc"] for each in raised.value.errors()] == [path]
    assert "free" not in str(raised.value)


@pytest.mark.parametrize("line", [LINE, {"skuId": "a", "price": "1.50"}])
def test_the_options_of_a_dump_hold(line):
    class Basket(Record):
        lines: list[Line]

    order = Basket.model_validate_json(json.dumps({"lines": [line]}))

    def dumped(**options):
        return json.loads(order.model_dump_json(**options))["lines"][0]

    assert dumped(include={"lines": {0: {"price"}}}) == {"price": "1.50"}
    assert "price" not in dumped(exclude={"lines": {"__all__": {"price"}}})
    assert dumped(exclude_unset=True) == line
    assert dumped(exclude_defaults=True) == {"skuId": "a", "price": "1.50"}
    assert dumped(serialize_as_any=True) == dumped() == line | {"colour": "red"}
    if "polymorphic_serialization" in ConfigDict.__annotations__:
        assert dumped(polymorphic_serialization=True) == dumped()
    assert dumped(by_alias=False)["sku_id"] == "a"
    assert order.model_dump()["lines"] == [LINE | {"price": Decimal("1.50")}]


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_json_schema_is_that_of_the_fields(mode):
    described = Order.model_json_schema(mode=mode)["$defs"]
    assert [*described["Order"]["properties"]] == ["lines", "parent", "_id"]
    assert [*described["Line"]["properties"]] == [*LINE]
    assert described["Line"]["required"] == ["skuId", "price"]
    assert Line.model_json_schema(mode=mode)["properties"].keys() == LINE.keys()


def test_a_users_validators_run_once_and_their_serializers_have_the_record():
    ran = []

    class Edited(Record, validate_assignment=True):
        count: Annotated[int, Field(gt=0)]
        unit: str = "kg"
        note: str | None = None

        @model_validator(mode="before")
        @classmethod
        def before(cls, data):
            ran.append("before")
            return data

        @field_validator("count")
        @classmethod
        def field(cls, count):
            ran.append("field")
            return count

        @model_validator(mode="after")
        def after(self):
            ran.append("after")
            return self

        @field_serializer("unit")
        def plural(self, unit):
            return unit + "s" * (self.count > 1)

        @computed_field
        def double(self) -> int:
            return self.count * 2

    class Holder(BaseModel):
        edited: Edited

    holder = Holder.model_validate_json('{"edited": {"Count": "2"}}')
    assert ran == ["before", "field", "after"]
    assert to_json(holder) == b'{"edited":{"count":"2","unit":"kgs","double":4}}'
    holder.edited.count = "1"
    assert to_json(holder) == b'{"edited":{"count":1,"unit":"kg","double":2}}'
    with pytest.raises(ValidationError):
        holder.edited.count = 0
    assert "double" in Edited.model_json_schema(mode="serialization")["properties"]


def test_a_users_own_serializer_and_settings_hold():
    class Short(Record):
        id: str

        @model_serializer
        def as_id(self) -> str:
            return self.id

    class Closed(Line, extra="forbid", str_to_upper=True):
        short: Short | None = None

    closed = Closed.model_validate_json(json.dumps(LINE | {"short": {"ID": "x"}}))
    assert text_of(closed) == text_of(LINE | {"skuId": "A", "short": "x"})
    with pytest.raises(ValidationError, match="other"):
        Closed.model_validate_json(json.dumps(LINE | {"other": 1}))


def test_a_union_of_records_takes_the_one_that_fits():
    class Cat(Record):
        kind: Literal["cat"]
        lives: int | None = None

    class Dog(Record):
        kind: Literal["dog"]

    class Home(Record):
        pet: Annotated[Cat | Dog, Field(discriminator="kind")]
        bought: list[Line | Order] = []

    bought = [{"lines": [], "_id": "1"}, LINE, LINE | {"price": 2}, {"lines": []}]
    sent = {"pet": {"kind": "cat"}, "bought": bought}
    home = Home.model_validate_json(json.dumps(sent))
    assert [type(each) for each in home.bought] == [Order, Line, Line, Order]
    assert text_of(home) == text_of(sent)
