"""Quoted strings, and the `{path}` holes in them."""

import re

from twfgen.diagnostics import Position
from twfgen.parser import limits
from twfgen.parser import syntax as s

_HOLE = re.compile(r"{([^{}]*)}")
_ESCAPE = re.compile(r"\\(.)")


def unquote(literal: str) -> str:
    """Only a quote and a backslash can be escaped; any other backslash is itself."""
    text = literal[1:-1]
    if "\\" not in text:
        return text
    escapable = literal[0] + '"\\'
    return _ESCAPE.sub(lambda m: m[1] if m[1] in escapable else m[0], text)


def unknown_escape(literal: str) -> re.Match[str] | None:
    escapes = _ESCAPE.finditer(literal)
    return next((m for m in escapes if m[1] not in literal[0] + '"\\'), None)


def template(at: Position, text: str, quoted: bool = True) -> s.Template | str:
    """The template that a string spells, or else what is wrong with it."""
    parts: list[str | s.Expression] = []
    column = at.column + quoted
    for index, piece in enumerate(_HOLE.split(text)):
        if index % 2 == 0:
            if "{" in piece or "}" in piece:
                return "it has a stray brace"
            if piece:
                parts.append(piece)
        else:
            names = piece.split(".")
            if len(names) > limits.EXPRESSION_DEPTH or not all(
                name.isidentifier() for name in names
            ):
                return f"`{{{piece}}}` is not a name or a path such as `order.id`"
            if quoted and parts and not isinstance(parts[-1], str):
                return "two holes touch"
            here = at._replace(column=column)
            hole: s.Expression = s.Name(here, names[0])
            for name in names[1:]:
                hole = s.Field(here, hole, name)
            parts.append(hole)
        column += len(piece) + 1
    return s.Template(at, text, tuple(parts))


def holes(template: s.Template) -> list[s.Expression]:
    return [part for part in template.parts if not isinstance(part, str)]
