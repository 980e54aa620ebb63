"""Hashes of what code does, which neither its wording nor its layout changes."""

import ast
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from twfgen.emit.project.support import runtime_modules
from twfgen.hashing import digest
from twfgen.versions.releases.dependencies import (
    ALWAYS,
    Import,
    ImportGraph,
    Read,
    Split,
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
    sources = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if each != "__pycache__")
        for name in sorted(each for each in names if each.endswith(_SOURCES)):
            with open(os.path.join(parent, name), "rb", buffering=0) as file:
                sources.append(file.read())
    return digest(b"\0".join(sources).replace(b"\r", b""))


def templates_digest(overrides: str | None) -> str:
    return _sources_digest(Path(overrides)) if overrides else ""


def _is_support(module: str) -> bool:
    return f"_{role_of(module)}" in runtime_modules() and "workflows." not in module


def common_digests(templates: str, support: Iterable[str | None]) -> CodeDigests:
    """What is the same for each workflow of a project."""
    return CodeDigests("", {}, compiler_digest() + templates, digest(repr([*support])))


class Digester:
    """Support is divided too, so that what a workflow does not use of it can change."""

    def __init__(self, package: str, read: Read, split: Split) -> None:
        self._graph = ImportGraph(
            package, read, split, lambda x: is_divisible(x) or _is_support(x)
        )
        # Workflows share most of what they use.
        self._shape, self._of_support = cache(_shape), cache(self._support_digests)

    def digests_of(self, workflow: str, common: CodeDigests) -> CodeDigests:
        """Of a workflow's module."""
        own: list[str] = []
        support: dict[str, set[str]] = {}
        for module, used in self._graph.closure(workflow).items():
            if _is_support(module):
                for name, found in self._of_support(module, frozenset(used)).items():
                    support.setdefault(name, set()).add(found)
            else:
                pieces = self._graph.pieces(module, used)
                own += (self._shape(each.tree, False) for each in pieces)
        in_order = dict(sorted(support.items()))
        return common._replace(own=digest("".join(sorted(own))), support=in_order)

    def _support_digests(self, module: str, used: frozenset[str]) -> dict[str, str]:
        shapes = {ALWAYS: ""}
        for piece in self._graph.pieces(module, used):
            if shape := self._shape(piece.tree, True):
                shapes |= {x: shapes.get(x, "") + shape for x in piece.needed_for}
        return {
            name or f"{role_of(module)}.py": digest(shape)[:_SUPPORT_DIGITS]
            for name, shape in shapes.items()
        }


def _shape(node: object, without_messages: bool) -> str:
    """Unlike `ast.dump`, it is the same in every Python version."""
    if isinstance(node, list):
        return "".join([_shape(each, without_messages) for each in node])
    if not isinstance(node, ast.AST):
        return "" if node is None else f"{node!r},"
    if isinstance(node, (ast.Constant, ast.JoinedStr)):
        if without_messages and _is_message(node):
            return "message,"
        if isinstance(node, ast.Constant):
            return f"{node.value!r},"
    elif isinstance(node, ast.stmt) and (
        is_docstring(node) or isinstance(node, Import)
    ):
        return ""
    shape = f"{type(node).__name__}("
    for name in node._fields:
        if part := _shape(getattr(node, name, None), without_messages):
            shape += f"{name}={part}"
    return shape + ")"


def _is_message(node: ast.AST) -> bool:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    values = [x.value if isinstance(x, ast.Constant) else None for x in parts]
    return bool(
        _PROSE.search("".join(x if isinstance(x, str) else "?" for x in values))
    )
