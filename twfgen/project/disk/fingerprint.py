"""Hashes of text that a formatter cannot change, and any other edit does.

It also runs as a process of its own, so it imports little.
"""

import ast
import json
import re
import sys
import warnings
from collections.abc import Mapping
from typing import Any

from twfgen.hashing import digest

_LAYOUT_OF = {"json": b" \t\n", "md": b" \t\n-*_\\\"',()"}
_IMPORTS = {ast.Import, ast.ImportFrom}
# Strings are matched only to pass over each `#` in them. `tokenize` is 15 times slower.
_STRING_OR_COMMENT = re.compile(
    r"""("{3}|'{3}|"|')(?:[^"'\\]++|\\.|(?!\1).)*+\1|(#[^\r\n]*)""", re.DOTALL
)


def of_file(path: str, text: str) -> str:
    kind = path.rpartition(".")[2]
    if kind == "py":
        return of_python(text)
    content = text.rstrip().encode(errors="surrogateescape")
    return digest(content.translate(None, _LAYOUT_OF.get(kind, b"")))


def of_files(texts: Mapping[str, str]) -> dict[str, str]:
    return {path: of_file(path, text) for path, text in texts.items()}


def of_python(text: str) -> str:
    """Of a module. It is the exact hash if the text does not parse."""
    try:
        return of_statements(parsed(text).body, text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return digest(text)


def of_statements(statements: list[ast.stmt], text: str) -> str:
    """A hash of their trees, and of the comments in the text that they came from."""
    return digest("\n".join([*_words(statements), *_comments(text)]))


def parsed(text: str) -> ast.Module:
    """Without the warnings that Python has for, say, an unknown escape."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def _words(statements: list[ast.stmt]) -> list[str]:
    """The trees, breadth first. Unlike `ast.dump`, this is the same in every Python
    version, since it leaves out the empty fields that a new version adds."""
    words: list[str] = []
    pending: list[Any] = [statements]
    # This meets every node of a project, and `match` would take twice as long.
    for each in pending:
        kind = type(each)
        if kind is ast.Name:
            word = each.id
        elif kind is ast.Constant:
            word = f"={each.value!a}"
        elif kind is str:
            word = each
        elif kind is list:
            if not _IMPORTS.isdisjoint(map(type, each)):
                words += sorted(name for item in each for name in _imported(item))
                each = [item for item in each if type(item) not in _IMPORTS]
            word = f"[{len(each)}]"
            pending += each
        elif kind is ast.Expr and type(getattr(each.value, "value", None)) is str:
            word = ascii("".join(each.value.value.split()))  # A docstring.
        elif isinstance(each, ast.AST):
            if kind is ast.Delete:
                each = _unbracketed(each)
            word = f"({kind.__name__}"
            for name in each._fields:
                if name != "ctx" and (value := getattr(each, name, None)):
                    word += f" {name}"
                    pending.append(value)
        else:
            word = f"={each}"
        words.append(word)
    return words


def _unbracketed(deletion: Any) -> ast.Delete:
    """A formatter may turn `del a, b` into `del (a, b)`."""
    first, *others = deletion.targets
    is_bracketed = isinstance(first, ast.Tuple) and not others
    return ast.Delete(first.elts if is_bracketed else deletion.targets)


def _imported(statement: ast.stmt) -> list[str]:
    """One word for each name, so that sorting and joining imports change nothing."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return []
    module = ""
    if isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (statement.module or "")
    return [f"import {module} {each.name} {each.asname}" for each in statement.names]


def _comments(code: str) -> list[str]:
    found = _STRING_OR_COMMENT.findall(code) if "#" in code else []
    return ["".join(comment.split()) for _, comment in found if comment]


if __name__ == "__main__":
    # The limit decides how deep a tree may be, so it must be that of the caller.
    sys.setrecursionlimit(int(sys.argv[1]))
    json.dump(of_files(json.load(sys.stdin)), sys.stdout)
