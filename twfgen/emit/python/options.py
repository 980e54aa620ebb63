"""Checked options as keyword arguments of the SDK."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from twfgen import ir
from twfgen.emit import literals
from twfgen.language.options import KEYS, Key

Context = Literal["activity", "child", "client", "nexus", "handler", "worker"]


def option_keywords(
    options: ir.Options,
    context: Context,
    template: Callable[[ir.Format], str] = lambda each: literals.string(each.text),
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


def _source(key: Key, value: Any, template: Callable[[ir.Format], str]) -> str:
    match value:
        case Mapping():
            entries = {
                KEYS[k].keyword: _source(KEYS[k], value[k], template) for k in value
            }
            return literals.call(key.wrapper, *literals.keywords(entries))
        case ir.Format():
            return template(value)
        case tuple():
            return literals.list_of(map(literals.string, value))
        case _ if key.kind == "enum":
            return f"{key.wrapper}.{str(value).upper()}"
    text = literals.constant(value)
    return f"{key.wrapper}({text})" if key.wrapper else text
