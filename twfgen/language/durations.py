"""Durations as a design spells them: `90s`, `1h30m`."""

import re
from decimal import Decimal

MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


def milliseconds_in(text: str) -> Decimal:
    parts = re.findall(r"([0-9.]+)([a-z]+)", text)
    return sum((Decimal(n) * MILLISECONDS[unit] for n, unit in parts), Decimal())
