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
    ALWAYS,
    Import,
    ImportGraph,
    Read,
    is_divisible,
    is_docstring,
    role_of,
)

_PROSE = re.compile(r"[A-Za-z]{2}\W? +\S|\S +[A-Za-z]{2}")
_SOURCES = (".py", ".j2", ".lark")
_SUPPORT_DIGITS = 8


class CodeDigests(NamedTuple):
    own: str
    """Of what the design was compiled to."""
    support: dict[str, set[str]]
    """By name, of each definition that it uses of the support. Modules may share a name."""
    compiler: str
    """Of twfgen's source and the user's templates. If two are equal, so are the
    compilers; that two differ says nothing, and must never make a version or a marker."""
    all_support: str = ""
    """Of the text of every support module, used or not. Likewise, only that two are
    equal says anything."""

    def runs_on_the_support_of(self, other: "CodeDigests") -> bool:
        """A definition that only one of them needs is no difference."""
        pairs = ((x, other.support.get(name, x)) for name, x in self.support.items())
        return all(mine <= theirs or theirs <= mine for mine, theirs in pairs)


@cache
def compiler_digest() -> str:
    return _sources_digest(Path(__file__).parents[2])


def _sources_digest(folder: Path) -> str:
    paths = sorted(each for each in folder.rglob("*") if each.suffix in _SOURCES)
    return digest(repr([path.read_bytes().replace(b"\r", b"") for path in paths]))


def templates_digest(overrides: str | None) -> str:
    return _sources_digest(Path(overrides)) if overrides else ""


def graph_to_digest(package: str, read: Read) -> ImportGraph:
    """Support is divided too, so that what a workflow does not use of it can change."""
    return ImportGraph(package, read, lambda x: is_divisible(x) or _is_support(x))


def _is_support(module: str) -> bool:
    return f"_{role_of(module)}" in runtime_modules() and "workflows." not in module


def common_digests(templates: str, support: Iterable[str | None]) -> CodeDigests:
    """What is the same for each workflow of a project."""
    return CodeDigests("", {}, compiler_digest() + templates, digest(repr([*support])))


def digests_of(workflow: str, graph: ImportGraph, common: CodeDigests) -> CodeDigests:
    """Of a workflow's module."""
    own: list[str] = []
    support: dict[str, set[str]] = {}
    for module, used in graph.closure(workflow).items():
        pieces = graph.pieces(module, used)
        if not _is_support(module):
            own += (_statement(each.tree, False) for each in pieces)
            continue
        shapes = {ALWAYS: ""}
        for piece in pieces:
            if shape := _statement(piece.tree, True):
                shapes |= {x: shapes.get(x, "") + shape for x in piece.needed_for}
        for name, shape in shapes.items():
            found = support.setdefault(name or f"{role_of(module)}.py", set())
            found.add(digest(shape)[:_SUPPORT_DIGITS])
    in_order = dict(sorted(support.items()))
    return common._replace(own=digest("".join(sorted(own))), support=in_order)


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
