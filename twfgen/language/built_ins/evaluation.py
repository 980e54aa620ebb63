"""What the built-ins that Python lacks mean on plain values. A record is a dict here."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from twfgen.runtime.workflow.data.plain_values import same


def of_kind(value: Any, *kinds: type) -> Any:
    if not isinstance(value, kinds):
        raise TypeError
    return value


def find(holder: Any, sought: Any) -> int:
    if isinstance(holder, str):
        return holder.find(sought)
    found = (n for n, each in enumerate(of_kind(holder, list)) if same(each, sought))
    return next(found, -1)


def index(holder: Any, sought: Any) -> int:
    if (position := find(holder, sought)) < 0:
        raise ValueError
    return position


def remove(items: list[Any], unwanted: Any) -> None:
    del items[index(items, unwanted)]


def pop(holder: Any, key: Any) -> Any:
    is_map = isinstance(holder, dict)
    return holder.pop(str(key)) if is_map else of_kind(holder, list).pop(key)


def delete(entries: dict[str, Any], key: str) -> None:
    entries.pop(key, None)


def join(one: Any, other: Any) -> str:
    """The separator may come first or last."""
    separator, items = (one, other) if isinstance(one, str) else (other, one)
    texts = (of_kind(each, str, int, float, Decimal) for each in of_kind(items, list))
    return str.join(separator, map(str, texts))


def in_order(items: list[Any]) -> list[Any]:
    if any(each is None for each in items):
        raise TypeError
    return sorted(items)


def zipped(*lists: Any) -> list[list[Any]]:
    return [list(each) for each in zip(*lists, strict=False)]


def numbered(items: list[Any], start: int = 0) -> list[list[Any]]:
    return [list(each) for each in enumerate(items, start)]


def entries(holder: dict[str, Any]) -> list[list[Any]]:
    return zipped(holder, holder.values())


def day_of(moment: Any) -> date:
    return datetime.fromisoformat(str(of_kind(moment, str, date))).date()
