"""Reads table.toml, once something asks for it."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from twfgen.diagnostics import Severity


class Code(NamedTuple):
    name: str
    group: str
    severities: list[Severity]
    cause: str
    remedy: str
    allow: bool = False
    """Whether `# twfgen: allow` takes it."""


@cache
def codes() -> Mapping[str, Code]:
    table = tomllib.loads(Path(__file__).with_name("table.toml").read_text("utf-8"))
    return {
        name: Code(name, group, **row)
        for group, rows in table.items()
        for name, row in rows.items()
    }


@cache
def allowable() -> frozenset[str]:
    return frozenset(each.name for each in codes().values() if each.allow)
