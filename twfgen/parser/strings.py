"""Quoted strings, and the `{path}` holes in them."""

import re

from twfgen.diagnostics import Position
from twfgen.parser import limits
from twfgen.parser import syntax as s

_HOLE = r"{([^{}]*)}"
_ESCAPE = r"\\(.)"
_PATH = rf"[^\W\d]\w*(?:\.[^\W\d]\w*){{0,{limits.EXPRESSION_DEPTH.most - 1}}}"
_ESCAPED_PLACEHOLDER = rf"\\{{({_PATH})\\?}}"
# Escapes and doubled braces are matched only so that no placeholder starts in them.
_PLACEHOLDER = rf"{_ESCAPED_PLACEHOLDER}|\\.|{{{{{_PATH}}}}}|{{({_PATH})}}"


def unquote(literal: str) -> str:
    return _unescaped(literal[1:-1], literal[0])


def _unescaped(text: str, quote: str) -> str:
    """Only a quote and a backslash can be escaped; any other backslash is itself."""
    if "\\" not in text:
        return text
    escapable = quote + '"\\'
    return re.sub(_ESCAPE, lambda m: m[1] if m[1] in escapable else m[0], text)


def interpolated(at: Position, literal: str) -> s.Constant | s.Template:
    """A string in an expression, with a hole for each `{name}` and `{name.field}`."""
    if "{" not in literal:
        return s.Constant(at, unquote(literal))
    parts: list[str | s.Expression] = []
    text, start = "", 1
    for match in re.compile(_PLACEHOLDER).finditer(literal, 1, len(literal) - 1):
        escaped, path = match.groups()
        if escaped or path:
            text += _unescaped(literal[start : match.start()], literal[0])
            start = match.end()
        if escaped:
            text += f"{{{escaped}}}"
        elif path:
            here = at._replace(column=at.column + match.start())
            parts += [*filter(None, [text]), _hole(here, path.split("."))]
            text = ""
    text += _unescaped(literal[start:-1], literal[0])
    if not parts:
        return s.Constant(at, text)
    return s.Template(at, unquote(literal), (*parts, *filter(None, [text])))


def _hole(at: Position, names: list[str]) -> s.Expression:
    hole: s.Expression = s.Name(at, names[0])
    for name in names[1:]:
        hole = s.Field(at, hole, name)
    return hole


def unknown_escape(literal: str) -> re.Match[str] | None:
    blanked = re.sub(_PLACEHOLDER, lambda m: " " * len(m[0]) if m[1] else m[0], literal)
    escapes = re.finditer(_ESCAPE, blanked)
    return next((m for m in escapes if m[1] not in literal[0] + '"\\'), None)


def template(at: Position, text: str, quoted: bool = True) -> s.Template | str:
    """The template that a string spells, or else what is wrong with it."""
    parts: list[str | s.Expression] = []
    column = at.column + quoted
    for index, piece in enumerate(re.split(_HOLE, text)):
        if index % 2 == 0:
            if "{" in piece or "}" in piece:
                return "it has a stray brace"
            if piece:
                parts.append(piece)
        else:
            names = piece.split(".")
            if len(names) > limits.EXPRESSION_DEPTH.most or not all(
                name.isidentifier() for name in names
            ):
                return f"`{{{piece}}}` is not a name or a path such as `order.id`"
            if quoted and parts and not isinstance(parts[-1], str):
                return "two holes touch"
            parts.append(_hole(at._replace(column=column), names))
        column += len(piece) + 1
    return s.Template(at, text, tuple(parts))
