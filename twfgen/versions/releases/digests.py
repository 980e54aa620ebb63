"""Hashes of what code does, which neither its wording nor its layout changes."""

import ast
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from twfgen.emit.project.support import runtime_modules
from twfgen.hashing import digest
from twfgen.versions.releases.dependencies import (
    Import,
    ImportGraph,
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


def templates_digest(overrides: str | None) -> str:
    return _sources_digest([Path(overrides)]) if overrides else ""


def digests_of(workflow: str, graph: ImportGraph, templates: str) -> CodeDigests:
    """Of a workflow's module. The user's own `templates` count as part of the compiler."""
    own, support = [], {}
    for name, used in sorted(graph.closure(workflow).items()):
        is_support = name != workflow and f"_{role_of(name)}" in runtime_modules()
        statements = [_statement(x.tree, is_support) for x in graph.pieces(name, used)]
        if is_support:
            support[role_of(name)] = digest("".join(statements))
        else:
            own += statements
    compiler = compiler_digest() + templates
    return CodeDigests(digest("".join(sorted(own))), support, compiler)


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


_statement = lru_cache(maxsize=4096)(_shape)  # Workflows share most of them.


def _is_message(node: ast.AST) -> bool:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    values = [x.value if isinstance(x, ast.Constant) else None for x in parts]
    return bool(
        _PROSE.search("".join(x if isinstance(x, str) else "?" for x in values))
    )
