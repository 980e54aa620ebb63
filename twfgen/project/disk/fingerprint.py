"""Hashes of text that a formatter cannot change, and any other edit does."""

import ast
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from twfgen.hashing import digest
from twfgen.prebuilt import Prebuilt
from twfgen.project.disk import fingerprint_format_1, lock

_LAYOUT_OF = {"json": " \t\n", "md": " \t\n-*_\\\"',()"}
# What makes a module of: a module, an indented part of one, a class's heading.
_FRAMES = ("{}", "if True:\n{}", "{} pass\n")
_IMPORTS = (ast.Import, ast.ImportFrom)
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)
# Strings are matched only to pass over each `#` in them. `tokenize` is 15 times slower.
_STRING_OR_COMMENT = re.compile(
    r"""("{3}|'{3}|"|')(?:[^"'\\]++|\\.|(?!\1).)*+\1|(#[^\r\n]*)""", re.DOTALL
)


def of_file(path: str, text: str) -> str:
    kind = path.rpartition(".")[2]
    if kind == "py":
        return of_python(text)
    return digest(
        text.rstrip().translate(str.maketrans("", "", _LAYOUT_OF.get(kind, "")))
    )


# Most of a user's definitions are just as they were generated.
@lru_cache(maxsize=4096)
def of_python(text: str) -> str:
    """A hash of the syntax tree and the comments; the exact one if there is no tree."""
    for frame in _FRAMES:
        code = frame.format(text)
        with suppress(*_NOT_PYTHON), warnings.catch_warnings(action="ignore"):
            return digest("\n".join([*_words(ast.parse(code)), *_comments(code)]))
    return digest(text)


def of_copied(text: str) -> str:
    """`of_python` for a module of twfgen's own, which is the same in every project."""
    kept = Prebuilt("fingerprint", text, _own_source())
    if not (found := kept.read()).isalnum():
        kept.keep(found := of_python(text).encode())
    return found.decode()


@cache
def _own_source() -> str:
    return digest(Path(__file__).read_text(encoding="utf-8"))


def python_matches(text: str, hashes: Collection[str]) -> bool:
    """`hashes` are from a lock file, which may have kept some from format 1."""
    return of_python(text) in hashes or fingerprint_format_1.of_python(text) in hashes


def is_recorded(path: str, text: str, recorded: lock.Lock) -> bool:
    """Whether twfgen generated this text for the file, but for its layout."""
    known = {each for words in recorded.hashes(path, lock.GENERATED) for each in words}
    if digest(text) in known:
        return True
    if path.endswith(".py"):
        return python_matches(text, known)
    return of_file(path, text) in known


def _words(tree: ast.Module) -> list[str]:
    """The tree in prefix order. Unlike `ast.dump`, it is the same in every Python
    version, since it leaves out the empty fields that a new version adds."""
    words: list[str] = []
    pending: list[Any] = [tree]
    # This meets every node of a project, and `match` would take twice as long.
    while pending:
        kind = type(each := pending.pop())
        if kind is str:
            words.append(each)
        elif kind is ast.Constant:
            words.append(ascii(each.value))
        elif kind is list:
            if imports := [item for item in each if type(item) in _IMPORTS]:
                words += sorted(name for item in imports for name in _imported(item))
                each = [item for item in each if type(item) not in _IMPORTS]
            pending += reversed(each)
        elif kind is ast.Expr and type(getattr(each.value, "value", None)) is str:
            words.append(ascii("".join(each.value.value.split())))  # A docstring.
        elif kind is ast.Delete and [*map(type, each.targets)] == [ast.Tuple]:
            pending.append(ast.Delete(each.targets[0].elts))
        elif isinstance(each, ast.AST):
            words.append(kind.__name__)
            pending.append("end")
            for name in each._fields:
                if name != "ctx" and (value := getattr(each, name, None)):
                    pending += (value, name)
        else:
            words.append(str(each))
    return words


def _imported(statement: ast.Import | ast.ImportFrom) -> list[str]:
    """One word for each name, so that sorting and joining imports change nothing."""
    module = ""
    if isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (statement.module or "")
    return [f"import {module} {each.name} {each.asname}" for each in statement.names]


def _comments(code: str) -> list[str]:
    found = _STRING_OR_COMMENT.findall(code) if "#" in code else []
    return ["".join(comment.split()) for _, comment in found if comment]
