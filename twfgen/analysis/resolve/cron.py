"""Why the server would refuse a schedule's cron text or time zone."""

import re
from functools import cache
from typing import NamedTuple

from twfgen.language.durations import MILLISECONDS, milliseconds_in

_NAMED = (
    "@yearly",
    "@annually",
    "@monthly",
    "@weekly",
    "@daily",
    "@midnight",
    "@hourly",
)
_ZONE = r"\s*(?:CRON_)?TZ=(\S*)"
_LENGTH = r"(?:[0-9]{1,12}(?:\.[0-9]{1,9})?(?:ms|[smhd]))+"
_EVERY = rf"@every +({_LENGTH})(?:/({_LENGTH}))?"
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "sunday monday tuesday wednesday thursday friday saturday"


class CronField(NamedTuple):
    title: str
    least: int
    most: int
    names: str = ""
    shortest: int = 0
    """How few letters of a name will do."""

    def number(self, text: str) -> int | None:
        for number, name in enumerate(self.names.split(), self.least):
            if len(text) >= self.shortest and name.startswith(text.lower()):
                return number
        is_number = re.fullmatch("[0-9]{1,9}", text)
        return int(text) if is_number and self.least <= int(text) <= self.most else None

    def takes(self, part: str) -> bool:
        span, slash, step = part.partition("/")
        if slash and not re.fullmatch("0*[1-9][0-9]{0,8}", step):
            return False
        ends = [self.number(each) for each in span.split("-", 1)]
        known = [each for each in ends if each is not None]
        return span == "*" or ends == sorted(known)


_FIELDS = (
    CronField("second", 0, 59),
    CronField("minute", 0, 59),
    CronField("hour", 0, 23),
    CronField("day of the month", 1, 31),
    CronField("month", 1, 12, _MONTHS, 3),
    CronField("day of the week", 0, 7, _DAYS, 2),
    CronField("year", 2000, 2100),
)


def zone_in(cron: str) -> str | None:
    """What a leading `CRON_TZ=` names."""
    prefix = re.match(_ZONE, cron)
    return prefix[1] if prefix else None


def cron_fault(cron: str) -> str:
    prefix = re.match(_ZONE, cron)
    text = cron[prefix.end() if prefix else 0 :].partition("#")[0].strip()
    if text.startswith("@every"):
        return _interval_fault(text)
    if text.startswith("@"):
        return "" if text in _NAMED else f"it is none of {', '.join(_NAMED)}, @every"
    written = text.split()
    if not 5 <= len(written) <= 7:
        return f"it needs 5 to 7 fields, and has {len(written)}"
    for field, parts in zip(_FIELDS[len(written) < 7 :], written, strict=False):
        for part in parts.split(","):
            if not field.takes(part):
                span = f"{field.least} to {field.most}"
                return (
                    f"`{part}` is no {field.title} ({span}), nor a rising range of them"
                )
    return ""


def _interval_fault(text: str) -> str:
    match = re.fullmatch(_EVERY, text)
    if match is None:
        return "an interval is written `@every 90m`, or with an offset `@every 1h/5m`"
    interval, offset = map(milliseconds_in, match.groups(""))
    if interval < MILLISECONDS["s"]:
        return "the interval is under a second"
    return "the offset is no less than the interval" if offset >= interval else ""


@cache
def known_zones() -> frozenset[str]:
    """Empty on a machine without a time zone database."""
    # Few designs name a zone, so this import is no part of starting up.
    from zoneinfo import available_timezones

    return frozenset(available_timezones() - {"localtime"})
