"""Hashes of what code does, which neither its wording nor its layout changes."""

import ast
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from twfgen.emit.project.support import runtime_modules
from twfgen.hashing import digest
from twfgen.versions.releases.dependencies import (
    Import,
    UsedCode,
    is_docstring,
    role_of,
)

_PROSE = re.compile(r"[A-Za-z]{2}\W? +\S|\S +[A-Za-z]{2}")
_COMPILER = ("language", "parser", "analysis", "ir", "emit", "templates")
_SOURCES = (".py", ".j2", ".lark")


class CodeDigests(NamedTuple):
    own: str
    """Of what the design was compiled to."""
    support: dict[str, str]
    """Of each support module."""
    compiler: str

    def runs_on_the_support_of(self, other: "CodeDigests") -> bool:
        """A module that only one of them needs is no difference."""
        return all(
            other.support.get(k, each) == each for k, each in self.support.items()
        )


@cache
def compiler_digest() -> str:
    return _sources_digest(Path(__file__).parents[2] / each for each in _COMPILER)


def _sources_digest(folders: Iterable[Path]) -> str:
    paths = sorted(p for top in folders for p in top.rglob("*") if p.suffix in _SOURCES)
    return digest(repr([path.read_bytes().replace(b"\r", b"") for path in paths]))


class Digester:
    """Remembers each statement, since workflows share most of them."""

    def __init__(self, overrides: str | None) -> None:
        """The folder of the user's own templates counts as part of the compiler."""
        self._compiler = compiler_digest()
        if overrides:
            self._compiler += _sources_digest([Path(overrides)])
        self._known: dict[ast.stmt, str] = {}

    def digests(self, workflow: str, closure: Mapping[str, UsedCode]) -> CodeDigests:
        own, support = [], {}
        for name, part in sorted(closure.items()):
            is_support = name != workflow and f"_{role_of(name)}" in runtime_modules()
            statements = [self._of(each, is_support) for each in part.in_order()]
            if is_support:
                support[role_of(name)] = digest("".join(statements))
            else:
                own += statements
        return CodeDigests(digest("".join(sorted(own))), support, self._compiler)

    def _of(self, statement: ast.stmt, is_support: bool) -> str:
        if statement not in self._known:
            self._known[statement] = _shape(statement, is_support)
        return self._known[statement]


def _shape(node: object, without_messages: bool) -> str:
    """Unlike `ast.dump`, it is the same in every Python version."""
    if isinstance(node, list):
        return "".join(_shape(each, without_messages) for each in node)
    if not isinstance(node, ast.AST):
        return "" if node is None else f"{node!r},"
    if is_docstring(node) or isinstance(node, Import):
        return ""
    if without_messages and _is_message(node):
        return "message,"
    if isinstance(node, ast.Constant):
        return f"{node.value!r},"
    fields = [(k, _shape(v, without_messages)) for k, v in ast.iter_fields(node)]
    return f"{type(node).__name__}({''.join(f'{k}={v}' for k, v in fields if v)})"


def _is_message(node: ast.AST) -> bool:
    if isinstance(node, ast.JoinedStr):
        pieces = (getattr(each, "value", "") for each in node.values)
        return bool(
            _PROSE.search("".join(p if isinstance(p, str) else "?" for p in pieces))
        )
    return (
        isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and bool(_PROSE.search(node.value))
    )
