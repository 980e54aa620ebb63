"""Inferred types as the declarations that a design could make of them."""

import json

from twfgen import ir
from twfgen.language.types import PROBLEM, Type


def inferred_declarations(system: ir.System) -> str:
    """The text of a `.types` file. It works in any one of the design's packages, since a
    declared name means one type throughout."""
    # An operation's several parameters travel as a record that only twfgen names.
    inputs = {
        operation.signature.input.name
        for service in system.services
        for operation in service.operations
        if len(operation.signature.parameters) > 1
    }
    inferred = [
        named
        for named in system.types.values()
        if not (named.is_declared or named.name in inputs)
    ]
    inferred.sort(key=lambda named: (named.package or "", named.aliased is None))
    text, follows_alias = "", False
    for named in inferred:
        is_alias = named.aliased is not None
        gap = "\n" if text and not (is_alias and follows_alias) else ""
        text += gap + "".join(f"{line}\n" for line in declaration(named))
        follows_alias = is_alias
    return text


def declaration(named: ir.TypeDef) -> list[str]:
    """The lines of a record or an alias, without defaults."""
    if named.aliased:
        return [f"type {named.name} = {spelled(named.aliased)}"]
    lines = [f"record {named.name}:"]
    for name, type_ in named.fields.items():
        is_plain = name.isidentifier() and name.isascii()
        label = name if is_plain else json.dumps(name, ensure_ascii=False)
        held = type_.or_null() if name in named.optional else type_
        lines.append(f"    {label}: {spelled(held)}")
    return lines


def spelled(type_: Type) -> str:
    """As a design writes it. What has no spelling, such as a promise, is `any`."""
    mark = "?" if type_.null else ""
    match type_.kind:
        case "list" if mark or type_.item.null:
            # `[]T?` would not say which of the two is optional.
            return f"list[{spelled(type_.item)}]{mark}"
        case "list":
            return f"[]{spelled(type_.item)}"
        case "map" if mark or type_.item.null:
            return f"map[string, {spelled(type_.item)}]{mark}"
        case "map":
            return f"map[string]{spelled(type_.item)}"
        case "flag":
            return f"truthy{mark}"
        case "tuple":
            return f"list[any]{mark}"
        case "record" if type_.name == PROBLEM.name:
            return f"any{mark}"
        case "promise" | "null":
            return f"any{mark}"
    return (type_.name or type_.kind) + mark
