"""Checked options as keyword arguments of the SDK."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Literal

from twfgen import ir
from twfgen.emit import literals
from twfgen.language.options import KEYS, Key

Context = Literal["activity", "child", "client", "nexus", "handler", "worker"]


def option_keywords(
    options: ir.Options,
    context: Context,
    template: Callable[[ir.Format], str],
) -> dict[str, str]:
    """Each SDK keyword that applies in the context, with its value as Python source."""
    reuse = options.get("workflow_id_reuse_policy")
    if context == "client" and reuse == "TERMINATE_IF_RUNNING":
        options = {
            "workflow_id_conflict_policy": "TERMINATE_EXISTING",
            **options,
            "workflow_id_reuse_policy": "ALLOW_DUPLICATE",
        }
    keywords = {}
    for name, value in options.items():
        key = KEYS[name]
        if key.keyword and context in key.contexts:
            keywords[key.keyword] = _source(key, value, template)
    return keywords


def _source(
    key: Key,
    value: ir.OptionValue | Mapping[str, ir.OptionValue],
    template: Callable[[ir.Format], str],
) -> str:
    if isinstance(value, Mapping):
        entries = (
            f"{KEYS[name].keyword}={_source(KEYS[name], entry, template)}"
            for name, entry in value.items()
        )
        return f"{key.wrapper}({', '.join(entries)})"
    if isinstance(value, ir.Format):
        return template(value)
    if isinstance(value, tuple):
        return f"[{', '.join(map(literals.string, value))}]"
    if key.kind == "enum":
        return f"{key.wrapper}.{str(value).upper()}"
    if isinstance(value, str):
        return literals.string(value)
    if isinstance(value, timedelta):
        return literals.duration(value)
    number = literals.number(value)
    return f"{key.wrapper}({number})" if key.wrapper else number
