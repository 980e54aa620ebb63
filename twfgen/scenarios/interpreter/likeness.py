"""Makes an input that has parts the same as another value, part by part."""

from collections.abc import Callable
from typing import Any

from twfgen.runtime.testing.conventions import OPAQUE
from twfgen.scenarios.interpreter.values import (
    Record,
    Unknown,
    Value,
    current,
    has_parts,
)

_DEEPEST = 3


def made_alike(
    copy: Value, model: Value, is_sound: Callable[[list[Unknown]], bool]
) -> bool:
    """Changes `copy`, unless the inputs that this moves are then not sound."""
    if not has_parts(copy):
        return False
    # A field that came into being later would come with a sample of its own.
    _spell_out(model, _DEEPEST)
    _spell_out(copy, _DEEPEST)
    before: dict[Unknown, tuple[Any, str]] = {}
    _assign(copy, current(model), before)
    if is_sound(list(before)):
        return True
    for each, (value, opaque) in before.items():
        each.value, each.opaque = value, opaque
    return False


def _spell_out(value: Value, depth: int) -> None:
    """Gives each record in it all the fields that the design knows of."""
    if type(value) is Record:
        _spell_out(value.base, depth)
    if type(value) is not Unknown or not value.is_structure or not depth:
        return
    if value.kind == "record" and value.type.name:
        for name in value.source.fields(value.type):
            value.part(name)
    for part in value.entries().values():
        _spell_out(part, depth - 1)


def _assign(copy: Value, plain: Any, before: dict[Unknown, tuple[Any, str]]) -> None:
    def move(leaf: Value, value: Any) -> None:
        if type(leaf) is Unknown and not leaf.fixed:
            before.setdefault(leaf, (leaf.value, leaf.opaque))
            leaf.value = value

    if type(copy) is list and isinstance(plain, list):
        for pair in zip(copy, plain, strict=False):
            _assign(*pair, before)
    elif type(copy) is Record and isinstance(plain, dict):
        _assign(copy.base, plain, before)
        for name, part in copy.fields.items():
            _assign(part, plain.get(name), before)
    if type(copy) is not Unknown:
        return
    if plain is None or copy.presence:
        move(copy.present(), plain is not None)
    if not copy.is_structure:
        if type(plain) is type(copy.value) and plain in (copy.choices or [plain]):
            move(copy, plain)
    elif isinstance(plain, list) and copy.kind in ("list", "tuple"):
        move(copy.kind == "list" and copy.size(), len(plain))
        _assign(list(copy.entries().values()), plain, before)
    elif isinstance(plain, dict) and copy.kind in ("record", "map"):
        move(copy, None)
        copy.opaque = plain.get(OPAQUE, copy.opaque)
        for name in (*copy.entries(), *(n for n in plain if n != OPAQUE)):
            _assign(copy.part(name), plain.get(name), before)
