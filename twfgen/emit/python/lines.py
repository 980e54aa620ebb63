"""Python as a list of lines."""

from collections.abc import Sequence
from typing import Any

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.python.names import Names

INDENT = "    "


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def has_code(lines: Sequence[str]) -> bool:
    return any(line and not line.startswith("#") for line in lines)


def suite(lines: Sequence[str]) -> list[str]:
    """Lines under a header, with `pass` if they hold no statement."""
    end = len(lines)
    while end and not lines[end - 1]:
        end -= 1
    return indented([*lines[:end], *([] if has_code(lines) else ["pass"])])


def function(header: str, lines: Sequence[str], docs: Sequence[str] = ()) -> list[str]:
    """A function or a method, not yet indented as one."""
    body = suite(lines[1:] if lines and not lines[0] and not docs else lines)
    return [header, *docstring_in(docs, 1).splitlines(), *body]


def documentation(notes: ir.Comments) -> list[str]:
    """A definition's comments, without the rules drawn around them."""
    lines = (*notes.above, notes.beside) if notes.beside else notes.above
    kept = [line for line in lines if not line.strip() or line.strip("=-#*~ ")]
    return kept if any(map(literals.printable, kept)) else []


def docstring_in(docs: Sequence[str], depth: int) -> str:
    """Indented for a body at that depth; empty if there is nothing to say."""
    return literals.docstring(docs, INDENT * depth) if docs else ""


def method_body(lines: Sequence[str], docs: Sequence[str] = ()) -> str:
    """What goes under a method's header."""
    return "\n".join(indented(function("", lines, docs)[1:]))


def header_of(
    names: Names, routine: ir.Signature, is_method: bool = True
) -> dict[str, Any]:
    """What every template is told of a function."""
    return {
        "kind": routine.kind,
        "name": literals.string(routine.name),
        "method" if is_method else "function": names.of(routine),
        "parameters": ", ".join(("self",) * is_method + names.signature(routine)),
        "arguments": ", ".join(names.parameters(routine)),
        "result": names.annotation(routine.result),
    }
